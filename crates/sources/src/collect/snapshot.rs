//! Compares a file that is read again and again, such as a feed or KEV, with what it held the last time.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::content::fingerprint;
use crate::{AdvisoryFormat, Document, Documents, Kind, Problem, Result};

/// A shorter feed often changes whole.
const LEAST_ITEMS_TO_OVERLAP: usize = 5;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Snapshot {
    /// Feed items by a hash of their guid.
    guids: BTreeMap<String, Seen>,
    /// A hash of each feed item.
    digests: BTreeSet<String>,
    /// The entries of KEV, where to be missing is to be withdrawn.
    listed: BTreeSet<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Seen {
    id: String,
    title: String,
    published: Option<Timestamp>,
}

impl Snapshot {
    /// Adds `documents` to `run`, and returns the next snapshot. `name` gives each its id.
    /// Of feed items, only the new and the changed are added, after `complete` has had them.
    pub fn update(
        &self,
        run: &mut Run,
        documents: Documents,
        name: impl Fn(&Document) -> String,
        complete: impl Fn(&mut Run, &mut Document) -> Result<()>,
    ) -> Result<Self> {
        let mut next = Self::default();
        let (mut items, mut is_empty) = (Vec::new(), true);
        let outcome = drain(run, documents, |run, document| {
            let document = Document { id: run.public(name(&document)), ..document };
            is_empty = false;
            if document.advisory.as_ref().is_some_and(|advisory| advisory.format == AdvisoryFormat::Kev) {
                next.listed.insert(document.id.clone());
            }
            if document.kind != Kind::Feed {
                return run.add(document);
            }
            items.push(document);
            Ok(())
        });
        self.restore_ids(&mut items);
        for mut item in items {
            if let Some(guid) = &item.guid {
                let seen =
                    Seen { id: item.id.clone(), title: fingerprint(&item.title), published: item.published };
                next.guids.insert(fingerprint(guid), seen);
            }
            let digest = digest(&item, run.options.full_text);
            if !self.digests.contains(&digest) {
                complete(run, &mut item)?;
                run.add(item)?;
            }
            next.digests.insert(digest);
        }
        outcome?;
        if is_empty && !self.listed.is_empty() {
            return Err(Problem::Refused("its catalogue is suddenly empty").at(run.source.name()));
        }
        // What is no longer a catalogue withdraws nothing.
        if next.listed.is_empty() {
            next.listed.clone_from(&self.listed);
        }
        self.listed.difference(&next.listed).try_for_each(|id| run.remove(id.clone()))?;
        Ok(next)
    }

    /// Whether a feed has dropped every item since, so that others may have come and gone unseen.
    pub fn has_gap_before(&self, next: &Self) -> bool {
        self.digests.len() >= LEAST_ITEMS_TO_OVERLAP
            && self.digests.is_disjoint(&next.digests)
            && !self.guids.keys().any(|guid| next.guids.contains_key(guid))
    }

    /// An item whose link has changed keeps its id, if its guid and its title or date have not.
    fn restore_ids(&self, items: &mut [Document]) {
        let former = |item: &Document| {
            let seen = self.guids.get(&fingerprint(item.guid.as_ref()?))?;
            let same_date = seen.published.is_some() && seen.published == item.published;
            (same_date || seen.title == fingerprint(&item.title) || seen.id == item.id).then_some(&seen.id)
        };
        let taken: HashSet<&String> = items.iter().filter_map(former).collect();
        for item in items {
            match former(item) {
                Some(id) => item.id.clone_from(id),
                None if taken.contains(&item.id) => item.id += &format!("#{}", fingerprint(&item.text)),
                None => {}
            }
        }
    }
}

fn digest(item: &Document, full_text: bool) -> String {
    let links: Vec<&str> = item.links.iter().map(|link| link.url.as_str()).collect();
    fingerprint(&format!("{full_text}\n{}\n{}\n{}", item.id, item.text, links.join("\n")))
}

/// Hands on each document. A bad record is passed over; a bad file, or one of bad records alone, is an error.
pub(super) fn drain(
    run: &mut Run,
    documents: Documents,
    mut each: impl FnMut(&mut Run, Document) -> Result<()>,
) -> Result<()> {
    let (mut any_good, mut first_bad) = (false, None);
    for item in documents {
        match item {
            Ok(document) => {
                any_good = true;
                each(run, document)?;
            }
            Err(error) if error.is_bad_record() => {
                run.pass_over(&error)?;
                first_bad.get_or_insert(error);
            }
            Err(error) => return Err(error),
        }
    }
    first_bad.filter(|_| !any_good).map_or(Ok(()), Err)
}

/// The document's own id, or one made from its content. Rows can share a text and differ in title or address.
pub(super) fn id_or_hash(Document { id, title, text, url, .. }: &Document) -> String {
    match url.as_deref().unwrap_or_default() {
        _ if !id.is_empty() => id.clone(),
        "" if title.is_empty() => fingerprint(text),
        url => fingerprint(&format!("{title}\n{url}\n{text}")),
    }
}
