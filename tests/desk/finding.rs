//! What is new, watches, search and filters.

use desk::{State, StoryFilter};

use crate::support::{TestDesk, feed, fixed_in, kev, nvd};

const CVE: &str = "CVE-2025-1001";

#[test]
fn since_last_gives_each_new_story_and_each_real_change_once() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    let new = || desk.column("brief --since last", "id");
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    assert_eq!([new(), new()], [vec![1], vec![]]);
    desk.collect("a.rss", feed(&[("More on CVE-2025-1001", ""), ("Printer worm", "")]));
    assert_eq!(desk.column("brief --since last --tier other", "id"), [3]);
    assert_eq!(new(), [3]);
    desk.collect("kev.json", kev(&[(CVE, "Zephyrgate")]));
    assert_eq!(new(), [1]);
    assert_eq!(desk.ok("brief --since last --reader ann").len(), 2);
    assert_eq!(desk.ok("brief").len(), 2);
}

#[test]
fn since_takes_dates_times_and_spans() {
    let desk = TestDesk::new();
    desk.collect("a.rss", feed(&[("Gang leaks files", ""), ("Printer worm", "")]));
    desk.sql("UPDATE stories SET changed = changed - 3 * 86400 WHERE id = 1");
    let count = |when| desk.run(&["brief", "--since", when]).results().len();
    let spellings = [
        "12h",
        "Yesterday",
        "2 days ago",
        "4d",
        "1w",
        "2020-01-31",
        "2020/01/31 08:00",
        "2999-01-01T00:00:00Z",
    ];
    assert_eq!(spellings.map(count), [1, 1, 1, 2, 2, 2, 2, 0]);
    desk.run(&["brief", "--since", "03/04/2026"]).fails_with("a date such as");
}

#[test]
fn the_brief_starts_with_what_is_new_and_sums_up_the_rest() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    desk.collect("kev.json", kev(&[(CVE, "Zephyrgate")]));
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    assert!(desk.text("brief --as text").contains("fixed in 3.0"));
    desk.collect("a.rss", feed(&[("Printer worm", "")]));
    let brief = desk.text("brief --as text");
    let parts = [
        "New or changed since",
        "Printer worm",
        "Open in all: 1 exploited and ours, 1 other",
        "need work: 1",
        "Heap Overflow",
    ];
    assert!(
        parts.map(|part| brief.find(part).expect(&brief)).is_sorted() && !brief.contains("fixed in 3.0"),
        "{brief}"
    );
    assert!(desk.text("brief --as markdown").contains("Nothing is new"));
    assert!(desk.text("brief --as html --all").contains("fixed in 3.0"));
}

#[test]
fn a_watch_follows_aliases_in_any_language_or_a_search() {
    let desk = TestDesk::new();
    desk.collect("a.rss", feed(&[("Cozy Bear phishes diplomats", ""), ("A bear in a cozy den", "")]));
    desk.run(&["watch", "add", "APT29", "Cozy Bear", "--alias", "午夜暴雪,Уютный медведь"]).exits(0);
    desk.run(&["watch", "add", "Health", "--search", "ransomware hospital OR clinic"]).exits(0);
    let titles = [
        "微软称午夜暴雪发动新攻击",
        "APT29による攻撃を確認",
        "УЮТНЫЙ МЕДВЕДЬ атакует",
        "Ransomware shuts clinics",
        "Hospital fined",
    ];
    desk.collect("b.rss", feed(&titles.map(|title| (title, ""))));
    assert_eq!(desk.column("watch list", "stories"), [4, 1]);
    assert_eq!(desk.column("brief --watch health", "title"), ["Ransomware shuts clinics"]);
    assert!(desk.text("brief --as text --limit 1").contains("WATCH: APT29 (4)"));

    desk.run(&["watch", "add", "apt29"]).fails_with("remove it first");
    desk.run(&["watch", "add", "?!"]).fails_with("a word to look for");
    desk.ok("watch remove apt29");
    desk.run(&["brief", "--watch", "APT29"]).fails_with("no watch has that name");
    assert!(!desk.text("brief").contains("[\"APT29\"]"));
}

#[test]
fn or_joins_the_two_words_beside_it_and_pages_repeat_nothing() {
    let desk = TestDesk::new();
    desk.collect(
        "a.rss",
        feed(&[("Worm hits printers", ""), ("Worm hits routers", ""), ("Routers or switches", "")]),
    );
    let count = |words| desk.run(&["search", words]).results().len();
    let searches = [
        "printers OR routers",
        "worm printers OR switches",
        "\"hits printers\" OR switches",
        "printers or routers",
        "worm OR",
    ];
    assert_eq!(searches.map(count), [3, 1, 2, 0, 2]);
    let pages = ["0", "2"]
        .map(|offset| desk.column(&format!("search worm OR routers --limit 2 --offset {offset}"), "id"));
    assert_eq!(pages.concat(), desk.column("search worm OR routers", "id"));
    assert_eq!(desk.open().count_documents("worm OR routers").unwrap(), 3);
}

#[test]
fn a_story_is_found_in_any_state_by_its_asset_its_flaw_and_its_duplicates() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0.7,");
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    desk.collect("a.rss", feed(&[("Gateway hole CVE-2025-1002", "Wombats found it."), ("Printer worm", "")]));
    desk.ok("mark duplicate 2 --of 1");
    desk.ok("mark handled 1");
    let (open, all) = (desk.open(), StoryFilter { state: None, ..StoryFilter::default() });
    let ids =
        |filter: &StoryFilter| Vec::from_iter(open.stories(filter).unwrap().iter().map(|story| story.id));
    for words in [CVE, "cve-2025-1002", "wombats", "zephyrgate 2.0.7"] {
        assert_eq!(ids(&StoryFilter { words: Some(words.into()), ..all.clone() }), [1], "{words}");
    }
    let handled = StoryFilter { state: Some(State::Handled), source: Some("a.rss".into()), ..all.clone() };
    assert_eq!((ids(&handled), ids(&all), open.story_ids(&all).unwrap().len()), (vec![1], vec![3, 1], 2));
    assert_eq!(desk.column("brief --handled --asset 1", "id"), [1]);
}

#[test]
fn filters_apply_before_any_limit() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    let product = |at| if at == 0 { "Zephyrgate" } else { "Quillbase" };
    let records = (0..1100).map(|at| fixed_in(&format!("CVE-2025-{}", 2000 + at), product(at), "3.0"));
    desk.collect("nvd.json", nvd(&Vec::from_iter(records)));
    let filter =
        StoryFilter { words: Some("heap overflow".into()), asset: Some(1), ..StoryFilter::default() };
    assert_eq!(desk.open().stories(&filter).unwrap().len(), 1);
    assert_eq!(desk.ok("search heap --offset 990 --limit 200").len(), 110);
}

#[test]
fn the_trend_counts_what_concerns_an_inventory_that_came_later() {
    let desk = TestDesk::new();
    desk.collect("nvd.json", nvd(&[fixed_in(CVE, "Zephyrgate", "3.0")]));
    desk.own("Zephyrgate,2.0,");
    assert_eq!(desk.open().trend(2).unwrap().iter().map(|day| day.ours).sum::<i64>(), 1);
}

#[test]
fn a_script_loses_no_new_story_to_a_limit() {
    let desk = TestDesk::new();
    desk.collect("a.rss", feed(&[("Gang leaks files", ""), ("Printer worm", "")]));
    assert_eq!(desk.ok("brief --since last --limit 1").len(), 1);
    assert_eq!(desk.ok("brief --since last").len(), 2);
    assert!(desk.ok("brief --since last").is_empty());
}

#[test]
fn an_asset_that_does_not_exist_is_not_one_without_stories() {
    TestDesk::new().run(&["brief", "--asset", "7"]).fails_with("there is no asset 7");
}
