//! Finds the phrases in which prose gives versions: "2.6.x before 2.6.11, and 2.7.0 and earlier".

use std::ops::Range;

use super::wording::{
    AFTER, BEFORE, CHANNELS, EARLIER, EXCLUDED, FILLERS, FROM, INCLUDED, LABELS, LATER, LEADS_TO_SIDE, MOVED,
    NOT_YET, SEPARATORS, STAGES, STILL, TO, TO_LATEST, UNITS, UP_TO, WITHIN_RANGE,
};
use super::{End, Span};
use crate::read::text::{Text, Words, starts_numeric};
use crate::version::{Scheme, Version};

/// A longer list is read as several phrases, which bounds the work on each.
const MAX_SPANS: usize = 100;

/// A run of version spans, such as "before 1.2, and 2.x before 2.1".
#[derive(Debug)]
pub(crate) struct Phrase {
    pub tokens: Range<usize>,
    /// Each span, with its tokens.
    pub spans: Vec<(Span, Range<usize>)>,
    /// The token before which its product's name may end. It is inside the phrase in "before Foo 1.2".
    pub anchor: usize,
    /// Whether it reads as versions even with no name beside it: it says "version", or has a dotted range.
    pub is_plain: bool,
}

impl Phrase {
    /// The most dots in one of its versions. A count or a year has none, and a measure has one.
    /// The letter of `8u401` counts as one.
    pub fn dots(&self) -> usize {
        let versions = self.spans.iter().flat_map(|(span, _)| span.ends());
        let is_joint = |part: &[u8]| matches!(part, [b'0'..=b'9', b'u', b'0'..=b'9']);
        let dots = |version: &str| {
            version.matches('.').count().max(version.as_bytes().windows(3).any(is_joint).into())
        };
        versions.map(dots).max().unwrap_or(0)
    }
}

/// Finds the phrases of a text. `named` tells the tokens that belong to a product's name, and `tabled`
/// those in a table, where a phrase keeps to its cell.
pub(crate) fn phrases(
    text: &Text<'_>,
    named: &dyn Fn(usize) -> bool,
    tabled: &dyn Fn(usize) -> bool,
) -> Vec<Phrase> {
    let grammar = Grammar { text, named, tabled };
    let (mut phrases, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let phrase = grammar.phrase(at);
        at = phrase.as_ref().map_or(at + 1, |phrase| phrase.tokens.end);
        phrases.extend(phrase);
    }
    phrases
}

struct Grammar<'a> {
    text: &'a Text<'a>,
    named: &'a dyn Fn(usize) -> bool,
    tabled: &'a dyn Fn(usize) -> bool,
}

/// A version that was read, and where it stands.
struct Found {
    version: String,
    /// After the name that stood between a range word and the version, if one did.
    name_end: Option<usize>,
    end: usize,
}

impl Grammar<'_> {
    fn phrase(&self, start: usize) -> Option<Phrase> {
        let text = self.text;
        let (first, mut end, name_end) = self.span(start)?;
        let mut spans = vec![(first, start..end)];
        while spans.len() < MAX_SPANS {
            let separated = text.skip(end, &SEPARATORS);
            let next = text.skip(separated, &FILLERS);
            let Some((span, next_end, None)) = self.span(next) else { break };
            let is_number = |span: &Span| span.ends().all(|version| !version.contains('.'));
            // In "1.2 and 3 other bugs" the count is no version, but in "6, 7 and 8" it is.
            let is_count =
                is_number(&span) && !is_number(&spans[0].0) && next == separated && span.is_single();
            // A bracket that holds more than versions is a remark of its own.
            let is_remark = (end..separated).any(|at| text.word(at) == "(") && text.word(next_end) != ")";
            if is_count
                || is_remark
                || self.leaves_cell(end, next)
                || separated == end && (self.tabled)(end)
                || (separated == end && !text.starts_line(next) && !spans[spans.len() - 1].0.is_single())
            {
                break;
            }
            spans.push((span, next..next_end));
            end = next_end;
        }
        let is_labelled = (text.skip_back(start, &FILLERS)..end).any(|at| LABELS.has(text.word(at)));
        let is_plain = is_labelled
            || spans.iter().any(|(span, _)| {
                span.ends()
                    .any(|version| version.contains('.') && (version.starts_with('v') || !span.is_single()))
            });
        share_range_words(text, &mut spans);
        Some(Phrase { tokens: start..end, spans, anchor: name_end.unwrap_or(start), is_plain })
    }

    /// Whether a cell of a table ends between two tokens, or just before the first.
    fn leaves_cell(&self, first: usize, last: usize) -> bool {
        (self.tabled)(first - 1) && (first..=last).any(|at| self.text.starts_cell(at))
    }

    /// The span at `at`, the index after it, and the end of a name inside it.
    fn span(&self, at: usize) -> Option<(Span, usize, Option<usize>)> {
        let text = self.text;
        if let Some(end) = text.after_any(at, &["from n / a", "from unspecified", "n / a"]) {
            return self
                .ceiling(end, None)
                .map(|(high, found)| (Span::Between(None, Some(high)), found.end, None));
        }
        if let Some(found) = self.not_yet_at(at) {
            return Some((
                Span::Between(None, Some(End::new(&found.version, false))),
                found.end,
                found.name_end,
            ));
        }
        if let Some((high, found)) = self.ceiling(at, None) {
            // "before 2.0 and after 1.2" gives the ends in the other order.
            let floor = self.floor(text.skip(found.end, &WITHIN_RANGE)).filter(|(low, floor)| {
                is_lower(&low.version, &high.version)
                    && !self.leaves_cell(found.end, floor.end - 1)
                    && self.ceiling(text.skip(floor.end, &WITHIN_RANGE), None).is_none()
                    && !TO.has(text.word(floor.end))
            });
            let end = floor.as_ref().map_or(found.end, |(_, floor)| floor.end);
            return Some((Span::Between(floor.map(|(low, _)| low), Some(high)), end, found.name_end));
        }
        let (low, found, mut is_open) = match self.floor(at) {
            Some((low, found)) => (low, found, true),
            None => self.version(at).map(|found| (End::new(&found.version, true), found, false))?,
        };
        let mut end = text.after_any(found.end, INCLUDED).unwrap_or(found.end);
        // Maven's "[1.0, 2.0)".
        if text.back(at, 1) == "["
            && text.word(end) == ","
            && let Some(high) = self.version(end + 1).filter(|high| text.word(high.end) == ")")
        {
            return Some((Span::Between(Some(low), Some(End::new(&high.version, false))), high.end, None));
        }
        let to_latest = text.after_any(end, TO_LATEST);
        if let Some(after) =
            self.side(end, &LATER).or(to_latest).or(text.after(end, "+").filter(|_| text.is_glued(end)))
        {
            (end, is_open) = (after, true);
        } else if let Some(after) = self.side(end, &EARLIER) {
            return Some((Span::Between(None, Some(low)), after, found.name_end));
        }
        if let Some((high, last)) = self.far_end(end, &low.version, is_open, text.word(at) == "between") {
            if text.word(end) == "to" && self.advises_move_from(at) {
                return Some((
                    Span::Between(None, Some(End::new(&high.version, false))),
                    last.end,
                    found.name_end,
                ));
            }
            // A floor above its ceiling is a slip, or the end of a name: "Contact Form 7 before 5.3".
            let (low, high) = match is_lower(&high.version, &low.version) {
                true if high.included && low.version.contains('.') => (Some(high), low),
                true => (None, high),
                false => (Some(low), high),
            };
            let older = self.side(last.end, &EARLIER);
            let low = low.filter(|_| older.is_none());
            let high = Some(high).filter(|_| self.side(last.end, &LATER).is_none());
            return Some((Span::Between(low, high), older.unwrap_or(last.end), found.name_end));
        }
        if let Some(after) = text.after(end, "all versions").filter(|_| !is_open && !text.starts_line(end))
            && self.ceiling(after, None).is_none()
            && self.floor(after).is_none()
        {
            return Some((Span::One(format!("{}.x", low.version)), after, found.name_end));
        }
        // "all 4.0 releases" is a branch.
        let is_branch =
            text.back(at, 1) == "all" && LABELS.has(text.word(end)) && !low.version.ends_with(['x', '*']);
        let span = match (is_open, is_branch) {
            (true, _) => Span::Between(Some(low), None),
            (false, true) => Span::One(format!("{}.x", low.version)),
            (false, false) => Span::One(low.version),
        };
        Some((span, end, found.name_end))
    }

    /// The version in "not yet updated to 3.4", unless a clause goes on to say something of that version itself.
    fn not_yet_at(&self, at: usize) -> Option<Found> {
        let text = self.text;
        let verb = text.skip(text.after_any(at, NOT_YET)?, &STILL);
        let found = self.bound(text.after(verb + 1, "to").filter(|_| MOVED.has(text.word(verb)))?, None)?;
        let is_described = text.after_any(found.end, &[", which", "which", ", the", "because"]).is_some();
        let end = self.side(found.end, &LATER).unwrap_or(found.end);
        (!is_described).then_some(Found { end, ..found })
    }

    /// Whether `at` is the "from" of "users should upgrade from 1.0 to 1.1".
    fn advises_move_from(&self, at: usize) -> bool {
        let text = self.text;
        let advises = |verb: usize| {
            matches!(text.word(verb), "upgrade" | "update" | "migrate")
                && (text.sentence(verb).start == verb
                    || matches!(text.back(verb, 1), "should" | "must" | "to" | "please"))
        };
        text.word(at) == "from" && (at.saturating_sub(4)..at).any(advises)
    }

    /// The ceiling that goes with a floor which ends at `at`.
    fn far_end(&self, at: usize, floor: &str, is_open: bool, is_between: bool) -> Option<(End, Found)> {
        let text = self.text;
        let next = text.skip(at, &WITHIN_RANGE);
        if self.leaves_cell(at, next) {
            return None;
        }
        // "1.2, before 2.0" is two spans, but "from 1.2, before 2.0" and "1.2, before 1.2.5" are one.
        let is_parted = (at..next).any(|at| matches!(text.word(at), "," | "and"));
        let is_one = |high: &End| {
            let branch = floor.trim_end_matches(['x', '*']);
            is_open || !is_parted || high.version.starts_with(branch)
        };
        if let Some(ceiling) = self.ceiling(next, Some(floor)).filter(|(high, _)| is_one(high)) {
            return Some(ceiling);
        }
        let joins = TO.has(text.word(at)) && !text.starts_line(at) || is_between && text.word(at) == "and";
        let found = self.bound(at + 1, Some(floor)).filter(|_| joins)?;
        (!is_lower(&found.version, floor)).then(|| self.closed(found, true))
    }

    fn ceiling(&self, at: usize, floor: Option<&str>) -> Option<(End, Found)> {
        let (up_to, before) = (self.text.after_any(at, UP_TO), self.text.after_any(at, BEFORE));
        let found = self.bound(up_to.max(before)?, floor)?;
        Some(self.closed(found, up_to > before))
    }

    /// Lets a trailing "(inclusive)" or "(excluding)" have the last word.
    fn closed(&self, found: Found, included: bool) -> (End, Found) {
        let (out, within) =
            (self.text.after_any(found.end, EXCLUDED), self.text.after_any(found.end, INCLUDED));
        let end = End::new(&found.version, within.is_some() || included && out.is_none());
        (end, Found { end: out.or(within).unwrap_or(found.end), ..found })
    }

    fn floor(&self, at: usize) -> Option<(End, Found)> {
        let (from, after) = (self.text.after_any(at, FROM), self.text.after_any(at, AFTER));
        let found = self.bound(from.max(after)?, None)?;
        // "After Effects 24.1" has no floor.
        if (self.named)(at) || from <= after && found.name_end.is_some_and(|end| !(self.named)(end - 1)) {
            return None;
        }
        Some((End::new(&found.version, from > after), found))
    }

    /// The index after "and earlier" or "or later", unless those words start a range of their own.
    fn side(&self, at: usize, words: &Words) -> Option<usize> {
        let text = self.text;
        let word = text.skip(at, &LEADS_TO_SIDE);
        let is_joined = (at..word).any(|at| matches!(text.word(at), "and" | "or" | "&"));
        let is_preposition = matches!(text.word(word), "on" | "up" | "under")
            && text.is_word(word + 1)
            && !matches!(
                text.word(word + 1),
                "are" | "is" | "have" | "has" | "contain" | "allows" | "versions"
            );
        // In a list, the line after "or above" is another item.
        let ends_item = text.starts_line(word + 1) && !matches!(text.word(word), "before" | "after" | "up");
        let starts_range = !ends_item && (self.ceiling(word, None).is_some() || self.floor(word).is_some());
        if !words.has(text.word(word)) || is_preposition || starts_range {
            return None;
        }
        let end = word + 1 + usize::from(LABELS.has(text.word(word + 1)));
        let closes = text.word(end) == ")" && (at..word).any(|at| text.word(at) == "(");
        (is_joined || text.word(word).starts_with("onward")).then_some(end + usize::from(closes))
    }

    /// The version after a range word, past fillers and a repeated name.
    fn bound(&self, at: usize, floor: Option<&str>) -> Option<Found> {
        let text = self.text;
        let mut start = text.skip(at, &FILLERS);
        if self.leaves_cell(at, start) {
            return None;
        }
        start += usize::from(text.word(start) == "." && matches!(text.back(start, 1), "v" | "ver" | "rev"));
        if let Some((floor, end)) = floor.zip(self.stage(start)) {
            // "7.3 before update 34".
            let base = floor.split(' ').next().unwrap_or(floor);
            return Some(Found {
                version: format!("{base} {}", self.lower(start..end)),
                name_end: None,
                end,
            });
        }
        self.version(start).or_else(|| {
            let is_name = |&at: &usize| {
                (self.named)(at)
                    || text.has_capital(at) && !starts_numeric(text.word(at)) && !LABELS.has(text.word(at))
            };
            let name_end = (start..start + 5).take_while(is_name).last()? + 1;
            let found = self.version(text.skip(name_end, &FILLERS))?;
            let is_certain = found.version.contains('.') || (self.named)(name_end - 1);
            is_certain.then_some(Found { name_end: Some(name_end), ..found })
        })
    }

    fn version(&self, at: usize) -> Option<Found> {
        let text = self.text;
        let word = text.word(at);
        // Check Point's R81.10, InDesign's ID19.5.
        let prefix =
            text.raw(at).bytes().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'n' | b'r')).count();
        let is_lettered = prefix <= 2 && starts_numeric(&word[prefix..]) && word.contains('.');
        let is_money = matches!(text.back(at, 1), "$" | "€" | "£" | "#");
        if !(starts_numeric(word) || is_lettered)
            || (self.named)(at)
            || is_money
            || UNITS.has(text.word(at + 1))
        {
            return None;
        }
        let letters = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_wordy = !word.contains('.') && letters.chars().filter(char::is_ascii_alphabetic).count() > 1;
        let is_thousands =
            text.word(at + 1) == "," && text.is_glued(at + 2) && text.word(at + 2).starts_with("00");
        if is_wordy
            || is_thousands
            || word.starts_with("0x")
            || Version::parse(word, Scheme::Generic).is_none()
        {
            return None;
        }
        let mut end = at + 1;
        while let Some(after) = self.stage(end).filter(|_| !text.starts_cell(end) && end < at + 8) {
            end = after;
        }
        // In "2024 Q3 (2024.3.924)" the bracket gives the real number.
        if !word.contains('.')
            && text.word(end) == "("
            && text.word(end + 2) == ")"
            && starts_numeric(text.word(end + 1))
            && text.word(end + 1).contains('.')
        {
            return Some(Found { version: self.lower(end + 1..end + 2), name_end: None, end: end + 3 });
        }
        Some(Found { version: self.lower(at..end), name_end: None, end: self.past_channel(end) })
    }

    fn past_channel(&self, at: usize) -> usize {
        if self.text.starts_line(at) { at } else { self.text.skip(at, &CHANNELS) }
    }

    /// The index after "SP2", "update 34", "service pack 1" or "beta".
    fn stage(&self, at: usize) -> Option<usize> {
        let text = self.text;
        let word = text.word(at);
        let stem = word.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        let number = text.after_any(at, &["service pack", "fix pack", "patch level"]).unwrap_or(at + 1);
        if !STAGES.has(stem) && number == at + 1 {
            return None;
        }
        if stem.len() < word.len() {
            return word.contains(|c: char| c.is_ascii_digit()).then_some(at + 1);
        }
        let is_numbered = text.word(number).starts_with(|c: char| c.is_ascii_digit());
        if is_numbered { Some(number + 1) } else { matches!(word, "alpha" | "beta" | "rc").then_some(at + 1) }
    }

    fn lower(&self, tokens: Range<usize>) -> String {
        tokens.map(|at| self.text.word(at)).collect::<Vec<_>>().join(" ")
    }
}

fn is_lower(left: &str, right: &str) -> bool {
    let parse = |text| Version::parse(text, Scheme::Generic);
    parse(left)
        .zip(parse(right))
        .is_some_and(|(left, right)| left < right && !right.extends(&left) && !left.extends(&right))
}

/// "before 1.2 and 2.1" gives two ceilings, and so does "1.2, 2.1 and earlier".
fn share_range_words(text: &Text<'_>, spans: &mut [(Span, Range<usize>)]) {
    let is_branch = |version: &str| version.ends_with(['x', '*']);
    for at in 1..spans.len() {
        let (Span::Between(low, Some(high)), Span::One(version)) = (&spans[at - 1].0, &spans[at].0) else {
            continue;
        };
        // A floor that only names its ceiling's branch says nothing of another branch.
        let serves = |low: &End| {
            let branch = low.version.trim_end_matches(['x', '*', '0']);
            !high.included
                && *version != low.version
                && (version.starts_with(branch)
                    || !high.version.starts_with(branch) && is_lower(&high.version, version))
        };
        let starts_anew = text.back(spans[at].1.start, 1) == "versions";
        if !starts_anew && low.as_ref().is_none_or(serves) && !is_branch(version) {
            let high = End { implied: true, ..End::new(version, high.included) };
            spans[at].0 = Span::Between(low.clone(), Some(high));
        }
    }
    for at in (1..spans.len()).rev() {
        if let (Span::One(version), Span::Between(None, Some(high))) = (&spans[at - 1].0, &spans[at].0)
            && high.included
        {
            spans[at - 1].0 = Span::Between(None, Some(End::new(version, true)));
        }
    }
}
