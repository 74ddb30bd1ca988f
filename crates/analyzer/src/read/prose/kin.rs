//! A text may accuse a product by its name, and give its versions under another: a short form, a part or a model.

use std::collections::BTreeMap;

use super::groups::Group;
use super::roles::Cues;
use super::statements::Said;
use super::text::class::*;
use crate::identify::names::catalogue::is_everyday;
use crate::identify::names::spelling::words;

/// A text that gives the versions of more products than this is a list, in which each name stands for itself.
const MOST_VERSIONED: usize = 12;

/// Gives the products that are accused and have no versions those of their kin. They clear an asset only where
/// the other name can be nothing else.
pub(super) fn share_versions(
    cues: &Cues<'_>,
    groups: &[Group],
    accused: &BTreeMap<usize, usize>,
    said: &mut BTreeMap<usize, Vec<Said>>,
) {
    let is_numbered = |said: &Said| said.statement.versions.ends().any(|version| version.contains('.'));
    let versioned = said.iter().filter(|(_, said)| said.iter().any(is_numbered));
    let versioned: Vec<Named> = versioned.map(|(&product, _)| Named::new(cues, product)).collect();
    if versioned.len() > MOST_VERSIONED {
        return;
    }
    for product in subjects(cues, groups, accused, &versioned) {
        if said.contains_key(&product.index) {
            continue;
        }
        let Some((kin, is_same)) = product.kin(&versioned) else { continue };
        let mut shared: Vec<Said> =
            said[&kin.index].iter().filter(|said| is_numbered(said)).cloned().collect();
        shared.iter_mut().for_each(|said| said.statement.tentative |= !is_same);
        said.insert(product.index, shared);
    }
}

/// The products that may lack their versions: the accused ones, or else the only known one that a text names.
fn subjects(
    cues: &Cues<'_>,
    groups: &[Group],
    accused: &BTreeMap<usize, usize>,
    versioned: &[Named],
) -> Vec<Named> {
    let products = &cues.names.products;
    let is_real = |&product: &usize| !products[product].is_vendor && !products[product].is_plain;
    let mut subjects: Vec<usize> = accused.keys().copied().filter(is_real).take(MOST_VERSIONED).collect();
    if !versioned.is_empty()
        && versioned.iter().all(Named::is_mere_word)
        && !subjects.iter().any(|&it| products[it].is_known)
    {
        let named = groups.iter().flat_map(|group| &group.products).copied();
        let mut known = named.filter(|product| is_real(product) && products[*product].is_known);
        subjects.extend(known.next().filter(|&first| known.all(|other| other == first)));
    }
    // The versions in a text about Jenkins' plugins are not Jenkins'.
    let has_add_ons = cues.text.has(&(0..cues.text.len()), ADD_ON);
    let subjects = subjects.into_iter().map(|product| Named::new(cues, product));
    subjects.filter(|product| !(product.is_system || product.is_host && has_add_ons)).collect()
}

/// A product, as far as its name tells of its kin.
struct Named {
    index: usize,
    words: Vec<String>,
    is_known: bool,
    is_titled: bool,
    is_host: bool,
    is_system: bool,
    is_add_on: bool,
}

impl Named {
    fn new(cues: &Cues<'_>, index: usize) -> Self {
        let (text, product) = (cues.text, &cues.names.products[index]);
        let places = || cues.names.names.iter().filter(|name| name.product == index).map(|name| &name.tokens);
        Self {
            index,
            words: product.name.names.first().map_or(Vec::new(), |name| words(name)),
            is_known: product.is_known,
            is_titled: places().any(|tokens| tokens.start < text.sentences[0].end),
            is_host: places().any(|tokens| text.has(tokens, HOST)),
            is_system: places().any(|tokens| text.has(tokens, SYSTEM)),
            is_add_on: places().any(|tokens| text.has(tokens, ADD_ON)),
        }
    }

    /// Whether it is one everyday word, such as a field's label, and so hardly a product.
    fn is_mere_word(&self) -> bool {
        !self.is_known && matches!(&self.words[..], [word] if is_everyday(word))
    }

    /// The product whose versions are likely to be this one's, and whether it is surely the same.
    fn kin<'a>(&self, versioned: &'a [Self]) -> Option<(&'a Self, bool)> {
        let only = |is_kin: &dyn Fn(&Self) -> bool| {
            let mut all = versioned.iter().filter(|other| is_kin(other));
            all.next().filter(|_| all.next().is_none())
        };
        if versioned.iter().any(|other| other.is_short_for(self) || other.words.ends_with(&self.words)) {
            let short =
                only(&|other| other.is_short_for(self)).filter(|other| !other.is_known || self.is_titled)?;
            return Some((short, !short.is_known));
        }
        let is_stranger = |other: &Self| other.is_known || other.is_add_on && !self.is_add_on;
        let part = only(&|other| !is_stranger(other) && other.words.starts_with(&self.words));
        match (part, versioned) {
            (Some(part), _) => Some((part, false)),
            _ if versioned.iter().all(Self::is_mere_word) && self.is_known => {
                only(&|_| true).map(|word| (word, true))
            }
            (None, [other]) if !is_stranger(other) && (self.is_titled || self.is_known) => {
                Some((other, false))
            }
            (None, _) => None,
        }
    }

    /// "Flash" and "Player" are short for "Flash Player", and "WHD" for "SolarWinds Web Help Desk".
    fn is_short_for(&self, other: &Self) -> bool {
        let initials: String = other.words.iter().filter_map(|word| word.chars().next()).collect();
        let is_run =
            !self.words.is_empty() && other.words.windows(self.words.len()).any(|run| run == self.words);
        is_run || matches!(&self.words[..], [word] if word.len() > 2 && initials.ends_with(word))
    }
}
