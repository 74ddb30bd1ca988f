//! Takes a name apart: its vendor, the longest known product after that, and what the other words say.

use super::family::{self, Alias};
use super::likeness::Likeness;
use super::product::{Kind, Product, Side, Term};
use super::qualifier::{Class, Qualifiers, class, is_company_word};
use super::spelling::{Ordinary, words};
use super::vendor::{self, Vendors};
use super::{catalogue, windows};

/// Only a plugin's advertising runs longer.
const MOST_WORDS: usize = 24;
const MOST_LISTED: usize = 12;

impl Product {
    /// Adds what a name stands for. The vendor, if one is given, must have been added before.
    pub fn add_name(&mut self, name: &str, side: Side) {
        let (outside, remarks) = without_remarks(name);
        let is_known = self.add_single(&outside, &remarks, side);
        let listed = listed_names(&outside);
        if listed.len() > 1 && !is_known {
            listed.iter().for_each(|name| _ = self.add_single(name, &[], side));
        }
        // A plugin's title: "Yoast SEO – Advanced SEO with real-time guidance".
        if let Some((title, _)) = [" – ", " | ", ": ", " — "].iter().find_map(|mark| outside.split_once(mark))
        {
            let terms = self.terms.len();
            if !is_known && !self.is_well_known() {
                Name::new(title, &[], &mut self.vendors, side).add_spellings(self);
            }
            self.terms[terms..].iter_mut().for_each(|term| term.rest.is_add_on = true);
        }
        for remark in remarks.iter().take(MOST_LISTED) {
            self.add_remark(remark, side);
        }
    }

    pub fn is_well_known(&self) -> bool {
        self.terms.iter().any(|term| term.kind == Kind::Family)
    }

    /// True if all of the name is that of one known product.
    fn add_single(&mut self, text: &str, remarks: &[&str], side: Side) -> bool {
        let name = Name::new(text, remarks, &mut self.vendors, side);
        let found = name.find_family();
        if let Some(found) = &found {
            found.aliases.iter().for_each(|alias| name.add_alias(self, alias, found));
        }
        match found {
            Some(found) if !found.is_model => !found.rest.has_other_words,
            _ => {
                name.add_spellings(self);
                false
            }
        }
    }

    /// Brackets hold an abbreviation, another name or the firmware: "(FMC)", "(Mirth Connect)", "(AsyncOS)".
    fn add_remark(&mut self, remark: &str, side: Side) {
        let name = Name::new(remark, &[], &mut self.vendors.clone(), side);
        if !Qualifiers::of(&name.words).has_other_words {
            return;
        }
        match name.find_family().filter(|found| !found.rest.has_other_words && !found.is_model) {
            Some(found) => {
                let ours = |alias: &&Alias| alias.family.is_made_by(&name.vendors);
                found.aliases.iter().filter(ours).for_each(|alias| name.add_alias(self, alias, &found));
            }
            None if (3..8).contains(&remark.len()) && !remark.contains(char::is_lowercase) => {
                if let Some(vendor) = name.vendors.keys().next() {
                    let key = format!("{vendor}{}", name.words.concat());
                    self.add_term(Term::new(key, Kind::Derived, Likeness::Same));
                }
            }
            None => {}
        }
    }
}

/// The name outside its brackets, and what each pair holds.
fn without_remarks(name: &str) -> (String, Vec<&str>) {
    let (mut outside, mut remarks, mut rest) = (String::new(), Vec::new(), name);
    while let Some((before, after)) = rest.split_once(['(', '[']) {
        let (inside, after) = after.split_once([')', ']']).unwrap_or((after, ""));
        outside.extend([before, " "]);
        if !matches!(inside, "R" | "r" | "TM" | "tm") {
            remarks.push(inside.trim());
        }
        rest = after;
    }
    (outside + rest, remarks)
}

/// The names in "iOS, iPadOS, and macOS". A bare model takes its series from the first: "Archer C7/C9".
fn listed_names(name: &str) -> Vec<String> {
    let parts = name.split([',', '/', '&', ';']).flat_map(|part| part.split(" and ")).map(str::trim);
    let mut parts: Vec<String> =
        parts.filter(|part| !part.is_empty()).take(MOST_LISTED).map(str::to_owned).collect();
    let has_digit = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    let series = parts.first().and_then(|first| first.rsplit_once(' ')).filter(|(_, last)| has_digit(last));
    let series = series.map(|(series, _)| series.to_owned());
    for part in parts.iter_mut().skip(1) {
        if let Some(series) = series.as_ref().filter(|_| part.split(' ').next().is_some_and(has_digit)) {
            *part = format!("{series} {part}");
        }
    }
    parts.retain(|part| {
        let qualifiers = Qualifiers::of(&words(part));
        qualifiers.has_other_words || qualifiers.model.is_some() || qualifiers.platform.is_some()
    });
    parts
}

/// One product's name, in words.
struct Name<'a> {
    text: &'a str,
    words: Vec<String>,
    /// Where the product's own name may start: at the first word, and after each vendor or brand.
    starts: Vec<usize>,
    /// The words of those remarks that only qualify it, such as "(64-bit)".
    remarks: Vec<String>,
    vendors: Vendors,
    side: Side,
}

/// The well-known products that a name's first words stand for.
struct Found {
    aliases: Vec<Alias>,
    fit: Likeness,
    rest: Qualifiers,
    is_model: bool,
}

impl<'a> Name<'a> {
    /// Adds to `vendors` those with which the name starts.
    fn new(text: &'a str, remarks: &[&str], vendors: &mut Vendors, side: Side) -> Self {
        let mut all = words(text);
        all.truncate(MOST_WORDS);
        let mut starts = vec![0];
        while let Some(&start) = starts.last().filter(|_| starts.len() < 4)
            && let Some(length) = vendor_length(&all[start..], vendors)
        {
            vendors.add(&all[start..start + length].concat());
            starts.push(start + length);
            let forms = all[start + length..all.len() - 1].iter();
            let forms = forms.take_while(|word| is_company_word(word) && word.len() > 2).count();
            starts.extend((forms > 0).then_some(start + length + forms));
        }
        let remarks = remarks.iter().take(MOST_LISTED).map(|remark| words(remark));
        let remarks = remarks.filter(|words| words.len() < 6 && !Qualifiers::of(words).has_other_words);
        Self {
            text,
            words: all,
            starts,
            remarks: remarks.flatten().collect(),
            vendors: vendors.clone(),
            side,
        }
    }

    fn start(&self) -> usize {
        self.starts.last().copied().unwrap_or(0)
    }

    fn rest(&self, end: usize) -> Qualifiers {
        let mut rest = Qualifiers::of(&self.words[end..]);
        rest.read(&self.remarks);
        rest
    }

    /// The keys of the words up to `end`: from each start, and with each of the vendor's names in front.
    fn keys(&self, end: usize) -> impl Iterator<Item = (usize, String)> {
        let starts = || self.starts.iter().copied().filter(move |&start| start < end);
        let own = starts().next_back().map(|start| (start, self.words[start..end].concat()));
        let branded = own.into_iter().flat_map(|(start, own)| {
            self.vendors.keys().map(move |vendor| (start, format!("{vendor}{own}")))
        });
        starts().map(move |start| (start, self.words[start..end].concat())).chain(branded)
    }

    fn find_family(&self) -> Option<Found> {
        let named = (1..=self.words.len()).rev().find_map(|end| {
            let (aliases, fit) = self.keys(end).find_map(|(start, key)| {
                let has_vendor = key.len() > self.words[start..end].iter().map(String::len).sum();
                let ordinary =
                    if has_vendor { Ordinary::Rare } else { Ordinary::of(&self.words[start..end]) };
                self.choose(family::named(&key), &key, ordinary)
            })?;
            Some((end, Found { aliases, fit, rest: self.rest(end), is_model: false }))
        });
        match named {
            Some((_, found)) if !found.rest.has_other_words && !found.rest.is_add_on => Some(found),
            named => {
                let partial = || named.and_then(|(end, found)| self.with_other_words(end, found));
                self.find_firmware().or_else(|| self.find_model()).or_else(partial)
            }
        }
    }

    /// The products among those of one name that can be this vendor's, and how sure that is.
    fn choose(&self, aliases: &[Alias], key: &str, ordinary: Ordinary) -> Option<(Vec<Alias>, Likeness)> {
        let those = |test: &dyn Fn(&Alias) -> bool| aliases.iter().copied().filter(test).collect::<Vec<_>>();
        let mut chosen = those(&|alias| alias.family.is_made_by(&self.vendors));
        let mut fit = Likeness::Same;
        if chosen.is_empty() && !aliases.is_empty() {
            // "Ivanti Sentry" is not Sentry, whereas WinSCP by Martin Prikryl is WinSCP.
            let is_branded = self.start() > 0 && !self.vendors.is_open();
            let may_be = match ordinary {
                _ if self.vendors.is_open() || self.vendors.has(key) && self.start() == 0 => true,
                Ordinary::Rare => true,
                Ordinary::Phrase => false,
                Ordinary::Word => !catalogue::is_everyday(key) && !self.vendors.is_known() && !is_branded,
            };
            if !may_be {
                return None;
            }
            if is_branded || !self.vendors.is_open() && self.vendors.is_large() && !self.vendors.has(key) {
                fit = Likeness::Likely;
            }
            let as_written = those(&|alias| self.text.contains(alias.spelling));
            chosen = if as_written.is_empty() { aliases.to_vec() } else { as_written };
        }
        let fit = if chosen.len() > 1 { fit.min(Likeness::Likely) } else { fit };
        (!chosen.is_empty()).then_some((chosen, fit))
    }

    /// A well-known name that goes on with words of no class: a part of the product, or another product.
    fn with_other_words(&self, end: usize, mut found: Found) -> Option<Found> {
        let family = found.aliases[0].family;
        if self.side == Side::Source && family.has_named_parts && !self.is_other_product(end) {
            found.rest = Qualifiers { line: found.rest.line, has_other_words: true, ..Qualifiers::default() };
            found.fit = found.fit.min(Likeness::Likely);
            return Some(found);
        }
        if found.rest.is_add_on || found.rest.has_side_role() || self.is_other_product(end) {
            return None;
        }
        // An installer lists a product's parts after its number: "Python 3.12.1 Core Interpreter".
        let follows_number =
            self.words.get(end).is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let has_few_products = !family.vendors.iter().any(|vendor| catalogue::is_large_vendor(vendor));
        let is_distinct = Ordinary::of(&self.words[..end]) == Ordinary::Rare;
        found.fit = found.fit.min(match self.side {
            Side::Asset if follows_number || has_few_products && is_distinct => Likeness::Likely,
            Side::Source if is_distinct || family.is_made_by(&self.vendors) => Likeness::Related,
            _ => return None,
        });
        Some(found)
    }

    /// Whether the catalogue has a product of a longer name than the words up to `end`.
    fn is_other_product(&self, end: usize) -> bool {
        let is_longer = |longer: &usize| {
            let added = Qualifiers::of(&self.words[end..*longer]);
            added.has_other_words || added.is_add_on
        };
        (end + 1..=self.words.len()).filter(is_longer).any(|longer| self.catalogued(longer).is_some())
    }

    /// An operating system that is named after its device: "Catalyst 9300 IOS-XE".
    fn find_firmware(&self) -> Option<Found> {
        let start = self.start();
        let model =
            self.words[start..].iter().position(|word| word.contains(|c: char| c.is_ascii_digit()))?;
        (start + model + 1..self.words.len()).find_map(|first| {
            let mut vendors = self.vendors.clone();
            let text = self.words[first..].join(" ");
            let name = Name::new(&text, &[], &mut vendors, self.side);
            (1..=name.words.len()).rev().find_map(|end| {
                let ordinary = Ordinary::of(&name.words[..end]);
                let (aliases, fit) =
                    name.keys(end).find_map(|(_, key)| self.choose(family::named(&key), &key, ordinary))?;
                let rest = name.rest(end);
                let is_firmware = aliases.iter().all(|alias| alias.family.is_firmware);
                (is_firmware && !rest.has_other_words).then_some(Found {
                    aliases,
                    fit,
                    rest,
                    is_model: false,
                })
            })
        })
    }

    /// A device that is named by its model alone: "PA-3220".
    fn find_model(&self) -> Option<Found> {
        let (aliases, fit) = self.keys(self.words.len()).find_map(|(_, key)| {
            let aliases = family::of_model(&key);
            let is_ours = |alias: &Alias| self.vendors.is_open() || alias.family.is_made_by(&self.vendors);
            aliases.iter().all(is_ours).then(|| self.choose(aliases, &key, Ordinary::Rare))?
        })?;
        // A flaw in one model need not be one in the others that run the same system.
        let fit = if self.side == Side::Source { fit.min(Likeness::Likely) } else { fit };
        Some(Found { aliases, fit, rest: Qualifiers::default(), is_model: true })
    }

    fn add_alias(&self, product: &mut Product, alias: &Alias, found: &Found) {
        let mut rest = Qualifiers { model: None, ..found.rest.clone() };
        match class(alias.implies) {
            _ if alias.implies.is_empty() => {}
            Some(_) => rest.read(&[alias.implies.to_owned()]),
            None => rest.line = vec![alias.implies.to_owned()],
        }
        if let Some(line) = windows::line_in_name(alias.family.id, self.text) {
            rest.line = line;
        }
        product.add_family(alias.family, found.fit, &rest, self.side);
    }

    /// The catalogue's products that are named by the words up to `end`, and can be this vendor's.
    fn catalogued(&self, end: usize) -> Option<Vec<catalogue::Entry>> {
        let ours = self.keys(end).find_map(|(_, key)| {
            let entries: Vec<_> =
                catalogue::products(&key).filter(|entry| self.vendors.is(entry.vendor)).collect();
            (!entries.is_empty()).then_some(entries)
        });
        ours.or_else(|| {
            let key = self.words[..end].concat();
            let mut all: Vec<_> = catalogue::products(&key).collect();
            // Among namesakes, such as a product and the plugins that are named after it, only the original counts.
            if all.len() > 1 && (!self.vendors.is_open() || all.iter().any(|entry| entry.vendor == key)) {
                all.retain(|entry| entry.vendor.starts_with(&key) || key.starts_with(entry.vendor));
            }
            let is_own = match Ordinary::of(&self.words[..end]) {
                Ordinary::Rare => self.vendors.is_open() || !self.vendors.is_large(),
                Ordinary::Phrase => self.vendors.is_open() && all.len() == 1,
                Ordinary::Word => false,
            };
            (is_own && !all.is_empty()).then_some(all)
        })
    }

    /// Adds the name's own letters, whole and without each of the qualifiers at its end.
    fn add_spellings(&self, product: &mut Product) {
        let mut known = None;
        for end in (1..=self.words.len()).rev() {
            let rest = self.rest(end);
            let entries = known.is_none().then(|| self.catalogued(end)).flatten();
            let fit = match rest.has_other_words {
                false if end > self.start() || self.start() == end && end < 4 => Some(Likeness::Same),
                false => None,
                true => self.partial_fit(end, &rest, entries.as_deref()),
            };
            let Some(fit) = fit else { continue };
            known = known.or(entries);
            self.add_keys(product, end, fit, &rest);
            if known.is_none()
                && self.vendors.keys().next().is_none()
                && Ordinary::of(&self.words[1..end]) == Ordinary::Rare
            {
                let own =
                    Qualifiers::of(&self.words[1..end]).has_other_words.then(|| self.words[1..end].concat());
                let fit = if self.side == Side::Asset { fit.min(Likeness::Likely) } else { fit };
                product.add_term(Term { rest, ..Term::new(own.unwrap_or_default(), Kind::Unbranded, fit) });
            }
        }
        // The dictionary's vendor stands in for a publisher that it does not know.
        for entry in known.iter().flatten().take(3).filter(|_| self.side == Side::Asset) {
            product.add_id(entry.id());
            if !self.vendors.is_known() && known.as_ref().is_some_and(|known| known.len() <= 3) {
                product.vendors.add(entry.vendor);
            }
        }
        self.add_abbreviations(product);
    }

    /// How far the first words of a longer name stand for it. They must be a known product or end in a model.
    fn partial_fit(
        &self,
        end: usize,
        rest: &Qualifiers,
        entries: Option<&[catalogue::Entry]>,
    ) -> Option<Likeness> {
        let is_model =
            end > self.start() && self.words[end - 1].bytes().filter(u8::is_ascii_digit).count() >= 3;
        let is_year =
            matches!(self.words[end - 1].parse(), Ok(1995..2100)) || self.words[end - 1].contains('.');
        if rest.is_add_on || rest.has_side_role() {
            return None;
        }
        if is_model && !is_year && self.words[self.start()..end].concat().len() > 4 {
            return Some(Likeness::Likely);
        }
        let is_vendors_own_name = entries?.iter().any(|entry| entry.vendor == self.words[..end].concat());
        let has_few_products = !entries?.iter().any(|entry| catalogue::is_large_vendor(entry.vendor));
        let own = &self.words[self.start().min(end - 1)..end];
        match (self.side, Ordinary::of(own)) {
            (_, Ordinary::Word) => None,
            _ if (is_vendors_own_name || end <= self.start()) && !has_few_products => None,
            (Side::Asset, Ordinary::Rare) => Some(Likeness::Likely),
            _ => Some(Likeness::Related),
        }
    }

    fn add_keys(&self, product: &mut Product, end: usize, fit: Likeness, rest: &Qualifiers) {
        let start = self.starts.iter().copied().rfind(|&start| start < end).unwrap_or(0);
        let own = &self.words[start..end];
        let mut add = |key: String, ordinary| {
            if key.contains(char::is_alphabetic) || key.len() > 2 && !key.contains('.') {
                product.add_term(Term { key, kind: Kind::Spelling, fit, ordinary, rest: rest.clone() });
            }
        };
        // What is left of "Server Pro" is no name.
        if end < self.words.len()
            && !Qualifiers::of(own).has_other_words
            && Qualifiers::of(own).model.is_none()
        {
            return;
        }
        add(own.concat(), Ordinary::of(own));
        // "PeopleSoft PeopleTools" is "PeopleSoft Enterprise PeopleTools".
        let plain: Vec<String> =
            own.iter().filter(|word| class(word) != Some(Class::Edition)).cloned().collect();
        if plain.len() > 1 && plain.len() < own.len() && plain.last() == own.last() {
            add(plain.concat(), Ordinary::of(&plain));
        }
        match self.vendors.keys().next() {
            _ if start > 0 => add(self.words[..end].concat(), Ordinary::of(&self.words[..end])),
            Some(vendor) if !own.concat().starts_with(vendor) => {
                add(format!("{vendor}{}", own.concat()), Ordinary::Rare)
            }
            _ => {}
        }
    }

    /// "Dell SCG" for Dell's Secure Connect Gateway.
    fn add_abbreviations(&self, product: &mut Product) {
        let own = &self.words[self.start()..];
        let is_spelt = own.iter().all(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()));
        if let (Some(vendor), 3..=6, true) = (self.vendors.keys().next(), own.len(), is_spelt) {
            let initials: String = own.iter().map(|word| &word[..1]).collect();
            product.add_term(Term::new(format!("{vendor}{initials}"), Kind::Derived, Likeness::Likely));
        }
    }
}

/// How many of a name's first words are a vendor: the one given, or one that has a product named by the next words.
fn vendor_length(words: &[String], given: &Vendors) -> Option<usize> {
    (1..words.len().min(5)).rev().find(|&length| {
        let vendor = words[..length].concat();
        let opens_given = || {
            let is_distinct = vendor.len() > 3 && !catalogue::is_everyday(&vendor);
            is_distinct && given.keys().any(|key| key.starts_with(&vendor))
        };
        let is_maker = || {
            let mut maker = Vendors::default();
            maker.add(&vendor);
            let has_product = (length + 1..=words.len()).map(|end| words[length..end].concat()).any(|key| {
                catalogue::products(&key).any(|entry| maker.has(entry.vendor))
                    || family::named(&key)
                        .iter()
                        .any(|alias| alias.family.vendors.iter().any(|key| maker.has(key)))
            });
            let is_famous =
                catalogue::is_large_vendor(&vendor) && Ordinary::of(&words[..length]) != Ordinary::Word;
            has_product || is_famous && given.is_open()
        };
        given.has(&vendor)
            || opens_given()
            || (catalogue::is_vendor(&vendor) || vendor::is_listed(&vendor)) && is_maker()
    })
}
