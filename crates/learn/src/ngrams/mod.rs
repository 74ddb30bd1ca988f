//! Small models on hashed n-grams. They err differently from the encoder, so the two are better together, and they
//! are cheap enough to settle clear cases alone.

mod linear;
mod network;
mod network_training;

use std::cell::OnceCell;

use rand_pcg::Pcg64;
use rayon::prelude::*;

pub(crate) use self::linear::Linear;
pub(crate) use self::network::Network;
use crate::Kind;
use crate::calibration::Calibration;
use crate::data::Labels;
use crate::reading::Reading;

/// On fewer URLs than this, a network only learns its rows by heart.
const ROWS_FOR_A_NETWORK: usize = 100_000;

/// Raw inputs and their labels.
type Rows<'a> = (&'a [String], &'a Labels);

#[derive(Clone)]
pub(crate) enum Ngrams {
    Linear(Linear),
    /// Only for URLs, and two classes.
    Network(Network),
}

/// A prepared input. Its hashes are made once for all linear models.
pub(crate) struct Input<'a> {
    kind: Kind,
    prepared: &'a str,
    hashes: OnceCell<Vec<u32>>,
}

impl<'a> Input<'a> {
    pub fn new(kind: Kind, prepared: &'a str) -> Self {
        Self { kind, prepared, hashes: OnceCell::new() }
    }
}

fn mix(value: u64) -> u64 {
    (value ^ (value >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Which of `buckets` a hash falls into.
fn bucket(hash: u32, buckets: usize) -> usize {
    ((u64::from(hash) * buckets as u64) >> 32) as usize
}

impl Ngrams {
    pub fn logits(&self, input: &Input, classes: usize) -> Vec<f32> {
        match self {
            Self::Linear(linear) => linear
                .logits(input.hashes.get_or_init(|| linear::features(input.kind, input.prepared)), classes),
            Self::Network(network) => vec![0.0, network.logit(input.prepared)],
        }
    }

    /// The logits of many raw inputs, end to end.
    pub fn score(&self, reading: &Reading, inputs: &[String], classes: usize) -> Vec<f32> {
        let logits =
            |input: &String| self.logits(&Input::new(reading.kind, &reading.prepare(input)), classes);
        inputs.par_iter().flat_map_iter(logits).collect()
    }

    /// Multiplies its logits from now on.
    pub fn rescale(&mut self, factor: f32) {
        match self {
            Self::Linear(linear) => linear.scale *= factor,
            Self::Network(network) => network.rescale(factor),
        }
    }

    /// Trains each kind that suits the rows, and keeps the one with the lower validation loss.
    pub fn train(reading: &Reading, train: Rows, valid: Rows, generator: &mut Pcg64) -> Self {
        let (linear, linear_loss) = linear::train(reading, train, valid, generator);
        let (inputs, labels) = train;
        if reading.kind != Kind::Url || labels.classes.len() != 2 || inputs.len() < ROWS_FOR_A_NETWORK {
            return linear;
        }
        let network = Self::Network(network_training::train(reading, train, generator));
        if network.loss(reading, valid) < linear_loss { network } else { linear }
    }

    /// The mean cross-entropy, after calibration.
    fn loss(&self, reading: &Reading, (inputs, labels): Rows) -> f64 {
        let classes = labels.classes.len();
        Calibration::fit([&self.score(reading, inputs, classes)], &labels.targets, classes).loss
    }
}
