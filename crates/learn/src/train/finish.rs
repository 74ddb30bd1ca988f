//! What the validation rows decide once the encoder is trained: calibration, the first stage and thresholds.

use super::first_stage;
use super::task_data::TaskData;
use crate::calibration::{Calibration, sigmoid};
use crate::heads::classifier;
use crate::thresholds::{Negatives, negatives_needed};
use crate::{Callbacks, Kind, Labels, Model, Prediction, Thresholds};

/// The validation rows' logits from a model whose n-grams are switched off, and from the n-grams.
pub(super) fn stage_logits(model: &Model, data: &TaskData, task: usize) -> (Vec<f32>, Option<Vec<f32>>) {
    let logits = |prediction: &Prediction| prediction.logits(task).to_vec();
    let (inputs, classes) = (&data.valid.inputs, model.tasks()[task].classes.len());
    let ngrams =
        model.ngrams[task].as_ref().map(|table| table.score(&model.manifest.reading, inputs, classes));
    (model.predict_task(task, inputs).iter().flat_map(logits).collect(), ngrams)
}

/// Folds the calibration into the weights, so that any program that runs them gets calibrated scores.
pub(super) fn finish_task(model: &mut Model, data: &TaskData, callbacks: &mut dyn Callbacks) {
    let (Some(task), Some(labels)) = (data.task, data.valid.labels()) else { return };
    let (encoder, ngrams) = stage_logits(model, data, task);
    let (scales, shifts) = match &ngrams {
        Some(ngrams) => {
            let fitted = data.calibration([&encoder, ngrams]);
            (fitted.scales, fitted.shifts)
        }
        None => {
            let fitted = data.calibration([&encoder]);
            ([fitted.scales[0], 0.0], fitted.shifts)
        }
    };
    let name = classifier(task);
    model.heads.values_mut(&format!("{name}.weight")).iter_mut().for_each(|weight| *weight *= scales[0]);
    let biases = model.heads.values_mut(&format!("{name}.bias")).iter_mut();
    biases.zip(&shifts).for_each(|(bias, shift)| *bias = *bias * scales[0] + shift);
    model.ngrams[task].iter_mut().for_each(|table| table.rescale(scales[1]));

    // What a base stored was measured on scores that are gone.
    let own = &mut model.manifest.tasks[task];
    let base_had_thresholds = own.thresholds.take().is_some() | own.operating_point.take().is_some();
    own.first_stage = None;
    if own.positive().is_none() {
        return;
    }
    let is_positive = positives(labels);
    let mut joined = margins(&encoder, scales[0], shifts[1] - shifts[0]);
    if let Some(ngrams) = ngrams {
        let cheap = margins(&ngrams, scales[1], 0.0);
        kernels::add_scaled(&mut joined, &cheap, 1.0);
        if model.manifest.reading.kind == Kind::Url {
            let Calibration { scales: [scale], shifts, .. } = data.calibration([&ngrams]);
            let rows = first_stage::Rows { cheap: &cheap, joined: &joined, is_positive: &is_positive };
            own.first_stage = rows.widest_stage(scale / scales[1], shifts[1] - shifts[0]);
            if let Some(stage) = own.first_stage {
                joined = rows.staged(stage);
            }
        }
    }
    let scores = joined.iter().zip(&is_positive).filter(|(_, is_positive)| !**is_positive);
    let negatives = Negatives::new(scores.map(|(&margin, _)| sigmoid(margin)));
    own.thresholds = (negatives.threshold(0.01).zip(negatives.threshold(0.001)))
        .map(|(at_1_percent_fpr, at_0_1_percent_fpr)| Thresholds { at_1_percent_fpr, at_0_1_percent_fpr });
    if own.thresholds.is_none() && (base_had_thresholds || model.manifest.reading.kind == Kind::Url) {
        let lost = if base_had_thresholds { "the base's thresholds no longer hold, and " } else { "" };
        callbacks.note(&format!(
            "{}: {lost}no thresholds are stored, since they need {} negative validation rows and there are {}; \
             `threatsift calibrate` sets one on your own traffic",
            own.name,
            negatives_needed(0.001),
            negatives.count()
        ));
    }
}

fn positives(labels: &Labels) -> Vec<bool> {
    labels.hard().iter().map(|&class| class == 1).collect()
}

fn margins(logits: &[f32], scale: f32, shift: f32) -> Vec<f32> {
    logits.chunks_exact(2).map(|row| (row[1] - row[0]) * scale + shift).collect()
}
