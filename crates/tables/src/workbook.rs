//! Rows of an xlsx workbook.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};
use std::sync::Arc;

use calamine::{DataRef, Reader, SheetVisible, Xlsx, XlsxError};

use crate::columns::{Header, best_header, list_column};
use crate::layout::HEAD_ROWS;
use crate::row::Cell;
use crate::{Column, Problem, Row};

/// The most memory that a workbook's cells may take, unless the caller sets less.
pub(crate) const MAX_MEMORY: usize = 512 << 20;
/// What a row takes beside its cells.
const ROW_BYTES: usize = 200;

type Workbook = Xlsx<Cursor<Vec<u8>>>;
/// The filled cells of each filled row, by row and column.
type Grid = BTreeMap<u32, Vec<(usize, Cell)>>;

/// What a workbook holds of the wanted columns.
pub(crate) struct Sheets {
    pub rows: Vec<Row>,
    /// Where each column first is.
    pub positions: Vec<Option<usize>>,
    /// The headings of each sheet that was read.
    pub headers: Vec<Vec<String>>,
}

/// Reads every visible sheet that has the wanted columns.
pub(crate) fn read(bytes: Vec<u8>, columns: &[Column], max_memory: usize) -> Result<Sheets, Problem> {
    let mut room = Room { left: max_memory, limit: max_memory };
    room.take(loaded_bytes(&bytes, max_memory))?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let visible = workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let names: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
    let (mut first_filled, mut rows, mut found) = (None, Vec::new(), vec![None; columns.len()]);
    let mut read = Vec::new();
    for name in names {
        let head = read_sheet(&mut workbook, &name, HEAD_ROWS, &mut room, |_| true)?;
        let mut headers: Vec<_> = head.values().map(|cells| Header::new(headings(cells), columns)).collect();
        if let Some(best) = best_header(headers.iter(), columns) {
            let Header { headings, positions } = headers.swap_remove(best).unambiguous()?;
            read.push(headings);
            let grid =
                read_sheet(&mut workbook, &name, usize::MAX, &mut room, |at| positions.contains(&Some(at)))?;
            let sheet = (!rows.is_empty()).then(|| Arc::from(name));
            rows.extend(
                pick(grid.into_iter().skip(best + 1), &positions).map(|row| row.on_sheet(sheet.clone())),
            );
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
    let grid = read_sheet(&mut workbook, &name, usize::MAX, &mut room, |at| positions.contains(&Some(at)))?;
    Ok(Sheets { rows: pick(grid.into_iter(), &positions).collect(), positions, headers: Vec::new() })
}

/// How much memory the cells may still take.
struct Room {
    left: usize,
    limit: usize,
}

impl Room {
    fn take(&mut self, bytes: usize) -> Result<(), Problem> {
        self.left = self.left.checked_sub(bytes).ok_or(Problem::TooLarge(self.limit))?;
        Ok(())
    }
}

/// What the parts unpack to that are loaded whole, such as the shared strings. A zip's own figures may be false.
fn loaded_bytes(workbook: &[u8], limit: usize) -> usize {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(workbook)) else { return 0 };
    let mut total = 0;
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().to_lowercase();
        let is_loaded = ["sharedstrings.xml", "styles.xml", "workbook.xml", ".rels"]
            .iter()
            .any(|end| name.ends_with(end));
        if let Some(Ok(part)) = (is_loaded && total <= limit).then(|| archive.by_index(index)) {
            total += io::copy(&mut part.take(limit as u64 + 1), &mut io::sink()).unwrap_or(0) as usize;
        }
    }
    total
}

fn unreadable(error: XlsxError) -> Problem {
    Problem::Workbook(error.to_string())
}

/// Reads cell by cell, since a dense range would allocate every empty cell up to the last filled one.
fn read_sheet(
    workbook: &mut Workbook,
    name: &str,
    rows: usize,
    room: &mut Room,
    wanted: impl Fn(usize) -> bool,
) -> Result<Grid, Problem> {
    let mut reader = match workbook.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(Grid::new()),
        reader => reader.map_err(unreadable)?,
    };
    let mut grid = Grid::new();
    while let Some(cell) = reader.next_cell().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        let cell = text_of(cell.get_value());
        if cell.text.is_empty() || column >= 1 << 14 {
            continue;
        }
        if grid.len() == rows && !grid.contains_key(&row) {
            break;
        }
        let cells = grid.entry(row).or_default();
        if wanted(column as usize) {
            room.take(cell.text.len() + size_of::<Cell>() + if cells.is_empty() { ROW_BYTES } else { 0 })?;
            cells.push((column as usize, cell));
        }
    }
    Ok(grid)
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

fn headings(cells: &[(usize, Cell)]) -> Vec<String> {
    let mut headings = vec![String::new(); cells.iter().map(|(at, _)| at + 1).max().unwrap_or(0)];
    for (at, cell) in cells {
        headings[*at].clone_from(&cell.text);
    }
    headings
}

fn pick(
    rows: impl Iterator<Item = (u32, Vec<(usize, Cell)>)>,
    positions: &[Option<usize>],
) -> impl Iterator<Item = Row> {
    let row = |(number, mut cells): (u32, Vec<(usize, Cell)>)| {
        let mut take = |position: &Option<usize>| {
            let found = cells.iter_mut().find(|(at, _)| Some(*at) == *position);
            found.map(|(_, cell)| std::mem::take(cell)).unwrap_or_default()
        };
        Row::new(u64::from(number) + 1, positions.iter().map(&mut take).collect())
    };
    rows.map(row)
}
