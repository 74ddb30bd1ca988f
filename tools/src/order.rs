//! Shuffling and sampling that give the same result in every run.

use std::hash::BuildHasher;

/// A number that looks random, but depends only on `text`.
pub fn random_key(text: &str) -> u64 {
    foldhash::quality::FixedState::with_seed(1).hash_one(text)
}
