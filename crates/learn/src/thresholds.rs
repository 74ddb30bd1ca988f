//! Thresholds that keep a false-alarm rate on new data, and not only on the rows that chose them.

use serde::{Deserialize, Serialize};

/// The chance that a promised rate is exceeded.
const RISK: f64 = 0.05;

/// The chance of at most `events` in `trials`, each of which has the chance `rate`.
fn binomial_cdf(events: usize, trials: usize, rate: f64) -> f64 {
    let log_odds = (rate / (1.0 - rate)).ln();
    let mut log_term = trials as f64 * (-rate).ln_1p();
    let mut total = log_term.exp();
    for count in 1..=events.min(trials) {
        log_term += ((trials - count + 1) as f64 / count as f64).ln() + log_odds;
        total += log_term.exp();
    }
    total
}

/// The rate at which `events` or fewer in `trials` have the chance `tail`.
fn rate_with_tail(events: usize, trials: usize, tail: f64) -> f64 {
    let (mut low, mut high) = (0.0_f64, 1.0);
    for _ in 0..40 {
        let middle = low.midpoint(high);
        if binomial_cdf(events, trials, middle) > tail { low = middle } else { high = middle }
    }
    high
}

/// The highest rate that `events` in `trials` leave likely: Clopper and Pearson's one-sided 95% bound.
pub(crate) fn upper_bound(events: usize, trials: usize) -> f64 {
    rate_with_tail(events, trials, RISK)
}

/// The fewest negatives that can show a false-alarm rate to be kept.
pub fn negatives_needed(rate: f64) -> usize {
    (RISK.ln() / (-rate).ln_1p()).ceil() as usize
}

/// The scores of rows that should raise no alarm, the highest first.
pub struct Negatives(Vec<f32>);

/// How often a threshold raised a false alarm.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FalseAlarms {
    /// The share of the negatives at or above it.
    pub measured: f64,
    /// Bounds of the true rate, each of which holds with 95% confidence.
    pub interval: [f64; 2],
}

impl Negatives {
    /// Takes the scores in any order.
    pub fn new(scores: impl IntoIterator<Item = f32>) -> Self {
        let mut scores: Vec<f32> = scores.into_iter().collect();
        scores.sort_unstable_by(|left, right| right.total_cmp(left));
        Self(scores)
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The lowest threshold that keeps within `rate` with 95% confidence; `None` if there are too few negatives.
    pub fn threshold(&self, rate: f64) -> Option<f32> {
        let counts: Vec<usize> = (0..=(self.count() as f64 * rate) as usize).collect();
        let safe = counts.partition_point(|&alarms| binomial_cdf(alarms, self.count(), rate) <= RISK);
        Some(self.0.get(safe.checked_sub(1)?)?.next_up())
    }

    /// What a threshold does to these negatives.
    pub fn false_alarms(&self, threshold: f32) -> FalseAlarms {
        let alarms = self.0.partition_point(|&score| score >= threshold);
        let low = alarms.checked_sub(1).map_or(0.0, |fewer| rate_with_tail(fewer, self.count(), 1.0 - RISK));
        FalseAlarms {
            measured: alarms as f64 / self.count() as f64,
            interval: [low, upper_bound(alarms, self.count())],
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn bounds_are_clopper_and_pearsons() {
        let alarms = Negatives::new((0..100).map(|score| score as f32)).false_alarms(95.0);
        assert_eq!(alarms.measured, 0.05);
        // From scipy.stats.beta.ppf.
        assert!((alarms.interval[0] - 0.01990).abs() < 1e-4 && (alarms.interval[1] - 0.10225).abs() < 1e-4);
    }

    #[test]
    fn a_threshold_needs_enough_negatives_and_then_rarely_exceeds_its_rate() {
        let generator = &mut rand_pcg::Pcg64::seed_from_u64(1);
        let mut uniform = |count| Negatives::new((0..count).map(|_| generator.random()));
        assert_eq!(negatives_needed(0.001), 2995);
        assert!(uniform(2994).threshold(0.001).is_none() && uniform(2995).threshold(0.001).is_some());
        // Of uniform scores, the true rate is what lies above the threshold.
        let exceeded = (0..200).filter(|_| 1.0 - uniform(1000).threshold(0.01).unwrap() > 0.01).count();
        assert!((1..=14).contains(&exceeded), "{exceeded}");
    }
}
