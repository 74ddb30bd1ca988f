//! One row of an inventory.

use serde::{Deserialize, Serialize};

use crate::identify::names::{Cpe, Purl};
use crate::read::text::starts_numeric;

/// A product that the organisation runs. Only `product` is required, and any name is allowed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Asset {
    /// The name, as the inventory spells it.
    pub product: String,
    /// Who makes it.
    pub vendor: Option<String>,
    /// The installed version, kept as text.
    pub version: Option<String>,
    /// A CPE name, in the 2.3 or the URI form.
    pub cpe: Option<String>,
    /// A package URL, which also gives the ecosystem and so the version order.
    pub purl: Option<String>,
    /// What it runs on, such as `linux` or `Windows Server 2022`.
    pub platform: Option<String>,
    /// Who looks after it.
    pub owner: Option<String>,
    /// Whether a workbook stored the version as a number, so that `9.1` may have been typed as `9.10`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub version_was_number: bool,
}

impl Asset {
    /// An asset with a name and a version. An empty version is a missing one.
    pub fn new(product: &str, version: &str) -> Self {
        Self { product: product.to_owned(), version: filled(version).map(str::to_owned), ..Self::default() }
    }

    /// The version on file: its own, or else that of its package URL, its CPE name or its name.
    pub fn installed_version(&self) -> Option<String> {
        let own = self.version.as_deref().and_then(filled).map(str::to_owned);
        own.or_else(|| Purl::parse(self.purl.as_deref()?)?.version)
            .or_else(|| Cpe::parse(self.cpe.as_deref()?)?.version)
            .or_else(|| Some(self.name_and_version()?.1.to_owned()))
    }

    /// The parts of a name such as "7-Zip 23.01 (x64)", which is how Windows lists what is installed.
    pub(crate) fn name_and_version(&self) -> Option<(&str, &str)> {
        let (name, version) = self.product.split(" (").next()?.trim_end().rsplit_once(' ')?;
        if !starts_numeric(version) || !version.contains('.') {
            return None;
        }
        let name = name.trim_end_matches([' ', '-']);
        let (shorter, last) = name.rsplit_once(' ').unwrap_or((name, name));
        match last.to_ascii_lowercase().as_str() {
            "version" | "release" => Some((shorter, version)),
            // Windows 8.1 is a product, with versions of its own.
            "windows" => None,
            _ => Some((name, version)),
        }
    }
}

/// The trimmed value, unless it is one of the ways in which people and tools write "nothing".
pub(crate) fn filled(value: &str) -> Option<&str> {
    const BLANKS: [&str; 13] = [
        "",
        "-",
        "--",
        "?",
        "n/a",
        "#n/a",
        "na",
        "none",
        "null",
        "unknown",
        "unspecified",
        "noassertion",
        "tbd",
    ];
    let value = value.trim();
    (!BLANKS.iter().any(|blank| value.eq_ignore_ascii_case(blank))).then_some(value)
}
