//! The Analyzer: which of our products and versions does a text or an advisory concern?
//!
//! ```
//! use assets::{Analyzer, Asset, Inventory, Source, Status};
//!
//! let analyzer = Analyzer::new(Inventory::new(vec![Asset::new("GLPI", "9.5.7"), Asset::new("GLPI", "10.0.18")]));
//! let analysis = analyzer.analyze(&Source::new("SQL injection in GLPI before 9.5.8 (CVE-2022-31061)."));
//!
//! assert_eq!(analysis.cves, ["CVE-2022-31061"]);
//! let [old, new] = &analysis.assets[..] else { panic!() };
//! assert_eq!((old.status, old.fixed.as_deref()), (Status::Affected, Some("9.5.8")));
//! assert_eq!(new.status, Status::NotAffected);
//! ```

mod advisory;
mod analyzer;
mod asset;
mod cve;
mod error;
mod examples;
mod exposure;
mod finding;
mod inventory;
mod json;
mod mention;
mod names;
mod priority;
mod prose;
mod range;
mod signals;
mod text;
mod version;

pub use advisory::Advisory;
pub use analyzer::{Analysis, Analyzer, Source};
pub use asset::Asset;
pub use cve::cve_ids;
pub use error::Error;
pub use examples::{Example, SpanData};
pub use finding::{Consensus, Finding, Status};
pub use inventory::{Import, Inventory, Problem};
pub use mention::{Kind, Mention};
pub use priority::{Level, Priority};
pub use version::{Scheme, Version};
