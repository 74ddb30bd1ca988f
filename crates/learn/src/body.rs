//! What turns word pieces into states: a BERT encoder, or the plain embeddings of the TextCNN and BiLSTM baselines.

use kernels::{Batch, Encoder, Isa, NamedTensor, Pass, Precision, Shape, States, Tape, add_scaled};

pub(crate) const WORD_EMBEDDINGS: &str = "embeddings.word_embeddings.weight";

/// The size of a [`Body`]. With no layers, only `vocabulary` and `hidden` count.
pub(crate) fn tensors(shape: &Shape) -> Vec<NamedTensor> {
    let mut tensors = shape.tensors();
    if shape.layers == 0 {
        tensors.truncate(1);
    }
    tensors
}

pub(crate) enum Body {
    Bert(Box<Encoder>),
    Embeddings(Shape, Vec<f32>),
}

impl Body {
    pub fn for_scoring(shape: Shape, parameters: Vec<f32>, precision: Precision) -> Self {
        Self::new(shape, parameters, |parameters| {
            Encoder::for_scoring(shape, parameters, precision, Isa::current())
        })
    }

    pub fn for_training(shape: Shape, parameters: Vec<f32>, precision: Precision) -> Self {
        Self::new(shape, parameters, |parameters| {
            Encoder::for_training(shape, parameters, precision, Isa::current())
        })
    }

    fn new(shape: Shape, parameters: Vec<f32>, encoder: impl FnOnce(Vec<f32>) -> Encoder) -> Self {
        if shape.layers == 0 {
            Self::Embeddings(shape, parameters)
        } else {
            Self::Bert(Box::new(encoder(parameters)))
        }
    }

    pub fn shape(&self) -> &Shape {
        match self {
            Self::Bert(encoder) => encoder.shape(),
            Self::Embeddings(shape, _) => shape,
        }
    }

    /// The word embeddings come first.
    pub fn parameters(&self) -> &[f32] {
        match self {
            Self::Bert(encoder) => encoder.parameters(),
            Self::Embeddings(_, table) => table,
        }
    }

    pub fn update(&mut self, change: impl FnOnce(&mut [f32])) {
        match self {
            Self::Bert(encoder) => encoder.update(change),
            Self::Embeddings(_, table) => change(table),
        }
    }

    pub fn encode(&self, batch: &Batch) -> States {
        match self {
            Self::Bert(encoder) => encoder.encode(batch),
            Self::Embeddings(shape, table) => {
                let rows = wanted_ids(batch).map(|id| &table[id * shape.hidden..][..shape.hidden]);
                States { cls: Vec::new(), tokens: rows.collect::<Vec<_>>().concat() }
            }
        }
    }

    pub fn forward(&self, batch: &Batch, pass: Pass, tape: &mut Tape) -> States {
        match self {
            Self::Bert(encoder) => encoder.forward(batch, pass, tape),
            Self::Embeddings(..) => self.encode(batch),
        }
    }

    /// Adds the parameters' gradient to `gradient`.
    pub fn backward(&self, batch: &Batch, tape: &mut Tape, d_states: &States, gradient: &mut [f32]) {
        match self {
            Self::Bert(encoder) => drop(encoder.backward(batch, tape, d_states, Some(gradient))),
            Self::Embeddings(shape, _) => {
                for (id, row) in wanted_ids(batch).zip(d_states.tokens.chunks_exact(shape.hidden)) {
                    add_scaled(&mut gradient[id * shape.hidden..][..shape.hidden], row, 1.0);
                }
            }
        }
    }
}

fn wanted_ids(batch: &Batch) -> impl Iterator<Item = usize> {
    batch.wanted().iter().map(|&token| batch.ids()[token] as usize)
}
