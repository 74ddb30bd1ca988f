//! Changes to the folder of a desk that is being served.

use std::fs;

use serde_json::json;

use crate::common::Sandbox;
use crate::served::{Served, TOKEN, eventually, example_desk};

#[test]
fn a_running_server_shows_a_restored_desk_of_the_first_release() {
    let first = Sandbox::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/first/home");
    for name in ["desk.sqlite", "settings.toml", "sources.toml"] {
        first.write(&format!("home/{name}"), fs::read(format!("{fixture}/{name}")).unwrap());
    }
    first.run(&["backup", "desk.zip"]).exits(0);

    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &["--no-collect"]);
    assert!(server.get("/v1/assets").list().is_empty());
    sandbox.run(&["restore", first.path("desk.zip").to_str().unwrap()]).exits(0);
    assert_eq!(server.get("/v1/assets").list().len(), 7);
    let marked_link =
        || server.call("POST /v1/url", json!({"urls": ["https://partner.example/login"]})).json();
    eventually("the restored marks count", || marked_link()[0]["phishing"] == 0.0);
    server.call("POST /v1/marks", json!({"marks": [{"kind": "assigned", "asset": 1, "to": "ann"}]})).json();
    assert_eq!(sandbox.run(&["mark", "list"]).results().len(), 3);
}

#[test]
fn a_restore_brings_back_no_session_that_has_ended() {
    let sandbox = example_desk();
    let server = Served::start(&sandbox, &["--no-collect"]);
    let form = [("Content-Type", "application/x-www-form-urlencoded")];
    let signed_in = server.send("POST /sign-in", &form, format!("token={TOKEN}"));
    let cookie = [("Cookie", signed_in.header("set-cookie").split(';').next().unwrap())];
    assert_eq!(server.send("GET /", &cookie, "").status, 200);
    sandbox.run(&["backup", "desk.zip"]).exits(0);
    server.send("POST /sign-out", &cookie, "");
    sandbox.run(&["restore", "desk.zip"]).exits(0);
    assert_eq!(server.send("GET /", &cookie, "").status, 401);
}

#[test]
fn an_edited_block_list_is_taken_up() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &["--no-collect"]);
    let verdict = || {
        server.call("POST /v1/url", json!({"urls": ["https://www.wikipedia.org/"]})).json()[0]["verdict"]
            .clone()
    };
    assert_eq!(verdict(), "benign");
    sandbox.write("home/block.txt", "wikipedia.org\n");
    eventually("the list counts", || verdict() == "phishing");
}
