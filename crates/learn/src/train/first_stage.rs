//! How many URLs the n-grams may answer alone: as many as the validation rows can show to be harmless.

use crate::metrics::Roc;
use crate::model::FirstStage;
use crate::thresholds::{negatives_needed, upper_bound};

/// What the first stage may cost, as shares.
const ACCURACY_BUDGET: f64 = 0.0005;
const DETECTION_BUDGET: f64 = 0.005;
/// The false-alarm rates at which detection is compared. Lists settle most harmless traffic, so 1% of all of it is
/// a few percent of what the model is asked.
const RATES: [f64; 3] = [0.001, 0.01, 0.03];
const BOUNDS_TRIED: usize = 50;

/// The validation rows of a two-class task.
pub(super) struct Rows<'a> {
    /// Each row's logit from the n-grams alone.
    pub cheap: &'a [f32],
    /// Its logit from the whole model.
    pub joined: &'a [f32],
    pub is_positive: &'a [bool],
}

/// The rows that a model gets right, and the positives that it detects at each of [`RATES`].
struct Counts {
    right: usize,
    detected: [usize; RATES.len()],
}

impl Rows<'_> {
    /// Each row's logit under a first stage.
    pub fn staged(&self, stage: FirstStage) -> Vec<f32> {
        self.cheap
            .iter()
            .zip(self.joined)
            .map(|(&cheap, &joined)| stage.settle(cheap).unwrap_or(joined))
            .collect()
    }

    /// Moves each bound inwards for as long as accuracy and detection stay within their budgets. Detection is judged
    /// by the upper bound of its loss, so a few positives allow no first stage at all.
    pub fn widest_stage(&self, scale: f32, shift: f32) -> Option<FirstStage> {
        let positives = self.is_positive.iter().filter(|is_positive| **is_positive).count();
        let negatives = self.is_positive.len() - positives;
        if negatives < negatives_needed(RATES[0]) || upper_bound(0, positives) > DETECTION_BUDGET {
            return None;
        }
        let full = self.counts(self.joined, positives);
        let is_affordable = |stage: &FirstStage, share: f64| {
            let own = self.counts(&self.staged(*stage), positives);
            let wrong = full.right.saturating_sub(own.right) as f64 / self.joined.len() as f64;
            let missed =
                full.detected.iter().zip(own.detected).map(|(full, own)| full.saturating_sub(own)).max();
            let missed = (missed.unwrap_or_default() as f64 / share).ceil() as usize;
            wrong <= ACCURACY_BUDGET * share && upper_bound(missed, positives) <= DETECTION_BUDGET
        };
        // Candidates run from a logit of 10 down to one of 0.2. The low bound leaves some budget for the high one.
        let bounds = || (1..=BOUNDS_TRIED).rev().map(|step| step as f32 * 0.2);
        let mut stage = FirstStage { scale, shift, low: f32::MIN, high: f32::MAX };
        let lows = bounds().map(|bound| FirstStage { low: -bound, ..stage });
        stage = lows.take_while(|stage| is_affordable(stage, 0.7)).last().unwrap_or(stage);
        let highs = bounds().map(|high| FirstStage { high, ..stage });
        Some(highs.take_while(|stage| is_affordable(stage, 1.0)).last().unwrap_or(stage))
    }

    fn counts(&self, logits: &[f32], positives: usize) -> Counts {
        let rows: Vec<(f32, bool)> = logits.iter().copied().zip(self.is_positive.iter().copied()).collect();
        let right = rows.iter().filter(|&&(logit, is_positive)| (logit > 0.0) == is_positive).count();
        let curve = Roc::new(rows).expect("there are rows of both classes");
        let detected = |rate| (curve.within(rate).true_positive_rate * positives as f64).round() as usize;
        Counts { right, detected: RATES.map(detected) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_stage_is_kept_only_where_enough_positives_show_it_harmless() {
        let stage = |positives: usize| {
            let is_positive: Vec<bool> = (0..4000 + positives).map(|row| row < positives).collect();
            let logits: Vec<f32> = is_positive.iter().map(|&is| if is { 5.0 } else { -5.0 }).collect();
            Rows { cheap: &logits, joined: &logits, is_positive: &is_positive }.widest_stage(1.0, 0.0)
        };
        assert!(stage(24).is_none());
        assert_eq!(stage(1000).unwrap().settle(-5.0), Some(-5.0));
    }
}
