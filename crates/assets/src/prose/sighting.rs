//! Finds an inventory's names in a text, and weighs whether each place really speaks of that product.

use std::ops::Range;

use super::vocabulary::{FLAWS, HOSTS, is_flaw_talk, is_lead, is_name_like, is_proper};
use crate::Inventory;
use crate::exposure::system;
use crate::names::{EDITIONS, Form, KINDS, Product, for_each_run, key_of, known, vendor_key, words};
use crate::range::LABELS;
use crate::text::{Text, Words};

/// What is added to another product.
static ADD_ONS: Words = Words::new(
    "plugin plugins plug-in theme themes extension extensions add-on addon add-ons addons module modules package packages \
     library libraries gem crate binding bindings client wrapper connector integration driver sdk cli",
);
static REMEDIES: Words = Words::new(
    "patch patches update updates fix fixes hotfix hotfixes advisory advisories bulletin poc release releases \
     mitigation mitigations workaround alert warning attack attacks except",
);
static PLACE_WORDS: Words = Words::new("in of affects affect affecting impacts impacting within");
static ARTICLES: Words = Words::new("the ` \" ' some certain package repository github popular");
static COPULAS: Words = Words::new("is has contains allows provides suffers patches fixes");

/// A place where a product of the inventory is named.
#[derive(Debug)]
pub(super) struct Sighting {
    /// Its tokens, with the vendor's if that stands before it.
    pub tokens: Range<usize>,
    /// The product's place in the inventory.
    pub product: usize,
    /// False where this may be an edition with numbers of its own, or a related product.
    pub is_sure: bool,
    /// Whether it stands where a sentence names what is flawed: first, after "in", or before "flaw".
    pub is_subject: bool,
    /// After the words that go on with its name.
    pub end: usize,
}

/// A run of tokens that spells one of the inventory's names.
pub(super) struct Candidate<'a> {
    pub tokens: Range<usize>,
    key: String,
    products: &'a [(usize, Form)],
    /// Whether all its words are everyday ones.
    is_common: bool,
}

impl Candidate<'_> {
    /// Whether it is written as a name, so that a number in it is no version.
    pub fn looks_like_name(&self, text: &Text<'_>) -> bool {
        let is_whole = self.products.iter().any(|&(_, form)| form == Form::Whole);
        is_whole && (!self.is_common || text.has_capital(self.tokens.start))
    }
}

pub(super) fn candidates<'a>(text: &Text<'_>, inventory: &'a Inventory) -> Vec<Candidate<'a>> {
    let mut found = Vec::new();
    if inventory.assets().is_empty() {
        return found;
    }
    for_each_run(text, |tokens, key| {
        let products = inventory.named(key);
        let is_path = text.back(tokens.start, 1) == "/"
            && text.is_glued(tokens.start)
            && !text.is_glued(tokens.start - 1);
        if !products.is_empty() && !is_path {
            let is_plain = |at: usize| !text.is_word(at) || text.word(at).split('-').all(known::is_everyday);
            let is_common = tokens.clone().all(is_plain) || key.len() < 4 && !key.contains(char::is_numeric);
            found.push(Candidate { tokens, key: key.to_owned(), products, is_common });
        }
    });
    found
}

/// What is known of a text when its names are weighed.
pub(super) struct Scene<'a> {
    pub text: &'a Text<'a>,
    pub inventory: &'a Inventory,
    /// Whether a version phrase claims the name that ends at this token.
    pub has_versions: &'a dyn Fn(usize) -> bool,
    /// Whether the span head marked this token as a product.
    pub is_marked: &'a dyn Fn(usize) -> bool,
    /// The text's distinct words.
    pub vocabulary: &'a foldhash::HashSet<&'a str>,
}

impl Scene<'_> {
    pub fn sightings(&self, candidates: &[Candidate<'_>]) -> Vec<Sighting> {
        let mut sightings: Vec<Sighting> = Vec::new();
        let mut title = 0..0;
        for same_start in candidates.chunk_by(|left, right| left.tokens.start == right.tokens.start) {
            for candidate in same_start.iter().rev() {
                // A name inside a longer one of ours, and not at its end, is only a word of that.
                if candidate.tokens.start > title.start && candidate.tokens.end + 1 < title.end {
                    continue;
                }
                for &(product, form) in candidate.products {
                    let sighting = self.weigh(candidate, product, form);
                    if sighting.is_some() && form == Form::Whole && candidate.tokens.end > title.end + 2 {
                        title = candidate.tokens.clone();
                    }
                    sightings.extend(sighting);
                }
            }
        }
        // Of overlapping sightings of one product, the surest and then the longest stays.
        sightings.sort_by_key(|sighting| (sighting.product, sighting.tokens.start));
        sightings.dedup_by(|later, kept| {
            let overlaps = later.product == kept.product && later.tokens.start < kept.tokens.end;
            if overlaps && (later.is_sure, later.tokens.end) > (kept.is_sure, kept.tokens.end) {
                std::mem::swap(later, kept);
            }
            overlaps
        });
        sightings.sort_by_key(|sighting| sighting.tokens.start);
        sightings
    }

    fn weigh(&self, candidate: &Candidate<'_>, place: usize, form: Form) -> Option<Sighting> {
        let (text, product) = (self.text, self.inventory.product(place));
        let name = &candidate.tokens;
        let start = self.vendor_start(name.start, product);
        let by_vendor = start < name.start;
        let (end, is_extended) = self.extension(candidate, product)?;
        let has_versions = (self.has_versions)(end);
        if self.is_bystander(start, name, end) || self.is_other_package(product, candidate, start, end) {
            return None;
        }
        let lead_in = text.skip_back(start, &ARTICLES);
        let is_placed = PLACE_WORDS.has(text.back(lead_in, 1));
        let is_first = lead_in == text.sentence(start).start;
        let before_flaw = FLAWS.has(text.word(end));
        let mut is_sure = form != Form::Wider && !is_extended;

        let stranger = Some(start.wrapping_sub(1)).filter(|&at| {
            !by_vendor && !text.starts_line(start) && is_name_like(text, at) && !self.is_headline(at)
        });
        let is_ambiguous =
            candidate.is_common || form != Form::Whole && product.is_others_name(&candidate.key);
        if is_ambiguous && !by_vendor {
            let is_single = name.len() == 1 && !text.word(name.start).contains('-');
            let has_vendor = product.vendors.iter().any(|vendor| {
                *vendor != candidate.key
                    && (self.vocabulary.contains(vendor.as_str()) || vendor.starts_with(&candidate.key))
            });
            let is_known =
                product.family.is_some_and(|family| family.names.contains(&candidate.key.as_str()));
            let is_capital = text.has_capital(name.start);
            let stands_out = is_capital && !is_first && !self.is_headline(name.start);
            let is_defined =
                is_first && is_capital && COPULAS.has(text.word(end)) || start == 0 && text.word(end) == "is";
            let after_flaw = is_placed
                && is_flaw_talk(text.back(lead_in, 2))
                && (is_capital || is_known && !text.is_word(end + 1) || is_known && lead_in == start);
            let is_pointed_at = has_versions
                || after_flaw
                || is_defined
                || is_capital
                    && (before_flaw
                        || KINDS.has(text.word(end - 1))
                        || is_first && text.word(name.end) == "–"
                        || (self.is_marked)(name.start));
            let is_named = match form {
                _ if is_known => is_pointed_at || stands_out,
                Form::Whole if is_single => {
                    is_pointed_at
                        && (has_versions
                            || has_vendor
                            || product.vendors.is_empty()
                            || is_defined
                            || ADD_ONS.has(text.word(name.end)))
                        || stands_out && has_vendor
                }
                Form::Whole => {
                    is_pointed_at
                        || stands_out
                        || name.len() == 1
                        || is_capital
                            && text.has_capital(name.end - 1)
                            && (name.len() > 2 || !self.is_headline(name.start))
                }
                Form::Short | Form::Wider => {
                    is_pointed_at && (has_vendor || !is_single && candidate.is_common && is_capital)
                        || stands_out && has_vendor
                }
            };
            if !is_named || is_single && is_extended && !has_vendor && !is_known {
                return None;
            }
            if let Some(stranger) = stranger {
                let maker = vendor_key(text.raw(stranger));
                let is_its_maker = known::makers(&candidate.key).any(|known| known == maker);
                match (product.vendors.is_empty(), is_single) {
                    (true, _) if is_its_maker => {}
                    (true, false) => is_sure &= known::is_large_vendor(&maker) || self.is_placed(stranger),
                    (false, false) if !is_its_maker && !known::is_large_vendor(&maker) && has_versions => {
                        is_sure = false
                    }
                    _ if is_known && !is_its_maker && !has_versions && product.vendors.is_empty() => {
                        is_sure = false
                    }
                    _ => return None,
                }
            }
        } else if let Some(stranger) = stranger {
            // "Cisco IOS" is not Apple's, and "Git" in "Jenkins Git Plugin" is not Git.
            let maker = vendor_key(text.raw(stranger));
            let is_rivals =
                !product.vendors.is_empty() && known::makers(&candidate.key).any(|known| known == maker);
            let is_rivals = is_rivals && known::makers(&candidate.key).any(|known| product.is_made_by(known));
            let is_add_on = product.family.is_some()
                && ADD_ONS.has(text.word(name.end))
                && text.word(name.end) != "library";
            if is_add_on {
                return None;
            }
            is_sure &= !is_rivals;
        }
        is_sure &= !product.is_namesake_library() || self.names_ecosystem(product);
        Some(Sighting {
            tokens: start..name.end,
            product: place,
            is_sure,
            is_subject: is_placed || is_first || before_flaw,
            end,
        })
    }

    fn is_placed(&self, at: usize) -> bool {
        PLACE_WORDS.has(self.text.back(self.text.skip_back(at, &ARTICLES), 1))
    }

    /// Whether the sentence gives every word a capital, so that a capital shows nothing.
    fn is_headline(&self, at: usize) -> bool {
        let sentence = self.text.sentence(at);
        let long = sentence.take(30).filter(|&at| self.text.is_word(at) && self.text.word(at).len() > 4);
        let (capitals, all) = long
            .fold((0, 0), |(capitals, all), at| (capitals + usize::from(self.text.has_capital(at)), all + 1));
        all >= 3 && capitals == all && !(self.has_versions)(at + 2)
    }

    /// Where the product's vendor starts, if it stands before the name. Otherwise the name's own start.
    fn vendor_start(&self, name: usize, product: &Product) -> usize {
        let text = self.text;
        let end = name
            - (1..=2)
                .take_while(|&steps| {
                    matches!(text.back(name, steps), "s" | "'" | "’" | "/" | "-" | "." | ":")
                })
                .count();
        let is_vendor = |&start: &usize| {
            text.is_word(start) && product.vendors.contains(&vendor_key(text.slice(&(start..end))))
        };
        let opens_vendor = |&start: &usize| {
            let key = key_of(text, start..end);
            is_name_like(text, start)
                && product.is_made_by(&key)
                && (start + 1 == end || product.vendors.iter().any(|vendor| vendor.starts_with(&key)))
        };
        let mut starts = (end.saturating_sub(4)..end)
            .rev()
            .take_while(|&at| text.sentence_number(at) + 1 >= text.sentence_number(name));
        if text.word(end) == "." && text.sentence_number(end) < text.sentence_number(name) {
            return name;
        }
        starts.find(|start| is_vendor(start) || opens_vendor(start)).unwrap_or(name)
    }

    /// The end of the capitalised words that go on with a name, and whether they may make it another product.
    /// `None` if they surely do.
    fn extension(&self, candidate: &Candidate<'_>, product: &Product) -> Option<(usize, bool)> {
        let (text, name) = (self.text, &candidate.tokens);
        let is_generic = |at: usize| {
            let word = text.word(at);
            let is_vendor = product.vendors.iter().any(|vendor| vendor == word);
            KINDS.has(word) || EDITIONS.has(word) || LABELS.has(word) || is_vendor || word == "wordpress"
        };
        let goes_on = |&at: &usize| {
            !text.starts_line(at) && (is_proper(text, at) || is_generic(at) && !LABELS.has(text.word(at)))
        };
        let end = (name.end..name.end + 6).take_while(goes_on).last().map_or(name.end, |last| last + 1);
        let Some(first_own) = (name.end..end).find(|&at| !is_generic(at)) else {
            return Some((self.past_subtitle(end).unwrap_or(end), false));
        };

        let is_other = |longer: usize| {
            let key = key_of(text, name.start..longer);
            let owners = self.inventory.named(&key);
            let is_ours =
                owners.iter().any(|&(place, _)| std::ptr::eq(self.inventory.product(place), product));
            !is_ours && (known::is_product(&key) || owners.iter().any(|&(_, form)| form == Form::Whole))
        };
        let is_variant =
            matches!(text.word(first_own), "esr" | "pro" | "premium" | "lite" | "free" | "plus" | "cloud");
        let is_add_on = (first_own..end).any(|at| ADD_ONS.has(text.word(at))) && !is_variant;
        let is_platform_part = system(&candidate.key).is_some() && !(self.has_versions)(end);
        let is_other_product = is_add_on || !is_variant && (first_own + 1..=end).any(is_other);
        (!is_other_product || is_platform_part).then_some((end, true))
    }

    /// The end of the subtitle in "Foo – Forms and Surveys plugin before 1.2", if versions follow it.
    fn past_subtitle(&self, dash: usize) -> Option<usize> {
        let text = self.text;
        let is_title = |&at: &usize| {
            text.has_capital(at) || matches!(text.word(at), "," | "&" | "and" | "for" | "by" | "with")
        };
        let last = (dash + 1..dash + 24).take_while(is_title).find(|&at| (self.has_versions)(at + 1))?;
        (matches!(text.word(dash), "–" | "—") && !HOSTS.has(text.back(dash, 1))).then_some(last + 1)
    }

    /// Whether the name only says what the flawed thing is for, runs on, or is built with.
    fn is_bystander(&self, start: usize, name: &Range<usize>, end: usize) -> bool {
        let text = self.text;
        let key = key_of(text, name.clone());
        let mut lead_in = start - usize::from(text.back(start, 1) == "the");
        // In "on Windows and Linux" the second name shares the first one's word.
        while matches!(text.back(lead_in, 1), "and" | "or" | "," | "/")
            && system(&key).is_some()
            && start - lead_in < 12
        {
            lead_in -= 1 + usize::from(system(text.back(lead_in, 2)).is_some());
        }
        let (word, earlier) = (text.back(lead_in, 1), text.back(lead_in, 2));
        let is_target = REMEDIES.has(earlier) || FLAWS.has(earlier) || FLAWS.has(text.word(end));
        let is_host = HOSTS.has(&key);
        let has_versions = (self.has_versions)(end);
        let by_lead_in = match word {
            "for" => !is_target && (is_host || ADD_ONS.has(earlier) || is_lead(earlier) || !has_versions),
            "on" | "under" => {
                !is_target && (system(&key).is_some() || matches!(earlier, "based" | "built" | "depends"))
            }
            "using" | "via" | "like" | "uses" | "with" | "as" => {
                !is_target && !has_versions && earlier != "issue"
            }
            "in" => matches!(earlier, "written" | "implemented" | "developed"),
            "a" | "an" | "crafted" | "malicious" => {
                !has_versions && !(end..end + 4).any(|at| is_flaw_talk(text.word(at)))
            }
            _ => false,
        };
        let has_own_host = text.word(name.end + 1) == "for" && HOSTS.has(text.word(name.end + 2))
            || word == "the" && matches!(key.as_str(), "woocommerce" | "elementor");
        by_lead_in
            || is_host && ADD_ONS.has(text.word(name.end)) && text.word(name.end) != "client" && !has_own_host
    }

    /// Whether the text speaks of a package of another ecosystem, or of a server where ours is its client library.
    fn is_other_package(
        &self,
        product: &Product,
        candidate: &Candidate<'_>,
        start: usize,
        end: usize,
    ) -> bool {
        let text = self.text;
        let near = start.saturating_sub(3)..end + 4;
        let says_package = near.clone().any(|at| ADD_ONS.has(text.word(at)));
        let others =
            near.filter(|at| !candidate.tokens.contains(at)).filter_map(|at| ecosystem(text.word(at)));
        let named: Vec<&str> = others.filter(|_| says_package).collect();
        match (product.ecosystem.as_deref().filter(|_| product.is_library()), product.family) {
            (Some(ours), _) if !named.is_empty() => !named.contains(&ours),
            (Some(_), _) => product.is_namesake_library() && text.word(candidate.tokens.end) == "server",
            (None, Some(family)) => !named.is_empty() && !named.iter().any(|theirs| family.ships_in(theirs)),
            (None, None) => false,
        }
    }

    fn names_ecosystem(&self, product: &Product) -> bool {
        self.vocabulary
            .iter()
            .flat_map(|word| words(word))
            .any(|word| ecosystem(word).is_some_and(|named| Some(named) == product.ecosystem.as_deref()))
    }
}

/// The package URL type that a word points to.
fn ecosystem(word: &str) -> Option<&'static str> {
    Some(match word {
        "npm" | "node" | "node.js" | "nodejs" | "javascript" => "npm",
        "pypi" | "python" | "pip" => "pypi",
        "gem" | "ruby" | "rubygems" => "gem",
        "crate" | "rust" => "cargo",
        "maven" | "java" => "maven",
        "golang" => "golang",
        "nuget" => "nuget",
        "packagist" | "php" => "composer",
        _ => return None,
    })
}
