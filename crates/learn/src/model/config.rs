//! Hugging Face's `config.json`.

use std::collections::BTreeMap;

use kernels::Shape;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Manifest;
use crate::Pooling;

pub(super) const FILE: &str = "config.json";
/// The baselines are no BERT, and must not open as one.
const BASELINE: &str = "threatsift-baseline";

#[derive(Deserialize)]
pub(super) struct Config {
    vocab_size: usize,
    max_position_embeddings: usize,
    hidden_size: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    layer_norm_eps: Option<f32>,
    #[serde(default)]
    pub id2label: BTreeMap<usize, String>,
}

impl Config {
    pub fn from_json(bytes: &[u8]) -> Result<Self, String> {
        let damaged = |error: serde_json::Error| format!("{FILE} is not a BERT configuration: {error}");
        let fields: Value = serde_json::from_slice(bytes).map_err(damaged)?;
        let supported = [
            ("model_type", &["bert", BASELINE][..]),
            ("hidden_act", &["gelu"]),
            ("position_embedding_type", &["absolute"]),
        ];
        for (field, allowed) in supported {
            if let Some(found) = fields[field].as_str().filter(|found| !allowed.contains(found)) {
                return Err(format!("{FILE} has {field} `{found}`, but only `{}` is supported", allowed[0]));
            }
        }
        serde_json::from_slice(bytes).map_err(damaged)
    }

    pub fn shape(&self) -> Result<Shape, String> {
        let shape = Shape {
            vocabulary: self.vocab_size,
            positions: self.max_position_embeddings,
            hidden: self.hidden_size,
            heads: self.num_attention_heads,
            intermediate: self.intermediate_size,
            layers: self.num_hidden_layers,
            epsilon: self.layer_norm_eps.unwrap_or(1e-12),
        };
        let sizes = [shape.vocabulary, shape.positions, shape.hidden, shape.heads, shape.intermediate];
        let is_sane = sizes.iter().all(|size| (1..1 << 24).contains(size)) && shape.layers <= 256;
        if is_sane && shape.hidden.is_multiple_of(shape.heads) {
            return Ok(shape);
        }
        Err(format!("{FILE} gives impossible sizes"))
    }
}

pub(super) fn to_json(shape: &Shape, manifest: &Manifest, has_decoder: bool) -> Value {
    let classes =
        manifest.tasks.first().filter(|_| manifest.pooling == Pooling::Pooler).map(|task| &task.classes);
    let architecture = match classes {
        Some(_) => "BertForSequenceClassification",
        None if has_decoder => "BertForMaskedLM",
        None => "BertModel",
    };
    let mut config = json!({
        "model_type": if shape.layers == 0 { BASELINE } else { "bert" },
        "architectures": [architecture],
        "vocab_size": shape.vocabulary,
        "max_position_embeddings": shape.positions,
        "hidden_size": shape.hidden,
        "num_attention_heads": shape.heads,
        "intermediate_size": shape.intermediate,
        "num_hidden_layers": shape.layers,
        "layer_norm_eps": shape.epsilon,
        "hidden_act": "gelu",
        "type_vocab_size": 2,
    });
    if let Some(classes) = classes {
        let numbered = || classes.iter().enumerate();
        config["id2label"] =
            numbered().map(|(id, class)| (id.to_string(), json!(class))).collect::<Map<_, _>>().into();
        config["label2id"] =
            numbered().map(|(id, class)| (class.clone(), json!(id))).collect::<Map<_, _>>().into();
    }
    config
}
