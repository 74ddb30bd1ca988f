//! What the validation rows decide once the encoder is trained: calibration, the first stage and thresholds.

use super::task_data::TaskData;
use crate::calibration::{Calibration, softmax};
use crate::heads::classifier;
use crate::metrics::Roc;
use crate::model::FirstStage;
use crate::{Kind, Model, Prediction, Thresholds};

/// With fewer negatives, a false positive rate of 0.1% cannot be seen.
const ENOUGH_NEGATIVES: usize = 1000;
/// What the first stage may cost on the validation rows, as shares.
const ACCURACY_BUDGET: f64 = 0.0005;
const DETECTION_BUDGET: f64 = 0.005;
const BOUNDS_TRIED: usize = 50;

/// The validation rows' logits from a model whose n-grams are switched off, and from the n-grams.
pub(super) fn stage_logits(model: &Model, data: &TaskData, task: usize) -> (Vec<f32>, Option<Vec<f32>>) {
    let logits = |prediction: &Prediction| prediction.logits(task).to_vec();
    let (inputs, classes) = (&data.valid.inputs, model.tasks()[task].classes.len());
    let ngrams =
        model.ngrams[task].as_ref().map(|table| table.score(&model.manifest.reading, inputs, classes));
    (model.predict_task(task, inputs).iter().flat_map(logits).collect(), ngrams)
}

/// Folds the calibration into the weights, so that any program that runs them gets calibrated scores.
pub(super) fn finish_task(model: &mut Model, data: &TaskData) {
    let (Some(task), Some(labels)) = (data.task, data.valid.labels()) else { return };
    let (classes, targets) = (labels.classes.len(), data.weighted(&labels.targets));
    let is_positive: Vec<bool> = labels.hard().iter().map(|&class| class == 1).collect();
    let sets_thresholds =
        classes == 2 && is_positive.iter().filter(|positive| !**positive).count() >= ENOUGH_NEGATIVES;
    if !sets_thresholds && model.tasks()[task].thresholds.is_some() {
        // The base's calibration rests on far more rows than these.
        return;
    }
    let (encoder, ngrams) = stage_logits(model, data, task);
    let (scales, shifts) = match &ngrams {
        Some(ngrams) => {
            let fitted = Calibration::fit([&encoder, ngrams], &targets, classes);
            (fitted.scales, fitted.shifts)
        }
        None => {
            let fitted = Calibration::fit([&encoder], &targets, classes);
            ([fitted.scales[0], 0.0], fitted.shifts)
        }
    };
    let name = classifier(task);
    model.heads.values_mut(&format!("{name}.weight")).iter_mut().for_each(|weight| *weight *= scales[0]);
    let biases = model.heads.values_mut(&format!("{name}.bias")).iter_mut();
    biases.zip(&shifts).for_each(|(bias, shift)| *bias = *bias * scales[0] + shift);
    model.ngrams[task].iter_mut().for_each(|table| table.scale *= scales[1]);

    if !sets_thresholds {
        return;
    }
    let margins = |logits: &[f32], scale: f32| {
        logits.chunks_exact(2).map(|row| (row[1] - row[0]) * scale).collect::<Vec<_>>()
    };
    let mut joined: Vec<f32> =
        margins(&encoder, scales[0]).iter().map(|margin| margin + shifts[1] - shifts[0]).collect();
    if let Some(ngrams) = ngrams {
        let cheap = margins(&ngrams, scales[1]);
        kernels::add_scaled(&mut joined, &cheap, 1.0);
        if model.kind() == Kind::Url {
            let alone = Calibration::fit([&ngrams], &targets, classes);
            let (scale, shift) = (alone.scales[0] / scales[1], alone.shifts[1] - alone.shifts[0]);
            let stage = widest_first_stage(scale, shift, &cheap, &joined, &is_positive);
            joined = staged(stage, &cheap, &joined);
            model.manifest.tasks[task].first_stage = Some(stage);
        }
    }
    model.manifest.tasks[task].thresholds = curve(&joined, &is_positive).map(|curve| {
        let at = |rate| softmax(vec![0.0, curve.within(rate).threshold.min(f32::MAX)])[1];
        Thresholds { at_1_percent_fpr: at(0.01), at_0_1_percent_fpr: at(0.001) }
    });
}

fn curve(margins: &[f32], is_positive: &[bool]) -> Option<Roc> {
    Roc::new(margins.iter().copied().zip(is_positive.iter().copied()).collect())
}

fn staged(stage: FirstStage, cheap: &[f32], joined: &[f32]) -> Vec<f32> {
    cheap.iter().zip(joined).map(|(&cheap, &joined)| stage.settle(cheap).unwrap_or(joined)).collect()
}

/// Moves each bound inwards for as long as accuracy and detection stay within their budgets.
fn widest_first_stage(
    scale: f32,
    shift: f32,
    cheap: &[f32],
    joined: &[f32],
    is_positive: &[bool],
) -> FirstStage {
    let quality = |margins: &[f32]| {
        let right = margins
            .iter()
            .zip(is_positive)
            .filter(|&(&margin, &positive)| (margin > 0.0) == positive)
            .count();
        let curve = curve(margins, is_positive);
        let detection = |rate| curve.as_ref().map_or(0.0, |curve| curve.within(rate).true_positive_rate);
        [right as f64 / margins.len() as f64, detection(0.01), detection(0.001)]
    };
    let full = quality(joined);
    let is_affordable = |stage: &FirstStage, share: f64| {
        let losses =
            full.iter().zip(quality(&staged(*stage, cheap, joined))).map(|(full, staged)| full - staged);
        losses
            .zip([ACCURACY_BUDGET, DETECTION_BUDGET, DETECTION_BUDGET])
            .all(|(loss, budget)| loss <= budget * share)
    };
    // Candidates run from a logit of 10 down to one of 0.2.
    let bounds = || (1..=BOUNDS_TRIED).rev().map(|step| step as f32 * 0.2);
    let mut stage = FirstStage { scale, shift, low: f32::MIN, high: f32::MAX };
    let lows = bounds().map(|bound| FirstStage { low: -bound, ..stage });
    stage = lows.take_while(|stage| is_affordable(stage, 0.7)).last().unwrap_or(stage);
    let highs = bounds().map(|high| FirstStage { high, ..stage });
    highs.take_while(|stage| is_affordable(stage, 1.0)).last().unwrap_or(stage)
}
