//! Whether a candidate may take the place of the model in use.

use super::{Comparison, Origin};

/// With fewer held-out marks, the candidate may not be worse on the labelled sources either.
const ENOUGH_MARKS: usize = 10;
/// Held-out examples of each class. With one class alone, a model that always gives that answer would win.
const LEAST_OF_A_CLASS: usize = 3;
/// With this many of each class, a tie passes the test below, and from there on the counts alone decide.
const PLENTY_OF_A_CLASS: usize = 32;
/// The share of the built-in model's sure answers of either class that a candidate may change.
const MOST_FORGOTTEN: f32 = 0.05;
/// The rise in error that the examples must rule out.
const MARGIN: f32 = 0.02;
/// Standard deviations, for a one-sided confidence of 90%.
const CONFIDENCE: f32 = 1.28;

/// One held-out example, and which models got it wrong.
#[derive(Clone, Copy)]
pub(super) struct Trial {
    pub origin: Origin,
    pub is_positive: bool,
    pub is_sure: bool,
    pub wrong_before: bool,
    pub wrong_after: bool,
}

impl Trial {
    pub fn is_mark(&self) -> bool {
        self.origin == Origin::Mark
    }

    pub fn is_labelled(&self) -> bool {
        matches!(self.origin, Origin::Analyzer | Origin::Source)
    }

    /// Whether it stands for what the built-in model knew.
    pub fn is_built_in(&self) -> bool {
        self.is_unlabelled() && self.is_sure
    }

    fn is_unlabelled(&self) -> bool {
        self.origin == Origin::BuiltIn
    }
}

/// Counts those of the trials `among` that pass a test.
fn counter(trials: &[Trial], among: impl Fn(&Trial) -> bool) -> impl Fn(fn(&Trial) -> bool) -> usize {
    move |wanted| trials.iter().filter(|it| among(it) && wanted(it)).count()
}

pub(super) fn compare(trials: &[Trial], among: impl Fn(&Trial) -> bool) -> Comparison {
    let count = counter(trials, among);
    Comparison {
        examples: count(|_| true),
        errors_before: count(|it| it.wrong_before),
        errors_after: count(|it| it.wrong_after),
    }
}

/// Why the candidate may not be promoted.
pub(super) fn objection(trials: &[Trial]) -> Option<&'static str> {
    let is_worse = |it: Comparison| it.errors_after > it.errors_before;
    let forgets = |class: bool| {
        let sure = compare(trials, |it| it.is_built_in() && it.is_positive == class);
        sure.errors_after > sure.errors_before.max((sure.examples as f32 * MOST_FORGOTTEN).ceil() as usize)
    };
    let marks = compare(trials, Trial::is_mark);
    let is_scarce = [false, true].map(|class| {
        compare(trials, |it| !it.is_unlabelled() && it.is_positive == class).examples < LEAST_OF_A_CLASS
    });
    // The built-in model's sure answers stand in for a class that has too few labels.
    let is_evidence =
        |it: &Trial| !it.is_unlabelled() || (it.is_sure && is_scarce[usize::from(it.is_positive)]);
    if is_worse(marks) {
        Some("it makes more mistakes on held-out marks")
    } else if marks.examples < ENOUGH_MARKS && is_worse(compare(trials, Trial::is_labelled)) {
        Some("it makes more mistakes on held-out documents of labelled sources")
    } else if forgets(false) || forgets(true) {
        Some("it forgets too much of what the built-in model knew")
    } else if is_proven(trials, Trial::is_mark) {
        None
    } else if !is_proven(trials, is_evidence) {
        Some("the held-out examples are too few to show that it is no worse; add marks of both kinds")
    } else {
        drifts(trials).then_some("it changes many answers that no label covers; add marks of both kinds")
    }
}

/// A labelled source vouches only for itself. Elsewhere, every changed answer may be a new mistake.
fn drifts(trials: &[Trial]) -> bool {
    let unlabelled = || trials.iter().filter(|it| it.is_unlabelled());
    let changed = unlabelled().filter(|it| it.wrong_before != it.wrong_after).count();
    changed as f32 > (MARGIN * unlabelled().count() as f32).ceil()
}

/// A paired test of non-inferiority: a tie on a dozen examples proves nothing, and one on hundreds does.
fn is_proven(trials: &[Trial], among: impl Fn(&Trial) -> bool) -> bool {
    let count = counter(trials, among);
    let mended = count(|it| it.wrong_before && !it.wrong_after) as f32;
    let broken = count(|it| it.wrong_after && !it.wrong_before) as f32;
    // The rarer class sets the size, so that a thousand easy CVE records vouch for nothing.
    let rarer = count(|it| it.is_positive).min(count(|it| !it.is_positive));
    // McNemar's variance, with one more disagreement so that it is never zero.
    let most_added = broken - mended + CONFIDENCE * (mended + broken + 1.0).sqrt();
    let is_clear = rarer >= PLENTY_OF_A_CLASS || most_added <= MARGIN * 2.0 * rarer as f32;
    rarer >= LEAST_OF_A_CLASS && broken <= mended && is_clear
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::Origin::{BuiltIn, Mark, Source};
    use super::*;

    /// An origin, a class, and how many examples both models get right, the candidate mends, and it breaks.
    type Group = (Origin, bool, [usize; 3]);

    #[test]
    fn a_candidate_is_promoted_only_when_shown_to_be_no_worse() {
        let cases: [(&[Group], Option<&str>); 13] = [
            (&[(Source, true, [200, 60, 0]), (BuiltIn, false, [400, 0, 15])], Some("no label covers")),
            (&[(Mark, true, [9, 6, 0]), (Mark, false, [9, 0, 0]), (BuiltIn, false, [400, 0, 15])], None),
            (&[(Mark, true, [6, 0, 0]), (Mark, false, [6, 0, 0])], Some("too few")),
            (&[(Mark, true, [4, 2, 0]), (Mark, false, [5, 0, 1])], Some("too few")),
            (&[(Mark, true, [3, 3, 0]), (Mark, false, [6, 0, 0])], None),
            (&[(Mark, true, [99, 2, 0]), (Mark, false, [99, 0, 2])], None),
            (&[(Mark, true, [99, 2, 0]), (Mark, false, [99, 0, 3])], Some("held-out marks")),
            (&[(Mark, false, [12, 0, 0]), (Source, true, [500, 0, 0])], Some("too few")),
            (&[(Mark, false, [1, 1, 0]), (Source, true, [50, 1, 2])], Some("labelled sources")),
            (&[(Source, true, [50, 9, 0])], Some("too few")),
            (&[(Source, true, [50, 9, 0]), (BuiltIn, false, [400, 0, 1])], None),
            (&[(Source, true, [50, 9, 0]), (BuiltIn, false, [400, 0, 12])], Some("too few")),
            (
                &[(Mark, false, [5, 9, 0]), (BuiltIn, true, [30, 0, 4]), (BuiltIn, false, [400, 0, 0])],
                Some("forgets"),
            ),
        ];
        for (groups, expected) in cases {
            let trials = groups.iter().flat_map(|&(origin, is_positive, counts)| {
                let kinds = [(false, false), (true, false), (false, true)].into_iter().zip(counts);
                kinds.flat_map(move |((wrong_before, wrong_after), count)| {
                    repeat_n(Trial { origin, is_positive, is_sure: true, wrong_before, wrong_after }, count)
                })
            });
            let found = objection(&trials.collect::<Vec<_>>());
            let agrees =
                found.zip(expected).map_or(found == expected, |(found, words)| found.contains(words));
            assert!(agrees, "{groups:?}: {found:?}");
        }
    }
}
