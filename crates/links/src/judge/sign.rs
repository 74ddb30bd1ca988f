//! Signs of deceit that need no model.

use super::brands::Brands;
use crate::address::MAX_LAYERS;
use crate::catalogue::Standing;
use crate::find::{INVISIBLE, host_as_link_text};
use crate::wrappers::{decode, stated_domain};
use crate::{Address, IndicatorKind, Verdict, defang, find_indicators, host};

/// How much a sign says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// Common on honest links, so it is told only beside an alarm.
    Faint,
    /// Worth telling.
    Weak,
    Strong,
    Damning,
}

impl Strength {
    /// What it adds to the model's log-odds. The model has seen most signs itself, so this is little.
    pub fn weight(self) -> f32 {
        match self {
            Self::Faint => 0.0,
            Self::Weak => 1.0,
            Self::Strong => 2.0,
            Self::Damning => 6.0,
        }
    }

    pub fn least_verdict(self) -> Verdict {
        match self {
            Self::Faint | Self::Weak => Verdict::Benign,
            Self::Strong => Verdict::Suspicious,
            Self::Damning => Verdict::Phishing,
        }
    }
}

pub(super) struct Sign {
    pub strength: Strength,
    pub reason: String,
}

impl Sign {
    pub fn new(strength: Strength, reason: impl Into<String>) -> Self {
        Self { strength, reason: reason.into() }
    }
}

/// The signs on a link. `shown` is the text that a reader sees in its place.
pub(super) fn signs(
    address: &Address,
    shown: Option<&str>,
    standing: Standing,
    is_trusted: bool,
    brands: &Brands,
) -> Vec<Sign> {
    let mut signs = Vec::new();
    if host::ip(address.host()).is_some() {
        signs.push(Sign::new(Strength::Faint, "the host is a bare IP address"));
    } else if !is_trusted {
        signs.extend(brands.imitation(address, standing));
    }
    signs.extend(false_front(address));
    signs.extend(shown.and_then(|shown| false_text(address, shown, is_trusted)));
    if address.wrappers().len() == MAX_LAYERS {
        signs.push(Sign::new(Strength::Strong, format!("unwrapping stopped after {MAX_LAYERS} layers")));
    }
    signs
}

/// `https://bank.example@elsewhere.example/`
fn false_front(address: &Address) -> Option<Sign> {
    let url = &address.parsed;
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let front = decode(url.username()).to_lowercase();
    let names_a_site = front.split(|c: char| !c.is_alphanumeric() && c != '.').any(host::has_public_ending);
    let reason =
        format!("the text before the @ is not the host; the link leads to {}", defang(address.host()));
    Some(Sign::new(if names_a_site { Strength::Strong } else { Strength::Weak }, reason))
}

/// Link text that reads as the address of one site, on a link to another.
fn false_text(address: &Address, shown: &str, is_trusted: bool) -> Option<Sign> {
    let shown = shown.replace(INVISIBLE, "");
    let mut named = find_indicators(&shown);
    named.retain(|name| name.kind == IndicatorKind::Url || 2 * name.range.len() >= shown.trim().len());
    let hosts: Vec<_> =
        named.into_iter().filter_map(|name| name.host).chain(host_as_link_text(shown.trim())).collect();
    let stated = stated_domain(&address.parsed).map(|domain| domain.to_lowercase());
    let is_true = |site: &str| site == address.site() || stated.as_deref().map(host::site) == Some(site);
    let other = host::site(hosts.first().filter(|_| !hosts.iter().any(|name| is_true(host::site(name))))?);
    let reason =
        format!("the link text names {}, but the link leads to {}", defang(other), defang(address.site()));
    Some(Sign::new(if is_trusted { Strength::Weak } else { Strength::Strong }, reason))
}

/// One reason for each wrapper, outermost first.
pub(super) fn wrappers_passed(address: &Address) -> impl Iterator<Item = String> {
    let wrappers = address.wrappers();
    let firsts = wrappers.iter().enumerate().filter(|&(layer, name)| !wrappers[..layer].contains(name));
    firsts.map(|(_, name)| match wrappers.iter().filter(|&wrapper| wrapper == name).count() {
        1 => format!("unwrapped from {name}"),
        layers => format!("unwrapped from {name} ({layers} layers)"),
    })
}
