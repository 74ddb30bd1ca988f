//! Turns files and services into [`Document`]s.

mod document;

pub use document::{Advisory, AdvisoryFormat, Document, Kind, Link};
