//! Fits the nearest-document filter to its corpus, by judging training documents as if they were new.

use rayon::prelude::*;

use crate::corpus::Document;
use crate::model::Model;

/// With a handful of documents the quantile below means little.
const LOWEST_THRESHOLD: f32 = 0.1;
/// Reports written to one template are all alike, and would set a bar that no other report passes.
const HIGHEST_THRESHOLD: f32 = 0.5;
const LOWEST_TOPICALITY: f32 = 0.1;
const SAMPLE: usize = 500;
/// The share of training documents whose similarity is discounted.
const DISCOUNTED_SHARE: f32 = 0.25;
/// The share of training documents that the threshold may drop.
const DROPPED_SHARE: f32 = 0.1;

impl Model {
    /// `documents` are those of the index, in its order, which is random.
    pub(crate) fn calibrate(&mut self, documents: &[Document]) {
        let total = documents.iter().map(|document| document.words.len()).sum::<usize>() as f32;
        let sample = &documents[..documents.len().min(SAMPLE)];
        let topicalities: Vec<f32> =
            sample.iter().map(|document| self.topicality_if_new(document, total)).collect();
        self.usual_topicality = Some(quantile(topicalities.clone(), DISCOUNTED_SHARE).max(LOWEST_TOPICALITY));

        let infer = |(seed, document): (usize, &Document)| self.infer(&document.words, seed as u64);
        let vectors: Vec<Vec<f32>> = sample.par_iter().enumerate().map(infer).collect();
        let queries: Vec<&[f32]> = vectors.iter().map(Vec::as_slice).collect();
        let found = self.index.search(&queries, self.settings.neighbours + 1);
        let similarities =
            found.into_iter().zip(topicalities).enumerate().map(|(own, (mut hits, topicality))| {
                hits.retain(|hit| hit.document != own);
                self.similarity(&hits, topicality)
            });
        self.threshold =
            quantile(similarities.collect(), DROPPED_SHARE).clamp(LOWEST_THRESHOLD, HIGHEST_THRESHOLD);
    }

    fn topicality_if_new(&self, document: &Document, corpus_words: f32) -> f32 {
        let mut words = document.words.clone();
        words.sort_unstable();
        let repeats = words.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as f32));
        let weighted =
            repeats.map(|(word, count)| count * self.vocabulary.topicality(word, count / corpus_words));
        weighted.sum::<f32>() / words.len() as f32
    }
}

fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    let at = (values.len() as f32 * share) as usize;
    *values.select_nth_unstable_by(at, f32::total_cmp).1
}
