//! The encoder in plain candle: slow and obvious, for any device. The fused encoder is tested against it.

use candle_core::{Result, Tensor};
use kernels::{Batch, Dropout, Shape, Site};

use crate::heads::ops::{drop_out, layer_norm, log_softmax};

/// An encoder over one flat tensor of parameters, laid out as [`Shape::tensors`] says.
pub struct Twin {
    shape: Shape,
    tensors: Vec<(String, Tensor)>,
}

/// What the twin computes. Gradients flow through both.
pub struct TwinStates {
    /// Every layer's `[CLS]`: sequences × layers × hidden.
    pub cls: Tensor,
    /// The last layer's state of each wanted token.
    pub tokens: Tensor,
}

impl Twin {
    /// Views `parameters`, which may be a variable.
    pub fn new(shape: Shape, parameters: &Tensor) -> Result<Self> {
        let view = |tensor: kernels::NamedTensor| {
            Ok((
                tensor.name,
                parameters.narrow(0, tensor.range.start, tensor.range.len())?.reshape(tensor.dimensions)?,
            ))
        };
        Ok(Self { shape, tensors: shape.tensors().into_iter().map(view).collect::<Result<_>>()? })
    }

    fn get(&self, name: &str) -> &Tensor {
        &self.tensors.iter().find(|(own, _)| own == name).expect("every BERT has this tensor").1
    }

    fn linear(&self, name: &str, input: &Tensor) -> Result<Tensor> {
        input
            .matmul(&self.get(&format!("{name}.weight")).t()?)?
            .broadcast_add(self.get(&format!("{name}.bias")))
    }

    fn normalise(&self, owner: &str, input: &Tensor) -> Result<Tensor> {
        let part = |name| self.get(&format!("{owner}.LayerNorm.{name}"));
        layer_norm(part("weight"), part("bias"), input, self.shape.epsilon)
    }

    /// The states of a batch, with the fused encoder's own dropout masks. `perturbation` is tokens × hidden.
    pub fn forward(
        &self,
        batch: &Batch,
        dropout: Dropout,
        perturbation: Option<&Tensor>,
    ) -> Result<TwinStates> {
        let device = self.tensors[0].1.device();
        let rows = |table: &Tensor, indices: &mut dyn Iterator<Item = usize>| {
            table.index_select(&Tensor::from_iter(indices.map(|index| index as u32), device)?, 0)
        };
        let sequences = || (0..batch.sequences()).map(|sequence| batch.tokens_of(sequence));
        let table = |kind| self.get(&format!("embeddings.{kind}_embeddings.weight"));
        let words = rows(table("word"), &mut batch.ids().iter().map(|&id| id as usize))?;
        let places = rows(table("position"), &mut sequences().flat_map(|tokens| 0..tokens.len()))?;
        let sums = (words + places)?.broadcast_add(&table("token_type").get(0)?)?;

        let all: Vec<usize> = (0..batch.ids().len()).collect();
        let dropped = |input: &Tensor, site| drop_out(input, dropout, site, &all);
        let mut hidden = dropped(&self.normalise("embeddings", &sums)?, Site::Embeddings)?;
        if let Some(perturbation) = perturbation {
            hidden = (hidden + perturbation)?;
        }
        let mut cls = Vec::new();
        for index in 0..self.shape.layers {
            let name = |part: &str| format!("encoder.layer.{index}.{part}");
            let context = self.attend(index, &hidden, batch, dropout)?;
            let update = dropped(
                &self.linear(&name("attention.output.dense"), &context)?,
                Site::AttentionOutput(index),
            )?;
            hidden = self.normalise(&name("attention.output"), &(hidden + update)?)?;
            let wide = self.linear(&name("intermediate.dense"), &hidden)?.gelu_erf()?;
            let update = dropped(&self.linear(&name("output.dense"), &wide)?, Site::FeedForward(index))?;
            hidden = self.normalise(&name("output"), &(hidden + update)?)?;
            cls.push(rows(&hidden, &mut sequences().map(|tokens| tokens.start))?);
        }
        Ok(TwinStates {
            cls: Tensor::stack(&cls, 1)?,
            tokens: rows(&hidden, &mut batch.wanted().iter().copied())?,
        })
    }

    fn attend(&self, layer: usize, hidden: &Tensor, batch: &Batch, dropout: Dropout) -> Result<Tensor> {
        let project = |part| self.linear(&format!("encoder.layer.{layer}.attention.self.{part}"), hidden);
        let (queries, keys, values) = (project("query")?, project("key")?, project("value")?);
        let width = self.shape.hidden / self.shape.heads;
        let of_sequence = |sequence| {
            let tokens: Vec<usize> = batch.tokens_of(sequence).collect();
            let of_head = |head: usize| {
                let own = |all: &Tensor| {
                    all.narrow(0, tokens[0], tokens.len())?.narrow(1, head * width, width)?.contiguous()
                };
                let scores = (own(&queries)?.matmul(&own(&keys)?.t()?)? / (width as f64).sqrt())?;
                drop_out(&log_softmax(&scores)?.exp()?, dropout, Site::Attention(layer, head), &tokens)?
                    .matmul(&own(&values)?)
            };
            Tensor::cat(&(0..self.shape.heads).map(of_head).collect::<Result<Vec<_>>>()?, 1)
        };
        Tensor::cat(&(0..batch.sequences()).map(of_sequence).collect::<Result<Vec<_>>>()?, 0)
    }
}
