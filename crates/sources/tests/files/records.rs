use serde_json::{Value, json};
use sources::{AdvisoryFormat, Kind};

use crate::{documents, links, texts};

pub const KEV: &str = r#"{"catalogVersion": "1", "count": 2, "vulnerabilities": [
    {"cveID": "CVE-2026-0001", "vulnerabilityName": "Gate bypass", "shortDescription": "Gate lets anyone in."},
    {"cveID": "CVE-2026-0002", "vulnerabilityName": "Door overflow", "dateAdded": "2026-02-03"}]}"#;

#[test]
fn a_row_of_json_lines_keeps_its_text_and_a_bad_one_is_named() {
    let rows = "{\"text\": \"cut\n{\"text\": \" <b>a</b>\\r\\n\", \"cveID\": \"x\", \"subreddit\": \"x\", \"created_utc\": 1}\n\n\
        {\"label\": 1}\n{\"id\": \"CVE-2026-1\", \"Description\": \"b\", \"affected\": [{}]}\n{\"text\": \"\"}";
    let found = texts("rows", rows);
    assert!(found[0].starts_with("rows, line 1: not valid JSON"), "{found:?}");
    assert_eq!(found[1..], [" <b>a</b>\r\n", "rows, line 4: the row has no `text`", "b", ""]);
    assert_eq!(
        texts("a.json", "[\n{\"text\": \"a\"}, \"b\", {}]"),
        ["a", "b", "a.json, record 3: the row has no `text`"]
    );
    assert_eq!(texts("a", "{\n\"text\": \"a\"\n}\n{\n\"text\": \"b\"\n}\n"), ["a", "b"]);
}

#[test]
fn each_kind_of_advisory_is_told_by_its_shape_alone_in_a_list_or_on_a_line() {
    let said = json!([{"lang": "es", "value": "Fallo."}, {"lang": "en-US", "value": "Flaw."}]);
    let cases = [
        (
            AdvisoryFormat::Nvd,
            "CVE-2026-1\nFlaw.",
            json!({"id": "CVE-2026-1", "vulnStatus": "Rejected", "descriptions": said}),
        ),
        (
            AdvisoryFormat::Cve5,
            "CVE-2026-1\nFlaw.",
            json!({"cveMetadata": {"cveId": "CVE-2026-1", "state": "REJECTED"}, "containers": {"cna": {"rejectedReasons": said}}}),
        ),
        (
            AdvisoryFormat::Osv,
            "GHSA-1: Flaw\nAlso known as CVE-2026-1.",
            json!({"id": "GHSA-1", "modified": "2026-02-03T00:00:00Z", "withdrawn": "2026-02-03T00:00:00Z",
                "summary": "Flaw", "aliases": ["CVE-2026-1"], "related": ["CVE-2026-2"]}),
        ),
        (
            AdvisoryFormat::Csaf,
            "SA-1: Flaw\nCVE-2026-1",
            json!({"vulnerabilities": [{"cve": "CVE-2026-1"}],
                "document": {"category": "csaf_withdrawn", "title": "Flaw", "tracking": {"id": "SA-1"}}}),
        ),
    ];
    for (format, text, record) in cases {
        for file in [format!("{record:#}"), format!("[{record}]"), format!("{record}\n")] {
            let [document] = &documents("a", file)[..] else { panic!("not one document: {record}") };
            let advisory = document.advisory.as_ref().unwrap();
            assert_eq!((advisory.format, &*document.text, document.retracted), (format, text, true));
            assert_eq!(
                (&advisory.record, advisory.aliases.last().unwrap().as_str()),
                (&record, "CVE-2026-1")
            );
        }
    }
}

#[test]
fn a_catalogue_that_is_cut_or_short_is_an_error_after_its_records() {
    assert_eq!(
        texts("a", KEV),
        ["CVE-2026-0001: Gate bypass\nGate lets anyone in.", "CVE-2026-0002: Door overflow"]
    );
    assert!(texts("a", KEV.replace("\"count\": 2", "\"count\": 3"))[2].contains("has 3 entries, but has 2"));
    assert!(texts("a", &KEV[..KEV.len() - 9])[1].contains("not valid JSON: EOF"));
    assert_eq!(texts("a", "{\"vulnerabilities\": [\n{\"cveID\": \"CVE-2026-1\"}\n]}\n"), ["CVE-2026-1"]);
    assert_eq!(texts("a", r#"{"totalResults": 0, "vulnerabilities": []}"#), [""; 0]);
}

#[test]
fn dumps_of_reddit_and_stack_exchange_give_posts_comments_and_answers() {
    let reddit: [Value; 3] = [
        json!({"id": "a", "subreddit": "s", "created_utc": "1770152627", "title": "Q &amp; A", "url": "https://x.example/"}),
        json!({"id": "b", "subreddit": "s", "created_utc": 1, "link_id": "t3_a", "body": "&gt; quoted\n\nreply"}),
        json!({"id": "c", "subreddit": "s", "created_utc": 1, "body": "[deleted]"}),
    ];
    let posts = documents("RS_2026-02", reddit.map(|post| format!("{post}\n")).concat());
    let seen: Vec<_> = posts.iter().map(|post| (&*post.id, &*post.text, post.retracted)).collect();
    assert_eq!(
        seen,
        [("t3_a", "Q & A", false), ("t1_b", "> quoted\n\nreply", false), ("t1_c", "[deleted]", true)]
    );
    assert_eq!((links(&posts[0]), posts[0].kind), (vec![("https://x.example/", "")], Kind::Post));
    assert_eq!(posts[0].published, "2026-02-03T21:03:47Z".parse().ok());

    let dump = r#"<?xml version="1.0"?><!--
        A licence -->
        <posts>
        <row Id="1" PostTypeId="1" Title="Why?" Body="&lt;p&gt;a &amp;lt; b&lt;/p&gt;&#xA;" />
        <row Id="2" PostTypeId="5" Body="a tag's wiki" />
        <row Id="3" PostTypeId="2" Body="cut
        <row Id="4" PostTypeId="2" Body="Because." />
        </posts>"#;
    let found = texts("Posts.xml", dump);
    assert_eq!([&found[0], &found[1][..17], &found[2]], ["Why?\na < b", "Posts.xml, line 6", "Because."]);
    assert_eq!(texts("a", r#"<comments><row Id="1" Text="A &lt;b&gt;" /></comments>"#), ["A <b>"]);
}

#[test]
fn json_that_is_too_dense_is_refused_unless_it_is_a_row_on_a_line() {
    let dense = format!("[{}0]", r#"{"a":0},"#.repeat(20_000));
    let read = |name, json: String| {
        let first = sources::read_upload(name, json.into(), 1 << 20).next().unwrap();
        first.map_or_else(|error| error.to_string(), |document| document.text)
    };
    assert!(read("a.json", format!("{{\n\"items\": {dense}}}")).contains("limit of 3 MB in memory"));
    assert_eq!(read("a.jsonl", format!("{{\"text\": \"kept\", \"more\": {dense}}}\n")), "kept");
    let braces = "{[,\\\"".repeat(100_000);
    assert_eq!(read("a.json", format!("{{\n\"text\": \"{braces}\"}}")).len(), 400_000);
}
