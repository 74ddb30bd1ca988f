//! The wording of a lure. A linear model, described in `models/lures`, weighs the stems of each short passage.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::signal::Signal;

/// Records in the order of their keys: a stem's CRC-32, then its weight for each of [`KINDS`].
const WEIGHTS: &[u8] = include_bytes!("../../../../models/lures/weights.bin");
const KEY_BYTES: usize = 4;
const WEIGHT_STEP: f32 = 0.25;
const STEM_LETTERS: usize = 7;
const WINDOW: usize = 32;
/// A lure must be where it is read, so the rest of a long mail is not weighed.
const MAX_STEMS: usize = 800;

/// What each kind of lure says, and whether it needs neither a link nor a false name to work.
const KINDS: [(&str, bool); 10] = [
    ("a threat to the reader's account", false),
    ("a failed payment, a fine or a refund", false),
    ("a parcel that is held up", false),
    ("a document to open", false),
    ("a prize or a reward to claim", false),
    ("a fortune from a stranger", true),
    ("an urgent payment, or new bank details", true),
    ("blackmail", true),
    ("a charge to dispute by telephone", true),
    ("a miracle cure, a date or easy money", false),
];

/// The log-odds from which wording counts, and the most points that it gets.
const LEAST_LOG_ODDS: f32 = 0.0;
const MOST_POINTS: f32 = 3.0;

type Weights = [i8; KINDS.len()];

fn weights(key: u32) -> Weights {
    let (records, _) = WEIGHTS.as_chunks::<{ KEY_BYTES + KINDS.len() }>();
    let found = records.binary_search_by(|record| record[..KEY_BYTES].cmp(&key.to_be_bytes()));
    found.map_or_else(
        |_| Weights::default(),
        |at| std::array::from_fn(|kind| records[at][KEY_BYTES + kind].cast_signed()),
    )
}

/// The keys of each word's first letters, without accents; in a script with no spaces, of each pair of characters.
fn stems(text: &str) -> impl Iterator<Item = u32> {
    let is_unspaced = |c: char| ('\u{3040}'..='\u{9fff}').contains(&c);
    let key = |letters: &[char]| crc32fast::hash(letters.iter().collect::<String>().as_bytes());
    let words = text.split_whitespace().filter(|word| !word.contains("://"));
    words.flat_map(move |word| {
        let is_seen = |c: &char| !is_combining_mark(*c) && !links::INVISIBLE.contains(c);
        let letters: Vec<char> =
            word.nfkd().filter(is_seen).flat_map(char::to_lowercase).take(4 * MAX_STEMS).collect();
        let runs = letters
            .split(|c| !c.is_alphabetic())
            .flat_map(|run| run.chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b)));
        let mut keys = Vec::new();
        for run in runs.filter(|run| run.len() > 1) {
            match is_unspaced(run[0]) {
                true => keys.extend(run.windows(2).map(key)),
                false => keys.push(key(&run[..run.len().min(STEM_LETTERS)])),
            }
        }
        keys
    })
}

pub(super) struct Lure {
    kind: usize,
    log_odds: f32,
}

impl Lure {
    /// The passage that is most like a lure, if any is.
    pub fn find(subject: &str, text: &str) -> Option<Self> {
        let weighed = |text| stems(text).take(MAX_STEMS).map(|key| (key, weights(key)));
        let mut words: Vec<_> = weighed(subject).take(WINDOW).collect();
        let in_subject = words.len();
        words.extend(weighed(text));
        let starts = (0..words.len().saturating_sub(WINDOW / 2).max(1)).step_by(WINDOW / 2);
        let passages = starts.map(|start| &words[start..words.len().min(start + WINDOW)]);
        // Of many passages one will look bad by chance, so a later one must look worse.
        let lures =
            passages.zip(1_u16..).map(|(passage, place)| Self::of(passage, 0.5 * f32::from(place).ln()));
        let lures = lures.chain([Self::of(&words[..in_subject], 0.5)]);
        lures
            .max_by(|one, other| one.log_odds.total_cmp(&other.log_odds))
            .filter(|lure| lure.log_odds > LEAST_LOG_ODDS)
    }

    fn of(passage: &[(u32, Weights)], discount: f32) -> Self {
        let mut distinct = passage.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let (biases, share) = (weights(0), 1.0 / (distinct.len().max(1) as f32).sqrt());
        let odds: [f32; KINDS.len()] = std::array::from_fn(|kind| {
            let sum: f32 = distinct.iter().map(|(_, weights)| f32::from(weights[kind])).sum();
            (WEIGHT_STEP * (f32::from(biases[kind]) + share * sum)).min(50.0).exp()
        });
        let kind =
            (0..KINDS.len()).max_by(|&one, &other| odds[one].total_cmp(&odds[other])).unwrap_or_default();
        Self { kind, log_odds: odds.iter().sum::<f32>().ln() - discount }
    }

    /// Honest mail often has a passage that is a little like a lure.
    pub fn is_clear(&self) -> bool {
        self.log_odds > 1.5
    }

    /// Whether there is hardly any doubt.
    pub fn is_plain(&self) -> bool {
        self.log_odds > 4.0
    }

    /// Whether it is plainly a fraud that is done by an answer or a call, and so works from a true account too.
    pub fn needs_no_link(&self) -> bool {
        KINDS[self.kind].1 && self.is_plain()
    }

    pub fn signal(&self) -> Signal {
        let points =
            (0.5 + 0.5 * self.log_odds).min(MOST_POINTS) + if self.needs_no_link() { 1.0 } else { 0.0 };
        Signal::new(points, format!("it is worded like a lure: {}", KINDS[self.kind].0))
    }
}
