//! What a decision is about, and whether that is still what its author saw.

use links::{Address, Verdict};
use serde_json::{Value, json};

use super::Decision;
use crate::exposures::asset_name;
use crate::mark::assignee;
use crate::plan::Risk;
use crate::store::marks::{self, Scope};
use crate::store::{self, Db};
use crate::stories::exposed;
use crate::text::{filled, first_few, owner_key};
use crate::{AssetAnswer, Desk, Error, Mark, MarkRecord, Result, Story, inventory, revision, stories};

#[derive(Default)]
pub(super) struct Subject {
    pub title: String,
    pub scope: Scope,
    /// What is known of it now, against which later changes are measured.
    pub facts: Value,
    /// The flaws that leave assets' work.
    pub dismissals: Vec<(i64, String)>,
}

impl Desk {
    /// Also puts the ids, names and links of the decision in their standard form.
    pub(super) fn subject(&self, db: Db, decision: &mut Decision) -> Result<Subject> {
        let seen = decision.seen.as_deref();
        match &mut decision.mark {
            Mark::Confirmed { id } | Mark::NotSecurity { id } => {
                let is_story = stories::resolve(db, *id)? == Some(*id) && stories::read(db, *id)?.is_some();
                match is_story && !decision.only_document {
                    true => of_story(db, &story(db, *id, seen)?),
                    false => of_document(db, *id, seen),
                }
            }
            Mark::Handled { id } => {
                let story = story(db, *id, seen)?;
                decision.owner =
                    owner_covered(db, &story, decision.owner.take(), decision.author.as_deref())?;
                of_story(db, &story)
            }
            Mark::NotOurs { id } => {
                let story = story(db, *id, seen)?;
                check_is_theirs(db, &story, decision.author.as_deref())?;
                let subject = of_story(db, &story)?;
                Ok(Subject { dismissals: exposures_of(&story, &subject.scope.documents), ..subject })
            }
            Mark::Duplicate { id, of } => {
                let duplicate = story(db, *id, seen)?;
                if let Some(of) = of {
                    let original = story(db, *of, None)?.id;
                    if original == duplicate.id {
                        return Err(Error::Refused(format!("{id} and {of} are already one story")));
                    }
                    *of = original;
                }
                of_story(db, &duplicate)
            }
            Mark::Link { url, verdict } => of_link(url, *verdict),
            Mark::Assigned { asset, to } => {
                *to = to.take().and_then(filled);
                self.of_asset(db, *asset, seen)
            }
            Mark::Accepted { asset } => {
                let subject = self.of_asset(db, *asset, seen)?;
                if self.work_items(db, Some(*asset))?.is_empty() {
                    return Err(Error::Refused(format!(
                        "{} has no known flaw whose risk could be accepted",
                        subject.title
                    )));
                }
                Ok(subject)
            }
            Mark::NotAffected { asset, flaw } => {
                let subject = self.of_asset(db, *asset, seen)?;
                *flaw = exposed_flaw(db, *asset, flaw, &subject.title)?;
                Ok(Subject { dismissals: vec![(*asset, flaw.clone())], ..subject })
            }
        }
    }

    fn of_asset(&self, db: Db, id: i64, seen: Option<&str>) -> Result<Subject> {
        let row = store::assets::one(db, id)?.ok_or_else(|| store::assets::no_asset(id))?;
        let item = self.work_items(db, Some(id))?.pop();
        if let Some(seen) = seen.filter(|seen| item.as_ref().is_none_or(|item| item.revision != *seen)) {
            // A line's revision is that of its asset, of its flaws and of its decisions.
            let now = item.map(|item| item.revision).unwrap_or_default();
            let differs = |part: usize| seen.split('-').nth(part) != now.split('-').nth(part);
            let cause = match marks::on_asset(db, id)?.first() {
                _ if seen.split('-').next() != Some(&revision::of(&row.asset)) => inventory::who_changed(db)?,
                Some(latest) if differs(2) || now.is_empty() => latest.describe(),
                None if differs(2) && !now.is_empty() => "a decision on it was undone".into(),
                _ => "its flaws have changed".into(),
            };
            return Err(Error::Changed(cause));
        }
        Ok(Subject { title: asset_name(&row.asset), facts: json!(Risk::of(db, &row)?), ..Subject::default() })
    }
}

/// The story that an id stands for, unless it is no longer as it was `seen`.
fn story(db: Db, id: i64, seen: Option<&str>) -> Result<Story> {
    let found = stories::resolve(db, id)?.map_or(Ok(None), |story| stories::read(db, story))?;
    match (found, seen) {
        (Some(story), None) => Ok(story),
        (Some(story), Some(seen)) if story.id == id && story.revision == seen => Ok(story),
        (found, Some(_)) => Err(Error::Changed(what_changed(db, id, found.as_ref())?)),
        (None, None) => {
            of_document(db, id, None)?;
            Err(Error::Refused(format!("document {id} is in no story; mark it as confirmed to give it one")))
        }
    }
}

/// The latest mark is the cause if the story's facts are still those that it was made on.
fn what_changed(db: Db, id: i64, story: Option<&Story>) -> Result<String> {
    let mut on_it = marks::on_story(db, id)?;
    on_it.extend(marks::on_document(db, id)?);
    let latest = on_it.iter().max_by_key(|record| record.number);
    let Some(story) = story else {
        return Ok(latest.map_or_else(|| "it has been withdrawn or deleted".into(), MarkRecord::describe));
    };
    let facts = json!(stories::facts(story));
    let made_on = latest.map(|latest| marks::facts::<Value>(db, latest.number)).transpose()?.flatten();
    Ok(match latest {
        Some(latest) if story.id != id || made_on.is_none_or(|then| then == facts || then.is_null()) => {
            latest.describe()
        }
        _ if story.id != id => format!("a collection has merged it into story {}", story.id),
        _ => format!(
            "a collection, the inventory or an undone mark has changed it, and it now stands as: {}",
            standing(story)
        ),
    })
}

fn standing(story: &Story) -> String {
    let exposed: Vec<String> = exposed(story).map(ToString::to_string).collect();
    let exploited = story.exploited.then(|| "known to be exploited".to_owned());
    let parts: Vec<String> = exploited.into_iter().chain(first_few(&exposed, 3, "assets")).collect();
    if parts.is_empty() { "no asset is exposed".into() } else { parts.join("; ") }
}

fn of_story(db: Db, story: &Story) -> Result<Subject> {
    let scope =
        Scope { story: Some(story.id), documents: stories::documents(db, story.id)?, ..Scope::default() };
    Ok(Subject {
        title: story.title.clone(),
        scope,
        facts: json!(stories::facts(story)),
        ..Subject::default()
    })
}

fn of_document(db: Db, id: i64, seen: Option<&str>) -> Result<Subject> {
    let found = store::documents::row(db, id)?;
    let row = found.ok_or_else(|| Error::NotFound(format!("there is no story or document {id}")))?;
    if seen.is_some_and(|seen| seen != revision::of(&row.label)) {
        let latest = marks::on_document(db, id)?.first().map(MarkRecord::describe);
        return Err(Error::Changed(latest.unwrap_or_else(|| "a mark on it was undone".into())));
    }
    let scope = Scope { story: row.story, documents: vec![id], ..Scope::default() };
    Ok(Subject { title: row.headline, scope, ..Subject::default() })
}

fn of_link(url: &mut String, verdict: Verdict) -> Result<Subject> {
    if !matches!(verdict, Verdict::Phishing | Verdict::Benign) {
        return Err(Error::Refused("a link's true verdict is phishing or benign".into()));
    }
    let address = Address::read(url).map_err(|why| Error::Refused(format!("that is no link: {why}")))?;
    *url = address.url().to_owned();
    Ok(Subject { title: address.canonical(), ..Subject::default() })
}

/// Each exposed asset of a story, with each of the story's flaws that it has or may have.
fn exposures_of(story: &Story, documents: &[i64]) -> Vec<(i64, String)> {
    let of_asset = |answer: &AssetAnswer| {
        let named = answer.finding.flaws.iter().filter_map(|flaw| flaw.cve.clone());
        let unnamed = documents.iter().map(|document| format!("#{document}"));
        named.chain(unnamed).map(|flaw| (answer.asset_id, flaw)).collect::<Vec<_>>()
    };
    exposed(story).flat_map(of_asset).collect()
}

/// The owner whom a user is tied to or, where only their assigned work is exposed, the owner of that.
fn works_for(db: Db, story: &Story, author: Option<&str>) -> Result<Option<String>> {
    let Some(author) = author else { return Ok(None) };
    let Some(owner) = store::users::named(db, author)?.and_then(|user| user.owner) else { return Ok(None) };
    if !exposed(story).any(|answer| is_owned_by(answer, &owner)) {
        for answer in exposed(story) {
            let assignee = assignee(&marks::on_asset(db, answer.asset_id)?);
            if assignee.is_some_and(|name| name.to_lowercase() == author.to_lowercase()) {
                return Ok(answer.finding.owner.clone().or(Some(owner)));
            }
        }
    }
    Ok(Some(owner))
}

fn is_owned_by(answer: &AssetAnswer, owner: &str) -> bool {
    answer.finding.owner.as_ref().is_some_and(|name| owner_key(name) == owner_key(owner))
}

/// `not_ours` takes flaws out of every exposed asset's work, which one owner may not do for another.
fn check_is_theirs(db: Db, story: &Story, author: Option<&str>) -> Result<()> {
    let Some(owner) = works_for(db, story, author)? else { return Ok(()) };
    let is_anothers = |answer: &&AssetAnswer| answer.finding.owner.is_some() && !is_owned_by(answer, &owner);
    match exposed(story).find(is_anothers) {
        Some(other) => Err(Error::Refused(format!(
            "story {} also exposes {}, which is not an asset of {owner}; mark your own assets as not affected instead",
            story.id,
            other.asset_name()
        ))),
        None => Ok(()),
    }
}

/// The owner for whom a story is handled, as the inventory spells them; `None` for everyone.
fn owner_covered(
    db: Db,
    story: &Story,
    given: Option<String>,
    author: Option<&str>,
) -> Result<Option<String>> {
    let owners = story.owners();
    let spelt = |name: &str| owners.iter().find(|owner| owner_key(owner) == owner_key(name)).copied();
    let works_for = works_for(db, story, author)?.or_else(|| Some(spelt(author?)?.to_owned()));
    let Some(wanted) = given.and_then(filled).or(works_for.filter(|_| !owners.is_empty())) else {
        return Ok(None);
    };
    let Some(owner) = spelt(&wanted) else {
        return Err(Error::Refused(format!(
            "story {} exposes no asset of {wanted}, so it is for others to handle",
            story.id
        )));
    };
    let is_the_only_one = exposed(story).all(|answer| answer.finding.owner.as_deref() == Some(owner));
    // Its facts do not change with one owner's mark, so a second click would pass for the first.
    let facts = json!(stories::facts(story));
    let earlier =
        marks::on_story(db, story.id)?.into_iter().find(|record| record.owner.as_deref() == Some(owner));
    if let Some(earlier) = earlier.filter(|earlier| !is_the_only_one && earlier.until.is_none())
        && marks::facts::<Value>(db, earlier.number)? == Some(facts)
    {
        return Err(Error::Changed(format!("{} for {owner}", earlier.describe())));
    }
    Ok(Some(owner.to_owned()))
}

/// The flaw as the plan spells it.
fn exposed_flaw(db: Db, asset: i64, flaw: &str, title: &str) -> Result<String> {
    let identity = store::assets::one(db, asset)?.and_then(|row| row.identity);
    let exposures =
        identity.map(|identity| store::work::exposures(db, identity)).transpose()?.unwrap_or_default();
    let found =
        exposures.into_iter().map(|row| row.flaw).find(|known| known.eq_ignore_ascii_case(flaw.trim()));
    found.ok_or_else(|| Error::Refused(format!("the plan has no flaw {flaw:?} for {title}")))
}
