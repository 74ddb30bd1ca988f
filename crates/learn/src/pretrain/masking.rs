//! BERT's masking, drawn afresh for each batch.

use kernels::Batch;
use rand::Rng;
use rand::seq::index;

use crate::{Error, Result, Tokenizer};

const CHOSEN: f64 = 0.15;

/// Sequences with some pieces hidden. The batch's wanted tokens are the chosen ones.
#[derive(Default)]
pub(super) struct Masked {
    pub batch: Batch,
    /// What each chosen token was.
    pub targets: Vec<u32>,
}

/// One such sequence.
pub(super) struct Cloze {
    sequence: Vec<u32>,
    chosen: Vec<usize>,
    targets: Vec<u32>,
}

impl FromIterator<Cloze> for Masked {
    fn from_iter<T: IntoIterator<Item = Cloze>>(clozes: T) -> Self {
        let mut masked = Self::default();
        for Cloze { sequence, chosen, targets } in clozes {
            masked.batch.push(&sequence, chosen);
            masked.targets.extend(targets);
        }
        masked
    }
}

pub(super) struct Masker {
    mask: u32,
    /// The pieces that may stand in for a chosen one.
    ordinary: Vec<u32>,
}

impl Masker {
    pub fn new(tokenizer: &Tokenizer) -> Result<Self> {
        let numbered = || (0..).zip(tokenizer.pieces());
        let special @ [.., mask_name] = tokenizer.special_pieces();
        let mask = numbered().find(|(_, piece)| *piece == mask_name).map(|(id, _)| id);
        let ordinary =
            numbered().filter(|(_, piece)| !special.contains(&piece.as_str())).map(|(id, _)| id).collect();
        Ok(Self {
            mask: mask.ok_or_else(|| Error::Settings(format!("the vocabulary has no {mask_name}")))?,
            ordinary,
        })
    }

    /// Chooses 15% of the pieces between `[CLS]` and `[SEP]`, and at least one. Of those, 80% become `[MASK]`,
    /// 10% a random piece, and 10% stay.
    pub fn hide(&self, mut sequence: Vec<u32>, generator: &mut impl Rng) -> Cloze {
        let pieces = sequence.len() - 2;
        let count = ((pieces as f64 * CHOSEN + generator.random::<f64>()) as usize).max(1).min(pieces);
        let mut chosen: Vec<usize> =
            index::sample(generator, pieces, count).iter().map(|piece| piece + 1).collect();
        chosen.sort_unstable();
        let targets = chosen.iter().map(|&position| sequence[position]).collect();
        for &position in &chosen {
            match generator.random_range(0..10) {
                0 => {}
                1 => sequence[position] = self.ordinary[generator.random_range(0..self.ordinary.len())],
                _ => sequence[position] = self.mask,
            }
        }
        Cloze { sequence, chosen, targets }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn masks_in_berts_proportions_and_keeps_the_true_targets() {
        let tokenizer = Tokenizer::train(["a"], crate::Kind::Text, 128).unwrap();
        let (masker, generator) = (Masker::new(&tokenizer).unwrap(), &mut rand_pcg::Pcg64::seed_from_u64(0));
        let sequence = tokenizer.encode(&"a ".repeat(30));
        let masked: Masked = (0..1000).map(|_| masker.hide(sequence.clone(), generator)).collect();
        let chosen: Vec<u32> = masked.batch.wanted().iter().map(|&token| masked.batch.ids()[token]).collect();
        let share =
            |id: u32| chosen.iter().filter(|&&chosen| chosen == id).count() as f32 / chosen.len() as f32;
        assert!((4400..4600).contains(&chosen.len()));
        assert!((share(masker.mask) - 0.8).abs() < 0.02 && (share(sequence[1]) - 0.1).abs() < 0.02);
        assert!(masked.targets.iter().all(|&target| target == sequence[1]));
    }
}
