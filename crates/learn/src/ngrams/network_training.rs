//! Trains the n-grams' network with AdaGrad, a row at a time and on one thread, so that a seed gives one model.

use rand::Rng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;
use rayon::prelude::*;

use super::network::{Embedding, HIDDEN, INPUTS, Layers, Network, Part, bag_weight, forward, inputs};
use super::{Rows, bucket};
use crate::reading::Reading;

const EPOCHS: usize = 4;
/// 4 MB of int8.
const MOST_BUCKETS: usize = 500_000;
const EMBEDDING_RATE: f32 = 0.5;
const LAYER_RATE: f32 = 0.05;
/// AdaGrad's starting sums.
const EMBEDDING_DAMPING: f32 = 0.01;
const LAYER_DAMPING: f32 = 1.0;
/// The layers are updated after this many rows.
const BATCH_ROWS: usize = 64;
/// Half of a row's features are left out each time, so that no URL is known by one of them.
const KEPT_SHARE: f32 = 0.5;
const NO_WEIGHTS: Layers = [[0.0; HIDDEN]; INPUTS + 1];

struct Trainer {
    /// Each bucket's embedding, and the sum of its squared gradients.
    table: Vec<(Embedding<f32>, f32)>,
    layers: Layers,
    gradient: Layers,
    squares: Layers,
    /// The buckets of the row at hand, for each part.
    kept: [Vec<usize>; 2],
}

pub(super) fn train(reading: &Reading, (urls, labels): Rows, generator: &mut Pcg64) -> Network {
    let mut rows: Vec<_> =
        urls.par_iter().enumerate().map(|(row, url)| (reading.prepare(url), labels.target(row)[1])).collect();
    let mut trainer = Trainer::new(MOST_BUCKETS.min(2 * rows.len()), generator);
    let batches = rows.len().div_ceil(BATCH_ROWS);
    for epoch in 0..EPOCHS {
        rows.shuffle(generator);
        for (index, batch) in rows.chunks(BATCH_ROWS).enumerate() {
            let decay = 1.0 - (epoch * batches + index) as f32 / (EPOCHS * batches) as f32;
            for (url, target) in batch {
                trainer.draw_features(url, generator);
                trainer.learn(*target, decay * EMBEDDING_RATE);
            }
            trainer.update_layers(decay * LAYER_RATE);
        }
    }
    let weights: Vec<f32> = trainer.table.iter().flat_map(|&(embedding, _)| embedding).collect();
    let mut levels = vec![0; weights.len()];
    let scale = kernels::quantise(&weights, &mut levels);
    Network { levels: levels.into(), scale, layers: trainer.layers.into() }
}

impl Trainer {
    fn new(buckets: usize, generator: &mut Pcg64) -> Self {
        let embedding = |_| (std::array::from_fn(|_| generator.random_range(-0.01..0.01)), EMBEDDING_DAMPING);
        Self {
            table: (0..buckets).map(embedding).collect(),
            layers: NO_WEIGHTS.map(|row| row.map(|_| generator.random_range(-0.4..0.4))),
            gradient: NO_WEIGHTS,
            squares: NO_WEIGHTS.map(|row| row.map(|_| LAYER_DAMPING)),
            kept: Default::default(),
        }
    }

    fn draw_features(&mut self, url: &str, generator: &mut Pcg64) {
        for (part, kept) in Part::both(url).iter().zip(&mut self.kept) {
            kept.clear();
            part.for_each_feature(|hash| kept.push(bucket(hash, self.table.len())));
            let count = (kept.len() as f32 * KEPT_SHARE) as usize;
            *kept = kept.partial_shuffle(generator, count).0.to_vec();
        }
    }

    /// Updates the embeddings of the drawn features, and adds to the layers' gradient.
    fn learn(&mut self, target: f32, rate: f32) {
        let weights =
            self.kept.each_ref().map(|kept| bag_weight(kept.len() as f32 / KEPT_SHARE) / KEPT_SHARE);
        let bags = [0, 1].map(|part| {
            let mut bag = Embedding::<f32>::default();
            self.kept[part]
                .iter()
                .for_each(|&bucket| add_scaled(&mut bag, &self.table[bucket].0, weights[part]));
            bag
        });
        let inputs = inputs(bags);
        let (hidden, logit) = forward(&self.layers, &inputs);
        let d_logit = 1.0 / (1.0 + (-logit).exp()) - target;
        let d_hidden: [f32; HIDDEN] =
            std::array::from_fn(
                |unit| if hidden[unit] > 0.0 { d_logit * self.layers[INPUTS][unit] } else { 0.0 },
            );
        add_scaled(&mut self.gradient[INPUTS], &hidden, d_logit);
        self.gradient.iter_mut().zip(inputs).for_each(|(row, input)| add_scaled(row, &d_hidden, input));
        for (part, kept) in self.kept.iter().enumerate() {
            let d_embedding: Embedding<f32> = std::array::from_fn(|at| {
                weights[part] * kernels::dot(&self.layers[part * Network::WIDTH + at], &d_hidden)
            });
            let squared: f32 = d_embedding.iter().map(|value| value * value).sum();
            for &bucket in kept {
                let (embedding, squares) = &mut self.table[bucket];
                *squares += squared;
                add_scaled(embedding, &d_embedding, -rate / squares.sqrt());
            }
        }
    }

    fn update_layers(&mut self, rate: f32) {
        let gradient = std::mem::replace(&mut self.gradient, NO_WEIGHTS);
        let weights = self.layers.as_flattened_mut().iter_mut().zip(self.squares.as_flattened_mut());
        for ((weight, squares), gradient) in weights.zip(gradient.as_flattened()) {
            *squares += gradient * gradient;
            *weight -= rate * gradient / squares.sqrt();
        }
    }
}

/// For rows so short that a call to the kernel of this name would cost more than the sum.
#[inline(always)]
fn add_scaled<const LENGTH: usize>(sum: &mut [f32; LENGTH], values: &[f32; LENGTH], factor: f32) {
    *sum = std::array::from_fn(|at| sum[at] + factor * values[at]);
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::{Kind, Labels};

    #[test]
    fn a_page_may_mean_opposite_things_on_two_hosts() {
        let url = |row: usize| {
            format!("{}{row}.example/{}", ["otter", "heron"][row % 2], ["login", "about"][row / 2 % 2])
        };
        let is_positive = |row: usize| row % 2 == row / 2 % 2;
        let urls: Vec<String> = (0..4000).map(url).collect();
        let targets =
            (0..4000).flat_map(|row| [!is_positive(row), is_positive(row)].map(f32::from)).collect();
        let labels = Labels::new(vec!["no".into(), "yes".into()], targets);
        let trained = || train(&Reading::new(Kind::Url, 16), (&urls, &labels), &mut Pcg64::seed_from_u64(1));
        let network = trained();
        assert!((5000..5100).all(|row| (network.logit(&url(row)) > 0.0) == is_positive(row)));
        assert_eq!(network.levels, trained().levels);
    }
}
