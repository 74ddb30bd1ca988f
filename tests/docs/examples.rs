//! The commands of the README and the guide run, and print what those pages show.

use std::fs;

use crate::common::{Sandbox, example};
use crate::pages;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in fs::read_dir(example("")).unwrap().map(Result::unwrap).filter(|it| it.path().is_file()) {
        sandbox.write(&format!("examples/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    sandbox
}

/// All that a command prints for a person.
fn run(sandbox: &Sandbox, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    let mut words: Vec<_> = words.iter().map(String::as_str).collect();
    if !words.contains(&"--format") {
        words.extend(["--format", "table"]);
    }
    let outcome = sandbox.run(&words).exits(0);
    outcome.stdout + &outcome.stderr
}

/// Lines wrap with the terminal, dates move on, and scores differ a little between processors.
fn lasting(text: &str) -> String {
    let is_score = |word: &str| word.parse().is_ok_and(|score: f32| word.contains('.') && score <= 1.0);
    let is_time = |word: &str| {
        let shape = word.trim_matches(['(', ')', ',', '.']).replace(|c: char| c.is_ascii_digit(), "0");
        shape == "0000-00-00" || shape == "00:00"
    };
    text.split_whitespace().filter(|word| !is_score(word) && !is_time(word)).collect()
}

/// A `…` stands for what the page leaves out.
fn assert_prints(sandbox: &Sandbox, line: &str, shown: &str) {
    let printed = run(sandbox, line);
    for part in shown.split(['\n', '…']) {
        assert!(
            lasting(&printed).contains(&lasting(part)),
            "`{line}` does not print\n{part}\nbut\n{printed}"
        );
    }
}

#[test]
fn the_first_command_prints_what_the_readme_shows() {
    let readme = pages::read("README.md");
    let line = readme.lines().find_map(|line| line.strip_prefix("cargo run --release -- ")).unwrap();
    let shown = readme.split("```text").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    assert_prints(&sandbox(), line, shown);
}

#[test]
fn each_command_of_the_readmes_table_succeeds() {
    let (sandbox, readme) = (sandbox(), pages::read("README.md"));
    let commands = readme.split('`').filter_map(|span| span.strip_prefix("threatsift "));
    // The server runs until it is stopped, and has tests of its own.
    let commands: Vec<_> = commands.filter(|command| !command.starts_with("serve")).collect();
    assert!(commands.len() > 8);
    commands.iter().for_each(|command| drop(run(&sandbox, command)));
    assert!(run(&sandbox, "classify --model model 'My password expired'").contains("account"));
}

#[test]
fn each_command_of_the_guide_prints_what_it_shows() {
    let (sandbox, guide) = (sandbox(), pages::read("docs/guide.md"));
    let blocks = guide.split("```console").skip(1).filter_map(|rest| rest.split("```").next());
    let commands: Vec<_> = blocks.flat_map(|block| block.split("\n$ threatsift ").skip(1)).collect();
    assert!(commands.len() > 10);
    for command in commands {
        let (line, shown) = command.split_once('\n').unwrap_or((command, ""));
        assert_prints(&sandbox, line, shown);
    }
}
