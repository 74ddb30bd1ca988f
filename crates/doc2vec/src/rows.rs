//! A matrix with a row for each word: shared and learning in training, read-only in inference.

use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError};

use kernels::{add_scaled, prefetch};

/// The processor follows a longer row by itself.
const PREFETCH_BYTES: usize = 1024;

pub(crate) trait Rows {
    /// Whether the rows change.
    const LEARNS: bool;

    /// Adds a word's row to `sum`.
    #[inline(always)]
    fn add_to(&self, word: u32, sum: &mut [f32]) {
        add_scaled(sum, &self.hold(word), 1.0);
    }

    /// Adds `change` to a word's row.
    fn learn(&self, word: u32, change: &[f32]);

    /// A row that no other thread changes while it is held.
    type Held<'r>: Deref<Target = [f32]>
    where
        Self: 'r;

    /// Starts to bring a word's row into the cache.
    fn expect(&self, word: u32);

    /// Holds a word's row, waiting for it if need be. The caller must hold no other.
    fn hold(&self, word: u32) -> Self::Held<'_>;

    /// Holds a word's row, unless it is held already.
    fn try_hold(&self, word: u32) -> Option<Self::Held<'_>>;

    /// Adds `gradient × row` to `error`, and `gradient × input` to the row.
    fn exchange(row: &mut Self::Held<'_>, input: &[f32], error: &mut [f32], gradient: f32);
}

/// Rows that all threads train at once. word2vec lets its threads race; a lock for each row is almost never
/// contended, and keeps this safe.
pub(crate) struct Shared<'a> {
    rows: Vec<Mutex<&'a mut [f32]>>,
    address: usize,
    row_bytes: usize,
}

impl<'a> Shared<'a> {
    pub fn new(values: &'a mut [f32], width: usize) -> Self {
        let (address, row_bytes) = (values.as_ptr().addr(), width * size_of::<f32>());
        Self { rows: values.chunks_exact_mut(width).map(Mutex::new).collect(), address, row_bytes }
    }
}

pub(crate) struct Locked<'r, 'a>(MutexGuard<'r, &'a mut [f32]>);

impl Deref for Locked<'_, '_> {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.0
    }
}

impl<'a> Rows for Shared<'a> {
    const LEARNS: bool = true;

    type Held<'r>
        = Locked<'r, 'a>
    where
        Self: 'r;

    #[inline(always)]
    fn learn(&self, word: u32, change: &[f32]) {
        add_scaled(&mut self.hold(word).0, change, 1.0);
    }

    #[inline(always)]
    fn expect(&self, word: u32) {
        prefetch(std::ptr::from_ref(&self.rows[word as usize]).addr(), 1);
        prefetch(self.address + word as usize * self.row_bytes, self.row_bytes.min(PREFETCH_BYTES));
    }

    #[inline(always)]
    fn hold(&self, word: u32) -> Self::Held<'_> {
        Locked(self.rows[word as usize].lock().unwrap_or_else(PoisonError::into_inner))
    }

    #[inline(always)]
    fn try_hold(&self, word: u32) -> Option<Self::Held<'_>> {
        self.rows[word as usize].try_lock().ok().map(Locked)
    }

    #[inline(always)]
    fn exchange(row: &mut Self::Held<'_>, input: &[f32], error: &mut [f32], gradient: f32) {
        exchange(&mut row.0, input, error, gradient);
    }
}

/// A function of its own tells the compiler that the three slices do not overlap.
#[inline(always)]
fn exchange(row: &mut [f32], input: &[f32], error: &mut [f32], gradient: f32) {
    for ((row, input), error) in row.iter_mut().zip(input).zip(error) {
        *error += gradient * *row;
        *row += gradient * input;
    }
}

pub(crate) struct Frozen<'a> {
    pub values: &'a [f32],
    pub width: usize,
}

impl Rows for Frozen<'_> {
    const LEARNS: bool = false;

    type Held<'r>
        = &'r [f32]
    where
        Self: 'r;

    #[inline(always)]
    fn learn(&self, _word: u32, _change: &[f32]) {}

    #[inline(always)]
    fn expect(&self, word: u32) {
        let row = self.hold(word);
        prefetch(row.as_ptr().addr(), size_of_val(row).min(PREFETCH_BYTES));
    }

    #[inline(always)]
    fn hold(&self, word: u32) -> &[f32] {
        &self.values[word as usize * self.width..][..self.width]
    }

    #[inline(always)]
    fn try_hold(&self, word: u32) -> Option<&[f32]> {
        Some(self.hold(word))
    }

    #[inline(always)]
    fn exchange(row: &mut &[f32], _input: &[f32], error: &mut [f32], gradient: f32) {
        add_scaled(error, row, gradient);
    }
}
