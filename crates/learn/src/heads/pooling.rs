//! The ways to turn a sequence's states into one vector.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use candle_core::{Result, Tensor};
use kernels::{Batch, Shape};
use serde::{Deserialize, Serialize};

use super::Outputs;
use super::convolution::strongest_response;
use super::ops::{linear, log_softmax, product, tanh};
use super::recurrence::final_state;
use crate::weights::{Leaves, Weights};

/// The layers whose `[CLS]` states are joined, or all of a shallower encoder's.
const JOINED_LAYERS: usize = 4;
const POOLER: &str = "pooler.dense";
const PRE_CLASSIFIER: &str = "pre_classifier";
const LSTM_WIDTH: usize = 128;
const DIRECTIONS: [&str; 2] = ["lstm.forward", "lstm.backward"];

/// How a sequence becomes the vector that the classifiers read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Pooling {
    /// The last `[CLS]` through BERT's tanh layer, as in Hugging Face's `BertForSequenceClassification`.
    Pooler,
    /// The last `[CLS]` through a ReLU layer, as in `DistilBertForSequenceClassification`.
    PreClassifier,
    /// The last layer's `[CLS]`.
    Cls,
    /// One layer's `[CLS]`, counted from 0.
    Layer(usize),
    /// The last four layers' `[CLS]` side by side.
    Concat,
    /// Their mean.
    Mean,
    /// Their element-wise maximum.
    Max,
    /// Their element-wise minimum.
    Min,
    /// Their sum under learned weights.
    Weighted,
    /// Their sum under weights that a learned query gives.
    Attention,
    /// Convolutions of widths 2, 3 and 4 over the last layer's tokens.
    Cnn,
    /// The TextCNN baseline: convolutions of widths 3, 4 and 5 over plain embeddings.
    TextCnn,
    /// The BiLSTM baseline over plain embeddings.
    BiLstm,
}

impl Pooling {
    const NAMED: [(Self, &str); 12] = [
        (Self::Pooler, "pooler"),
        (Self::PreClassifier, "pre-classifier"),
        (Self::Cls, "cls"),
        (Self::Concat, "concat"),
        (Self::Mean, "mean"),
        (Self::Max, "max"),
        (Self::Min, "min"),
        (Self::Weighted, "weighted"),
        (Self::Attention, "attention"),
        (Self::Cnn, "cnn"),
        (Self::TextCnn, "textcnn"),
        (Self::BiLstm, "bilstm"),
    ];

    /// Whether it stands on plain embeddings rather than on BERT.
    pub fn is_baseline(self) -> bool {
        matches!(self, Self::TextCnn | Self::BiLstm)
    }

    /// The name of its one layer, for the heads that `transformers` has.
    pub(crate) fn layer(self) -> Option<&'static str> {
        match self {
            Self::Pooler => Some(POOLER),
            Self::PreClassifier => Some(PRE_CLASSIFIER),
            _ => None,
        }
    }

    /// Whether it reads every token's state.
    pub(crate) fn reads_tokens(self) -> bool {
        self.is_baseline() || self == Self::Cnn
    }

    pub(crate) fn fits(self, shape: &Shape) -> bool {
        self.is_baseline() == (shape.layers == 0)
            && !matches!(self, Self::Layer(index) if index >= shape.layers)
    }

    /// The widths of the convolutions, and the filters of each.
    fn convolutions(self) -> ([usize; 3], usize) {
        if self == Self::TextCnn { ([3, 4, 5], 100) } else { ([2, 3, 4], 128) }
    }

    /// Declares its parameters, and returns the width of its vector.
    pub(super) fn declare(self, shape: &Shape, weights: &mut Weights) -> usize {
        let joined = shape.layers.min(JOINED_LAYERS);
        match self {
            Self::Cls | Self::Layer(_) | Self::Mean | Self::Max | Self::Min => {}
            Self::Pooler => weights.declare_linear(POOLER, shape.hidden, shape.hidden),
            Self::PreClassifier => weights.declare_linear(PRE_CLASSIFIER, shape.hidden, shape.hidden),
            Self::Weighted => weights.declare("layer_weights", &[joined]),
            Self::Attention => weights.declare("layer_query", &[1, shape.hidden]),
            Self::Concat => return joined * shape.hidden,
            Self::Cnn | Self::TextCnn => {
                let (widths, filters) = self.convolutions();
                for taps in widths {
                    weights.declare(format!("convolution_{taps}.weight"), &[taps, filters, shape.hidden]);
                    weights.declare(format!("convolution_{taps}.bias"), &[filters]);
                }
                return widths.len() * filters;
            }
            Self::BiLstm => {
                for direction in DIRECTIONS {
                    weights.declare_linear(direction, shape.hidden, 4 * LSTM_WIDTH);
                    weights.declare(format!("{direction}.recurrent"), &[4 * LSTM_WIDTH, LSTM_WIDTH]);
                }
                return DIRECTIONS.len() * LSTM_WIDTH;
            }
        }
        shape.hidden
    }

    /// One row for each sequence.
    pub(crate) fn represent(self, leaves: &Leaves, outputs: &Outputs, batch: &Batch) -> Result<Tensor> {
        let (sequences, depth, width) = outputs.cls.dims3()?;
        let joined = depth.min(JOINED_LAYERS);
        let layer = |index: usize| outputs.cls.narrow(1, index, 1)?.squeeze(1);
        let last_layers = || outputs.cls.narrow(1, depth - joined, joined)?.contiguous();
        let weigh = |scores: &Tensor| {
            last_layers()?.broadcast_mul(&log_softmax(scores)?.exp()?.unsqueeze(2)?)?.sum(1)
        };
        // `gather` gives the gradient to one of tied extremes; `max` would give it to each.
        let pick = |places: Tensor| last_layers()?.gather(&places.detach(), 1)?.squeeze(1);
        let rows = || (0..sequences).map(|sequence| batch.wanted_of(sequence)).collect::<Vec<Range<usize>>>();
        match self {
            Self::Pooler => tanh(&linear(leaves, POOLER, &layer(depth - 1)?)?),
            Self::PreClassifier => linear(leaves, PRE_CLASSIFIER, &layer(depth - 1)?)?.relu(),
            Self::Cls => layer(depth - 1),
            Self::Layer(index) => layer(index),
            Self::Concat => last_layers()?.flatten_from(1),
            Self::Mean => last_layers()?.mean(1),
            Self::Max => pick(last_layers()?.argmax_keepdim(1)?),
            Self::Min => pick(last_layers()?.argmin_keepdim(1)?),
            Self::Weighted => weigh(&leaves.get("layer_weights").unsqueeze(0)?),
            Self::Attention => {
                let scores = product(&last_layers()?.reshape(((), width))?, leaves.get("layer_query"))?;
                weigh(&scores.reshape((sequences, joined))?)
            }
            Self::Cnn | Self::TextCnn => {
                let responses = self.convolutions().0.map(|taps| {
                    let part = |name| leaves.get(&format!("convolution_{taps}.{name}"));
                    strongest_response(&outputs.tokens, part("weight"), &rows())?
                        .broadcast_add(part("bias"))?
                        .relu()
                });
                Tensor::cat(&responses.into_iter().collect::<Result<Vec<_>>>()?, 1)
            }
            Self::BiLstm => {
                let [forward, backward] = DIRECTIONS.map(|direction| {
                    let part = |name| leaves.get(&format!("{direction}.{name}"));
                    let gates = product(&outputs.tokens, part("weight"))?;
                    final_state(&gates, part("bias"), part("recurrent"), &rows(), direction == DIRECTIONS[1])
                });
                Tensor::cat(&[forward?, backward?], 1)
            }
        }
    }
}

impl fmt::Display for Pooling {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self, Self::NAMED.iter().find(|(pooling, _)| pooling == self)) {
            (Self::Layer(index), _) => write!(formatter, "layer-{index}"),
            (_, named) => formatter.write_str(named.map_or("", |(_, name)| name)),
        }
    }
}

impl FromStr for Pooling {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let named =
            Self::NAMED.iter().find(|(_, name)| name.eq_ignore_ascii_case(text)).map(|&(pooling, _)| pooling);
        named.or_else(|| text.strip_prefix("layer-")?.parse().ok().map(Self::Layer)).ok_or_else(|| {
            format!("`{text}` is not one of {}, layer-N", Self::NAMED.map(|(_, name)| name).join(", "))
        })
    }
}

impl From<Pooling> for String {
    fn from(pooling: Pooling) -> Self {
        pooling.to_string()
    }
}

impl TryFrom<String> for Pooling {
    type Error = String;

    fn try_from(text: String) -> std::result::Result<Self, String> {
        text.parse()
    }
}
