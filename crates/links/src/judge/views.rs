//! What the model is shown of a link.

use std::ops::Range;

use super::brands::find_brand;
use crate::wrappers::{base64_text, decode};
use crate::{Address, host, words};

/// In a longer URL, harmless words can drown a lure or push it into the middle, which the model does not read.
const LONG_BYTES: usize = 200;
const EXCERPT_BYTES: usize = 96;
const EXCERPTS: usize = 2;
const TARGET_NAMES: [&str; 9] =
    ["dest", "destination", "domain", "goto", "next", "redirect", "target", "to", "url"];
/// How many words from each end of a URL an explanation weighs.
const WORDS_FROM_EACH_END: usize = 24;

/// The whole URL; and of a long one, its host alone and with each of its most lure-like parts.
pub(super) fn views(address: &Address) -> Vec<String> {
    let mut views = vec![address.canonical()];
    if views[0].len() <= LONG_BYTES {
        return views;
    }
    let name =
        host::domains(address.name()).find(|domain| domain.len() <= EXCERPT_BYTES).unwrap_or(address.site());
    let tail = views[0].splitn(4, '/').nth(3).unwrap_or_default();
    let excerpts: Vec<_> = lure_like_parts(tail).map(|excerpt| format!("http://{name}/{excerpt}")).collect();
    views.extend(excerpts);
    views.push(format!("http://{name}"));
    views
}

/// The short runs of a path and query that have the most telling words.
fn lure_like_parts(tail: &str) -> impl Iterator<Item = &str> {
    let (mut excerpts, mut start) = (Vec::<Range<usize>>::new(), 0);
    for part in tail.split(['/', '?', '&', '#']) {
        if let Some(at) = words::find_lure(part).into_iter().chain(find_brand(part)).min() {
            // A part may itself be padded.
            let from = if at < EXCERPT_BYTES / 2 { start } else { start + at };
            let end = tail.floor_char_boundary((start + part.len()).min(from + EXCERPT_BYTES));
            match excerpts.last_mut() {
                Some(last) if end <= last.start + EXCERPT_BYTES => last.end = end,
                _ => excerpts.push(from..end),
            }
        }
        start += part.len() + 1;
    }
    let telling = |text: &str| words::count_lures(text) + 2 * usize::from(find_brand(text).is_some());
    let mut ranked: Vec<_> =
        excerpts.into_iter().map(|range| &tail[range]).map(|text| (telling(text), text)).collect();
    ranked.sort_by_key(|&(telling, _)| telling);
    ranked.into_iter().rev().take(EXCERPTS).filter(|&(telling, _)| telling > 1).map(|(_, text)| text)
}

/// The links inside this one by which an open redirect would send the reader to another site.
pub(super) fn carried_links(address: &Address) -> impl Iterator<Item = Address> {
    let links = address.tail().split(['?', '&', '#']).filter_map(carried_link);
    links
        .filter(|link| !link.is_internal() && (link.site() != address.site() || link.tail().contains("http")))
}

/// The link in a path or a parameter: plain, percent-encoded, in Base64, or without a scheme under a telling name.
fn carried_link(part: &str) -> Option<Address> {
    let (name, value) = part.split_once('=').unwrap_or(("", part));
    if value.starts_with("aHR0c") {
        return Address::read(&base64_text(&decode(value))?).ok();
    }
    let is_target = TARGET_NAMES.iter().any(|target| target.eq_ignore_ascii_case(name));
    if !is_target && !part.contains([':', '%']) && !value.starts_with("//") {
        return None;
    }
    let (whole, value) = (decode(&decode(part)), decode(value));
    let lower = whole.to_ascii_lowercase();
    match ["http:/", "https:/"].iter().filter_map(|scheme| lower.find(scheme)).min() {
        Some(start) => Address::read(&whole[start..]).ok(),
        None => {
            Address::read(&value).ok().filter(|_| is_target || !name.is_empty() && value.starts_with("//"))
        }
    }
}

/// Each word of a view, and the view without it.
pub(super) fn without_each_word(view: &str) -> Vec<(&str, String)> {
    let view = view.strip_prefix("http://").unwrap_or(view);
    let mut words: Vec<_> =
        view.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.len() > 2 * WORDS_FROM_EACH_END {
        words.drain(WORDS_FROM_EACH_END..words.len() - WORDS_FROM_EACH_END);
    }
    let without = |word: &str| {
        let start = word.as_ptr().addr() - view.as_ptr().addr();
        let (before, after) = (&view[..start], &view[start + word.len()..]);
        // One separator goes too, so that the rest is still a natural URL.
        match before.strip_suffix(['.', '-', '_', '/']) {
            Some(before) if !after.starts_with('.') || !view[..start].ends_with('/') => {
                [before, after].concat()
            }
            _ => [before, after.strip_prefix(['.', '-', '_']).unwrap_or(after)].concat(),
        }
    };
    words.into_iter().map(|word| (&word[..word.len().min(EXCERPT_BYTES)], without(word))).collect()
}
