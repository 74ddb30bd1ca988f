//! A MISP feed: a folder with a manifest and one event for each story.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use links::IndicatorKind;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Export;
use super::entry::Entry;
use crate::output::remove;
use crate::text::day;
use crate::{Error, OutputFile, Result};

const MANIFEST: &str = "manifest.json";
const MANIFEST_FIELDS: [&str; 7] =
    ["info", "Orgc", "analysis", "timestamp", "date", "threat_level_id", "Tag"];

/// A server may be reading the folder, so each file appears whole, and the manifest never names a missing one.
pub(super) fn write(export: &Export, folder: &Path) -> Result<usize> {
    let mut left_over = own_events(export, folder)?;
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    let mut manifest = OutputFile::create(&folder.join(MANIFEST))?;
    let mut separator = "";
    write!(manifest, "{{")?;
    let stories = export.each_batch(true, |entries| {
        for entry in entries {
            let (uuid, event) = (export.story_uuid(entry), event(export, entry));
            let heading: Value =
                MANIFEST_FIELDS.into_iter().map(|name| (name, event[name].clone())).collect();
            write!(manifest, "{}\"{uuid}\":{heading}", std::mem::replace(&mut separator, ","))?;
            save(&folder.join(format!("{uuid}.json")), &json!({"Event": event}).to_string())?;
            left_over.remove(&uuid);
        }
        Ok(())
    })?;
    write!(manifest, "}}")?;
    manifest.finish()?;
    // An event that is left over may name assets.
    left_over.iter().try_for_each(|uuid| remove(&folder.join(format!("{uuid}.json"))))?;
    Ok(stories)
}

/// Most events are as they were, and writing a file safely is slow.
fn save(path: &Path, content: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|stored| stored == content.as_bytes()) {
        return Ok(());
    }
    let mut file = OutputFile::create(path)?;
    file.write_all(content.as_bytes())?;
    file.finish()
}

#[derive(Deserialize)]
struct Heading {
    #[serde(rename = "Orgc")]
    author: Author,
}

#[derive(Deserialize)]
struct Author {
    uuid: String,
}

/// The events that this desk's last export put in `folder`. A folder with any other manifest is refused.
fn own_events(export: &Export, folder: &Path) -> Result<BTreeSet<Uuid>> {
    let path = folder.join(MANIFEST);
    let manifest = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(BTreeSet::new()),
        read => read.map_err(Error::at(&path))?,
    };
    let organisation = export.uuid("organisation").to_string();
    let events = serde_json::from_slice::<BTreeMap<String, Heading>>(&manifest).ok();
    let own = events.filter(|events| events.values().all(|event| event.author.uuid == organisation));
    let own =
        own.ok_or_else(|| Error::at(&path)("it belongs to another feed: export to a folder of its own"))?;
    Ok(own.keys().filter_map(|uuid| uuid.parse().ok()).collect())
}

fn event(export: &Export, entry: &Entry) -> Value {
    let story = &entry.story;
    let timestamp = entry.story.modified.as_second().to_string();
    let attribute = |category: &str, kind: &str, value: &str, identity: &str| {
        json!({
            "uuid": export.uuid(&format!("attribute {} {kind} {identity}", story.id)).to_string(),
            "category": category, "type": kind, "value": value, "to_ids": false,
            "distribution": "5", "timestamp": timestamp,
        })
    };
    let description = story.description();
    let context = (story.cves.iter().map(|cve| ("vulnerability", cve)))
        .chain(entry.articles.iter().map(|url| ("link", url)))
        .chain((!description.is_empty()).then_some(("text", &description)))
        .map(|(kind, value)| attribute("External analysis", kind, value, value));
    let indicators = entry.indicators.iter().map(|indicator| {
        let (category, kind) = match indicator.kind {
            IndicatorKind::Url => ("Network activity", "url"),
            IndicatorKind::Domain => ("Network activity", "domain"),
            IndicatorKind::Ip => ("Network activity", "ip-dst"),
            IndicatorKind::Md5 => ("Payload delivery", "md5"),
            IndicatorKind::Sha1 => ("Payload delivery", "sha1"),
            IndicatorKind::Sha256 => ("Payload delivery", "sha256"),
        };
        let mut attribute = attribute(category, kind, &indicator.value, &indicator.identity());
        // What may block traffic needs an analyst's word.
        attribute["to_ids"] = indicator.confirmed.into();
        if indicator.is_retracted {
            attribute["deleted"] = true.into();
        }
        attribute
    });
    let threat_level = match story.severity {
        _ if story.exploited => "1",
        Some(7.0..) => "2",
        Some(_) => "3",
        None => "4",
    };
    json!({
        "uuid": export.story_uuid(entry).to_string(),
        "info": entry.title(),
        "date": day(story.published),
        "timestamp": timestamp, "published": true, "publish_timestamp": timestamp,
        "analysis": if entry.story.confirmed { "2" } else { "0" },
        "threat_level_id": threat_level, "distribution": "0",
        "Orgc": {"name": export.organisation(), "uuid": export.uuid("organisation").to_string()},
        "Tag": [{"name": if export.shows_inventory() { "tlp:amber+strict" } else { "tlp:green" }}],
        "Attribute": context.chain(indicators).collect::<Vec<_>>(),
    })
}
