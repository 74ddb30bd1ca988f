//! Versions, in the order that their makers mean.

mod general;
mod keys;
mod maven;
mod numbering;
mod part;
mod scheme;
mod spelling;

use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;

use foldhash::HashMap;
use numbering::Line;
pub(crate) use numbering::Listed;
pub use numbering::Numbering;
use part::Part;
pub use scheme::Scheme;

const LONGEST_BYTES: usize = 200;
const MOST_REMEMBERED: usize = 4096;

thread_local! {
    /// A product's thousands of ranges end at a few hundred versions, and reading one costs far more than a copy.
    static PARSED: RefCell<HashMap<(String, Scheme), Option<Version>>> = RefCell::default();
}

/// A version under a [`Scheme`].
///
/// Versions have a partial order, which [`compare`](Self::compare) gives. `Ord` extends it to all pairs, so
/// that versions can be sorted; it must not decide whether an asset has a fix.
///
/// ```
/// use analyzer::{Scheme, Version};
///
/// let version = |text| Version::parse(text, Scheme::Generic).unwrap();
/// assert!(version("9.10").compare(&version("9.9")).unwrap().is_gt());
/// assert_eq!(version("128"), version("v128.0.0"));
/// assert_eq!(version("3.3.0.430").compare(&version("3.3 Patch 7")), None);
/// ```
#[derive(Clone, Debug)]
pub struct Version {
    text: String,
    scheme: Scheme,
    key: Vec<Part>,
    /// The numbers and words as written, without an epoch.
    parts: Vec<Part>,
    /// Letters before the first number, in lower case. They name a numbering of their own.
    prefix: String,
    line: Line,
    /// Whether it keeps to its package manager's grammar.
    is_standard: bool,
    /// Whether it ends in `.x` or `.*`, and so names a whole branch.
    wildcard: bool,
}

impl Version {
    /// Reads a version. Words such as `latest`, commit hashes, and lists or ranges give `None`.
    pub fn parse(written: &str, scheme: Scheme) -> Option<Self> {
        if written.len() > LONGEST_BYTES {
            return None;
        }
        let key = (written.to_owned(), scheme);
        if let Some(known) = PARSED.with_borrow(|parsed| parsed.get(&key).cloned()) {
            return known;
        }
        let version = Self::parse_anew(written, scheme);
        PARSED.with_borrow_mut(|parsed| {
            if parsed.len() == MOST_REMEMBERED {
                parsed.clear();
            }
            parsed.insert(key, version.clone());
        });
        version
    }

    fn parse_anew(written: &str, scheme: Scheme) -> Option<Self> {
        let text = spelling::plain(written);
        let spelt = match scheme.is_general() {
            true => scheme.rules().rewrite(java_update(spelling::without_build_id(&text.to_lowercase()))),
            // CPE names and prose write 2.0-rc1 as "2.0 rc1".
            false if spelling::is_single(&text) => text.replace(' ', "-"),
            false => return None,
        };
        let (prefix, whole) = spelling::split_prefix(&spelt)?;
        // Maven and rpm take any word first, whereas elsewhere that is a product's name.
        let is_prefix = match scheme {
            Scheme::Maven | Scheme::Rpm => !prefix.contains('^') && !text.contains(' ') || prefix.is_empty(),
            _ => prefix.len() <= 2 && prefix.chars().all(char::is_alphabetic),
        };
        let is_range = scheme.is_general() && spelling::is_dashed_range(whole, written.contains(['–', '—']));
        if !is_prefix || is_range || !spelling::is_single(&spelt) {
            return None;
        }
        let body = spelling::without_wildcard(whole);
        let (parts, mut key);
        if scheme.is_general() {
            parts = general::parts(keys::split_epoch(body).1);
            key = Vec::with_capacity(parts.len() + 1);
            part::push_trimmed(parts.iter().cloned(), &mut key);
        } else {
            let without_epoch = body.split_once([':', '!']).map_or(body, |(_, rest)| rest);
            parts = general::parts(&without_epoch.to_ascii_lowercase());
            let is_literal = scheme == Scheme::Rpm && !prefix.is_empty();
            key = keys::key(if is_literal { &spelt } else { body }, scheme);
        }
        key.push(Part::End);
        (!parts.is_empty()).then(|| Self {
            scheme,
            key,
            parts,
            prefix: prefix.to_lowercase(),
            line: scheme.rules().line(body),
            is_standard: keys::is_standard(body, scheme),
            wildcard: body.len() < whole.len(),
            text,
        })
    }

    /// The order of two versions, or `None` if they are of different numberings or lines.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        let order = self.cmp(other);
        let shares_line = match (&self.line, &other.line) {
            (Line::None, _) | (_, Line::None) => false,
            (Line::Any, _) | (_, Line::Any) => true,
            (ours, theirs) => ours == theirs,
        };
        // "ID18.5" is 18.5, but "B04" is not 4.
        let is_dotted = |version: &Self| version.number(1).is_some();
        let is_label =
            (self.prefix.is_empty() || other.prefix.is_empty()) && is_dotted(self) && is_dotted(other);
        let shares_prefix =
            self.prefix == other.prefix || is_label || matches!(self.scheme, Scheme::Maven | Scheme::Rpm);
        if self.scheme != other.scheme || !shares_prefix || !shares_line {
            return None;
        }
        match self.scheme {
            Scheme::Debian | Scheme::Rpm => self.compare_packages(other),
            Scheme::Maven => self.compare_artifacts(other),
            // Composer puts 3.0.0-beta before 3.0, and PHP's own order after it.
            Scheme::Composer if self.is_padded_stage_of(other) || other.is_padded_stage_of(self) => None,
            scheme if scheme.is_general() => {
                general::are_comparable(&self.parts, &other.parts).then_some(order)
            }
            _ if self.is_standard == other.is_standard => Some(order),
            _ => Some(order).filter(|&order| order == self.is_standard.cmp(&other.is_standard)),
        }
    }

    /// Inventories and some distributions' records leave the epoch out, so one on a single side proves little.
    fn compare_packages(&self, other: &Self) -> Option<Ordering> {
        let [(ours, our_rest), (theirs, their_rest)] = [self, other].map(|it| keys::split_epoch(&it.text));
        let (order, bare) = (self.cmp(other), self.key[1..].cmp(&other.key[1..]));
        if ours.is_some() == theirs.is_some() || order == bare {
            return Some(order);
        }
        let upstream =
            |rest: &'_ str| rest.rsplit_once('-').map_or(rest, |(upstream, _)| upstream).to_owned();
        if upstream(our_rest) == upstream(their_rest) {
            return Some(bare);
        }
        // Debian adds an epoch when the numbers start again.
        let starts_again = self.shared(other) == 0 || self.number(0) == Some(0) && self.shared(other) == 1;
        (self.scheme == Scheme::Debian && starts_again).then_some(order)
    }

    /// Maven puts `v6.4` below 5.0, which a source that merely adds the letter does not mean.
    fn compare_artifacts(&self, other: &Self) -> Option<Ordering> {
        let [ours, theirs] = [self, other].map(|it| spelling::without_wildcard(&it.text).replace(' ', "-"));
        let order = maven::compare(&ours, &theirs);
        let is_lettered = |text: &str| text.starts_with(char::is_alphabetic);
        Some(order).filter(|_| is_lettered(&ours) == is_lettered(&theirs) || order == self.cmp(other))
    }

    /// Whether this is a pre-release of `other` that writes more zeros, as 3.0.0-beta is to 3.0.
    fn is_padded_stage_of(&self, other: &Self) -> bool {
        self.extends(other) && matches!(self.parts[other.depth()..], [Part::Number(0), Part::Before(..), ..])
    }

    /// Whether its maker numbers the two on lines that are patched apart.
    pub(crate) fn is_on_other_line(&self, other: &Self) -> bool {
        matches!((&self.line, &other.line), (Line::Named(..), Line::Named(..))) && self.line != other.line
    }

    /// Whether this is known to be later than `other`.
    pub(crate) fn is_above(&self, other: &Self) -> bool {
        self.compare(other) == Some(Ordering::Greater)
    }

    /// Whether [`compare`](Self::compare) has an answer.
    pub(crate) fn is_comparable(&self, other: &Self) -> bool {
        self.compare(other).is_some()
    }

    /// How many parts were written.
    pub(crate) fn depth(&self) -> usize {
        self.parts.len()
    }

    /// The part at a place, if it is a number.
    pub(crate) fn number(&self, at: usize) -> Option<u128> {
        self.parts.get(at)?.as_number()
    }

    /// How many leading parts the two have in common.
    pub(crate) fn shared(&self, other: &Self) -> usize {
        self.parts.iter().zip(&other.parts).take_while(|(ours, theirs)| ours == theirs).count()
    }

    /// How many parts of the branch that ends with `limit` this has. The last part tells releases apart.
    pub(crate) fn nearness(&self, limit: &Self) -> usize {
        self.shared(limit).min(limit.depth().max(2) - usize::from(!limit.wildcard))
    }

    /// Whether this is `other` with more written after it, as 2.14.1 and 2.14-rc1 are to 2.14.
    pub(crate) fn extends(&self, other: &Self) -> bool {
        self.depth() > other.depth() && self.shared(other) == other.depth()
    }

    /// Whether this is the release `other` with its build number, as 12.1.2.172 is to 12.1.2.
    pub(crate) fn is_build_of(&self, other: &Self) -> bool {
        let is_build = |part: &Part| match part {
            Part::Number(number) => *number >= 100 && other.depth() >= 3,
            Part::After(word) => word == "build",
            _ => false,
        };
        let mut rest = self.parts.iter().skip(other.depth()).skip_while(|part| **part == Part::ZERO);
        self.scheme.is_general() && self.extends(other) && rest.next().is_some_and(is_build)
    }

    /// Whether this is the release `other` with a numbered update, as 9.1R14 is to 9.1.
    pub(crate) fn is_update_of(&self, other: &Self) -> bool {
        self.extends(other) && matches!(self.parts[other.depth()..], [Part::After(_), Part::Number(_), ..])
    }

    /// Whether this is on the line of releases that ends with `other`: 7.2.9 for 7.2.7, and 16.9 for 16.7.
    pub(crate) fn is_on_branch_of(&self, other: &Self) -> bool {
        let branch = self.scheme.rules().branch.unwrap_or((other.depth() - 1).clamp(1, 2));
        self.shared(other) >= branch && !self.may_lack_hotfix(other)
    }

    /// Whether `fix` is a hotfix to another release, by a maker whose later releases need hotfixes of their own.
    pub(crate) fn may_lack_hotfix(&self, fix: &Self) -> bool {
        let Some(mark) = self.scheme.rules().hotfix else { return false };
        let at = fix.parts.iter().position(|part| matches!(part, Part::After(word) if word == mark));
        at.is_some_and(|at| self.shared(fix) < at)
    }

    /// Whether it ends in a numbered patch to a release, as 10.2.9-h1 does.
    pub(crate) fn is_patch(&self) -> bool {
        matches!(self.parts[..], [.., Part::After(_), Part::Number(_)])
    }

    /// Whether this is `other` with a single letter next.
    pub(crate) fn adds_letter_to(&self, other: &Self) -> bool {
        let is_letter = |word: &str| word.len() == 1 && word.starts_with(char::is_alphabetic);
        let runs = part::runs(&self.text).skip_while(|run| !part::is_number(run));
        self.extends(other)
            && runs
                .filter(|run| run.starts_with(char::is_alphanumeric))
                .nth(other.depth())
                .is_some_and(is_letter)
    }

    /// Whether it ends in zero, as the first release of a branch does.
    pub(crate) fn opens_branch(&self) -> bool {
        self.parts.last() == Some(&Part::ZERO)
    }

    /// Whether it names a whole branch, as `7.x` does.
    pub(crate) fn is_branch(&self) -> bool {
        self.wildcard
    }
}

/// Java calls 8u401 also 1.8.0_401, whoever builds it.
fn java_update(text: String) -> String {
    match text.split_once(".0_") {
        Some((major @ ("1.6" | "1.7" | "1.8"), update)) if update.starts_with(part::is_digit) => {
            format!("{}u{update}", &major[2..])
        }
        _ => text,
    }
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
