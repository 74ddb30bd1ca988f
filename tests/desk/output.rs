//! Briefs, exports and alerts.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Server, TestDesk, feed, fixed_in, kev, nvd};

const CVE: &str = "CVE-2025-1001";

fn desk_with_hostile_text(settings: &str) -> TestDesk {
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
fn no_time_in_an_export_tells_which_stories_are_ours() {
    let desk = TestDesk::new();
    desk.collect(
        "nvd.json",
        nvd(&[fixed_in(CVE, "Zephyrgate", "3.0"), fixed_in("CVE-2025-1002", "Quillbase", "3.0")]),
    );
    // The bundle's first line holds its random id.
    let public = || [desk.text("export"), desk.text("export stix").split_once('\n').unwrap().1.to_owned()];
    let before = public();
    desk.ok("mark handled 1");
    desk.own("Zephyrgate,2.0,");
    assert_eq!(desk.column("export --days 1 --name-assets", "id"), [1]);
    assert!(desk.ok("export --days 1").is_empty());
    assert_eq!(public(), before);
    desk.ok("mark confirmed 2");
    assert_ne!(public()[1], before[1]);
}

#[test]
fn a_misp_feed_loses_the_events_that_left_it_and_no_other_file() {
    let desk = desk_with_indicators();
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
fn a_private_source_is_searched_and_teaches_but_never_leaves_the_desk() {
    let desk = TestDesk::new();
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
        desk.ok("export misp --out feed");
        let read = |name: &str| {
            serde_json::from_slice::<Value>(&fs::read(desk.path("feed").join(name)).unwrap()).unwrap()
        };
        let event =
            read(&format!("{}.json", read("manifest.json").as_object().unwrap().keys().next().unwrap()));
        event["Event"]["Attribute"].as_array().unwrap().iter().filter(|it| it["to_ids"] == true).count()
    };
    assert_eq!(blocking(), 0);
    desk.ok("mark confirmed 1");
    assert_eq!(blocking(), 3);
    desk.ok("mark link benign panel.othersite.xyz");
    assert_eq!(blocking(), 2);
}

#[test]
fn an_alert_waits_in_the_outbox_until_it_is_taken_and_is_sent_once() {
    let hook = Server::new(500, "");
    let desk = desk_with_hostile_text(&format!(
        "[[alert]]\nname = 'hook'\nurl = 'http://{}/T0PSECRET'",
        hook.address
    ));
    let failed = desk.run(&["collect"]).fails_with("alerts to hook");
    assert!(desk.text("brief --as text").starts_with("WARNING: Alerts to hook are failing"));
    assert!(!(failed.stderr + &desk.database()).contains("T0PSECRET"));
    let refused = hook.posts();

    hook.answer(200, "ok");
    desk.ok("collect");
    desk.ok("collect");
    assert_eq!(hook.posts(), refused);
    assert_eq!(refused[0]["alerts"][0]["cves"], json!([CVE]));
    assert!(!refused[0].to_string().contains("2.0.77"));

    desk.collect("b.rss", feed(&[("More on CVE-2025-1001", "")]));
    assert!(hook.posts().is_empty());
    desk.collect("kev.json", kev(&[(CVE, "Zephyrgate")]));
    assert_eq!(hook.posts()[0]["alerts"][0]["exploited"], true);
}

#[test]
fn chat_alerts_hold_no_live_markup() {
    let (slack, teams) = (Server::new(200, "ok"), Server::new(202, ""));
    let block = |kind, server: &Server| {
        format!("[[alert]]\nname = '{kind}'\nkind = '{kind}'\nurl = 'http://{}/'\n", server.address)
    };
    let desk = desk_with_hostile_text(
        &[block("slack", &slack), "name_assets = true\n".into(), block("teams", &teams)].concat(),
    );
    desk.ok("collect");
    let to_slack = slack.posts().remove(0);
    let text = to_slack["blocks"][1]["text"]["text"].as_str().unwrap();
    assert!(
        text.contains("&lt;!channel&gt;") && text.contains("hxxp://lure") && text.contains("2.0.77"),
        "{text}"
    );
    assert_eq!(to_slack["unfurl_links"], false);
    let card = &teams.posts()[0]["attachments"][0]["content"];
    assert_eq!(card["body"][1]["items"][0]["inlines"][0]["type"], "TextRun");
    assert!(!card.to_string().contains("2.0.77"));

    teams.answer(200, "Microsoft Teams endpoint returned HTTP error 429");
    desk.run(&["alert", "test"]).fails_with("throttling");
}
