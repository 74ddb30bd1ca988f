//! Training data for the span head, from labelled sentences and from CVE records.

mod spacing;
mod weak;

use std::ops::Range;
use std::path::Path;

use analyzer::{Kind, Mention};
use anyhow::{Context, Result};
use foldhash::{HashMap, HashSet};
use serde::Serialize;
use tables::{Column, Format, Rows};

use crate::order::random_key;
use crate::output;

/// Longer descriptions are mostly logs and code.
const MAX_WORDS: usize = 100;
/// Assigners write from templates, so none may give more than this share of the descriptions.
const ASSIGNER_SHARE: usize = 16;
/// MITRE passes on what reporters wrote, in every style.
const VARIED_ASSIGNER: &str = "mitre";
/// The sources of `filter.train` that are not about technology, and so name no software.
const ORDINARY_SOURCES: [&str; 3] = ["news_general_2023", "news_other_senses_2023", "reddit2013_general"];

/// A text with its products and versions marked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Example {
    /// The text.
    pub text: String,
    /// Its products and versions.
    pub spans: Vec<Mention>,
}

/// Reads `products/{spans.train,spans.valid,cves.train}` and `text/filter.train` under `data`, and writes
/// `train.jsonl` and `valid.jsonl` to `out`. The same files always give the same result.
///
/// Training takes the labelled sentences, as given and respaced, up to `descriptions` weakly labelled CVE
/// descriptions, and some ordinary text.
pub fn prepare(data: &Path, out: &Path, descriptions: usize) -> Result<()> {
    let file = |name: &str| data.join(format!("{name}.jsonl.zst"));
    let valid = read_labelled(&file("products/spans.valid"))?;
    let mut train = read_labelled(&file("products/spans.train"))?;
    let marked = train.iter().filter(|example| !example.spans.is_empty());
    train.extend(marked.map(spacing::respaced).collect::<Vec<_>>());

    let held_out: HashSet<String> = valid.iter().flat_map(|example| sentence_keys(&example.text)).collect();
    train.extend(read_descriptions(&file("products/cves.train"), descriptions, &held_out)?);
    train.extend(read_ordinary(&file("text/filter.train"), descriptions / 6)?);
    train.sort_by_cached_key(|example| random_key(&example.text));
    output::write_rows(&out.join("train.jsonl"), Format::JsonLines, train)?;
    output::write_rows(&out.join("valid.jsonl"), Format::JsonLines, valid)
}

/// The letters and digits of each long sentence, which are the same however it is spaced.
fn sentence_keys(text: &str) -> Vec<String> {
    let long = text.split(". ").filter(|sentence| sentence.split_whitespace().count() > 10);
    long.map(|sentence| sentence.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")).collect()
}

fn read_labelled(path: &Path) -> Result<Vec<Example>> {
    let rows = Rows::open(path, &[Column::required("text"), Column::required("spans")])?;
    let name = rows.name().clone();
    rows.map(|row| {
        let mut row = row?;
        let spans =
            serde_json::from_str(row.get(1)).with_context(|| format!("{name}, line {}", row.line()))?;
        Ok(Example { text: row.take(0), spans })
    })
    .collect()
}

fn read_descriptions(path: &Path, count: usize, held_out: &HashSet<String>) -> Result<Vec<Example>> {
    let columns =
        [Column::required("description"), Column::required("affected"), Column::optional("assigner")];
    let mut rows = Rows::open(path, &columns)?.collect::<Result<Vec<_>, _>>()?;
    rows.retain(|row| row.get(0).split_whitespace().count() <= MAX_WORDS);
    rows.sort_by_cached_key(|row| random_key(row.get(0)));
    rows.dedup_by(|left, right| left.get(0) == right.get(0));

    let mut taken: HashMap<&str, usize> = HashMap::default();
    let examples = rows.iter().filter_map(|row| {
        let (text, assigner) = (row.get(0), row.get(2));
        let taken = taken.entry(assigner).or_default();
        let shares = if assigner == VARIED_ASSIGNER { 6 } else { 1 };
        if *taken > shares * count / ASSIGNER_SHARE {
            return None;
        }
        let spans: Vec<(Kind, Range<usize>)> = weak::label(text, &serde_json::from_str(row.get(1)).ok()?)?;
        if sentence_keys(text).iter().any(|key| held_out.contains(key)) {
            return None;
        }
        *taken += 1;
        let unpaired =
            Mention::from_spans(text, spans).into_iter().map(|span| Mention { product: None, ..span });
        Some(Example { text: text.to_owned(), spans: unpaired.collect() })
    });
    Ok(examples.take(count).collect())
}

/// Texts with numbers come first: they teach that "rose 3.5 percent" holds no version.
fn read_ordinary(path: &Path, count: usize) -> Result<Vec<Example>> {
    let mut texts = Vec::new();
    for row in Rows::open(path, &[Column::required("text"), Column::optional("source")])? {
        let mut row = row?;
        if ORDINARY_SOURCES.contains(&row.get(1)) && row.get(0).split_whitespace().count() <= MAX_WORDS / 2 {
            texts.push(row.take(0));
        }
    }
    texts.sort_by_cached_key(|text| (!text.contains(|c: char| c.is_ascii_digit()), random_key(text)));
    Ok(texts.into_iter().take(count).map(|text| Example { text, spans: Vec::new() }).collect())
}
