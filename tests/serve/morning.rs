//! An analyst's morning on the demo desk, in a real browser.

use serde_json::json;

use crate::browser::{Browser, ENTER};
use crate::common::Sandbox;
use crate::served::{Served, TOKEN, eventually};

const MAIL: &str = "From: IT <it@help.example>\nSubject: Your mailbox is full\nContent-Type: text/html\n\n\
                    <a href='http://paypal.com.billing.example.net/login'>https://www.paypal.com</a>";

#[test]
fn the_mornings_work_is_done_in_a_browser() {
    let sandbox = Sandbox::new();
    let Some(browser) = Browser::start(&sandbox) else { return };
    let server = Served::start(&sandbox, &["--demo"]);
    browser.sign_in(&server, TOKEN);
    browser.shows(".story.exploited.selected", "FortiOS 7.2.5");

    read_a_story(&browser);
    mark_and_undo(&browser, &server);
    check_links_and_mail(&browser, &server, &sandbox);
    upgrade_an_asset(&browser, &server, &sandbox);
    mind_sources_and_models(&browser, &server);
    assert_eq!(json!(browser.faults()), json!([]));

    browser.click("[action='/sign-out'] button");
    browser.shows("button", "Sign in");
    browser.open(&server.url("/assets"));
    browser.shows("button", "Sign in");
}

fn read_a_story(browser: &Browser) {
    browser.press(ENTER);
    browser.shows(".finding .affected", "Affected");
    browser.shows("blockquote mark.product", "FortiOS");
    browser.shows("blockquote mark.version", "7.2.6");
    browser.shows("h2", "2 reports");
    browser.shows(".link code", "hxxps://fortigate-update[.]example");
    browser.press("e");
    browser.shows(".notice", "Marked as handled");
    browser.shows(".tile.exploited b", "0");
}

fn mark_and_undo(browser: &Browser, server: &Served) {
    let count = |state: &str| server.get(&format!("/v1/stories?state={state}")).list().len();
    // Typed faster than the server answers.
    browser.press("nee");
    eventually("three more stories are marked", || (count("not_ours"), count("handled")) == (1, 3));
    browser.press("uuuu");
    browser.shows(".story.exploited.selected", "FortiOS");
    assert_eq!(server.get("/v1/marks").json(), json!([]));

    browser.press(&format!("/nginx{ENTER}"));
    browser.shows(".pager", "Search every document");
    assert_eq!(browser.run("return document.querySelectorAll('.story').length"), 1);
    browser.press("c");
    browser.shows(".story .chip", "Confirmed");
}

fn check_links_and_mail(browser: &Browser, server: &Served, sandbox: &Sandbox) {
    browser.open(&server.url("/check"));
    browser.fill("textarea", "hxxps://www.wikipedia[.]org/wiki/Trap\n10.0.0.1");
    browser.click(".primary");
    browser.shows(".link .internal", "Internal");
    browser.press("jp");
    browser.shows(".notice", "Marked as phishing: hxxps://www[.]wikipedia[.]org/wiki/Trap");
    browser.shows(".link.selected .phishing", "Phishing");

    let refused = sandbox.write("picture.gif", b"GIF89a\0\0\0\x01");
    browser.fill("[type=file]", refused.to_str().unwrap());
    browser.shows(".notice.failed", "picture.gif");
    assert_eq!(browser.run("return document.querySelector('#result').textContent"), "");
    browser.fill("textarea", "cve-2024-21762");
    browser.click(".primary");
    browser.shows(".finding", "FortiOS 7.2.5");

    browser.run(&format!(
        "const dataTransfer = new DataTransfer();
         dataTransfer.items.add(new File([{}], 'note.eml'));
         document.body.dispatchEvent(new DragEvent('drop', {{dataTransfer, bubbles: true}}));",
        json!(MAIL)
    ));
    browser.shows(".result .title", "Your mailbox is full");
    browser.shows(".link:has(.phishing, .suspicious)", "billing[.]example[.]net");
}

fn upgrade_an_asset(browser: &Browser, server: &Served, sandbox: &Sandbox) {
    browser.open(&server.url("/assets?q=nginx"));
    browser.press("jo");
    browser.shows("#work", "Update nginx 1.18.0");
    browser.fill("#edit [name=version]", &format!("1.26.0{ENTER}"));
    browser.shows(".notice", "Saved");
    assert_eq!(server.get("/v1/affected/CVE-2021-23017").json()["assets"][0]["status"], "not_affected");

    let inventory = sandbox.write("more.csv", "product,version\nLog4j,2.14.0\n");
    browser.open(&server.url("/assets"));
    browser.fill("#import [type=file]", inventory.to_str().unwrap());
    browser.click("#import button");
    browser.shows("#apply", "1 added");
    browser.click("#apply .primary");
    browser.shows("tr:has(.affected)", "2.14.0");
}

fn mind_sources_and_models(browser: &Browser, server: &Served) {
    browser.open(&server.url("/sources"));
    browser.fill("#add [name=address]", &format!("/no/such/file{ENTER}"));
    browser.shows(".notice.failed", "the server's own files");
    // The server has no feed to give itself.
    browser.fill("#add [name=address]", &format!("{}{ENTER}", server.url("/feed.xml")));
    browser.shows("#live .failing", "Failing");
    browser.open(&server.url("/"));
    browser.shows("#trouble", "1 of 5 sources failing");

    browser.open(&server.url("/models"));
    browser.click("[value=url][name=method]");
    browser.shows(".notice.failed", "too little to learn from");
}
