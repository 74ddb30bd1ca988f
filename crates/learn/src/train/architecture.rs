//! The network that a run starts from: a base model, perhaps cut down, or random weights.

use std::path::PathBuf;

use kernels::{Isa, Precision, Shape};
use rand_pcg::Pcg64;
use serde::{Deserialize, Serialize};

use super::pruning;
use crate::backbone::{self, Backbone};
use crate::model::Family;
use crate::reading::Reading;
use crate::weights::Weights;
use crate::{Device, Error, Kind, Model, Result, Tokenizer, bounds};

const VOCABULARY: usize = 8192;

/// A size for an encoder that starts from random weights.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Size {
    /// 2 layers of width 128.
    Tiny,
    /// 3 layers of width 192.
    Small,
    /// 4 layers of width 256.
    Medium,
    /// 6 layers of width 384.
    Large,
    /// BERT-base: 12 layers of width 768.
    Base,
}

/// The arithmetic of training. The weights themselves are always kept in f32.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Arithmetic {
    /// Products in bf16.
    Bf16,
    /// Products in f32.
    F32,
}

/// The encoder's size, and how it reads its input.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Architecture {
    /// The encoder's size, for random weights. By default, small.
    pub size: Option<Size>,
    /// The number of layers; of a base model, its first N are kept.
    pub layers: Option<u16>,
    /// The width of each feed-forward block, where most of the time goes; of a base model's units, the N strongest
    /// are kept. By default, four times the encoder's.
    pub feed_forward: Option<u16>,
    /// The number of word pieces; of a base model's, the N that the data uses most are kept. By default, 8192.
    pub vocabulary: Option<usize>,
    /// A tokenizer for random weights, in place of one learnt from the data.
    pub tokenizer: Option<PathBuf>,
    /// The word pieces read at once. By default, 128 of a URL, 256 of a text.
    pub window: Option<u16>,
    /// How many pieces apart the windows of a long text start. By default, 7/8 of a window.
    pub stride: Option<usize>,
    /// Leave a text's HTML tags and URLs unread.
    pub strip_markup: bool,
    /// The arithmetic of training. By default, bf16 on a GPU, and where the processor has it.
    pub precision: Option<Arithmetic>,
}

/// A network without heads.
pub(crate) struct InitialModel {
    pub family: Family,
    pub reading: Reading,
    pub tokenizer: Tokenizer,
    pub backbone: Backbone,
}

impl Architecture {
    pub(crate) fn check(&self) -> Result<()> {
        if self.tokenizer.is_some() && self.vocabulary.is_some() {
            return Err(Error::Settings("give --tokenizer or --vocabulary, not both".into()));
        }
        bounds::within("--layers", self.layers, 1..=48)?;
        bounds::not_zero("--feed-forward", self.feed_forward)?;
        bounds::within("--window", self.window, 4..=2048)
    }

    pub(crate) fn arithmetic(&self) -> Precision {
        match self.precision {
            Some(Arithmetic::Bf16) => Precision::Bf16,
            None if Isa::current().has_bf16() || Device::gpu().is_some() => Precision::Bf16,
            Some(Arithmetic::F32) | None => Precision::F32,
        }
    }

    /// Whether the settings themselves ask for a new encoder.
    pub fn needs_random_weights(&self) -> bool {
        self.size.is_some() || self.tokenizer.is_some()
    }

    /// `corpus` is read only if the vocabulary must be learnt or cut. A `baseline` has embeddings and no layers.
    pub(crate) fn start<'a>(
        &self,
        kind: Kind,
        base: Option<&Model>,
        baseline: bool,
        corpus: impl Iterator<Item = &'a str>,
        generator: &mut Pcg64,
    ) -> Result<InitialModel> {
        let fits = |base: &&Model| !baseline || base.shape().layers == 0;
        let reading = self.reading(kind, base.filter(fits))?;
        let (tokenizer, kept) = match (base, &self.tokenizer, self.vocabulary) {
            (Some(_), ..) if self.needs_random_weights() => {
                return Err(Error::Settings(
                    "--size and --tokenizer are for random weights; leave out --base".into(),
                ));
            }
            (Some(base), _, Some(size)) => {
                base.tokenizer.pruned(corpus, kind, size).map(|(new, kept)| (new, Some(kept)))?
            }
            (Some(base), _, None) => (base.tokenizer.clone(), None),
            (None, Some(path), _) => (Tokenizer::open(path)?, None),
            (None, None, size) => (Tokenizer::train(corpus, kind, size.unwrap_or(VOCABULARY))?, None),
        };
        let base = base.filter(fits);
        let mut shape = base.map_or_else(|| self.random_shape(baseline), |base| *base.shape());
        (shape.vocabulary, shape.positions) = (tokenizer.pieces().len(), shape.positions.max(reading.window));
        for (flag, asked, size) in [
            ("--layers", self.layers, &mut shape.layers),
            ("--feed-forward", self.feed_forward, &mut shape.intermediate),
        ] {
            let Some(asked) = asked.map(usize::from).filter(|_| !baseline) else { continue };
            if base.is_some() && asked > *size {
                return Err(Error::Settings(format!(
                    "{flag} is {asked}, but the base model has only {size}"
                )));
            }
            *size = asked;
        }
        let mut weights = Weights::zeros(backbone::tensors(&shape)).initialised(generator);
        if let Some(base) = base {
            pruning::copy_encoder(base, kept.as_deref(), &shape, &mut weights)?;
        }
        Ok(InitialModel {
            family: base.filter(|_| !baseline).map_or(Family::Bert, |base| base.manifest.family),
            reading,
            tokenizer,
            backbone: Backbone::for_training(shape, weights.values, self.arithmetic())?,
        })
    }

    fn reading(&self, kind: Kind, base: Option<&Model>) -> Result<Reading> {
        let positions = base.map_or(usize::MAX, |base| base.shape().positions);
        let inherited = base.map(|base| base.manifest.reading).filter(|reading| reading.kind == kind);
        let usual = Reading::new(kind, positions.min(if kind == Kind::Url { 128 } else { 256 }));
        let mut reading =
            self.window.map(|window| Reading::new(kind, window.into())).or(inherited).unwrap_or(usual);
        reading.strips_markup =
            kind == Kind::Text && (self.strip_markup || inherited.is_some_and(|base| base.strips_markup));
        reading.stride = self.stride.unwrap_or(reading.stride);
        if reading.window > positions {
            return Err(Error::Settings(format!(
                "--window is {}, but the base model reads at most {positions}",
                reading.window
            )));
        }
        if !reading.is_valid() {
            return Err(Error::Settings(format!(
                "--stride must be from 1 to {}",
                reading.window.saturating_sub(2)
            )));
        }
        Ok(reading)
    }

    fn random_shape(&self, baseline: bool) -> Shape {
        let (layers, hidden) = match self.size.unwrap_or(Size::Small) {
            _ if baseline => (0, 128),
            Size::Tiny => (2, 128),
            Size::Small => (3, 192),
            Size::Medium => (4, 256),
            Size::Large => (6, 384),
            Size::Base => (12, 768),
        };
        Shape {
            vocabulary: 0,
            positions: 256,
            hidden,
            heads: hidden / 64,
            intermediate: 4 * hidden,
            layers,
            epsilon: 1e-12,
        }
    }
}
