//! Two people on one desk: one in a real browser, whose page goes stale under the other's marks.

use serde_json::{Value, json};

use crate::browser::{Browser, ENTER};
use crate::common::{Sandbox, example};
use crate::served::Served;

struct Team<'a> {
    browser: Browser,
    server: Served,
    sandbox: &'a Sandbox,
    colleague: String,
}

impl Team<'_> {
    /// Opens the inbox afresh, with the first row selected, and returns its stories' ids.
    fn inbox(&self) -> Vec<Value> {
        self.browser.run("sessionStorage.clear()");
        self.browser.open(&self.server.url("/"));
        self.server.get("/v1/stories").list().iter().map(|story| story["id"].clone()).collect()
    }

    fn colleague_marks(&self, marks: Value) {
        self.server.call_as(&self.colleague, "POST /v1/marks", json!({"marks": marks})).json();
    }

    fn authors(&self) -> Vec<Value> {
        self.browser.settle();
        self.server.get("/v1/marks").list().iter().map(|mark| mark["author"].clone()).collect()
    }

    fn selected(&self) -> Value {
        self.browser.settle();
        self.browser.run("return Number(document.querySelector('.selected').id.replace('story-', ''))")
    }

    fn undo_all(&self) {
        for record in self.server.get("/v1/marks").list() {
            self.server.call(&format!("DELETE /v1/marks/{}", record["mark"]), Value::Null).json();
        }
    }
}

#[test]
fn an_action_applies_to_what_its_author_saw() {
    let sandbox = Sandbox::new();
    let Some(browser) = Browser::start(&sandbox) else { return };
    sandbox.run(&["init", "--empty"]).exits(0);
    sandbox.run(&["asset", "import", &example("inventory.csv")]).exits(0);
    for feed in ["feed.xml", "advisories.xml"] {
        sandbox.run(&["source", "add", &example(feed)]).exits(0);
    }
    sandbox.run(&["collect"]).exits(0);
    let server = Served::start(&sandbox, &["--no-collect"]);
    let colleague = server.add_user("colleague", None);
    browser.sign_in(&server, &server.add_user("me", None));
    let team = Team { browser, server, sandbox: &sandbox, colleague };

    for case in [
        a_colleagues_mark_refuses_mine,
        the_selection_skips_no_unread_row,
        a_double_click_acts_once,
        a_failed_undo_stays_the_next,
        back_returns_to_the_list_and_the_row,
        a_story_that_got_worse_is_not_closed,
    ] {
        case(&team);
        team.undo_all();
    }
    assert_eq!(json!(team.browser.faults()), json!([]));
}

fn a_colleagues_mark_refuses_mine(team: &Team) {
    for (kind, my_key, cause) in [
        ("duplicate", "d", "colleague merged it into story"),
        ("confirmed", "x", "colleague marked it as confirmed"),
        ("handled", "e", "colleague marked it as handled"),
    ] {
        let stories = team.inbox();
        let of = (kind == "duplicate").then_some(&stories[1]);
        team.colleague_marks(json!([{"kind": kind, "id": stories[0], "of": of}]));
        team.browser.press(my_key);
        team.browser.shows(".notice.failed", cause);
        assert_eq!(team.authors(), ["colleague"]);
        team.undo_all();
    }
}

fn the_selection_skips_no_unread_row(team: &Team) {
    let stories = team.inbox();
    team.browser.press("jj");
    team.colleague_marks(
        json!([{"kind": "handled", "id": stories[0]}, {"kind": "handled", "id": stories[1]}]),
    );
    team.browser.press("e");
    assert_eq!(team.selected(), stories[3]);
}

fn a_double_click_acts_once(team: &Team) {
    team.inbox();
    // The pair of stories about our own assets have their buttons in the same place.
    team.browser.press("j");
    team.browser
        .double_click(".selected [value=handled]", || team.browser.shows(".notice", "Marked as handled"));
    assert_eq!(team.authors(), ["me"]);

    team.browser.press("e");
    team.browser.settle();
    team.browser.open(&team.server.url("/marks"));
    team.browser.double_click(".row button", || team.browser.shows(".notice", "Undone"));
    assert_eq!(team.authors(), ["me"]);
}

fn a_failed_undo_stays_the_next(team: &Team) {
    let stories = team.inbox();
    team.browser.press("ee");
    assert_eq!(team.authors(), ["me", "me"]);
    team.browser.set_offline(true);
    team.browser.press("u");
    team.browser.shows(".notice.failed", "did not answer");
    team.browser.set_offline(false);
    team.browser.press("u");
    assert_eq!(team.selected(), stories[1]);
    assert_eq!(team.server.get("/v1/marks").json()[0]["id"], stories[0]);
}

fn back_returns_to_the_list_and_the_row(team: &Team) {
    let (stories, browser) = (team.inbox(), &team.browser);
    browser.press("jjjj");
    browser.settle();
    browser.click("[name=state] [value=handled]");
    browser.shows(".empty", "No story matches");
    browser.back();
    browser.shows(".story.selected", "");
    assert_eq!(browser.run("return document.querySelector('[name=state]').value"), "");
    assert_eq!(team.selected(), stories[4]);

    browser.run("scrollTo(0, 0); document.querySelector('.selected').style.marginTop = '200vh'");
    browser.press("e");
    assert!(team.authors().is_empty(), "a row that was out of sight was marked");
}

fn a_story_that_got_worse_is_not_closed(team: &Team) {
    team.inbox();
    team.browser.press(&format!("/CVE-2021-23017{ENTER}"));
    team.browser.shows(".pager", "1 in all");
    let entry = json!({
        "cveID": "CVE-2021-23017", "vendorProject": "F5", "product": "nginx", "dateAdded": "2025-03-05",
        "vulnerabilityName": "A flaw in the resolver", "shortDescription": "It writes past a buffer.",
    });
    let catalogue = json!({"catalogVersion": "2025.03.05", "count": 1, "vulnerabilities": [entry]});
    team.sandbox.write("kev.json", catalogue.to_string());
    team.sandbox.run(&["source", "add", "kev.json"]).exits(0);
    team.sandbox.run(&["collect"]).exits(0);
    team.browser.press("e");
    team.browser.shows(".notice.failed", "known to be exploited");
    team.browser.shows(".story.exploited.selected", "nginx");
    assert!(team.authors().is_empty());
}
