//! Which known products a row is, and its version in their numbering.

use serde::{Deserialize, Serialize};

use super::asset::filled;
use super::distribution::Build;
use super::names::package::{self, Registry};
use super::names::product::{Kind, Product, Side, Term};
use super::names::qualifier::{self, Class, Qualifiers};
use super::names::spelling::{key, starts_numeric, word_ranges, words};
use super::names::{Cpe, Likeness, Ordinary, Purl, catalogue, family, windows};
use super::numbering::Numbering;
use super::title::Title;
use crate::{Asset, ProductName};

/// Changes whenever [`identify`] or any keys do. What was stored under another number must be worked out again.
pub const IDENTIFY_VERSION: u32 = 1;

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
    let build = Build::of(purl.as_ref(), &version, platform.unwrap_or_default());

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

/// The version on file, with an epoch that only the package URL gives, and the build that a banner names after it.
fn full_version(asset: &Asset, title: &Title, purl: Option<&Purl>) -> String {
    let version = asset.installed_version().unwrap_or_default();
    let with_epoch =
        purl.and_then(|purl| purl.epoch.as_ref()).filter(|epoch| *epoch != "0" && !version.contains(':'));
    let names_builder = || qualifier::platform(&words(&title.tail)).is_some_and(|system| system == "linux");
    match with_epoch {
        Some(epoch) if !version.is_empty() => format!("{epoch}:{version}"),
        _ if title.version.as_ref() == Some(&version) && names_builder() => {
            format!("{version} {}", title.tail)
        }
        _ => version,
    }
}

impl Product {
    fn add_row(&mut self, asset: &Asset, title: &Title, purl: Option<&Purl>, build: Option<&Build>) {
        let vendor = asset.vendor.as_deref().and_then(filled);
        let source = asset.source_package.as_deref().or(purl.and_then(|purl| purl.source.as_deref()));
        let is_package_name = !title.name.contains(' ');
        let library = || library_name(&asset.product, &title.name, vendor);
        match (purl, build) {
            (Some(purl), None) => self.add_package(&purl.ecosystem, &purl.full_name(), Side::Asset),
            (Some(purl), Some(build)) => self.add_binary(build.ecosystem, &purl.name, source),
            (None, Some(build)) if is_package_name => {
                self.add_binary(build.ecosystem, &title.name.to_lowercase(), source)
            }
            (None, None) if let Some((ecosystem, name)) = library() => {
                self.add_package(ecosystem, &name, Side::Asset)
            }
            (None, _) => {}
        }
        // A packager is not the maker, but the maker of a program that merely has a package's version is.
        let is_library = self.ecosystem.as_deref().map(Registry::of) == Some(Registry::Language);
        let has_own_name = match purl {
            Some(purl) => {
                !is_library && ![key(&purl.name), key(&purl.full_name())].contains(&key(&title.name))
            }
            None => !is_library && (self.ecosystem.is_none() || vendor.is_some() && !self.is_well_known()),
        };
        if has_own_name {
            vendor.into_iter().for_each(|vendor| self.vendors.add_name(vendor));
            self.add_title(title);
        }
        if let Some(cpe) = asset.cpe.as_deref().and_then(Cpe::parse).filter(|_| purl.is_none()) {
            self.add_cpe_name(cpe.vendor.as_deref().unwrap_or_default(), &cpe.product, Side::Asset);
        }
        // A package's name in a table that does not say so: "libssl3".
        if self.ids.is_empty() && is_package_name && !title.name.contains(char::is_uppercase) {
            let source = source.or_else(|| package::debian_source(&title.name));
            source
                .into_iter()
                .filter(|source| *source != title.name)
                .for_each(|source| self.add_name(source, Side::Asset));
        }
        // A distribution's records name a product by the package that holds it: "Apache httpd" is `apache2`.
        if let Some(build) = build.filter(|_| self.ecosystem.is_none()) {
            let names = self
                .ids
                .iter()
                .filter_map(|id| family::by_id(id))
                .flat_map(|family| family.packages(build.ecosystem));
            for name in names.collect::<Vec<_>>() {
                self.add_package(build.ecosystem, name, Side::Asset);
            }
        }
    }

    fn add_title(&mut self, title: &Title) {
        match &title.version {
            Some(version) => self
                .add_name(&format!("{} {} {}", title.name, words(version).concat(), title.tail), Side::Asset),
            None => self.add_name(&title.name, Side::Asset),
        }
    }

    /// A distribution files a flaw under the source package, and some also under each binary one.
    fn add_binary(&mut self, ecosystem: &str, binary: &str, source: Option<&str>) {
        let source = source.map(str::to_owned).or_else(|| package::source_of(ecosystem, binary));
        self.add_package(ecosystem, source.as_deref().unwrap_or(binary), Side::Asset);
        if let Some(source) = &source {
            self.add_term(Term::new(format!("{ecosystem}/{binary}"), Kind::Package, Likeness::Same));
            // Debian's signed kernels are built from `linux`, whatever their own source is called.
            let behind = package::source_of(ecosystem, source).filter(|_| source.starts_with("linux-"));
            behind.into_iter().for_each(|name| self.add_package(ecosystem, &name, Side::Asset));
        }
    }

    fn add_correction(&mut self, name: &str, title: &Title) {
        if name.eq_ignore_ascii_case("none") {
            return self.add_term(Term::new(key(&title.name), Kind::Spelling, Likeness::Same));
        }
        match (family::by_id(name), Purl::parse(name), name.split_once(':')) {
            (Some(family), ..) => {
                self.add_family(family, Likeness::Same, &Qualifiers::default(), Side::Asset)
            }
            (_, Some(purl), _) => self.add_package(&purl.ecosystem, &purl.full_name(), Side::Asset),
            _ if let Some(cpe) = Cpe::parse(name) => {
                self.add_cpe_name(cpe.vendor.as_deref().unwrap_or_default(), &cpe.product, Side::Asset)
            }
            (.., Some((vendor, product))) => self.add_cpe_name(vendor, product, Side::Asset),
            _ => self.add_name(name, Side::Asset),
        }
        if self.ids.is_empty() {
            self.add_id(name.to_owned());
        }
    }

    fn add_cpe_name(&mut self, vendor: &str, product: &str, side: Side) {
        self.vendors.add_name(vendor);
        self.add_name(product, side);
    }

    /// A service is concerned by what happens to its provider, and a supplier's row names nothing else.
    fn add_vendor_terms(&mut self, name: &str) {
        if !self.is_service || self.ecosystem.is_some() {
            return;
        }
        let own = super::names::vendor::vendor_key(name);
        if self.ids.is_empty() && catalogue::is_vendor(&own) && !catalogue::is_everyday(&own) {
            self.add_id(format!("{own}:*"));
        }
        let keys: Vec<String> = self.vendors.keys().take(1).map(str::to_owned).chain([own]).collect();
        for key in keys {
            self.add_term(Term::new(key, Kind::Derived, Likeness::Likely));
        }
    }

    /// The product that a source names.
    pub(crate) fn of_source(name: &ProductName) -> Self {
        let mut product = Self::default();
        let vendor = name.vendor.as_deref().and_then(filled);
        let names = || name.names.iter().filter_map(|name| filled(name));
        if let Some(ecosystem) = &name.ecosystem {
            names().for_each(|name| product.add_package(ecosystem, name, Side::Source));
        }
        if name.ecosystem.as_deref().is_none_or(|ecosystem| Registry::of(ecosystem) == Registry::Upstream) {
            vendor.into_iter().for_each(|vendor| product.vendors.add_name(vendor));
            // A plugin's name is not that of a well-known product, even where the words are the same.
            let is_plugin = name.host.as_deref().is_some_and(|host| {
                ["wordpress", "jenkins", "drupal", "joomla", "joomla!", "typo3"].contains(&host)
            });
            let add = |product: &mut Self, name: &str| match is_plugin {
                true => product.add_name(&format!("{name} plugin"), Side::Source),
                false => product.add_name(name, Side::Source),
            };
            names().for_each(|name| add(&mut product, name));
            for (vendor, cpe_name) in name.cpes.iter().filter_map(|cpe| cpe.split_once(':')) {
                product.vendors.add_name(vendor);
                add(&mut product, cpe_name);
            }
        }
        if let Some(vendor) = vendor.filter(|_| names().next().is_none()) {
            product.add_name(vendor, Side::Source);
        }
        let edition = Qualifiers::of(&words(name.edition.as_deref().unwrap_or_default()));
        for term in &mut product.terms {
            term.rest.branch = term.rest.branch.take().or(edition.branch.clone());
        }
        product
    }
}

/// The ecosystem and name of a row that is plainly a library: `@scope/name`, `group:artifact`, or a known jar.
fn library_name(product: &str, name: &str, vendor: Option<&str>) -> Option<(&'static str, String)> {
    let is_group = |text: &str| {
        let is_domain = text
            .split_once('.')
            .is_some_and(|(first, _)| ["org", "com", "io", "net", "ch", "de"].contains(&first));
        is_domain && !text.contains(' ')
    };
    match (name.split_once(':'), vendor) {
        _ if name.contains(' ') => None,
        _ if name.starts_with('@') && name.contains('/') => Some(("npm", name.to_owned())),
        _ if name.starts_with("github.com/") || name.starts_with("golang.org/") => {
            Some(("golang", name.to_owned()))
        }
        (Some((group, _)), _) if is_group(group) => Some(("maven", name.to_owned())),
        (None, Some(group)) if is_group(group) => Some(("maven", format!("{group}:{name}"))),
        _ if product.ends_with(".jar") || name.contains('-') && package::debian_source(name).is_none() => {
            Some(("maven", format!("{}:{name}", package::maven_group(name)?)))
        }
        _ => None,
    }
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
        let is_own = |name: &str| {
            let key = key(name);
            let is_whole = |term: &&Term| !term.rest.has_other_words && !term.rest.has_side_role();
            let is_distinct = |term: &Term| term.ordinary != Ordinary::Word || key == self::key(&self.name);
            let mut terms = self.product.terms.iter().filter(is_whole);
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
        names.retain(|name| {
            catalogue::products(&key(name)).next().is_none() && family::named(&key(name)).is_empty()
        });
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

    /// Puts the version into the product's numbering, and takes from it the release line and the edition.
    fn read_version(&mut self, name: &str, in_name: Option<&str>) {
        let on_file = self.versions.first().cloned().unwrap_or_default();
        let named =
            self.product.terms.iter().filter(|term| !term.rest.has_other_words || term.kind == Kind::Family);
        let named = named
            .map(|term| &term.rest)
            .max_by_key(|rest| (rest.editions.len(), rest.line.len(), rest.branch.is_some()));
        let named = named.cloned().unwrap_or_default();
        let numbering = match self.ecosystem {
            None => Numbering::of(&self.matched, name, &on_file),
            Some(_) => Numbering::default(),
        };
        // The name shows the maker's number where an installer has its own: "Python 3.11.4" is listed as 3.11.4150.0.
        let plain = |version: &str| version.trim_start_matches(['v', 'V']).to_owned() + ".";
        let differs =
            |version: &&str| !plain(&on_file).starts_with(&plain(version)) && self.ecosystem.is_none();
        let in_name = in_name
            .filter(differs)
            .filter(|version| version.matches('.').count() > 1 && is_same_branch(version, &on_file));
        let version = numbering.version.or(in_name.map(str::to_owned)).unwrap_or_else(|| on_file.clone());
        self.versions =
            [version].into_iter().chain(numbering.also).filter(|version| !version.is_empty()).collect();

        let in_version = words(&on_file)
            .into_iter()
            .map(|word| word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.').to_owned());
        let mut in_version = in_version.filter(|word| qualifier::class(word) == Some(Class::Branch));
        let branch = named.branch.or(in_version.next()).or(numbering.edition);
        self.line = numbering.line.filter(|_| named.line.is_empty()).map_or(named.line, |line| vec![line]);
        self.read_windows_version(name, &on_file);
        self.editions = named.editions.into_iter().chain(branch.clone()).collect();

        let platform = qualifier::platform(&words(self.platform.as_deref().unwrap_or_default()));
        for term in self.product.terms.iter_mut().filter(|term| term.kind != Kind::Package) {
            term.rest.editions.clear();
            term.rest.branch.clone_from(&branch);
            term.rest.platform = term.rest.platform.take().or(platform.clone());
            if matches!(term.kind, Kind::Family | Kind::Parent) {
                term.rest.line.clone_from(&self.line);
            }
        }
    }

    /// A build number tells the release, and a release's name the first three numbers of its builds.
    fn read_windows_version(&mut self, name: &str, on_file: &str) {
        let Some(id) = [windows::CLIENT, windows::SERVER]
            .into_iter()
            .find(|id| self.matched.iter().any(|ours| ours == id))
        else {
            return;
        };
        let by_build = windows::of_build(id, on_file).or_else(|| windows::of_build(id, name));
        let by_name =
            windows::line_in_name(id, &format!("{name} {}", if by_build.is_some() { "" } else { on_file }));
        self.line = by_name.unwrap_or_default();
        let release = by_build.as_ref().map(|(release, _)| *release).or(windows::of_line(id, &self.line));
        let Some(release) = release else { return };
        self.line.clone_from(&release.line);
        self.product.is_retired = release.is_retired;
        self.product.is_service = false;
        self.versions = vec![by_build.map_or_else(|| format!("{}.x", release.build), |(_, build)| build)];
    }
}

fn is_same_branch(version: &str, other: &str) -> bool {
    let branch = |text: &str| {
        text.trim_start_matches(['v', 'V'])
            .split('.')
            .take(2)
            .map(|part| part.parse::<u32>().ok())
            .collect::<Vec<_>>()
    };
    starts_numeric(other) && branch(version) == branch(other)
}

impl ProductName {
    /// The keys under which a claim about this product is stored.
    pub fn keys(&self) -> Vec<String> {
        Product::of_source(self).keys()
    }
}
