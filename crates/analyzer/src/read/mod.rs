//! Read: what a record or a text claims of products and their versions.

mod cve;
mod mention;
pub(crate) mod old_prose;
pub(crate) mod prose;
pub(crate) mod range;
pub(crate) mod record;
pub(crate) mod signals;
pub(crate) mod text;

pub use cve::cve_ids;
pub use mention::{Kind, Mention};
pub use prose::{Events, Model, Passage};
pub use record::Advisory;
