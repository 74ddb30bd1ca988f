//! Reads an inventory from a table, a package manager's output, a list of names, a scan or an SBOM.

mod aligned;
mod columns;
mod list;
mod nmap;
mod packages;
mod sbom;
mod systems;
mod table;

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use foldhash::HashMap;
use regex::Regex;
use tables::Input;

pub use columns::ColumnChoice;

use super::names::spelling::key;
use super::names::{Cpe, Purl};
use crate::{Asset, Error, Scheme, Version, identify};

const MAX_BYTES: usize = 256 << 20;
/// No product's name or version is this long, and work on a row is bounded by it.
const MAX_CELL_BYTES: usize = 1024;

/// The assets of a file, and what was wrong with its other rows.
#[derive(Debug, Default)]
pub struct Import {
    /// The assets, in the file's order. Rows that differ only in their host and count are one asset.
    pub assets: Vec<Asset>,
    /// Rows that were lost, or that will never give a definite answer. Show each to the user.
    pub problems: Vec<Problem>,
    /// What the file was read as, such as `a table` or `the output of dpkg -l`.
    pub format: &'static str,
    /// The columns that were taken from a table.
    pub columns: Vec<ColumnChoice>,
}

/// What is wrong with one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The file, the line and the cause.
    pub message: String,
    /// Whether the row gave no asset. Otherwise this is a warning.
    pub lost: bool,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl Import {
    /// Reads a file, or standard input for `-`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(Input::open(path)?)
    }

    /// Reads any of the formats, told apart by content. A file that is no inventory, or gives no asset, is an error.
    pub fn new(input: Input) -> Result<Self, Error> {
        Self::with_columns(input, &[])
    }

    /// Like [`Import::new`], but a table's fields are taken from the columns that the user names.
    pub fn with_columns(mut input: Input, named: &[ColumnChoice]) -> Result<Self, Error> {
        let name = input.name().clone();
        let is_binary = input.peek(2)?.starts_with(b"PK") || input.is_parquet()?;
        let bytes = if is_binary { input } else { input.decoded() }.read_all(MAX_BYTES)?;
        let mut import = Self::default();
        if is_binary || !import.read_text(&name, &as_shown(&bytes), named)? {
            import.read_table(&name, bytes, named)?;
        }
        import.merge_hosts();
        match import.problems.first() {
            _ if !import.assets.is_empty() => Ok(import),
            Some(first) => Err(Error::content("no row of the inventory can be read", first)),
            None => Err(Error::content(name, "the inventory lists no product")),
        }
    }

    /// What an import would report about an asset that someone has typed in.
    pub fn check(asset: &Asset) -> Vec<Problem> {
        let mut import = Self::default();
        import.add(asset.clone(), || "this asset".to_owned(), true);
        import.problems
    }

    /// How the file was read, in words: "a table, with product from `Software` and version from `Version`".
    pub fn describe(&self) -> String {
        let taken = self
            .columns
            .iter()
            .map(|column| format!("{} from `{}`", column.field, tables::printable(&column.header)));
        match taken.collect::<Vec<_>>().split_last() {
            None => self.format.to_owned(),
            Some((last, [])) => format!("{}, with {last}", self.format),
            Some((last, others)) => format!("{}, with {} and {last}", self.format, others.join(", ")),
        }
    }

    /// False if the text is in none of the formats that are not tables or plain lists.
    fn read_text(&mut self, name: &str, text: &str, named: &[ColumnChoice]) -> Result<bool, Error> {
        let refuse = |cause| Error::content(name, cause);
        let whole = match nmap::read(text).map_err(refuse)? {
            Some(services) => Some(("nmap's XML", "service", services)),
            None => sbom::read(text).map_err(refuse)?.map(|components| ("an SBOM", "component", components)),
        };
        if let Some((format, item, assets)) = whole {
            self.format = format;
            for (at, asset) in assets.into_iter().enumerate() {
                self.add(asset, || format!("{name}, {item} {}", at + 1), false);
            }
            return Ok(true);
        }
        if self.read_packages(name, text) {
            return Ok(true);
        }
        match aligned::to_tsv(text).or_else(|| table::wrapped_rows(text)) {
            Some(table) => self.read_table(name, table.into_bytes(), named).map(|()| true),
            None => Ok(false),
        }
    }

    fn report(&mut self, place: String, cause: impl fmt::Display, lost: bool) {
        self.problems.push(Problem { message: format!("{place}: {cause}"), lost });
    }

    fn add(&mut self, mut asset: Asset, place: impl Fn() -> String, typed_by_hand: bool) {
        let mut report = |cause: String, lost| self.report(place(), cause, lost);
        let cells =
            [Some(&asset.product), asset.vendor.as_ref(), asset.version.as_ref(), asset.platform.as_ref()];
        if cells.into_iter().flatten().any(|cell| cell.len() > MAX_CELL_BYTES) {
            return report(format!("a name or version is longer than {MAX_CELL_BYTES} bytes"), true);
        }
        let cpe = asset.cpe.as_deref().map(|cpe| Cpe::parse(cpe).ok_or(cpe));
        let purl = asset.purl.as_deref().map(|purl| Purl::parse(purl).ok_or(purl));
        if let Some(Err(cpe)) = cpe {
            report(format!("`{cpe}` is not a CPE name (cpe:2.3:a:vendor:product:…), and is not used"), false);
        }
        if let Some(Err(purl)) = purl {
            report(format!("`{purl}` is not a package URL (pkg:type/name@version), and is not used"), false);
        }
        if asset.product.is_empty() {
            let implied = purl.and_then(Result::ok).map(|purl| purl.full_name());
            asset.product = implied.or(cpe.and_then(Result::ok).map(|cpe| cpe.product)).unwrap_or_default();
        }
        if key(&asset.product).is_empty() {
            return report("the row has no product name".to_owned(), true);
        }
        asset.version = asset.installed_version();
        if let Some(version) = asset.version.as_ref().filter(|_| typed_by_hand) {
            if asset.version_was_number {
                let cause = "is stored as a number or date, so what was typed is lost (9.10 becomes 9.1)";
                report(
                    format!("the version {version} {cause}; format the column as text and type it again"),
                    false,
                );
            } else if !is_version(version)
                && !identify(&asset).versions.iter().any(|version| is_version(version))
            {
                report(format!("`{version}` is not one version, so this asset can only be `unknown`"), false);
            }
        }
        self.assets.push(asset);
    }

    /// An export lists a product once for each machine that has it.
    fn merge_hosts(&mut self) {
        if self.assets.iter().all(|asset| asset.hosts.is_empty()) {
            return;
        }
        let mut places: HashMap<Asset, usize> = HashMap::default();
        let mut merged: Vec<(Asset, u64)> = Vec::new();
        for mut asset in std::mem::take(&mut self.assets) {
            let installs = asset.installs();
            let (hosts, count) = (std::mem::take(&mut asset.hosts), asset.count.take());
            let place = *places.entry(asset).or_insert_with_key(|asset| {
                merged.push((asset.clone(), 0));
                merged.len() - 1
            });
            let (asset, total) = &mut merged[place];
            *total = total.saturating_add(count.unwrap_or(installs));
            asset.count = asset.count.or(count);
            asset.hosts.extend(hosts);
        }
        for (mut asset, total) in merged {
            asset.hosts.sort_unstable();
            asset.hosts.dedup();
            asset.count = asset.count.and(Some(total));
            self.assets.push(asset);
        }
    }
}

/// A command's output as a terminal shows it: in lines, and without the codes that colour it.
fn as_shown(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = String::from_utf8_lossy(bytes);
    if text.contains('\u{1b}') {
        text = Regex::new(r"\x1b\[[\d;]*[mK]")
            .expect("the pattern is valid")
            .replace_all(&text, "")
            .into_owned()
            .into();
    }
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
}

fn is_version(text: &str) -> bool {
    text.split('.').all(|part| part.parse::<u32>().is_ok())
        || Version::parse(text, Scheme::default()).is_some()
}
