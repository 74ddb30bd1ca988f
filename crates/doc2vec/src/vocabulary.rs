//! The words that a model knows, and what their frequencies imply.

use foldhash::HashMap;

use crate::corpus::Document;
use crate::settings::Settings;

/// The commonest words of text that is not about security, each with the number of documents that use it.
/// `scripts/word_lists.py` makes the file.
const ORDINARY_WORDS: &str = include_str!("../data/ordinary-words.txt");

/// A word is half topical when it is this many times commoner in the corpus than in ordinary text.
const TOPICAL_RATIO: f32 = 3.0;

/// Mikolov et al. (2013) draw noise words in proportion to this power of their frequency.
const NOISE_POWER: f32 = 0.75;

/// Words and their frequencies, by word number.
pub(crate) struct Vocabulary {
    pub numbers: HashMap<String, u32>,
    /// Each word's share of the relevant documents' words.
    pub relevant_share: Vec<f32>,
    /// Each word's share of the text that noise words are drawn from.
    pub noise_share: Vec<f32>,
    /// The chance that subsampling keeps each word.
    pub keep: Vec<f32>,
}

impl Vocabulary {
    /// Chooses the words, commonest first, and renumbers the documents to match.
    pub fn build(spellings: HashMap<String, u32>, documents: &mut [Document], settings: &Settings) -> Self {
        let mut counts = vec![0_u64; spellings.len()];
        documents.iter().flat_map(|document| &document.words).for_each(|&word| counts[word as usize] += 1);
        let mut chosen: Vec<_> =
            spellings.into_iter().filter(|&(_, old)| counts[old as usize] >= settings.min_count).collect();
        chosen.sort_unstable_by_key(|&(_, old)| (std::cmp::Reverse(counts[old as usize]), old));

        let mut renumbered = vec![None; counts.len()];
        let mut numbers = HashMap::default();
        for (new, (word, old)) in (0..).zip(chosen) {
            renumbered[old as usize] = Some(new);
            numbers.insert(word, new);
        }
        for document in &mut *documents {
            document.words = document.words.iter().filter_map(|&old| renumbered[old as usize]).collect();
        }

        let ordinary = settings.contrast.then(|| add_ordinary_words(&mut numbers));
        let share = shares(documents.iter(), numbers.len());
        Self {
            keep: share.iter().map(|&share| keep_chance(share, settings.subsampling as f32)).collect(),
            relevant_share: shares(documents.iter().filter(|document| document.relevant), numbers.len()),
            noise_share: ordinary.unwrap_or(share),
            numbers,
        }
    }

    pub fn len(&self) -> usize {
        self.keep.len()
    }

    /// The words, in the order of their numbers.
    pub fn words(&self) -> Vec<&str> {
        let mut words = vec![""; self.len()];
        self.numbers.iter().for_each(|(word, &number)| words[number as usize] = word);
        words
    }

    pub fn noise_weights(&self) -> Vec<f32> {
        self.noise_share.iter().map(|share| share.powf(NOISE_POWER)).collect()
    }

    /// From 0, for a word that only ordinary text uses, to 1, for one that only the corpus uses. `own_share`
    /// is left out of the corpus, so that a training document can be judged as if it were new.
    pub fn topicality(&self, word: u32, own_share: f32) -> f32 {
        let relevant = (self.relevant_share[word as usize] - own_share).max(0.0);
        relevant / (relevant + TOPICAL_RATIO * self.noise_share[word as usize])
    }
}

fn shares<'a>(documents: impl Iterator<Item = &'a Document>, words: usize) -> Vec<f32> {
    let mut counts = vec![0_u64; words];
    documents.flat_map(|document| &document.words).for_each(|&word| counts[word as usize] += 1);
    let total = counts.iter().sum::<u64>().max(1) as f32;
    counts.into_iter().map(|count| count as f32 / total).collect()
}

/// word2vec's subsampling formula.
fn keep_chance(share: f32, threshold: f32) -> f32 {
    if threshold == 0.0 { 1.0 } else { ((threshold / share).sqrt() + threshold / share).min(1.0) }
}

/// Adds the ordinary words that the corpus lacks, and returns every word's share of ordinary text.
fn add_ordinary_words(numbers: &mut HashMap<String, u32>) -> Vec<f32> {
    let listed: Vec<(u32, f32)> = ORDINARY_WORDS
        .lines()
        .filter_map(|line| {
            let (word, count) = line.split_once(' ')?;
            let count = count.parse().ok()?;
            let next = numbers.len() as u32;
            Some((*numbers.entry(word.to_owned()).or_insert(next), count))
        })
        .collect();
    let total: f32 = listed.iter().map(|&(_, count)| count).sum();
    let unlisted = listed.last().map_or(1.0, |&(_, rarest)| rarest / 3.0);
    let mut shares = vec![unlisted / total; numbers.len()];
    listed.into_iter().for_each(|(number, count)| shares[number as usize] = count / total);
    shares
}
