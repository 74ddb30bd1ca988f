//! Trains a candidate and writes it to a folder.

use std::iter;
use std::ops::ControlFlow;
use std::path::Path;

use learn::{Callbacks, Dataset, Destination, Labels, Model, Storage, Training, Truth};

use super::{Example, Method, Origin};
use crate::Result;

/// The learning rate times the encoder's width. It is low, to correct the model and not to replace it.
const RATE_BY_WIDTH: f32 = 0.02;
/// Marks are repeated up to this often, until they are a third of the rows.
const MOST_REPEATS: usize = 8;
/// Doc2Vec's least words in a document; the paper's seven would leave out most headlines.
const LEAST_WORDS: usize = 3;

pub(super) type OnProgress<'a> = &'a mut (dyn FnMut(f32) -> ControlFlow<()> + Send);

struct Reporter<'a>(OnProgress<'a>);

impl Callbacks for Reporter<'_> {
    fn step(&mut self, progress: learn::Progress) -> bool {
        (self.0)(progress.step as f32 / progress.steps as f32).is_continue()
    }
}

/// Always starts from the built-in model, so that an undone mark leaves no trace in the next one.
pub(super) fn bert(
    method: Method,
    built_in: &Model,
    examples: &[&Example],
    folder: &Path,
    progress: OnProgress,
) -> Result<()> {
    let marks = examples.iter().filter(|example| example.origin == Origin::Mark).count();
    let repeats = ((examples.len() - marks) / (2 * marks).max(1)).clamp(1, MOST_REPEATS);
    let rows: Vec<&Example> = (examples.iter())
        .flat_map(|&example| {
            iter::repeat_n(example, if example.origin == Origin::Mark { repeats } else { 1 })
        })
        .collect();
    let inputs: Vec<String> = rows.iter().map(|example| example.input.clone()).collect();
    let task = &built_in.tasks()[method.task_in(built_in)?];
    let targets = rows.iter().flat_map(|example| [1.0 - example.target, example.target]).collect();
    let truth = Truth::Classes(Labels::new(task.classes.clone(), targets));
    // The URL model goes on answering its other questions. A filter needs no spans: the built-in model finds them.
    let others = if method == Method::Url { Dataset::taught_by(built_in, &inputs) } else { Vec::new() };
    let own = Dataset::new(&task.name, built_in.kind(), inputs, truth);
    let sets = iter::once(own).chain(others.into_iter().filter(|other| other.name != task.name));
    let tasks = sets.map(|rows| rows.split(0)).collect::<learn::Result<Vec<_>>>()?;

    let mut training = Training { windows: 2, keeps_calibration: true, ..Training::default() };
    training.optimiser.learning_rate = Some(RATE_BY_WIDTH / built_in.shape().hidden as f32);
    let model = training.run(&tasks, Some(built_in), None, &mut Reporter(progress))?;
    Ok(model.save(&Destination::new(folder)?, Storage::Full)?)
}

pub(super) fn doc2vec(examples: &[&Example], folder: &Path, progress: OnProgress) -> Result<()> {
    let document = |example: &&Example| doc2vec::Example {
        relevant: example.is_positive(),
        ..doc2vec::Example::unlabelled(example.input.as_str())
    };
    let mut corpus = doc2vec::Corpus::new(LEAST_WORDS);
    corpus.extend(&examples.iter().map(document).collect::<Vec<_>>());
    let settings = doc2vec::Settings::for_corpus(&corpus);
    let progress = std::sync::Mutex::new(progress);
    let report = |share| _ = progress.lock().map(|mut progress| progress(share));
    Ok(doc2vec::Model::train(corpus, settings, report)?.save(folder)?)
}
