//! Stories: one for each event, in the order in which to read them.
//!
//! `similar` and `pair` compare texts, `cluster` divides them into events and `grouping` stores the division. `describe` tells
//! a story from its documents, and `refresh` adds what it means for the assets and what the marks make of it.

mod announce;
mod catch_up;
mod cluster;
mod describe;
mod facts;
mod grouping;
mod list;
mod pair;
mod refresh;
mod similar;
mod standing;
mod story;
mod terms;
mod update;
mod watch;

pub(crate) use describe::describe;
pub use describe::web_address;
pub use facts::Fact;
pub(crate) use facts::{exposed, facts};
pub use list::{Counts, Since, StoryDetail, StoryFilter};
pub(crate) use list::{documents, read, read_all, resolve};
pub(crate) use refresh::LIKELY_EXPLOITED;
pub use story::{State, Story};
pub(crate) use update::update;
pub use watch::{Watch, WatchStatus};

pub(crate) use crate::store::stories::of_flaw;
