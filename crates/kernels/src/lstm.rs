//! One direction of an LSTM over unpadded sequences, with PyTorch's order of gates: input, forget, cell, output.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use crate::product::{Packed, Start, multiply};
use crate::vector::{add_scaled, sigmoid, tanh};
use crate::{Isa, Matrix, Precision};

/// The sequences that one thread steps through together.
const GROUP: usize = 18;

/// A finished forward pass.
pub struct Lstm {
    isa: Isa,
    width: usize,
    tokens: usize,
    groups: Vec<Group>,
}

/// The gradients of an LSTM's operands.
pub struct LstmGradients {
    /// Tokens × 4 width.
    pub gates: Vec<f32>,
    /// 4 width.
    pub bias: Vec<f32>,
    /// 4 width × width.
    pub recurrent: Vec<f32>,
}

/// Sequences, longest first, so that those still running at a step are a prefix. Rows are in the order of time.
struct Group {
    members: Vec<usize>,
    steps: Vec<Range<usize>>,
    /// Each row's token.
    tokens: Vec<usize>,
    gates: Vec<f32>,
    earlier_hidden: Vec<f32>,
    earlier_cells: Vec<f32>,
    hidden: Vec<f32>,
}

#[inline(always)]
fn quarters(gates: &mut [f32]) -> [&mut [f32]; 4] {
    let width = gates.len() / 4;
    let mut parts = gates.chunks_exact_mut(width);
    [(); 4].map(|()| &mut parts.next().expect("four gates")[..width])
}

impl Lstm {
    /// Runs over `sequences`, which are runs of the rows of `gates`: each token's input times the input weights.
    pub fn forward(
        isa: Isa,
        gates: &[f32],
        bias: &[f32],
        recurrent: &[f32],
        sequences: &[Range<usize>],
        reversed: bool,
    ) -> Self {
        let width = bias.len() / 4;
        let recurrent = Packed::of(Matrix::new(recurrent, width).t(), isa, Precision::F32);
        let mut order: Vec<usize> = (0..sequences.len()).collect();
        order.sort_by_key(|&sequence| Reverse(sequences[sequence].len()));
        let run = |members: &[usize]| {
            let mut group = Group::new(members, sequences, reversed, width);
            group
                .tokens
                .iter()
                .for_each(|token| group.gates.extend(&gates[token * 4 * width..][..4 * width]));
            group.forward(isa, bias, &recurrent);
            group
        };
        Self {
            isa,
            width,
            tokens: gates.len() / bias.len(),
            groups: order.par_chunks(GROUP).map(run).collect(),
        }
    }

    /// Each sequence's last hidden state.
    pub fn final_states(&self) -> Vec<f32> {
        let mut states = vec![0.0; self.groups.iter().map(|group| group.hidden.len()).sum()];
        for group in &self.groups {
            for (sequence, state) in group.members.iter().zip(group.hidden.chunks_exact(self.width)) {
                states[sequence * self.width..][..self.width].copy_from_slice(state);
            }
        }
        states
    }

    /// Takes the gradient of the final states.
    pub fn backward(&self, recurrent: &[f32], d_states: &[f32]) -> LstmGradients {
        let (isa, width) = (self.isa, self.width);
        let weights = Packed::of(Matrix::new(recurrent, width), isa, Precision::F32);
        let parts: Vec<(Vec<f32>, Vec<f32>)> = (self.groups.par_iter())
            .map(|group| {
                let d_gates = group.backward(isa, &weights, d_states, width);
                let mut d_recurrent = vec![0.0; recurrent.len()];
                let earlier = Packed::of(Matrix::new(&group.earlier_hidden, width), isa, Precision::F32);
                multiply(
                    Matrix::new(&d_gates, 4 * width).t(),
                    &earlier,
                    Start::Zero,
                    &mut d_recurrent,
                    width,
                );
                (d_gates, d_recurrent)
            })
            .collect();
        let mut total = LstmGradients {
            gates: vec![0.0; self.tokens * 4 * width],
            bias: vec![0.0; 4 * width],
            recurrent: vec![0.0; recurrent.len()],
        };
        for (group, (d_gates, d_recurrent)) in self.groups.iter().zip(parts) {
            add_scaled(&mut total.recurrent, &d_recurrent, 1.0);
            for (token, row) in group.tokens.iter().zip(d_gates.chunks_exact(4 * width)) {
                total.gates[token * 4 * width..][..4 * width].copy_from_slice(row);
                add_scaled(&mut total.bias, row, 1.0);
            }
        }
        total
    }
}

impl Group {
    fn new(members: &[usize], sequences: &[Range<usize>], reversed: bool, width: usize) -> Self {
        let (mut steps, mut tokens) = (Vec::new(), Vec::new());
        for time in 0..sequences[members[0]].len() {
            let running =
                members.iter().map(|&member| &sequences[member]).take_while(|rows| time < rows.len());
            let start = tokens.len();
            tokens.extend(running.map(|rows| if reversed { rows.end - 1 - time } else { rows.start + time }));
            steps.push(start..tokens.len());
        }
        let room = |columns: usize| Vec::with_capacity(tokens.len() * columns);
        let (gates, earlier_hidden, earlier_cells) = (room(4 * width), room(width), room(width));
        let hidden = vec![0.0; members.len() * width];
        Self { members: members.to_vec(), steps, tokens, gates, earlier_hidden, earlier_cells, hidden }
    }

    fn forward(&mut self, isa: Isa, bias: &[f32], recurrent: &Packed) {
        let width = bias.len() / 4;
        let mut cells = vec![0.0; self.hidden.len()];
        for rows in &self.steps {
            let (hidden, cells) = (&mut self.hidden[..rows.len() * width], &mut cells[..rows.len() * width]);
            self.earlier_hidden.extend(&*hidden);
            self.earlier_cells.extend(&*cells);
            let gates = &mut self.gates[rows.start * 4 * width..rows.end * 4 * width];
            multiply(Matrix::new(hidden, width), recurrent, Start::Output, gates, 4 * width);
            let states = hidden.chunks_exact_mut(width).zip(cells.chunks_exact_mut(width));
            isa.run(
                #[inline(always)]
                || {
                    for (gates, (hidden, cells)) in gates.chunks_exact_mut(4 * width).zip(states) {
                        add_scaled(gates, bias, 1.0);
                        let [input, forget, fresh, output] = quarters(gates);
                        for gate in [&mut *input, &mut *forget, &mut *output] {
                            gate.iter_mut().for_each(|value| *value = sigmoid(*value));
                        }
                        for at in 0..width {
                            fresh[at] = tanh(fresh[at]);
                            cells[at] = forget[at] * cells[at] + input[at] * fresh[at];
                            hidden[at] = output[at] * tanh(cells[at]);
                        }
                    }
                },
            );
        }
    }

    /// The gradient of each row's gates before their activation.
    fn backward(&self, isa: Isa, recurrent: &Packed, d_states: &[f32], width: usize) -> Vec<f32> {
        let mut d_hidden: Vec<f32> =
            self.members.iter().flat_map(|member| &d_states[member * width..][..width]).copied().collect();
        let (mut d_cells, mut d_gates) = (vec![0.0; d_hidden.len()], self.gates.clone());
        for rows in self.steps.iter().rev() {
            let gates = &mut d_gates[rows.start * 4 * width..rows.end * 4 * width];
            let d_states = d_hidden.chunks_exact(width).zip(d_cells.chunks_exact_mut(width));
            let earlier = self.earlier_cells[rows.start * width..].chunks_exact(width);
            isa.run(
                #[inline(always)]
                || {
                    for ((gates, earlier), (d_hidden, d_cells)) in
                        gates.chunks_exact_mut(4 * width).zip(earlier).zip(d_states)
                    {
                        let [inputs, forgets, freshes, outputs] = quarters(gates);
                        for at in 0..width {
                            let (input, forget, fresh, output) =
                                (inputs[at], forgets[at], freshes[at], outputs[at]);
                            let squashed = tanh(forget * earlier[at] + input * fresh);
                            let d_cell = d_cells[at] + d_hidden[at] * output * (1.0 - squashed * squashed);
                            inputs[at] = d_cell * fresh * input * (1.0 - input);
                            forgets[at] = d_cell * earlier[at] * forget * (1.0 - forget);
                            freshes[at] = d_cell * input * (1.0 - fresh * fresh);
                            outputs[at] = d_hidden[at] * squashed * output * (1.0 - output);
                            d_cells[at] = d_cell * forget;
                        }
                    }
                },
            );
            multiply(Matrix::new(gates, 4 * width), recurrent, Start::Zero, &mut d_hidden, width);
        }
        d_gates
    }
}
