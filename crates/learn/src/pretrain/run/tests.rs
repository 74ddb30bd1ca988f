use std::hash::DefaultHasher;

use rand::RngCore;

use super::*;
use crate::backbone::Backbone;
use crate::fixtures::{self, FOLDER};
use crate::model::store::Stored;

/// The bytes that `make_families.py` takes its signs from.
struct KnownBytes;

impl RngCore for KnownBytes {
    fn next_u32(&mut self) -> u32 {
        0
    }

    fn next_u64(&mut self) -> u64 {
        0
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        bytes.iter_mut().enumerate().for_each(|(index, byte)| *byte = (index * 37 + 11) as u8);
    }
}

#[test]
fn three_whole_steps_change_every_weight_as_pytorchs_do() {
    let recorded =
        Stored::parse([("", &include_bytes!("../../../tests/fixtures/steps.safetensors")[..])]).unwrap();
    for (name, two_updates) in [("one", false), ("two", true)] {
        let mut model = Model::open(format!("{FOLDER}/masked"), Precision::F32).unwrap();
        let (shape, parameters) = (*model.shape(), model.backbone.host_parameters().to_vec());
        model.backbone = Backbone::for_training(shape, parameters, Precision::F32).unwrap();
        let files = [format!("{FOLDER}/masked/vocab.txt").into()];
        let mut run = PretrainingRun {
            settings: &Pretraining { two_updates, ..Pretraining::default() },
            corpus: Corpus::shuffle(&files, None, 0, None, &mut drop).unwrap(),
            valid: Vec::new(),
            masker: Masker::new(&model.tokenizer).unwrap(),
            batch: 3,
            steps: 3,
            cheap_steps: 0,
            schedule: Schedule { rate: 1e-3, warm_up: None, weight_decay: 0.01, clip: Some(1.0) },
            dropout: Dropout::default(),
            precision: Precision::F32,
            tape: Tape::default(),
        };
        let (masked, mut callbacks) =
            (Masked { batch: fixtures::masked_batch(), targets: fixtures::TARGETS.into() }, ());
        let mut trainer = Trainer::new(model, DefaultHasher::new(), &mut callbacks).unwrap();
        let before = trainer.parameters().unwrap();
        for step in 0..3 {
            run.learn(&mut trainer, step, &masked, &mut KnownBytes).unwrap();
        }

        let mut changes =
            trainer.parameters().unwrap().into_iter().zip(before).map(|(after, before)| after - before);
        for tensor in shape.tensors().iter().chain(&trainer.model.heads.tensors) {
            let theirs = recorded.floats(&format!("{name}.{}", tensor.name)).unwrap();
            let gap = theirs
                .iter()
                .zip(&mut changes)
                .map(|(theirs, ours)| (ours - theirs).abs())
                .fold(0.0, f32::max);
            // Softmax ignores the keys' bias, so its gradient is rounding noise, which Adam scales up to whole steps.
            assert!(gap < 6e-5 || tensor.name.ends_with("key.bias"), "{name} {}: {gap}", tensor.name);
        }
    }
}
