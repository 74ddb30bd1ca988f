//! Which column of a table holds which field of an asset.

use std::str::FromStr;
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tables::Column;

use crate::identify::names::spelling::{key, words};
use crate::identify::names::table;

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
        const NAMES: &str = "product vendor version cpe purl platform platform_version owner host \
            count criticality internet_facing source_package ecosystem release epoch match_as";
        NAMES.split(' ').nth(self as usize).unwrap_or_default()
    }

    fn headings(self) -> &'static [&'static str] {
        group(self.name())
    }

    /// The column under all the headings that may be its own, by which the header row is found.
    pub fn column(self) -> Column {
        static WIDEST: LazyLock<[Vec<&str>; 3]> = LazyLock::new(|| {
            let product = groups(&["software", "names", "systems", "models", "purl", "cpe"]);
            let version = groups(&[
                "installed versions",
                "software versions",
                "versions",
                "firmware versions",
                "system versions",
            ]);
            [product, groups(&["publishers", "manufacturers"]), version]
        });
        match self {
            Product => Column::required("product").aliases(&WIDEST[0]).or_lines(),
            Vendor | Version => Column::optional(self.name()).aliases(&WIDEST[self as usize]),
            _ => Column::optional(self.name()).aliases(self.headings()),
        }
    }
}

/// The headings of one group in `data/headings.txt`, best first.
fn group(name: &str) -> &'static [&'static str] {
    static GROUPS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
        let mut groups: HashMap<&str, Vec<&str>> = HashMap::default();
        for [group, headings] in table::rows(include_str!("../../../data/headings.txt")) {
            groups.entry(group).or_default().extend(headings.split(", "));
        }
        groups
    });
    &GROUPS[name]
}

fn groups(names: &[&str]) -> Vec<&'static str> {
    names.iter().flat_map(|name| group(name)).copied().collect()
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
            return Ok(if is(group("systems")) {
                Subject::System
            } else if is(group("models")) {
                Subject::Model
            } else {
                Subject::Software
            });
        }
        let software = self.free(group("software"));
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
        let has_own_version = [group("installed versions"), group("software versions"), group("versions")]
            .iter()
            .any(|names| self.has(names));
        let has_system_version = self.has(group("system versions")) || self.has(group("system builds"));
        let has_name = self.has(group("names"));
        let (subject, names) = match () {
            () if self.has(group("systems")) && (!has_name || has_system_version && !has_own_version) => {
                (Subject::System, group("systems"))
            }
            () if self.has(group("models"))
                && (!has_name
                    || !has_own_version
                    || self.has(group("firmware versions"))
                    || self.has(&["software version"])) =>
            {
                (Subject::Model, group("models"))
            }
            () if self.has(group("models"))
                && self.place(Host).is_none()
                && !self.has(Host.headings())
                && !self.has(group("publishers")) =>
            {
                return Err(
                    self.ambiguous(Product, &[self.free(group("models"))[0], self.free(group("names"))[0]])
                );
            }
            () if has_name => (Subject::Named, group("names")),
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
                self.free(group("installed versions")),
                self.free(group("software versions")),
                self.free(group("versions")),
                self.free(group("firmware versions")),
            ],
            Subject::Named => vec![
                own,
                self.free(group("installed versions")),
                self.free(
                    &[group("software versions"), group("versions"), group("firmware versions")].concat(),
                ),
            ],
            Subject::Model => vec![
                self.free(group("firmware versions")),
                self.free(group("system versions")),
                self.free(group("software versions")),
                self.free(group("versions")),
            ],
            Subject::System => vec![
                self.free(group("system versions")),
                self.free(group("installed versions")),
                self.free(group("versions")),
                self.free(group("firmware versions")),
                self.free(group("software versions")),
                self.free(group("system builds")),
            ],
        };
        let is_unlisted = |&at: &usize| {
            let words = words(&self.headings[at]);
            let is_others =
                words.iter().any(|word| group("other versions").iter().any(|other| word.starts_with(other)));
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
        let is_plain = group("versions").iter().any(|name| key(name) == self.keys[at]);
        is_plain && at > 0 && group("systems").iter().any(|name| key(name) == self.keys[at - 1])
    }

    fn choose_others(&mut self, subject: Subject) {
        self.take(
            Vendor,
            if subject == Subject::System {
                &["os vendor", "os manufacturer", "vendor"]
            } else {
                group("publishers")
            },
        );
        // Beside a model, the manufacturer is that of the machine.
        if subject == Subject::Model || subject != Subject::System && !self.has(group("models")) {
            self.take(Vendor, group("manufacturers"));
        }
        self.take(Platform, Platform.headings());
        self.take(Platform, group("systems"));
        if let Some(system) = self.place(Platform) {
            self.take(PlatformVersion, group("system versions"));
            if system + 1 < self.keys.len() && self.is_free(system + 1) && self.follows_system(system + 1) {
                self.places[PlatformVersion as usize].get_or_insert(Some(system + 1));
            }
        }
        // A build number is the rest of a system's version, as a release is of a package's.
        if subject == Subject::System {
            self.take(Release, group("system builds"));
        }
        // In Intune's list of devices, "Managed by" is the tool.
        if self.has(&["ownership"]) && self.has(&["compliance"]) {
            self.take(Owner, &["owner"]);
            self.places[Owner as usize].get_or_insert(None);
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
