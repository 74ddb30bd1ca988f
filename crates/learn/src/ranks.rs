//! The processes that `mpirun` starts to train one model together.

use std::sync::OnceLock;

#[cfg(feature = "mpi")]
use mpi::{collective::SystemOperation, topology::SimpleCommunicator, traits::*};

use crate::{Error, Result};

static JOINED: OnceLock<Ranks> = OnceLock::new();
/// MPI counts a message's values in 32 bits.
#[cfg(feature = "mpi")]
const MESSAGE_VALUES: usize = 1 << 28;

/// This process's place in a job. A process that has joined none is the only rank of its own.
#[derive(Clone, Copy, Debug)]
pub struct Ranks {
    pub(crate) own: usize,
    pub(crate) count: usize,
}

fn from_launcher(name: &str) -> Option<usize> {
    std::env::var(format!("OMPI_COMM_WORLD_{name}")).ok()?.parse().ok()
}

#[cfg(feature = "cuda")]
pub(crate) fn place_on_machine() -> usize {
    from_launcher("LOCAL_RANK").unwrap_or(0)
}

impl Ranks {
    /// Runs `work`, which trains on this thread, together with the other processes of `mpirun`, if there are any.
    ///
    /// After an error the process should exit: that is what makes `mpirun` stop the others.
    pub fn together<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if from_launcher("SIZE").is_none_or(|count| count == 1) {
            return work();
        }
        #[cfg(feature = "mpi")]
        if let Some((universe, _)) = mpi::initialize_with_threading(mpi::Threading::Funneled) {
            // Dropping it waits for every rank, and the others may be waiting for one that has failed.
            let universe = std::mem::ManuallyDrop::new(universe);
            let world = universe.world();
            JOINED.get_or_init(|| Self { own: world.rank() as usize, count: world.size() as usize });
            let result = work()?;
            drop(std::mem::ManuallyDrop::into_inner(universe));
            return Ok(result);
        }
        Err(Error::Settings("this build cannot train under mpirun; build it with `--features mpi`".into())
            .into())
    }

    /// The job that this process is part of.
    pub fn current() -> Self {
        JOINED.get().copied().unwrap_or(Self { own: 0, count: 1 })
    }

    /// Whether this is the one rank that reports, and writes checkpoints and the model.
    pub fn leads(self) -> bool {
        self.own == 0
    }

    /// A number for this rank's part of a step, for seeding.
    pub(crate) fn part_of(self, step: usize) -> usize {
        step * self.count + self.own
    }

    /// Replaces each value by its sum over the ranks.
    #[cfg_attr(not(feature = "mpi"), allow(unused_variables, reason = "one rank's sum is its own"))]
    pub(crate) fn sum(self, values: &mut [f32]) {
        #[cfg(feature = "mpi")]
        if self.count > 1 {
            for part in values.chunks_mut(MESSAGE_VALUES) {
                SimpleCommunicator::world().all_reduce_into(&part.to_vec()[..], part, SystemOperation::sum());
            }
        }
    }

    pub(crate) fn total(self, mut value: f32) -> f32 {
        self.sum(std::slice::from_mut(&mut value));
        value
    }

    /// The leader's bytes, on every rank.
    #[cfg_attr(not(feature = "mpi"), allow(unused_mut, reason = "one rank is its own leader"))]
    pub(crate) fn leaders(self, mut bytes: Vec<u8>) -> Vec<u8> {
        #[cfg(feature = "mpi")]
        if self.count > 1 {
            let (world, mut length) = (SimpleCommunicator::world(), bytes.len() as u64);
            world.process_at_rank(0).broadcast_into(&mut length);
            bytes.resize(length as usize, 0);
            bytes.chunks_mut(MESSAGE_VALUES).for_each(|part| world.process_at_rank(0).broadcast_into(part));
        }
        bytes
    }
}
