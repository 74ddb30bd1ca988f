//! Signals of deceit that need no model.

use super::brands::Brands;
use super::imitation;
use super::trust::Trust;
use crate::address::MAX_LAYERS;
use crate::catalogue::Reputation;
use crate::find::{INVISIBLE, host_as_link_text};
use crate::wrappers::{decode, stated_domain};
use crate::{Address, IndicatorKind, Verdict, defang, find_indicators, host, tracking, words};

/// How much a signal says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// Common on honest links, so it is told only beside an alarm.
    Info,
    /// Worth telling.
    Weak,
    Strong,
    Conclusive,
}

impl Strength {
    /// What it adds to the model's log-odds. The model has seen most signals itself, so this is little.
    pub fn weight(self) -> f32 {
        match self {
            Self::Info => 0.0,
            Self::Weak => 1.0,
            Self::Strong => 2.0,
            Self::Conclusive => 6.0,
        }
    }

    pub fn least_verdict(self) -> Verdict {
        match self {
            Self::Info | Self::Weak => Verdict::Benign,
            Self::Strong => Verdict::Suspicious,
            Self::Conclusive => Verdict::Phishing,
        }
    }
}

pub(super) struct Signal {
    pub strength: Strength,
    pub reason: String,
}

impl Signal {
    pub fn new(strength: Strength, reason: impl Into<String>) -> Self {
        Self { strength, reason: reason.into() }
    }
}

/// The signals on a link. `shown` is the text that a reader sees in its place.
pub(super) fn find(
    address: &Address,
    shown: Option<&str>,
    reputation: Reputation,
    trust: Trust,
    brands: &Brands,
) -> Vec<Signal> {
    let mut signals = Vec::new();
    if host::ip(address.host()).is_some() {
        signals.push(Signal::new(Strength::Info, "the host is a bare IP address"));
    } else if trust != Trust::Trusted {
        signals.extend(imitation::strongest(brands, address, reputation));
    }
    signals.extend(deceptive_user_name(address));
    signals.extend(shown.and_then(|shown| deceptive_text(address, shown, trust)));
    if address.wrappers().len() == MAX_LAYERS {
        signals.push(Signal::new(Strength::Strong, format!("unwrapping stopped after {MAX_LAYERS} layers")));
    }
    signals
}

/// `https://bank.example@elsewhere.example/`
fn deceptive_user_name(address: &Address) -> Option<Signal> {
    let url = &address.parsed;
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let front = decode(url.username()).to_lowercase();
    let names_a_site = front.split(|c: char| !c.is_alphanumeric() && c != '.').any(host::has_public_ending);
    let reason =
        format!("the text before the @ is not the host; the link leads to {}", defang(address.host()));
    Some(Signal::new(if names_a_site { Strength::Strong } else { Strength::Weak }, reason))
}

/// Link text that reads as the address of one site, on a link to another.
fn deceptive_text(address: &Address, shown: &str, trust: Trust) -> Option<Signal> {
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
    let strength = match trust {
        // A mail service rewrites every link, also those whose text is their true address.
        Trust::Tracker if !shown.split(['/', '?']).skip(1).any(words::is_account_page) => Strength::Info,
        Trust::Established if tracking::has_long_token(address) => Strength::Weak,
        Trust::Trusted => Strength::Weak,
        _ => Strength::Strong,
    };
    Some(Signal::new(strength, reason))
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
