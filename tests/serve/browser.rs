//! Headless Chromium, driven over WebDriver.

use std::io::{BufRead, BufReader, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::thread;

use serde_json::{Value, json};

use crate::common::Sandbox;
use crate::served::{Served, agent, eventually};

pub const ENTER: &str = "\u{e007}";
/// With the resolver's rule, the browser can reach nothing but loopback.
const FLAGS: [&str; 11] = [
    "--headless",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub struct Browser {
    driver: Child,
    session: String,
}

impl Browser {
    /// `None`, with a word of advice, where `chromedriver` is not on the path.
    pub fn start(sandbox: &Sandbox) -> Option<Self> {
        let mut driver = match Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                eprintln!("skipped: install chromium and chromium-driver to test the page in a browser");
                return None;
            }
            started => started.unwrap(),
        };
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        thread::spawn(|| lines.count());
        let mut browser = Self { driver, session: format!("http://127.0.0.1:{}/session", port.unwrap()) };

        let mut flags = FLAGS.map(String::from).to_vec();
        flags.push(format!("--user-data-dir={}", sandbox.path("browser").display()));
        let is_root = sandbox.path("").metadata().unwrap().uid() == 0;
        flags.extend(is_root.then(|| "--no-sandbox".into()));
        let wishes = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}});
        let opened = browser.command("", json!({"capabilities": {"alwaysMatch": wishes}}));
        browser.session = format!("{}/{}", browser.session, opened["sessionId"].as_str().unwrap());
        Some(browser)
    }

    fn attempt(&self, path: &str, body: Value) -> Result<Value, Value> {
        let mut response = agent().post(format!("{}{path}", self.session)).send_json(body).unwrap();
        let value = response.body_mut().read_json::<Value>().unwrap()["value"].take();
        if response.status().is_success() { Ok(value) } else { Err(value) }
    }

    #[track_caller]
    fn command(&self, path: &str, body: Value) -> Value {
        self.attempt(path, body).unwrap()
    }

    pub fn open(&self, url: &str) {
        self.command("/url", json!({"url": url}));
    }

    pub fn sign_in(&self, server: &Served, token: &str) {
        self.resize(1280);
        self.open(&server.url("/"));
        self.fill("[name=token]", &format!("{token}{ENTER}"));
        self.shows("h1", "Inbox");
    }

    pub fn back(&self) {
        self.command("/back", json!({}));
    }

    /// As a PNG file in base64.
    pub fn screenshot(&self) -> String {
        let params = json!({"captureBeyondViewport": true});
        let taken =
            self.command("/goog/cdp/execute", json!({"cmd": "Page.captureScreenshot", "params": params}));
        taken["data"].as_str().unwrap().to_owned()
    }

    /// Makes every request fail, or no longer.
    pub fn set_offline(&self, offline: bool) {
        let conditions =
            json!({"offline": offline, "latency": 0, "download_throughput": -1, "upload_throughput": -1});
        self.command("/chromium/network_conditions", json!({"network_conditions": conditions}));
    }

    /// Clicks, and once `between` has returned, sends the second click of a double click to the same spot.
    pub fn double_click(&self, selector: &str, between: impl FnOnce()) {
        let spot =
            self.run(&format!("return document.querySelector({}).getBoundingClientRect()", json!(selector)));
        let (x, y) = (spot["x"].as_f64().unwrap() + 5.0, spot["y"].as_f64().unwrap() + 5.0);
        let click = |count: u8| {
            for kind in ["mouseMoved", "mousePressed", "mouseReleased"] {
                let params = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": count});
                self.command(
                    "/goog/cdp/execute",
                    json!({"cmd": "Input.dispatchMouseEvent", "params": params}),
                );
            }
        };
        click(1);
        between();
        click(2);
    }

    /// Waits until the page has dealt with every key and form so far.
    pub fn settle(&self) {
        self.run("return turn.then(() => true)");
    }

    pub fn resize(&self, width: u32) {
        let params = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.command(
            "/goog/cdp/execute",
            json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": params}),
        );
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> Value {
        self.command("/execute/sync", json!({"script": script, "args": []}))
    }

    /// Waits until the page has loaded, and what `selector` picks holds `words`.
    #[track_caller]
    pub fn shows(&self, selector: &str, words: &str) {
        let script = "return document.readyState == 'complete' && \
                      [...document.querySelectorAll(arguments[0])].some(it => it.textContent.includes(arguments[1]))";
        let question = json!({"script": script, "args": [selector, words]});
        let holds = || self.attempt("/execute/sync", question.clone()) == Ok(true.into());
        eventually(&format!("{selector} shows {words:?}"), holds);
    }

    #[track_caller]
    fn act_on(&self, selector: &str, action: &str, body: Value) {
        let found = self.command("/element", json!({"using": "css selector", "value": selector}));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.command(&format!("/element/{element}/{action}"), body);
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.act_on(selector, "click", json!({}));
    }

    /// Replaces a field's text. For a file field, `text` is a path.
    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        self.act_on(selector, "clear", json!({}));
        self.act_on(selector, "value", json!({"text": text}));
    }

    pub fn press(&self, keys: &str) {
        let strokes =
            keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": Vec::from_iter(strokes)});
        self.command("/actions", json!({"actions": [keyboard]}));
    }

    /// Errors of scripts, and breaches of the content security policy.
    pub fn faults(&self) -> Vec<Value> {
        let entries: Vec<Value> =
            serde_json::from_value(self.command("/se/log", json!({"type": "browser"}))).unwrap();
        entries
            .into_iter()
            .filter(|entry| entry["level"] == "SEVERE" && entry["source"] != "network")
            .collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = agent().delete(&self.session).call();
        let _ = self.driver.kill().and_then(|()| self.driver.wait());
    }
}
