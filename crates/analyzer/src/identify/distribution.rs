//! Which distribution built a package, and for which of its releases.

use std::sync::LazyLock;

use regex::Regex;

use super::names::package::debian_source;
use super::names::spelling::words;
use super::names::{Purl, table};

/// A line of `data/distributions.txt`.
struct Distribution {
    /// Its name as OSV writes it.
    name: &'static str,
    ecosystem: &'static str,
    /// Its names in platforms and package URLs.
    keys: &'static str,
    /// Matches the versions of its builds. The first group that matches, if any, is the release.
    marks: Option<Regex>,
    /// Each release's code name, as `bookworm=12`.
    code_names: &'static str,
    /// How many numbers name a release.
    depth: usize,
}

static DISTRIBUTIONS: LazyLock<Vec<Distribution>> = LazyLock::new(|| {
    let distribution = |[name, ecosystem, depth, keys, marks, code_names]: [&'static str; 6]| Distribution {
        name,
        ecosystem,
        keys,
        marks: (marks != "-").then(|| Regex::new(marks).expect("the pattern is valid")),
        code_names,
        depth: depth.parse().expect("the depth is a number"),
    };
    table::rows(include_str!("../../data/distributions.txt")).map(distribution).collect()
});

/// Whose build a package is.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Build {
    /// `deb`, `rpm` or `apk`.
    pub ecosystem: &'static str,
    /// The distribution and its release as far as they are known, such as `Debian:12`.
    pub release: Option<String>,
}

impl Distribution {
    /// The release that a text names, which is empty if it names only the distribution.
    fn release_in(&self, text: &str) -> Option<String> {
        let words = words(text);
        let pairs: Vec<String> = words.windows(2).map(<[String]>::concat).collect();
        let has = |key: &str| words.iter().chain(&pairs).any(|word| word == key);
        let mut code_names = self.code_names.split_whitespace().filter_map(|pair| pair.split_once('='));
        if let Some((_, number)) = code_names.find(|(name, _)| has(name)) {
            return Some(number.to_owned());
        }
        let number = words
            .iter()
            .map(|word| word.trim_start_matches('v'))
            .find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let numbers: Vec<&str> = number.unwrap_or_default().split('.').take(self.depth).collect();
        let is_release = numbers.len() == self.depth
            && numbers.iter().all(|part| part.parse::<u32>().is_ok())
            && numbers[0] != "64";
        self.keys.split(' ').any(has).then(|| if is_release { numbers.join(".") } else { String::new() })
    }

    /// The release that a version's marks show, in the same way.
    fn release_of(&self, version: &str) -> Option<String> {
        let marks = self.marks.as_ref()?.captures(version)?;
        Some(marks.iter().skip(1).flatten().next().map_or("", |release| release.as_str()).to_owned())
    }

    fn build(&self, release: &str) -> Build {
        let release = match (self.name, release) {
            ("-", _) => None,
            (name, "") => Some(name.to_owned()),
            ("Alpine", number) => Some(format!("Alpine:v{number}")),
            (name, number) => Some(format!("{name}:{number}")),
        };
        Build { ecosystem: self.ecosystem, release }
    }
}

impl Build {
    /// The build of an inventory's row. A revision such as `-02` shows a package only after a package's name.
    pub fn of_row(name: &str, purl: Option<&Purl>, version: &str, platform: &str) -> Option<Self> {
        let build = Self::of(purl, version, platform)?;
        let is_package = || {
            !name.contains(' ')
                && (!name.contains(char::is_uppercase) || debian_source(&name.to_lowercase()).is_some())
        };
        (purl.is_some() || Self::of(None, version, "").is_some() || is_package()).then_some(build)
    }

    /// The builds of the release that a record names, such as "Red Hat Enterprise Linux 9".
    pub fn of_release(name: &str) -> Option<Self> {
        DISTRIBUTIONS.iter().find_map(|it| Some(it.build(&it.release_in(name)?)))
    }

    /// The build that a package URL, a version's marks and a platform show together.
    pub fn of(purl: Option<&Purl>, version: &str, platform: &str) -> Option<Self> {
        let ecosystem = purl.map(|purl| purl.ecosystem.as_str());
        if ecosystem.is_none() && !version.contains(['-', '+', '~', '(', ' ']) {
            return None;
        }
        let all =
            || DISTRIBUTIONS.iter().filter(|it| ecosystem.is_none_or(|ecosystem| ecosystem == it.ecosystem));
        let in_purl =
            purl.map(|purl| [&purl.namespace, &purl.distro].map(|part| part.as_deref().unwrap_or_default()));
        let in_purl = in_purl.map(|[namespace, distro]| [distro.to_owned(), format!("{namespace} {distro}")]);
        let marked = all().find_map(|it| Some((it, it.release_of(version)?)));
        let fits =
            |it: &&Distribution| marked.as_ref().is_none_or(|(marked, _)| marked.ecosystem == it.ecosystem);
        let texts = || in_purl.iter().flatten().map(String::as_str).chain([platform]);
        let named = texts().find_map(|text| all().filter(fits).find(|it| it.release_in(text).is_some()));

        // On a named platform, a revision such as `-1` is enough to show a package.
        let has_revision = version
            .rsplit_once('-')
            .is_some_and(|(_, revision)| revision.starts_with(|c: char| c.is_ascii_digit()));
        let distribution = match (named, &marked) {
            (Some(named), _) if ecosystem.is_some() || marked.is_some() || has_revision => named,
            (_, Some((marked, _))) => marked,
            _ => {
                return all()
                    .find(|_| ecosystem.is_some())
                    .map(|it| Self { ecosystem: it.ecosystem, release: None });
            }
        };
        let own_mark = marked.as_ref().filter(|(marked, _)| ["EL", distribution.name].contains(&marked.name));
        let releases = texts().filter_map(|text| distribution.release_in(text));
        let mut releases = releases.chain(own_mark.map(|(_, release)| release.clone()));
        Some(distribution.build(&releases.find(|release| !release.is_empty()).unwrap_or_default()))
    }
}
