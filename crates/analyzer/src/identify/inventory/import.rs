//! Reads an inventory from a table, a list of names or an SBOM.

use std::fmt;
use std::path::Path;

use tables::{Column, Input, Row, Rows};

use super::sbom;
use crate::identify::asset::filled;
use crate::identify::names::{Cpe, Purl, key};
use crate::matching::exposure::Installed;
use crate::read::text::starts_numeric;
use crate::{Asset, Error};

const MAX_BYTES: usize = 256 << 20;
const VERSION: usize = 2;
const COLUMNS: [Column; 7] = [
    Column::required("product")
        .aliases(&[
            "product name",
            "software",
            "software name",
            "application",
            "application name",
            "app",
            "package",
            "package name",
            "component",
            "display name",
            "name",
            "products",
            "produkt",
            "produit",
            "producto",
        ])
        .or_lines(),
    Column::optional("vendor").aliases(&[
        "vendor name",
        "publisher",
        "manufacturer",
        "supplier",
        "maker",
        "hersteller",
        "fabricante",
    ]),
    Column::optional("version").aliases(&[
        "installed version",
        "product version",
        "software version",
        "current version",
        "display version",
        "version number",
        "firmware version",
        "app version",
        "application version",
        "package version",
        "ver",
        "release",
        "firmware",
        "versions",
        "versión",
    ]),
    Column::optional("cpe").aliases(&["cpe name", "cpe23", "cpe uri"]),
    Column::optional("purl").aliases(&["package url"]),
    Column::optional("platform").aliases(&["os", "operating system"]),
    Column::optional("owner").aliases(&["team", "contact", "responsible", "owner team"]),
];

/// The assets of a file, and what was wrong with its other rows.
#[derive(Debug, Default)]
pub struct Import {
    /// The assets, in the file's order.
    pub assets: Vec<Asset>,
    /// Rows that were lost, or that will never give a definite answer. Show each to the user.
    pub problems: Vec<Problem>,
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

    /// Reads CSV, TSV, xlsx, JSON Lines, a list of names, CycloneDX or SPDX, told apart by content.
    /// A file that gives no asset at all is an error.
    pub fn new(mut input: Input) -> Result<Self, Error> {
        let name = input.name().clone();
        let is_binary = input.peek(2)?.starts_with(b"PK") || input.is_parquet()?;
        let bytes = if is_binary { input } else { input.decoded() }.read_all(MAX_BYTES)?;
        let mut import = Self::default();
        match sbom::read(&bytes).map_err(|cause| Error::content(&name, cause))? {
            Some(components) => {
                for (at, asset) in components.into_iter().enumerate() {
                    import.add(asset, || format!("{name}, component {}", at + 1), false);
                }
            }
            None => {
                import.read_rows(Rows::new(Input::new(&name, std::io::Cursor::new(bytes))?, &COLUMNS)?)?
            }
        }
        match import.problems.first() {
            _ if !import.assets.is_empty() => Ok(import),
            Some(first) => Err(Error::content("no row of the inventory can be read", first)),
            None => Err(Error::content(name, "the inventory lists no product")),
        }
    }

    fn read_rows(&mut self, rows: Rows) -> Result<(), Error> {
        let (name, has_versions) = (rows.name().clone(), rows.has_column(VERSION));
        let is_list = !(1..COLUMNS.len()).any(|column| rows.has_column(column));
        for row in rows {
            match row {
                Ok(row) if is_list && row.get(0).starts_with('#') => {}
                Ok(row) => {
                    let asset = if has_versions { asset_of(&row) } else { with_own_version(asset_of(&row)) };
                    self.add(asset, || format!("{name}, {}", row.place()), true);
                }
                Err(error) if error.is_bad_row() => {
                    self.problems.push(Problem { message: error.to_string(), lost: true });
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn add(&mut self, mut asset: Asset, place: impl Fn() -> String, typed_by_hand: bool) {
        let mut report = |cause: String, lost| {
            self.problems.push(Problem { message: format!("{}: {cause}", place()), lost });
        };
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
            } else if !is_plain_number(version) && Installed::of(&asset).versions.is_empty() {
                report(format!("`{version}` is not one version, so this asset can only be `unknown`"), false);
            }
        }
        self.assets.push(asset);
    }
}

/// Most versions are, and need no closer look.
fn is_plain_number(version: &str) -> bool {
    version.split('.').all(|part| part.parse::<u32>().is_ok())
}

fn asset_of(row: &Row) -> Asset {
    let cell = |column| filled(row.get(column)).map(str::to_owned);
    Asset {
        product: row.get(0).trim().to_owned(),
        vendor: cell(1),
        // An apostrophe, or ="…", is how people keep a spreadsheet from reading 9.10 as a number.
        version: filled(row.get(VERSION).trim_start_matches(['\'', '=', '"']).trim_end_matches('"'))
            .map(str::to_owned),
        cpe: cell(3),
        purl: cell(4),
        platform: cell(5),
        owner: cell(6),
        version_was_number: row.is_ambiguous(VERSION),
    }
}

/// A line of a list may be "nginx 1.24.0", "django==4.2.1", a package URL or a CPE name.
fn with_own_version(asset: Asset) -> Asset {
    let line = asset.product.trim_start_matches(['-', '*', '•', ' ']).to_owned();
    if line.starts_with("pkg:") {
        return Asset { product: String::new(), purl: Some(line), ..asset };
    }
    if line.starts_with("cpe:") {
        return Asset { product: String::new(), cpe: Some(line), ..asset };
    }
    let marks = [' ', '\t', '@', '=', ',', ';'];
    match line.rsplit_once(marks).filter(|(_, last)| starts_numeric(last) && last.contains('.')) {
        Some((name, version)) => Asset {
            product: name.trim_end_matches(marks).to_owned(),
            version: Some(version.to_owned()),
            ..asset
        },
        None => Asset { product: line, ..asset },
    }
}
