//! Find, refang, unwrap, normalise and judge URLs. Nothing here fetches or resolves one.
//!
//! ```
//! let found = links::find_links("The kit sits at hxxps://Login[.]example[.]co[.]uk/a, as before.");
//! let address = links::Address::read(&found[0].target)?;
//! assert_eq!(address.url(), "https://login.example.co.uk/a");
//! assert_eq!(address.site(), "example.co.uk");
//! assert_eq!(links::defang(address.url()), "hxxps://login[.]example[.]co[.]uk/a");
//!
//! let judge = links::Judge::built_in()?;
//! let results = judge.judge(&["https://paypal.com.billing.example.net/login".into()]);
//! assert!(results[0].verdict >= links::Verdict::Suspicious);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The hidden modules are public for `tools/`, which prepares the lists and the model's data.
mod address;
#[doc(hidden)]
pub mod catalogue;
mod error;
#[doc(hidden)]
pub mod established;
mod fang;
mod find;
#[doc(hidden)]
pub mod host;
mod judge;
mod judgement;
pub mod squid;
mod sweep;
mod tracking;
#[doc(hidden)]
pub mod words;
mod wrappers;

pub use address::{Address, Invalid, as_judged};
pub use error::{Error, Result};
pub use fang::{defang, refang};
pub use find::{INVISIBLE, Indicator, IndicatorKind, Link, find_indicators, find_links};
pub use host::site;
pub use judge::{Assessment, BrandClaim, Extras, Judge, List, Trust, imitates, name_words};
pub use judgement::{Influence, Judgement, Verdict};
pub use sweep::{Basis, LineCounts, Site, Sweep};

/// The built-in URL model, whose tasks are `phishing`, `ad` and `topic`.
pub static BUILT_IN: learn::Files = learn::embed_model!("../../../models/url");
