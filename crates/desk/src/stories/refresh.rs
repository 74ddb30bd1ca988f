//! Derives a story from its documents, the assets and the marks. Nothing else writes a story's state, so an undone
//! mark, an edited document and a changed inventory all take the same path.

use std::collections::BTreeSet;

use analyzer::{Event, Priority, Status};
use jiff::Timestamp;
use sources::Kind;

use super::announce::announce;
use super::describe::{Description, describe, reports_exploitation};
use super::facts::{exposed, facts, is_ours};
use super::standing::{Closure, standing};
use super::{State, Story};
use crate::store::stories::{self, Derived, Scope};
use crate::store::{DAY, Db, watches};
use crate::{AssetAnswer, Result, Tier, exposures, revision};

/// The EPSS probability from which a flaw ranks higher.
pub(crate) const LIKELY_EXPLOITED: f32 = 0.1;

/// Brings `stale` stories up to date, and then those that they are merged into.
pub(crate) fn refresh(db: Db, stale: impl IntoIterator<Item = i64>) -> Result<()> {
    let mut stale: BTreeSet<i64> = stale.into_iter().collect();
    if stale.is_empty() {
        return Ok(());
    }
    // The original of a duplicate may have ended, or have merged with another story.
    for marked in stories::marked_as_duplicates(db)? {
        if let Some(story) = stories::holding(db, marked)?
            && original(db, story, &stories::closures(db, story)?)? != stories::duplicate_of(db, story)?
        {
            stale.insert(story);
        }
    }
    let recent = stories::recent_since(db)?;
    while !stale.is_empty() {
        let mut originals = BTreeSet::new();
        for story in stale {
            originals.extend(stories::duplicate_of(db, story)?);
            refresh_one(db, story, recent)?;
            originals.extend(stories::duplicate_of(db, story)?);
        }
        stale = originals;
    }
    Ok(())
}

/// The story that the latest mark merges this one into, unless that would close a circle.
fn original(db: Db, story: i64, closures: &[Closure]) -> Result<Option<i64>> {
    let Some(named) = closures.first().and_then(|latest| latest.original) else { return Ok(None) };
    let Some(original) = stories::holding(db, named)? else { return Ok(None) };
    Ok((!stories::originals(db, original)?.contains(&story)).then_some(original))
}

fn refresh_one(db: Db, id: i64, recent: i64) -> Result<()> {
    let Some(mut description) = describe(db, id, Scope::INSIDE)? else { return Ok(()) };
    assess(db, &mut description)?;
    let mut closures: Vec<Closure> = stories::closures(db, id)?;
    let duplicate_of = original(db, id, &closures)?;
    closures.retain(|closure| closure.original.is_none());

    let before: Option<Story> = stories::card(db, id)?;
    let news = description.story.updated.as_second();
    let fades = closures.is_empty() && is_news_only_while_recent(&description);
    let (state, returned) = match duplicate_of {
        Some(_) => (State::Duplicate, Vec::new()),
        None if fades && news < recent => (State::Routine, Vec::new()),
        None => standing(&description.story, &closures),
    };
    let story = &mut description.story;
    (story.state, story.returned, story.modified) = (state, returned, Timestamp::now());
    if !story.returned.is_empty() {
        let earlier_return = before.as_ref().filter(|before| before.returned == story.returned);
        story.updated = story.updated.max(earlier_return.map_or(story.modified, |before| before.updated));
    }
    story.watches = watches::of_story(db, id)?;
    description.story.revision = revision(&description);

    let story = &description.story;
    let asset_names: BTreeSet<String> = story.assets.iter().map(AssetAnswer::asset_name).collect();
    let flaws = description.flaws.iter().map(|flaw| flaw.id.clone());
    let derived = Derived {
        id,
        state,
        tier: story.tier as i64,
        rank: rank(&description),
        updated: story.updated.as_second(),
        news,
        fades: fades && state == State::Open,
        duplicate_of,
        card: story,
        assets: exposed(story).map(|answer| (answer.asset_id, is_ours(answer))).collect(),
        names: flaws.chain(asset_names).collect::<Vec<_>>().join("\n"),
    };
    stories::save(db, derived)?;
    if state == State::Open { announce(db, story, before.map(|before| before.tier)) } else { Ok(()) }
}

/// Gives a story its assets, tier and priority.
pub(super) fn assess(db: Db, description: &mut Description) -> Result<()> {
    let documents: Vec<i64> = description.members.iter().map(|member| member.document).collect();
    let flaws: Vec<String> = description.flaws.iter().map(|flaw| flaw.id.clone()).collect();
    description.story.assets = exposures::answers(db, &documents, &flaws)?;

    let story = &description.story;
    let tier = match exposed(story).map(is_ours).max() {
        None => Tier::Other,
        Some(true) if is_exploited_and_ours(db, description)? => Tier::Exploited,
        Some(true) => Tier::Ours,
        Some(false) => Tier::PossiblyOurs,
    };
    let status = |answer| if is_ours(answer) { Status::Affected } else { answer.finding.status };
    let is_urgent = story.exploited && tier != Tier::Ours;
    let priority = Priority::new(story.assets.iter().map(status), is_urgent, story.severity);
    (description.story.tier, description.story.priority) = (tier, priority);
    Ok(())
}

/// Whether the very flaw that affects an asset is exploited.
fn is_exploited_and_ours(db: Db, description: &Description) -> Result<bool> {
    let Description { story, flaws, .. } = description;
    let is_hit = |answers: &[AssetAnswer]| {
        answers.iter().any(|it| it.finding.status == Status::Affected && it.event == Event::Vulnerability)
    };
    if !story.exploited || flaws.len() <= 1 {
        return Ok(story.exploited && is_hit(&story.assets));
    }
    let exploited: Vec<String> =
        flaws.iter().filter(|flaw| flaw.exploited).map(|flaw| flaw.id.clone()).collect();
    let reporting = description.members.iter().filter(|member| reports_exploitation(member));
    let reporting: Vec<i64> = reporting.map(|member| member.document).collect();
    Ok(is_hit(&exposures::answers(db, &reporting, &exploited)?))
}

/// Records alone make news for a while, and then they are work for the plan. A malicious release has no fix to plan.
fn is_news_only_while_recent(description: &Description) -> bool {
    let story = &description.story;
    let is_malicious = exposed(story).any(|answer| answer.event == Event::MaliciousRelease);
    description.has_only(Kind::Advisory) && !story.confirmed && !is_malicious
}

fn revision(Description { story, members, .. }: &Description) -> String {
    let merged: BTreeSet<i64> = members.iter().map(|member| member.story).collect();
    revision::of(&(story.id, story.state, story.confirmed, facts(story), merged))
}

/// The order within a tier: the time of the latest news, moved by some days for each thing that matters.
/// Since every story ages alike, this never has to be worked out again as time passes.
fn rank(description: &Description) -> i64 {
    let story = &description.story;
    let is_minor = story.roundup || description.has_only(Kind::Advisory) || description.has_only(Kind::Post);
    let days = f32::from(story.exploited) * 4.0
        + f32::from(story.epss.is_some_and(|epss| epss >= LIKELY_EXPLOITED))
        + (story.severity.unwrap_or(5.0) - 5.0) * 0.2
        + (story.sources.len() - 1).min(4) as f32 * 0.5
        // These are many, and would bury the news.
        - if story.tier == Tier::Other && is_minor { 2.5 } else { 0.0 };
    // A flaw of ours is not cured by growing old, so there a day of merit outweighs a month of age.
    let weight = if story.tier == Tier::Other { 1.0 } else { 30.0 };
    story.updated.as_second() + (days * weight * DAY as f32) as i64
}
