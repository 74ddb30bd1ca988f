//! RoBERTa's byte-level BPE and XLM-R's SentencePiece, both through the `tokenizers` crate.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use tokenizers::models::bpe::BPE;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::processors::roberta::RobertaProcessing;

use super::{Tokens, Word};

pub(super) const SPECIAL_PIECES: [&str; 5] = ["<pad>", "<unk>", "<s>", "</s>", "<mask>"];

#[derive(Clone)]
pub(super) struct Subword(tokenizers::Tokenizer);

impl Subword {
    /// Reads a `tokenizer.json`, without its own cutting and padding.
    pub fn from_json(file: &Value) -> tokenizers::Result<Self> {
        let mut tokenizer = tokenizers::Tokenizer::from_bytes(file.to_string())?;
        tokenizer.with_truncation(None)?.with_padding(None);
        tokenizer.set_encode_special_tokens(true);
        Ok(Self(tokenizer))
    }

    /// Reads the two files of a RoBERTa that has no `tokenizer.json`.
    pub fn from_merges(vocabulary: &Path, merges: &Path) -> tokenizers::Result<Self> {
        let model = BPE::from_file(&vocabulary.to_string_lossy(), &merges.to_string_lossy()).build()?;
        let (mut tokenizer, bytes) = (tokenizers::Tokenizer::new(model), ByteLevel::new(false, true, true));
        let numbered = |piece: &str| tokenizer.token_to_id(piece).map(|id| (piece.to_owned(), id));
        let (end, start) = numbered("</s>").zip(numbered("<s>")).ok_or("it has no <s> or </s>")?;
        tokenizer.with_pre_tokenizer(Some(bytes)).with_decoder(Some(bytes));
        tokenizer.with_post_processor(Some(RobertaProcessing::new(end, start).add_prefix_space(false)));
        Ok(Self(tokenizer))
    }

    pub fn to_json(&self) -> Value {
        json!(self.0)
    }

    /// The pieces, by id.
    pub fn pieces(&self) -> Vec<String> {
        let count = self.0.get_vocab(true).into_values().max().map_or(0, |last| last + 1);
        (0..count).map(|id| self.0.id_to_token(id).unwrap_or_default()).collect()
    }

    /// Words end where BERT's do, at a space or a sign, so that a span need not take in the comma after it.
    pub fn tokenize(&self, text: &str, limit: usize, tokens: &mut Tokens) {
        let encoding = self.0.encode(text, false).expect("a vocabulary with <unk> takes any text");
        for (&id, &(start, end)) in encoding.get_ids().iter().zip(encoding.get_offsets()) {
            let end = text.ceil_char_boundary(end);
            let start = end - text[text.floor_char_boundary(start).min(end)..end].trim_start().len();
            if tokens.ids.len() == limit {
                tokens.unread_from = Some(start);
                return;
            }
            let joins_letters = text[..start].ends_with(char::is_alphanumeric)
                && text[start..].starts_with(char::is_alphanumeric);
            match tokens.words.last_mut() {
                Some(word) if joins_letters || start < word.bytes.end => {
                    word.bytes.end = end.max(word.bytes.end)
                }
                _ if start == end => {}
                _ => tokens.words.push(Word { first_piece: tokens.ids.len(), bytes: start..end }),
            }
            tokens.ids.push(id);
        }
    }

    /// A SentencePiece vocabulary with only the pieces of these ids, which are in order and hold the special ones.
    pub fn pruned(&self, kept: &[usize]) -> tokenizers::Result<Self> {
        let mut file = self.to_json();
        if file["model"]["type"] != "Unigram" {
            return Err("a byte-level BPE vocabulary cannot be cut; leave out --vocabulary".into());
        }
        let wanted: BTreeSet<usize> = kept.iter().copied().collect();
        let all = file["model"]["vocab"].as_array().into_iter().flatten().enumerate();
        file["model"]["vocab"] =
            all.filter(|(id, _)| wanted.contains(id)).map(|(_, entry)| entry.clone()).collect();
        // The pieces that start and end a sequence come first, and so keep their ids.
        for added in file["added_tokens"].as_array_mut().into_iter().flatten() {
            let old = added["id"].as_u64().unwrap_or_default() as usize;
            added["id"] = kept.partition_point(|&id| id < old).into();
        }
        Self::from_json(&file)
    }
}
