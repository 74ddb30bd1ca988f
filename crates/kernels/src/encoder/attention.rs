//! Self-attention within each sequence, in f32. The backward pass recomputes the weights rather than keep them.

use std::ops::Range;

use super::Shape;
use super::batch::Rows;
use crate::product::{Packed, Start, multiply};
use crate::simd::LANES;
use crate::vector::{dot, softmax};
use crate::{Dropout, Isa, Matrix, Precision, Site};

pub(super) struct Attention<'a> {
    pub shape: &'a Shape,
    pub isa: Isa,
    pub dropout: Dropout,
    pub layer: usize,
    pub query_rows: &'a Rows,
    pub key_rows: &'a Rows,
    pub queries: &'a [f32],
    /// Each row holds a token's keys, then its values.
    pub keys_values: &'a [f32],
}

/// One head of one sequence.
struct Head<'a> {
    site: Site,
    rows: Range<usize>,
    length: usize,
    /// Rows of scores are padded to whole vectors.
    stride: usize,
    /// Where this head starts in a matrix shaped like the queries, and in one shaped like the keys and values.
    query_offset: usize,
    key_offset: usize,
    columns: Range<usize>,
    queries: Matrix<'a>,
    keys: Matrix<'a>,
    values: Matrix<'a>,
}

impl Head<'_> {
    fn scores<'a>(&self, padded: &'a [f32]) -> Matrix<'a> {
        Matrix::new(padded, self.stride).columns(0..self.length)
    }
}

fn product(left: Matrix, right: Matrix, packed: &mut Packed, output: &mut [f32], stride: usize) {
    packed.set(right);
    multiply(left, packed, Start::Zero, output, stride);
}

impl<'a> Attention<'a> {
    fn heads(&self) -> impl Iterator<Item = Head<'a>> {
        let (hidden, width) = (self.shape.hidden, self.shape.hidden / self.shape.heads);
        self.query_rows.sequences.iter().zip(&self.key_rows.sequences).flat_map(move |(rows, key_rows)| {
            let keys_values = Matrix::new(self.keys_values, 2 * hidden).rows(key_rows.clone());
            (0..self.shape.heads).map(move |head| {
                let columns = head * width..(head + 1) * width;
                Head {
                    site: Site::Attention(self.layer, head),
                    rows: rows.clone(),
                    length: key_rows.len(),
                    stride: key_rows.len().next_multiple_of(LANES),
                    query_offset: rows.start * hidden + columns.start,
                    key_offset: key_rows.start * 2 * hidden + columns.start,
                    queries: Matrix::new(self.queries, hidden).rows(rows.clone()).columns(columns.clone()),
                    keys: keys_values.columns(columns.clone()),
                    values: keys_values.columns(hidden + columns.start..hidden + columns.end),
                    columns,
                }
            })
        })
    }

    fn scale(&self) -> f32 {
        1.0 / ((self.shape.hidden / self.shape.heads) as f32).sqrt()
    }

    /// Each row of `left` against each row of `right`, with `padding` after the last.
    fn compare(
        &self,
        head: &Head,
        [left, right]: [Matrix; 2],
        padding: f32,
        packed: &mut Packed,
        scores: &mut Vec<f32>,
    ) {
        let stride = head.stride;
        scores.resize(head.rows.len() * stride, 0.0);
        packed.set(right.t());
        packed.pad();
        multiply(left, packed, Start::Zero, scores, stride);
        let real = (head.length + LANES - stride) as u32;
        self.isa.run(
            #[inline(always)]
            || {
                for row in scores.chunks_exact_mut(stride) {
                    let last = row.last_chunk_mut::<LANES>().expect("no sequence is empty");
                    *last =
                        std::array::from_fn(|lane| if (lane as u32) < real { last[lane] } else { padding });
                }
            },
        );
    }

    fn weigh(&self, head: &Head, packed: &mut Packed, weights: &mut Vec<f32>) {
        self.compare(head, [head.queries, head.keys], f32::NEG_INFINITY, packed, weights);
        self.isa.run(
            #[inline(always)]
            || softmax(weights, head.stride, self.scale()),
        );
    }

    fn drop_out(&self, head: &Head, weights: &mut [f32]) {
        self.dropout.apply_to_rows(self.isa, head.site, &self.query_rows.tokens[head.rows.clone()], weights);
    }

    pub fn forward(&self, context: &mut [f32]) {
        let (mut packed, mut weights) = (Packed::new(self.isa, Precision::F32), Vec::new());
        for head in self.heads() {
            self.weigh(&head, &mut packed, &mut weights);
            self.drop_out(&head, &mut weights);
            product(
                head.scores(&weights),
                head.values,
                &mut packed,
                &mut context[head.query_offset..],
                self.shape.hidden,
            );
        }
    }

    pub fn backward(&self, d_context: &[f32], d_queries: &mut Vec<f32>, d_keys_values: &mut Vec<f32>) {
        let (hidden, scale) = (self.shape.hidden, self.scale());
        d_queries.resize(self.queries.len(), 0.0);
        d_keys_values.resize(self.keys_values.len(), 0.0);
        let packed = &mut Packed::new(self.isa, Precision::F32);
        let (mut weights, mut d_scores) = (Vec::new(), Vec::new());
        for head in self.heads() {
            let d_context =
                Matrix::new(d_context, hidden).rows(head.rows.clone()).columns(head.columns.clone());
            self.weigh(&head, packed, &mut weights);
            self.compare(&head, [d_context, head.values], 0.0, packed, &mut d_scores);
            self.drop_out(&head, &mut d_scores);
            self.isa.run(
                #[inline(always)]
                || {
                    for (gradient, weights) in
                        d_scores.chunks_exact_mut(head.stride).zip(weights.chunks_exact(head.stride))
                    {
                        let mean = dot(gradient, weights);
                        for (gradient, weight) in gradient.iter_mut().zip(weights) {
                            *gradient = (*gradient - mean) * weight * scale;
                        }
                    }
                },
            );
            self.drop_out(&head, &mut weights);
            let (d_scores, weights) = (head.scores(&d_scores), head.scores(&weights));
            product(d_scores, head.keys, packed, &mut d_queries[head.query_offset..], hidden);
            product(d_scores.t(), head.queries, packed, &mut d_keys_values[head.key_offset..], 2 * hidden);
            product(
                weights.t(),
                d_context,
                packed,
                &mut d_keys_values[head.key_offset + hidden..],
                2 * hidden,
            );
        }
    }
}
