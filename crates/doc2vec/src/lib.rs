//! Paragraph vectors (Le and Mikolov, 2014) and two filters built on them: the nearest-document filter, which
//! needs no negative examples, and logistic regression.
//!
//! ```
//! use doc2vec::{Corpus, Example, Model, Settings};
//!
//! let reports = [
//!     "The ransomware gang exploited an unpatched VPN gateway, stole credentials and encrypted servers",
//!     "Phishing mail delivered a malware loader that stole browser passwords and session cookies",
//! ];
//! let mut corpus = Corpus::new(7);
//! corpus.extend(&reports.map(Example::unlabelled));
//! let settings = Settings::for_corpus(&corpus);
//! let model = Model::train(corpus, settings, |_share_done| {})?;
//!
//! let judged = model.judge(&["Ransomware encrypted their servers", "qqzx"]);
//! assert!(judged[0].as_ref().unwrap().nearest[0].excerpt.starts_with("The ransomware gang"));
//! assert!(judged[1].is_none(), "a text with no known word gets no vector");
//! # Ok::<(), doc2vec::Error>(())
//! ```

mod calibrate;
mod corpus;
mod curve;
mod error;
mod index;
mod logistic;
mod model;
mod network;
mod noise;
mod rows;
mod settings;
mod store;
mod tokens;
mod train;
mod vocabulary;

pub use corpus::{Corpus, Example, Skipped};
pub use curve::{Point, best_threshold, threshold_curve};
pub use error::{Error, Result};
pub use model::{Judgement, Model, Neighbour};
pub use settings::{Mode, Scorer, Settings};
pub use tokens::tokenize;
