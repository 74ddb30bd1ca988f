//! Logistic regression on document vectors.

use serde::{Deserialize, Serialize};

use crate::network::sigmoid;

const STEPS: usize = 400_000;
/// The L2 penalty on weights of standardised features, for the whole data set.
const PENALTY: f32 = 20.0;

#[derive(Serialize, Deserialize)]
pub(crate) struct Logistic {
    pub weights: Vec<f32>,
    pub bias: f32,
}

impl Logistic {
    /// Fits by stochastic gradient descent; `examples` must be in random order, and not empty.
    pub fn fit(mut examples: Vec<(Vec<f32>, bool)>) -> Self {
        let (count, dimensions) = (examples.len() as f32, examples[0].0.len());
        let standard: Vec<(f32, f32)> = (0..dimensions)
            .map(|at| {
                let mean = examples.iter().map(|(vector, _)| vector[at]).sum::<f32>() / count;
                let squares: f32 = examples.iter().map(|(vector, _)| (vector[at] - mean).powi(2)).sum();
                (mean, (squares / count).sqrt().max(1e-6))
            })
            .collect();
        for (vector, _) in &mut examples {
            vector
                .iter_mut()
                .zip(&standard)
                .for_each(|(value, (mean, spread))| *value = (*value - mean) / spread);
        }

        let mut fitted = Self { weights: vec![0.0; dimensions], bias: 0.0 };
        for (step, (vector, relevant)) in examples.iter().cycle().take(STEPS).enumerate() {
            let rate = (1.0 - step as f32 / STEPS as f32) / (dimensions as f32 + PENALTY);
            let gradient = rate * (f32::from(*relevant) - fitted.probability(vector));
            let decay = 1.0 - rate * PENALTY / count;
            fitted
                .weights
                .iter_mut()
                .zip(vector)
                .for_each(|(weight, value)| *weight = *weight * decay + gradient * value);
            fitted.bias += gradient;
        }

        // Fold the standardisation into the weights.
        for (weight, (mean, spread)) in fitted.weights.iter_mut().zip(standard) {
            *weight /= spread;
            fitted.bias -= *weight * mean;
        }
        fitted
    }

    pub fn probability(&self, vector: &[f32]) -> f32 {
        sigmoid(self.bias + kernels::dot(&self.weights, vector))
    }
}
