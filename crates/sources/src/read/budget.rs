//! Bounds the time and memory that one file may take, with all that is packed inside it.

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::STACK_BYTES;
use crate::Problem;

const MAX_TIME: Duration = Duration::from_secs(60);
/// How deep attached messages and archives are read.
const MAX_DEPTH: usize = 20;
/// With this many parsers still running past their deadline, no other is started.
const MAX_OVERDUE: usize = 4;

static OVERDUE: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

#[derive(Clone)]
pub(super) struct Budget {
    /// The largest thing that may be held whole.
    pub max_bytes: usize,
    unpacked: Arc<AtomicUsize>,
    deadline: Instant,
    depth: usize,
}

impl Budget {
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, unpacked: Arc::default(), deadline: Instant::now() + MAX_TIME, depth: 0 }
    }

    /// The same budget, for what is inside the present part.
    pub fn deeper(&self) -> Result<Self, Problem> {
        if self.depth == MAX_DEPTH {
            return Err(Problem::Refused("it is nested too deep"));
        }
        Ok(Self { depth: self.depth + 1, ..self.clone() })
    }

    pub fn check_time(&self) -> Result<(), Problem> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(Problem::TooSlow(MAX_TIME.as_secs())) }
    }

    /// Counts bytes that are unpacked into memory. Together they may be as many as the largest file has.
    pub fn spend(&self, bytes: usize) -> Result<(), Problem> {
        if self.unpacked.fetch_add(bytes, Ordering::Relaxed) + bytes > self.max_bytes {
            return Err(Problem::too_large(self.max_bytes));
        }
        self.check_time()
    }

    pub fn unpack(&self, packed: impl Read) -> Result<Vec<u8>, Problem> {
        let room = self.max_bytes.saturating_sub(self.unpacked.load(Ordering::Relaxed));
        let mut bytes = Vec::new();
        let outcome = packed.take(room as u64 + 1).read_to_end(&mut bytes);
        self.spend(bytes.len())?;
        outcome.map(|_| bytes).map_err(Problem::io)
    }

    /// Runs a parser that cannot be interrupted on a thread of its own, and waits for it only until the deadline.
    pub fn watch<T: Send + 'static>(
        &self,
        parse: impl FnOnce(&Self) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        self.check_time()?;
        if overdue().len() >= MAX_OVERDUE {
            return Err(Problem::Refused("earlier files still keep its reader busy"));
        }
        let (budget, (sender, receiver)) = (self.clone(), mpsc::channel());
        let parser = thread::Builder::new().stack_size(STACK_BYTES);
        let parser = parser.spawn(move || drop(sender.send(parse(&budget)))).map_err(Problem::io)?;
        match receiver.recv_timeout(self.deadline.saturating_duration_since(Instant::now())) {
            Ok(outcome) => outcome,
            Err(mpsc::RecvTimeoutError::Timeout) => {
                overdue().push(parser);
                Err(Problem::TooSlow(MAX_TIME.as_secs()))
            }
            Err(mpsc::RecvTimeoutError::Disconnected) => Err(Problem::Crashed),
        }
    }
}

fn overdue() -> MutexGuard<'static, Vec<JoinHandle<()>>> {
    let mut parsers = OVERDUE.lock().unwrap_or_else(PoisonError::into_inner);
    parsers.retain(|parser| !parser.is_finished());
    parsers
}

/// Runs a parser so that its panic costs one file, mail or attachment only.
pub(super) fn contained<T>(parse: impl FnOnce() -> T) -> Result<T, Problem> {
    catch_unwind(AssertUnwindSafe(parse)).map_err(|_| Problem::Crashed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parser_that_panics_or_hangs_gives_an_error() {
        let budget = Budget::new(1);
        assert!(matches!(budget.watch::<()>(|_| panic!("on purpose")), Err(Problem::Crashed)));
        assert!(matches!(contained::<()>(|| panic!("on purpose")), Err(Problem::Crashed)));
        let (release, held) = mpsc::channel::<()>();
        let hurried = Budget { deadline: Instant::now() + Duration::from_millis(20), ..budget };
        assert!(matches!(hurried.watch(move |_| Ok(held.recv())), Err(Problem::TooSlow(_))));
        drop(release);
    }
}
