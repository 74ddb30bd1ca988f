//! Tells from a text file's first lines how it is laid out.

use crate::columns::{Header, best_header, list_column};
use crate::delimited::{Delimited, NO_SEPARATOR, Record};
use crate::{Column, Lines, Problem, Result, json};

/// How many rows that are not blank are searched for the header.
pub(crate) const HEAD_ROWS: usize = 30;
const HEAD_BYTES: usize = 1 << 20;
/// No header is longer, so longer lines are not split in search of one.
const HEADER_BYTES: usize = 64 << 10;
const SEPARATORS: [u8; 4] = *b",;\t|";

pub(crate) enum Layout {
    /// Each line is one cell of this column.
    List(usize),
    Delimited(Delimited),
    /// With the keys of the first objects.
    JsonLines(Vec<String>),
}

struct HeadLine {
    number: u64,
    bytes: Vec<u8>,
}

/// A line of the head, split in one of the possible ways.
struct Split {
    index: usize,
    separator: u8,
    header: Header,
}

/// Finds the layout, and leaves `lines` at the first row of data.
pub(crate) fn detect(lines: &mut Lines, extension: &str, columns: &[Column]) -> Result<Layout> {
    let list = list_column(columns);
    let head = match (read_head(lines, list.is_some()), list) {
        // A first line that is too long is no header, and is met again as a bad row.
        (Err(error), Some(column)) if error.is_bad_row() => {
            lines.rewind();
            return Ok(if lines.starts_with(b"{") {
                Layout::JsonLines(Vec::new())
            } else {
                Layout::List(column)
            });
        }
        (head, _) => head?,
    };
    let found = match head.first() {
        None => Err(Problem::Empty),
        Some(_) if is_binary(&head) => Err(Problem::Binary),
        Some(_) if is_json_lines(&head, extension) => json_layout(&head, columns).map(|layout| (layout, 0)),
        Some(_) => text_layout(&head, matches!(extension, "csv" | "tsv" | "tab"), columns),
    };
    let (layout, skipped) = found.map_err(|problem| problem.in_file(lines.name()))?;
    lines.skip_to(skipped);
    Ok(layout)
}

/// A list may come from a slow pipe, so when one would do, only the lines at hand are looked at.
fn read_head(lines: &mut Lines, impatient: bool) -> Result<Vec<HeadLine>> {
    let (mut head, mut size) = (Vec::new(), 0);
    lines.mark();
    while head.len() < HEAD_ROWS && (head.is_empty() || size < HEAD_BYTES && !(impatient && lines.may_wait()))
    {
        match lines.next_line() {
            Some(Ok(line)) if line.bytes.trim_ascii().is_empty() => size += line.bytes.len() + 1,
            Some(Ok(line)) => {
                size += line.bytes.len();
                head.push(HeadLine { number: line.number, bytes: line.bytes.to_vec() });
            }
            Some(Err(error)) if head.is_empty() || !error.is_bad_row() => return Err(error),
            _ => break,
        }
        if head.is_empty() {
            lines.mark();
        }
    }
    lines.rewind();
    Ok(head)
}

fn is_binary(head: &[HeadLine]) -> bool {
    const SIGNATURES: [&[u8]; 3] = [b"%PDF-", b"\x89PNG", b"\xd0\xcf\x11\xe0"];
    let (first, bytes) = (&head[0].bytes, || head.iter().flat_map(|line| line.bytes.iter().take(1024)));
    let controls = bytes().filter(|byte| matches!(byte, 0..=8 | 0x0e..=0x1a)).count();
    (controls > 30 && controls * 25 > bytes().count())
        || memchr::memchr_iter(0, first).count() > 1
        || SIGNATURES.iter().any(|start| first.starts_with(start))
}

fn is_json_lines(head: &[HeadLine], extension: &str) -> bool {
    let is_object =
        |line: &HeadLine| line.bytes.trim_ascii().starts_with(b"{") && json::keys(&line.bytes).is_some();
    let opens_object = head[0].bytes.trim_ascii().starts_with(b"{");
    matches!(extension, "jsonl" | "ndjson" | "json") || opens_object && head.iter().any(is_object)
}

fn json_layout(head: &[HeadLine], columns: &[Column]) -> Result<Layout, Problem> {
    if head[0].bytes.trim_ascii() == b"{" {
        return Err(Problem::Json(
            "an object spans several lines; write one object on each line (jq -c)".into(),
        ));
    }
    let mut headers =
        head.iter().filter_map(|line| json::keys(&line.bytes)).map(|keys| Header::new(keys, columns));
    match headers.next() {
        Some(first) if !first.is_complete(columns) && !headers.any(|header| header.is_complete(columns)) => {
            Err(first.complaint(columns))
        }
        _ => Ok(Layout::JsonLines(json::all_keys(head.iter().map(|line| line.bytes.as_slice())))),
    }
}

/// The layout, and how many lines come before the data.
fn text_layout(head: &[HeadLine], named_table: bool, columns: &[Column]) -> Result<(Layout, u64), Problem> {
    let declared = declared_separator(&head[0].bytes);
    let (skipped, head) = if declared.is_some() { (head[0].number, &head[1..]) } else { (0, head) };
    let named_table = named_table || declared.is_some();
    let list = list_column(columns);

    let mut splits = Vec::new();
    for (index, line) in head.iter().enumerate().filter(|(_, line)| line.bytes.len() <= HEADER_BYTES) {
        for separator in declared.map_or(SEPARATORS.to_vec(), |separator| vec![separator]) {
            let header = Header::new(Record::cells_of(&line.bytes, separator), columns);
            splits.push(Split { index, separator, header });
        }
    }
    // In a list, a line that merely holds the word "text" must not turn the lines above it into titles.
    let believable = |split: &Split| {
        list.is_none()
            || named_table
            || split.index == 0 && split.header.headings.len() == 1
            || heads_table(split, head)
    };
    splits.sort_by_key(|split| (split.index, std::cmp::Reverse(split.header.headings.len())));
    let (mut believed, doubted): (Vec<_>, Vec<_>) = splits.into_iter().partition(believable);

    if let Some(best) = best_header(believed.iter().map(|split| &split.header), columns) {
        let Split { index, separator, header } = believed.swap_remove(best);
        let separator = if header.headings.len() == 1 { NO_SEPARATOR } else { separator };
        return Ok((Layout::Delimited(Delimited::new(separator, header.unambiguous()?)), head[index].number));
    }
    let is_table = |split: &&Split| match named_table {
        true => heads_table(split, head) || split.index == 0 && head.len() > 1 && is_regular(split, head),
        false => {
            split.index == 0 && head.len() > 1 && heads_table(split, head) && has_bare_names(split, head)
        }
    };
    let table = believed.iter().find(is_table);
    match (list, table) {
        (Some(column), None) if named_table => {
            let positions = (0..columns.len()).map(|index| (index == column).then_some(0)).collect();
            let header = Header { headings: vec![String::new()], positions };
            Ok((Layout::Delimited(Delimited::new(NO_SEPARATOR, header)), skipped))
        }
        (Some(column), None) => Ok((Layout::List(column), 0)),
        _ => {
            let nearest = believed.iter().filter(|split| split.header.matches() > 0);
            let nearest = nearest.min_by_key(|split| std::cmp::Reverse(split.header.matches()));
            let split = nearest.or(table).or(believed.first()).or(doubted.first());
            Err(split.map_or(Problem::Empty, |split| split.header.complaint(columns)))
        }
    }
}

/// Excel's `sep=;` line.
fn declared_separator(line: &[u8]) -> Option<u8> {
    match line.strip_prefix(b"\"").unwrap_or(line).split_at_checked(4)? {
        (key, [separator, ..]) if key.eq_ignore_ascii_case(b"sep=") && line.len() < 40 => Some(*separator),
        _ => None,
    }
}

/// Whether the line reads as several short names, with a row of as many cells below it.
fn heads_table(split: &Split, head: &[HeadLine]) -> bool {
    let headings = &split.header.headings;
    let is_name = |heading: &String| heading.split_whitespace().count() <= 4 && !heading.contains("://");
    let fits = |line: &HeadLine| {
        Record::cells_of(&line.bytes, split.separator).len() >= headings.len() || line.bytes.contains(&b'"')
    };
    let below = &head[split.index + 1..];
    headings.len() > 1
        && headings.iter().all(is_name)
        && (below.iter().any(fits) && split.header.matches() > 0 || below.iter().take(3).all(fits))
        && (split.index == 0 || !below.is_empty())
        && (split.header.matches() > 0 || has_bare_names(split, head))
}

/// Whether the line is words alone, with no space after a separator as prose would have.
fn has_bare_names(split: &Split, head: &[HeadLine]) -> bool {
    let is_word = |heading: &String| heading.chars().all(|c| c.is_alphanumeric() || " _-()".contains(c));
    let spaced = memchr::memmem::find(&head[split.index].bytes, &[split.separator, b' ']).is_some();
    split.header.width() > 1 && split.header.headings.iter().all(is_word) && !spaced
}

/// Whether every line has the same number of cells, and more than one: a table that lacks its header.
fn is_regular(split: &Split, head: &[HeadLine]) -> bool {
    let width = split.header.headings.len();
    width > 1 && head.iter().all(|line| Record::cells_of(&line.bytes, split.separator).len() == width)
}
