//! What is flagged, in which order, and with which exit code.

use links::{Judge, Sweep};
use serde_json::{Value, json};

use crate::common::Sandbox;
use crate::squid_log;

#[test]
fn a_gate_does_not_pass_on_lines_that_it_could_not_read() {
    let good = "1700000000 1 10.0.0.1 TCP_MISS/200 9 GET http://wikipedia.org/ - HIER_NONE/- -\n";
    let log = good.to_owned() + &"not a request\n".repeat(99);
    let gate = ["sweep", "-", "--fail-on", "suspicious"];
    Sandbox::new().pipe(&gate, &*log).fails_with("cannot pass");
    Sandbox::new().pipe(&gate, log.replace("wikipedia.org", "paypa1.com")).exits(1);
    Sandbox::new().pipe(&gate, good).exits(0);
    Sandbox::new().pipe(&gate, "\n").fails_with("the log is empty");
    Sandbox::new().pipe(&["sweep", "-"], log).exits(0);
}

#[test]
fn reported_addresses_are_found_in_firewall_logs_and_come_first() {
    let judge = Judge::built_in().unwrap();
    let mut sweep = Sweep::new(&judge);
    for address in ["198.51.100.7", "198.51.100.8", "2001:db8::9"] {
        sweep.add_indicator(address, "Otter campaign");
    }
    let log = "IN=eth0 SRC=10.0.0.1 DST=203.0.113.5 LEN=60\n\
        srcip=10.0.0.2 dstip=198.51.100.7 hostname=wikipedia.org\n\
        srcip=198.51.100.8 dstip=10.0.0.3 action=accept\n\
        srcip=10.0.0.4 dstip=2001:db8::9 action=accept\n\
        srcip=10.0.0.5 dstip=203.0.113.6 url=https://www.xn--pypal-4ve.com/\n";
    let sites = sites(sweep, &[log.into()]);
    let mut found: Vec<_> =
        sites.iter().map(|site| json!([site["site"], site["verdict"], site["flagged_clients"]])).collect();
    found[..3].sort_by_key(ToString::to_string);
    let expected = json!([
        ["198.51.100.7", "suspicious", ["10.0.0.2"]],
        ["198.51.100.8", "suspicious", ["10.0.0.3"]],
        ["[2001:db8::9]", "suspicious", ["10.0.0.4"]],
        ["xn--pypal-4ve.com", "phishing", ["10.0.0.5"]],
        ["203.0.113.5", "unknown", []],
        ["wikipedia.org", "benign", []],
    ]);
    assert_eq!(json!(found), expected);
}

#[test]
fn the_model_alone_condemns_no_large_site_and_no_address() {
    let lure = "signin/verify-account/confirm.php?session=Zq8Xk2Lm9Pv4Rt7WabcQ81hTz";
    let log = ["203.0.113.5", "p12-sharedstreams.icloud.com", "xk29qz.top"]
        .map(|host| format!("http://{host}/{lure}\n"));
    let sites = Sandbox::new().pipe(&["sweep", "-"], log.concat()).results();
    assert_eq!(json!([sites[0]["site"], sites[0]["verdict"]]), json!(["xk29qz.top", "phishing"]));
    assert!(sites[1..].iter().all(|site| site["verdict"] != "phishing"), "{sites:#?}");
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
