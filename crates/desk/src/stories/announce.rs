//! Notes what is new in an open story, for the brief and for alerts.

use std::collections::BTreeSet;

use super::facts::{Facts, exposed, facts, facts_for, news};
use super::{Fact, Story};
use crate::store::alerts::{self, Topic};
use crate::store::stories::{self, Announced};
use crate::store::{Db, now};
use crate::text::owner_key;
use crate::{Result, Tier};

/// `before` is the story's tier until now.
pub(super) fn announce(db: Db, story: &Story, before: Option<Tier>) -> Result<()> {
    let mut announced: Announced<Facts> = stories::announced(db, story.id)?.unwrap_or_default();
    let known = &announced.facts;
    // In a story of several flaws, the one that is ours can come to be exploited after another.
    let has_reached_top = story.tier == Tier::Exploited && before.is_some_and(|tier| tier < Tier::Exploited);
    let is_news = |facts: &Facts| has_reached_top || !news(facts, known).is_empty();
    let mut facts = facts(story);
    let has_changed = announced.change == 0 || is_news(&facts);

    let mut topics = BTreeSet::new();
    for answer in
        exposed(story).filter(|answer| story.tier > Tier::Other && is_news(&facts_for(story, &[answer])))
    {
        topics.insert(Topic::Assets);
        topics.extend(answer.finding.owner.as_deref().map(|owner| Topic::Owner(owner_key(owner))));
    }
    for watch in &story.watches {
        if has_changed || !known.contains(&Fact::Watch(watch.clone())) {
            topics.insert(Topic::Watch(watch.to_lowercase()));
        }
    }
    topics.iter().try_for_each(|topic| alerts::enqueue(db, story.id, topic))?;

    facts.extend(story.watches.iter().cloned().map(Fact::Watch));
    if has_changed {
        (announced.change, announced.changed) = (stories::next_change(db)?, now());
    } else if facts.is_subset(known) {
        return Ok(());
    }
    announced.facts.extend(facts);
    stories::set_announced(db, story.id, &announced)
}
