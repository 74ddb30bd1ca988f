//! Making marks, taking them back, and their history.

use askama::Template;
use axum::Form;
use axum::response::Redirect;
use desk::{Mark, MarkRecord};
use serde::Deserialize;
use serde_json::json;

use super::{Notice, Page, Visit, render, show};
use crate::app::Shared;
use crate::error::{Answer, Failure};

const SHOWN_MARKS: u32 = 200;

#[derive(Template)]
#[template(path = "marks.html")]
struct History {
    visit: Visit,
    marks: Vec<MarkRecord>,
}

/// The page of what a mark was made on, unless that is a link.
fn address(mark: &Mark) -> Option<String> {
    match mark {
        Mark::Confirmed { id } | Mark::NotSecurity { id } => Some(format!("/documents/{id}")),
        Mark::NotOurs { id } | Mark::Handled { id } | Mark::Duplicate { id, .. } => {
            Some(format!("/stories/{id}"))
        }
        mark => mark.asset().map(|asset| format!("/assets/{asset}")),
    }
}

pub(super) async fn list(app: Shared, visit: Visit) -> Page {
    app.blocking(|app| render(&History { visit, marks: app.desk.marks(SHOWN_MARKS)? })).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Marking {
    kind: Option<String>,
    id: Option<i64>,
    of: Option<i64>,
    url: Option<String>,
    verdict: Option<String>,
    back: String,
}

pub(super) async fn mark(app: Shared, Form(form): Form<Marking>) -> Answer<Redirect> {
    let Marking { kind, id, of, url, verdict, back } = form;
    // A form's values are all text, so `Mark`, which is told apart by its `kind`, cannot read one itself.
    let fields = json!({"kind": kind, "id": id, "of": of, "url": url, "verdict": verdict});
    let mark = serde_json::from_value(fields).map_err(Failure::refused)?;
    let record = app.blocking(|app| app.mark(vec![mark])).await?.swap_remove(0);
    let text = format!("Marked as {}: {}", show::mark(&record.mark), show::subject(&record));
    Ok(app.notices.show_at(&back, Notice { undo: Some(record.number), ..Notice::new(text) }))
}

#[derive(Deserialize)]
pub(super) struct Undoing {
    mark: i64,
    back: String,
}

pub(super) async fn undo(app: Shared, Form(Undoing { mark, back }): Form<Undoing>) -> Answer<Redirect> {
    let record = app.blocking(move |app| app.undo(mark)).await?;
    let text = format!("No longer marked as {}: {}", show::mark(&record.mark), show::subject(&record));
    Ok(app.notices.show_at(&back, Notice::new(text)))
}
