//! The brands that attackers imitate, and the user's own domains.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashSet};

use super::spelling::{glyphs, is_one_edit_apart, name_words, tokens, unicode};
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

pub(super) struct Brand {
    pub name: String,
    /// The name, with characters that look alike made one.
    pub glyphs: String,
    pub domains: Vec<String>,
    /// Whether the name also has an everyday meaning.
    pub is_word: bool,
    pub is_users: bool,
}

impl Brand {
    fn new(name: &str, domains: Vec<String>, is_word: bool, is_users: bool) -> Self {
        Self { name: name.to_owned(), glyphs: glyphs(name), domains, is_word, is_users }
    }

    fn listed((name, domains): (&str, &str)) -> Self {
        let domains = domains.split(' ').map(str::to_owned).collect();
        Self::new(name.trim_matches(['(', ')']), domains, name.starts_with('('), false)
    }

    pub fn owns(&self, address: &Address) -> bool {
        self.domains.iter().any(|domain| {
            host::is_within(address.name(), domain) && domain.len() >= address.name_site().len()
        })
    }

    pub fn title(&self) -> String {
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
    pub fn near(&self, host_glyphs: &str) -> impl Iterator<Item = &Brand> {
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
}
