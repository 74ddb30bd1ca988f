//! An encoder on a GPU. Its parameters, their gradient and the optimiser's moments all stay there.

mod reference;

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use candle_core::{DType, Device, Result, Tensor};
use kernels::{AdamW, Batch, Dropout, Precision, Shape};

use self::reference::Reference;
use crate::Ranks;
use crate::heads::ops::flat;
use crate::weights::tracked;

pub(crate) struct Encoder {
    pub shape: Shape,
    /// The type in which the large products are taken.
    pub products: DType,
    parameters: Tensor,
    /// Made at its first use, since scoring needs none.
    gradient: OnceLock<Tensor>,
    /// Each optimiser's first moments, then its second.
    moments: [Option<Tensor>; 2],
    /// Without it, the reference does the work.
    #[cfg(feature = "cuda")]
    fused: Option<kernels::cuda::Encoder>,
    turn: Mutex<()>,
}

/// What a forward pass keeps for its backward pass.
pub(crate) enum Tape {
    #[cfg(feature = "cuda")]
    Fused(kernels::cuda::Tape),
    Reference {
        reference: Reference,
        perturbation: Tensor,
        states: [Tensor; 2],
    },
}

impl Encoder {
    /// A GPU has no use for int8, and takes bf16 in its place.
    pub fn new(shape: Shape, parameters: &[f32], precision: Precision, device: &Device) -> Result<Self> {
        let rounds = precision != Precision::F32 && !device.is_cpu();
        let parameters = Tensor::new(parameters, device)?;
        Ok(Self {
            shape,
            products: if rounds { DType::BF16 } else { DType::F32 },
            #[cfg(feature = "cuda")]
            fused: (rounds && kernels::cuda::Encoder::takes(device, &shape))
                .then(|| kernels::cuda::Encoder::new(shape, &parameters))
                .transpose()?,
            parameters,
            gradient: OnceLock::new(),
            moments: [None, None],
            turn: Mutex::new(()),
        })
    }

    pub fn parameters(&self) -> &Tensor {
        &self.parameters
    }

    pub fn set_parameters(&mut self, values: &[f32]) -> Result<()> {
        self.parameters = Tensor::new(values, self.parameters.device())?;
        #[cfg(feature = "cuda")]
        if let Some(fused) = &mut self.fused {
            *fused = kernels::cuda::Encoder::new(self.shape, &self.parameters)?;
        }
        Ok(())
    }

    /// Scoring threads share one stream and one cuBLAS handle, so they take turns.
    pub fn take_turn(&self) -> MutexGuard<'_, ()> {
        self.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Every layer's `[CLS]` and the wanted tokens' last states, outside any graph.
    pub fn forward(
        &self,
        batch: &Batch,
        dropout: Dropout,
        perturbation: Option<&Tensor>,
        trains: bool,
    ) -> Result<(Tensor, Tensor, Tape)> {
        #[cfg(feature = "cuda")]
        if let Some(fused) = &self.fused {
            let (cls, tokens, tape) = fused.forward(batch, dropout, perturbation, trains)?;
            return Ok((cls, tokens, Tape::Fused(tape)));
        }
        // A variable for each tensor: slices of one variable would each get a gradient of its whole size.
        let view = |tensor: kernels::NamedTensor| {
            let own = self.parameters.narrow(0, tensor.range.start, tensor.range.len())?;
            Ok((tensor.name, tracked(own.reshape(tensor.dimensions)?, trains)?))
        };
        let tensors = self.shape.tensors().into_iter().map(view).collect::<Result<_>>()?;
        let reference = Reference { shape: self.shape, tensors, products: self.products };
        let none =
            || Tensor::zeros((batch.ids().len(), self.shape.hidden), DType::F32, self.parameters.device());
        let perturbation = tracked(perturbation.cloned().map_or_else(none, Ok)?, trains)?;
        let (cls, tokens) = reference.forward(batch, dropout, &perturbation)?;
        Ok((
            cls.detach(),
            tokens.detach(),
            Tape::Reference { reference, perturbation, states: [cls, tokens] },
        ))
    }

    /// Returns the gradient of the embedding layer's output. Only a pass that `learns` adds the parameters'.
    pub fn backward(&self, tape: &Tape, d_states: [Option<&Tensor>; 2], learns: bool) -> Result<Tensor> {
        match tape {
            #[cfg(feature = "cuda")]
            Tape::Fused(tape) => {
                let fused = self.fused.as_ref().expect("it made the tape");
                fused.backward(tape, d_states[0], d_states[1], learns.then(|| self.gradient()).transpose()?)
            }
            Tape::Reference { reference, perturbation, states } => {
                let terms =
                    states.iter().zip(d_states).filter_map(|(states, d_output)| Some(states * d_output?));
                let terms: Vec<Tensor> = terms.map(|term| term?.sum_all()).collect::<Result<_>>()?;
                let gradients = Tensor::stack(&terms, 0)?.backward()?;
                let of = |leaf: &Tensor| {
                    gradients.get(leaf).map_or_else(|| leaf.zeros_like(), |own| Ok(own.clone()))
                };
                if learns {
                    let parts = reference.tensors.iter().map(|(_, leaf)| of(leaf)?.flatten_all());
                    self.add_to_gradient(&Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 0)?)?;
                }
                of(perturbation)
            }
        }
    }

    pub fn gradient(&self) -> Result<&Tensor> {
        match self.gradient.get() {
            Some(gradient) => Ok(gradient),
            None => self.parameters.zeros_like().map(|zeros| self.gradient.get_or_init(|| zeros)),
        }
    }

    /// Adds to the gradient of the first parameters.
    pub fn add_to_gradient(&self, addend: &Tensor) -> Result<()> {
        let gradient = self.gradient()?;
        gradient.slice_set(&(gradient.narrow(0, 0, addend.elem_count())? + addend.flatten_all()?)?, 0, 0)
    }

    /// Sums the gradient over the ranks, by way of the host.
    pub fn share_gradient(&self, ranks: Ranks) -> Result<()> {
        if ranks.count == 1 {
            return Ok(());
        }
        let mut values = flat(self.gradient()?)?;
        ranks.sum(&mut values);
        self.gradient()?.slice_set(&Tensor::new(values, self.parameters.device())?, 0, 0)
    }

    pub fn squared_gradient_norm(&self) -> Result<f64> {
        #[cfg(feature = "cuda")]
        if let Some(fused) = &self.fused {
            return fused.squared_norm(self.gradient()?);
        }
        Ok(self.gradient()?.sqr()?.sum_all()?.to_scalar::<f32>()?.into())
    }

    /// Applies and clears the gradient.
    pub fn update(&mut self, optimiser: usize, adamw: &AdamW) -> Result<()> {
        let (gradient, count) = (self.gradient()?.clone(), self.parameters.elem_count());
        let moments = match &mut self.moments[optimiser] {
            Some(moments) => moments,
            unused => unused.insert(Tensor::zeros(2 * count, DType::F32, gradient.device())?),
        };
        #[cfg(feature = "cuda")]
        if let Some(fused) = &mut self.fused {
            return fused.update(adamw, &gradient, moments);
        }
        let [shrink, step_size, correction] = adamw.factors().map(f64::from);
        let clipped = (&gradient * f64::from(adamw.gradient_scale))?;
        let mean = |start, decay: f32, new: &Tensor| {
            (moments.narrow(0, start, count)? * f64::from(decay))? + (new * f64::from(1.0 - decay))?
        };
        let first = mean(0, AdamW::FIRST_DECAY, &clipped)?;
        let second = mean(count, AdamW::SECOND_DECAY, &clipped.sqr()?)?;
        let change = ((&first * step_size)? / second.sqrt()?.affine(correction, AdamW::EPSILON.into())?)?;
        self.parameters = ((&self.parameters * shrink)? - change)?;
        *moments = Tensor::cat(&[first, second], 0)?;
        self.gradient = OnceLock::new();
        Ok(())
    }

    /// Empty if the optimiser has made no update.
    pub fn moments(&self, optimiser: usize) -> Result<Vec<f32>> {
        self.moments[optimiser].as_ref().map_or(Ok(Vec::new()), flat)
    }

    pub fn set_moments(&mut self, optimiser: usize, values: Vec<f32>) -> Result<()> {
        let device = self.parameters.device();
        self.moments[optimiser] = (!values.is_empty()).then(|| Tensor::new(values, device)).transpose()?;
        Ok(())
    }
}
