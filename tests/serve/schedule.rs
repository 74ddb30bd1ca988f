//! What the server does in the background.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::common::{Sandbox, example};
use crate::served::{Served, eventually};

#[test]
fn it_collects_and_alerts_unasked_and_shows_a_failing_source() {
    let (sandbox, webhook) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    sandbox.run(&["init", "--empty"]).exits(0);
    let alert = format!("[[alert]]\nname = 'on-call'\nurl = 'http://{}/'", webhook.local_addr().unwrap());
    sandbox.write("home/settings.toml", alert);
    sandbox.run(&["asset", "import", &example("inventory.csv")]).exits(0);
    sandbox.run(&["source", "add", &example("feed.xml")]).exits(0);
    let gone = sandbox.write("gone.txt", "Soon gone.");
    sandbox.run(&["source", "add", "gone.txt"]).exits(0);
    fs::remove_file(gone).unwrap();

    let server = Served::start(&sandbox, &[]);
    let mut request = BufReader::new(webhook.accept().unwrap().0);
    let head: Vec<String> =
        request.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap()];
    request.read_exact(&mut body).unwrap();
    request.get_mut().write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
    assert!(String::from_utf8(body).unwrap().contains("CVE-2024-6387"));

    eventually("the alert is delivered", || {
        server.get("/metrics").body.contains("threatsift_waiting_alerts 0")
    });
    eventually("the failure shows", || server.get("/").body.contains("1 of 2 sources failing"));
    server.get("/metrics").is(200, r#"threatsift_sources{health="failing"} 1"#);
    server.terminate();
    assert!(server.ended().contains("gone.txt"));
}

/// A desk whose two labelled sources teach the opposite of what the built-in filter knows.
fn contrary_desk() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--empty"]).exits(0);
    let garden = "tomato basil compost seedling harvest orchard pruning mulch greenhouse watering";
    let orchestra = "violin trumpet melody rehearsal concert conductor symphony chorus piano rhythm";
    for (label, words) in [("security", garden), ("other", orchestra)] {
        let words: Vec<&str> = words.split(' ').collect();
        let row = |n: usize| {
            let picked: Vec<&str> = (1..16).map(|at| words[(n * 7919 + 13) * at * at % 101 % 10]).collect();
            format!("{}\n", json!({"text": format!("The {} of the week.", picked.join(" "))}))
        };
        let file = format!("{label}.jsonl");
        sandbox.write(&file, (0..60).map(row).collect::<String>());
        sandbox.run(&["source", "add", &file, "--label", label]).exits(0);
    }
    sandbox.run(&["collect"]).exits(0);
    sandbox
}

#[test]
fn a_model_is_swapped_in_and_out_without_dropping_a_request() {
    let sandbox = contrary_desk();
    let server = Served::start(&sandbox, &[]);
    let texts =
        json!({"texts": ["The tomato and the basil like compost, mulch and watering in the greenhouse."]});
    let ask = || server.call("POST /v1/text", texts.clone()).json();
    let built_in = ask();
    thread::scope(|scope| {
        let operator = scope.spawn(|| {
            server.submit("/models/retrain", "method=doc2vec").is(200, "Models");
            eventually("the end is announced", || {
                server.get("/marks").body.contains("Model 1 is now in use")
            });
            server
                .submit("/models/roll-back", "target=filter&seen=7")
                .is(200, "since it has changed")
                .is(200, "Roll back");
            assert_ne!(ask(), built_in);
            // Another process's change is followed too.
            sandbox.run(&["retrain", "--rollback"]).exits(0);
            eventually("the built-in model is back", || ask() == built_in);
        });
        while !operator.is_finished() {
            assert!(ask()[0]["security"].is_number());
            thread::sleep(Duration::from_millis(20));
        }
    });
}
