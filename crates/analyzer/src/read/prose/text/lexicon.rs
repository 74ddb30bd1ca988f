//! The classes of words, from `lexicon.txt`.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::split::split;

/// A set of classes, one bit each.
pub(crate) type Class = u64;

macro_rules! classes {
    ($($name:ident)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }
        pub(crate) mod class {
            $(pub const $name: super::Class = 1 << super::Bit::$name as u8;)*
        }
    };
}

classes!(
    UP_TO BEFORE FROM AFTER TO EARLIER LATER EXCLUDED INCLUDED ALL LABEL CHANNEL STAGE UNIT SCORE FIXED FIX REMEDY
    MOVE INSTALL RELEASE HURT SAFE EXCEPT NOT HEDGE CONDITION FAILED FAULTY WORKS WRONG TURN ADVICE FOUND UNDO UNTESTED
    SUPPORT RETIRED CONTRAST AUX HOLDS
    FLAW SECURITY HARM RECALL KIND ADD_ON NAMING HOST SYSTEM FUNCTION FOREIGN EXPLOITED SUPPOSED MALICIOUS SHIPPED DISCLOSE BELONGING MALWARE BREACH TARGET
    ATTACK ROUND_UP
);

struct Term {
    words: Vec<String>,
    class: Class,
}

/// The terms that start with each word, the longest first.
static TERMS: LazyLock<HashMap<String, Vec<Term>>> = LazyLock::new(|| {
    let mut terms: HashMap<String, Vec<Term>> = HashMap::default();
    let mut class = 0;
    let lines = include_str!("lexicon.txt").lines().filter(|line| !line.starts_with('#'));
    for entry in lines.flat_map(str::split_whitespace) {
        if let Some(bit) = NAMES.iter().position(|&name| name == entry) {
            class = 1 << bit;
            continue;
        }
        let entry = entry.replace('_', " ");
        let words: Vec<String> = split(&entry).map(|word| entry[word].to_owned()).collect();
        let alike = terms.entry(words[0].clone()).or_default();
        match alike.iter_mut().find(|term| term.words == words) {
            Some(term) => term.class |= class,
            None => alike.push(Term { words, class }),
        }
        alike.sort_by_key(|term| std::cmp::Reverse(term.words.len()));
    }
    terms
});

/// The number of words and the classes of the longest term that some lower-case words start with.
pub(super) fn term<'a>(word: impl Fn(usize) -> &'a str) -> (usize, Class) {
    let mut terms = TERMS.get(word(0)).into_iter().flatten();
    let found = terms.find(|term| (1..term.words.len()).all(|at| term.words[at] == word(at)));
    found.map_or((1, 0), |term| (term.words.len(), term.class))
}
