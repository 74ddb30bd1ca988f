//! Turning logits into honest probabilities: a scale for each stage of a model, and a shift for each class.

const ROUNDS: usize = 60;
/// Pulls towards no change, so that a few perfectly separated rows cannot make a model certain.
const PRIOR: f64 = 4.0;
const SMALLEST_SCALE: f64 = 0.02;

pub(crate) struct Calibration<const STAGES: usize> {
    pub scales: [f32; STAGES],
    pub shifts: Vec<f32>,
    /// The mean cross-entropy after calibration.
    pub loss: f64,
}

pub(crate) fn softmax(mut logits: Vec<f32>) -> Vec<f32> {
    let top = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    logits.iter_mut().for_each(|logit| *logit = (*logit - top).exp());
    let total: f32 = logits.iter().sum();
    logits.iter_mut().for_each(|odds| *odds /= total);
    logits
}

/// The second of two classes' probability, to the same bits as [`softmax`] gives it.
pub(crate) fn sigmoid(margin: f32) -> f32 {
    softmax(vec![0.0, margin])[1]
}

/// The gradient and curvature of the loss along one parameter.
#[derive(Clone, Copy, Default)]
struct Derivatives {
    gradient: f64,
    curvature: f64,
}

impl Derivatives {
    /// Half a Newton step with a bound, since all parameters move at once and the loss is not quadratic.
    fn moved(self, value: f32, prior_value: f64) -> f64 {
        let value = f64::from(value);
        let step = (self.gradient + PRIOR * (value - prior_value)) / (self.curvature + PRIOR);
        value - (0.5 * step).clamp(-0.1, 0.1)
    }
}

impl<const STAGES: usize> Calibration<STAGES> {
    /// Fits to rows of `targets`, each of which counts as much as it sums to.
    pub fn fit(stages: [&[f32]; STAGES], targets: &[f32], classes: usize) -> Self {
        let mut fitted =
            Self { scales: [1.0 / STAGES as f32; STAGES], shifts: vec![0.0; classes], loss: 0.0 };
        let total: f64 = targets.iter().copied().map(f64::from).sum();
        for _ in 0..ROUNDS {
            let (mut scales, mut shifts) =
                ([Derivatives::default(); STAGES], vec![Derivatives::default(); classes]);
            fitted.loss = 0.0;
            for (row, target) in targets.chunks_exact(classes).enumerate() {
                let logits = stages.map(|stage| &stage[row * classes..][..classes]);
                let (shares, weight) = (softmax(fitted.apply(logits)), target.iter().sum::<f32>());
                for ((derivatives, &share), &target) in shifts.iter_mut().zip(&shares).zip(target) {
                    derivatives.gradient += f64::from(weight * share - target);
                    derivatives.curvature += f64::from(weight * share * (1.0 - share));
                    if target > 0.0 {
                        fitted.loss -= f64::from(target * share.max(1e-30).ln()) / total;
                    }
                }
                for (derivatives, logits) in scales.iter_mut().zip(logits) {
                    let mean = kernels::dot(&shares, logits);
                    let spread =
                        shares.iter().zip(logits).map(|(share, logit)| share * (logit - mean).powi(2));
                    derivatives.gradient += f64::from(weight * mean - kernels::dot(target, logits));
                    derivatives.curvature += f64::from(weight * spread.sum::<f32>());
                }
            }
            for (scale, derivatives) in fitted.scales.iter_mut().zip(scales) {
                *scale = derivatives.moved(*scale, 1.0).max(SMALLEST_SCALE) as f32;
            }
            fitted
                .shifts
                .iter_mut()
                .zip(shifts)
                .for_each(|(shift, derivatives)| *shift = derivatives.moved(*shift, 0.0) as f32);
        }
        fitted
    }

    /// One row's calibrated logits.
    pub fn apply(&self, stages: [&[f32]; STAGES]) -> Vec<f32> {
        let mut logits = self.shifts.clone();
        stages
            .iter()
            .zip(self.scales)
            .for_each(|(stage, scale)| kernels::add_scaled(&mut logits, stage, scale));
        logits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_the_scale_and_shift_that_made_the_targets() {
        let logits: Vec<f32> = (0..20_000).flat_map(|row| [0.0, (row % 41) as f32 - 20.0]).collect();
        let targets: Vec<f32> =
            logits.chunks(2).flat_map(|row| softmax(vec![0.0, 0.4 * row[1] - 1.0])).collect();
        let fitted = Calibration::fit([&logits], &targets, 2);
        assert!((fitted.scales[0] - 0.4).abs() < 0.01, "{:?}", fitted.scales);
        assert!((fitted.shifts[1] - fitted.shifts[0] + 1.0).abs() < 0.02, "{:?}", fitted.shifts);
    }
}
