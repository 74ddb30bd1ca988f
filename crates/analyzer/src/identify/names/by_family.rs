//! The well-known product that a name stands for.

use super::family::{self, Alias};
use super::likeness::Likeness;
use super::name::Name;
use super::product::{Kind, Product, Side, Term};
use super::qualifier::{Qualifiers, class, is_model_number};
use super::spelling::{Ordinary, key};
use super::{catalogue, windows};

/// The well-known products that a name's first words stand for.
pub(super) struct Found {
    pub aliases: Vec<Alias>,
    pub fit: Likeness,
    pub rest: Qualifiers,
    pub is_model: bool,
}

impl Name<'_> {
    pub(super) fn find_family(&self) -> Option<Found> {
        let named = (1..=self.words.len()).rev().find_map(|end| {
            let chosen = self.keys(end).filter_map(|(start, key)| {
                let has_vendor = key.len() > self.words[start..end].iter().map(String::len).sum();
                let ordinary =
                    if has_vendor { Ordinary::Rare } else { Ordinary::of(&self.words[start..end]) };
                self.choose(family::named(&key), &key, ordinary)
            });
            let (aliases, fit) = chosen.min_by_key(|&(_, fit)| std::cmp::Reverse(fit))?;
            Some((end, Found { aliases, fit, rest: self.rest(end), is_model: false }))
        });
        // "Apache" alone is its web server, but "Apache Log4cxx" is not.
        let is_only_vendor =
            |end: usize| end <= self.start() && self.vendors.keys().any(catalogue::is_huge_vendor);
        let named = named.filter(|(end, found)| {
            !is_only_vendor(*end) || !found.rest.has_other_words && found.rest.model.is_none()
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
                Ordinary::Word => {
                    self.side == Side::Asset
                        && !catalogue::is_everyday(key)
                        && !self.vendors.is_known()
                        && !is_branded
                }
            };
            let has_namesake = || catalogue::products(key).any(|entry| self.vendors.has(entry.vendor));
            // A row that is only this word, by a publisher with no other products, may name the project's owner.
            let is_small_owner = self.side == Side::Asset
                && self.words.len() == 1
                && !self.vendors.is_large()
                && !has_namesake();
            if !may_be && !is_small_owner {
                return None;
            }
            let is_other_maker = match self.side {
                Side::Asset => self.vendors.is_large() || has_namesake(),
                Side::Source => self.vendors.is_known(),
            };
            if is_branded
                || !may_be
                || !self.vendors.is_open()
                    && is_other_maker
                    && !self.vendors.keys().any(|vendor| key.starts_with(vendor))
            {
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
        // "Modicon M340 BMXP342020" is one model of the device, whatever the catalogue has of that name.
        let is_model = self.side == Side::Asset
            && family.is_firmware
            && self.words.last().is_some_and(|word| is_model_number(word));
        let is_for_another = self.words[end..].iter().any(|word| word == "for");
        if found.rest.is_add_on
            || found.rest.has_side_role()
            || is_for_another
            || !is_model && self.is_other_product(end)
        {
            return None;
        }
        // An installer lists a product's parts after its number: "Python 3.12.1 Core Interpreter".
        let follows_number =
            self.words.get(end).is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let has_few_products = !family.vendors.iter().any(|vendor| catalogue::is_large_vendor(vendor));
        let is_huge = family.vendors.iter().any(|vendor| catalogue::is_huge_vendor(vendor));
        let is_distinct = Ordinary::of(&self.words[self.start().min(end - 1)..end]) == Ordinary::Rare;
        found.fit = found.fit.min(match self.side {
            Side::Asset if follows_number || has_few_products && is_distinct => Likeness::Same,
            // What follows an appliance's name describes the box.
            Side::Asset if family.is_firmware && family.is_made_by(&self.vendors) => Likeness::Same,
            Side::Asset if family.is_made_by(&self.vendors) && !is_huge => {
                let is_edition = self.words.last().is_some_and(|last| last == "edition");
                if is_edition || found.rest.role.is_some() { Likeness::Likely } else { Likeness::Related }
            }
            Side::Asset if windows::is_windows(family.id) => return None,
            // "NetWeaver Visual Composer" is a part of NetWeaver, and "NetBackup Primary Server" its server.
            Side::Asset if is_distinct && (family.has_named_parts || found.rest.role.is_some()) => {
                Likeness::Likely
            }
            Side::Asset if is_distinct => Likeness::Related,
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

    pub(super) fn add_alias(&self, product: &mut Product, alias: &Alias, found: &Found) {
        let mut rest = Qualifiers { model: None, ..found.rest.clone() };
        match class(alias.implies) {
            _ if alias.implies.is_empty() => {}
            Some(_) => rest.read(&[alias.implies.to_owned()]),
            None => rest.line = vec![alias.implies.to_owned()],
        }
        if let Some(line) = windows::line_in_name(alias.family.id, self.text)
            .filter(|line| !line.is_empty() || alias.implies.is_empty())
        {
            rest.line = line;
        }
        product.add_family(alias.family, found.fit, &rest, self.side);
        if self.side == Side::Asset {
            product.terms.extend(without_vendor(alias).map(|term| Term {
                fit: term.fit.min(found.fit),
                rest,
                ..term
            }));
        }
    }
}

/// The key of a name that is well known only with its vendor, which a maker's own bulletin leaves out: "Vault".
fn without_vendor(alias: &Alias) -> Option<Term> {
    let name = key(alias.spelling.strip_prefix('~')?);
    let fit = match catalogue::products(&name).count() {
        // An abbreviation, or a word for its kind such as "Firewall".
        _ if name.len() < 5 || !key(alias.family.id).ends_with(&name) => return None,
        0..=3 => Likeness::Likely,
        4..=8 => Likeness::Related,
        _ => return None,
    };
    Some(Term::new(name, Kind::Unbranded, fit))
}
