//! The names of products and vendors.

mod identifiers;
mod key;

pub(crate) use identifiers::{Cpe, Purl};
pub(crate) use key::{KINDS, for_each_run, join, key, key_of, vendor_key, words};
