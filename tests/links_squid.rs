//! `threatsift squid`, alone and behind a real Squid. Every connection stays on loopback.

#![cfg(unix)]

mod common;

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use common::Sandbox;

const QUERIES: &str = "7 http://www.xn--pypal-4ve.com/signin 10.0.0.4 -\n\
    8 login.microsoftonline.com:443 - -\n\
    9 http%3A%2F%2Fwww.xn--pypal-4ve.com%2F -\n\
    0 - -\n\
    www.xn--pypal-4ve.com:443 -\n";

fn answers(stdout: &str) -> Vec<&str> {
    stdout.lines().map(|line| line.split(" message=").next().unwrap()).collect()
}

#[test]
fn it_only_logs_until_told_to_block() {
    let logged = Sandbox::new().pipe(&["squid"], QUERIES).exits(0);
    assert_eq!(answers(&logged.stdout), ["7 ERR", "8 ERR", "9 ERR", "0 ERR", "ERR"]);
    assert!(logged.stderr.contains("let through phishing 10.0.0.4 hxxp://www[.]xn--pypal-4ve[.]com/signin"));
    let blocked = Sandbox::new().pipe(&["squid", "--block"], QUERIES).exits(0);
    assert_eq!(answers(&blocked.stdout), ["7 OK", "8 ERR", "9 OK", "0 ERR", "OK"]);
}

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn it_answers_each_query_without_waiting_for_the_next() {
    let sandbox = Sandbox::new();
    let mut helper =
        Running(sandbox.command(&["squid"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let mut replies = BufReader::new(helper.0.stdout.take().unwrap()).lines();
    for channel in 0..3 {
        writeln!(helper.0.stdin.as_mut().unwrap(), "{channel} wikipedia.org:443 -").unwrap();
        assert_eq!(replies.next().unwrap().unwrap(), format!("{channel} ERR message=benign log=benign"));
    }
}

/// Answers every request with 200.
fn start_origin() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    port
}

fn status(proxy: u16, request: &str) -> Option<u16> {
    let mut stream = TcpStream::connect(("127.0.0.1", proxy)).ok()?;
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    write!(stream, "{request} HTTP/1.0\r\n\r\n").ok()?;
    let mut start = [0; 12];
    stream.read_exact(&mut start).ok()?;
    str::from_utf8(&start[9..]).ok()?.parse().ok()
}

#[test]
fn a_real_squid_blocks_only_when_told_to() {
    let Some(squid) =
        ["/usr/sbin/squid", "/usr/local/sbin/squid"].into_iter().find(|path| Path::new(path).exists())
    else {
        return eprintln!("skipped: Squid is not installed");
    };
    let sandbox = Sandbox::new();
    // Started by root, Squid becomes another user, who must reach the helper and write the log.
    fs::set_permissions(sandbox.path(""), fs::Permissions::from_mode(0o777)).unwrap();
    fs::copy(env!("CARGO_BIN_EXE_threatsift"), sandbox.path("threatsift")).unwrap();
    sandbox.write("hosts", "127.0.0.1 good.test xn--pypal-4ve.test\n");
    let (origin, folder) = (start_origin(), sandbox.path("").display().to_string());
    // The model's view of a made-up host is not under test here.
    sandbox.write("allow.txt", "good.test\n");
    sandbox.write("block.txt", format!("good.test:{origin}/~ann/a%20b\n"));
    let free_port = || TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (logging, blocking) = (free_port(), free_port());
    let helper =
        format!("concurrency=50 children-max=1 children-startup=1 ipv4 %URI %SRC {folder}threatsift squid");
    let config = format!(
        "http_port 127.0.0.1:{logging} name=logging\nhttp_port 127.0.0.1:{blocking} name=blocking\n\
         visible_hostname localhost\nhosts_file {folder}hosts\ndns_nameservers 127.0.0.1\npinger_enable off\n\
         pid_filename none\ncache deny all\naccess_log none\ncache_log {folder}cache.log\n\
         external_acl_type watch {helper}\n\
         external_acl_type guard {helper} --block --block-list {folder}block.txt --allow-list {folder}allow.txt\n\
         acl watched external watch\nacl guarded external guard\n\
         acl logging myportname logging\nacl blocking myportname blocking\n\
         http_access deny logging watched\nhttp_access deny blocking guarded\nhttp_access allow all\n"
    );
    let mut command = Command::new(squid);
    command
        .args(["-N", "-n", &format!("threatsift{logging}"), "-f"])
        .arg(sandbox.write("squid.conf", config));
    let _squid = Running(command.env_remove("THREATSIFT_HOME").spawn().unwrap());
    let cache_log = || fs::read_to_string(sandbox.path("cache.log")).unwrap_or_default();
    let good = format!("GET http://good.test:{origin}/garden");
    let started = (0..600).find_map(|_| {
        status(logging, &good).or_else(|| {
            std::thread::sleep(Duration::from_millis(100));
            None
        })
    });
    assert_eq!(started, Some(200), "{}", cache_log());

    let cases = [
        (good, 200),
        (format!("GET http://xn--pypal-4ve.test:{origin}/signin?a=b%20c"), 403),
        (format!("CONNECT xn--pypal-4ve.test:{origin}"), 403),
        (format!("GET http://good.test:{origin}/~ann/a%20b"), 403),
        (format!("GET http://good.test:{origin}/plain"), 200),
    ];
    std::thread::scope(|scope| {
        for (request, guarded) in &cases {
            scope.spawn(|| assert_eq!(status(blocking, request), Some(*guarded), "{}", cache_log()));
            scope.spawn(|| assert_eq!(status(logging, request), Some(200), "{}", cache_log()));
        }
    });
    assert!(
        cache_log().contains("let through phishing 127.0.0.1 hxxp://xn--pypal-4ve[.]test"),
        "{}",
        cache_log()
    );
}
