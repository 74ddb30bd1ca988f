//! Remembers what STIX and MISP were told. Both take an update only with a later time, and keep an indicator that
//! is merely absent from the next export.

use foldhash::HashMap;
use uuid::Uuid;

use super::Export;
use super::entry::{Entry, Indicator};
use crate::store::stories::Scope;
use crate::store::{Db, exports, stories};
use crate::{Result, Story, indicators};

/// Gives an entry its times, and a retraction for each indicator that it has lost.
pub(super) fn note(db: Db, mut entry: Entry, export: &Export) -> Result<Entry> {
    let id = entry.story.id;
    let earlier = exports::indicators(db, id)?.into_iter();
    let mut earlier: HashMap<String, _> = earlier.map(|it| (it.value.clone(), it)).collect();
    for indicator in &mut entry.indicators {
        let known = earlier.remove(&indicator.value);
        indicator.generation = known.as_ref().map_or(0, |known| known.generation);
        let was_retracted = known.as_ref().map(|known| known.retracted.is_some());
        if let Some((document, _)) =
            indicator.report.as_ref().filter(|_| was_retracted != Some(indicator.is_retracted))
        {
            exports::note_indicator(db, id, *document, indicator.kind, &indicator.value)?;
            indicator.generation += i64::from(was_retracted == Some(true));
            if indicator.is_retracted {
                exports::note_retraction(db, id, &indicator.value)?;
            }
        }
    }
    let mut lost = Vec::from_iter(earlier.into_values());
    lost.sort_by(|a, b| a.value.cmp(&b.value));
    let is_own_story = !lost.is_empty() && stories::duplicate_of(db, id)?.is_none();
    let still_named =
        if is_own_story { indicators::of_story(db, id, Scope::SHARED)?.live } else { Vec::new() };
    for lost in lost {
        // To grow old is not to be wrong; and a retraction would repeat what a source may no longer tell.
        if lost.first_seen < export.retained_since || !lost.may_leave {
            exports::forget_indicator(db, id, &lost.value)?;
            continue;
        }
        if lost.retracted.is_none() {
            // An export that names assets draws on more documents than this one.
            if still_named.iter().any(|it| it.value == lost.value) {
                continue;
            }
            exports::note_retraction(db, id, &lost.value)?;
        }
        let (kind, value, generation) = (lost.kind, lost.value, lost.generation);
        entry.indicators.push(Indicator {
            kind,
            value,
            report: None,
            confirmed: false,
            is_retracted: true,
            generation,
        });
    }
    let (created, revised) = exports::note_edition(db, id, &edition(&entry))?;
    // Without assets it has no time of its own, which would tell what a change of the inventory has touched.
    (entry.created, entry.story.modified) = (created, entry.story.modified.max(revised));
    Ok(entry)
}

/// The entry of a story that the export leaves out, if it has retractions within the export's days.
pub(super) fn retractions(db: Db, id: i64, export: &Export) -> Result<Option<Entry>> {
    let is_merged = stories::duplicate_of(db, id)?.is_some();
    let present = if is_merged { None } else { Entry::read(db, id, export)? };
    let story = Story { id, title: "Withdrawn".into(), ..Story::default() };
    let mut entry =
        note(db, present.unwrap_or(Entry { story, is_withdrawn: true, ..Entry::default() }), export)?;
    if entry.is_withdrawn {
        entry.story.published = entry.created;
    }
    let is_due =
        exports::indicators(db, id)?.iter().any(|it| it.retracted.is_some_and(|time| time >= export.since));
    Ok(is_due.then_some(entry))
}

/// A hash of all that is exported of a story, its assets and daily scores aside.
fn edition(Entry { story, articles, indicators, .. }: &Entry) -> [u8; 16] {
    let Story { title, summary, cves, listed, exploited, severity, confirmed, published, .. } = story;
    let content = format!(
        "{:?}",
        (title, summary, cves, listed, exploited, severity, confirmed, published, articles, indicators)
    );
    Uuid::new_v5(&Uuid::nil(), content.as_bytes()).into_bytes()
}
