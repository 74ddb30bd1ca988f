//! An analyst's desk: collects documents, groups them into stories, and learns from marks. Everything lives in one
//! folder, and every change is one SQLite transaction.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use desk::{AssetEdit, Desk, Mark, Selection, SourceOptions, StoryFilter, Tier};
//!
//! let folder = tempfile::tempdir()?;
//! let note = folder.path().join("note.txt");
//! std::fs::write(&note, "CVE-2024-6387 lets a remote attacker run code in OpenSSH before 9.8.")?;
//!
//! let desk = Desk::create(Some(&folder.path().join("desk")))?;
//! desk.edit_assets(AssetEdit::Add(vec![analyzer::Asset::new("OpenSSH", "9.6")]))?;
//! desk.add_source(note.to_str().unwrap(), None, SourceOptions::default())?;
//! desk.collect(Selection::All, |_| ControlFlow::Continue(()))?;
//!
//! let story = &desk.stories(&StoryFilter::default())?[0];
//! assert_eq!(story.tier, Tier::Ours);
//! desk.mark([Mark::Handled { id: story.id }])?;
//! assert_eq!(desk.counts()?.ours, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod affected;
mod alert;
mod brief;
mod collect;
mod decisions;
mod desk;
mod documents;
mod error;
mod export;
mod exposures;
mod health;
mod home;
mod indicators;
mod inventory;
mod outward;
mod retention;
mod search;
mod settings;
mod store;
mod stories;
mod subscriptions;
mod training;
mod trend;

pub use affected::Affected;
pub use alert::{DestinationStatus, WebhookKind};
pub use brief::Brief;
pub use collect::{Collected, Progress, Selection};
pub use decisions::{LinkMarks, Mark, MarkRecord};
pub use desk::Desk;
pub use documents::StoredDocument;
pub use error::{Error, Result};
pub use export::{Export, ExportFilter};
pub use exposures::AssetAnswer;
pub use health::{Health, SourceStatus, source_warning};
pub use home::write_private;
pub use indicators::Reported;
pub use inventory::{AssetEdit, AssetStatus, InventoryChange};
pub use outward::defuse;
pub use settings::Settings;
pub use stories::{Counts, Fact, State, Story, StoryDetail, StoryFilter, Tier, web_address};
pub use subscriptions::{Label, SourceOptions};
pub use training::{Comparison, Example, Method, ModelRecord, Origin, Standing, Target, TrainingReport};
pub use trend::Day;
