//! A product, and the names under which a text may speak of it.

use super::known::{self, Family};
use super::{EDITIONS, KINDS, join, key, vendor_key, words};

/// How much a name says. The best is the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    /// The name on file, or a listed alias.
    Whole,
    /// The name without its vendor, its kind or its edition. Another product may have it too.
    Short,
    /// The name of a wider product: "Zoom" for "Zoom for Linux".
    Wider,
}

/// What identifies an asset, or an advisory's entry, whatever its version.
#[derive(Debug, Default)]
pub(crate) struct Product {
    pub names: Vec<(String, Form)>,
    /// Its vendor's keys: as given, implied by its name, and from before or after a rename.
    pub vendors: Vec<String>,
    /// The package URL type, if it is a package.
    pub ecosystem: Option<String>,
    /// The key of its package name, if that has a scope or a group.
    pub scoped_name: Option<String>,
    pub family: Option<&'static Family>,
    /// Whether its name is all everyday words, such as "Mail Gateway".
    pub has_common_name: bool,
}

impl Product {
    pub fn new(names: &[&str], vendors: &[&str], ecosystem: Option<&str>) -> Self {
        let mut product = Self { ecosystem: ecosystem.map(str::to_owned), ..Self::default() };
        for vendor in vendors {
            product.add_vendor(vendor_key(vendor));
            product.add_vendor(key(vendor));
        }
        for name in names {
            product.add_spellings(&if ecosystem.is_none() {
                name.replace('_', " ")
            } else {
                (*name).to_owned()
            });
        }
        product.has_common_name = names
            .iter()
            .flat_map(|name| words(name))
            .all(|word| known::is_everyday(&word.to_ascii_lowercase()));
        product.join_family();
        let related = product.vendors.iter().flat_map(|vendor| known::related_vendors(vendor));
        for vendor in related.collect::<Vec<_>>() {
            product.add_vendor((*vendor).to_owned());
        }
        product
    }

    /// Whether it is a library of a programming language.
    pub fn is_library(&self) -> bool {
        let others =
            ["deb", "rpm", "apk", "alpm", "docker", "oci", "github", "generic", "bitnami", "brew", "git"];
        self.ecosystem.as_deref().is_some_and(|ecosystem| !others.contains(&ecosystem))
    }

    /// Whether it is a library that only shares the name of a well-known product, as PyPI's `redis` does.
    pub fn is_namesake_library(&self) -> bool {
        let other_product =
            self.family.zip(self.ecosystem.as_deref()).is_some_and(|(family, at)| !family.ships_in(at));
        self.is_library() && self.scoped_name.is_none() && other_product
    }

    /// Whether a key is its vendor's. "Zoom" is "Zoom Video Communications".
    pub fn is_made_by(&self, vendor: &str) -> bool {
        let begins = |long: &str, short: &str| long == short || short.len() > 3 && long.starts_with(short);
        self.vendors.iter().any(|ours| begins(ours, vendor) || begins(vendor, ours))
    }

    /// Whether the catalogue knows a name only as that of other vendors' products.
    pub fn is_others_name(&self, name: &str) -> bool {
        // A Maven group or a Go path often hides the vendor, whereas npm's `@types/lodash` is not lodash.
        let is_own_artifact =
            matches!(self.ecosystem.as_deref(), Some("maven" | "golang")) && known::family(name).is_none();
        let is_ours = is_own_artifact || self.family.is_some_and(|family| family.names.contains(&name));
        !self.vendors.is_empty()
            && !is_ours
            && (known::family(name).is_some()
                || known::makers(name).count() > usize::from(self.ecosystem.as_deref() != Some("npm"))
                || known::makers(name).any(known::is_large_vendor))
            && !known::makers(name).any(|maker| self.is_made_by(maker))
    }

    fn add_vendor(&mut self, key: String) {
        if !key.is_empty() && !self.vendors.contains(&key) {
            self.vendors.push(key);
        }
    }

    fn add_name(&mut self, key: String, form: Form) {
        // A name may be a model number, but `2.0` would be found in every text.
        let is_name = match key.contains(char::is_alphabetic) {
            true => form == Form::Whole || key.len() > 2,
            false => form == Form::Whole && key.parse::<u64>().is_ok(),
        };
        match self.names.iter_mut().find(|(name, _)| *name == key) {
            Some((_, best)) => *best = form.min(*best),
            None => self.names.extend(is_name.then_some((key, form))),
        }
    }

    fn add_spellings(&mut self, name: &str) {
        self.add_shortenings(name, Form::Whole);
        if let Some((before, rest)) = name.split_once('(')
            && let Some((inside, after)) = rest.split_once(')')
        {
            self.add_shortenings(&format!("{before} {after}"), Form::Whole);
            if inside.len() > 2 && inside.bytes().all(|byte| byte.is_ascii_uppercase()) {
                self.add_name(key(inside), Form::Short);
            }
        }
        if !name.contains(' ') {
            let unversioned = name.rsplit_once("/v").filter(|(_, major)| major.parse::<u32>().is_ok());
            if let Some((scope, last)) = unversioned.map_or(name, |(path, _)| path).rsplit_once(['/', ':']) {
                self.scoped_name = Some(key(name));
                scope
                    .rsplit(['/', '.'])
                    .take(4)
                    .filter(|owner| !matches!(*owner, "com" | "org" | "io" | "net" | "github"))
                    .for_each(|owner| self.add_vendor(vendor_key(owner)));
                self.add_shortenings(last, Form::Short);
            }
            return;
        }
        if let Some((first, second)) = name.split_once(" and ")
            && [first, second].iter().all(|name| known::family(&key(name)).is_some())
        {
            [first, second].into_iter().for_each(|name| self.add_name(key(name), Form::Short));
        }
        let breaks = [(" – ", Form::Short), (" | ", Form::Short), (": ", Form::Short), (" - ", Form::Wider)];
        for (mark, form) in breaks.into_iter().chain([(" for ", Form::Wider)]) {
            if let Some((title, _)) = name.split_once(mark) {
                self.add_shortenings(title, form);
            }
        }
    }

    /// Adds a name, and what is left of it without its vendor and its trailing generic words.
    fn add_shortenings(&mut self, name: &str, mut form: Form) {
        let words: Vec<&str> = words(name).collect();
        let vendor_length = self.vendor_length(&words);
        if let (Some(vendor), 3..=6, Form::Whole) = (self.vendors.first(), words.len() - vendor_length, form)
        {
            // "Dell SCG" for Dell's Secure Connect Gateway.
            let initials = words[vendor_length..].iter().filter_map(|word| word.get(..1));
            self.add_name(join([vendor.as_str()].into_iter().chain(initials)), Form::Short);
        }
        let mut end = words.len();
        while end > 0 {
            self.add_name(join(words[..end].iter().copied()), form);
            // What is left of "Debian Linux" would be every Linux.
            if vendor_length > 0
                && vendor_length < end
                && !words[vendor_length..end].concat().eq_ignore_ascii_case("linux")
            {
                self.add_name(join(words[vendor_length..end].iter().copied()), form.max(Form::Short));
            }
            let last = words[end - 1].to_ascii_lowercase();
            form = match last.as_str() {
                "firmware" | "software" => form,
                _ if KINDS.has(&last) || EDITIONS.has(&last) => form.max(Form::Short),
                _ if last.bytes().all(|byte| byte.is_ascii_digit()) && name.contains(' ') => Form::Wider,
                _ => return,
            };
            end -= 1;
            // What is left of "Dell Software" is a vendor, but of "Zabbix Server" a product.
            if end == vendor_length && !known::is_product(&join(words[..end].iter().copied())) {
                return;
            }
        }
    }

    /// How many of a name's first words are its vendor.
    fn vendor_length(&mut self, words: &[&str]) -> usize {
        if words.len() < 2 {
            return 0;
        }
        let first = key(words[0]);
        if self.vendors.is_empty() && !known::is_everyday(&first) && known::is_large_vendor(&first) {
            self.add_vendor(first.clone());
        }
        let is_vendor = |&count: &usize| self.vendors.contains(&join(words[..count].iter().copied()));
        let opens_vendor = first == "wordpress"
            || first.len() > 3 && self.vendors.iter().any(|vendor| vendor.starts_with(&first));
        (1..words.len().min(4)).rev().find(is_vendor).unwrap_or(usize::from(opens_vendor))
    }

    fn join_family(&mut self) {
        let mut names = self.names.iter().filter(|(_, form)| *form != Form::Wider);
        self.family = names.find_map(|(name, form)| {
            let with_vendor =
                self.vendors.iter().find_map(|vendor| known::family(&format!("{vendor}{name}")));
            with_vendor.or_else(|| {
                known::family(name).filter(|family| {
                    let agrees = family.vendors.iter().any(|vendor| self.is_made_by(vendor));
                    let is_distinct = self.vendors.is_empty() || !known::is_everyday(name);
                    agrees || *form == Form::Whole && is_distinct
                })
            })
        });
        let Some(family) = self.family.filter(|_| !self.is_namesake_library()) else { return };
        family.vendors.iter().for_each(|&vendor| self.add_vendor(vendor.to_owned()));
        for &name in &family.names {
            self.add_name(
                name.to_owned(),
                if name.len() > 2 && known::is_everyday(name) { Form::Short } else { Form::Whole },
            );
        }
    }
}
