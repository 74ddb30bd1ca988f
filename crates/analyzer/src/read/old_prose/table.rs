//! Tables of versions, in which a column's heading says what its versions are.
//!
//! Cells are parted by `|` or a tab. Pasted text may have only spaces between them, and there a row is matched
//! to the headings by counting.

use std::ops::Range;

use super::vocabulary::{FLAWS, HURT, HURTS, MENDED};
use crate::read::range::{LABELS, Phrase, Role, Span};
use crate::read::text::{Text, Words, starts_numeric};

const LONGEST_HEADER: usize = 40;
const LONGEST_ROW: usize = 200;
/// Without marks between cells, a longer line is prose.
const LONGEST_BARE_ROW: usize = 24;
static REMEDIES: Words = Words::new("fix fixes patch solution remediation resolution upgrade");
static FIGURES: Words = Words::new("cvss score date");
static HEADINGS: Words = Words::new("product products name first in not status severity / ( )");

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Says(Role),
    /// The version or branch that a row is about.
    Version,
    Other,
}

/// What its place in a table says of a phrase.
#[derive(Clone, Copy)]
pub(super) enum Cell {
    Says(Role),
    /// It is the only one in its row, whose other cells may say something of it.
    Alone,
    /// It names its row's branch, or is no version.
    Silent,
    /// Its column is not known. Its own words start at this token.
    Unplaced(usize),
}

struct Header {
    columns: Vec<Column>,
    is_delimited: bool,
}

/// The rows of a text's tables, each with the index of its header.
#[derive(Default)]
pub(super) struct Tables {
    headers: Vec<Header>,
    rows: Vec<(Range<usize>, usize)>,
}

impl Tables {
    pub fn new(text: &Text<'_>) -> Self {
        let mut tables = Self::default();
        let mut is_open = false;
        for line in text.lines() {
            let last = tables.headers.last().filter(|_| is_open);
            let is_row = last.is_some_and(|header| header.has_row(text, &line));
            // "Foo | All versions | Not affected" reads like a header too.
            let fits =
                is_row && last.is_some_and(|header| header.columns.len() == last_cell(text, &line) + 1);
            let header = if fits { None } else { Header::read(text, &line) };
            is_open = is_row || header.is_some();
            match header {
                Some(header) => tables.headers.push(header),
                None if is_row => tables.rows.push((line, tables.headers.len() - 1)),
                None => {}
            }
        }
        tables
    }

    fn entry(&self, at: usize) -> Option<&(Range<usize>, usize)> {
        self.rows.get(self.rows.partition_point(|(row, _)| row.end <= at)).filter(|(row, _)| row.start <= at)
    }

    /// The tokens of the row that holds a token.
    pub fn row(&self, at: usize) -> Option<&Range<usize>> {
        self.entry(at).map(|(row, _)| row)
    }

    /// The cell of one of the text's phrases, if it stands in a table.
    pub fn cell(&self, text: &Text<'_>, phrases: &[Phrase], index: usize) -> Option<Cell> {
        let (row, header) = self.entry(phrases[index].tokens.start)?;
        let place = |at: usize| phrases.partition_point(|phrase| phrase.tokens.start < at);
        let (first, header) = (place(row.start), &self.headers[*header]);
        let (in_row, index) = (&phrases[first..place(row.end)], index - first);
        let columns = header.columns_of(text, row, in_row);
        let has = |role| columns.iter().flatten().any(|&column| column == Column::Says(role));
        Some(match columns.as_ref().map(|columns| columns[index]) {
            Some(Column::Says(role)) => Cell::Says(role),
            Some(Column::Version) | None if in_row.len() == 1 => {
                header.answer(text, row).map_or(Cell::Alone, Cell::Says)
            }
            Some(Column::Version) if has(Role::Fixed) && !has(Role::Affected) => Cell::Says(Role::Named),
            Some(_) => Cell::Silent,
            None => match (header.columns.last(), &in_row[index..]) {
                (Some(&Column::Says(role)), [last]) if is_open_ended(last) => Cell::Says(role),
                _ => Cell::Unplaced(in_row[..index].last().map_or(row.start, |phrase| phrase.tokens.end)),
            },
        })
    }
}

fn is_open_ended(phrase: &Phrase) -> bool {
    phrase.spans.iter().all(|(span, _)| matches!(span, Span::Between(Some(_), None)))
}

/// How many marks between cells stand before a token on its line.
fn cell_number(text: &Text<'_>, at: usize) -> usize {
    text.line_before(at).matches(['|', '\t']).count()
}

fn last_cell(text: &Text<'_>, line: &Range<usize>) -> usize {
    cell_number(text, line.end - 1)
}

fn column_at(text: &Text<'_>, at: usize) -> Option<Column> {
    Some(match text.word(at) {
        "unaffected" => Column::Says(Role::Unaffected),
        word if HURT.has(word) && matches!(text.back(at, 1), "not" | "non") => Column::Says(Role::Unaffected),
        word if HURT.has(word) => Column::Says(Role::Affected),
        word if MENDED.has(word) || REMEDIES.has(word) => Column::Says(Role::Fixed),
        word if LABELS.has(word) => Column::Version,
        word if FIGURES.has(word) => Column::Other,
        _ => return None,
    })
}

impl Header {
    fn read(text: &Text<'_>, line: &Range<usize>) -> Option<Self> {
        if line.len() > LONGEST_HEADER || line.clone().any(|at| starts_numeric(text.word(at))) {
            return None;
        }
        let is_delimited = last_cell(text, line) > 0;
        let columns = if is_delimited { Self::delimited(text, line) } else { Self::bare(text, line)? };
        let has_claims = columns.iter().any(|column| matches!(column, Column::Says(_)));
        let has_status =
            columns.contains(&Column::Version) && line.clone().any(|at| text.word(at) == "status");
        (has_claims && columns.len() > 1 || has_status).then_some(Self { columns, is_delimited })
    }

    fn delimited(text: &Text<'_>, line: &Range<usize>) -> Vec<Column> {
        let mut columns = vec![None; last_cell(text, line) + 1];
        for at in line.clone() {
            let column = &mut columns[cell_number(text, at)];
            // "Affected versions" claims something, whereas "Fix date" holds no versions.
            *column = match (*column, column_at(text, at)) {
                (Some(Column::Other), _) | (_, Some(Column::Other)) => Some(Column::Other),
                (None | Some(Column::Version), Some(new)) => Some(new),
                (old, _) => old,
            };
        }
        columns.into_iter().map(|column| column.unwrap_or(Column::Other)).collect()
    }

    /// Only the columns that hold numbers. `None` for a line that is not all headings.
    fn bare(text: &Text<'_>, line: &Range<usize>) -> Option<Vec<Column>> {
        let mut columns = Vec::new();
        for at in line.clone() {
            let word = text.word(at);
            match column_at(text, at) {
                // The second word of "Fixed version" or "CVSS score".
                Some(Column::Version) if !columns.is_empty() => {}
                Some(Column::Other) if FIGURES.has(text.back(at, 1)) => {}
                Some(column) => columns.push(column),
                None if HEADINGS.has(word) || text.has_capital(at) && word != "and" => {}
                None => return None,
            }
        }
        // "Versions affected" heads a list.
        let is_one_heading = columns.len() == 2 && LABELS.has(text.back(line.end, 2));
        (!is_one_heading).then_some(columns)
    }

    fn has_row(&self, text: &Text<'_>, line: &Range<usize>) -> bool {
        let words = || line.clone().map(|at| text.word(at));
        if self.is_delimited {
            return line.len() <= LONGEST_ROW && last_cell(text, line) > 0;
        }
        line.len() <= LONGEST_BARE_ROW
            && words().any(starts_numeric)
            && !words().any(|word| FLAWS.has(word) || HURTS.has(word) || matches!(word, "the" | "is" | "are"))
    }

    /// What a row says with a plain word under "Affected", or with "None" and "All" side by side.
    fn answer(&self, text: &Text<'_>, row: &Range<usize>) -> Option<Role> {
        let column = self.columns.iter().position(|&column| column == Column::Says(Role::Affected))?;
        if !self.is_delimited {
            let is_last_pair = self.columns[column + 1..] == [Column::Says(Role::Unaffected)];
            return (is_last_pair && text.after(row.end.checked_sub(2)?, "none all").is_some())
                .then_some(Role::Unaffected);
        }
        let mut words = row.clone().filter(|&at| text.is_word(at) && cell_number(text, at) == column);
        match (text.word(words.next()?), words.next()) {
            _ if last_cell(text, row) + 1 != self.columns.len() => None,
            ("yes" | "all", None) => Some(Role::Affected),
            ("no" | "none", None) => Some(Role::Unaffected),
            _ => None,
        }
    }

    /// The column of each phrase of a row, unless the row does not fit the header.
    fn columns_of(&self, text: &Text<'_>, row: &Range<usize>, phrases: &[Phrase]) -> Option<Vec<Column>> {
        if !self.is_delimited {
            return (phrases.len() == self.columns.len()).then(|| self.columns.clone());
        }
        let column = |phrase: &Phrase| self.columns[cell_number(text, phrase.tokens.start)];
        (last_cell(text, row) + 1 == self.columns.len()).then(|| phrases.iter().map(column).collect())
    }
}
