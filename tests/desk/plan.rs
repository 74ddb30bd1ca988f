//! The plan: its lines, their dates, its forms, and how work opens and closes.

use jiff::{Timestamp, ToSpan};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{TestDesk, feed, fixed_in, kev, nvd, record};

const HEADER: &str = "host,product,version,owner,criticality,internet_facing";

fn import(desk: &TestDesk, rows: &str) {
    desk.write("fleet.csv", format!("{HEADER}\n{rows}"));
    desk.ok("asset import fleet.csv");
}

fn in_days(days: i64) -> Value {
    (Timestamp::now() + (24 * days).hours()).strftime("%Y-%m-%d").to_string().into()
}

/// Zephyrgate has two flaws with fixes, one of them in KEV, and one without. Quillbase has one. Marrowsync may.
fn desk_with_work() -> TestDesk {
    let desk = TestDesk::new();
    import(
        &desk,
        "db1,Quillbase,1.0,data,,\ngw1,Zephyrgate,2.0,net,,\ngw2,Zephyrgate,2.0,net,,\nm1,Marrowsync,,data,,",
    );
    let records = [
        fixed_in("CVE-2025-1001", "Zephyrgate", "2.4"),
        fixed_in("CVE-2025-1002", "Zephyrgate", "2.10"),
        record("CVE-2025-1003", "Zephyrgate", "versionEndIncluding", "2.3"),
        fixed_in("CVE-2025-1004", "Quillbase", "1.1"),
        fixed_in("CVE-2025-1005", "Marrowsync", "4.0"),
    ];
    desk.collect("nvd.json", nvd(&records));
    desk.collect("kev.json", kev(&[("CVE-2025-1001", "Zephyrgate")]));
    desk
}

#[test]
fn each_asset_has_one_line_with_the_version_that_clears_its_flaws() {
    let desk = desk_with_work();
    let plan = desk.ok("plan");
    let fields =
        ["product", "version", "owner", "hosts", "target", "flaws", "exploited", "no_fix", "due", "overdue"];
    let lines: Vec<Value> =
        plan.iter().map(|line| fields.iter().map(|field| line[field].clone()).collect()).collect();
    let expected = [
        json!(["Zephyrgate", "2.0", "net", ["gw1", "gw2"], "2.10", 3, 1, 1, "2025-03-26", true]),
        json!(["Quillbase", "1.0", "data", ["db1"], "1.1", 1, 0, 0, in_days(14), false]),
    ];
    assert_eq!(lines, expected);
    assert_eq!(desk.column("plan --all", "state"), ["patch", "patch", "question"]);
    assert_eq!(desk.column("plan --owner DATA", "product"), ["Quillbase"]);
    desk.run(&["plan", "--owner", "dta"]).fails_with("there are data, net");
}

#[test]
fn a_line_opens_to_its_flaws_and_their_evidence() {
    let desk = desk_with_work();
    let flaws = desk.ok(&format!("plan --asset {}", desk.ok("plan")[0]["asset"]));
    assert_eq!(flaws.len(), 3);
    assert_eq!(
        [&flaws[0]["flaw"], &flaws[0]["fixed"], &flaws[0]["source"]],
        ["CVE-2025-1001", "2.4", "nvd.json"]
    );
    assert!(flaws[0]["evidence"].as_str().unwrap().contains("2.4"));
    desk.run(&["plan", "--asset", "99"]).fails_with("no asset 99");
}

#[test]
fn deadlines_follow_the_settings_the_criticality_and_the_internet() {
    let desk = TestDesk::with_settings("[deadlines]\ncritical = 20\nlow_asset = 3");
    import(&desk, "a,Quillbase,1.0,,low,no\nb,Quillbase,1.1,,medium,no\nc,Quillbase,1.2,,critical,yes");
    desk.collect("nvd.json", nvd(&[fixed_in("CVE-2025-1004", "Quillbase", "2.0")]));
    assert_eq!(desk.column("plan", "due"), [5, 20, 60].map(in_days));
    desk.write("home/settings.toml", "[deadlines]\nlow_asset = 0");
    desk.run(&["plan"]).fails_with("[deadlines]");
}

#[test]
fn work_closes_when_the_inventory_shows_the_fix_and_opens_for_a_new_host() {
    let desk = desk_with_work();
    let week = || -> Vec<Value> {
        let owners = desk.ok("plan --weekly --owner net");
        ["opened", "closed", "open", "overdue"].iter().map(|count| owners[0][count].clone()).collect()
    };
    assert_eq!(week(), [1, 0, 1, 1]);
    import(&desk, "gw1,Zephyrgate,2.10,net,,\ngw2,Zephyrgate,2.0,net,,");
    assert_eq!(desk.column("plan", "hosts"), [json!(["gw2"])]);
    import(&desk, "gw1,Zephyrgate,2.10,net,,\ngw2,Zephyrgate,2.10,net,,");
    assert!(desk.ok("plan").is_empty());
    assert_eq!(week(), [1, 1, 0, 0]);
    import(&desk, "gw1,Zephyrgate,2.10,net,,\ngw2,Zephyrgate,2.10,net,,\ngw3,Zephyrgate,2.4,net,,");
    assert_eq!(desk.column("plan", "hosts"), [json!(["gw3"])]);
    assert_eq!(week(), [2, 1, 1, 0]);
}

#[test]
fn a_partial_upgrade_does_not_restart_the_clock() {
    let desk = TestDesk::new();
    import(&desk, "a,Quillbase,1.0,,,");
    desk.collect("nvd.json", nvd(&[fixed_in("CVE-2025-1004", "Quillbase", "2.0")]));
    desk.sql("UPDATE work SET opened = opened - 20 * 86400; UPDATE documents SET first_seen = first_seen - 20 * 86400");
    import(&desk, "a,Quillbase,1.5,,,");
    assert_eq!(desk.column("plan", "due"), [in_days(-6)]);
    import(&desk, "z,Zephyrgate,1.0,,,");
    desk.ok("asset undo");
    assert_eq!(desk.column("plan", "due"), [in_days(-6)]);
}

#[test]
fn a_changed_withdrawn_or_removed_record_changes_the_plan() {
    let desk = TestDesk::new();
    desk.own("Quillbase,1.5,");
    let record = |fix| nvd(&[fixed_in("CVE-2025-1004", "Quillbase", fix)]);
    desk.collect("nvd.json", record("1.1"));
    assert!(desk.ok("plan").is_empty());
    desk.collect("nvd.json", record("1.8"));
    assert_eq!(desk.column("plan", "target"), ["1.8"]);
    desk.collect("kev.json", kev(&[("CVE-2025-1004", "Other Name"), ("CVE-2025-1009", "Zephyrgate")]));
    assert_eq!(desk.column("plan", "exploited"), [1]);
    desk.collect("kev.json", kev(&[("CVE-2025-1009", "Zephyrgate")]));
    assert_eq!(desk.column("plan", "exploited"), [0]);
    desk.collect("nvd.json", record("1.8").replace("Analyzed", "Rejected"));
    assert!(desk.ok("plan").is_empty());
}

#[test]
fn a_bulletin_with_no_cve_is_work_and_outlives_retention() {
    let desk = TestDesk::new();
    desk.own("Quillbase,2.1,");
    desk.collect(
        "a.rss",
        feed(&[("Hole found", "A vulnerability in Quillbase before 2.4 lets attackers run code.")]),
    );
    desk.ok("mark handled 1");
    desk.sql("DELETE FROM marked; DELETE FROM counters WHERE name = 'expired'; UPDATE documents SET first_seen = 1");
    desk.ok("collect");
    assert_eq!(desk.column("plan", "target"), ["2.4"]);
    assert_eq!(desk.column("plan --asset 1", "flaw"), ["#1"]);
}

#[test]
fn a_kev_entry_for_a_family_is_no_question_once_a_record_lists_its_members() {
    let desk = TestDesk::new();
    desk.own("Windows 11 Pro,10.0.22631.3007,");
    desk.collect("kev.json", kev(&[("CVE-2010-1001", "Windows")]).replace("Acme", "Microsoft"));
    assert_eq!(desk.column("plan --all", "questions"), [1]);
    desk.collect(
        "nvd.json",
        nvd(&[fixed_in("CVE-2010-1001", "windows_7", "6.1.7601")]).replace("acme", "microsoft"),
    );
    assert!(desk.ok("plan --all").is_empty() && desk.ok("affected CVE-2010-1001").is_empty());
}

#[test]
fn the_plan_says_what_it_cannot_know() {
    let desk = TestDesk::new();
    assert!(desk.run(&["plan"]).stderr.contains("The inventory is empty"));
    desk.write("list.csv", "product,version,purl\nQuillbase,1.0,\nlodash,4.17.0,pkg:npm/lodash@4.17.0\n");
    desk.ok("asset import list.csv");
    let warnings = desk.run(&["plan"]).stderr;
    assert!(warnings.contains("1 of 2 assets") && warnings.contains("osv:npm"), "{warnings}");
}

#[test]
fn in_every_form_an_inventorys_words_stay_text() {
    let desk = desk_with_work();
    import(&desk, "=cmd|x,Zephyrgate,2.0,<b>net</b> [a](http://b),,");
    let [text, markdown, html] =
        ["text", "markdown", "html"].map(|form| desk.text(&format!("plan --as {form}")));
    assert!(text.contains("TO PATCH (1)") && text.contains("2025-03-26 overdue"), "{text}");
    assert!(
        markdown.contains("### Update Zephyrgate 2.0 to 2.10")
            && markdown.contains("Flaws with no known fix")
    );
    assert!(markdown.contains(r"\<b\>net") && html.contains("CVE-2025-1002") && !html.contains("<b>"));
    assert!(desk.text("plan --format csv").contains("'=cmd"));
    let weekly = desk.text("plan --weekly --as html");
    assert!(weekly.contains("<svg") && weekly.contains("Overdue") && !weekly.contains("<b>"));
    assert!(desk.text("plan --weekly --as markdown").contains('█'));
}

proptest! {
    #![proptest_config(Config { cases: 4, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_plan_is_the_same_whatever_came_first(
        fixes in prop::collection::vec((0..2usize, 1..9u8), 1..6),
        inventories in prop::collection::vec(prop::collection::vec((0..2usize, 1..9u8), 1..4), 1..3),
    ) {
        let products = ["Zephyrgate", "Quillbase"];
        let records = (1000..).zip(&fixes).map(|(n, (at, fix))| fixed_in(&format!("CVE-2025-{n}"), products[*at], &format!("1.{fix}")));
        let records = nvd(&records.collect::<Vec<_>>());
        let rows = |assets: &[(usize, u8)]| assets.iter().map(|(at, minor)| format!("{},1.{minor},\n", products[*at])).collect::<String>();
        let lines = |desk: &TestDesk| {
            let line = |line: &Value| format!("{} {} {} {}", line["product"], line["version"], line["flaws"], line["target"]);
            desk.ok("plan").iter().map(line).collect::<std::collections::BTreeSet<_>>()
        };
        let (records_first, inventory_first, last) = (TestDesk::new(), TestDesk::new(), inventories.last().unwrap());
        records_first.collect("nvd.json", &records);
        inventories.iter().for_each(|assets| records_first.own(&rows(assets)));
        inventory_first.own(&rows(last));
        inventory_first.collect("nvd.json", &records);

        let expected = last.iter().filter_map(|&(at, minor)| {
            let later = || fixes.iter().filter(move |fix| fix.0 == at && fix.1 > minor).map(|fix| fix.1);
            Some(format!(r#""{}" "1.{minor}" {} "1.{}""#, products[at], later().count(), later().max()?))
        });
        let expected = expected.collect();
        prop_assert_eq!(&lines(&records_first), &expected);
        prop_assert_eq!(&lines(&inventory_first), &expected);
    }
}
