//! The indicators that documents name.

use links::IndicatorKind;
use rusqlite::{Params, named_params};
use schemars::JsonSchema;
use serde::Serialize;

use super::stories::{FAMILY, Scope};
use super::{Db, Json, Word};
use crate::Result;

/// An indicator, and the report that names it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Reported {
    /// What it is.
    pub kind: IndicatorKind,
    /// Refanged and normalised.
    pub value: String,
    /// Its host; none for a hash.
    pub host: Option<String>,
    /// The report's id.
    pub document: i64,
    /// The report's title.
    pub title: String,
    /// The report's source.
    pub source: String,
    /// Whether an analyst has confirmed the report.
    pub confirmed: bool,
}

const COLUMNS: &str = "SELECT indicators.kind, indicators.value, host, document, title, name, label IS 1";

pub(crate) fn insert(
    db: Db,
    document: i64,
    kind: IndicatorKind,
    value: &str,
    host: Option<&str>,
) -> Result<()> {
    db.run("INSERT OR IGNORE INTO indicators VALUES (?, ?, ?, ?)", (document, value, Word(kind), host))
        .map(drop)
}

/// Those with a host. A post counts only if it is confirmed, or from one of the `trusted` sources.
pub(crate) fn with_hosts(db: Db, trusted: &[String]) -> Result<Vec<Reported>> {
    let sql = format!(
        "{COLUMNS} FROM indicators CROSS JOIN documents ON documents.id = document JOIN sources ON sources.id = source
         WHERE shown AND host IS NOT NULL
           AND (documents.kind != 'post' OR label IS 1 OR name IN (SELECT value FROM json_each(?)))"
    );
    select(db, &sql, [Json(trusted)])
}

/// Those of confirmed reports first. A value comes once for each report.
pub(crate) fn of_story(db: Db, story: i64, scope: Scope) -> Result<Vec<Reported>> {
    let sql = format!(
        "{FAMILY} {COLUMNS} FROM family CROSS JOIN documents USING (story)
         CROSS JOIN indicators ON document = documents.id JOIN sources ON sources.id = source
         WHERE {} ORDER BY label IS 1 DESC, document, indicators.value",
        Scope::condition()
    );
    select(db, &sql, named_params! {":story": story, ":scope": scope.parameter()})
}

fn select(db: Db, sql: &str, params: impl Params) -> Result<Vec<Reported>> {
    db.rows(sql, params, |row| {
        let (Word(kind), value, host, document, title, source, confirmed) = row.try_into()?;
        Ok(Reported { kind, value, host, document, title, source, confirmed })
    })
}
