//! The names of products and vendors.

pub(crate) mod catalogue;
pub(crate) mod family;
mod identifiers;
mod index;
mod key;
pub(crate) mod known;
mod likeness;
mod old_product;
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
pub(crate) use key::{EDITIONS, KINDS, for_each_run, join, key, key_of, vendor_key, words};
pub use likeness::Likeness;
pub(crate) use old_product::{Form, Product};
pub use spelling::Ordinary;
