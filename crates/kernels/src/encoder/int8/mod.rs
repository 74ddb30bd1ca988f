//! Scoring in int8.
//!
//! Here each lane of a vector is a token, and the weights are broadcast. A token's mean, its largest value and its
//! softmax then never cross lanes, and nothing is transposed between the embeddings and the results. A panel of 64
//! tokens stays in the cache through a layer while the weights stream past it once.
//!
//! Products are exact sums of integers, and all else works lane by lane, so a token's state does not depend on its
//! place in the chunk.

mod approximate;
mod attention;
mod linear;
mod strips;

use std::cell::RefCell;
use std::ops::Range;

use rayon::prelude::*;

use self::attention::{Attention, Memory};
use self::linear::{Linear, Row};
use self::strips::{Levels, PANEL, Strips, normalise};
use super::batch::Rows;
use super::{Batch, Dense, Encoder, States};
use crate::isa::with_simd;
use crate::simd::{LANES, Simd, TILE_ROWS, Vector};
use crate::vector::grow;

/// About as many tokens as a thread takes through the layers at a time. A chunk's last strip is half empty on average,
/// so large chunks are faster, but small ones keep more threads at work on a lone batch.
const LARGE_CHUNK: usize = 1024;
const SMALL_CHUNK: usize = 256;

/// A layer's weights.
pub(super) struct Layer {
    attention: Attention,
    attention_output: Linear,
    up: Linear,
    down: Linear,
}

pub(super) fn round_layers(encoder: &Encoder) -> Vec<Layer> {
    let layers = (0..encoder.shape.layers).into_par_iter();
    layers.map(|index| with_simd!(encoder.isa, |simd| Layer::new(simd, encoder, index))).collect()
}

impl Layer {
    fn new(simd: impl Simd, encoder: &Encoder, index: usize) -> Self {
        let Encoder { shape, layout, parameters, .. } = encoder;
        let [queries, mut keys, attention_output, up, down] = Dense::ALL.map(|dense| -> Vec<Row> {
            let place = &layout.layers[index].dense[dense as usize];
            let rows = parameters[place.weights()].par_chunks(place.inputs).zip(&parameters[place.bias()]);
            rows.with_min_len(64).map(|(weights, &bias)| Row::new(simd, weights, bias)).collect()
        });
        let values = keys.split_off(shape.hidden);
        let norm =
            index.checked_sub(1).map_or(&layout.embedding_norm, |before| &layout.layers[before].output_norm);
        Self {
            attention: Attention::new(simd, [queries, keys, values], shape.heads, &parameters[norm.clone()]),
            attention_output: Linear::new(simd, &attention_output),
            up: Linear::new(simd, &up),
            down: Linear::new(simd, &down),
        }
    }
}

/// The states of each chunk of a batch. How it is cut changes no result.
pub(super) fn encode(encoder: &Encoder, batch: &Batch) -> Vec<States> {
    thread_local!(static CHUNK: RefCell<Chunk> = RefCell::default());
    // A caller within the pool is one of several, and the other threads have batches of their own.
    let threads_may_idle = rayon::current_num_threads() > 1 && rayon::current_thread_index().is_none();
    let size = if threads_may_idle { SMALL_CHUNK } else { LARGE_CHUNK };
    let forward = |sequences| {
        CHUNK.with_borrow_mut(|chunk| {
            with_simd!(encoder.isa, |simd| chunk.forward(simd, encoder, batch, sequences))
        })
    };
    batch
        .chunks((batch.ids.len() + size / 2).max(size) / size)
        .into_par_iter()
        .with_max_len(1)
        .map(forward)
        .collect()
}

/// A thread's memory.
#[derive(Default)]
struct Chunk {
    all_rows: Rows,
    /// The rows of `hidden`: all of them, until the last layer keeps only those that are read.
    rows: Rows,
    hidden: Strips,
    attention: Memory,
    /// Whatever lives for one step, such as a panel's context or the inner values of its feed-forward block.
    inner: Strips,
    levels: Levels,
}

impl Chunk {
    fn forward(
        &mut self,
        simd: impl Simd,
        encoder: &Encoder,
        batch: &Batch,
        sequences: Range<usize>,
    ) -> States {
        let (width, depth) = (encoder.shape.hidden, encoder.shape.layers);
        let mut states = States { cls: vec![0.0; sequences.len() * depth * width], tokens: Vec::new() };
        self.all_rows.set_all(batch, sequences.clone());
        self.rows.set_all(batch, sequences.clone());
        self.embed(simd, encoder, batch.placed_ids(sequences.clone()));
        for (index, layer) in encoder.int8_layers.iter().enumerate() {
            layer.attention.prepare(self.strips(), &mut self.attention);
            for panel in self.panels() {
                self.levels.set(simd, &self.hidden, panel.clone(), width);
                layer.attention.remember(simd, &self.levels, panel.start, &mut self.attention);
            }
            if index + 1 == depth {
                self.rows.set_read(batch, sequences.clone());
                self.keep_rows(width);
            }
            for panel in self.panels() {
                self.finish_layer(simd, encoder, index, panel);
            }
            for (cls, rows) in states.cls.chunks_exact_mut(depth * width).zip(&self.rows.sequences) {
                let state = self.hidden.token(rows.start, width);
                cls[index * width..].iter_mut().zip(state).for_each(|(target, value)| *target = value);
            }
        }
        for row in self.rows.sequences.iter().flat_map(|rows| rows.clone().skip(1)) {
            states.tokens.extend(self.hidden.token(row, width));
        }
        states
    }

    fn strips(&self) -> usize {
        self.rows.tokens.len().div_ceil(LANES)
    }

    fn panels(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let strips = self.strips();
        (0..strips).step_by(PANEL).map(move |first| first..strips.min(first + PANEL))
    }

    fn embed(
        &mut self,
        simd: impl Simd,
        encoder: &Encoder,
        mut tokens: impl Iterator<Item = (usize, usize)>,
    ) {
        let Encoder { shape, layout, parameters, .. } = encoder;
        let (strips, squares) = (self.strips(), shape.hidden.div_ceil(LANES));
        self.hidden.reshape(strips, squares * LANES);
        // One line of whole vectors for each token of a strip.
        let lines = &mut self.inner.vectors;
        grow(lines, LANES * squares);
        for strip in 0..strips {
            let strip = self.hidden.strip_mut(strip);
            simd.run(
                #[inline(always)]
                || {
                    for line in lines.chunks_exact_mut(squares).take(LANES) {
                        match tokens.next() {
                            Some(token) => encoder.sum_embeddings(token, bytemuck::cast_slice_mut(line)),
                            None => line.fill(Vector::ZERO),
                        }
                    }
                    for (index, features) in strip.as_chunks_mut().0.iter_mut().enumerate() {
                        *features = simd.transposed(&lines[index..], squares);
                    }
                },
            );
            normalise(simd, strip, &parameters[layout.embedding_norm.clone()], shape.epsilon);
        }
    }

    /// Leaves in `hidden` only the tokens of `rows`.
    fn keep_rows(&mut self, width: usize) {
        let (strips, first) = (self.strips(), self.all_rows.tokens[0]);
        let kept = &mut self.inner;
        kept.reshape(strips, width);
        kept.strip_mut(strips - 1).fill(Vector::ZERO);
        for (row, token) in self.rows.tokens.iter().enumerate() {
            for (feature, value) in
                kept.strip_mut(row / LANES).iter_mut().zip(self.hidden.token(token - first, width))
            {
                feature.0[row % LANES] = value.to_bits();
            }
        }
        self.hidden.reshape(strips, width);
        self.hidden.vectors[..strips * kept.stride].copy_from_slice(&kept.vectors[..strips * kept.stride]);
    }

    /// Takes a panel through all that follows the keys and values.
    fn finish_layer(&mut self, simd: impl Simd, encoder: &Encoder, index: usize, panel: Range<usize>) {
        let (layer, places, shape) =
            (&encoder.int8_layers[index], &encoder.layout.layers[index], &encoder.shape);
        self.levels.set(simd, &self.hidden, panel.clone(), shape.hidden);
        let rows = [&self.rows, &self.all_rows];
        layer.attention.attend(
            simd,
            (&self.levels, panel.clone()),
            rows,
            &mut self.attention,
            &mut self.inner,
        );
        self.levels.set(simd, &self.inner, 0..panel.len(), shape.hidden);
        self.add_and_normalise(simd, encoder, &layer.attention_output, &places.attention_norm, panel.clone());

        self.levels.set(simd, &self.hidden, panel.clone(), shape.hidden);
        self.inner.reshape(panel.len(), shape.intermediate);
        layer.up.apply(
            simd,
            &self.levels,
            #[inline(always)]
            |strip, feature, outputs| {
                for (inner, &output) in
                    self.inner.features_mut::<TILE_ROWS>(strip, feature).iter_mut().zip(&outputs)
                {
                    *inner = approximate::gelu(simd, output);
                }
            },
        );
        self.levels.set(simd, &self.inner, 0..panel.len(), shape.intermediate);
        self.add_and_normalise(simd, encoder, &layer.down, &places.output_norm, panel);
    }

    /// Adds the product of `levels` to the panel's states, and normalises them.
    fn add_and_normalise(
        &mut self,
        simd: impl Simd,
        encoder: &Encoder,
        linear: &Linear,
        norm: &Range<usize>,
        panel: Range<usize>,
    ) {
        linear.apply(
            simd,
            &self.levels,
            #[inline(always)]
            |strip, feature, outputs| {
                let states = self.hidden.features_mut::<TILE_ROWS>(panel.start + strip, feature);
                for (state, &output) in states.iter_mut().zip(&outputs) {
                    *state = simd.add(*state, output);
                }
            },
        );
        for strip in panel {
            normalise(
                simd,
                self.hidden.strip_mut(strip),
                &encoder.parameters[norm.clone()],
                encoder.shape.epsilon,
            );
        }
    }
}
