//! Finds links and other indicators in prose and Markdown, defanged or not.

use std::net::Ipv4Addr;
use std::ops::Range;

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fang::Refanged;
use crate::{Address, host, words};

/// A live name without `www.` or a path counts only with one of these endings. Most others are also file
/// types (`setup.py`, `update.zip`) or words (`user.name`, `done.it`).
const PLAIN_ENDINGS: [&str; 44] = [
    "com", "net", "org", "gov", "edu", "mil", "biz", "io", "co", "dev", "xyz", "top", "icu", "cfd", "sbs",
    "cyou", "shop", "online", "site", "club", "vip", "onion", "ru", "su", "cn", "de", "uk", "fr", "nl", "jp",
    "br", "eu", "au", "ca", "ch", "es", "kr", "ua", "ir", "tk", "ga", "gq", "pw", "tv",
];

/// These are no file types, so they count when the name is the whole text of a link.
const LINK_TEXT_ENDINGS: [&str; 24] = [
    "com", "org", "gov", "edu", "bank", "at", "be", "cz", "dk", "fi", "gr", "hu", "ie", "il", "it", "mx",
    "no", "nz", "pt", "ro", "se", "tr", "us", "za",
];

/// These, and those above in any letter case, count for a name that reads as a lure: `account-verify.info`.
const LURE_ENDINGS: [&str; 14] = [
    "app", "buzz", "click", "cloud", "help", "info", "life", "live", "me", "page", "store", "support",
    "tech", "website",
];

/// Characters that take no room, and so can split a name unseen.
pub const INVISIBLE: [char; 6] = ['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}'];

const BEFORE_A_VERSION: [&str; 10] =
    ["version", "versions", "v", "build", "firmware", "release", "before", "through", "<", "<="];

/// How far back the text of a Markdown link may start.
const MAX_LABEL_BYTES: usize = 500;

/// A link, and the words that a reader sees in its place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    /// The link as it was written.
    pub target: String,
    /// Its visible text, where that is not the link itself.
    pub text: Option<String>,
}

impl<T: Into<String>> From<T> for Link {
    fn from(target: T) -> Self {
        Self { target: target.into(), text: None }
    }
}

/// What an indicator is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum IndicatorKind {
    /// A link with a scheme, a port or a path.
    Url,
    /// A bare host name.
    Domain,
    /// A bare IPv4 address.
    Ip,
    /// 32 hexadecimal digits.
    Md5,
    /// 40 hexadecimal digits.
    Sha1,
    /// 64 hexadecimal digits.
    Sha256,
}

/// A URL, name, address or hash in a text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Indicator {
    /// What it is.
    pub kind: IndicatorKind,
    /// Refanged, unwrapped and normalised.
    pub value: String,
    /// The ASCII host; `None` for a hash.
    pub host: Option<String>,
    /// Whether the author defanged it, which says that they think it dangerous.
    pub defanged: bool,
    /// Its bytes in the text.
    pub range: Range<usize>,
}

/// The distinct links of a text, in order, without the punctuation around them.
pub fn find_links(text: &str) -> Vec<Link> {
    let mut links: Vec<(usize, Link)> = Vec::new();
    for Indicator { kind, defanged, range, .. } in find_indicators(text) {
        if matches!(kind, IndicatorKind::Url | IndicatorKind::Domain)
            || (kind == IndicatorKind::Ip && defanged)
        {
            let label = markdown_label(&text[..range.start]);
            // A URL that is only shown is no link.
            while label.as_ref().zip(links.last()).is_some_and(|(label, (start, _))| *start >= label.start) {
                links.pop();
            }
            let shown = label.map(|label| text[label].to_owned());
            links.push((range.start, Link { target: text[range].to_owned(), text: shown }));
        }
    }
    let mut seen = HashSet::default();
    links.into_iter().map(|(_, link)| link).filter(|link| seen.insert(link.clone())).collect()
}

/// The `label` of `[label](`, when `before` ends that way and the label is not an image.
fn markdown_label(before: &str) -> Option<Range<usize>> {
    let inside = before.strip_suffix('<').unwrap_or(before).strip_suffix("](")?;
    let mut depth = 0;
    let (open, _) = inside.bytes().enumerate().rev().take(MAX_LABEL_BYTES).find(|&(_, byte)| {
        depth += i32::from(byte == b']') - i32::from(byte == b'[');
        depth < 0
    })?;
    (!inside[open..].contains("](")).then_some(open + 1..inside.len())
}

/// Every URL, name, address and hash in a text, in order, repeats included.
pub fn find_indicators(text: &str) -> Vec<Indicator> {
    let refanged = Refanged::new(text);
    let live = &*refanged.text;
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(skipped) = live[at..].find(char::is_alphanumeric) {
        let start = at + skipped;
        let rest = &live[start..];
        let run = &rest[..rest.find(|c| !is_name_character(c)).unwrap_or(rest.len())];
        at = start + run.len();
        if let Some((kind, range)) = candidate(&refanged, start, run) {
            at = at.max(range.end);
            found.extend(indicator(text, &refanged, kind, &range));
        }
    }
    found
}

pub(crate) fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '.' | '-' | '_') || INVISIBLE.contains(&c)
}

/// What the run of name characters at `start` begins, if anything.
fn candidate(refanged: &Refanged, start: usize, run: &str) -> Option<(IndicatorKind, Range<usize>)> {
    let live = &*refanged.text;
    let after = start + run.len();
    if live[after..].starts_with("://") {
        let lower = run.to_ascii_lowercase();
        let scheme = ["https", "http", "ftp"].into_iter().find(|scheme| lower.ends_with(scheme))?;
        return Some((IndicatorKind::Url, after - scheme.len()..link_end(refanged, start, after)));
    }
    let name = run.trim_end_matches(|c: char| !c.is_alphanumeric());
    let end = start + name.len();
    if !name.contains('.') {
        return Some((hash_kind(name)?, start..end));
    }
    let in_mail_address_or_path = live[..start].ends_with(['@', '\\']) || live[after..].starts_with('@');
    let tail = &live[end..];
    let has_port = tail.strip_prefix(':').is_some_and(|port| port.starts_with(|c: char| c.is_ascii_digit()));
    let defanged = refanged.was_defanged(&(start..end));
    let kind = if in_mail_address_or_path {
        return None;
    } else if let Ok(address) = name.parse::<Ipv4Addr>() {
        (defanged || has_port || !is_version(address, &live[..start])).then_some(IndicatorKind::Ip)?
    } else {
        is_host_name(name, defanged, tail.starts_with('/')).then_some(IndicatorKind::Domain)?
    };
    let whole = if has_port || tail.starts_with('/') { link_end(refanged, start, end) } else { end };
    let is_network = kind == IndicatorKind::Ip
        && !has_port
        && live[end..whole].trim_start_matches('/').parse::<u8>().is_ok();
    Some(if whole == end || is_network { (kind, start..end) } else { (IndicatorKind::Url, start..whole) })
}

fn hash_kind(word: &str) -> Option<IndicatorKind> {
    let kind = match word.len() {
        32 => IndicatorKind::Md5,
        40 => IndicatorKind::Sha1,
        64 => IndicatorKind::Sha256,
        _ => return None,
    };
    word.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(kind)
}

fn is_version(address: Ipv4Addr, before: &str) -> bool {
    let octets = address.octets();
    let small = octets[0] <= 20 && octets.iter().filter(|&&octet| octet > 31).count() < 2;
    let recent = &before[before.ceil_char_boundary(before.len().saturating_sub(16))..];
    let previous = recent.split_whitespace().next_back().unwrap_or_default();
    small || BEFORE_A_VERSION.iter().any(|word| word.eq_ignore_ascii_case(previous))
}

pub(crate) fn is_host_name(name: &str, defanged: bool, has_path: bool) -> bool {
    let lower = name.to_lowercase();
    let ending = name.rsplit('.').next().unwrap_or_default();
    // Capitals in the ending mark a product or a missing space: `ASP.NET`, `done.Net`.
    let plain = PLAIN_ENDINGS.contains(&ending) || (has_path && !ending.contains(char::is_uppercase));
    let lures = || {
        let (front, ending) = lower.rsplit_once('.').unwrap_or_default();
        let endings = [&PLAIN_ENDINGS[..], &LINK_TEXT_ENDINGS, &LURE_ENDINGS];
        front.contains('-') && words::has_lure(front) && endings.iter().any(|list| list.contains(&ending))
    };
    (defanged || plain || lower.starts_with("www.") || lures())
        && !name.contains("..")
        && host::has_public_ending(&lower)
}

/// The host that a link's whole text spells, where prose would not be taken for one: `PayPal.COM`, `mybank.it`.
pub(crate) fn host_as_link_text(text: &str) -> Option<String> {
    let (_, ending) = text.rsplit_once('.')?;
    let is_name = text.chars().all(is_name_character)
        && LINK_TEXT_ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending));
    is_name.then(|| Some(Address::read(text).ok()?.host().to_owned()))?
}

/// Whether another indicator starts at `start`. A query may hold a list of live names or hashes of its own.
fn starts_indicator(refanged: &Refanged, start: usize, in_query: bool) -> bool {
    let rest = &refanged.text[start..];
    let name = rest[..rest.find(|c| !is_name_character(c)).unwrap_or(rest.len())].trim_end_matches('.');
    let defanged = refanged.was_defanged(&(start..start + name.len()));
    let is_indicator = || {
        name.parse::<Ipv4Addr>().is_ok() || hash_kind(name).is_some() || is_host_name(name, defanged, false)
    };
    rest.starts_with("http://") || rest.starts_with("https://") || (defanged || !in_query) && is_indicator()
}

/// Where a link that began at `start` and has reached `from` ends.
fn link_end(refanged: &Refanged, start: usize, from: usize) -> usize {
    let text = &*refanged.text;
    let (mut open, mut in_query) = (0_usize, false);
    let rest = &text[from..];
    let stop = rest.char_indices().find(|&(at, c)| match c {
        '(' | '[' | '{' => {
            open += 1;
            false
        }
        ')' | ']' | '}' => open.checked_sub(1).map(|left| open = left).is_none(),
        // Lists and table cells with no space between their links.
        ',' | ';' | '|' => starts_indicator(refanged, from + at + 1, in_query),
        '?' => {
            in_query = true;
            false
        }
        '<' | '>' | '"' | '`' | '“' | '”' | '‘' | '’' | '«' | '»' | '…' | '—' => true,
        '\u{3001}'..='\u{3011}' | '，' | '；' | '：' | '！' | '？' | '（' | '）' => true,
        _ => c.is_whitespace() || c.is_control(),
    });
    let link = stop.map_or(rest, |(at, _)| &rest[..at]);
    // A link may end in `_` or `~`, so those go only where they close Markdown's emphasis.
    let emphasis = &text[text[..start].trim_end_matches(['_', '~', '*']).len()..start];
    let closes = |mark| emphasis.contains(mark);
    let (underscore, tilde) = (closes('_'), closes('~'));
    from + link
        .trim_end_matches(|c| ".,;:!?'*|([{".contains(c) || underscore && c == '_' || tilde && c == '~')
        .len()
}

fn indicator(text: &str, refanged: &Refanged, kind: IndicatorKind, live: &Range<usize>) -> Option<Indicator> {
    let range = refanged.original(live);
    let written = text.get(range.clone())?;
    let (value, host) = match kind {
        IndicatorKind::Md5 | IndicatorKind::Sha1 | IndicatorKind::Sha256 => {
            (written.to_ascii_lowercase(), None)
        }
        IndicatorKind::Url | IndicatorKind::Domain | IndicatorKind::Ip => {
            let address = Address::read(written).ok()?;
            let value = if kind == IndicatorKind::Url { address.url() } else { address.host() };
            (value.to_owned(), Some(address.host().to_owned()))
        }
    };
    Some(Indicator { kind, value, host, defanged: refanged.was_defanged(live), range })
}
