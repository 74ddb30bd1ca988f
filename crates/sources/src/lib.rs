//! Turns files and services into [`Document`]s.
//!
//! ```
//! let feed = "<rss><channel><item><title>Router flaw</title>
//!     <description>A &lt;a href='https://vendor.example/fix'>patch&lt;/a> is out.</description>
//!     </item></channel></rss>";
//! let document = sources::read_bytes("news.rss", feed.into()).next().unwrap()?;
//! assert_eq!(document.text, "Router flaw\nA patch is out.");
//! assert_eq!(document.links[0].url, "https://vendor.example/fix");
//! # Ok::<(), sources::Error>(())
//! ```

mod charset;
mod collect;
mod content;
mod dates;
mod document;
mod error;
mod forum;
mod html;
mod http;
mod mail;
mod memory;
mod read;
mod records;

pub use collect::{Epss, Listing, Options, Page, Progress, STARTER, Source, Starter, name_without_path};
pub use document::{Advisory, AdvisoryFormat, Document, Kind, Link};
pub use error::{Error, Problem, Result};
pub use forum::is_forum_address;
pub use http::{Client, Clock, Network, Reply};
pub use mail::{Attachment, Mail, Mailbox};
pub use read::{Documents, MAX_TEXT_BYTES, read_bytes, read_file, read_upload};
