//! A stranger's text, made fit for one line of a terminal.

use links::{IndicatorKind, defang, find_indicators};
use tables::printable;

/// The start of `text`, with no link to click and nothing that steers a terminal.
pub fn excerpt(text: &str, characters: usize) -> String {
    let text = text.trim_start();
    let (start, rest) = text.split_at(text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at));
    let mut shown = start.split_whitespace().collect::<Vec<_>>().join(" ");
    for found in find_indicators(&shown).into_iter().rev() {
        if found.kind == IndicatorKind::Url && !found.defanged {
            shown.replace_range(found.range.clone(), &defang(&shown[found.range]));
        }
    }
    printable(&shown).into_owned() + if rest.is_empty() { "" } else { "…" }
}
