//! What every request shares.

use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::{Extension, Router, middleware};
use desk::{Account, AssetEdit, Decision, Desk, InventoryChange, Mark, MarkRecord};
use learn::Device;

use crate::background::Background;
use crate::error::{Failure, HttpResult};
use crate::guard::{self, Accounts, Guard};
use crate::metrics::Metrics;
use crate::models::Models;
use crate::page::{Notices, Uploads};
use crate::scoring::Batchers;
use crate::{Options, Result, Token, api, page};

pub(crate) struct App {
    pub desk: Desk,
    pub options: Options,
    pub guard: Guard,
    pub models: Arc<Models>,
    pub batchers: Batchers,
    pub background: Background,
    pub metrics: Metrics,
    pub notices: Notices,
    pub uploads: Uploads,
}

pub(crate) type Shared = State<Arc<App>>;
/// Who sends a request, as the guard has found.
pub(crate) type Sender = Extension<Account>;

impl App {
    pub fn new(desk: Desk, token: Token, options: Options) -> Result<Self> {
        let (models, metrics) = (Arc::new(Models::open(&desk)?), Metrics::new());
        Ok(Self {
            guard: Guard::new(Accounts::new(token, desk.home()), &options),
            batchers: Batchers::start(&models, &metrics)?,
            background: Background::default(),
            notices: Notices::default(),
            uploads: Uploads::default(),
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
        work: impl FnOnce(&Self) -> HttpResult<T> + Send + 'static,
    ) -> HttpResult<T> {
        let app = self.clone();
        let guarded = move || Device::guard(|| work(&app)).map_err(Failure::internal)?;
        tokio::task::spawn_blocking(guarded).await.map_err(Failure::internal)?
    }

    /// Makes the next request see a change to the desk. If that fails, the scheduled refresh reports it.
    pub fn refresh_models(&self) {
        let _ = self.models.refresh(&self.desk);
    }

    pub fn mark(&self, author: &Account, decisions: Vec<Decision>) -> HttpResult<Vec<MarkRecord>> {
        let signed = |decision| Decision { author: Some(author.name().to_owned()), ..decision };
        let records = self.desk.mark(decisions.into_iter().map(signed))?;
        self.follow_marks(&records);
        Ok(records)
    }

    pub fn undo(&self, number: i64) -> HttpResult<MarkRecord> {
        let record = self.desk.undo(Some(number))?;
        self.follow_marks(std::slice::from_ref(&record));
        Ok(record)
    }

    fn follow_marks(&self, records: &[MarkRecord]) {
        if records.iter().any(|record| matches!(record.mark, Mark::Link { .. })) {
            self.refresh_models();
        }
    }

    /// `seen` is the revision of the preview or of the asset that the author had before them.
    pub fn edit_assets(
        &self,
        author: &Account,
        edit: AssetEdit,
        seen: Option<&str>,
    ) -> HttpResult<InventoryChange> {
        let change = self.desk.edit_assets_as(edit, Some(author.name()), seen)?;
        self.refresh_models();
        self.background.send_alerts_now();
        Ok(change)
    }
}

/// Nothing that this crate locks is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
