//! `asset`.

use std::path::PathBuf;
use std::process::ExitCode;

use analyzer::{Asset, ColumnChoice, Criticality, Import, Summary, identify};
use anyhow::{Result, bail};
use desk::{AssetChange, AssetEdit, AssetStatus, Desk, InventoryChange, filled, first_few};
use serde_json::{Value, json};
use tables::Input;

use super::author::Author;
use super::exit_code;
use crate::output::{self, Printer, counted};

const NEAREST: usize = 5;

#[derive(clap::Args)]
pub struct Command {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    author: Author,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Replace the inventory with a table, a list of packages or names, a scan or an SBOM
    Import(ImportFiles),
    /// Add one asset
    Add {
        /// Its name
        product: String,
        /// The version that you run
        #[arg(id = "installed", value_name = "VERSION", default_value = "", hide_default_value = true)]
        version: String,
        #[command(flatten)]
        details: Details,
    },
    /// Change one asset, which keeps its id and its marks; an empty value clears a field
    Set {
        /// As `asset list` shows it
        id: i64,
        /// Its name
        #[arg(long)]
        product: Option<String>,
        /// The version that you run
        #[arg(long = "version", id = "installed", value_name = "VERSION")]
        version: Option<String>,
        #[command(flatten)]
        details: Details,
    },
    /// Show each asset, what it was taken for, and how many flaws it has or may have
    List {
        /// Only those that were not recognised
        #[arg(long)]
        unrecognised: bool,
    },
    /// Say which known product an asset is; without a name, show the nearest ones
    Match {
        /// As `asset list` shows it; other assets of the same name and vendor follow
        id: i64,
        /// Such as fortinet:fortios or "FortiOS"; `none` goes by its own spelling, and `auto` takes a correction back
        #[arg(id = "known", value_name = "PRODUCT")]
        product: Option<String>,
    },
    /// Remove assets
    Remove {
        /// As `asset list` shows them
        #[arg(required = true, value_name = "ID")]
        ids: Vec<i64>,
    },
    /// Take back the latest import or other change
    Undo,
}

#[derive(clap::Args)]
struct ImportFiles {
    /// Several files make one inventory
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Keep the assets that are there, and add these
    #[arg(long)]
    add: bool,
    /// Show what would be added, changed and removed, and change nothing
    #[arg(long, visible_alias = "dry-run")]
    preview: bool,
    /// Take a field from the column with this header, such as "version=Software Version"
    #[arg(long, value_name = "FIELD=HEADER")]
    column: Vec<ColumnChoice>,
}

#[derive(clap::Args)]
struct Details {
    /// Who makes it
    #[arg(long)]
    vendor: Option<String>,
    /// Who looks after it
    #[arg(long)]
    owner: Option<String>,
    /// The machines that run it
    #[arg(long = "host", value_name = "NAME", value_delimiter = ',')]
    hosts: Option<Vec<String>>,
    /// What it runs on, such as linux
    #[arg(long)]
    platform: Option<String>,
    /// How much it matters: low, medium, high or critical
    #[arg(long, value_name = "LEVEL")]
    criticality: Option<Criticality>,
    /// Whether it can be reached from the internet
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    internet_facing: Option<bool>,
}

impl Details {
    fn on(self, asset: Asset) -> Asset {
        let hosts = self.hosts.map(|hosts| hosts.into_iter().filter_map(filled).collect());
        Asset {
            vendor: self.vendor.map_or(asset.vendor, filled),
            owner: self.owner.map_or(asset.owner, filled),
            platform: self.platform.map_or(asset.platform, filled),
            count: asset.count.filter(|_| hosts.is_none()),
            hosts: hosts.unwrap_or(asset.hosts),
            criticality: self.criticality.or(asset.criticality),
            internet_facing: self.internet_facing.or(asset.internet_facing),
            ..asset
        }
    }
}

impl Command {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        let author = self.author.name();
        let edit = |edit| apply(desk, edit, author.as_deref());
        match self.action {
            Action::Import(files) => return files.run(desk, printer, edit),
            Action::Add { product, version, details } => {
                let asset = details.on(Asset::new(&product, &version));
                edit(AssetEdit::Add(vec![asset.clone()]))?;
                summarise_one(desk, &asset)?;
            }
            Action::Set { id, product, version, details } => {
                let old = desk.asset(id)?.asset;
                let (product, version) =
                    (product.unwrap_or(old.product), version.map_or(old.version, filled));
                // The desk keeps a correction for as long as the name stays.
                let asset = details.on(Asset { product, version, match_as: None, ..old });
                edit(AssetEdit::Replace(id, asset.into()))?;
                summarise_one(desk, &desk.asset(id)?.asset)?;
            }
            Action::Match { id, product: None } => {
                let nearest = desk.asset(id)?.nearest(NEAREST);
                printer.print(&Vec::from_iter(nearest.iter().map(|product| json!({"product": product}))))?;
            }
            Action::Match { id, product: Some(product) } => {
                edit(AssetEdit::Match(id, Some(product).filter(|name| !name.eq_ignore_ascii_case("auto"))))?;
                printer.print_with(&[desk.asset(id)?], for_people)?;
            }
            Action::Remove { ids } => edit(AssetEdit::Remove(ids))?,
            Action::Undo => edit(AssetEdit::Undo)?,
            Action::List { unrecognised } => {
                let mut assets = desk.assets()?;
                assets.retain(|status| !unrecognised || status.matched.is_empty());
                printer.print_with(&assets, for_people)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn for_people(status: &AssetStatus) -> Value {
    let Asset { product, version, owner, hosts, .. } = &status.asset;
    // A zero would read as clean.
    let count = |count: usize| if count == 0 && !status.is_covered() { json!("?") } else { json!(count) };
    let matched = if status.matched.is_empty() { "not recognised".into() } else { status.matched.join(", ") };
    let ended = status.end_of_life.iter().map(|date| format!("end of life: {date}"));
    let notes: Vec<String> =
        ended.chain(status.missing_source.iter().map(|source| format!("needs {source}"))).collect();
    json!({
        "id": status.id, "product": product, "version": version, "owner": owner,
        "hosts": first_few(hosts, 2, "hosts").join(", "), "matched": matched,
        "affected": count(status.affected), "unknown": count(status.unknown), "note": notes.join("; "),
    })
}

impl ImportFiles {
    fn run(
        self,
        desk: &Desk,
        printer: &mut Printer,
        edit: impl Fn(AssetEdit) -> Result<()>,
    ) -> Result<ExitCode> {
        let (mut all, mut any_lost) = (Vec::new(), false);
        for file in &self.files {
            let import = Import::with_columns(Input::open(file)?, &self.column)?;
            for problem in &import.problems {
                output::message(format_args!(
                    "{}: {problem}",
                    if problem.lost { "error" } else { "warning" }
                ));
                any_lost |= problem.lost;
            }
            if import.assets.is_empty() {
                bail!("{} names no asset; the inventory is as it was", file.display());
            }
            output::message(format_args!("Read {} as {}.", file.display(), import.describe()));
            all.extend(import.assets);
        }
        // An asset whose row cannot be read today must not drop out of sight.
        let change = if self.add || any_lost { AssetEdit::Add(all) } else { AssetEdit::ReplaceAll(all) };
        if self.preview {
            preview(desk, change, printer)?;
        } else {
            edit(change)?;
            summarise(desk, desk.inventory_summary()?)?;
        }
        if any_lost && !self.add {
            output::message(
                "No asset was removed, since some rows could not be read. Mend them and import again.",
            );
        }
        Ok(exit_code(any_lost))
    }
}

fn preview(desk: &Desk, edit: AssetEdit, printer: &mut Printer) -> Result<()> {
    let preview = desk.preview(edit)?;
    let row = |change: &AssetChange| {
        let Asset { product, version, owner, .. } = change.asset()?;
        Some(json!({
            "change": change.kind(), "id": change.id, "product": product, "version": version, "owner": owner,
            "difference": change.differences().join("; "),
        }))
    };
    printer.print(&Vec::from_iter(preview.changes.iter().filter_map(row)))?;
    let [added, changed, removed] = ["added", "changed", "removed"].map(|kind| preview.count(kind));
    output::message(format_args!(
        "Nothing was changed. The import would add {added}, change {changed} and remove {removed}."
    ));
    summarise(desk, preview.summary())
}

fn apply(desk: &Desk, edit: AssetEdit, author: Option<&str>) -> Result<()> {
    let InventoryChange { assets, added, changed, removed, .. } = desk.edit_assets_as(edit, author, None)?;
    let assets = counted(assets as usize, "asset");
    output::message(format_args!(
        "The inventory has {assets} ({added} added, {changed} changed, {removed} removed)."
    ));
    let plan = desk.plan_summary()?;
    if plan.assets > 0 {
        output::message(plan);
    }
    Ok(())
}

fn summarise_one(desk: &Desk, asset: &Asset) -> Result<()> {
    summarise(desk, Summary::of([(asset, &identify(asset))], &desk::today()))
}

/// Says which assets were not recognised or are past their end of life, and which sources they lack.
fn summarise(desk: &Desk, summary: Summary) -> Result<()> {
    if summary.assets == 0 {
        return Ok(());
    }
    output::message(&summary);
    let missing = desk.not_collected(summary.sources)?;
    if !missing.is_empty() {
        let quoted =
            missing.iter().map(|name| if name.contains(' ') { format!("'{name}'") } else { name.clone() });
        let names = quoted.collect::<Vec<_>>().join(" ");
        output::message(format_args!(
            "warning: some packages' advisories are not collected; run: threatsift source add {names}"
        ));
    }
    Ok(())
}
