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
mod backup;
mod brief;
mod collect;
mod continuity;
mod deadlines;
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
mod mark;
mod old_source_names;
mod output;
mod plan;
mod privacy;
mod reading;
mod retention;
mod revision;
mod search;
mod search_results;
mod settings;
mod source_changes;
mod store;
mod stories;
mod subscriptions;
mod text;
mod tier;
mod training;
mod trend;
mod upkeep;
mod users;
mod webhook;

pub use affected::Affected;
pub use alert::DestinationStatus;
pub use brief::{Brief, WatchSection};
pub use collect::{Collected, Progress, Selection};
pub use deadlines::Urgency;
pub use decisions::{Decision, Paged, end_date};
pub use desk::Desk;
pub use documents::{LinkMarks, StoredDocument};
pub use error::{Error, Result};
pub use export::{Export, ExportFilter};
pub use exposures::AssetAnswer;
pub use health::{Health, SourceStatus, source_warning};
pub use home::write_private;
pub use inventory::{AssetChange, AssetEdit, InventoryChange, Preview};
pub use mark::{Mark, MarkRecord};
pub use output::OutputFile;
pub use plan::{
    Acceptance, AssetStatus, OwnerWeek, Plan, PlanFilter, PlanReport, PlanSummary, Week, WeeklyReport,
    WorkDetail, WorkFlaw, WorkItem, WorkState,
};
pub use privacy::check_private;
pub use settings::Settings;
pub use source_changes::{AddedSources, ChangedSource};
pub use store::indicators::Reported;
pub use store::models::{ModelStatus, Target};
pub use store::users::User;
pub use stories::{
    Counts, Fact, Since, State, Story, StoryDetail, StoryFilter, Watch, WatchStatus, web_address,
};
pub use subscriptions::{Label, SourceOptions, Subscription};
pub use text::{day, defuse, filled, first_few, minute, owner_key, today};
pub use tier::Tier;
pub use training::{Comparison, Example, Method, ModelRecord, Origin, TrainingReport};
pub use trend::Day;
pub use users::{Account, random_secret};
pub use webhook::WebhookKind;
