//! A model on disk: a folder with one safetensors file, so that replacing it is a single rename.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use bytemuck::Pod;
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorView};
use serde::{Deserialize, Serialize};

use crate::index::Index;
use crate::logistic::Logistic;
use crate::model::{Captions, Model};
use crate::noise::Table;
use crate::settings::{Mode, Settings};
use crate::vocabulary::Vocabulary;
use crate::{Error, Result};

/// The file that makes a folder a Doc2Vec model.
const FILE_NAME: &str = "doc2vec.safetensors";

const VERSION: &str = "1";

#[derive(Serialize, Deserialize)]
struct Description<L> {
    settings: Settings,
    classes: [String; 2],
    threshold: f32,
    usual_topicality: Option<f32>,
    logistic: Option<L>,
}

type Problem = Box<dyn std::error::Error>;

impl Model {
    /// Whether `folder` holds a Doc2Vec model.
    pub fn is_in(folder: &Path) -> bool {
        folder.join(FILE_NAME).exists()
    }

    /// Refuses, before the time for training is spent, a place that cannot take a model.
    pub fn check_folder(folder: &Path) -> Result<()> {
        let problem = if folder.ancestors().any(Path::is_file) {
            "is not a folder"
        } else if folder.join("config.json").exists() {
            "holds a BERT model"
        } else {
            return Ok(());
        };
        Err(Error::Unusable(format!("{} {problem}: choose another place for the model", folder.display())))
    }

    /// Writes the model into `folder`. An earlier model there is replaced whole or not at all.
    pub fn save(&self, folder: &Path) -> Result<()> {
        Self::check_folder(folder)?;
        self.write(folder).map_err(|source| Error::Io { action: "write", path: folder.into(), source })
    }

    fn write(&self, folder: &Path) -> io::Result<()> {
        let description = serde_json::to_string(&Description {
            settings: self.settings.clone(),
            classes: self.classes.clone(),
            threshold: self.threshold,
            usual_topicality: self.usual_topicality,
            logistic: self.logistic.as_ref(),
        })?;
        let spellings = self.vocabulary.words().join("\n");
        let tensors = [
            ("vocabulary", view(Dtype::U8, spellings.as_bytes())),
            ("relevant_share", view(Dtype::F32, &self.vocabulary.relevant_share)),
            ("noise_share", view(Dtype::F32, &self.vocabulary.noise_share)),
            ("keep", view(Dtype::F32, &self.vocabulary.keep)),
            ("words", view(Dtype::F32, &self.words)),
            ("output", view(Dtype::F32, &self.output)),
            ("documents", view(Dtype::I8, &self.index.levels)),
            ("scales", view(Dtype::F32, &self.index.scales)),
            ("captions", view(Dtype::U8, self.captions.lines.as_bytes())),
        ];
        let header = [("version".into(), VERSION.into()), ("description".into(), description)];
        fs::create_dir_all(folder)?;
        let draft = tempfile::tempdir_in(folder)?;
        let file = draft.path().join(FILE_NAME);
        safetensors::serialize_to_file(tensors, Some(header.into()), &file).map_err(io::Error::other)?;
        File::options().write(true).open(&file)?.sync_all()?;
        fs::rename(file, folder.join(FILE_NAME))
    }

    /// Opens the model in `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        match File::open(&path) {
            Ok(file) => read(file).map_err(|problem| Error::Corrupt { path, problem: problem.to_string() }),
            Err(source) => Err(Error::Io { action: "read", path, source }),
        }
    }
}

fn view<T: Pod>(kind: Dtype, values: &[T]) -> TensorView<'_> {
    TensorView::new(kind, vec![values.len()], bytemuck::cast_slice(values))
        .expect("the kind matches the type")
}

fn read(file: File) -> std::result::Result<Model, Problem> {
    let mut file = Tensors::new(file)?;
    let version = file.note("version")?;
    if version != VERSION {
        return Err(format!("its format is version {version}, not {VERSION}").into());
    }
    let Description::<Logistic> { settings, classes, threshold, usual_topicality, logistic } =
        serde_json::from_str(file.note("description")?)?;
    settings.check()?;

    let spellings = String::from_utf8(file.values("vocabulary", None)?)?;
    let size = spellings.split('\n').count();
    let vocabulary = Vocabulary {
        numbers: spellings.split('\n').map(String::from).zip(0..).collect(),
        relevant_share: file.numbers("relevant_share", size)?,
        noise_share: file.numbers("noise_share", size)?,
        keep: file.numbers("keep", size)?,
    };
    let captions = Captions::new(String::from_utf8(file.values("captions", None)?)?);
    let (documents, dimensions) = (captions.starts.len(), settings.dimensions);
    if logistic.as_ref().is_some_and(|logistic| logistic.weights.len() != dimensions) {
        return Err("its regression has the wrong size".into());
    }
    let word_rows = if matches!(settings.mode, Mode::Dm | Mode::DmConcat) { size + 1 } else { 0 };
    Ok(Model {
        noise: Table::new(vocabulary.noise_weights())?,
        words: file.numbers("words", word_rows * settings.width())?,
        output: file.numbers("output", size * settings.input_width())?,
        index: Index {
            dimensions,
            levels: file.values("documents", Some(documents * dimensions))?,
            scales: file.numbers("scales", documents)?,
        },
        settings,
        classes,
        threshold,
        vocabulary,
        captions,
        usual_topicality,
        logistic,
    })
}

/// Reads each tensor straight into its own vector: loading the whole file first would double the memory.
struct Tensors {
    file: File,
    header: Metadata,
    start: u64,
}

impl Tensors {
    fn new(mut file: File) -> std::result::Result<Self, Problem> {
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        let header: Metadata = serde_json::from_reader(io::BufReader::new(file.by_ref().take(length)))?;
        let start = length.saturating_add(8);
        if start.checked_add(header.data_len() as u64) != Some(file.metadata()?.len()) {
            return Err("it is cut short".into());
        }
        Ok(Self { file, header, start })
    }

    fn note(&self, name: &str) -> std::result::Result<&str, Problem> {
        let note = self.header.metadata().as_ref().and_then(|notes| notes.get(name));
        Ok(note.ok_or(format!("it has no {name}"))?)
    }

    fn values<T: Pod>(&mut self, name: &str, count: Option<usize>) -> std::result::Result<Vec<T>, Problem> {
        let (start, end) = self.header.info(name).ok_or(format!("it has no tensor `{name}`"))?.data_offsets;
        let found = (end - start) / size_of::<T>();
        if count.is_some_and(|count| count != found) {
            return Err(format!("its tensor `{name}` has the wrong size").into());
        }
        let mut values = vec![T::zeroed(); found];
        self.file.seek(SeekFrom::Start(self.start + start as u64))?;
        self.file.read_exact(bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    fn numbers(&mut self, name: &str, count: usize) -> std::result::Result<Vec<f32>, Problem> {
        let numbers: Vec<f32> = self.values(name, Some(count))?;
        let finite = numbers.iter().fold(true, |finite, number| finite & number.is_finite());
        if finite { Ok(numbers) } else { Err(format!("its tensor `{name}` is damaged").into()) }
    }
}
