//! The page's forms, without a script.

use serde_json::json;

use crate::common::Sandbox;
use crate::served::{BEARER, Reply, Served};

fn upload(server: &Served, path: &str, field: (&str, &str), name: &str, content: &str) -> Reply {
    let part = "--edge\r\nContent-Disposition: form-data; name=";
    let (field, value) = field;
    let body = format!(
        "{part}\"{field}\"\r\n\r\n{value}\r\n{part}\"file\"; filename=\"{name}\"\r\n\r\n{content}\r\n--edge--\r\n"
    );
    let headers = [BEARER, ("Content-Type", "multipart/form-data; boundary=edge")];
    server.follow(server.send(&format!("POST {path}"), &headers, body))
}

#[test]
fn every_page_of_an_empty_desk_says_what_to_do() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &[]);
    for (path, words) in [
        ("/", "Add sources"),
        ("/?q=%22&tier=&state=x&asset=&source=&page=9", "No story matches"),
        ("/documents", "Nothing to review"),
        ("/assets", "No assets yet"),
        ("/sources", "Add the starter sources"),
        ("/models", "Nothing retrained yet"),
        ("/marks", "No marks yet"),
    ] {
        server.get(path).is(200, words);
    }
    server.get("/stories/1").is(404, "there is no story 1");
}

#[test]
fn what_a_stranger_wrote_stays_text_on_every_page() {
    const MARKUP: &str = "\"><img src=x onerror=alert(1)>";
    let sandbox = Sandbox::new();
    let text = format!(
        "A flaw in nginx before 9.9 {MARKUP} allows code execution (CVE-2030-1234), see http://trap.example/a"
    );
    let row = json!({"title": format!("\u{202e}{MARKUP}"), "text": text, "url": "javascript:alert(1)"});
    sandbox.write("row.jsonl", format!("{row}\n"));
    sandbox.run(&["init", "--empty"]).exits(0);
    sandbox.run(&["source", "add", "row.jsonl", "--name", MARKUP]).exits(0);
    sandbox.run(&["collect"]).exits(0);
    let server = Served::start(&sandbox, &[]);
    server
        .call("POST /v1/assets", json!({"assets": [{"product": "nginx", "version": "1.0", "owner": MARKUP}]}))
        .json();
    let marked =
        server.submit("/marks", "kind=confirmed&id=1&back=/stories/1").is(200, "hxxp://trap[.]example/a");
    let paths = ["/", "/documents/1", "/documents?q=nginx", "/assets", "/assets/1", "/sources", "/marks"];
    for page in paths.map(|path| server.get(path)).into_iter().chain([marked]) {
        let html = page.is(200, "&#60;img src=x").body;
        for live in ["<img src=x", "=\"javascript:", "href=\"http://trap", "\u{202e}"] {
            assert!(!html.contains(live), "{live:?} in {html}");
        }
    }
}

#[test]
fn a_dangerous_link_is_the_first_thing_said_of_a_mail_or_a_story() {
    let sandbox = Sandbox::new();
    let cves = Vec::from_iter((1..10).map(|n| format!("CVE-2030-000{n}"))).join(", ");
    let text = format!("Attackers exploit the vulnerabilities {cves} from http://xn--pypal-4ve.com/signin");
    sandbox.write("row.jsonl", format!("{}\n", json!({"title": "A campaign", "text": text})));
    sandbox.run(&["init", "--empty"]).exits(0);
    sandbox.run(&["source", "add", "row.jsonl"]).exits(0);
    sandbox.run(&["collect"]).exits(0);
    let server = Served::start(&sandbox, &[]);
    let story = server.submit("/marks", "kind=confirmed&id=1&back=/stories/1");
    story.is(200, ">1 phishing link<").is(200, ">CVE-2030-0009<");

    let mail = "From: a@b.example\nSubject: Lunch\n\nThe menu is at http://xn--pypal-4ve.com/signin";
    let page = upload(&server, "/check", ("text", ""), "lunch.eml", mail).is(200, "1 phishing link").body;
    assert!(page.find("1 phishing link") < page.find("The filter gives it"));
}

#[test]
fn an_inventory_is_not_replaced_by_a_file_with_a_lost_row() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &[]);
    let import = |mode, content| upload(&server, "/assets/import", ("mode", mode), "ours.csv", content);
    import("add", "product,version\nnginx,1.2\n,3\n").is(200, "Added 1 asset.").is(200, "ours.csv");
    import("replace", "product,version\nBIND,9.10\n,3\n").is(422, "nothing was replaced");
    import("replace", "\u{feff}Product;Version\r\nBIND;9.10\r\n").is(200, "Added 1 asset and removed 1");
    assert_eq!(server.get("/v1/assets").json()[0]["version"], "9.10");
}

#[test]
fn sources_are_added_from_the_web_and_never_from_the_servers_files() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &["--no-collect"]);
    let secret = sandbox.write("secret.txt", "Not for the page.");
    for address in [secret.display().to_string(), format!("file://{}", secret.display()), "secret.txt".into()]
    {
        server.submit("/sources", &format!("address={address}")).is(422, "added on the server");
    }
    let import = |content: &str| upload(&server, "/sources/import", ("", ""), "feeds.opml", content);
    import("No list.").is(422, "feeds.opml is not an OPML list");
    let feed = server.url("/feed.xml");
    import(&format!("<opml><body><outline xmlUrl='{feed}'/></body></opml>"))
        .is(200, "Added http://127.0.0.1");
    server.submit("/sources/change", &format!("name={feed}&action=pause")).is(200, "Resume");
    server.submit("/sources/change", &format!("name={feed}&action=remove")).is(200, "No sources yet");
}
