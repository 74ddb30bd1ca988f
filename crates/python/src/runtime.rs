//! What every call shares: threads, errors, and results as the command line would print them.

use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Serialize;

pyo3::create_exception!(threatsift, Error, PyValueError, "A file, model or setting that cannot be used.");

pub fn error(cause: impl Display) -> PyErr {
    Error::new_err(format!("{cause:#}"))
}

pub fn warn(python: Python, message: &str) -> PyResult<()> {
    python.import("warnings")?.call_method1("warn", (message,)).map(drop)
}

/// A pool of `threads`, or for 0 of all cores. A forked process has none of its parent's threads, so it gets its own.
pub fn pool(threads: usize) -> PyResult<Arc<ThreadPool>> {
    type Key = (u32, usize);
    static POOLS: Mutex<Vec<(Key, Arc<ThreadPool>)>> = Mutex::new(Vec::new());
    let (key, mut pools) =
        ((std::process::id(), threads), POOLS.lock().unwrap_or_else(PoisonError::into_inner));
    if let Some((_, pool)) = pools.iter().find(|(known, _)| *known == key) {
        return Ok(pool.clone());
    }
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(threads).build().map_err(error)?);
    pools.push((key, pool.clone()));
    Ok(pool)
}

/// Runs `work` on a pool, without the GIL.
pub fn detached<T: Send>(python: Python, threads: usize, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let pool = pool(threads)?;
    python.detach(|| learn::Device::guard(|| pool.install(work))).map_err(error)
}

/// Results as JSON Lines. Going through text gives Python the command line's very numbers.
#[pyclass(frozen)]
pub struct Json(Vec<u8>);

impl Json {
    pub fn of<T: Serialize>(results: impl IntoIterator<Item = T>) -> Self {
        let mut lines = Vec::new();
        for result in results {
            serde_json::to_writer(&mut lines, &result).expect("results are plain data");
            lines.push(b'\n');
        }
        Self(lines)
    }
}

#[pymethods]
impl Json {
    fn lines(&self) -> &[u8] {
        &self.0
    }

    fn values<'py>(&self, python: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let parse = |line: &[u8]| {
            let parser =
                jiter::PythonParse { cache_mode: jiter::StringCacheMode::Keys, ..Default::default() };
            parser.python_parse(python, line).map_err(|cause| error(cause.description(line)))
        };
        // The collector would search the new objects for cycles again and again: two thirds of the time here.
        let collector = python.import("gc")?;
        let was_enabled = collector.call_method0("isenabled")?.is_truthy()?;
        collector.call_method0("disable")?;
        let values = self.0.split_inclusive(|&byte| byte == b'\n').map(parse).collect();
        if was_enabled {
            collector.call_method0("enable")?;
        }
        values
    }
}
