//! Rows of JSON Lines, and of a JSON array.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::columns::list_column;
use crate::layout::HEAD_ROWS;
use crate::row::Cell;
use crate::{Column, Problem, Result, Row};

/// Of an object with more, the rest are not looked at for columns.
const MAX_KEYS: usize = 2000;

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
    bytes: Vec<u8>,
    name: &Arc<str>,
    columns: &[Column],
) -> Result<(impl Iterator<Item = Result<Row>> + use<>, Vec<String>)> {
    // Once the whole is known to be valid, each item is cut out only when its row is asked for.
    serde_json::from_slice::<Vec<IgnoredAny>>(&bytes)
        .map_err(|error| Problem::Json(error.to_string()).in_file(name))?;
    let head = std::iter::successors(next_item(&bytes, 0), |item| next_item(&bytes, item.end));
    let keys = all_keys(head.take(HEAD_ROWS).map(|item| &bytes[item]));
    let (name, columns) = (name.clone(), columns.to_vec());
    let (mut line, mut last) = (1, 0..0);
    let rows = std::iter::from_fn(move || {
        let item = next_item(&bytes, last.end)?;
        line += memchr::memchr_iter(b'\n', &bytes[last.start..item.start]).count() as u64;
        last = item.clone();
        Some(row(&bytes[item], line, &columns).map_err(|problem| problem.at(&name, line)))
    });
    Ok((rows, keys))
}

/// Where the item lies that follows the first `[` or `,` from `after` on, in a valid array.
fn next_item(array: &[u8], after: usize) -> Option<Range<usize>> {
    let rest = array[after..].trim_ascii_start().get(1..)?.trim_ascii_start();
    let mut items = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
    items.next()?.ok()?;
    let start = array.len() - rest.len();
    Some(start..start + items.byte_offset())
}

/// The keys of a JSON object; `None` when `bytes` is something else.
pub(crate) fn keys(bytes: &[u8]) -> Option<Vec<String>> {
    let text = String::from_utf8_lossy(bytes);
    let mut parser = serde_json::Deserializer::from_str(&text);
    parser.deserialize_map(Keys).ok().filter(|_| parser.end().is_ok())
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

/// Takes an object's keys, and keeps none of its values.
struct Keys;

impl<'de> Visitor<'de> for Keys {
    type Value = Vec<String>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut keys = Vec::new();
        while let Some((key, IgnoredAny)) = map.next_entry()? {
            if keys.len() < MAX_KEYS && !keys.contains(&key) {
                keys.push(key);
            }
        }
        Ok(keys)
    }
}
