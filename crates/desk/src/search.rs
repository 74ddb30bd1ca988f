//! The language of searches.

use crate::{Error, Result};

const MOST_TERMS: usize = 64;

/// Groups of words and phrases. A text must have one of each group.
pub(crate) struct Query(Vec<Vec<String>>);

impl Query {
    pub fn parse(words: &str) -> Result<Self> {
        let (mut groups, mut joins): (Vec<Vec<String>>, _) = (Vec::new(), false);
        for (at, part) in words.split('"').enumerate() {
            let is_quoted = at % 2 == 1;
            for term in
                part.split(|c: char| !is_quoted && c.is_whitespace()).filter(|term| is_searchable(term))
            {
                match groups.last_mut() {
                    Some(_) if !is_quoted && term == "OR" => joins = true,
                    Some(group) if std::mem::take(&mut joins) => group.push(term.into()),
                    _ => groups.push(vec![term.into()]),
                }
            }
        }
        Self(groups).within_limit()
    }

    /// Finds any of the phrases.
    pub fn any_of<'a>(phrases: impl IntoIterator<Item = &'a String>) -> Result<Self> {
        let group: Vec<String> =
            phrases.into_iter().filter(|phrase| is_searchable(phrase)).cloned().collect();
        Self(Vec::from_iter((!group.is_empty()).then_some(group))).within_limit()
    }

    fn within_limit(self) -> Result<Self> {
        if self.terms().count() > MOST_TERMS {
            return Err(Error::Refused(format!("a search takes {MOST_TERMS} words or phrases at most")));
        }
        Ok(self)
    }

    pub fn terms(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In the index's own language. Each term is quoted, so that none of it is taken for that language.
    pub fn for_index(&self) -> String {
        let quote = |term: &String| {
            let words = spaced(term).unwrap_or_else(|| term.clone()).replace(['\0', '"'], " ");
            format!("\"{words}\"{}", if term.ends_with('*') { "*" } else { "" })
        };
        let any =
            |group: &Vec<String>| format!("({})", group.iter().map(quote).collect::<Vec<_>>().join(" OR "));
        if self.is_empty() { "\"\"".into() } else { self.0.iter().map(any).collect::<Vec<_>>().join(" AND ") }
    }
}

fn is_searchable(term: &str) -> bool {
    term.contains(char::is_alphanumeric)
}

/// Whether a letter is of a script that does not set its words apart: Chinese, Japanese, Korean or Thai.
pub(crate) fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e01}'..='\u{e5b}' | '\u{3041}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
}

/// The text with each letter of such a script as a word, so that the index finds any run of them as a phrase.
/// `None` if it has no such letter.
pub(crate) fn spaced(text: &str) -> Option<String> {
    let apart = |letter: char| {
        let space = is_unspaced(letter).then_some(' ');
        space.into_iter().chain([letter]).chain(space)
    };
    (!text.is_ascii() && text.contains(is_unspaced)).then(|| text.chars().flat_map(apart).collect())
}
