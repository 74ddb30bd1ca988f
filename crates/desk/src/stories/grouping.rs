//! Puts documents into their stories, which keep their ids as far as they can.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::cluster::{self, CHAIN_PERCENT, Event};
use super::facts::Facts;
use crate::Result;
use crate::store::grouping::{self, Candidate};
use crate::store::stories::{self, Announced};
use crate::store::{Db, alerts};

const MOST_FLAWS_WITH_A_MAIN_ONE: usize = 3;

/// Groups `documents` and those of `stories` anew, with all that this can affect. Returns the stories whose documents
/// or flaws have changed, and those of `documents`.
pub(super) fn regroup(db: Db, documents: &[i64], stories: &[i64]) -> Result<BTreeSet<i64>> {
    let reach = Reach::from(db, documents, stories)?;
    let shown: Vec<&Candidate> = reach.documents.values().filter(|document| document.is_shown).collect();
    let mut similar = Vec::new();
    for text in shown.iter().filter(|document| !document.is_record) {
        let earlier = grouping::earlier_similar(db, text.id)?;
        similar.extend(earlier.into_iter().map(|(other, percent)| (text.id, other, percent)));
    }
    let events = cluster::events(shown, &similar);
    let ids = reach.ids(&events);

    let mut stale = BTreeSet::new();
    let mut story_of: HashMap<i64, i64> = HashMap::default();
    for (event, &id) in events.iter().zip(&ids) {
        let former: BTreeSet<i64> =
            event.documents.iter().filter_map(|it| reach.documents[it].story).collect();
        if former != BTreeSet::from([id]) {
            inherit(db, id, &former)?;
        }
        if stories::own_flaws(db, id)? != event.flaws {
            grouping::set_flaws(db, id, &event.flaws)?;
            stale.insert(id);
        }
        story_of.extend(event.documents.iter().map(|&document| (document, id)));
    }
    let living: HashSet<i64> = ids.into_iter().collect();
    for document in reach.documents.values() {
        let story = story_of.get(&document.id).copied();
        if story != document.story {
            grouping::set_story(db, document.id, story)?;
            stale.extend(story.into_iter().chain(document.story));
        }
        if let (Some(former), Some(story)) = (document.story, story)
            && !living.contains(&former)
        {
            alerts::hand_over(db, former, story)?;
        }
    }
    for &ended in reach.stories.iter().filter(|story| !living.contains(story)) {
        stale.extend(stories::duplicate_of(db, ended)?);
        stories::delete(db, ended)?;
    }
    stale.extend(documents.iter().filter_map(|document| story_of.get(document)));
    Ok(stale)
}

/// The first flaw of a long list is no more a text's subject than the others, and must not pull them into its story.
fn demote_first_of_many(document: &mut Candidate) {
    let is_list = !document.is_record && document.flaws.len() > MOST_FLAWS_WITH_A_MAIN_ONE;
    if let Some(first) = document.main_flaw.take_if(|flaw| is_list && !document.title.contains(flaw.as_str()))
    {
        document.flaws.sort_by_key(|flaw| *flaw != first);
    }
}

/// What was no news in the stories that a story takes its documents from is no news in it.
fn inherit(db: Db, story: i64, former: &BTreeSet<i64>) -> Result<()> {
    let mut all = Announced::<Facts>::default();
    for &former in former {
        let Some(Announced { facts, change, changed }) = stories::announced::<Facts>(db, former)? else {
            continue;
        };
        all.facts.extend(facts);
        (all.change, all.changed) = (all.change, all.changed).max((change, changed));
    }
    stories::set_announced(db, story, &all)
}

/// Documents and stories such that nothing outside them bears on how they are grouped.
#[derive(Default)]
struct Reach {
    documents: BTreeMap<i64, Candidate>,
    /// Those that exist.
    stories: BTreeSet<i64>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Document(i64),
    Story(i64),
    Flaw(String),
}

impl Reach {
    fn from(db: Db, documents: &[i64], stories: &[i64]) -> Result<Self> {
        let (mut reach, mut seen) = (Self::default(), HashSet::default());
        let mut next: Vec<Node> = documents.iter().copied().map(Node::Document).collect();
        next.extend(stories.iter().copied().map(Node::Story));
        while let Some(node) = next.pop() {
            if seen.insert(node.clone()) {
                reach.visit(db, node, &mut next)?;
            }
        }
        Ok(reach)
    }

    fn visit(&mut self, db: Db, node: Node, next: &mut Vec<Node>) -> Result<()> {
        match node {
            Node::Document(id) => {
                let Some(mut document) = grouping::candidate(db, id)? else { return Ok(()) };
                demote_first_of_many(&mut document);
                // A story can bear the id of a document that was hidden from it.
                next.extend(document.story.into_iter().chain([id]).map(Node::Story));
                if document.is_shown {
                    next.extend(document.main_flaw.clone().map(Node::Flaw));
                    if !document.is_record || document.is_notable {
                        next.extend(document.flaws.iter().cloned().map(Node::Flaw));
                    }
                }
                next.extend(grouping::similar(db, id, CHAIN_PERCENT)?.into_iter().map(Node::Document));
                self.documents.insert(id, document);
            }
            Node::Story(id) if stories::holding(db, id)? == Some(id) => {
                next.extend(grouping::of_story(db, id)?.into_iter().map(Node::Document));
                next.extend(stories::own_flaws(db, id)?.into_iter().map(Node::Flaw));
                self.stories.insert(id);
            }
            Node::Story(_) => {}
            Node::Flaw(flaw) => {
                next.extend(grouping::about_flaw(db, &flaw)?.into_iter().map(Node::Document));
                next.extend(stories::of_flaw(db, &flaw)?.map(Node::Story));
            }
        }
        Ok(())
    }

    /// The id of each event. A story's id follows the document that it is named after, or else its first one. Where
    /// stories merge, the lowest id stays, and a new story is named after its first document.
    fn ids(&self, events: &[Event]) -> Vec<i64> {
        let each =
            events.iter().enumerate().flat_map(|(at, event)| event.documents.iter().map(move |&it| (it, at)));
        let event_of: BTreeMap<i64, usize> = each.collect();
        let mut heirs: BTreeMap<i64, usize> =
            self.stories.iter().filter_map(|story| Some((*story, *event_of.get(story)?))).collect();
        for (document, &event) in &event_of {
            if let Some(story) = self.documents[document].story {
                heirs.entry(story).or_insert(event);
            }
        }
        let mut ids = vec![None; events.len()];
        for (id, event) in heirs.into_iter().chain(event_of) {
            ids[event].get_or_insert(id);
        }
        ids.into_iter().flatten().collect()
    }
}
