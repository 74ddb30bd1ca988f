//! `doc2vec train`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use doc2vec::{Corpus, Mode, Model, Point, Scorer, Settings, best_threshold};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::examples::{self, Labels};
use crate::input;
use crate::output::{self, Printer};

const PROGRESS_STEPS: u64 = 1000;

#[derive(clap::Args)]
pub struct Train {
    /// A folder of reports, or a file with a `text` column and, if you have labels, a `label` column
    #[arg(long, value_name = "FILE|DIR")]
    data: PathBuf,
    /// The folder to write the model to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A labelled file to choose the threshold on
    #[arg(long, value_name = "FILE", conflicts_with = "threshold")]
    valid: Option<PathBuf>,
    /// Keep a text from this similarity [default: 0.7 without contrast; with it, fitted to the corpus]
    #[arg(long, value_parser = input::score)]
    threshold: Option<f32>,
    /// The label of the documents to keep [default: security, relevant, positive, true, yes or 1]
    #[arg(long, value_name = "LABEL")]
    keep: Option<String>,
    /// Leave out documents with fewer words
    #[arg(long, value_name = "N", default_value_t = 7)]
    min_words: usize,
    #[command(flatten)]
    choices: Choices,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Settings (by default, chosen to suit the corpus)")]
struct Choices {
    /// Start from the paper's settings: DBOW, 100 epochs, window 15, subsampling 1e-5, one neighbour
    #[arg(long, value_parser = ["paper"])]
    preset: Option<String>,
    /// dbow (the default), dbow-words, dm or dm-concat
    #[arg(long)]
    mode: Option<Mode>,
    /// Passes over the corpus
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Passes over a new text to find its vector
    #[arg(long, value_name = "N")]
    infer_epochs: Option<usize>,
    /// The length of a vector [default: 200]
    #[arg(long, value_name = "N")]
    dimensions: Option<usize>,
    /// Leave out words that occur less often
    #[arg(long, value_name = "N")]
    min_count: Option<u64>,
    /// The most words on each side that count as context
    #[arg(long, value_name = "N")]
    window: Option<usize>,
    /// Thin out words with a larger share of the corpus; 0 keeps all
    #[arg(long, value_name = "SHARE")]
    subsampling: Option<f64>,
    /// Noise words for each real one [default: 5]
    #[arg(long, value_name = "N")]
    negatives: Option<usize>,
    /// The first learning rate
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f32>,
    /// Contrast the corpus with ordinary English; turn it off for a corpus in another language
    #[arg(long, value_name = "true|false", hide_possible_values = true)]
    contrast: Option<bool>,
    /// nearest (the default without labels) or logistic (the default with them)
    #[arg(long)]
    scorer: Option<Scorer>,
    /// Average the similarity over this many nearest documents
    #[arg(long, value_name = "N")]
    neighbours: Option<usize>,
    /// With --threads 1, the same seed gives the same model [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Choices {
    fn settings(&self, corpus: &Corpus) -> Settings {
        let paper = self.preset.is_some();
        let usual = if paper { Settings::paper() } else { Settings::for_corpus(corpus) };
        let epochs = self.epochs.unwrap_or(usual.epochs);
        Settings {
            mode: self.mode.unwrap_or(usual.mode),
            dimensions: self.dimensions.unwrap_or(usual.dimensions),
            epochs,
            // gensim, which the paper used, infers for as many epochs as it trained.
            infer_epochs: self.infer_epochs.unwrap_or(if paper { epochs } else { usual.infer_epochs }),
            min_count: self.min_count.unwrap_or(usual.min_count),
            window: self.window.unwrap_or(usual.window),
            subsampling: self.subsampling.unwrap_or(usual.subsampling),
            negatives: self.negatives.unwrap_or(usual.negatives),
            rate: self.learning_rate.unwrap_or(usual.rate),
            contrast: self.contrast.unwrap_or(usual.contrast),
            scorer: self.scorer.unwrap_or(usual.scorer),
            neighbours: self.neighbours.unwrap_or(usual.neighbours),
            seed: self.seed.unwrap_or(usual.seed),
        }
    }
}

#[derive(Serialize)]
struct Summary<'a> {
    documents: usize,
    too_short: usize,
    duplicates: usize,
    words: usize,
    seconds: f32,
    threshold: f32,
    settings: &'a Settings,
    #[serde(skip_serializing_if = "Option::is_none")]
    valid: Option<Point>,
}

impl Train {
    pub fn run(self, mut printer: Printer) -> Result<ExitCode> {
        let started = Instant::now();
        Model::check_folder(&self.out)?;
        let mut labels = Labels::keeping(self.keep.as_deref());
        let (corpus, mut code) = self.read_corpus(&mut labels)?;
        let valid = self.valid.as_ref().map(|file| examples::read_labelled(file, self.keep.as_deref()));
        let valid = valid.transpose()?;
        let (documents, words, skipped) = (corpus.len(), corpus.words(), corpus.skipped());

        let settings = self.choices.settings(&corpus);
        let bar = ProgressBar::new(PROGRESS_STEPS)
            .with_style(ProgressStyle::with_template("training {bar:40} {percent}%, {eta} left")?);
        let mut model =
            Model::train(corpus, settings, |done| bar.set_position((done * PROGRESS_STEPS as f32) as u64))?;
        bar.finish_and_clear();

        if let Labels { kept: Some(kept), dropped, .. } = labels {
            model.set_classes([dropped.unwrap_or_else(|| model.classes()[0].clone()), kept]);
        }
        if let Some(threshold) = self.threshold {
            model.set_threshold(threshold);
        }
        let valid = valid.map(|(examples, valid_code)| {
            if valid_code != ExitCode::SUCCESS {
                code = valid_code;
            }
            let best = best_threshold(&model.measure(&examples));
            model.set_threshold(best.threshold);
            best
        });
        model.save(&self.out)?;

        let summary = Summary {
            documents,
            too_short: skipped.short,
            duplicates: skipped.duplicate,
            words,
            seconds: started.elapsed().as_secs_f32(),
            threshold: model.threshold(),
            settings: model.settings(),
            valid,
        };
        printer.print_with(&[summary], |summary| {
            serde_json::json!({
                "documents": documents, "too_short": skipped.short, "duplicates": skipped.duplicate,
                "epochs": summary.settings.epochs, "scorer": summary.settings.scorer,
                "threshold": summary.threshold, "valid_f1": valid.map(|point| point.f1),
            })
        })?;
        output::message(format_args!(
            "Saved. Try: threatsift text --model {} \"a text\"",
            self.out.display()
        ));
        Ok(code)
    }

    fn read_corpus(&self, labels: &mut Labels) -> Result<(Corpus, ExitCode)> {
        let mut corpus = Corpus::new(self.min_words);
        let code = examples::for_each_batch(&self.data, labels, |batch| corpus.extend(&batch))?;
        let data = self.data.display();
        ensure!(
            !corpus.is_empty(),
            "{data} has no document of {} words or more, not counting stop words; lower --min-words",
            self.min_words
        );
        if let (None, Some(label)) = (&labels.kept, &labels.dropped) {
            if let Some(keep) = &self.keep {
                anyhow::bail!("no row of {data} is labelled `{keep}`; one label there is `{label}`");
            }
            output::message(format_args!(
                "No label is `security`, so every document is an example of what to keep. \
                 To keep one label, add for example: --keep {label}"
            ));
            corpus.forget_labels();
        }
        Ok((corpus, code))
    }
}
