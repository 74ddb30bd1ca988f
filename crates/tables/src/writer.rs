//! Writes results as a table, JSON Lines or CSV.

use std::io::{self, Write};

use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width, presets};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::terminal::{escape_except, printable};

/// A table cuts longer cells.
const MAX_TABLE_CELL_CHARS: usize = 400;
/// A table never wraps a column this narrow, so that a verdict or a date stays in one piece.
const NARROW_COLUMN: u16 = 20;

/// How results are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Aligned columns, for people.
    Table,
    /// One JSON object a line.
    JsonLines,
    /// CSV in which no cell is a formula.
    Csv,
}

/// Writes batches of results, each a struct or map. No control or bidirectional character is written raw,
/// but for line breaks and tabs inside a CSV cell.
///
/// ```
/// let mut writer = tables::Writer::new(Vec::new(), tables::Format::Csv);
/// writer.write(&[serde_json::json!({"title": "=1+1", "cves": ["CVE-2024-3400", "CVE-2024-6387"]})])?;
/// assert_eq!(writer.into_inner(), b"title,cves\n'=1+1,CVE-2024-3400; CVE-2024-6387\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Writer<W> {
    out: W,
    format: Format,
    optional: Vec<String>,
    /// Fixed by the first batch.
    columns: Option<Vec<String>>,
    /// The table's widths so far, which later batches keep to.
    widths: Vec<u16>,
    buffer: Vec<u8>,
}

impl<W: Write> Writer<W> {
    /// The columns of a table or CSV are the fields that the first batch has.
    pub fn new(out: W, format: Format) -> Self {
        Self { out, format, optional: Vec::new(), columns: None, widths: Vec::new(), buffer: Vec::new() }
    }

    /// Names fields that only some results have, so that CSV has a column for them from the start.
    pub fn optional_fields(self, names: &[&str]) -> Self {
        Self { optional: names.iter().map(|&name| name.to_owned()).collect(), ..self }
    }

    /// The format being written.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Writes and flushes one batch.
    pub fn write<T: Serialize>(&mut self, results: impl IntoIterator<Item = T>) -> io::Result<()> {
        self.buffer.clear();
        if self.format == Format::JsonLines {
            for result in results {
                self.push_json(&result)?;
            }
        } else {
            let records =
                results.into_iter().map(|result| fields(&result)).collect::<io::Result<Vec<_>>>()?;
            if !records.is_empty() {
                let (header, rows) = self.cells(&records);
                if self.format == Format::Csv {
                    self.push_csv(header, rows)?
                } else {
                    self.push_table(header, rows)?
                }
            }
        }
        self.out.write_all(&self.buffer)?;
        self.out.flush()
    }

    /// The underlying writer.
    pub fn into_inner(self) -> W {
        self.out
    }

    fn push_json(&mut self, result: &impl Serialize) -> io::Result<()> {
        let start = self.buffer.len();
        serde_json::to_writer(&mut self.buffer, result)?;
        let json = str::from_utf8(&self.buffer[start..]).map_err(io::Error::other)?;
        if let std::borrow::Cow::Owned(escaped) = printable(json) {
            self.buffer.truncate(start);
            self.buffer.extend_from_slice(escaped.as_bytes());
        }
        self.buffer.push(b'\n');
        Ok(())
    }

    /// The header, if it is still to be written, and each record's cells.
    fn cells(&mut self, records: &[Map<String, Value>]) -> (Option<Vec<String>>, Vec<Vec<String>>) {
        let first = self.columns.is_none();
        let columns = self.columns.get_or_insert_with(|| {
            let optional = self.optional.iter().filter(|_| self.format == Format::Csv);
            let names = records.iter().flat_map(Map::keys).chain(optional);
            names
                .map(|name| (name.clone(), Value::Null))
                .collect::<Map<_, _>>()
                .into_iter()
                .map(|(name, _)| name)
                .collect()
        });
        let cell =
            |value: Option<&Value>| value.map(|value| cell_text(value, self.format)).unwrap_or_default();
        let rows = records.iter().map(|record| columns.iter().map(|name| cell(record.get(name))).collect());
        let header = columns.iter().map(|name| cell(Some(&name.as_str().into())));
        (first.then(|| header.collect()), rows.collect())
    }

    fn push_csv(&mut self, header: Option<Vec<String>>, rows: Vec<Vec<String>>) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(&mut self.buffer);
        header.iter().chain(&rows).try_for_each(|row| csv.write_record(row))?;
        csv.flush()
    }

    fn push_table(&mut self, header: Option<Vec<String>>, rows: Vec<Vec<String>>) -> io::Result<()> {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        if let Some(header) = header {
            table.set_header(header.iter().map(|name| name.to_uppercase().replace('_', " ")));
        }
        table.add_rows(rows);
        let content = table.column_max_content_widths();
        self.widths.resize(content.len(), 0);
        for ((column, width), content) in table.column_iter_mut().zip(&mut self.widths).zip(content) {
            *width = content.max(*width);
            column.set_padding((0, 2));
            column
                .set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(NARROW_COLUMN.min(*width) + 2)));
        }
        writeln!(self.buffer, "{}", table.trim_fmt())
    }
}

/// Goes through text, because `to_value` would widen an `f32` of 0.1 to 0.10000000149011612.
fn fields(result: &impl Serialize) -> io::Result<Map<String, Value>> {
    Ok(serde_json::from_slice(&serde_json::to_vec(result)?)?)
}

fn cell_text(value: &Value, format: Format) -> String {
    let text = plain_text(value);
    match (format, value) {
        (Format::Table, Value::Number(number)) if number.is_f64() => {
            format!("{:.3}", number.as_f64().unwrap_or_default())
        }
        (_, Value::Number(_)) => text,
        (Format::Table, _) => {
            let mut shown: String = text.chars().take(MAX_TABLE_CELL_CHARS).collect();
            if shown.len() < text.len() {
                shown.push('…');
            }
            printable(&shown.replace(['\n', '\t'], " ")).into_owned()
        }
        _ => {
            let text = escape_except(&text, &['\n', '\t']);
            let is_formula = text.starts_with('\t') || text.trim_start().starts_with(['=', '+', '-', '@']);
            if is_formula { format!("'{text}") } else { text.into_owned() }
        }
    }
}

fn plain_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) if !items.iter().any(|item| item.is_object() || item.is_array()) => {
            items.iter().map(plain_text).collect::<Vec<_>>().join("; ")
        }
        other => other.to_string(),
    }
}
