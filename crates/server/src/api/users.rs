//! The endpoints that manage users.

use axum::extract::Path;
use desk::User;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{JsonBody, Reply, reply};
use crate::app::{Sender, Shared};
use crate::guard::require_admin;

pub(super) async fn list(app: Shared) -> Reply<Vec<User>> {
    reply(app, |app| Ok(app.desk.users()?)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewUser {
    /// The name that their marks will carry.
    name: String,
    /// The owner in the inventory whose assets they look after. Without one, they act for all.
    owner: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct NewToken {
    /// It is stored only as a hash, and cannot be shown again.
    token: String,
}

pub(super) async fn add(app: Shared, sender: Sender, JsonBody(user): JsonBody<NewUser>) -> Reply<NewToken> {
    require_admin(&sender)?;
    reply(app, move |app| Ok(NewToken { token: app.desk.add_user(&user.name, user.owner.as_deref())? })).await
}

pub(super) async fn remove(app: Shared, sender: Sender, Path(name): Path<String>) -> Reply<Vec<User>> {
    require_admin(&sender)?;
    reply(app, move |app| {
        app.desk.remove_user(&name)?;
        Ok(app.desk.users()?)
    })
    .await
}
