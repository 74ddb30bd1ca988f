//! `user`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use desk::Desk;
use serde_json::json;

use crate::output::{self, Printer, Stdout};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a person, and print the token that they sign in with
    Add {
        /// The name that their marks will carry
        name: String,
        /// The owner in the inventory whom they work for; their `handled` then covers only that owner's assets
        #[arg(long, value_name = "NAME")]
        owner: Option<String>,
    },
    /// Show the users
    List,
    /// End a user's token and sessions; their marks stay
    Remove {
        /// As `user list` shows it
        name: String,
    },
}

impl Command {
    /// Unless a format is asked for, the token stands alone on standard output, for a script to take.
    pub fn run(self, desk: &Desk, printer: &mut Printer, has_format: bool) -> Result<ExitCode> {
        match self {
            Self::Add { name, owner } => {
                let token = desk.add_user(&name, owner.as_deref())?;
                output::message(format_args!(
                    "{name} signs in with this token. Only its hash is kept, so it cannot be shown again."
                ));
                if let Some(owner) = owner.and_then(desk::filled)
                    && !desk.owners()?.iter().any(|known| desk::owner_key(known) == desk::owner_key(&owner))
                {
                    output::message(format_args!(
                        "warning: no asset has the owner {owner:?}, so {name} cannot handle any owner's stories yet"
                    ));
                }
                if has_format {
                    printer.print(&[json!({"name": name.trim(), "token": token})])?;
                } else {
                    writeln!(Stdout, "{token}")?;
                }
            }
            Self::List => printer.print(&desk.users()?)?,
            Self::Remove { name } => desk.remove_user(&name)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
