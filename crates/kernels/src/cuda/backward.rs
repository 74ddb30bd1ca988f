//! The backward pass.

use std::ops::Range;

use candle_core::{DType, Result, Tensor, bail};

use super::forward::{Layer, Norm, Step};
use super::launch::{Argument, Grid};
use super::{Encoder, Tape, part};
use crate::encoder::Dense;
use crate::{Dropout, Site};

impl Encoder {
    /// Takes the gradients of the two results of [`Self::forward`], and returns that of the embedding layer's
    /// output, in bf16. The parameters' gradient is added to `gradient`, if one is given.
    pub fn backward(
        &self,
        tape: &Tape,
        d_cls: Option<&Tensor>,
        d_tokens: Option<&Tensor>,
        gradient: Option<&Tensor>,
    ) -> Result<Tensor> {
        if tape.shape != self.shape || !tape.indices.ids.device().same_device(&self.gpu.device) {
            bail!("the tape is of an encoder with another shape, or on another GPU");
        }
        if tape.layers.len() != self.shape.layers {
            bail!("the forward pass did not train");
        }
        let (Tape { indices, dropout, .. }, width, depth) = (tape, self.shape.hidden, self.shape.layers);
        let (rows, sequences, wanted) = (indices.ids.dim(0)?, indices.cls.dim(0)?, indices.wanted.dim(0)?);
        let gradient =
            gradient.map(|values| self.gpu.flat(values, self.parameters.elem_count())).transpose()?;
        let d_cls = d_cls.map(|values| {
            self.gpu.flat(values, sequences * depth * width)?.reshape((sequences, depth, width))
        });
        let (d_cls, d_rows) =
            (d_cls.transpose()?, Tensor::zeros((rows, width), DType::BF16, &self.gpu.device)?);
        if let Some(d_tokens) = d_tokens {
            let d_tokens = self.gpu.flat(d_tokens, wanted * width)?.reshape((wanted, width))?;
            self.exchange("read_states_backward", &indices.wanted, &d_rows, &d_tokens)?;
        }
        for index in (0..depth).rev() {
            if let Some(d_cls) = &d_cls {
                self.exchange("read_states_backward", &indices.cls, &d_rows, &d_cls.narrow(1, index, 1)?)?;
            }
            let step = Step { encoder: self, indices, dropout: *dropout, index };
            step.backward(&tape.layers[index], &d_rows, gradient.as_ref())?;
        }
        let Some(gradient) = &gradient else { return Ok(d_rows) };

        let d_sums = self.drop_embeddings(&d_rows, *dropout, None)?.copy()?;
        self.normalise_backward(
            &d_sums,
            &tape.embedding_norm,
            &self.layout.embedding_norm,
            None,
            Some(gradient),
        )?;
        self.sum_columns(&d_sums, &self.layout.segments, Some(gradient))?;
        let (d_words, d_positions) =
            (part(gradient, &self.layout.words)?, part(gradient, &self.layout.positions)?);
        // SAFETY: the tape is of this shape, so its ids and places lie within the two tables.
        unsafe {
            self.gpu.launch(
                "embed_backward",
                Grid::threads(rows * width),
                &[&rows, &width, &indices.ids, &indices.places, &d_sums, &d_words, &d_positions],
            )
        }?;
        Ok(d_rows)
    }

    /// Adds the sum of the rows of `d_rows`, which may be some columns of a matrix, to the start of `place`.
    fn sum_columns(&self, d_rows: &Tensor, place: &Range<usize>, gradient: Option<&Tensor>) -> Result<()> {
        let (Some(gradient), (rows, width)) = (gradient, d_rows.dims2()?) else { return Ok(()) };
        let arguments: [&dyn Argument; _] =
            [&rows, &width, d_rows, &d_rows.stride()[0], &part(gradient, place)?];
        // SAFETY: the sizes and the stride are the tensor's own, and `place` is at least as wide.
        unsafe { self.gpu.launch("sum_columns", Grid::columns(rows, width), &arguments) }
    }

    /// Makes `d_rows` the gradient of the norm's input, and fills the `update`'s, which went through dropout.
    fn normalise_backward(
        &self,
        d_rows: &Tensor,
        Norm { normalised, scales }: &Norm,
        place: &Range<usize>,
        update: Option<(&Tensor, Dropout, Site)>,
        gradient: Option<&Tensor>,
    ) -> Result<()> {
        assert!(scales.is_some(), "the forward pass did not train");
        let (rows, width) = d_rows.dims2()?;
        if let Some(gradient) = gradient {
            let arguments: [&dyn Argument; _] = [&rows, &width, d_rows, normalised, &part(gradient, place)?];
            // SAFETY: both matrices are `rows` by `width`, and `place` holds a gain and a shift for each column.
            unsafe { self.gpu.launch("sum_norm_columns", Grid::columns(rows, width), &arguments) }?;
        }
        let (site, rate) = update.map(|(_, dropout, site)| dropout.mask(site)).unwrap_or_default();
        let (gains, d_update) =
            (part(&self.parameters, place)?, update.map(|(d_update, ..)| d_update.clone()));
        // SAFETY: the tape is of this shape, so every matrix is `rows` by `width`.
        unsafe {
            self.gpu.launch(
                "normalise_backward",
                Grid::warps(rows),
                &[&rows, &width, d_rows, normalised, scales, &gains, &d_update, &site, &rate],
            )
        }
    }
}

impl Step<'_> {
    /// Turns `d_rows` from the gradient of the layer's output into that of its input.
    fn backward(&self, layer: &Layer, d_rows: &Tensor, gradient: Option<&Tensor>) -> Result<()> {
        let encoder @ Encoder { gpu, shape, .. } = self.encoder;
        let (rows, places) = (d_rows.dim(0)?, &encoder.layout.layers[self.index]);
        let like = |tensor: &Tensor| gpu.buffer(tensor.dims(), DType::BF16);
        let pass_down = |dense, input: &Tensor, d_output: &Tensor, d_input: &Tensor, adds| {
            if let Some(gradient) = gradient {
                gpu.multiply(&d_output.t()?, input, &part(gradient, &self.place(dense).weights())?, true)?;
            }
            gpu.multiply(d_output, &self.weights(dense)?, d_input, adds)
        };
        let split = |dense, input: &Tensor, site, norm, place| {
            let (d_update, d_input) = (like(d_rows)?, like(input)?);
            encoder.normalise_backward(
                d_rows,
                norm,
                place,
                Some((&d_update, self.dropout, site)),
                gradient,
            )?;
            encoder.sum_columns(&d_update, &self.place(dense).bias(), gradient)?;
            pass_down(dense, input, &d_update, &d_input, false).map(|()| d_input)
        };

        let site = Site::FeedForward(self.index);
        let d_wide = split(Dense::Down, &layer.after_gelu, site, &layer.output_norm, &places.output_norm)?;
        let bias = self.place(Dense::Up).bias();
        let d_bias = gradient.map(|gradient| part(gradient, &bias)).transpose()?;
        // SAFETY: the tape is of this shape, so both matrices are as wide as the bias.
        unsafe {
            gpu.launch(
                "gelu_backward",
                Grid::columns(rows, shape.intermediate),
                &[
                    &rows,
                    &shape.intermediate,
                    &d_wide,
                    &layer.before_gelu,
                    &part(&encoder.parameters, &bias)?,
                    &d_bias,
                ],
            )
        }?;
        pass_down(Dense::Up, &layer.attended, &d_wide, d_rows, true)?;

        let (site, norm) = (Site::AttentionOutput(self.index), &layer.attention_norm);
        let d_context = split(Dense::AttentionOutput, &layer.context, site, norm, &places.attention_norm)?;
        let (d_queries, d_keys_values) = (like(&layer.queries)?, like(&layer.keys_values)?);
        let (inputs, (_, rate)) =
            ([&layer.queries, &layer.keys_values], self.dropout.mask(Site::Attention(0, 0)));
        self.attend(
            "attend_to_queries",
            inputs,
            &[&layer.context, &d_context, &layer.notes, &d_queries, &rate],
        )?;
        self.attend("attend_to_keys", inputs, &[&d_context, &layer.notes, &d_keys_values, &rate])?;
        encoder.sum_columns(&d_queries, &self.place(Dense::Query).bias(), gradient)?;
        encoder.sum_columns(
            &d_keys_values.narrow(1, shape.hidden, shape.hidden)?,
            &self.value_bias(),
            gradient,
        )?;
        pass_down(Dense::Query, &layer.input, &d_queries, d_rows, true)?;
        pass_down(Dense::KeyValue, &layer.input, &d_keys_values, d_rows, true)
    }
}
