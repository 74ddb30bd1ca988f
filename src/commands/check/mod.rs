//! The commands that check files, texts, links and logs. They work without a desk, and use its settings if there is one.

mod card;
mod options;
mod report;
mod scan;
mod squid;
mod sweep;
mod text;
mod url;

use std::process::ExitCode;

use anyhow::Result;

use crate::global::Global;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sort documents into security and other, check them against your products, and judge their links
    Scan(scan::Scan),
    /// Tell whether each text is about security
    Text(text::Text),
    /// Judge links: phishing, and on request ad or topic
    Url(url::Args),
    /// Find the worst sites in proxy, DNS and TLS logs
    Sweep(sweep::Args),
    /// Answer Squid as an external ACL helper
    Squid(squid::Args),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Scan(command) => command.run(global),
            Self::Text(command) => command.run(global),
            Self::Url(command) => command.run(global),
            Self::Sweep(command) => command.run(global),
            Self::Squid(command) => command.run(global),
        }
    }
}
