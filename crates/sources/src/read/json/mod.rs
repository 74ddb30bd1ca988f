//! JSON files. Long lists of records are streamed, so that a year of NVD takes little memory.

mod visitors;

use std::cell::Cell;
use std::io::{self, BufReader, Read};

use serde::de::DeserializeSeed;
use serde_json::{Map, Value};
use tables::Input;

use self::visitors::Records;
use super::{MAX_TEXT_BYTES, Out, feed, format, rows};
use crate::memory::{self, JsonMeter};
use crate::records::{self, Loose};
use crate::{Problem, Result};

/// A file that starts with this many unusable records is taken to be something else, such as a log.
const MAX_FAILURES_AT_START: u64 = 100;

pub(super) fn read_lines(input: Input, out: &Out) -> Result<()> {
    let (mut lines, walk) = (input.lines(), Walk::new(out));
    while let Some(line) = lines.next_line() {
        match line {
            Ok(line) if line.bytes.trim_ascii().is_empty() => {}
            Ok(line) => {
                walk.line.set(Some(line.number));
                // Files joined with `cat` repeat their byte-order mark.
                let bytes = line.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line.bytes);
                if let Err(problem) = memory::check_json(bytes, out.max_json_memory()) {
                    // A row's other fields need not be parsed.
                    match rows::from_json(bytes) {
                        Ok(row) => out.document(row)?,
                        Err(_) => walk.fail(problem)?,
                    }
                    continue;
                }
                let mut parser = serde_json::Deserializer::from_slice(bytes);
                if let Err(error) = Records(&walk).deserialize(&mut parser).and_then(|()| parser.end()) {
                    walk.stopped()?;
                    let problem = match str::from_utf8(bytes) {
                        Ok(_) => {
                            tables::Problem::Json(error.to_string().replace(" line 1 column", " column"))
                        }
                        Err(_) => tables::Problem::Encoding,
                    };
                    walk.fail(problem.into())?;
                }
            }
            Err(error) => out.bad_row(error)?,
        }
    }
    Ok(())
}

/// One JSON value, or several after each other.
pub(super) fn read_values(input: Input, out: &Out) -> Result<()> {
    let walk = Walk::new(out);
    let reader = BufReader::with_capacity(
        64 << 10,
        Metered { input: input.decoded(), meter: JsonMeter::default(), walk: &walk },
    );
    let mut parser = serde_json::Deserializer::from_reader(reader);
    loop {
        let Err(error) = Records(&walk).deserialize(&mut parser) else {
            if parser.end().is_ok() {
                return Ok(());
            }
            continue;
        };
        walk.stopped()?;
        let problem = match error.is_io() {
            true => walk.excess().unwrap_or_else(|| Problem::io(error.into())),
            false => Problem::malformed("JSON", error),
        };
        return Err(problem.at(&out.name));
    }
}

/// Fails once too much has been read without a record coming of it.
struct Metered<'a> {
    input: Input,
    meter: JsonMeter,
    walk: &'a Walk<'a>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.walk.excess().is_some() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let read = self.input.read(buffer)?;
        self.walk.held.update(|held| held + read);
        self.walk.memory.set(self.walk.memory.get() + self.meter.measure(&buffer[..read]));
        Ok(read)
    }
}

/// The state of reading one file.
struct Walk<'a> {
    out: &'a Out,
    line: Cell<Option<u64>>,
    /// Bytes read since the last record, and what they take once parsed.
    held: Cell<usize>,
    memory: Cell<usize>,
    /// The same of the envelope's fields, which stay in memory while its records pass.
    envelope_memory: Cell<usize>,
    records: Cell<u64>,
    failures: Cell<u64>,
    /// Why a visitor gave up, which serde's own error cannot carry.
    stop: Cell<Option<crate::Error>>,
}

impl<'a> Walk<'a> {
    fn new(out: &'a Out) -> Self {
        Self {
            out,
            line: None.into(),
            held: 0.into(),
            memory: 0.into(),
            envelope_memory: 0.into(),
            records: 0.into(),
            failures: 0.into(),
            stop: None.into(),
        }
    }

    fn excess(&self) -> Option<Problem> {
        let (max_bytes, max_memory) = (self.out.max_bytes, self.out.max_json_memory());
        if self.held.get() > max_bytes {
            return Some(Problem::too_large(max_bytes));
        }
        (self.memory.get() + self.envelope_memory.get() > max_memory).then_some(Problem::TooDense(max_memory))
    }

    /// Notes that what has been read since the last record stays in memory.
    fn keep(&self) {
        self.envelope_memory.update(|kept| kept + self.memory.take());
    }

    fn stopped(&self) -> Result<()> {
        self.stop.take().map_or(Ok(()), Err)
    }

    fn or_stop<E: serde::de::Error>(&self, outcome: Result<()>) -> Result<(), E> {
        outcome.map_err(|error| {
            self.stop.set(Some(error));
            E::custom("stopped")
        })
    }

    fn record(&self, record: Value) -> Result<()> {
        self.held.set(0);
        self.memory.set(0);
        let documents = match records::documents(record) {
            Ok(documents) => documents,
            Err(other) if is_json_feed(&other) => {
                feed::json_documents(other, self.out).map_err(|problem| problem.at(&self.out.name))?
            }
            Err(other) if is_sbom(&other) => return Err(format::SBOM.at(&self.out.name)),
            // A server's `{"message": "Sign in"}` is a refusal, not a row.
            Err(other) if self.out.served.is_some() && other.get("text").is_none() => {
                return self.fail(Problem::Unsupported {
                    what: "no feed or record",
                    advice: "check the address and its key",
                });
            }
            Err(other) => match rows::from_json(shortened(other).to_string().as_bytes()) {
                Ok(document) => vec![document],
                Err(problem) => return self.fail(problem.into()),
            },
        };
        self.records.set(self.records.get() + 1);
        documents.into_iter().try_for_each(|document| self.out.document(document))
    }

    fn fail(&self, problem: Problem) -> Result<()> {
        self.failures.set(self.failures.get() + 1);
        if self.records.get() == 0 && self.failures.get() > MAX_FAILURES_AT_START {
            let (what, advice) = ("JSON of an unknown shape", "give each record a `text` field");
            return Err(Problem::Unsupported { what, advice }.at(&self.out.name));
        }
        match self.line.get() {
            Some(line) => self.out.problem(problem, Some(line)),
            None => {
                let number = self.records.get() + self.failures.get();
                self.out.report(problem.at(format_args!("{}, record {number}", self.out.name)))
            }
        }
    }
}

/// A text past the limit is cut later anyway, and need not be copied whole until then.
fn shortened(mut row: Value) -> Value {
    for field in row.as_object_mut().into_iter().flat_map(Map::values_mut) {
        if let Value::String(text) = field {
            text.truncate(text.ceil_char_boundary(MAX_TEXT_BYTES + 1));
        }
    }
    row
}

fn is_json_feed(value: &Value) -> bool {
    value["items"].is_array() && (value["version"].text().contains("jsonfeed") || value.get("text").is_none())
}

fn is_sbom(value: &Value) -> bool {
    value.get("text").is_none()
        && ["bomFormat", "spdxVersion", "@graph"].iter().any(|field| value.get(field).is_some())
}
