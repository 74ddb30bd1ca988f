//! Tensors in safetensors files. An int8 tensor has a companion with one scale for each row.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use candle_core::safetensors::Load;
use candle_core::{DType, Device};
use kernels::NamedTensor;
use rayon::prelude::*;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::family::{Family, POSITIONS, SEGMENTS};
use crate::ngrams::{Linear, Network, Ngrams};
use crate::weights::Weights;
use crate::{Error, Result};

/// Smaller tensors stay in f32: they cost little, and a classifier's rounding would show in every score.
const SMALLEST_QUANTISED: usize = 4096;

/// The values that one task copies.
const SHARE: usize = 1 << 14;

/// Returns only when the bytes are on the disk, so that a rename which follows cannot expose half a file.
pub(crate) fn write_synced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

fn scale_name(name: &str) -> String {
    format!("{name}.scale")
}

fn not_numbers(name: &str) -> String {
    format!("the tensor {name} holds values that are not numbers")
}

fn ngram_name(task: usize) -> String {
    format!("ngrams_{task}")
}

fn layers_name(ngram_name: &str) -> String {
    format!("{ngram_name}.layers")
}

/// The tensors of a model's files, under the names that a bare `BertModel` gives them.
pub(crate) struct Stored<'a> {
    views: BTreeMap<String, TensorView<'a>>,
    /// The dimensions and values of those that another family lays out otherwise. They stand in for their views.
    converted: BTreeMap<&'static str, (Vec<usize>, Vec<f32>)>,
}

impl<'a> Stored<'a> {
    pub fn parse(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<Self, String> {
        Self::parse_of(Family::Bert, files)
    }

    pub fn parse_of(
        family: Family,
        files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<Self, String> {
        let mut stored = Self { views: BTreeMap::new(), converted: BTreeMap::new() };
        for (file, bytes) in files {
            let parsed = SafeTensors::deserialize(bytes)
                .map_err(|error| format!("{file} is damaged or cut short: {error}"))?;
            let mut tensors = parsed.tensors();
            // A RoBERTa classifier may keep the pooler that it never uses, beside the layer that takes its name here.
            tensors.sort_by_key(|(name, _)| name.starts_with("classifier."));
            stored.views.extend(tensors.into_iter().map(|(name, view)| (family.bert_name(&name), view)));
        }
        if let Some(&[_, width @ (1..)]) = stored.dimensions(POSITIONS).filter(|_| family != Family::Bert) {
            let segments = if family == Family::DistilBert { Vec::new() } else { stored.floats(SEGMENTS)? };
            let tables = family.bert_tables(&stored.floats(POSITIONS)?, segments, width);
            let sized = tables.map(|values| (vec![values.len() / width, width], values));
            stored.converted.extend([POSITIONS, SEGMENTS].into_iter().zip(sized));
        }
        Ok(stored)
    }

    pub fn dimensions(&self, name: &str) -> Option<&[usize]> {
        let converted = self.converted.get(name).map(|(dimensions, _)| &dimensions[..]);
        converted.or_else(|| self.views.get(name).map(TensorView::shape))
    }

    /// Reads the given tensors, all of which must be there.
    pub fn read(&self, tensors: Vec<NamedTensor>) -> Result<Weights, String> {
        for NamedTensor { name, dimensions, .. } in &tensors {
            match self.dimensions(name) {
                None => return Err(format!("the weights lack the tensor {name}")),
                Some(found) if found != dimensions => {
                    return Err(format!(
                        "the tensor {name} has size {found:?}, but the settings need {dimensions:?}"
                    ));
                }
                Some(_) => {}
            }
        }
        let mut values = vec![0.0; tensors.last().map_or(0, |tensor| tensor.range.end)];
        for NamedTensor { name, range, .. } in &tensors {
            self.read_into(name, &mut values[range.clone()])?;
        }
        Ok(Weights { tensors, values })
    }

    /// The two usual types go straight to their place, on all threads: this is most of the time that opening takes.
    fn read_into(&self, name: &str, values: &mut [f32]) -> Result<(), String> {
        let view = self.views.get(name).filter(|_| !self.converted.contains_key(name));
        match view.map(|view| (view.dtype(), view.data())) {
            Some((Dtype::I8, levels)) => {
                let scales = self.floats(&scale_name(name))?;
                let overflows = scales.iter().any(|scale| (scale * 128.0).is_infinite());
                if scales.is_empty() || !values.len().is_multiple_of(scales.len()) || overflows {
                    return Err(format!("the scales of {name} do not fit it"));
                }
                let width = values.len() / scales.len();
                let rows = (values.par_chunks_mut(width), levels.par_chunks(width), scales).into_par_iter();
                rows.with_min_len(SHARE.div_ceil(width)).for_each(|(values, levels, scale)| {
                    for (value, level) in values.iter_mut().zip(levels) {
                        *value = f32::from(level.cast_signed()) * scale;
                    }
                });
            }
            Some((Dtype::F32, bytes)) => {
                let shares = values.par_chunks_mut(SHARE).zip(bytes.par_chunks(SHARE * size_of::<f32>()));
                let is_finite = shares.all(|(values, bytes)| {
                    bytemuck::cast_slice_mut(values).copy_from_slice(bytes);
                    values.iter().filter(|value| !value.is_finite()).count() == 0
                });
                if !is_finite {
                    return Err(not_numbers(name));
                }
            }
            _ => values.copy_from_slice(&self.floats(name)?),
        }
        Ok(())
    }

    pub fn floats(&self, name: &str) -> Result<Vec<f32>, String> {
        if let Some((_, values)) = self.converted.get(name) {
            return Ok(values.clone());
        }
        let view = self.views.get(name).ok_or_else(|| format!("the weights lack the tensor {name}"))?;
        let values = view
            .load(&Device::Cpu)
            .and_then(|tensor| tensor.to_dtype(DType::F32)?.flatten_all()?.to_vec1::<f32>());
        match values {
            Ok(values) if values.iter().all(|value| value.is_finite()) => Ok(values),
            Ok(_) => Err(not_numbers(name)),
            Err(error) => Err(format!("the tensor {name} cannot be read: {error}")),
        }
    }

    /// A task's n-grams, if it has any. `keep` borrows or copies their table.
    pub fn ngrams(
        &self,
        task: usize,
        classes: usize,
        keep: impl Fn(&'a [i8]) -> Cow<'static, [i8]>,
    ) -> Result<Option<Ngrams>, String> {
        let name = ngram_name(task);
        let Some(view) = self.views.get(&name) else { return Ok(None) };
        let misfit = || format!("the tensor {name} does not fit its task");
        let (Dtype::I8, &[(1..), width], &[scale]) =
            (view.dtype(), view.shape(), &self.floats(&scale_name(&name))?[..])
        else {
            return Err(misfit());
        };
        let levels = keep(bytemuck::cast_slice(view.data()));
        let ngrams = match (width, classes) {
            _ if width == Linear::outputs(classes) => Some(Ngrams::Linear(Linear { levels, scale })),
            (Network::WIDTH, 2) => {
                Network::new(levels, scale, &self.floats(&layers_name(&name))?).map(Ngrams::Network)
            }
            _ => None,
        };
        ngrams.map(Some).ok_or_else(misfit)
    }
}

/// Tensors on their way to a file.
#[derive(Default)]
pub(crate) struct Outgoing<'a>(Vec<Entry<'a>>);

/// A tensor's name, type, dimensions and bytes.
type Entry<'a> = (String, Dtype, Vec<usize>, Cow<'a, [u8]>);

impl<'a> Outgoing<'a> {
    pub fn add(&mut self, name: String, dimensions: &[usize], values: &'a [f32]) {
        self.0.push((name, Dtype::F32, dimensions.to_vec(), bytemuck::cast_slice(values).into()));
    }

    /// Adds a large matrix in int8.
    pub fn add_compact(&mut self, name: String, dimensions: &[usize], values: &'a [f32]) {
        let (&[.., _, width], true) = (dimensions, values.len() >= SMALLEST_QUANTISED) else {
            return self.add(name, dimensions, values);
        };
        let mut levels = vec![0; values.len()];
        let rows = values.chunks_exact(width).zip(levels.chunks_exact_mut(width));
        let scales: Vec<f32> =
            rows.map(|(row, levels)| kernels::quantise(&kernels::dithered(row), levels)).collect();
        self.add_levels(name, dimensions, &levels, &scales);
    }

    pub fn add_ngrams(&mut self, task: usize, classes: usize, ngrams: &'a Ngrams) {
        let name = ngram_name(task);
        let (levels, scale, width) = match ngrams {
            Ngrams::Linear(linear) => (&linear.levels, linear.scale, Linear::outputs(classes)),
            Ngrams::Network(Network { levels, scale, layers }) => {
                self.add(layers_name(&name), &[layers.len(), layers[0].len()], layers.as_flattened());
                (levels, *scale, Network::WIDTH)
            }
        };
        self.add_levels(name, &[levels.len() / width, width], levels, &[scale]);
    }

    fn add_levels(&mut self, name: String, dimensions: &[usize], levels: &[i8], scales: &[f32]) {
        self.0.push((
            scale_name(&name),
            Dtype::F32,
            vec![scales.len()],
            bytemuck::cast_slice(scales).to_vec().into(),
        ));
        self.0.push((name, Dtype::I8, dimensions.to_vec(), bytemuck::cast_slice(levels).to_vec().into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `note` is the one entry of the file's metadata; with more, their order would vary from run to run.
    pub fn to_bytes(&self, note: (&str, &str), path: &Path) -> Result<Vec<u8>> {
        let views = self
            .0
            .iter()
            .map(|(name, kind, size, bytes)| Ok((name, TensorView::new(*kind, size.clone(), bytes)?)));
        let metadata = [(note.0.to_owned(), note.1.to_owned())].into();
        (views.collect::<Result<Vec<_>, _>>())
            .and_then(|views| safetensors::serialize(views, Some(metadata)))
            .map_err(|error| Error::unusable(path.display(), error))
    }
}
