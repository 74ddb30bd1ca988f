//! How the filter does at each threshold (the paper's Figure 2).

use serde::Serialize;

/// The filter's quality at one threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Point {
    /// Texts that measure this much or more are kept.
    pub threshold: f32,
    /// The share of kept texts that are relevant.
    pub precision: f32,
    /// The share of relevant texts that are kept.
    pub recall: f32,
    /// The harmonic mean of the two.
    pub f1: f32,
    /// The share of texts judged rightly.
    pub accuracy: f32,
}

/// The quality at `steps + 1` even thresholds from 0 to 1, given each text's measure and whether it is relevant.
pub fn threshold_curve(measured: &[(f32, bool)], steps: usize) -> Vec<Point> {
    let share = |part: usize, whole: usize| part as f32 / whole.max(1) as f32;
    let relevant = measured.iter().filter(|(_, relevant)| *relevant).count();
    let point = |step| {
        let threshold = share(step, steps);
        let kept = measured.iter().filter(|(measure, _)| *measure >= threshold);
        let (kept, rightly) = (kept.clone().count(), kept.filter(|(_, relevant)| *relevant).count());
        Point {
            threshold,
            precision: share(rightly, kept),
            recall: share(rightly, relevant),
            f1: share(2 * rightly, kept + relevant),
            accuracy: share(measured.len() + 2 * rightly - kept - relevant, measured.len()),
        }
    };
    (0..=steps).map(point).collect()
}

/// The point with the best F1; of several equally good ones, the middle.
pub fn best_threshold(measured: &[(f32, bool)]) -> Point {
    let mut curve = threshold_curve(measured, 200);
    let best = curve.iter().fold(0.0, |best, point| point.f1.max(best));
    curve.retain(|point| point.f1 == best);
    curve[curve.len() / 2]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_a_small_case() {
        let measured = [(0.9, true), (0.6, false), (0.55, true), (0.2, true), (0.1, false)];
        let (two_thirds, accuracy) = (2.0 / 3.0, 0.6);
        let expected =
            Point { threshold: 0.5, precision: two_thirds, recall: two_thirds, f1: two_thirds, accuracy };
        assert_eq!(threshold_curve(&measured, 2)[1], expected);
        assert!((best_threshold(&measured).threshold - 0.15).abs() < 0.01);
    }
}
