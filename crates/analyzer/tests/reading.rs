//! What is read in prose, whatever the inventory: flaws, exploitation, events, and the model's part in them.

use analyzer::{Analyzer, Asset, Event, Events, Inventory, Model, Passage, Reading, Source, Status, read};

fn reading(text: &str) -> Reading {
    read(&Source::new(text))
}

fn victims(reading: &Reading) -> Vec<(Event, &str)> {
    let events = reading.claims.iter().filter(|claim| claim.event != Event::Vulnerability);
    events.map(|claim| (claim.event, claim.product.names[0].as_str())).collect()
}

#[test]
fn each_flaw_has_its_own_versions_exploitation_and_score() {
    let text = "Two flaws in Widgetron\n\
        - CVE-2030-1001 (CVSS score: 9.8) is exploited in the wild. It is fixed in 1.5.2.\n\
        - CVE-2030-1002 (CVSS score: 5.3) is fixed in 1.7.0. There is no sign of active exploitation.";
    let analyzer = Analyzer::new(Inventory::new(vec![Asset::new("Widgetron", "1.5.2")]));
    let analysis = analyzer.analyze(&Source::new(text));
    let flaws: Vec<_> = analysis.reading.flaws.iter().map(|flaw| (flaw.exploited, flaw.severity)).collect();
    assert_eq!(flaws, [(true, Some(9.8)), (false, Some(5.3))]);
    let answers: Vec<_> =
        analysis.assets[0].flaws.iter().map(|flaw| (flaw.cve.as_deref(), flaw.status)).collect();
    assert_eq!(
        answers,
        [(Some("CVE-2030-1002"), Status::Affected), (Some("CVE-2030-1001"), Status::NotAffected)]
    );
}

#[test]
fn a_recalled_flaw_is_no_subject() {
    let found = reading(
        "Gateways hit again\nA year after CVE-2029-1001, attackers exploit CVE-2030-2002 in Widgetron.",
    );
    assert_eq!(found.flaws.iter().map(|flaw| flaw.is_subject).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn exploitation_is_told_from_its_denial_and_its_possibility() {
    let cases = [
        ("A flaw that could allow remote attackers to run code is being actively exploited.", true),
        ("A zero-day with no patch is being exploited.", true),
        ("The group exploited a vulnerability in the gateway.", true),
        ("The vendor is aware that the issue may have been exploited.", true),
        (
            "None of the many flaws that the vendor made public in this long cycle of updates is flagged as actively exploited.",
            false,
        ),
        ("The flaw could be exploited by a remote attacker.", false),
        ("We are not aware of exploits in the wild.", false),
        ("Filtering prevents the flaw from being exploited.", false),
        ("Is the flaw being exploited?", false),
    ];
    let wrong: Vec<_> =
        cases.iter().filter(|(text, exploited)| reading(text).exploited != *exploited).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_events_victim_is_named_and_its_reporter_is_not() {
    let cases: [(&str, &[(Event, &str)]); 6] = [
        (
            "Zorvane confirms data breach\nThe company is writing to its customers.",
            &[(Event::Breach, "Zorvane")],
        ),
        (
            "Hackers stole records from Zorvane\nThe data theft was found by Microsoft.",
            &[(Event::Breach, "Zorvane")],
        ),
        (
            "Frobnitz packages hijacked\nThe malicious versions steal tokens.",
            &[(Event::MaliciousRelease, "Frobnitz")],
        ),
        (
            "Phishing campaign targets Zorvane users\nResearchers at Cisco found it.",
            &[(Event::Campaign, "Zorvane")],
        ),
        ("New malware targets Windows\nResearchers at Cisco found it.", &[]),
        ("Zorvane adds passkeys\nThe feature protects against phishing.", &[]),
    ];
    for (text, expected) in cases {
        assert_eq!(victims(&reading(text)), expected, "{text}");
    }
}

#[test]
fn only_the_published_versions_of_a_malicious_release_are_affected() {
    let text = "Attackers compromise the frobnitz npm package\nThey published frobnitz 1.14.1 and 0.30.4, which install a trojan.";
    let assets = ["1.14.1", "1.14.0"].map(|version| Asset::new("frobnitz", version));
    let found = Analyzer::new(Inventory::new(assets.into())).analyze(&Source::new(text)).assets;
    assert_eq!(found.iter().map(|it| it.status).collect::<Vec<_>>(), [Status::Affected, Status::Unknown]);
}

#[test]
fn a_round_up_is_known_by_its_title() {
    let titles =
        ["Weekly recap: router flaws and a breach", "Agency adds three exploited flaws to its catalog"];
    assert!(titles.iter().all(|title| reading(&format!("{title}\nRead on.")).roundup));
    assert!(!reading("Widgetron flaw exploited\nRead on.").roundup);
}

#[test]
fn a_fix_that_does_not_hold_is_reported() {
    let failed = |text: &str| reading(text).claims.iter().any(|claim| claim.fix_failed);
    assert!(failed("The fix in Widgetron 2.0.1 for the flaw can be bypassed."));
    assert!(!failed("A flaw in Widgetron before 2.0.2 comes of an incomplete fix for CVE-2029-1001."));
}

/// A model that believes in no fix and no exploitation, and finds a victim in the first word.
#[derive(Debug)]
struct Contrary;

impl Model for Contrary {
    fn roles(&self, passages: &[Passage]) -> Vec<[f32; 4]> {
        assert!(passages.iter().all(|passage| passage.text[passage.version.clone()] == *"2.0.1"));
        vec![[1.0, 0.0, 0.0, 0.0]; passages.len()]
    }

    fn exploited(&self, sentences: &[&str]) -> Vec<f32> {
        vec![0.0; sentences.len()]
    }

    fn events(&self, text: &str) -> Option<Events> {
        Some(Events { roundup: 0.0, victims: vec![(Event::Breach, 0..text.find(' ')?, 1.0)] })
    }
}

#[test]
fn the_model_can_withhold_a_clearance_and_add_a_victim() {
    let source = |text| Source { model: Some(&Contrary), ..Source::new(text) };
    let analyzer = Analyzer::new(Inventory::new(vec![Asset::new("Widgetron", "2.0.1")]));
    let analysis = analyzer.analyze(&source("A flaw in Widgetron is being exploited. It is fixed in 2.0.1."));
    assert_eq!((analysis.assets[0].status, analysis.exploited), (Status::Unknown, false));
    assert_eq!(victims(&read(&source("Zorvane has had a bad week"))), [(Event::Breach, "Zorvane")]);
}
