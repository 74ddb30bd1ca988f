//! `export`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use desk::{Desk, ExportFilter};

use super::TierName;
use crate::output::{self, Format};

#[derive(clap::Args)]
pub struct Export {
    /// What to write [default: jsonl, or csv with --format csv]
    #[arg(ignore_case = true)]
    form: Option<Form>,
    /// The file to write; for a MISP feed, the folder [default: standard output]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Only stories with news in this many days
    #[arg(long, value_name = "N")]
    days: Option<u32>,
    /// Only this tier and those above; the choice itself tells a reader something of what you run
    #[arg(long, value_name = "TIER")]
    from: Option<TierName>,
    /// Only the latest so many stories
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Say what each story means for your assets, by name and version
    #[arg(long)]
    name_assets: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Form {
    Jsonl,
    Csv,
    Atom,
    Stix,
    Misp,
}

impl Export {
    pub fn run(self, desk: &Desk, format: Option<Format>) -> Result<ExitCode> {
        let Self { form, out, days, from, limit, name_assets } = self;
        let export = desk.export(ExportFilter { days, from: from.map(Into::into), limit, name_assets })?;
        let open = || -> Result<BufWriter<Box<dyn Write>>> {
            Ok(BufWriter::new(match &out {
                Some(path) => {
                    Box::new(File::create(path).with_context(|| format!("cannot write {}", path.display()))?)
                }
                None => Box::new(io::stdout().lock()),
            }))
        };
        match form.unwrap_or(if format == Some(Format::Csv) { Form::Csv } else { Form::Jsonl }) {
            Form::Jsonl => export.rows(tables::Format::JsonLines, open()?)?,
            Form::Csv => export.rows(tables::Format::Csv, open()?)?,
            Form::Atom => export.atom(open()?)?,
            Form::Stix => export.stix(open()?)?,
            Form::Misp => {
                export.misp(out.as_deref().context("a MISP feed is a folder: name it with --out")?)?
            }
        }
        if let Some(path) = out {
            output::message(format_args!("Stories exported to {}: {}.", path.display(), export.stories()));
        }
        Ok(ExitCode::SUCCESS)
    }
}
