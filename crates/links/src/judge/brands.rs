//! Finds hosts that imitate a brand, or one of the user's own domains.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use foldhash::HashMap;
use unicode_security::{RestrictionLevel, RestrictionLevelDetection, skeleton};

use super::sign::{Sign, Strength};
use crate::catalogue::{BUILT_IN, Kind};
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

/// A host, without its public suffix and in Unicode.
struct Parts<'a> {
    /// The labels before the site, each with its dot.
    front: &'a str,
    /// The label that was registered.
    label: &'a str,
    is_tenant: bool,
    has_lure: bool,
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

    /// The strongest imitation in the host, if any.
    pub fn imitation(&self, address: &Address, is_tenant: bool) -> Option<Sign> {
        let (name, site) = (unicode(address.name()), unicode(address.name_site()));
        let (front, label) = (name.strip_suffix(&*site).unwrap_or_default(), site.split('.').next()?);
        let chosen = &name[..(front.len() + label.len()).min(name.len())];
        let outline = shape(chosen);
        let pairs = outline.as_bytes().array_windows().filter_map(|pair| self.by_pair.get(pair));
        let mut near: Vec<usize> = pairs.flatten().copied().collect();
        near.sort_unstable();
        near.dedup();
        let near = near.into_iter().map(|index| &self.all[index]).filter(|brand| resembles(&outline, brand));
        let signs = near.filter(|brand| !brand.owns(address)).filter_map(|brand| {
            let has_lure = words::has_lure(&chosen.replace(&brand.name, " "))
                || address.segments().any(words::is_account_page);
            let sign = imitates(brand, &Parts { front, label, is_tenant, has_lure })?;
            Some(((sign.strength, brand.is_users, brand.name.len()), sign))
        });
        let strongest = signs.max_by_key(|(rank, _)| *rank).map(|(_, sign)| sign);
        strongest.into_iter().chain(borrowed_letters(&name, &site)).rev().max_by_key(|sign| sign.strength)
    }
}

/// A quick test, which every imitation passes.
fn resembles(outline: &str, brand: &Brand) -> bool {
    let middle = brand.shape.floor_char_boundary(brand.shape.len() / 2);
    let (head, tail) =
        (&brand.shape[..brand.shape.floor_char_boundary(middle.saturating_sub(1))], &brand.shape[middle..]);
    outline.contains(head) || outline.contains(tail)
}

fn imitates(brand: &Brand, host: &Parts) -> Option<Sign> {
    let Parts { front, label, is_tenant, has_lure } = *host;
    let sign = |strength, words: &str| Some(Sign::new(strength, words.replace("{}", &brand.title())));
    let labels = || front.split_terminator('.').chain([label]);
    let tokens =
        || labels().flat_map(|label| label.split(['-', '_']).chain(label.contains('-').then_some(label)));
    let others = || tokens().filter(|token| *token != brand.name);

    if let Some(twin) = others().find(|token| shape(token) == brand.shape && !token.contains('-')) {
        if !twin.is_ascii() {
            return sign(Strength::Damning, "the host imitates {} with look-alike letters");
        } else if brand.name.len() > 4 || has_lure || brand.is_users {
            return sign(Strength::Strong, "the host imitates {} with look-alike characters");
        }
    }
    let dotted = format!(".{}.", [front, label].concat().replace('-', "."));
    if brand.domains.iter().any(|domain| dotted.contains(&format!(".{}.", domain.replace('-', ".")))) {
        return sign(Strength::Strong, "{} stands in the host's name, but the site is another");
    }
    let is_long = brand.name.len() >= SHORTEST_MISSPELT || brand.is_users && brand.name.len() > 3;
    let is_slip = |token: &&str| {
        token.len().abs_diff(brand.name.len()) < 2
            && (strsim::osa_distance(token, &brand.name) == 1
                || strsim::osa_distance(&shape(token), &brand.shape) == 1)
    };
    if is_long
        && !brand.is_word
        && let Some(slip) = others().find(is_slip)
    {
        let is_clear = has_lure
            || slip == label && (brand.is_users || brand.name.len() > 7 || is_stutter(slip, &brand.name));
        return sign(
            if is_clear { Strength::Strong } else { Strength::Faint },
            "the host looks like {}, one letter apart",
        );
    }
    let is_token = tokens().any(|token| token == brand.name);
    let is_named = match brand.is_word {
        true => is_token && has_lure,
        false => {
            is_token || brand.name.len() > 5 && labels().any(|label| shape(label).contains(&brand.shape))
        }
    };
    if !is_named {
        return None;
    }
    // Companies do have their plain name as a tenant of a service, and under other endings.
    let is_plain_tenant = is_tenant && labels().any(|label| label == brand.name);
    let is_plain = is_plain_tenant || label == brand.name && !brand.is_users;
    let in_front = front.contains(&brand.name);
    let strength = match () {
        () if is_plain => Strength::Faint,
        () if has_lure && !brand.is_word || brand.is_users && is_token && (has_lure || !in_front) => {
            Strength::Strong
        }
        () if has_lure || in_front && is_token => Strength::Weak,
        () => Strength::Faint,
    };
    match in_front {
        true => sign(strength, "a subdomain uses the name of {}, but the site is another"),
        false => sign(strength, "the site uses the name of {}, but is not known to belong to it"),
    }
}

/// Whether two names have the same letters, as `paypall`, `gogle` and `amazno` have with their models.
fn is_stutter(one: &str, other: &str) -> bool {
    one.chars().all(|letter| other.contains(letter)) && other.chars().all(|letter| one.contains(letter))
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

fn unicode(host: &str) -> Cow<'_, str> {
    if host.contains("xn--") { idna::domain_to_unicode(host).0.into() } else { host.into() }
}

/// How a name looks at a glance: without accents, and with `0` and `o`, `rn` and `m`, and their like made one.
fn shape(name: &str) -> String {
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let plain: Cow<str> = if name.is_ascii() {
        name.into()
    } else {
        skeleton(name).filter(|c| !is_accent(c)).collect::<String>().into()
    };
    let mut shape = String::with_capacity(plain.len());
    for c in plain.chars().map(|c| c.to_ascii_lowercase()) {
        let (joins, alike) = match c {
            'n' if shape.ends_with('r') => (true, 'm'),
            'v' if shape.ends_with('v') => (true, 'w'),
            '0' => (false, 'o'),
            '1' | 'i' => (false, 'l'),
            '3' => (false, 'e'),
            '4' => (false, 'a'),
            '5' => (false, 's'),
            _ => (false, c),
        };
        if joins {
            shape.pop();
        }
        shape.push(alike);
    }
    shape
}
