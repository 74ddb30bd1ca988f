//! Showing a training run: a bar on a terminal, a line now and then in a log.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use learn::{Checkpoints, Destination, Epoch, Model, Progress, Ranks, Storage, Watcher};

use crate::output;

const LOG_INTERVAL: Duration = Duration::from_secs(60);

/// Where a run's model goes.
#[derive(clap::Args)]
pub struct Output {
    /// The folder for the model. Until it is done, the run's state is in DIR.checkpoint
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Seconds between checkpoints; the same command, run again, resumes from the last
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    checkpoint_every: u64,
}

impl Output {
    /// Checks the folder, runs `train`, and saves what it gives. Under `mpirun`, only the leader gets the model.
    pub fn produce(
        &self,
        train: impl FnOnce(&Checkpoints, &mut dyn Watcher) -> Result<Model>,
    ) -> Result<Option<Model>> {
        let every = Duration::from_secs(self.checkpoint_every);
        Ranks::together(|| {
            if !Ranks::current().leads() {
                output::fall_silent(true);
                let outcome = train(&Checkpoints { path: self.out.clone(), every }, &mut ());
                output::fall_silent(false);
                return outcome.map(|_| None);
            }
            let (destination, mut reporter) = (Destination::new(&self.out)?, Reporter::default());
            let model = train(&Checkpoints { path: destination.checkpoint(), every }, &mut reporter);
            reporter.finish();
            let model = model?;
            model.save(&destination, Storage::Full)?;
            output::message(format_args!("wrote {}", self.out.display()));
            Ok(Some(model))
        })
    }
}

#[derive(Default)]
struct Reporter(Option<Running>);

struct Running {
    bar: ProgressBar,
    loss: f32,
    last_step: Instant,
    last_line: Instant,
    /// The steps that were timed, which leaves out validation.
    steps: u32,
    pieces: usize,
    busy: Duration,
}

impl Reporter {
    fn say(&self, text: impl Display) {
        match &self.0 {
            Some(running) => running.bar.suspend(|| output::message(text)),
            None => output::message(text),
        }
    }

    fn finish(self) {
        if let Some(Running { bar, pieces, busy, .. }) = self.0 {
            bar.finish_and_clear();
            if pieces > 0 {
                output::message(format_args!(
                    "trained at {:.0} word pieces a second",
                    pieces as f64 / busy.as_secs_f64()
                ));
            }
        }
    }
}

impl Watcher for Reporter {
    fn step(&mut self, Progress { step, steps, loss, pieces }: Progress) -> bool {
        let now = Instant::now();
        let Some(running) = &mut self.0 else {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}  {msg}");
            let bar = ProgressBar::new(steps as u64)
                .with_style(style.expect("the template is valid"))
                .with_position(step as u64);
            self.0 = Some(Running {
                bar,
                loss,
                last_step: now,
                last_line: now,
                steps: 0,
                pieces: 0,
                busy: Duration::ZERO,
            });
            return true;
        };
        running.steps += 1;
        running.pieces += pieces;
        running.busy += now - std::mem::replace(&mut running.last_step, now);
        running.loss += 0.02 * (loss - running.loss);
        running.bar.set_position(step as u64);
        let left = HumanDuration((running.busy / running.steps).mul_f64((steps - step) as f64));
        running.bar.set_message(format!("loss {:.3}, {left} left", running.loss));
        if running.bar.is_hidden() && now - running.last_line >= LOG_INTERVAL {
            running.last_line = now;
            output::message(format_args!("step {step} of {steps}, {}", running.bar.message()));
        }
        true
    }

    fn epoch(&mut self, epoch: &Epoch) {
        let validation =
            epoch.validation_loss.map(|loss| format!(", validation loss {loss:.4}")).unwrap_or_default();
        let scores: String =
            epoch.scores.iter().map(|(task, score)| format!(", {task} {:.2}%", 100.0 * score)).collect();
        self.say(format_args!("step {}: loss {:.4}{validation}{scores}", epoch.step, epoch.training_loss));
        self.0.iter_mut().for_each(|running| running.last_step = Instant::now());
    }

    fn note(&mut self, message: &str) {
        self.say(message);
    }
}
