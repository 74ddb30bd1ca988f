//! Serves a desk: the analyst's page and the HTTP API, with collection and alerts on a schedule.
//!
//! ```
//! use server::{Options, Server, Token};
//!
//! let folder = tempfile::tempdir()?;
//! let desk = desk::Desk::create(Some(folder.path()))?;
//! let token = Token::kept_in(desk.home())?;
//! let options = Options { listen: "127.0.0.1:0".parse()?, ..Options::default() };
//! let server = Server::bind(desk, token, options)?;
//! assert_ne!(server.address().port(), 0);
//! // `server.run()` now answers until SIGTERM or Ctrl-C.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod app;
mod background;
mod batch;
mod error;
mod guard;
mod listen;
mod metrics;
mod models;
mod page;
mod scoring;

pub use error::{Error, Result};
pub use guard::Token;
pub use listen::{Options, Server};
