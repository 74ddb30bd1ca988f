//! Writing a model folder. The files are finished elsewhere first, so that a failure leaves no half-written model.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::family::{Family, POSITIONS, SEGMENTS};
use super::store::{Outgoing, write_synced};
use super::{EXTRA_WEIGHTS, Manifest, Model, WEIGHTS, config};
use crate::{Error, Result, Tokenizer, backbone, pretrain};

/// How a model's weights are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// f32, in a folder that Hugging Face `transformers` opens.
    Full,
    /// int8, a quarter of the size, for threatsift alone.
    Compact,
}

/// A place for a model that has been checked before the work of making one.
pub struct Destination(PathBuf);

impl Destination {
    /// Accepts a new folder, or one that holds no model but our own, which will be replaced. Other files stay.
    pub fn new(folder: impl AsRef<Path>) -> Result<Self> {
        let given = folder.as_ref();
        let folder: PathBuf = std::path::absolute(given).map_err(Error::io(given))?.components().collect();
        if folder.is_file() {
            return Err(Error::unusable(given.display(), "this is a file; name a folder for the model"));
        }
        let foreign = [config::FILE, WEIGHTS].into_iter().find(|name| folder.join(name).exists());
        if let Some(name) = foreign.filter(|_| !folder.join(Manifest::FILE).exists()) {
            let problem = format!("its {name} is not from threatsift and would be lost; name another folder");
            return Err(Error::unusable(given.display(), problem));
        }
        let destination = Self(folder);
        destination.staging()?;
        Ok(destination)
    }

    /// The file in which an unfinished run for this folder keeps its state.
    pub fn checkpoint(&self) -> PathBuf {
        self.0.with_added_extension("checkpoint")
    }

    /// A temporary folder on the same file system.
    fn staging(&self) -> Result<TempDir> {
        let near = if self.0.exists() { &self.0 } else { self.0.parent().unwrap_or(&self.0) };
        fs::create_dir_all(near)
            .and_then(|()| tempfile::Builder::new().prefix(".threatsift").tempdir_in(near))
            .map_err(Error::io(&self.0))
    }
}

impl Model {
    /// Writes the model, and removes the checkpoint of the run that made it.
    pub fn save(&self, destination: &Destination, storage: Storage) -> Result<()> {
        let (folder, staging) = (&destination.0, destination.staging()?);
        let staged = staging.path().join("model");
        self.tokenizer.save_for(&staged, self.kind(), self.manifest.reading.strips_markup)?;
        let has_decoder = self.heads.find(pretrain::DECODER_BIAS).is_some();
        let config = config::to_json(self.backbone.shape(), &self.manifest, has_decoder);
        write(&staged.join(config::FILE), format!("{config:#}\n").as_bytes())?;
        write(&staged.join(Manifest::FILE), &self.manifest_json())?;
        let parameters = self.backbone.parameters()?;
        let tables = self.family_tables(&parameters);
        for (name, tensors) in self
            .outgoing(&parameters, &tables, storage)
            .into_iter()
            .filter(|(_, tensors)| !tensors.is_empty())
        {
            write(&staged.join(name), &tensors.to_bytes(("format", "pt"), folder)?)?;
        }
        move_into_place(&staged, folder).map_err(Error::io(folder))?;
        // Most models have none.
        let _ = fs::remove_file(destination.checkpoint());
        Ok(())
    }

    /// Writes only the settings, such as thresholds, into the folder that the model was opened from.
    pub fn save_settings(&self, folder: &Path) -> Result<()> {
        let path = folder.join(Manifest::FILE);
        let staged = path.with_added_extension("part");
        write(&staged, &self.manifest_json())?;
        fs::rename(staged, &path).map_err(Error::io(&path))
    }

    fn manifest_json(&self) -> Vec<u8> {
        let json = serde_json::to_string_pretty(&self.manifest).expect("a manifest is plain data");
        (json + "\n").into_bytes()
    }

    /// The tables of positions and segments, where the family's are not BERT's.
    fn family_tables(&self, parameters: &[f32]) -> Vec<(&'static str, Vec<f32>)> {
        let (family, tensors) = (self.manifest.family, backbone::tensors(self.shape()));
        let table = |name| {
            tensors.iter().find(|tensor| tensor.name == name).map(|tensor| &parameters[tensor.range.clone()])
        };
        match (table(POSITIONS), table(SEGMENTS)) {
            (Some(positions), Some(segments)) if family != Family::Bert => [POSITIONS, SEGMENTS]
                .into_iter()
                .zip(family.own_tables(positions, segments, self.shape().hidden))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// `transformers` gets the tensors that it knows; the rest go into our own file.
    fn outgoing<'a>(
        &'a self,
        parameters: &'a [f32],
        tables: &'a [(&str, Vec<f32>)],
        storage: Storage,
    ) -> [(&'static str, Outgoing<'a>); 2] {
        let (mut known, mut extra) = (Outgoing::default(), Outgoing::default());
        let (family, width) = (self.manifest.family, self.shape().hidden);
        let in_backbone = backbone::tensors(self.shape());
        let in_backbone =
            in_backbone.iter().filter(|tensor| tables.iter().all(|(name, _)| tensor.name != *name));
        let in_heads = self.heads.tensors.iter().map(|tensor| (tensor, &self.heads.values[..], false));
        for (tensor, all, is_backbone) in in_backbone.map(|tensor| (tensor, parameters, true)).chain(in_heads)
        {
            let (name, dimensions, values) = (&tensor.name, &tensor.dimensions, &all[tensor.range.clone()]);
            let is_in_first_head =
                ["classifier.", "pooler.", "pre_classifier."].iter().any(|start| name.starts_with(start));
            let is_known = is_backbone
                || name.starts_with("cls.")
                || is_in_first_head && self.manifest.has_standard_head();
            match storage {
                Storage::Compact => extra.add_compact(name.clone(), dimensions, values),
                Storage::Full if is_known => known.add(family.own_name(name), dimensions, values),
                Storage::Full => extra.add(name.clone(), dimensions, values),
            }
        }
        for (name, values) in tables.iter().filter(|(_, values)| !values.is_empty()) {
            let file = if storage == Storage::Full { &mut known } else { &mut extra };
            file.add(family.own_name(name), &[values.len() / width, width], values);
        }
        for (index, (task, ngrams)) in self.tasks().iter().zip(&self.ngrams).enumerate() {
            ngrams.iter().for_each(|table| extra.add_ngrams(index, task.classes.len(), table));
        }
        [(WEIGHTS, known), (EXTRA_WEIGHTS, extra)]
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_synced(path, bytes).map_err(Error::io(path))
}

fn move_into_place(staged: &Path, folder: &Path) -> std::io::Result<()> {
    if !folder.exists() {
        return fs::rename(staged, folder);
    }
    // Without its configuration a folder does not open, so old and new files are never read as one model.
    let names =
        [Manifest::FILE, WEIGHTS, EXTRA_WEIGHTS, Tokenizer::FILE, Tokenizer::SETTINGS_FILE, config::FILE];
    for stale in [config::FILE, WEIGHTS, EXTRA_WEIGHTS]
        .map(|name| folder.join(name))
        .iter()
        .filter(|path| path.exists())
    {
        fs::remove_file(stale)?;
    }
    names
        .iter()
        .filter(|name| staged.join(name).exists())
        .try_for_each(|name| fs::rename(staged.join(name), folder.join(name)))
}
