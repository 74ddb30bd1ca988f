//! A corpus larger than memory, shuffled through temporary files: each line goes to a random shard, and one
//! shard at a time is read and shuffled. A shuffling buffer would not do, since real corpora come sorted.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufWriter, Seek, Write};
use std::ops::Range;
use std::path::PathBuf;

use rand::Rng;
use rand::seq::SliceRandom;

use super::Sample;
use super::read::read_inputs;
use crate::train::trainer::generator;
use crate::{Error, Kind, Ranks, Result};

/// Of the files as they lie on disk; compressed ones grow about fourfold.
const SHARD_BYTES: u64 = 4 << 20;
/// Stays under the usual limit on open files.
const MOST_SHARDS: u64 = 900;
/// What a pipe is taken to hold.
const UNKNOWN_BYTES: u64 = 200 * SHARD_BYTES;
/// A shard's lines are dealt in turn to this many lanes, and shuffled only within them. Each rank keeps whole
/// lanes, so the order is the same for any number of ranks that divides this.
const LANES: usize = 24;

/// Unlabelled inputs in a seeded random order. Each rank stores only its own.
pub(crate) struct Corpus {
    pub kind: Kind,
    pub fingerprint: u64,
    /// Files without names, which vanish however the process ends.
    shards: Vec<File>,
    /// The lines of each shard, on all ranks together.
    sizes: Vec<usize>,
    seed: u64,
    /// The epoch and shard in memory, and its lines.
    loaded: Option<((usize, usize), Vec<String>)>,
}

impl Corpus {
    /// Reads lists or tables. Without a `kind`, the first file's first lines decide. Bad rows go to `skip`.
    pub fn shuffle(
        files: &[PathBuf],
        kind: Option<Kind>,
        seed: u64,
        mut sample: Option<&mut Sample>,
        skip: &mut dyn FnMut(Error),
    ) -> Result<Self> {
        let size =
            |file: &PathBuf| file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
        let bytes: u64 = files.iter().map(|file| size(file).unwrap_or(UNKNOWN_BYTES)).sum();
        let (count, ranks) = (bytes.div_ceil(SHARD_BYTES).clamp(1, MOST_SHARDS) as usize, Ranks::current());
        let shards: Vec<File> =
            (0..count).map(|_| tempfile::tempfile()).collect::<Result<_, _>>().map_err(in_temporary)?;
        let mut writers: Vec<_> = shards.iter().map(BufWriter::new).collect();
        let (mut sizes, mut generator, mut identity) =
            (vec![0; count], generator(seed, "shards", 0), DefaultHasher::new());
        let kind = read_inputs(files, kind, skip, |input| {
            let shard = generator.random_range(0..count);
            input.hash(&mut identity);
            if sizes[shard] % ranks.count == ranks.own {
                writeln!(writers[shard], "{}", input.replace(['\n', '\r'], " ")).map_err(in_temporary)?;
            }
            sizes[shard] += 1;
            if let Some(sample) = &mut sample {
                sample.offer(input);
            }
            Ok(())
        })?;
        writers.into_iter().try_for_each(|mut writer| writer.flush()).map_err(in_temporary)?;
        Ok(Self { kind, fingerprint: identity.finish(), shards, sizes, seed, loaded: None })
    }

    pub fn len(&self) -> usize {
        self.sizes.iter().sum()
    }

    /// Those of some places in the endless stream of epochs that are this rank's, with their lines.
    pub fn own_lines(&mut self, places: Range<usize>) -> Result<Vec<(usize, String)>> {
        let (ranks, length, mut own) = (Ranks::current(), self.len(), Vec::new());
        for place in places {
            let (epoch, mut offset, mut shard) = (place / length, place % length, 0);
            while offset >= self.sizes[shard] {
                offset -= self.sizes[shard];
                shard += 1;
            }
            if offset % ranks.count != ranks.own {
                continue;
            }
            let loaded = match self.loaded.take().filter(|(held, _)| *held == (epoch, shard)) {
                Some(loaded) => loaded,
                None => ((epoch, shard), self.shuffled(epoch, shard)?),
            };
            // An epoch reads each line once.
            own.push((place, std::mem::take(&mut self.loaded.insert(loaded).1[offset / ranks.count])));
        }
        Ok(own)
    }

    fn shuffled(&self, epoch: usize, shard: usize) -> Result<Vec<String>> {
        let (mut file, ranks) = (&self.shards[shard], Ranks::current());
        let text = file.rewind().and_then(|()| io::read_to_string(file)).map_err(in_temporary)?;
        let (mut lines, lanes): (Vec<&str>, _) =
            (text.lines().collect(), LANES.next_multiple_of(ranks.count));
        for lane in (ranks.own..lanes).step_by(ranks.count) {
            let (first, gap) = (lane / ranks.count, lanes / ranks.count);
            let mut own: Vec<&str> = lines.iter().skip(first).step_by(gap).copied().collect();
            own.shuffle(&mut generator(
                self.seed,
                "lines",
                (epoch * self.sizes.len() + shard) * lanes + lane,
            ));
            lines.iter_mut().skip(first).step_by(gap).zip(own).for_each(|(place, line)| *place = line);
        }
        Ok(lines.into_iter().map(str::to_owned).collect())
    }
}

fn in_temporary(error: io::Error) -> Error {
    Error::io(&std::env::temp_dir())(error)
}
