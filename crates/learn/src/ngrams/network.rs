//! A network with one hidden layer over two bags of embedded n-grams: those of a URL's host, and those of the rest.
//! Unlike a linear model, it can learn that a word in the path matters only on some kinds of host.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::{bucket, mix};

/// The width of an embedding. In the same space, more and narrower ones did better on validation.
const WIDTH: usize = 8;
pub(super) const HIDDEN: usize = 32;
/// The two bags, and a constant for the biases.
pub(super) const INPUTS: usize = 2 * WIDTH + 1;
/// How much of a path and query is read.
const TAIL_BYTES: usize = 160;

pub(super) type Embedding<T> = [T; WIDTH];
/// A row of weights from each input to the hidden units, and a last row from those to the logit.
pub(super) type Layers = [[f32; HIDDEN]; INPUTS + 1];

#[derive(Clone)]
pub(crate) struct Network {
    /// The embeddings, end to end.
    pub levels: Cow<'static, [i8]>,
    pub scale: f32,
    pub layers: Box<Layers>,
}

impl Network {
    pub const WIDTH: usize = WIDTH;

    /// `None` unless `layers` has the right size.
    pub fn new(levels: Cow<'static, [i8]>, scale: f32, layers: &[f32]) -> Option<Self> {
        let (rows, rest) = layers.as_chunks::<HIDDEN>();
        let layers = Box::new(Layers::try_from(rows).ok().filter(|_| rest.is_empty())?);
        Some(Self { levels, scale, layers })
    }

    pub(super) fn logit(&self, url: &str) -> f32 {
        let (table, _) = self.levels.as_chunks::<WIDTH>();
        let bags = Part::both(url).map(|part| {
            let (mut sum, mut count) = ([0_i32; WIDTH], 0);
            part.for_each_feature(|hash| {
                let embedding = table[bucket(hash, table.len())];
                sum = std::array::from_fn(|at| sum[at] + i32::from(embedding[at]));
                count += 1;
            });
            let weight = self.scale * bag_weight(count as f32);
            sum.map(|total| total as f32 * weight)
        });
        forward(&self.layers, &inputs(bags)).1
    }

    pub(super) fn rescale(&mut self, factor: f32) {
        self.layers[INPUTS].iter_mut().for_each(|weight| *weight *= factor);
    }
}

/// What the sum of so many embeddings is multiplied by, so that a long URL does not shout.
pub(super) fn bag_weight(count: f32) -> f32 {
    1.0 / (count + 1.0).sqrt()
}

pub(super) fn inputs(bags: [Embedding<f32>; 2]) -> [f32; INPUTS] {
    std::array::from_fn(|at| bags.as_flattened().get(at).copied().unwrap_or(1.0))
}

/// The hidden units' values, and the logit.
pub(super) fn forward(layers: &Layers, inputs: &[f32; INPUTS]) -> ([f32; HIDDEN], f32) {
    let mut hidden = [0.0_f32; HIDDEN];
    for (weights, input) in layers.iter().zip(inputs) {
        hidden.iter_mut().zip(weights).for_each(|(unit, weight)| *unit += weight * input);
    }
    let hidden = hidden.map(|unit| unit.max(0.0));
    (hidden, kernels::dot(&hidden, &layers[INPUTS]))
}

/// A URL's host, or the rest of it.
pub(super) struct Part<'a> {
    bytes: &'a [u8],
    is_host: bool,
}

/// Keeps features of different kinds apart. The lengths of n-grams take the values below these.
#[derive(Clone, Copy)]
enum Tag {
    Shape = 7,
    AllShapes,
    Length,
    Digits,
    Capitals,
    Hyphens,
    Dots,
    Slashes,
    Domain,
}

/// A number as one of few steps: exact up to 7, and then two for each doubling.
fn step(count: usize) -> u64 {
    if count < 8 { count as u64 } else { u64::from((count * count).ilog2()) + 2 }
}

impl<'a> Part<'a> {
    pub fn both(url: &'a str) -> [Self; 2] {
        let (host, tail) = url.as_bytes().split_at(url.find('/').unwrap_or(url.len()));
        let tail = &tail[..tail.len().min(TAIL_BYTES)];
        [Self { bytes: host, is_host: true }, Self { bytes: tail, is_host: false }]
    }

    /// Gives the hash of each feature. Stored models depend on these exact values.
    #[inline(always)]
    pub fn for_each_feature(&self, mut take: impl FnMut(u32)) {
        let salt = u64::from(self.is_host) << 8;
        let mut add = |value: u64| take((mix(mix(value.wrapping_add(salt))) >> 32) as u32);
        self.characters(if self.is_host { 2..=6 } else { 3..=5 }, &mut add);
        self.words(&mut add);
        self.counts(&mut add);
        if self.is_host {
            self.domains(&mut add);
        }
    }

    /// With `$` for the end.
    fn ended(&self) -> impl Iterator<Item = u8> {
        self.bytes.iter().copied().chain([b'$'])
    }

    #[inline(always)]
    fn characters(&self, lengths: RangeInclusive<u64>, add: &mut impl FnMut(u64)) {
        let mut recent = u64::from(b'^');
        self.ended().for_each(|byte| {
            recent = recent << 8 | u64::from(byte.to_ascii_lowercase());
            lengths.clone().for_each(|length| add(recent << (64 - 8 * length) | length));
        });
    }

    /// Words and their shapes, alone and in pairs. A shape is a length, the kinds of character, and the next mark.
    #[inline(always)]
    fn words(&self, add: &mut impl FnMut(u64)) {
        let (mut word, mut length, mut kinds) = (0, 0, 0_u64);
        let (mut last_word, mut last_shape, mut all_shapes) = (0, 0, 0_u64);
        self.ended().for_each(|byte| {
            if byte.is_ascii_alphanumeric() {
                word = mix(word ^ u64::from(byte.to_ascii_lowercase())) | 1;
                kinds |= 1 << (u8::from(byte.is_ascii_digit()) + 2 * u8::from(byte.is_ascii_uppercase()));
                length += 1;
                return;
            }
            if length > 0 {
                add(word);
                add(mix(last_word).wrapping_add(word));
                last_word = word;
            }
            let shape = (step(length) << 16 | kinds << 8 | u64::from(byte)) << 16 | Tag::Shape as u64;
            add(shape);
            add(mix(last_shape).wrapping_add(shape));
            (last_shape, all_shapes) = (shape, mix(all_shapes.wrapping_add(shape)));
            (word, length, kinds) = (0, 0, 0);
        });
        add(all_shapes << 16 | Tag::AllShapes as u64);
    }

    #[inline(always)]
    fn counts(&self, add: &mut impl FnMut(u64)) {
        let count =
            |range: RangeInclusive<u8>| self.bytes.iter().filter(|&byte| range.contains(byte)).count();
        for (tag, count) in [
            (Tag::Length, self.bytes.len()),
            (Tag::Digits, count(b'0'..=b'9')),
            (Tag::Capitals, count(b'A'..=b'Z')),
            (Tag::Hyphens, count(b'-'..=b'-')),
            (Tag::Dots, count(b'.'..=b'.')),
            (Tag::Slashes, count(b'/'..=b'/')),
        ] {
            add(step(count) << 16 | tag as u64);
        }
    }

    /// The host and each domain above it, which stand for its suffix, its site and any shared host.
    #[inline(always)]
    fn domains(&self, add: &mut impl FnMut(u64)) {
        let mut domain = 0;
        for label in self.bytes.rsplit(|&byte| byte == b'.') {
            domain = label.iter().fold(mix(domain), |hash, &byte| mix(hash ^ u64::from(byte)));
            // Two buckets, since few features say as much.
            add(domain << 16 | Tag::Domain as u64);
            add(!domain << 16 | Tag::Domain as u64);
        }
    }
}
