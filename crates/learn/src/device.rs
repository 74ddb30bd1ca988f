//! Where encoders run. Like the number of threads, this is chosen once for the process.

use serde::{Deserialize, Serialize};
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use crate::{Error, Result};

static GPU: OnceLock<(Device, candle_core::Device)> = OnceLock::new();

/// A kind of processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Device {
    /// This machine's cores.
    Cpu,
    /// An NVIDIA GPU, Ampere or later, in a build with the feature `cuda`.
    Cuda,
    /// The GPUs' plain path, slowly, on the CPU: tests need no GPU to run it.
    Reference,
}

impl Device {
    /// Runs every model that is opened or trained from now on here. Under `mpirun`, the ranks of a machine
    /// take its GPUs in turn.
    pub fn choose(self) -> Result<()> {
        if Self::chosen() == self {
            return Ok(());
        }
        if Self::chosen() != Self::Cpu {
            return Err(Error::Settings("a process can choose its GPU only once".into()));
        }
        let opened = match self {
            #[cfg(feature = "cuda")]
            Self::Cuda => kernels::cuda::open(crate::ranks::place_on_machine()),
            #[cfg(not(feature = "cuda"))]
            Self::Cuda => {
                return Err(Error::Settings(
                    "this build cannot use cuda; build it with `--features cuda`".into(),
                ));
            }
            Self::Cpu | Self::Reference => candle_core::Result::Ok(candle_core::Device::Cpu),
        };
        let opened = opened.map_err(|cause| Error::Settings(format!("no GPU can be used: {cause}")))?;
        GPU.get_or_init(|| (self, opened));
        Ok(())
    }

    /// The device in use.
    pub fn chosen() -> Self {
        GPU.get().map_or(Self::Cpu, |(device, _)| *device)
    }

    /// Runs work that scores, and gives a failure of the GPU in it as an error. A model's sizes are checked when it is
    /// opened, so scoring cannot fail otherwise, and returns no `Result` through the crates between.
    pub fn guard<T>(work: impl FnOnce() -> T) -> Result<T> {
        panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast::<Error>() {
            Ok(error) => *error,
            Err(other) => panic::resume_unwind(other),
        })
    }

    pub(crate) fn gpu() -> Option<&'static candle_core::Device> {
        GPU.get().map(|(_, gpu)| gpu)
    }
}

/// Leaves the scoring under way, on whichever thread, for the nearest [`Device::guard`]. Nothing is printed.
pub(crate) fn fail(cause: candle_core::Error) -> ! {
    panic::resume_unwind(Box::new(Error::Gpu(cause)))
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;

    #[test]
    fn a_failure_on_a_worker_thread_reaches_the_guard_as_an_error() {
        let out_of_memory = || candle_core::Error::Msg("out of memory".into());
        let outcome = Device::guard(|| (0..8).into_par_iter().for_each(|_| fail(out_of_memory())));
        assert!(outcome.unwrap_err().to_string().starts_with("the GPU failed while scoring: out of memory"));
    }
}
