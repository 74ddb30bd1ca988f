//! How each source is doing, so that a failure never looks like a quiet day.

use std::collections::BTreeSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use sources::Source;

use crate::home::Job;
use crate::store::sources::{History, history};
use crate::store::{DAY, Db, now};
use crate::{Desk, Result, SourceOptions, Subscription};

const CUT_SHORT: &str = "its last collection did not reach the end; run `threatsift collect` again";
const WRONG_CLOCK: &str = "its last collection is dated in the future; check this machine's clock; then run `threatsift collect` again";
/// Clocks are set back by less than this many seconds in the normal course of things.
const CLOCK_SLACK: i64 = 300;

/// The state of a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// Its last collection succeeded.
    Ok,
    /// Its last collection failed, or was cut short.
    Failing,
    /// It has not been collected for over two days, or two of its intervals if that is longer, or a wrong clock
    /// leaves it unknown when it was.
    Overdue,
    /// It has never been collected to the end.
    New,
    /// The user has paused it.
    Paused,
}

/// A source and its health.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SourceStatus {
    /// Its name, which holds no secret.
    pub name: String,
    /// Its state.
    pub health: Health,
    /// Why it fails, or what its last collection passed over.
    pub problem: Option<String>,
    /// Failures since the last success.
    pub failures: u32,
    /// Documents that it has ever given.
    pub documents: i64,
    /// When it was last tried.
    #[schemars(with = "Option<String>")]
    pub last_attempt: Option<Timestamp>,
    /// When it was last collected to the end.
    #[schemars(with = "Option<String>")]
    pub last_success: Option<Timestamp>,
    /// How it is treated.
    #[serde(flatten)]
    pub options: SourceOptions,
}

impl SourceStatus {
    /// Whether a scheduled collection should try it. Each failure doubles the wait, up to a day.
    pub(crate) fn is_due(&self, interval: i64) -> bool {
        let wait = (interval << self.failures.saturating_sub(1).min(16)).min(DAY.max(interval));
        self.last_attempt.is_none_or(|attempt| is_in_future(attempt) || now() - attempt.as_second() >= wait)
    }
}

fn is_in_future(time: Timestamp) -> bool {
    time.as_second() > now() + CLOCK_SLACK
}

impl Desk {
    /// Every source with its health, in the order in which they were added.
    pub fn sources(&self) -> Result<Vec<SourceStatus>> {
        let all = self.subscriptions()?;
        let idle = self.home.hold_off(Job::Collect);
        self.store.read(|db| all.iter().map(|source| self.status(db, source, idle.is_some())).collect())
    }

    /// What the services among the sources ask to have shown.
    pub fn notices(&self) -> Result<Vec<&'static str>> {
        let all = self.subscriptions()?;
        let notices = all.iter().filter_map(|source| source.address.parse::<Source>().ok()?.notice());
        Ok(Vec::from_iter(notices.collect::<BTreeSet<_>>()))
    }

    /// Seconds between two scheduled collections.
    pub(crate) fn interval(&self) -> i64 {
        i64::from(self.settings.collect_minutes) * 60
    }

    /// While no collection is running, one that is unfinished has died.
    pub(crate) fn status(&self, db: Db, source: &Subscription, is_idle: bool) -> Result<SourceStatus> {
        let History { problem, failures, attempted, succeeded, unfinished, documents } =
            history(db, &source.name)?;
        let has_died = unfinished && is_idle;
        let (last_attempt, last_success) = (attempted.map(|time| time.0), succeeded.map(|time| time.0));
        let is_misdated = last_success.is_some_and(is_in_future);
        let problem =
            has_died.then_some(CUT_SHORT).or(is_misdated.then_some(WRONG_CLOCK)).map(Into::into).or(problem);
        let health = match last_success {
            _ if source.options.paused => Health::Paused,
            _ if failures > 0 || has_died => Health::Failing,
            None => Health::New,
            Some(time) if is_misdated || now() - time.as_second() > 2 * DAY.max(self.interval()) => {
                Health::Overdue
            }
            Some(_) => Health::Ok,
        };
        let (name, options) = (source.name.clone(), source.options);
        Ok(SourceStatus { name, health, problem, failures, documents, last_attempt, last_success, options })
    }
}

/// One sentence on what is wrong with the sources, if anything is.
pub fn source_warning(sources: &[SourceStatus]) -> Option<String> {
    const NAMED: usize = 5;
    let active = sources.iter().filter(|source| source.health != Health::Paused).count();
    if active == 0 {
        return Some("No source is being collected; add or unpause one with `threatsift source`.".into());
    }
    let troubles =
        [(Health::Failing, "failing"), (Health::Overdue, "overdue"), (Health::New, "not collected yet")];
    let sentences = troubles.into_iter().filter_map(|(health, trouble)| {
        let ailing = sources.iter().filter(|source| source.health == health);
        let names: Vec<&str> = ailing.map(|source| source.name.as_str()).collect();
        let more = if names.len() > NAMED { ", …" } else { "" };
        let named = names[..names.len().min(NAMED)].join(", ");
        (!names.is_empty()).then(|| format!("{} of {active} sources {trouble}: {named}{more}.", names.len()))
    });
    sentences.reduce(|all, sentence| format!("{all} {sentence}"))
}
