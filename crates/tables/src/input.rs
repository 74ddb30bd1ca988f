//! A named stream of bytes, decompressed.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Lines, Problem, Result};

type Reader = Box<dyn Read + Send>;

/// A file, standard input or any reader, with gzip or zstd undone.
pub struct Input {
    name: Arc<str>,
    /// What [`Input::peek`] has read ahead.
    head: Cursor<Vec<u8>>,
    reader: Reader,
    live: bool,
    /// The file, if these are its own bytes and it can be read in any order.
    file: Option<File>,
}

impl Input {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::plain("standard input".into(), Box::new(io::stdin()), true).decompressed();
        }
        let name: Arc<str> = path.to_string_lossy().into();
        let file = File::open(path).map_err(|error| Problem::Io(error).in_file(&name))?;
        let live = !file.metadata().is_ok_and(|metadata| metadata.is_file());
        Self { file: file.try_clone().ok().filter(|_| !live), ..Self::plain(name, Box::new(file), live) }
            .decompressed()
    }

    /// Wraps a reader. `name` appears in errors, and its extension hints at the format.
    pub fn new(name: &str, reader: impl Read + Send + 'static) -> Result<Self> {
        Self::uncompressed(name, reader).decompressed()
    }

    /// Like [`Input::new`], but the bytes are taken as they are.
    pub fn uncompressed(name: &str, reader: impl Read + Send + 'static) -> Self {
        Self::plain(name.into(), Box::new(reader), false)
    }

    fn plain(name: Arc<str>, reader: Reader, live: bool) -> Self {
        Self { name, head: Cursor::default(), reader, live, file: None }
    }

    fn decompressed(mut self) -> Result<Self> {
        let (name, live) = (self.name.clone(), self.live);
        let reader: Reader = match self.peek(4)? {
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(self)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(long_window_zstd(self).map_err(|error| Problem::Io(error).in_file(&name))?)
            }
            _ => return Ok(self),
        };
        Ok(Self::plain(name, reader, live))
    }

    /// The name that errors use.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// The name's extension in lower case, without that of the compression: `csv` for `A.CSV.gz`.
    pub fn extension(&self) -> String {
        let name = self.name.to_lowercase();
        let name = [".gz", ".zst", ".zstd"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
        Path::new(name).extension().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether this is a pipe or a terminal, on which a read may wait for long.
    pub fn is_live(&self) -> bool {
        self.live
    }

    /// The first bytes, which stay unread: at least `count` unless the input is shorter, and more if they are at hand.
    pub fn peek(&mut self, count: usize) -> Result<&[u8]> {
        let start = self.head.position() as usize;
        let mut chunk = [0; 8192];
        while self.head.get_ref().len() < start + count {
            match self.reader.read(&mut chunk) {
                Ok(0) => break,
                Ok(read) => self.head.get_mut().extend_from_slice(&chunk[..read]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Problem::Io(error).in_file(&self.name)),
            }
        }
        Ok(&self.head.get_ref()[start..])
    }

    /// The same input without its byte-order mark, and in UTF-8 if the mark said UTF-16.
    pub fn decoded(self) -> Self {
        let (name, live) = (self.name.clone(), self.live);
        let reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self);
        Self::plain(name, Box::new(reader), live)
    }

    /// The [decoded](Input::decoded) lines.
    pub fn lines(self) -> Lines {
        Lines::new(self.decoded())
    }

    /// Whether it starts as a Parquet file does.
    pub fn is_parquet(&mut self) -> Result<bool> {
        Ok(self.peek(4)?.starts_with(crate::parquet::SIGNATURE))
    }

    /// For a format that is read from its end, of at most `limit` bytes. A stream is first copied to a temporary file.
    pub fn into_file(mut self, limit: usize) -> Result<File> {
        let (name, limit_bytes) = (self.name.clone(), limit as u64);
        let copy = |stream: Self| {
            let mut file = tempfile::tempfile()?;
            io::copy(&mut stream.take(limit_bytes.saturating_add(1)), &mut file).map(|_| file)
        };
        let file = self.file.take().map_or_else(|| copy(self), Ok);
        match file.and_then(|mut file| file.rewind().and(file.metadata()).map(|about| (file, about.len()))) {
            Err(error) => Err(Problem::Io(error).in_file(&name)),
            Ok((_, length)) if length > limit_bytes => Err(Problem::TooLarge(limit).in_file(&name)),
            Ok((file, _)) => Ok(file),
        }
    }

    /// All the bytes, or an error as soon as there are more than `limit`.
    pub fn read_all(mut self, limit: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self.by_ref().take(limit as u64 + 1).read_to_end(&mut bytes) {
            Err(error) => Err(Problem::Io(error).in_file(&self.name)),
            Ok(read) if read > limit => Err(Problem::TooLarge(limit).in_file(&self.name)),
            Ok(_) => Ok(bytes),
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 => self.reader.read(buffer),
            read => Ok(read),
        }
    }
}

/// Reddit's dumps are written with `--long=31`, which a default decoder refuses.
fn long_window_zstd(input: Input) -> io::Result<impl Read + Send> {
    let mut decoder = zstd::Decoder::new(input)?;
    decoder.window_log_max(31)?;
    Ok(decoder)
}
