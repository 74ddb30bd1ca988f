//! One chunk's way through the layers.

use std::iter::once;
use std::ops::Range;

use super::attention::Attention;
use super::batch::Rows;
use super::{Batch, Dense, Encoder, Pass, States};
use crate::norm::Norm;
use crate::product::{Start, multiply};
use crate::vector::{add_scaled, gelu};
use crate::{Dropout, Matrix, Site, approximate};

/// A layer's activations.
#[derive(Default)]
pub(super) struct Layer {
    pub input: Vec<f32>,
    /// In the last layer, the rows of `input` that go on.
    pub kept_input: Vec<f32>,
    pub queries: Vec<f32>,
    pub keys_values: Vec<f32>,
    pub context: Vec<f32>,
    pub attention_norm: Norm,
    pub attended: Vec<f32>,
    pub before_gelu: Vec<f32>,
    pub after_gelu: Vec<f32>,
    pub output_norm: Norm,
}

#[derive(Default)]
pub(super) struct Chunk {
    pub sequences: Range<usize>,
    pub all_rows: Rows,
    /// Each sequence's `[CLS]` and wanted tokens.
    pub last_rows: Rows,
    pub embedding_norm: Norm,
    pub layers: Vec<Layer>,
    hidden: Vec<f32>,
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
        let last_tokens = |sequence| {
            once(batch.tokens_of(sequence).start)
                .chain(batch.wanted[batch.wanted_of(sequence)].iter().copied())
        };
        self.all_rows.set(sequences.clone().map(|sequence| batch.tokens_of(sequence)));
        self.last_rows.set(sequences.clone().map(last_tokens));
        self.layers.resize_with(if keep { depth } else { 1 }, Layer::default);
        let mut states = States { cls: vec![0.0; sequences.len() * depth * width], tokens: Vec::new() };
        self.sequences = sequences;

        self.embed(encoder, batch, pass);
        for index in 0..depth {
            let step = Step::new(encoder, pass.dropout, index, &self.all_rows, &self.last_rows);
            let layer = &mut self.layers[if keep { index } else { 0 }];
            std::mem::swap(&mut layer.input, &mut self.hidden);
            step.forward(layer, &mut self.hidden);
            for (cls, rows) in states.cls.chunks_exact_mut(depth * width).zip(&step.rows.sequences) {
                cls[index * width..][..width].copy_from_slice(&self.hidden[rows.start * width..][..width]);
            }
        }
        for rows in &self.last_rows.sequences {
            states.tokens.extend(&self.hidden[(rows.start + 1) * width..rows.end * width]);
        }
        states
    }

    fn embed(&mut self, encoder: &Encoder, batch: &Batch, pass: Pass) {
        let Encoder { shape, layout, parameters, isa, .. } = encoder;
        let row = |table: &Range<usize>, index: usize| {
            &parameters[table.clone()][index * shape.hidden..][..shape.hidden]
        };
        let sums = &mut self.embedding_norm.rows;
        sums.clear();
        for sequence in self.sequences.clone() {
            for (position, &id) in batch.ids[batch.tokens_of(sequence)].iter().enumerate() {
                let parts = row(&layout.words, id as usize).iter().zip(row(&layout.segments, 0));
                sums.extend(
                    parts
                        .zip(row(&layout.positions, position))
                        .map(|((word, segment), place)| word + segment + place),
                );
            }
        }
        self.embedding_norm.forward(
            *isa,
            &parameters[layout.embedding_norm.clone()],
            shape.epsilon,
            &mut self.hidden,
        );
        pass.dropout.apply_to_rows(*isa, Site::Embeddings, &self.all_rows.tokens, &mut self.hidden);
        if let Some(perturbation) = pass.perturbation {
            let own = &perturbation[self.all_rows.tokens[0] * shape.hidden..][..self.hidden.len()];
            add_scaled(&mut self.hidden, own, 1.0);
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
            approximates: self.encoder.approximates(),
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

    fn forward(&self, layer: &mut Layer, output: &mut Vec<f32>) {
        let places = &self.encoder.layout.layers[self.index];
        let input = if self.is_last {
            layer.kept_input.clear();
            self.places_in_input().for_each(|place| layer.kept_input.extend(&layer.input[place]));
            &layer.kept_input
        } else {
            &layer.input
        };
        self.dense(Dense::Query, input, &mut layer.queries);
        self.dense(Dense::KeyValue, &layer.input, &mut layer.keys_values);
        self.attention(&layer.queries, &layer.keys_values).forward(&mut layer.context);
        self.dense(Dense::AttentionOutput, &layer.context, &mut layer.attention_norm.rows);
        self.drop_out(Site::AttentionOutput(self.index), &mut layer.attention_norm.rows);
        self.add_and_normalise(input, &mut layer.attention_norm, &places.attention_norm, &mut layer.attended);

        self.activate(layer);
        self.dense(Dense::Down, &layer.after_gelu, &mut layer.output_norm.rows);
        self.drop_out(Site::FeedForward(self.index), &mut layer.output_norm.rows);
        self.add_and_normalise(&layer.attended, &mut layer.output_norm, &places.output_norm, output);
    }

    /// Fills `after_gelu`. Only training needs what came before GELU, so int8 works in place, in half the memory.
    fn activate(&self, layer: &mut Layer) {
        if self.encoder.approximates() {
            self.dense(Dense::Up, &layer.attended, &mut layer.after_gelu);
            return self.encoder.isa.run(
                #[inline(always)]
                || {
                    for value in &mut layer.after_gelu {
                        *value = approximate::gelu(*value);
                    }
                },
            );
        }
        self.dense(Dense::Up, &layer.attended, &mut layer.before_gelu);
        layer.after_gelu.resize(layer.before_gelu.len(), 0.0);
        self.encoder.isa.run(
            #[inline(always)]
            || {
                for (after, &before) in layer.after_gelu.iter_mut().zip(&layer.before_gelu) {
                    *after = gelu(before);
                }
            },
        );
    }

    fn dense(&self, dense: Dense, input: &[f32], output: &mut Vec<f32>) {
        let place = &self.encoder.layout.layers[self.index].dense[dense as usize];
        let weights = &self.encoder.forward_weights[self.index * Dense::ALL.len() + dense as usize];
        let bias = &self.encoder.parameters[place.bias()];
        output.resize(input.len() / place.inputs * place.outputs, 0.0);
        multiply(Matrix::new(input, place.inputs), weights, Start::Bias(bias), output, place.outputs);
    }

    fn add_and_normalise(
        &self,
        residual: &[f32],
        norm: &mut Norm,
        place: &Range<usize>,
        output: &mut Vec<f32>,
    ) {
        let Encoder { shape, parameters, isa, .. } = self.encoder;
        isa.run(
            #[inline(always)]
            || add_scaled(&mut norm.rows, residual, 1.0),
        );
        norm.forward(*isa, &parameters[place.clone()], shape.epsilon, output);
    }
}
