//! Importing an inventory: the upload waits on the server while its effect is shown, and is applied on a second step.

use std::io::Cursor;
use std::sync::Arc;

use analyzer::{ColumnChoice, Import, Summary};
use askama::Template;
use axum::Form;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::response::Redirect;
use desk::{AssetChange, AssetEdit, Desk, first_few};
use serde::Deserialize;
use tables::Input;

use super::asset_form::changed;
use super::assets::{PAGE, Seen};
use super::held::Held;
use super::pager::{Pager, Paging};
use super::upload::{File, Upload};
use super::visit::Id;
use super::{Page, Sender, Visit, render, show};
use crate::app::{App, Shared};
use crate::error::{Failure, HttpResult};

const SHOWN_PROBLEMS: usize = 20;

pub(crate) type Uploads = Held<Arc<File>, 8>;

/// How to read the file. A column that is left empty is found by its heading.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Choices {
    mode: String,
    product: String,
    version: String,
    vendor: String,
    owner: String,
    host: String,
}

impl Choices {
    fn columns(&self) -> [(&'static str, &str); 5] {
        let Self { product, version, vendor, owner, host, .. } = self;
        [("product", product), ("version", version), ("vendor", vendor), ("owner", owner), ("host", host)]
    }

    fn read(&self, file: &File) -> HttpResult<Import> {
        let choice = |(field, header): (&str, &str)| {
            Some(ColumnChoice { field: field.into(), header: show::filled(header)? })
        };
        let named: Vec<_> = self.columns().into_iter().filter_map(choice).collect();
        let input = Input::new(&file.name, Cursor::new(file.bytes.clone())).map_err(Failure::refused)?;
        Import::with_columns(input, &named).map_err(Failure::refused)
    }

    /// An asset whose row cannot be read today must not drop out of sight, so then nothing is removed.
    fn removes(&self, import: &Import) -> bool {
        self.mode == "replace" && !import.problems.iter().any(|problem| problem.lost)
    }

    fn edit(&self, import: Import) -> AssetEdit {
        if self.removes(&import) {
            AssetEdit::ReplaceAll(import.assets)
        } else {
            AssetEdit::Add(import.assets)
        }
    }
}

#[derive(Template)]
#[template(path = "import.html")]
struct ImportPage {
    visit: Visit,
    name: String,
    choices: Choices,
    /// Or why the file cannot be read with these columns.
    effect: Result<Effect, String>,
}

struct Effect {
    read_as: String,
    removes: bool,
    problems: Vec<String>,
    summary: Summary,
    counts: [(&'static str, usize); 3],
    /// Removals first, since they are what an import must not do unseen.
    changes: Vec<AssetChange>,
    pager: Pager,
    revision: String,
}

impl Effect {
    fn of(
        desk: &Desk,
        choices: &Choices,
        import: Import,
        visit: &Visit,
        paging: Paging<100>,
    ) -> HttpResult<Self> {
        let (read_as, removes) = (import.describe(), choices.removes(&import));
        let problems = first_few(&import.problems, SHOWN_PROBLEMS, "problems");
        let mut preview = desk.preview(choices.edit(import))?;
        let summary = preview.summary();
        let counts = ["added", "changed", "removed"].map(|kind| (kind, preview.count(kind)));
        preview.changes.sort_by_key(|change| (change.after.is_some(), change.before.is_none()));
        let pager = paging.pager(visit, preview.changes.len());
        let (changes, revision) = (paging.cut(preview.changes), preview.revision);
        Ok(Self { read_as, removes, problems, summary, counts, changes, pager, revision })
    }
}

pub(super) async fn upload(app: Shared, mut upload: Upload) -> HttpResult<Redirect> {
    let key = app.uploads.put(upload.required_file()?.into());
    let mode = if upload.field("mode") == "replace" { "replace" } else { "add" };
    Ok(Redirect::to(&format!("{PAGE}/import/{key}?mode={mode}")))
}

fn uploaded(app: &App, key: u64) -> HttpResult<Arc<File>> {
    let advice = "this upload has been imported already, or is no longer held; upload the file again";
    app.uploads.get(key).ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, advice))
}

pub(super) async fn preview(
    app: Shared,
    visit: Visit,
    paging: Paging<100>,
    Id(key): Id<u64>,
    Query(choices): Query<Choices>,
) -> Page {
    app.blocking(move |app| {
        let file = uploaded(app, key)?;
        let effect =
            choices.read(&file).and_then(|import| Effect::of(&app.desk, &choices, import, &visit, paging));
        render(&ImportPage {
            visit,
            name: file.name.clone(),
            choices,
            effect: effect.map_err(|failure| failure.message),
        })
    })
    .await
}

pub(super) async fn apply(
    app: Shared,
    (visit, author): (Visit, Sender),
    Id(key): Id<u64>,
    Query(choices): Query<Choices>,
    Form(Seen { seen }): Form<Seen>,
) -> HttpResult<Redirect> {
    app.blocking(move |app| {
        let import = choices.read(&*uploaded(app, key)?)?;
        match app.edit_assets(&author, choices.edit(import), Some(&seen)) {
            Ok(change) => {
                app.uploads.take(key);
                Ok(app.notices.show_at(PAGE, changed(&change, Vec::new())))
            }
            Err(failure) => app.notices.report(&visit.here, Err(failure)),
        }
    })
    .await
}
