//! `embed`.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tempfile::TempPath;

use super::classify::Inputs;
use crate::global::Global;
use crate::output::Printer;
use jobs::models::AnyModel;

/// Give a model's vector for each input
#[derive(clap::Args)]
pub struct Embed {
    #[command(flatten)]
    inputs: Inputs,
    /// Write a NumPy .npy file, a row for each input, in place of printing
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Serialize)]
struct Embedded {
    input: String,
    embedding: Option<Vec<f32>>,
}

impl Embed {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let name = global
            .model
            .as_deref()
            .context("name a model with --model: a folder, `url-encoder`, `url` or `text`")?;
        let model = AnyModel::open(name, self.inputs.precision.into())?;
        let Some(path) = self.out else {
            let mut printer = Printer::new(global.format);
            return self.inputs.for_each_batch(model.kind(), |inputs| {
                let results = model
                    .embed(&inputs)
                    .into_iter()
                    .zip(inputs)
                    .map(|(embedding, input)| Embedded { input, embedding });
                Ok(printer.print(&results.collect::<Vec<_>>())?)
            });
        };
        let cannot_write = || format!("{} cannot be written", path.display());
        ensure!(
            path.extension().is_some_and(|extension| extension == "npy"),
            "--out must end in .npy; for JSON Lines, leave it out and redirect the output"
        );
        let staged = path.with_added_extension("part");
        let staged = TempPath::try_from_path(staged).with_context(cannot_write)?;
        let mut matrix = Npy::create(&staged).with_context(cannot_write)?;
        let code = self.inputs.for_each_batch(model.kind(), |inputs| {
            model
                .embed(&inputs)
                .iter()
                .try_for_each(|row| matrix.push(row.as_deref()))
                .with_context(cannot_write)
        })?;
        ensure!(
            code == ExitCode::SUCCESS,
            "{} was not written, since a missing row would shift the later ones",
            path.display()
        );
        matrix.write_header().with_context(cannot_write)?;
        staged.persist(&path).with_context(cannot_write)?;
        Ok(code)
    }
}

/// A matrix in NumPy's format 1.0, whose header is written again once the rows are counted.
struct Npy {
    file: BufWriter<File>,
    shape: (usize, usize),
    /// The rows not yet written, since the width is known only from the first vector.
    owed: usize,
}

impl Npy {
    fn create(path: &Path) -> std::io::Result<Self> {
        let mut matrix = Self { file: BufWriter::new(File::create(path)?), shape: (0, 0), owed: 0 };
        matrix.write_header()?;
        Ok(matrix)
    }

    /// An input without a vector gets a row of NaN.
    fn push(&mut self, row: Option<&[f32]>) -> std::io::Result<()> {
        self.shape = (self.shape.0 + 1, row.map_or(self.shape.1, <[f32]>::len));
        self.owed += usize::from(row.is_none());
        let blanks = if self.shape.1 == 0 { 0 } else { std::mem::take(&mut self.owed) * self.shape.1 };
        let mut values = std::iter::repeat_n(&f32::NAN, blanks).chain(row.unwrap_or_default());
        values.try_for_each(|value| self.file.write_all(&value.to_le_bytes()))
    }

    fn write_header(&mut self) -> std::io::Result<()> {
        let description = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {:?}}}", self.shape);
        self.file.rewind()?;
        // The magic string, the version, and 118: the length that brings the header to 128 bytes.
        self.file.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
        writeln!(self.file, "{description:117}")?;
        self.file.flush()
    }
}
