//! The size of an encoder, and where each of its tensors lies in one flat slice of parameters.

use std::ops::Range;

/// BERT has two segment embeddings. Single texts use the first.
const SEGMENTS: usize = 2;

/// The size of a BERT encoder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// Word pieces.
    pub vocabulary: usize,
    /// The longest sequence.
    pub positions: usize,
    /// The width of a token's state.
    pub hidden: usize,
    /// Attention heads, which must divide `hidden`.
    pub heads: usize,
    /// The width of the feed-forward block.
    pub intermediate: usize,
    /// Transformer layers.
    pub layers: usize,
    /// Added to each layer norm's variance.
    pub epsilon: f32,
}

/// One tensor of the flat parameters, under its Hugging Face name.
#[derive(Clone, Debug)]
pub struct NamedTensor {
    /// Its name in a `BertModel`.
    pub name: String,
    /// Its dimensions.
    pub dimensions: Vec<usize>,
    /// Its place in the flat parameters.
    pub range: Range<usize>,
}

/// A layer's five matrix products, in the order of their parameters. Keys and values are one product; queries are
/// apart because the last layer needs few of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dense {
    Query,
    KeyValue,
    AttentionOutput,
    Up,
    Down,
}

impl Dense {
    pub const ALL: [Self; 5] = [Self::Query, Self::KeyValue, Self::AttentionOutput, Self::Up, Self::Down];

    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Query => &["attention.self.query"],
            Self::KeyValue => &["attention.self.key", "attention.self.value"],
            Self::AttentionOutput => &["attention.output.dense"],
            Self::Up => &["intermediate.dense"],
            Self::Down => &["output.dense"],
        }
    }
}

/// A product's parameters: an outputs × inputs matrix, then the bias.
pub(crate) struct DensePlace {
    pub inputs: usize,
    pub outputs: usize,
    pub range: Range<usize>,
}

impl DensePlace {
    pub fn weights(&self) -> Range<usize> {
        self.range.start..self.range.end - self.outputs
    }

    pub fn bias(&self) -> Range<usize> {
        self.weights().end..self.range.end
    }
}

pub(crate) struct LayerPlaces {
    pub dense: [DensePlace; 5],
    pub attention_norm: Range<usize>,
    pub output_norm: Range<usize>,
}

pub(crate) struct Layout {
    pub words: Range<usize>,
    pub positions: Range<usize>,
    pub segments: Range<usize>,
    pub embedding_norm: Range<usize>,
    pub layers: Vec<LayerPlaces>,
    tensors: Vec<NamedTensor>,
}

#[derive(Default)]
struct Placer {
    tensors: Vec<NamedTensor>,
    end: usize,
}

impl Placer {
    fn tensor(&mut self, name: String, dimensions: &[usize]) -> Range<usize> {
        let range = self.end..self.end + dimensions.iter().product::<usize>();
        self.end = range.end;
        self.tensors.push(NamedTensor { name, dimensions: dimensions.to_vec(), range: range.clone() });
        range
    }

    fn norm(&mut self, owner: &str, width: usize) -> Range<usize> {
        let gains = self.tensor(format!("{owner}.LayerNorm.weight"), &[width]);
        gains.start..self.tensor(format!("{owner}.LayerNorm.bias"), &[width]).end
    }

    fn dense(&mut self, layer: &str, dense: Dense, shape: &Shape) -> DensePlace {
        let (inputs, outputs) = match dense {
            Dense::Up => (shape.hidden, shape.intermediate),
            Dense::Down => (shape.intermediate, shape.hidden),
            _ => (shape.hidden, shape.hidden),
        };
        let start = self.end;
        for name in dense.names() {
            self.tensor(format!("{layer}.{name}.weight"), &[outputs, inputs]);
        }
        for name in dense.names() {
            self.tensor(format!("{layer}.{name}.bias"), &[outputs]);
        }
        DensePlace { inputs, outputs: outputs * dense.names().len(), range: start..self.end }
    }
}

impl Shape {
    /// Every tensor, in the order of the flat parameters. The word embeddings come first.
    pub fn tensors(&self) -> Vec<NamedTensor> {
        self.layout().tensors
    }

    /// The length of the flat parameters.
    pub fn parameter_count(&self) -> usize {
        self.tensors().last().map_or(0, |tensor| tensor.range.end)
    }

    pub(crate) fn layout(&self) -> Layout {
        let mut placer = Placer::default();
        let [words, positions, segments] =
            [("word", self.vocabulary), ("position", self.positions), ("token_type", SEGMENTS)].map(
                |(kind, rows)| {
                    placer.tensor(format!("embeddings.{kind}_embeddings.weight"), &[rows, self.hidden])
                },
            );
        let embedding_norm = placer.norm("embeddings", self.hidden);
        let place_layer = |index| {
            let layer = format!("encoder.layer.{index}");
            LayerPlaces {
                dense: Dense::ALL.map(|dense| placer.dense(&layer, dense, self)),
                attention_norm: placer.norm(&format!("{layer}.attention.output"), self.hidden),
                output_norm: placer.norm(&format!("{layer}.output"), self.hidden),
            }
        };
        let layers = (0..self.layers).map(place_layer).collect();
        Layout { words, positions, segments, embedding_norm, layers, tensors: placer.tensors }
    }
}
