//! Exhaustive search for the nearest documents by cosine similarity.
//!
//! Vectors are kept as 8-bit numbers, which moves a cosine by about 0.001. A block of them is widened once and
//! multiplied with many queries while it is in cache.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use kernels::{Isa, Matrix, Precision, matmul, quantise};
use rayon::prelude::*;

const BLOCK_DOCUMENTS: usize = 96;
const QUERIES_PER_SWEEP: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Hit {
    pub document: usize,
    pub similarity: f32,
}

impl Eq for Hit {}

/// Nearest first. Ties go by number, so that the result does not depend on how the work was shared.
impl Ord for Hit {
    fn cmp(&self, other: &Self) -> Ordering {
        other.similarity.total_cmp(&self.similarity).then(self.document.cmp(&other.document))
    }
}

impl PartialOrd for Hit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub(crate) struct Index {
    pub dimensions: usize,
    /// The vectors, end to end.
    pub levels: Vec<i8>,
    /// One over each stored vector's length.
    pub scales: Vec<f32>,
}

impl Index {
    pub fn new(vectors: &[&[f32]], dimensions: usize) -> Self {
        let mut levels = vec![0; vectors.len() * dimensions];
        let store = |(levels, vector): (&mut [i8], &&[f32])| {
            quantise(&vector[..dimensions], levels);
            let squares: i32 = levels.iter().map(|&level| i32::from(level).pow(2)).sum();
            (squares.max(1) as f32).sqrt().recip()
        };
        let scales = levels.par_chunks_mut(dimensions).zip(vectors).map(store).collect();
        Self { dimensions, levels, scales }
    }

    /// The `count` nearest documents to each query of length 1, nearest first.
    pub fn search(&self, queries: &[&[f32]], count: usize) -> Vec<Vec<Hit>> {
        let documents = self.scales.len();
        let sweeps = queries.len().div_ceil(QUERIES_PER_SWEEP).max(1);
        // With few queries the threads share out the documents instead.
        let shards = rayon::current_num_threads().div_ceil(sweeps);
        let search_all = |queries: &[&[f32]]| {
            let shard = |shard| documents * shard / shards..documents * (shard + 1) / shards;
            let found: Vec<_> =
                (0..shards).into_par_iter().map(|at| self.sweep(queries, shard(at), count)).collect();
            let merged = |query: usize| {
                let mut hits: Vec<Hit> = found.iter().flat_map(|shard| &shard[query]).copied().collect();
                hits.sort_unstable();
                hits.truncate(count);
                hits
            };
            (0..queries.len()).map(merged).collect::<Vec<_>>()
        };
        queries.par_chunks(QUERIES_PER_SWEEP).flat_map_iter(search_all).collect()
    }

    /// The nearest of `documents` to each query, with the farthest of those on top.
    fn sweep(&self, queries: &[&[f32]], documents: Range<usize>, count: usize) -> Vec<BinaryHeap<Hit>> {
        let columns: Vec<f32> =
            (0..self.dimensions).flat_map(|at| queries.iter().map(move |query| query[at])).collect();
        let mut best = vec![BinaryHeap::new(); queries.len()];
        let mut floors = vec![f32::NEG_INFINITY; queries.len()];
        let (mut block, isa) = (Vec::new(), Isa::current());
        for first in documents.clone().step_by(BLOCK_DOCUMENTS) {
            self.widen(first..documents.end.min(first + BLOCK_DOCUMENTS), &mut block);
            let (left, right) = (Matrix::new(&block, self.dimensions), Matrix::new(&columns, queries.len()));
            for (document, cosines) in
                (first..).zip(matmul(left, right, Precision::F32, isa).chunks(queries.len()))
            {
                // No early exit, so that this usual case is vectorised.
                if cosines.iter().zip(&floors).fold(true, |far, (cosine, floor)| far & (cosine <= floor)) {
                    continue;
                }
                for ((&similarity, floor), best) in cosines.iter().zip(&mut floors).zip(&mut best) {
                    if similarity > *floor {
                        best.push(Hit { document, similarity });
                        if best.len() > count {
                            *floor = best.pop().map_or(*floor, |farthest| farthest.similarity);
                        }
                    }
                }
            }
        }
        best
    }

    /// Replaces `block` by the documents' vectors of length 1.
    fn widen(&self, documents: Range<usize>, block: &mut Vec<f32>) {
        block.resize(documents.len() * self.dimensions, 0.0);
        let stored = self.levels[documents.start * self.dimensions..].chunks(self.dimensions);
        Isa::current().run(
            #[inline(always)]
            || {
                for ((wide, levels), scale) in
                    block.chunks_mut(self.dimensions).zip(stored).zip(&self.scales[documents])
                {
                    for (wide, &level) in wide.iter_mut().zip(levels) {
                        *wide = f32::from(level) * scale;
                    }
                }
            },
        );
    }
}

/// Scales `vector` to length 1.
pub(crate) fn normalise(vector: &mut [f32]) {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value /= length);
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn agrees_with_plain_cosines() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        for (documents, queries, dimensions, count) in [(1, 1, 8, 3), (37, 7, 50, 5), (500, 103, 200, 10)] {
            let mut values: Vec<f32> =
                (0..(documents + queries) * dimensions).map(|_| random.random_range(-1.0..1.0)).collect();
            values.chunks_mut(dimensions).for_each(normalise);
            let vectors: Vec<&[f32]> = values.chunks(dimensions).collect();
            let (documents, queries) = vectors.split_at(documents);
            let index = Index::new(documents, dimensions);

            for (query, hits) in queries.iter().zip(index.search(queries, count)) {
                let cosine = |document: &&[f32]| document.iter().zip(*query).map(|(a, b)| a * b).sum::<f32>();
                let mut expected: Vec<f32> = documents.iter().map(cosine).collect();
                expected.sort_by(|a, b| b.total_cmp(a));
                assert_eq!(hits.len(), count.min(documents.len()));
                for (hit, expected) in hits.iter().zip(expected) {
                    assert!((hit.similarity - expected).abs() < 0.005);
                    assert!((hit.similarity - cosine(&documents[hit.document])).abs() < 0.005);
                }
                assert_eq!(hits, index.search(&[query], count)[0], "the batch changes nothing");
            }
        }
    }
}
