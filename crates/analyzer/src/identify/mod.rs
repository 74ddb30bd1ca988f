//! Identify: which known products an inventory's rows are. It knows nothing of documents.

pub(crate) mod asset;
mod inventory;
pub(crate) mod names;

pub use asset::Asset;
pub use inventory::{Import, Inventory, Problem};
