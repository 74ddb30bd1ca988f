//! A batch's way through the layers.

use std::ops::Range;

use candle_core::{DType, Result, Tensor};

use super::launch::{Argument, Grid};
use super::{Encoder, part};
use crate::encoder::{Dense, DensePlace};
use crate::{Batch, Dropout, Shape, Site};

/// The tokens that a warp takes through attention.
const TILE: usize = 16;

/// What a forward pass keeps for its backward pass.
pub struct Tape {
    /// That of the encoder which made it.
    pub(super) shape: Shape,
    pub(super) indices: Indices,
    pub(super) dropout: Dropout,
    pub(super) embedding_norm: Norm,
    pub(super) layers: Vec<Layer>,
}

pub(super) struct Indices {
    pub ids: Tensor,
    /// Each token's place in its sequence.
    pub places: Tensor,
    pub cls: Tensor,
    pub wanted: Tensor,
    tiles: Tensor,
}

pub(super) struct Norm {
    pub normalised: Tensor,
    /// Only in training.
    pub scales: Option<Tensor>,
}

pub(super) struct Layer {
    pub input: Tensor,
    pub queries: Tensor,
    pub keys_values: Tensor,
    pub notes: Option<Tensor>,
    pub context: Tensor,
    pub attention_norm: Norm,
    pub attended: Tensor,
    pub before_gelu: Tensor,
    pub after_gelu: Tensor,
    pub output_norm: Norm,
}

/// One layer applied to a batch, in either direction.
pub(super) struct Step<'a> {
    pub encoder: &'a Encoder,
    pub indices: &'a Indices,
    pub dropout: Dropout,
    pub index: usize,
}

impl Encoder {
    /// Every layer's `[CLS]` (sequences × layers × hidden) and the wanted tokens' last states, in f32. The tape is
    /// good for [`Self::backward`] only if the pass `trains`.
    ///
    /// # Panics
    /// If a token lies outside the vocabulary, or a sequence is longer than the shape allows.
    pub fn forward(
        &self,
        batch: &Batch,
        dropout: Dropout,
        perturbation: Option<&Tensor>,
        trains: bool,
    ) -> Result<(Tensor, Tensor, Tape)> {
        let (indices, rows, width) = (self.indices(batch)?, batch.ids().len(), self.shape.hidden);
        let [words, positions, segments] =
            [&self.layout.words, &self.layout.positions, &self.layout.segments]
                .map(|table| part(&self.parameters, table));
        let sums = self.gpu.buffer(&[rows, width], DType::BF16)?;
        // SAFETY: `indices` checked each id and place against the tables, and `sums` has a row for each.
        unsafe {
            self.gpu.launch(
                "embed",
                Grid::cells(rows * width),
                &[&rows, &width, &indices.ids, &indices.places, &words?, &positions?, &segments?, &sums],
            )
        }?;
        let (mut hidden, embedding_norm) = self.normalise(sums, None, &self.layout.embedding_norm, trains)?;
        let perturbation = perturbation.map(|values| self.gpu.flat(values, rows * width)).transpose()?;
        hidden = self.drop_embeddings(&hidden, dropout, perturbation)?;

        let cls = self.gpu.buffer(&[batch.sequences(), self.shape.layers, width], DType::F32)?;
        let mut layers = Vec::new();
        for index in 0..self.shape.layers {
            let layer;
            (hidden, layer) =
                Step { encoder: self, indices: &indices, dropout, index }.forward(hidden, trains)?;
            layers.extend(trains.then_some(layer));
            self.exchange("read_states", &indices.cls, &hidden, &cls.narrow(1, index, 1)?)?;
        }
        // One spare row, since a GPU cannot allocate nothing.
        let tokens = self.gpu.buffer(&[batch.wanted().len() + 1, width], DType::F32)?;
        let tokens = tokens.narrow(0, 0, batch.wanted().len())?;
        self.exchange("read_states", &indices.wanted, &hidden, &tokens)?;
        Ok((cls, tokens, Tape { shape: self.shape, indices, dropout, embedding_norm, layers }))
    }

    /// All in one upload.
    fn indices(&self, batch: &Batch) -> Result<Indices> {
        let sequences = || (0..batch.sequences()).map(|sequence| batch.tokens_of(sequence));
        assert!(batch.ids().iter().all(|&id| (id as usize) < self.shape.vocabulary));
        assert!(sequences().all(|tokens| tokens.len() <= self.shape.positions));
        let tiles = |tokens: Range<usize>| {
            (0..tokens.len()).step_by(TILE).flat_map(move |first| [tokens.start, tokens.len(), first])
        };
        let mut all = batch.ids().to_vec();
        let mut append = |values: &mut dyn Iterator<Item = usize>| {
            let start = all.len();
            all.extend(values.map(|value| value as u32));
            start..all.len()
        };
        let ranges = [
            0..batch.ids().len(),
            append(&mut sequences().flat_map(|tokens| 0..tokens.len())),
            append(&mut sequences().map(|tokens| tokens.start)),
            append(&mut batch.wanted().iter().copied()),
            append(&mut sequences().flat_map(tiles)),
        ];
        let all = Tensor::new(all, &self.gpu.device)?;
        let [ids, places, cls, wanted, tiles] = ranges.map(|range| part(&all, &range));
        Ok(Indices { ids: ids?, places: places?, cls: cls?, wanted: wanted?, tiles: tiles? })
    }

    pub(super) fn drop_embeddings(
        &self,
        input: &Tensor,
        dropout: Dropout,
        shift: Option<Tensor>,
    ) -> Result<Tensor> {
        let ((rows, width), (site, rate)) = (input.dims2()?, dropout.mask(Site::Embeddings));
        if rate.threshold == 0 && shift.is_none() {
            return Ok(input.clone());
        }
        let output = self.gpu.buffer(input.dims(), DType::BF16)?;
        let arguments: [&dyn Argument; _] = [&rows, &width, input, &shift, &output, &site, &rate];
        // SAFETY: `input`, `shift` and `output` are each `rows` by `width`.
        unsafe { self.gpu.launch("drop_and_shift", Grid::cells(rows * width), &arguments) }?;
        Ok(output)
    }

    /// Moves states, or their gradients, between some tokens' rows of `hidden` and the rows of `states`.
    pub(super) fn exchange(
        &self,
        kernel: &str,
        tokens: &Tensor,
        hidden: &Tensor,
        states: &Tensor,
    ) -> Result<()> {
        let (rows, width) = (tokens.elem_count(), self.shape.hidden);
        if rows == 0 {
            return Ok(());
        }
        let arguments: [&dyn Argument; _] = [&rows, &width, tokens, hidden, states, &states.stride()[0]];
        // SAFETY: `tokens` are rows of `hidden`, and `states` has a row for each at that stride.
        unsafe { self.gpu.launch(kernel, Grid::cells(rows * width), &arguments) }
    }

    /// `joined` is the bias and the dropout of `update`, and the residual.
    fn normalise(
        &self,
        update: Tensor,
        joined: Option<(&DensePlace, (Dropout, Site), &Tensor)>,
        norm: &Range<usize>,
        trains: bool,
    ) -> Result<(Tensor, Norm)> {
        let (rows, width) = update.dims2()?;
        let bias = joined.map(|(place, ..)| part(&self.parameters, &place.bias())).transpose()?;
        let (site, rate) = joined.map(|(_, (dropout, site), _)| dropout.mask(site)).unwrap_or_default();
        let (residual, norm) = (joined.map(|(.., residual)| residual.clone()), part(&self.parameters, norm)?);
        let scales = trains.then(|| self.gpu.buffer(&[rows], DType::F32)).transpose()?;
        let (output, epsilon) = (self.gpu.buffer(&[rows, width], DType::BF16)?, self.shape.epsilon);
        // SAFETY: every matrix is `rows` by `width`, and the norm has a gain and a shift for each column.
        unsafe {
            self.gpu.launch(
                "normalise",
                Grid::warps(rows),
                &[&rows, &width, &update, &bias, &residual, &norm, &epsilon, &scales, &output, &site, &rate],
            )
        }?;
        Ok((output, Norm { normalised: update, scales }))
    }
}

impl Step<'_> {
    pub fn place(&self, dense: Dense) -> &DensePlace {
        &self.encoder.layout.layers[self.index].dense[dense as usize]
    }

    pub fn weights(&self, dense: Dense) -> Result<Tensor> {
        let place = self.place(dense);
        part(&self.encoder.rounded, &place.weights())?.reshape((place.outputs, place.inputs))
    }

    pub fn value_bias(&self) -> Range<usize> {
        let both = self.place(Dense::KeyValue).bias();
        both.start + self.encoder.shape.hidden..both.end
    }

    /// Runs one of the three attention kernels, whose first parameters are the same.
    pub fn attend(&self, kernel: &str, inputs: [&Tensor; 2], rest: &[&dyn Argument]) -> Result<()> {
        let Encoder { gpu, shape, rounded, .. } = self.encoder;
        let tiles = self.indices.tiles.elem_count() / 3;
        let biases = [part(rounded, &self.place(Dense::Query).bias())?, part(rounded, &self.value_bias())?];
        let head: [&dyn Argument; _] =
            [&tiles, &self.indices.tiles, inputs[0], inputs[1], &biases[0], &biases[1]];
        let kernel = format!("{kernel}_{}", shape.hidden / shape.heads);
        // SAFETY: the tiles cover this batch's rows, which every tensor of this layer has.
        unsafe { gpu.launch(&kernel, Grid::warps_by_head(tiles, shape.heads), &[&head, rest].concat()) }
    }

    /// Without the bias, which the next kernel adds.
    fn dense(&self, dense: Dense, input: &Tensor) -> Result<Tensor> {
        let output = self.encoder.gpu.buffer(&[input.dim(0)?, self.place(dense).outputs], DType::BF16)?;
        self.encoder.gpu.multiply(input, &self.weights(dense)?.t()?, &output, false)?;
        Ok(output)
    }

    fn forward(&self, input: Tensor, trains: bool) -> Result<(Tensor, Layer)> {
        let Encoder { gpu, shape, layout, parameters, .. } = self.encoder;
        let (rows, places) = (input.dim(0)?, &layout.layers[self.index]);
        let join = |dense, input: &Tensor, site, residual: &Tensor, norm| {
            let joined = (self.place(dense), (self.dropout, site), residual);
            self.encoder.normalise(self.dense(dense, input)?, Some(joined), norm, trains)
        };

        let (queries, keys_values) =
            (self.dense(Dense::Query, &input)?, self.dense(Dense::KeyValue, &input)?);
        let context = gpu.buffer(input.dims(), DType::BF16)?;
        let notes = trains.then(|| gpu.buffer(&[rows, shape.heads, 4], DType::F32)).transpose()?;
        let (site, rate) = self.dropout.mask(Site::Attention(self.index, 0));
        self.attend("attend", [&queries, &keys_values], &[&context, &notes, &site, &rate])?;
        let site = Site::AttentionOutput(self.index);
        let (attended, attention_norm) =
            join(Dense::AttentionOutput, &context, site, &input, &places.attention_norm)?;

        let (before_gelu, bias) =
            (self.dense(Dense::Up, &attended)?, part(parameters, &self.place(Dense::Up).bias())?);
        let after_gelu = gpu.buffer(before_gelu.dims(), DType::BF16)?;
        let arguments: [&dyn Argument; _] = [&rows, &shape.intermediate, &before_gelu, &bias, &after_gelu];
        // SAFETY: both buffers have a row of the bias's width for each of `rows`.
        unsafe { gpu.launch("gelu", Grid::cells(before_gelu.elem_count()), &arguments) }?;
        let site = Site::FeedForward(self.index);
        let (output, output_norm) = join(Dense::Down, &after_gelu, site, &attended, &places.output_norm)?;
        let layer = Layer {
            input,
            queries,
            keys_values,
            notes,
            context,
            attention_norm,
            attended,
            before_gelu,
            after_gelu,
            output_norm,
        };
        Ok((output, layer))
    }
}
