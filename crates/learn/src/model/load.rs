//! Opening a model: from a folder, ours or Hugging Face's, or from files inside the binary.

use std::borrow::Cow;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use kernels::{Precision, Shape};

use super::config::{self, Config};
use super::store::Stored;
use super::{EXTRA_WEIGHTS, Manifest, Model, Task, WEIGHTS};
use crate::backbone::{self, Backbone};
use crate::data::order_classes;
use crate::reading::Reading;
use crate::{Error, Kind, Pooling, Result, Tokenizer, heads, pretrain};

/// A compact model folder inside the binary; see [`embed_model!`](crate::embed_model).
#[allow(missing_docs, reason = "each field is the file of that name")]
pub struct Files {
    pub config: &'static [u8],
    pub tokenizer: &'static [u8],
    pub manifest: &'static [u8],
    pub weights: &'static [u8],
}

/// Includes a folder that `model export --compact` wrote, by its path from the calling source file.
#[macro_export]
macro_rules! embed_model {
    ($folder:literal) => {
        $crate::Files {
            config: include_bytes!(concat!($folder, "/config.json")),
            tokenizer: include_bytes!(concat!($folder, "/tokenizer.json")),
            manifest: include_bytes!(concat!($folder, "/threatsift.json")),
            weights: include_bytes!(concat!($folder, "/threatsift.safetensors")),
        }
    };
}

impl Model {
    /// Opens a model folder, or a Hugging Face checkpoint of BERT, DistilBERT, RoBERTa or XLM-R.
    pub fn open(folder: impl AsRef<Path>, precision: Precision) -> Result<Self> {
        let folder = folder.as_ref();
        let unusable = |problem: String| Error::unusable(folder.display(), problem);
        if !folder.is_dir() {
            return Err(unusable("no such model folder".into()));
        }
        let read = |name: &str| match fs::read(folder.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => other.map(Some).map_err(Error::io(&folder.join(name))),
        };
        let lacks = |name: &str| unusable(format!("not a model folder: it has no {name}"));
        let config = read(config::FILE)?.ok_or_else(|| lacks(config::FILE))?;
        let config = Config::from_json(&config).map_err(unusable)?;
        let manifest =
            read(Manifest::FILE)?.map(|bytes| Manifest::from_json(&bytes)).transpose().map_err(unusable)?;
        let files = [(WEIGHTS, read(WEIGHTS)?), (EXTRA_WEIGHTS, read(EXTRA_WEIGHTS)?)];
        if files.iter().all(|(_, bytes)| bytes.is_none()) {
            return Err(lacks(WEIGHTS));
        }
        if manifest.is_none() && files[1].1.is_some() {
            return Err(lacks(Manifest::FILE));
        }
        let tokenizer = Tokenizer::open(folder)?;
        Stored::parse_of(
            config.family,
            files.iter().filter_map(|(name, bytes)| Some((*name, bytes.as_deref()?))),
        )
        .and_then(|stored| {
            Self::assemble(&config, tokenizer, manifest, &stored, precision, |table| table.to_vec().into())
        })
        .map_err(unusable)
    }

    /// Opens a model inside the binary.
    pub fn from_files(files: &Files, precision: Precision) -> Result<Self> {
        let open = || {
            let (config, tokenizer) =
                (Config::from_json(files.config)?, Tokenizer::from_json(files.tokenizer)?);
            let (manifest, stored) =
                (Manifest::from_json(files.manifest)?, Stored::parse([(EXTRA_WEIGHTS, files.weights)])?);
            Self::assemble(&config, tokenizer, Some(manifest), &stored, precision, Cow::Borrowed)
        };
        open().map_err(|problem| Error::unusable("the built-in model", problem))
    }

    fn assemble<'a>(
        config: &Config,
        tokenizer: Tokenizer,
        manifest: Option<Manifest>,
        stored: &Stored<'a>,
        precision: Precision,
        keep: impl Fn(&'a [i8]) -> Cow<'static, [i8]>,
    ) -> Result<Self, String> {
        let shape = config.shape()?;
        let parameters = stored.read(backbone::tensors(&shape))?.values;
        let is_foreign = manifest.is_none();
        let mut manifest = manifest.unwrap_or_else(|| foreign_manifest(config, &shape, stored));
        manifest.family = config.family;
        check(&manifest, &shape, &tokenizer)?;

        let mut declared = heads::declare(&manifest, &shape);
        if manifest.tasks.is_empty() && stored.dimensions(pretrain::DECODER_BIAS).is_some() {
            pretrain::declare_decoder(&shape, &mut declared);
        }
        let mut heads = stored.read(declared.tensors)?;
        if let [task] = &mut manifest.tasks[..]
            && is_foreign
            && !task.is_multi_label
            && order_classes(&mut task.classes)
        {
            heads.values_mut("classifier.weight").rotate_left(shape.hidden);
            heads.values_mut("classifier.bias").rotate_left(1);
        }
        let tasks = manifest.tasks.iter().enumerate();
        let ngrams = tasks
            .map(|(index, task)| stored.ngrams(index, task.classes.len(), &keep))
            .collect::<Result<_, _>>()?;
        Backbone::for_scoring(shape, parameters, precision)
            .and_then(|backbone| Self::new(manifest, tokenizer, backbone, heads, ngrams))
            .map_err(|error| error.to_string())
    }
}

/// A checkpoint from elsewhere reads text, and has one task if it is a sequence classifier.
fn foreign_manifest(config: &Config, shape: &Shape, stored: &Stored) -> Manifest {
    let standard = config.family.pooling();
    let has_pooler =
        standard.layer().is_some_and(|layer| stored.dimensions(&format!("{layer}.weight")).is_some());
    let pooling = if has_pooler { standard } else { Pooling::Cls };
    let mut manifest =
        Manifest::new(config.family, Reading::new(Kind::Text, shape.positions.min(256)), pooling);
    if let Some(&[count @ (2..), _]) = stored.dimensions("classifier.weight").filter(|_| has_pooler) {
        let class = |id| config.id2label.get(&id).cloned().unwrap_or_else(|| id.to_string());
        manifest.tasks.push(Task::new("label", (0..count).map(class).collect(), config.is_multi_label()));
    }
    manifest
}

fn check(manifest: &Manifest, shape: &Shape, tokenizer: &Tokenizer) -> Result<(), String> {
    let pieces = tokenizer.pieces().len();
    if pieces > shape.vocabulary {
        return Err(format!("the tokenizer has {pieces} pieces, but the weights only {}", shape.vocabulary));
    }
    let fits = manifest.reading.is_valid()
        && manifest.reading.window <= shape.positions
        && manifest.pooling.fits(shape)
        && manifest.tasks.iter().all(|task| task.classes.len() >= 2)
        && manifest.tasks.iter().all(|task| task.first_stage.is_none() || task.positive().is_some())
        && (manifest.spans.is_empty() || manifest.can_tag());
    if fits { Ok(()) } else { Err(format!("{} does not fit {}", Manifest::FILE, config::FILE)) }
}
