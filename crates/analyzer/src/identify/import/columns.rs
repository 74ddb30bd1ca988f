//! Which column of a table holds which field of an asset.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tables::Column;

use crate::identify::names::spelling::key;

/// A field of an asset, and the heading of the column that holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnChoice {
    /// Such as `product` or `version`.
    pub field: String,
    /// The heading. An empty one says that no column holds the field.
    pub header: String,
}

impl FromStr for ColumnChoice {
    type Err = String;

    /// Reads `version=Software Version`.
    fn from_str(text: &str) -> Result<Self, String> {
        let names = || Field::ALL.map(Field::name).join(", ");
        let (field, header) = text
            .split_once('=')
            .ok_or_else(|| format!("write FIELD=HEADING, where FIELD is one of {}", names()))?;
        let known = Field::named(field)
            .ok_or_else(|| format!("`{field}` is no field; the fields are {}", names()))?;
        Ok(Self { field: known.name().to_owned(), header: header.trim().to_owned() })
    }
}

/// What a column can hold. The number of a field is that of its cell in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Product,
    Vendor,
    Version,
    Cpe,
    Purl,
    Platform,
    PlatformVersion,
    Owner,
    Host,
    Count,
    Criticality,
    InternetFacing,
    Source,
    Ecosystem,
    Release,
    Epoch,
    MatchAs,
}

use Field::*;

/// Headings that name a piece of software, best first. SCCM ends its own in a zero.
const SOFTWARE: &[&str] = &[
    "product name",
    "software",
    "software name",
    "software title",
    "application",
    "application name",
    "app",
    "app name",
    "package",
    "package name",
    "program",
    "program name",
    "component",
    "component name",
    "products",
    "productname0",
    "displayname0",
    "arpdisplayname0",
    "arp display name",
    "installed software",
    "software product",
    "technology",
    "library",
    "produkt",
    "produktname",
    "anwendung",
    "programm",
    "produit",
    "logiciel",
    "producto",
    "aplicación",
    "prodotto",
];
/// Headings that name a piece of software only where none of the above does, and otherwise the machine.
const NAMES: &[&str] = &["display name", "name", "nom", "nombre", "naam", "bezeichnung", "ci name", "item"];
const MODELS: &[&str] =
    &["model", "model name", "device model", "hardware model", "model id", "modell", "modèle", "modelo"];
const SYSTEMS: &[&str] = &[
    "os",
    "operating system",
    "os name",
    "os platform",
    "betriebssystem",
    "système d'exploitation",
    "sistema operativo",
];
const SYSTEM_VERSIONS: &[&str] =
    &["os version", "operating system version", "os release", "platform version", "betriebssystemversion"];
const SYSTEM_BUILDS: &[&str] = &["os build", "os build number", "build number", "build"];
const INSTALLED_VERSIONS: &[&str] =
    &["installed version", "version installed", "running version", "installierte version"];
const SOFTWARE_VERSIONS: &[&str] = &[
    "product version",
    "software version",
    "application version",
    "app version",
    "package version",
    "program version",
    "component version",
    "display version",
    "productversion0",
    "version0",
    "bundle short version",
];
const FIRMWARE_VERSIONS: &[&str] =
    &["firmware version", "firmware", "firmware revision", "sw version", "ios version"];
const VERSIONS: &[&str] = &[
    "version",
    "version number",
    "ver",
    "versions",
    "versions name",
    "versión",
    "versione",
    "versie",
    "current version",
];
/// Words that show a version to be another's, or one that is not installed.
const OTHER_VERSIONS: &[&str] = &[
    "latest",
    "available",
    "fix",
    "target",
    "new",
    "recommended",
    "min",
    "max",
    "previous",
    "agent",
    "bios",
    "schema",
    "os",
    "system",
    "source",
];
const PUBLISHERS: &[&str] = &[
    "vendor",
    "vendor name",
    "publisher",
    "publisher name",
    "software publisher",
    "software vendor",
    "application publisher",
    "app publisher",
    "publisher0",
    "herausgeber",
    "éditeur",
    "editeur",
];
const MANUFACTURERS: &[&str] = &[
    "manufacturer",
    "supplier",
    "maker",
    "make",
    "brand",
    "hersteller",
    "fabricante",
    "fabricant",
    "fournisseur",
    "proveedor",
];

impl Field {
    pub const ALL: [Self; 17] = [
        Product,
        Vendor,
        Version,
        Cpe,
        Purl,
        Platform,
        PlatformVersion,
        Owner,
        Host,
        Count,
        Criticality,
        InternetFacing,
        Source,
        Ecosystem,
        Release,
        Epoch,
        MatchAs,
    ];

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|field| key(field.name()) == key(name))
    }

    pub fn name(self) -> &'static str {
        self.headings()[0]
    }

    /// The field's name, and then its other headings, best first. Those of the first three depend on the others.
    fn headings(self) -> &'static [&'static str] {
        match self {
            Product => &["product"],
            Vendor => &["vendor"],
            Version => &["version"],
            Cpe => &["cpe", "cpe name", "cpe23", "cpe 2.3", "cpe uri"],
            Purl => &["purl", "package url"],
            Platform => &["platform"],
            PlatformVersion => &["platform_version"],
            Owner => &[
                "owner",
                "team",
                "owner team",
                "contact",
                "responsible",
                "owned by",
                "managed by",
                "support group",
                "technical owner",
                "system owner",
                "application owner",
                "business owner",
                "assignment group",
                "verantwortlich",
                "responsable",
            ],
            Host => &[
                "host",
                "hosts",
                "hostname",
                "host names",
                "computer",
                "computer name",
                "device",
                "device name",
                "machine",
                "machine name",
                "server name",
                "asset name",
                "installed on",
                "fqdn",
                "dns name",
                "netbios name",
                "netbios name0",
                "name0",
                "system name",
                "endpoint",
                "endpoint name",
                "configuration item",
                "server",
                "asset",
                "node",
                "rechner",
                "gerät",
                "host identifier",
                "ip address",
                "ip",
            ],
            Count => &[
                "count",
                "installs",
                "install count",
                "installations",
                "number of installations",
                "installation count",
                "device count",
                "hosts count",
                "host count",
                "installed machines",
                "quantity",
                "qty",
                "instances",
                "devices",
                "total",
                "anzahl",
            ],
            Criticality => &[
                "criticality",
                "business criticality",
                "asset criticality",
                "importance",
                "kritikalität",
                "criticité",
                "criticidad",
            ],
            InternetFacing => &[
                "internet_facing",
                "internet exposed",
                "is internet facing",
                "externally facing",
                "external facing",
                "public facing",
                "exposed",
                "exposure",
                "internet",
                "external",
            ],
            Source => &["source_package", "source rpm", "source name", "src name"],
            Ecosystem => &["ecosystem", "package type", "package manager"],
            Release => &["release"],
            Epoch => &["epoch"],
            MatchAs => &["match_as"],
        }
    }

    /// The column under all the headings that may be its own, by which the header row is found.
    pub fn column(self) -> Column {
        static PRODUCTS: std::sync::LazyLock<Vec<&str>> =
            std::sync::LazyLock::new(|| [SOFTWARE, NAMES, SYSTEMS, MODELS, &["purl", "cpe"]].concat());
        static MAKERS: std::sync::LazyLock<Vec<&str>> =
            std::sync::LazyLock::new(|| [PUBLISHERS, MANUFACTURERS].concat());
        static ANY_VERSION: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| {
            [INSTALLED_VERSIONS, SOFTWARE_VERSIONS, VERSIONS, FIRMWARE_VERSIONS, SYSTEM_VERSIONS].concat()
        });
        match self {
            Product => Column::required("product").aliases(&PRODUCTS).or_lines(),
            Vendor => Column::optional("vendor").aliases(&MAKERS),
            Version => Column::optional("version").aliases(&ANY_VERSION),
            _ => Column::optional(self.name()).aliases(self.headings()),
        }
    }
}

/// What the rows of a table are, which decides whose version and maker its other columns give.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Software,
    Named,
    Model,
    System,
}

/// The headings of one table, as they are given out to the fields.
pub(super) struct Choice<'a> {
    headings: &'a [String],
    keys: Vec<String>,
    /// Where each field is, or `Some(None)` where it was decided that the table lacks it.
    places: [Option<Option<usize>>; Field::ALL.len()],
}

impl<'a> Choice<'a> {
    /// Chooses a column for each field that the user has not named. The error says what is ambiguous.
    pub fn new(headings: &'a [String], named: &[ColumnChoice]) -> Result<Self, String> {
        let keys = headings.iter().map(|heading| key(heading)).collect();
        let mut choice = Self { headings, keys, places: Default::default() };
        for ColumnChoice { field, header } in named {
            let place = choice.keys.iter().position(|ours| !ours.is_empty() && *ours == key(header));
            if place.is_none() && !header.is_empty() {
                return Err(format!("no column is named `{header}` (found: {})", headings.join(", ")));
            }
            choice.places[Field::named(field).ok_or_else(|| format!("`{field}` is no field"))? as usize] =
                Some(place);
        }
        let subject = choice.choose_product()?;
        choice.choose_version(subject)?;
        choice.choose_others(subject);
        Ok(choice)
    }

    pub fn heading(&self, field: Field) -> Option<&'a str> {
        self.place(field).map(|at| self.headings[at].as_str())
    }

    fn place(&self, field: Field) -> Option<usize> {
        self.places[field as usize].flatten()
    }

    fn is_free(&self, at: usize) -> bool {
        !self.places.contains(&Some(Some(at)))
    }

    /// The columns with one of these headings that no field has yet, best first.
    fn free(&self, names: &[&str]) -> Vec<usize> {
        let places = names.iter().filter_map(|name| self.keys.iter().position(|ours| *ours == key(name)));
        let mut found = Vec::new();
        for at in places.filter(|&at| self.is_free(at)) {
            found.extend((!found.contains(&at)).then_some(at));
        }
        found
    }

    fn has(&self, names: &[&str]) -> bool {
        !self.free(names).is_empty()
    }

    fn take(&mut self, field: Field, names: &[&str]) {
        if self.places[field as usize].is_none() {
            self.places[field as usize] = self.free(names).first().map(|&at| Some(at));
        }
    }

    fn ambiguous(&self, field: Field, places: &[usize]) -> String {
        let shown: Vec<String> = places.iter().map(|&at| format!("`{}`", self.headings[at])).collect();
        let (field, first) = (field.name(), &self.headings[places[0]]);
        format!(
            "the {field} could be in {}; name its column (--column \"{field}={first}\"), or rename or remove the other",
            shown.join(" or ")
        )
    }

    /// The column that is named as the version of this one: "Software Version" for "Software Name".
    fn own_version(&self, product: usize) -> Option<usize> {
        let stem = self.keys[product].trim_end_matches('0');
        let stem = ["name", "title"].iter().find_map(|end| stem.strip_suffix(end)).unwrap_or(stem);
        self.free(&[&format!("{stem}version"), &format!("{stem}version0")])
            .first()
            .copied()
            .filter(|_| !stem.is_empty())
    }

    fn choose_product(&mut self) -> Result<Subject, String> {
        self.take(Product, &["product"]);
        if let Some(at) = self.place(Product) {
            let is = |names: &[&str]| names.iter().any(|name| key(name) == self.keys[at]);
            return Ok(if is(SYSTEMS) {
                Subject::System
            } else if is(MODELS) {
                Subject::Model
            } else {
                Subject::Software
            });
        }
        let software = self.free(SOFTWARE);
        let versioned: Vec<usize> =
            software.iter().copied().filter(|&at| self.own_version(at).is_some()).collect();
        let is_one_name = |places: &[usize]| {
            places.iter().all(|&at| {
                self.keys[at].contains(&self.keys[places[0]]) || self.keys[places[0]].contains(&self.keys[at])
            })
        };
        match (&software[..], &versioned[..]) {
            ([], _) => {}
            (_, &[at]) => self.places[Product as usize] = Some(Some(at)),
            (places, _) if is_one_name(places) => self.places[Product as usize] = Some(Some(places[0])),
            (places, _) => return Err(self.ambiguous(Product, places)),
        }
        if self.place(Product).is_some() {
            return Ok(Subject::Software);
        }
        // A table of machines gives the version of their system or firmware, and no other.
        let has_own_version =
            [INSTALLED_VERSIONS, SOFTWARE_VERSIONS, VERSIONS].iter().any(|names| self.has(names));
        let has_system_version = self.has(SYSTEM_VERSIONS) || self.has(SYSTEM_BUILDS);
        let has_name = self.has(NAMES);
        let (subject, names) = match () {
            () if self.has(SYSTEMS) && (!has_name || has_system_version && !has_own_version) => {
                (Subject::System, SYSTEMS)
            }
            () if self.has(MODELS)
                && (!has_name
                    || !has_own_version
                    || self.has(FIRMWARE_VERSIONS)
                    || self.has(&["software version"])) =>
            {
                (Subject::Model, MODELS)
            }
            () if self.has(MODELS)
                && self.place(Host).is_none()
                && !self.has(Host.headings())
                && !self.has(PUBLISHERS) =>
            {
                return Err(self.ambiguous(Product, &[self.free(MODELS)[0], self.free(NAMES)[0]]));
            }
            () if has_name => (Subject::Named, NAMES),
            () => (Subject::Named, &["purl", "cpe"][..]),
        };
        self.take(Product, names);
        Ok(subject)
    }

    fn choose_version(&mut self, subject: Subject) -> Result<(), String> {
        let Some(product) = self.place(Product).filter(|_| self.places[Version as usize].is_none()) else {
            return Ok(());
        };
        let own: Vec<usize> = self.own_version(product).into_iter().collect();
        let tiers = match subject {
            Subject::Software => vec![
                own,
                self.free(INSTALLED_VERSIONS),
                self.free(SOFTWARE_VERSIONS),
                self.free(VERSIONS),
                self.free(FIRMWARE_VERSIONS),
            ],
            Subject::Named => vec![
                own,
                self.free(INSTALLED_VERSIONS),
                self.free(&[SOFTWARE_VERSIONS, VERSIONS, FIRMWARE_VERSIONS].concat()),
            ],
            Subject::Model => vec![
                self.free(FIRMWARE_VERSIONS),
                self.free(SYSTEM_VERSIONS),
                self.free(SOFTWARE_VERSIONS),
                self.free(VERSIONS),
            ],
            Subject::System => vec![
                self.free(SYSTEM_VERSIONS),
                self.free(INSTALLED_VERSIONS),
                self.free(VERSIONS),
                self.free(FIRMWARE_VERSIONS),
                self.free(SOFTWARE_VERSIONS),
                self.free(SYSTEM_BUILDS),
            ],
        };
        let is_unlisted = |&at: &usize| {
            let words = crate::identify::names::spelling::words(&self.headings[at]);
            let is_others =
                words.iter().any(|word| OTHER_VERSIONS.iter().any(|other| word.starts_with(other)));
            self.is_free(at) && self.keys[at].contains("version") && !is_others
        };
        let unlisted = (0..self.keys.len()).filter(is_unlisted).collect();
        let places =
            tiers.into_iter().chain([unlisted, self.free(&["release"])]).find(|places| !places.is_empty());
        match places.as_deref() {
            None => {}
            // In `OS,Version,Software`, the version is that of the system.
            Some(&[at]) if subject == Subject::Software && at < product && self.follows_system(at) => {
                let (version, system) = (&self.headings[at], &self.headings[at - 1]);
                return Err(format!(
                    "`{version}` may be the version of `{system}` or of `{}`; say which (--column \"version={version}\" or --column \"platform_version={version}\")",
                    self.headings[product]
                ));
            }
            Some(&[at]) => self.places[Version as usize] = Some(Some(at)),
            Some(places) => return Err(self.ambiguous(Version, places)),
        }
        Ok(())
    }

    fn follows_system(&self, at: usize) -> bool {
        let is_plain = VERSIONS.iter().any(|name| key(name) == self.keys[at]);
        is_plain && at > 0 && SYSTEMS.iter().any(|name| key(name) == self.keys[at - 1])
    }

    fn choose_others(&mut self, subject: Subject) {
        self.take(
            Vendor,
            if subject == Subject::System { &["os vendor", "os manufacturer", "vendor"] } else { PUBLISHERS },
        );
        // Beside a model, the manufacturer is that of the machine.
        if subject == Subject::Model || subject != Subject::System && !self.has(MODELS) {
            self.take(Vendor, MANUFACTURERS);
        }
        self.take(Platform, Platform.headings());
        self.take(Platform, SYSTEMS);
        if let Some(system) = self.place(Platform) {
            self.take(PlatformVersion, SYSTEM_VERSIONS);
            if system + 1 < self.keys.len() && self.is_free(system + 1) && self.follows_system(system + 1) {
                self.places[PlatformVersion as usize].get_or_insert(Some(system + 1));
            }
        }
        // A build number is the rest of a system's version, as a release is of a package's.
        if subject == Subject::System {
            self.take(Release, SYSTEM_BUILDS);
        }
        for field in Field::ALL
            .into_iter()
            .filter(|field| ![Product, Vendor, Version, PlatformVersion].contains(field))
        {
            self.take(field, field.headings());
        }
        self.take(Host, if subject == Subject::Named { &[] } else { &["name", "ci name"] });
        // In osquery's tables. Elsewhere, "Source" is the tool that found the row.
        if self.heading(Product).is_some_and(|heading| ["name", "package"].contains(&heading)) {
            self.take(Source, &["source", "origin"]);
        }
    }
}
