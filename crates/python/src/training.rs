//! Training and evaluation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use jobs::{Calibrate, Distill, Eval, Pretrain, Train};
use learn::{Callbacks, Device, Epoch, Progress};
use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::runtime::{Json, error, pool, warn};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

type Keywords = serde_json::Map<String, Value>;

enum Job {
    Train(Box<Train>),
    Distill(Box<Distill>),
    Pretrain(Box<Pretrain>),
    Eval(Eval),
    Calibrate(Calibrate),
}

impl Job {
    fn new(name: &str, keywords: Keywords) -> PyResult<Self> {
        Ok(match name {
            "train" => Self::Train(settings(keywords)?),
            "distill" => Self::Distill(settings(keywords)?),
            "pretrain" => Self::Pretrain(settings(keywords)?),
            "calibrate" => Self::Calibrate(settings(keywords)?),
            _ => Self::Eval(settings(keywords)?),
        })
    }
}

/// A job's defaults, with the keywords in their place. Each is tried alone first, so that an error names it.
fn settings<T: Default + Serialize + DeserializeOwned>(keywords: Keywords) -> PyResult<T> {
    let known = serde_json::to_value(T::default()).map_err(error)?;
    for (name, value) in &keywords {
        if known.get(name).is_none() {
            return Err(PyTypeError::new_err(format!("unexpected keyword `{name}`")));
        }
        T::deserialize(json!({name: value})).map_err(|cause| error(format_args!("`{name}`: {cause}")))?;
    }
    T::deserialize(Value::Object(keywords)).map_err(error)
}

enum Event {
    Note(String),
    Skipped(String),
    Ended(anyhow::Result<Json>),
}

/// Only Python's main thread sees signals, so the job runs on another and reports to it.
struct Relay {
    events: Sender<Event>,
    is_stopped: Arc<AtomicBool>,
}

impl Relay {
    fn send(&self, event: Event) {
        // After a second Ctrl-C nobody listens.
        let _ = self.events.send(event);
    }
}

impl Callbacks for Relay {
    fn step(&mut self, _: Progress) -> bool {
        !self.is_stopped.load(Ordering::Relaxed)
    }

    fn epoch(&mut self, epoch: &Epoch) {
        self.send(Event::Note(epoch.to_string()));
    }

    fn note(&mut self, message: &str) {
        self.send(Event::Note(message.to_owned()));
    }

    fn skipped(&mut self, row: learn::Error) {
        self.send(Event::Skipped(format!("skipped {row}")));
    }
}

/// Ctrl-C waits for training to write its checkpoint; a second does not.
#[pyfunction]
pub fn run(python: Python, threads: usize, name: &str, keywords: &str) -> PyResult<Json> {
    let job = Job::new(name, serde_json::from_str(keywords).map_err(error)?)?;
    let (has_checkpoint, pool) = (!matches!(job, Job::Eval(_) | Job::Calibrate(_)), pool(threads)?);
    let ((events, mut received), is_stopped) = (channel(), Arc::new(AtomicBool::new(false)));
    let mut relay = Relay { events, is_stopped: is_stopped.clone() };
    let work = move || {
        let outcome = Device::guard(|| match job {
            Job::Train(job) => job.run(&mut relay).map(Json::of),
            Job::Distill(job) => job.run(&mut relay).map(Json::of),
            Job::Pretrain(job) => job.run(&mut relay).map(|()| Json::of(None::<()>)),
            Job::Eval(job) => job.run(&mut relay).map(Json::of),
            Job::Calibrate(job) => job.run(&mut relay).map(|result| Json::of([result])),
        });
        relay.send(Event::Ended(outcome.unwrap_or_else(|failure| Err(failure.into()))));
    };
    std::thread::spawn(move || pool.install(work));

    let (log, mut raised) = (python.import("logging")?.call_method1("getLogger", ("threatsift",))?, None);
    loop {
        let receiver = &mut received;
        let handled = match python.detach(move || receiver.recv_timeout(SIGNAL_INTERVAL)) {
            Ok(Event::Ended(outcome)) => {
                return raised.map_or_else(|| outcome.map_err(error), Err);
            }
            Ok(Event::Note(message)) => log.call_method1("info", ("%s", message)).map(drop),
            Ok(Event::Skipped(message)) => warn(python, &message),
            Err(RecvTimeoutError::Timeout) => Ok(()),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("the job ended in a panic"));
            }
        };
        if let Err(exception) = handled.and_then(|()| python.check_signals()) {
            if is_stopped.swap(true, Ordering::Relaxed) || !has_checkpoint {
                return Err(exception);
            }
            raised = Some(exception);
        }
    }
}

#[pyfunction]
pub fn use_device(name: &str) -> PyResult<()> {
    let device = Device::deserialize(json!(name.to_lowercase()))
        .map_err(|_| error(format_args!("{name:?} is not one of cpu, cuda")))?;
    device.choose().map_err(error)
}
