//! The structure of Markdown and plain text: headings, lead-ins, list items and table cells.

use std::ops::Range;

use crate::identify::names::catalogue::is_everyday;

/// The level of a heading that has no mark, below all of Markdown's.
const UNMARKED: usize = 7;
/// A line that ends with one of these goes on in the next.
const OPEN_ENDS: [&str; 11] = ["and", "or", "in", "of", "the", "to", "before", "through", "a", "for", "with"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// With its level. The title's is 0.
    Heading(usize),
    /// With its indentation.
    Item(usize),
    Paragraph,
    /// With the first cell of its row, and its column's heading.
    Cell(usize, Option<usize>),
}

#[derive(Debug)]
pub(crate) struct Block {
    pub shape: Shape,
    pub bytes: Range<usize>,
    pub tokens: Range<usize>,
    /// The heading, lead-in or item that it stands under.
    pub parent: Option<usize>,
}

/// The blocks of a text in order, without their tokens.
pub(super) fn blocks(source: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let (mut header, mut previous) = (None, "");
    for line in source.split_inclusive('\n') {
        let content = line.trim().trim_start_matches(['>', ' ']);
        // A quotation mark is not told from "> 1.2" by its place.
        let content =
            if content.starts_with(|c: char| c == '=' || c.is_numeric()) { line.trim() } else { content };
        let before = std::mem::replace(&mut previous, content);
        let block = |shape, part: &str| {
            let start = part.as_ptr().addr() - source.as_ptr().addr();
            Block { shape, bytes: start..start + part.len(), tokens: 0..0, parent: None }
        };
        if !content.contains(char::is_alphanumeric) {
            let is_underline =
                content.starts_with("===") || content.starts_with("---") && !content.contains('|');
            match blocks.last_mut() {
                Some(last)
                    if is_underline && last.shape == Shape::Paragraph && last.bytes.len() == before.len() =>
                {
                    last.shape = Shape::Heading(2);
                }
                _ => header = header.filter(|_| content.contains('|')),
            }
        } else if let Some(cells) = cells(line, header.is_some()) {
            let row = blocks.len();
            let has_values = cells.iter().any(|cell| has_dotted_number(cell));
            // A table may follow another with no line between them.
            if !has_values && cells.len() > 1 && cells.iter().all(|cell| cell.contains("ersion")) {
                header = None;
            }
            let columns: Range<usize> =
                header.get_or_insert(row..row + cells.len() * usize::from(!has_values)).clone();
            for (at, cell) in cells.into_iter().enumerate() {
                let column = Some(columns.start + at).filter(|&column| column < columns.end.min(row));
                blocks.push(block(Shape::Cell(row, column), cell));
            }
        } else {
            header = None;
            let is_first = blocks.len() == 1;
            match (marked(line, content), blocks.last_mut()) {
                (Some((shape, rest)), _) => blocks.push(block(shape, rest)),
                (None, Some(last))
                    if source[last.bytes.clone()].ends_with(last_word(before))
                        && wraps(before, content, is_first) =>
                {
                    last.bytes.end = block(last.shape, content).bytes.end;
                }
                _ => blocks.push(block(Shape::Paragraph, content)),
            }
        }
    }
    nest(source, &mut blocks);
    blocks
}

fn has_dotted_number(text: &str) -> bool {
    text.as_bytes().windows(3).any(|part| matches!(part, [b'0'..=b'9', b'.', b'0'..=b'9' | b'x']))
}

fn last_word(line: &str) -> &str {
    line.rsplit(' ').next().unwrap_or(line)
}

fn cells(line: &str, is_in_table: bool) -> Option<Vec<&str>> {
    let content = line.trim();
    if marked(line, content).is_some() {
        return None;
    }
    if content.starts_with('|') || content.contains(" | ") {
        let content = content.strip_prefix('|').unwrap_or(content);
        return Some(content.strip_suffix('|').unwrap_or(content).split('|').map(str::trim).collect());
    }
    let line = if is_in_table { line.trim_end() } else { content };
    line.contains('\t').then(|| line.split('\t').map(str::trim).collect())
}

/// The shape that a line's first mark gives it, and what follows the mark.
fn marked<'a>(line: &str, content: &'a str) -> Option<(Shape, &'a str)> {
    let (mark, rest) = content.split_once([' ', '\t'])?;
    let is_number = mark.len() < 4 && mark.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u8>().is_ok());
    if mark.len() < UNMARKED && mark.bytes().all(|byte| byte == b'#') {
        Some((Shape::Heading(mark.len()), rest))
    } else {
        let is_item = is_number || matches!(mark, "-" | "*" | "+" | "•" | "·" | "–");
        is_item.then_some((Shape::Item(line.len() - line.trim_start().len()), rest))
    }
}

/// Whether a line goes on with the sentence of the one before it.
fn wraps(before: &str, line: &str, is_after_title: bool) -> bool {
    let first = line.split(' ').next().unwrap_or(line);
    let is_full = (50..120).contains(&before.len()) && !is_after_title && !before.starts_with(first);
    let goes_on = OPEN_ENDS.contains(&last_word(before))
        || before.ends_with(',')
        || before.ends_with(" version") && line.starts_with(char::is_numeric)
        || OPEN_ENDS[..8].contains(&first)
        || is_full && !line.starts_with(char::is_uppercase);
    goes_on
        && before.contains(char::is_alphanumeric)
        && !before.ends_with(['.', ':', '|'])
        && !before.starts_with('#')
}

/// Whether a line with no mark reads as a heading: a few ordinary words, a bold line, or a flaw's title.
fn is_heading(line: &str) -> bool {
    let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_plain =
        || words.clone().count() <= 6 && words.clone().all(|word| is_everyday(&word.to_lowercase()));
    let is_bold = line.starts_with("**") && line.ends_with("**");
    line.len() < 140
        && !line.trim_end_matches('*').ends_with(['.', ':', ',', '-'])
        && !has_dotted_number(line)
        && (is_bold
            || line.contains("CVE-") && !line.starts_with("CVE ")
            || !line.contains(':') && is_plain())
}

/// Gives each block its parent. A heading reaches to the next of its level, and a lead-in over what it introduces.
fn nest(source: &str, blocks: &mut [Block]) {
    let leads_in =
        |block: &Block| source[block.bytes.clone()].trim_end_matches('*').ends_with([':', '-', '–', '：']);
    let mut open: Vec<usize> = Vec::new();
    for at in 0..blocks.len() {
        let line = &source[blocks[at].bytes.clone()];
        if blocks[at].shape == Shape::Paragraph && at + 1 < blocks.len() {
            if at == 0 && !line.ends_with(['.', ':']) {
                blocks[at].shape = Shape::Heading(0);
            } else if is_heading(line)
                && !open.last().is_some_and(|&top| top + 1 == at && leads_in(&blocks[top]))
            {
                blocks[at].shape = Shape::Heading(UNMARKED);
            }
        }
        let shape = blocks[at].shape;
        let holds = |top: usize| match (blocks[top].shape, shape) {
            (Shape::Heading(outer), Shape::Heading(inner)) => outer < inner,
            (Shape::Heading(_), _) | (Shape::Paragraph, Shape::Item(_) | Shape::Cell(..)) => true,
            (Shape::Item(outer), Shape::Item(inner)) => outer < inner,
            (Shape::Paragraph, Shape::Paragraph) => {
                let is_listed = blocks[at - 1].shape == Shape::Paragraph && line.len() < 100;
                leads_in(&blocks[top]) && !leads_in(&blocks[at]) && (top + 1 == at || is_listed)
            }
            _ => false,
        };
        open.truncate(open.iter().rposition(|&top| holds(top)).map_or(0, |kept| kept + 1));
        blocks[at].parent = open.last().copied();
        // A line of a list that has no marks does not take the list from its lead-in.
        let is_listed =
            shape == Shape::Paragraph && open.last().is_some_and(|&top| blocks[top].shape == shape);
        if !matches!(shape, Shape::Cell(..)) && !is_listed && open.len() < 32 {
            open.push(at);
        }
    }
}
