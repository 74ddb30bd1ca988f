//! docs/commands.md is the program's own help.

use crate::common::Sandbox;
use crate::pages;

#[test]
fn the_page_is_the_programs_help() {
    let mut page = String::new();
    describe(&Sandbox::new(), &[], &mut page);
    pages::assert_ends_with("docs/commands.md", &page);
}

fn describe(sandbox: &Sandbox, command: &[&str], page: &mut String) {
    let help =
        sandbox.command(command).arg("-h").env("COLUMNS", "110").env_remove("THREATSIFT_HOME").output();
    let help = String::from_utf8(help.unwrap().stdout).unwrap();
    let is_top = command.is_empty();
    let sections =
        help.trim_end().split("\n\n").filter(|section| is_top || !section.starts_with("Options of every"));
    let sections: Vec<&str> = sections.collect();
    let name = [&["threatsift"], command].concat().join(" ");
    *page += &format!("\n## {name}\n\n```text\n{}\n```\n", sections.join("\n\n"));

    let lists_commands = |section: &&&str| match is_top {
        true => !["Options", "Examples"].iter().any(|heading| section.starts_with(heading)),
        false => section.starts_with("Commands:"),
    };
    let lines = sections.iter().filter(lists_commands).flat_map(|section| section.lines());
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for child in names.filter(|name| !name.is_empty() && *name != "help") {
        describe(sandbox, &[command, &[child]].concat(), page);
    }
}
