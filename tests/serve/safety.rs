//! What the server turns away.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::common::Sandbox;
use crate::served::{BEARER, Served, TOKEN, answer, eventually};

const FORM: (&str, &str) = ("Content-Type", "application/x-www-form-urlencoded");

#[test]
fn the_first_start_makes_a_private_token_that_lasts_and_is_never_logged() {
    let sandbox = Sandbox::new();
    let (first, file) = (Served::spawn(&mut sandbox.command(&["serve"])), sandbox.path("home/token"));
    let token = fs::read_to_string(&file).unwrap().trim().to_owned();
    assert_eq!((token.len(), fs::metadata(&file).unwrap().permissions().mode() & 0o777), (64, 0o600));
    sandbox.run(&["serve", "--listen", &first.address]).fails_with("cannot listen on");
    first.terminate();
    assert!(!first.ended().contains(&token));

    let second = Served::spawn(sandbox.command(&["serve"]).env("THREATSIFT_TOKEN", ""));
    second.send("GET /v1/stories", &[("Authorization", &format!("bearer {token}"))], "").is(200, "[]");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    sandbox.run(&["serve", "--listen", "0"]).fails_with("chmod 600");
    assert!(sandbox.run(&["serve", "--help"]).stdout.contains("127.0.0.1:8080"));
}

#[test]
fn everything_but_health_needs_the_token() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &[]);
    server.send("GET /health", &[], "").is(200, "ok");
    let paths =
        ["/", "/v1/stories", "/metrics", "/openapi.json", "/static/page.js", "/assets", "/health/", "/no"];
    for route in paths.map(|path| format!("GET {path}")).into_iter().chain(["POST /v1/url".into()]) {
        for header in [("Accept", "*/*"), ("Authorization", "Bearer "), ("Authorization", &BEARER.1[..12])] {
            assert_eq!(server.send(&route, &[header], "").is(401, "").header("www-authenticate"), "Bearer");
        }
    }
}

#[test]
fn a_browser_signs_in_once_and_is_sent_nowhere_else() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &[]);
    server.send("POST /sign-in", &[FORM], "token=guess").is(401, "not a token of this desk");
    let sign_in =
        |next: &str| server.send(&format!("POST /sign-in?next={next}"), &[FORM], format!("token={TOKEN}"));
    for (next, location) in
        [("/assets", "/assets"), ("//a.example", "/"), ("/%5Ca.example", "/"), ("https://a.example", "/")]
    {
        assert_eq!(sign_in(next).header("location"), location);
    }
    let cookie = sign_in("/").header("set-cookie").to_owned();
    assert!(cookie.contains("HttpOnly; SameSite=Strict") && !cookie.contains(TOKEN), "{cookie}");
    let restarted = Served::start(&sandbox, &[]);
    let page =
        restarted.send("GET /", &[("Cookie", cookie.split(';').next().unwrap())], "").is(200, "Welcome");
    assert!(page.header("content-security-policy").starts_with("default-src 'none'; script-src 'self';"));
}

#[test]
fn foreign_hosts_and_other_sites_are_refused_even_with_the_token() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &["--host", "Desk.example"]);
    let own_origin = server.url("");
    let cases: [(&[(&str, &str)], u16); 11] = [
        (&[("Host", "localhost:9")], 200),
        (&[("Host", "[::1]")], 200),
        (&[("Host", "desk.example"), ("Origin", "https://desk.example")], 200),
        (&[("Origin", &own_origin), ("Sec-Fetch-Site", "same-origin")], 200),
        (&[("Host", "rebound.example")], 403),
        (&[("Host", "localhost.rebound.example")], 403),
        (&[("Host", "192.0.2.1")], 403),
        (&[("Origin", "https://other.example")], 403),
        (&[("Origin", "http://127.0.0.1:9")], 403),
        (&[("Origin", "null")], 403),
        (&[("Sec-Fetch-Site", "cross-site"), ("Sec-Fetch-Dest", "document")], 403),
    ];
    for (headers, status) in cases {
        let reply = server.send("POST /v1/marks", &[headers, &[BEARER]].concat(), r#"{"marks": []}"#);
        assert_eq!((reply.status, reply.header("access-control-allow-origin")), (status, ""), "{headers:?}");
    }
    let by_link = [BEARER, ("Sec-Fetch-Site", "same-site"), ("Sec-Fetch-Dest", "document")];
    assert_eq!(["GET /", "GET /v1/stories"].map(|route| server.send(route, &by_link, "").status), [200, 403]);
}

#[test]
fn an_oversized_body_gets_413_however_it_is_sent() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &[]);
    let body = vec![b' '; 11 << 20];
    server.send("POST /v1/text", &[BEARER], &body).is(413, "10 MB");
    server.send("POST /sign-in", &[FORM], &body[..1 << 20]).is(413, "16 KB");

    let mut status = [0; 12];
    server.begin("POST /v1/url", "Content-Length: 99999999999").read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");

    let mut chunked = server.begin("POST /v1/url", "Transfer-Encoding: chunked");
    chunked
        .write_all(&[format!("{:x}\r\n", body.len()).as_bytes(), &body, b"\r\n0\r\n\r\n"].concat())
        .unwrap();
    assert!(answer(chunked).starts_with("HTTP/1.1 413"));

    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let row = format!("{}\n", json!({"text": "a".repeat(1 << 20)}));
    bomb.write_all(row.repeat(20).as_bytes()).unwrap();
    server.send("POST /v1/scan/file", &[BEARER], bomb.finish().unwrap()).is(413, "16 MB of text");
}

#[test]
fn overload_gets_429_spares_the_analyst_and_passes() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &["--timeout", "600"]);
    let part = vec![b' '; 9 << 20];
    let hold = |_| {
        let mut upload = server.begin("POST /v1/text", &format!("Content-Length: {}", 10 << 20));
        upload.write_all(&part).unwrap();
        upload
    };
    let held: Vec<TcpStream> = (0..4).map(hold).collect();
    held.iter().for_each(|upload| upload.set_nonblocking(true).unwrap());
    let mut refusal = [0; 2000];
    eventually("one upload is refused", || held.iter().any(|upload| upload.peek(&mut refusal).is_ok()));
    let refusal = String::from_utf8_lossy(&refusal);
    assert!(refusal.starts_with("HTTP/1.1 429") && refusal.contains("retry-after: 1"), "{refusal}");

    let large = |route, json: &str| server.send(route, &[BEARER], [json.as_bytes(), &part].concat()).status;
    assert_eq!(large("POST /v1/marks", r#"{"marks": []}"#), 200);
    server.send("GET /health", &[], "").is(200, "ok");
    drop(held);
    eventually("there is room again", || large("POST /v1/text", r#"{"texts": []}"#) == 200);
}

#[test]
fn slow_clients_time_out() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &["--timeout", "1"]);
    let mut in_headers = TcpStream::connect(&server.address).unwrap();
    in_headers.write_all(b"GET /health HTTP/1.1\r\nHost: loc").unwrap();
    let in_body = server.begin("POST /v1/url", "Content-Length: 20");
    assert!(answer(in_body).starts_with("HTTP/1.1 408"));
    assert!(!answer(in_headers).contains("200"));
}

#[test]
fn sigterm_finishes_the_request_in_hand() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &["--timeout", "600"]);
    let body = json!({"urls": ["example.com"]}).to_string();
    let mut stream =
        server.begin("POST /v1/url", &format!("Expect: 100-continue\r\nContent-Length: {}", body.len()));
    stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    server.terminate();
    eventually("the server stops listening", || TcpStream::connect(&server.address).is_err());
    stream.write_all(body.as_bytes()).unwrap();
    assert!(answer(stream).contains(r#""host":"example.com""#));
    assert!(server.ended().contains("Stopping"));
}
