//! One asset: its work, its flaws, what it was taken for, and changes to it.

use askama::Template;
use axum::Form;
use axum::response::Redirect;
use desk::{Account, AssetEdit, AssetStatus, User, WorkDetail, WorkFlaw};
use serde::Deserialize;

use super::asset_form::{AssetForm, CRITICALITIES, changed};
use super::assets::{PAGE, Seen};
use super::pager::{Pager, Paging};
use super::visit::Id;
use super::{Page, Sender, Visit, render, show};
use crate::app::{App, Shared};
use crate::error::HttpResult;

const NEAREST: usize = 5;

#[derive(Template)]
#[template(path = "asset.html")]
struct AssetPage {
    visit: Visit,
    it: AssetStatus,
    work: WorkDetail,
    pager: Pager,
    nearest: Vec<String>,
    users: Vec<User>,
}

pub(super) async fn show(app: Shared, visit: Visit, paging: Paging<50>, Id(id): Id) -> Page {
    app.blocking(move |App { desk, .. }| {
        let (it, work) = (desk.asset(id)?, desk.work(id, paging.offset(), paging.limit())?);
        let (pager, nearest) = (paging.pager(&visit, work.total), it.nearest(NEAREST));
        render(&AssetPage { visit, it, work, pager, nearest, users: desk.users()? })
    })
    .await
}

pub(super) async fn replace(
    app: Shared,
    author: Sender,
    Id(id): Id,
    Form(form): Form<AssetForm>,
) -> HttpResult<Redirect> {
    app.blocking(move |app| {
        let (asset, problems) = form.over(app.desk.asset(id)?.asset)?;
        edit(app, &author, id, AssetEdit::Replace(id, asset.into()), form.seen.as_deref(), problems)
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct MatchForm {
    /// Empty to take a correction back.
    product: String,
    seen: String,
}

pub(super) async fn correct(
    app: Shared,
    author: Sender,
    Id(id): Id,
    Form(form): Form<MatchForm>,
) -> HttpResult<Redirect> {
    let correction = AssetEdit::Match(id, show::filled(&form.product));
    app.blocking(move |app| edit(app, &author, id, correction, Some(&form.seen), Vec::new())).await
}

pub(super) async fn remove(
    app: Shared,
    author: Sender,
    Id(id): Id,
    Form(form): Form<Seen>,
) -> HttpResult<Redirect> {
    app.blocking(move |app| edit(app, &author, id, AssetEdit::Remove(vec![id]), Some(&form.seen), Vec::new()))
        .await
}

fn edit(
    app: &App,
    author: &Account,
    id: i64,
    edit: AssetEdit,
    seen: Option<&str>,
    problems: Vec<String>,
) -> HttpResult<Redirect> {
    let outcome = app.edit_assets(author, edit, seen).map(|change| changed(&change, problems));
    let address = if app.desk.asset(id).is_ok() { format!("{PAGE}/{id}") } else { PAGE.to_owned() };
    app.notices.report(&address, outcome)
}
