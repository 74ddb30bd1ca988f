//! Alerts to webhooks.

use serde_json::{Value, json};

use crate::output::{CVE, desk_with_hostile_text};
use crate::support::{Server, TestDesk, dated_feed, feed, fixed_in, kev, nvd};

fn block(name: &str, hook: &Server, more: &str) -> String {
    format!("[[alert]]\nname = '{name}'\nurl = 'http://{}/'\n{more}\n", hook.address)
}

fn desk_with(blocks: &[String]) -> TestDesk {
    let desk = TestDesk::with_settings(&format!("threshold = 0\n{}", blocks.concat()));
    desk.own("Zephyrgate,2.0,Net\nQuillbase,2.0,Data");
    desk
}

fn records(count: usize, product: &str) -> String {
    nvd(&Vec::from_iter((0..count).map(|at| fixed_in(&format!("CVE-2025-{}", 2000 + at), product, "3.0"))))
}

/// The stories that a generic webhook was sent since the last call.
fn alerts(hook: &Server) -> Vec<Value> {
    hook.posts().iter().flat_map(|post| post["alerts"].as_array().unwrap().clone()).collect()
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

#[test]
fn a_webhook_keeps_its_waiting_alerts_under_a_new_name_or_address() {
    let (broken, mended) = (Server::new(500, ""), Server::new(200, ""));
    let desk = desk_with(&[block("first", &broken, "")]);
    desk.write("nvd.json", records(2, "Zephyrgate"));
    desk.ok("source add nvd.json");
    desk.run(&["collect"]).exits(2);
    desk.write("home/settings.toml", block("new", &mended, "") + &block("second", &broken, ""));
    assert_eq!(desk.column("alert list", "waiting"), [0, 2]);
    desk.write("home/settings.toml", block("third", &mended, ""));
    desk.ok("alert send");
    assert_eq!(alerts(&mended).len(), 2);
}

#[test]
fn what_is_too_large_is_sent_in_parts_and_then_without_details() {
    let (small, tiny) = (Server::taking_at_most(3000, 200, ""), Server::taking_at_most(450, 200, ""));
    let desk = desk_with(&[
        block("small", &small, "name_assets = true"),
        block("tiny", &tiny, "owners = ['data']\nname_assets = true"),
    ]);
    desk.collect("many.json", records(5, "Zephyrgate"));
    let sent = alerts(&small);
    assert!(sent.len() == 5 && sent.iter().all(|alert| alert["assets"][0]["product"] == "Zephyrgate"));
    desk.collect("one.json", nvd(&[fixed_in(CVE, "Quillbase", "3.0")]));
    assert_eq!(alerts(&tiny)[0]["cves"], json!([CVE]));
    assert_eq!(desk.column("alert list", "waiting"), [0, 0]);
}

#[test]
fn an_address_under_the_wrong_key_is_never_shown() {
    for line in [
        "url_env = 'https://hooks.example/T0PSECRET'",
        "url_env = 'T0PSECRET'",
        "kind = 'https://hooks.example/T0PSECRET'",
    ] {
        let desk = TestDesk::with_settings(&format!("[[alert]]\nname = 'hook'\n{line}"));
        let failed = desk.run(&["alert", "test"]).exits(2);
        assert!(![failed.stdout, failed.stderr, desk.database()].concat().contains("T0PSECRET"));
    }
}

#[test]
fn each_owner_hears_of_their_own_assets_alone() {
    let (net, data) = (Server::new(200, ""), Server::new(200, ""));
    let route = |owner, hook| block(owner, hook, &format!("owners = ['{owner}']\nname_assets = true"));
    let desk = desk_with(&[route("net", &net), route("data", &data)]);
    desk.collect("first.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    assert_eq!((alerts(&net).len(), alerts(&data).len()), (1, 0));
    desk.collect("second.json", nvd(&[fixed_in(CVE, "Quillbase", "3.0")]));
    let sent = alerts(&data);
    assert!(sent.len() == 1 && !sent[0].to_string().contains("Zephyrgate"), "{sent:?}");
    assert!(alerts(&net).is_empty());
}

#[test]
fn many_stories_come_to_a_chat_as_one_digest() {
    let slack = Server::new(200, "ok");
    let desk = desk_with(&[block("chat", &slack, "kind = 'slack'\nname_assets = true")]);
    desk.collect("nvd.json", records(30, "Zephyrgate"));
    let posts = slack.posts();
    let message = posts[0].to_string();
    assert!(
        posts.len() == 1 && ["Ours (30)", "and 20 more", "Net: 30"].iter().all(|it| message.contains(it)),
        "{message}"
    );
}

#[test]
fn a_watch_alerts_once_for_each_later_event() {
    let (hook, on_call) = (Server::new(200, ""), Server::new(200, ""));
    let desk = desk_with(&[block("all", &hook, ""), block("on-call", &on_call, "from = 'exploited'")]);
    desk.collect("a.rss", dated_feed(&[(1, "Northwind fined over cookies", "")]));
    desk.ok("watch add Northwind");
    let breach = (
        "Northwind Airlines confirms breach of passenger records",
        "Thieves took passports from Northwind Airlines.",
    );
    desk.collect("b.rss", feed(&[breach, ("Printer worm", "")]));
    let sent = alerts(&hook);
    assert!(
        sent.len() == 1 && sent[0]["title"] == breach.0 && sent[0]["watches"] == json!(["Northwind"]),
        "{sent:?}"
    );
    desk.collect(
        "c.rss",
        feed(&[(
            "Passenger records stolen in Northwind Airlines breach",
            "Passports of Northwind Airlines.",
        )]),
    );
    assert!(alerts(&hook).is_empty() && alerts(&on_call).is_empty());
}

#[test]
fn an_alert_tells_of_unshared_mail_without_its_words() {
    let hook = Server::new(200, "");
    let desk = desk_with(&[block("hook", &hook, "name_assets = true")]);
    let mail = "From: a@example.org\nSubject: Payroll\n\nCVE-2025-1001 affects Zephyrgate before 2.4, as in Payroll.";
    desk.collect("own.eml", mail);
    let sent = alerts(&hook);
    assert!(sent[0]["cves"] == json!([CVE]) && !sent[0].to_string().contains("Payroll"), "{sent:?}");
}

#[test]
fn a_breach_a_malicious_release_and_a_campaign_are_ours_and_alert() {
    let hook = Server::new(200, "");
    let desk = desk_with(&[block("hook", &hook, "from = 'ours'")]);
    desk.own("Okta,,\nleft-pad,,\nMicrosoft Teams,,");
    let items = [
        (
            "Okta confirms data breach",
            "Okta said that hackers breached its support system and stole customer data.",
        ),
        (
            "left-pad npm package compromised to steal credentials",
            "Malicious versions of the left-pad package were published.",
        ),
        (
            "Hackers target Microsoft Teams users in phishing campaign",
            "The campaign targets Microsoft Teams users.",
        ),
    ];
    desk.collect("a.rss", feed(&items));
    assert_eq!(desk.column("brief", "tier"), ["ours"; 3]);
    assert_eq!(alerts(&hook).len(), 3);
}
