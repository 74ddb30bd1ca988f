//! The names of products and vendors.

mod identifiers;
mod key;
pub(crate) mod known;
mod product;

pub(crate) use identifiers::{Cpe, Purl};
pub(crate) use key::{EDITIONS, KINDS, for_each_run, join, key, key_of, vendor_key, words};
pub(crate) use product::{Form, Product};
