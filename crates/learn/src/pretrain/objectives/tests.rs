use candle_core::Device;
use rand::SeedableRng;
use rand_pcg::Pcg64;

use super::*;
use crate::fixtures::{FOLDER, TARGETS, assert_matches, masked_batch, values};
use crate::heads::ops::flat;
use crate::{Model, gpu};

const WITH_DROPOUT: Dropout = Dropout { hidden: 0.1, attention: 0.1, seed: 9 };

fn masked() -> Masked {
    Masked { batch: masked_batch(), targets: TARGETS.into() }
}

fn recorded_perturbation(name: &str, network: &Objectives) -> Tensor {
    Tensor::from_vec(values(name), ((), network.backbone.shape().hidden), &Device::Cpu).unwrap()
}

/// Runs `work` on the recorded network, fused and as a GPU's. With a name, its loss and every gradient must be the
/// recorded ones.
fn on_network(dropout: Dropout, recorded: Option<&str>, work: impl Fn(&mut Objectives) -> f32) {
    let model = Model::open(format!("{FOLDER}/masked"), Precision::F32).unwrap();
    let (shape, parameters) = (*model.shape(), model.backbone.host_parameters());
    let reference = gpu::Encoder::new(shape, parameters, Precision::F32, &Device::Cpu).unwrap();
    for backbone in [
        Backbone::for_training(shape, parameters.to_vec(), Precision::F32).unwrap(),
        Backbone::Gpu(reference.into()),
    ] {
        let (mut of_backbone, mut of_heads) =
            (vec![0.0; backbone.host_parameters().len()], vec![0.0; model.heads.values.len()]);
        let loss = work(&mut Objectives {
            backbone: &backbone,
            heads: &model.heads,
            precision: Precision::F32,
            dropout,
            epsilon: 0.036,
            learns: true,
            tape: &mut Tape::default(),
            backbone_gradient: &mut of_backbone,
            head_gradient: &mut of_heads,
        });
        let Some(objective) = recorded else { continue };
        assert_matches(&[loss], objective);
        let of_backbone =
            backbone.gpu().map_or(of_backbone, |encoder| flat(encoder.gradient().unwrap()).unwrap());
        for (tensors, gradient) in [(&shape.tensors(), of_backbone), (&model.heads.tensors, of_heads)] {
            for tensor in tensors {
                assert_matches(&gradient[tensor.range.clone()], &format!("{objective}.{}", tensor.name));
            }
        }
    }
}

#[test]
fn masked_language_modelling_matches_pytorch() {
    on_network(Dropout::default(), Some("mlm"), |network| {
        network
            .token_losses(&masked(), TokenWeights { mlm: 1.0, vat: 0.0 }, &mut Pcg64::seed_from_u64(0))
            .unwrap()[0]
    });
}

#[test]
fn the_adversarial_direction_loss_and_gradient_match_pytorch() {
    fn with(decoder: impl Decoder, network: &mut Objectives) -> f32 {
        let (batch, top, noise) =
            (&masked().batch, network.top(decoder).unwrap(), recorded_perturbation("noise", network));
        let (_, clean) = network.forward(&top, batch, None).unwrap();
        assert_matches(&flat(&network.ascend(&top, batch, &clean, &noise).unwrap()).unwrap(), "ascent");
        network.adversarial_loss(&top, batch, &clean, &noise, 10.0).unwrap()
    }
    on_network(Dropout::default(), Some("adversarial"), |network| match network.backbone.gpu() {
        Some(encoder) => with(OnGpu::new(encoder).unwrap(), network),
        None => with(network.fused_decoder(), network),
    });
}

#[test]
fn the_contrastive_loss_and_gradient_match_pytorch() {
    on_network(Dropout::default(), Some("contrastive"), |network| {
        let perturbation = recorded_perturbation("views", network);
        let (loss, d_embedded) =
            network.contrast(&two_views(&masked().batch), Some(&perturbation), 1.0, true).unwrap();
        assert_matches(&flat(&d_embedded).unwrap(), "views_gradient");
        loss.to_scalar().unwrap()
    });
}

#[test]
fn each_adversarial_direction_raises_its_loss_more_than_a_random_one_as_long() {
    on_network(WITH_DROPOUT, None, |network| {
        if network.backbone.gpu().is_some() {
            return 0.0;
        }
        let (batch, generator) = (&masked().batch, &mut Pcg64::seed_from_u64(0));
        let top = network.top(network.fused_decoder()).unwrap();
        let (views, (_, clean)) = (two_views(batch), network.forward(&top, batch, None).unwrap());
        let length = |values: &Tensor| kernels::squared_norm(&flat(values).unwrap()).sqrt();
        for _ in 0..10 {
            let [start, random] = [(); 2].map(|()| network.random_perturbation(batch, generator).unwrap());
            let found = network.ascend(&top, batch, &clean, &start).unwrap();
            assert!((length(&found) - length(&random)).abs() < 1e-3);
            let [found, random] = [found, random].map(|direction| {
                network.forward(&top, batch, Some(&direction)).unwrap().1.divergence_from(&clean, 1.0).value
            });
            assert!(found > 2.0 * random, "{found} against {random}");

            let found = network.fast_gradient_sign(&views).unwrap();
            let random = network.random_perturbation(&views, generator).unwrap();
            assert!((length(&found) - length(&random)).abs() < 1e-3);
            let [found, random] = [found, random].map(|direction| {
                network.contrast(&views, Some(&direction), 1.0, false).unwrap().0.to_scalar::<f32>().unwrap()
            });
            assert!(found > random, "{found} against {random}");
        }
        0.0
    });
}
