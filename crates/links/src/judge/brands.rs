//! Finds hosts that imitate a brand, or one of the user's own domains.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashSet};
use unicode_security::{RestrictionLevel, RestrictionLevelDetection, skeleton};

use super::signals::{Signal, Strength};
use super::spelling::{glyphs, has_same_letters, is_one_edit_apart, name_words, tokens, unicode};
use crate::catalogue::{BUILT_IN, Category, Reputation};
use crate::{Address, defang, host, words};

const BRANDS: &str = include_str!("../../lists/brands.txt");

/// Brands that are imitated in mail, but whose names say too little in a host.
const SENDERS: &str = include_str!("../../lists/senders.txt");
/// How many words of a text may spell one name, as in "Bank of America".
const LONGEST_NAME_WORDS: usize = 4;

static NAMES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    words::finder(entries(BRANDS).map(|(name, _)| name).filter(|name| !name.starts_with('(')))
});

fn entries(list: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    list.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '))
}

/// Where `text` first names a built-in brand that is not also a word.
pub(super) fn find_brand(text: &str) -> Option<usize> {
    NAMES.find(text).map(|found| found.start())
}

/// A shorter name is one typo away from too many honest words.
const SHORTEST_MISSPELT: usize = 6;

/// Words that are one typo away from a brand.
const HONEST_NEIGHBOURS: [&str; 12] = [
    "allpay", "amazone", "amazons", "cloud", "discard", "finance", "openair", "openapi", "payal", "trevor",
    "twister", "witter",
];

struct Brand {
    name: String,
    /// The name, with characters that look alike made one.
    glyphs: String,
    domains: Vec<String>,
    /// Whether the name also has an everyday meaning.
    is_word: bool,
    is_users: bool,
}

impl Brand {
    fn new(name: &str, domains: Vec<String>, is_word: bool, is_users: bool) -> Self {
        Self { name: name.to_owned(), glyphs: glyphs(name), domains, is_word, is_users }
    }

    fn listed((name, domains): (&str, &str)) -> Self {
        let domains = domains.split(' ').map(str::to_owned).collect();
        Self::new(name.trim_matches(['(', ')']), domains, name.starts_with('('), false)
    }

    fn owns(&self, address: &Address) -> bool {
        self.domains.iter().any(|domain| {
            host::is_within(address.name(), domain) && domain.len() >= address.name_site().len()
        })
    }

    fn title(&self) -> String {
        format!("{}{}", if self.is_users { "your domain " } else { "" }, defang(&self.domains[0]))
    }
}

/// A brand that a text names.
pub struct BrandClaim<'a>(&'a Brand);

impl BrandClaim<'_> {
    /// Its main domain, defanged, after "your domain" if it is the user's.
    pub fn title(&self) -> String {
        self.0.title()
    }

    /// Its name, as a host spells it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether the name also has an everyday meaning, or is too short to be sure of.
    pub fn is_ambiguous(&self) -> bool {
        self.0.is_word
    }

    /// Whether it is the user's own organisation.
    pub fn is_users(&self) -> bool {
        self.0.is_users
    }

    /// Whether a host is under one of its listed domains.
    pub fn owns(&self, host: &Address) -> bool {
        self.0.owns(host)
    }
}

pub(super) struct Brands {
    all: Vec<Brand>,
    /// The brands whose glyphs starts or ends with these two bytes, one pair of which survives any one typo.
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
        entries(BRANDS).map(Brand::listed).for_each(|brand| brands.add(brand));
        brands
    }

    pub fn add_users(&mut self, domain: &Address) {
        let site = unicode(domain.site());
        let name = site.split('.').next().unwrap_or_default();
        self.add(Brand::new(name, vec![domain.site().to_owned()], name.len() < 4, true));
    }

    fn add(&mut self, brand: Brand) {
        let glyphs = &brand.glyphs;
        for pair in glyphs.as_bytes().first_chunk().into_iter().chain(glyphs.as_bytes().last_chunk()) {
            self.by_pair.entry(*pair).or_default().push(self.all.len());
        }
        self.all.push(brand);
    }

    /// The brands that a run of whole words spells, however it is spaced and with whatever look-alike letters.
    pub fn named_in(&self, text: &str) -> Vec<BrandClaim<'_>> {
        static MAIL_ONLY: LazyLock<Vec<Brand>> =
            LazyLock::new(|| entries(SENDERS).map(Brand::listed).collect());
        let words: Vec<String> = name_words(text).iter().map(|word| glyphs(word)).collect();
        let runs = (1..=LONGEST_NAME_WORDS).flat_map(|length| words.windows(length).map(<[String]>::concat));
        let spelt: HashSet<String> = runs.chain([words.concat()]).collect();
        let is_named = |brand: &&Brand| match brand.is_users {
            true => spelt.contains(&brand.glyphs.replace('-', "")),
            false => spelt.contains(&brand.glyphs),
        };
        self.all.iter().chain(MAIL_ONLY.iter()).filter(is_named).map(BrandClaim).collect()
    }

    /// The brands that the glyphs of a host holds, or nearly spells. Most hosts have none.
    fn near(&self, host_glyphs: &str) -> impl Iterator<Item = &Brand> {
        let with_pair = |pair: Option<&[u8; 2]>| {
            pair.and_then(|pair| self.by_pair.get(pair)).into_iter().flatten().copied()
        };
        let mut near = Vec::new();
        for rest in (0..host_glyphs.len()).map(|start| &host_glyphs.as_bytes()[start..]) {
            near.extend(
                with_pair(rest.first_chunk())
                    .filter(|&brand| rest.starts_with(self.all[brand].glyphs.as_bytes())),
            );
        }
        for token in host_glyphs.split('.').flat_map(tokens) {
            let ends =
                with_pair(token.as_bytes().first_chunk()).chain(with_pair(token.as_bytes().last_chunk()));
            near.extend(ends.filter(|&brand| is_one_edit_apart(token, &self.all[brand].glyphs)));
        }
        near.sort_unstable();
        near.dedup();
        near.into_iter().map(|brand| &self.all[brand])
    }

    /// The strongest imitation in the host, if any.
    pub fn imitation(&self, address: &Address, reputation: Reputation) -> Option<Signal> {
        let (name, site) = (unicode(address.name()), unicode(address.name_site()));
        let is_popular = matches!(reputation, Reputation::Popular(_) | Reputation::Abused(_));
        let front = name.strip_suffix(&*site)?;
        let label = if is_popular { "" } else { site.split('.').next()? };
        let host_glyphs = glyphs(&name[..front.len() + label.len()]);
        let signals = self.near(&host_glyphs).filter(|brand| !brand.owns(address)).filter_map(|brand| {
            let is_tenant = is_popular || matches!(reputation, Reputation::Tenant(_));
            let parts = Parts {
                front,
                label,
                is_tenant,
                is_account_page: address.segments().any(words::is_account_page),
            };
            let (strength, words) = [homoglyph, embedded_domain, typo, borrowed_name]
                .iter()
                .find_map(|rule| rule(brand, parts))?;
            Some((
                (strength, brand.is_users, brand.name.len()),
                Signal::new(strength, words.replace("{}", &brand.title())),
            ))
        });
        let strongest = signals.max_by_key(|(rank, _)| *rank).map(|(_, sign)| sign);
        let others = [embedded_site(front).filter(|_| !is_popular), borrowed_letters(&name, &site)];
        others.into_iter().chain([strongest]).flatten().max_by_key(|sign| sign.strength)
    }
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
    let is_token = host.tokens().any(|token| token == brand.name);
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
