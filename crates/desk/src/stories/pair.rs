//! The logistic regression that tells whether two texts report one event. `bench/desk_grouping.py --fit` fits it.

use crate::store::DAY;

const BIAS: f32 = -6.56;
/// In the order of [`Pair::features`].
const WEIGHTS: [f32; 9] = [12.44, 3.43, 6.81, -1.34, -1.30, 0.15, -3.76, -18.93, 7.37];
/// Items that are this few seconds apart are undated, or dated by the day, so their closeness says less.
const SAME_TIME: i64 = 60;
const CLOSENESS_AT_THE_SAME_TIME: f32 = 0.25;
/// The regression holds an outlet's own words against a pair, and so would miss an item that is published twice.
const COSINE_OF_A_COPY: f32 = 0.999;

/// How two texts compare.
pub(super) struct Pair {
    pub term_cosine: f32,
    pub name_cosine: f32,
    /// The weight of the rarest name that both have. Many common ones in common make a topic, and not an event.
    pub rarest_name: f32,
    /// Where each title has rare names that the other text lacks, the texts are about different things.
    pub missing_names: f32,
    pub seconds_apart: i64,
    pub is_one_outlet: bool,
}

impl Pair {
    pub fn features(&self) -> [f32; 9] {
        let days_apart = self.seconds_apart as f32 / DAY as f32;
        let closeness =
            if self.seconds_apart < SAME_TIME { CLOSENESS_AT_THE_SAME_TIME } else { (-days_apart).exp() };
        let one_outlet = f32::from(self.is_one_outlet);
        [
            self.term_cosine,
            self.name_cosine,
            self.rarest_name,
            self.missing_names,
            days_apart.ln_1p(),
            one_outlet,
            // An outlet follows an event up on a later day, and hardly ever within hours.
            one_outlet * closeness,
            // The words that two texts of one outlet share are often its house style, so only names count there.
            one_outlet * self.term_cosine,
            one_outlet * self.name_cosine,
        ]
    }

    pub fn probability(&self) -> f32 {
        if self.term_cosine >= COSINE_OF_A_COPY {
            return 1.0;
        }
        let logit =
            BIAS + self.features().iter().zip(WEIGHTS).map(|(feature, weight)| feature * weight).sum::<f32>();
        1.0 / (1.0 + (-logit).exp())
    }
}
