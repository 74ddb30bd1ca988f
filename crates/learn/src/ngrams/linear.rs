//! A linear model on hashed n-grams.

use std::borrow::Cow;

use rand::seq::SliceRandom;
use rand_pcg::Pcg64;
use rayon::prelude::*;

use super::{Ngrams, Rows, bucket, mix};
use crate::Kind;
use crate::calibration::softmax;
use crate::reading::Reading;

/// Text after this is not read.
const MAX_BYTES: usize = 200_000;
const MAX_EPOCHS: usize = 8;
const RATE: f32 = 0.5;
/// AdaGrad's starting sum, which keeps a rare n-gram from memorising its one row.
const DAMPING: f32 = 0.03;

/// For each bucket, one weight a class; with two classes, only the second's.
#[derive(Clone)]
pub(crate) struct Linear {
    pub levels: Cow<'static, [i8]>,
    pub scale: f32,
}

/// The distinct hashes of a prepared input: words and word pairs, and for a URL also runs of 3 to 5 characters.
/// Stored models depend on these exact values.
pub(super) fn features(kind: Kind, prepared: &str) -> Vec<u32> {
    let bytes = &prepared.as_bytes()[..prepared.len().min(MAX_BYTES)];
    let mut hashes = Vec::with_capacity(4 * bytes.len().min(1024) + 8);
    let mut add = |value: u64| hashes.push((mix(mix(value)) >> 32) as u32);
    let (mut recent, mut word, mut previous, mut in_host) = (u64::from(b'^'), 0, 0, kind == Kind::Url);
    for byte in bytes.iter().map(u8::to_ascii_lowercase).chain([b'$']) {
        if kind == Kind::Url {
            recent = recent << 8 | u64::from(byte);
            (3..=5).for_each(|length| add(recent << (64 - 8 * length) | length));
        }
        if byte.is_ascii_alphanumeric() || !byte.is_ascii() {
            word = mix(word ^ u64::from(byte)) | 1;
        } else if word != 0 {
            let placed = word ^ u64::from(in_host);
            add(placed);
            add(mix(previous).wrapping_add(placed));
            (previous, word) = (placed, 0);
        }
        in_host &= byte != b'/';
    }
    add(!previous);
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

fn first_weight(hash: u32, weights: usize, outputs: usize) -> usize {
    bucket(hash, weights / outputs) * outputs
}

fn logits<T: Copy + Into<f32>>(weights: &[T], scale: f32, features: &[u32], classes: usize) -> Vec<f32> {
    let outputs = Linear::outputs(classes);
    let mut logits = vec![0.0; classes];
    for &hash in features {
        let row = &weights[first_weight(hash, weights.len(), outputs)..][..outputs];
        logits[classes - outputs..].iter_mut().zip(row).for_each(|(logit, &weight)| *logit += weight.into());
    }
    logits.iter_mut().for_each(|logit| *logit *= scale / (features.len() as f32).sqrt());
    logits
}

impl Linear {
    pub fn outputs(classes: usize) -> usize {
        if classes == 2 { 1 } else { classes }
    }

    pub(super) fn logits(&self, features: &[u32], classes: usize) -> Vec<f32> {
        logits(&self.levels, self.scale, features, classes)
    }
}

/// Trains with AdaGrad for as long as the validation loss falls, and gives that loss too.
pub(super) fn train(
    reading: &Reading,
    (inputs, labels): Rows,
    valid: Rows,
    generator: &mut Pcg64,
) -> (Ngrams, f64) {
    let classes = labels.classes.len();
    let outputs = Linear::outputs(classes);
    let most = match (reading.kind, outputs) {
        (Kind::Text, 1) => 1 << 20,
        (Kind::Url, 1) => 1 << 21,
        _ => 3 << 20,
    };
    let buckets = (inputs.len() * 16).clamp(1 << 12, (most / outputs).max(1 << 12));
    let (mut weights, mut squares) = (vec![0.0_f32; buckets * outputs], vec![DAMPING; buckets * outputs]);
    let mut order: Vec<usize> = (0..inputs.len()).collect();
    let mut best: Option<(Ngrams, f64)> = None;
    for _ in 0..MAX_EPOCHS {
        order.shuffle(generator);
        // Hashing is most of the work, and needs no order.
        let hash = |&row: &usize| (row, features(reading.kind, &reading.prepare(&inputs[row])));
        for (row, features) in
            order.chunks(1024).flat_map(|rows| rows.par_iter().map(hash).collect::<Vec<_>>())
        {
            let mut d_logits = softmax(logits(&weights, 1.0, &features, classes));
            let share = 1.0 / (features.len() as f32).sqrt();
            d_logits
                .iter_mut()
                .zip(labels.target(row))
                .for_each(|(d_logit, target)| *d_logit = (*d_logit - target) * share);
            for hash in features {
                let first = first_weight(hash, weights.len(), outputs);
                let entries = weights[first..].iter_mut().zip(&mut squares[first..]);
                for ((weight, square), d_logit) in entries.zip(&d_logits[classes - outputs..]) {
                    *square += d_logit * d_logit;
                    *weight -= RATE * d_logit / square.sqrt();
                }
            }
        }
        let mut levels = vec![0; weights.len()];
        let trained =
            Ngrams::Linear(Linear { scale: kernels::quantise(&weights, &mut levels), levels: levels.into() });
        let loss = trained.loss(reading, valid);
        if best.as_ref().is_some_and(|(_, least)| loss > least * 0.998) {
            break;
        }
        best = Some((trained, loss));
    }
    best.expect("there is at least one epoch")
}
