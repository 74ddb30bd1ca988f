//! Inventories, product mentions, versions, advisories and exposure.
#![allow(dead_code, unused_imports)]

mod error;
mod examples;
mod mention;
mod names;
mod range;
mod text;
mod version;

pub use error::Error;
pub use examples::{Example, SpanData};
pub use mention::{Kind, Mention};
pub use version::{Scheme, Version};
