//! Finds a recent document about the same event, by the cosine of their TF-IDF vectors.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::Result;
use crate::store::{DAY, Db};

/// Documents remembered, at least; and twice as many at most.
const WINDOW: usize = 4000;
const MOST_DAYS_APART: i64 = 4;
/// The cosine from which two outlets are taken to report one event.
const SAME_EVENT: f32 = 0.4;
/// One outlet's items share its templates, and it seldom reports an event twice.
const SAME_EVENT_IN_ONE_SOURCE: f32 = 0.85;
/// Fewer shared words than this can be chance, however rare they are.
const LEAST_SHARED_WORDS: usize = 3;
/// Only the latest documents with a word are looked up, which bounds the time for one document.
const MOST_POSTINGS: usize = 400;
const TITLE_WEIGHT: f32 = 2.0;
/// Stands in for documents not seen yet, so that a new desk does not take every shared word for a common one.
const PRIOR_DOCUMENTS: f32 = 200.0;

const SKETCH: &str = "SELECT source, published, title, substr(text, 1, 600), story,
                             (SELECT group_concat(cve, ' ') FROM cves WHERE cves.document = id)
                      FROM documents JOIN bodies ON bodies.document = id";

/// A document's title and first lines, as weighted words.
pub(super) struct Sketch {
    source: i64,
    published: i64,
    words: BTreeMap<String, f32>,
    cves: Vec<String>,
}

impl Sketch {
    pub fn read(db: Db, id: i64) -> Result<Option<Self>> {
        db.row(&format!("{SKETCH} WHERE id = ?"), [id], Self::from_row)
    }

    fn from_row(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        let (title, lead): (String, String) = (row.get(2)?, row.get(3)?);
        let mut words: BTreeMap<_, _> = stems(&lead).map(|word| (word, 1.0)).collect();
        words.extend(stems(&title).map(|word| (word, TITLE_WEIGHT)));
        let cves = row.get::<_, Option<String>>(5)?.unwrap_or_default();
        let cves = cves.split_whitespace().map(Into::into).collect();
        Ok(Self { source: row.get(0)?, published: row.get(1)?, words, cves })
    }

    /// Whether its title has a word that is nowhere in the other's title.
    fn titles_more_than(&self, other: &Self) -> bool {
        self.words
            .iter()
            .any(|(word, weight)| *weight == TITLE_WEIGHT && other.words.get(word) != Some(weight))
    }

    fn could_share_event(&self, other: &Self) -> bool {
        let other_flaws = !self.cves.is_empty()
            && !other.cves.is_empty()
            && !self.cves.iter().take(100).any(|cve| other.cves.contains(cve));
        // One outlet's advisories for two products can differ in a single word of the title.
        let other_subjects =
            self.source == other.source && self.titles_more_than(other) && other.titles_more_than(self);
        !other_flaws && !other_subjects && (self.published - other.published).abs() <= MOST_DAYS_APART * DAY
    }
}

/// Doc2Vec's words, without their commonest English endings.
fn stems(text: &str) -> std::vec::IntoIter<String> {
    let stem = |word: &str| {
        let shorter = ["ing", "ed", "es", "e", "s"].into_iter().find_map(|ending| word.strip_suffix(ending));
        shorter.filter(|stem| stem.len() >= 3).unwrap_or(word).to_owned()
    };
    doc2vec::tokenize(text).split_whitespace().map(stem).collect::<Vec<_>>().into_iter()
}

/// The latest documents that have a story, indexed by word.
#[derive(Default)]
pub(crate) struct Recent {
    documents: Vec<(i64, Sketch)>,
    postings: HashMap<String, Vec<usize>>,
}

impl Recent {
    pub fn load(db: Db) -> Result<Self> {
        let sql = format!(
            "{SKETCH} WHERE kind != 'advisory' AND story IS NOT NULL ORDER BY first_seen DESC LIMIT ?"
        );
        let latest = db.rows(&sql, [WINDOW as i64], |row| Ok((row.get(4)?, Sketch::from_row(row)?)))?;
        let mut recent = Self::default();
        latest.into_iter().rev().for_each(|(story, sketch)| recent.add(story, sketch));
        Ok(recent)
    }

    pub(super) fn add(&mut self, story: i64, sketch: Sketch) {
        if self.documents.len() == 2 * WINDOW {
            let old = std::mem::take(self).documents;
            old.into_iter().skip(WINDOW).for_each(|(story, sketch)| self.add(story, sketch));
        }
        for word in sketch.words.keys() {
            self.postings.entry(word.clone()).or_default().push(self.documents.len());
        }
        self.documents.push((story, sketch));
    }

    /// The story of the most similar document, if that is similar enough.
    pub(super) fn most_similar(&self, sketch: &Sketch) -> Option<i64> {
        let mut shared: HashMap<usize, usize> = HashMap::default();
        let postings = sketch.words.keys().filter_map(|word| self.postings.get(word));
        for &at in postings.flat_map(|all| all.iter().rev().take(MOST_POSTINGS)) {
            *shared.entry(at).or_default() += 1;
        }
        let mut candidates: Vec<_> = shared
            .into_iter()
            .filter(|&(at, words)| {
                words >= LEAST_SHARED_WORDS && sketch.could_share_event(&self.documents[at].1)
            })
            .collect();
        candidates.sort_unstable_by_key(|&(at, words)| std::cmp::Reverse((words, at)));
        let scored = candidates.into_iter().take(16).filter_map(|(at, _)| {
            let (story, other) = &self.documents[at];
            let needed = if other.source == sketch.source { SAME_EVENT_IN_ONE_SOURCE } else { SAME_EVENT };
            let cosine = self.dot(sketch, other) / (self.dot(sketch, sketch) * self.dot(other, other)).sqrt();
            (cosine >= needed).then_some((cosine, *story))
        });
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, story)| story)
    }

    fn dot(&self, a: &Sketch, b: &Sketch) -> f32 {
        let rarity = |word| {
            let having = self.postings.get(word).map_or(0, Vec::len);
            ((self.documents.len() as f32 + PRIOR_DOCUMENTS) / (having as f32 + 2.0)).ln()
        };
        a.words
            .iter()
            .filter_map(|(word, weight)| Some(b.words.get(word)? * weight * rarity(word).powi(2)))
            .sum()
    }
}
