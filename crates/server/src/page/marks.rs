//! Making marks, taking them back, and their history.

use askama::Template;
use axum::Form;
use axum::response::Redirect;
use desk::{Decision, Desk, Mark, MarkRecord, State};
use serde::Deserialize;
use serde_json::json;

use super::pager::{Pager, Paging};
use super::{Notice, Page, Sender, Visit, render, show};
use crate::app::Shared;
use crate::error::{Failure, HttpResult};

#[derive(Template)]
#[template(path = "marks.html")]
struct History {
    visit: Visit,
    marks: Vec<MarkRecord>,
    pager: Pager,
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

pub(super) async fn list(app: Shared, visit: Visit, paging: Paging<100>) -> Page {
    app.blocking(move |app| {
        let marks = app.desk.marks_from(paging.offset(), paging.limit())?;
        render(&History { pager: paging.pager(&visit, marks.total), visit, marks: marks.items })
    })
    .await
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct MarkForm {
    kind: Option<String>,
    id: Option<i64>,
    of: Option<i64>,
    url: Option<String>,
    verdict: Option<String>,
    asset: Option<i64>,
    to: Option<String>,
    flaw: Option<String>,
    note: Option<String>,
    until: String,
    seen: Option<String>,
    only_document: bool,
    /// Where the form is, and where it leads if that is elsewhere.
    back: String,
    next: Option<String>,
}

impl MarkForm {
    fn decision(&self) -> HttpResult<Decision> {
        let Self { kind, id, of, url, verdict, asset, to, flaw, .. } = self;
        // A form's values are all text, so `Mark`, which is told apart by its `kind`, cannot read one itself.
        let fields = json!({
            "kind": kind, "id": id, "of": of, "url": url, "verdict": verdict, "asset": asset, "to": to, "flaw": flaw,
        });
        let mark: Mark = serde_json::from_value(fields).map_err(Failure::refused)?;
        Ok(Decision {
            note: self.note.clone(),
            until: show::filled(&self.until).map(|until| desk::end_date(&until)).transpose()?,
            seen: self.seen.clone(),
            only_document: self.only_document,
            ..mark.into()
        })
    }
}

pub(super) async fn mark(app: Shared, author: Sender, Form(form): Form<MarkForm>) -> HttpResult<Redirect> {
    let decision = form.decision()?;
    app.blocking(move |app| {
        let outcome = app.mark(&author, vec![decision]).map(|mut records| made(&records.swap_remove(0)));
        let address = form.next.as_ref().filter(|_| outcome.is_ok()).unwrap_or(&form.back);
        // A story that a colleague has rejected has no page left.
        let is_gone =
            form.id.is_some_and(|id| *address == format!("/stories/{id}") && app.desk.story(id).is_err());
        app.notices.report(if is_gone { "/" } else { address }, outcome)
    })
    .await
}

fn made(record: &MarkRecord) -> Notice {
    let text = format!("{}: {}", show::mark(record), show::subject(record));
    Notice { undo: Some(record.number), ..Notice::new(text) }
}

#[derive(Deserialize)]
pub(super) struct UndoForm {
    mark: i64,
    back: String,
}

pub(super) async fn undo(app: Shared, Form(UndoForm { mark, back }): Form<UndoForm>) -> HttpResult<Redirect> {
    app.blocking(move |app| {
        app.notices.report(&back, app.undo(mark).map(|record| undone(&app.desk, &record)))
    })
    .await
}

fn undone(desk: &Desk, record: &MarkRecord) -> Notice {
    let text = format!("Undone. {}: {}", show::mark(record), show::subject(record));
    let story = match record.mark {
        Mark::Handled { id } | Mark::NotOurs { id } | Mark::Duplicate { id, of: None } => desk.story(id).ok(),
        _ => None,
    };
    let closing_marks = story.filter(|detail| detail.story.state != State::Open).map(|detail| detail.marks);
    let still_closed =
        closing_marks.iter().flatten().map(|other| format!("It stays closed: {}.", other.describe()));
    Notice { problems: still_closed.take(1).collect(), ..Notice::new(text) }
}
