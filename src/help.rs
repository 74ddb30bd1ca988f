//! The examples at the end of each `--help`.

use clap::Command;

/// A command shows the first of these that start with its name.
const EXAMPLES: &str = include_str!("examples.txt");
const SHOWN: usize = 4;

pub fn with_examples(command: Command) -> Command {
    add_examples(command, "")
}

fn add_examples(command: Command, parents: &str) -> Command {
    let name = format!("{parents}{} ", command.get_name());
    let own = EXAMPLES.lines().filter(|line| line.starts_with(&name) || *line == name.trim_end()).take(SHOWN);
    let note = command.get_after_help().map(|note| format!("{note}\n\n")).unwrap_or_default();
    let text = own.fold(format!("{note}Examples:"), |text, line| format!("{text}\n  {line}"));
    command.after_help(text).mut_subcommands(|child| add_examples(child, &name))
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::*;
    use crate::Cli;

    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        let mut commands = vec![with_examples(Cli::command())];
        while let Some(command) = commands.pop() {
            let help = command.get_after_help().unwrap().to_string();
            assert!(help.contains("  threatsift "), "{} has no example", command.get_name());
            commands.extend(command.get_subcommands().cloned());
        }
        for line in EXAMPLES.lines() {
            let words = shlex::split(line.split(" > ").next().unwrap()).unwrap();
            Cli::try_parse_from(words).map(drop).unwrap_or_else(|error| panic!("{line}: {error}"));
        }
    }
}
