//! What the server does unasked, or takes long over: collecting, alerting, retraining, and following the desk.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use desk::{Account, Method, Progress, Selection};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use crate::app::{App, lock};
use crate::error::{Failure, HttpResult};
use crate::page::Notice;

/// How often to look for a source that is due. The desk's settings say when one is.
const COLLECTION_CHECK: Duration = Duration::from_secs(10);
const ALERT_CHECK: Duration = Duration::from_secs(30);
const MODEL_CHECK: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Background {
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
    /// How far a source with many files has come.
    pub step: Option<String>,
    /// The model that is being trained, and the share done.
    pub training: Option<(Method, f32)>,
}

impl Background {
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

    fn until_stopped(&self) -> ControlFlow<()> {
        if self.stopping.load(Ordering::SeqCst) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// The tasks end after [`Background::stop`].
pub(crate) fn start(app: &Arc<App>) -> JoinSet<()> {
    let mut tasks = JoinSet::new();
    let mut spawn = |doing, interval, wake_up: WakeUp, task: Task| {
        _ = tasks.spawn(repeat(app.clone(), doing, interval, wake_up, task))
    };
    spawn("opening new models", MODEL_CHECK, |it| &it.models, |app| Ok(app.models.refresh(&app.desk)?));
    spawn("collecting", COLLECTION_CHECK, |it| &it.collection, collect);
    if app.options.collects {
        spawn("sending alerts", ALERT_CHECK, |it| &it.alerts, send_alerts);
    }
    tasks
}

type WakeUp = fn(&Background) -> &Notify;
type Task = fn(&App) -> HttpResult<()>;

async fn repeat(app: Arc<App>, doing: &str, interval: Duration, wake_up: WakeUp, task: Task) {
    let mut last_failure = None;
    while app.background.until_stopped().is_continue() {
        let failure = app.blocking(task).await.err().map(|failure| failure.message);
        if let Some(why) = failure.as_ref().filter(|_| failure != last_failure) {
            app.log(format_args!("error: {doing}: {why}"));
        }
        last_failure = failure;
        let _ = tokio::time::timeout(interval, wake_up(&app.background).notified()).await;
    }
}

fn collect(app: &App) -> HttpResult<()> {
    let background = &app.background;
    let report = |progress: Progress| {
        match progress {
            Progress::Problem(problem) => app.log(format_args!("warning: {problem}")),
            progress => {
                let mut activity = lock(&background.activity);
                (activity.collecting, activity.step) = (true, step(&progress));
            }
        }
        background.until_stopped()
    };
    let collected = if background.collect_all.swap(false, Ordering::SeqCst) {
        app.desk.collect(Selection::All, report)
    } else if app.options.collects {
        app.desk.collect(Selection::Due, report)
    } else {
        Ok(Vec::new())
    };
    lock(&background.activity).collecting = background.collect_all.load(Ordering::SeqCst);
    for total in collected? {
        match total.error {
            Some(error) => app.log(format_args!("error: {}: {error}", total.source)),
            None if total.new > 0 => {
                app.log(format_args!("{}: {} new, {} kept", total.source, total.new, total.kept))
            }
            None => {}
        }
        if total.new + total.updated > 0 {
            background.send_alerts_now();
        }
    }
    Ok(())
}

fn step(progress: &Progress) -> Option<String> {
    match progress {
        Progress::Stored(collected, Some(sources::Progress { step, done, total })) => {
            Some(format!("{}: {step}, {done} of {total}", collected.source))
        }
        Progress::Finishing => Some("bringing the plan up to date".into()),
        _ => None,
    }
}

fn send_alerts(app: &App) -> HttpResult<()> {
    let destinations = app.desk.send_alerts()?.into_iter();
    let problems: Vec<_> =
        destinations.filter_map(|to| Some(format!("{}: {}", to.name, to.problem?))).collect();
    if problems.is_empty() { Ok(()) } else { Err(Failure::internal(problems.join("; "))) }
}

/// Starts a retraining, which goes on after the request has been answered. Whoever asked is told of its end.
pub(crate) fn retrain(app: Arc<App>, asker: Account, method: Method) -> HttpResult<()> {
    let mut activity = lock(&app.background.activity);
    if activity.training.is_some() {
        return Err(Failure::refused("a model is already being trained; wait for it"));
    }
    activity.training = Some((method, 0.0));
    drop(activity);
    tokio::spawn(async move {
        let notice = match app.blocking(move |app| train(app, method)).await {
            Ok(outcome) => Notice::new(outcome),
            Err(failure) => Notice::failed(format!("No model was trained: {}", failure.message)),
        };
        app.notices.leave_for(&asker, notice);
        lock(&app.background.activity).training = None;
    });
    Ok(())
}

fn train(app: &App, method: Method) -> HttpResult<String> {
    let record = app.desk.retrain(method, |share| {
        lock(&app.background.activity).training = Some((method, share));
        app.background.until_stopped()
    })?;
    app.refresh_models();
    app.log(record.outcome());
    Ok(record.outcome())
}
