//! Find, refang, unwrap, normalise and judge URLs. Nothing here fetches or resolves one.
//!
//! ```
//! let found = links::find_links("The kit sits at hxxps://Login[.]example[.]co[.]uk/a, as before.");
//! let address = links::Address::read(&found[0].target)?;
//! assert_eq!(address.url(), "https://login.example.co.uk/a");
//! assert_eq!(address.site(), "example.co.uk");
//! assert_eq!(links::defang(address.url()), "hxxps://login[.]example[.]co[.]uk/a");
//! # Ok::<(), links::Invalid>(())
//! ```

mod address;
mod fang;
mod find;
mod host;
mod judgement;
mod wrappers;

pub use address::{Address, Invalid};
pub use fang::{defang, refang};
pub use find::{Indicator, IndicatorKind, Link, find_indicators, find_links};
pub use host::site;
pub use judgement::{Influence, Judgement, Verdict};
