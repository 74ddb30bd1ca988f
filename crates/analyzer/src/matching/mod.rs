//! Match: whether what sources claim reaches an asset.

pub(crate) mod branches;
pub(crate) mod exposure;
pub(crate) mod finding;

pub use finding::{Consensus, Finding, Status};
