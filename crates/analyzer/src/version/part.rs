//! The steps of a sort key. Each scheme turns a version into such a key, so that one derived `Ord` serves all.

/// One step of a sort key. The variants are in rising order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Part {
    /// Puts a version before the release that it extends: `rc`, `~`.
    Before(u8, String),
    End,
    /// Puts a version after the release that it extends, but before the next: `p`, `k`, `post`.
    After(String),
    Number(u128),
    /// A word in a SemVer pre-release, which outranks any number.
    Word(String),
}

impl Part {
    pub const ZERO: Self = Self::Number(0);

    pub fn before(rank: u8) -> Self {
        Self::Before(rank, String::new())
    }

    pub fn after(word: &str) -> Self {
        Self::After(word.to_owned())
    }

    pub fn number(digits: &str) -> Self {
        Self::Number(if digits.is_empty() { 0 } else { digits.parse().unwrap_or(u128::MAX) })
    }

    pub fn as_number(&self) -> Option<u128> {
        match *self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }
}

pub(super) fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_digit)
}

/// Runs of digits, runs of letters, and each other character alone.
pub(super) fn runs(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let end = match first {
            '0'..='9' => rest.find(|c| !is_digit(c)),
            'a'..='z' | 'A'..='Z' => rest.find(|c: char| !c.is_ascii_alphabetic()),
            _ => Some(first.len_utf8()),
        };
        let (run, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = after;
        Some(run)
    })
}

/// Adds parts to a key without the zeros that end a run of numbers: `1.0.0` is `1`, and `1.0-rc1` is `1-rc1`.
pub(super) fn push_trimmed(parts: impl IntoIterator<Item = Part>, key: &mut Vec<Part>) {
    let keep = key.len() + 1;
    let trim = |key: &mut Vec<Part>| {
        while key.len() > keep && key.last() == Some(&Part::ZERO) {
            key.pop();
        }
    };
    for part in parts {
        if part.as_number().is_none() {
            trim(key);
        }
        key.push(part);
    }
    trim(key);
}
