//! `asset`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use analyzer::{Asset, Import};
use anyhow::{Result, bail};
use desk::{AssetEdit, Desk, InventoryChange};
use serde_json::json;

use super::{counted, exit_code};
use crate::output::{self, Printer};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Replace the inventory with a CSV, TSV or xlsx file, a list of names, or an SBOM, and re-check history
    Import {
        /// Several files make one inventory
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Keep the assets that are there, and add these
        #[arg(long)]
        add: bool,
    },
    /// Add one asset
    Add {
        /// Its name
        product: String,
        /// The version that you run
        #[arg(id = "installed", value_name = "VERSION", default_value = "", hide_default_value = true)]
        version: String,
        /// Who makes it
        #[arg(long)]
        vendor: Option<String>,
        /// Who looks after it
        #[arg(long)]
        owner: Option<String>,
    },
    /// Show each asset, with the open stories that affect it or may
    List,
    /// Remove assets
    Remove {
        /// As `asset list` shows them
        #[arg(required = true, value_name = "ID")]
        ids: Vec<i64>,
    },
}

impl Command {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        match self {
            Self::Import { files, add } => return import(desk, &files, add),
            Self::Add { product, version, vendor, owner } => {
                edit(desk, AssetEdit::Add(vec![Asset { vendor, owner, ..Asset::new(&product, &version) }]))?;
            }
            Self::Remove { ids } => edit(desk, AssetEdit::Remove(ids))?,
            Self::List => printer.print_with(&desk.assets()?, |status| {
                let Asset { product, vendor, version, owner, .. } = &status.asset;
                json!({
                    "id": status.id, "product": product, "version": version, "vendor": vendor, "owner": owner,
                    "affected": status.affected, "unknown": status.unknown,
                })
            })?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn import(desk: &Desk, files: &[PathBuf], add: bool) -> Result<ExitCode> {
    let (mut all, mut any_lost) = (Vec::new(), false);
    for file in files {
        let Import { assets, problems, .. } = Import::open(Path::new(file))?;
        for problem in problems {
            output::message(format_args!("{}: {problem}", if problem.lost { "error" } else { "warning" }));
            any_lost |= problem.lost;
        }
        if assets.is_empty() {
            bail!("{} names no asset; the inventory is as it was", file.display());
        }
        all.extend(assets);
    }
    // An asset whose row cannot be read today must not drop out of sight.
    let keep_old = add || any_lost;
    edit(desk, if keep_old { AssetEdit::Add(all) } else { AssetEdit::ReplaceAll(all) })?;
    if any_lost && !add {
        output::message(
            "No asset was removed, since some rows could not be read. Mend them and import again.",
        );
    }
    Ok(exit_code(any_lost))
}

fn edit(desk: &Desk, edit: AssetEdit) -> Result<()> {
    let InventoryChange { assets, added, removed, documents_changed } = desk.edit_assets(edit)?;
    output::message(format_args!(
        "The inventory has {} ({added} added, {removed} removed). The findings of {} changed.",
        counted(assets as usize, "asset"),
        counted(documents_changed, "stored document"),
    ));
    Ok(())
}
