//! Hugging Face's `tokenizer.json` and `tokenizer_config.json`, and the files that came before them.

use std::fs;
use std::path::Path;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokenizers::normalizers::BertNormalizer;

use super::subword::Subword;
use super::wordpiece::{CONTINUATION, MAX_WORD_CHARS, SPECIAL_PIECES};
use super::{Splitter, Tokenizer};
use crate::reading::MARKUP;
use crate::{Error, Kind, Result};

/// What is taken off an ordinary URL before a model reads it, so that `transformers` reads it as we do: the scheme,
/// `www.`, and the slashes that end its path or its whole. It must never match nothing, on which `tokenizers` panics.
const URL_ORNAMENTS: &str = r"(?i)\A(?:[a-z]+://)?www\.(?=[^/]*\.)|\A[a-z]+://|/+\z";
/// Applied after that. The slash that is a whole path stays before a query.
const PATH_END: &str = r"\A[^/?#]*/(?:[^?#]*[^/?#])?\K/+(?=[?#])";

#[derive(Deserialize)]
struct WordPieceFile {
    normalizer: Value,
    model: WordPieceModel,
}

#[derive(Deserialize)]
struct WordPieceModel {
    vocab: HashMap<String, usize>,
    continuing_subword_prefix: Option<String>,
}

impl Tokenizer {
    pub(crate) const FILE: &str = "tokenizer.json";
    pub(crate) const SETTINGS_FILE: &str = "tokenizer_config.json";
    /// What a checkpoint without `tokenizer.json` has: BERT's list, or RoBERTa's two files.
    pub(crate) const OLDER_FILES: [&str; 3] = ["vocab.txt", "vocab.json", "merges.txt"];

    /// Reads a `tokenizer.json`, or the tokenizer of a model folder.
    pub fn open(path: &Path) -> Result<Self> {
        let file = if path.is_dir() { path.join(Self::FILE) } else { path.to_owned() };
        let [list, vocabulary, merges] = Self::OLDER_FILES.map(|name| path.join(name));
        let (opened, source) = if !file.exists() && merges.exists() {
            (Self::subword(Subword::from_merges(&vocabulary, &merges)), vocabulary)
        } else if !file.exists() && list.exists() {
            let pieces =
                fs::read_to_string(&list).map_err(Error::io(&list))?.lines().map(str::to_owned).collect();
            let settings = fs::read(path.join(Self::SETTINGS_FILE)).unwrap_or_default();
            let settings: Value = serde_json::from_slice(&settings).unwrap_or_default();
            let lowercase = settings["do_lower_case"].as_bool().unwrap_or(true);
            (Self::word_piece(pieces, BertNormalizer::new(true, true, None, lowercase)), list)
        } else {
            (Self::from_json(&fs::read(&file).map_err(Error::io(&file))?), file)
        };
        opened.map_err(|problem| Error::unusable(source.display(), problem))
    }

    pub(crate) fn from_json(bytes: &[u8]) -> Result<Self, String> {
        let foreign =
            |reason: &dyn std::fmt::Display| format!("not a tokenizer of BERT, RoBERTa or XLM-R ({reason})");
        let word_pieces = serde_json::from_slice::<WordPieceFile>(bytes).ok();
        let Some(WordPieceFile { normalizer, model }) =
            word_pieces.filter(|file| file.model.continuing_subword_prefix.as_deref() == Some(CONTINUATION))
        else {
            let mut file: Map<String, Value> =
                serde_json::from_slice(bytes).map_err(|error| foreign(&error))?;
            file.entry("normalizer")
                .and_modify(|normalizer| *normalizer = without_our_steps(normalizer.take()));
            return Self::subword(Subword::from_json(&file.into())).map_err(|error| foreign(&error));
        };
        let normalizer =
            BertNormalizer::deserialize(without_our_steps(normalizer)).map_err(|error| foreign(&error))?;
        let mut pieces = vec![String::new(); model.vocab.len()];
        for (piece, id) in model.vocab {
            *pieces.get_mut(id).ok_or_else(|| foreign(&"its ids have gaps"))? = piece;
        }
        Self::word_piece(pieces, normalizer)
    }

    /// Writes the tokenizer's files into a folder, which is made if need be.
    pub fn save(&self, folder: &Path, kind: Kind) -> Result<()> {
        self.save_for(folder, kind, false)
    }

    pub(crate) fn save_for(&self, folder: &Path, kind: Kind, strips_markup: bool) -> Result<()> {
        let mut file = match &self.splitter {
            Splitter::WordPiece(splitter) => self.word_piece_json(splitter.normalizer),
            Splitter::Subword(splitter) => splitter.to_json(),
        };
        let removals: &[(&str, &str)] = match kind {
            Kind::Url => &[(URL_ORNAMENTS, ""), (PATH_END, "")],
            Kind::Text if strips_markup => &[(MARKUP, " ")],
            Kind::Text => &[],
        };
        file["normalizer"] = with_our_steps(removals, file["normalizer"].take());
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
        for (name, content) in
            [(Self::FILE, file), (Self::SETTINGS_FILE, settings_json(self.special_pieces()))]
        {
            let path = folder.join(name);
            fs::write(&path, content.to_string()).map_err(Error::io(&path))?;
        }
        Ok(())
    }

    fn word_piece_json(&self, normalizer: BertNormalizer) -> Value {
        let numbered = || self.pieces.iter().zip(0..);
        let special =
            numbered().filter(|(piece, _)| SPECIAL_PIECES.contains(&piece.as_str())).map(|(piece, id)| {
                json!({"id": id, "content": piece, "single_word": false, "lstrip": false, "rstrip": false,
                   "normalized": false, "special": true})
            });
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

/// A normaliser that first replaces what we leave unread.
fn with_our_steps(removals: &[(&str, &str)], normalizer: Value) -> Value {
    if removals.is_empty() {
        return normalizer;
    }
    let step = |(pattern, content): &(&str, &str)| json!({"type": "Replace", "pattern": {"Regex": pattern}, "content": content});
    let steps: Value =
        removals.iter().map(step).chain(Some(normalizer).filter(|own| !own.is_null())).collect();
    json!({"type": "Sequence", "normalizers": steps})
}

/// The normaliser that [`with_our_steps`] was given.
fn without_our_steps(normalizer: Value) -> Value {
    let is_ours =
        |step: &Value| [URL_ORNAMENTS, PATH_END, MARKUP].iter().any(|ours| step["pattern"]["Regex"] == *ours);
    match normalizer["normalizers"].as_array() {
        Some(steps) if steps.first().is_some_and(is_ours) => {
            steps.iter().find(|step| !is_ours(step)).cloned().into()
        }
        _ => normalizer,
    }
}

/// The generic class keeps `tokenizer.json` as it is; `BertTokenizer` would replace its normaliser.
fn settings_json([pad, unknown, cls, sep, mask]: [&str; 5]) -> Value {
    json!({"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": ["input_ids", "attention_mask"],
           "pad_token": pad, "unk_token": unknown, "cls_token": cls, "sep_token": sep, "mask_token": mask})
}
