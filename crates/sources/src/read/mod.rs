//! Files of any supported format, as a stream of documents.

mod archive;
mod budget;
mod dump;
mod feed;
mod file;
pub(crate) mod folder;
mod format;
mod json;
mod mail;
pub(crate) mod opml;
mod out;
mod rows;
mod whole;
mod xml;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use tables::Input;

pub(crate) use self::archive::MAX_ARCHIVE_BYTES;
use self::budget::contained;
use self::format::Format;
use self::out::{Item, Out, Served};
use crate::http::Response;
use crate::{Document, Problem, Result};

/// The most text that one document may have. Of a longer one only the start is read, and it says so.
pub const MAX_TEXT_BYTES: usize = 4 << 20;
/// The largest feed, page, mail, JSON record or member of a zip file: each is held in memory.
const MAX_WHOLE_BYTES: usize = 64 << 20;
/// How many documents are read ahead of the caller.
const READ_AHEAD: usize = 16;
/// Nested mail is parsed and freed by recursion.
const STACK_BYTES: usize = 32 << 20;

/// The documents of a file, of the files under a folder, or of standard input for `-`.
/// The format is told from the content, and gzip and zstd are undone.
pub fn read_file(path: impl AsRef<Path>) -> Documents {
    let (name, path) = (path.as_ref().to_string_lossy(), path.as_ref().to_owned());
    Documents::spawn(&name, move |out| {
        if !path.is_dir() {
            return out.read(Input::open(&path)?);
        }
        let files = folder::files(&path);
        if files.is_empty() {
            return Err(
                Problem::Unsupported { what: "an empty folder", advice: "put files in it" }.at(&out.name)
            );
        }
        files
            .into_iter()
            .try_for_each(|file| out.or_report(file.and_then(|file| out.read(Input::open(file)?))))
    })
}

/// The documents in `bytes`. `name` appears in errors, and its extension hints at the format.
pub fn read_bytes(name: &str, bytes: Vec<u8>) -> Documents {
    Documents::spawn(name, |out| out.read(Input::new(&out.name, std::io::Cursor::new(bytes))?))
}

/// Like [`read_bytes`], for a server that reads many files at once: no feed, page, mail or record in `bytes` may
/// unpack to more than `max_bytes`, and none takes more than a few times that in memory.
/// Only three are read at a time, so take each one's documents without waiting for another's.
pub fn read_upload(name: &str, bytes: Vec<u8>, max_bytes: usize) -> Documents {
    Documents::spawn(name, move |out| {
        let _turn = upload_turn();
        let out = Out { max_bytes: max_bytes.min(MAX_WHOLE_BYTES), ..out.clone() };
        out.read(Input::new(&out.name, std::io::Cursor::new(bytes))?)
    })
}

/// Takes a free one of three locks, or else waits for the next in turn.
fn upload_turn() -> MutexGuard<'static, ()> {
    static READERS: [Mutex<()>; 3] = [const { Mutex::new(()) }; 3];
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    READERS.iter().find_map(|reader| reader.try_lock().ok()).unwrap_or_else(|| {
        let next = NEXT.fetch_add(1, Ordering::Relaxed) % READERS.len();
        READERS[next].lock().unwrap_or_else(PoisonError::into_inner)
    })
}

/// The documents in a reply, which must be a feed or records, or else a zip file where one `is_archive`.
pub(crate) fn read_response(name: &str, response: Response, is_archive: bool) -> Documents {
    // Relative links must not inherit a password.
    let mut url = response.url.clone();
    let _ = url.set_password(None).and(url.set_username(""));
    let served = Some(Served { url, charset: response.charset().map(str::to_owned) });
    Documents::spawn(name, move |out| {
        let mut input = match response.is_packed {
            true => Input::new(&out.name, response.body)?,
            false => Input::uncompressed(&out.name, response.body),
        };
        match (Format::of(&mut input)?, is_archive) {
            (Format::Zip, true) => out.read(input),
            (Format::Feed | Format::Json | Format::JsonLines, false) => {
                Out { served, ..out.clone() }.read(input)
            }
            (Format::Html | Format::Text, _) => Err(Problem::WebPage.at(&out.name)),
            _ => Err(Problem::Unsupported { what: "no feed or JSON", advice: "save it, and add the file" }
                .at(&out.name)),
        }
    })
}

/// Documents in the order of their file. An error names its place, and reading goes on after it where it can.
pub struct Documents {
    name: Arc<str>,
    receiver: Receiver<Item>,
    reader: Option<JoinHandle<()>>,
}

impl Documents {
    /// The parsers push what they find, so they run on a thread of their own, which ends when this is dropped.
    fn spawn(name: &str, read: impl FnOnce(&Out) -> Result<()> + Send + 'static) -> Self {
        let (sender, receiver) = sync_channel(READ_AHEAD);
        let out = Out { name: name.into(), sender, served: None, max_bytes: MAX_WHOLE_BYTES };
        let spare = out.clone();
        let reader = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || drop(read(&out).or_else(|error| out.send(Err(error)))));
        let reader = reader.map_err(|error| spare.send(Err(Problem::io(error).at(name)))).ok();
        Self { name: spare.name, receiver, reader }
    }
}

impl Iterator for Documents {
    type Item = Result<Document>;

    fn next(&mut self) -> Option<Result<Document>> {
        let ended_badly = || self.reader.take()?.join().err().map(|_| Err(Problem::Stopped.at(&self.name)));
        self.receiver.recv().ok().map(|(item, _receipt)| item).or_else(ended_badly)
    }
}

impl Out {
    /// Hands `input` to the parser of its format.
    fn read(&self, mut input: Input) -> Result<()> {
        let out = Self { name: input.name().clone(), ..self.clone() };
        let format = Format::of(&mut input)?;
        let read = || match format {
            Format::Zip => archive::read(input, &out),
            Format::Feed => feed::read(input, &out),
            Format::Html => whole::page(input, &out),
            Format::Text => whole::text(input, &out),
            Format::Pdf => whole::pdf(input, &out),
            Format::Rtf => whole::rtf(input, &out),
            Format::Picture => whole::picture(input, &out),
            Format::Outlook => mail::read_outlook(input, &out),
            Format::Json => json::read_values(input, &out),
            Format::JsonLines => json::read_lines(input, &out),
            Format::Table => rows::read(input, &out),
            Format::Mail => mail::read_one(input, &out),
            Format::Mbox => mail::read_mbox(input, &out),
            Format::StackExchangeDump => dump::read(input, &out),
        };
        contained(read).unwrap_or_else(|problem| Err(problem.at(&out.name)))
    }
}
