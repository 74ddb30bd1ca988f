//! Labelled URLs, and the operations on sets of them.

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use tables::{Column, Rows};

use crate::order::random_key;
use anyhow::Result;
use links::Address;

pub(super) const LEGIT: &str = "legit";
pub(super) const PHISHING: &str = "phishing";

#[derive(Clone)]
pub(super) struct Example {
    pub address: Address,
    pub label: Arc<str>,
    pub source: Arc<str>,
}

impl Example {
    /// `None` for what the model is never asked about.
    pub fn new(url: &str, label: &str, source: &str) -> Option<Self> {
        let address = Address::read(url).ok().filter(|address| !address.is_internal())?;
        Some(Self { address, label: label.into(), source: source.into() })
    }

    pub fn site(&self) -> &str {
        self.address.site()
    }

    pub fn is_phishing(&self) -> bool {
        &*self.label == PHISHING
    }

    /// The same label on the host alone, as a proxy sees it.
    pub fn host_only(&self) -> Option<Self> {
        Self::new(&format!("http://{}", self.address.host()), &self.label, &format!("{}-host", self.source))
    }

    pub fn as_legit(&self, source: &str) -> Self {
        Self { address: self.address.clone(), label: LEGIT.into(), source: source.into() }
    }
}

/// Reads a file with the columns `url`, `label` and `source`.
pub(super) fn read(path: &Path) -> Result<Vec<Example>> {
    let columns = [Column::required("url"), Column::required("label"), Column::optional("source")];
    let rows = Rows::open(path, &columns)?.collect::<Result<Vec<_>, _>>()?;
    Ok(rows.into_par_iter().filter_map(|row| Example::new(row.get(0), row.get(1), row.get(2))).collect())
}

/// The lines of a file that `wanted` accepts.
pub(super) fn read_lines(path: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let (mut lines, mut kept) = (tables::Input::open(path)?.lines(), Vec::new());
    while let Some(line) = lines.next_line() {
        let line = String::from_utf8_lossy(line?.bytes);
        if !line.trim().is_empty() && wanted(&line) {
            kept.push(line.trim().to_owned());
        }
    }
    Ok(kept)
}

pub(super) fn sites<'a>(examples: impl IntoIterator<Item = &'a Example>) -> HashSet<String> {
    examples.into_iter().map(|example| example.site().to_owned()).collect()
}

/// Shuffles, and keeps the first of each URL. A URL with two labels is dropped.
pub(super) fn distinct(examples: impl IntoIterator<Item = Example>) -> Vec<Example> {
    let mut drawn: Vec<_> =
        examples.into_iter().map(|example| (random_key(&example.address.canonical()), example)).collect();
    drawn.sort_by_key(|(key, _)| *key);
    let copies = drawn.chunk_by(|(one, _), (other, _)| one == other);
    let agreed = copies.filter(|copies| copies.iter().all(|(_, copy)| copy.label == copies[0].1.label));
    agreed.map(|copies| copies[0].1.clone()).collect()
}

/// At most `total` distinct examples, of which at most `per_site` share a site and a label.
pub(super) fn sample(
    examples: impl IntoIterator<Item = Example>,
    per_site: usize,
    total: usize,
) -> Vec<Example> {
    let mut counts = HashMap::<_, usize>::default();
    let has_room = |example: &Example| {
        let count = counts.entry((example.site().to_owned(), example.label.clone())).or_default();
        *count += 1;
        *count <= per_site
    };
    distinct(examples).into_iter().filter(has_room).take(total).collect()
}
