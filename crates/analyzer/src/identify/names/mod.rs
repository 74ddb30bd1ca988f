//! The names of products and vendors.

mod by_family;
mod by_spelling;
pub(crate) mod catalogue;
pub(crate) mod family;
pub(crate) mod guess;
mod identifiers;
mod index;
mod likeness;
mod name;
mod overlap;
pub(crate) mod package;
pub(crate) mod product;
pub(crate) mod qualifier;
mod resolve;
pub(crate) mod spelling;
pub(crate) mod table;
pub(crate) mod vendor;
pub(crate) mod windows;

pub(crate) use identifiers::{Cpe, Purl, source_package};
pub use index::{NameIndex, NameMatch};
pub use likeness::Likeness;
pub use spelling::Ordinary;
