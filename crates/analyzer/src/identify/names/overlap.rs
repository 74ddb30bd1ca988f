//! How much two names have in common, whatever the order of their words, and with abbreviations spelt out.

use std::ops::Range;

use super::catalogue::is_everyday;
use super::qualifier::{Class, Qualifiers, class, is_model_number};
use super::spelling::{key, word_ranges, words};
use super::vendor::Vendors;

const LONGEST_NAME: usize = 16;
/// An abbreviation may leave these out.
const SMALL_WORDS: [&str; 5] = ["for", "of", "the", "on", "with"];

/// A name's words without its vendor's.
pub(super) fn own_words(name: &str, vendors: &Vendors) -> Vec<String> {
    let mut words = words(name);
    words.truncate(LONGEST_NAME);
    while let Some(length) = (1..words.len().min(4)).rfind(|&length| vendors.has(&words[..length].concat())) {
        words.drain(..length);
    }
    words
}

/// How much a word tells one of a vendor's products from the others.
fn weight(word: &str) -> f32 {
    match class(word) {
        _ if is_model_number(word) => 2.0,
        _ if SMALL_WORDS.contains(&word) || word.starts_with(char::is_numeric) => 0.0,
        Some(Class::Role | Class::AddOn | Class::Hosted) => 1.0,
        Some(_) => 0.0,
        None if is_everyday(word) => 1.0,
        None => 2.0,
    }
}

/// What a row and a known name have in common.
pub(super) struct Overlap {
    /// The share of the row's words, by weight.
    ours: f32,
    /// The share of the known name's.
    theirs: f32,
    /// Whether it holds a rare word, a model or an abbreviation.
    is_distinct: bool,
    /// Whether a model agrees only with its series.
    is_by_series: bool,
}

impl Overlap {
    pub fn score(&self) -> f32 {
        self.ours + self.theirs - if self.is_by_series { 0.2 } else { 0.0 }
    }

    /// Whether one name is all within the other.
    pub fn is_nested(&self) -> bool {
        self.ours.max(self.theirs) == 1.0
    }

    /// Whether the two names are very likely one product's.
    pub fn is_close(&self) -> bool {
        let less = self.ours.min(self.theirs);
        !self.is_by_series && (less == 1.0 || self.is_nested() && self.is_distinct && less >= 0.5)
    }

    /// Whether the two names may be one product's. Everyday words must be most of both, and one alone all.
    fn is_enough(&self, shared_weight: f32) -> bool {
        match self.is_distinct {
            true => self.is_nested() || self.score() >= 0.9,
            false => self.score() >= if shared_weight > 1.0 { 1.3 } else { 2.0 },
        }
    }
}

/// A row's name, ready to be compared with many.
pub(super) struct Row {
    words: Vec<String>,
    /// Those that are written with two capitals or more, as "ESM" and "SolMan" are, each as it is written.
    abbreviations: Vec<(String, String)>,
    /// The first letters of its vendor's names, with which an abbreviation may start: "OHS" is Oracle's HTTP Server.
    vendor_initials: Vec<char>,
    is_add_on: bool,
}

/// Which words of a row and of a known name stand for each other.
struct Shared {
    ours: Vec<bool>,
    theirs: Vec<bool>,
    is_distinct: bool,
    is_by_series: bool,
}

impl Row {
    pub fn new(name: &str, vendors: &Vendors) -> Self {
        let is_abbreviation = |word: &&str| word.len() < 9 && word.matches(char::is_uppercase).count() > 1;
        let abbreviations = word_ranges(name).map(|range| &name[range]).filter(is_abbreviation);
        let words = own_words(name, vendors);
        Self {
            abbreviations: abbreviations.map(|word| (key(word), word.to_owned())).collect(),
            vendor_initials: vendors.keys().filter_map(|vendor| vendor.chars().next()).collect(),
            is_add_on: Qualifiers::of(&words).is_add_on,
            words,
        }
    }

    /// How a word is written, if it is an abbreviation.
    fn abbreviation(&self, word: &str) -> Option<&str> {
        let found = self.abbreviations.iter().find(|(key, _)| key == word && class(word).is_none());
        found.map(|(_, written)| written.as_str())
    }

    /// Whether it holds abbreviations, and no word that says what it is.
    pub fn is_cryptic(&self) -> bool {
        let mut telling =
            self.words.iter().filter(|word| weight(word) > 0.0 && !is_model_number(word)).peekable();
        !self.is_add_on
            && telling.peek().is_some()
            && telling.all(|word| self.abbreviation(word).is_some() && word.len() < 6)
    }

    /// A quick test that most of a large vendor's names fail.
    pub fn may_share(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let has_start = |word: &String| name.contains(word.get(..3).unwrap_or(word));
        !self.abbreviations.is_empty() || self.words.iter().any(has_start)
    }

    pub fn overlap(&self, theirs: &[String]) -> Option<Overlap> {
        let shared = self.shared(theirs);
        let (shared_weight, ours) = share(&self.words, &shared.ours);
        let (_, their_share) = share(theirs, &shared.theirs);
        let Shared { is_distinct, is_by_series, .. } = shared;
        let overlap = Overlap { ours, theirs: their_share, is_distinct, is_by_series };
        let is_candidate = ours > 0.0 && their_share > 0.0 && overlap.is_enough(shared_weight);
        (is_candidate && (ours == 1.0 || !self.is_other_than(theirs, &shared))).then_some(overlap)
    }

    /// Whether the words that the row does not share with a known name show it to be another product.
    fn is_other_than(&self, theirs: &[String], shared: &Shared) -> bool {
        let is_short = |word: &String| self.abbreviation(word).is_some() || weight(word) == 0.0;
        // A name that only goes on after a known one has been judged by its further words already.
        let is_extension = self.words.strip_prefix(theirs).is_some_and(|rest| !rest.iter().all(is_short));
        let has_other_model =
            has_own_model(&self.words, &shared.ours) && has_own_model(theirs, &shared.theirs);
        // After "for", a name tells what the product works with.
        let own = self.words.iter().take_while(|word| !matches!(word.as_str(), "for" | "with"));
        let mut own = own.zip(&shared.ours).filter(|(word, _)| weight(word) > 0.0);
        // Initials fit many names, so they cannot outweigh a word of the row's own.
        let has_word = own.clone().any(|(word, &is_shared)| is_shared && !is_short(word));
        let is_by_initials = own.clone().any(|(_, &is_shared)| is_shared)
            && own.all(|(word, &is_shared)| {
                is_shared || is_short(word) || is_model_number(word) || is_everyday(word)
            });
        self.is_add_on || is_extension || has_other_model || !has_word && !is_by_initials
    }

    fn shared(&self, theirs: &[String]) -> Shared {
        let mut shared = Shared {
            ours: vec![false; self.words.len()],
            theirs: vec![false; theirs.len()],
            is_distinct: false,
            is_by_series: false,
        };
        for (at, word) in self.words.iter().enumerate() {
            let (our_run, their_run) =
                if let Some(other) = theirs.iter().position(|other| is_alike(word, other)) {
                    shared.is_distinct |= weight(word) > 1.0;
                    (at..at + 1, other..other + 1)
                } else if let Some(other) = theirs.iter().position(|other| is_of_series(word, other)) {
                    (shared.is_distinct, shared.is_by_series) = (true, true);
                    (at..at + 1, other..other + 1)
                } else if let Some(run) = self.expansion(word, theirs) {
                    shared.is_distinct |= word.len() > 2;
                    (at..at + 1, run)
                } else if let Some(runs) = self.contraction(at, theirs) {
                    shared.is_distinct = true;
                    runs
                } else {
                    continue;
                };
            shared.ours[our_run].fill(true);
            shared.theirs[their_run].fill(true);
        }
        shared
    }

    /// The run of a known name's words for which one of the row's stands.
    fn expansion(&self, word: &str, theirs: &[String]) -> Option<Range<usize>> {
        let joining = match self.abbreviation(word) {
            Some(written)
                if written.contains(char::is_lowercase) && word.matches(char::is_numeric).count() < 2 =>
            {
                Joining::Starts
            }
            Some(_) => Joining::Initials,
            None => Joining::Whole,
        };
        let run =
            |short: &str, start: usize| Some(start..start + spelt_words(short, &theirs[start..], joining)?);
        let inner = (0..theirs.len()).filter_map(|start| run(word, start));
        // Initials may start with the vendor's, or end with the S of a "System" that the name leaves out.
        let branded = word.strip_prefix(&self.vendor_initials[..]).and_then(|rest| run(rest, 0));
        let branded = branded.filter(|run| run.len() == theirs.len() || run.len() > 3);
        let suffixed =
            word.strip_suffix('s').and_then(|rest| run(rest, theirs.len().checked_sub(rest.len())?));
        let padded = branded.into_iter().chain(suffixed).filter(|_| joining == Joining::Initials);
        inner.chain(padded).find(|run| run.len() > 1)
    }

    /// The run of the row's words from `at` that is one word of a known name, and that word.
    fn contraction(&self, at: usize, theirs: &[String]) -> Option<(Range<usize>, Range<usize>)> {
        theirs.iter().enumerate().filter(|(_, word)| weight(word) > 1.0).find_map(|(other, word)| {
            let spelt = |joining| spelt_words(word, &self.words[at..], joining).filter(|&length| length > 1);
            let length = spelt(Joining::Whole).or_else(|| spelt(Joining::Initials))?;
            Some((at..at + length, other..other + 1))
        })
    }
}

/// The weight of the shared words, and their share of all.
fn share(words: &[String], is_shared: &[bool]) -> (f32, f32) {
    let all: f32 = words.iter().map(|word| weight(word)).sum();
    let shared: f32 = words.iter().zip(is_shared).filter(|(_, is)| **is).map(|(word, _)| weight(word)).sum();
    (shared, if all > 0.0 { shared / all } else { 0.0 })
}

/// Whether a name has models, and none of them is shared.
fn has_own_model(words: &[String], is_shared: &[bool]) -> bool {
    let mut models = words.iter().zip(is_shared).filter(|(word, _)| is_model_number(word)).peekable();
    models.peek().is_some() && models.all(|(_, is_shared)| !is_shared)
}

/// Whether two words are one, but for an ending: "infra" and "infrastructure", "2865ac" and "2865".
fn is_alike(ours: &str, theirs: &str) -> bool {
    let (short, long) = if ours.len() < theirs.len() { (ours, theirs) } else { (theirs, ours) };
    let Some(ending) = long.strip_prefix(short) else { return false };
    let is_stem =
        short.len() > 4 && (ending.len() < 4 || short == ours && is_everyday(long)) || is_model_number(short);
    ending.is_empty() || is_stem && ending.chars().all(char::is_alphabetic)
}

/// Whether a model is one of a series: 560 of 500, and 7248 of 7200.
fn is_of_series(model: &str, series: &str) -> bool {
    let [model, series] = [model, series].map(|word| word.trim_end_matches(char::is_alphabetic));
    is_model_number(series)
        && series.ends_with("00")
        && model.len() == series.len()
        && model.starts_with(series.trim_end_matches('0'))
}

/// What each of several words gives to the one that they are joined into.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joining {
    /// "GeoSCADA".
    Whole,
    /// "SolMan".
    Starts,
    /// "ESM".
    Initials,
}

/// How many of some words, from the first, are joined into `short`.
fn spelt_words(short: &str, words: &[String], joining: Joining) -> Option<usize> {
    if short.is_empty() {
        return Some(0);
    }
    let (word, rest) = words.split_first()?;
    let common = short
        .bytes()
        .zip(word.bytes())
        .take_while(|(ours, theirs)| ours == theirs && ours.is_ascii())
        .count();
    let lengths = match joining {
        Joining::Whole => word.len()..=common,
        Joining::Starts => 1..=common,
        Joining::Initials => 1..=common.min(1),
    };
    let taken = lengths.rev().find_map(|length| spelt_words(&short[length..], rest, joining));
    let may_skip = joining != Joining::Whole && SMALL_WORDS.contains(&word.as_str());
    taken.or_else(|| may_skip.then(|| spelt_words(short, rest, joining))?).map(|count| count + 1)
}
