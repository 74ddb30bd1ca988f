//! Exports, and what they must never hold.

use std::fs;

use serde_json::{Value, json};

use crate::support::{TestDesk, feed, fixed_in, kev, nvd};

pub const CVE: &str = "CVE-2025-1001";

pub fn desk_with_hostile_text(settings: &str) -> TestDesk {
    let desk = TestDesk::with_settings(&format!("threshold = 0\n{settings}"));
    desk.own("Zephyrgate,2.0.77,Annika");
    let title = "=cmd() <script>x</script> [a](b) <!channel> \u{1b}[2J\u{202e} CVE-2025-1001 http://lure.example.net/x";
    let post = json!({"id": "1", "title": title, "url": "javascript:alert(1)", "content_text": "Patch now."});
    desk.collect(
        "a.json",
        json!({"version": "https://jsonfeed.org/version/1.1", "title": "A", "items": [post]}).to_string(),
    );
    desk.write("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    desk.ok("source add nvd.json");
    desk
}

fn desk_with_indicators() -> TestDesk {
    let desk = TestDesk::new();
    let body = "<p>It calls hxxps://drop[.]badsite[.]top/it's. We tell at hxxps://news[.]example[.]org/x, and so does \
                https://vendor.example.com/fix.</p><h2>Indicators of Compromise</h2><p>panel.othersite.xyz</p>\
                <p>10.0.0.8</p><p>9e107d9d372bb6826bd81d3542a419d6</p><h2>References</h2><p>research.goodsite.com</p>";
    desk.collect("a.rss", feed(&[("New loader", body)]));
    desk
}

#[test]
fn a_strangers_text_stays_text_in_every_form() {
    let desk = desk_with_hostile_text("");
    desk.ok("collect");
    for form in
        ["brief --as text", "brief --as markdown", "brief --as html", "story 1 --format table", "export atom"]
    {
        let page = desk.text(form);
        assert!(page.contains("cmd()") && !page.contains(['\u{1b}', '\u{202e}']), "{page}");
        assert!(form.starts_with("story") || !page.contains("javascript:"), "{page}");
    }
    let (markdown, html) = (desk.text("brief --as markdown"), desk.text("brief --as html"));
    assert!(!markdown.contains("[a](b)") && !markdown.contains("http://lure"), "{markdown}");
    assert!(![markdown, html, desk.text("export atom")].concat().contains("<!channel>"));
    assert!(desk.text("export csv").contains("'=cmd()"));
}

#[test]
fn exports_name_assets_only_when_asked() {
    let desk = desk_with_hostile_text("");
    desk.ok("collect");
    for (flag, named) in [("", false), (" --name-assets", true)] {
        desk.ok(&format!("export misp --out feed{flag}"));
        let files = fs::read_dir(desk.path("feed"))
            .unwrap()
            .map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
        let others = ["jsonl", "csv", "atom", "stix"].map(|form| desk.text(&format!("export {form}{flag}")));
        for export in others.into_iter().chain([files.collect()]) {
            assert!(export.contains(CVE));
            assert_eq!(
                ["2.0.77", "Annika", "affected"].map(|word| export.contains(word)),
                [named; 3],
                "{export}"
            );
        }
    }
    assert!(desk.ok("export")[0].get("tier").is_none());
}

#[test]
fn nothing_in_a_default_export_depends_on_the_inventory() {
    let desk = TestDesk::with_settings("threshold = 1");
    let cves = [CVE, "CVE-2025-1002", "CVE-2025-1003"];
    desk.collect("nvd.json", nvd(&cves.map(|cve| fixed_in(cve, "Zephyrgate", "3.0"))));
    desk.collect("kev.json", kev(&[(CVE, "Zephyrgate"), ("CVE-2025-1004", "Quillbase")]));
    desk.collect(
        "a.rss",
        feed(&[("Hole found", "A vulnerability in Zephyrgate before 2.4 lets attackers run code.")]),
    );
    // The bundle's first line holds its random id.
    let public = || [desk.text("export"), desk.text("export stix").split_once('\n').unwrap().1.to_owned()];
    let before = public();
    assert_eq!(before[0].lines().count(), 2);
    desk.ok("mark handled 1");
    desk.own("Zephyrgate,2.0,");
    assert_eq!(desk.ok("export --name-assets").len(), 5);
    assert_eq!(public(), before);
    desk.ok("mark confirmed 1");
    assert_ne!(public()[1], before[1]);
}

#[test]
fn stories_that_outlive_retention_do_not_reveal_the_inventory() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    let ours = ("Dangerous hole", "A vulnerability in Zephyrgate before 2.4 lets attackers run code.");
    desk.collect("a.rss", feed(&[ours, ("Gang leaks files", "")]));
    desk.sql("UPDATE documents SET first_seen = first_seen - 400 * 86400");
    desk.collect("b.rss", feed(&[("Printer worm", "")]));
    assert_eq!(desk.column("export", "title"), ["Printer worm"]);
    assert!(desk.text("export --name-assets").contains("Dangerous hole"));
}

#[test]
fn an_export_never_replaces_a_file_of_a_desk() {
    let desk = desk_with_indicators();
    #[cfg(unix)]
    std::os::unix::fs::symlink(desk.path("home/desk.sqlite"), desk.path("link")).unwrap();
    let names = ["home/desk.sqlite", "home/../home/desk.sqlite-wal", "home/sources.toml", "home/block.txt"];
    for name in names.into_iter().chain(cfg!(unix).then_some("link")) {
        desk.run(&["export", "--out", name]).fails_with("a desk keeps its own data");
        desk.run(&["backup", name]).fails_with("a desk keeps its own data");
    }
    assert_eq!(desk.ok("brief").len(), 1);
    desk.ok("export csv --out home/week.csv");
}

#[test]
fn a_failed_export_leaves_the_last_good_file() {
    let desk = desk_with_indicators();
    desk.ok("export stix --out bundle.json");
    desk.ok("export misp --out feed");
    let files = || ["bundle.json", "feed/manifest.json"].map(|name| fs::read(desk.path(name)).unwrap());
    let good = files();
    desk.sql("UPDATE indicators SET kind = 'damaged'");
    desk.run(&["export", "stix", "--out", "bundle.json"]).fails_with("bundle.json is left as it was");
    desk.run(&["export", "misp", "--out", "feed"]).exits(2);
    assert_eq!(files(), good);
    assert_eq!(fs::read_dir(desk.path("feed")).unwrap().count(), 2);
}

#[test]
fn a_misp_feed_loses_the_events_that_left_it_and_no_other_file() {
    let desk = TestDesk::new();
    desk.collect("a.rss", feed(&[("Printer worm", "")]));
    desk.write("feed/notes.json", "{}");
    let files = || {
        desk.ok("export misp --out feed");
        fs::read_dir(desk.path("feed")).unwrap().count()
    };
    assert_eq!(files(), 3);
    desk.ok("mark not-security 1");
    assert_eq!(files(), 2);
}

#[test]
fn the_folder_of_another_misp_feed_is_refused() {
    let (desk, other) = (desk_with_indicators(), desk_with_indicators());
    other.ok("export misp --out feed");
    for manifest in [fs::read(other.path("feed/manifest.json")).unwrap(), b"{\"name\": \"an app\"}".to_vec()]
    {
        desk.write("feed/manifest.json", &manifest);
        desk.run(&["export", "misp", "--out", "feed"]).fails_with("another feed");
        assert_eq!(fs::read(desk.path("feed/manifest.json")).unwrap(), manifest);
    }
}

/// The event of a feed that has one, and its line of the manifest.
fn misp_event(desk: &TestDesk, options: &str) -> (Value, Value) {
    desk.ok(&format!("export misp --out feed{options}"));
    let read = |name: &str| {
        serde_json::from_slice::<Value>(&fs::read(desk.path("feed").join(name)).unwrap()).unwrap()
    };
    let manifest = read("manifest.json");
    let (uuid, heading) = manifest.as_object().unwrap().iter().next().unwrap();
    (read(&format!("{uuid}.json"))["Event"].clone(), heading.clone())
}

fn stix_indicator(desk: &TestDesk, name: &str) -> Value {
    let bundle: Value = serde_json::from_str(&desk.text("export stix")).unwrap();
    bundle["objects"]
        .as_array()
        .unwrap()
        .iter()
        .find(|object| object["name"] == name)
        .cloned()
        .unwrap_or_default()
}

#[test]
fn an_indicator_that_is_withdrawn_is_retracted_with_a_later_time() {
    const HOST: &str = "panel.othersite.xyz";
    for withdrawal in ["mark link benign panel.othersite.xyz", "mark not-security 1"] {
        let desk = desk_with_indicators();
        let attribute = |options| {
            let (event, heading) = misp_event(&desk, options);
            assert_eq!((&heading["Tag"], &heading["timestamp"]), (&event["Tag"], &event["timestamp"]));
            event["Attribute"].as_array().unwrap().iter().find(|it| it["value"] == HOST).unwrap().clone()
        };
        let (live, listed) = (stix_indicator(&desk, HOST), attribute(""));
        assert!(live["revoked"].is_null() && listed["deleted"].is_null());

        desk.ok(withdrawal);
        let (revoked, deleted) = (stix_indicator(&desk, HOST), attribute(" --limit 0"));
        assert_eq!(
            [&revoked["id"], &revoked["created"], &revoked["revoked"]],
            [&live["id"], &live["created"], &json!(true)]
        );
        assert_eq!([&deleted["uuid"], &deleted["deleted"]], [&listed["uuid"], &json!(true)]);
        assert!(revoked["modified"].as_str() > live["modified"].as_str());
        assert!(deleted["timestamp"].as_str() > listed["timestamp"].as_str());
        assert!(!json!(desk.column("export", "indicators")).to_string().contains(HOST));

        desk.ok("mark undo");
        let again = stix_indicator(&desk, HOST);
        assert!(again["revoked"].is_null() && again["id"] != live["id"], "{again}");
    }
}

#[test]
fn a_well_known_site_is_no_indicator_but_a_page_on_it_is() {
    let desk = TestDesk::new();
    let body =
        "<p>Figure 3: a lookup of github[.]com</p><p>It loads hxxps://github[.]com/mallory9/stage2.</p>";
    desk.collect("a.rss", feed(&[("New loader", body)]));
    assert_eq!(desk.ok("export")[0]["indicators"], json!(["https://github.com/mallory9/stage2"]));
}

#[test]
fn mail_and_local_documents_stay_in_until_their_source_is_shared() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    desk.collect("kev.json", kev(&[(CVE, "Zephyrgate")]));
    let body =
        "Payroll runs on it. CVE-2025-1001 affects Zephyrgate before 2.4 in Payroll. See payroll-c2[.]top.";
    desk.write(
        "own/a.eml",
        format!("From: a@example.org\nSubject: Payroll gateway and CVE-2025-1001\n\n{body}"),
    );
    desk.write("own/b.txt", "Payroll was breached in May");
    desk.ok("source add own --name payroll-team");
    desk.ok("collect");
    let leaves = || {
        let forms = ["jsonl", "jsonl --name-assets", "atom --name-assets", "stix --name-assets"];
        let misp = misp_event(&desk, "").0.to_string();
        (forms.map(|form| desk.text(&format!("export {form}"))).concat() + &misp)
            .to_lowercase()
            .contains("payroll")
    };
    assert_eq!(desk.ok("brief").len(), 2);
    assert!(!leaves());
    assert_eq!(desk.column("export", "cves"), [json!([CVE])]);
    desk.ok("source set payroll-team --shared");
    assert!(leaves());
    desk.ok("source set payroll-team --shared=false");
    assert!(!leaves());
}

#[test]
fn a_private_source_is_searched_and_teaches_but_never_leaves_the_desk() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    desk.write("own/a.txt", "Payroll gateway is open to CVE-2025-1001");
    desk.write("own/b.txt", "Payroll was breached in May");
    desk.ok("source add own --name own --label security --private");
    desk.ok("collect");
    desk.ok(&format!("mark confirmed {}", desk.id_of("breached")));
    let shown = || (desk.text("export") + &desk.text("brief")).contains("Payroll");
    assert!(!shown());
    assert_eq!(desk.ok("search payroll").len(), 2);
    assert_eq!(desk.text("retrain --examples").matches("Payroll").count(), 2);
    desk.ok("source set own --private=false");
    assert_eq!(desk.ok("brief").len(), 2);
    desk.ok("source set own --private");
    assert!(!shown());
    assert_eq!(desk.column("brief", "flaw"), [CVE]);
}

#[test]
fn an_exported_atom_feed_can_be_collected() {
    let (from, to) = (desk_with_indicators(), TestDesk::new());
    to.collect("theirs.atom", from.text("export atom"));
    assert_eq!(to.column("brief", "title"), ["New loader"]);
}

#[test]
fn indicators_are_what_the_author_means_and_block_only_once_confirmed() {
    let desk = desk_with_indicators();
    let expected =
        json!(["9e107d9d372bb6826bd81d3542a419d6", "https://drop.badsite.top/it's", "panel.othersite.xyz"]);
    assert_eq!(desk.ok("export")[0]["indicators"], expected);

    let bundle = || serde_json::from_str::<Value>(&desk.text("export stix")).unwrap()["objects"].clone();
    assert_eq!(bundle()[2]["pattern"], r"[url:value = 'https://drop.badsite.top/it\'s']");
    assert_eq!(bundle()[4]["object_refs"][1], bundle()[2]["id"]);

    let blocking = || {
        let attributes = misp_event(&desk, "").0["Attribute"].take();
        attributes.as_array().unwrap().iter().filter(|it| it["to_ids"] == true).count()
    };
    assert_eq!(blocking(), 0);
    desk.ok("mark confirmed 1");
    assert_eq!(blocking(), 3);
    desk.ok("mark link benign panel.othersite.xyz");
    assert_eq!(blocking(), 2);
}
