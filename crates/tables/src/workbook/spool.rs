//! A workbook's rows, between being read and being asked for. A large workbook's wait in a temporary file.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::sync::Arc;

use tempfile::SpooledTempFile;

use super::Room;
use crate::row::Cell;
use crate::{Problem, Row};

const IN_MEMORY_BYTES: usize = 8 << 20;
/// What a row takes beside its cells, for a caller that keeps it.
const ROW_BYTES: usize = 200;

pub(crate) struct Spool {
    file: BufWriter<SpooledTempFile>,
    room: Room,
    /// Each sheet's name, unless it is the first with rows, and how many rows it has.
    sheets: Vec<(Option<Arc<str>>, usize)>,
    width: usize,
}

impl Spool {
    /// For rows of `width` cells, which would take no more than `limit` in memory.
    pub(super) fn new(width: usize, limit: usize) -> Self {
        let file = BufWriter::new(tempfile::spooled_tempfile(IN_MEMORY_BYTES));
        Self { file, room: Room::new(limit), sheets: Vec::new(), width }
    }

    pub(super) fn start_sheet(&mut self, name: &str) {
        let follows_rows = self.sheets.iter().any(|&(_, rows)| rows > 0);
        self.sheets.push((follows_rows.then(|| name.into()), 0));
    }

    pub(super) fn push(&mut self, line: u64, cells: &[Cell]) -> Result<(), Problem> {
        self.room.take(ROW_BYTES + cells.iter().map(|cell| cell.text.len()).sum::<usize>())?;
        if let Some((_, rows)) = self.sheets.last_mut() {
            *rows += 1;
        }
        write_row(&mut self.file, line, cells).map_err(Problem::Io)
    }

    pub fn into_rows(self) -> io::Result<impl Iterator<Item = io::Result<Row>> + Send> {
        let mut file = self.file.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.rewind()?;
        let (mut file, width) = (BufReader::new(file), self.width);
        let sheets = self.sheets.into_iter().flat_map(|(name, rows)| std::iter::repeat_n(name, rows));
        Ok(sheets.map(move |sheet| Ok(read_row(&mut file, width)?.on_sheet(sheet))))
    }
}

fn write_row(file: &mut impl Write, line: u64, cells: &[Cell]) -> io::Result<()> {
    file.write_all(&line.to_ne_bytes())?;
    for cell in cells {
        file.write_all(&[cell.ambiguous.into()])?;
        file.write_all(&cell.text.len().to_ne_bytes())?;
        file.write_all(cell.text.as_bytes())?;
    }
    Ok(())
}

fn read_row(file: &mut impl Read, width: usize) -> io::Result<Row> {
    let line = u64::from_ne_bytes(read_array(file)?);
    let cell = |_| {
        let ambiguous = read_array(file)? == [1];
        let mut text = vec![0; usize::from_ne_bytes(read_array(file)?)];
        file.read_exact(&mut text)?;
        Ok(Cell { text: String::from_utf8(text).map_err(io::Error::other)?, ambiguous })
    };
    Ok(Row::new(line, (0..width).map(cell).collect::<io::Result<_>>()?))
}

fn read_array<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}
