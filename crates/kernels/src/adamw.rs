//! The AdamW update, in one pass over the parameters.

use rayon::prelude::*;

use crate::{Isa, dot};

/// Fixed, so that sums do not depend on the number of threads.
const SHARE: usize = 1 << 15;

/// The running mean and mean square of one parameter's gradient, for each of a slice of parameters.
pub struct Moments<'a> {
    /// The running means.
    pub first: &'a mut [f32],
    /// The running mean squares.
    pub second: &'a mut [f32],
}

/// One update, with PyTorch's default betas and epsilon.
#[derive(Clone, Copy, Debug)]
pub struct AdamW {
    /// The number of this update, from 1.
    pub step: usize,
    /// The learning rate.
    pub rate: f32,
    /// The decoupled weight decay.
    pub weight_decay: f32,
    /// Multiplies the gradient first, which is how it is clipped.
    pub gradient_scale: f32,
}

impl AdamW {
    /// How much of the running mean a step keeps.
    pub const FIRST_DECAY: f32 = 0.9;
    /// How much of the running mean square.
    pub const SECOND_DECAY: f32 = 0.999;
    /// Added to the root mean square.
    pub const EPSILON: f32 = 1e-8;

    /// What multiplies the parameters, the running mean, and the root mean square.
    pub fn factors(&self) -> [f32; 3] {
        let step_size = self.rate / (1.0 - Self::FIRST_DECAY.powf(self.step as f32));
        let correction = 1.0 / (1.0 - Self::SECOND_DECAY.powf(self.step as f32)).sqrt();
        [1.0 - self.rate * self.weight_decay, step_size, correction]
    }

    /// Updates the parameters and zeroes the gradient.
    pub fn apply(&self, parameters: &mut [f32], gradient: &mut [f32], moments: Moments) {
        let [shrink, step_size, correction] = self.factors();
        let scale = self.gradient_scale;
        // The moments of a rare token's embedding would decay into slow subnormal numbers.
        let flush = |moment: f32| if moment.abs() < 1e-30 { 0.0 } else { moment };
        let shares = (
            parameters.par_chunks_mut(SHARE),
            gradient.par_chunks_mut(SHARE),
            moments.first.par_chunks_mut(SHARE),
            moments.second.par_chunks_mut(SHARE),
        );
        shares.into_par_iter().for_each(|(parameters, gradient, first, second)| {
            Isa::current().run(
                #[inline(always)]
                move || {
                    for (((parameter, gradient), first), second) in
                        parameters.iter_mut().zip(gradient).zip(first).zip(second)
                    {
                        let derivative = std::mem::take(gradient) * scale;
                        *first = flush(*first * Self::FIRST_DECAY + derivative * (1.0 - Self::FIRST_DECAY));
                        *second = flush(
                            *second * Self::SECOND_DECAY
                                + derivative * derivative * (1.0 - Self::SECOND_DECAY),
                        );
                        *parameter = *parameter * shrink
                            - step_size * *first / (second.sqrt() * correction + Self::EPSILON);
                    }
                },
            );
        });
    }
}

/// The sum of squares.
pub fn squared_norm(values: &[f32]) -> f64 {
    let share_total = |share: &[f32]| {
        Isa::current().run(
            #[inline(always)]
            || dot(share, share),
        )
    };
    let totals: Vec<f32> = values.par_chunks(SHARE).map(share_total).collect();
    totals.into_iter().map(f64::from).sum()
}
