//! Versions, in the order that their makers mean.

mod build;
mod keys;

use std::cmp::Ordering;
use std::fmt;

pub(crate) use build::Build;
use keys::{Part, runs};

/// Words before a number that a program may report as just another part of its version.
const COUNTERS: [&str; 7] = ["u", "update", "build", "r", "sp", "cu", "mr"];

/// A way of ordering versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Scheme {
    /// What most vendors do: numbers, pre-releases (`2.0-beta9`) and suffixes (`1.1.1k`, `9.1R14`, `8u401`).
    #[default]
    Generic,
    /// Semantic Versioning: npm, Cargo, Go, NuGet, Hex, Pub and Swift.
    Semver,
    /// PEP 440.
    Python,
    /// Maven's qualifiers.
    Maven,
    /// RubyGems, where any letter marks a pre-release.
    Ruby,
    /// dpkg.
    Debian,
    /// rpm.
    Rpm,
}

impl Scheme {
    /// The scheme of a package URL type, such as `pypi`.
    pub fn of_ecosystem(purl_type: &str) -> Self {
        match purl_type {
            "npm" | "cargo" | "golang" | "nuget" | "hex" | "pub" | "swift" => Self::Semver,
            "pypi" => Self::Python,
            "maven" => Self::Maven,
            "gem" => Self::Ruby,
            "deb" => Self::Debian,
            "rpm" => Self::Rpm,
            _ => Self::Generic,
        }
    }
}

/// A version under a [`Scheme`]. Compare only versions of the same scheme.
///
/// ```
/// use analyzer::{Scheme, Version};
///
/// let version = |text| Version::parse(text, Scheme::Generic).unwrap();
/// assert!(version("9.10") > version("9.9") && version("2.0-rc1") < version("2.0"));
/// assert_eq!(version("128"), version("v128.0.0"));
/// ```
#[derive(Clone, Debug)]
pub struct Version {
    text: String,
    key: Vec<Part>,
    /// The numbers and words as written, without separators or leading zeros.
    parts: Vec<String>,
    /// Whether it ends in `.x` or `.*`, and so names a whole branch.
    wildcard: bool,
}

impl Version {
    /// Reads a version. Words such as `latest`, commit hashes, and lists or ranges give `None`.
    pub fn parse(text: &str, scheme: Scheme) -> Option<Self> {
        let mut lower = text.trim().to_lowercase();
        // Java calls 8u401 also 1.8.0_401.
        if let Some((major @ ("1.6" | "1.7" | "1.8"), update)) = lower.split_once(".0_") {
            lower = format!("{}u{update}", &major[2..]);
        }
        let digit = lower.find(|c: char| c.is_ascii_digit())?;
        let (prefix, mut body) = lower.split_at(digit);
        let prefix = prefix.trim_end_matches([' ', '.', '-', '_', ':']);
        let is_prefix =
            matches!(prefix, "" | "=" | "==" | "go" | "ver" | "version" | "release" | "build" | "rev")
                || (prefix.len() <= 2 && prefix.chars().all(char::is_alphabetic));
        let is_hash = lower.len() >= 7
            && lower.bytes().all(|byte| byte.is_ascii_hexdigit())
            && lower.bytes().any(|byte| byte.is_ascii_alphabetic());
        if !is_prefix || is_hash || is_date(body) || lower.len() > 100 || !is_single(body) {
            return None;
        }
        let whole = body.len();
        while let Some(rest) = [".x", ".*", ".xx", "*"].into_iter().find_map(|end| body.strip_suffix(end)) {
            body = rest;
        }
        let without_epoch = body.split_once([':', '!']).map_or(body, |(_, rest)| rest);
        let parts = runs(without_epoch).filter(|run| run.starts_with(char::is_alphanumeric));
        let parts: Vec<String> = parts.map(|part| part.trim_start_matches('0').to_owned()).collect();
        let wildcard = body.len() < whole;
        let key = keys::key(body, scheme);
        (!parts.is_empty()).then(|| Self { text: text.trim().to_owned(), key, parts, wildcard })
    }

    /// How many parts were written.
    pub(crate) fn depth(&self) -> usize {
        self.parts.len()
    }

    /// How many leading parts the two have in common.
    pub(crate) fn shared(&self, other: &Self) -> usize {
        self.parts.iter().zip(&other.parts).take_while(|(ours, theirs)| ours == theirs).count()
    }

    /// Whether this is `other` with more written after it, as 2.14.1 and 2.14-rc1 are to 2.14.
    pub(crate) fn extends(&self, other: &Self) -> bool {
        self.depth() > other.depth() && self.shared(other) == other.depth()
    }

    /// Whether this is on the line of releases that ends with `other`: 7.2.9 for 7.2.7, and 16.9 for 16.7.
    pub(crate) fn is_on_branch_of(&self, other: &Self) -> bool {
        self.shared(other) >= (other.depth() - 1).clamp(1, 2)
    }

    /// Whether this is `other` with a single letter next.
    pub(crate) fn adds_letter_to(&self, other: &Self) -> bool {
        self.extends(other) && matches!(self.parts[other.depth()].as_bytes(), [b'a'..=b'z'])
    }

    /// Whether it ends in zero, as the first release of a branch does.
    pub(crate) fn opens_branch(&self) -> bool {
        self.parts.last().is_some_and(String::is_empty)
    }

    /// Whether it names a whole branch, as `7.x` does.
    pub(crate) fn is_branch(&self) -> bool {
        self.wildcard
    }

    /// Whether the two can be of one numbering. Exchange is both "2019" and "15.2.1118", and vCenter both
    /// "7.0 U3" and "7.0.3".
    pub(crate) fn is_comparable(&self, other: &Self) -> bool {
        let size = |version: &Self| version.parts[0].len().clamp(3, 5);
        let at = self.shared(other);
        let clashes = |worded: &Self, numbered: &Self| {
            let is_word = worded.parts.get(at).is_some_and(|part| COUNTERS.contains(&part.as_str()));
            let mut numbers =
                numbered.parts[at..].iter().take_while(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
            is_word && worded.depth() > at + 1 && numbers.any(|number| !number.is_empty())
        };
        size(self) == size(other) && !clashes(self, other) && !clashes(other, self)
    }
}

/// Whether a spreadsheet has made "4-Mar" of 4.3.
fn is_date(body: &str) -> bool {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    body.split(['-', '.', ' ']).nth(1).is_some_and(|part| MONTHS.contains(&part))
}

/// Whether the text is one version, as against "1.2, 1.3", "1.2 or later" or "1.2 - 1.4".
fn is_single(body: &str) -> bool {
    const JOINERS: [&str; 10] =
        ["-", "and", "or", "to", "through", "thru", "before", "prior", "earlier", "later"];
    let is_dotted = |word: &str| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.');
    let mut words = body.split_whitespace();
    let mut previous = words.next().unwrap_or_default();
    !body.contains([',', ';', '/', '<', '>', '=', '|', '&', '–', '?'])
        && !body.ends_with('+')
        && words.all(|word| {
            let follows_label = std::mem::replace(&mut previous, word).chars().all(char::is_alphabetic);
            !JOINERS.contains(&word) && (follows_label || !is_dotted(word))
        })
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Version {}
