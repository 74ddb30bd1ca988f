//! The one reader and writer of rows: plain lines, CSV, TSV, xlsx, JSON Lines and Parquet, compressed or not.
//!
//! ```
//! use tables::{Column, Input, Rows};
//!
//! const COLUMNS: [Column; 2] = [Column::required("product").aliases(&["software"]), Column::optional("version")];
//! let saved = "Our servers;\r\n\r\nSoftware;VERSION\r\nBIND;9.10\r\n";
//! let mut rows = Rows::new(Input::new("servers.csv", saved.as_bytes())?, &COLUMNS)?;
//! let row = rows.next().unwrap()?;
//! assert_eq!((row.line(), row.get(0), row.get(1)), (4, "BIND", "9.10"));
//! # Ok::<(), tables::Error>(())
//! ```

mod archive;
mod columns;
mod delimited;
mod error;
mod input;
mod json;
mod layout;
mod lines;
mod parquet;
mod row;
mod rows;
mod terminal;
mod workbook;
mod writer;

pub use archive::open_zip;
pub use columns::Column;
pub use error::{Error, Problem, Result};
pub use input::Input;
pub use lines::{Line, Lines, MAX_LINE_BYTES};
pub use row::Row;
pub use rows::Rows;
pub use terminal::printable;
pub use writer::{Format, Writer};
