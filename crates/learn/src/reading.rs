//! How a model reads its input. This is stored with the model, so that training and scoring cannot differ.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use crate::tokenizer::{Tokenizer, Tokens};

/// Text after this many word pieces, about 200 kB of English, is not read.
pub const MAX_PIECES: usize = 50_000;
/// Of a longer URL, this many bytes are read from each end.
const URL_END_BYTES: usize = 256;

/// HTML tags and URLs.
pub(crate) const MARKUP: &str = r"</?[a-zA-Z][^<>]*>|(?:[hH][tTxX][tTxX][pP][sS]?://|www\.)[^ \t\r\n<>]+";

/// What a model reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// URLs, without the parts of their spelling that say nothing about the page.
    Url,
    /// Prose of any length.
    Text,
}

impl Kind {
    /// A URL's one spelling. A text is unchanged.
    pub(crate) fn prepare(self, input: &str) -> Cow<'_, str> {
        match self {
            Self::Text => input.into(),
            Self::Url => keep_ends(bare_url(input.trim())).into(),
        }
    }
}

/// Scheme, `www.` and a trailing slash show which feed a URL came from, and a model would learn that.
fn bare_url(input: &str) -> String {
    let has_scheme = input
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphabetic()));
    let parsed = if has_scheme { Url::parse(input) } else { Url::parse(&["http://", input].concat()) };
    let Ok(url) = parsed else { return input.to_owned() };
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    let name = host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host);
    let tail = url[Position::BeforePath..].trim_end_matches('/');
    match url.port().filter(|port| ![80, 443].contains(port)) {
        Some(port) => format!("{name}:{port}{tail}"),
        None => [name, tail].concat(),
    }
}

fn keep_ends(mut url: String) -> String {
    if url.len() > 2 * URL_END_BYTES {
        let middle =
            url.floor_char_boundary(URL_END_BYTES)..url.ceil_char_boundary(url.len() - URL_END_BYTES);
        url.replace_range(middle, " ");
    }
    url
}

/// How an input becomes the encoder's sequences.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub kind: Kind,
    /// Whether a text's HTML tags and URLs are left unread.
    pub strips_markup: bool,
    /// The longest sequence, with `[CLS]` and `[SEP]`.
    pub window: usize,
    /// How far apart the windows of a long text start.
    pub stride: usize,
}

/// A run of an input's word pieces that the encoder reads as one sequence.
pub(crate) struct Window {
    pub pieces: Range<usize>,
    /// The pieces that have more context here than in any other window.
    pub own: Range<usize>,
}

impl Reading {
    pub const SHORTEST_WINDOW: usize = 4;

    /// Neighbouring windows share an eighth, so that a name at the edge of one is whole in the next.
    pub fn new(kind: Kind, window: usize) -> Self {
        Self { kind, strips_markup: false, window, stride: window.saturating_sub(2 + window / 8).max(1) }
    }

    /// The input as the model sees it. Markup becomes spaces, so that places in a text stay where they were.
    pub fn prepare<'a>(&self, input: &'a str) -> Cow<'a, str> {
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(MARKUP).expect("the pattern is valid"));
        if self.strips_markup {
            return PATTERN.replace_all(input, |found: &Captures| " ".repeat(found[0].len()));
        }
        self.kind.prepare(input)
    }

    pub fn is_valid(&self) -> bool {
        self.window >= Self::SHORTEST_WINDOW && (1..=self.content()).contains(&self.stride)
    }

    fn content(&self) -> usize {
        self.window - 2
    }

    /// The pieces of a prepared input, for at most `windows` windows. A URL always fits one: it loses its middle.
    pub fn tokenize(&self, tokenizer: &Tokenizer, prepared: &str, windows: usize) -> Tokens {
        if self.kind == Kind::Text {
            let limit = self.stride.saturating_mul(windows - 1).saturating_add(self.content());
            return tokenizer.tokenize(prepared, limit.min(MAX_PIECES));
        }
        let mut tokens = tokenizer.tokenize(prepared, MAX_PIECES);
        if let Some(excess) = tokens.ids.len().checked_sub(self.content()) {
            let middle = self.content() / 2;
            tokens.ids.drain(middle..middle + excess);
        }
        tokens
    }

    /// The windows over `count` pieces: at least one, and all of one length, so that their average is fair.
    pub fn windows(&self, count: usize) -> impl Iterator<Item = Window> + use<> {
        let (length, stride) = (self.content().min(count), self.stride);
        let windows = (count - length).div_ceil(stride) + 1;
        let start = move |index: usize| (index * stride).min(count - length);
        let border = move |index: usize| match index {
            0 => 0,
            _ if index == windows => count,
            _ => start(index).midpoint(start(index - 1) + length),
        };
        (0..windows).map(move |index| Window {
            pieces: start(index)..start(index) + length,
            own: border(index)..border(index + 1),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_url_read_alike() {
        for spelling in [
            "HTTPS://WWW.Example.com:443/a/",
            "example.com/a",
            " http://example.com./a ",
            "www.example.com:80/a",
        ] {
            assert_eq!(Kind::Url.prepare(spelling), "example.com/a");
        }
        assert_eq!(Kind::Url.prepare("bücher.example/?to=http://b"), "xn--bcher-kva.example/?to=http://b");
    }

    #[test]
    fn windows_own_every_piece_once() {
        for (window, count) in (4..40).flat_map(|window| (0..90).map(move |count| (window, count))) {
            let mut next = 0;
            for Window { pieces, own } in Reading::new(Kind::Text, window).windows(count) {
                assert!(
                    pieces.len() == count.min(window - 2)
                        && pieces.start <= own.start
                        && own.end <= pieces.end
                );
                assert_eq!(std::mem::replace(&mut next, own.end), own.start);
            }
            assert_eq!(next, count);
        }
    }
}
