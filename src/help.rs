//! The layout of `--help`: commands grouped by job, the options that each really takes, and examples.

use clap::{Arg, Command, CommandFactory, Subcommand};

use crate::Cli;
use crate::commands::{check, desk, models};

/// A command shows the first of these that start with its name.
const EXAMPLES: &str = include_str!("examples.txt");
const SHOWN: usize = 4;

/// The commands that take `--model`, and what it is to them.
const MODEL_HELP: [(&[&str], &str); 5] = [
    (
        &["scan", "text", "collect", "serve"],
        "A filter's folder [default: your desk's, or the built-in filter]",
    ),
    (&["url", "sweep", "squid"], "A URL model's folder [default: your desk's, or the built-in model]"),
    (&["eval", "similarity"], "A model's folder [default: the built-in model]"),
    (
        &["classify", "embed", "calibrate"],
        "A folder, a Hugging Face name, or the built-in `url`, `url-encoder` or `text`",
    ),
    (&["nearest", "curve"], "A Doc2Vec model's folder"),
];
/// The commands that run an encoder, beside those above.
const ALSO_ON_A_DEVICE: [&str; 5] = ["train", "distill", "pretrain", "retrain", "check"];

/// The whole command line.
pub fn command() -> Command {
    let command = Cli::command();
    let option = |id: &str| command.get_arguments().find(|option| option.get_id() == id).cloned();
    let [model, device] = ["model", "device"].map(|id| option(id).expect("it is global").hide(false));
    let command = command.mut_subcommands(|child| show_options(child, &model, &device));
    add_examples(group_commands(command), "")
}

fn group_commands(command: Command) -> Command {
    type Holds = fn(&str) -> bool;
    let groups: [(&str, Holds); 4] = [
        ("Check files, links and logs", check::Command::has_subcommand),
        ("Run a desk", desk::Command::has_subcommand),
        ("Train and measure models", models::Command::has_subcommand),
        ("Other", |name| name == "completions"),
    ];
    let (heading, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let mut list = String::new();
    for (title, holds) in groups {
        list += &format!("{heading}{title}:{heading:#}\n");
        for child in command.get_subcommands().filter(|child| holds(child.get_name())) {
            let (name, about) = (child.get_name(), child.get_about().unwrap_or_default());
            list += &format!("  {literal}{name:<13}{literal:#}{about}\n");
        }
        list += "\n";
    }
    let options = format!("{heading}Options of every command:{heading:#}\n{{options}}");
    command
        .help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{options}{{after-help}}"))
}

/// Every command accepts `--model` and `--device`, but only those that use them show them.
fn show_options(mut command: Command, model: &Arg, device: &Arg) -> Command {
    let name = command.get_name().to_owned();
    let model_help = MODEL_HELP.iter().find(|(names, _)| names.contains(&name.as_str()));
    if let Some((_, help)) = model_help {
        command = command.arg(model.clone().help(help).help_heading("The model"));
    }
    if name != "doc2vec" {
        if model_help.is_some() || ALSO_ON_A_DEVICE.contains(&name.as_str()) {
            command = command.arg(device.clone().help_heading("The model"));
        }
        return command.mut_subcommands(|child| show_options(child, model, device));
    }
    command.mut_subcommands(|child| show_options(child, model, &device.clone().hide(true)))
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
    use clap::Parser;

    use super::*;

    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        let mut commands = vec![command()];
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
