//! Self-attention in 16-bit integers.
//!
//! A layer's input has just been normalised, so its weights alone bound every query, key and value. Their scales are
//! therefore fixed when the model is loaded, and they are rounded as they leave their products.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use super::approximate::exp2;
use super::linear::{Linear, Row};
use super::strips::{Levels, PANEL, Strips, largest_of, round_into_word};
use crate::encoder::batch::Rows;
use crate::rounding::{TINY, TOP_LEVEL};
use crate::simd::{LANES, Operands, Simd, Strided, TILE_ROWS, Vector, tile};
use crate::vector::{ROUNDER, grow, largest, sum_pairs};

/// The most that a query's length, a key's length, a value or the sum of a query's weights can be, in levels. It leaves
/// room for rounding in 16 bits, and no sum of products can leave 32.
const TOP: f32 = 32_000.0;
/// The keys, or the features of the values, in a tile.
const ROWS: usize = 4;

/// The weights of a layer's attention, up to its context.
pub(super) struct Attention {
    queries: Linear,
    keys: Linear,
    values: Linear,
    head_width: usize,
    /// For each head, what turns the product of a query and a key into a power of two.
    score_scales: Vec<f32>,
    /// For each feature, what turns the product of weights and values into the context.
    context_scales: Vec<f32>,
}

/// The keys and values of a chunk, and the queries of a panel.
#[derive(Default)]
pub(super) struct Memory {
    /// A word holds two neighbouring features of one token.
    queries: Strips,
    keys: Strips,
    /// A line for each feature, in which a word holds two neighbouring tokens.
    values: Vec<u32>,
    value_stride: usize,
    /// For each strip of queries, a vector for each key of their sequence, and then for each pair of keys.
    scores: Strips,
    weights: Strips,
}

/// What bounds the output of a layer norm.
struct Input<'a> {
    gains: &'a [f32],
    shifts: &'a [f32],
    /// The most by which rounding to int8 can move a feature.
    rounding: f32,
}

impl<'a> Input<'a> {
    fn new(norm: &'a [f32]) -> Self {
        let (gains, shifts) = norm.split_at(norm.len() / 2);
        let top = largest(gains, f32::abs) * (gains.len() as f32).sqrt() + largest(shifts, f32::abs);
        Self { gains, shifts, rounding: 0.5 * top / TOP_LEVEL }
    }

    /// The largest size of a row's output. Before the gains, the input's length is at most the root of its width.
    fn bound(&self, simd: impl Simd, row: &Row) -> f32 {
        let mut weights = vec![0.0; row.levels.len()];
        simd.run(
            #[inline(always)]
            || {
                weights
                    .iter_mut()
                    .zip(&row.levels)
                    .for_each(|(weight, &level)| *weight = f32::from(level) * row.scale);
                let squares = sum_pairs(&weights, self.gains, |weight, gain| (weight * gain).powi(2));
                let centre = crate::dot(&weights, self.shifts) + row.bias;
                let error = sum_pairs(&weights, &weights, |weight, _| weight.abs()) * self.rounding;
                (squares * weights.len() as f32).sqrt() + centre.abs() + error
            },
        )
    }

    /// Rescales the rows so that the length of their outputs is at most [`TOP`], and returns the size of a level.
    fn fit(&self, simd: impl Simd, rows: &mut [Row]) -> f32 {
        let squares: f32 = rows.iter().map(|row| self.bound(simd, row).powi(2)).sum();
        let unit = squares.max(TINY).sqrt() / TOP;
        rows.iter_mut().for_each(|row| row.divide(unit));
        unit
    }
}

impl Attention {
    /// `norm` is the parameters of the layer norm that comes before.
    pub fn new(
        simd: impl Simd,
        [mut queries, mut keys, mut values]: [Vec<Row>; 3],
        heads: usize,
        norm: &[f32],
    ) -> Self {
        let (input, head_width) = (Input::new(norm), values.len() / heads);
        // A key's bias adds the same to all of a query's scores, so it would only use up levels.
        keys.iter_mut().for_each(|row| row.bias = 0.0);
        let score_scales = (queries.chunks_mut(head_width).zip(keys.chunks_mut(head_width)))
            .map(|(queries, keys)| {
                input.fit(simd, queries) * input.fit(simd, keys) * LOG2_E / (head_width as f32).sqrt()
            })
            .collect();
        let context_scales = values.chunks_mut(1).map(|row| input.fit(simd, row) / TOP).collect();
        // Each head starts a new word.
        let in_pairs = |mut rows: Vec<Row>| {
            if head_width % 2 == 1 {
                (1..=heads).rev().for_each(|head| rows.insert(head * head_width, Row::default()));
            }
            Linear::new(simd, &rows)
        };
        let (queries, keys, values) = (in_pairs(queries), in_pairs(keys), Linear::new(simd, &values));
        Self { queries, keys, values, head_width, score_scales, context_scales }
    }

    fn words_per_head(&self) -> usize {
        self.head_width.div_ceil(2)
    }

    /// Makes room for a chunk.
    pub fn prepare(&self, strips: usize, memory: &mut Memory) {
        let words = self.score_scales.len() * self.words_per_head();
        memory.queries.reshape(PANEL, words);
        memory.keys.reshape(strips, words);
        // An odd number of cache lines keeps a tile's lines out of each other's cache sets.
        memory.value_stride = (strips.div_ceil(2) | 1) * LANES;
        grow(&mut memory.values, (self.context_scales.len() + TILE_ROWS) * memory.value_stride);
    }

    /// Stores the keys and values of the panel that starts at the strip `first`.
    pub fn remember(&self, simd: impl Simd, input: &Levels, first: usize, memory: &mut Memory) {
        project_in_pairs(simd, &self.keys, input, &mut memory.keys, first);
        let (lines, _) = bytemuck::cast_slice_mut::<u32, u16>(&mut memory.values).as_chunks_mut::<LANES>();
        let stride = 2 * memory.value_stride / LANES;
        self.values.apply(
            simd,
            input,
            #[inline(always)]
            |strip, feature, values| {
                for (feature, &value) in (feature..).zip(&values) {
                    lines[feature * stride + first + strip] =
                        simd.narrow(simd.add(value, simd.splat(ROUNDER)));
                }
            },
        );
    }

    /// Writes the context of a panel of queries, which are the `strips` of `query_rows`.
    pub fn attend<S: Simd>(
        &self,
        simd: S,
        (input, strips): (&Levels, Range<usize>),
        [query_rows, key_rows]: [&Rows; 2],
        memory: &mut Memory,
        context: &mut Strips,
    ) {
        project_in_pairs(simd, &self.queries, input, &mut memory.queries, 0);
        context.reshape(strips.len(), self.context_scales.len());
        context.vectors[..strips.len() * context.stride].fill(Vector::ZERO);
        let panel = strips.start * LANES..strips.end * LANES;
        for (rows, keys) in query_rows.sequences.iter().zip(&key_rows.sequences) {
            if rows.end <= panel.start || rows.start >= panel.end {
                continue;
            }
            let rows = rows.start.saturating_sub(panel.start)..rows.end.min(panel.end) - panel.start;
            let own = rows.start / LANES..rows.end.div_ceil(LANES);
            for first_strip in own.clone().step_by(S::TILE_VECTORS) {
                let part = &Part { first_strip, rows: rows.clone(), keys: keys.clone() };
                match (own.end - first_strip).min(S::TILE_VECTORS) {
                    1 => self.add_context::<S, 1>(simd, part, memory, context),
                    2 => self.add_context::<S, 2>(simd, part, memory, context),
                    3 => self.add_context::<S, 3>(simd, part, memory, context),
                    _ => self.add_context::<S, 4>(simd, part, memory, context),
                }
            }
        }
    }

    fn add_context<S: Simd, const STRIPS: usize>(
        &self,
        simd: S,
        part: &Part,
        memory: &mut Memory,
        context: &mut Strips,
    ) {
        // Saves compiling the tiles that this instruction set never takes.
        if const { STRIPS > S::TILE_VECTORS } {
            unreachable!();
        }
        memory.scores.reshape(STRIPS, part.keys.len() + ROWS);
        memory.weights.reshape(STRIPS, part.keys.len() / 2);
        simd.run(
            #[inline(always)]
            || {
                let totals: [Vector; STRIPS] = std::array::from_fn(|strip| part.totals(strip));
                for (head, &scale) in self.score_scales.iter().enumerate() {
                    self.score::<S, STRIPS>(simd, part, head, memory);
                    for (strip, &totals) in totals.iter().enumerate() {
                        let (scores, weights) =
                            (memory.scores.strip_mut(strip), memory.weights.strip_mut(strip));
                        weigh(simd, scores, part.own_scores(), scale, totals, weights);
                    }
                    self.mix::<S, STRIPS>(simd, part, head, memory, context);
                }
            },
        );
    }

    /// Multiplies a head's queries by its keys.
    #[inline(always)]
    fn score<S: Simd, const STRIPS: usize>(&self, simd: S, part: &Part, head: usize, memory: &mut Memory) {
        let steps = self.words_per_head();
        let vectors = memory.queries.lines(head * steps).skip(part.first_strip);
        let tiles = part.keys.start / ROWS..part.keys.end.div_ceil(ROWS);
        for (index, key) in tiles.map(|tile| tile * ROWS).enumerate() {
            let keys: &[u32] = bytemuck::cast_slice(&memory.keys.strip(key / LANES)[head * steps..]);
            let words = Strided { items: &keys[key % LANES..], line_stride: 1, step_stride: LANES };
            let mut sums = [[Vector::ZERO; ROWS]; STRIPS];
            let operands = Operands { words, vectors, steps, prefetch: None };
            tile::<ROWS, STRIPS, S>(simd, [0; ROWS], operands, S::dot_pairs, &mut sums);
            for (strip, sums) in sums.iter().enumerate() {
                for (score, &sum) in
                    memory.scores.features_mut::<ROWS>(strip, index * ROWS).iter_mut().zip(sums)
                {
                    *score = simd.to_floats(sum);
                }
            }
        }
    }

    /// Adds a head's weighted values to the context.
    #[inline(always)]
    fn mix<S: Simd, const STRIPS: usize>(
        &self,
        simd: S,
        part: &Part,
        head: usize,
        memory: &Memory,
        context: &mut Strips,
    ) {
        let pairs = part.keys.start / 2..part.keys.end.div_ceil(2);
        let values = Strided {
            items: &memory.values[pairs.start..],
            line_stride: memory.value_stride,
            step_stride: 1,
        };
        let (vectors, steps) = (memory.weights.lines(0), pairs.len());
        let scales = self.context_scales[head * self.head_width..][..self.head_width].chunks(ROWS);
        for (first, own) in (head * self.head_width..).step_by(ROWS).zip(scales) {
            // A last tile may reach into the next head, to which it adds zeros.
            let scales: [f32; ROWS] = std::array::from_fn(|row| own.get(row).copied().unwrap_or(0.0));
            let mut sums = [[Vector::ZERO; ROWS]; STRIPS];
            let operands = Operands { words: values.skip(first), vectors, steps, prefetch: None };
            tile::<ROWS, STRIPS, S>(simd, [0; ROWS], operands, S::dot_pairs, &mut sums);
            for (strip, sums) in sums.iter().enumerate() {
                let context = context.features_mut::<ROWS>(part.first_strip + strip, first);
                for row in 0..ROWS {
                    context[row] =
                        simd.mul_add(simd.to_floats(sums[row]), simd.splat(scales[row]), context[row]);
                }
            }
        }
    }
}

/// Some strips of a panel, and one sequence that has queries in them.
struct Part {
    first_strip: usize,
    /// Its queries, counted from the start of the panel.
    rows: Range<usize>,
    /// Its keys, counted from the start of the chunk.
    keys: Range<usize>,
}

impl Part {
    /// What each lane's weights add up to: zero for the queries of other sequences, whose context so stays as it is.
    #[inline(always)]
    fn totals(&self, strip: usize) -> Vector {
        let first = (self.first_strip + strip) * LANES;
        Vector::of(std::array::from_fn(|lane| if self.rows.contains(&(first + lane)) { TOP } else { 0.0 }))
    }

    /// Tiles start at round places, so the scores also cover a few keys of other sequences.
    #[inline(always)]
    fn own_scores(&self) -> Range<usize> {
        let start = self.keys.start % ROWS;
        start..start + self.keys.len()
    }
}

/// Rounds the outputs to 16 bits, and stores them from the strip `first` on.
fn project_in_pairs(simd: impl Simd, linear: &Linear, input: &Levels, words: &mut Strips, first: usize) {
    linear.apply(
        simd,
        input,
        #[inline(always)]
        |strip, feature, outputs| {
            let words = words.features_mut::<{ TILE_ROWS / 2 }>(first + strip, feature / 2);
            for (word, pair) in words.iter_mut().zip(outputs.as_chunks::<2>().0) {
                *word = round_into_word(simd, pair, simd.splat(1.0), 0);
            }
        },
    );
}

/// Writes `totals` times the softmax of the `own` scores, in pairs of keys. A key of another sequence weighs nothing.
#[inline(always)]
fn weigh(
    simd: impl Simd,
    scores: &mut [Vector],
    own: Range<usize>,
    scale: f32,
    totals: Vector,
    weights: &mut [Vector],
) {
    let top = largest_of(
        simd,
        &scores[own.clone()],
        #[inline(always)]
        |score| score,
    );
    let (shift, mut sum) = (simd.mul(top, simd.splat(-scale)), Vector::ZERO);
    for score in &mut scores[own.clone()] {
        *score = exp2(simd, simd.mul_add(*score, simd.splat(scale), shift));
        sum = simd.add(sum, *score);
    }
    if own.start % 2 == 1 {
        scores[own.start - 1] = Vector::ZERO;
    }
    scores[own.end] = Vector::ZERO;
    let (pairs, per_unit) =
        (&scores.as_chunks::<2>().0[own.start / 2..own.end.div_ceil(2)], simd.div(totals, sum));
    for (word, pair) in weights.iter_mut().zip(pairs) {
        *word = round_into_word(simd, pair, per_unit, 0);
    }
}
