//! Which known products a row is, and its version in their numbering.

use serde::{Deserialize, Serialize};

use super::asset::filled;
use super::distribution::Build;
use super::installed::full_version;
use super::names::package::Registry;
use super::names::product::{Kind, Product, Term};
use super::names::spelling::{key, word_ranges};
use super::names::{Likeness, Ordinary, Purl, catalogue, family};
use super::title::Title;
use crate::{Asset, ProductName};

/// Changes whenever [`identify`] or any keys do. What was stored under another number must be worked out again.
pub const IDENTIFY_VERSION: u32 = 2;

/// What an asset is. Assets with equal identities get the same answers, whatever their hosts and owners.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Identity {
    /// The row's name without its version.
    pub name: String,
    /// The ids of the known products that it was taken for, best first. Empty if it was not recognised.
    pub matched: Vec<String>,
    /// The one installation in each numbering that is known, best first. `6.0.x` says that only the branch is.
    pub versions: Vec<String>,
    /// Whether a workbook stored the version as a number, so that `9.1` may have been typed as `9.10`.
    pub version_was_number: bool,
    /// The version of its source package, where that differs.
    pub source_version: Option<String>,
    /// The editions that its name or version show, in lower case.
    pub editions: Vec<String>,
    /// The package URL type, if it is a package.
    pub ecosystem: Option<String>,
    /// The distribution and its release as far as they are known, in OSV's style: `Debian:12`.
    pub release: Option<String>,
    /// What it runs on, as on file.
    pub platform: Option<String>,
    /// The release line that is sold under a name of its own: `2019`, or `11` and `24h2`.
    pub(crate) line: Vec<String>,
    pub(crate) product: Product,
}

/// Works out what an asset is. It needs no documents.
///
/// ```
/// let identity = analyzer::identify(&analyzer::Asset::new("FortiGate 100F", "v7.2.5 build1517"));
/// assert_eq!((identity.matched[0].as_str(), identity.versions[0].as_str()), ("fortinet:fortios", "7.2.5"));
/// ```
pub fn identify(asset: &Asset) -> Identity {
    let title = Title::parse(&asset.product);
    let purl = asset.purl.as_deref().and_then(Purl::parse);
    let version = full_version(asset, &title, purl.as_ref());
    let platform = asset.platform.as_deref().and_then(filled);
    let build = Build::of_row(&title.name, purl.as_ref(), &version, platform.unwrap_or_default());

    let mut product = Product::default();
    match asset.match_as.as_deref().map(str::trim).filter(|name| !name.is_empty()) {
        Some(name) => product.add_correction(name, &title),
        None => product.add_row(asset, &title, purl.as_ref(), build.as_ref()),
    }
    product.is_service = version.is_empty();
    product.add_vendor_terms(&title.name);

    let mut identity = Identity {
        matched: std::mem::take(&mut product.ids),
        versions: Vec::from_iter((!version.is_empty()).then_some(version)),
        version_was_number: asset.version_was_number,
        source_version: asset.source_version.clone().or(purl.and_then(|purl| purl.source_version)),
        ecosystem: build.as_ref().map(|build| build.ecosystem.to_owned()).or(product.ecosystem.clone()),
        release: build.and_then(|build| build.release),
        platform: platform.map(str::to_owned),
        product,
        ..Identity::default()
    };
    identity.read_version(&asset.product, title.version.as_deref());
    identity.name = title.name;
    identity
}

impl Identity {
    /// Whether the row was taken for a known product. Any other is looked for only by its spelling.
    pub fn is_recognised(&self) -> bool {
        !self.matched.is_empty()
    }

    /// The keys by which its claims are looked up. A product that has any [`likeness`](Self::likeness) shares one.
    pub fn keys(&self) -> Vec<String> {
        self.product.keys()
    }

    /// How surely a source's product is this one. `None` if it is another.
    pub fn likeness(&self, name: &ProductName) -> Option<Likeness> {
        self.product.likeness(&Product::of_source(name))
    }

    /// Its names that are not built in, which must be searched for in text.
    pub fn spellings(&self) -> Vec<String> {
        if self.product.is_well_known() {
            return Vec::new();
        }
        let is_built_in = |name: &str| {
            catalogue::products(&key(name)).next().is_some() || !family::named(&key(name)).is_empty()
        };
        // Texts name a distribution's package by its source.
        if self.ecosystem.as_deref().map(Registry::of) == Some(Registry::Distribution) {
            let sources =
                self.matched.iter().filter_map(|id| Some(id.strip_prefix("pkg:")?.split_once('/')?.1));
            return sources.filter(|source| !is_built_in(source)).map(str::to_owned).collect();
        }
        let own_terms = || self.product.terms.iter().filter(|term| !term.is_guess);
        let mut whole = own_terms().filter(|term| {
            term.kind == Kind::Spelling && !term.rest.names_more() && term.ordinary != Ordinary::Word
        });
        if whole.any(|term| is_built_in(&term.key)) {
            return Vec::new();
        }
        let is_own = |name: &str| {
            let key = key(name);
            let is_whole = |term: &&Term| !term.rest.has_other_words && !term.rest.has_side_role();
            let is_distinct = |term: &Term| term.ordinary != Ordinary::Word || key == self::key(&self.name);
            let mut terms = own_terms().filter(is_whole);
            terms.any(|term| term.key == key && term.kind == Kind::Spelling && is_distinct(term))
        };
        let ranges: Vec<_> = word_ranges(&self.name).take(12).collect();
        let runs =
            (0..ranges.len().min(4)).flat_map(|first| (first..ranges.len()).map(move |last| (first, last)));
        let names = runs.map(|(first, last)| &self.name[ranges[first].start..ranges[last].end]);
        let mut names: Vec<String> = names.filter(|name| is_own(name)).map(str::to_owned).collect();
        if names.is_empty() && !key(&self.name).is_empty() {
            names.push(self.name.clone());
        }
        // Where a short name is found, so is a longer one that holds it.
        let all = names.clone();
        names.retain(|name| !all.iter().any(|other| other != name && name.contains(other.as_str())));
        names.retain(|name| !is_built_in(name));
        names.dedup();
        names
    }

    /// The source that has this package's records, such as `osv:Debian`. Other products are in the CVE records.
    pub fn needed_source(&self) -> Option<String> {
        const ECOSYSTEMS: &str = "npm=npm,pypi=PyPI,maven=Maven,golang=Go,cargo=crates.io,gem=RubyGems,nuget=NuGet,\
            composer=Packagist,hex=Hex,pub=Pub,swift=SwiftURL,cran=CRAN,hackage=Hackage,github=GitHub Actions";
        let distribution = self.release.as_deref().and_then(|release| release.split(':').next());
        let name = match distribution {
            Some("EL" | "CentOS" | "Oracle Linux") => "Red Hat",
            Some("Amazon Linux" | "Fedora" | "Photon OS") => return None,
            Some(name) => name,
            None => {
                let mut pairs = ECOSYSTEMS.split(',').filter_map(|pair| pair.split_once('='));
                pairs.find(|(ecosystem, _)| Some(*ecosystem) == self.ecosystem.as_deref())?.1
            }
        };
        Some(format!("osv:{name}"))
    }
}
