//! One row of the wanted columns.

use std::sync::Arc;

use crate::{Column, Problem, json};

/// One row. Cells are numbered as the columns were asked for.
#[derive(Clone, Debug)]
pub struct Row {
    line: u64,
    sheet: Option<Arc<str>>,
    cells: Vec<Cell>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Cell {
    pub text: String,
    pub ambiguous: bool,
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, ambiguous: false }
    }
}

impl Row {
    pub(crate) fn new(line: u64, cells: Vec<Cell>) -> Self {
        Self { line, sheet: None, cells }
    }

    pub(crate) fn on_sheet(self, sheet: Option<Arc<str>>) -> Self {
        Self { sheet, ..self }
    }

    /// Finds `columns` in one JSON object, which stood on `line`.
    pub fn from_json(bytes: &[u8], line: u64, columns: &[Column]) -> Result<Self, Problem> {
        json::row(bytes, line, columns)
    }

    /// A row of `width` cells, of which only `column` is filled.
    pub(crate) fn single(line: u64, width: usize, column: usize, cell: Cell) -> Self {
        let mut cells = vec![Cell::default(); width];
        cells[column] = cell;
        Self::new(line, cells)
    }

    /// The line, or the sheet's row, on which the row starts, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The name of its sheet, if rows of another came before.
    pub fn sheet(&self) -> Option<&Arc<str>> {
        self.sheet.as_ref()
    }

    /// Its line in words, with its sheet if rows of another came before.
    pub fn place(&self) -> String {
        let sheet = self.sheet.as_ref().map(|sheet| format!("sheet {sheet}, ")).unwrap_or_default();
        format!("{sheet}line {}", self.line)
    }

    /// A cell's text; empty when the cell or the column is missing.
    ///
    /// A JSON string is unchanged, and any other JSON value is its source text (`9.10`, `[{"start": 0}]`).
    /// In other formats, white space around the cell is dropped.
    pub fn get(&self, column: usize) -> &str {
        &self.cells[column].text
    }

    /// A cell's text, unless it is empty.
    pub fn filled(&self, column: usize) -> Option<&str> {
        Some(self.get(column)).filter(|text| !text.is_empty())
    }

    /// Moves a cell's text out.
    pub fn take(&mut self, column: usize) -> String {
        std::mem::take(&mut self.cells[column].text)
    }

    /// Whether a workbook stored the cell as a fraction or a date, so that what was typed is lost:
    /// `9.1` may have been `9.10`.
    pub fn is_ambiguous(&self, column: usize) -> bool {
        self.cells[column].ambiguous
    }
}
