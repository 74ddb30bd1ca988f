//! The Analyzer: which of our products and versions does a text or an advisory concern?
//!
//! ```
//! use analyzer::{Analyzer, Asset, Inventory, Source, Status};
//!
//! let analyzer = Analyzer::new(Inventory::new(vec![Asset::new("GLPI", "9.5.7"), Asset::new("GLPI", "10.0.18")]));
//! let analysis = analyzer.analyze(&Source::new("SQL injection in GLPI before 9.5.8 (CVE-2022-31061)."));
//!
//! assert_eq!(analysis.cves, ["CVE-2022-31061"]);
//! let [old, new] = &analysis.assets[..] else { panic!() };
//! assert_eq!((old.status, old.fixed.as_deref()), (Status::Affected, Some("9.5.8")));
//! assert_eq!(new.status, Status::NotAffected);
//! ```

mod analyzer;
mod claim;
mod error;
mod identify;
mod json;
mod matching;
mod priority;
mod read;
mod version;

pub use analyzer::*;
pub use claim::*;
pub use error::Error;
pub use identify::*;
pub use matching::*;
pub use priority::{Level, Priority};
pub use read::*;
pub use version::{Numbering, Scheme, Version};
