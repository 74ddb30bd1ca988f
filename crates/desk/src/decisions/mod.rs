//! Analysts' marks. Each takes effect at once, and can be undone.

use std::collections::BTreeSet;

use foldhash::HashMap;
use jiff::Timestamp;
use links::{Address, Judgement, Verdict};
use serde::{Deserialize, Serialize};

use crate::store::{Db, Json, Time, now};
use crate::stories::Recent;
use crate::stories::{self, FAMILY};
use crate::{Desk, Error, Fact, Result, State};

/// What an analyst says. An `id` is a story's, or that of one document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Mark {
    /// It is about security. A rejected document gets a story. Trains the filter.
    Confirmed { id: i64 },
    /// It is not about security, and leaves the brief. Trains the filter.
    NotSecurity { id: i64 },
    /// The story does not concern our assets. It returns if another is exposed.
    NotOurs { id: i64 },
    /// The story repeats another. If `of` names that one, it takes over the documents.
    Duplicate { id: i64, of: Option<i64> },
    /// The story is dealt with. It returns on a real change.
    Handled { id: i64 },
    /// The true verdict on `url`: `phishing` or `benign`. Trains the URL model.
    Link { url: String, verdict: Verdict },
}

impl Mark {
    /// The kind, as results spell it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Confirmed { .. } => "confirmed",
            Self::NotSecurity { .. } => "not_security",
            Self::NotOurs { .. } => "not_ours",
            Self::Duplicate { .. } => "duplicate",
            Self::Handled { .. } => "handled",
            Self::Link { .. } => "link",
        }
    }
}

/// A mark that stands.
#[derive(Clone, Debug, Serialize)]
pub struct MarkRecord {
    /// The number to undo it by.
    #[serde(rename = "mark")]
    pub number: i64,
    /// What was said.
    #[serde(flatten)]
    pub mark: Mark,
    /// The title or link that it was said of.
    pub subject: String,
    /// When.
    pub made: Timestamp,
}

/// Analysts' verdicts on single links.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LinkMarks(pub(crate) HashMap<String, Verdict>);

impl LinkMarks {
    /// The verdict that an analyst gave this link, however it is spelt.
    pub fn verdict(&self, url: &str) -> Option<Verdict> {
        if self.0.is_empty() { None } else { self.0.get(&Address::read(url).ok()?.canonical()).copied() }
    }

    /// Puts analysts' verdicts in place of the model's.
    pub fn apply(&self, judgements: &mut [Judgement]) {
        for judgement in judgements {
            if let Some(verdict) = judgement.url.as_deref().and_then(|url| self.verdict(url)) {
                judgement.verdict = verdict;
                judgement.reasons.insert(0, format!("an analyst marked it as {verdict}"));
            }
        }
    }
}

impl Desk {
    /// Records marks, all or none.
    pub fn mark(&self, marks: impl IntoIterator<Item = Mark>) -> Result<Vec<MarkRecord>> {
        self.store.write(|db| marks.into_iter().map(|mark| record(db, mark)).collect())
    }

    /// Takes back a mark, by default the latest, and returns it.
    pub fn undo(&self, number: Option<i64>) -> Result<MarkRecord> {
        self.store.write(|db| {
            let found = select(db, "?1 IS NULL OR id = ?1 ORDER BY id DESC LIMIT 1", [number])?.pop();
            let record = found.ok_or_else(|| Error::NotFound("there is no such mark to undo".into()))?;
            let story: Option<i64> = db.value("SELECT story FROM marks WHERE id = ?", [record.number])?;
            let documents = db.values("SELECT document FROM marked WHERE mark = ?", [record.number])?;
            db.run("DELETE FROM marks WHERE id = ?", [record.number])?;
            take_effect(db, story, &documents)?;
            Ok(record)
        })
    }

    /// The latest marks, the latest first.
    pub fn marks(&self, limit: u32) -> Result<Vec<MarkRecord>> {
        self.store.read(|db| select(db, "1 ORDER BY id DESC LIMIT ?", [limit]))
    }

    /// Analysts' verdicts on links. Stored documents already show them; apply them to fresh results.
    pub fn link_marks(&self) -> Result<LinkMarks> {
        self.store.read(on_links)
    }
}

/// What a mark is about.
#[derive(Default)]
struct Reach {
    subject: String,
    story: Option<i64>,
    documents: Vec<i64>,
    facts: BTreeSet<Fact>,
}

fn record(db: Db, mut mark: Mark) -> Result<MarkRecord> {
    let reach = match &mut mark {
        Mark::Confirmed { id } | Mark::NotSecurity { id } => documents_of(db, *id)?,
        Mark::NotOurs { id } | Mark::Handled { id } | Mark::Duplicate { id, of: None } => story_of(db, *id)?,
        Mark::Duplicate { id, of: Some(of) } => {
            let (duplicate, original) = (story_of(db, *id)?, story_of(db, *of)?);
            if duplicate.story == original.story {
                return Err(Error::Refused(format!("{id} and {of} are already one story")));
            }
            *of = original.story.unwrap_or(*of);
            duplicate
        }
        Mark::Link { url, verdict: Verdict::Phishing | Verdict::Benign } => {
            let address =
                Address::read(url).map_err(|why| Error::Refused(format!("that is no link: {why}")))?;
            *url = address.url().to_owned();
            Reach { subject: address.canonical(), ..Reach::default() }
        }
        Mark::Link { .. } => {
            return Err(Error::Refused("a link's true verdict is phishing or benign".into()));
        }
    };
    let Reach { subject, story, documents, facts } = reach;
    let sql = "INSERT INTO marks (kind, mark, subject, story, facts, made) VALUES (?, ?, ?, ?, ?, ?)";
    let made = now();
    let number = db.insert(sql, (mark.kind(), Json(&mark), &subject, story, Json(facts), made))?;
    for document in &documents {
        db.run("INSERT INTO marked VALUES (?, ?)", (document, number))?;
    }
    take_effect(db, story, &documents)?;
    Ok(MarkRecord { number, mark, subject, made: Timestamp::from_second(made).unwrap_or_default() })
}

fn story_of(db: Db, id: i64) -> Result<Reach> {
    let Some(story) = stories::resolve(db, id)?.map_or(Ok(None), |story| stories::read(db, story))? else {
        document_alone(db, id)?;
        return Err(Error::Refused(format!(
            "document {id} is in no story; mark it as confirmed to give it one"
        )));
    };
    let sql = format!("{FAMILY} SELECT id FROM family CROSS JOIN documents USING (story) WHERE shown");
    let (documents, facts) = (db.values(&sql, [story.id])?, stories::facts(&story.assets, story.exploited));
    Ok(Reach { subject: story.title, story: Some(story.id), documents, facts })
}

/// A story's id stands for all the documents that it has now; any other for that one document.
fn documents_of(db: Db, id: i64) -> Result<Reach> {
    let is_story = stories::resolve(db, id)? == Some(id) && stories::read(db, id)?.is_some();
    if is_story { story_of(db, id) } else { document_alone(db, id) }
}

fn document_alone(db: Db, id: i64) -> Result<Reach> {
    let found = db.row("SELECT title, story FROM documents WHERE id = ?", [id], |row| row.try_into())?;
    let (subject, story) =
        found.ok_or_else(|| Error::NotFound(format!("there is no story or document {id}")))?;
    Ok(Reach { subject, story, documents: vec![id], facts: BTreeSet::new() })
}

/// Works out again what the marks that now stand mean for these documents and their stories.
fn take_effect(db: Db, story: Option<i64>, documents: &[i64]) -> Result<()> {
    let relabel = "UPDATE documents SET label = (
                       SELECT kind = 'confirmed' FROM marked JOIN marks ON marks.id = marked.mark
                       WHERE document = ?1 AND kind IN ('confirmed', 'not_security') ORDER BY marks.id DESC LIMIT 1)
                   WHERE id = ?1";
    let mut touched = BTreeSet::from_iter(story);
    for &document in documents {
        db.run(relabel, [document])?;
        touched.extend(stories::place(db, document, &mut Recent::default())?);
    }
    stories::refresh(db, touched)
}

fn select(db: Db, condition: &str, params: impl rusqlite::Params) -> Result<Vec<MarkRecord>> {
    db.rows(&format!("SELECT id, mark, subject, made FROM marks WHERE {condition}"), params, |row| {
        let (number, Json(mark), subject, Time(made)) = row.try_into()?;
        Ok(MarkRecord { number, mark, subject, made })
    })
}

pub(crate) fn on_story(db: Db, story: i64) -> Result<Vec<MarkRecord>> {
    let condition = "story = ?1 OR id IN (SELECT mark FROM documents JOIN marked ON document = documents.id
                                          WHERE documents.story = ?1) ORDER BY id DESC";
    select(db, condition, [story])
}

pub(crate) fn on_links(db: Db) -> Result<LinkMarks> {
    let verdicts =
        select(db, "kind = 'link' ORDER BY id", [])?.into_iter().filter_map(|record| match record.mark {
            Mark::Link { verdict, .. } => Some((record.subject, verdict)),
            _ => None,
        });
    Ok(LinkMarks(verdicts.collect()))
}

/// The latest mark that closed a story.
pub(crate) struct Closure {
    pub state: State,
    /// What was known of the story then.
    pub known: BTreeSet<Fact>,
    /// The story that it duplicates.
    pub original: Option<i64>,
}

pub(crate) fn closure(db: Db, story: i64) -> Result<Option<Closure>> {
    let sql =
        "SELECT mark, facts FROM marks WHERE story = ? AND +kind IN ('handled', 'not_ours', 'duplicate')
               ORDER BY id DESC LIMIT 1";
    db.row(sql, [story], |row| {
        let (Json(mark), Json(known)) = row.try_into()?;
        let (state, original) = match mark {
            Mark::Duplicate { of, .. } => (State::Duplicate, of),
            Mark::NotOurs { .. } => (State::NotOurs, None),
            _ => (State::Handled, None),
        };
        Ok(Closure { state, known, original })
    })
}
