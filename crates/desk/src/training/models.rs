//! The user's own models: which is in use, and the way back.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::store::{Db, Json, Time, Word, now};
use crate::{Desk, Error, Result, TrainingReport};

/// What a model does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// It filters text.
    Filter,
    /// It judges links.
    Url,
}

/// What became of a retrained model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It is in use.
    Active,
    /// A later one has taken its place; a rollback returns to it.
    Superseded,
    /// It was not shown to be as good as the one in use.
    Refused,
    /// It was in use, and was taken back.
    RolledBack,
}

/// One run of `retrain`.
#[derive(Clone, Debug, Serialize)]
pub struct ModelRecord {
    /// Its number.
    pub id: i64,
    /// What it does.
    pub target: Target,
    /// What became of it.
    pub standing: Standing,
    /// When it was trained.
    pub trained: Timestamp,
    /// Its folder, which `--model` takes. That of a refused model is kept only until the next run.
    pub folder: Option<PathBuf>,
    /// Its figures.
    #[serde(flatten)]
    pub report: TrainingReport,
}

impl Desk {
    /// Every retrained model, the latest first. Where none is active, the built-in one is in use.
    pub fn models(&self) -> Result<Vec<ModelRecord>> {
        let sql = "SELECT id, target, standing, trained, report FROM models ORDER BY id DESC";
        self.store.read(|db| {
            db.rows(sql, [], |row| {
                let (id, Word(target), Word(standing), Time(trained), Json(report)) = row.try_into()?;
                let folder = Some(self.folder_of(id))
                    .filter(|folder| standing != Standing::Refused || folder.exists());
                Ok(ModelRecord { id, target, standing, trained, folder, report })
            })
        })
    }

    /// The folder of the retrained model in use; `None` for the built-in one.
    pub fn model_folder(&self, target: Target) -> Result<Option<PathBuf>> {
        Ok(self.store.read(|db| latest(db, target, Standing::Active))?.map(|id| self.folder_of(id)))
    }

    /// Goes back to the model before the active one. Returns its number, or `None` for the built-in model.
    pub fn roll_back(&self, target: Target) -> Result<Option<i64>> {
        self.store.write(|db| {
            let active = latest(db, target, Standing::Active)?;
            let active =
                active.ok_or_else(|| Error::Refused("the built-in model is already in use".into()))?;
            set_standing(db, active, Standing::RolledBack)?;
            let earlier = latest(db, target, Standing::Superseded)?;
            earlier.map(|id| set_standing(db, id, Standing::Active)).transpose()?;
            db.advance_revision()?;
            Ok(earlier)
        })
    }

    fn folder_of(&self, id: i64) -> PathBuf {
        self.home.path("models").join(id.to_string())
    }

    /// The number and folder of the next model. Only the holder of the retraining lock may ask.
    pub(crate) fn next_model(&self) -> Result<(i64, PathBuf)> {
        let id = self.store.read(|db| db.value("SELECT max(id) FROM models", []))?.unwrap_or(0) + 1;
        Ok((id, self.folder_of(id)))
    }

    /// Until this is stored, nothing refers to the model's folder, so a crash leaves the old model in use.
    pub(crate) fn record_model(&self, id: i64, target: Target, report: &TrainingReport) -> Result<()> {
        self.store.write(|db| {
            let standing = if report.promoted { Standing::Active } else { Standing::Refused };
            if report.promoted {
                latest(db, target, Standing::Active)?
                    .map(|id| set_standing(db, id, Standing::Superseded))
                    .transpose()?;
                db.advance_revision()?;
            }
            let values = (id, Word(target), Word(standing), now(), Json(report));
            db.run("INSERT INTO models VALUES (?, ?, ?, ?, ?)", values).map(drop)
        })
    }
}

fn latest(db: Db, target: Target, standing: Standing) -> Result<Option<i64>> {
    db.value("SELECT max(id) FROM models WHERE target = ? AND standing = ?", (Word(target), Word(standing)))
}

fn set_standing(db: Db, id: i64, standing: Standing) -> Result<usize> {
    db.run("UPDATE models SET standing = ? WHERE id = ?", (Word(standing), id))
}
