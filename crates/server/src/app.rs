//! What every request shares.

use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::{Router, middleware};
use desk::{AssetEdit, Desk, InventoryChange, Mark, MarkRecord};

use crate::chores::Chores;
use crate::error::{Answer, Failure};
use crate::guard::{self, Guard};
use crate::metrics::Metrics;
use crate::models::Models;
use crate::page::Notices;
use crate::scoring::Lanes;
use crate::{Options, Result, Token, api, page};

pub(crate) struct App {
    pub desk: Desk,
    pub options: Options,
    pub guard: Guard,
    pub models: Arc<Models>,
    pub lanes: Lanes,
    pub chores: Chores,
    pub metrics: Metrics,
    pub notices: Notices,
}

pub(crate) type Shared = State<Arc<App>>;

impl App {
    pub fn new(desk: Desk, token: Token, options: Options) -> Result<Self> {
        let (models, metrics) = (Arc::new(Models::open(&desk)?), Metrics::new());
        Ok(Self {
            guard: Guard::new(token, &options),
            lanes: Lanes::start(&models, &metrics)?,
            chores: Chores::default(),
            notices: Notices::default(),
            desk,
            options,
            models,
            metrics,
        })
    }

    pub fn router(self: &Arc<Self>) -> Router {
        (api::routes().merge(page::routes()))
            .fallback(async || Failure::new(StatusCode::NOT_FOUND, "there is nothing at this address"))
            .layer(DefaultBodyLimit::disable())
            .layer(middleware::from_fn_with_state(self.clone(), guard::admit))
            .with_state(self.clone())
    }

    pub fn log(&self, line: impl Display) {
        (self.options.log)(&line.to_string());
    }

    /// Runs work that waits, as all of the desk's does, off the threads that serve connections.
    pub async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let app = self.clone();
        tokio::task::spawn_blocking(move || work(&app)).await.map_err(Failure::internal)?
    }

    /// Makes the next request see a change to the desk. If that fails, the scheduled refresh reports it.
    pub fn refresh_models(&self) {
        let _ = self.models.refresh(&self.desk);
    }

    pub fn mark(&self, marks: Vec<Mark>) -> Answer<Vec<MarkRecord>> {
        let records = self.desk.mark(marks)?;
        self.follow_marks(&records);
        Ok(records)
    }

    pub fn undo(&self, number: i64) -> Answer<MarkRecord> {
        let record = self.desk.undo(Some(number))?;
        self.follow_marks(std::slice::from_ref(&record));
        Ok(record)
    }

    fn follow_marks(&self, records: &[MarkRecord]) {
        if records.iter().any(|record| matches!(record.mark, Mark::Link { .. })) {
            self.refresh_models();
        }
    }

    pub fn edit_assets(&self, edit: AssetEdit) -> Answer<InventoryChange> {
        let change = self.desk.edit_assets(edit)?;
        self.refresh_models();
        self.chores.send_alerts_now();
        Ok(change)
    }
}

/// Nothing that this crate locks is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
