//! Match: whether what sources claim reaches an asset.

mod answer;
mod branches;
mod exposure;
mod finding;
mod installed;
mod ranges;
mod release;
mod sources;
mod verdict;

pub use exposure::{Cited, Exposure, exposures, target};
pub use finding::{Consensus, Finding, FlawStatus};
pub use verdict::Status;
