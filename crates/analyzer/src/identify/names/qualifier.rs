//! The words that follow a product's name: its edition, release, model, role and platform.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::spelling::starts_numeric;
use super::table;
use crate::json::is_default;

const QUALIFIERS: &str = include_str!("../../../data/qualifiers.txt");
const LONGEST_PHRASE: usize = 4;

/// What a word says. `qualifiers.txt` explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Noise,
    Edition,
    Tier,
    Branch,
    Patch,
    Series,
    Server,
    Role,
    Hosted,
    AddOn,
    Platform,
}

/// Each word's class, and the word that stands for it and its synonyms.
static WORDS: LazyLock<HashMap<&str, (Class, &str)>> = LazyLock::new(|| {
    let mut classes = HashMap::default();
    for [class, words] in table::rows(QUALIFIERS) {
        let class = match class {
            "noise" => Class::Noise,
            "edition" => Class::Edition,
            "tier" => Class::Tier,
            "branch" => Class::Branch,
            "patch" => Class::Patch,
            "series" => Class::Series,
            "server" => Class::Server,
            "role" => Class::Role,
            "hosted" => Class::Hosted,
            "add-on" => Class::AddOn,
            "platform" => Class::Platform,
            // These words have other classes too, and a set of their own.
            "company" => continue,
            other => panic!("qualifiers.txt has no class `{other}`"),
        };
        for synonyms in words.split(' ') {
            let first = synonyms.split('=').next().unwrap_or_default();
            classes.extend(synonyms.split('=').map(|word| (word, (class, first))));
        }
    }
    classes
});

static COMPANY_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let rows = table::rows(QUALIFIERS).filter(|[class, _]| *class == "company");
    rows.flat_map(|[_, words]| words.split(' ')).collect()
});

/// Whether a word may end a vendor's name without being a part of it: "Inc", "Software".
pub(super) fn is_company_word(word: &str) -> bool {
    COMPANY_WORDS.contains(word)
}

pub(crate) fn class(word: &str) -> Option<Class> {
    WORDS.get(word).map(|&(class, _)| class)
}

/// The operating system that some words name.
pub(crate) fn platform(words: &[String]) -> Option<String> {
    let mut known = words.iter().filter_map(|word| WORDS.get(word.as_str()));
    known.find(|(class, _)| *class == Class::Platform).map(|&(_, system)| system.to_owned())
}

/// Whether a word is a number or a model, and no name with a digit in it, such as "Log4cxx".
fn is_number(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    digits > 1 || digits == 1 && word.len() < 5
}

pub(super) fn is_year(word: &str) -> bool {
    matches!(word.parse(), Ok(1995..2100))
}

/// Whether a word has three digits or more, and is no year or version.
pub(super) fn is_model_number(word: &str) -> bool {
    word.bytes().filter(u8::is_ascii_digit).count() >= 3 && !is_year(word) && !word.contains('.')
}

/// What the words after a name say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Qualifiers {
    /// The release that is sold under a name of its own, widest first: `2019`, or `11` and `24h2`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub line: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip)]
    pub editions: Vec<String>,
    /// An edition that may be sold as a product of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tier: Option<String>,
    /// An edition with version numbers of its own, such as `esr`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// Such as `server` or `agent`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub platforms: Vec<String>,
    /// Whether the model stands for all of its series.
    #[serde(skip_serializing_if = "is_default")]
    pub is_series: bool,
    /// Whether the name with these words is a product of its own in the catalogue.
    #[serde(skip_serializing_if = "is_default")]
    pub is_catalogued: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub is_hosted: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub is_add_on: bool,
    /// Whether some word is of no class, so that the whole may name another product.
    #[serde(skip_serializing_if = "is_default")]
    pub has_other_words: bool,
}

impl Qualifiers {
    pub fn of(words: &[String]) -> Self {
        let mut qualifiers = Self::default();
        qualifiers.read(words);
        qualifiers
    }

    pub fn read(&mut self, mut words: &[String]) {
        while let Some(first) = words.first() {
            let phrase = (2..=words.len().min(LONGEST_PHRASE))
                .rev()
                .find_map(|length| Some((length, *WORDS.get(words[..length].concat().as_str())?)));
            let mut length = 1;
            match phrase.or_else(|| Some((1, *WORDS.get(first.as_str())?))) {
                Some((taken, (class, word))) => {
                    // The number in "Update 23" is no release line.
                    let has_number = words.get(taken).is_some_and(|next| starts_numeric(next));
                    length = taken + usize::from(class == Class::Patch && has_number);
                    // "Edge Update" is what updates Edge.
                    self.is_add_on |= word == "update" && !has_number && self.line.is_empty();
                    self.add(class, word);
                }
                None if first == "for" => {}
                // A model in two words: "ISA-6000".
                None if first.len() <= 3 && words.get(1).is_some_and(|next| is_model_number(next)) => {
                    length = 2;
                    self.model = self.model.take().or(Some(words[..2].concat()));
                }
                None if is_number(first) => self.add_number(first),
                None => self.has_other_words = true,
            }
            words = &words[length..];
        }
    }

    fn add(&mut self, class: Class, word: &str) {
        let word = word.to_owned();
        match class {
            Class::Noise | Class::Patch => {}
            Class::Edition => self.editions.push(word),
            Class::Tier => {
                self.editions.push(word.clone());
                self.tier = Some(word);
            }
            Class::Branch => self.branch = self.branch.take().or(Some(word)),
            Class::Server => self.role = self.role.take().or(Some(word)),
            Class::Role => self.role = Some(word),
            Class::Hosted => self.is_hosted = true,
            Class::AddOn => self.is_add_on = true,
            Class::Platform => self.platforms.push(word),
            Class::Series => self.is_series = true,
        }
    }

    fn add_number(&mut self, word: &str) {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = word.strip_prefix('v').unwrap_or(word);
        if word.contains('.') || class(letters) == Some(Class::Patch) {
            return;
        }
        match is_year(number) || matches!(number.parse(), Ok(0..100)) {
            true if self.line.is_empty() => self.line.push(number.to_owned()),
            true => {}
            false => self.model = self.model.take().or(Some(word.to_owned())),
        }
    }

    /// Whether the name had more words than its key, other than its platform.
    pub fn names_more(&self) -> bool {
        *self != Self { platforms: self.platforms.clone(), ..Self::default() }
    }

    /// Whether the role is that of a program beside the product itself, such as its agent.
    pub fn has_side_role(&self) -> bool {
        self.role.as_deref().is_some_and(|role| class(role) == Some(Class::Role))
    }
}
