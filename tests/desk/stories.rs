//! Grouping, order, marks, and the answer for each asset.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{TestDesk, feed, fixed_in, kev, nvd, record};

const CVE: &str = "CVE-2025-1001";

#[test]
fn stories_are_ordered_by_exposure() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,net\nQuillbase,1.0,data\nMarrowsync,,\nTindervault,9.0,");
    desk.collect("a.rss", feed(&[("Gang leaks hospital files", "")]));
    let products = ["Tindervault", "Marrowsync", "Quillbase", "Zephyrgate"];
    let records: Vec<_> = (1..)
        .zip(products)
        .map(|(n, product)| fixed_in(&format!("CVE-2025-100{n}"), product, "3.0"))
        .collect();
    desk.collect("nvd.json", nvd(&records));
    desk.collect(
        "kev.json",
        kev(&[
            ("CVE-2025-1004", "Zephyrgate"),
            ("CVE-2025-1001", "Tindervault"),
            ("CVE-2025-1002", "Marrowsync"),
        ]),
    );
    assert_eq!(desk.column("brief", "tier"), ["exploited", "ours", "possibly_ours", "other", "other"]);
    assert_eq!(desk.column("brief --limit 2", "flaw"), ["CVE-2025-1004", "CVE-2025-1003"]);
    assert_eq!(desk.column("brief --tier possibly-ours", "flaw"), ["CVE-2025-1002"]);
    assert_eq!(desk.column("brief --asset 2", "flaw"), ["CVE-2025-1003"]);
    assert_eq!(desk.column("asset list", "affected"), [1, 1, 0, 0]);
    assert!(desk.text("brief --as text").contains("Zephyrgate 2.0: affected, fixed in 3.0 (net)"));
}

#[test]
fn documents_group_by_cve_and_by_similar_text_but_a_round_up_chains_nothing() {
    let desk = TestDesk::new();
    desk.collect(
        "nvd.json",
        nvd(&[fixed_in(CVE, "Zephyrgate", "3.0"), fixed_in("CVE-2025-1002", "Zephyrgate", "3.0")]),
    );
    desk.collect(
        "a.rss",
        feed(&[
            ("Gateway hole is patched", "The vendor has fixed CVE-2025-1001."),
            ("This week's patches", "CVE-2025-1001, CVE-2025-1002, CVE-2025-1003 and CVE-2025-1004."),
            (
                "Northwind Airlines confirms breach of passenger records",
                "Thieves took passport numbers from Northwind.",
            ),
        ]),
    );
    desk.collect(
        "b.rss",
        feed(&[
            (
                "Passenger passport records stolen in Northwind Airlines breach",
                "Northwind has told passengers.",
            ),
            ("Contoso Bank confirms breach of payroll system", "The bank says that salaries were exposed."),
        ]),
    );
    let mut sizes: Vec<_> = desk.column("brief", "documents").iter().filter_map(Value::as_u64).collect();
    sizes.sort_unstable();
    assert_eq!(sizes, [1, 2, 2, 2]);
    let northwind = desk.column("search northwind", "story");
    assert_eq!(northwind[0], northwind[1]);
    let story = &desk.ok(&format!("story {}", desk.id_of("gateway")))[0];
    assert_eq!((&story["flaw"], &story["sources"]), (&json!(CVE), &json!(["a.rss", "nvd.json"])));
}

#[test]
fn one_outlets_notices_for_two_products_stay_apart() {
    let desk = TestDesk::new();
    let template = "Successful exploitation could compromise confidentiality, integrity and availability. Operators \
        should minimise network exposure, isolate control systems behind firewalls, review logs, apply vendor \
        mitigations, assess impact and report suspected malicious activity through established internal procedures.";
    desk.collect(
        "a.rss",
        feed(&[
            ("Acme Energy Switch", template),
            ("Acme Energy Relay", template),
            ("Acme Energy Relay", template),
        ]),
    );
    assert_eq!(desk.column("search acme", "story"), [2, 2, 1]);
}

#[test]
fn a_handled_story_returns_only_on_a_real_change() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,\nZephyrgate,4.0,");
    let up_to = |version| nvd(&[record(CVE, "Zephyrgate", "versionEndIncluding", version)]);
    let returns_with = |fact: &str| {
        let brief = desk.ok("brief");
        assert!(brief.len() == 1 && brief[0]["returned"].to_string().contains(fact), "{brief:?}");
        desk.ok("mark handled 1");
        assert!(desk.ok("brief").is_empty());
    };
    desk.collect("nvd.json", up_to("2.5"));
    desk.ok("mark handled 1");
    desk.collect("a.rss", feed(&[("More on CVE-2025-1001", "People are talking.")]));
    desk.collect("nvd.json", up_to("2.5").replace("A heap", "One heap").replace("9.8", "8.1"));
    assert!(desk.ok("brief").is_empty());
    assert_eq!(desk.ok("brief --handled").len(), 1);

    desk.collect("nvd.json", up_to("4.1.0"));
    returns_with("Zephyrgate 4.0");
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "4.2")]));
    returns_with("4.2");
    desk.collect("kev.json", kev(&[(CVE, "Zephyrgate")]));
    returns_with("exploited");
}

#[test]
fn changing_the_inventory_rechecks_history() {
    let desk = TestDesk::with_settings("threshold = 1");
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    desk.collect(
        "a.rss",
        feed(&[("Hole found", "A vulnerability in Quillbase before 2.4 lets attackers run code.")]),
    );
    assert!(desk.ok("brief").is_empty());
    desk.own("Zephyrgate,2.0,\nQuillbase,2.1,");
    assert_eq!(desk.column("brief", "tier"), ["ours", "ours"]);
    assert_eq!(desk.ok("search quillbase")[0]["assets"][0]["status"], "affected");
    desk.own("Zephyrgate,3.0,");
    assert!(desk.ok("brief").is_empty());
    assert_eq!(desk.column("affected cve-2025-1001", "status"), ["not_affected"]);
}

#[test]
fn an_empty_import_leaves_the_inventory() {
    let desk = TestDesk::new();
    desk.ok("asset add Zephyrgate 2.0");
    desk.write("empty.csv", "product,version\n");
    desk.run(&["asset", "import", "empty.csv"]).fails_with("empty.csv");
    desk.run(&["asset", "remove", "1", "7"]).fails_with("no asset 7");
    assert_eq!(desk.column("asset list", "product"), ["Zephyrgate"]);
}

#[test]
fn affected_shows_dissent_and_never_clears_in_doubt() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,\nQuillbase,9.0,");
    desk.collect("old.json", nvd(&[fixed_in(CVE, "Zephyrgate", "1.5")]));
    desk.collect("new.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    let answer = &desk.ok("affected CVE-2025-1001")[0];
    assert_eq!((&answer["status"], &answer["dissent"]), (&json!("affected"), &json!(["old.json"])));
    desk.run(&["affected", CVE, "--fail-on", "affected"]).exits(1);

    let body = "The vulnerability affects Quillbase before 2.4. Last year brought CVE-2024-7777.";
    desk.collect("a.rss", feed(&[("Fix for CVE-2025-2002", body)]));
    assert!(
        desk.run(&["affected", "CVE-2024-7777"]).json_lines().iter().all(|row| row["status"] == "unknown")
    );
    desk.run(&["affected", "CVE-2025-9999"]).fails_with("is not known");
    desk.run(&["affected", "log4shell"]).fails_with("not a CVE id");
}

#[test]
fn a_report_on_two_flaws_does_not_pin_one_products_range_on_the_other_flaw() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,\nQuillbase,2.1,");
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    let body = "CVE-2025-1001 is in a gateway. The vulnerability CVE-2025-2002 affects Quillbase before 2.4.";
    desk.collect("a.rss", feed(&[("Two holes patched", body)]));
    assert_eq!(desk.column("affected CVE-2025-1001", "product"), ["Zephyrgate", "Quillbase"]);
    assert_eq!(desk.column("affected CVE-2025-1001", "status"), ["affected", "unknown"]);
}

#[test]
fn an_empty_inventory_is_no_all_clear() {
    let desk = TestDesk::new();
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    desk.run(&["affected", CVE]).fails_with("the inventory is empty");
}

#[test]
fn a_rejected_record_leaves_the_brief() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    let records = nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]);
    desk.collect("nvd.json", &records);
    desk.collect("nvd.json", records.replace("Analyzed", "Rejected"));
    assert!(desk.ok("brief").is_empty());
    let outcome = desk.run(&["affected", CVE]).exits(0);
    assert!(outcome.stdout.is_empty() && outcome.stderr.contains("rejected or withdrawn"));
}

#[test]
fn each_mark_takes_effect_at_once() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    desk.collect("a.rss", feed(&[("Gateway hole", ""), ("Cake recipe", "")]));

    desk.ok("mark duplicate 1 --of 2");
    let merged = &desk.ok("brief")[0];
    assert_eq!(
        [&merged["id"], &merged["tier"], &merged["documents"]],
        [&json!(2), &json!("ours"), &json!(2)]
    );
    desk.run(&["mark", "duplicate", "2", "--of", "1"]).fails_with("already one story");
    desk.ok("mark undo");

    desk.ok("mark not-security 3");
    assert_eq!(desk.column("search cake", "relevant"), [false]);
    desk.ok("mark not-ours 1");
    desk.collect("kev.json", kev(&[(CVE, "Zephyrgate")]));
    assert_eq!(desk.column("brief", "id"), [2]);
    desk.ok("asset add Zephyrgate 2.1");
    assert_eq!(desk.column("brief", "id"), [1, 2]);

    desk.run(&["mark", "handled", "2", "99"]).fails_with("no story or document 99");
    assert_eq!(desk.column("mark list", "kind"), ["not_ours", "not_security"]);
}

#[test]
fn a_miss_is_offered_for_review_and_confirming_gives_it_a_story() {
    let desk = TestDesk::with_settings("threshold = 1");
    desk.collect("a.rss", feed(&[("Someone has been in our mail", "They read all of it for a month.")]));
    assert!(desk.ok("brief").is_empty());
    assert_eq!(desk.column("review", "id"), [1]);
    desk.run(&["mark", "handled", "1"]).fails_with("in no story");
    desk.ok("mark confirmed 1");
    assert_eq!(desk.column("brief", "confirmed"), [true]);
    desk.collect("b.rss", feed(&[("?!", "")]));
    assert!(desk.ok("review").is_empty());
}

#[test]
fn a_link_mark_holds_for_every_spelling_until_it_is_undone() {
    let desk = TestDesk::new();
    desk.collect("a.rss", feed(&[("Read this", "See https://www.wikipedia.org/wiki/Lure today.")]));
    let verdict = || {
        let links = desk.column("search read", "links").remove(0);
        links.as_array().unwrap().iter().find(|link| link["site"] == "wikipedia.org").unwrap()["verdict"]
            .clone()
    };
    let before = verdict();
    desk.ok("mark link phishing hxxp://wikipedia[.]org/wiki/Lure/");
    assert_eq!(verdict(), "phishing");
    desk.ok("mark undo");
    assert_eq!(verdict(), before);
    desk.run(&["mark", "link", "unknown", "example.org"]).fails_with("phishing or benign");
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn undoing_every_mark_in_any_order_restores_the_brief(
        marks in prop::collection::vec((0..5usize, 1..6i64, 1..6i64, any::<u8>()), 1..10),
    ) {
        let desk = TestDesk::new();
        desk.own("Zephyrgate,2.0,");
        desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0"), fixed_in("CVE-2025-1002", "Quillbase", "3.0")]));
        desk.collect("a.rss", feed(&[("On CVE-2025-1001", ""), ("Gang leaks files", ""), ("Printer worm", "")]));
        let brief = || ["id", "tier", "documents", "confirmed"].map(|field| desk.column("brief", field));
        let before = (brief(), desk.ok("asset list"));
        let mut made = Vec::new();
        for (kind, id, of, turn) in marks {
            let kind = ["confirmed", "not-security", "not-ours", "handled", &format!("duplicate --of {of}")][kind].to_owned();
            let outcome = desk.run(&format!("mark {kind} {id}").split(' ').collect::<Vec<_>>());
            made.extend(outcome.json_lines().iter().map(|record| (turn, record["mark"].to_string())));
        }
        made.sort();
        made.iter().for_each(|(_, number)| _ = desk.ok(&format!("mark undo {number}")));
        prop_assert_eq!((brief(), desk.ok("asset list")), before);
    }
}
