//! Spaces out the requests to each host.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::host;
use crate::Problem;

/// A server that asks for a longer pause is left for a later run.
const MAX_WAIT: SignedDuration = SignedDuration::from_secs(90);

/// The time that a [`Client`](crate::Client) goes by.
pub trait Clock: Send + Sync {
    /// The present.
    fn now(&self) -> Timestamp;
    /// Returns when `duration` has passed.
    fn sleep(&self, duration: Duration);
}

pub(super) struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn sleep(&self, duration: Duration) {
        std::thread::sleep(duration);
    }
}

pub(super) struct Pacer {
    clock: Arc<dyn Clock>,
    hosts: Mutex<HashMap<String, Turn>>,
}

#[derive(Default)]
struct Turn {
    /// By our own pace.
    next: Timestamp,
    /// By the server's wish.
    held: Timestamp,
}

impl Pacer {
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        Self { clock, hosts: Mutex::default() }
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    fn with_turn<T>(&self, url: &Url, act: impl FnOnce(&mut Turn) -> T) -> T {
        act(self
            .hosts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(host(url).to_owned())
            .or_default())
    }

    /// Waits until the host may be asked, and keeps others from it for `gap`.
    pub fn take_turn(&self, url: &Url, gap: Duration) -> Result<(), Problem> {
        loop {
            let now = self.now();
            let wait = self.with_turn(url, |turn| {
                if now.duration_until(turn.held) > MAX_WAIT {
                    return Err(Problem::Throttled(turn.held));
                }
                let wait = now.duration_until(turn.next.max(turn.held));
                if !wait.is_positive() {
                    turn.next = now + gap;
                }
                Ok(wait)
            })?;
            if !wait.is_positive() {
                return Ok(());
            }
            self.clock.sleep(wait.unsigned_abs());
        }
    }

    pub fn back_off(&self, url: &Url, pause: Duration) {
        self.with_turn(url, |turn| turn.next = turn.next.max(self.now() + pause));
    }

    pub fn hold(&self, url: &Url, time: Timestamp) {
        self.with_turn(url, |turn| turn.held = turn.held.max(time));
    }

    pub fn held_until(&self, url: &Url) -> Option<Timestamp> {
        Some(self.with_turn(url, |turn| turn.held)).filter(|time| *time > self.now())
    }
}
