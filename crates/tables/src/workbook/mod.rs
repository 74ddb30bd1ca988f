//! Rows of an xlsx workbook.

mod size;
mod spool;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::ops::ControlFlow;

use calamine::{DataRef, Reader, SheetVisible, Xlsx, XlsxError};

use self::spool::Spool;
use crate::columns::{Header, best_header, list_column};
use crate::layout::HEAD_ROWS;
use crate::row::Cell;
use crate::{Column, MAX_LINE_BYTES, Problem};

/// The most that a workbook's wanted cells may come to, unless the caller sets less.
pub(crate) const MAX_CELL_BYTES: usize = 512 << 20;
const MAX_COLUMNS: usize = 1 << 14;

type Workbook = Xlsx<BufReader<File>>;

/// What a workbook holds of the wanted columns.
pub(crate) struct Sheets {
    pub rows: Spool,
    /// Where each column first is.
    pub positions: Vec<Option<usize>>,
    /// The headings of each sheet that was read.
    pub headers: Vec<Vec<String>>,
}

/// Reads every visible sheet that has the wanted columns.
pub(crate) fn read(file: File, columns: &[Column], limit: usize) -> Result<Sheets, Problem> {
    size::check(&file, limit)?;
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(unreadable)?;
    let visible = workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let names: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
    let (mut rows, mut found) = (Spool::new(columns.len(), limit), vec![None; columns.len()]);
    let (mut first_filled, mut read) = (None, Vec::new());
    for name in names {
        let head = first_rows(&mut workbook, &name)?;
        let lines: Vec<u64> = head.keys().copied().collect();
        let mut headers: Vec<_> = head.into_values().map(|cells| Header::new(cells, columns)).collect();
        if let Some(best) = best_header(headers.iter(), columns) {
            let Header { headings, positions } = headers.swap_remove(best).unambiguous()?;
            read.push(headings);
            copy_rows(&mut workbook, &name, lines[best], &positions, &mut rows)?;
            found.iter_mut().zip(positions).for_each(|(found, position)| *found = found.or(position));
        } else if let Some(widest) =
            headers.into_iter().rev().max_by_key(|header| (header.matches(), header.width()))
        {
            first_filled.get_or_insert((name, widest));
        }
    }
    if found.iter().any(Option::is_some) {
        return Ok(Sheets { rows, positions: found, headers: read });
    }
    let (name, widest) = first_filled.ok_or(Problem::Empty)?;
    let column =
        list_column(columns).filter(|_| widest.width() == 1).ok_or_else(|| widest.complaint(columns))?;
    let positions: Vec<_> =
        (0..columns.len()).map(|at| (at == column).then_some(widest.headings.len() - 1)).collect();
    copy_rows(&mut workbook, &name, 0, &positions, &mut rows)?;
    Ok(Sheets { rows, positions, headers: Vec::new() })
}

/// How many bytes may still be taken.
struct Room {
    left: usize,
    limit: usize,
}

impl Room {
    fn new(limit: usize) -> Self {
        Self { left: limit, limit }
    }

    fn take(&mut self, bytes: usize) -> Result<(), Problem> {
        self.left = self.left.checked_sub(bytes).ok_or(Problem::TooLarge(self.limit))?;
        Ok(())
    }
}

fn unreadable(error: XlsxError) -> Problem {
    Problem::Workbook(error.to_string())
}

/// The filled rows among which a header is looked for, by line.
fn first_rows(workbook: &mut Workbook, sheet: &str) -> Result<BTreeMap<u64, Vec<String>>, Problem> {
    let (mut rows, mut room) = (BTreeMap::<u64, Vec<String>>::new(), Room::new(MAX_LINE_BYTES));
    for_each_cell(workbook, sheet, |line, column, cell| {
        if rows.len() == HEAD_ROWS && !rows.contains_key(&line) {
            return Ok(ControlFlow::Break(()));
        }
        room.take(cell.text.len())?;
        let cells = rows.entry(line).or_default();
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = cell.text;
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(rows)
}

/// Copies the cells at `positions` of each filled row below the header.
fn copy_rows(
    workbook: &mut Workbook,
    sheet: &str,
    header_line: u64,
    positions: &[Option<usize>],
    rows: &mut Spool,
) -> Result<(), Problem> {
    rows.start_sheet(sheet);
    let (mut open_line, mut cells) = (None, vec![Cell::default(); positions.len()]);
    for_each_cell(workbook, sheet, |line, column, cell| {
        if line > header_line {
            if let Some(ended) = open_line.replace(line).filter(|&earlier| earlier != line) {
                rows.push(ended, &cells)?;
                cells.fill(Cell::default());
            }
            if let Some(place) = positions.iter().position(|&position| position == Some(column)) {
                cells[place] = cell;
            }
        }
        Ok(ControlFlow::Continue(()))
    })?;
    open_line.map_or(Ok(()), |line| rows.push(line, &cells))
}

/// Gives each filled cell with its line and column. A dense range would allocate every empty cell up to the last.
fn for_each_cell(
    workbook: &mut Workbook,
    sheet: &str,
    mut take: impl FnMut(u64, usize, Cell) -> Result<ControlFlow<()>, Problem>,
) -> Result<(), Problem> {
    let mut reader = match workbook.worksheet_cells_reader(sheet) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(()),
        reader => reader.map_err(unreadable)?,
    };
    while let Some(cell) = reader.next_cell().map_err(unreadable)? {
        let ((row, column), cell) = (cell.get_position(), text_of(cell.get_value()));
        let is_filled = !cell.text.is_empty() && (column as usize) < MAX_COLUMNS;
        if is_filled && take(u64::from(row) + 1, column as usize, cell)?.is_break() {
            break;
        }
    }
    Ok(())
}

fn text_of(value: &DataRef) -> Cell {
    let (text, ambiguous) = match value {
        DataRef::Empty => (String::new(), false),
        DataRef::String(text) => (text.trim().to_owned(), false),
        DataRef::SharedString(text) => (text.trim().to_owned(), false),
        DataRef::Bool(value) => (value.to_string(), false),
        DataRef::Int(number) => (number.to_string(), false),
        DataRef::Float(number) => (number.to_string(), number.fract() != 0.0),
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => (text.clone(), true),
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            (format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"), true)
        }
        DataRef::Error(error) => (error.to_string(), true),
    };
    Cell { text, ambiguous }
}
