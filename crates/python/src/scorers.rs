//! Models that stay open between calls. Each call takes one bounded batch, so Python sees Ctrl-C between them.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use analyzer::Import;
use jobs::models::{self, AnyModel};
use learn::Precision;
use links::{Extras, Link, List};
use pyo3::prelude::*;
use scan::Config;
use sources::Document;

use crate::runtime::{Json, detached, error, warn};

/// For each thread, about a third of a second's work.
const SCAN_BYTES: usize = 96 << 10;

/// The model's folder, and the allowed, the blocked and the user's own domains.
type JudgeSettings = (Option<PathBuf>, Vec<String>, Vec<String>, Vec<String>);

fn judge_config((url_model, allow, block, own): JudgeSettings) -> Config {
    let lists = [(List::Allow, allow), (List::Block, block), (List::Own, own)].into_iter();
    let entries = lists.flat_map(|(list, entries)| entries.into_iter().map(move |entry| (list, entry)));
    Config { url_model, list_entries: entries.collect(), ..Config::default() }
}

#[pyclass(frozen)]
pub struct Judge(links::Judge);

#[pymethods]
impl Judge {
    #[new]
    fn new(python: Python, threads: usize, settings: JudgeSettings) -> PyResult<Self> {
        detached(python, threads, || judge_config(settings).judge())?.map(Self).map_err(error)
    }

    fn score(
        &self,
        python: Python,
        threads: usize,
        urls: Vec<String>,
        asked: (Vec<String>, bool),
    ) -> PyResult<Json> {
        let (tasks, explanation) = asked;
        if let Some(task) = tasks.iter().find(|task| !["phishing", "ad", "topic"].contains(&task.as_str())) {
            return Err(error(format_args!("the task {task:?} is not one of phishing, ad, topic")));
        }
        let has = |task: &str| tasks.iter().any(|asked| asked == task);
        let extras = match tasks.is_empty() {
            true => Extras { explanation, ..self.0.users_extras() },
            false => Extras { ad: has("ad"), topic: has("topic"), explanation },
        };
        let links: Vec<Link> = urls.into_iter().map(Link::from).collect();
        detached(python, threads, || Json::of(self.0.judge_with(&links, extras)))
    }
}

#[pyclass(frozen)]
pub struct Filter(scan::Filter);

#[pymethods]
impl Filter {
    #[new]
    fn new(python: Python, threads: usize, model: Option<PathBuf>, threshold: Option<f32>) -> PyResult<Self> {
        let config = Config { filter: model, threshold, ..Config::default() };
        detached(python, threads, || config.filter())?.map(Self).map_err(error)
    }

    fn score(&self, python: Python, threads: usize, texts: Vec<String>) -> PyResult<Json> {
        detached(python, threads, || Json::of(self.0.judge(&texts)))
    }
}

#[pyclass(frozen)]
pub struct Classifier(learn::Model);

#[pymethods]
impl Classifier {
    #[new]
    fn new(python: Python, threads: usize, model: PathBuf) -> PyResult<Self> {
        detached(python, threads, || models::open_classifier(&model, Precision::Int8))?
            .map(Self)
            .map_err(error)
    }

    fn score(&self, python: Python, threads: usize, inputs: Vec<String>) -> PyResult<Json> {
        detached(python, threads, || Json::of(jobs::classify(&self.0, &inputs)))
    }
}

#[pyclass(frozen)]
pub struct Embedder(AnyModel);

#[pymethods]
impl Embedder {
    #[new]
    fn new(python: Python, threads: usize, model: PathBuf) -> PyResult<Self> {
        detached(python, threads, || AnyModel::open(&model, Precision::Int8))?.map(Self).map_err(error)
    }

    fn score(&self, python: Python, threads: usize, inputs: Vec<String>) -> PyResult<Json> {
        detached(python, threads, || Json::of(self.0.embed(&inputs)))
    }
}

/// The documents that are still to be scanned.
#[pyclass(frozen)]
pub struct Documents(Mutex<Box<dyn Iterator<Item = sources::Result<Document>> + Send>>);

#[pymethods]
impl Documents {
    /// As one stream, so that many small files fill a batch for all threads.
    #[staticmethod]
    fn of_files(files: Vec<PathBuf>) -> Self {
        Self(Mutex::new(Box::new(files.into_iter().flat_map(sources::read_file))))
    }

    #[staticmethod]
    fn of_json_lines(lines: &[u8]) -> Self {
        Self(Mutex::new(Box::new(sources::read_bytes("documents.jsonl", lines.to_vec()))))
    }
}

impl Documents {
    /// The next documents, and what was wrong with the records between them.
    fn batch(&self) -> sources::Result<(Vec<Document>, Vec<String>)> {
        let (mut documents, mut problems, mut bytes) = (Vec::new(), Vec::new(), 0);
        let mut unread = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        while bytes < SCAN_BYTES * rayon::current_num_threads() {
            match unread.next() {
                None => break,
                Some(Err(bad)) if bad.is_bad_record() => problems.push(bad.to_string()),
                Some(document) => documents.push(document?),
            }
            bytes += documents.last().map_or(0, Document::memory_bytes);
        }
        Ok((documents, problems))
    }
}

#[pyclass(frozen)]
pub struct Scanner {
    scanner: scan::Scanner,
    /// What was wrong with the inventory's rows.
    #[pyo3(get)]
    problems: Vec<String>,
}

#[pymethods]
impl Scanner {
    #[new]
    fn new(
        python: Python,
        threads: usize,
        inventory: Option<PathBuf>,
        filter: (Option<PathBuf>, Option<f32>),
        judge: JudgeSettings,
    ) -> PyResult<Self> {
        detached(python, threads, || {
            let Import { assets, problems, .. } =
                inventory.map(|file| Import::open(&file)).transpose().map_err(error)?.unwrap_or_default();
            let (filter, threshold) = filter;
            let scanner = Config { filter, threshold, assets, ..judge_config(judge) }.scanner();
            Ok(Self {
                scanner: scanner.map_err(error)?,
                problems: problems.iter().map(ToString::to_string).collect(),
            })
        })?
    }

    /// `None` when all have been scanned.
    fn scan_some(
        &self,
        python: Python,
        threads: usize,
        unread: &Documents,
        names_files: bool,
    ) -> PyResult<Option<Json>> {
        let scan = || {
            let (documents, problems) = unread.batch().map_err(error)?;
            let (results, has_ended) =
                (self.scanner.scan(&documents), documents.is_empty() && problems.is_empty());
            let json = if names_files {
                Json::of(scan::InFile::all(&results, &documents))
            } else {
                Json::of(results)
            };
            Ok::<_, PyErr>(((!has_ended).then_some(json), problems))
        };
        let (json, problems) = detached(python, threads, scan)??;
        problems.iter().try_for_each(|problem| warn(python, problem))?;
        Ok(json)
    }
}
