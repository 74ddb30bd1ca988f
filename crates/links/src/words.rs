//! Words that say what a host or a page is for.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// Labels that an organisation gives to its own hosts.
#[rustfmt::skip]
pub const SERVICE_LABELS: [&str; 60] = [
    "account", "accounts", "admin", "api", "app", "apps", "assets", "auth", "billing", "blog", "cdn", "connect",
    "console", "dashboard", "developer", "developers", "docs", "download", "en", "help", "id", "identity", "idp",
    "images", "img", "login", "m", "mail", "manage", "media", "member", "members", "mobile", "my", "myaccount",
    "news", "oauth", "online", "outlook", "passport", "pay", "portal", "profile", "secure", "security", "shop",
    "signin", "signup", "sso", "static", "status", "store", "support", "telemetry", "update", "user", "vpn",
    "web", "webmail", "www",
];

/// Those that a service keeps for itself even when it hands out subdomains.
const RESERVED_LABELS: [&str; 13] = [
    "account", "accounts", "admin", "api", "app", "auth", "help", "id", "login", "m", "status", "support",
    "www",
];

const PAGE_TYPES: [&str; 13] =
    ["action", "asp", "aspx", "cfm", "cgi", "do", "htm", "html", "jsf", "jsp", "php", "srf", "xhtml"];

#[rustfmt::skip]
const ACCOUNT_PAGES: [&str; 30] = [
    "account", "accounts", "auth", "authenticate", "authorize", "changepassword", "checkpoint", "forgotpassword",
    "login", "logon", "logout", "myaccount", "oauth", "oauth2", "password", "passwordreset", "recover", "register",
    "resetpassword", "saml", "security", "servicelogin", "session", "sessions", "settings", "signin", "signon",
    "signup", "sso", "wplogin",
];

/// What a lure asks for or threatens.
#[rustfmt::skip]
const LURES: [&str; 30] = [
    "account", "airdrop", "alert", "auth", "billing", "claim", "confirm", "customer", "delivery", "helpdesk",
    "invoice", "locked", "login", "logon", "password", "payment", "payroll", "recover", "refund", "reset", "secur",
    "signin", "sso", "support", "suspend", "unlock", "update", "valida", "verif", "wallet",
];

static LURE_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| finder(LURES));

pub fn is_service_label(label: &str) -> bool {
    SERVICE_LABELS.contains(&label)
}

pub(crate) fn is_reserved_label(label: &str) -> bool {
    RESERVED_LABELS.contains(&label)
}

/// Whether a segment of a path names a page for signing in or managing an account, such as `Sign-In.aspx`.
pub fn is_account_page(segment: &str) -> bool {
    let is_page_type = |ending: &str| PAGE_TYPES.iter().any(|known| known.eq_ignore_ascii_case(ending));
    let stem =
        segment.split_once('.').filter(|(_, ending)| is_page_type(ending)).map_or(segment, |(stem, _)| stem);
    let letters = || stem.bytes().filter(|byte| !b"-_".contains(byte)).map(|byte| byte.to_ascii_lowercase());
    stem.len() <= 16 && ACCOUNT_PAGES.iter().any(|page| letters().eq(page.bytes()))
}

/// Finds any of `words`, in any letter case.
pub(crate) fn finder<'a>(words: impl IntoIterator<Item = &'a str>) -> AhoCorasick {
    AhoCorasick::builder().ascii_case_insensitive(true).build(words).expect("a short list fits the automaton")
}

/// Where `text` first has a word that lures use.
pub(crate) fn find_lure(text: &str) -> Option<usize> {
    LURE_FINDER.find(text).map(|found| found.start())
}

pub fn has_lure(text: &str) -> bool {
    find_lure(text).is_some()
}

/// How many different words that lures use `text` has.
pub(crate) fn count_lures(text: &str) -> usize {
    LURE_FINDER.find_iter(text).fold(0_u64, |seen, found| seen | 1 << found.pattern().as_u32()).count_ones()
        as usize
}
