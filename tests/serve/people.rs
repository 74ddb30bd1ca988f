//! Named people, their tokens and their sessions.

use serde_json::{Value, json};

use crate::common::Sandbox;
use crate::served::{Served, TOKEN, example_desk};

const FORM: (&str, &str) = ("Content-Type", "application/x-www-form-urlencoded");

fn sign_in(server: &Served, token: &str) -> String {
    let reply = server.send("POST /sign-in", &[FORM], format!("token={token}")).is(303, "");
    reply.header("set-cookie").split(';').next().unwrap().to_owned()
}

#[test]
fn a_session_ends_on_the_server_with_signing_out_or_with_its_user() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &[]);
    let added = server.submit("/people", "name=first").is(200, "cannot be shown again").body;
    let token = added.split_once("class=\"secret\">").unwrap().1.split('<').next().unwrap();
    assert!(!server.get("/people").body.contains(token));
    let status = |cookie: &str| server.send("GET /", &[("Cookie", cookie)], "").status;

    let (one, other) = (sign_in(&server, token), sign_in(&server, token));
    server.send("POST /sign-out", &[("Cookie", &one)], "").is(303, "");
    assert_eq!([status(&one), status(&other)], [401, 200]);

    server.call_as(token, "POST /v1/users", json!({"name": "second"})).is(403, "only the desk's own token");
    server.call_as(token, "DELETE /v1/users/first", Value::Null).is(403, "only the desk's own token");
    sandbox.run(&["user", "remove", "first"]).exits(0);
    assert_eq!(status(&other), 401);
    server.call_as(token, "GET /v1/stories", Value::Null).is(401, "wrong");
}

#[test]
fn guessing_is_limited_without_locking_users_out() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &[]);
    let (token, session) = (server.add_user("first", None), sign_in(&server, TOKEN));
    let attempt = |token: &str| server.send("POST /sign-in", &[FORM], format!("token={token}"));
    for guess in 0..5 {
        assert_eq!(attempt(&format!("guess-{guess}")).status, 401);
        server.call_as(&format!("another-{guess}"), "GET /v1/stories", Value::Null).is(401, "wrong");
    }
    // A short token is not even checked, or the answer would still tell a right guess from a wrong one.
    assert_eq!(attempt(TOKEN).is(429, "wait a minute").header("retry-after"), "60");
    server.get("/v1/stories").is(429, "wait a minute");
    assert_eq!(attempt(&token).status, 303);
    server.send("GET /", &[("Cookie", &session)], "").is(200, "Inbox");
}

#[test]
fn each_reader_has_their_own_news_and_signs_their_own_marks() {
    let sandbox = example_desk();
    let server = Served::start(&sandbox, &[]);
    let (first, second) = (server.add_user("first", None), server.add_user("second", None));
    let inbox = |token: &str| server.call_as(token, "GET /", Value::Null);
    assert!(![&first, &second].iter().any(|token| inbox(token).body.contains("new or changed")));

    sandbox.write("more.txt", "CVE-2031-0001: a flaw in PostgreSQL before 16.9 lets an attacker run code.");
    sandbox.run(&["source", "add", "more.txt"]).exits(0);
    sandbox.run(&["collect"]).exits(0);
    inbox(&first).is(200, "1 new or changed");
    let page = inbox(&first).is(200, "1 new or changed");
    assert_eq!(page.body.matches("chip new").count(), 1);
    let seen = format!("back=/&time={}&change={}", page.field("time"), page.field("change"));
    server.send("POST /seen", &[FORM, ("Authorization", &format!("Bearer {first}"))], seen).is(303, "");
    assert!(!inbox(&first).body.contains("new or changed"));

    server.call_as(&second, "POST /v1/brief?tier=exploited", Value::Null).json();
    let news = server.call_as(&second, "POST /v1/brief", Value::Null).json();
    assert_eq!(news["stories"].as_array().unwrap().len(), 1);
    assert_eq!(server.call_as(&second, "GET /v1/brief", Value::Null).json()["stories"], json!([]));
    let marks = json!({"marks": [{"kind": "handled", "id": news["stories"][0]["id"], "note": "Patched"}]});
    server.call_as(&second, "POST /v1/marks", marks).json();
    server.get("/marks").is(200, "by second").is(200, "Patched");
}

#[test]
fn one_owner_cannot_dismiss_anothers_work_but_can_handle_what_is_assigned_to_them() {
    let sandbox = example_desk();
    let server = Served::start(&sandbox, &[]);
    let token = server.add_user("first", Some("Data team"));
    let story = server.get("/v1/stories?q=CVE-2021-23017").json()[0].clone();
    let mark = |kind| {
        server.call_as(&token, "POST /v1/marks", json!({"marks": [{"kind": kind, "id": story["id"]}]}))
    };
    mark("not_ours").is(409, "not an asset of Data team");
    mark("handled").is(409, "for others to handle");
    let assigned = json!({"kind": "assigned", "asset": story["assets"][0]["asset_id"], "to": "first"});
    server.call("POST /v1/marks", json!({"marks": [assigned]})).json();
    assert_eq!(mark("handled").json()[0]["owner"], "Web team");
}
