//! The page's forms, without a script.

use serde_json::json;

use crate::common::Sandbox;
use crate::served::{BEARER, Reply, Served, example_desk};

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
        ("/plan", "The inventory is empty"),
        ("/report", "No work was opened"),
        ("/watches", "No watches yet"),
        ("/people", "No users yet"),
    ] {
        assert!(!server.get(path).is(200, words).body.contains("“threatsift"), "{path} names a command");
    }
    server.get("/stories/1").is(404, "There is no story 1");
    server.get("/stories/abc").is(404, "There is nothing at this address");
    assert!(!server.get("/assets/1").is(404, "There is no asset 1").body.contains("“threatsift"));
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
    server.call("POST /v1/watches", json!({"name": MARKUP, "search": "nginx"})).json();
    server.call("POST /v1/users", json!({"name": MARKUP})).json();
    let paths = [
        "/",
        "/documents/1",
        "/documents?q=nginx",
        "/assets",
        "/assets/1",
        "/sources",
        "/marks",
        "/plan",
        "/report",
        "/watches",
        "/people",
    ];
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

/// The address of an upload's preview.
fn start_import(server: &Served, mode: &str, content: &str) -> String {
    upload(server, "/assets/import", ("mode", mode), "ours.csv", content).is(200, "").attribute("data-here")
}

fn finish_import(server: &Served, address: &str, preview: &Reply) -> Reply {
    server.submit(address, &format!("seen={}", preview.field("seen")))
}

#[test]
fn an_import_is_shown_first_and_does_what_was_shown() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &[]);
    let products = || Vec::from_iter(server.get("/v1/assets").list().iter().map(|it| it["product"].clone()));

    let address = start_import(&server, "add", "Thing,Rev\nnginx,1.2\n");
    let address = format!("{address}&product=Thing&version=Rev");
    let preview = server.get(&address).is(200, "1 added, 0 changed, 0 removed");
    assert!(products().is_empty());
    finish_import(&server, &address, &preview).is(200, "1 asset added");
    finish_import(&server, &address, &preview).is(404, "imported already");

    let with_a_lost_row = start_import(&server, "replace", "product,version\nBIND,9.10\n,3\n");
    server.get(&with_a_lost_row).is(200, "No asset will be removed").is(200, "0 removed");

    let address = start_import(&server, "replace", "\u{feff}Product;Version\r\nBIND;9.10\r\n");
    let stale = server.get(&address).is(200, "1 added, 0 changed, 1 removed");
    server.call("POST /v1/assets", json!({"assets": [{"product": "Redis"}]})).json();
    let present =
        finish_import(&server, &address, &stale).is(200, "admin changed the inventory").is(200, "2 removed");
    let assets = finish_import(&server, &address, &present);
    assert_eq!(products(), ["BIND"]);
    server.submit("/assets/undo", &format!("seen={}", assets.field("seen"))).is(200, "2 assets added");
    assert_eq!(products(), ["nginx", "Redis"]);
}

#[test]
fn the_asset_form_keeps_what_it_does_not_show_and_warns_as_an_import_does() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &[]);
    let from_a_workbook =
        json!({"product": "BIND", "version": "9.1", "version_was_number": true, "count": 4});
    server.call("POST /v1/assets", json!({"assets": [from_a_workbook]})).json();
    let seen = server.get("/assets/1").field("seen");
    server
        .submit("/assets/1", &format!("seen={seen}&product=BIND&version=9.1&owner=DNS"))
        .is(200, "1 asset changed");
    let asset = &server.get("/v1/assets").json()[0];
    assert_eq!([&asset["version_was_number"], &asset["count"]], [&json!(true), &json!(4)]);
    server
        .submit("/assets/1", &format!("seen={seen}&product=BIND&version=9.2"))
        .is(200, "since it has changed");

    let added = server.submit("/assets", "product=Our+gate&version=latest&cpe=cpe:nonsense");
    added.is(200, "is not one version").is(200, "is not a CPE name").is(200, "cannot tell");
    let seen = server.get("/assets/2").is(200, "Not recognised").field("seen");
    server.submit("/assets/2/match", &format!("seen={seen}&product=FortiOS")).is(200, "fortinet:fortios");
}

#[test]
fn check_gives_one_clear_answer() {
    let sandbox = example_desk();
    let server = Served::start(&sandbox, &[]);
    let paste = |text| upload(&server, "/check", ("text", text), "", "");
    paste("CVE-2021-23017, CVE-2031-0001")
        .is(200, "nginx 1.18.0")
        .is(200, "No stored document names CVE-2031-0001");
    paste("A flaw in Acme Relay before 2.1 allows code execution (CVE-2031-0002).")
        .is(200, "matches no asset");
    let links = |page: Reply| page.is(200, "Links").body.matches("row link").count();
    assert_eq!(links(paste("https://a.example/x,https://b.example/y;c.example")), 2);
    assert_eq!(links(paste("a.example,b.example,c.example")), 3);
    let table = "Seen;URL\n2027-01-02;https://a.example/x\n2027-01-02;b.example\n";
    assert_eq!(links(upload(&server, "/check", ("text", "old text"), "links.csv", table)), 2);
}

#[test]
fn closed_stories_are_found_and_long_lists_have_pages() {
    let sandbox = example_desk();
    let server = Served::start(&sandbox, &[]);
    let story = server.get("/v1/stories?q=CVE-2021-23017").json()[0].clone();
    server.call("POST /v1/marks", json!({"marks": [{"kind": "handled", "id": story["id"]}]})).json();
    for query in ["q=CVE-2021-23017", "q=nginx+1.18.0", &format!("asset={}", story["assets"][0]["asset_id"])]
    {
        server.get(&format!("/?{query}")).is(200, "nginx resolver").is(200, ">Handled</span>");
    }

    let assets = Vec::from_iter((0..250).map(|n| json!({"product": format!("Tool {n:03}")})));
    server.call("POST /v1/assets", json!({"assets": assets})).json();
    server
        .get("/assets?q=tool&page=2")
        .is(200, "201 to 250 of 250")
        .is(200, "Tool 249")
        .is(200, "/assets?q=tool&#38;page=1");
    let link = |n| json!({"kind": "link", "url": format!("https://{n}.example/"), "verdict": "benign"});
    server.call("POST /v1/marks", json!({"marks": Vec::from_iter((0..200).map(link))})).json();
    server.get("/marks?page=2").is(200, "201 to 201 of 201").is(200, "nginx resolver");
}

#[test]
fn a_source_is_edited_unless_someone_else_has_done_so() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &["--no-collect"]);
    server
        .submit("/sources", &format!("name=News&address={}", server.url("/feed.xml")))
        .is(200, "Added News");
    let seen = server.get("/sources/edit?name=News").field("seen").replace("&#34;", "\"");
    server
        .submit("/sources/edit?name=News", &format!("seen={seen}&name=News&private=true"))
        .is(200, "· private");
    server
        .submit("/sources/edit?name=News", &format!("seen={seen}&name=Old"))
        .is(200, "someone else has edited");
    let seen = server.get("/sources/edit?name=News").field("seen");
    server
        .submit("/sources/edit?name=News", &format!("seen={seen}&name=A&address=/etc"))
        .is(422, "own files");
    server
        .submit("/sources/edit?name=News", &format!("seen={seen}&name=Daily&label=security"))
        .is(200, "Daily");
    assert_eq!(server.get("/v1/sources").json()[0]["label"], "security");
}

#[test]
fn sources_are_added_from_the_web_and_never_from_the_servers_files() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &["--no-collect"]);
    let secret = sandbox.write("secret.txt", "Not for the page.");
    for address in [secret.display().to_string(), format!("file://{}", secret.display()), "secret.txt".into()]
    {
        server.submit("/sources", &format!("address={address}")).is(422, "own files");
    }
    let import = |content: &str| upload(&server, "/sources/import", ("", ""), "feeds.opml", content);
    import("No list.").is(422, "feeds.opml is not an OPML list");
    let feed = server.url("/feed.xml");
    let outlines = format!("<outline text='News' xmlUrl='{feed}'/><outline xmlUrl='no address'/>");
    import(&format!("<opml><body>{outlines}</body></opml>")).is(200, "Added News").is(200, "feeds.opml");
    server.submit("/sources/change", "name=News&action=pause").is(200, "Resume");
    server.submit("/sources", &format!("address={feed}")).is(200, "It is paused");
    server.submit("/sources/change", "name=News&action=remove").is(200, "No sources yet");
}
