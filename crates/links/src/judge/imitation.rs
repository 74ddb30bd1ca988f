//! Finds hosts that imitate a brand, or one of the user's own domains.

use unicode_security::{RestrictionLevel, RestrictionLevelDetection, skeleton};

use super::brands::{Brand, Brands};
use super::signals::{Signal, Strength};
use super::spelling::{glyphs, has_same_letters, has_words, is_one_edit_apart, tokens, unicode};
use crate::catalogue::{BUILT_IN, Category, Reputation};
use crate::{Address, defang, host, words};

/// A shorter name is one typo away from too many honest words.
const SHORTEST_MISSPELT: usize = 6;

/// Words that are one typo away from a brand.
const HONEST_NEIGHBOURS: [&str; 12] = [
    "allpay", "amazone", "amazons", "cloud", "discard", "finance", "openair", "openapi", "payal", "trevor",
    "twister", "witter",
];

/// The part of a host that its owner chose, in Unicode.
#[derive(Clone, Copy)]
struct Parts<'a> {
    /// The labels before the site, each with its dot.
    front: &'a str,
    /// The label that was registered; empty for a popular site, whose name is its own.
    label: &'a str,
    /// Whether a service gave out the name.
    is_tenant: bool,
    is_account_page: bool,
}

impl<'a> Parts<'a> {
    fn labels(self) -> impl Iterator<Item = &'a str> {
        self.front.split_terminator('.').chain([self.label])
    }

    fn tokens(self) -> impl Iterator<Item = &'a str> {
        self.labels().flat_map(tokens)
    }

    /// Whether the name itself lures, beyond the `login.` that any site may have.
    fn lures(self, brand: &Brand) -> bool {
        let mut own_words = self.labels().filter(|label| !words::is_service_label(label));
        own_words.any(|label| words::has_lure(&label.replace(&brand.name, " ")))
    }

    fn asks_to_sign_in(self) -> bool {
        self.is_account_page || words::has_lure(self.front)
    }
}

/// The strongest imitation in the host, if any.
pub(super) fn strongest(brands: &Brands, address: &Address, reputation: Reputation) -> Option<Signal> {
    let (name, site) = (unicode(address.name()), unicode(address.name_site()));
    let is_popular = matches!(reputation, Reputation::Popular(_) | Reputation::Abused(_));
    let front = name.strip_suffix(&*site)?;
    let label = if is_popular { "" } else { site.split('.').next()? };
    let host_glyphs = glyphs(&name[..front.len() + label.len()]);
    let signals = brands.near(&host_glyphs).filter(|brand| !brand.owns(address)).filter_map(|brand| {
        let is_tenant = is_popular || matches!(reputation, Reputation::Tenant(_));
        let parts = Parts {
            front,
            label,
            is_tenant,
            is_account_page: address.segments().any(words::is_account_page),
        };
        let (strength, words) =
            [homoglyph, embedded_domain, typo, borrowed_name].iter().find_map(|rule| rule(brand, parts))?;
        Some((
            (strength, brand.is_users, brand.name.len()),
            Signal::new(strength, words.replace("{}", &brand.title())),
        ))
    });
    let strongest = signals.max_by_key(|(rank, _)| *rank).map(|(_, sign)| sign);
    let others = [embedded_site(front).filter(|_| !is_popular), borrowed_letters(&name, &site)];
    others.into_iter().chain([strongest]).flatten().max_by_key(|sign| sign.strength)
}

/// How strong an imitation is, and its reason, in which `{}` stands for the brand.
type Imitation = Option<(Strength, &'static str)>;

/// `paypa1`, `pаypal`
fn homoglyph(brand: &Brand, host: Parts) -> Imitation {
    let homoglyph = host.tokens().find(|token| *token != brand.name && glyphs(token) == brand.glyphs)?;
    if !homoglyph.is_ascii() {
        return Some((Strength::Conclusive, "the host imitates {} with look-alike letters"));
    }
    let is_clear = brand.name.len() > 4 || brand.is_users || host.lures(brand);
    is_clear.then_some((Strength::Strong, "the host imitates {} with look-alike characters"))
}

/// `paypal.com.example.net`, `paypal-com.net`
fn embedded_domain(brand: &Brand, host: Parts) -> Imitation {
    let dotted = |name: &str| format!(".{}.", name.replace('-', "."));
    let name = dotted(&[host.front, host.label].concat());
    let is_embedded = brand.domains.iter().any(|domain| name.contains(&dotted(domain)));
    is_embedded.then_some((Strength::Strong, "{} stands in the host's name, but the site is another"))
}

/// `micorsoft`
fn typo(brand: &Brand, host: Parts) -> Imitation {
    if brand.is_word || brand.name.len() < SHORTEST_MISSPELT && !brand.is_users {
        return None;
    }
    let typo = host.tokens().find(|token| {
        !HONEST_NEIGHBOURS.contains(token) && is_one_edit_apart(&glyphs(token), &brand.glyphs)
    })?;
    let is_unmistakable = brand.is_users || brand.name.len() > 7 || has_same_letters(typo, &brand.name);
    let is_clear = host.lures(brand) || is_unmistakable && (typo == host.label || host.asks_to_sign_in());
    Some((
        if is_clear { Strength::Strong } else { Strength::Weak },
        "the host looks like {}, one letter apart",
    ))
}

/// `paypal-refund.net`, `paypal.example.net`
fn borrowed_name(brand: &Brand, host: Parts) -> Imitation {
    let is_token = host.labels().any(|label| has_words(label, &brand.name));
    let lures = host.lures(brand) || is_token && host.asks_to_sign_in();
    let is_named = match brand.is_word {
        true => is_token && lures || host.front.split('.').any(|label| label == brand.name),
        false => {
            is_token
                || brand.name.len() > 5 && host.labels().any(|label| glyphs(label).contains(&brand.glyphs))
        }
    };
    let in_front = host.front.contains(&brand.name);
    // Companies do have their plain name as a tenant of a service, and under other endings.
    let is_plain = host.is_tenant && host.labels().any(|label| label == brand.name)
        || host.label == brand.name && !brand.is_users;
    let strength = match () {
        () if !is_named => return None,
        () if is_plain => Strength::Info,
        () if lures && !brand.is_word || brand.is_users && is_token && (lures || !in_front) => {
            Strength::Strong
        }
        () if lures || in_front && is_token && !brand.is_word => Strength::Weak,
        () => Strength::Info,
    };
    Some(match in_front {
        true => (strength, "a subdomain uses the name of {}, but the site is another"),
        false => (strength, "the site uses the name of {}, but is not known to belong to it"),
    })
}

/// A popular site at the start of another host. Libraries' proxies name their hosts that way too.
fn embedded_site(front: &str) -> Option<Signal> {
    let end = [".com.", ".org.", ".net.", ".gov."]
        .iter()
        .filter(|_| front.len() > 5)
        .find_map(|ending| front.find(ending))?
        + 4;
    let site = host::site(&front[..end]);
    let is_popular =
        matches!(BUILT_IN.0.get(site), Some(Category::WellKnown | Category::Popular | Category::Abused));
    let reason = || format!("{} stands in the host's name, but the site is another", defang(site));
    (is_popular && !front.contains("proxy")).then(|| Signal::new(Strength::Weak, reason()))
}

/// Letters of another script that spell a popular site, or stand among Latin ones.
fn borrowed_letters(name: &str, site: &str) -> Option<Signal> {
    if name.is_ascii() {
        return None;
    }
    let latin: String = site
        .chars()
        .flat_map(|c| if c.is_ascii() { vec![c] } else { skeleton(&c.to_string()).collect() })
        .collect();
    if latin != site && BUILT_IN.0.get(&*latin).is_some_and(|&category| category != Category::DynamicDns) {
        return Some(Signal::new(
            Strength::Conclusive,
            format!("the host imitates {} with look-alike letters", defang(&latin)),
        ));
    }
    let is_mixed = |word: &str| word.detect_restriction_level() == RestrictionLevel::MinimallyRestrictive;
    name.split(['.', '-'])
        .any(is_mixed)
        .then(|| Signal::new(Strength::Strong, "the host mixes letters of several scripts"))
}
