//! One chunk's way through the layers.

use std::cell::RefCell;
use std::ops::Range;

use super::attention::Attention;
use super::batch::Rows;
use super::{Batch, Dense, Encoder, Pass, States};
use crate::norm::Norm;
use crate::product::{Packed, Start, multiply};
use crate::vector::{add_scaled, gelu, grow};
use crate::{Dropout, Matrix, Site};

/// The activations of a layer that its backward pass needs.
#[derive(Default)]
pub(super) struct Layer {
    /// The input of each product, packed for the gradient of its weights while it is still in the cache.
    inputs: [Option<Packed>; Dense::ALL.len()],
    pub queries: Vec<f32>,
    pub keys_values: Vec<f32>,
    pub attention_norm: Norm,
    pub before_gelu: Vec<f32>,
    pub output_norm: Norm,
}

impl Layer {
    pub fn input_of(&self, dense: Dense, is_last: bool) -> &Packed {
        // Before the last layer, queries are made from the same rows as keys and values.
        let dense = if dense == Dense::Query && !is_last { Dense::KeyValue } else { dense };
        self.inputs[dense as usize].as_ref().expect("the forward pass kept it")
    }
}

/// The other activations. Each thread reuses its own, so they stay in its cache.
#[derive(Default)]
struct Scratch {
    hidden: Vec<f32>,
    /// A layer's context, and then its values after GELU.
    inner: Vec<f32>,
}

#[derive(Default)]
pub(super) struct Chunk {
    pub sequences: Range<usize>,
    pub all_rows: Rows,
    /// Each sequence's `[CLS]` and wanted tokens.
    pub last_rows: Rows,
    pub embedding_norm: Norm,
    pub layers: Vec<Layer>,
}

impl Chunk {
    /// Without `keep`, every layer works in the same memory.
    pub fn forward(
        &mut self,
        encoder: &Encoder,
        batch: &Batch,
        sequences: Range<usize>,
        pass: Pass,
        keep: bool,
    ) -> States {
        let (width, depth) = (encoder.shape.hidden, encoder.shape.layers);
        self.all_rows.set_all(batch, sequences.clone());
        self.last_rows.set_read(batch, sequences.clone());
        self.layers.resize_with(if keep { depth } else { 1 }, Layer::default);
        let mut states = States { cls: vec![0.0; sequences.len() * depth * width], tokens: Vec::new() };
        self.sequences = sequences;

        thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());
        SCRATCH.with_borrow_mut(|scratch| {
            self.embed(encoder, batch, pass, &mut scratch.hidden);
            for index in 0..depth {
                let step = Step::new(encoder, pass.dropout, index, &self.all_rows, &self.last_rows);
                step.forward(&mut self.layers[if keep { index } else { 0 }], scratch, keep);
                for (cls, rows) in states.cls.chunks_exact_mut(depth * width).zip(&step.rows.sequences) {
                    cls[index * width..][..width]
                        .copy_from_slice(&scratch.hidden[rows.start * width..][..width]);
                }
            }
            for rows in &self.last_rows.sequences {
                states.tokens.extend(&scratch.hidden[(rows.start + 1) * width..rows.end * width]);
            }
        });
        states
    }

    fn embed(&mut self, encoder: &Encoder, batch: &Batch, pass: Pass, hidden: &mut Vec<f32>) {
        let Encoder { shape, layout, parameters, isa, .. } = encoder;
        let sums = &mut self.embedding_norm.rows;
        sums.resize(self.all_rows.tokens.len() * shape.hidden, 0.0);
        for (token, sum) in batch.placed_ids(self.sequences.clone()).zip(sums.chunks_exact_mut(shape.hidden))
        {
            encoder.sum_embeddings(token, sum);
        }
        self.embedding_norm.forward(*isa, &parameters[layout.embedding_norm.clone()], shape.epsilon, hidden);
        pass.dropout.apply_to_rows(*isa, Site::Embeddings, &self.all_rows.tokens, hidden);
        if let Some(perturbation) = pass.perturbation {
            let own = &perturbation[self.all_rows.tokens[0] * shape.hidden..][..hidden.len()];
            add_scaled(hidden, own, 1.0);
        }
    }
}

/// One layer applied to one chunk, in either direction.
pub(super) struct Step<'a> {
    pub encoder: &'a Encoder,
    pub dropout: Dropout,
    pub index: usize,
    pub is_last: bool,
    pub all_rows: &'a Rows,
    /// The rows that this layer computes.
    pub rows: &'a Rows,
}

impl<'a> Step<'a> {
    pub fn new(
        encoder: &'a Encoder,
        dropout: Dropout,
        index: usize,
        all_rows: &'a Rows,
        last_rows: &'a Rows,
    ) -> Self {
        let is_last = index + 1 == encoder.shape.layers;
        Self { encoder, dropout, index, is_last, all_rows, rows: if is_last { last_rows } else { all_rows } }
    }

    pub fn attention(&self, queries: &'a [f32], keys_values: &'a [f32]) -> Attention<'a> {
        Attention {
            shape: &self.encoder.shape,
            isa: self.encoder.isa,
            dropout: self.dropout,
            layer: self.index,
            query_rows: self.rows,
            key_rows: self.all_rows,
            queries,
            keys_values,
        }
    }

    pub fn drop_out(&self, site: Site, values: &mut [f32]) {
        self.dropout.apply_to_rows(self.encoder.isa, site, &self.rows.tokens, values);
    }

    /// Where each of this layer's rows lies in its input.
    pub fn places_in_input(&self) -> impl Iterator<Item = Range<usize>> {
        let (first, width) = (self.all_rows.tokens[0], self.encoder.shape.hidden);
        self.rows.tokens.iter().map(move |token| (token - first) * width..(token - first + 1) * width)
    }

    /// Turns `hidden` from the layer's input into its output.
    fn forward(&self, layer: &mut Layer, Scratch { hidden, inner }: &mut Scratch, keep: bool) {
        let (Encoder { shape, isa, .. }, places) = (self.encoder, &self.encoder.layout.layers[self.index]);
        let mut dense = |dense: Dense, input: &[f32], output: &mut Vec<f32>| {
            self.dense(dense, input, output);
            if keep && (dense != Dense::Query || self.is_last) {
                self.keep_input(dense, input, &mut layer.inputs[dense as usize]);
            }
        };
        dense(Dense::KeyValue, hidden, &mut layer.keys_values);
        if self.is_last {
            *hidden = self.places_in_input().map(|place| &hidden[place]).collect::<Vec<_>>().concat();
        }
        dense(Dense::Query, hidden, &mut layer.queries);
        let context = first(inner, hidden.len());
        self.attention(&layer.queries, &layer.keys_values).forward(context);
        dense(Dense::AttentionOutput, context, &mut layer.attention_norm.rows);
        self.drop_out(Site::AttentionOutput(self.index), &mut layer.attention_norm.rows);
        self.add_and_normalise(hidden, &mut layer.attention_norm, &places.attention_norm);

        dense(Dense::Up, hidden, &mut layer.before_gelu);
        let after_gelu = first(inner, self.rows.tokens.len() * shape.intermediate);
        isa.run(
            #[inline(always)]
            || {
                for (after, &before) in after_gelu.iter_mut().zip(&layer.before_gelu) {
                    *after = gelu(before);
                }
            },
        );
        dense(Dense::Down, after_gelu, &mut layer.output_norm.rows);
        self.drop_out(Site::FeedForward(self.index), &mut layer.output_norm.rows);
        self.add_and_normalise(hidden, &mut layer.output_norm, &places.output_norm);
    }

    fn keep_input(&self, dense: Dense, input: &[f32], kept: &mut Option<Packed>) {
        let Encoder { layout, isa, precision, .. } = self.encoder;
        // The tape may have served another encoder before.
        kept.take_if(|packed| !packed.suits(*isa, *precision));
        let input = Matrix::new(input, layout.layers[self.index].dense[dense as usize].inputs);
        kept.get_or_insert_with(|| Packed::new(*isa, *precision)).set(input);
    }

    fn dense(&self, dense: Dense, input: &[f32], output: &mut Vec<f32>) {
        let place = &self.encoder.layout.layers[self.index].dense[dense as usize];
        let weights = &self.encoder.forward_weights[self.index * Dense::ALL.len() + dense as usize];
        let bias = &self.encoder.parameters[place.bias()];
        output.resize(input.len() / place.inputs * place.outputs, 0.0);
        multiply(Matrix::new(input, place.inputs), weights, Start::Bias(bias), output, place.outputs);
    }

    /// Replaces `hidden` by the norm of its sum with the norm's rows.
    fn add_and_normalise(&self, hidden: &mut Vec<f32>, norm: &mut Norm, place: &Range<usize>) {
        let Encoder { shape, parameters, isa, .. } = self.encoder;
        isa.run(
            #[inline(always)]
            || add_scaled(&mut norm.rows, hidden, 1.0),
        );
        norm.forward(*isa, &parameters[place.clone()], shape.epsilon, hidden);
    }
}

/// The start of a buffer that never shrinks, so that it is never zeroed again.
fn first(buffer: &mut Vec<f32>, length: usize) -> &mut [f32] {
    grow(buffer, length);
    &mut buffer[..length]
}
