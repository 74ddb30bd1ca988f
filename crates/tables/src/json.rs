//! Rows of JSON Lines, and of a JSON array.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::columns::list_column;
use crate::layout::HEAD_ROWS;
use crate::row::Cell;
use crate::{Column, Problem, Result, Row};

/// One JSON object as a row. A bare string is a list's item.
pub(crate) fn row(bytes: &[u8], number: u64, columns: &[Column]) -> Result<Row, Problem> {
    let text = str::from_utf8(bytes).map_err(|_| Problem::Encoding)?.trim_start_matches('\u{feff}').trim();
    if let (true, Some(column)) = (text.starts_with('"'), list_column(columns)) {
        let item: String = serde_json::from_str(text).map_err(invalid)?;
        return Ok(Row::single(number, columns.len(), column, item.into()));
    }
    let mut parser = serde_json::Deserializer::from_str(text);
    let values = parser.deserialize_map(Wanted(columns)).map_err(invalid)?;
    parser.end().map_err(invalid)?;
    let cells = columns.iter().zip(values).map(|(column, value)| match value {
        Some((_, json)) if json.starts_with('"') => {
            Ok(serde_json::from_str::<String>(json).map_err(invalid)?.into())
        }
        Some((_, json)) => Ok(json.to_owned().into()),
        None if column.required => Err(Problem::MissingCell(column.name)),
        None => Ok(Cell::default()),
    });
    Ok(Row::new(number, cells.collect::<Result<_, _>>()?))
}

/// The items of a JSON array as rows, and the keys of the first ones.
pub(crate) fn array_rows(
    bytes: &[u8],
    name: &Arc<str>,
    columns: &[Column],
) -> Result<(Vec<Result<Row>>, Vec<String>)> {
    let items: Vec<&RawValue> =
        serde_json::from_slice(bytes).map_err(|error| Problem::Json(error.to_string()).in_file(name))?;
    let (mut line, mut counted) = (1, 0);
    let rows = items.iter().map(|item| {
        let start = item.get().as_ptr().addr() - bytes.as_ptr().addr();
        line += memchr::memchr_iter(b'\n', &bytes[counted..start]).count() as u64;
        counted = start;
        row(item.get().as_bytes(), line, columns).map_err(|problem| problem.at(name, line))
    });
    Ok((rows.collect(), all_keys(items.iter().take(HEAD_ROWS).map(|item| item.get().as_bytes()))))
}

/// The keys of a JSON object; `None` when `bytes` is something else.
pub(crate) fn keys(bytes: &[u8]) -> Option<Vec<String>> {
    let object: serde_json::Map<_, _> = serde_json::from_str(&String::from_utf8_lossy(bytes)).ok()?;
    Some(object.into_iter().map(|(key, _)| key).collect())
}

/// The keys of some objects, once each.
pub(crate) fn all_keys<'a>(objects: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    let mut seen = HashSet::new();
    objects.filter_map(keys).flatten().filter(|key| seen.insert(key.clone())).collect()
}

/// The parser sees one line, so its "line 1" would mislead.
fn invalid(error: serde_json::Error) -> Problem {
    Problem::Json(error.to_string().replace(" at line 1 column ", " at column "))
}

/// Picks, for each column, the value with the best name and that name's rank.
struct Wanted<'a>(&'a [Column]);

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Wanted<'_> {
    type Value = Vec<Option<(usize, &'de str)>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut values: Self::Value = vec![None; self.0.len()];
        while let Some((Key(key), value)) = map.next_entry::<Key, &RawValue>()? {
            let named =
                self.0.iter().zip(&mut values).find_map(|(column, best)| Some((column.rank(&key)?, best)));
            if let Some((rank, best)) = named
                && value.get() != "null"
                && best.is_none_or(|(best_rank, _)| rank < best_rank)
            {
                *best = Some((rank, value.get()));
            }
        }
        Ok(values)
    }
}
