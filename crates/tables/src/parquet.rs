//! Rows of a Parquet file, or of a folder of them as Spark writes it. Only the wanted columns are read.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::basic::{LogicalType, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::reader::RowIter;
use parquet::record::{Field, Row as Record};
use parquet::schema::types::Type;

use crate::columns::Header;
use crate::row::Cell;
use crate::{Column, Input, Problem, Result, Row};

pub(crate) const SIGNATURE: &[u8] = b"PAR1";

/// The Parquet files in a folder and below it, in the order of their names.
pub(crate) fn parts(folder: &Path) -> Result<Vec<PathBuf>> {
    // Spark's own files, and parts that it has not finished, start with these.
    let is_data = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with(['_', '.'])
    };
    let mut parts = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_data) {
        let entry =
            entry.map_err(|error| Problem::Io(error.into()).in_file(&folder.to_string_lossy().into()))?;
        if !entry.file_type().is_dir() && entry.path().extension().is_some_and(|end| end == "parquet") {
            parts.push(entry.into_path());
        }
    }
    Ok(parts)
}

pub(crate) struct Parquet {
    name: Arc<str>,
    /// `None` after an error.
    records: Option<RowIter<'static>>,
    /// Where each column is among those that are read.
    pub positions: Vec<Option<usize>>,
    pub headings: Vec<String>,
    /// The columns of times in nanoseconds, which the library gives as bare numbers.
    in_nanoseconds: Vec<String>,
    rows: u64,
}

/// The library panics on some damaged files, and on types that it does not know.
fn guarded<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, Problem> {
    let outcome =
        catch_unwind(AssertUnwindSafe(read)).map_err(|_| Problem::Parquet("it is damaged".into()))?;
    outcome.map_err(|error| Problem::Parquet(error.to_string()))
}

impl Parquet {
    pub fn open(input: Input, columns: &[Column]) -> Result<Self> {
        let (name, file) = (input.name().clone(), input.into_file(usize::MAX)?);
        let open = || {
            let reader = guarded(|| SerializedFileReader::new(file))?;
            let schema = reader.metadata().file_metadata().schema();
            let header =
                Header::new(schema.get_fields().iter().map(|field| field.name().into()).collect(), columns);
            if !header.is_complete(columns) {
                return Err(header.complaint(columns));
            }
            let Header { headings, positions: found } = header.unambiguous()?;
            let fields = found.iter().flatten().map(|&at| schema.get_fields()[at].clone()).collect();
            let wanted = guarded(|| Type::group_type_builder(schema.name()).with_fields(fields).build())?;
            let in_nanoseconds = wanted.get_fields().iter().filter(|field| {
                let kind = field.get_basic_info().logical_type_ref();
                matches!(kind, Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS)
            });
            let in_nanoseconds = in_nanoseconds.map(|field| field.name().to_owned()).collect();
            let records = guarded(|| RowIter::from_file_into(Box::new(reader)).project(Some(wanted)))?;
            let place = |column: usize| found[column].map(|_| found[..column].iter().flatten().count());
            Ok((records, (0..found.len()).map(place).collect(), headings, in_nanoseconds))
        };
        let (records, positions, headings, in_nanoseconds) =
            open().map_err(|problem| problem.in_file(&name))?;
        Ok(Self { name, records: Some(records), positions, headings, in_nanoseconds, rows: 0 })
    }

    fn row(&self, record: Record) -> Result<Row, Problem> {
        let mut fields = record.into_columns().into_iter().map(|(name, field)| match field {
            Field::Long(time) if self.in_nanoseconds.contains(&name) => Field::TimestampMicros(time / 1000),
            other => other,
        });
        let cell = |position: &Option<usize>| {
            position.and_then(|_| fields.next()).map_or(Ok(Cell::default()), cell_of)
        };
        Ok(Row::new(self.rows, self.positions.iter().map(cell).collect::<Result<_, _>>()?))
    }
}

fn cell_of(field: Field) -> Result<Cell, Problem> {
    Ok(match field {
        Field::Null => Cell::default(),
        Field::Str(text) => text.into(),
        Field::Bytes(bytes) => {
            String::from_utf8(bytes.data().to_vec()).map_err(|_| Problem::Encoding)?.into()
        }
        Field::Double(number) => Cell { text: number.to_string(), ambiguous: number.fract() != 0.0 },
        Field::Float(number) => Cell { text: number.to_string(), ambiguous: number.fract() != 0.0 },
        other => match guarded(|| Ok(other.to_json_value()))? {
            // A time comes with a space before its zone, which RFC 3339 does not allow.
            serde_json::Value::String(text) => text.replace(" +00:00", "Z").into(),
            nested => nested.to_string().into(),
        },
    })
}

impl Iterator for Parquet {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        let records = self.records.as_mut()?;
        self.rows += 1;
        Some(match guarded(|| records.next().transpose()).transpose()? {
            Ok(record) => self.row(record).map_err(|problem| problem.at(&self.name, self.rows)),
            Err(problem) => {
                self.records = None;
                Err(problem.in_file(&self.name))
            }
        })
    }
}
