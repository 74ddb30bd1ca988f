//! The four questions that the models answer, each in a batcher of its own: a URL never waits behind a long text.

use std::io;
use std::sync::Arc;

use learn::Kind;
use links::{Extras, Judgement, Link};
use scan::{Relevance, Scan};
use schemars::JsonSchema;
use serde::Serialize;
use sources::Document;

use crate::app::App;
use crate::batch::{Batcher, Work};
use crate::error::{Failure, HttpResult};
use crate::guard::Share;
use crate::metrics::Metrics;
use crate::models::Models;

/// The most inputs, or documents of a file, in one request.
pub(crate) const MAX_INPUTS: usize = 10_000;
/// The most text that one file may unpack to.
const MAX_UNPACKED_BYTES: usize = 16 << 20;
/// Each document and problem of a file repeats its name.
const MAX_NAME_BYTES: usize = 255;
/// What one result takes beside its input, as a value and as JSON.
const RESULT_BYTES: usize = 1 << 10;
const VECTOR_BYTES: usize = 6 << 10;

pub(crate) struct Batchers {
    urls: Batcher<JudgeUrls>,
    texts: Batcher<FilterTexts>,
    documents: Batcher<ScanDocuments>,
    vectors: Batcher<Embed>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct JudgeUrls {
    pub ad: bool,
    pub topic: bool,
    pub explanation: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct FilterTexts;

#[derive(Clone, Copy, PartialEq)]
struct ScanDocuments;

#[derive(Clone, Copy, PartialEq)]
struct Embed(Kind);

#[derive(Serialize, JsonSchema)]
pub(crate) struct Embedded {
    input: String,
    embedding: Vec<f32>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ScannedFile {
    pub results: Vec<Scan>,
    /// Why a record, or the whole file, could not be read.
    pub problems: Vec<String>,
}

impl Work for JudgeUrls {
    type Input = Link;
    type Output = Judgement;

    fn bytes(link: &Link) -> usize {
        link.target.len()
    }
}

impl Work for FilterTexts {
    type Input = String;
    type Output = Relevance;

    fn bytes(text: &String) -> usize {
        text.len()
    }
}

impl Work for ScanDocuments {
    type Input = Document;
    type Output = Scan;

    fn bytes(document: &Document) -> usize {
        document.text.len() + document.links.iter().map(|link| link.url.len()).sum::<usize>()
    }
}

impl Work for Embed {
    type Input = String;
    type Output = Embedded;

    fn bytes(input: &String) -> usize {
        input.len()
    }
}

impl Batchers {
    pub fn start(models: &Arc<Models>, metrics: &Metrics) -> io::Result<Self> {
        Ok(Self {
            urls: batcher("url", models, metrics, |models, JudgeUrls { ad, topic, explanation }, links| {
                models.scanner().judge().judge_with(&links, Extras { ad, topic, explanation })
            })?,
            texts: batcher("text", models, metrics, |models, FilterTexts, texts| {
                models.scanner().filter().judge(&texts)
            })?,
            documents: batcher("scan", models, metrics, |models, ScanDocuments, documents| {
                models.scanner().scan(&documents)
            })?,
            vectors: batcher("embed", models, metrics, |models, Embed(kind), inputs| {
                // `App::embed` has opened it, and has reported any failure.
                let Ok(model) = models.built_in(kind) else { return Vec::new() };
                let vectors = model.embed(&links::as_judged(kind, &inputs));
                std::iter::zip(inputs, vectors)
                    .map(|(input, embedding)| Embedded { input, embedding })
                    .collect()
            })?,
        })
    }
}

fn batcher<W: Work>(
    name: &'static str,
    models: &Arc<Models>,
    metrics: &Metrics,
    run: impl Fn(&Models, W, Vec<W::Input>) -> Vec<W::Output> + Clone + Send + 'static,
) -> io::Result<Batcher<W>> {
    let (models, batch_sizes) = (models.clone(), metrics.batch_sizes(name));
    Batcher::start(rayon::current_num_threads(), move |work, inputs: Vec<W::Input>| {
        batch_sizes.observe(inputs.len() as f64);
        run(&models, work, inputs)
    })
}

impl App {
    pub async fn judge(
        &self,
        share: &Share,
        work: JudgeUrls,
        urls: Vec<String>,
    ) -> HttpResult<Vec<Judgement>> {
        make_room(share, urls.len(), RESULT_BYTES)?;
        self.batchers.urls.ask(work, urls.into_iter().map(Link::from).collect()).await
    }

    pub async fn filter(&self, share: &Share, texts: Vec<String>) -> HttpResult<Vec<Relevance>> {
        make_room(share, texts.len(), RESULT_BYTES)?;
        self.batchers.texts.ask(FilterTexts, texts).await
    }

    pub async fn scan(&self, share: &Share, documents: Vec<Document>) -> HttpResult<Vec<Scan>> {
        make_room(share, documents.len(), RESULT_BYTES)?;
        self.batchers.documents.ask(ScanDocuments, documents).await
    }

    /// Scans the documents of a file in any format.
    pub async fn scan_file(
        self: &Arc<Self>,
        share: &Share,
        name: String,
        file: Vec<u8>,
    ) -> HttpResult<ScannedFile> {
        let reading = share.clone();
        let (documents, problems) = self.blocking(move |_| unpack(&reading, &name, file)).await?;
        Ok(ScannedFile { results: self.scan(share, documents).await?, problems })
    }

    /// Always with a built-in model, so that a retraining does not move vectors that a client has stored.
    pub async fn embed(
        self: &Arc<Self>,
        share: &Share,
        kind: Kind,
        inputs: Vec<String>,
    ) -> HttpResult<Vec<Embedded>> {
        make_room(share, inputs.len(), VECTOR_BYTES)?;
        self.blocking(move |app| app.models.built_in(kind).map(drop)).await?;
        self.batchers.vectors.ask(Embed(kind), inputs).await
    }
}

pub(crate) fn too_many_inputs() -> Failure {
    Failure::too_large(format!("a request takes {MAX_INPUTS} inputs at most; send the rest in another"))
}

fn make_room(share: &Share, results: usize, bytes_each: usize) -> HttpResult<()> {
    if results > MAX_INPUTS { Err(too_many_inputs()) } else { share.grow(results * bytes_each) }
}

fn unpack(share: &Share, name: &str, file: Vec<u8>) -> HttpResult<(Vec<Document>, Vec<String>)> {
    let (mut documents, mut problems, mut unpacked, mut charged) = (Vec::new(), Vec::new(), 0, file.len());
    let name = &name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..];
    for (earlier, read) in sources::read_upload(name, file, MAX_UNPACKED_BYTES).enumerate() {
        if earlier == MAX_INPUTS {
            return Err(too_many_inputs());
        }
        let Ok(document) = read.map_err(|problem| problems.push(problem.to_string())) else {
            share.grow(RESULT_BYTES)?;
            continue;
        };
        let record = document.advisory.as_ref().map_or(0, |advisory| advisory.record.to_string().len());
        unpacked += ScanDocuments::bytes(&document) + record;
        if unpacked > MAX_UNPACKED_BYTES {
            let limit = MAX_UNPACKED_BYTES >> 20;
            return Err(Failure::too_large(format!(
                "{name} holds over {limit} MB of text; use `threatsift scan`"
            )));
        }
        share.grow_for_input(unpacked.saturating_sub(charged))?;
        share.grow(document.memory_bytes())?;
        charged = charged.max(unpacked);
        documents.push(document);
    }
    Ok((documents, problems))
}
