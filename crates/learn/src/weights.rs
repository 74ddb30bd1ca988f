//! Named tensors in one flat slice, and their counterparts in candle's graph.

use candle_core::backprop::GradStore;
use candle_core::{Device, Tensor, Var};
use kernels::NamedTensor;
use rand::Rng;
use rand_distr::StandardNormal;

/// BERT's initial spread of weights.
const INITIAL_DEVIATION: f32 = 0.02;

#[derive(Clone, Default)]
pub(crate) struct Weights {
    pub tensors: Vec<NamedTensor>,
    pub values: Vec<f32>,
}

impl Weights {
    pub fn zeros(tensors: Vec<NamedTensor>) -> Self {
        Self { values: vec![0.0; tensors.last().map_or(0, |tensor| tensor.range.end)], tensors }
    }

    /// Adds a tensor of zeros.
    pub fn declare(&mut self, name: impl Into<String>, dimensions: &[usize]) {
        let range = self.values.len()..self.values.len() + dimensions.iter().product::<usize>();
        self.values.resize(range.end, 0.0);
        self.tensors.push(NamedTensor { name: name.into(), dimensions: dimensions.to_vec(), range });
    }

    pub fn declare_linear(&mut self, name: &str, inputs: usize, outputs: usize) {
        self.declare(format!("{name}.weight"), &[outputs, inputs]);
        self.declare(format!("{name}.bias"), &[outputs]);
    }

    /// Matrices get random values and layer norms a gain of one.
    pub fn initialised(mut self, generator: &mut impl Rng) -> Self {
        for tensor in &self.tensors {
            let values = &mut self.values[tensor.range.clone()];
            if tensor.dimensions.len() > 1 {
                values.fill_with(|| generator.sample::<f32, _>(StandardNormal) * INITIAL_DEVIATION);
            } else if tensor.name.ends_with("LayerNorm.weight") {
                values.fill(1.0);
            }
        }
        self
    }

    pub fn find(&self, name: &str) -> Option<&NamedTensor> {
        self.tensors.iter().find(|tensor| tensor.name == name)
    }

    /// The values of a tensor that was declared.
    pub fn values_mut(&mut self, name: &str) -> &mut [f32] {
        let range = self.find(name).expect("the tensor was declared").range.clone();
        &mut self.values[range]
    }

    /// Copies `theirs` from another set to `name`, if it is there with the same dimensions.
    pub fn adopt(&mut self, name: &str, source: &Self, theirs: &str) {
        if let (Some(own), Some(theirs)) = (self.find(name).cloned(), source.find(theirs))
            && own.dimensions == theirs.dimensions
        {
            self.values[own.range].copy_from_slice(&source.values[theirs.range.clone()]);
        }
    }

    /// The tensors in candle. With `collects`, they collect gradients.
    pub fn leaves(&self, device: &Device, collects: bool) -> candle_core::Result<Leaves> {
        let leaf = |tensor: &NamedTensor| {
            let (values, size) = (&self.values[tensor.range.clone()], &tensor.dimensions[..]);
            let leaf = match collects {
                true => Var::from_slice(values, size, device)?.into_inner(),
                false => Tensor::from_slice(values, size, device)?,
            };
            Ok((tensor.clone(), leaf))
        };
        Ok(Leaves(self.tensors.iter().map(leaf).collect::<candle_core::Result<_>>()?))
    }
}

/// A tensor on the CPU, made without a copy.
pub(crate) fn leaf(values: Vec<f32>, dimensions: &[usize], collects: bool) -> candle_core::Result<Tensor> {
    if collects {
        Ok(Var::from_vec(values, dimensions, &Device::Cpu)?.into_inner())
    } else {
        Tensor::from_vec(values, dimensions, &Device::Cpu)
    }
}

/// The same values, as a leaf that `collects` a gradient or not.
pub(crate) fn tracked(tensor: Tensor, collects: bool) -> candle_core::Result<Tensor> {
    Ok(if collects && tensor.elem_count() > 0 { Var::from_tensor(&tensor)?.into_inner() } else { tensor })
}

/// A leaf's gradient; empty if the loss does not depend on it.
pub(crate) fn gradient_of(leaf: &Tensor, gradients: &GradStore) -> candle_core::Result<Vec<f32>> {
    gradients.get(leaf).map_or(Ok(Vec::new()), |gradient| gradient.flatten_all()?.to_vec1())
}

pub(crate) struct Leaves(Vec<(NamedTensor, Tensor)>);

impl Leaves {
    /// A tensor that was declared.
    pub fn get(&self, name: &str) -> &Tensor {
        &self.0.iter().find(|(tensor, _)| tensor.name == name).expect("the tensor was declared").1
    }

    /// Adds the leaves' gradients to `total`, which is laid out as their weights are.
    pub fn add_gradients(&self, gradients: &GradStore, total: &mut [f32]) -> candle_core::Result<()> {
        for (tensor, leaf) in &self.0 {
            kernels::add_scaled(&mut total[tensor.range.clone()], &gradient_of(leaf, gradients)?, 1.0);
        }
        Ok(())
    }
}
