//! Hugging Face's `config.json`.

use std::collections::BTreeMap;

use kernels::Shape;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Family, Manifest};

pub(super) const FILE: &str = "config.json";
/// The baselines are no BERT, and must not open as one.
const BASELINE: &str = "threatsift-baseline";
const MULTI_LABEL: &str = "multi_label_classification";

/// The fields that DistilBERT names otherwise: BERT's name, and its own.
const DISTILBERT_FIELDS: [(&str, &str); 5] = [
    ("hidden_size", "dim"),
    ("num_attention_heads", "n_heads"),
    ("intermediate_size", "hidden_dim"),
    ("num_hidden_layers", "n_layers"),
    ("hidden_act", "activation"),
];

#[derive(Deserialize)]
pub(super) struct Config {
    #[serde(skip)]
    pub family: Family,
    vocab_size: usize,
    max_position_embeddings: usize,
    hidden_size: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    layer_norm_eps: Option<f32>,
    problem_type: Option<String>,
    #[serde(default)]
    pub id2label: BTreeMap<usize, String>,
}

impl Config {
    pub fn from_json(bytes: &[u8]) -> Result<Self, String> {
        let damaged = |error: serde_json::Error| format!("{FILE} is not an encoder's configuration: {error}");
        let mut fields: Map<String, Value> = serde_json::from_slice(bytes).map_err(damaged)?;
        let family = family(fields.get("model_type").and_then(Value::as_str))?;
        if family == Family::DistilBert {
            for (ours, theirs) in DISTILBERT_FIELDS {
                fields.remove(theirs).map(|value| fields.insert(ours.into(), value));
            }
        }
        let mut required = vec![
            ("hidden_act", json!("gelu")),
            ("position_embedding_type", json!("absolute")),
            ("is_decoder", json!(false)),
        ];
        if family.unused_positions() > 0 {
            required.push(("pad_token_id", json!(1)));
        }
        for (field, only) in required {
            if let Some(found) = fields.get(field).filter(|&found| *found != only) {
                return Err(format!("{FILE} has {field} {found}, but only {only} is supported"));
            }
        }
        Ok(Self { family, ..Self::deserialize(Value::Object(fields)).map_err(damaged)? })
    }

    pub fn is_multi_label(&self) -> bool {
        self.problem_type.as_deref() == Some(MULTI_LABEL)
    }

    pub fn shape(&self) -> Result<Shape, String> {
        let shape = Shape {
            vocabulary: self.vocab_size,
            positions: self.max_position_embeddings.saturating_sub(self.family.unused_positions()),
            hidden: self.hidden_size,
            heads: self.num_attention_heads,
            intermediate: self.intermediate_size,
            layers: self.num_hidden_layers,
            epsilon: self.layer_norm_eps.unwrap_or(1e-12),
        };
        if !(shape.epsilon > 0.0 && shape.epsilon < 1.0) {
            return Err(format!(
                "{FILE} has layer_norm_eps {}, but it must be between 0 and 1",
                shape.epsilon
            ));
        }
        let sizes = [shape.vocabulary, shape.positions, shape.hidden, shape.heads, shape.intermediate];
        let is_sane = sizes.iter().all(|size| (1..1 << 24).contains(size)) && shape.layers <= 256;
        if is_sane && shape.hidden.is_multiple_of(shape.heads) {
            return Ok(shape);
        }
        Err(format!("{FILE} gives impossible sizes"))
    }
}

fn family(model_type: Option<&str>) -> Result<Family, String> {
    let Some(name) = model_type.filter(|&name| name != BASELINE) else { return Ok(Family::Bert) };
    Family::ALL.into_iter().find(|family| family.model_type() == name).ok_or_else(|| {
        let supported = Family::ALL.map(Family::model_type).join(", ");
        format!("{FILE} has model_type `{name}`, but only these are supported: {supported}")
    })
}

pub(super) fn to_json(shape: &Shape, manifest: &Manifest, has_decoder: bool) -> Value {
    let family = manifest.family;
    let task = manifest.tasks.first().filter(|_| manifest.has_standard_head());
    let class = match task {
        Some(_) => "ForSequenceClassification",
        None if has_decoder => "ForMaskedLM",
        None => "Model",
    };
    let mut config = json!({
        "model_type": if shape.layers == 0 { BASELINE } else { family.model_type() },
        "architectures": [format!("{}{class}", family.class_name())],
        "vocab_size": shape.vocabulary,
        "max_position_embeddings": shape.positions + family.unused_positions(),
    });
    let values = [
        json!(shape.hidden),
        json!(shape.heads),
        json!(shape.intermediate),
        json!(shape.layers),
        json!("gelu"),
    ];
    for ((ours, theirs), value) in DISTILBERT_FIELDS.into_iter().zip(values) {
        config[if family == Family::DistilBert { theirs } else { ours }] = value;
    }
    if family != Family::DistilBert {
        config["layer_norm_eps"] = json!(shape.epsilon);
        config["type_vocab_size"] = json!(if family == Family::Bert { 2 } else { 1 });
    }
    if let Some(task) = task {
        let numbered = || task.classes.iter().enumerate();
        config["id2label"] =
            numbered().map(|(id, class)| (id.to_string(), json!(class))).collect::<Map<_, _>>().into();
        config["label2id"] =
            numbered().map(|(id, class)| (class.clone(), json!(id))).collect::<Map<_, _>>().into();
        if task.is_multi_label {
            config["problem_type"] = json!(MULTI_LABEL);
        }
    }
    config
}
