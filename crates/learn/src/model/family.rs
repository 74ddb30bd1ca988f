//! The kinds of checkpoint whose encoder computes what BERT's does. Inside, each has BERT's names and layout.

/// A checkpoint's `model_type`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Family {
    #[default]
    Bert,
    DistilBert,
    Roberta,
    XlmRoberta,
}

pub(super) const POSITIONS: &str = "embeddings.position_embeddings.weight";
pub(super) const SEGMENTS: &str = "embeddings.token_type_embeddings.weight";

/// Parts of tensors' names: BERT's, and the family's. Earlier pairs are applied first.
const DISTILBERT_NAMES: &[(&str, &str)] = &[
    ("encoder.layer", "transformer.layer"),
    ("attention.self.query", "attention.q_lin"),
    ("attention.self.key", "attention.k_lin"),
    ("attention.self.value", "attention.v_lin"),
    ("attention.output.dense", "attention.out_lin"),
    ("attention.output.LayerNorm", "sa_layer_norm"),
    ("intermediate.dense", "ffn.lin1"),
    ("output.dense", "ffn.lin2"),
    ("output.LayerNorm", "output_layer_norm"),
    ("cls.predictions.transform.dense", "vocab_transform"),
    ("cls.predictions.transform.LayerNorm", "vocab_layer_norm"),
    ("cls.predictions.bias", "vocab_projector.bias"),
];
const ROBERTA_NAMES: &[(&str, &str)] = &[
    ("classifier.", "classifier.out_proj."),
    ("pooler.dense", "classifier.dense"),
    ("cls.predictions.transform.dense", "lm_head.dense"),
    ("cls.predictions.transform.LayerNorm", "lm_head.layer_norm"),
    ("cls.predictions.bias", "lm_head.bias"),
];

impl Family {
    pub const ALL: [Self; 4] = [Self::Bert, Self::DistilBert, Self::Roberta, Self::XlmRoberta];

    pub fn model_type(self) -> &'static str {
        match self {
            Self::Bert => "bert",
            Self::DistilBert => "distilbert",
            Self::Roberta => "roberta",
            Self::XlmRoberta => "xlm-roberta",
        }
    }

    /// How the names of its classes in `transformers` start.
    pub fn class_name(self) -> &'static str {
        match self {
            Self::Bert => "Bert",
            Self::DistilBert => "DistilBert",
            Self::Roberta => "Roberta",
            Self::XlmRoberta => "XLMRoberta",
        }
    }

    /// The head that its `ForSequenceClassification` has.
    pub fn pooling(self) -> crate::Pooling {
        if self == Self::DistilBert { crate::Pooling::PreClassifier } else { crate::Pooling::Pooler }
    }

    /// RoBERTa's positions start after the id of its padding, so its table has two rows that no token reads.
    pub fn unused_positions(self) -> usize {
        if matches!(self, Self::Roberta | Self::XlmRoberta) { 2 } else { 0 }
    }

    fn encoder_prefix(self) -> &'static str {
        match self {
            Self::Bert => "bert.",
            Self::DistilBert => "distilbert.",
            Self::Roberta | Self::XlmRoberta => "roberta.",
        }
    }

    fn names(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Bert => &[],
            Self::DistilBert => DISTILBERT_NAMES,
            Self::Roberta | Self::XlmRoberta => ROBERTA_NAMES,
        }
    }

    /// The name here of a tensor in the family's checkpoint.
    pub fn bert_name(self, theirs: &str) -> String {
        let bare = theirs.strip_prefix(self.encoder_prefix()).unwrap_or(theirs);
        let name = bare.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias");
        self.names().iter().fold(name, |name, (ours, theirs)| name.replace(theirs, ours))
    }

    /// The name that the family's checkpoint gives a tensor of its encoder or of its standard heads.
    pub fn own_name(self, ours: &str) -> String {
        let rename = |name: String, (ours, theirs): &(&str, &str)| match name.starts_with("pre_") {
            true => name,
            false => name.replace(ours, theirs),
        };
        let name = self.names().iter().fold(ours.to_owned(), rename);
        let is_in_encoder = ["embeddings.", "encoder.", "transformer.", "pooler."]
            .iter()
            .any(|start| name.starts_with(start));
        if is_in_encoder { format!("{}{name}", self.encoder_prefix()) } else { name }
    }

    /// BERT's tables of positions and segments, from the family's. Rows are `width` long.
    pub fn bert_tables(self, positions: &[f32], mut segments: Vec<f32>, width: usize) -> [Vec<f32>; 2] {
        segments.resize(2 * width, 0.0);
        [positions.get(self.unused_positions() * width..).unwrap_or_default().to_vec(), segments]
    }

    /// The family's tables, from BERT's. DistilBERT has no segments, so the one that we train joins each position.
    pub fn own_tables(self, positions: &[f32], segments: &[f32], width: usize) -> [Vec<f32>; 2] {
        let mut own = [&vec![0.0; self.unused_positions() * width], positions].concat();
        match self {
            Self::Bert => [own, segments.to_vec()],
            Self::Roberta | Self::XlmRoberta => [own, segments[..width].to_vec()],
            Self::DistilBert => {
                own.chunks_exact_mut(width).for_each(|row| kernels::add_scaled(row, &segments[..width], 1.0));
                [own, Vec::new()]
            }
        }
    }
}
