//! `export`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use desk::{Desk, ExportFilter, OutputFile};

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
        let write = |form, out: &mut dyn Write| match form {
            Form::Csv => export.rows(tables::Format::Csv, out),
            Form::Atom => export.atom(out),
            Form::Stix => export.stix(out),
            _ => export.rows(tables::Format::JsonLines, out),
        };
        let form = form.unwrap_or(if format == Some(Format::Csv) { Form::Csv } else { Form::Jsonl });
        let Some(path) = out else {
            ensure!(form != Form::Misp, "a MISP feed is a folder: name it with --out");
            let mut out = BufWriter::new(io::stdout().lock());
            write(form, &mut out)?;
            out.flush()?;
            return Ok(ExitCode::SUCCESS);
        };
        let stories = if form == Form::Misp {
            export.misp(&path)?
        } else {
            let mut file = OutputFile::create(&path)?;
            let stories =
                write(form, &mut file).with_context(|| format!("{} is left as it was", path.display()))?;
            file.finish()?;
            stories
        };
        output::message(format_args!("Stories exported to {}: {stories}.", path.display()));
        Ok(ExitCode::SUCCESS)
    }
}
