//! The folder, sources and their health, crashes, and retention.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::common::{Sandbox, shared};
use crate::support::{Server, TestDesk, feed, fixed_in, nvd};

/// Enough for several pages.
const ROWS: usize = 1600;

fn desk_with_many_rows() -> TestDesk {
    let desk = TestDesk::with_settings("threshold = 1");
    desk.write(
        "rows.jsonl",
        (0..ROWS).map(|row| format!("{}\n", json!({"text": format!("row {row}")}))).collect::<String>(),
    );
    desk.ok("source add rows.jsonl");
    desk
}

#[track_caller]
fn assert_each_row_once(desk: &TestDesk) {
    let mut texts: Vec<String> =
        desk.column("search row --limit 9999", "text").iter().map(ToString::to_string).collect();
    assert_eq!(texts.len(), ROWS);
    texts.sort();
    texts.dedup();
    assert_eq!(texts.len(), ROWS);
    assert_eq!(desk.column("source list", "documents"), [ROWS]);
}

#[test]
fn init_is_needed_once_and_harmless_twice() {
    let sandbox = Sandbox::new();
    sandbox.run(&["brief"]).fails_with("threatsift init");
    sandbox.run(&["init"]).exits(0);
    let starters = sandbox.run(&["source", "list"]).results();
    assert!(starters.len() >= 5 && starters.iter().all(|source| source["health"] == "new"));
    sandbox.run(&["source", "remove", starters[0]["name"].as_str().unwrap()]).exits(0);
    sandbox.run(&["init"]).exits(0);
    assert_eq!(sandbox.run(&["source", "list"]).results().len(), starters.len() - 1);
}

#[test]
fn a_bad_setting_is_named_without_quoting_its_line() {
    let desk = TestDesk::with_settings("\n[[alert]]\nname = 'a'\nurl = https://hooks.example/T0PSECRET\n");
    assert!(!desk.run(&["brief"]).fails_with("settings.toml: line 4").stderr.contains("T0PSECRET"));
    let from_notepad: Vec<u8> =
        "\u{feff}retention = 3\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    desk.write("home/settings.toml", from_notepad);
    desk.run(&["brief"]).fails_with("unknown field `retention`");
}

#[test]
fn a_newer_or_damaged_database_is_refused() {
    let desk = TestDesk::new();
    desk.sql("PRAGMA user_version = 99");
    desk.run(&["brief"]).fails_with("its version is 99");
    desk.write("home/desk.sqlite", "not a database, whatever its name says".repeat(50));
    desk.run(&["brief"]).fails_with("restore desk.sqlite from a backup");
}

#[test]
fn a_database_of_the_first_version_is_migrated() {
    let desk = TestDesk::new();
    fs::remove_file(desk.path("home/desk.sqlite")).unwrap();
    desk.sql(include_str!("../../crates/desk/src/store/001-create.sql"));
    desk.sql("PRAGMA user_version = 1; INSERT INTO assets (asset) VALUES ('{\"product\": \"Zephyrgate\"}')");
    desk.collect("nvd.json", nvd(&[fixed_in("CVE-2025-1001", "Zephyrgate", "3.0")]));
    assert_eq!(desk.column("plan --all", "questions"), [1]);
}

#[cfg(unix)]
#[test]
fn the_database_is_private_in_a_folder_that_is_not() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    sandbox.write("home/notes.txt", "");
    sandbox.run(&["init", "--empty"]).exits(0);
    assert_eq!(fs::metadata(sandbox.path("home/desk.sqlite")).unwrap().permissions().mode() & 0o77, 0);
}

#[test]
fn an_edited_item_replaces_the_old_one() {
    let desk = TestDesk::new();
    assert_eq!(desk.collect("a.rss", feed(&[("Gateway flaw suspected", "Details follow.")]))[0]["new"], 1);
    assert_eq!(desk.ok("collect")[0]["new"], 0);
    let again = desk.collect("a.rss", feed(&[("Gateway flaw now proven", "Details follow.")]));
    assert_eq!((&again[0]["new"], &again[0]["updated"]), (&json!(0), &json!(1)));
    assert_eq!(desk.column("brief", "title"), ["Gateway flaw now proven"]);
    assert!(desk.ok("search suspected").is_empty());
}

#[test]
fn the_outside_feed_cases_pass() {
    let Some(cases) = shared("cases/feeds") else { return };
    let collect = |names: &[&str]| {
        let desk = TestDesk::new();
        names
            .iter()
            .for_each(|name| _ = desk.collect("a.rss", fs::read(format!("{cases}/{name}.rss")).unwrap()));
        (desk.column("source list", "documents").remove(0), desk.ok("brief"))
    };
    let (documents, stories) = collect(&["shared-guid"]);
    assert_eq!(documents, 3);
    assert!(stories.iter().all(|story| story["published"] == "2026-02-03T21:03:47Z"));
    assert_eq!(collect(&["edited-before", "edited-after"]).0, 1);
    assert_eq!(collect(&["stray-characters"]).0, 2);
    assert!(!collect(&["latin1"]).1[0]["title"].as_str().unwrap().is_ascii());
}

#[test]
fn a_failing_source_is_shown_stops_no_other_and_leaks_no_secret() {
    let (desk, server) = (TestDesk::new(), Server::new(404, ""));
    desk.ok(&format!("source add http://ann:T0PSECRET@{}/feed?key=T0PSECRET", server.address));
    desk.write("good.rss", feed(&[("Gateway flaw", "A patch is out.")]));
    desk.ok("source add good.rss");
    let failed = desk.run(&["collect"]).fails_with("404");
    assert_eq!(desk.column("source list", "health"), ["failing", "ok"]);
    let brief = desk.text("brief --as text");
    assert!(
        brief.starts_with("WARNING: 1 of 2 sources failing") && brief.contains("Gateway flaw"),
        "{brief}"
    );
    assert!(desk.run(&["brief"]).stderr.contains("1 of 2 sources failing"));
    assert!(desk.ok("collect --due").is_empty());

    server.answer(200, &feed(&[("Printer worm", "It spreads.")]));
    desk.ok("collect");
    assert!(desk.text("brief --as text").starts_with("All sources are well"));
    let shown =
        [failed.stdout, failed.stderr, brief, desk.text("source list"), desk.text("export"), desk.database()];
    assert!(!shown.concat().contains("T0PSECRET"));

    desk.sql("UPDATE sources SET succeeded = succeeded - 3 * 86400");
    assert!(desk.text("brief --as text").starts_with("WARNING: 2 of 2 sources overdue"));
}

#[test]
fn a_collection_that_dies_is_no_quiet_day() {
    let desk = TestDesk::new();
    desk.collect("a.rss", feed(&[("Gateway flaw", "")]));
    desk.write("home/settings.toml", "[network]\ncertificates = 'missing.pem'");
    desk.run(&["collect"]).fails_with("missing.pem");
    let brief = desk.text("brief --as text");
    assert!(brief.starts_with("WARNING: 1 of 1 sources failing") && brief.contains("did not reach the end"));
    desk.run(&["affected", "CVE-2025-1001"]).fails_with("1 of 1 sources failing");

    let running = fs::File::open(desk.path("home/.collect.lock")).unwrap();
    running.lock().unwrap();
    assert_eq!(desk.column("source list", "health"), ["ok"]);
    running.unlock().unwrap();
    desk.write("home/settings.toml", "");
    desk.ok("collect");
    assert_eq!(desk.column("source list", "health"), ["ok"]);
}

#[test]
fn a_brief_with_nvd_among_its_sources_shows_nvds_notice() {
    let desk = TestDesk::new();
    let shows = || {
        ["text", "markdown", "html"]
            .map(|form| desk.text(&format!("brief --as {form}")).contains("not endorsed"))
    };
    assert_eq!(shows(), [false; 3]);
    desk.ok("source add nvd --paused");
    assert_eq!(shows(), [true; 3]);
}

#[test]
fn a_paused_source_is_collected_only_by_name() {
    let desk = TestDesk::new();
    desk.write("a.rss", feed(&[("Gateway flaw", "")]));
    desk.ok("source add a.rss --name a --paused");
    assert!(desk.ok("collect").is_empty());
    assert_eq!(desk.column("collect a", "new"), [1]);
    desk.ok("source set a --paused=false");
    assert_eq!(desk.column("source list", "health"), ["ok"]);
    desk.run(&["collect", "b"]).fails_with("no source has that name");
}

#[test]
fn killing_a_collection_loses_and_repeats_nothing() {
    let desk = desk_with_many_rows();
    for wait in [20, 80, 150, 300, 500, 800] {
        let mut child = desk.command(&["collect"]).stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(Duration::from_millis(wait));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    desk.ok("collect");
    assert_each_row_once(&desk);
}

#[test]
fn two_collections_at_once_store_each_document_once() {
    let desk = desk_with_many_rows();
    let new: Vec<_> = thread::scope(|scope| {
        let both = [(); 2].map(|()| scope.spawn(|| desk.column("collect", "new")[0].as_u64().unwrap()));
        both.map(|collection| collection.join().unwrap()).into()
    });
    assert_eq!(new.iter().sum::<u64>(), ROWS as u64);
    assert_each_row_once(&desk);
}

#[cfg(unix)]
#[test]
fn a_full_disk_gives_a_clear_error_and_loses_nothing() {
    let desk = desk_with_many_rows();
    // A limit on file size fails a write as a full disk does.
    let script = r#"trap '' XFSZ; ulimit -f 1000; exec "$0" --home "$1" collect"#;
    let mut limited = Command::new("sh");
    let output = limited
        .args(["-c", script, env!("CARGO_BIN_EXE_threatsift")])
        .arg(desk.path("home"))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("free some disk space"), "{output:?}");
    desk.ok("collect");
    assert_each_row_once(&desk);
}

#[test]
fn retention_spares_advisories_marks_and_open_stories_of_ours() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    let mut items = vec![
        ("Stale gossip", ""),
        ("Treasured note", ""),
        ("Dangerous hole", "A vulnerability in Zephyrgate before 2.4 lets attackers run code."),
    ];
    desk.collect("a.rss", feed(&items));
    desk.collect("nvd.json", nvd(&[fixed_in("CVE-2025-1001", "Quillbase", "3.0")]));
    desk.ok(&format!("mark confirmed {}", desk.id_of("treasured")));
    desk.sql("UPDATE documents SET first_seen = first_seen - 400 * 86400; DELETE FROM counters WHERE name = 'expired'");
    desk.ok("collect");
    // The feed still lists what was deleted.
    items.push(("Fresh item", ""));
    desk.collect("a.rss", feed(&items));
    let found = ["stale", "treasured", "dangerous", "CVE-2025-1001", "fresh"]
        .map(|word| desk.ok(&format!("search {word}")).len());
    assert_eq!(found, [0, 1, 1, 1, 1]);
    assert_eq!(desk.ok("brief").len(), 3);
}

#[test]
fn retention_has_its_turn_though_no_source_is_due() {
    let desk = TestDesk::new();
    desk.collect("a.rss", feed(&[("Stale gossip", "")]));
    desk.sql("UPDATE documents SET first_seen = first_seen - 400 * 86400");
    desk.sql("UPDATE counters SET value = value - 3600 WHERE name = 'expired'");
    assert!(desk.ok("collect --due").is_empty());
    assert!(desk.ok("search stale").is_empty());
}

#[test]
fn search_takes_phrases_and_prefixes_and_no_other_syntax() {
    let desk = TestDesk::new();
    desk.collect(
        "a.rss",
        feed(&[("Café routers hijacked", "Weak passwords."), ("Other news", "Hijacked: routers of a café.")]),
    );
    let search = |words: &str| desk.run(&["search", "--", words]).results();
    assert_eq!(search("CAFE router")[0]["title"], "Café routers hijacked");
    assert_eq!(
        ["hijacked routers", "\"hijacked routers\"", "passw*", "weak OR other"].map(|it| search(it).len()),
        [2, 1, 1, 2]
    );
    for odd in ["\"", "*", "a:b (c", "-x NEAR(", "'; DROP TABLE documents; --", "^ \"\" AND"] {
        assert!(search(odd).is_empty(), "{odd}");
    }
    let found = &desk.ok("search weak --limit 1")[0];
    for field in
        ["id", "source", "title", "text", "security", "relevant", "cves", "mentions", "assets", "links"]
    {
        assert!(!found[field].is_null(), "{field}");
    }
}

#[test]
fn an_empty_database_is_not_made_anew() {
    let desk = TestDesk::new();
    desk.write("home/desk.sqlite", "");
    desk.run(&["brief"]).fails_with("it is empty");
    desk.run(&["init"]).fails_with("threatsift restore");
    assert_eq!(desk.database(), "");
}

#[test]
fn a_new_item_at_an_old_link_overwrites_nothing() {
    let desk = TestDesk::new();
    let only = |guid: &str, day: u8, title: &str| {
        let item = format!(
            "<title>{title}</title><link>https://vendor.example/security</link>\
             <guid isPermaLink='false'>{guid}</guid><pubDate>0{day} Feb 2026 10:00:00 GMT</pubDate>"
        );
        let totals = desk.collect("a.rss", format!("<rss><channel><item>{item}</item></channel></rss>"));
        [totals[0]["new"].clone(), totals[0]["updated"].clone()]
    };
    assert_eq!(only("a", 1, "Securty update for CVE-2025-1001"), [1, 0]);
    assert_eq!(only("b", 1, "Security update for CVE-2025-1001"), [0, 1]);
    assert_eq!(only("c", 1, "Security update for CVE-2025-1002"), [1, 0]);
    assert_eq!(only("d", 2, "Planned outage"), [1, 0]);
    assert_eq!(desk.ok("search update").len(), 2);
}

#[test]
fn an_older_record_never_replaces_a_newer() {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    let as_of = |day: &str, fix| {
        let mut record = fixed_in("CVE-2025-1001", "Zephyrgate", fix);
        record["cve"]["lastModified"] = format!("{day}T10:00:00.000").into();
        nvd(&[record])
    };
    desk.collect("nvd.json", as_of("2025-06-01", "3.0"));
    assert_eq!(desk.collect("nvd.json", as_of("2025-05-01", "1.5"))[0]["updated"], 0);
    assert_eq!(desk.column("plan", "target"), ["3.0"]);
    desk.collect("nvd.json", as_of("2025-07-01", "3.1"));
    assert_eq!(desk.column("plan", "target"), ["3.1"]);
}

#[test]
fn a_clock_that_jumps_ahead_deletes_nothing_until_it_has_held_for_a_week() {
    let desk = TestDesk::new();
    desk.collect("a.rss", feed(&[("Stale gossip", "")]));
    // To the desk, moving all that it has stored into the past is the same as moving the clock ahead.
    let move_clock = |days: i64| {
        desk.sql(&format!(
            "UPDATE documents SET first_seen = first_seen - {days} * 86400;
             UPDATE counters SET value = value - {days} * 86400 WHERE name IN ('expired', 'clock_jump') AND value > 0"
        ));
        desk.ok("collect");
        desk.ok("search gossip").len()
    };
    assert_eq!([400, 1, -401].map(move_clock), [1, 1, 1]);
    assert_eq!([400, 3, 5].map(move_clock), [1, 1, 0]);
}

#[cfg(unix)]
#[test]
fn the_squid_helper_works_on_a_desk_that_it_can_only_read() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let desk = TestDesk::new();
    desk.ok("mark link phishing https://www.wikipedia.org/wiki/Lure");
    let allow =
        |name: &str, mode| fs::set_permissions(desk.path(name), fs::Permissions::from_mode(mode)).unwrap();
    for (name, mode) in
        [("home/desk.sqlite", 0o444), ("home/settings.toml", 0o444), ("home", 0o555), ("", 0o755)]
    {
        allow(name, mode);
    }
    let mut helper = desk.command(&["squid", "--block"]);
    // Nothing is closed to root, and another user may not reach the build folder.
    if fs::metadata(desk.path("")).unwrap().uid() == 0 {
        fs::copy(helper.get_program(), desk.path("threatsift")).unwrap();
        helper = Command::new(desk.path("threatsift"));
        helper.args(["squid", "--block", "--home"]).arg(desk.path("home")).uid(65534);
    }
    let output = assert_cmd::Command::from_std(helper)
        .write_stdin("https://www.wikipedia.org/wiki/Lure\n")
        .output()
        .unwrap();
    allow("home", 0o700);
    assert!(output.stdout.starts_with(b"OK"), "{output:?}");
}

#[test]
fn a_phishing_mail_is_kept_whatever_the_filter_says() {
    let desk = TestDesk::with_settings("threshold = 1");
    desk.collect("reported.eml", fs::read(crate::common::example("reported.eml")).unwrap());
    assert_eq!((desk.ok("brief").len(), desk.ok("review").len()), (1, 0));
}
