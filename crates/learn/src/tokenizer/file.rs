//! Hugging Face's `tokenizer.json`, `tokenizer_config.json` and `vocab.txt`.

use std::fs;
use std::path::Path;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokenizers::normalizers::BertNormalizer;

use super::{CONTINUATION, MAX_WORD_CHARS, SPECIAL_PIECES, Tokenizer};
use crate::reading::MARKUP;
use crate::{Error, Kind, Result};

/// What [`Kind::prepare`] takes off an ordinary URL, so that `transformers` reads it as we do.
/// It must never match nothing, on which `tokenizers` panics.
const URL_ORNAMENTS: &str = r"(?i)\A(?:[a-z]+://)?www\.(?=[^/]*\.)|\A[a-z]+://|/+\z";

#[derive(Deserialize)]
struct File {
    normalizer: Value,
    model: WordPiece,
}

#[derive(Deserialize)]
struct WordPiece {
    vocab: HashMap<String, usize>,
    continuing_subword_prefix: Option<String>,
}

impl Tokenizer {
    pub(crate) const FILE: &str = "tokenizer.json";
    pub(crate) const SETTINGS_FILE: &str = "tokenizer_config.json";
    pub(crate) const LIST_FILE: &str = "vocab.txt";

    /// Reads a `tokenizer.json`, or the tokenizer of a model folder.
    pub fn open(path: &Path) -> Result<Self> {
        let file = if path.is_dir() { path.join(Self::FILE) } else { path.to_owned() };
        let list = path.join(Self::LIST_FILE);
        if file.exists() || !list.exists() {
            let bytes = fs::read(&file).map_err(Error::io(&file))?;
            return Self::from_json(&bytes).map_err(|problem| Error::unusable(file.display(), problem));
        }
        let pieces =
            fs::read_to_string(&list).map_err(Error::io(&list))?.lines().map(str::to_owned).collect();
        let settings = fs::read(path.join(Self::SETTINGS_FILE)).unwrap_or_default();
        let settings: Value = serde_json::from_slice(&settings).unwrap_or_default();
        let lowercase = settings["do_lower_case"].as_bool().unwrap_or(true);
        Self::new(pieces, BertNormalizer::new(true, true, None, lowercase))
            .map_err(|problem| Error::unusable(list.display(), problem))
    }

    pub(crate) fn from_json(bytes: &[u8]) -> Result<Self, String> {
        let foreign = |reason: &dyn std::fmt::Display| format!("not a BERT WordPiece tokenizer ({reason})");
        let File { normalizer, model } = serde_json::from_slice(bytes).map_err(|error| foreign(&error))?;
        if model.continuing_subword_prefix.as_deref() != Some(CONTINUATION) {
            return Err(foreign(&"its pieces do not continue with ##"));
        }
        let last_step =
            normalizer["normalizers"].as_array().and_then(|steps| steps.last()).unwrap_or(&normalizer);
        let normalizer = BertNormalizer::deserialize(last_step).map_err(|error| foreign(&error))?;
        let mut pieces = vec![String::new(); model.vocab.len()];
        for (piece, id) in model.vocab {
            *pieces.get_mut(id).ok_or_else(|| foreign(&"its ids have gaps"))? = piece;
        }
        Self::new(pieces, normalizer)
    }

    /// Writes the tokenizer's files into a folder, which is made if need be.
    pub fn save(&self, folder: &Path, kind: Kind) -> Result<()> {
        self.save_for(folder, kind, false)
    }

    pub(crate) fn save_for(&self, folder: &Path, kind: Kind, strips_markup: bool) -> Result<()> {
        let unread = if kind == Kind::Url { Some(URL_ORNAMENTS) } else { strips_markup.then_some(MARKUP) };
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
        for (name, content) in [(Self::FILE, self.to_json(unread)), (Self::SETTINGS_FILE, settings_json())] {
            let path = folder.join(name);
            fs::write(&path, content.to_string()).map_err(Error::io(&path))?;
        }
        Ok(())
    }

    fn to_json(&self, unread: Option<&str>) -> Value {
        let numbered = || self.pieces.iter().zip(0..);
        let special =
            numbered().filter(|(piece, _)| SPECIAL_PIECES.contains(&piece.as_str())).map(|(piece, id)| {
                json!({"id": id, "content": piece, "single_word": false, "lstrip": false, "rstrip": false,
                   "normalized": false, "special": true})
            });
        let normalizer = match unread {
            None => json!(self.normalizer),
            Some(pattern) => json!({"type": "Sequence", "normalizers": [
                {"type": "Replace", "pattern": {"Regex": pattern}, "content": " "}, self.normalizer]}),
        };
        json!({
            "version": "1.0",
            "added_tokens": special.collect::<Value>(),
            "normalizer": normalizer,
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", self.sep], "cls": ["[CLS]", self.cls]},
            "decoder": {"type": "WordPiece", "prefix": CONTINUATION, "cleanup": true},
            "model": {
                "type": "WordPiece",
                "unk_token": "[UNK]",
                "continuing_subword_prefix": CONTINUATION,
                "max_input_chars_per_word": MAX_WORD_CHARS,
                "vocab": numbered().map(|(piece, id)| (piece.clone(), json!(id))).collect::<Map<_, _>>(),
            },
        })
    }
}

/// The generic class keeps `tokenizer.json` as it is; `BertTokenizer` would replace its normaliser.
fn settings_json() -> Value {
    let [pad, unknown, cls, sep, mask] = SPECIAL_PIECES;
    json!({"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": ["input_ids", "attention_mask"],
           "pad_token": pad, "unk_token": unknown, "cls_token": cls, "sep_token": sep, "mask_token": mask})
}
