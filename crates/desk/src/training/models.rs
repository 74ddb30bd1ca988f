//! The user's own models: what became of each, and the way back.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::store::models::{self, ModelStatus, Row, Target};
use crate::{Desk, Error, Result, TrainingReport};

/// One run of `retrain`.
#[derive(Clone, Debug, Serialize)]
pub struct ModelRecord {
    /// Its number.
    pub id: i64,
    /// What it does.
    pub target: Target,
    /// What became of it.
    #[serde(rename = "standing")]
    pub status: ModelStatus,
    /// When it was trained.
    pub trained: Timestamp,
    /// Its folder, which `--model` takes. That of a refused model is kept only until the next run.
    pub folder: Option<PathBuf>,
    /// Its figures.
    #[serde(flatten)]
    pub report: TrainingReport,
}

impl ModelRecord {
    /// Whether its training put it in use, and why, in a sentence.
    pub fn outcome(&self) -> String {
        let fate = if self.report.promoted { "is now in use" } else { "is not used" };
        format!("Model {} {fate}: {}.", self.id, self.report.reason)
    }
}

impl Desk {
    /// Every retrained model, the latest first. Where none is active, the built-in one is in use.
    pub fn models(&self) -> Result<Vec<ModelRecord>> {
        let record = |Row { id, target, status, trained, report }| {
            let folder = Some(self.folder_of_model(id))
                .filter(|folder| status != ModelStatus::Refused || folder.exists());
            ModelRecord { id, target, status, trained, folder, report }
        };
        Ok(self.store.read(models::all)?.into_iter().map(record).collect())
    }

    /// Goes back to the model before the active one. Returns its number, or `None` for the built-in model. If `seen`
    /// is given, that must be the number of the active one.
    pub fn roll_back(&self, target: Target, seen: Option<i64>) -> Result<Option<i64>> {
        self.store.write(|db| {
            let active = models::latest(db, target, ModelStatus::Active)?;
            if seen.is_some() && seen != active {
                let in_use = active.map_or_else(|| "the built-in model".into(), |id| format!("model {id}"));
                return Err(Error::Changed(format!("{in_use} is now in use")));
            }
            let active =
                active.ok_or_else(|| Error::Refused("the built-in model is already in use".into()))?;
            models::set_status(db, active, ModelStatus::RolledBack)?;
            let earlier = models::latest(db, target, ModelStatus::Superseded)?;
            earlier.map(|id| models::set_status(db, id, ModelStatus::Active)).transpose()?;
            db.advance_revision()?;
            Ok(earlier)
        })
    }

    /// The number and folder of the next model. Only the holder of the retraining lock may ask.
    pub(super) fn next_model(&self) -> Result<(i64, PathBuf)> {
        let id = self.store.read(models::next_id)?;
        Ok((id, self.folder_of_model(id)))
    }

    /// Until this is stored, nothing refers to the model's folder, so a crash leaves the old model in use.
    pub(super) fn record_model(&self, id: i64, target: Target, report: &TrainingReport) -> Result<()> {
        self.store.write(|db| {
            if !report.promoted {
                return models::insert(db, id, target, ModelStatus::Refused, report);
            }
            if let Some(active) = models::latest(db, target, ModelStatus::Active)? {
                models::set_status(db, active, ModelStatus::Superseded)?;
            }
            db.advance_revision()?;
            models::insert(db, id, target, ModelStatus::Active, report)
        })
    }
}
