//! Click trackers: links whose opaque token stands for a destination that only the sender's mail service knows.
//! Senders run them under their own domains, so they are known by their form.

use crate::{Address, words};

/// What senders call the host of a tracker, less any digits, as in `url4821`.
#[rustfmt::skip]
const HOST_LABELS: [&str; 36] = [
    "c", "cl", "click", "clicks", "clk", "ct", "ctrk", "e", "el", "elink", "em", "email", "emails", "eml", "go", "info",
    "l", "link", "links", "lnk", "mailing", "mkt", "news", "newsletter", "r", "redir", "redirect", "t", "tr", "track",
    "tracking", "trk", "u", "unsubscribe", "url", "view",
];

/// Parts of a path that say what a tracker does.
#[rustfmt::skip]
const ROUTES: [&str; 10] =
    ["click", "clicks", "clicktracking", "clk", "emailwebview", "redir", "redirect", "track", "tracking", "trk"];
/// A mail service's pages for leaving a list, which name the recipient by a token or by address.
const LIST_ROUTES: [&str; 5] = ["unsub", "optout", "opt-out", "desinscri", "abmeld"];

const SHORTEST_TOKEN: usize = 8;
/// A token must have room for a recipient and a link.
const TOKEN_BYTES: usize = 20;
/// Tokens this long are signed or encrypted data, which little but a tracker carries behind a terse route.
const LONG_TOKEN_BYTES: usize = 48;

/// Whether a word was generated: it keeps changing between small letters, capitals and digits, or is a long number.
pub(crate) fn is_token(word: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let characters = || word.as_bytes().iter().filter(|byte| byte.is_ascii_alphanumeric()).map(class);
    let changes = characters().zip(characters().skip(1)).filter(|(one, next)| one != next).count();
    let has_digit = word.bytes().any(|byte| byte.is_ascii_digit());
    let is_number = has_digit && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    word.len() >= SHORTEST_TOKEN && (is_number || changes * if has_digit { 5 } else { 3 } >= word.len())
}

fn is_tracker_label(label: &str) -> bool {
    HOST_LABELS.contains(&label.trim_end_matches(|c: char| c.is_ascii_digit()))
}

/// The parts of a path, query and fragment.
fn parts(address: &Address) -> impl Iterator<Item = &str> {
    address.tail().split(['/', '?', '&', '=', '#']).filter(|part| !part.is_empty())
}

fn token_bytes(address: &Address) -> usize {
    parts(address).filter(|part| is_token(part)).map(str::len).sum()
}

/// Whether the link has room for a hidden destination.
pub(crate) fn has_long_token(address: &Address) -> bool {
    token_bytes(address) >= LONG_TOKEN_BYTES
}

/// Whether the link is tagged for a mailing's statistics. Such links name their recipient by a token too.
pub(crate) fn has_campaign_tags(address: &Address) -> bool {
    address.parsed.query().is_some_and(|query| query.contains("utm_"))
}

/// Whether the host is named as a tracker's is.
pub(crate) fn has_tracker_host(address: &Address) -> bool {
    let front = address.name().strip_suffix(address.name_site()).unwrap_or_default();
    front.split_terminator('.').any(is_tracker_label)
}

/// Whether a link has a token, a tracker's host or route, and no readable path that would say where it leads.
pub(crate) fn is_tracker(address: &Address) -> bool {
    if address.tail().len() < TOKEN_BYTES {
        return false;
    }
    let token_bytes = token_bytes(address);
    let readable: Vec<&str> = address.segments().filter(|segment| !is_token(segment)).collect();
    let is_route = |segment: &&str| {
        let stem = segment.split('.').next().unwrap_or_default();
        ROUTES.iter().any(|route| route.eq_ignore_ascii_case(stem))
    };
    let is_code = |segment: &str| {
        segment.len() < SHORTEST_TOKEN && segment.bytes().skip(1).any(|byte| !byte.is_ascii_lowercase())
    };
    let is_terse = |segment: &&str| !segment.contains('.') && (segment.len() <= 4 || is_code(segment));
    let leaves_list =
        |segment: &&str| LIST_ROUTES.iter().any(|route| segment.to_ascii_lowercase().contains(route));
    let has_route = readable.iter().any(is_route);
    let has_terse_route = !readable.is_empty() && readable.iter().all(is_terse);
    let has_letter_route = readable.iter().any(|segment| segment.len() <= 2);
    let has_page_name = readable.iter().any(|segment| words::has_lure(segment) || segment.len() > 32);
    let has_form = match has_tracker_host(address) {
        _ if readable.iter().any(leaves_list) => token_bytes > 0 || address.parsed.query().is_some(),
        // Some services write their tokens in small letters alone.
        true if has_route || readable.first().is_some_and(|first| first.len() <= 2) => readable.len() <= 4,
        true => token_bytes >= TOKEN_BYTES && (readable.len() <= 3 || has_terse_route),
        false if has_route => token_bytes >= TOKEN_BYTES,
        false => has_terse_route && has_letter_route && token_bytes >= LONG_TOKEN_BYTES,
    };
    has_form && !has_page_name
}

/// The host without the labels that only say that it is a tracker: what is left to judge of such a link.
pub(crate) fn owner(address: &Address) -> &str {
    let mut name = address.name();
    while let Some((label, rest)) = name.split_once('.')
        && rest.len() >= address.name_site().len()
        && is_tracker_label(label)
    {
        name = rest;
    }
    name
}
