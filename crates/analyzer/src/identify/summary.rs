//! What became of an inventory's rows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::{Asset, Identity, nearest};

/// How many of a list are shown, and given their nearest names.
const SHOWN: usize = 20;

/// How much of an inventory was recognised, and what it needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// How many assets there are.
    pub assets: usize,
    /// How many were taken for a known product.
    pub recognised: usize,
    /// The names of the others, once each.
    pub unrecognised: Vec<Unrecognised>,
    /// The sources that have its packages' records, such as `osv:Debian`.
    pub sources: Vec<String>,
    /// The versions that no longer get fixes.
    pub end_of_life: Vec<Ended>,
}

/// A name that is looked for only by its spelling.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unrecognised {
    /// The name, as the inventory spells it.
    pub product: String,
    /// The ids of the closest known products. Only the first twenty names are given them.
    pub nearest: Vec<String>,
}

/// A version that is past its end of life.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Ended {
    /// The name, as the inventory spells it.
    pub product: String,
    /// The version on file.
    pub version: Option<String>,
    /// Its release.
    pub cycle: String,
    /// The last day of support, where that is known.
    pub date: Option<String>,
}

impl Summary {
    /// Sums up identified assets as of a day, given as `YYYY-MM-DD`.
    pub fn of<'a>(rows: impl IntoIterator<Item = (&'a Asset, &'a Identity)>, today: &str) -> Self {
        let (mut sources, mut ended, mut unrecognised) = (BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
        let (mut assets, mut recognised, mut seen) = (0, 0, foldhash::HashSet::default());
        for (asset, identity) in rows {
            assets += 1;
            recognised += usize::from(identity.is_recognised());
            if !seen.insert(identity) {
                continue;
            }
            if !identity.is_recognised() {
                unrecognised.entry(&asset.product).or_insert(asset);
            }
            sources.extend(identity.needed_source());
            if let Some(end) = identity.end_of_life().filter(|end| end.is_past(today)) {
                let (product, version) = (asset.product.clone(), asset.version.clone());
                ended.insert(Ended { product, version, cycle: end.cycle, date: end.date });
            }
        }
        let unrecognised = unrecognised.into_values().enumerate().map(|(at, asset)| Unrecognised {
            product: asset.product.clone(),
            nearest: if at < SHOWN { nearest(asset, 3) } else { Vec::new() },
        });
        Self {
            assets,
            recognised,
            unrecognised: unrecognised.collect(),
            sources: sources.into_iter().collect(),
            end_of_life: ended.into_iter().collect(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} of {} recognised.", self.recognised, self.assets)?;
        let unrecognised = self.unrecognised.iter().map(|row| match row.nearest.is_empty() {
            true => row.product.clone(),
            false => format!("{} (nearest: {})", row.product, row.nearest.join(", ")),
        });
        write_list(formatter, "Not recognised, and so looked for only by their spelling", unrecognised)?;
        let ended = self.end_of_life.iter().map(|row| {
            let since = row.date.as_ref().map(|date| format!(" (since {date})")).unwrap_or_default();
            let version = row.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
            format!("{}{version}{since}", row.product)
        });
        write_list(formatter, "Past their end of life", ended)
    }
}

fn write_list(
    formatter: &mut fmt::Formatter<'_>,
    heading: &str,
    lines: impl ExactSizeIterator<Item = String>,
) -> fmt::Result {
    let count = lines.len();
    if count > 0 {
        write!(formatter, "\n{heading}:")?;
    }
    for line in lines.take(SHOWN) {
        write!(formatter, "\n  {}", tables::printable(&line))?;
    }
    if count > SHOWN {
        write!(formatter, "\n  and {} more", count - SHOWN)?;
    }
    Ok(())
}
