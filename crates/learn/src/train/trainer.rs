//! The one training loop, for fine-tuning and pre-training: updates, progress and checkpoints.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use kernels::{AdamW, Moments, squared_norm};
use rand::SeedableRng;
use rand_pcg::Pcg64;
use serde::{Deserialize, Serialize};

use crate::backbone::Backbone;
use crate::{Epoch, Error, Model, Ranks, Result};

/// Follows a run. Every method may be left out.
pub trait Callbacks {
    /// After each step. Returning false stops the run, with a checkpoint and [`Error::Stopped`].
    fn step(&mut self, _progress: Progress) -> bool {
        true
    }
    /// After each validation.
    fn epoch(&mut self, _epoch: &Epoch) {}
    /// Something that the user should know.
    fn note(&mut self, _message: &str) {}
    /// A bad row, which was left out.
    fn skipped(&mut self, row: Error) {
        self.note(&format!("skipped {row}"));
    }
}

impl Callbacks for () {}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The steps taken.
    pub step: usize,
    /// The steps planned.
    pub steps: usize,
    /// The last step's loss.
    pub loss: f32,
    /// The word pieces that it read.
    pub pieces: usize,
}

/// Where and how often a run saves its state. The same run, started again, goes on from there.
#[derive(Clone, Debug)]
pub struct Checkpoints {
    /// The file.
    pub path: PathBuf,
    /// The time between two saves.
    pub every: Duration,
}

/// The learning rate and what goes with it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub rate: f32,
    /// The share of steps over which the rate rises, after which it falls to zero. `None` keeps it constant.
    pub warm_up: Option<f32>,
    pub weight_decay: f32,
    pub clip: Option<f32>,
}

impl Schedule {
    pub fn rate_at(&self, step: usize, steps: usize) -> f32 {
        let Some(share) = self.warm_up else { return self.rate };
        let (step, steps) = (step as f32, steps as f32);
        let rising = (steps * share).ceil().max(1.0);
        self.rate * ((step + 1.0) / rising).min((steps - step) / (steps - rising + 1.0))
    }
}

/// What is learnt, step by step. A step may depend only on its number and the trainer, so that a run can resume.
pub(crate) trait Procedure {
    fn steps(&self) -> usize;
    /// Returns this rank's part of the loss, and the word pieces that it read.
    fn step(&mut self, trainer: &mut Trainer, step: usize) -> Result<(f32, usize)>;
    /// Called after each step; false ends the run early.
    fn after_step(&mut self, trainer: &mut Trainer) -> Result<bool>;
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub fingerprint: u64,
    pub step: usize,
    /// The losses since the last point of the history.
    pub loss_total: f32,
    pub loss_count: usize,
    /// In pre-training, the same for each objective.
    pub objective_losses: [(f32, usize); 3],
    pub history: Vec<Epoch>,
    /// The updates that each optimiser has made.
    pub updates: [usize; 2],
}

pub(crate) struct Trainer<'a> {
    pub model: Model,
    /// That of the backbone's host parameters, then the heads'.
    gradient: Vec<f32>,
    /// Each optimiser's first moments, then its second; empty until it is used.
    pub moments: [Vec<f32>; 2],
    /// The parameters of the best epoch so far.
    pub best: Vec<f32>,
    pub state: State,
    pub callbacks: &'a mut dyn Callbacks,
}

/// An independent generator for each purpose and index.
pub(crate) fn generator(seed: u64, purpose: &str, index: usize) -> Pcg64 {
    let purpose =
        purpose.bytes().fold(0_u64, |total, byte| total.wrapping_mul(257).wrapping_add(byte.into()));
    Pcg64::seed_from_u64(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ purpose.rotate_left(32) ^ index as u64)
}

impl<'a> Trainer<'a> {
    /// `identity` has hashed the run's settings and data; the starting weights are added here.
    pub fn new(model: Model, mut identity: impl Hasher, callbacks: &'a mut dyn Callbacks) -> Result<Self> {
        let ranks = Ranks::current();
        [&model.backbone.parameters()?, &model.heads.values[..]]
            .map(bytemuck::cast_slice::<f32, u8>)
            .hash(&mut identity);
        (ranks.count, model.backbone.gpu().is_some()).hash(&mut identity);
        let gradient = vec![0.0; model.backbone.host_parameters().len() + model.heads.values.len()];
        let state = State { fingerprint: identity.finish(), ..State::default() };
        if ranks.leaders(state.fingerprint.to_le_bytes().into()) != state.fingerprint.to_le_bytes() {
            return Err(Error::Settings(format!(
                "rank {} has other data, settings or starting weights than rank 0; give every machine the same files",
                ranks.own
            )));
        }
        Ok(Self { model, gradient, moments: Default::default(), best: Vec::new(), state, callbacks })
    }

    pub fn run(&mut self, procedure: &mut impl Procedure, checkpoints: Option<&Checkpoints>) -> Result<()> {
        if let Some(checkpoints) = checkpoints {
            self.resume(&checkpoints.path)?;
        }
        let (mut saved, ranks) = (Instant::now(), Ranks::current());
        while self.state.step < procedure.steps() {
            let (loss, pieces) = procedure.step(self, self.state.step)?;
            let (loss, pieces) = (ranks.total(loss), ranks.total(pieces as f32) as usize);
            self.state.step += 1;
            self.state.loss_total += loss;
            self.state.loss_count += 1;
            let goes_on = self.callbacks.step(Progress {
                step: self.state.step,
                steps: procedure.steps(),
                loss,
                pieces,
            });
            if !procedure.after_step(self)? {
                break;
            }
            if let Some(checkpoints) = checkpoints
                .filter(|checkpoints| ranks.leads() && (!goes_on || saved.elapsed() >= checkpoints.every))
            {
                self.save_checkpoint(&checkpoints.path)?;
                saved = Instant::now();
            }
            if !goes_on {
                return Err(Error::Stopped);
            }
        }
        self.model.manifest.history = self.state.history.clone();
        Ok(())
    }

    /// The model, and the gradients of its encoder and of its heads.
    pub fn parts(&mut self) -> (&Model, &mut [f32], &mut [f32]) {
        let (backbone, heads) = self.gradient.split_at_mut(self.model.backbone.host_parameters().len());
        (&self.model, backbone, heads)
    }

    /// Applies and clears the gradient with one of the two optimisers, as step `step` of that one's `steps`.
    pub fn update(
        &mut self,
        optimiser: usize,
        schedule: &Schedule,
        steps: usize,
        loss: f32,
        frozen: bool,
    ) -> Result<()> {
        let (total, in_backbone) = (self.gradient.len(), self.model.backbone.host_parameters().len());
        let changing = &mut self.gradient[if frozen { in_backbone } else { 0 }..];
        Ranks::current().sum(changing);
        let mut squares = squared_norm(changing);
        if let Some(encoder) = self.model.backbone.gpu().filter(|_| !frozen) {
            encoder.share_gradient(Ranks::current())?;
            squares += encoder.squared_gradient_norm()?;
        }
        let norm = squares.sqrt() as f32;
        // No honest cross-entropy comes near this, but a layer norm can keep a lost run finite.
        if !(norm.is_finite() && loss < 1e3) {
            return Err(Error::Diverged { step: self.state.step + 1, rate: schedule.rate });
        }
        let done = self.state.updates[optimiser];
        self.state.updates[optimiser] += 1;
        let adamw = AdamW {
            step: done + 1,
            rate: schedule.rate_at(done, steps),
            weight_decay: schedule.weight_decay,
            gradient_scale: schedule.clip.map_or(1.0, |clip| (clip / (norm + 1e-6)).min(1.0)),
        };
        self.moments[optimiser].resize(2 * total, 0.0);
        let (first, second) = self.moments[optimiser].split_at_mut(total);
        let mut apply = |parameters: &mut [f32], start: usize| {
            let own = start..start + parameters.len();
            let moments = Moments { first: &mut first[own.clone()], second: &mut second[own.clone()] };
            adamw.apply(parameters, &mut self.gradient[own], moments);
        };
        match &mut self.model.backbone {
            _ if frozen => {}
            Backbone::Gpu(encoder) => encoder.update(optimiser, &adamw)?,
            backbone => backbone.update_host_parameters(|parameters| apply(parameters, 0)),
        }
        apply(&mut self.model.heads.values, in_backbone);
        Ok(())
    }

    /// Adds a point to the learning curve, with the step and the training loss filled in.
    pub fn record(&mut self, epoch: Epoch) {
        let training_loss =
            std::mem::take(&mut self.state.loss_total) / std::mem::take(&mut self.state.loss_count) as f32;
        let epoch = Epoch { step: self.state.step, training_loss, ..epoch };
        self.callbacks.epoch(&epoch);
        self.state.history.push(epoch);
    }

    /// The encoder's, then the heads'.
    pub fn parameters(&self) -> Result<Vec<f32>> {
        Ok([&self.model.backbone.parameters()?, &self.model.heads.values[..]].concat())
    }

    pub fn set_parameters(&mut self, parameters: &[f32]) -> Result<()> {
        let (backbone, heads) = parameters.split_at(parameters.len() - self.model.heads.values.len());
        self.model.heads.values.copy_from_slice(heads);
        Ok(self.model.backbone.set_parameters(backbone)?)
    }
}
