//! Distils the URL model into the n-grams' network, which is its first stage.

use std::path::Path;

use anyhow::{Context, Result};
use learn::{Dataset, Destination, Kind, Labels, Model, Precision, Sample, Stages, Storage, Truth};
use links::{Address, as_judged, host};

const TASK: &str = "phishing";
/// How much a row's own label counts beside the teacher's answer. The teacher reads paths and tenants' names far
/// better than the network can, but it has seen fewer bare hosts than the network will.
const LABEL_SHARE: f32 = 0.2;
const LABEL_SHARE_OF_HOSTS: f32 = 0.7;
const BATCH_ROWS: usize = 1 << 16;

/// Writes `teacher` to `out` with new n-grams for phishing, from the files of `tools/url_update.py network-rows`.
pub fn distil(teacher: &Path, rows: &Path, out: &Path) -> Result<()> {
    let destination = Destination::new(out)?;
    let teacher = Model::open(teacher, Precision::Int8)?.with_stages(Stages::Joined);
    let task = teacher.task(TASK).context("the teacher has no phishing task")?;
    let (labelled, valid) = (read(&rows.join("network.train.csv"))?, read(&rows.join("network.valid.csv"))?);
    let mut unlabelled = Sample::of_size(usize::MAX, 0);
    unlabelled.read(&[rows.join("network.unlabelled.csv")], Some(Kind::Url), &mut skip)?;

    let urls = [&labelled.inputs[..], &as_judged(Kind::Url, &unlabelled.inputs)].concat();
    let predictions = urls.chunks(BATCH_ROWS).flat_map(|batch| teacher.predict_task(task, batch));
    let mut chances: Vec<f32> = predictions.map(|prediction| prediction.probabilities(task)[1]).collect();
    let labels = labelled.labels().context("the rows have no labels")?;
    for ((chance, url), class) in chances.iter_mut().zip(&urls).zip(labels.hard()) {
        *chance += label_share(url) * (class as f32 - *chance);
    }
    let targets = chances.iter().flat_map(|&chance| [1.0 - chance, chance]).collect();
    let train =
        Dataset::new(TASK, Kind::Url, urls, Truth::Classes(Labels::new(labels.classes.clone(), targets)));
    Ok(teacher.with_new_ngrams((&train, &valid), 0, &mut ())?.save(&destination, Storage::Compact)?)
}

fn skip(row: learn::Error) {
    eprintln!("skipped: {row}");
}

fn read(path: &Path) -> Result<Dataset> {
    let mut rows = Dataset::read(path, Some(Kind::Url), &mut skip)?;
    rows.inputs = as_judged(Kind::Url, &rows.inputs).into_owned();
    Ok(rows)
}

fn label_share(url: &str) -> f32 {
    let is_plain_host = |link: Address| link.tail().is_empty() && host::private_suffix(link.name()).is_none();
    if Address::read(url).is_ok_and(is_plain_host) { LABEL_SHARE_OF_HOSTS } else { LABEL_SHARE }
}
