//! The documents and links that a model can learn from, or that an analyst should look at.

use super::{Db, Json};
use crate::Result;

const TEXT_CHARS: i64 = 2000;
/// Offers for review come from this many of the latest documents.
const LATEST: i64 = 2000;

/// The names of the sources whose documents teach something.
pub(crate) struct Teachers {
    pub trusted: Vec<String>,
    pub security: Vec<String>,
    pub other: Vec<String>,
    pub with_reddit: bool,
}

/// Why a text has its label.
#[derive(Clone, Copy)]
pub(crate) enum Ground {
    Mark(bool),
    NamesAnAsset,
    Source(bool),
    None,
}

/// The start of each text with its ground, and the id of its story or else its own. There are at most `most` on each
/// ground, and twice as many marked and unlabelled ones.
pub(crate) fn texts(db: Db, teachers: &Teachers, most: i64) -> Result<Vec<(String, Ground, i64)>> {
    // Sources take turns, so that 400,000 CVE records do not drown a small feed.
    let sql = "
        WITH labelled AS (
            SELECT documents.id, coalesce(story, documents.id) AS event, source, digest, kept, label,
                CASE WHEN label IS NOT NULL THEN 0
                     WHEN exposure IS NOT NULL AND name IN (SELECT value FROM json_each(?1)) AND NOT private
                          AND coalesce(story, 0) NOT IN (SELECT id FROM stories WHERE state = 'not_ours') THEN 1
                     WHEN name IN (SELECT value FROM json_each(?2)) THEN 2
                     WHEN name IN (SELECT value FROM json_each(?3)) AND exposure IS NULL AND flaw IS NULL THEN 3
                     ELSE 4 END AS origin
            FROM documents JOIN sources ON sources.id = source
            WHERE NOT retracted AND (?4 OR NOT (coalesce(url, '') LIKE 'https://www.reddit.com/%'
                                                OR coalesce(url, '') LIKE 'https://old.reddit.com/%'))),
        turns AS (SELECT *, row_number() OVER (PARTITION BY origin, source, origin = 4 AND kept ORDER BY digest) AS turn
                  FROM labelled),
        places AS (SELECT *, row_number() OVER (PARTITION BY origin ORDER BY turn, digest) AS place
                   FROM turns WHERE turn <= 2 * ?5)
        SELECT substr(text, 1, ?6), origin, label, event FROM places JOIN bodies ON document = id
        WHERE place <= iif(origin IN (0, 4), 2, 1) * ?5 ORDER BY id";
    let Teachers { trusted, security, other, with_reddit } = teachers;
    db.rows(sql, (Json(trusted), Json(security), Json(other), with_reddit, most, TEXT_CHARS), |row| {
        let (text, origin, label, event): (_, u8, Option<bool>, i64) = row.try_into()?;
        let ground = match origin {
            0 => Ground::Mark(label == Some(true)),
            1 => Ground::NamesAnAsset,
            2 | 3 => Ground::Source(origin == 2),
            _ => Ground::None,
        };
        Ok((text, ground, event))
    })
}

/// Indicators, and the links of the latest texts.
pub(crate) fn links(db: Db, most: i64) -> Result<Vec<String>> {
    let sql =
        "SELECT * FROM (SELECT value FROM indicators WHERE host IS NOT NULL ORDER BY document DESC LIMIT ?1)
               UNION SELECT * FROM (SELECT link.value ->> 'url'
                   FROM (SELECT scan FROM documents JOIN bodies ON document = id WHERE kind != 'advisory'
                         ORDER BY first_seen DESC LIMIT 10 * ?1), json_each(scan, '$.links') link
                   WHERE link.key < 5 AND link.value ->> 'url' IS NOT NULL LIMIT 2 * ?1)";
    db.values(sql, [most])
}

/// Unmarked documents, taken in turn from the rejected ones that scored highest, the kept ones that scored lowest,
/// and the rejected ones at random, where confident misses hide. What the filter cannot read scores 0.5, and is left
/// out, since a mark on it teaches nothing. So is what a private source gave, which can never get a story,
/// and a phishing mail, which is kept for what it is and not for its subject.
pub(crate) fn for_review(db: Db) -> Result<Vec<i64>> {
    let sql = "
        WITH latest AS MATERIALIZED (
            SELECT id, kept, security, digest FROM (
                SELECT id, kept, security, digest, exposure FROM documents
                WHERE kind != 'advisory' AND +source IN (SELECT id FROM sources WHERE NOT private)
                  AND (kind != 'mail' OR (SELECT scan ->> '$.mail.verdict' FROM bodies WHERE document = id) IS NOT 'phishing')
                ORDER BY first_seen DESC LIMIT ?1)
            WHERE exposure IS NULL AND security != 0.5 AND NOT EXISTS (SELECT 1 FROM marked WHERE document = id))
        SELECT id FROM (
            SELECT id, 3 * row_number() OVER (ORDER BY security DESC) AS turn FROM latest WHERE NOT kept
            UNION ALL SELECT id, 3 * row_number() OVER (ORDER BY security) + 1 FROM latest WHERE kept AND security < 0.9
            UNION ALL SELECT id, 3 * row_number() OVER (ORDER BY digest) + 2 FROM latest WHERE NOT kept)
        GROUP BY id ORDER BY min(turn)";
    db.values(sql, [LATEST])
}
