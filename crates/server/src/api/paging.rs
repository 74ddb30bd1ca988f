//! The part of a list that a request asks for.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Failure, HttpResult};

const DEFAULT_LIMIT: u32 = 20;
const MAX_LIMIT: u32 = 500;

pub(super) fn within_limit(limit: Option<u32>) -> HttpResult<u32> {
    let limit = Some(limit.unwrap_or(DEFAULT_LIMIT)).filter(|&limit| limit <= MAX_LIMIT);
    limit.ok_or_else(|| Failure::refused(format!("`limit` is {MAX_LIMIT} at most")))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Paging {
    /// Items to skip.
    pub offset: u32,
    /// Items to return: 20 by default, and 500 at most.
    pub limit: Option<u32>,
}
