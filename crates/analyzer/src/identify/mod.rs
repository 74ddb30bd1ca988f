//! Identify: which known products an inventory's rows are. It knows nothing of documents.

pub(crate) mod asset;
mod banner;
mod claimed;
pub(crate) mod distribution;
mod identity;
mod import;
mod installed;
mod inventory;
mod lifecycle;
pub(crate) mod names;
mod nearest;
mod numbering;
mod row;
mod summary;
mod title;

pub use asset::{Asset, Criticality};
pub use identity::{IDENTIFY_VERSION, Identity, identify};
pub use import::{ColumnChoice, Import, Problem};
pub use inventory::Inventory;
pub use lifecycle::EndOfLife;
pub use names::{Likeness, NameIndex, NameMatch, Ordinary};
pub use nearest::nearest;
pub use summary::{Ended, Summary, Unrecognised};
