//! `backup` and `restore`.

use std::fs;

use crate::common::Sandbox;
use crate::support::{TestDesk, feed};

fn filled_desk() -> TestDesk {
    let desk = TestDesk::new();
    desk.own("Zephyrgate,2.0,");
    desk.collect("a.rss", feed(&[("Gang leaks files", ""), ("Printer worm", "")]));
    desk.ok("mark handled 1");
    desk.write("home/block.txt", "lure.example");
    desk.write("home/models/7/config.json", "{}");
    desk
}

#[test]
fn a_backup_brings_back_the_whole_folder_elsewhere() {
    let (desk, elsewhere) = (filled_desk(), Sandbox::new());
    desk.ok("backup desk.zip");
    elsewhere.run(&["restore", desk.path("desk.zip").to_str().unwrap()]).exits(0);
    for command in ["brief", "mark list", "asset list", "source list", "search gang"] {
        assert_eq!(elsewhere.run(&Vec::from_iter(command.split(' '))).results(), desk.ok(command));
    }
    for name in ["home/settings.toml", "home/block.txt", "home/models/7/config.json"] {
        assert_eq!(fs::read(elsewhere.path(name)).unwrap(), fs::read(desk.path(name)).unwrap());
    }
    #[cfg(unix)]
    for path in
        [desk.path("desk.zip"), elsewhere.path("home/desk.sqlite"), elsewhere.path("home/sources.toml")]
    {
        assert_eq!(
            std::os::unix::fs::PermissionsExt::mode(&fs::metadata(path).unwrap().permissions()) & 0o77,
            0
        );
    }
}

#[test]
fn a_process_that_has_the_desk_open_sees_a_restore_which_can_itself_be_taken_back() {
    let desk = filled_desk();
    let running = desk.open();
    desk.ok("mark confirmed 2");
    desk.ok("backup desk.zip");
    desk.ok("mark handled 2");
    desk.write("home/allow.txt", "partner.example");
    let revision = running.revision().unwrap();

    desk.ok("restore desk.zip");
    assert_eq!(running.counts().unwrap().other, 1);
    assert!(running.revision().unwrap() > revision && !desk.path("home/allow.txt").exists());
    assert_eq!(desk.column("mark list", "kind"), ["confirmed", "handled"]);

    let replaced = fs::read_dir(desk.path("home/replaced")).unwrap().next().unwrap().unwrap().path();
    desk.run(&["restore", replaced.to_str().unwrap()]).exits(0);
    assert_eq!(running.counts().unwrap().other, 0);
    assert!(desk.path("home/allow.txt").exists());
}

#[test]
fn a_damaged_desk_is_restored_and_a_damaged_backup_changes_nothing() {
    let desk = filled_desk();
    desk.ok("backup desk.zip");
    let whole = fs::read(desk.path("desk.zip")).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 0xff;
    for damaged in [&whole[..whole.len() / 2], &flipped, b"product,version"] {
        desk.write("damaged.zip", damaged);
        desk.run(&["restore", "damaged.zip"]).fails_with("damaged.zip");
    }
    assert_eq!(desk.ok("brief").len(), 1);
    for database in ["", &"not a database".repeat(50)] {
        desk.write("home/desk.sqlite", database);
        desk.ok("restore desk.zip");
        assert_eq!(desk.ok("brief").len(), 1);
    }
}
