//! Layer normalisation. Its parameters are one slice: the gains, then the shifts.

use crate::Isa;
use crate::vector::{add_scaled, dot, sum, sum_pairs};

/// The rows that a layer norm was given, which it normalises in place, and what its backward pass needs.
#[derive(Default)]
pub(crate) struct Norm {
    pub rows: Vec<f32>,
    inverse_deviations: Vec<f32>,
}

impl Norm {
    pub fn forward(&mut self, isa: Isa, parameters: &[f32], epsilon: f32, output: &mut Vec<f32>) {
        let width = parameters.len() / 2;
        let (gains, shifts) = parameters.split_at(width);
        output.resize(self.rows.len(), 0.0);
        self.inverse_deviations.clear();
        isa.run(
            #[inline(always)]
            move || {
                for (row, output) in self.rows.chunks_exact_mut(width).zip(output.chunks_exact_mut(width)) {
                    let mean = sum(row) / width as f32;
                    let variance =
                        sum_pairs(row, row, |value, _| (value - mean) * (value - mean)) / width as f32;
                    let inverse = 1.0 / (variance + epsilon).sqrt();
                    self.inverse_deviations.push(inverse);
                    for (((value, output), gain), shift) in row.iter_mut().zip(output).zip(gains).zip(shifts)
                    {
                        *value = (*value - mean) * inverse;
                        *output = *value * gain + shift;
                    }
                }
            },
        );
    }

    /// Turns the output's gradient into the input's, and writes the parameters' gradient.
    pub fn backward(
        &self,
        isa: Isa,
        parameters: &[f32],
        gradient: &mut [f32],
        parameter_gradient: &mut Vec<f32>,
    ) {
        let width = parameters.len() / 2;
        parameter_gradient.clear();
        parameter_gradient.resize(2 * width, 0.0);
        let (gain_gradient, shift_gradient) = parameter_gradient.split_at_mut(width);
        let rows = self.rows.chunks_exact(width).zip(&self.inverse_deviations);
        isa.run(
            #[inline(always)]
            move || {
                for ((row, &inverse), gradient) in rows.zip(gradient.chunks_exact_mut(width)) {
                    add_scaled(shift_gradient, gradient, 1.0);
                    for (((gradient, total), value), gain) in
                        gradient.iter_mut().zip(&mut *gain_gradient).zip(row).zip(parameters)
                    {
                        *total += *gradient * value;
                        *gradient *= gain;
                    }
                    let mean = sum(gradient) / width as f32;
                    let along = dot(gradient, row) / width as f32;
                    for (gradient, value) in gradient.iter_mut().zip(row) {
                        *gradient = (*gradient - mean - value * along) * inverse;
                    }
                }
            },
        );
    }
}
