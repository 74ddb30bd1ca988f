//! A corpus larger than memory, shuffled through temporary files: each line goes to a random shard, and one
//! shard at a time is read and shuffled. A shuffling buffer would not do, since real corpora come sorted.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufWriter, Seek, Write};
use std::path::PathBuf;

use rand::Rng;
use rand::seq::SliceRandom;

use super::read::read_inputs;
use crate::train::trainer::generator;
use crate::{Error, Kind, Result};

/// Of the files as they lie on disk; compressed ones grow about fourfold.
const SHARD_BYTES: u64 = 4 << 20;
/// Stays under the usual limit on open files.
const MOST_SHARDS: u64 = 900;
/// What a pipe is taken to hold.
const UNKNOWN_BYTES: u64 = 200 * SHARD_BYTES;
const SAMPLE_LINES: usize = 1_000_000;
const SAMPLE_BYTES: usize = 128 << 20;

/// Unlabelled inputs in a seeded random order.
pub struct Corpus {
    kind: Kind,
    pub(crate) fingerprint: u64,
    /// Files without names, which vanish however the process ends.
    shards: Vec<File>,
    /// The lines of each shard.
    sizes: Vec<usize>,
    seed: u64,
    /// The epoch and shard in memory, and its lines.
    loaded: Option<((usize, usize), Vec<String>)>,
}

impl Corpus {
    /// Reads lists or tables. Without a `kind`, the first file's first lines decide. Bad rows go to `skip`.
    pub fn shuffle(
        files: &[PathBuf],
        mut kind: Option<Kind>,
        seed: u64,
        skip: &mut dyn FnMut(Error),
    ) -> Result<Self> {
        let size =
            |file: &PathBuf| file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
        let bytes: u64 = files.iter().map(|file| size(file).unwrap_or(UNKNOWN_BYTES)).sum();
        let count = bytes.div_ceil(SHARD_BYTES).clamp(1, MOST_SHARDS) as usize;
        let shards: Vec<File> =
            (0..count).map(|_| tempfile::tempfile()).collect::<Result<_, _>>().map_err(in_temporary)?;
        let mut writers: Vec<_> = shards.iter().map(BufWriter::new).collect();
        let (mut sizes, mut generator, mut identity) =
            (vec![0; count], generator(seed, "shards", 0), DefaultHasher::new());
        for file in files {
            kind = Some(read_inputs(file, kind, skip, |input| {
                let shard = generator.random_range(0..count);
                input.hash(&mut identity);
                sizes[shard] += 1;
                writeln!(writers[shard], "{}", input.replace(['\n', '\r'], " ")).map_err(in_temporary)
            })?);
        }
        writers.into_iter().try_for_each(|mut writer| writer.flush()).map_err(in_temporary)?;
        let kind = kind.ok_or_else(|| Error::Settings("there is no data to train on".into()))?;
        Ok(Self { kind, fingerprint: identity.finish(), shards, sizes, seed, loaded: None })
    }

    /// What the inputs are.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub(crate) fn len(&self) -> usize {
        self.sizes.iter().sum()
    }

    /// Enough lines to learn a vocabulary from.
    pub fn sample(&self) -> Result<Vec<String>> {
        let (mut lines, mut bytes) = (Vec::new(), 0);
        for shard in 0..self.sizes.len() {
            if lines.len() >= SAMPLE_LINES || bytes >= SAMPLE_BYTES {
                break;
            }
            lines.extend(self.read(shard)?.into_iter().inspect(|line| bytes += line.len()));
        }
        Ok(lines)
    }

    fn read(&self, shard: usize) -> Result<Vec<String>> {
        let mut file = &self.shards[shard];
        let text = file.rewind().and_then(|()| io::read_to_string(file)).map_err(in_temporary)?;
        Ok(text.lines().map(str::to_owned).collect())
    }

    /// The line at a place in the endless stream of epochs.
    pub(crate) fn line(&mut self, place: usize) -> Result<&str> {
        let (epoch, mut offset, mut shard) = (place / self.len(), place % self.len(), 0);
        while offset >= self.sizes[shard] {
            offset -= self.sizes[shard];
            shard += 1;
        }
        let loaded = match self.loaded.take().filter(|(held, _)| *held == (epoch, shard)) {
            Some(loaded) => loaded,
            None => {
                let mut lines = self.read(shard)?;
                lines.shuffle(&mut generator(self.seed, "lines", epoch * self.sizes.len() + shard));
                ((epoch, shard), lines)
            }
        };
        Ok(&self.loaded.insert(loaded).1[offset])
    }
}

fn in_temporary(error: io::Error) -> Error {
    Error::io(&std::env::temp_dir())(error)
}
