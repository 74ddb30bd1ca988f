//! Showing a training run: a bar on a terminal, a line now and then in a log.

use std::fmt::Display;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use learn::{Callbacks, Epoch, Progress};

use crate::output;

const LOG_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Reporter {
    running: Option<Running>,
    pub has_skipped_rows: bool,
}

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
        match &self.running {
            Some(running) => running.bar.suspend(|| output::message(text)),
            None => output::message(text),
        }
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        if let Some(Running { bar, pieces, busy, .. }) = self.running.take() {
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

impl Callbacks for Reporter {
    fn step(&mut self, Progress { step, steps, loss, pieces }: Progress) -> bool {
        let now = Instant::now();
        let Some(running) = &mut self.running else {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}  {msg}");
            let bar = ProgressBar::new(steps as u64)
                .with_style(style.expect("the template is valid"))
                .with_position(step as u64);
            self.running = Some(Running {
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
        self.say(epoch);
        self.running.iter_mut().for_each(|running| running.last_step = Instant::now());
    }

    fn note(&mut self, message: &str) {
        self.say(message);
    }

    fn skipped(&mut self, row: learn::Error) {
        self.has_skipped_rows = true;
        self.say(format_args!("skipped {row}"));
    }
}
