//! Stories: what they are derived from, and how they are stored.

use jiff::Timestamp;
use rusqlite::named_params;
use rusqlite::types::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sources::Kind;

use super::{Counter, DAY, Db, Json, Time, Word, now, pack, unpack};
use crate::Result;

/// A record is news for this long, counted back from the desk's latest record.
const RECENT_DAYS: i64 = 30;

/// A prefix for a query: `family` holds the story `:story` and those that duplicate it.
pub(super) const FAMILY: &str = "WITH RECURSIVE family (story) AS (
    SELECT :story UNION SELECT id FROM stories JOIN family ON duplicate_of = family.story)";

/// Whether a document may leave the desk though its source is not shared.
pub(super) const IS_SHARED_BY_DEFAULT: &str =
    "(documents.kind IN ('feed', 'advisory') OR (NOT local AND documents.kind != 'mail'))";

/// Which documents a story is told from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    /// Whether mail and local documents count though their source is not shared.
    pub unshared: bool,
    /// Texts collected before this time do not count.
    pub seen_since: i64,
    /// Whether texts count that the filter rejected, and that are kept because they name an asset.
    pub rejected: bool,
}

impl Scope {
    /// All that the desk's own users see.
    pub const INSIDE: Self = Self { unshared: true, seen_since: 0, rejected: true };
    /// All that may leave the desk.
    pub const SHARED: Self = Self { unshared: false, ..Self::INSIDE };

    /// A condition on `documents` joined with `sources`, which reads the parameter `:scope`.
    pub(super) fn condition() -> String {
        format!(
            "shown AND NOT private AND (:scope ->> 0 OR shared OR {IS_SHARED_BY_DEFAULT})
             AND (documents.kind = 'advisory' OR (first_seen >= :scope ->> 1
                  AND (label IS 1 OR relevant OR :scope ->> 2)))"
        )
    }

    pub(super) fn parameter(self) -> Json<(bool, i64, bool)> {
        Json((self.unshared, self.seen_since, self.rejected))
    }
}

/// A document of a story.
pub(crate) struct Member {
    pub document: i64,
    /// The story that holds it: this one, or a duplicate.
    pub story: i64,
    pub source: String,
    pub kind: Kind,
    pub title: String,
    pub url: Option<String>,
    pub published: Timestamp,
    pub exploited: bool,
    pub severity: Option<f32>,
    pub confirmed: bool,
    pub is_roundup: bool,
    pub names_flaws: bool,
}

/// The documents of a story and of its duplicates, the earliest first.
pub(crate) fn members(db: Db, story: i64, scope: Scope) -> Result<Vec<Member>> {
    select_members(
        db,
        &format!("{FAMILY} SELECT {MEMBER} FROM family CROSS JOIN documents USING (story)"),
        story,
        scope,
    )
}

/// The records of the flaw that this record is about, where they have no story.
pub(crate) fn records_beside(db: Db, record: i64) -> Result<Vec<Member>> {
    let sql = format!(
        "WITH beside (id) AS (SELECT :story UNION SELECT document FROM cves
                              WHERE cve = (SELECT flaw FROM documents WHERE id = :story))
         SELECT {MEMBER} FROM beside CROSS JOIN documents ON documents.id = beside.id AND story IS NULL
                AND kind = 'advisory' AND flaw IS (SELECT flaw FROM documents WHERE id = :story)"
    );
    let records = select_members(db, &sql, record, Scope::INSIDE)?;
    Ok(if records.iter().any(|it| it.document == record) { records } else { Vec::new() })
}

const MEMBER: &str =
    "documents.id, coalesce(documents.story, 0), name, kind, title, url, published, exploited,
    severity, label IS 1, roundup, EXISTS (SELECT 1 FROM cves WHERE document = documents.id AND is_subject)";

fn select_members(db: Db, start: &str, story: i64, scope: Scope) -> Result<Vec<Member>> {
    let sql = format!(
        "{start} JOIN sources ON sources.id = source WHERE {} ORDER BY published, title, documents.id",
        Scope::condition()
    );
    db.rows(&sql, named_params! {":story": story, ":scope": scope.parameter()}, |row| {
        Ok(Member {
            document: row.get(0)?,
            story: row.get(1)?,
            source: row.get(2)?,
            kind: row.get::<_, Word<Kind>>(3)?.0,
            title: row.get(4)?,
            url: row.get(5)?,
            published: row.get::<_, Time>(6)?.0,
            exploited: row.get(7)?,
            severity: row.get(8)?,
            confirmed: row.get(9)?,
            is_roundup: row.get(10)?,
            names_flaws: row.get(11)?,
        })
    })
}

pub(crate) fn is_in_scope(db: Db, document: i64, scope: Scope) -> Result<bool> {
    let sql = format!(
        "SELECT 1 FROM documents JOIN sources ON sources.id = source WHERE documents.id = :id AND {}",
        Scope::condition()
    );
    Ok(db.value::<bool>(&sql, named_params! {":id": document, ":scope": scope.parameter()})?.is_some())
}

/// The start of a document's text.
pub(crate) fn opening(db: Db, document: i64) -> Result<String> {
    Ok(db
        .value("SELECT substr(text, 1, 1000) FROM bodies WHERE document = ?", [document])?
        .unwrap_or_default())
}

/// The flaws of a story and of its duplicates, the main one first.
pub(crate) fn flaws(db: Db, story: i64) -> Result<Vec<String>> {
    let sql = format!(
        "{FAMILY} SELECT flaw FROM family CROSS JOIN story_flaws USING (story) ORDER BY story != :story, story, position"
    );
    db.values(&sql, named_params! {":story": story})
}

/// A story's own flaws.
pub(crate) fn own_flaws(db: Db, story: i64) -> Result<Vec<String>> {
    db.values("SELECT flaw FROM story_flaws WHERE story = ? ORDER BY position", [story])
}

/// The flaws that a document names, those that it is about first.
pub(crate) fn named_flaws(db: Db, document: i64, most: usize) -> Result<Vec<String>> {
    let sql = "SELECT cve FROM cves WHERE document = ? ORDER BY is_subject DESC, cve LIMIT ?";
    db.values(sql, (document, most as i64))
}

/// The flaws that a document is about.
pub(crate) fn subjects(db: Db, document: i64) -> Result<Vec<String>> {
    db.values("SELECT cve FROM cves WHERE document = ? AND is_subject", [document])
}

pub(crate) fn of_flaw(db: Db, flaw: &str) -> Result<Option<i64>> {
    db.value("SELECT story FROM story_flaws WHERE flaw = ?", [flaw])
}

/// What the documents about a flaw say of it. A round-up lends it nothing.
pub(crate) struct FlawReport {
    pub id: String,
    pub exploited: bool,
    /// Whether it is in KEV.
    pub listed: bool,
    pub severity: Option<f32>,
}

/// `None` if no document in `scope` is about the flaw.
pub(crate) fn flaw_report(db: Db, flaw: &str, scope: Scope) -> Result<Option<FlawReport>> {
    let sql = format!(
        "SELECT max(cves.exploited), max(due IS NOT NULL), max(cves.severity)
         FROM cves CROSS JOIN documents ON documents.id = document JOIN sources ON sources.id = source
         WHERE cve = :flaw AND (is_subject OR flaw = :flaw) AND NOT roundup AND {} HAVING count(*) > 0",
        Scope::condition()
    );
    db.row(&sql, named_params! {":flaw": flaw, ":scope": scope.parameter()}, |row| {
        let (exploited, listed, severity) = row.try_into()?;
        Ok(FlawReport { id: flaw.to_owned(), exploited, listed, severity })
    })
}

/// The whole headline of a record about this flaw alone, KEV's if there is one.
pub(crate) fn flaw_title(db: Db, flaw: &str) -> Result<Option<String>> {
    let sql = "SELECT title FROM cves CROSS JOIN documents ON documents.id = document
               JOIN sources ON sources.id = source
               WHERE cve = ?1 AND flaw = ?1 AND kind = 'advisory' AND shown AND NOT private AND title NOT LIKE '%…'
               ORDER BY due IS NULL, title LIMIT 1";
    db.value(sql, [flaw])
}

/// The highest EPSS probability of these flaws.
pub(crate) fn epss(db: Db, flaws: &[String]) -> Result<Option<f32>> {
    db.value("SELECT max(probability) FROM json_each(?) CROSS JOIN epss ON cve = value", [Json(flaws)])
}

/// The date from which a record is news. Dates ahead of the clock were stored under a wrong one.
pub(crate) fn recent_since(db: Db) -> Result<i64> {
    let sql = "SELECT max(published) FROM documents WHERE kind = 'advisory' AND published <= ?";
    Ok(db.value(sql, [now()])?.unwrap_or(0) - RECENT_DAYS * DAY)
}

/// Stories that were open for being recent, and are dated before `date`.
pub(crate) fn faded(db: Db, date: i64) -> Result<Vec<i64>> {
    db.values("SELECT id FROM stories WHERE fades AND news < ?", [date])
}

/// The story that has this id, or holds the document with this id.
pub(crate) fn holding(db: Db, id: i64) -> Result<Option<i64>> {
    let sql = "SELECT coalesce((SELECT id FROM stories WHERE id = ?1), (SELECT story FROM documents WHERE id = ?1))";
    db.value(sql, [id])
}

/// A story, then the one that it duplicates, and so on.
pub(crate) fn originals(db: Db, story: i64) -> Result<Vec<i64>> {
    let sql = "WITH RECURSIVE chain (id, original) AS (
                   SELECT id, duplicate_of FROM stories WHERE id = ?
                   UNION SELECT stories.id, duplicate_of FROM stories JOIN chain ON stories.id = original)
               SELECT id FROM chain";
    db.values(sql, [story])
}

/// The stories that a mark says are duplicates of another.
pub(crate) fn marked_as_duplicates(db: Db) -> Result<Vec<i64>> {
    db.values("SELECT DISTINCT story FROM marks WHERE kind = 'duplicate' AND mark ->> 'of' IS NOT NULL", [])
}

pub(crate) fn duplicate_of(db: Db, story: i64) -> Result<Option<i64>> {
    db.value("SELECT duplicate_of FROM stories WHERE id = ?", [story])
}

/// A mark that closes a story.
pub(crate) struct Closure<State, Facts> {
    pub state: State,
    /// What was known of the story then.
    pub known: Facts,
    /// The owner whose assets it covers, if not everyone's.
    pub owner: Option<String>,
    /// The id that it names as the original.
    pub original: Option<i64>,
}

/// The closing marks of a story and of those that have merged into it, the latest first. A mark that calls it a
/// duplicate, and names no original, lapses once it has merged with documents that the analyst meant to keep.
pub(crate) fn closures<State, Facts>(db: Db, story: i64) -> Result<Vec<Closure<State, Facts>>>
where
    State: DeserializeOwned,
    Facts: DeserializeOwned,
{
    let sql = "SELECT kind, facts, owner, mark ->> 'of' FROM marks
               WHERE story IN (SELECT ?1 UNION SELECT id FROM documents WHERE story = ?1)
                 AND +kind IN ('handled', 'not_ours', 'duplicate') AND NOT expired
                 AND (kind != 'duplicate' OR mark ->> 'of' IS NOT NULL OR NOT EXISTS (
                      SELECT 1 FROM documents WHERE story = ?1 AND first_seen < made
                      AND NOT EXISTS (SELECT 1 FROM marked WHERE document = documents.id AND marked.mark = marks.id)))
               ORDER BY id DESC";
    db.rows(sql, [story], |row| {
        let (Word(state), Json(known), owner, original) = row.try_into()?;
        Ok(Closure { state, known, owner, original })
    })
}

/// What of a story is no longer news.
#[derive(Default)]
pub(crate) struct Announced<Facts> {
    pub facts: Facts,
    /// The number of its last real change; 0 if it was never open.
    pub change: i64,
    pub changed: i64,
}

pub(crate) fn announced<Facts: DeserializeOwned>(db: Db, story: i64) -> Result<Option<Announced<Facts>>> {
    db.row("SELECT announced, change, changed FROM stories WHERE id = ?", [story], |row| {
        let (Json(facts), change, changed) = row.try_into()?;
        Ok(Announced { facts, change, changed })
    })
}

/// Creates the story if it is new.
pub(crate) fn set_announced(db: Db, story: i64, announced: &Announced<impl Serialize>) -> Result<()> {
    let sql = "INSERT INTO stories (id, announced, change, changed) VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT DO UPDATE SET announced = ?2, change = ?3, changed = ?4";
    db.run(sql, (story, Json(&announced.facts), announced.change, announced.changed)).map(drop)
}

pub(crate) fn next_change(db: Db) -> Result<i64> {
    let change = db.counter(Counter::StoryChange)? + 1;
    db.set_counter(Counter::StoryChange, change)?;
    Ok(change)
}

/// The derived columns of a story.
pub(crate) struct Derived<'a, State, Card> {
    pub id: i64,
    pub state: State,
    pub tier: i64,
    pub rank: i64,
    pub updated: i64,
    pub news: i64,
    pub fades: bool,
    pub duplicate_of: Option<i64>,
    pub card: &'a Card,
    /// Each exposed asset, and whether it is known to be affected.
    pub assets: Vec<(i64, bool)>,
    /// What it is found by beside its documents.
    pub names: String,
}

pub(crate) fn save(db: Db, story: Derived<impl Serialize, impl Serialize>) -> Result<()> {
    let Derived { id, state, tier, rank, updated, news, fades, duplicate_of, card, assets, names } = story;
    let state = Word(state);
    let sql = "UPDATE stories SET (state, tier, rank, updated, news, fades, duplicate_of, card) = (?, ?, ?, ?, ?, ?, ?, ?)
               WHERE id = ?";
    db.run(sql, (&state, tier, rank, updated, news, fades, duplicate_of, pack(card)?, id))?;
    db.run("DELETE FROM story_assets WHERE story = ?", [id])?;
    let sql = "INSERT OR IGNORE INTO story_assets SELECT value ->> 0, ?1, value ->> 1, ?2 = 'open' FROM json_each(?3)";
    db.run(sql, (id, &state, Json(assets)))?;
    let indexed: Option<String> = db.value("SELECT names FROM story_words WHERE rowid = ?", [id])?;
    if indexed.unwrap_or_default() != names {
        db.run("INSERT OR REPLACE INTO story_words (rowid, names) VALUES (?, ?)", (id, names))?;
    }
    Ok(())
}

pub(crate) fn delete(db: Db, story: i64) -> Result<()> {
    db.run("DELETE FROM stories WHERE id = ?", [story]).map(drop)
}

/// A card repeats most of an answer for each asset, so it is compressed. Earlier formats kept it as text.
pub(crate) fn card<Card: DeserializeOwned>(db: Db, story: i64) -> Result<Option<Card>> {
    match db.value("SELECT card FROM stories WHERE id = ?", [story])? {
        Some(Value::Blob(packed)) => Ok(Some(unpack(&packed)?)),
        Some(Value::Text(json)) => Ok(Some(serde_json::from_str(&json).map_err(std::io::Error::from)?)),
        _ => Ok(None),
    }
}

/// Open stories in each tier, the lowest first.
pub(crate) fn open_counts(db: Db) -> Result<[i64; 4]> {
    Ok(db.values("SELECT stories FROM story_counts ORDER BY tier", [])?.try_into().unwrap_or_default())
}
