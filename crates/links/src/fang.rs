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
struct Replacement {
    range: Range<usize>,
    meaning: &'static str,
}

/// Undoes the defanging of one URL or name.
pub fn refang(input: &str) -> Cow<'_, str> {
    let mut replacements = replacements(input);
    let is_escaped = |replacement: &Replacement| input[replacement.range.clone()].starts_with('\\');
    // To a browser a backslash ends the host, so what follows must not be joined to it.
    if replacements.iter().any(is_escaped) && opens_as_written(input) {
        replacements.retain(|replacement| !is_escaped(replacement));
    }
    // `/wiki/Period_(dot)` on a live host is a real path.
    let live_head = replacements.first().is_some_and(|first| first.range.start >= path_start(input));
    if live_head {
        replacements.retain(|replacement| &input[replacement.range.clone()] == "[.]");
    }
    Refanged::with_replacements(input, &replacements).text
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
    /// The end of each replacement, in `text` and in the original.
    ends: Vec<(usize, usize)>,
}

impl<'a> Refanged<'a> {
    pub fn new(original: &'a str) -> Self {
        Self::with_replacements(original, &replacements(original))
    }

    fn with_replacements(original: &'a str, replacements: &[Replacement]) -> Self {
        if replacements.is_empty() {
            return Self { text: original.into(), ends: Vec::new() };
        }
        let (mut text, mut ends, mut done) = (String::new(), Vec::new(), 0);
        for replacement in replacements {
            text.push_str(&original[done..replacement.range.start]);
            text.push_str(replacement.meaning);
            done = replacement.range.end;
            ends.push((text.len(), done));
        }
        text.push_str(&original[done..]);
        Self { text: text.into(), ends }
    }

    /// Where a range of `text` stood in the original.
    pub fn original(&self, range: &Range<usize>) -> Range<usize> {
        let map = |offset: usize| match self.replacements_before(offset).checked_sub(1) {
            Some(last) => self.ends[last].1 + offset - self.ends[last].0,
            None => offset,
        };
        map(range.start)..map(range.end)
    }

    pub fn was_defanged(&self, range: &Range<usize>) -> bool {
        self.replacements_before(range.start) != self.replacements_before(range.end)
    }

    fn replacements_before(&self, offset: usize) -> usize {
        self.ends.partition_point(|&(end, _)| end <= offset)
    }
}

fn replacements(text: &str) -> Vec<Replacement> {
    let bytes = text.as_bytes();
    let (mut replacements, mut at, mut done) = (Vec::new(), 0, 0);
    while at < bytes.len() {
        let found = match bytes[at] {
            b'[' | b'(' | b'{' => bracketed(bytes, at, done).or_else(|| left_open(bytes, at)),
            b'.' if bytes.get(at + 1) == Some(&b']') => never_opened(bytes, at, done),
            b'\\' if bytes.get(at + 1) == Some(&b'.') => {
                Some(Replacement { range: at..at + 2, meaning: "." })
            }
            b'h' | b'H' | b'f' | b'F' if at == 0 || !bytes[at - 1].is_ascii_alphanumeric() => {
                scheme(bytes, at)
            }
            _ => None,
        };
        at += 1;
        if let Some(replacement) = found {
            (at, done) = (replacement.range.end, replacement.range.end);
            replacements.push(replacement);
        }
    }
    replacements
}

fn starts_with(bytes: &[u8], prefix: &str) -> bool {
    bytes.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

fn scheme(bytes: &[u8], at: usize) -> Option<Replacement> {
    let (spelling, meaning) =
        SCHEMES.into_iter().find(|(spelling, _)| starts_with(&bytes[at..], spelling))?;
    let end = at + spelling.len();
    let rest = bytes[end..].strip_prefix(b"s").or(bytes[end..].strip_prefix(b"S")).unwrap_or(&bytes[end..]);
    matches!(rest.first(), Some(b':' | b'/' | b'\\' | b'[' | b'(' | b'{'))
        .then_some(Replacement { range: at..end, meaning })
}

/// How far from a lone bracket its partner is looked for.
const BRACKET_REACH: usize = 64;

fn is_alphanumeric_at(bytes: &[u8], at: Option<usize>) -> bool {
    at.and_then(|at| bytes.get(at)).is_some_and(u8::is_ascii_alphanumeric)
}

/// The next square bracket in the same word.
fn next_bracket<'a>(bytes: impl Iterator<Item = &'a u8>) -> Option<u8> {
    let mut word = bytes.take(BRACKET_REACH).take_while(|byte| !byte.is_ascii_whitespace());
    word.find(|byte| b"[]".contains(byte)).copied()
}

/// `example[.org` and `http[://`. With a closing bracket, as in `setup[.exe]`, it marks something optional.
fn left_open(bytes: &[u8], at: usize) -> Option<Replacement> {
    let meaning = ["://", "."].into_iter().find(|meaning| starts_with(&bytes[at + 1..], meaning))?;
    let end = at + 1 + meaning.len();
    let is_in_word = is_alphanumeric_at(bytes, at.checked_sub(1)) && is_alphanumeric_at(bytes, Some(end));
    let is_closed = meaning == "." && next_bracket(bytes[end..].iter()) == Some(b']');
    (bytes[at] == b'[' && is_in_word && !is_closed).then_some(Replacement { range: at..end, meaning })
}

/// `example.]org`
fn never_opened(bytes: &[u8], at: usize, done: usize) -> Option<Replacement> {
    let is_in_word = is_alphanumeric_at(bytes, at.checked_sub(1)) && is_alphanumeric_at(bytes, Some(at + 2));
    (is_in_word && next_bracket(bytes[done..at].iter().rev()) != Some(b'['))
        .then_some(Replacement { range: at..at + 2, meaning: "." })
}

fn bracketed(bytes: &[u8], at: usize, done: usize) -> Option<Replacement> {
    let rest = &bytes[at..];
    if starts_with(rest, "[s]:") || starts_with(rest, "(s):") {
        return Some(Replacement { range: at..at + 3, meaning: "s" });
    }
    let close = rest.iter().take(8).position(|byte| matches!(byte, b']' | b')' | b'}'))?;
    // Markdown puts a backslash before brackets and dots.
    let inside =
        rest[1..close].trim_ascii().iter().filter(|&&byte| byte != b'\\').map(u8::to_ascii_lowercase);
    let (_, meaning) = BRACKETED.into_iter().find(|(word, _)| inside.clone().eq(word.bytes()))?;
    let (start, end) = (at - usize::from(at > done && bytes[at - 1] == b'\\'), at + close + 1);
    let spaced = start > done && bytes[start - 1] == b' ' && bytes.get(end) == Some(&b' ');
    Some(Replacement { range: if spaced { start - 1..end + 1 } else { start..end }, meaning })
}
