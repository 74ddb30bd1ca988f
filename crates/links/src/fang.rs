//! Defanged spellings, such as `hxxp://example[.]org`, which people use so that nobody clicks.

use std::borrow::Cow;
use std::ops::Range;

use url::Url;

use crate::{find, host};

const SCHEMES: [(&str, &str); 9] = [
    ("hxxp", "http"),
    ("hxtp", "http"),
    ("htxp", "http"),
    ("hxxx", "http"),
    ("h**p", "http"),
    ("h__p", "http"),
    ("h[tt]p", "http"),
    ("h[xx]p", "http"),
    ("fxp", "ftp"),
];

/// What may stand between brackets, and what it means.
const BRACKETED: [(&str, &str); 10] = [
    (".", "."),
    ("dot", "."),
    (":", ":"),
    ("://", "://"),
    (":/", ":/"),
    ("//", "//"),
    ("/", "/"),
    ("@", "@"),
    ("at", "@"),
    ("colon", ":"),
];

/// A defanged spelling and its meaning.
struct Mark {
    range: Range<usize>,
    meaning: &'static str,
}

/// Undoes the defanging of one URL or name.
pub fn refang(input: &str) -> Cow<'_, str> {
    let mut marks = marks(input);
    let is_escaped = |mark: &Mark| input[mark.range.clone()].starts_with('\\');
    // To a browser a backslash ends the host, so what follows must not be joined to it.
    if marks.iter().any(is_escaped) && opens_as_written(input) {
        marks.retain(|mark| !is_escaped(mark));
    }
    // `/wiki/Period_(dot)` on a live host is a real path.
    let live_head = marks.first().is_some_and(|first| first.range.start >= path_start(input));
    if live_head {
        marks.retain(|mark| &input[mark.range.clone()] == "[.]");
    }
    Refanged::with_marks(input, &marks).text
}

fn opens_as_written(input: &str) -> bool {
    Url::parse(input)
        .is_ok_and(|url| url.is_special() && url.host_str().is_some_and(|name| !host::is_internal(name)))
}

/// Spells a URL or a name so that no program turns it into a link.
pub fn defang(url: &str) -> String {
    let url = refang(url);
    let (head, tail) = url.split_at(path_start(&url));
    let mut defanged = head.replace('.', "[.]");
    for piece in tail.split_inclusive(|c| !find::is_name_character(c)) {
        let name = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        if name.contains('.') && find::is_host_name(name, false, piece.ends_with('/')) {
            defanged += &piece.replace('.', "[.]");
        } else {
            defanged += piece;
        }
    }
    let lower = defanged.to_ascii_lowercase();
    for (live, dead) in [("https://", "hxxps://"), ("http://", "hxxp://"), ("ftp://", "fxp://")] {
        for (start, _) in lower.match_indices(live) {
            defanged.replace_range(start..start + live.len(), dead);
        }
    }
    defanged
}

fn path_start(url: &str) -> usize {
    let first_stop = |from: usize| url[from..].find(['/', '?', '#']).map_or(url.len(), |stop| from + stop);
    let stop = first_stop(0);
    if url[stop..].starts_with("//") { first_stop(stop + 2) } else { stop }
}

/// A text with every defanged spelling undone, which remembers where they stood.
pub(crate) struct Refanged<'a> {
    pub text: Cow<'a, str>,
    /// The end of each mark, in `text` and in the original.
    ends: Vec<(usize, usize)>,
}

impl<'a> Refanged<'a> {
    pub fn new(original: &'a str) -> Self {
        Self::with_marks(original, &marks(original))
    }

    fn with_marks(original: &'a str, marks: &[Mark]) -> Self {
        if marks.is_empty() {
            return Self { text: original.into(), ends: Vec::new() };
        }
        let (mut text, mut ends, mut done) = (String::new(), Vec::new(), 0);
        for mark in marks {
            text.push_str(&original[done..mark.range.start]);
            text.push_str(mark.meaning);
            done = mark.range.end;
            ends.push((text.len(), done));
        }
        text.push_str(&original[done..]);
        Self { text: text.into(), ends }
    }

    /// Where a range of `text` stood in the original.
    pub fn original(&self, range: &Range<usize>) -> Range<usize> {
        let map = |offset: usize| match self.marks_before(offset).checked_sub(1) {
            Some(last) => self.ends[last].1 + offset - self.ends[last].0,
            None => offset,
        };
        map(range.start)..map(range.end)
    }

    pub fn was_defanged(&self, range: &Range<usize>) -> bool {
        self.marks_before(range.start) != self.marks_before(range.end)
    }

    fn marks_before(&self, offset: usize) -> usize {
        self.ends.partition_point(|&(end, _)| end <= offset)
    }
}

fn marks(text: &str) -> Vec<Mark> {
    let bytes = text.as_bytes();
    let (mut marks, mut at, mut done) = (Vec::new(), 0, 0);
    while at < bytes.len() {
        let found = match bytes[at] {
            b'[' | b'(' | b'{' => bracketed(bytes, at, done),
            b'\\' if bytes.get(at + 1) == Some(&b'.') => Some(Mark { range: at..at + 2, meaning: "." }),
            b'h' | b'H' | b'f' | b'F' if at == 0 || !bytes[at - 1].is_ascii_alphanumeric() => {
                scheme(bytes, at)
            }
            _ => None,
        };
        at += 1;
        if let Some(mark) = found {
            (at, done) = (mark.range.end, mark.range.end);
            marks.push(mark);
        }
    }
    marks
}

fn starts_with(bytes: &[u8], prefix: &str) -> bool {
    bytes.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

fn scheme(bytes: &[u8], at: usize) -> Option<Mark> {
    let (spelling, meaning) =
        SCHEMES.into_iter().find(|(spelling, _)| starts_with(&bytes[at..], spelling))?;
    let end = at + spelling.len();
    let rest = bytes[end..].strip_prefix(b"s").or(bytes[end..].strip_prefix(b"S")).unwrap_or(&bytes[end..]);
    matches!(rest.first(), Some(b':' | b'/' | b'\\' | b'[' | b'(' | b'{'))
        .then_some(Mark { range: at..end, meaning })
}

fn bracketed(bytes: &[u8], at: usize, done: usize) -> Option<Mark> {
    let rest = &bytes[at..];
    if starts_with(rest, "[s]:") || starts_with(rest, "(s):") {
        return Some(Mark { range: at..at + 3, meaning: "s" });
    }
    let close = rest.iter().take(8).position(|byte| matches!(byte, b']' | b')' | b'}'))?;
    // Markdown puts a backslash before brackets and dots.
    let inside =
        rest[1..close].trim_ascii().iter().filter(|&&byte| byte != b'\\').map(u8::to_ascii_lowercase);
    let (_, meaning) = BRACKETED.into_iter().find(|(word, _)| inside.clone().eq(word.bytes()))?;
    let (start, end) = (at - usize::from(at > done && bytes[at - 1] == b'\\'), at + close + 1);
    let spaced = start > done && bytes[start - 1] == b' ' && bytes.get(end) == Some(&b' ');
    Some(Mark { range: if spaced { start - 1..end + 1 } else { start..end }, meaning })
}
