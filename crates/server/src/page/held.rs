//! What waits on the server between a form and the page that it leads to.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;

use crate::app::lock;

/// The latest `MOST` values, each under a key that cannot be guessed.
pub(crate) struct Held<T, const MOST: usize>(Mutex<VecDeque<(u64, T)>>);

impl<T, const MOST: usize> Default for Held<T, MOST> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone, const MOST: usize> Held<T, MOST> {
    pub fn put(&self, value: T) -> u64 {
        let key = RandomState::new().hash_one(());
        let mut held = lock(&self.0);
        held.truncate(MOST - 1);
        held.push_front((key, value));
        key
    }

    pub fn get(&self, key: u64) -> Option<T> {
        lock(&self.0).iter().find(|held| held.0 == key).map(|held| held.1.clone())
    }

    pub fn take(&self, key: u64) -> Option<T> {
        let mut held = lock(&self.0);
        let at = held.iter().position(|held| held.0 == key)?;
        held.remove(at).map(|held| held.1)
    }
}
