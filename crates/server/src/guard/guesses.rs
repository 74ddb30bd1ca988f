//! Limits how fast a token can be guessed.
//!
//! Behind a proxy all clients have one address, so the limit is the server's. It spares tokens that are too long to
//! be guessed, as every token that the desk makes is, so a stranger cannot use it to lock their holders out.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::app::lock;
use crate::error::{Failure, HttpResult};

const MOST_WRONG: usize = 10;
const WINDOW_SECONDS: u16 = 60;
const UNGUESSABLE_BYTES: usize = 32;

/// The wrong tokens of the last minute. One that is repeated, as by a program with an old token, counts once.
#[derive(Default)]
pub(super) struct Guesses {
    hasher: RandomState,
    wrong: Mutex<HashMap<u64, Instant>>,
}

impl Guesses {
    /// Runs `check` on a token, unless too many have been wrong. `None` is a wrong one.
    pub fn limit<T>(
        &self,
        token: &str,
        check: impl FnOnce() -> HttpResult<Option<T>>,
    ) -> HttpResult<Option<T>> {
        let is_short = token.trim().len() < UNGUESSABLE_BYTES;
        if is_short {
            // Counted before it is checked, so that guesses sent at once cannot all slip under the limit.
            self.count(token)?;
        }
        let found = check()?;
        match found {
            Some(_) => _ = lock(&self.wrong).remove(&self.hasher.hash_one(token)),
            None if !is_short => self.count(token)?,
            None => {}
        }
        Ok(found)
    }

    fn count(&self, token: &str) -> HttpResult<()> {
        let mut wrong = lock(&self.wrong);
        wrong.retain(|_, time| time.elapsed() < Duration::from_secs(WINDOW_SECONDS.into()));
        if wrong.len() >= MOST_WRONG {
            return Err(Failure::try_later(
                WINDOW_SECONDS,
                "too many wrong tokens were tried; wait a minute",
            ));
        }
        wrong.entry(self.hasher.hash_one(token)).or_insert_with(Instant::now);
        Ok(())
    }
}
