//! What stands between a range and an answer for one asset: its version's form and its platform.

use std::sync::LazyLock;

use regex::Regex;

use super::verdict::{Ground, Verdict};
use crate::identify::names::qualifier;
use crate::identify::names::spelling::{key, words};
use crate::version::{Scheme, Version};
use crate::{Claim, Identity};

/// A kernel as `uname -r` or a meta package writes it: `5.15.0-91-generic`, `5.15.0.91.88`.
static KERNEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(\d\.\d+\.0)(?:-(\d+)-[a-z][-a-z0-9]*|\.(\d{2,})\.\d+\S*)$").expect("the pattern is valid")
});

/// An asset, ready to be compared with claims.
pub(super) struct Installed<'a> {
    pub identity: &'a Identity,
    /// The order of its own versions.
    pub scheme: Scheme,
    /// A version to judge in place of those on file.
    planned: Option<&'a str>,
    systems: Vec<String>,
}

impl<'a> Installed<'a> {
    pub fn new(identity: &'a Identity, planned: Option<&'a str>) -> Self {
        let packaged = identity.ecosystem.as_deref().map(Scheme::of_ecosystem);
        let made = identity.matched.iter().map(|id| Scheme::of_product(id));
        let scheme = packaged.into_iter().chain(made).find(|&scheme| scheme != Scheme::Generic);
        let systems = systems(identity.platform.as_deref().unwrap_or_default());
        Self { identity, scheme: scheme.unwrap_or_default(), planned, systems }
    }

    /// The version as a claim's publisher would write it. A distribution's record is about the source package.
    pub fn version(&self) -> Option<&str> {
        let source = self.identity.source_version.as_deref().filter(|_| self.scheme.is_distribution());
        self.planned.or(source).or(self.identity.versions.first().map(String::as_str))
    }

    /// That version, in the asset's own order.
    pub fn parsed(&self) -> Option<Version> {
        Version::parse(self.without_name(self.version()?), self.scheme)
    }

    /// The order in which a claim's versions are compared with this asset's.
    pub fn scheme_for(&self, claim: &Claim) -> Scheme {
        let labelled =
            claim.numbering.as_deref().filter(|&it| it != "semver" && self.scheme == Scheme::Generic);
        let theirs = claim.product.ecosystem.as_deref().or(labelled).map(Scheme::of_ecosystem);
        theirs.filter(|&scheme| scheme != Scheme::Generic).unwrap_or(self.scheme)
    }

    /// The verdict for the version on file. It may be known in several numberings, of which one is enough.
    pub fn judge(&self, scheme: Scheme, verdict: impl Fn(&Version) -> Verdict) -> Verdict {
        let Some(text) = self.version() else { return Verdict::silent("the inventory gives no version") };
        let of = |text: &str| match Version::parse(self.without_name(text), scheme) {
            Some(version) => verdict(&version),
            None => Verdict::silent("the version on file cannot be read"),
        };
        if let Some(kernel) = KERNEL.captures(text).filter(|_| scheme == Scheme::Debian) {
            // Ubuntu's records name a kernel by the same number of its interface. Debian's do not.
            let is_ubuntu = self.identity.release.as_deref().is_some_and(|it| it.starts_with("Ubuntu"));
            return match kernel.get(2).or(kernel.get(3)).filter(|_| is_ubuntu) {
                Some(interface) => of(&format!("{}-{}.999", &kernel[1], interface.as_str())),
                None => {
                    Verdict::silent("the version on file is the kernel's name, not its package's version")
                }
            };
        }
        if self.planned.is_some() {
            return of(text);
        }
        if self.identity.version_was_number {
            // What is no number any more has become a date.
            let [short, long] = [text.to_owned(), format!("{text}0")]
                .map(|it| of(if it.parse::<f64>().is_ok() { &it } else { "" }));
            return match short.status() == long.status() {
                true => short,
                false => short.doubted("the file stored the version as a number, which may have lost a zero"),
            };
        }
        let first = of(text);
        if first.is_definite() {
            return first;
        }
        // A name such as "2019 CU12" stays the same through its patches, so it shows a flaw only if the fix renames it.
        let mut others = self.identity.versions.iter().skip(1).map(|text| of(text));
        others
            .find(|verdict| verdict.clears() || verdict.is_definite() && verdict.fixed.is_some())
            .unwrap_or(first)
    }

    /// A version without the product's name before it: "SFOS 17.5.9".
    fn without_name<'t>(&self, text: &'t str) -> &'t str {
        let is_name = |word: &str| {
            let mut names = self.identity.matched.iter().chain([&self.identity.name]);
            word.len() > 2
                && word.chars().all(char::is_alphabetic)
                && names.any(|it| key(it).contains(&key(word)))
        };
        text.split_once(' ').filter(|(word, _)| is_name(word)).map_or(text, |(_, version)| version)
    }

    /// Whether the asset is known to run on none of these platforms. Only operating systems are compared.
    pub fn runs_elsewhere(&self, platforms: &[String]) -> bool {
        let differs = |platform: &String| {
            let theirs = systems(platform);
            !theirs.is_empty() && !theirs.iter().any(|system| self.systems.contains(system))
        };
        !self.systems.is_empty() && !platforms.is_empty() && platforms.iter().all(differs)
    }

    /// Whether the platform on file is one of these.
    pub fn runs_on(&self, platforms: &[String]) -> bool {
        let ours = key(self.identity.platform.as_deref().unwrap_or_default());
        let is_ours = |theirs: &String| {
            ours.contains(&key(theirs)) || systems(theirs).iter().any(|system| self.systems.contains(system))
        };
        !ours.is_empty() && platforms.iter().any(is_ours)
    }

    /// Narrows a verdict to the platforms on which its claim holds.
    pub fn on_platforms(&self, verdict: Verdict, claim: &Claim) -> Verdict {
        if claim.platforms.is_empty() || verdict.clears() {
            return verdict;
        }
        let note = format!(
            "the source speaks of it on {}",
            claim.platforms[..claim.platforms.len().min(4)].join(", ")
        );
        match (self.runs_elsewhere(&claim.platforms), claim.only_there) {
            (true, true) => Verdict { ground: Ground::Outside, fixed: None, note: Some(note), ..verdict },
            (true, false) => verdict.doubted(note),
            (false, _) => Verdict { note: verdict.note.or(Some(note)), ..verdict },
        }
    }
}

/// The families of the operating systems that some words name.
fn systems(platform: &str) -> Vec<String> {
    words(platform).chunks(1).filter_map(qualifier::platform).collect()
}
