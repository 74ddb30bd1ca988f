pub mod options;
mod squid;
mod sweep;
mod url;
mod url_data;

use std::process::ExitCode;

use anyhow::Result;

use crate::global::Global;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Judge links: phishing, and on request ad or topic
    Url(url::Args),
    /// Find the worst sites in proxy, DNS and TLS logs
    Sweep(sweep::Args),
    /// Answer Squid as an external ACL helper
    Squid(squid::Args),
    /// Make the built-in URL model's training files from a folder of public data
    #[command(display_order = 900)]
    UrlData(url_data::Args),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Self::Url(args) => args.run(global),
            Self::Sweep(args) => args.run(global),
            Self::Squid(args) => args.run(global),
            Self::UrlData(args) => args.run(global),
        }
    }
}
