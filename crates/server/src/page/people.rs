//! The users of the desk, whom the holder of its own token manages.

use askama::Template;
use axum::Form;
use axum::response::Redirect;
use desk::User;
use serde::Deserialize;

use super::{Named, Notice, Page, Sender, Visit, render, show};
use crate::app::{App, Shared};
use crate::error::HttpResult;
use crate::guard::require_admin;

const PAGE: &str = "/people";

#[derive(Template)]
#[template(path = "people.html")]
struct People {
    visit: Visit,
    users: Vec<User>,
}

pub(super) async fn list(app: Shared, visit: Visit) -> Page {
    app.blocking(|app| render(&People { visit, users: app.desk.users()? })).await
}

#[derive(Deserialize)]
pub(super) struct UserForm {
    name: String,
    owner: Option<String>,
}

pub(super) async fn add(app: Shared, sender: Sender, Form(form): Form<UserForm>) -> HttpResult<Redirect> {
    require_admin(&sender)?;
    app.blocking(move |app| {
        let token = app.desk.add_user(&form.name, form.owner.as_deref())?;
        let text = format!("Give {} this token to sign in with. It cannot be shown again.", form.name.trim());
        Ok(app.notices.show_at(PAGE, Notice { secret: Some(token), ..Notice::new(text) }))
    })
    .await
}

pub(super) async fn remove(
    app: Shared,
    sender: Sender,
    Form(Named { name }): Form<Named>,
) -> HttpResult<Redirect> {
    require_admin(&sender)?;
    app.blocking(move |App { desk, notices, .. }| {
        let outcome =
            desk.remove_user(&name).map(|()| Notice::new(format!("{name} is removed and signed out.")));
        notices.report(PAGE, outcome.map_err(Into::into))
    })
    .await
}
