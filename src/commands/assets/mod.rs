//! `span-data`: training data for the Analyzer's span head.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::PathBuf;
use std::process::ExitCode;

use analyzer::SpanData;
use anyhow::{Context, Result};
use tables::{Format, Writer};

use crate::output::message;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make training data for the head that finds products and versions
    SpanData {
        /// The data folder, with products/{spans.train,spans.valid,cves.train} and text/filter.train
        #[arg(long, value_name = "DIR")]
        from: PathBuf,
        /// Where to write train.jsonl and valid.jsonl
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The most CVE descriptions to label from their records
        #[arg(long, value_name = "N", default_value_t = 20_000)]
        descriptions: u32,
    },
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let Self::SpanData { from, out, descriptions } = self;
        let data = SpanData::build(&from, descriptions as usize)?;
        for (name, examples) in [("train.jsonl", data.train), ("valid.jsonl", data.valid)] {
            let path = out.join(name);
            fs::create_dir_all(&out)
                .and_then(|()| File::create(&path))
                .and_then(|file| Writer::new(BufWriter::new(file), Format::JsonLines).write(&examples))
                .with_context(|| format!("cannot write {}", path.display()))?;
            message(format_args!("{}: {} rows", path.display(), examples.len()));
        }
        Ok(ExitCode::SUCCESS)
    }
}
