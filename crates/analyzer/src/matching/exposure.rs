//! What stands between a range and an answer for one asset: its version's form, its build and its platform.

use crate::identify::names::{Purl, key, words};
use crate::matching::finding::Verdict;
use crate::version::{Build, Scheme, Version};
use crate::{Asset, Status};

pub(crate) const BACKPORT: &str =
    "this is a distribution's build, which may hold the fix under an older number";

/// An asset's version, read.
pub(crate) struct Installed<'a> {
    asset: &'a Asset,
    /// What the version may be: none if it is missing or unreadable, two if a workbook may have cut a zero
    /// or the name holds another.
    pub versions: Vec<Version>,
    pub scheme: Scheme,
    pub build: Option<Build>,
}

impl<'a> Installed<'a> {
    pub fn of(asset: &'a Asset) -> Self {
        let purl = asset.purl.as_deref().and_then(Purl::parse);
        let text = asset.installed_version().unwrap_or_default();
        let mut build = Build::of(&text);
        if let Some(purl) =
            purl.as_ref().filter(|purl| matches!(purl.ecosystem.as_str(), "deb" | "rpm" | "apk"))
        {
            let given = [&purl.namespace, &purl.distro].map(|part| part.as_deref().unwrap_or_default());
            let release =
                format!("{} {}", build.map(|build| build.release).unwrap_or_default(), given.join(" "));
            build = Some(Build { format: purl.ecosystem.clone(), release });
        }
        let ecosystem =
            build.as_ref().map(|build| &build.format).or(purl.as_ref().map(|purl| &purl.ecosystem));
        let scheme = ecosystem.map_or(Scheme::Generic, |ecosystem| Scheme::of_ecosystem(ecosystem));
        // Python 3.11.4 is listed with the version 3.11.4150.0.
        let in_name = asset.name_and_version().map(|(_, version)| version.to_owned());
        let in_name = in_name.filter(|version| !format!("{text}.").starts_with(&format!("{version}.")));
        let spellings = match asset.version_was_number {
            false => [text].into_iter().chain(in_name).collect(),
            true if text.parse::<f64>().is_ok() => vec![format!("{text}0"), text],
            // It became a date.
            true => Vec::new(),
        };
        let versions = spellings.iter().filter_map(|text| Version::parse(text, scheme)).collect();
        Self { asset, versions, scheme, build }
    }

    /// The verdict that every reading of the version gives. `evidence` is for when there is no reading.
    pub fn decide(&self, evidence: &str, verdict: impl FnMut(&Version) -> Verdict) -> Verdict {
        let mut verdicts = self.versions.iter().map(verdict);
        let Some(first) = verdicts.next() else {
            let why = match self.asset.installed_version() {
                Some(_) => "the version on file cannot be read",
                None => "the inventory gives no version",
            };
            return Verdict::unknown(evidence, why);
        };
        match verdicts.find(|other| other.status != first.status) {
            Some(_) if self.asset.version_was_number => {
                first.doubted("the file stored the version as a number, which may have lost a zero")
            }
            Some(_) => first.doubted("the name on file holds another version"),
            None => first,
        }
    }

    /// Whether the asset is known to run on none of these platforms. Only operating systems are compared.
    pub fn runs_elsewhere(&self, platforms: &[impl AsRef<str>]) -> bool {
        let ours = self.asset.platform.as_deref().map(systems).unwrap_or_default();
        let differs = |platform: &str| {
            let theirs = systems(platform);
            !theirs.is_empty() && !theirs.iter().any(|system| ours.contains(system))
        };
        !ours.is_empty()
            && !platforms.is_empty()
            && platforms.iter().all(|platform| differs(platform.as_ref()))
    }

    /// Whether the platform on file is one of these, by name.
    pub fn runs_on(&self, platforms: &[String]) -> bool {
        let ours = self.asset.platform.as_deref().map(key).filter(|ours| !ours.is_empty());
        ours.is_some_and(|ours| platforms.iter().any(|theirs| ours.contains(&key(theirs))))
    }

    /// Narrows a verdict that holds only on some platforms. `only_there` says that the source rules out the rest.
    pub fn on_platforms(&self, verdict: Verdict, platforms: &[impl AsRef<str>], only_there: bool) -> Verdict {
        if platforms.is_empty() || verdict.status == Status::NotAffected {
            return verdict;
        }
        let names: Vec<&str> = platforms.iter().take(4).map(AsRef::as_ref).collect();
        let note = format!("the source speaks of it on {}", names.join(", "));
        match (self.runs_elsewhere(platforms), only_there) {
            (true, true) => Verdict { status: Status::NotAffected, fixed: None, note: Some(note), ..verdict },
            (true, false) => verdict.doubted(note),
            (false, _) => Verdict { note: verdict.note.or(Some(note)), ..verdict },
        }
    }
}

/// The family of an operating system's lower-case name.
pub(crate) fn system(word: &str) -> Option<&'static str> {
    Some(match word {
        "windows" | "win" | "win32" | "win64" | "win10" | "win11" => "windows",
        "linux" | "ubuntu" | "debian" | "rhel" | "centos" | "fedora" | "suse" | "sles" | "alpine" => "linux",
        "macos" | "mac" | "osx" | "darwin" => "macos",
        "ios" | "iphone" | "ipados" => "ios",
        "android" => "android",
        "freebsd" | "openbsd" | "netbsd" => "bsd",
        "solaris" => "solaris",
        "aix" => "aix",
        _ => return None,
    })
}

fn systems(platform: &str) -> Vec<&'static str> {
    words(platform).filter_map(|word| system(&word.to_ascii_lowercase())).collect()
}
