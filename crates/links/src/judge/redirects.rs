//! Open redirects: links that carry another link.

use crate::Address;
use crate::wrappers::{base64_text, decode};

const TARGET_NAMES: [&str; 9] =
    ["dest", "destination", "domain", "goto", "next", "redirect", "target", "to", "url"];

/// The links inside this one by which an open redirect would send the reader to another site.
pub(super) fn redirect_targets(address: &Address) -> impl Iterator<Item = Address> {
    let links = address.tail().split(['?', '&', '#']).filter_map(target_in);
    links
        .filter(|link| !link.is_internal() && (link.site() != address.site() || link.tail().contains("http")))
}

/// The link in a path or a parameter: plain, percent-encoded, in Base64, or without a scheme under a telling name.
fn target_in(part: &str) -> Option<Address> {
    let (name, value) = part.split_once('=').unwrap_or(("", part));
    if value.starts_with("aHR0c") {
        return Address::read(&base64_text(&decode(value))?).ok();
    }
    let is_target = TARGET_NAMES.iter().any(|target| target.eq_ignore_ascii_case(name));
    let may_hold_scheme = || part.contains(':') || part.contains("%3") || part.contains("%25");
    if !is_target && !may_hold_scheme() && !value.starts_with("//") && !value.starts_with("%2") {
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
