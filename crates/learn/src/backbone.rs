//! What turns word pieces into states: a BERT encoder on the CPU or a GPU, or the plain embeddings of the TextCNN
//! and BiLSTM baselines. Everything above it sees only tensors.

use std::borrow::Cow;

use candle_core::backprop::GradStore;
use candle_core::{Result, Tensor};
use kernels::{Batch, Dropout, Encoder, Isa, NamedTensor, Pass, Precision, Shape, States, add_scaled};

use crate::heads::Outputs;
use crate::heads::ops::flat;
use crate::weights::{gradient_of, leaf, tracked};
use crate::{Device, Error, gpu};

pub(crate) const WORD_EMBEDDINGS: &str = "embeddings.word_embeddings.weight";

/// The size of a [`Backbone`]. With no layers, only `vocabulary` and `hidden` count.
pub(crate) fn tensors(shape: &Shape) -> Vec<NamedTensor> {
    let mut tensors = shape.tensors();
    if shape.layers == 0 {
        tensors.truncate(1);
    }
    tensors
}

pub(crate) enum Backbone {
    Cpu(Box<Encoder>),
    Gpu(Box<gpu::Encoder>),
    Embeddings(Shape, Vec<f32>),
}

/// What a forward pass keeps for its backward pass. Reusing one avoids allocation.
#[derive(Default)]
pub(crate) struct Tape {
    cpu: kernels::Tape,
    gpu: Option<gpu::Tape>,
}

impl Backbone {
    pub fn for_scoring(shape: Shape, parameters: Vec<f32>, precision: Precision) -> crate::Result<Self> {
        Self::new(shape, parameters, precision, Encoder::for_scoring)
    }

    pub fn for_training(shape: Shape, parameters: Vec<f32>, precision: Precision) -> crate::Result<Self> {
        Self::new(shape, parameters, precision, Encoder::for_training)
    }

    fn new(
        shape: Shape,
        parameters: Vec<f32>,
        precision: Precision,
        on_cpu: fn(Shape, Vec<f32>, Precision, Isa) -> Encoder,
    ) -> crate::Result<Self> {
        Ok(match (shape.layers, Device::gpu()) {
            (0, Some(_)) => {
                return Err(Error::Settings(
                    "a TextCNN or BiLSTM runs only on the CPU; leave out --device".into(),
                ));
            }
            (0, None) => Self::Embeddings(shape, parameters),
            (_, Some(device)) => Self::Gpu(gpu::Encoder::new(shape, &parameters, precision, device)?.into()),
            (_, None) => Self::Cpu(on_cpu(shape, parameters, precision, Isa::current()).into()),
        })
    }

    pub fn shape(&self) -> &Shape {
        match self {
            Self::Cpu(encoder) => encoder.shape(),
            Self::Gpu(encoder) => &encoder.shape,
            Self::Embeddings(shape, _) => shape,
        }
    }

    pub fn gpu(&self) -> Option<&gpu::Encoder> {
        if let Self::Gpu(encoder) = self { Some(encoder) } else { None }
    }

    /// Where its states are, and so where the heads run.
    pub fn device(&self) -> &candle_core::Device {
        self.gpu().map_or(&candle_core::Device::Cpu, |encoder| encoder.parameters().device())
    }

    /// The parameters whose gradient and moments the trainer keeps: all, or on a GPU none.
    pub fn host_parameters(&self) -> &[f32] {
        match self {
            Self::Cpu(encoder) => encoder.parameters(),
            Self::Gpu(_) => &[],
            Self::Embeddings(_, table) => table,
        }
    }

    /// The word embeddings come first.
    pub fn parameters(&self) -> Result<Cow<'_, [f32]>> {
        self.gpu().map_or(Ok(self.host_parameters().into()), |encoder| Ok(flat(encoder.parameters())?.into()))
    }

    pub fn set_parameters(&mut self, values: &[f32]) -> Result<()> {
        match self {
            Self::Gpu(encoder) => encoder.set_parameters(values)?,
            _ => self.update_host_parameters(|own| own.copy_from_slice(values)),
        }
        Ok(())
    }

    pub fn update_host_parameters(&mut self, change: impl FnOnce(&mut [f32])) {
        match self {
            Self::Cpu(encoder) => encoder.update(change),
            Self::Gpu(_) => {}
            Self::Embeddings(_, table) => change(table),
        }
    }

    /// The states of a batch, without dropout or gradient.
    pub fn encode(&self, batch: &Batch) -> Result<Outputs> {
        let states = match self {
            Self::Cpu(encoder) => encoder.encode(batch),
            Self::Gpu(encoder) => {
                let (cls, tokens, _) = encoder.forward(batch, Dropout::default(), None, false)?;
                return Ok(Outputs { cls, tokens });
            }
            Self::Embeddings(shape, table) => embedded(shape, table, batch),
        };
        Outputs::new(states, batch.sequences(), self.shape(), false)
    }

    /// The states of a batch in training, as leaves that collect a gradient. `perturbation` is tokens × hidden,
    /// and is added after the embedding layer.
    pub fn forward(
        &self,
        batch: &Batch,
        dropout: Dropout,
        perturbation: Option<&Tensor>,
        tape: &mut Tape,
    ) -> Result<Outputs> {
        let states = match self {
            Self::Cpu(encoder) => {
                let perturbation = perturbation.map(flat).transpose()?;
                encoder.forward(batch, Pass { dropout, perturbation: perturbation.as_deref() }, &mut tape.cpu)
            }
            Self::Gpu(encoder) => {
                // The last pass's memory is free for this one.
                tape.gpu = None;
                let (cls, tokens, kept) = encoder.forward(batch, dropout, perturbation, true)?;
                tape.gpu = Some(kept);
                return Ok(Outputs { cls: tracked(cls, true)?, tokens: tracked(tokens, true)? });
            }
            Self::Embeddings(shape, table) => embedded(shape, table, batch),
        };
        Outputs::new(states, batch.sequences(), self.shape(), true)
    }

    /// Takes the gradients of the last pass's `outputs`, and returns that of the embedding layer's output. With a
    /// `total`, which is as long as [`Self::host_parameters`], the parameters' gradient is added up too.
    pub fn backward(
        &self,
        batch: &Batch,
        tape: &mut Tape,
        (outputs, gradients): (&Outputs, &GradStore),
        total: Option<&mut [f32]>,
    ) -> Result<Tensor> {
        let (width, of) = (self.shape().hidden, |leaf| gradient_of(leaf, gradients));
        let d_embedded = match self {
            Self::Cpu(encoder) => {
                let d_states = States { cls: of(&outputs.cls)?, tokens: of(&outputs.tokens)? };
                encoder.backward(batch, &mut tape.cpu, &d_states, total)
            }
            Self::Gpu(encoder) => {
                let d_states = [&outputs.cls, &outputs.tokens].map(|leaf| gradients.get(leaf));
                let tape = tape.gpu.as_ref().expect("the forward pass came first");
                return encoder.backward(tape, d_states, total.is_some());
            }
            Self::Embeddings(..) => {
                let d_tokens = of(&outputs.tokens)?;
                if let Some(total) = total {
                    for (id, row) in wanted_ids(batch).zip(d_tokens.chunks_exact(width)) {
                        add_scaled(&mut total[id * width..][..width], row, 1.0);
                    }
                }
                d_tokens
            }
        };
        leaf(d_embedded, &[batch.ids().len(), width], false)
    }
}

fn embedded(shape: &Shape, table: &[f32], batch: &Batch) -> States {
    let rows = wanted_ids(batch).map(|id| &table[id * shape.hidden..][..shape.hidden]);
    States { cls: Vec::new(), tokens: rows.collect::<Vec<_>>().concat() }
}

fn wanted_ids(batch: &Batch) -> impl Iterator<Item = usize> {
    batch.wanted().iter().map(|&token| batch.ids()[token] as usize)
}
