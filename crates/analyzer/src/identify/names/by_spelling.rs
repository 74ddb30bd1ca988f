//! The keys of a name that is no well-known product's: its own letters, whole and shortened.

use super::likeness::Likeness;
use super::name::Name;
use super::product::{Kind, Product, Side, Term};
use super::qualifier::{Class, Qualifiers, class, is_model_number};
use super::spelling::Ordinary;
use super::{catalogue, family};

/// How many models of one name are read.
const MOST_MODELS: usize = 2;

impl Name<'_> {
    /// Adds the name's own letters: whole, and without each of the words at its end.
    pub(super) fn add_spellings(&self, product: &mut Product) {
        let mut known: Option<Vec<catalogue::Entry>> = None;
        for end in (1..=self.words.len()).rev() {
            let rest = Qualifiers { is_catalogued: known.is_some(), ..self.rest(end) };
            let entries = self.catalogued(end);
            let fit = match rest.has_other_words {
                false => Some(Likeness::Same),
                true => self.partial_fit(end, &rest, entries.as_deref()),
            };
            let Some(fit) = fit else { continue };
            known = known.or(entries.filter(|_| fit > Likeness::Related || self.side == Side::Source));
            self.add_keys(product, end, fit, &rest);
            if known.is_none() && !rest.has_other_words {
                self.add_unbranded(product, end, rest);
            }
        }
        let known = known.into_iter().flatten().chain(self.add_later_name(product));
        let known: Vec<_> = known.filter(|_| self.side == Side::Asset).collect();
        for entry in known.iter().take(3) {
            product.add_id(entry.id());
            // The dictionary's vendor stands in for a publisher that it does not know.
            if !self.vendors.is_known() && known.len() <= 3 {
                product.vendors.add(entry.vendor);
            }
        }
        self.add_abbreviations(product);
        self.add_models(product);
    }

    /// How far the first words of a longer name stand for it, where the others are not mere qualifiers.
    fn partial_fit(
        &self,
        end: usize,
        rest: &Qualifiers,
        entries: Option<&[catalogue::Entry]>,
    ) -> Option<Likeness> {
        let own = &self.words[self.start().min(end - 1)..end];
        if rest.is_add_on || own.len() > 4 || self.keys(end).any(|(_, key)| !family::named(&key).is_empty()) {
            return None;
        }
        if end > self.start() && is_model_number(&self.words[end - 1]) && own.concat().len() > 4 {
            return Some(Likeness::Likely);
        }
        // A vendor's name alone is that of its product only if it has few others.
        let is_vendor = end <= self.start() || self.vendors.has(&own.concat());
        let has_few_products = entries
            .is_some_and(|entries| !entries.iter().any(|entry| catalogue::is_large_vendor(entry.vendor)));
        let is_other =
            rest.is_catalogued || rest.has_side_role() || self.words[end..].iter().any(|word| word == "for");
        match (self.side, Ordinary::of(own)) {
            _ if is_vendor && (!has_few_products || is_other) => None,
            (_, Ordinary::Word) if self.vendors.is_open() => None,
            (_, Ordinary::Word | Ordinary::Phrase) => entries.map(|_| Likeness::Related),
            // Without a vendor, the first word is likely to be one.
            _ if entries.is_none() && self.vendors.is_open() => None,
            (Side::Asset, Ordinary::Rare) if !is_other => {
                Some(if entries.is_some() { Likeness::Same } else { Likeness::Likely })
            }
            (_, Ordinary::Rare) => Some(Likeness::Related),
        }
    }

    fn add_keys(&self, product: &mut Product, end: usize, fit: Likeness, rest: &Qualifiers) {
        let start = self.starts.iter().copied().rfind(|&start| start < end).unwrap_or(0);
        let own = &self.words[start..end];
        let mut add = |key: String, ordinary| {
            if key.contains(char::is_alphabetic) || key.len() > 2 && !key.contains('.') {
                product.add_term(Term {
                    ordinary,
                    rest: rest.clone(),
                    ..Term::new(key, Kind::Spelling, fit)
                });
            }
        };
        // What is left of "Server Pro" is no name, and of "Veeam Agent for Windows" one only with its vendor.
        let qualifiers = Qualifiers::of(own);
        match qualifiers.has_other_words || qualifiers.model.is_some() || end == self.words.len() {
            true => add(own.concat(), Ordinary::of(own)),
            false if qualifiers.has_side_role() => {}
            false => return,
        }
        // "PeopleSoft PeopleTools" is "PeopleSoft Enterprise PeopleTools".
        let plain: Vec<String> = own
            .iter()
            .filter(|word| !matches!(class(word), Some(Class::Edition | Class::Tier)))
            .cloned()
            .collect();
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

    /// "Widgetron" for "Acme Widgetron", where nobody knows Acme.
    fn add_unbranded(&self, product: &mut Product, end: usize, rest: Qualifiers) {
        let own = &self.words[1..end];
        if self.vendors.keys().next().is_none()
            && Ordinary::of(own) == Ordinary::Rare
            && Qualifiers::of(own).has_other_words
        {
            let fit = if self.side == Side::Asset { Likeness::Likely } else { Likeness::Same };
            product.add_term(Term { rest, ..Term::new(own.concat(), Kind::Unbranded, fit) });
        }
    }

    /// A name of the vendor's that ends a longer one: "Virtual LoadMaster", "X440-G2 ExtremeXOS".
    fn add_later_name(&self, product: &mut Product) -> Vec<catalogue::Entry> {
        let is_own = |&start: &usize| !["for", "with", "on"].contains(&self.words[start - 1].as_str());
        for start in
            (self.start() + 1..self.words.len()).take_while(is_own).filter(|_| !self.vendors.is_open())
        {
            let follows_model = is_model_number(&self.words[start - 1]);
            let fit = match self.side {
                Side::Asset if follows_model => Likeness::Same,
                Side::Asset => Likeness::Likely,
                Side::Source => Likeness::Related,
            };
            let names = (start + 1..=self.words.len().min(start + 3)).rev().filter_map(|end| {
                let (words, rest) = (&self.words[start..end], self.rest(end));
                let is_distinct =
                    Ordinary::of(words) <= if follows_model { Ordinary::Phrase } else { Ordinary::Rare };
                let is_name = is_distinct
                    && Qualifiers::of(words).has_other_words
                    && (follows_model || !self.vendors.has(&words.concat()));
                (is_name && !rest.has_other_words && !rest.is_add_on).then(|| (words.concat(), rest))
            });
            let names: Vec<(String, Qualifiers)> = names.collect();
            for (key, rest) in &names {
                if let Some(alias) =
                    family::named(key).iter().find(|alias| alias.family.is_made_by(&self.vendors))
                {
                    product.add_family(
                        alias.family,
                        fit,
                        &Qualifiers { model: None, ..rest.clone() },
                        self.side,
                    );
                    return Vec::new();
                }
            }
            for (key, rest) in names {
                let entries: Vec<_> =
                    catalogue::products(&key).filter(|entry| self.vendors.is(entry.vendor)).collect();
                if follows_model || !entries.is_empty() {
                    let ordinary = Ordinary::of(&self.words[start..]);
                    product.add_term(Term { ordinary, rest, ..Term::new(key, Kind::Spelling, fit) });
                    return entries;
                }
            }
        }
        Vec::new()
    }

    /// A model is the same wherever it stands in a name, and whatever letters follow it: "MX622adhe".
    fn add_models(&self, product: &mut Product) {
        if self.vendors.is_open() {
            return;
        }
        for at in (0..self.words.len()).filter(|&at| is_model_number(&self.words[at])).take(MOST_MODELS) {
            let number = self.words[at].trim_end_matches(char::is_alphabetic);
            let letters = self.words[self.start().min(at)..at].last().filter(|word| class(word).is_none());
            let model = match letters {
                _ if number.starts_with(char::is_alphabetic) => format!("#{number}"),
                Some(letters) => format!("#{letters}{number}"),
                // In "1756-L83E" the number is only that of a family of parts.
                None if number.len() > 3
                    && !self.words.get(at + 1).is_some_and(|next| next.contains(char::is_numeric)) =>
                {
                    format!("#{number}")
                }
                None => continue,
            };
            // A record may name only the series: ROC800 for a ROC809.
            for zeros in ["00", "000"].into_iter().filter(|_| self.side == Side::Asset) {
                let series =
                    model.get(..model.len() - zeros.len()).filter(|start| start.ends_with(char::is_numeric));
                if let Some(start) = series.filter(|_| !model.ends_with(zeros)) {
                    product.add_term(Term::new(format!("{start}{zeros}"), Kind::Model, Likeness::Related));
                }
            }
            product.add_term(Term::new(model, Kind::Model, Likeness::Likely));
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
