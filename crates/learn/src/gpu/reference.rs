//! The encoder in plain candle, for any device and shape. The fused encoders are tested against it.

use candle_core::{DType, Result, Tensor};
use kernels::{Batch, Dropout, Isa, Shape, Site};

use crate::heads::ops::{drop_out, layer_norm, log_softmax};

/// An encoder over the tensors that [`Shape::tensors`] names, any of which may be a variable.
pub(crate) struct Reference {
    pub shape: Shape,
    pub tensors: Vec<(String, Tensor)>,
    /// The type in which the large products are taken.
    pub products: DType,
}

/// A batch as a rectangle, for attention.
struct Padded {
    length: usize,
    /// The token in each cell; a sequence's last fills its spare ones.
    tokens: Vec<usize>,
    /// The cell of each token.
    cells: Vec<usize>,
    /// Sequences × 1 × length: added to the scores, to hide the spare cells.
    penalties: Vec<f32>,
}

impl Padded {
    fn new(batch: &Batch) -> Self {
        let sequences = || (0..batch.sequences()).map(|sequence| batch.tokens_of(sequence));
        let length = sequences().map(|tokens| tokens.len()).max().unwrap_or(0);
        let places =
            || sequences().flat_map(|tokens| (0..length).map(move |at| (tokens.start + at, tokens.end)));
        Self {
            length,
            tokens: places().map(|(token, end)| token.min(end - 1)).collect(),
            cells: places()
                .enumerate()
                .filter(|(_, (token, end))| token < end)
                .map(|(cell, _)| cell)
                .collect(),
            penalties: places().map(|(token, end)| if token < end { 0.0 } else { -1e9 }).collect(),
        }
    }
}

fn rows(table: &Tensor, indices: impl IntoIterator<Item = usize>) -> Result<Tensor> {
    let indices: Vec<u32> = indices.into_iter().map(|index| index as u32).collect();
    match indices.is_empty() {
        true => table.detach().narrow(0, 0, 0),
        false => table.contiguous()?.index_select(&Tensor::new(indices, table.device())?, 0),
    }
}

impl Reference {
    fn get(&self, name: &str) -> &Tensor {
        &self.tensors.iter().find(|(own, _)| own == name).expect("every BERT has this tensor").1
    }

    fn linear(&self, name: &str, input: &Tensor) -> Result<Tensor> {
        let weights = self.get(&format!("{name}.weight")).to_dtype(self.products)?;
        let product = input.to_dtype(self.products)?.matmul(&weights.t()?)?;
        product.to_dtype(DType::F32)?.broadcast_add(self.get(&format!("{name}.bias")))
    }

    fn normalise(&self, owner: &str, input: &Tensor) -> Result<Tensor> {
        let part = |name| self.get(&format!("{owner}.LayerNorm.{name}"));
        layer_norm(part("weight"), part("bias"), input, self.shape.epsilon)
    }

    /// Every layer's `[CLS]` and the wanted tokens' last states, with the fused encoders' own dropout masks.
    pub fn forward(
        &self,
        batch: &Batch,
        dropout: Dropout,
        perturbation: &Tensor,
    ) -> Result<(Tensor, Tensor)> {
        let sequences = || (0..batch.sequences()).map(|sequence| batch.tokens_of(sequence));
        let table = |kind| self.get(&format!("embeddings.{kind}_embeddings.weight"));
        let words = rows(table("word"), batch.ids().iter().map(|&id| id as usize))?;
        let places = rows(table("position"), sequences().flat_map(|tokens| 0..tokens.len()))?;
        let sums = (words + places)?.broadcast_add(&table("token_type").get(0)?)?;

        let (all, padded): (Vec<usize>, _) = ((0..batch.ids().len()).collect(), Padded::new(batch));
        let dropped = |input: &Tensor, site| drop_out(input, dropout, site, &all);
        let mut hidden = (dropped(&self.normalise("embeddings", &sums)?, Site::Embeddings)? + perturbation)?;
        let mut cls = Vec::new();
        for index in 0..self.shape.layers {
            let name = |part: &str| format!("encoder.layer.{index}.{part}");
            let context = self.attend(index, &hidden, &padded, dropout)?;
            let update = self.linear(&name("attention.output.dense"), &context)?;
            let update = dropped(&update, Site::AttentionOutput(index))?;
            hidden = self.normalise(&name("attention.output"), &(hidden + update)?)?;
            let wide = self.linear(&name("intermediate.dense"), &hidden)?.gelu_erf()?;
            let update = dropped(&self.linear(&name("output.dense"), &wide)?, Site::FeedForward(index))?;
            hidden = self.normalise(&name("output"), &(hidden + update)?)?;
            cls.push(rows(&hidden, sequences().map(|tokens| tokens.start))?);
        }
        Ok((Tensor::stack(&cls, 1)?, rows(&hidden, batch.wanted().iter().copied())?))
    }

    fn attend(&self, layer: usize, hidden: &Tensor, padded: &Padded, dropout: Dropout) -> Result<Tensor> {
        let (heads, length, device) = (self.shape.heads, padded.length, hidden.device());
        let (width, sequences) = (self.shape.hidden / heads, padded.tokens.len() / length);
        let project = |part| {
            let all = self.linear(&format!("encoder.layer.{layer}.attention.self.{part}"), hidden)?;
            let cells =
                rows(&all, padded.tokens.iter().copied())?.reshape((sequences, length, heads, width))?;
            cells.permute((2, 0, 1, 3))?.contiguous()
        };
        let scores = (project("query")?.matmul(&project("key")?.t()?)? / (width as f64).sqrt())?;
        let penalties = Tensor::from_slice(&padded.penalties, (sequences, 1, length), device)?;
        let mut weights = log_softmax(&scores.broadcast_add(&penalties)?)?.exp()?;
        if dropout.attention > 0.0 {
            let mut mask = vec![1.0; weights.elem_count()];
            for (head, own) in mask.chunks_exact_mut(padded.tokens.len() * length).enumerate() {
                dropout.apply_to_rows(Isa::current(), Site::Attention(layer, head), &padded.tokens, own);
            }
            weights = (&weights * Tensor::from_vec(mask, weights.dims(), device)?)?;
        }
        let context = weights.matmul(&project("value")?)?.permute((1, 2, 0, 3))?;
        rows(&context.reshape((padded.tokens.len(), self.shape.hidden))?, padded.cells.iter().copied())
    }
}
