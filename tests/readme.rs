//! The README's commands work as it shows them.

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
