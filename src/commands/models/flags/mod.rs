//! The flags of the jobs on models. Each group becomes the plain settings of the same name, which check themselves.

mod eval;
mod pretrain;
mod shared;
mod train;

pub use self::eval::Eval;
pub use self::pretrain::Pretrain;
pub use self::train::{Distill, Train};
