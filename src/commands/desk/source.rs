//! `source`.

use std::process::ExitCode;

use anyhow::Result;
use desk::{Desk, Label, SourceOptions};
use serde_json::json;

use super::exit_code;
use crate::output::{self, Printer};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add feeds, files, folders or services, or every feed of an OPML file
    Add {
        /// A URL, a path, or one of: nvd, kev, epss, osv:ECOSYSTEM, csaf:DOMAIN, hackernews, stackexchange:SITE,
        /// reddit:SUBREDDIT, mastodon:TAG@https://SERVER
        #[arg(required = true, value_name = "URL|FILE")]
        addresses: Vec<String>,
        /// The name to show [default: the host, the service, or the name of the file or folder]
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        options: Options,
    },
    /// Show each source and its health
    List,
    /// Change a source's name, its address, or how it is treated
    Set {
        /// Its name or address
        source: String,
        /// A new name
        #[arg(long)]
        name: Option<String>,
        /// A new address; the documents collected so far stay with the source
        #[arg(long, value_name = "URL|FILE")]
        address: Option<String>,
        #[command(flatten)]
        options: Options,
    },
    /// Stop collecting a source; its documents stay
    Remove {
        /// Its name or address
        name: String,
    },
}

#[derive(clap::Args)]
pub struct Options {
    /// Train the filter on all its documents, as this
    #[arg(long)]
    label: Option<LabelName>,
    /// Let its documents about your assets train the filter, and its posts name indicators
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    trusted: Option<bool>,
    /// Keep its documents out of stories, and so out of briefs, exports and alerts; for your own documents, or a noisy source
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    private: Option<bool>,
    /// Let its mail and local documents leave the desk in exports and alerts, as feeds and advisories do
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    shared: Option<bool>,
    /// Fetch each item's whole article, from the feed's own site only
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    full_text: Option<bool>,
    /// How far back a service's first collection looks
    #[arg(long, value_name = "N")]
    days: Option<u32>,
    /// Leave it out of collections
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    paused: Option<bool>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LabelName {
    Security,
    Other,
    None,
}

impl Options {
    fn over(&self, old: SourceOptions) -> SourceOptions {
        SourceOptions {
            label: self.label.map_or(old.label, |name| match name {
                LabelName::Security => Some(Label::Security),
                LabelName::Other => Some(Label::Other),
                LabelName::None => None,
            }),
            trusted: self.trusted.unwrap_or(old.trusted),
            private: self.private.unwrap_or(old.private),
            shared: self.shared.unwrap_or(old.shared),
            full_text: self.full_text.unwrap_or(old.full_text),
            days: self.days.or(old.days),
            paused: self.paused.unwrap_or(old.paused),
        }
    }
}

impl Command {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        match self {
            Self::Add { addresses, name, options } => {
                let mut has_left_out = false;
                for address in addresses {
                    let added =
                        desk.add_source(&address, name.as_deref(), options.over(SourceOptions::default()))?;
                    added
                        .problems
                        .iter()
                        .for_each(|problem| output::message(format_args!("error: {problem}")));
                    let advice = if added.names.is_empty() { " `source set` changes a source." } else { "" };
                    output::message(format_args!("{}{advice}", added.describe()));
                    has_left_out |= !added.problems.is_empty();
                }
                return Ok(exit_code(has_left_out));
            }
            Self::List => printer.print_with(&desk.sources()?, |source| {
                json!({
                    "name": source.name, "health": source.health, "documents": source.documents,
                    "collected": source.last_success.map(|time| time.strftime("%Y-%m-%d %H:%M").to_string()),
                    "label": source.options.label, "problem": source.problem,
                })
            })?,
            Self::Set { source, name, address, options } => {
                let changed = desk.change_source(&source, |source| {
                    source.name = name.unwrap_or(source.name.clone());
                    source.address = address.unwrap_or(source.address.clone());
                    source.options = options.over(source.options);
                })?;
                output::message(changed.describe());
            }
            Self::Remove { name } => {
                output::message(format_args!("Removed {}. Its documents stay.", desk.remove_source(&name)?));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
