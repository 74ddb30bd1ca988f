//! The patch plan by owner, and the weekly report.

use askama::Template;
use axum::extract::Query;
use axum::http::header;
use axum::response::IntoResponse;
use desk::{Plan, PlanFilter, WeeklyReport};
use serde::Deserialize;
use tables::{Format, Writer};

use super::pager::{Pager, Paging};
use super::{Page, Visit, render, show};
use crate::app::Shared;
use crate::error::{Failure, HttpResult};

/// For each asset, in the Markdown for a ticket.
const FLAWS_IN_A_TICKET: u32 = 10;
const SHOWN_IN_REPORT: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Filters {
    /// Empty for everyone's work, and a space for the work that has no owner.
    owner: String,
    all: bool,
}

impl Filters {
    fn owner(&self) -> Option<&str> {
        Some(&self.owner).filter(|owner| !owner.is_empty()).map(|owner| owner.trim())
    }

    fn for_desk(&self) -> PlanFilter {
        PlanFilter { owner: self.owner().map(str::to_owned), all: self.all, ..PlanFilter::default() }
    }
}

#[derive(Template)]
#[template(path = "plan.html")]
struct PlanPage {
    visit: Visit,
    filters: Filters,
    plan: Plan,
    pager: Pager,
}

pub(super) async fn show(
    app: Shared,
    visit: Visit,
    paging: Paging<100>,
    Query(filters): Query<Filters>,
) -> Page {
    app.blocking(move |app| {
        let filter =
            PlanFilter { offset: paging.offset(), limit: Some(paging.limit()), ..filters.for_desk() };
        let plan = app.desk.plan(&filter)?;
        render(&PlanPage { pager: paging.pager(&visit, plan.total), visit, filters, plan })
    })
    .await
}

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage {
    visit: Visit,
    report: WeeklyReport,
}

pub(super) async fn report(app: Shared, visit: Visit) -> Page {
    app.blocking(|app| render(&ReportPage { visit, report: app.desk.weekly_report(None)? })).await
}

pub(super) async fn csv(app: Shared, Query(filters): Query<Filters>) -> HttpResult<impl IntoResponse> {
    let plan = app.blocking(move |app| Ok(app.desk.plan(&filters.for_desk())?)).await?;
    let mut writer = Writer::new(Vec::new(), Format::Csv);
    writer.write(&plan.items).map_err(Failure::internal)?;
    Ok(download("text/csv; charset=utf-8", writer.into_inner()))
}

pub(super) async fn markdown(app: Shared, Query(filters): Query<Filters>) -> HttpResult<impl IntoResponse> {
    let text = app.blocking(move |app| {
        let plan = app.desk.plan(&filters.for_desk())?;
        Ok(app.desk.plan_report(&plan, FLAWS_IN_A_TICKET)?.markdown())
    });
    Ok(download("text/markdown; charset=utf-8", text.await?.into()))
}

pub(super) async fn report_to_send(app: Shared) -> HttpResult<impl IntoResponse> {
    let page = app.blocking(|app| Ok(app.desk.weekly_report(None)?.html())).await?;
    Ok(download("text/html; charset=utf-8", page.into()))
}

fn download(media_type: &'static str, content: Vec<u8>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, "attachment")], content)
}
