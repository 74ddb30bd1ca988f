//! How far a name reaches, with its abbreviation, its models and its subtitle.

use std::ops::Range;

use super::{CUES, NO_NAME, has_versions};
use crate::read::prose::ranges::is_version;
use crate::read::prose::text::Text;
use crate::read::prose::text::class::*;

/// The end of the run of words that starts a name. `named` tells the words that are written as names.
pub(super) fn run_end(text: &Text<'_>, named: &[bool], start: usize, is_in_headline: bool) -> usize {
    if let Some(end) = template_end(text, start).or_else(|| field_end(text, start)) {
        return end;
    }
    // "acme/widgetron" is one name, and "Widgetron/Gadgetron" two.
    let is_domain = text.word(start).contains('.') && !text.has_capital(start);
    let is_slash = |at: usize| {
        matches!(text.word(at), "/" | ":")
            && text.is_glued(at)
            && text.is_glued(at + 1)
            && text.word(at + 1).starts_with(char::is_alphabetic)
            && (is_domain || !text.has_capital(at + 1))
    };
    let is_capitalised = |at: usize| {
        let is_other = is_version(text, at) || text.is(at, CUES) || text.word(at).contains("://");
        text.has_capital(at) && (!is_in_headline || text.is(at, ADD_ON)) && text.is_word(at) && !is_other
    };
    text.skip(start + 1, |at| {
        let is_joint = text.word(at) == "&" && named.get(at + 1) == Some(&true);
        named[at]
            || is_capitalised(at)
            || is_joint
            || is_slash(at)
            || is_slash(at - 1)
            || is_model_number(text, at)
    })
}

/// The end of the name in the CVE program's template, "This issue affects Foo: before 1.2", if one starts here.
pub(super) fn template_end(text: &Text<'_>, start: usize) -> Option<usize> {
    if (text.back(start, 2), text.back(start, 1)) != ("issue", "affects") || text.is(start, LABEL) {
        return None;
    }
    let opens_range = |at: usize| text.word(at) == ":" && text.is(at + 1, FROM | UP_TO | BEFORE);
    let end = text.skip(start, |at| !opens_range(at) && !is_version(text, at));
    let is_sentence = text.has(&(start..end), LABEL | AUX) && !text.has_capital(start);
    (end > start && opens_range(end) && !is_sentence).then_some(end)
}

/// All that stands before the colon of "Foo (model 2) - Gateway: < 1.2" is its name.
fn field_end(text: &Text<'_>, start: usize) -> Option<usize> {
    let colon =
        text.skip(start + 1, |at| text.word(at) != ":" && !text.is(at, CUES) && !is_version(text, at));
    (text.block(start).tokens.start == start && text.word(colon) == ":" && has_versions(text, colon))
        .then_some(colon)
}

/// A name's spellings, and the index after them: "Secure Remote Gateway (SRG) 200" gives two, as does "AP410 / AP420".
pub(super) fn spellings(text: &Text<'_>, &Range { start, end }: &Range<usize>) -> (Vec<String>, usize) {
    let scoped = start - usize::from(text.back(start, 1) == "@" && text.is_glued(start));
    let name = text.slice(&(scoped..end));
    if text.word(end) == "(" && text.word(end + 2) == ")" && abbreviates(text.raw(end + 1), name) {
        let (short, after) = (text.raw(end + 1), end + 3);
        return match is_model_number(text, after) {
            true => ([name, short].map(|name| format!("{name} {}", text.raw(after))).into(), after + 1),
            false => (vec![name.to_owned(), short.to_owned()], after),
        };
    }
    let is_model = |at: usize| {
        text.word(at).contains(char::is_numeric) && !is_version(text, at) && !text.is(at, NO_NAME)
    };
    let joins_models = |at: usize| {
        matches!(text.word(at), "/" | "," | "and")
            && is_model(at - 1)
            && is_model(at + 1)
            && !text.has_capital(at + 2)
            && at + 1 < text.sentence(start).end
    };
    let (mut spellings, mut last) = (vec![name.to_owned()], end);
    // A repository is named for its maker and its product.
    let repository = name.strip_prefix("github.com/").filter(|path| path.matches('/').count() == 1);
    spellings.extend(repository.map(|path| path.replace('/', " ")));
    while end - start > 1 && joins_models(last) {
        spellings.push(format!("{} {}", text.slice(&(start..end - 1)), text.raw(last + 1)));
        last += 2;
    }
    (spellings, last)
}

/// The index after the subtitle of a name that ends before `end`: "Frob – Forms for everyone plugin for WordPress".
pub(super) fn subtitle_end(text: &Text<'_>, end: usize) -> Option<usize> {
    let is_add_on = |at: usize| {
        text.is(at, ADD_ON) && !text.has_capital(at) && text.word(at + 1) == "for" && text.is(at + 2, HOST)
    };
    let has_range = |at: usize| {
        text.is(at + usize::from(text.word(at) == ":"), UP_TO | BEFORE)
            || text.is(at, LABEL) && is_version(text, at + 1)
    };
    let after = text.skip(end, |at| describes(text, at) && !is_add_on(at) && !has_range(at));
    let has_subtitle = match text.word(end) {
        "–" | "—" | "-" | "!" if is_add_on(after) => true,
        "–" | "—" | "-" | "!" => {
            has_range(after) && after > end + 1 && (text.has_capital(after - 1) || text.is(after - 1, ADD_ON))
        }
        ":" if has_range(after) => after > end + 2 && text.is(after - 1, ADD_ON),
        "(" | ":" | "for" => is_add_on(after),
        _ => false,
    };
    has_subtitle.then_some(after)
}

/// The index after all the words that describe a name: its subtitle or a remark in brackets, and its kind.
pub(super) fn tail_end(text: &Text<'_>, subtitle_end: Option<usize>, end: usize) -> usize {
    let close = text.skip(end, |at| describes(text, at) && text.word(at) != ")");
    let has_remark = text.word(end) == "(" && text.word(close) == ")" && text.sentence(close).start < end;
    let end = subtitle_end.or(has_remark.then_some(close + 1)).unwrap_or(end);
    text.skip(end, |at| text.is(at, KIND | ADD_ON) || is_hosted_add_on(text, at))
}

fn describes(text: &Text<'_>, at: usize) -> bool {
    !text.is(at, AUX | FLAW | HURT | FIXED | FIX) && !is_version(text, at)
}

/// Whether words such as "WordPress plugin" start here.
pub(super) fn is_hosted_add_on(text: &Text<'_>, at: usize) -> bool {
    text.is(at, HOST) && text.is(at + 1, ADD_ON)
}

/// Whether the number after a name is a model's, as in "NVR 504: 2.3" or "SRG 200 series", and no version.
fn is_model_number(text: &Text<'_>, at: usize) -> bool {
    let word = text.word(at);
    let next = text.skip(at + 1, |at| text.is(at, LABEL | KIND | UP_TO | BEFORE) || text.word(at) == ":");
    let major = text.word(next).trim_start_matches('v').split('.').next();
    let is_listed = text.word(at + 1) == "/" && word.len() > 2;
    word.parse::<u32>().is_ok()
        && (is_version(text, next) && major != Some(word) || is_listed || text.word(at + 1) == "series")
}

fn abbreviates(short: &str, long: &str) -> bool {
    let mut letters = long.chars().map(|letter| letter.to_ascii_lowercase());
    let is_drawn = short.chars().all(|wanted| letters.any(|letter| letter == wanted.to_ascii_lowercase()));
    is_drawn && short.matches(char::is_uppercase).count() > 1
}
