//! What the model is shown of a link.

use std::ops::Range;

use super::brands::find_brand;
use crate::{Address, host, tracking, words};

/// In a longer URL, harmless words can drown a lure or push it into the middle, which the model does not read.
const LONG_BYTES: usize = 200;
const EXCERPT_BYTES: usize = 96;
const EXCERPTS: usize = 2;
/// How many words from each end of a URL an explanation weighs.
const WORDS_FROM_EACH_END: usize = 24;

/// The whole URL; and of a long one, its host alone and with each of its most lure-like parts.
pub(super) fn model_inputs(address: &Address) -> Vec<String> {
    let mut inputs = vec![address.canonical()];
    if inputs[0].len() <= LONG_BYTES {
        return inputs;
    }
    let name =
        host::domains(address.name()).find(|domain| domain.len() <= EXCERPT_BYTES).unwrap_or(address.site());
    let tail = inputs[0].splitn(4, '/').nth(3).unwrap_or_default();
    let excerpts: Vec<_> = lure_like_parts(tail).map(|excerpt| format!("http://{name}/{excerpt}")).collect();
    inputs.extend(excerpts);
    inputs.push(format!("http://{name}"));
    inputs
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

/// The address without the tokens and mail addresses in its query, if it has any. Large sites and mailings put them
/// on everything.
pub(super) fn without_tokens(address: &Address) -> Option<Address> {
    let has_token =
        |pair: &&str| pair.split('=').any(tracking::is_token) || pair.contains('@') || pair.contains("%40");
    let pairs = || address.parsed.query().unwrap_or_default().split('&');
    pairs().find(has_token)?;
    let kept = pairs().filter(|pair| !has_token(pair)).collect::<Vec<_>>().join("&");
    let mut address = address.clone();
    address.parsed.set_query(Some(&*kept).filter(|kept| !kept.is_empty()));
    Some(address)
}

/// Each word of an input, and the input without it.
pub(super) fn without_each_word(input: &str) -> Vec<(&str, String)> {
    let input = input.strip_prefix("http://").unwrap_or(input);
    let mut words: Vec<_> =
        input.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.len() > 2 * WORDS_FROM_EACH_END {
        words.drain(WORDS_FROM_EACH_END..words.len() - WORDS_FROM_EACH_END);
    }
    let without = |word: &str| {
        let start = word.as_ptr().addr() - input.as_ptr().addr();
        let (before, after) = (&input[..start], &input[start + word.len()..]);
        // One separator goes too, so that the rest is still a natural URL.
        match before.strip_suffix(['.', '-', '_', '/']) {
            Some(before) if !after.starts_with('.') || !input[..start].ends_with('/') => {
                [before, after].concat()
            }
            _ => [before, after.strip_prefix(['.', '-', '_']).unwrap_or(after)].concat(),
        }
    };
    words.into_iter().map(|word| (&word[..word.len().min(EXCERPT_BYTES)], without(word))).collect()
}
