use rand::SeedableRng;
use rand_pcg::Pcg64;

use super::*;
use crate::Model;
use crate::fixtures::{FOLDER, assert_matches, values};

const WITH_DROPOUT: Dropout = Dropout { hidden: 0.1, attention: 0.1, seed: 9 };

fn masked() -> Masked {
    let mut batch = Batch::default();
    batch.push(&[2, 9, 4, 31, 70, 3], [2, 4]);
    batch.push(&[2, 4, 3], [1]);
    batch.push(&[2, 11, 12, 4, 50, 4, 33, 8, 3], [3, 5]);
    Masked { batch, targets: vec![17, 70, 6, 44, 21] }
}

/// Runs `work` on the recorded network. With a name, its loss and every gradient must be the recorded ones.
fn on_network(dropout: Dropout, recorded: Option<&str>, work: impl FnOnce(&mut Objectives) -> f32) {
    let model = Model::open(format!("{FOLDER}/masked"), Precision::F32).unwrap();
    let encoder = Encoder::for_training(
        *model.shape(),
        model.body.parameters().to_vec(),
        Precision::F32,
        Isa::current(),
    );
    let (mut of_encoder, mut of_heads) =
        (vec![0.0; encoder.parameters().len()], vec![0.0; model.heads.values.len()]);
    let loss = work(&mut Objectives {
        encoder: &encoder,
        heads: &model.heads,
        precision: Precision::F32,
        dropout,
        epsilon: 0.036,
        tape: &mut Tape::default(),
        encoder_gradient: &mut of_encoder,
        head_gradient: &mut of_heads,
    });
    let Some(objective) = recorded else { return };
    assert_matches(&[loss], objective);
    for (tensors, gradient) in [(model.shape().tensors(), of_encoder), (model.heads.tensors, of_heads)] {
        tensors.into_iter().for_each(|tensor| {
            assert_matches(&gradient[tensor.range], &format!("{objective}.{}", tensor.name))
        });
    }
}

#[test]
fn masked_language_modelling_matches_pytorch() {
    on_network(Dropout::default(), Some("mlm"), |network| {
        network.token_losses(&masked(), true, None, &mut Pcg64::seed_from_u64(0)).unwrap()
    });
}

#[test]
fn the_adversarial_direction_loss_and_gradient_match_pytorch() {
    on_network(Dropout::default(), Some("adversarial"), |network| {
        let (batch, decoder) = (&masked().batch, network.decoder());
        let (_, clean) = network.guess(&decoder, batch, None).unwrap();
        assert_matches(&network.ascend(&decoder, batch, &clean, &values("noise")).unwrap(), "ascent");
        network.adversarial_loss(&decoder, batch, &clean, &values("noise"), 10.0).unwrap()
    });
}

#[test]
fn the_contrastive_loss_and_gradient_match_pytorch() {
    on_network(Dropout::default(), Some("contrastive"), |network| {
        let (loss, slopes) =
            network.contrast(&two_views(&masked().batch), Some(&values("views")), 1.0, true).unwrap();
        assert_matches(&slopes, "views_gradient");
        loss
    });
}

#[test]
fn each_adversarial_direction_raises_its_loss_more_than_a_random_one_as_long() {
    on_network(WITH_DROPOUT, None, |network| {
        let (batch, decoder, generator) = (&masked().batch, network.decoder(), &mut Pcg64::seed_from_u64(0));
        let (views, (_, clean)) = (two_views(batch), network.guess(&decoder, batch, None).unwrap());
        let length = |values: &[f32]| kernels::dot(values, values).sqrt();
        for _ in 0..10 {
            let [start, random] = [(); 2].map(|()| network.random_perturbation(batch, generator));
            let found = network.ascend(&decoder, batch, &clean, &start).unwrap();
            assert!((length(&found) - length(&random)).abs() < 1e-3);
            let [found, random] = [found, random].map(|direction| {
                network.guess(&decoder, batch, Some(&direction)).unwrap().1.divergence_from(&clean, 1.0).value
            });
            assert!(found > 2.0 * random, "{found} against {random}");

            let (found, random) =
                (network.fast_gradient_sign(&views).unwrap(), network.random_perturbation(&views, generator));
            assert!((length(&found) - length(&random)).abs() < 1e-3);
            let [found, random] = [found, random]
                .map(|direction| network.contrast(&views, Some(&direction), 1.0, false).unwrap().0);
            assert!(found > random, "{found} against {random}");
        }
        0.0
    });
}
