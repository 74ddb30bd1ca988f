//! The backward pass. For each layer, threads first share out the chunks to pass the gradient down, then share out
//! the weights to sum theirs over the chunks in order. So no thread needs its own copy of the gradient, and the sums
//! are the same on any number of threads.

use std::ops::Range;

use rayon::prelude::*;

use super::forward::{Chunk, Layer, Step};
use super::{Batch, Dense, Encoder, States, Tape};
use crate::product::{Start, multiply};
use crate::vector::{add_scaled, gelu_derivative};
use crate::{Matrix, Site};

/// The rows of a weight matrix that one task sums.
const TASK_ROWS: usize = 192;

/// A chunk's gradients in the layer at hand.
#[derive(Default)]
pub(super) struct Gradients {
    hidden: Vec<f32>,
    /// The gradient of each product's output.
    dense: [Vec<f32>; 5],
    /// The gradients of the parameters of the layer's first and second norm.
    norms: [Vec<f32>; 2],
    scratch: Vec<f32>,
}

impl Encoder {
    /// Takes the gradient of the states that [`Self::forward`] gave for `batch`, and returns that of the embedding
    /// layer's output (tokens × hidden). The parameters' gradient is added to `gradient`; leaving that out saves half
    /// the work. An empty field of `d_states` counts as zeros.
    ///
    /// # Panics
    /// If the encoder is not for training, or the arguments do not belong to one pass.
    pub fn backward(
        &self,
        batch: &Batch,
        tape: &mut Tape,
        d_states: &States,
        mut gradient: Option<&mut [f32]>,
    ) -> Vec<f32> {
        let (dropout, chunks) = (tape.dropout, &mut tape.chunks[..tape.used]);
        // A few chunks at a time, so that their gradients are still in the cache when they are summed.
        let wave_size = 4 * rayon::current_num_threads();
        for index in (0..self.shape.layers).rev() {
            for wave in chunks.chunks_mut(wave_size) {
                wave.par_iter_mut().with_max_len(1).for_each(|(chunk, gradients)| {
                    let step = Step::new(self, dropout, index, &chunk.all_rows, &chunk.last_rows);
                    step.receive(batch, chunk.sequences.clone(), d_states, &mut gradients.hidden);
                    step.backward(&chunk.layers[index], gradients);
                });
                if let Some(gradient) = &mut gradient {
                    self.sum_layer_gradient(index, wave, gradient);
                }
            }
        }
        let mut d_embedded = Vec::with_capacity(batch.ids.len() * self.shape.hidden);
        chunks.iter().for_each(|(_, gradients)| d_embedded.extend(&gradients.hidden));
        if let Some(gradient) = gradient {
            chunks.par_iter_mut().for_each(|(chunk, Gradients { hidden, norms, .. })| {
                dropout.apply_to_rows(self.isa, Site::Embeddings, &chunk.all_rows.tokens, hidden);
                let parameters = &self.parameters[self.layout.embedding_norm.clone()];
                chunk.embedding_norm.backward(self.isa, parameters, hidden, &mut norms[0]);
            });
            self.sum_embedding_gradient(batch, chunks, gradient);
        }
        d_embedded
    }

    fn sum_layer_gradient(&self, index: usize, chunks: &[(Chunk, Gradients)], gradient: &mut [f32]) {
        let places = &self.layout.layers[index];
        for (_, Gradients { norms, .. }) in chunks {
            add_scaled(&mut gradient[places.attention_norm.clone()], &norms[0], 1.0);
            add_scaled(&mut gradient[places.output_norm.clone()], &norms[1], 1.0);
        }
        let mut tasks = Vec::new();
        let mut rest = &mut gradient[places.dense[0].range.start..];
        for (dense, place) in Dense::ALL.into_iter().zip(&places.dense) {
            let own;
            (own, rest) = rest.split_at_mut(place.range.len());
            let (weights, bias) = own.split_at_mut(place.outputs * place.inputs);
            let rows = place.outputs.div_ceil(place.outputs.div_ceil(TASK_ROWS));
            let blocks = weights.chunks_mut(rows * place.inputs).zip(bias.chunks_mut(rows)).enumerate();
            tasks.extend(blocks.map(|(block, (weights, bias))| (dense, place, block * rows, weights, bias)));
        }
        let is_last = index + 1 == self.shape.layers;
        tasks.into_par_iter().with_max_len(1).for_each(|(dense, place, first, weights, bias)| {
            let outputs = first..first + bias.len();
            for (chunk, gradients) in chunks {
                let d_output = &gradients.dense[dense as usize];
                let left = Matrix::new(d_output, place.outputs).columns(outputs.clone()).t();
                multiply(
                    left,
                    chunk.layers[index].input_of(dense, is_last),
                    Start::Output,
                    weights,
                    place.inputs,
                );
                self.isa.run(
                    #[inline(always)]
                    || {
                        for row in d_output.chunks_exact(place.outputs) {
                            add_scaled(bias, &row[outputs.clone()], 1.0);
                        }
                    },
                );
            }
        });
    }

    fn sum_embedding_gradient(&self, batch: &Batch, chunks: &[(Chunk, Gradients)], gradient: &mut [f32]) {
        let (layout, width) = (&self.layout, self.shape.hidden);
        for (chunk, gradients) in chunks {
            add_scaled(&mut gradient[layout.embedding_norm.clone()], &gradients.norms[0], 1.0);
            let tokens = batch.placed_ids(chunk.sequences.clone());
            for ((position, id), row) in tokens.zip(gradients.hidden.chunks_exact(width)) {
                for (table, entry) in
                    [(&layout.words, id), (&layout.positions, position), (&layout.segments, 0)]
                {
                    add_scaled(&mut gradient[table.start + entry * width..][..width], row, 1.0);
                }
            }
        }
    }
}

impl Step<'_> {
    /// Adds the gradient of the states that were read from this layer to that of its output.
    fn receive(&self, batch: &Batch, sequences: Range<usize>, d_states: &States, d_hidden: &mut Vec<f32>) {
        let (width, depth) = (self.encoder.shape.hidden, self.encoder.shape.layers);
        if self.is_last {
            d_hidden.clear();
            d_hidden.resize(self.rows.tokens.len() * width, 0.0);
        }
        for (sequence, rows) in sequences.zip(&self.rows.sequences) {
            let (d_cls, d_tokens) = d_hidden[rows.start * width..rows.end * width].split_at_mut(width);
            if !d_states.cls.is_empty() {
                add_scaled(d_cls, &d_states.cls[(sequence * depth + self.index) * width..][..width], 1.0);
            }
            if self.is_last && !d_states.tokens.is_empty() {
                d_tokens.copy_from_slice(
                    &d_states.tokens[batch.wanted_of(sequence).start * width..][..d_tokens.len()],
                );
            }
        }
    }

    fn backward(&self, layer: &Layer, gradients: &mut Gradients) {
        let Encoder { parameters, isa, .. } = self.encoder;
        let places = &self.encoder.layout.layers[self.index];
        let Gradients { hidden, dense: [queries, keys_values, attention_output, up, down], norms, scratch } =
            gradients;

        layer.output_norm.backward(*isa, &parameters[places.output_norm.clone()], hidden, &mut norms[1]);
        down.clone_from(hidden);
        self.drop_out(Site::FeedForward(self.index), down);
        self.pass_down(Dense::Down, down, Start::Zero, up);
        isa.run(
            #[inline(always)]
            || {
                for (gradient, &before) in up.iter_mut().zip(&layer.before_gelu) {
                    *gradient *= gelu_derivative(before);
                }
            },
        );
        self.pass_down(Dense::Up, up, Start::Output, hidden);

        layer.attention_norm.backward(
            *isa,
            &parameters[places.attention_norm.clone()],
            hidden,
            &mut norms[0],
        );
        attention_output.clone_from(hidden);
        self.drop_out(Site::AttentionOutput(self.index), attention_output);
        self.pass_down(Dense::AttentionOutput, attention_output, Start::Zero, scratch);
        self.attention(&layer.queries, &layer.keys_values).backward(scratch, queries, keys_values);
        self.pass_down(Dense::Query, queries, Start::Output, hidden);
        if self.is_last {
            std::mem::swap(hidden, scratch);
            hidden.clear();
            hidden.resize(self.all_rows.tokens.len() * self.encoder.shape.hidden, 0.0);
            for (place, row) in self.places_in_input().zip(scratch.chunks_exact(self.encoder.shape.hidden)) {
                add_scaled(&mut hidden[place], row, 1.0);
            }
        }
        self.pass_down(Dense::KeyValue, keys_values, Start::Output, hidden);
    }

    fn pass_down(&self, dense: Dense, d_output: &[f32], start: Start, d_input: &mut Vec<f32>) {
        let place = &self.encoder.layout.layers[self.index].dense[dense as usize];
        let weights = &self.encoder.backward_weights[self.index * Dense::ALL.len() + dense as usize];
        d_input.resize(d_output.len() / place.outputs * place.inputs, 0.0);
        multiply(Matrix::new(d_output, place.outputs), weights, start, d_input, place.inputs);
    }
}
