//! The API gives the command line's results.

use std::thread;

use serde_json::{Value, json};

use crate::common::{Sandbox, example};
use crate::served::{BEARER, Served, example_desk};

pub const URLS: [&str; 5] = [
    "hxxps://paypal-login[.]example[.]com/verify",
    "https://www.wikipedia.org/",
    "10.0.0.1",
    "not a link",
    "bit.ly/x",
];
pub const FLAW: &str = "A buffer overflow in nginx before 1.20.1 lets an attacker run code (CVE-2021-23017).";
pub const TEXTS: [&str; 3] =
    [FLAW, "The buses charge overnight at two depots.", "Привет, как дела у тебя сегодня?"];

#[test]
fn scores_are_the_command_lines() {
    let sandbox = example_desk();
    let server = Served::start(&sandbox, &[]);
    let cli = |command: &[&str], inputs: &[&str]| sandbox.run(&[command, inputs].concat()).results();
    assert_eq!(server.call("POST /v1/url", json!({"urls": URLS})).list(), cli(&["url"], &URLS));
    assert_eq!(
        server.call("POST /v1/url", json!({"urls": URLS, "tasks": ["ad", "topic"], "explain": true})).list(),
        cli(&["url", "--task", "ad,topic", "--explain"], &URLS)
    );
    assert_eq!(server.call("POST /v1/text", json!({"texts": TEXTS})).list(), cli(&["text"], &TEXTS));
    assert_eq!(
        server.call("POST /v1/embed", json!({"urls": URLS})).list(),
        cli(&["embed", "--model", "url"], &URLS)
    );

    let scan = |file: &str| {
        let mut results = cli(&["scan", "--inventory", &example("inventory.csv")], &[file]);
        results.iter_mut().for_each(|result| _ = result.as_object_mut().unwrap().remove("file"));
        results
    };
    let rows = TEXTS.map(|text| json!({"text": text}));
    sandbox.write("rows.jsonl", rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    let expected = scan("rows.jsonl");
    assert_eq!(expected[0]["assets"][0]["status"], "affected");
    for body in
        [json!({"texts": TEXTS}), json!({"documents": rows}), json!({"documents": [FLAW, rows[1], rows[2]]})]
    {
        assert_eq!(server.call("POST /v1/scan", body).list(), expected);
    }
    let feed = std::fs::read(example("feed.xml")).unwrap();
    let scanned = server.send("POST /v1/scan/file", &[BEARER], feed).json();
    assert_eq!(scanned, json!({"results": scan(&example("feed.xml")), "problems": []}));
    assert_eq!(server.get("/v1/search?q=nginx").list(), cli(&["search"], &["nginx"]));
}

#[test]
fn requests_at_once_each_get_their_own_results() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &[]);
    let urls: Vec<String> =
        (0..600).map(|n| format!("https://shop{n}.example.com/account/{n}/login")).collect();
    let whole = server.call("POST /v1/url", json!({"urls": urls})).list();
    assert!(whole.iter().map(|result| &result["input"]).eq(&urls));
    thread::scope(|scope| {
        for (part, expected) in urls.chunks(5).zip(whole.chunks(5)).take(24) {
            let server = &server;
            scope.spawn(move || {
                assert_eq!(server.call("POST /v1/url", json!({"urls": part})).list(), expected)
            });
        }
    });
    let metrics =
        server.get("/metrics").is(200, r#"threatsift_requests_total{route="/v1/url",status="200"} 25"#);
    metrics.is(200, r#"threatsift_batch_inputs_sum{lane="url"} 720.0"#);
}

#[test]
fn a_bad_request_is_told_why_in_json() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &[]);
    let too_many = json!({"urls": vec![""; 10_001]}).to_string();
    for (route, body, status, words) in [
        ("POST /v1/url", "urls=a", 400, "JSON object"),
        ("POST /v1/url", r#"{"urls": ["#, 400, "line 1"),
        ("POST /v1/url", r#"{"url": "a"}"#, 422, "unknown field `url`"),
        ("POST /v1/url", r#"{"urls": ["a", 7]}"#, 422, "in the body: urls[1]"),
        ("POST /v1/url", &too_many, 413, "10000 inputs"),
        ("POST /v1/scan", r#"{"documents": [7]}"#, 422, "documents[0]"),
        (
            "POST /v1/marks",
            r#"{"marks": [{"kind": "link", "url": "", "verdict": "benign"}]}"#,
            409,
            "no link",
        ),
        ("POST /v1/marks", r#"{"marks": [{"kind": "handled", "id": 9.0}]}"#, 404, "no story"),
        ("POST /v1/marks", r#"{"marks": [{"kind": "duplicate", "id": 9, "off": 8}]}"#, 422, "field `off`"),
        ("POST /v1/assets", r#"{"assets": [{"version": "1"}]}"#, 422, "product"),
        ("POST /v1/assets", r#"{"assets": [{"product": "a", "verison": "1"}]}"#, 422, "field `verison`"),
        ("POST /v1/embed", "{}", 422, "either `texts` or `urls`"),
        ("POST /v1/embed", r#"{"texts": [], "urls": []}"#, 422, "either `texts` or `urls`"),
        ("GET /v1/stories?tier=mine", "", 400, "possibly_ours"),
        ("GET /v1/stories?limit=501", "", 422, "500"),
        ("GET /v1/stories/x", "", 400, "x"),
        ("GET /v1/url", "", 405, "not allowed"),
        ("GET /v1/nothing", "", 404, "nothing at this address"),
    ] {
        let reply = server.send(route, &[BEARER], body).is(status, words);
        assert!(serde_json::from_str::<Value>(&reply.body).unwrap()["error"].is_string(), "{route}");
    }
    let unread = server.send("POST /v1/scan/file?name=a.pdf", &[BEARER], "%PDF-1.7");
    unread.is(200, r#"{"results":[],"problems":["a.pdf: not valid PDF"#);
    assert_eq!(server.send("POST /v1/text", &[BEARER], "\u{feff}{\"texts\": []}").json(), json!([]));
}

#[test]
fn marks_and_assets_take_effect_at_once_and_can_be_taken_back() {
    let sandbox = example_desk();
    let server = Served::start(&sandbox, &[]);
    let ids = |query: &str| {
        Vec::from_iter(server.get(&format!("/v1/stories{query}")).list().iter().map(|it| it["id"].clone()))
    };
    let open = ids("");
    let made = server.call("POST /v1/marks", json!({"marks": [{"kind": "handled", "id": open[0]}]})).json();
    assert_eq!((&ids("")[..], &ids("?state=handled")[..]), (&open[1..], &open[..1]));
    server.call(&format!("DELETE /v1/marks/{}", made[0]["mark"]), Value::Null).is(200, "handled");
    assert_eq!(ids(""), open);

    let url = "https://www.wikipedia.org/wiki/Trap";
    server
        .call("POST /v1/marks", json!({"marks": [{"kind": "link", "url": url, "verdict": "phishing"}]}))
        .json();
    assert_eq!(server.call("POST /v1/url", json!({"urls": [url]})).json()[0]["verdict"], "phishing");
    assert_eq!(
        server.call("POST /v1/scan", json!({"texts": [url]})).json()[0]["links"][0]["verdict"],
        "phishing"
    );

    let mut nginx =
        server.get("/v1/assets").list().into_iter().find(|asset| asset["product"] == "nginx").unwrap();
    assert_eq!(nginx["affected"], 1);
    nginx["version"] = "1.26.0".into();
    server.call(&format!("PUT /v1/assets/{}", nginx["id"]), nginx).json();
    assert_eq!(server.get("/v1/affected/CVE-2021-23017").json()["assets"][0]["status"], "not_affected");
    assert_eq!(
        server.call("POST /v1/scan", json!({"texts": [FLAW]})).json()[0]["assets"][0]["version"],
        "1.26.0"
    );
}

#[test]
fn the_plan_is_the_command_lines_and_a_stale_edit_is_a_conflict() {
    let sandbox = example_desk();
    let server = Served::start(&sandbox, &[]);
    let plan = server.get("/v1/plan?owner=web+team").json();
    assert_eq!(plan["items"], json!(sandbox.run(&["plan", "--owner", "Web team"]).results()));
    let (asset, seen) = (&plan["items"][0]["asset"], &plan["items"][0]["revision"]);
    let accept = json!({"marks": [{"kind": "accepted", "asset": asset, "until": "30d", "note": "Retiring", "seen": seen}]});
    assert_eq!(server.call("POST /v1/marks", accept.clone()).json()[0]["note"], "Retiring");
    server.call("POST /v1/marks", accept).is(409, "admin accepted its risk");
    assert_eq!(server.get("/v1/plan?owner=web+team").json()["summary"]["accepted"], 1);

    let only_bind = json!({"assets": [{"product": "BIND", "version": "9.18"}]});
    let preview = server.call("POST /v1/assets/preview", only_bind.clone()).json();
    assert_eq!(preview["changes"].as_array().unwrap().len(), 8);
    server.call("DELETE /v1/assets/1", Value::Null).json();
    server
        .call(&format!("PUT /v1/assets?seen={}", preview["revision"].as_str().unwrap()), only_bind)
        .is(409, "admin changed");
}
