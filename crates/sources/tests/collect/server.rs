//! A small HTTP server on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use sources::Clock;
use url::Url;

use crate::Desk;
use crate::shared::gzip;

#[derive(Clone)]
pub struct Request {
    pub url: Url,
    pub headers: HashMap<String, String>,
    pub body: String,
    /// By the test's clock.
    pub second: f64,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn query(&self, name: &str) -> String {
        self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into()).unwrap_or_default()
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.query(name).parse().ok()
    }
}

pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
    missing_bytes: usize,
    delay: Duration,
}

pub fn status(status: u16) -> Reply {
    Reply { status, headers: String::new(), body: Vec::new(), missing_bytes: 0, delay: Duration::ZERO }
}

pub fn ok(body: impl ToString) -> Reply {
    status(200).body(body.to_string())
}

impl Reply {
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn header(self, name: &str, value: impl std::fmt::Display) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }

    pub fn gzipped(self) -> Self {
        Self { body: gzip(&self.body), ..self }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn cut_off(self) -> Self {
        Self { missing_bytes: 10, ..self }
    }
}

/// Answers from a `State` that the test can change, and keeps the requests.
pub struct Server<State> {
    pub url: String,
    state: Arc<Mutex<State>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl<State: Send + 'static> Server<State> {
    /// `answer` also gets the requests before this one.
    pub fn new(
        desk: &Desk,
        state: State,
        answer: impl Fn(&mut State, &Request, &[Request]) -> Reply + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url: url.clone(), state: Arc::new(Mutex::new(state)), requests: Arc::default() };
        let (state, requests, time) = (server.state.clone(), server.requests.clone(), desk.time.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let request = read(&stream, &url, time.now().as_duration().as_secs_f64());
                let mut requests = requests.lock().unwrap();
                let Reply { status, headers, body, missing_bytes, delay } =
                    answer(&mut state.lock().unwrap(), &request, &requests);
                requests.push(request);
                let length = body.len() + missing_bytes;
                let head = format!(
                    "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
                );
                std::thread::spawn(move || {
                    std::thread::sleep(delay);
                    // The client hangs up on a body that is too large, or too late.
                    let _ = stream.write_all(&[head.into_bytes(), body].concat());
                });
            }
        });
        server
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read(stream: &TcpStream, base: &str, second: f64) -> Request {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let fields = head[1..].iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> =
        fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = String::new();
    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    reader.take(length).read_to_string(&mut body).unwrap();
    let url = Url::parse(base).unwrap().join(head[0].split(' ').nth(1).unwrap()).unwrap();
    Request { url, headers, body, second }
}

/// Whether `request` breaks a limit of `count` requests in any `seconds`.
pub fn exceeds(request: &Request, earlier: &[Request], count: usize, seconds: f64) -> bool {
    earlier.iter().filter(|other| request.second - other.second < seconds).count() >= count
}

/// Serves one file, with a tag that changes when it does.
pub fn file(desk: &Desk, content: &str) -> Server<String> {
    Server::new(desk, content.to_owned(), |content, request, _| {
        let tag = format!(
            "W/\"{}\"",
            content.bytes().fold(0_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
        );
        if request.header("if-none-match") == tag { status(304) } else { ok(content).header("ETag", tag) }
    })
}
