//! Prepares the built-in models' training data. The recipes in `models/` call it.

mod order;
mod output;
mod spans;
mod urls;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Make the URL model's training files, and the list of known sites
    UrlData(Folders),
    /// Give the URL model its first stage
    UrlNetwork {
        /// The model to learn from
        #[arg(long, value_name = "DIR")]
        teacher: PathBuf,
        /// The folder that `url_update.py network-rows` wrote
        #[arg(long, value_name = "DIR")]
        rows: PathBuf,
        /// The folder for the model
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Make the filter of established hosts
    EstablishedHosts(Folders),
    /// Make training data for the head that finds products and versions
    SpanData {
        #[command(flatten)]
        folders: Folders,
        /// The most CVE descriptions to label from their records
        #[arg(long, value_name = "N", default_value_t = 20_000)]
        descriptions: usize,
    },
}

#[derive(clap::Args)]
struct Folders {
    /// The folder of public data that models/DATA.md describes
    #[arg(long, value_name = "DIR")]
    from: PathBuf,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::UrlData(folders) => urls::prepare(&folders.from, &folders.out),
        Command::UrlNetwork { teacher, rows, out } => urls::network::distil(&teacher, &rows, &out),
        Command::EstablishedHosts(folders) => urls::write_established(&folders.from, &folders.out),
        Command::SpanData { folders, descriptions } => {
            spans::prepare(&folders.from, &folders.out, descriptions)
        }
    }
}
