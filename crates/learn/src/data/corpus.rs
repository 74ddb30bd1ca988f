//! A corpus larger than memory, shuffled through temporary files: each line goes to a random shard, and one
//! shard at a time is read and shuffled. A shuffling buffer would not do, since real corpora come sorted.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use rand::Rng;
use rand::seq::SliceRandom;
use tempfile::TempDir;

use super::read::read_inputs;
use crate::train::trainer::generator;
use crate::{Error, Kind, Result};

/// Of the files as they lie on disk; compressed ones grow about fourfold.
const SHARD_BYTES: u64 = 4 << 20;
/// Stays under the usual limit on open files.
const MOST_SHARDS: u64 = 900;
const SAMPLE_LINES: usize = 1_000_000;

/// Unlabelled inputs in a seeded random order.
pub struct Corpus {
    kind: Kind,
    pub(crate) fingerprint: u64,
    folder: TempDir,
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
        let folder = TempDir::with_prefix("threatsift").map_err(Error::io(&std::env::temp_dir()))?;
        let bytes: u64 =
            files.iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum();
        let count = bytes.div_ceil(SHARD_BYTES).clamp(1, MOST_SHARDS) as usize;
        let create = |shard: usize| File::create(folder.path().join(shard.to_string())).map(BufWriter::new);
        let mut shards: Vec<_> =
            (0..count).map(create).collect::<Result<_, _>>().map_err(Error::io(folder.path()))?;
        let (mut sizes, mut generator, mut identity) =
            (vec![0; count], generator(seed, "shards", 0), DefaultHasher::new());
        for file in files {
            kind = Some(read_inputs(file, kind, skip, |input| {
                let shard = generator.random_range(0..count);
                input.hash(&mut identity);
                sizes[shard] += 1;
                writeln!(shards[shard], "{}", input.replace(['\n', '\r'], " "))
                    .map_err(Error::io(folder.path()))
            })?);
        }
        shards.iter_mut().try_for_each(Write::flush).map_err(Error::io(folder.path()))?;
        let kind = kind.ok_or_else(|| Error::Settings("there is no data to train on".into()))?;
        Ok(Self { kind, fingerprint: identity.finish(), folder, sizes, seed, loaded: None })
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
        let mut lines = Vec::new();
        for shard in 0..self.sizes.len() {
            if lines.len() < SAMPLE_LINES {
                lines.extend(self.read(shard)?);
            }
        }
        Ok(lines)
    }

    fn read(&self, shard: usize) -> Result<Vec<String>> {
        let path = self.folder.path().join(shard.to_string());
        Ok(fs::read_to_string(&path).map_err(Error::io(&path))?.lines().map(str::to_owned).collect())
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
