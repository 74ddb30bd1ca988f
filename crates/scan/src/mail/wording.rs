//! The wording of a lure. A linear model, described in `models/lures`, weighs the stems of each short passage.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::signal::Signal;

/// Records in the order of their keys: a stem's CRC-32, then its weight for each of [`KINDS`].
pub const WEIGHTS: &[u8] = include_bytes!("../../../../models/lures/weights.bin");
const KEY_BYTES: usize = 4;
const WEIGHT_STEP: f32 = 0.25;
const STEM_LETTERS: usize = 7;
const WINDOW: usize = 32;
/// A shorter passage is weighed as if it had so many, or two words such as "see attached" would make a lure.
const LEAST_STEMS: usize = 5;
/// A lure must be where it is read, so the rest of a long mail is not weighed.
const MAX_STEMS: usize = 800;
const MAX_LETTERS: usize = 4 * MAX_STEMS;

/// What each kind of lure says, and its further points if it needs neither a link nor a false name to work.
const KINDS: [(&str, f32); 10] = [
    ("a threat to the reader's account", 0.0),
    ("a failed payment, a fine or a refund", 0.0),
    ("a parcel that is held up", 0.0),
    ("a document to open", 0.0),
    ("a prize or a reward to claim", 0.0),
    ("a fortune from a stranger", 2.0),
    ("an urgent payment, or new bank details", 1.0),
    ("blackmail", 2.0),
    ("a charge to dispute by telephone", 1.0),
    ("a miracle cure, a date or easy money", 0.0),
];

/// Lures are rarer in mail than in the sentences that the model learns from.
const PRIOR_LOG_ODDS: f32 = -1.5;
/// The log-odds from which wording counts, and the most points that it gets.
const LEAST_LOG_ODDS: f32 = 0.0;
const MOST_POINTS: f32 = 3.0;
/// Up to here, honest mail is worded so too.
const COMMON_LOG_ODDS: f32 = 3.0;

type Weights = [i8; KINDS.len()];

fn weights(key: u32) -> Weights {
    let (records, _) = WEIGHTS.as_chunks::<{ KEY_BYTES + KINDS.len() }>();
    let found = records.binary_search_by_key(&key, |&[a, b, c, d, ..]| u32::from_be_bytes([a, b, c, d]));
    found.map_or_else(
        |_| Weights::default(),
        |at| std::array::from_fn(|kind| records[at][KEY_BYTES + kind].cast_signed()),
    )
}

/// The keys of each word's first letters, without accents; in a script with no spaces, of each pair of characters.
fn stems(text: &str) -> impl Iterator<Item = u32> {
    text.split_whitespace().filter(|word| !word.contains("://")).flat_map(|word| {
        let is_seen = |c: &char| !is_combining_mark(*c) && !links::INVISIBLE.contains(c);
        let letters: Vec<char> = match word.is_ascii() {
            true => word.chars().map(|c| c.to_ascii_lowercase()).take(MAX_LETTERS).collect(),
            false => word.nfkd().filter(is_seen).flat_map(char::to_lowercase).take(MAX_LETTERS).collect(),
        };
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

fn is_unspaced(letter: char) -> bool {
    ('\u{3040}'..='\u{9fff}').contains(&letter)
}

fn key(stem: &[char]) -> u32 {
    let (mut bytes, mut length) = ([0; 4 * STEM_LETTERS], 0);
    for letter in stem {
        length += letter.encode_utf8(&mut bytes[length..]).len();
    }
    crc32fast::hash(&bytes[..length])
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
        distinct.sort_unstable_by_key(|&(key, _)| key);
        distinct.dedup_by_key(|&mut (key, _)| key);
        let (biases, share) = (weights(0), 1.0 / (distinct.len().max(LEAST_STEMS) as f32).sqrt());
        let odds: [f32; KINDS.len()] = std::array::from_fn(|kind| {
            let sum: f32 = distinct.iter().map(|(_, weights)| f32::from(weights[kind])).sum();
            (WEIGHT_STEP * (f32::from(biases[kind]) + share * sum)).min(50.0).exp()
        });
        let kind =
            (0..KINDS.len()).max_by(|&one, &other| odds[one].total_cmp(&odds[other])).unwrap_or_default();
        Self { kind, log_odds: odds.iter().sum::<f32>().ln() + PRIOR_LOG_ODDS - discount }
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
        KINDS[self.kind].1 > 0.0 && self.is_plain()
    }

    pub fn signal(&self) -> Signal {
        let (_, without_link) = KINDS[self.kind];
        let points =
            (0.5 + 0.5 * self.log_odds).min(MOST_POINTS) + if self.is_plain() { without_link } else { 0.0 };
        let reason = format!("it is worded like a lure: {}", KINDS[self.kind].0);
        Signal { points, reason, is_common: self.log_odds < COMMON_LOG_ODDS }
    }
}
