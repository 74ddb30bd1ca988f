//! The fused BERT encoder. Each thread takes whole sequences through all the layers.

mod attention;
mod backward;
mod batch;
mod forward;
mod int8;
mod shape;

use std::cell::RefCell;
use std::ops::Range;

use rayon::prelude::*;

pub use self::batch::Batch;
use self::forward::Chunk;
#[cfg(feature = "cuda")]
pub(crate) use self::shape::DensePlace;
pub(crate) use self::shape::{Dense, Layout};
pub use self::shape::{NamedTensor, Shape};
use crate::product::Packed;
use crate::{Dropout, Isa, Matrix, Precision};

/// About as many tokens as one thread takes through the layers at a time in f32 or bf16, within its cache.
const CHUNK_TOKENS: usize = 192;

/// A BERT encoder with its embeddings. No result depends on the number of threads, and no state on the
/// other sequences of its batch.
pub struct Encoder {
    shape: Shape,
    layout: Layout,
    isa: Isa,
    precision: Precision,
    parameters: Vec<f32>,
    /// Each layer's weights, packed for the forward products and, in training, for the backward ones.
    forward_weights: Vec<Packed>,
    backward_weights: Vec<Packed>,
    /// In int8, these take their place.
    int8_layers: Vec<int8::Layer>,
}

/// What varies between training passes over one batch.
#[derive(Clone, Copy, Default)]
pub struct Pass<'a> {
    /// Passes with the same seed share their masks.
    pub dropout: Dropout,
    /// Tokens × hidden values, added after the embedding layer.
    pub perturbation: Option<&'a [f32]>,
}

/// An encoder's outputs, or their gradients.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct States {
    /// Every layer's `[CLS]`: sequences × layers × hidden.
    pub cls: Vec<f32>,
    /// The last layer's state of each wanted token: tokens × hidden.
    pub tokens: Vec<f32>,
}

/// What a forward pass keeps for its backward pass. Reusing one avoids allocation.
#[derive(Default)]
pub struct Tape {
    /// Only the first `used` belong to the last pass.
    chunks: Vec<(Chunk, backward::Gradients)>,
    used: usize,
    dropout: Dropout,
}

impl Encoder {
    /// An encoder that can only [`encode`](Self::encode).
    ///
    /// # Panics
    /// If the parameters do not fit the shape, or the heads do not divide the width.
    pub fn for_scoring(shape: Shape, parameters: Vec<f32>, precision: Precision, isa: Isa) -> Self {
        Self::new(shape, parameters, precision, isa, false)
    }

    /// An encoder that also has a backward pass.
    ///
    /// # Panics
    /// As [`Self::for_scoring`], and for int8.
    pub fn for_training(shape: Shape, parameters: Vec<f32>, precision: Precision, isa: Isa) -> Self {
        Self::new(shape, parameters, precision, isa, true)
    }

    fn new(shape: Shape, parameters: Vec<f32>, precision: Precision, isa: Isa, trains: bool) -> Self {
        assert_eq!(parameters.len(), shape.parameter_count());
        assert!(shape.layers > 0 && shape.hidden.is_multiple_of(shape.heads));
        let unpacked = |layers| (0..layers * Dense::ALL.len()).map(|_| Packed::new(isa, precision)).collect();
        let mut encoder = Self {
            shape,
            layout: shape.layout(),
            isa,
            precision,
            parameters,
            forward_weights: unpacked(if precision == Precision::Int8 { 0 } else { shape.layers }),
            backward_weights: unpacked(if trains { shape.layers } else { 0 }),
            int8_layers: Vec::new(),
        };
        encoder.update(|_| ());
        encoder
    }

    /// The encoder's size.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The flat parameters, laid out as [`Shape::tensors`] says.
    pub fn parameters(&self) -> &[f32] {
        &self.parameters
    }

    /// Changes the parameters, then packs them again.
    pub fn update(&mut self, change: impl FnOnce(&mut [f32])) {
        change(&mut self.parameters);
        if self.precision == Precision::Int8 {
            self.int8_layers = int8::round_layers(self);
        }
        let weights = |index: usize| {
            let place = &self.layout.layers[index / Dense::ALL.len()].dense[index % Dense::ALL.len()];
            Matrix::new(&self.parameters[place.weights()], place.inputs)
        };
        self.forward_weights
            .par_iter_mut()
            .enumerate()
            .for_each(|(index, packed)| packed.set(weights(index).t()));
        self.backward_weights
            .par_iter_mut()
            .enumerate()
            .for_each(|(index, packed)| packed.set(weights(index)));
    }

    /// The states of a batch, without dropout: for scoring, or for training a head on a frozen encoder.
    ///
    /// # Panics
    /// If a token lies outside the vocabulary, or a sequence is longer than the shape allows.
    pub fn encode(&self, batch: &Batch) -> States {
        if self.precision == Precision::Int8 {
            return join(int8::encode(self, batch));
        }
        thread_local!(static CHUNK: RefCell<Chunk> = RefCell::default());
        let encode = |sequences| {
            CHUNK.with_borrow_mut(|chunk| chunk.forward(self, batch, sequences, Pass::default(), false))
        };
        join(float_chunks(batch).into_par_iter().with_max_len(1).map(encode).collect())
    }

    /// The states of a batch in training.
    ///
    /// # Panics
    /// As [`Self::encode`].
    pub fn forward(&self, batch: &Batch, pass: Pass, tape: &mut Tape) -> States {
        let cuts = float_chunks(batch);
        tape.chunks.resize_with(tape.chunks.len().max(cuts.len()), Default::default);
        (tape.used, tape.dropout) = (cuts.len(), pass.dropout);
        let chunks = tape.chunks.par_iter_mut().zip(cuts).with_max_len(1);
        join(
            chunks.map(|((chunk, _), sequences)| chunk.forward(self, batch, sequences, pass, true)).collect(),
        )
    }

    /// Writes the sum of a token's three embeddings.
    #[inline(always)]
    fn sum_embeddings(&self, (position, id): (usize, usize), sum: &mut [f32]) {
        let (layout, width) = (&self.layout, self.shape.hidden);
        let row = |table: &Range<usize>, index| &self.parameters[table.clone()][index * width..][..width];
        let parts =
            row(&layout.words, id).iter().zip(row(&layout.segments, 0)).zip(row(&layout.positions, position));
        for (sum, ((word, segment), place)) in sum.iter_mut().zip(parts) {
            *sum = word + segment + place;
        }
    }
}

/// The cut ignores the number of threads, so that gradients are summed in the same order on any machine.
fn float_chunks(batch: &Batch) -> Vec<Range<usize>> {
    batch.chunks(batch.ids.len().div_ceil(CHUNK_TOKENS).next_multiple_of(2))
}

fn join(parts: Vec<States>) -> States {
    let mut whole = States::default();
    for part in parts {
        whole.cls.extend(part.cls);
        whole.tokens.extend(part.tokens);
    }
    whole
}
