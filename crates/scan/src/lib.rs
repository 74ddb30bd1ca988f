//! Tells whether a document is about security, which of your products it concerns, and which of its links are
//! dangerous. Nothing here keeps state or touches the network.
//!
//! ```
//! use sources::Document;
//!
//! let scanner = scan::Config::default().scanner()?;
//! let text = "CVE-2024-6387 lets a remote attacker run code in OpenSSH before 9.8. See https://www.openssh.com/";
//! let result = &scanner.scan(&[Document::from_text(text)])[0];
//! assert!(result.relevance.relevant);
//! assert_eq!(result.cves, ["CVE-2024-6387"]);
//! assert_eq!(result.links[0].site.as_deref(), Some("openssh.com"));
//! # Ok::<(), scan::Error>(())
//! ```

mod bert;
mod config;
mod document_links;
mod error;
mod filter;
mod heads;
mod legible;
mod linked;
mod mail;
mod relevance;
mod result;
mod scanner;
mod skim;
mod tagger;

pub use bert::SECURITY;
pub use config::Config;
pub use doc2vec::Neighbour;
pub use error::{Error, Result};
pub use filter::{BUILT_IN, Filter};
pub use legible::why_undecided;
pub use mail::{Authentication, LURE_WEIGHTS, MailJudgement};
pub use relevance::Relevance;
pub use result::{InFile, Scan};
pub use scanner::{KEPT_FOR_AN_ASSET, Scanner};
