//! Finds the phrases in which prose gives versions: "2.6.x before 2.6.11, and 2.7.0 and earlier".

use std::ops::Range;

use super::text::class::*;
use super::text::{Class, Shape, Text};
use crate::identify::names::spelling::starts_numeric;
use crate::version::{Scheme, Version};
use crate::{Bound, Versions};

const FILE_ENDS: [&str; 8] = [".gz", ".bz2", ".xz", ".zip", ".exe", ".dll", ".js", ".jar"];
const STAGES: [&str; 14] =
    ["sp", "u", "p", "h", "hf", "r", "rc", "cu", "mr", "fp", "q", "beta", "patch", "build"];

/// A run of versions and ranges.
#[derive(Debug)]
pub(super) struct Phrase {
    pub tokens: Range<usize>,
    pub spans: Vec<Versions>,
    /// Whether it reads as versions even with no name beside it: it says "version", or has a dotted number.
    pub is_plain: bool,
}

/// Finds the phrases of a text. `named` tells the tokens that belong to a name.
pub(super) fn phrases(text: &Text<'_>, named: &[bool]) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    for sentence in &text.sentences {
        let (parser, mut at) = (Parser { text, named, end: sentence.end }, sentence.start);
        while at < sentence.end {
            let phrase = parser.phrase(at);
            at = phrase.as_ref().map_or(at + 1, |phrase| phrase.tokens.end);
            phrases.extend(phrase);
        }
    }
    phrases
}

/// Whether a token looks like a version by itself: `1.2`, `v3`, `8u401`, `R81.10`.
pub(super) fn is_version(text: &Text<'_>, at: usize) -> bool {
    let word = text.word(at);
    if !word.contains(|c: char| c.is_ascii_digit()) || FILE_ENDS.iter().any(|end| word.ends_with(end)) {
        return false;
    }
    // Before three numbers any letter will do, as in QNAP's h5.2.8.
    let is_deep = word.matches('.').count() > 1;
    let is_mark = |byte: &u8| matches!(byte, b'A'..=b'Z' | b'r') || is_deep && byte.is_ascii_lowercase();
    let prefix = text.raw(at).bytes().take_while(is_mark).count();
    let is_dotted = word.contains('.') && prefix <= 2 && starts_numeric(&word[prefix..]);
    let is_update =
        word.split_once('u').is_some_and(|(a, b)| a.parse::<u8>().is_ok() && b.parse::<u16>().is_ok());
    is_dotted || is_update || word.strip_prefix('v').is_some_and(|number| number.parse::<u16>().is_ok())
}

/// Whether a token can be the rest of a version by itself: "SP2", "U3o", "beta".
pub(super) fn is_stage(text: &Text<'_>, at: usize) -> bool {
    let word = text.word(at);
    let stem = word.split_once(|c: char| c.is_ascii_digit()).map(|(stem, _)| stem.trim_end_matches('-'));
    stem.is_some_and(|stem| STAGES.contains(&stem)) || matches!(word, "alpha" | "beta" | "rc")
}

/// Reads within one sentence. Each method gives what it read and the index after it.
struct Parser<'a> {
    text: &'a Text<'a>,
    named: &'a [bool],
    end: usize,
}

impl Parser<'_> {
    fn is(&self, at: usize, class: Class) -> bool {
        at < self.end && self.text.is(at, class)
    }

    fn word(&self, at: usize) -> &str {
        if at < self.end { self.text.word(at) } else { "" }
    }

    fn skip(&self, at: usize, class: Class, words: &[&str]) -> usize {
        (at..at + 12).find(|&at| !self.is(at, class) && !words.contains(&self.word(at))).unwrap_or(at)
    }

    fn phrase(&self, start: usize) -> Option<Phrase> {
        let (first, mut end) = self.span(start)?;
        let mut spans = vec![first];
        let is_dotted = |span: &Versions| span.ends().any(|version| version.contains(['.', 'u', 'v']));
        loop {
            let remark = self.past_remark(end);
            let separated = self.skip(
                remark,
                0,
                &[",", ";", "and", "or", "nor", "&", "/", "|", "as", "well", "also", "in"],
            );
            let next = self.skip(separated, LABEL | CHANNEL, &["the"]);
            // "2021.0.6 (13.0.6)" gives one release in two numberings.
            let opens = self.word(next) == "(";
            let Some((mut span, mut after)) = self.span(next + usize::from(opens)) else { break };
            after += usize::from(opens);
            let is_count =
                !is_dotted(&span) && is_dotted(&spans[0]) && next == separated && !self.is(after, LABEL);
            let is_clause = self.word(remark) == ";" && self.is(after, AUX | FIX | FIXED | HOLDS);
            if opens && self.word(after - 1) != ")" || !opens && separated == remark || is_count || is_clause
            {
                break;
            }
            if !self.is(separated, LABEL) || opens {
                share_range_words(&mut spans, &mut span);
            }
            spans.push(span);
            end = after;
        }
        let is_labelled = self.text.has(&(self.text.before(start, 1).start..end), LABEL);
        let is_plain = is_labelled || spans.iter().any(is_dotted);
        Some(Phrase { tokens: start..end, spans, is_plain })
    }

    /// The index after a remark inside a list, such as "(for Java 6)", if one stands at `at`.
    fn past_remark(&self, at: usize) -> usize {
        let close = (at..at + 9).find(|&at| self.word(at) == ")").filter(|_| self.word(at) == "(");
        let is_remark = |&close: &usize| {
            self.word(at + 1) == "for"
                || !(at..close).any(|at| is_version(self.text, at) || self.is(at, HURT | FIXED | SAFE))
        };
        close.filter(is_remark).map_or(at, |close| close + 1)
    }

    fn span(&self, at: usize) -> Option<(Versions, usize)> {
        if self.is(at, ALL) || self.word(at) == "vers" {
            return self.all(at);
        }
        if let Some((high, end)) = self.ceiling(at, "") {
            // "before 2.0 and after 1.2" gives the ends in the other order.
            let floor = self.floor(self.skip(end, 0, &[",", "and", "but"])).filter(|(low, after)| {
                is_lower(&low.version, &high.version) && self.far_end(*after, low, true, false).is_none()
            });
            let (low, end) = floor.map_or((None, end), |(low, end)| (Some(low), end));
            return Some((Versions::Between(low, Some(high)), end));
        }
        let floor = self.floor(at);
        let mut is_open = floor.is_some();
        let (low, mut end) =
            floor.or_else(|| self.version(at).map(|(version, end)| (Bound::new(&version, true), end)))?;
        end = self.skip(end, INCLUDED, &[]);
        // Maven's "[1.0, 2.0)".
        if let ("[", ",", Some((high, close))) =
            (self.text.back(at, 1), self.word(end), self.version(end + 1))
            && self.word(close) == ")"
        {
            return Some((Versions::Between(Some(low), Some(Bound::new(&high, false))), close + 1));
        }
        let plus = (self.word(end) == "+" && self.text.is_glued(end)).then_some(end + 1);
        if let Some(after) = self.side(end, LATER).or(plus) {
            (end, is_open) = (after, true);
        } else if let Some(after) = self.side(end, EARLIER) {
            return Some((Versions::Between(None, Some(low)), after));
        }
        if let Some((high, end)) = self.far_end(end, &low, is_open, self.word(at) == "between") {
            // A floor above its ceiling is a slip, or the end of a name: "Contact Form 7 before 5.3".
            let (low, high) = match is_lower(&high.version, &low.version) {
                true if high.included && low.version.contains('.') => (Some(high), low),
                true => (None, high),
                false => (Some(low), high),
            };
            let (older, newer) = (self.side(end, EARLIER), self.side(end, LATER));
            let span =
                Versions::Between(low.filter(|_| older.is_none()), Some(high).filter(|_| newer.is_none()));
            return Some((span, older.or(newer).unwrap_or(end)));
        }
        let all = self.skip(end, 0, &[":", ",", "-", "–", "—"]);
        let is_all = self.is(all, ALL) && self.all(all).is_some_and(|(span, _)| span == Versions::ALL);
        Some(match (is_open, is_all) {
            (true, _) => (Versions::Between(Some(low), None), end),
            (false, true) => (branch(&low.version), all + 2),
            (false, false) => (Versions::One(low.version), end),
        })
    }

    /// "all versions", "all 4.0 releases", "all versions before 2.0", or CSAF's `vers:all/*`.
    fn all(&self, at: usize) -> Option<(Versions, usize)> {
        if self.word(at + 2) == "all" && self.word(at) == "vers" {
            return Some((Versions::ALL, (at + 5).min(self.end)));
        }
        let label = self.skip(at + 1, 0, &["supported", "current", "known", "the"]);
        match self.span(self.skip(label, LABEL, &["of", "the"])).filter(|_| !self.is(label, ALL)) {
            Some((Versions::One(version), end)) if version.contains('.') => Some((branch(&version), end)),
            Some(range) if self.is(label, LABEL) => Some(range),
            _ => (self.word(label).starts_with("version") || self.word(label).starts_with("release"))
                .then_some((Versions::ALL, label + 1)),
        }
    }

    /// The ceiling that goes with a floor which ends at `at`.
    fn far_end(&self, at: usize, floor: &Bound, is_open: bool, is_between: bool) -> Option<(Bound, usize)> {
        let at = self.past_remark(at);
        let next = self.skip(at, LABEL | ALL, &[",", "|", "(", ":", "but", "and", "are", "is", "that"]);
        // "1.2, before 2.0" is two spans, but "from 1.2, before 2.0" and "1.2, before 1.2.5" are one.
        let is_parted = (at..next).any(|at| matches!(self.word(at), "," | "and"));
        let is_one = |high: &Bound| {
            is_open || !is_parted || high.version.starts_with(floor.version.trim_end_matches(['x', '*']))
        };
        self.ceiling(next, &floor.version).filter(|(high, _)| is_one(high)).or_else(|| {
            let joins = self.is(at, TO) || is_between && self.word(at) == "and";
            let (high, end) = self.bound(at + 1, &floor.version).filter(|_| joins)?;
            // In "7.4 – versions 7.4.0 to 7.4.11" the dash only parts a branch from its range.
            let starts_range = self.is(end, TO | UP_TO | BEFORE) && self.bound(end + 1, &high).is_some();
            let is_heading = starts_range && high.starts_with(floor.version.trim_end_matches('x'));
            (!is_heading && !is_lower(&high, &floor.version)).then(|| self.closed(&high, end, true))
        })
    }

    fn ceiling(&self, at: usize, floor: &str) -> Option<(Bound, usize)> {
        let (version, end) = self.is(at, UP_TO | BEFORE).then(|| self.bound(at + 1, floor))??;
        Some(self.closed(&version, end, self.is(at, UP_TO)))
    }

    /// Lets a trailing "(inclusive)" or "(excluding)" have the last word.
    fn closed(&self, version: &str, end: usize, included: bool) -> (Bound, usize) {
        let included = self.is(end, INCLUDED) || included && !self.is(end, EXCLUDED);
        (Bound::new(version, included), self.skip(end, INCLUDED | EXCLUDED, &[]))
    }

    fn floor(&self, at: usize) -> Option<(Bound, usize)> {
        let (version, end) =
            (self.is(at, FROM | AFTER) && !self.named[at]).then(|| self.bound(at + 1, ""))??;
        Some((Bound::new(&version, self.is(at, FROM)), end))
    }

    /// The index after "and earlier" or "or later", unless those words start a range of their own.
    fn side(&self, at: usize, side: Class) -> Option<usize> {
        let word = self.skip(
            at,
            ALL | LABEL,
            &[",", "(", "and", "or", "&", "/", "et", "possibly", "likely", "its", "the", "other", "some"],
        );
        let is_joined = (at..word).any(|at| matches!(self.word(at), "and" | "or" | "&" | "et"));
        let starts_range = self.ceiling(word, "").is_some() || self.floor(word).is_some();
        let is_idiom = self.word(word).len() > 2 && !self.word(word).is_ascii()
            || self.word(word).contains("onward")
            || self.word(word).ends_with("latest");
        let end = word + 1 + usize::from(self.is(word + 1, LABEL));
        let closes = self.word(end) == ")" && (at..word).any(|at| self.word(at) == "(");
        (self.is(word, side) && !starts_range && (is_joined || is_idiom)).then_some(end + usize::from(closes))
    }

    /// The version after a range word, past labels and a repeated name.
    fn bound(&self, at: usize, floor: &str) -> Option<(String, usize)> {
        let start = self.skip(at, LABEL, &["the", ":", "\"", "'", "=", "software"]);
        if let Some(end) = self.stage(start).filter(|_| !floor.is_empty()) {
            // "7.3 before update 34".
            return Some((format!("{} {}", floor.split(' ').next()?, self.spelling(start..end)), end));
        }
        let name_end = (start..self.end.min(start + 8)).find(|&at| !self.named[at])?;
        self.version(self.skip(name_end, LABEL, &[]))
    }

    fn version(&self, at: usize) -> Option<(String, usize)> {
        let (text, word) = (self.text, self.word(at));
        let is_number = !word.is_empty() && word.len() <= 8 && word.bytes().all(|byte| byte.is_ascii_digit());
        if at >= self.end || !is_number && !is_version(text, at) || self.named[at] {
            return None;
        }
        let is_measure = matches!(text.back(at, 1), "$" | "€" | "£" | "#")
            || self.is(at + 1, UNIT)
            // The start of a defanged address.
            || (self.word(at + 1), self.word(at + 2)) == ("[", ".")
            || self.word(at + 1) == "," && text.is_glued(at + 2) && self.word(at + 2).starts_with("00")
            || word.len() <= 4 && text.has(&text.before(at, 3), SCORE);
        // "3.1 Affected products" is a section's number.
        let block = text.block(at);
        let is_section = block.tokens.start == at
            && text.has_capital(at + 1)
            && (matches!(block.shape, Shape::Heading(_)) || !text.raw(at + 1).contains(char::is_lowercase))
            && self.word(at + 1).len() > 4;
        if is_measure || is_section || Version::parse(&self.spelling(at..at + 1), Scheme::default()).is_none()
        {
            return None;
        }
        if self.has_spaced_bracket(at) {
            return Some((format!("{word}({})", self.word(at + 2)), at + 4));
        }
        let mut end = at + 1;
        while let Some(after) = self.stage(end).filter(|_| end < at + 8) {
            end = after;
        }
        // In "2024 Q3 (2024.3.924)" the bracket gives the real number, and so it does before "and earlier".
        let has_bracket = self.word(end) == "(" && self.word(end + 2) == ")" && is_version(text, end + 1);
        if has_bracket && (is_number || self.is(end + 4, EARLIER)) {
            return Some((self.spelling(end + 1..end + 2), end + 3));
        }
        // In "5.1.5.2645 build 20240116" the build is only the release's date.
        if end == at + 3 && word.matches('.').count() > 2 && is_date(self.word(at + 2)) {
            return Some((self.spelling(at..at + 1), end));
        }
        // "7204.96/.97" gives two builds, of which the first will do.
        let after = end + if (self.word(end), self.word(end + 1)) == ("/", ".") { 3 } else { 0 };
        Some((self.spelling(at..end), self.skip(after.min(self.end), CHANNEL, &["\"", "'", "*"])))
    }

    /// Articles often write Cisco's `1.1(1a)` as "1.1 (1a)".
    fn has_spaced_bracket(&self, at: usize) -> bool {
        let inside = self.word(at + 2);
        let number = inside.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(inside);
        let is_closed = self.word(at + 1) == "(" && self.word(at + 3) == ")";
        is_closed && self.word(at).matches('.').count() == 1 && number.parse::<u8>().is_ok()
    }

    /// The index after "SP2", "update 34" or "beta".
    fn stage(&self, at: usize) -> Option<usize> {
        let is_numbered = self.word(at + 1).starts_with(|c: char| c.is_ascii_digit());
        match self.is(at, STAGE) && is_numbered {
            true => Some(at + 2),
            false => (at < self.end && is_stage(self.text, at)).then_some(at + 1),
        }
    }

    fn spelling(&self, tokens: Range<usize>) -> String {
        tokens.map(|at| self.text.word(at)).collect::<Vec<_>>().join(" ").replace(['‐', '‑', '–'], "-")
    }
}

fn is_date(word: &str) -> bool {
    matches!(word.parse(), Ok(20_000_101..21_000_000))
}

fn branch(version: &str) -> Versions {
    Versions::One(if version.ends_with(['x', '*']) { version.to_owned() } else { format!("{version}.x") })
}

fn is_lower(left: &str, right: &str) -> bool {
    let parse = |text| Version::parse(text, Scheme::default());
    let (Some(left), Some(right)) = (parse(left), parse(right)) else { return false };
    left < right && !right.extends(&left) && !left.extends(&right)
}

/// "before 1.2 and 2.1" gives two ceilings, and so does "1.2, 2.1 and earlier".
fn share_range_words(earlier: &mut [Versions], span: &mut Versions) {
    match (earlier.last(), &*span) {
        (Some(Versions::Between(low, Some(high))), Versions::One(version)) => {
            // A floor that only names its ceiling's branch says nothing of another branch.
            let serves = |low: &Bound| {
                let branch = low.version.trim_end_matches(['x', '*', '0']);
                let is_beyond = !high.version.starts_with(branch) && is_lower(&high.version, version);
                !high.included && *version != low.version && (version.starts_with(branch) || is_beyond)
            };
            // In "before 1.5.2, 2.0 and 2.1" the shorter numbers are whole branches.
            let is_branch = version.ends_with(['x', '*'])
                || version.matches('.').count() < high.version.matches('.').count().min(2);
            if low.as_ref().is_none_or(serves) && !is_branch {
                *span = Versions::Between(low.clone(), Some(Bound::new(version, high.included)));
            }
        }
        (_, Versions::Between(None, Some(high))) if high.included => {
            for span in earlier.iter_mut().rev() {
                let Versions::One(version) = span else { break };
                *span = Versions::Between(None, Some(Bound::new(version, true)));
            }
        }
        _ => {}
    }
}
