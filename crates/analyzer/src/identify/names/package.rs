//! Packages: each ecosystem's rule for names, the source of a binary package, and the product that a package is.

use std::sync::LazyLock;

use regex::Regex;

use super::likeness::Likeness;
use super::product::{Kind, Product, Side, Term};
use super::qualifier::Qualifiers;
use super::spelling::{Ordinary, key, words};
use super::table::{self, Table};
use super::vendor::vendor_key;
use super::{catalogue, family};

/// The dictionary's `vendor:product` names of packages.
static CPE_NAMES: LazyLock<Table> =
    LazyLock::new(|| Table::unpack(include_bytes!("../../../data/packages.tsv.zst")));
static DEBIAN_SOURCES: LazyLock<Table> =
    LazyLock::new(|| Table::unpack(include_bytes!("../../../data/debian-sources.tsv.zst")));
static MAVEN_GROUPS: LazyLock<Table> =
    LazyLock::new(|| Table::unpack(include_bytes!("../../../data/maven-groups.tsv.zst")));
static SOURCE_RULES: LazyLock<Vec<(&str, Regex, &str)>> = LazyLock::new(|| {
    let rows = table::rows(include_str!("../../../data/source-packages.txt"));
    let compile = |pattern| Regex::new(&format!("^(?:{pattern})$")).expect("the pattern is valid");
    rows.map(|[ecosystems, pattern, source]| (ecosystems, compile(pattern), source)).collect()
});

/// Whose packages an ecosystem holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Registry {
    /// Libraries, whose names are the ecosystem's own: PyPI's `redis` is not Redis.
    Language,
    /// Others' software, built and patched by a distribution.
    Distribution,
    /// Others' software as they release it: images, repositories, Homebrew.
    Upstream,
}

impl Registry {
    pub fn of(ecosystem: &str) -> Self {
        match ecosystem {
            "deb" | "rpm" | "apk" | "alpm" => Self::Distribution,
            "docker" | "oci" | "github" | "gitlab" | "bitbucket" | "generic" | "bitnami" | "brew" | "git"
            | "conda" | "conan" | "chocolatey" | "winget" | "snap" | "nix" | "wordpress" => Self::Upstream,
            _ => Self::Language,
        }
    }
}

/// The key of a package: two names have the same one only if their ecosystem takes them for one.
fn package_key(ecosystem: &str, name: &str) -> String {
    let name = name.trim().to_lowercase();
    let name = match ecosystem {
        "pypi" => name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-"),
        "cargo" => name.replace('_', "-"),
        "maven" => name.replace('/', ":"),
        _ => name,
    };
    format!("{ecosystem}/{name}")
}

/// The source package from which a distribution builds a binary one, where that has another name.
pub(crate) fn source_of(ecosystem: &str, binary: &str) -> Option<String> {
    let by_rule = |name: &str| {
        let mut rules = SOURCE_RULES.iter().filter(|(ecosystems, ..)| ecosystems.contains(ecosystem));
        let (_, pattern, source) = rules.find(|(_, pattern, _)| pattern.is_match(name))?;
        Some(pattern.replace(name, *source).into_owned())
    };
    let listed = match ecosystem {
        "deb" => debian_source(binary),
        _ => None,
    };
    match listed {
        // The signed kernel's records are filed under the kernel, as the rules know.
        Some(source) if !binary.starts_with("linux-") => Some(source.to_owned()),
        _ => by_rule(binary).or(listed.map(str::to_owned)),
    }
    .filter(|source| source != binary)
}

/// The source of a package of Debian 12, which may be its own name.
pub(crate) fn debian_source(binary: &str) -> Option<&str> {
    // Later releases renamed many libraries for 64-bit time.
    let name = ["t64", "-dbg", "-doc"].iter().find_map(|end| binary.strip_suffix(end)).unwrap_or(binary);
    DEBIAN_SOURCES.get(name).map(|source| if source.is_empty() { name } else { source.trim_end_matches('=') })
}

/// Whether a package of Debian's is numbered otherwise than its source, as `libdevmapper1.02.1` of `lvm2` is.
pub(crate) fn has_own_numbering(binary: &str) -> bool {
    DEBIAN_SOURCES.get(binary).is_some_and(|source| source.ends_with('='))
}

/// The group of a well-known jar.
pub(crate) fn maven_group(artifact: &str) -> Option<&'static str> {
    MAVEN_GROUPS.get(artifact)
}

impl Product {
    /// Adds a package, and the names under which sources outside its ecosystem know it.
    pub fn add_package(&mut self, ecosystem: &str, name: &str, side: Side) {
        let package = package_key(ecosystem, name);
        self.ecosystem = Some(ecosystem.to_owned());
        self.add_term(Term::new(package.clone(), Kind::Package, Likeness::Same));
        if let Some(family) = family::of_package(&package) {
            self.add_family(family, Likeness::Same, &Qualifiers::default(), side);
        } else {
            match Registry::of(ecosystem) {
                Registry::Language => self.add_library(ecosystem, name, side),
                Registry::Distribution | Registry::Upstream => self.add_packaged(name, side),
            }
        }
        // The table also names what merely contains or wraps a package, so a well-known product is not taken from it.
        let cpe_names = CPE_NAMES.get(&package).filter(|_| !self.is_well_known()).unwrap_or_default();
        for (vendor, product) in cpe_names.split_whitespace().filter_map(|name| name.split_once(':')) {
            self.vendors.add(vendor);
            let (key, ordinary) = (key(product), Ordinary::of(&words(product)));
            self.add_term(Term { ordinary, ..Term::new(key, Kind::Spelling, Likeness::Same) });
        }
        self.add_id(format!("pkg:{package}"));
    }

    /// A distribution's package or an image is named after its product, at times with "lib" and a number.
    fn add_packaged(&mut self, path: &str, side: Side) {
        let name = path.rsplit('/').next().unwrap_or(path);
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-' | '@'));
        let bare = stem.strip_prefix("lib").filter(|bare| Ordinary::of(&words(bare)) == Ordinary::Rare);
        for (name, fit) in
            [(Some(name), Likeness::Same), (Some(stem), Likeness::Same), (bare, Likeness::Likely)]
        {
            let Some(key) = name.map(key).filter(|key| key.len() > 1) else { continue };
            if let [alias] = family::named(&key) {
                // "teams" or "calendar" in a distribution is not Microsoft's.
                if !catalogue::is_everyday(&key) || alias.family.ships_in("deb") {
                    return self.add_family(alias.family, fit, &Qualifiers::default(), side);
                }
            }
            let ordinary = Ordinary::of(&words(name.unwrap_or_default()));
            self.add_term(Term { ordinary, ..Term::new(key, Kind::Spelling, fit) });
        }
    }

    fn add_library(&mut self, ecosystem: &str, path: &str, side: Side) {
        let major = path.rsplit_once("/v").filter(|(_, major)| major.parse::<u32>().is_ok());
        let path = major.map_or(path, |(path, _)| path);
        let (scope, name) = path.rsplit_once(['/', ':']).unwrap_or(("", path));
        let owners = scope.rsplit(['/', '.']).take(4);
        for owner in owners.filter(|owner| !matches!(*owner, "" | "com" | "org" | "io" | "net" | "github")) {
            self.vendors.add(&vendor_key(owner));
        }
        // `@angular/core` and `tomcat-embed-core` are parts of the product that their scope names.
        let scopes = scope.rsplit(['/', '.']).map(key).filter(|scope| scope.len() > 2);
        let whole = scopes.into_iter().find(|scope| name == "core" || key(name).starts_with(scope.as_str()));
        let is_core = whole
            .as_ref()
            .is_some_and(|whole| ["core".to_owned(), format!("{whole}core")].contains(&key(name)));
        // A Maven group's artifacts are released together, under one number.
        let whole = whole.map(|whole| {
            (whole, if is_core || ecosystem == "maven" { Likeness::Same } else { Likeness::Likely })
        });

        for (key, fit) in [(key(name), Likeness::Same)].into_iter().chain(whole) {
            let aliases = family::named(&key);
            let is_ours = |family: &family::Family| {
                family.ships_in(ecosystem)
                    && (scope.is_empty() || family.is_made_by(&self.vendors) || self.vendors.has(&key))
            };
            match aliases.iter().find(|alias| is_ours(alias.family)) {
                Some(alias) => return self.add_family(alias.family, fit, &Qualifiers::default(), side),
                None if !aliases.is_empty() => {}
                // `@types/lodash` is not lodash.
                None if ecosystem == "npm" && !scope.is_empty() && fit == Likeness::Same && !is_core => {}
                None => {
                    let ordinary = Ordinary::of(&words(if key == self::key(name) { name } else { &key }));
                    self.add_term(Term { ordinary, ..Term::new(key, Kind::Spelling, fit) });
                }
            }
        }
        if !scope.is_empty() {
            self.add_term(Term::new(key(path), Kind::Spelling, Likeness::Same));
        }
    }
}
