//! The columns that a caller asks for, and how they are found in a header.

use std::hash::{DefaultHasher, Hasher};

use crate::Problem;

/// How many headings a column can be given while the program runs: one for each sheet that spells it otherwise.
const MOST_HEADINGS: usize = 8;

/// A column to read. Names match whatever their letter case, spaces and punctuation.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub(crate) name: &'static str,
    aliases: &'static [&'static str],
    pub(crate) required: bool,
    takes_lines: bool,
    /// The fingerprints of the headings that stand in place of its names. A column then stays `Copy`.
    headings: Option<[u64; MOST_HEADINGS]>,
}

impl Column {
    /// A column that the file must have.
    pub const fn required(name: &'static str) -> Self {
        Self { name, aliases: &[], required: true, takes_lines: false, headings: None }
    }

    /// A column that reads as empty when the file lacks it.
    pub const fn optional(name: &'static str) -> Self {
        Self { required: false, ..Self::required(name) }
    }

    /// Other names of the column, best first.
    pub const fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// Also accepts a list without a header, each line of which is one cell of this column.
    /// It has no effect when another column is required.
    pub const fn or_lines(self) -> Self {
        Self { takes_lines: true, ..self }
    }

    /// The same column, found only under these headings, best first. With none, it is never found.
    pub fn under(self, headings: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut fingerprints = [0; MOST_HEADINGS];
        for (place, heading) in fingerprints.iter_mut().zip(headings) {
            *place = fingerprint(heading.as_ref());
        }
        Self { headings: Some(fingerprints), ..self }
    }

    /// How well `heading` names this column: 0 is best, and `None` not at all.
    pub fn rank(&self, heading: &str) -> Option<usize> {
        if let Some(headings) = &self.headings {
            let theirs = fingerprint(heading);
            return headings.iter().position(|&ours| ours == theirs);
        }
        [self.name].iter().chain(self.aliases).position(|name| letters(name).eq(letters(heading)))
    }
}

fn fingerprint(heading: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    letters(heading).for_each(|letter| hasher.write_u8(letter));
    hasher.finish()
}

fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes()
        .filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
        .map(|b| b.to_ascii_lowercase())
}

/// The column that a list without a header fills, if such a list will do.
pub(crate) fn list_column(columns: &[Column]) -> Option<usize> {
    let index = columns.iter().position(|column| column.takes_lines)?;
    columns.iter().enumerate().all(|(other, column)| other == index || !column.required).then_some(index)
}

/// Where each wanted column is in a header row.
pub(crate) struct Header {
    pub headings: Vec<String>,
    pub positions: Vec<Option<usize>>,
}

impl Header {
    pub fn new(headings: Vec<String>, columns: &[Column]) -> Self {
        let mut positions = Vec::new();
        for column in columns {
            let free = headings.iter().enumerate().filter(|(at, _)| !positions.contains(&Some(*at)));
            let best = free.filter_map(|(at, heading)| Some((column.rank(heading)?, at))).min();
            positions.push(best.map(|(_, at)| at));
        }
        Self { headings, positions }
    }

    pub fn matches(&self) -> usize {
        self.positions.iter().flatten().count()
    }

    pub fn is_complete(&self, columns: &[Column]) -> bool {
        self.matches() > 0 && self.first_missing(columns).is_none()
    }

    fn first_missing(&self, columns: &[Column]) -> Option<&'static str> {
        let mut pairs = columns.iter().zip(&self.positions);
        pairs.find(|(column, at)| column.required && at.is_none()).map(|(column, _)| column.name)
    }

    /// Says which column this header lacks.
    pub fn complaint(&self, columns: &[Column]) -> Problem {
        let shown = self.headings.iter().filter(|heading| !heading.is_empty()).take(12);
        let shown: Vec<String> = shown.map(|heading| heading.chars().take(40).collect()).collect();
        let wanted = self.first_missing(columns).or(columns.first().map(|column| column.name));
        Problem::MissingColumn { wanted: wanted.unwrap_or_default(), found: shown.join(", ") }
    }

    /// Refuses a header in which a wanted name stands twice, since either could be meant.
    pub fn unambiguous(self) -> Result<Self, Problem> {
        for heading in self.positions.iter().flatten().map(|&at| &self.headings[at]) {
            if self.headings.iter().filter(|other| other.eq_ignore_ascii_case(heading)).count() > 1 {
                return Err(Problem::DuplicateColumn(heading.clone()));
            }
        }
        Ok(self)
    }

    /// How many of the headings are not blank.
    pub fn width(&self) -> usize {
        self.headings.iter().filter(|heading| !heading.is_empty()).count()
    }
}

/// The index of the header among a file's first rows. A title may read like a header of one column
/// ("Products"), so a later row that names more of the wanted columns wins.
pub(crate) fn best_header<'a>(rows: impl Iterator<Item = &'a Header>, columns: &[Column]) -> Option<usize> {
    let complete = rows.enumerate().filter(|(_, header)| header.is_complete(columns));
    let best = complete.min_by_key(|(_, header)| std::cmp::Reverse((header.matches(), header.width() > 1)));
    best.map(|(index, _)| index)
}
