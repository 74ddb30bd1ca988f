//! Weighs whether one place that spells a product's name really speaks of that product.

use super::bystander::{is_bystander, is_other_package};
use super::sighting::{Candidate, Scene, Sighting};
use super::vocabulary::{ADD_ONS, FLAWS, HOSTS, is_flaw_talk, is_name_like, is_proper};
use crate::identify::names::{EDITIONS, Form, KINDS, Product, key_of, known, vendor_key};
use crate::matching::exposure::system;
use crate::read::range::LABELS;
use crate::read::text::{Text, Words};

static PLACE_WORDS: Words = Words::new("in of affects affect affecting impacts impacting within");
static ARTICLES: Words = Words::new("the ` \" ' some certain package repository github popular");
static COPULAS: Words = Words::new("is has contains allows provides suffers patches fixes");
/// Words that show the word before them to be a noun in its own right, as the "edge" of "edge devices" is not.
static AFTER_NOUN: Words = Words::new("is was has allows allowed lets can could may that which");
/// Editions that may have version numbers of their own.
static VARIANTS: Words = Words::new("esr pro premium lite free plus cloud");
static AFTER_VENDOR: Words = Words::new("s ' ’ / - . :");

/// One product that a candidate may be.
pub(super) struct Spot<'a> {
    scene: &'a Scene<'a>,
    text: &'a Text<'a>,
    candidate: &'a Candidate<'a>,
    place: usize,
    product: &'a Product,
    form: Form,
    /// Where the vendor starts, if it stands before the name, or else the name.
    start: usize,
    /// After the words that go on with the name.
    end: usize,
    /// Whether those words may make it another product.
    is_extended: bool,
}

impl<'a> Spot<'a> {
    /// `None` if the name goes on, and so becomes that of another product.
    pub fn new(scene: &'a Scene<'a>, candidate: &'a Candidate<'a>, place: usize, form: Form) -> Option<Self> {
        let (text, product) = (scene.text, scene.inventory.product(place));
        let (start, end) = (candidate.tokens.start, candidate.tokens.end);
        // A text about Windows 11 is not about the Windows that Windows 10 is one of.
        if form == Form::Wider && text.word(end).parse::<u32>().is_ok() {
            return None;
        }
        let mut spot = Self { scene, text, candidate, place, product, form, start, end, is_extended: false };
        spot.start = spot.vendor_start().unwrap_or(start);
        (spot.end, spot.is_extended) = spot.extension()?;
        Some(spot)
    }

    pub fn sighting(&self) -> Option<Sighting> {
        let (text, name, whole) = (self.text, &self.candidate.tokens, self.start..self.end);
        if is_bystander(text, name, &whole, self.has_versions())
            || is_other_package(text, name, &whole, self.product)
        {
            return None;
        }
        let is_ambiguous = self.candidate.is_common
            || self.form != Form::Whole && self.product.is_others_name(&self.candidate.key);
        let is_ours = match self.stranger() {
            _ if self.start < name.start => true,
            _ if is_ambiguous && !self.is_used_as_name() => return None,
            Some(stranger) if is_ambiguous => self.is_common_name_ours_after(stranger)?,
            Some(stranger) => self.is_rare_name_ours_after(stranger)?,
            None => true,
        };
        let is_namesake = self.product.is_namesake_library()
            && !self.product.ecosystem.as_deref().is_some_and(|ours| self.scene.ecosystems.contains(ours));
        Some(Sighting {
            tokens: self.start..name.end,
            product: self.place,
            is_sure: is_ours && self.form != Form::Wider && !self.is_extended && !is_namesake,
            is_subject: self.is_placed(self.start)
                || self.is_first()
                || (self.end..self.end + 3)
                    .take_while(|&at| text.is_word(at))
                    .any(|at| FLAWS.has(text.word(at))),
            end: self.end,
        })
    }

    fn has_versions(&self) -> bool {
        (self.scene.has_versions)(self.end)
    }

    fn is_single(&self) -> bool {
        self.candidate.tokens.len() == 1 && !self.text.word(self.candidate.tokens.start).contains('-')
    }

    fn is_well_known(&self) -> bool {
        self.product.family.is_some_and(|family| family.names.contains(&self.candidate.key.as_str()))
    }

    fn is_first(&self) -> bool {
        self.text.skip_back(self.start, &ARTICLES) == self.text.sentence(self.start).start
    }

    /// Whether "in" or "affects" leads up to a token.
    fn is_placed(&self, at: usize) -> bool {
        PLACE_WORDS.has(self.text.back(self.text.skip_back(at, &ARTICLES), 1))
    }

    /// Whether the sentence gives every word a capital, so that a capital shows nothing.
    fn is_in_headline(&self) -> bool {
        let text = self.text;
        let mut long =
            text.sentence(self.start).take(30).filter(|&at| text.is_word(at) && text.word(at).len() > 4);
        long.clone().count() >= 3 && long.all(|at| text.has_capital(at)) && !self.has_versions()
    }

    /// Whether a name of everyday words is set apart enough to be meant as a name.
    fn is_used_as_name(&self) -> bool {
        let (text, name, key) = (self.text, &self.candidate.tokens, &self.candidate.key);
        let is_capital = text.has_capital(name.start);
        let stands_out = is_capital && !self.is_first() && !self.is_in_headline();
        let is_defined =
            self.is_first() && COPULAS.has(text.word(self.end)) && (is_capital || name.start == 0);
        let is_pointed_at = self.has_versions() || is_defined || self.is_pointed_at();
        let vendors = || self.product.vendors.iter().filter(|&vendor| vendor != key);
        let has_vendor = vendors()
            .any(|vendor| self.scene.vocabulary.contains(vendor.as_str()) || vendor.starts_with(key));
        match self.form {
            _ if self.is_well_known() => is_pointed_at || stands_out,
            _ if has_vendor && (is_pointed_at || stands_out) => true,
            Form::Whole if self.is_single() => {
                let needs_no_vendor = self.has_versions()
                    || is_defined
                    || ADD_ONS.has(text.word(name.end))
                    || vendors().next().is_none();
                is_pointed_at && needs_no_vendor && !self.is_extended
            }
            Form::Whole => {
                let is_title = is_capital
                    && text.has_capital(name.end - 1)
                    && (name.len() > 2 || !self.is_in_headline());
                is_pointed_at || stands_out || is_title || name.len() == 1
            }
            Form::Short | Form::Wider => {
                is_pointed_at && is_capital && self.candidate.is_common && !self.is_single()
            }
        }
    }

    /// "a flaw in Zoom", "a Zoom flaw", "the Zoom app", or a mark from the span head.
    fn is_pointed_at(&self) -> bool {
        let (text, name) = (self.text, &self.candidate.tokens);
        let lead_in = text.skip_back(self.start, &ARTICLES);
        let follows_flaw = self.is_placed(self.start) && is_flaw_talk(text.back(lead_in, 2));
        if !text.has_capital(name.start) {
            return follows_flaw
                && self.is_well_known()
                && lead_in == self.start
                && (!text.is_word(name.end) || AFTER_NOUN.has(text.word(name.end)));
        }
        let has_subtitle = self.is_first() && text.word(name.end) == "–";
        follows_flaw
            || FLAWS.has(text.word(self.end))
            || KINDS.has(text.word(self.end - 1))
            || has_subtitle
            || (self.scene.is_marked)(name.start)
    }

    /// The word before the name, if that may be another vendor or the start of a longer name.
    fn stranger(&self) -> Option<usize> {
        let text = self.text;
        let at = self
            .start
            .checked_sub(1)
            .filter(|&at| !text.starts_line(self.start) && is_name_like(text, at))?;
        let is_vendor = || !known::is_everyday(text.word(at)) && known::is_large_vendor(text.word(at));
        (!self.is_in_headline() || is_vendor()).then_some(at)
    }

    fn is_sold_by(&self, maker: &str) -> bool {
        known::makers(&self.candidate.key).any(|known| known == maker)
    }

    /// Whether "HTTP Server" is surely ours after a word that is not our vendor. `None` if it surely is not.
    fn is_common_name_ours_after(&self, stranger: usize) -> Option<bool> {
        let maker = vendor_key(self.text.raw(stranger));
        let (is_its_maker, is_vendor) = (self.is_sold_by(&maker), known::is_large_vendor(&maker));
        match (self.product.vendors.is_empty(), self.is_single()) {
            (true, _) if is_its_maker => Some(true),
            (true, false) => Some(is_vendor || self.is_placed(stranger)),
            (false, false) if !is_its_maker && !is_vendor && self.has_versions() => Some(false),
            _ => None,
        }
    }

    /// As for a common name, where the name is a rare one. The Git of "Jenkins Git Plugin" is not Git.
    fn is_rare_name_ours_after(&self, stranger: usize) -> Option<bool> {
        let next = self.text.word(self.candidate.tokens.end);
        let is_add_on = self.product.family.is_some() && ADD_ONS.has(next) && next != "library";
        let is_rivals = self.is_sold_by(&vendor_key(self.text.raw(stranger)))
            && known::makers(&self.candidate.key).any(|maker| self.product.is_made_by(maker));
        (!is_add_on).then_some(!is_rivals)
    }

    fn vendor_start(&self) -> Option<usize> {
        let (text, vendors) = (self.text, &self.product.vendors);
        let end = text.skip_back(self.start, &AFTER_VENDOR);
        if vendors.is_empty() || text.word(end) == "." && text.sentence(self.start).start > end {
            return None;
        }
        (end.saturating_sub(4)..end).rev().filter(|&start| text.is_word(start)).find(|&start| {
            let key = key_of(text, start..end);
            let opens_vendor = match end - start {
                1 => self.product.is_made_by(&key),
                _ => vendors.iter().any(|vendor| vendor.starts_with(&key)),
            };
            opens_vendor && is_name_like(text, start)
                || vendors.contains(&vendor_key(text.slice(&(start..end))))
        })
    }

    /// The end of the words that go on with the name, and whether they may make it another product.
    /// `None` if they surely do.
    fn extension(&self) -> Option<(usize, bool)> {
        let (text, name) = (self.text, &self.candidate.tokens);
        let is_generic = |at: usize| {
            let word = text.word(at);
            let is_vendor = self.product.vendors.iter().any(|vendor| vendor == word);
            (KINDS.has(word) || EDITIONS.has(word) || is_vendor || word == "wordpress") && !LABELS.has(word)
        };
        let goes_on = |&at: &usize| !text.starts_line(at) && (is_proper(text, at) || is_generic(at));
        let end = name.end + (name.end..name.end + 6).take_while(goes_on).count();
        let Some(first_own) = (name.end..end).find(|&at| !is_generic(at)) else {
            return Some((self.past_subtitle(end).unwrap_or(end), false));
        };
        let is_other = |longer: usize| {
            let key = key_of(text, name.start..longer);
            let owners = self.scene.inventory.named(&key);
            let is_known = known::is_product(&key) || owners.iter().any(|&(_, form)| form == Form::Whole);
            is_known && owners.iter().all(|&(place, _)| place != self.place)
        };
        let is_other_product = (first_own..end).any(|at| ADD_ONS.has(text.word(at)) || is_other(at + 1));
        // "Windows Installer" is a part of Windows, whereas IOS XE is no part of iOS.
        let is_system_part = system(&self.candidate.key).is_some_and(|system| system != "ios")
            && !(self.scene.has_versions)(end);
        (!is_other_product || is_system_part || VARIANTS.has(text.word(first_own))).then_some((end, true))
    }

    /// The end of the subtitle in "Foo – Forms and Surveys plugin before 1.2", if versions follow it.
    fn past_subtitle(&self, dash: usize) -> Option<usize> {
        let text = self.text;
        if !matches!(text.word(dash), "–" | "—") || HOSTS.has(text.back(dash, 1)) {
            return None;
        }
        let is_title = |&at: &usize| {
            text.has_capital(at) || matches!(text.word(at), "," | "&" | "and" | "for" | "by" | "with")
        };
        (dash + 1..dash + 24)
            .take_while(is_title)
            .map(|at| at + 1)
            .find(|&end| (self.scene.has_versions)(end))
    }
}
