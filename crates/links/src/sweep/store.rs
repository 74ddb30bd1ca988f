//! Holds the sites of a sweep in bounded memory. What does not fit waits in temporary files.

use std::collections::hash_map::Entry;
use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use foldhash::HashMap;
use foldhash::quality::RandomState;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::site::{Site, SiteCounter};

/// A site always goes to the same file, so that each file can be summed up alone.
const FILES: usize = 64;
/// A site's place in the list and in the index, with their spare room.
const SITE_BYTES: usize = 2 * size_of::<SiteCounter>();

type Sites = Box<dyn Iterator<Item = io::Result<Site>>>;

#[derive(Default)]
pub(super) struct Store {
    counters: Vec<SiteCounter>,
    index: HashMap<String, u32>,
    /// Roughly the memory in use.
    pub bytes: usize,
    files: Vec<BufWriter<File>>,
    hasher: RandomState,
}

impl Store {
    /// Merges a counter into its site's, and gives that one's number, which holds until [`Store::spill`].
    pub fn add(&mut self, counter: SiteCounter) -> u32 {
        match self.index.entry(counter.site.site.clone()) {
            Entry::Occupied(entry) => {
                let known = &mut self.counters[*entry.get() as usize];
                self.bytes -= known.text_bytes();
                known.merge(counter);
                self.bytes += known.text_bytes();
                *entry.get()
            }
            Entry::Vacant(entry) => {
                self.bytes += SITE_BYTES + counter.text_bytes();
                self.counters.push(counter);
                *entry.insert(self.counters.len() as u32 - 1)
            }
        }
    }

    pub fn count(&mut self, site: u32, client: &str, time: Option<Timestamp>, is_flagged: bool) {
        let client = (!client.is_empty()).then(|| (client, self.hasher.hash_one(client)));
        self.bytes += self.counters[site as usize].count(client, time, is_flagged);
    }

    /// Moves every site to the files.
    pub fn spill(&mut self) -> io::Result<()> {
        while self.files.len() < FILES {
            self.files.push(BufWriter::new(tempfile::tempfile()?));
        }
        self.index.clear();
        self.bytes = 0;
        for counter in self.counters.drain(..) {
            write_line(&mut self.files[self.hasher.hash_one(&counter.site.site) as usize % FILES], &counter)?;
        }
        Ok(())
    }

    fn sorted(self) -> Vec<Site> {
        let mut sites: Vec<_> = self.counters.into_iter().map(SiteCounter::finish).collect();
        sites.sort_unstable_by(Site::order);
        sites
    }

    /// How many sites there are, and all of them in order.
    pub fn finish(mut self) -> io::Result<(usize, Sites)> {
        if self.files.is_empty() {
            return Ok((self.counters.len(), Box::new(self.sorted().into_iter().map(Ok))));
        }
        self.spill()?;
        let files = std::mem::take(&mut self.files);
        drop(self);
        let (mut count, mut runs) = (0, Vec::new());
        for file in files {
            let (mut part, mut run) = (Self::default(), BufWriter::new(tempfile::tempfile()?));
            for counter in read_lines(file)? {
                part.add(counter?);
            }
            count += part.counters.len();
            part.sorted().iter().try_for_each(|site| write_line(&mut run, site))?;
            runs.push(read_lines::<Site>(run)?.peekable());
        }
        let merged = std::iter::from_fn(move || {
            let heads = runs.iter_mut().enumerate().filter_map(|(run, sites)| Some((run, sites.peek()?)));
            let (run, _) = heads.min_by(|(_, one), (_, other)| match (one, other) {
                (Ok(one), Ok(other)) => one.order(other),
                _ => one.is_ok().cmp(&other.is_ok()),
            })?;
            runs[run].next()
        });
        Ok((count, Box::new(merged)))
    }
}

fn write_line(file: &mut BufWriter<File>, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *file, value)?;
    file.write_all(b"\n")
}

fn read_lines<T: DeserializeOwned>(file: BufWriter<File>) -> io::Result<impl Iterator<Item = io::Result<T>>> {
    let mut file = file.into_inner()?;
    file.rewind()?;
    Ok(BufReader::new(file).lines().map(|line| Ok(serde_json::from_str(&line?)?)))
}
