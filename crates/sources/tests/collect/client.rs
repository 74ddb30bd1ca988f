use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use crate::server::{Server, file, ok, status};
use crate::{Desk, START, date, rss};

fn feed() -> String {
    rss(&[("a", "1", "/a")])
}

#[test]
fn passing_faults_are_retried_ever_more_slowly_and_lasting_ones_are_not() {
    let mut desk = Desk::default();
    let server = Server::new(&desk, (), |(), request, earlier| match (request.url.path(), earlier.len()) {
        ("/gone", _) => status(410),
        ("/down", _) | (_, 0) => status(503),
        (_, 1) => ok(feed()).cut_off(),
        (_, 2) => status(429).header("Retry-After", 30),
        _ => ok(feed()),
    });
    assert_eq!(desk.collect(&server.url), 1);
    let gaps: Vec<f64> = server.requests().windows(2).map(|pair| pair[1].second - pair[0].second).collect();
    assert_eq!(gaps, [1.0, 2.0, 30.0]);
    desk.fails_with(&format!("{}/gone", server.url), "410 Gone");
    desk.fails_with(&format!("{}/down", server.url), "503");
    assert_eq!(server.requests().len(), 4 + 1 + 4);
}

#[test]
fn a_long_pause_is_kept_from_one_run_to_the_next() {
    for pause in ["3600".to_owned(), "Mon, 02 Feb 2026 03:40:00 GMT".to_owned()] {
        let mut desk = Desk::default();
        let server = Server::new(&desk, pause, |pause, _, earlier| match earlier {
            [] => status(429).header("Retry-After", pause),
            _ => ok(feed()),
        });
        for _ in 0..2 {
            desk.fails_with(&server.url, &format!("not to be called before {}", date(START + 3600)));
        }
        desk.wait(3600);
        assert_eq!((desk.collect(&server.url), server.requests().len()), (1, 2));
    }
}

#[test]
fn a_body_is_capped_after_it_is_unpacked() {
    let mut desk = Desk::default();
    let server = Server::new(&desk, (), |(), request, _| {
        let bomb = || ok(" ".repeat(33 << 20)).gzipped();
        match request.url.path() {
            "/declared" => bomb().header("Content-Encoding", "gzip"),
            "/undeclared" => bomb(),
            _ => ok(feed()).gzipped(),
        }
    });
    desk.fails_with(&format!("{}/declared", server.url), "limit of 32 MB");
    desk.fails_with(&format!("{}/undeclared", server.url), "limit of 32 MB");
    assert_eq!(desk.collect(&server.url), 1);
}

#[test]
fn a_redirect_stays_on_the_configured_server_or_out_of_private_networks() {
    let mut desk = Desk::default();
    let inside = file(&desk, &feed());
    let server = Server::new(&desk, String::new(), |target, request, _| match request.url.path() {
        "/new" => ok(feed()),
        _ => status(301).header("Location", target),
    });
    // As a proxy, the same server answers every address; the collector must not ask it for the one inside.
    for proxy in [None, Some(server.url.clone())] {
        desk.network.proxy = proxy;
        for spelling in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
            *server.state() = inside.url.replace("127.0.0.1", spelling);
            desk.fails_with(&server.url, "private network");
        }
        for (target, words) in [("file:feed.xml", "no web address"), ("/", "too many times")] {
            *server.state() = target.into();
            desk.fails_with(&server.url, words);
        }
        *server.state() = "new".into();
        assert_eq!(desk.collect(&server.url), 1);
    }
    assert!(inside.requests().is_empty());
    assert!(server.requests().iter().all(|request| request.url.as_str().starts_with(&server.url)));
}

#[test]
fn a_proxy_carries_the_request() {
    let mut desk = Desk::default();
    let (origin, proxy) = (file(&desk, ""), file(&desk, &feed()));
    desk.network.proxy = Some(proxy.url.replace("//", "//user:pass@"));
    assert_eq!(desk.collect(&origin.url), 1);
    assert!(origin.requests().is_empty() && proxy.requests()[0].url.as_str().starts_with(&origin.url));
    assert_eq!(proxy.requests()[0].header("proxy-authorization"), "Basic dXNlcjpwYXNz");
}

#[test]
fn secrets_in_an_address_reach_the_server_and_nothing_else() {
    let mut desk = Desk::default();
    let server =
        file(&desk, &rss(&[("a", "1", "/a"), ("b", "2", "beside"), ("c", "3", "/c?token=hush9876")]));
    let address = format!("{}/hushZq8Xk2/feed?token=hush9876", server.url.replace("//", "//user:hush@"));
    desk.collect(&address);
    assert_eq!(server.requests()[0].header("authorization"), "Basic dXNlcjpodXNo");
    *server.state() = "<html></html>".into();
    let message = desk.fails_with(&address, "a web page");
    let kept = format!("{message} {:?} {:?}", desk.documents, desk.cursor);
    assert!(!kept.contains("hush"), "{kept}");
}

#[test]
fn a_webhook_is_posted_once_and_at_a_pace() {
    let desk = Desk::default();
    let server = Server::new(&desk, (), |(), _, earlier| match earlier {
        [] => ok("ok"),
        [_] => status(307).header("Location", "/elsewhere"),
        _ => status(429).header("Retry-After", 7),
    });
    let client = desk.client();
    let replies = [1, 2, 3].map(|_| client.post_json(&server.url, &json!({"text": "hi"})).unwrap());
    assert_eq!(replies.each_ref().map(|reply| reply.status), [200, 307, 429]);
    assert_eq!((&replies[0].body[..], replies[2].retry_after), (&b"ok"[..], Some(Duration::from_secs(7))));
    let requests = server.requests();
    assert_eq!(
        (requests.len(), &*requests[0].body, requests[2].second - requests[0].second),
        (3, r#"{"text":"hi"}"#, 2.0)
    );
}

#[test]
fn a_company_certificate_is_trusted_only_when_it_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let openssl = |arguments: &str| {
        let mut command = Command::new("openssl");
        command
            .args(arguments.split(' '))
            .current_dir(folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        command
    };
    let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    let Ok(_) = openssl(&format!("{new} -subj /CN=Company -keyout ca.key -out ca.pem")).output() else {
        return eprintln!("not run: openssl is not installed");
    };
    let leaf =
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -CA ca.pem -CAkey ca.key";
    assert!(
        openssl(&format!("{new} -subj /CN=feed -keyout key.pem -out cert.pem {leaf}"))
            .output()
            .unwrap()
            .status
            .success()
    );
    std::fs::write(folder.path().join("feed.xml"), feed()).unwrap();
    let mut server =
        openssl("s_server -accept 127.0.0.1:0 -cert cert.pem -key key.pem -WWW").spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
    let listening = lines.find_map(|line| line.strip_prefix("ACCEPT ").map(str::to_owned)).unwrap();

    let (mut desk, address) = (Desk::default(), format!("https://{listening}/feed.xml"));
    let untrusted = desk.try_collect(&address);
    desk.network.certificates = Some(folder.path().join("ca.pem"));
    let trusted = desk.try_collect(&address);
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(untrusted.unwrap_err().to_string().contains("set `certificates`"));
    assert_eq!((trusted.map_err(|error| error.to_string()), desk.titles()), (Ok(()), vec!["a"]));
}
