//! Back in Firefox, which restores forms and pages in its own way. It is driven over its Marionette protocol.

use std::fs;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::common::Sandbox;
use crate::served::{Served, TOKEN, eventually};

/// With no DNS and no proxy, it can reach nothing but loopback.
const PREFERENCES: &str = r#"
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
"#;

struct Firefox {
    process: Child,
    connection: BufReader<TcpStream>,
}

impl Firefox {
    fn start(sandbox: &Sandbox) -> Option<Self> {
        let profile = sandbox.path("firefox");
        fs::create_dir(&profile).unwrap();
        fs::write(profile.join("user.js"), PREFERENCES).unwrap();
        let mut command = Command::new("firefox-esr");
        command
            .args(["--marionette", "--headless", "--no-remote", "--profile"])
            .arg(&profile)
            .env("HOME", &profile);
        let process = match command.stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            started => started.unwrap(),
        };
        let port =
            || fs::read_to_string(profile.join("MarionetteActivePort")).ok()?.trim().parse::<u16>().ok();
        eventually("Firefox listens", || port().is_some());
        let connection = BufReader::new(TcpStream::connect(("127.0.0.1", port()?)).unwrap());
        let mut firefox = Self { process, connection };
        firefox.receive();
        firefox.command("NewSession", json!({}));
        Some(firefox)
    }

    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).unwrap();
        let mut message = vec![0; String::from_utf8_lossy(&length).trim_end_matches(':').parse().unwrap()];
        self.connection.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    /// Null if it fails, as a script does while a page is being left.
    fn command(&mut self, name: &str, parameters: Value) -> Value {
        let message = json!([0, 1, format!("WebDriver:{name}"), parameters]).to_string();
        write!(self.connection.get_mut(), "{}:{message}", message.len()).unwrap();
        self.receive()[3]["value"].take()
    }

    fn run(&mut self, script: &str) -> Value {
        let script = format!("const find = (selector) => document.querySelector(selector); {script}");
        self.command("ExecuteScript", json!({"script": script, "args": []}))
    }

    fn waits_for(&mut self, condition: &str) {
        eventually(condition, || {
            self.run(&format!("return document.readyState == 'complete' && {condition}")) == true
        });
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn back_shows_the_filter_and_the_row_that_belong_to_the_list() {
    let sandbox = Sandbox::new();
    let Some(mut firefox) = Firefox::start(&sandbox) else {
        return eprintln!("skipped: install firefox-esr to test Back in it");
    };
    let server = Served::start(&sandbox, &["--demo"]);
    firefox.command("Navigate", json!({"url": server.url("/")}));
    firefox.run(&format!("find('[name=token]').value = '{TOKEN}'; find('button').click()"));
    firefox.waits_for("!!find('.story.selected')");
    let keys = ["keyDown", "keyUp"].repeat(3).into_iter().map(|kind| json!({"type": kind, "value": "j"}));
    firefox.command(
        "PerformActions",
        json!({"actions": [{"type": "key", "id": "keys", "actions": Vec::from_iter(keys)}]}),
    );
    let fourth = format!("find('.selected')?.id == 'story-{}'", server.get("/v1/stories").json()[3]["id"]);
    firefox.waits_for(&fourth);

    firefox.run("find('[name=state]').value = 'handled'; find('[name=state]').form.requestSubmit()");
    firefox.waits_for("!!find('.empty')");
    firefox.command("Back", json!({}));
    firefox.waits_for(&format!("{fourth} && find('[name=state]').value == ''"));
}
