//! People, and their decisions on stories and work.

use desk::{Account, AssetEdit, Decision, Desk, Error, Mark, PlanFilter};
use serde_json::{Value, json};

use crate::support::{TestDesk, feed, fixed_in, kev, nvd};

const CVE: &str = "CVE-2025-1001";

/// Story 1 exposes asset 1, which is net's, and asset 2, which is lab's.
fn shared_story() -> TestDesk {
    let desk = TestDesk::new();
    desk.write("fleet.csv", "host,product,version,owner\ngw1,Zephyrgate,2.0,net\ngw9,Zephyrgate,1.0,lab\n");
    desk.ok("asset import fleet.csv");
    desk.collect("a.rss", feed(&[("Gateway hole CVE-2025-1001", ""), ("Printer worm spreads", "")]));
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    desk
}

fn open(desk: &TestDesk) -> Desk {
    Desk::open(Some(&desk.path("home"))).unwrap()
}

fn by(author: &str, mark: Mark, seen: &str) -> [Decision; 1] {
    [Decision { author: Some(author.into()), seen: Some(seen.into()), ..mark.into() }]
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: desk::Result<T>, words: &str) {
    assert!(matches!(&outcome, Err(Error::Changed(why)) if why.contains(words)), "{outcome:?}");
}

#[test]
fn a_token_is_stored_as_a_hash_and_its_sessions_end_with_the_user() {
    let desk = TestDesk::new();
    let token = desk.text("user add Ann --owner net").trim().to_owned();
    assert!(token.len() >= 32 && !desk.database().contains(&token));
    desk.run(&["user", "add", "ann"]).fails_with("is taken");
    desk.run(&["user", "add", "admin"]).fails_with("is taken");
    assert_eq!(desk.column("user list", "owner"), ["net"]);

    let library = open(&desk);
    let sign_in = |token| library.open_session(token, "root token", 600).unwrap();
    let who = |secret: &str, admin| {
        library.session(secret, admin).unwrap().map(|account| account.name().to_owned())
    };
    let (first, second, admins) =
        (sign_in(&token).unwrap(), sign_in(&token).unwrap(), sign_in("root token").unwrap());
    assert_eq!(
        (sign_in("guess"), library.account("root token", "root token").unwrap()),
        (None, Some(Account::Admin))
    );
    library.close_session(&first).unwrap();
    assert_eq!([who(&first, "root token"), who(&second, "root token")], [None, Some("Ann".into())]);
    assert_eq!([who(&admins, "root token"), who(&admins, "a new token")], [Some("admin".into()), None]);
    desk.ok("user remove ann");
    assert_eq!((who(&second, "root token"), sign_in(&token)), (None, None));
    desk.run(&["user", "remove", "ann"]).fails_with("no user");
}

#[test]
fn a_mark_has_an_author_a_note_and_an_end() {
    let desk = shared_story();
    desk.ok("mark handled 1 --by ann --note CHG-12 --until 2199-01-31");
    let mark = &desk.ok("mark list")[0];
    assert_eq!([&mark["author"], &mark["note"], &mark["until"]], ["ann", "CHG-12", "2199-01-31T00:00:00Z"]);
    assert!(!desk.column("brief", "id").contains(&json!(1)));
    desk.sql("UPDATE marks SET until = 5");
    assert!(desk.column("brief", "id").contains(&json!(1)));
    desk.run(&["mark", "handled", "1", "--until", "2020-01-01"]).fails_with("has passed");
    desk.run(&["mark", "handled", "1", "--until", "03/04/2199"]).fails_with("is no day");
    desk.run(&["mark", "confirmed", "1", "--until", "30d"]).fails_with("has no end date");
}

#[test]
fn one_owners_handled_closes_nothing_of_anothers() {
    let desk = shared_story();
    let is_open = || desk.column("brief", "id").contains(&json!(1));
    desk.text("user add ann --owner net");
    desk.text("user add eve --owner finance");
    assert_eq!(desk.column("mark handled 1 --by ann", "owner"), ["net"]);
    assert!(is_open());
    desk.run(&["mark", "handled", "1", "--by", "ann"]).fails_with("ann marked it as handled");
    desk.run(&["mark", "handled", "1", "--by", "eve"]).fails_with("no asset of finance");
    desk.ok("mark handled 1 --owner LAB");
    assert!(!is_open());
    assert_eq!(desk.ok("plan").len(), 2);
}

#[test]
fn work_can_be_assigned_and_given_back() {
    let desk = shared_story();
    desk.ok("mark assigned 1 --to ann");
    desk.ok("asset set 1 --version 2.1");
    assert_eq!(desk.column("plan --owner ann", "asset"), [1]);
    assert_eq!(desk.column("plan --weekly", "owner"), ["ann", "lab"]);
    desk.run(&["mark", "assigned", "1", "--to", ""]).exits(0);
    assert!(desk.ok("plan --owner ann").is_empty());
}

#[test]
fn an_accepted_risk_returns_on_its_date_a_new_host_or_exploitation() {
    let desk = shared_story();
    let returned = || desk.column("plan --owner net", "returned");
    let accept = || {
        desk.ok("mark accepted 1 --until 30d --note isolated");
        assert_eq!(
            (desk.column("plan", "owner"), desk.column("plan --all", "state")),
            (vec![json!("lab")], vec![json!("patch"), json!("accepted")])
        );
    };
    desk.run(&["mark", "accepted", "1"]).fails_with("until a date");
    accept();
    desk.collect("more.json", nvd(&[fixed_in("CVE-2025-1002", "Zephyrgate", "3.0")]));
    assert!(returned().is_empty());
    desk.ok("asset set 1 --host gw1,gw2");
    assert_eq!(returned(), ["the host gw2 is newly exposed"]);
    accept();
    desk.collect("kev.json", kev(&[(CVE, "Zephyrgate")]));
    assert_eq!(returned(), ["CVE-2025-1001 is now known to be exploited"]);
    accept();
    desk.sql("UPDATE marks SET until = 86400");
    assert_eq!(returned(), ["its risk was accepted until 1970-01-02"]);
}

#[test]
fn a_wrong_exposure_can_be_taken_out_of_the_plan() {
    let desk = shared_story();
    desk.run(&["mark", "not-affected", "1", "CVE-2025-9999"]).fails_with("has no flaw");
    desk.ok("mark not-affected 1 cve-2025-1001");
    assert_eq!(desk.column("plan", "asset"), [2]);
    desk.ok("mark undo");
    desk.ok("mark not-ours 1");
    desk.ok("asset set 1 --version 2.1");
    assert!(desk.ok("plan").is_empty() && !desk.column("brief", "id").contains(&json!(1)));
    desk.ok("mark undo");
    assert_eq!(desk.ok("plan").len(), 2);
}

#[test]
fn an_action_on_a_story_that_has_changed_is_refused_with_the_cause() {
    let desk = shared_story();
    let library = open(&desk);
    let seen = |id| library.story(id).unwrap().story.revision;

    let before_kev = seen(1);
    desk.collect("kev.json", kev(&[(CVE, "Zephyrgate")]));
    assert_refused(library.mark(by("bob", Mark::Handled { id: 1 }, &before_kev)), "exploited");

    let both_saw = seen(2);
    library.mark(by("ann", Mark::Confirmed { id: 2 }, &both_saw)).unwrap();
    assert_refused(
        library.mark(by("bob", Mark::NotSecurity { id: 2 }, &both_saw)),
        "ann marked it as confirmed",
    );

    let both_saw = seen(2);
    library.mark(by("ann", Mark::Duplicate { id: 2, of: Some(1) }, &both_saw)).unwrap();
    assert_refused(
        library.mark(by("bob", Mark::Duplicate { id: 2, of: None }, &both_saw)),
        "ann merged it into story 1",
    );

    let both_saw = seen(1);
    library.mark(by("ann", Mark::Handled { id: 1 }, &both_saw)).unwrap();
    assert_refused(library.mark(by("bob", Mark::Handled { id: 1 }, &both_saw)), "ann marked it as handled");
    assert_eq!(
        library.marks_from(1, 1).map(|page| (page.total, page.items[0].mark.kind())).unwrap(),
        (3, "duplicate")
    );
}

#[test]
fn a_mark_on_one_document_leaves_the_rest_of_its_story() {
    let desk = shared_story();
    let library = open(&desk);
    let seen = library.document(1).unwrap().revision;
    let only = |mark| by("ann", mark, &seen).map(|decision| Decision { only_document: true, ..decision });
    library.mark(only(Mark::NotSecurity { id: 1 })).unwrap();
    assert_eq!(desk.column("search CVE-2025-1001", "relevant").iter().filter(|it| **it == true).count(), 1);
    assert_refused(library.mark(only(Mark::Confirmed { id: 1 })), "ann marked it as not security");
}

#[test]
fn an_action_on_work_or_an_asset_that_has_changed_is_refused() {
    let desk = shared_story();
    let library = open(&desk);
    let line = || {
        library
            .plan(&PlanFilter { asset: Some(1), ..PlanFilter::default() })
            .unwrap()
            .items
            .remove(0)
            .revision
    };
    let assign =
        |to: &str, seen: &str| library.mark(by(to, Mark::Assigned { asset: 1, to: Some(to.into()) }, seen));

    let seen = line();
    assign("ann", &seen).unwrap();
    assert_refused(assign("bob", &seen), "ann assigned it to ann");
    let seen = line();
    desk.collect("kev.json", kev(&[(CVE, "Zephyrgate")]));
    assert_refused(assign("bob", &seen), "its flaws have changed");

    let replace = || AssetEdit::ReplaceAll(vec![analyzer::Asset::new("nginx", "1.24.0")]);
    let (seen, asset, preview) =
        (line(), library.asset(1).unwrap().revision, library.preview(replace()).unwrap().revision);
    desk.ok("asset set 1 --version 2.1 --by eve");
    assert_refused(assign("bob", &seen), "eve changed the inventory");
    assert_refused(library.edit_assets_as(AssetEdit::Remove(vec![1]), None, Some(&asset)), "eve changed");
    assert_refused(library.edit_assets_as(replace(), None, Some(&preview)), "eve changed");
    assert_eq!(desk.column("asset list", "version"), ["2.1", "1.0"]);
}

#[test]
fn a_marked_link_has_one_result_in_scan_and_search() {
    let desk = TestDesk::new();
    let link = "http://paypa1-secure-login.example/verify/account";
    desk.collect("a.rss", feed(&[("Read this", &format!("See {link} today."))]));
    desk.ok(&format!("mark link benign {link}"));
    let result = |command| -> Value {
        let links = desk.column(command, "links").remove(0);
        links.as_array().unwrap().iter().find(|it| it["input"] == link).unwrap().clone()
    };
    assert_eq!(
        (result("search read"), &result("search read")["phishing"]),
        (result("scan a.rss"), &json!(0.0))
    );
}

#[test]
fn a_colleagues_mark_is_undone_only_by_its_number() {
    let desk = shared_story();
    desk.ok("mark handled 1 --by ann");
    desk.run(&["mark", "undo", "--by", "bob"]).fails_with("`mark undo 1`");
    desk.ok("mark undo 1 --by bob");
    assert!(desk.ok("mark list").is_empty());
}
