//! The links of a document, or of one message in it.

use foldhash::HashSet;
use links::{Link, find_links};

/// Those of the markup, then those in the prose.
pub(crate) fn links_in(markup: &[sources::Link], text: &str) -> Vec<Link> {
    let in_markup = markup.iter().map(|link| Link {
        target: link.url.clone(),
        text: Some(link.text.clone()).filter(|text| !text.is_empty()),
    });
    // An address that is only the visible text of a link leads nowhere.
    let only_shown: HashSet<&str> = markup.iter().map(|link| link.text.trim()).collect();
    let in_prose = find_links(text).into_iter().filter(|link| !only_shown.contains(link.target.as_str()));
    in_markup.chain(in_prose).collect()
}
