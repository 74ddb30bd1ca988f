//! The endpoints that read the patch plan.

use axum::extract::{Path, Query};
use desk::{Plan, PlanFilter, WeeklyReport, WorkDetail};
use schemars::JsonSchema;
use serde::Deserialize;

use super::paging::{Paging, within_limit};
use super::{Reply, reply};
use crate::app::Shared;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PlanQuery {
    /// Only the work of this owner or assignee. Empty for the work that has none.
    owner: Option<String>,
    /// Also the assets with only open questions, and the accepted risks.
    all: bool,
    /// Lines to skip.
    offset: u32,
    /// Lines to return: by default, all.
    limit: Option<u32>,
}

pub(super) async fn list(
    app: Shared,
    Query(PlanQuery { owner, all, offset, limit }): Query<PlanQuery>,
) -> Reply<Plan> {
    reply(app, move |app| Ok(app.desk.plan(&PlanFilter { owner, asset: None, all, offset, limit })?)).await
}

pub(super) async fn work(
    app: Shared,
    Path(asset): Path<i64>,
    Query(paging): Query<Paging>,
) -> Reply<WorkDetail> {
    reply(app, move |app| Ok(app.desk.work(asset, paging.offset, within_limit(paging.limit)?)?)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReportQuery {
    /// Only the work of this owner or assignee.
    owner: Option<String>,
}

pub(super) async fn report(app: Shared, Query(query): Query<ReportQuery>) -> Reply<WeeklyReport> {
    reply(app, move |app| Ok(app.desk.weekly_report(query.owner.as_deref())?)).await
}
