//! Compares a file that is read again and again, such as a feed or KEV, with what it held the last time.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Run;
use super::item_ids::ItemIds;
use crate::content::fingerprint;
use crate::{AdvisoryFormat, Document, Documents, Kind, Problem, Result};

/// A shorter feed often changes whole.
const LEAST_ITEMS_TO_OVERLAP: usize = 5;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Snapshot {
    #[serde(flatten)]
    ids: ItemIds,
    /// A hash of each feed item.
    digests: BTreeSet<String>,
    /// The entries of KEV, where to be missing is to be withdrawn.
    listed: BTreeSet<String>,
    /// Whether the file now comes from a mirror, which may lack the newest entries.
    #[serde(skip)]
    pub lags: bool,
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
            let mut document = Document { id: name(&document), ..document };
            run.hide_secrets(&mut document);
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
        let is_stored =
            |item: &Document| [true, false].iter().any(|&full| self.digests.contains(&digest(item, full)));
        next.ids = self.ids.settle(&mut items, is_stored);
        for mut item in items {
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
        if next.listed.is_empty() || self.lags {
            next.listed.extend(self.listed.iter().cloned());
        }
        self.listed.difference(&next.listed).try_for_each(|id| run.remove(id.clone()))?;
        Ok(next)
    }

    /// Whether a feed has dropped every item since, so that others may have come and gone unseen.
    pub fn has_gap_before(&self, next: &Self) -> bool {
        self.digests.len() >= LEAST_ITEMS_TO_OVERLAP
            && self.digests.is_disjoint(&next.digests)
            && !self.ids.shares_a_guid_with(&next.ids)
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
