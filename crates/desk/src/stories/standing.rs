//! What the closing marks make of a story.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::{Facts, exposed, facts_for, news};
use super::{Fact, State, Story};
use crate::AssetAnswer;
use crate::text::owner_key;

pub(super) type Closure = crate::store::stories::Closure<State, Facts>;

/// The state that the marks leave, and the changes that overrule them. `closures` come the latest first. Each
/// owner's assets need a mark, that owner's or everyone's, before the story closes.
pub(super) fn standing(story: &Story, closures: &[Closure]) -> (State, Vec<Fact>) {
    let mut by_owner: BTreeMap<Option<String>, Vec<&AssetAnswer>> = BTreeMap::new();
    for answer in exposed(story) {
        by_owner.entry(answer.finding.owner.as_deref().map(owner_key)).or_default().push(answer);
    }
    let has_assets = !by_owner.is_empty();
    if !has_assets {
        by_owner.insert(None, Vec::new());
    }
    let (mut is_closed, mut changes) = (true, BTreeSet::new());
    for (owner, assets) in by_owner {
        let covers = |closure: &&Closure| {
            !has_assets || closure.owner.is_none() || closure.owner.as_deref().map(owner_key) == owner
        };
        let covering: Vec<&Closure> = closures.iter().filter(covers).collect();
        let known: Facts = covering.iter().flat_map(|closure| closure.known.iter().cloned()).collect();
        match covering.first().map(|latest| latest.state) {
            None => is_closed = false,
            Some(State::NotOurs) => changes.extend(further_exposures(story, assets, &known)),
            Some(_) => changes.extend(news(&facts_for(story, &assets), &known)),
        }
    }
    let state = closures.first().filter(|_| is_closed && changes.is_empty()).map(|latest| latest.state);
    (state.unwrap_or(State::Open), Vec::from_iter(changes))
}

/// Neither exploitation, a fix nor a new version makes a flaw ours. Another asset or another flaw may.
fn further_exposures(story: &Story, mut assets: Vec<&AssetAnswer>, known: &Facts) -> Vec<Fact> {
    let mut changes = news(&facts_for(story, &assets), known);
    changes.retain(|fact| matches!(fact, Fact::Flaw(_)));
    assets.retain(|answer| {
        !known.contains(&Fact::Asset(answer.asset_id)) && !known.contains(&Fact::Exposed(answer.asset_name()))
    });
    let of_further = news(&facts_for(story, &assets), known).into_iter();
    changes.extend(of_further.filter(|fact| matches!(fact, Fact::Affected(_) | Fact::Exposed(_))));
    changes
}
