//! What a written name stands for, with its lists, subtitles and remarks in brackets.

use super::family::{self, Alias};
use super::likeness::Likeness;
use super::name::Name;
use super::product::{Kind, Product, Side, Term};
use super::qualifier::{Qualifiers, class};
use super::spelling::words;
use super::windows;

/// How many names of a list, and how many remarks, are read.
const MOST_LISTED: usize = 12;

impl Product {
    /// Adds what a name stands for. The vendor, if one is given, must have been added before.
    pub fn add_name(&mut self, name: &str, side: Side) {
        if self.is_kernel(name, side) {
            return self.add_single("Linux kernel", &[], side);
        }
        let (outside, remarks) = without_remarks(name);
        self.add_single(&outside, &remarks, side);
        if let Some(name) = without_description(&outside).filter(|_| side == Side::Source) {
            self.add_single(name, &remarks, side);
        }
        // A plugin's title: "Yoast SEO – Advanced SEO with real-time guidance".
        let title = [" – ", " | ", ": ", " — "]
            .iter()
            .find_map(|mark| outside.split_once(mark))
            .map(|(title, _)| title);
        let listed = listed_names(title.unwrap_or(&outside).split(" for ").next().unwrap_or_default());
        if listed.len() > 1 && !windows::is_one_release(&outside) && !self.is_own_list(&outside) {
            listed.iter().for_each(|name| self.add_single(name, &[], side));
        }
        if let Some(title) = title.filter(|_| !self.is_well_known()) {
            Name::new(title, &[], &mut self.vendors, side).add_spellings(self);
        }
        // A repository is often named for its place in the product: `craftcms/cms`.
        let qualifiers = Qualifiers::of(&words(&outside));
        let is_bare = !qualifiers.has_other_words && qualifiers.model.is_none() && !qualifiers.is_add_on;
        let vendor = self.vendors.keys().next().map(str::to_owned);
        if let Some(vendor) = vendor.filter(|_| is_bare && !self.is_well_known() && !self.vendors.is_large())
        {
            self.add_single(&format!("{vendor} {outside}"), &[], side);
        }
        for remark in &remarks {
            self.add_remark(remark, side);
        }
        // "BIG-IP i5800 (APM)" is that part of BIG-IP, and not the others.
        if side == Side::Asset {
            let wholes: Vec<String> = self
                .terms
                .iter()
                .filter(|term| term.kind == Kind::Parent)
                .map(|term| term.key.clone())
                .collect();
            self.terms.retain(|term| term.kind != Kind::Family || !wholes.contains(&term.key));
            self.ids.retain(|id| !wholes.contains(id));
        }
    }

    /// Whether a bare "Linux" is the kernel. From another vendor it is a distribution, and in a text a platform.
    fn is_kernel(&self, name: &str, side: Side) -> bool {
        let is_unbranded_row = side == Side::Asset && self.vendors.keys().next().is_none();
        name.trim().eq_ignore_ascii_case("linux") && (self.vendors.has("linux") || is_unbranded_row)
    }

    /// Whether what reads as a list is one product of this vendor's: "Backup and Replication".
    fn is_own_list(&self, name: &str) -> bool {
        let name = Name::new(name, &[], &mut self.vendors.clone(), Side::Source);
        name.keys(name.words.len()).any(|(_, key)| !family::named(&key).is_empty())
    }

    pub fn is_well_known(&self) -> bool {
        self.terms.iter().any(|term| term.kind == Kind::Family && !term.is_guess)
    }

    fn add_single(&mut self, text: &str, remarks: &[&str], side: Side) {
        let name = Name::new(text, remarks, &mut self.vendors, side);
        let found = name.find_family();
        if let Some(found) = &found {
            found.aliases.iter().for_each(|alias| name.add_alias(self, alias, found));
        }
        if found.is_none_or(|found| {
            found.is_model
                || found.fit < Likeness::Same
                || found.rest.has_other_words
                || found.rest.model.is_some()
        }) {
            name.add_spellings(self);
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
            None if side == Side::Asset
                || (3..8).contains(&remark.len()) && !remark.contains(char::is_lowercase) =>
            {
                if let Some(vendor) = name.vendors.keys().next() {
                    let key = format!("{vendor}{}", name.words.concat());
                    self.add_term(Term::new(
                        key,
                        Kind::Derived,
                        if side == Side::Asset { Likeness::Likely } else { Likeness::Same },
                    ));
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
            remarks.extend((remarks.len() < MOST_LISTED).then_some(inside.trim()));
        }
        rest = after;
    }
    ((outside + rest).replace('\u{a0}', " "), remarks)
}

/// A name without the word in lower case with which a text says what it is: "the 7-Zip archiver".
fn without_description(name: &str) -> Option<&str> {
    let (own, last) = name.trim_end().rsplit_once(' ')?;
    let is_plain = last.bytes().all(|byte| byte.is_ascii_lowercase()) && class(last).is_none();
    (is_plain && last.len() > 3 && own.contains(char::is_uppercase)).then_some(own)
}

/// The names in "iOS, iPadOS, and macOS". A bare model takes its series from the first: "Archer C7/C9".
fn listed_names(name: &str) -> Vec<String> {
    let parts = name.split([',', '/', '&', ';']).flat_map(|part| part.split(" and ")).map(str::trim);
    let mut parts: Vec<String> =
        parts.filter(|part| !part.is_empty()).take(MOST_LISTED).map(str::to_owned).collect();
    let is_model = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit()) || word.len() < 4 && !word.contains(char::is_lowercase)
    };
    let series = parts.first().and_then(|first| first.rsplit_once(' ')).filter(|(_, last)| is_model(last));
    let series = series.map(|(series, _)| series.to_owned());
    for part in parts.iter_mut().skip(1) {
        if let Some(series) = series.as_ref().filter(|_| part.split(' ').next().is_some_and(is_model)) {
            *part = format!("{series} {part}");
        }
    }
    parts.retain(|part| {
        let qualifiers = Qualifiers::of(&words(part));
        qualifiers.has_other_words || qualifiers.model.is_some() || !qualifiers.platforms.is_empty()
    });
    parts
}
