//! `threatsift url`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use links::{Extras, Judgement, Link, defang};
use serde_json::{Value, json};

use super::options::{FailOn, JudgeOptions};
use crate::global::Global;
use crate::input;
use crate::output::Printer;

#[derive(clap::Args)]
pub struct Args {
    /// URLs or hosts, defanged or not
    #[arg(value_name = "URL")]
    urls: Vec<String>,

    /// A list of URLs, or a table with the column `url`; - is standard input
    #[arg(long, short, value_name = "FILE")]
    input: Option<PathBuf>,

    /// What to ask; phishing is always answered
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    task: Vec<Task>,

    /// Choose the topic among these only
    #[arg(long, value_delimiter = ',', value_name = "TOPIC")]
    topics: Vec<String>,

    /// Add the parts of each URL that moved the model
    #[arg(long)]
    explain: bool,

    #[command(flatten)]
    fail_on: FailOn,

    #[command(flatten)]
    judge: JudgeOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Task {
    Phishing,
    #[value(alias = "ads")]
    Ad,
    Topic,
}

impl Args {
    pub fn run(mut self, global: &Global) -> Result<ExitCode> {
        let mut judge = self.judge.open(global)?;
        judge.limit_topics(&self.topics)?;
        let implied = if self.task.is_empty() { judge.users_extras() } else { Extras::default() };
        let extras = Extras {
            ad: self.task.contains(&Task::Ad) || implied.ad,
            topic: self.task.contains(&Task::Topic) || implied.topic || !self.topics.is_empty(),
            explanation: self.explain,
        };
        let asked = [("ad", extras.ad), ("topic", extras.topic), ("explanation", extras.explanation)];
        let fields: Vec<_> = asked.into_iter().filter(|(_, asked)| *asked).map(|(name, _)| name).collect();
        let mut printer = Printer::new(global.format).optional_fields(&fields);
        let code = input::for_each_batch(self.urls, self.input.as_deref(), input::URL, |urls| {
            let results = judge.judge_with(&urls.into_iter().map(Link::from).collect::<Vec<_>>(), extras);
            results.iter().for_each(|result| self.fail_on.note(result.verdict));
            Ok(printer.print_with(&results, |result| for_people(result, extras))?)
        })?;
        Ok(if code == ExitCode::SUCCESS { self.fail_on.exit_code() } else { code })
    }
}

fn for_people(result: &Judgement, extras: Extras) -> Value {
    let mut row = json!({"verdict": result.verdict, "phishing": result.phishing});
    if extras.ad {
        row["ad"] = json!(result.ad);
    }
    if extras.topic {
        row["topic"] = json!(result.topic);
    }
    row["url"] = json!(defang(result.url.as_ref().unwrap_or(&result.input)));
    row["reasons"] = json!(result.reasons);
    if extras.explanation {
        let parts =
            result.explanation.iter().flatten().map(|word| format!("{} {:+.1}", word.part, word.weight));
        row["moved_by"] = parts.collect();
    }
    row
}
