//! How likely a text is to report the same event as each earlier one.
//!
//! Texts pass through a window in the order of their dates, and each is judged by the window alone. The result is
//! thus the same in whatever order they were collected.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::pair::Pair;
use super::terms::{Usage, is_common, terms};
use crate::store::DAY;
use crate::store::grouping::Lead;

/// How many earlier texts tell which terms are rare, and which are names.
pub(super) const WINDOW: usize = 5000;
const MOST_DAYS_APART: i64 = 21;
/// Only the texts that share the most rare names are compared in full.
const COMPARED: usize = 20;
/// Only the latest texts with a term are looked up, which bounds the time for one text.
const MOST_POSTINGS: usize = 300;
/// Less likely pairs are not stored.
const LEAST_PERCENT: u32 = 5;
/// Stands in for texts not seen yet, so that a new desk does not take every shared term for a common one.
const PRIOR_TEXTS: f32 = 200.0;
const TITLE_WEIGHT: f32 = 2.0;
const MOST_RARITY_OF_COMMON_WORDS: f32 = 0.3;
/// Two items of one outlet whose texts share this much are filled-in copies of a form.
const TEMPLATE_SHARE: f32 = 0.6;

struct Text {
    document: i64,
    source: i64,
    /// Who wrote it: its source and its site, since one feed can gather many. A post has none.
    outlet: Option<(i64, Option<String>)>,
    published: i64,
    /// Its address, unless that is a home page.
    address: Option<String>,
    /// Sorted by term.
    terms: Vec<(String, Usage)>,
}

impl Text {
    /// The place of a term among its own.
    fn find(&self, term: &String) -> Option<usize> {
        self.terms.binary_search_by(|(known, _)| known.cmp(term)).ok()
    }

    fn shares_outlet_with(&self, other: &Self) -> bool {
        self.outlet.is_some() && self.outlet == other.outlet
    }
}

#[derive(Default)]
struct TermCounts {
    /// The positions of the texts that have the term, the earliest first.
    texts: VecDeque<usize>,
    as_name: u32,
    in_lower_case: u32,
}

/// What a term weighs in one text.
struct Weights {
    /// From 0 to 1.
    rarity: f32,
    /// How often it is written as a name, from 0 to 1.
    name_share: f32,
    /// Its weights in the text's two vectors.
    term: f32,
    name: f32,
}

/// The latest texts, indexed by term and by address.
#[derive(Default)]
pub(super) struct Window {
    texts: VecDeque<Text>,
    /// The position of the first of `texts` among all that were added.
    start: usize,
    terms: HashMap<String, TermCounts>,
    addresses: HashMap<String, VecDeque<usize>>,
}

impl Window {
    pub fn add(&mut self, lead: Lead) {
        if self.texts.len() > WINDOW {
            self.drop_earliest();
        }
        let position = self.start + self.texts.len();
        let terms = Vec::from_iter(terms(&lead.title, &lead.text));
        for (term, usage) in &terms {
            let counts = self.terms.entry(term.clone()).or_default();
            counts.texts.push_back(position);
            counts.as_name += u32::from(usage.as_name);
            counts.in_lower_case += u32::from(usage.in_lower_case);
        }
        let url = lead.url.as_deref().and_then(|url| url::Url::parse(url).ok());
        let site = url.as_ref().and_then(url::Url::host_str).map(str::to_owned);
        let outlet = (!lead.is_post).then_some((lead.source, site));
        let address = url.filter(|url| url.path().len() > 1 || url.query().is_some()).map(String::from);
        if let Some(address) = &address {
            self.addresses.entry(address.clone()).or_default().push_back(position);
        }
        let Lead { document, source, published, .. } = lead;
        self.texts.push_back(Text { document, source, outlet, published, address, terms });
    }

    fn drop_earliest(&mut self) {
        let Some(text) = self.texts.pop_front() else { return };
        self.start += 1;
        for (term, usage) in &text.terms {
            let Some(counts) = self.terms.get_mut(term) else { continue };
            counts.texts.pop_front();
            counts.as_name -= u32::from(usage.as_name);
            counts.in_lower_case -= u32::from(usage.in_lower_case);
            if counts.texts.is_empty() {
                self.terms.remove(term);
            }
        }
        if let Some(address) = text.address
            && let Some(positions) = self.addresses.get_mut(&address)
        {
            positions.pop_front();
            if positions.is_empty() {
                self.addresses.remove(&address);
            }
        }
    }

    /// The earlier texts that the latest one may share its event with, each with the likelihood in percent, by id.
    pub fn similar_to_latest(&self) -> Vec<(i64, u32)> {
        let Some(text) = self.texts.back() else { return Vec::new() };
        let mut similar: Vec<(i64, u32)> =
            self.same_address(text).map(|other| (other.document, 100)).collect();
        for (other, pair) in self.pairs_with_latest() {
            let percent = (100.0 * pair.probability()).round() as u32;
            if percent >= LEAST_PERCENT {
                similar.push((other, percent));
            }
        }
        similar.sort_by_key(|&(document, _)| document);
        similar.dedup_by_key(|&mut (document, _)| document);
        similar
    }

    /// The ids of the earlier texts that are worth comparing with the latest one, each with how they compare.
    pub fn pairs_with_latest(&self) -> Vec<(i64, Pair)> {
        let Some(text) = self.texts.back() else { return Vec::new() };
        let weights = self.weights(text);
        let others =
            self.candidates(text, &weights).into_iter().filter(|other| !fill_one_template(text, other));
        others.map(|other| (other.document, self.compare(text, &weights, other))).collect()
    }

    fn at(&self, position: usize) -> &Text {
        &self.texts[position - self.start]
    }

    /// Within one source an address says nothing: some feeds give every item the same one.
    fn same_address(&self, text: &Text) -> impl Iterator<Item = &Text> {
        let positions = text.address.as_ref().and_then(|address| self.addresses.get(address));
        let latest = positions.into_iter().flatten().rev().take(COMPARED);
        let mut sharing: Vec<&Text> = latest.map(|&position| self.at(position)).collect();
        let is_repeated = |one: &&Text| sharing.iter().filter(|other| other.source == one.source).count() > 1;
        if sharing.iter().any(is_repeated) {
            sharing.clear();
        }
        sharing.into_iter().skip(1)
    }

    fn candidates(&self, text: &Text, weights: &[Weights]) -> Vec<&Text> {
        let mut shared: HashMap<usize, f32> = HashMap::default();
        for ((term, _), weights) in text.terms.iter().zip(weights).filter(|((term, _), _)| !is_common(term)) {
            // The latest is the text itself.
            let earlier = self.terms[term].texts.iter().rev().skip(1).take(MOST_POSTINGS);
            let is_recent = |at: &&usize| text.published - self.at(**at).published <= MOST_DAYS_APART * DAY;
            for &position in earlier.take_while(is_recent) {
                *shared.entry(position).or_default() += weights.term * weights.name;
            }
        }
        let mut ranked = Vec::from_iter(shared);
        ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        ranked.into_iter().take(COMPARED).map(|(position, _)| self.at(position)).collect()
    }

    /// A term weighs by its rarity, and in the second vector also by how often it is written as a name.
    fn weights(&self, text: &Text) -> Vec<Weights> {
        let all = self.texts.len() as f32 + PRIOR_TEXTS;
        let weigh = |(term, usage): &(String, Usage)| {
            let counts = &self.terms[term];
            let mut rarity = (all / (counts.texts.len() as f32 + 1.0)).ln() / (all / 2.0).ln();
            if is_common(term) {
                rarity = rarity.min(MOST_RARITY_OF_COMMON_WORDS);
            }
            let name_share =
                (counts.as_name as f32 + 0.5) / ((counts.as_name + counts.in_lower_case) as f32 + 1.0);
            let term = rarity * if usage.in_title { TITLE_WEIGHT } else { 1.0 };
            Weights { rarity, name_share, term, name: term * name_share }
        };
        text.terms.iter().map(weigh).collect()
    }

    fn compare(&self, text: &Text, weights: &[Weights], other: &Text) -> Pair {
        let other_weights = self.weights(other);
        let cosine = |weight: fn(&Weights) -> f32| {
            let length = |all: &[Weights]| all.iter().map(|it| weight(it).powi(2)).sum::<f32>().sqrt();
            let products = shared_terms(text, other)
                .map(|(at, there)| weight(&weights[at]) * weight(&other_weights[there]));
            products.sum::<f32>() / (length(weights) * length(&other_weights))
        };
        let telling = shared_terms(text, other).filter(|&(at, _)| !is_common(&text.terms[at].0));
        Pair {
            term_cosine: cosine(|weights| weights.term),
            name_cosine: cosine(|weights| weights.name),
            rarest_name: telling
                .map(|(at, _)| weights[at].rarity * weights[at].name_share)
                .fold(0.0, f32::max),
            missing_names: missing_names(text, weights, other).min(missing_names(
                other,
                &other_weights,
                text,
            )),
            seconds_apart: text.published - other.published,
            is_one_outlet: text.shares_outlet_with(other),
        }
    }
}

/// The place of each shared term in one text, and in the other.
fn shared_terms<'a>(one: &'a Text, other: &'a Text) -> impl Iterator<Item = (usize, usize)> + 'a {
    one.terms.iter().enumerate().filter_map(move |(at, (term, _))| Some((at, other.find(term)?)))
}

/// The weight of the rare names in a text's title that the other text lacks.
fn missing_names(text: &Text, weights: &[Weights], other: &Text) -> f32 {
    let mut missing = 0.0;
    for ((term, usage), weights) in text.terms.iter().zip(weights) {
        if usage.in_title && !is_common(term) && other.find(term).is_none() {
            missing += weights.rarity.powi(2) * weights.name_share;
        }
    }
    missing
}

/// One outlet's notices for two products can differ in a single word of the title.
fn fill_one_template(one: &Text, other: &Text) -> bool {
    if !one.shares_outlet_with(other) {
        return false;
    }
    let count =
        |text: &Text, is_in: fn(&Usage) -> bool| text.terms.iter().filter(|(_, usage)| is_in(usage)).count();
    let shared = |is_in: fn(&Usage) -> bool| {
        shared_terms(one, other)
            .filter(|&(at, there)| is_in(&one.terms[at].1) && is_in(&other.terms[there].1))
            .count()
    };
    let fewest = |is_in| count(one, is_in).min(count(other, is_in));
    let titles_differ = shared(|usage| usage.in_title) < fewest(|usage| usage.in_title);
    titles_differ
        && shared(|usage| usage.in_body) as f32 >= TEMPLATE_SHARE * fewest(|usage| usage.in_body) as f32
}
