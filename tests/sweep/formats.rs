//! Reading each kind of log.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::common::{self, Sandbox};
use crate::{log, squid_log};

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
        (
            "splunk.json",
            log("", r#"{"result":{"_time":"$T","host":"proxy1.acme.com","src":"$C","url":"https://$H$P"}}"#),
        ),
        (
            "raw.json",
            log(
                "",
                r#"{"result":{"host":"proxy1.acme.com","_raw":"$T 1 $C TCP_MISS/200 9 GET http://$H$P - HIER_NONE/- -"}}"#,
            ),
        ),
        (
            "device.json",
            log("", r#"{"ts":$T,"src":"$C","hostname":"pc1.acme.com","visited":"https://$H$P"}"#),
        ),
        (
            "fortigate.log",
            log(
                "",
                r#"<13>eventtime=$T devname="fw" srcip=$C agent="a url=b.example" hostname="$H" url="$P""#,
            ),
        ),
        (
            "cef.log",
            log(
                "",
                r"Nov 14 22:13:20 fw CEF:0|A|B\|C|1|2|Web access|3|rt=$T src=$C msg=a b\=c request=https://$H$P act=ok",
            ),
        ),
        (
            "commas.log",
            log(
                "",
                r#"eventtime=$T,user="",srcip=$C,dstip=192.0.2.1,hostname=$H,msg="a,url=b",url="$P",sent=3"#,
            ),
        ),
        (
            "padded.log",
            log(
                "Nov  4 22:13:20 fw #Version: 1.0\nNov  4 22:13:20 fw #Fields: time c-ip cs-categories sc-status cs-host cs-uri-path\n",
                r#"Nov 14 22:13:20 fw $T $C "none"  200 $H $P"#,
            ),
        ),
        ("leef.log", log("", "LEEF:1.0|A|B|1|web|devTime=$T\tsrc=$C\turl=http://$H$P")),
        (
            "w3c.log",
            log(
                "#Software: x\n#Fields: time c-ip cs(User-Agent) cs-host cs-uri-path cs-uri-query\n",
                r#"$T $C "A B" $H $P -"#,
            ),
        ),
        (
            "export.csv",
            log(
                "Domain,Receive Time,Source address,Destination address,URL/Filename\n",
                "1,$T,$C,192.0.2.1,$H$P",
            ),
        ),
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
fn logs_with_no_field_names_give_the_query_its_client_and_its_time() {
    let palo_alto = |kind: &str, application: &str, gap: usize, rest: &str| {
        let start = format!("<14>Nov 14 22:13:21 fw 1,2023/11/14 22:13:20,01,{kind},1,x,10.0.0.5,192.0.2.1");
        format!(
            "{start},,,,,,{application}{}{rest}\n1,2023/11/14 22:13:20,01,IPTAG,0,1,x,vsys1,10.0.0.5\n",
            ",".repeat(gap)
        )
    };
    let logs = [
        (
            "14-Nov-2023 22:13:20.000 queries: info: client @0x7f 10.0.0.5#5321 (paypa1.com): view lan: query: paypa1.com IN A + (10.0.0.1)\n",
            0,
        ),
        (
            "2023-11-14 22:13:20.000 dnsmasq[8]: query[A] paypa1.com from 10.0.0.5\n2023-11-14 22:13:20.000 dnsmasq[8]: reply paypa1.com is 192.0.2.1\n",
            1,
        ),
        ("[1700000000] unbound[7:0] info: 10.0.0.5 paypa1.com. A IN\n", 0),
        (
            "DNS Server log file creation at 11/14/2023 9:00:00 PM\r\n\tField #  Information\r\n\r\n\
            11/14/2023 10:13:20 PM 0A1C PACKET  01D2 UDP Rcv 10.0.0.5  1a2b   Q [0001   D   NOERROR] A      (6)paypa1(3)com(0)\r\n\
            11/14/2023 10:13:20 PM 0A1C PACKET  01D2 UDP Snd 10.0.0.5  1a2b R Q [8081   DR  NOERROR] A      (6)paypa1(3)com(0)\r\n",
            3,
        ),
        (
            r#""2023-11-14 22:13:20","HQ","HQ,Ann","10.0.0.5","198.51.100.1","Allowed","28 (AAAA)","NOERROR","paypa1.com.","""#,
            0,
        ),
        (
            r#""2023-11-14 22:13:20","HQ","10.0.0.5","198.51.100.1","192.0.2.1","","ALLOWED","https://paypa1.com/a","https://b.example/""#,
            0,
        ),
        (
            "2023-11-14T22:13:20Z fw date=2023-11-14 time=22:13:20 srcip=10.0.0.5 qname=paypa1.com\ndate=2023-11-14 time=22:13:21 type=event msg=up\n",
            1,
        ),
        (&palo_alto("THREAT,url", "ssl", 17, r#""paypa1.com/a,b",9999"#), 1),
        (&palo_alto("THREAT,spyware", "dns", 17, r#""",Suspicious DNS Query (generic:paypa1.com)(7)"#), 1),
        (&palo_alto("DECRYPTION,0", "ssl", 49, "paypa1.com,no error"), 1),
        ("Tue Nov 14 22:13:20 2023 daemon.info dnsmasq[8]: query[A] paypa1.com from 10.0.0.5\n", 0),
        (
            "14/11/2023 22:13:20 0A1C PACKET  01D2 UDP Rcv 10.0.0.5  1a2b   Q [0001   D   NOERROR] A  .paypa1.com.\n",
            0,
        ),
        (
            "CEF:0|A|B|1|2|Web|3|rt=Nov 14 2023 22:13:20 src=10.0.0.5 dhost=paypa1.com\nCEF:0|A|B|1|3|Login|3|suser=ann\n",
            1,
        ),
        (
            "{\"preview\":false,\"result\":{\"_time\":\"1700000000\",\"src\":\"10.0.0.5\",\"query\":\"paypa1.com\"}}\n{\"preview\":false,\"lastrow\":true}\n",
            1,
        ),
    ];
    for (log, without_request) in logs {
        let outcome = Sandbox::new().pipe(&["sweep", "-"], log);
        let counted = if without_request > 0 {
            format!("{without_request} with no request")
        } else {
            "0 internal".into()
        };
        assert!(outcome.stderr.contains(&format!("{counted}, 0 unreadable; 1 sites")), "{log}: {outcome:#?}");
        let site = &outcome.results()[0];
        let found = json!([site["site"], site["flagged_clients"], site["first_seen"]]);
        assert_eq!(found, json!(["paypa1.com", ["10.0.0.5"], "2023-11-14T22:13:20Z"]), "{log}");
    }
    let without_year = "Feb  3 10:00:00 dnsmasq[8]: 7 10.0.0.5/5321 query[A] paypa1.com from 10.0.0.5\n";
    let site = &Sandbox::new().pipe(&["sweep", "-"], without_year).results()[0];
    assert!(site["first_seen"].as_str().unwrap().ends_with("-02-03T10:00:00Z"));
}

#[test]
fn the_judged_field_is_told_and_can_be_named() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "host,Where To\nfw.acme.com,https://paypa1.com/a\n");
    sandbox.write("b.json", r#"{"url":"https://wikipedia.org/","lookup":{"asked":"paypa1.com"}}"#);
    sandbox.write("c.log", "5,pass,paypa1.com,wikipedia.org\n");
    sandbox.run(&["sweep", "a.csv"]).fails_with("--field").fails_with("Where To");
    Sandbox::new().pipe(&["sweep", "-"], "device,site\nnas-01,Annex\n").fails_with("--field");
    assert!(sandbox.run(&["sweep", "b.json"]).stderr.contains("b.json: judged `url`"));
    for (log, field) in [("a.csv", "where to"), ("b.json", "lookup.asked"), ("c.log", "3")] {
        assert_eq!(
            sandbox.run(&["sweep", log, "--field", field]).results()[0]["site"],
            "paypa1.com",
            "{log}"
        );
    }
    sandbox.run(&["sweep", "b.json", "--field", "nothing"]).fails_with("no field `nothing`");
}

#[test]
fn the_request_is_judged_and_nothing_beside_it() {
    let cases: [(&str, &[&str]); 6] = [
        (
            "srcip=10.0.0.1 dstip=192.0.2.1 ref=\"http://vendor.example/7\"\nCEF:0|A|B|1|2|Web|3|dst=192.0.2.2 requestContext=http://b.example/\n",
            &["http://192.0.2.1/", "http://192.0.2.2/"],
        ),
        (
            r#""2023-11-14 22:13:20","HQ", "OUTBOUND","10.0.0.5","5321","192.0.2.1", "443""#,
            &["http://192.0.2.1/"],
        ),
        ("host,path,query\na.example,/r,to=b\n", &["http://a.example/r?to=b"]),
        (
            r#"10.0.0.1 - - [14/Nov/2023:23:13:20 +0100] "GET http://a.example/ HTTP/1.1" 200 9 "-" "x 5 x Chrome/120 a b wikipedia.org ""#,
            &["http://a.example/"],
        ),
        (
            "{\"id.resp_h\":\"192.0.2.1\"}\n{\"host\":\"fw.acme.com\",\"dest_ip\":\"192.0.2.2\"}\n",
            &["http://192.0.2.1/", "http://192.0.2.2/"],
        ),
        (
            "7.2.0.192.in-addr.arpa\nlb._dns-sd._udp.0.0.0.10.in-addr.arpa\nb.a.2.ip6.arpa\nhttp://otter.d.2.ip6.arpa/login\n",
            &["http://otter.d.2.ip6.arpa/login"],
        ),
    ];
    for (log, examples) in cases {
        let sites = Sandbox::new().pipe(&["sweep", "-"], log).results();
        let mut found: Vec<_> = sites.iter().map(|site| site["example"].as_str().unwrap()).collect();
        found.sort_unstable();
        assert_eq!(found, examples);
        assert!(sites.iter().all(|site| site["requests"] == 1), "{log}");
    }
}

#[test]
fn times_are_read_in_their_usual_forms() {
    let times = [
        "1700000000000",
        "2023-11-14T23:13:20+01:00",
        "2023-11-14 22:13:20",
        "2023/11/14 22:13:20",
        "14 Nov 2023 22:13:20",
        "45244.925925926",
    ];
    let rows = times
        .iter()
        .enumerate()
        .map(|(row, time)| format!("{{\"time\":\"{time}\",\"url\":\"a{row}.example\"}}\n"));
    let common = "10.0.0.1 - - [14/Nov/2023:23:13:20 +0100] \"GET http://b.example/ HTTP/1.1\" 200 9 TCP_MISS:DIRECT\n";
    let sites = Sandbox::new().pipe(&["sweep", "-"], rows.collect::<String>() + common).results();
    assert_eq!(sites.iter().map(|site| &site["first_seen"]).collect::<Vec<_>>(), ["2023-11-14T22:13:20Z"; 7]);
}

#[test]
fn a_date_that_could_be_read_in_two_ways_follows_the_log_or_is_left_out() {
    let last_seen = |dates: [&str; 2]| {
        let log = format!("time,url\n{} 22:13:20,a.example\n{} 22:13:20,a.example\n", dates[0], dates[1]);
        Sandbox::new().pipe(&["sweep", "-"], log).results()[0]["last_seen"].clone()
    };
    assert_eq!(last_seen(["10/31/2023", "11/01/2023"]), "2023-11-01T22:13:20Z");
    assert_eq!(last_seen(["31/10/2023", "01/11/2023"]), "2023-11-01T22:13:20Z");
    assert_eq!(last_seen(["11/01/2023", "10/31/2023"]), "2023-11-01T22:13:20Z");
    assert_eq!(last_seen(["01/11/2023", "02/11/2023"]), Value::Null);
}

#[test]
fn bad_lines_are_counted_and_the_rest_is_read() {
    let sandbox = Sandbox::new();
    let bad = b"\xff\xfe cut off\n\n1700000000 0 10.0.0.3 NONE/400 0 - error:invalid-request - HIER_NONE/- -\n{\"ts\":\n";
    sandbox.write("a.log", [squid_log().as_bytes(), bad, squid_log().as_bytes()].concat());
    sandbox.write("b.log.gz", gzip(&squid_log()));
    sandbox.write("empty.log", "");
    let outcome = sandbox.run(&["sweep", "a.log", "b.log.gz", "empty.log"]);
    assert!(
        outcome.stderr.contains("18 lines: 12 scored, 3 internal, 1 with no request, 2 unreadable"),
        "{outcome:#?}"
    );
    assert!(outcome.stderr.contains("a.log, line 9"));
    assert_eq!(summary(&outcome.results()[1]).as_array().unwrap()[2..4], [9, 2]);
}

#[test]
fn a_damaged_or_foreign_file_is_an_error_but_loses_nothing() {
    let sandbox = Sandbox::new();
    let whole = gzip(&squid_log());
    sandbox.write("cut.gz", &whole[..whole.len() - 4]);
    sandbox.write("files.log", "#fields\tts\tfuid\n1\tF1\n");
    sandbox.write("good.log", squid_log());
    assert_eq!(sandbox.run(&["sweep", "cut.gz"]).fails_with("cut.gz: cannot be read").json_lines().len(), 2);
    let outcome =
        sandbox.run(&["sweep", "files.log", "missing.log", "good.log"]).fails_with("files.log: no request");
    assert_eq!(outcome.fails_with("missing.log").json_lines().len(), 2);
}

#[test]
fn every_line_of_the_shared_logs_is_read() {
    for name in ["squid-access.log", "zeek-http.log", "zeek-http.json.log"] {
        let Some(file) = common::shared(&format!("formats/logs/{name}")) else { return };
        let text = std::fs::read_to_string(&file).unwrap();
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).count();
        let stderr = common::run(&["sweep", &file]).exits(0).stderr;
        assert!(stderr.contains(&format!("{lines} lines")) && stderr.contains(" 0 unreadable"), "{stderr}");
    }
}

/// A workbook with a sheet of that name for each table, whose cells are parted by commas.
fn workbook(sheets: [(&str, &str); 2]) -> Vec<u8> {
    let link = |id: &str, kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationship Id="{id}" Type="{kind}" Target="{target}"/>"#)
    };
    let cell = |text| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
    let row = |line: &str| {
        format!("<row>{}</row>", line.split(',').map(|text| cell(text.to_owned())).collect::<String>())
    };
    let names = sheets.map(|(name, _)| format!(r#"<sheet name="{name}" r:id="{name}"/>"#)).concat();
    let links = sheets.map(|(name, _)| link(name, "worksheet", &format!("worksheets/{name}.xml"))).concat();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let mut add = |name: &str, content: String| {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    };
    add(
        "_rels/.rels",
        format!("<Relationships>{}</Relationships>", link("r", "officeDocument", "xl/workbook.xml")),
    );
    add("xl/workbook.xml", format!(r#"<workbook xmlns:r="r"><sheets>{names}</sheets></workbook>"#));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    for (name, table) in sheets {
        let rows: String = table.lines().map(row).collect();
        add(
            &format!("xl/worksheets/{name}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        );
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_bad_row_of_a_workbook_is_named_with_its_sheet() {
    let sandbox = Sandbox::new();
    let may = "url,label\na.example,legit\nb.example,phishing";
    sandbox
        .write("rows.xlsx", workbook([("May", may), ("June", "url,label\nc.example,legit\nno link,unsure")]));
    for command in [&["sweep", "rows.xlsx"][..], &["eval", "--data", "rows.xlsx"]] {
        let outcome = sandbox.run(command);
        assert!(outcome.stderr.contains("rows.xlsx, sheet June, line 3"), "{outcome:#?}");
    }
}
