//! Finds hosts that imitate a brand, or one of the user's own domains.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use foldhash::HashMap;
use unicode_security::{RestrictionLevel, RestrictionLevelDetection, skeleton};

use super::sign::{Sign, Strength};
use super::spelling::{is_one_slip_apart, is_stutter, shape, tokens, unicode};
use crate::catalogue::{BUILT_IN, Kind, Standing};
use crate::{Address, defang, host, words};

const BRANDS: &str = include_str!("../../lists/brands.txt");

static NAMES: LazyLock<AhoCorasick> =
    LazyLock::new(|| words::finder(entries().map(|(name, _)| name).filter(|name| !name.starts_with('('))));

fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    BRANDS.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '))
}

/// Where `text` first names a built-in brand that is not also a word.
pub(super) fn find_brand(text: &str) -> Option<usize> {
    NAMES.find(text).map(|found| found.start())
}

/// A shorter name is one slip away from too many honest words.
const SHORTEST_MISSPELT: usize = 6;

/// Words that are one slip away from a brand.
const HONEST_NEIGHBOURS: [&str; 12] = [
    "allpay", "amazone", "amazons", "cloud", "discard", "finance", "openair", "openapi", "payal", "trevor",
    "twister", "witter",
];

struct Brand {
    name: String,
    /// The name, with characters that look alike made one.
    shape: String,
    domains: Vec<String>,
    /// Whether the name also has an everyday meaning.
    is_word: bool,
    is_users: bool,
}

impl Brand {
    fn owns(&self, address: &Address) -> bool {
        self.domains.iter().any(|domain| {
            host::is_within(address.name(), domain) && domain.len() >= address.name_site().len()
        })
    }

    fn title(&self) -> String {
        format!("{}{}", if self.is_users { "your domain " } else { "" }, defang(&self.domains[0]))
    }
}

pub(super) struct Brands {
    all: Vec<Brand>,
    /// The brands whose shape starts or ends with these two bytes, one pair of which survives any one slip.
    by_pair: HashMap<[u8; 2], Vec<usize>>,
}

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

impl Brands {
    pub fn built_in() -> Self {
        let mut brands = Self { all: Vec::new(), by_pair: HashMap::default() };
        for (name, domains) in entries() {
            let domains = domains.split(' ').map(str::to_owned).collect();
            brands.add(name.trim_matches(['(', ')']), domains, name.starts_with('('), false);
        }
        brands
    }

    pub fn add_users(&mut self, domain: &Address) {
        let site = unicode(domain.site());
        let name = site.split('.').next().unwrap_or_default();
        self.add(name, vec![domain.site().to_owned()], name.len() < 4, true);
    }

    fn add(&mut self, name: &str, domains: Vec<String>, is_word: bool, is_users: bool) {
        let shape = shape(name);
        for pair in shape.as_bytes().first_chunk().into_iter().chain(shape.as_bytes().last_chunk()) {
            self.by_pair.entry(*pair).or_default().push(self.all.len());
        }
        self.all.push(Brand { name: name.to_owned(), shape, domains, is_word, is_users });
    }

    /// The brands that the shape of a host holds, or nearly spells. Most hosts have none.
    fn near(&self, outline: &str) -> impl Iterator<Item = &Brand> {
        let with_pair = |pair: Option<&[u8; 2]>| {
            pair.and_then(|pair| self.by_pair.get(pair)).into_iter().flatten().copied()
        };
        let mut near = Vec::new();
        for rest in (0..outline.len()).map(|start| &outline.as_bytes()[start..]) {
            near.extend(
                with_pair(rest.first_chunk())
                    .filter(|&brand| rest.starts_with(self.all[brand].shape.as_bytes())),
            );
        }
        for token in outline.split('.').flat_map(tokens) {
            let ends =
                with_pair(token.as_bytes().first_chunk()).chain(with_pair(token.as_bytes().last_chunk()));
            near.extend(ends.filter(|&brand| is_one_slip_apart(token, &self.all[brand].shape)));
        }
        near.sort_unstable();
        near.dedup();
        near.into_iter().map(|brand| &self.all[brand])
    }

    /// The strongest imitation in the host, if any.
    pub fn imitation(&self, address: &Address, standing: Standing) -> Option<Sign> {
        let (name, site) = (unicode(address.name()), unicode(address.name_site()));
        let is_popular = matches!(standing, Standing::Popular(_) | Standing::Abused(_));
        let front = name.strip_suffix(&*site)?;
        let label = if is_popular { "" } else { site.split('.').next()? };
        let outline = shape(&name[..front.len() + label.len()]);
        let signs = self.near(&outline).filter(|brand| !brand.owns(address)).filter_map(|brand| {
            let is_tenant = is_popular || matches!(standing, Standing::Tenant(_));
            let parts = Parts {
                front,
                label,
                is_tenant,
                is_account_page: address.segments().any(words::is_account_page),
            };
            let (strength, words) =
                [twin, embedded_domain, slip, borrowed_name].iter().find_map(|rule| rule(brand, parts))?;
            Some((
                (strength, brand.is_users, brand.name.len()),
                Sign::new(strength, words.replace("{}", &brand.title())),
            ))
        });
        let strongest = signs.max_by_key(|(rank, _)| *rank).map(|(_, sign)| sign);
        let others = [embedded_site(front).filter(|_| !is_popular), borrowed_letters(&name, &site)];
        others.into_iter().chain([strongest]).flatten().max_by_key(|sign| sign.strength)
    }
}

/// How strong an imitation is, and its reason, in which `{}` stands for the brand.
type Imitation = Option<(Strength, &'static str)>;

/// `paypa1`, `pаypal`
fn twin(brand: &Brand, host: Parts) -> Imitation {
    let twin = host.tokens().find(|token| *token != brand.name && shape(token) == brand.shape)?;
    if !twin.is_ascii() {
        return Some((Strength::Damning, "the host imitates {} with look-alike letters"));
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
fn slip(brand: &Brand, host: Parts) -> Imitation {
    if brand.is_word || brand.name.len() < SHORTEST_MISSPELT && !brand.is_users {
        return None;
    }
    let slip = host
        .tokens()
        .find(|token| !HONEST_NEIGHBOURS.contains(token) && is_one_slip_apart(&shape(token), &brand.shape))?;
    let is_unmistakable = brand.is_users || brand.name.len() > 7 || is_stutter(slip, &brand.name);
    let is_clear = host.lures(brand) || is_unmistakable && (slip == host.label || host.asks_to_sign_in());
    Some((
        if is_clear { Strength::Strong } else { Strength::Weak },
        "the host looks like {}, one letter apart",
    ))
}

/// `paypal-refund.net`, `paypal.example.net`
fn borrowed_name(brand: &Brand, host: Parts) -> Imitation {
    let is_token = host.tokens().any(|token| token == brand.name);
    let lures = host.lures(brand) || is_token && host.asks_to_sign_in();
    let is_named = match brand.is_word {
        true => is_token && lures || host.front.split('.').any(|label| label == brand.name),
        false => {
            is_token || brand.name.len() > 5 && host.labels().any(|label| shape(label).contains(&brand.shape))
        }
    };
    let in_front = host.front.contains(&brand.name);
    // Companies do have their plain name as a tenant of a service, and under other endings.
    let is_plain = host.is_tenant && host.labels().any(|label| label == brand.name)
        || host.label == brand.name && !brand.is_users;
    let strength = match () {
        () if !is_named => return None,
        () if is_plain => Strength::Faint,
        () if lures && !brand.is_word || brand.is_users && is_token && (lures || !in_front) => {
            Strength::Strong
        }
        () if lures || in_front && is_token && !brand.is_word => Strength::Weak,
        () => Strength::Faint,
    };
    Some(match in_front {
        true => (strength, "a subdomain uses the name of {}, but the site is another"),
        false => (strength, "the site uses the name of {}, but is not known to belong to it"),
    })
}

/// A popular site at the start of another host. Libraries' proxies name their hosts that way too.
fn embedded_site(front: &str) -> Option<Sign> {
    let end = [".com.", ".org.", ".net.", ".gov."]
        .iter()
        .filter(|_| front.len() > 5)
        .find_map(|ending| front.find(ending))?
        + 4;
    let site = host::site(&front[..end]);
    let is_popular = matches!(BUILT_IN.0.get(site), Some(Kind::WellKnown | Kind::Popular | Kind::Abused));
    let reason = || format!("{} stands in the host's name, but the site is another", defang(site));
    (is_popular && !front.contains("proxy")).then(|| Sign::new(Strength::Weak, reason()))
}

/// Letters of another script that spell a popular site, or stand among Latin ones.
fn borrowed_letters(name: &str, site: &str) -> Option<Sign> {
    if name.is_ascii() {
        return None;
    }
    let latin: String = site
        .chars()
        .flat_map(|c| if c.is_ascii() { vec![c] } else { skeleton(&c.to_string()).collect() })
        .collect();
    if latin != site && BUILT_IN.0.get(&*latin).is_some_and(|&kind| kind != Kind::DynamicDns) {
        return Some(Sign::new(
            Strength::Damning,
            format!("the host imitates {} with look-alike letters", defang(&latin)),
        ));
    }
    let is_mixed = |word: &str| word.detect_restriction_level() == RestrictionLevel::MinimallyRestrictive;
    name.split(['.', '-'])
        .any(is_mixed)
        .then(|| Sign::new(Strength::Strong, "the host mixes letters of several scripts"))
}
