//! Batches by token budget. Small requests that wait at the same time share one pass of the model, and a large
//! one is cut into parts that take turns with them, on every worker. Nothing waits for a batch to fill.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::{io, mem};

use learn::Device;
use tokio::sync::oneshot;

use crate::app::lock;
use crate::error::{Failure, HttpResult};

/// Enough to spread the cost of a pass, and little enough that the next request hardly waits.
const TOKEN_BUDGET: usize = 4096;
/// A request is cut this fine, so that its workers end together.
const PART_TOKENS: usize = 256;
/// Tokenising is the workers' job, so the queue goes by length.
const BYTES_PER_TOKEN: usize = 4;
/// `[CLS]` and `[SEP]`.
const TOKENS_PER_INPUT: usize = 2;

/// A question that is asked of many inputs. Only equal questions share a batch.
pub(crate) trait Work: Copy + PartialEq + Send + 'static {
    type Input: Send + 'static;
    type Output: Send + 'static;

    fn bytes(input: &Self::Input) -> usize;
}

/// A queue and its workers.
pub(crate) struct Batcher<W: Work> {
    queue: Arc<Queue<W>>,
}

struct Queue<W: Work> {
    /// `None` once the batcher is gone.
    jobs: Mutex<Option<VecDeque<Job<W>>>>,
    changed: Condvar,
    workers: usize,
}

struct Job<W: Work> {
    work: W,
    inputs: Vec<W::Input>,
    tokens: usize,
    reply: oneshot::Sender<HttpResult<Vec<W::Output>>>,
}

impl<W: Work> Batcher<W> {
    /// `run` gives one output for each input, in order.
    pub fn start(
        workers: usize,
        run: impl Fn(W, Vec<W::Input>) -> Vec<W::Output> + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let queue = Arc::new(Queue::new(workers));
        for _ in 0..workers {
            let (queue, run) = (queue.clone(), run.clone());
            // In a pool of its own, a worker does not queue behind a collection or a retraining.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().map_err(io::Error::other)?;
            pool.spawn(move || {
                while let Some(batch) = queue.next_batch() {
                    // A panic drops the replies, which fails these requests and no others.
                    let _ = catch_unwind(AssertUnwindSafe(|| answer(batch, &run)));
                }
            });
        }
        Ok(Self { queue })
    }

    /// One output for each input, in order.
    pub async fn ask(&self, work: W, inputs: Vec<W::Input>) -> HttpResult<Vec<W::Output>> {
        let mut outputs = Vec::with_capacity(inputs.len());
        let (mut inputs, mut replies) = (inputs.into_iter().peekable(), VecDeque::new());
        let (ahead, mut waiting) = (2 * self.queue.workers, 0);
        loop {
            // Enough parts to keep every worker busy, and no more: the rest would stand in others' way.
            while (replies.len() < ahead || waiting < ahead * TOKEN_BUDGET) && inputs.peek().is_some() {
                let mut tokens = 0;
                let part = std::iter::from_fn(|| {
                    let input = inputs.next_if(|_| tokens < PART_TOKENS)?;
                    tokens += W::bytes(&input) / BYTES_PER_TOKEN + TOKENS_PER_INPUT;
                    Some(input)
                });
                let (inputs, (reply, replied)) = (part.collect(), oneshot::channel());
                self.queue.push(Job { work, inputs, tokens, reply });
                replies.push_back((replied, tokens));
                waiting += tokens;
            }
            let Some((replied, tokens)) = replies.pop_front() else { return Ok(outputs) };
            waiting -= tokens;
            outputs.extend(replied.await.map_err(|_| Failure::internal("the model failed on this batch"))??);
        }
    }
}

impl<W: Work> Drop for Batcher<W> {
    fn drop(&mut self) {
        *lock(&self.queue.jobs) = None;
        self.queue.changed.notify_all();
    }
}

impl<W: Work> Queue<W> {
    fn new(workers: usize) -> Self {
        Self { jobs: Mutex::new(Some(VecDeque::new())), changed: Condvar::new(), workers }
    }

    fn push(&self, job: Job<W>) {
        if let Some(jobs) = lock(&self.jobs).as_mut() {
            jobs.push_back(job);
        }
        self.changed.notify_one();
    }

    /// The first job, and those behind it that fit the budget and leave the other workers their share.
    fn next_batch(&self) -> Option<Vec<Job<W>>> {
        let is_idle = |jobs: &mut Option<VecDeque<_>>| jobs.as_ref().is_some_and(VecDeque::is_empty);
        let mut jobs =
            self.changed.wait_while(lock(&self.jobs), is_idle).unwrap_or_else(PoisonError::into_inner);
        let jobs = jobs.as_mut()?;
        let waiting: usize = jobs.iter().map(|job| job.tokens).sum();
        let budget = (waiting / self.workers).clamp(PART_TOKENS, TOKEN_BUDGET);
        let first = jobs.pop_front()?;
        let (work, mut tokens, mut batch) = (first.work, first.tokens, vec![first]);
        while let Some(job) = jobs.pop_front_if(|job| job.work == work && tokens + job.tokens <= budget) {
            tokens += job.tokens;
            batch.push(job);
        }
        Some(batch)
    }
}

fn answer<W: Work>(mut batch: Vec<Job<W>>, run: impl Fn(W, Vec<W::Input>) -> Vec<W::Output>) {
    batch.retain(|job| !job.reply.is_closed());
    let Some(work) = batch.first().map(|job| job.work) else { return };
    let counts: Vec<usize> = batch.iter().map(|job| job.inputs.len()).collect();
    let inputs = batch.iter_mut().flat_map(|job| mem::take(&mut job.inputs)).collect();
    let mut outcome = Device::guard(|| run(work, inputs).into_iter());
    for (job, count) in batch.into_iter().zip(counts) {
        let outputs = outcome.as_mut().map(|outputs| outputs.take(count).collect());
        let _ = job.reply.send(outputs.map_err(Failure::internal));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use proptest::collection::vec;
    use proptest::test_runner::{Config, RngSeed};
    use tokio::task::JoinSet;

    use super::*;

    /// Adds itself to each input, whose value is also its length.
    #[derive(Clone, Copy, PartialEq)]
    struct Add(usize);

    impl Work for Add {
        type Input = usize;
        type Output = usize;

        fn bytes(input: &usize) -> usize {
            *input
        }
    }

    fn add(Add(term): Add, inputs: Vec<usize>) -> Vec<usize> {
        inputs.into_iter().map(|input| input + term).collect()
    }

    proptest::proptest! {
        #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(8), ..Config::default() })]

        #[test]
        fn every_request_gets_its_own_answers_in_order(requests in vec((0..2usize, vec(0..9000usize, 0..40)), 1..20)) {
            let batcher = Arc::new(Batcher::start(2, add).unwrap());
            tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
                let ask = |(term, inputs): (usize, Vec<usize>)| {
                    let batcher = batcher.clone();
                    async move { assert_eq!(batcher.ask(Add(term), inputs.clone()).await.unwrap(), add(Add(term), inputs)) }
                };
                requests.into_iter().map(ask).collect::<JoinSet<_>>().join_all().await;
            });
        }
    }

    /// The number of jobs in each batch, for jobs of these terms and tokens.
    fn batches(workers: usize, jobs: &[(usize, usize)]) -> Vec<usize> {
        let queue = Queue::new(workers);
        for &(term, tokens) in jobs {
            queue.push(Job { work: Add(term), inputs: vec![1], tokens, reply: oneshot::channel().0 });
        }
        let is_left = || lock(&queue.jobs).as_ref().is_some_and(|jobs| !jobs.is_empty());
        std::iter::from_fn(|| is_left().then(|| queue.next_batch().unwrap().len())).collect()
    }

    #[test]
    fn waiting_jobs_share_a_batch_up_to_the_budget() {
        assert_eq!(batches(1, &[(0, 1000), (0, 3000), (0, 1000), (1, 1), (1, 1)]), [2, 1, 2]);
        assert_eq!(batches(2, &[(0, 16); 16]), [16]);
    }

    #[test]
    fn work_under_the_budget_is_still_shared_among_the_workers() {
        assert_eq!(batches(2, &[(0, PART_TOKENS); 8]), [4, 2, 1, 1]);
    }

    #[tokio::test]
    async fn a_failure_of_the_device_is_an_error_with_its_cause() {
        let cause = || learn::Error::Settings("out of memory".into());
        let batcher = Batcher::start(1, move |_, _| std::panic::resume_unwind(Box::new(cause()))).unwrap();
        assert_eq!(batcher.ask(Add(1), vec![2]).await.unwrap_err().message, "out of memory");
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_request_and_an_abandoned_one_is_not_run() {
        let (seen, batches) = mpsc::channel();
        let run = move |work, inputs: Vec<usize>| {
            seen.send(inputs.clone()).unwrap();
            assert_ne!(inputs, [13]);
            add(work, inputs)
        };
        let batcher = Batcher::start(1, run).unwrap();
        // The receiver must be gone before the worker can see the job.
        let (reply, _) = oneshot::channel();
        batcher.queue.push(Job { work: Add(0), inputs: vec![7], tokens: 1, reply });
        assert!(batcher.ask(Add(1), vec![13]).await.is_err());
        assert_eq!(batcher.ask(Add(1), vec![2]).await.unwrap(), [3]);
        assert_eq!(batches.try_iter().collect::<Vec<_>>(), [[13], [2]]);
    }
}
