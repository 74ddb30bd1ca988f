//! Derives a story from its documents and marks. Nothing else writes a story's state, so an undone mark, an
//! edited document and a changed inventory all take the same path.

use std::collections::BTreeSet;

use analyzer::{Priority, Status};
use jiff::Timestamp;
use rusqlite::named_params;
use sources::Kind;
use uuid::Uuid;

use super::facts::{facts, news};
use super::{FAMILY, Fact, LIKELY_EXPLOITED, State, Story, Tier};
use crate::Result;
use crate::affected::{self, Testimony};
use crate::decisions::{self, Closure};
use crate::documents::excerpt;
use crate::store::{DAY, Db, Json, Time, Word};

const SUMMARY_CHARS: usize = 280;

struct Member {
    testimony: Testimony,
    kind: Kind,
    published: Timestamp,
    exploited: bool,
    severity: Option<f32>,
    confirmed: bool,
    has_whole_headline: bool,
    digest: Vec<u8>,
}

/// Brings `stories` up to date, and then those that depend on them.
pub(crate) fn refresh(db: Db, stories: impl IntoIterator<Item = i64>) -> Result<()> {
    let mut round: BTreeSet<i64> = stories.into_iter().collect();
    while !round.is_empty() {
        let mut dependents = BTreeSet::new();
        for story in round {
            refresh_one(db, story, &mut dependents)?;
        }
        round = dependents;
    }
    Ok(())
}

fn refresh_one(db: Db, id: i64, dependents: &mut BTreeSet<i64>) -> Result<()> {
    let sql = "SELECT flaw, duplicate_of, card, alerted FROM stories WHERE id = ?";
    type Stored = (Option<String>, Option<i64>, Option<Json<Story>>, Json<BTreeSet<Fact>>);
    let stored: Option<Stored> = db.row(sql, [id], |row| row.try_into())?;
    let Some((flaw, was_duplicate_of, before, Json(alerted))) = stored else { return Ok(()) };
    let before = before.map(|card| card.0);
    let closure = decisions::closure(db, id)?;
    let duplicate_of = closure.as_ref().and_then(|closure| closure.original);
    dependents.extend(was_duplicate_of.into_iter().chain(duplicate_of));
    db.run("DELETE FROM exposures WHERE story = ?", [id])?;

    let members = members(db, id)?;
    let story = describe(db, id, flaw.clone(), &members, closure, before.as_ref())?;
    let exploited = |story: &Option<Story>| story.as_ref().is_some_and(|story| story.exploited);
    if let Some(flaw) = flaw.filter(|_| exploited(&story) != exploited(&before)) {
        let round_ups = "SELECT DISTINCT story FROM cves JOIN documents ON documents.id = document
                         JOIN stories ON stories.id = story WHERE cve = ? AND stories.flaw IS NULL";
        dependents.extend(db.values::<i64>(round_ups, [flaw])?);
    }
    let Some(story) = story else {
        db.run(
            "UPDATE stories SET state = 'empty', exploited = 0, card = NULL, duplicate_of = ? WHERE id = ?",
            (duplicate_of, id),
        )?;
        let unused =
            "DELETE FROM stories WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM documents WHERE story = ?1)
                      AND NOT EXISTS (SELECT 1 FROM marks WHERE story = ?1)
                      AND NOT EXISTS (SELECT 1 FROM stories WHERE duplicate_of = ?1)";
        return db.run(unused, [id]).map(drop);
    };

    // MISP takes an update only if its time has grown.
    let save =
        "UPDATE stories SET state = :state, tier = :tier, rank = :rank, updated = :updated, news = :news,
                    exploited = :exploited, duplicate_of = :original, card = :card, edition = :edition,
                    revised = iif(edition IS :edition, revised, max(unixepoch(), revised + 1))
                WHERE id = :id";
    let values = named_params! {
        ":state": Word(story.state), ":tier": story.tier as i64, ":rank": rank(&story, &members),
        ":updated": story.updated.as_second(), ":news": members.iter().map(|it| it.published.as_second()).max(),
        ":exploited": story.exploited, ":original": duplicate_of, ":card": Json(&story),
        ":edition": edition(&story, &members), ":id": id,
    };
    db.run(save, values)?;
    if story.state == State::Open && story.tier > Tier::Other {
        for answer in story.assets.iter().filter(|answer| answer.finding.status != Status::NotAffected) {
            let affected = answer.finding.status == Status::Affected;
            db.run("INSERT INTO exposures VALUES (?, ?, ?)", (answer.asset_id, id, affected))?;
        }
        let facts = facts(&story.assets, story.exploited);
        if !facts.is_subset(&alerted) {
            db.run("UPDATE stories SET alerted = ? WHERE id = ?", (Json(&facts | &alerted), id))?;
            db.run("INSERT OR REPLACE INTO outbox (story) VALUES (?)", [id])?;
        }
    }
    Ok(())
}

/// Changes with the documents and their confirmation, and never with the inventory or a closing mark.
fn edition(story: &Story, members: &[Member]) -> [u8; 16] {
    let parts =
        members.iter().flat_map(|member| member.digest.iter().copied().chain([member.confirmed.into()]));
    Uuid::new_v5(&Uuid::nil(), &parts.chain([story.exploited.into()]).collect::<Vec<u8>>()).into_bytes()
}

fn members(db: Db, story: i64) -> Result<Vec<Member>> {
    let sql = format!(
        "{FAMILY} SELECT documents.id, name, findings, kind, published, exploited, severity, label IS 1,
                title NOT LIKE '%…', digest
         FROM family CROSS JOIN documents USING (story) JOIN sources ON sources.id = source
         WHERE shown ORDER BY kind != 'advisory', documents.id"
    );
    db.rows(&sql, [story], |row| {
        Ok(Member {
            testimony: Testimony::from_row(row)?,
            kind: row.get::<_, Word<Kind>>(3)?.0,
            published: row.get::<_, Time>(4)?.0,
            exploited: row.get(5)?,
            severity: row.get(6)?,
            confirmed: row.get(7)?,
            has_whole_headline: row.get(8)?,
            digest: row.get(9)?,
        })
    })
}

/// `None` for a story with no document left to show.
fn describe(
    db: Db,
    id: i64,
    flaw: Option<String>,
    members: &[Member],
    closure: Option<Closure>,
    before: Option<&Story>,
) -> Result<Option<Story>> {
    // An article has a better headline than a record, and a record is more to be trusted than a post.
    let lead = members.iter().min_by_key(|member| match member.kind {
        Kind::Post => 3,
        Kind::Advisory if member.has_whole_headline => 1,
        Kind::Advisory => 2,
        _ => 0,
    });
    let Some(lead) = lead else { return Ok(None) };
    let sql =
        "SELECT title, url, substr(text, 1, 1000) FROM documents JOIN bodies ON document = id WHERE id = ?";
    let (title, url, text): (String, Option<String>, String) =
        db.row(sql, [lead.testimony.document], |row| row.try_into())?.unwrap_or_default();

    let (cves, listed) = cves(db, id, flaw.as_deref())?;
    let exploited = listed || members.iter().any(|member| member.exploited);
    let severity = members.iter().filter_map(|member| member.severity).reduce(f32::max);
    let assets = affected::answers(members.iter().map(|member| &member.testimony));
    let (state, returned) = standing(closure, &facts(&assets, exploited));

    let now = Timestamp::now();
    let dates = || members.iter().map(|member| member.published);
    let returned_at = before
        .filter(|_| !returned.is_empty())
        .map(|before| if before.returned == returned { before.updated } else { now });
    Ok(Some(Story {
        id,
        tier: Tier::of(&assets, exploited),
        state,
        summary: summary(&title, &text),
        title,
        url: url.as_deref().and_then(web_address),
        epss: db.value("SELECT probability FROM epss WHERE cve = ?", [&flaw])?,
        flaw,
        cves,
        exploited,
        severity,
        priority: Priority::new(assets.iter().map(|answer| answer.finding.status), exploited, severity),
        assets,
        returned,
        confirmed: members.iter().any(|member| member.confirmed),
        sources: Vec::from_iter(
            members.iter().map(|member| member.testimony.source.clone()).collect::<BTreeSet<_>>(),
        ),
        documents: members.len(),
        published: dates().min().unwrap_or(now),
        updated: dates().chain(returned_at).max().unwrap_or(now),
        modified: now,
    }))
}

/// The story's CVEs, and whether the story of one of them knows it to be exploited.
fn cves(db: Db, story: i64, flaw: Option<&str>) -> Result<(Vec<String>, bool)> {
    if let Some(flaw) = flaw {
        return Ok((analyzer::cve_ids(flaw), false));
    }
    let sql = "SELECT DISTINCT cve, coalesce(stories.exploited, 0) FROM documents JOIN cves ON document = documents.id
               LEFT JOIN stories ON stories.flaw = cve WHERE story = ? AND shown ORDER BY 2 DESC, 1 LIMIT 100";
    let found: Vec<(String, bool)> = db.rows(sql, [story], |row| row.try_into())?;
    let listed = found.iter().any(|(_, exploited)| *exploited);
    Ok((found.into_iter().map(|(cve, _)| cve).collect(), listed))
}

/// The state that the latest closing mark leaves, and the changes that overrule it.
fn standing(closure: Option<Closure>, facts: &BTreeSet<Fact>) -> (State, Vec<Fact>) {
    let Some(Closure { state, known, original }) = closure else { return (State::Open, Vec::new()) };
    let mut changes = news(facts, &known);
    // What changes in a duplicate shows in its original; and exploitation does not make a flaw ours.
    changes.retain(|fact| original.is_none() && (state != State::NotOurs || fact.is_exposure()));
    (if changes.is_empty() { state } else { State::Open }, changes)
}

/// The order within a tier: the time of the latest news, moved by some days for each thing that matters.
/// Since every story ages alike, this never has to be worked out again as time passes.
fn rank(story: &Story, members: &[Member]) -> i64 {
    let bare_record = members.iter().all(|member| member.kind == Kind::Advisory);
    let bare_posts = members.iter().all(|member| member.kind == Kind::Post);
    let days = f32::from(story.exploited) * 4.0
        + f32::from(story.epss.is_some_and(|epss| epss >= LIKELY_EXPLOITED))
        + (story.severity.unwrap_or(5.0) - 5.0) * 0.2
        + (story.sources.len() - 1).min(4) as f32 * 0.5
        // Each day brings over a hundred records and posts, which would bury the news.
        - if story.tier == Tier::Other && (bare_record || bare_posts) { 2.5 } else { 0.0 };
    // A flaw of ours is not cured by growing old, so there a day of merit outweighs a month of age.
    let weight = if story.tier == Tier::Other { 1.0 } else { 30.0 };
    story.updated.as_second() + (days * weight * DAY as f32) as i64
}

fn summary(title: &str, text: &str) -> String {
    let text = excerpt(text, usize::MAX);
    let rest = text.strip_prefix(title).filter(|rest| rest.is_empty() || rest.starts_with(' '));
    excerpt(rest.unwrap_or(&text), SUMMARY_CHARS)
}

/// The address if it is safe to link to. A feed can give any string, such as `javascript:…`.
pub fn web_address(address: &str) -> Option<String> {
    let mut url = url::Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.set_username("").and(url.set_password(None)).ok()?;
    Some(url.into())
}
