//! What the server does unasked, or takes long over: collecting, alerting, retraining, and following the desk.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use desk::{Method, Progress, Selection};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use crate::app::{App, lock};
use crate::error::{Answer, Failure};

/// How often to look for a source that is due. The desk's settings say when one is.
const COLLECTION_CHECK: Duration = Duration::from_secs(10);
const ALERT_CHECK: Duration = Duration::from_secs(30);
const MODEL_CHECK: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Chores {
    stopping: AtomicBool,
    collect_all: AtomicBool,
    collection: Notify,
    alerts: Notify,
    models: Notify,
    activity: Mutex<Activity>,
}

/// What is going on, for the page to show.
#[derive(Clone, Default)]
pub(crate) struct Activity {
    pub collecting: bool,
    /// The model that is being trained, and the share done.
    pub training: Option<(Method, f32)>,
    /// Why the last retraining gave no candidate.
    pub training_failure: Option<String>,
}

impl Chores {
    pub fn activity(&self) -> Activity {
        lock(&self.activity).clone()
    }

    /// Collects the sources that are due, such as a new one, or else all.
    pub fn collect_now(&self, all: bool) {
        self.collect_all.fetch_or(all, Ordering::SeqCst);
        lock(&self.activity).collecting = true;
        self.collection.notify_one();
    }

    pub fn send_alerts_now(&self) {
        self.alerts.notify_one();
    }

    /// A collection ends after the page in hand, and a retraining after its step.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::SeqCst);
        [&self.collection, &self.alerts, &self.models].into_iter().for_each(Notify::notify_one);
    }

    fn go_on(&self) -> ControlFlow<()> {
        if self.stopping.load(Ordering::SeqCst) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// The chores end after [`Chores::stop`].
pub(crate) fn start(app: &Arc<App>) -> JoinSet<()> {
    let mut chores = JoinSet::new();
    let refresh = |app: &App| Ok(app.models.refresh(&app.desk)?);
    chores.spawn(repeat(app.clone(), "opening new models", MODEL_CHECK, |chores| &chores.models, refresh));
    chores.spawn(repeat(app.clone(), "collecting", COLLECTION_CHECK, |chores| &chores.collection, collect));
    if app.options.collects {
        chores.spawn(repeat(
            app.clone(),
            "sending alerts",
            ALERT_CHECK,
            |chores| &chores.alerts,
            send_alerts,
        ));
    }
    chores
}

async fn repeat(
    app: Arc<App>,
    doing: &str,
    interval: Duration,
    bell: fn(&Chores) -> &Notify,
    chore: fn(&App) -> Answer<()>,
) {
    let mut last_failure = None;
    while app.chores.go_on().is_continue() {
        let failure = app.blocking(chore).await.err().map(|failure| failure.message);
        if let Some(why) = failure.as_ref().filter(|_| failure != last_failure) {
            app.log(format_args!("error: {doing}: {why}"));
        }
        last_failure = failure;
        let _ = tokio::time::timeout(interval, bell(&app.chores).notified()).await;
    }
}

fn collect(app: &App) -> Answer<()> {
    let chores = &app.chores;
    let collected = match chores.collect_all.swap(false, Ordering::SeqCst) {
        true => Some(Selection::All),
        false => app.options.collects.then_some(Selection::Due),
    }
    .map_or(Ok(Vec::new()), |selection| {
        app.desk.collect(selection, |progress| {
            match progress {
                Progress::Problem(problem) => app.log(format_args!("warning: {problem}")),
                _ => lock(&chores.activity).collecting = true,
            }
            chores.go_on()
        })
    });
    lock(&chores.activity).collecting = chores.collect_all.load(Ordering::SeqCst);
    for total in collected? {
        match total.error {
            Some(error) => app.log(format_args!("error: {}: {error}", total.source)),
            None if total.new > 0 => {
                app.log(format_args!("{}: {} new, {} kept", total.source, total.new, total.kept))
            }
            None => {}
        }
        if total.new + total.updated > 0 {
            chores.send_alerts_now();
        }
    }
    Ok(())
}

fn send_alerts(app: &App) -> Answer<()> {
    let destinations = app.desk.send_alerts()?.into_iter();
    let problems: Vec<_> =
        destinations.filter_map(|to| Some(format!("{}: {}", to.name, to.problem?))).collect();
    if problems.is_empty() { Ok(()) } else { Err(Failure::internal(problems.join("; "))) }
}

/// Starts a retraining, which goes on after the request has been answered.
pub(crate) fn retrain(app: Arc<App>, method: Method) -> Answer<()> {
    let mut activity = lock(&app.chores.activity);
    if activity.training.is_some() {
        return Err(Failure::refused("a model is already being trained; wait for it"));
    }
    (activity.training, activity.training_failure) = (Some((method, 0.0)), None);
    drop(activity);
    tokio::spawn(async move {
        let outcome = app.blocking(move |app| {
            let record = app.desk.retrain(method, |share| {
                lock(&app.chores.activity).training = Some((method, share));
                app.chores.go_on()
            })?;
            app.refresh_models();
            let fate = if record.report.promoted { "is now in use" } else { "is not used" };
            app.log(format_args!("Model {} {fate}: {}.", record.id, record.report.reason));
            Ok(())
        });
        let failure = outcome.await.err().map(|failure| failure.message);
        let mut activity = lock(&app.chores.activity);
        (activity.training, activity.training_failure) = (None, failure);
    });
    Ok(())
}
