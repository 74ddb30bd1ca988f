//! One story for each event, and none for a routine record.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::support::{TestDesk, dated_feed, feed, fixed_in, kev, nvd};

const CVE: &str = "CVE-2025-1001";

/// Each article with the event that it reports.
const NEWS: [(char, (u8, &str, &str)); 8] = [
    (
        'a',
        (
            1,
            "Northwind Airlines confirms breach of passenger records",
            "Thieves took passports from Northwind Airlines.",
        ),
    ),
    ('b', (1, "Contoso Bank confirms breach of payroll system", "Salaries at Contoso Bank were exposed.")),
    (
        'a',
        (
            2,
            "Passenger Data Stolen in Northwind Airlines Hack",
            "The gang LanternFox claims the attack on Northwind.",
        ),
    ),
    ('c', (2, "Zephyrgate VPN zero-day exploited", "Attackers bypass the login of the Zephyrgate VPN.")),
    (
        'a',
        (
            4,
            "LanternFox leaks Northwind Airlines passports",
            "The LanternFox gang has published what it took from Northwind.",
        ),
    ),
    ('c', (3, "Zephyrgate patches VPN login bypass", "The Zephyrgate VPN flaw is tracked as CVE-2025-1001.")),
    ('c', (20, "Thousands of gateways still open to CVE-2025-1001", "")),
    (
        'd',
        (
            9,
            "Zephyrgate patches another VPN login bypass",
            "The new Zephyrgate VPN flaw is tracked as CVE-2025-1002.",
        ),
    ),
];

proptest! {
    #![proptest_config(Config { cases: 3, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_order_of_collection_changes_no_story(order in Just(Vec::from_iter(0..NEWS.len())).prop_shuffle()) {
        let desk = TestDesk::new();
        for at in order {
            desk.collect(&format!("{at}.rss"), dated_feed(&[NEWS[at].1]));
        }
        let stories: BTreeSet<String> = desk.column("brief", "sources").iter().map(ToString::to_string).collect();
        let sources = |event| Vec::from_iter((0..NEWS.len()).filter(|at| NEWS[*at].0 == event).map(|at| format!("{at}.rss")));
        prop_assert_eq!(stories, ('a'..='d').map(|event| json!(sources(event)).to_string()).collect());
    }
}

#[test]
fn a_story_stays_handled_when_it_takes_in_earlier_articles() {
    let desk = TestDesk::new();
    desk.collect("a.rss", dated_feed(&[NEWS[2].1]));
    desk.ok("mark handled 1");
    desk.collect("b.rss", dated_feed(&[NEWS[0].1]));
    assert!(desk.ok("brief").is_empty());
    assert_eq!(desk.column("brief --handled", "documents"), [2]);
}

#[test]
fn a_routine_record_is_in_the_plan_and_in_search_but_not_in_the_inbox() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,\nMarrowsync,,");
    let mut old = fixed_in("CVE-2020-1002", "Zephyrgate", "3.0");
    old["cve"]["published"] = "2020-03-01T10:00:00.000".into();
    desk.collect("old.json", nvd(&[old, fixed_in("CVE-2025-1003", "Quillbase", "3.0")]));
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]).replace("9.8", "7.5"));
    desk.collect("kev.json", kev(&[("CVE-2010-1004", "Marrowsync")]));
    assert!(desk.ok("brief").is_empty());
    assert_eq!(desk.ok("plan")[0]["flaws"], 2);
    assert_eq!(desk.column("affected CVE-2010-1004", "status"), ["unknown"]);
    let record = &desk.ok(&format!("story {}", desk.id_of(CVE)))[0];
    assert_eq!([&record["state"], &record["assets"][0]["status"]], ["routine", "affected"]);

    desk.collect("a.rss", feed(&[("Researchers explain CVE-2025-1001", "")]));
    assert_eq!(
        [desk.column("brief", "tier"), desk.column("brief", "documents")],
        [[json!("ours")], [json!(2)]]
    );
}

#[test]
fn a_new_flaw_is_not_hidden_in_the_handled_story_of_an_old_one() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    desk.ok("mark handled 1");
    let body = "A year after CVE-2025-1001, attackers exploit a new zero-day, CVE-2026-2002, in Zephyrgate before 3.1.";
    desk.collect("a.rss", feed(&[("Gateways under attack again", body)]));
    assert_eq!(desk.column("brief", "flaw"), ["CVE-2026-2002"]);
    assert_eq!(desk.column("brief --handled", "documents"), [1]);
}

#[test]
fn a_kev_listing_of_any_of_its_flaws_brings_a_story_back_and_says_so() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    let body = "CVE-2025-1001 and CVE-2025-1002 affect Zephyrgate before 3.0, and are exploited in attacks.";
    desk.collect("a.rss", feed(&[("Zephyrgate fixes two exploited flaws", body)]));
    desk.ok("mark handled 1");
    desk.collect("kev.json", kev(&[("CVE-2025-1002", "Zephyrgate")]));
    assert_eq!(desk.column("brief", "returned"), [json!([{"listed": "CVE-2025-1002"}])]);
    assert!(desk.text("brief --as text").contains("Returned: CVE-2025-1002 is now in CISA's KEV"));
}

#[test]
fn a_round_up_links_to_its_flaws_and_lends_them_nothing() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,\nQuillbase,2.0,");
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    desk.ok("mark handled 1");
    let body = "<p>CVE-2025-1001 affects Zephyrgate before 3.0.</p><p>CVE-2025-1002 in Quillbase before 3.0 is exploited in attacks.</p>";
    desk.collect("a.rss", feed(&[("Weekly recap: Zephyrgate, Quillbase, a printer worm and more", body)]));
    assert_eq!(
        [desk.column("brief", "tier"), desk.column("brief", "roundup")],
        [[json!("other")], [json!(true)]]
    );
    assert_eq!(desk.ok("story 2")[0]["related"][0]["id"], 1);
}

#[test]
fn a_title_that_would_fit_any_event_gives_way_to_the_flaws_names() {
    let desk = TestDesk::new();
    desk.collect("kev.json", kev(&[(CVE, "Zephyrgate"), ("CVE-2025-1002", "Quillbase")]));
    let body = "CISA has added two vulnerabilities to its catalog, based on evidence of active exploitation.\
                <ul><li>CVE-2025-1001 Acme Zephyrgate Heap Overflow Vulnerability</li>\
                <li>CVE-2025-1002 Acme Quillbase Heap Overflow Vulnerability</li></ul>";
    desk.collect("a.rss", feed(&[("CISA Adds Two Known Exploited Vulnerabilities to Catalog", body)]));
    let titles = desk.column("brief", "title");
    assert!(
        !titles.is_empty() && titles.iter().all(|title| title.as_str().unwrap().contains("Heap Overflow")),
        "{titles:?}"
    );
}

#[test]
fn a_forum_item_alone_does_not_reach_the_top_tier() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    let item =
        feed(&[("CVE-2025-1001 is exploited in the wild", "CVE-2025-1001 affects Zephyrgate before 3.0.")]);
    desk.collect("forum.rss", item.replace("news.example.org", "www.reddit.com/r/netsec"));
    assert_eq!(desk.column("brief", "exploited"), [false]);
    desk.collect("news.rss", item);
    assert_eq!(desk.column("brief", "tier"), ["exploited"]);
}
