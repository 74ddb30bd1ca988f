//! Reads training documents from a table or a folder.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use doc2vec::Example;
use sources::Document;
use tables::{Column, Rows};

use crate::input::{self, TEXT};
use crate::output::exit_code;

const LABEL: Column = Column::optional("label").aliases(&["class", "category"]);
const USUALLY_KEPT: [&str; 6] = ["security", "relevant", "positive", "true", "yes", "1"];

/// Tells the label to keep from the others, and remembers how the file spells them.
#[derive(Default)]
pub struct Labels<'a> {
    wanted: Option<&'a str>,
    pub kept: Option<String>,
    pub dropped: Option<String>,
}

impl<'a> Labels<'a> {
    pub fn keeping(wanted: Option<&'a str>) -> Self {
        Self { wanted, ..Self::default() }
    }

    /// A document without a label is an example of what to keep.
    fn keeps(&mut self, label: &str) -> bool {
        if label.is_empty() {
            return true;
        }
        let wanted = if self.wanted.is_some() { self.wanted.as_slice() } else { &USUALLY_KEPT };
        let keeps = wanted.iter().any(|wanted| wanted.eq_ignore_ascii_case(label));
        if keeps { &mut self.kept } else { &mut self.dropped }.get_or_insert_with(|| label.to_owned());
        keeps
    }
}

type Records = Box<dyn Iterator<Item = Result<Record>> + Send>;

struct Record {
    name: String,
    text: String,
    label: String,
}

/// Hands `handle` the documents at `path`. What cannot be read is reported; the exit code is then 2.
pub fn for_each_batch(
    path: &Path,
    labels: &mut Labels,
    mut handle: impl FnMut(Vec<Example>),
) -> Result<ExitCode> {
    let records = if path.is_dir() { read_folder(path) } else { read_rows(path)? };
    let mut first_blank = None;
    let skipped = input::for_each_good_batch(
        records,
        |record| record.text.len(),
        |records| {
            let blank = || records.iter().find(|record| record.label.trim().is_empty());
            first_blank = first_blank.take().or_else(|| blank().map(|record| record.name.clone()));
            let example =
                |Record { name, text, label }| Example { name, text, relevant: labels.keeps(label.trim()) };
            handle(records.into_iter().map(example).collect());
            Ok(())
        },
    )?;
    if let (Some(place), Some(kept), Some(dropped)) = (first_blank, &labels.kept, &labels.dropped) {
        bail!("{place} has no label, and could be `{kept}` or `{dropped}`; label or remove such rows");
    }
    Ok(exit_code(skipped, false))
}

/// Reads a file that holds both documents to keep and documents to drop.
pub fn read_labelled(path: &Path, keep: Option<&str>) -> Result<(Vec<Example>, ExitCode)> {
    let mut examples = Vec::new();
    let code = for_each_batch(path, &mut Labels::keeping(keep), |batch| examples.extend(batch))?;
    ensure!(
        [true, false].iter().all(|&class| examples.iter().any(|example| example.relevant == class)),
        "{} needs a `label` column, with rows labelled `{}` and rows labelled otherwise",
        path.display(),
        keep.unwrap_or(USUALLY_KEPT[0]),
    );
    Ok((examples, code))
}

fn read_folder(folder: &Path) -> Records {
    let (documents, folder) = (sources::read_file(folder), folder.to_owned());
    Box::new(documents.map(move |document| {
        let Document { origin, text, .. } = document?;
        let name = Path::new(&origin).strip_prefix(&folder).unwrap_or(origin.as_ref()).display().to_string();
        Ok(Record { name, text, label: String::new() })
    }))
}

fn read_rows(path: &Path) -> Result<Records> {
    let rows = Rows::open(path, &[TEXT, LABEL])?;
    let file = path.file_name().unwrap_or_default().display().to_string();
    Ok(Box::new(rows.map(move |row| {
        let mut row = row?;
        Ok(Record { name: format!("{file}:{}", row.line()), text: row.take(0), label: row.take(1) })
    })))
}
