//! Match: whether what sources claim reaches an asset.

mod answer;
mod branches;
mod document;
mod exposure;
mod finding;
mod installed;
mod matched;
mod prose;
mod ranges;
mod release;
mod sources;
mod verdict;

pub use exposure::{Cited, Exposure, exposures, target};
pub use finding::{Finding, FlawStatus};
pub use verdict::Status;
