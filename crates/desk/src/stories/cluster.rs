//! Divides documents into events. The result depends on the documents alone, not on their ids.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use foldhash::HashMap;

use crate::store::DAY;
use crate::store::grouping::Candidate;

/// Two texts can come into one story only through a chain of pairs that are at least this alike, which keeps a
/// change to one story from reaching all others.
pub(super) const CHAIN_PERCENT: u32 = 50;
/// Two groups merge from this mean likeness.
const MERGE_PERCENT: f64 = 62.0;
/// A story drifts as it is followed up, so the mean over many pairs is judged a little more kindly.
const PAIRS_EXPONENT: f64 = 0.75;
/// A text is compared with only so many others, so a larger group must not dilute the mean.
const LARGEST_COUNTED_GROUP: usize = 20;
/// Texts that are further apart are unlike by their dates alone, so they must not dilute it either.
const MOST_COUNTED_DAYS_APART: i64 = 14;

/// The documents of one story, and the flaws that belong to it, the main one first.
pub(super) struct Event {
    pub documents: Vec<i64>,
    pub flaws: Vec<String>,
}

/// `similar` holds pairs of ids with their likeness in percent. A routine record joins the event of its flaw if
/// there is one, and is otherwise in none.
pub(super) fn events(mut documents: Vec<&Candidate>, similar: &[(i64, i64, u32)]) -> Vec<Event> {
    documents.sort_by_key(|document| (document.published, &document.title, document.id));
    let (records, texts): (Vec<_>, Vec<_>) = documents.into_iter().partition(|document| document.is_record);
    let mut groups = merge_texts(&texts, similar);
    // A notice on many flaws has no story to join.
    groups.extend(
        records.iter().filter(|it| it.is_notable && it.main_flaw.is_none()).map(|&record| vec![record]),
    );

    let mut events: Vec<Event> = Vec::new();
    let mut event_of_flaw: HashMap<&String, usize> = HashMap::default();
    for group in &groups {
        events
            .push(Event { documents: group.iter().map(|document| document.id).collect(), flaws: Vec::new() });
    }
    // A flaw belongs to the texts that are mainly about it, or else to the first that are about it too.
    let each = || {
        groups.iter().enumerate().flat_map(|(at, group)| group.iter().map(move |&document| (at, document)))
    };
    let main = each().flat_map(|(at, document)| document.main_flaw.iter().map(move |flaw| (at, flaw)));
    let further = each().flat_map(|(at, document)| document.flaws.iter().map(move |flaw| (at, flaw)));
    for (at, flaw) in main.chain(further) {
        event_of_flaw.entry(flaw).or_insert_with(|| {
            events[at].flaws.push(flaw.clone());
            at
        });
    }
    for flaw in
        records.iter().filter(|record| record.is_notable).filter_map(|record| record.main_flaw.as_ref())
    {
        event_of_flaw.entry(flaw).or_insert_with(|| {
            events.push(Event { documents: Vec::new(), flaws: vec![flaw.clone()] });
            events.len() - 1
        });
    }
    for record in records {
        if let Some(&at) = record.main_flaw.as_ref().and_then(|flaw| event_of_flaw.get(flaw)) {
            events[at].documents.push(record.id);
        }
    }
    events
}

/// Texts that are taken for one event so far.
#[derive(Default)]
struct Group<'a> {
    /// The date of each, and its position among the texts. Empty once it has merged into another.
    texts: BTreeSet<(i64, usize)>,
    flaws: BTreeSet<&'a String>,
    likeness: BTreeMap<usize, Likeness>,
}

/// How alike two groups are, in percent, over the pairs of their texts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    best: u32,
    sum: u32,
}

struct Groups<'a>(Vec<Group<'a>>);

/// Agglomerative clustering with a bar on the mean likeness, after texts with one main flaw are put together.
fn merge_texts<'a>(texts: &[&'a Candidate], similar: &[(i64, i64, u32)]) -> Vec<Vec<&'a Candidate>> {
    let alone = |(at, text): (usize, &&'a Candidate)| Group {
        texts: BTreeSet::from([(text.published, at)]),
        flaws: text.flaws.iter().chain(&text.main_flaw).collect(),
        likeness: BTreeMap::new(),
    };
    let mut groups = Groups(texts.iter().enumerate().map(alone).collect());
    let mut first_of_flaw: HashMap<&String, usize> = HashMap::default();
    let with_flaws = texts.iter().enumerate().filter_map(|(at, text)| Some((at, text.main_flaw.as_ref()?)));
    let same_flaw: Vec<(usize, usize)> =
        with_flaws.map(|(at, flaw)| (*first_of_flaw.entry(flaw).or_insert(at), at)).collect();
    for (one, other, percent) in chained_pairs(texts, similar, &same_flaw) {
        let likeness = Likeness { best: percent, sum: percent };
        groups.0[one].likeness.insert(other, likeness);
        groups.0[other].likeness.insert(one, likeness);
    }
    same_flaw.into_iter().filter(|(first, at)| first != at).for_each(|(first, at)| groups.merge(first, at));

    let mut offers: BinaryHeap<_> = (0..texts.len()).flat_map(|at| groups.offers(at)).collect();
    while let Some((likeness, Reverse((first, second)))) = offers.pop() {
        if groups.may_merge(first, second) == Some(likeness) {
            groups.merge(first, second);
            offers.extend(groups.offers(first));
        }
    }
    let in_order = |group: Group| group.texts.into_iter().map(|(_, at)| texts[at]).collect();
    groups.0.into_iter().filter(|group| !group.texts.is_empty()).map(in_order).collect()
}

/// The pairs, by position, that a chain of strong pairs and shared flaws connects.
fn chained_pairs(
    texts: &[&Candidate],
    similar: &[(i64, i64, u32)],
    same_flaw: &[(usize, usize)],
) -> Vec<(usize, usize, u32)> {
    let compared = texts.iter().enumerate().filter(|(_, text)| !text.is_roundup);
    let positions: HashMap<i64, usize> = compared.map(|(at, text)| (text.id, at)).collect();
    let by_position = |(one, other, percent): &(i64, i64, u32)| {
        Some((*positions.get(one)?, *positions.get(other)?, *percent))
    };
    let mut pairs: Vec<_> = similar.iter().filter_map(by_position).collect();

    let mut parents: Vec<usize> = (0..texts.len()).collect();
    let strong = pairs.iter().filter(|pair| pair.2 >= CHAIN_PERCENT).map(|pair| (pair.0, pair.1));
    for (one, other) in strong.chain(same_flaw.iter().copied()) {
        let (one, other) = (root(&mut parents, one), root(&mut parents, other));
        parents[one] = other;
    }
    pairs.retain(|&(one, other, _)| root(&mut parents, one) == root(&mut parents, other));
    pairs
}

fn root(parents: &mut [usize], mut at: usize) -> usize {
    while parents[at] != at {
        parents[at] = parents[parents[at]];
        at = parents[at];
    }
    at
}

impl Group<'_> {
    /// How many of its texts count in its mean likeness with `other`.
    fn counted_against(&self, other: &Self) -> usize {
        let (Some((first, _)), Some((last, _))) = (other.texts.first(), other.texts.last()) else { return 1 };
        let margin = MOST_COUNTED_DAYS_APART * DAY;
        let near = self.texts.range((first - margin, 0)..=(last + margin, usize::MAX));
        near.take(LARGEST_COUNTED_GROUP).count().max(1)
    }
}

impl Groups<'_> {
    /// Their likeness, if its mean is high enough. Texts on different flaws never merge.
    fn may_merge(&self, one: usize, other: usize) -> Option<Likeness> {
        let likeness = *self.0[one].likeness.get(&other)?;
        let (one, other) = (&self.0[one], &self.0[other]);
        let pairs = one.counted_against(other) * other.counted_against(one);
        let mean = f64::from(likeness.sum) / (pairs as f64).powf(PAIRS_EXPONENT);
        let flaws_agree =
            one.flaws.is_empty() || other.flaws.is_empty() || !one.flaws.is_disjoint(&other.flaws);
        (flaws_agree && mean >= MERGE_PERCENT).then_some(likeness)
    }

    /// The merges open to a group. The one with the best pair is the greatest, and among equals the earliest.
    fn offers(&self, at: usize) -> Vec<(Likeness, Reverse<(usize, usize)>)> {
        let offer =
            |&other: &usize| Some((self.may_merge(at, other)?, Reverse((at.min(other), at.max(other)))));
        self.0[at].likeness.keys().filter_map(offer).collect()
    }

    fn merge(&mut self, into: usize, from: usize) {
        let Group { texts, flaws, likeness } = std::mem::take(&mut self.0[from]);
        self.0[into].texts.extend(texts);
        self.0[into].flaws.extend(flaws);
        for (other, added) in likeness {
            self.0[other].likeness.remove(&from);
            if other != into {
                let own = self.0[into].likeness.get(&other).copied().unwrap_or_default();
                let joint = Likeness { best: own.best.max(added.best), sum: own.sum + added.sum };
                self.0[other].likeness.insert(into, joint);
                self.0[into].likeness.insert(other, joint);
            }
        }
    }
}
