//! `threatsift sweep`, on each kind of log.

mod common;

use std::io::Write;

use common::Sandbox;
use flate2::write::GzEncoder;
use links::{Judge, Sweep};
use serde_json::{Value, json};

/// Time, client, host and path of the requests that every log below holds.
const REQUESTS: [(&str, &str, &str, &str); 5] = [
    ("1700000060", "10.0.0.1", "en.wikipedia.org", "/wiki/Otter"),
    ("1700000000.25", "10.0.0.2", "de.wikipedia.org", "/"),
    ("1700000030", "10.0.0.1", "www.xn--pypal-4ve.com", "/signin"),
    ("1700000040", "10.0.0.1", "printer", "/"),
    ("1700000050", "10.0.0.1", "en.wikipedia.org", "/wiki/Otter"),
];

/// A log whose lines are `pattern` with T, C, H and P filled in.
fn log(header: &str, pattern: &str) -> String {
    let line = |(time, client, host, path)| {
        pattern.replace("$T", time).replace("$C", client).replace("$H", host).replace("$P", path) + "\n"
    };
    header.to_owned() + &REQUESTS.map(line).concat()
}

fn squid_log() -> String {
    log("", "$T     43 $C TCP_MISS/200 509 GET http://$H$P - HIER_DIRECT/192.0.2.1 text/html")
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn summary(site: &Value) -> Value {
    json!([
        site["site"],
        site["verdict"],
        site["requests"],
        site["clients"],
        site["first_seen"],
        site["last_seen"]
    ])
}

#[test]
fn every_kind_of_log_gives_the_same_report() {
    let zeek = |fields: &str| {
        format!("#separator \\x09\n#fields\tts\tid.orig_h\tid.resp_h\t{fields}\n#types\ttime\n")
    };
    let logs = [
        ("access.log", squid_log()),
        ("tunnels.log", log("", "$T 1 $C TCP_TUNNEL/200 39 CONNECT $H:443 - HIER_DIRECT/192.0.2.1 -")),
        (
            "syslog",
            log(
                "",
                "Nov 14 22:13:20 proxy squid[7]: $T 1 $C TCP_DENIED/403 9 GET http://$H$P - HIER_NONE/- -",
            ),
        ),
        ("http.log", log(&zeek("host\turi"), "$T\t$C\t192.0.2.1\t$H\t$P") + "#close\t2023\n"),
        ("ssl.log", log(&zeek("server_name"), "$T\t$C\t192.0.2.1\t$H")),
        ("dns.log", log(&zeek("query"), "$T\t$C\t10.0.0.53\t$H")),
        (
            "http.json",
            log("", r#"{"_path":"http","ts":$T,"id.orig_h":"$C","host":"$H","uri":"$P","tags":[]}"#),
        ),
        ("dns.json", log("", r#"{"ts":$T,"id.orig_h":"$C","id.resp_h":"10.0.0.53","query":"$H"}"#)),
        (
            "ecs.jsonl",
            log(
                "",
                r#"{"@timestamp":"$T","host":{"name":"fw"},"source":{"ip":"$C"},"url":{"full":"https:\/\/$H$P"}}"#,
            ),
        ),
        ("proxy.csv", log("\u{feff}Timestamp,Client IP,URL\r\n", "$T,$C,\"http://$H$P\"\r")),
        ("firewall.csv", log("time,src_ip,host,hostname,url\n", "$T,$C,fw01.acme.com,$H,$P")),
        ("names.tsv", log("time\tsrc_ip\tdomain\n", "$T\t$C\t$H")),
    ];
    let expected = [
        json!(["xn--pypal-4ve.com", "phishing", 1, 1, "2023-11-14T22:13:50Z", "2023-11-14T22:13:50Z"]),
        json!(["wikipedia.org", "benign", 3, 2, "2023-11-14T22:13:20.25Z", "2023-11-14T22:14:20Z"]),
    ];
    let sandbox = Sandbox::new();
    for (name, text) in logs {
        sandbox.write(name, text);
        let outcome = sandbox.run(&["sweep", name]);
        assert!(
            outcome.stderr.contains("5 lines: 4 scored, 1 internal, 0 unreadable"),
            "{name}: {outcome:#?}"
        );
        assert_eq!(outcome.results().iter().map(summary).collect::<Vec<_>>(), expected, "{name}");
    }
}

#[test]
fn the_request_is_judged_and_nothing_beside_it() {
    let cases: [(&str, &[&str]); 4] = [
        ("host,path,query\na.example,/r,to=b\n", &["http://a.example/r?to=b"]),
        (
            r#"10.0.0.1 - - [14/Nov/2023:23:13:20 +0100] "GET http://a.example/ HTTP/1.1" 200 9 "-" "x 5 x Chrome/120 a b wikipedia.org ""#,
            &["http://a.example/"],
        ),
        (
            "{\"id.resp_h\":\"192.0.2.1\",\"conn_state\":\"SF\"}\n{\"id.resp_h\":\"192.0.2.2\",\"established\":true}\n",
            &["http://192.0.2.2/"],
        ),
        (
            "7.2.0.192.in-addr.arpa\nlb._dns-sd._udp.0.0.0.10.in-addr.arpa\nb.a.2.ip6.arpa\nhttp://otter.d.2.ip6.arpa/login\n",
            &["http://otter.d.2.ip6.arpa/login"],
        ),
    ];
    for (log, examples) in cases {
        let sites = Sandbox::new().pipe(&["sweep", "-"], log).results();
        assert_eq!(sites.iter().map(|site| site["example"].as_str().unwrap()).collect::<Vec<_>>(), examples);
        assert!(sites.iter().all(|site| site["requests"] == 1), "{log}");
    }
}

#[test]
fn times_are_read_in_their_usual_forms() {
    let times = ["1700000000000", "2023-11-14T23:13:20+01:00", "2023-11-14 22:13:20", "2023/11/14 22:13:20"];
    let rows = times
        .iter()
        .enumerate()
        .map(|(row, time)| format!("{{\"time\":\"{time}\",\"url\":\"a{row}.example\"}}\n"));
    let common = "10.0.0.1 - - [14/Nov/2023:23:13:20 +0100] \"GET http://b.example/ HTTP/1.1\" 200 9 TCP_MISS:DIRECT\n";
    let sites = Sandbox::new().pipe(&["sweep", "-"], rows.collect::<String>() + common).results();
    assert_eq!(sites.iter().map(|site| &site["first_seen"]).collect::<Vec<_>>(), ["2023-11-14T22:13:20Z"; 5]);
}

#[test]
fn bad_lines_are_counted_and_the_rest_is_read() {
    let sandbox = Sandbox::new();
    let bad = b"\xff\xfe cut off\n\n1700000000 0 10.0.0.3 NONE/400 0 - error:invalid-request - HIER_NONE/- -\n{\"ts\":\n";
    sandbox.write("a.log", [squid_log().as_bytes(), bad, squid_log().as_bytes()].concat());
    sandbox.write("b.log.gz", gzip(&squid_log()));
    sandbox.write("empty.log", "");
    let outcome = sandbox.run(&["sweep", "a.log", "b.log.gz", "empty.log"]);
    assert!(outcome.stderr.contains("18 lines: 12 scored, 3 internal, 3 unreadable"), "{outcome:#?}");
    assert!(outcome.stderr.contains("a.log, line 8"));
    assert_eq!(summary(&outcome.results()[1]).as_array().unwrap()[2..4], [9, 2]);
}

#[test]
fn a_damaged_or_foreign_file_is_an_error_but_loses_nothing() {
    let sandbox = Sandbox::new();
    let whole = gzip(&squid_log());
    sandbox.write("cut.gz", &whole[..whole.len() - 4]);
    sandbox.write("conn.log", "#fields\tts\tid.orig_h\tid.resp_h\n1\t10.0.0.1\t192.0.2.1\n");
    sandbox.write("good.log", squid_log());
    assert_eq!(sandbox.run(&["sweep", "cut.gz"]).fails_with("cut.gz: cannot be read").json_lines().len(), 2);
    let outcome =
        sandbox.run(&["sweep", "conn.log", "missing.log", "good.log"]).fails_with("conn.log: no request");
    assert_eq!(outcome.fails_with("missing.log").json_lines().len(), 2);
}

#[test]
fn the_table_is_defanged_and_cut() {
    let arguments = ["sweep", "-", "--format", "table", "--top", "1", "--fail-on", "phishing"];
    let outcome = Sandbox::new().pipe(&arguments, squid_log()).exits(1);
    assert!(outcome.stdout.contains("xn--pypal-4ve[.]com") && !outcome.stdout.contains("wikipedia"));
    assert!(outcome.stderr.contains("2 sites, of which the worst 1 are shown"));
}

fn sites(mut sweep: Sweep, logs: &[String]) -> Vec<Value> {
    for log in logs {
        sweep.read(tables::Input::new("log", std::io::Cursor::new(log.clone())).unwrap()).unwrap();
    }
    sweep.finish().unwrap().1.map(|site| json!(site.unwrap())).collect()
}

#[test]
fn temporary_files_change_nothing() {
    let line = |row: usize| {
        format!("{row} 1 10.0.0.{} TCP_MISS/200 1 GET http://s{}.example/{} -\n", row % 7, row % 90, row % 4)
    };
    let logs: Vec<String> = (0..4).map(|log| (100 * log..100 * log + 100).map(line).collect()).collect();
    let judge = Judge::built_in().unwrap();
    let in_memory = sites(Sweep::new(&judge), &logs);
    assert_eq!(in_memory.len(), 90);
    assert_eq!(sites(Sweep::new(&judge).with_memory(0), &logs), in_memory);
}

#[test]
fn a_reported_host_is_marked_but_a_shared_one_only_by_its_page() {
    let judge = Judge::built_in().unwrap();
    let mut sweep = Sweep::new(&judge);
    for indicator in
        ["hxxp://otter-pond[.]net/gate", "github.com/mallory/kit", "gitlab.com/mallory", "wikipedia.org"]
    {
        sweep.add_indicator(indicator, "Otter campaign");
    }
    let log = "cdn.otter-pond.net\nhttps://github.com/mallory/kit/\ngitlab.com/ann\nwikipedia.org\nsea-otter-pond.net\n";
    let mut marked = sites(sweep, &[log.into()]);
    marked.retain(|site| site["reported"] == json!(["Otter campaign"]));
    marked.sort_by_key(|site| site["site"].to_string());
    assert_eq!(marked.iter().map(|site| &site["site"]).collect::<Vec<_>>(), ["github.com", "otter-pond.net"]);
    assert!(marked.iter().all(|site| site["flagged_requests"] == 1));
}

#[test]
fn a_desk_marks_what_its_reports_name_but_not_their_publishers() {
    let sandbox = Sandbox::new();
    let text = "The ransomware exploits CVE-2024-3400, and the malware then calls its command server at otter-pond[.]net. \
        See https://vendor-news.example/advisories for the patch.";
    sandbox.write(
        "reports.jsonl",
        json!({"title": "Otter ransomware", "url": "https://vendor-news.example/1", "text": text})
            .to_string(),
    );
    for arguments in [&["init", "--empty"][..], &["source", "add", "reports.jsonl"], &["collect"]] {
        sandbox.run(arguments).exits(0);
    }
    let mut sites = sandbox.pipe(&["sweep", "-"], "otter-pond.net\nvendor-news.example\n").results();
    sites.sort_by_key(|site| site["site"].to_string());
    assert_eq!([&sites[0]["reported"], &sites[1]["reported"]], [&json!(["Otter ransomware"]), &json!([])]);
}

#[test]
fn every_line_of_the_shared_logs_is_read() {
    for name in ["squid-access.log", "zeek-http.log", "zeek-http.json.log"] {
        let Some(file) = common::shared(&format!("formats/logs/{name}")) else { return };
        let text = std::fs::read_to_string(&file).unwrap();
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).count();
        let stderr = common::run(&["sweep", &file]).exits(0).stderr;
        assert!(
            stderr.starts_with(&format!("{lines} lines")) && stderr.contains(" 0 unreadable"),
            "{stderr}"
        );
    }
}
