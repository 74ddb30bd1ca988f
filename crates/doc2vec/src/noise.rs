//! Drawing noise words for negative sampling.

use rand::RngCore;
use rand_distr::Distribution;
use rand_distr::weighted::WeightedAliasIndex;
use rand_pcg::Pcg64Mcg;

/// The rows of this many words fit in a core's own cache.
const POOL: usize = 64;

pub(crate) type Table = WeightedAliasIndex<f32>;

/// A source of noise words.
///
/// Descent waits mostly for the rows of noise words to arrive from memory. So it draws from a small pool, in
/// which one word is replaced for each real word: every word is as likely as before, but its row is fetched
/// once and used several times.
pub(crate) struct Noise<'a> {
    table: &'a Table,
    pool: [u32; POOL],
    oldest: usize,
    next: u32,
}

impl<'a> Noise<'a> {
    pub fn new(table: &'a Table, random: &mut Pcg64Mcg) -> Self {
        let mut sample = || table.sample(random) as u32;
        Self { table, pool: std::array::from_fn(|_| sample()), oldest: 0, next: sample() }
    }

    /// Replaces the oldest word, and returns the one that will enter next time.
    #[inline(always)]
    pub fn refresh(&mut self, random: &mut Pcg64Mcg) -> u32 {
        self.pool[self.oldest] = std::mem::replace(&mut self.next, self.table.sample(random) as u32);
        self.oldest = (self.oldest + 1) % POOL;
        self.next
    }

    #[inline(always)]
    pub fn draw(&self, random: &mut Pcg64Mcg) -> u32 {
        self.pool[random.next_u32() as usize % POOL]
    }
}
