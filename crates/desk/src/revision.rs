//! A short name for the state in which a user saw something, which comes back with their action.

use serde::Serialize;
use uuid::Uuid;

pub(crate) fn of(state: &impl Serialize) -> String {
    let json = serde_json::to_vec(state).unwrap_or_default();
    Uuid::new_v5(&Uuid::nil(), &json).simple().to_string()[..16].to_owned()
}
