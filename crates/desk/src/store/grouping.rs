//! What grouping reads and writes: the queue, the likeness of texts, and each document's story.

use super::{Db, Json};
use crate::Result;

/// A text's title and first lines are all that is compared.
const LEAD_CHARS: i64 = 700;
const IS_COMPARED: &str = "kind != 'advisory' AND (kept OR label IS 1) AND NOT roundup
                           AND source IN (SELECT id FROM sources WHERE NOT private)";

/// A record is worth a story by itself if its flaw is exploited, it is critical or a malicious release and
/// reaches an asset, or somebody has marked it.
const IS_NOTABLE: &str =
    "(exploited OR (exposure = 2 AND severity >= 9 AND NOT history) OR (exposure > 0 AND incident)
    OR EXISTS (SELECT 1 FROM marked WHERE document = documents.id))";

pub(crate) fn enqueue(db: Db, documents: &[i64]) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO ungrouped SELECT documents.id FROM json_each(?) AS given
               CROSS JOIN documents ON documents.id = given.value";
    db.run(sql, [Json(documents)]).map(drop)
}

/// Queues those of `documents` that have no story.
pub(crate) fn enqueue_storyless(db: Db, documents: &[i64]) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO ungrouped SELECT documents.id FROM json_each(?) AS given
               CROSS JOIN documents ON documents.id = given.value WHERE story IS NULL";
    db.run(sql, [Json(documents)]).map(drop)
}

pub(crate) fn dequeue(db: Db, documents: &[i64]) -> Result<()> {
    db.run("DELETE FROM ungrouped WHERE document IN (SELECT value FROM json_each(?))", [Json(documents)])
        .map(drop)
}

pub(crate) fn queued(db: Db, most: i64) -> Result<Vec<i64>> {
    db.values("SELECT document FROM ungrouped ORDER BY document LIMIT ?", [most])
}

/// The queued texts that have not been compared as they now are, each with its date, the earliest first.
pub(crate) fn queued_texts(db: Db) -> Result<Vec<(i64, i64)>> {
    let sql = format!(
        "SELECT id, published FROM ungrouped CROSS JOIN documents ON id = document WHERE {IS_COMPARED}
           AND digest IS NOT (SELECT digest FROM compared WHERE compared.document = id) ORDER BY published"
    );
    db.rows(&sql, [], |row| row.try_into())
}

/// Up to `most` compared texts before `date`, the earliest first. The order depends on their content alone.
pub(crate) fn texts_before(db: Db, date: i64, most: usize) -> Result<Vec<i64>> {
    let sql = format!(
        "SELECT id FROM documents INDEXED BY texts_by_date WHERE published < ? AND {IS_COMPARED}
         ORDER BY published DESC, title DESC, url DESC, id DESC LIMIT ?"
    );
    let mut texts = db.values(&sql, (date, most as i64))?;
    texts.reverse();
    Ok(texts)
}

/// The compared texts from `date` on, in the same order.
pub(crate) fn texts_from(db: Db, date: i64, skipped: usize, most: usize) -> Result<Vec<i64>> {
    let sql = format!(
        "SELECT id FROM documents INDEXED BY texts_by_date WHERE published >= ? AND {IS_COMPARED}
         ORDER BY published, title, url, id LIMIT ? OFFSET ?"
    );
    db.values(&sql, (date, most as i64, skipped as i64))
}

/// The start of a text.
pub(crate) struct Lead {
    pub document: i64,
    pub source: i64,
    pub is_post: bool,
    pub published: i64,
    pub url: Option<String>,
    pub title: String,
    pub text: String,
}

pub(crate) fn leads(db: Db, documents: &[i64]) -> Result<Vec<Lead>> {
    let sql = "SELECT source, kind = 'post', published, url, title, substr(text, 1, ?2)
               FROM documents JOIN bodies ON document = id WHERE id = ?1";
    let lead = |&document: &i64| {
        db.row(sql, (document, LEAD_CHARS), |row| {
            let (source, is_post, published, url, title, text) = row.try_into()?;
            Ok(Lead { document, source, is_post, published, url, title, text })
        })
        .transpose()
    };
    documents.iter().filter_map(lead).collect()
}

/// The earlier texts that one is like, each with the likeness in percent, by id.
pub(crate) fn earlier_similar(db: Db, document: i64) -> Result<Vec<(i64, u32)>> {
    let sql = "SELECT earlier, percent FROM similar WHERE document = ? ORDER BY earlier";
    db.rows(sql, [document], |row| row.try_into())
}

/// Texts on either side that are at least so alike.
pub(crate) fn similar(db: Db, document: i64, percent: u32) -> Result<Vec<i64>> {
    let sql = "SELECT earlier FROM similar WHERE document = ?1 AND percent >= ?2
               UNION ALL SELECT document FROM similar WHERE earlier = ?1 AND percent >= ?2";
    db.values(sql, (document, percent))
}

pub(crate) fn set_compared(db: Db, document: i64) -> Result<()> {
    db.run("INSERT OR REPLACE INTO compared SELECT id, digest FROM documents WHERE id = ?", [document])
        .map(drop)
}

/// Passes over a text that has been deleted meanwhile.
pub(crate) fn replace_similar(db: Db, document: i64, earlier: &[(i64, u32)]) -> Result<()> {
    db.run("DELETE FROM similar WHERE document = ?", [document])?;
    let sql = "INSERT INTO similar SELECT ?1, ?2, ?3 WHERE (SELECT count(*) FROM documents WHERE id IN (?1, ?2)) = 2";
    earlier.iter().try_for_each(|(other, percent)| db.run(sql, (document, other, percent)).map(drop))
}

/// Those of `documents` that have a story or could get one. Most records have neither.
pub(crate) fn worth_grouping(db: Db, documents: &[i64]) -> Result<Vec<i64>> {
    let sql = format!(
        "SELECT documents.id FROM json_each(?) AS given CROSS JOIN documents ON documents.id = given.value
         WHERE story IS NOT NULL OR (shown AND (kind != 'advisory' OR {IS_NOTABLE}
               OR EXISTS (SELECT 1 FROM story_flaws WHERE story_flaws.flaw = documents.flaw)))"
    );
    db.values(&sql, [Json(documents)])
}

/// The stories of all flaws that `documents` name.
pub(crate) fn stories_of_named_flaws(db: Db, documents: &[i64]) -> Result<Vec<i64>> {
    let sql = "SELECT DISTINCT story FROM json_each(?) AS given CROSS JOIN cves ON document = given.value
               CROSS JOIN story_flaws ON flaw = cve";
    db.values(sql, [Json(documents)])
}

/// What decides a document's story.
pub(crate) struct Candidate {
    pub id: i64,
    /// Its present story.
    pub story: Option<i64>,
    /// Whether it is shown, and from a source that is not private.
    pub is_shown: bool,
    pub is_record: bool,
    pub is_notable: bool,
    pub is_roundup: bool,
    pub published: i64,
    pub title: String,
    /// The flaw that it is mainly about.
    pub main_flaw: Option<String>,
    /// All that it is about.
    pub flaws: Vec<String>,
}

pub(crate) fn candidate(db: Db, id: i64) -> Result<Option<Candidate>> {
    let sql = format!(
        "SELECT story, shown AND NOT private, kind = 'advisory', {IS_NOTABLE} IS 1, roundup, published, title, flaw,
                (SELECT json_group_array(cve) FROM cves WHERE document = documents.id AND is_subject AND NOT roundup)
         FROM documents JOIN sources ON sources.id = source WHERE documents.id = ?"
    );
    db.row(&sql, [id], |row| {
        let (story, is_shown, is_record, is_notable, is_roundup, published, title, main_flaw, Json(flaws)) =
            row.try_into()?;
        Ok(Candidate {
            id,
            story,
            is_shown,
            is_record,
            is_notable,
            is_roundup,
            published,
            title,
            main_flaw,
            flaws,
        })
    })
}

/// The documents that are about a flaw, round-ups aside.
pub(crate) fn about_flaw(db: Db, flaw: &str) -> Result<Vec<i64>> {
    let sql = "SELECT id FROM cves CROSS JOIN documents ON id = document
               WHERE cve = ?1 AND (is_subject OR flaw = ?1) AND shown AND NOT roundup";
    db.values(sql, [flaw])
}

/// A story's own documents, without its duplicates'.
pub(crate) fn of_story(db: Db, story: i64) -> Result<Vec<i64>> {
    db.values("SELECT id FROM documents WHERE story = ?", [story])
}

pub(crate) fn set_story(db: Db, document: i64, story: Option<i64>) -> Result<()> {
    db.run("UPDATE documents SET story = ? WHERE id = ?", (story, document)).map(drop)
}

/// Takes the flaws from any story that had them.
pub(crate) fn set_flaws(db: Db, story: i64, flaws: &[String]) -> Result<()> {
    db.run("DELETE FROM story_flaws WHERE story = ?", [story])?;
    let sql = "INSERT OR REPLACE INTO story_flaws SELECT value, ?, key FROM json_each(?)";
    db.run(sql, (story, Json(flaws))).map(drop)
}
