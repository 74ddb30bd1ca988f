//! A desk to test on, records to feed it, and a web server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::common::Sandbox;

pub struct TestDesk(Sandbox);

impl Deref for TestDesk {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl TestDesk {
    /// A desk whose filter keeps everything, so that a test does not hang on the model's opinion.
    pub fn new() -> Self {
        Self::with_settings("threshold = 0")
    }

    pub fn with_settings(settings: &str) -> Self {
        let desk = Self(Sandbox::new());
        desk.ok("init --empty");
        desk.write("home/settings.toml", settings);
        desk
    }

    /// The results of a command that must succeed, given as words.
    #[track_caller]
    pub fn ok(&self, command: &str) -> Vec<Value> {
        self.run(&command.split(' ').collect::<Vec<_>>()).results()
    }

    #[track_caller]
    pub fn text(&self, command: &str) -> String {
        self.run(&command.split(' ').collect::<Vec<_>>()).exits(0).stdout
    }

    /// One field of each result.
    #[track_caller]
    pub fn column(&self, command: &str, field: &str) -> Vec<Value> {
        self.ok(command).iter().map(|row| row[field].clone()).collect()
    }

    #[track_caller]
    pub fn own(&self, rows: &str) {
        self.write("inventory.csv", format!("product,version,owner\n{rows}"));
        self.ok("asset import inventory.csv");
    }

    /// Writes a file, makes it a source named after it, and collects.
    #[track_caller]
    pub fn collect(&self, file: &str, content: impl AsRef<[u8]>) -> Vec<Value> {
        self.write(file, content);
        self.ok(&format!("source add {file} --name {file}"));
        self.ok("collect")
    }

    /// The id of the first document that has the word.
    #[track_caller]
    pub fn id_of(&self, word: &str) -> i64 {
        self.ok(&format!("search {word}"))[0]["id"].as_i64().unwrap()
    }

    /// Every byte of the database, with its log.
    pub fn database(&self) -> String {
        let read = |name| fs::read(self.path(name)).unwrap_or_default();
        String::from_utf8_lossy(&["home/desk.sqlite", "home/desk.sqlite-wal"].map(read).concat()).into_owned()
    }

    /// The same desk, as the page and the API use it.
    pub fn open(&self) -> desk::Desk {
        desk::Desk::open(Some(&self.path("home"))).unwrap()
    }

    pub fn sql(&self, statements: &str) {
        rusqlite::Connection::open(self.path("home/desk.sqlite")).unwrap().execute_batch(statements).unwrap();
    }
}

/// An RSS feed of titles and HTML bodies. An item's guid is its place.
pub fn feed(items: &[(&str, &str)]) -> String {
    let item = |(at, (title, body)): (usize, &(&str, &str))| {
        format!(
            "<item><guid isPermaLink='false'>{at}</guid><title><![CDATA[{title}]]></title>\
             <link>https://news.example.org/{at}-{}</link><description><![CDATA[{body}]]></description></item>",
            title.chars().take(5).filter(char::is_ascii_alphabetic).collect::<String>()
        )
    };
    let items: String = items.iter().enumerate().map(item).collect();
    format!("<rss version='2.0'><channel><title>News</title>{items}</channel></rss>")
}

/// An RSS feed of articles, each with its day in June 2026. An item's address is made from its title.
pub fn dated_feed(items: &[(u8, &str, &str)]) -> String {
    let item = |(day, title, body): &(u8, &str, &str)| {
        let slug: String = title.chars().filter(char::is_ascii_alphanumeric).collect();
        format!(
            "<item><title><![CDATA[{title}]]></title><link>https://news.example.org/{slug}</link>\
             <pubDate>2026-06-{day:02}T09:00:00Z</pubDate><description><![CDATA[{body}]]></description></item>"
        )
    };
    format!(
        "<rss version='2.0'><channel><title>News</title>{}</channel></rss>",
        items.iter().map(item).collect::<String>()
    )
}

/// Today's critical NVD record for a product of Acme's, whose range ends as `bound` says, such as `versionEndExcluding`.
pub fn record(cve: &str, product: &str, bound: &str, version: &str) -> Value {
    let criteria = format!("cpe:2.3:a:acme:{}:*:*:*:*:*:*:*:*", product.to_lowercase());
    let today = jiff::Timestamp::now().strftime("%Y-%m-%dT00:00:00.000").to_string();
    json!({"cve": {
        "id": cve, "published": today, "lastModified": today,
        "vulnStatus": "Analyzed",
        "descriptions": [{"lang": "en", "value": "A heap overflow in a parser lets a remote attacker run code."}],
        "metrics": {"cvssMetricV31": [{"cvssData": {"baseScore": 9.8}}]},
        "configurations": [{"nodes": [{"operator": "OR", "negate": false,
            "cpeMatch": [{"vulnerable": true, "criteria": criteria, bound: version}]}]}],
    }})
}

pub fn fixed_in(cve: &str, product: &str, version: &str) -> Value {
    record(cve, product, "versionEndExcluding", version)
}

pub fn nvd(records: &[Value]) -> String {
    json!({"format": "NVD_CVE", "version": "2.0", "totalResults": records.len(), "vulnerabilities": records})
        .to_string()
}

pub fn kev(listed: &[(&str, &str)]) -> String {
    let entry = |(cve, product): &(&str, &str)| {
        json!({
            "cveID": cve, "vendorProject": "Acme", "product": product, "dateAdded": "2025-03-05",
            "vulnerabilityName": format!("Acme {product} Heap Overflow Vulnerability"), "dueDate": "2025-03-26",
            "shortDescription": "It contains a heap overflow.", "requiredAction": "Apply updates.",
        })
    };
    let entries: Vec<_> = listed.iter().map(entry).collect();
    json!({"catalogVersion": "2025.03.05", "count": entries.len(), "vulnerabilities": entries}).to_string()
}

/// Answers every request with one reply, and keeps the bodies that it was sent.
pub struct Server {
    pub address: String,
    reply: Arc<Mutex<(u16, String)>>,
    bodies: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Server {
    pub fn new(status: u16, body: &str) -> Self {
        Self::taking_at_most(usize::MAX, status, body)
    }

    /// Answers a longer request with 413, and does not keep it.
    pub fn taking_at_most(bytes: usize, status: u16, body: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let server =
            Self { address, reply: Arc::new(Mutex::new((status, body.into()))), bodies: Arc::default() };
        let (reply, bodies) = (server.reply.clone(), server.bodies.clone());
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let lengths: Vec<usize> = head
                    .filter_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())
                    .collect();
                let mut received = vec![0; lengths.iter().sum()];
                reader.read_exact(&mut received).unwrap();
                let (status, body) = if received.len() > bytes {
                    (413, String::new())
                } else {
                    bodies.lock().unwrap().push(received);
                    reply.lock().unwrap().clone()
                };
                let length = body.len();
                _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}"
                );
            }
        });
        server
    }

    pub fn answer(&self, status: u16, body: &str) {
        *self.reply.lock().unwrap() = (status, body.into());
    }

    /// The JSON that was posted since the last call.
    pub fn posts(&self) -> Vec<Value> {
        self.bodies.lock().unwrap().drain(..).map(|body| serde_json::from_slice(&body).unwrap()).collect()
    }
}
