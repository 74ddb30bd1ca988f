//! People's decisions. Each is a mark that takes effect at once, applies to what its author saw, and can be undone.

mod subject;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde::Serialize;

use self::subject::Subject;
use crate::store::marks::{self, Scope};
use crate::store::{self, Db};
use crate::text::{filled, minute};
use crate::{Desk, Error, Mark, MarkRecord, Result, exposures, stories};

const LONGEST_NOTE: usize = 2000;

/// A mark, and who makes it, why and for how long.
#[derive(Clone, Debug)]
pub struct Decision {
    /// What is said.
    pub mark: Mark,
    /// Who says it.
    pub author: Option<String>,
    /// Why.
    pub note: Option<String>,
    /// When it stops counting. An acceptance needs one, and the marks that train a model take none.
    pub until: Option<Timestamp>,
    /// For `handled`, the one owner whose assets it covers. By default that is the owner whom the author works for.
    pub owner: Option<String>,
    /// The `revision` of the story, document or line of the plan that the author saw. If it has changed since, the
    /// decision is refused with [`Error::Changed`].
    pub seen: Option<String>,
    /// For `confirmed` and `not_security`, whether the id stands for one document even if a story has it too.
    pub only_document: bool,
}

impl From<Mark> for Decision {
    fn from(mark: Mark) -> Self {
        Self { mark, author: None, note: None, until: None, owner: None, seen: None, only_document: false }
    }
}

/// A part of a list, and the length of the whole.
#[derive(Clone, Debug, Serialize)]
pub struct Paged<T> {
    /// How many there are in all.
    pub total: usize,
    /// Those that were asked for.
    pub items: Vec<T>,
}

impl Desk {
    /// Records marks, all or none.
    pub fn mark(&self, decisions: impl IntoIterator<Item = impl Into<Decision>>) -> Result<Vec<MarkRecord>> {
        let decisions: Vec<Decision> = decisions.into_iter().map(Into::into).collect();
        // What is stored as known must be all that is known.
        match decisions.iter().any(|decision| decision.mark.asset().is_some()) {
            true => self.update_plan()?,
            false => self.catch_up_if_idle()?,
        }
        self.store.write(|db| decisions.into_iter().map(|decision| self.record_mark(db, decision)).collect())
    }

    /// Takes back a mark, by default the latest, and returns it.
    pub fn undo(&self, number: Option<i64>) -> Result<MarkRecord> {
        self.catch_up_if_idle()?;
        self.store.write(|db| {
            let record = marks::find(db, number)?.ok_or_else(|| match number {
                Some(number) => Error::NotFound(format!(
                    "there is no such mark to undo: {number} was undone already, or never made"
                )),
                None => Error::NotFound("there is no such mark to undo".into()),
            })?;
            let scope = marks::scope(db, record.number)?;
            marks::delete(db, record.number)?;
            take_effect(db, &scope)?;
            Ok(record)
        })
    }

    /// The latest marks, the latest first.
    pub fn marks(&self, limit: u32) -> Result<Vec<MarkRecord>> {
        Ok(self.marks_from(0, limit)?.items)
    }

    /// `limit` marks from `offset` on, the latest first.
    pub fn marks_from(&self, offset: u32, limit: u32) -> Result<Paged<MarkRecord>> {
        self.store.read(|db| Ok(Paged { total: marks::count(db)?, items: marks::latest(db, offset, limit)? }))
    }

    fn record_mark(&self, db: Db, mut decision: Decision) -> Result<MarkRecord> {
        check(&decision)?;
        let Subject { title, scope, facts, dismissals } = self.subject(db, &mut decision)?;
        let Decision { mark, author, note, until, owner, .. } = decision;
        let made = Timestamp::from_second(store::now()).unwrap_or_default();
        let [author, note] = [author, note].map(|text| text.and_then(filled));
        let mut record = MarkRecord { number: 0, mark, subject: title, made, author, note, until, owner };
        record.number = marks::insert(db, &record, &scope, &facts)?;
        for (asset, flaw) in &dismissals {
            marks::dismiss(db, record.number, *asset, flaw)?;
        }
        take_effect(db, &marks::scope(db, record.number)?)?;
        Ok(record)
    }
}

fn check(Decision { mark, note, until, owner, .. }: &Decision) -> Result<()> {
    let trains = matches!(mark, Mark::Confirmed { .. } | Mark::NotSecurity { .. } | Mark::Link { .. });
    let objection = match until {
        None if matches!(mark, Mark::Accepted { .. }) => "a risk is accepted until a date: give one".into(),
        Some(_) if trains => format!("a mark of the kind `{}` has no end date; undo it instead", mark.kind()),
        Some(until) if *until <= Timestamp::now() => {
            format!("{} has passed already", minute(*until))
        }
        _ if owner.is_some() && !matches!(mark, Mark::Handled { .. }) => {
            "only `handled` can be for one owner".into()
        }
        _ if note.as_ref().is_some_and(|note| note.chars().count() > LONGEST_NOTE) => {
            format!("a note has {LONGEST_NOTE} characters at most")
        }
        _ => return Ok(()),
    };
    Err(Error::Refused(objection))
}

/// Works out again what the marks that now stand mean for these documents, stories and assets.
fn take_effect(db: Db, scope: &Scope) -> Result<()> {
    for &document in &scope.documents {
        if marks::relabel(db, document)? {
            exposures::invalidate_document(db, document)?;
        }
    }
    scope.assets.iter().try_for_each(|&asset| store::assets::set_asset_stale(db, asset))?;
    stories::update(db, &scope.documents, scope.story.as_slice())
}

/// Reads the end of a mark: a day such as `2027-03-31`, at whose start in UTC it ends, a time, or a span such as `30d`.
pub fn end_date(text: &str) -> Result<Timestamp> {
    let (text, now) = (text.trim(), Timestamp::now().to_zoned_datetime(TimeZone::UTC));
    let day = || text.replace(['/', '.'], "-").parse::<Date>()?.to_zoned_datetime(TimeZone::UTC);
    let span = |_| now.checked_add(text.parse::<Span>()?);
    let end = text.parse::<Timestamp>().or_else(|_| day().or_else(span).map(|time| time.timestamp()));
    let whole_seconds = end.and_then(|end| Timestamp::from_second(end.as_second()));
    whole_seconds.map_err(|_| {
        Error::Refused(format!("{text:?} is no day such as 2027-03-31, and no span such as 30d"))
    })
}
