//! Rows of a table or of JSON Lines, each of which is one document.

use tables::{Column, Input, Row, Rows};

use super::Out;
use crate::content::filled;
use crate::{Document, Result, dates};

const COLUMNS: [Column; 5] = [
    Column::required("text").aliases(&["body", "content", "message", "description", "summary"]),
    Column::optional("title").aliases(&["subject", "headline"]),
    Column::optional("id"),
    Column::optional("url").aliases(&["link"]),
    Column::optional("published").aliases(&["date"]),
];

pub(super) fn read(input: Input, out: &Out) -> Result<()> {
    for row in Rows::within(input, &COLUMNS, 4 * out.max_bytes)? {
        match row {
            Ok(row) => out.document(document(row))?,
            Err(error) => out.bad_row(error)?,
        }
    }
    Ok(())
}

pub(super) fn from_json(bytes: &[u8]) -> Result<Document, tables::Problem> {
    Row::from_json(bytes, 0, &COLUMNS).map(document)
}

fn document(mut row: Row) -> Document {
    Document {
        id: row.take(2),
        url: filled(row.get(3)),
        published: row.filled(4).and_then(dates::parse),
        ..Document::row(&row.take(1), row.take(0))
    }
}
