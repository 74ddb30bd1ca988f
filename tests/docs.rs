//! The commands of the README and the tutorial work as they show them, and the reference is the program's own help.

mod common;

use std::fs;

use common::{Sandbox, example};

const README: &str = include_str!("../README.md");

fn run(sandbox: &Sandbox, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    sandbox.run(&words.iter().map(String::as_str).collect::<Vec<_>>()).exits(0).stdout
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in fs::read_dir(example("")).unwrap().map(Result::unwrap) {
        sandbox.write(&format!("examples/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    sandbox
}

#[test]
fn the_first_command_prints_what_the_readme_shows() {
    let line = README.lines().find_map(|line| line.strip_prefix("cargo run --release -- ")).unwrap();
    let printed = run(&sandbox(), &format!("{line} --format table"));
    // Lines wrap with the terminal, and a score's last digit may differ between processors.
    let words = |text: &str| {
        text.split_whitespace().filter(|word| !word.starts_with("0.") && *word != "1.00").collect::<String>()
    };
    let shown = README.split("```text").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    for part in shown.split('…') {
        assert!(words(&printed).contains(&words(part)), "{part} is not in {printed}");
    }
}

#[test]
fn each_command_of_the_table_succeeds() {
    let sandbox = sandbox();
    let commands = README.split('`').filter_map(|span| span.strip_prefix("threatsift "));
    // The server runs until it is stopped, and has tests of its own.
    let commands: Vec<_> = commands.filter(|command| !command.starts_with("serve")).collect();
    assert!(commands.len() > 8);
    commands.iter().for_each(|command| drop(run(&sandbox, command)));
    assert!(run(&sandbox, "classify --model model 'My password expired'").contains(r#""label":"account""#));
}

#[test]
fn each_command_of_the_guide_succeeds() {
    let sandbox = sandbox();
    let blocks = include_str!("../docs/guide.md").split("```console").skip(1);
    let lines = blocks.flat_map(|block| block.split("```").next().unwrap().lines());
    let commands: Vec<_> = lines.filter_map(|line| line.strip_prefix("$ threatsift ")).collect();
    assert!(commands.len() > 10);
    commands.iter().for_each(|command| drop(run(&sandbox, command)));
}

/// With `UPDATE_DOCS=1`, the page is written instead.
#[test]
fn the_reference_is_the_programs_help() {
    let mut page =
        "# Commands\n\nThis page is `-h`, for every command; `--help` says more. To write it again, run \
                    `UPDATE_DOCS=1 cargo test --test docs`.\n"
            .to_owned();
    describe(&Sandbox::new(), &[], &mut page);
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "run `UPDATE_DOCS=1 cargo test --test docs`");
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
