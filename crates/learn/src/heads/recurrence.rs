//! The fused LSTM as a candle operation.

use std::ops::Range;
use std::sync::OnceLock;

use candle_core::{CpuStorage, CustomOp3, Layout, Result, Shape, Tensor};
use kernels::{Isa, Lstm};

use super::ops::{flat, values};
use crate::weights::leaf;

/// Each sequence's last hidden state. `gates` holds each token's contribution to the four gates.
pub(super) fn final_state(
    gates: &Tensor,
    bias: &Tensor,
    recurrent: &Tensor,
    sequences: &[Range<usize>],
    reversed: bool,
) -> Result<Tensor> {
    gates.apply_op3(
        bias,
        recurrent,
        Recurrence { sequences: sequences.to_vec(), reversed, run: OnceLock::new() },
    )
}

struct Recurrence {
    sequences: Vec<Range<usize>>,
    reversed: bool,
    run: OnceLock<Lstm>,
}

impl CustomOp3 for Recurrence {
    fn name(&self) -> &'static str {
        "lstm"
    }

    fn cpu_fwd(
        &self,
        gates: &CpuStorage,
        gate_layout: &Layout,
        bias: &CpuStorage,
        bias_layout: &Layout,
        recurrent: &CpuStorage,
        recurrent_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let (gates, bias) = (values(gates, gate_layout)?, values(bias, bias_layout)?);
        let recurrent = values(recurrent, recurrent_layout)?;
        let run = Lstm::forward(Isa::current(), gates, bias, recurrent, &self.sequences, self.reversed);
        let states = self.run.get_or_init(|| run).final_states();
        Ok((CpuStorage::F32(states), (self.sequences.len(), bias.len() / 4).into()))
    }

    fn bwd(
        &self,
        gates: &Tensor,
        _: &Tensor,
        recurrent: &Tensor,
        _: &Tensor,
        d_output: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let run = self.run.get().expect("the forward pass came first");
        let gradients = run.backward(&flat(recurrent)?, &flat(d_output)?);
        Ok((
            Some(leaf(gradients.gates, gates.dims(), false)?),
            Some(leaf(gradients.bias, &gates.dims()[1..], false)?),
            Some(leaf(gradients.recurrent, recurrent.dims(), false)?),
        ))
    }
}
