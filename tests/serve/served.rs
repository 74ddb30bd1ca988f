//! A running server, and a client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use crate::common::{Sandbox, example};

pub const TOKEN: &str = "a-token-for-the-tests";
pub const BEARER: (&str, &str) = ("Authorization", "Bearer a-token-for-the-tests");
/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(240);

pub struct Served {
    pub address: String,
    child: Child,
    log: Option<JoinHandle<String>>,
}

/// A folder with a desk that has the example assets and news.
pub fn example_desk() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--empty"]).exits(0);
    sandbox.run(&["asset", "import", &example("inventory.csv")]).exits(0);
    sandbox.run(&["source", "add", &example("feed.xml")]).exits(0);
    sandbox.run(&["collect"]).exits(0);
    sandbox
}

impl Served {
    pub fn start(sandbox: &Sandbox, options: &[&str]) -> Self {
        Self::spawn(sandbox.command(&["serve"]).args(options).env("THREATSIFT_TOKEN", TOKEN))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let first = lines.next().unwrap();
        let address = first.strip_prefix("Listening on http://").expect(&first).to_owned();
        Self { address, child, log: Some(thread::spawn(|| lines.collect::<Vec<_>>().join("\n"))) }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// `route` is such as `GET /health`. Only these headers are sent.
    pub fn send(&self, route: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Reply {
        let (method, path) = route.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(self.url(path));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let response = match body.as_ref() {
            [] => agent().run(request.body(()).unwrap()),
            body => agent().run(request.body(body).unwrap()),
        };
        let (parts, mut body) = response.unwrap().into_parts();
        let body = body.with_config().limit(u64::MAX).read_to_string().unwrap();
        Reply { status: parts.status.as_u16(), headers: parts.headers, body }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[BEARER], "")
    }

    pub fn call(&self, route: &str, body: Value) -> Reply {
        self.call_as(TOKEN, route, body)
    }

    /// Adds a user, and returns their token.
    pub fn add_user(&self, name: &str, owner: Option<&str>) -> String {
        let added = self.call("POST /v1/users", json!({"name": name, "owner": owner})).json();
        added["token"].as_str().unwrap().to_owned()
    }

    pub fn call_as(&self, token: &str, route: &str, body: Value) -> Reply {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.send(route, &[("Authorization", &format!("Bearer {token}"))], body)
    }

    /// Sends a form, and follows its redirect.
    pub fn submit(&self, path: &str, fields: &str) -> Reply {
        let headers = [BEARER, ("Content-Type", "application/x-www-form-urlencoded")];
        self.follow(self.send(&format!("POST {path}"), &headers, fields))
    }

    pub fn follow(&self, reply: Reply) -> Reply {
        if reply.status == 303 { self.get(reply.header("location")) } else { reply }
    }

    /// Opens a connection, and sends the head of a request whose body is up to the caller.
    pub fn begin(&self, route: &str, headers: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let head =
            format!("Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nConnection: close\r\n{headers}");
        stream.write_all(format!("{route} HTTP/1.1\r\n{head}\r\n\r\n").as_bytes()).unwrap();
        stream
    }

    pub fn terminate(&self) {
        assert!(Command::new("kill").arg(self.child.id().to_string()).status().unwrap().success());
    }

    /// Waits for an orderly end, and gives what was logged.
    pub fn ended(mut self) -> String {
        assert!(self.child.wait().unwrap().success());
        self.log.take().unwrap().join().unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub fn agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
    config.timeout_global(Some(PATIENCE)).build().into()
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The value of the first attribute of this name in a page.
    #[track_caller]
    pub fn attribute(&self, name: &str) -> String {
        self.quoted_after(&format!(" {name}=\""))
    }

    /// The value of the first form field of this name.
    #[track_caller]
    pub fn field(&self, name: &str) -> String {
        self.quoted_after(&format!("name=\"{name}\" value=\""))
    }

    #[track_caller]
    fn quoted_after(&self, start: &str) -> String {
        let (_, rest) = self.body.split_once(start).expect(&self.body);
        rest.split('"').next().unwrap().to_owned()
    }

    #[track_caller]
    pub fn is(self, status: u16, words: &str) -> Self {
        assert!(
            self.status == status && self.body.contains(words),
            "expected {status} and {words:?} in {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.is(200, "").body).unwrap()
    }

    #[track_caller]
    pub fn list(self) -> Vec<Value> {
        serde_json::from_value(self.json()).unwrap()
    }
}

/// All that the server says before it closes the connection.
pub fn answer(mut stream: TcpStream) -> String {
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came about that {what}");
        thread::sleep(Duration::from_millis(100));
    }
}
