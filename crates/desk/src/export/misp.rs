//! A MISP feed: a folder with a manifest and one event for each story.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use links::IndicatorKind;
use serde_json::{Map, Value, json};
use uuid::Uuid;

use super::{Entry, Export};
use crate::{Error, Result};

const MANIFEST_FIELDS: [&str; 6] = ["info", "Orgc", "analysis", "timestamp", "date", "threat_level_id"];

pub(super) fn write(export: &Export, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    // A server may be reading the folder, so each file appears whole, and the manifest last.
    let save = |name: &str, content: &Value| {
        let (path, partial) = (folder.join(name), folder.join(format!(".{name}.partial")));
        fs::write(&partial, content.to_string())
            .and_then(|()| fs::rename(partial, &path))
            .map_err(Error::at(&path))
    };
    let mut manifest = Map::new();
    for entry in &export.entries {
        let (uuid, event) = (export.story_uuid(entry), event(export, entry));
        manifest.insert(
            uuid.into(),
            MANIFEST_FIELDS.into_iter().map(|name| (name, event[name].clone())).collect(),
        );
        save(&format!("{uuid}.json"), &json!({"Event": event}))?;
    }
    // An event that is left over may be withdrawn, or name assets.
    for uuid in own_events(export, folder).into_iter().filter(|it| !manifest.contains_key(&it.to_string())) {
        let path = folder.join(format!("{uuid}.json"));
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(Error::at(&path)(error)),
            _ => {}
        }
    }
    save("manifest.json", &manifest.into())
}

/// The events that this desk's last export put in `folder`.
fn own_events(export: &Export, folder: &Path) -> Vec<Uuid> {
    let manifest = fs::read(folder.join("manifest.json")).unwrap_or_default();
    let manifest: Map<String, Value> = serde_json::from_slice(&manifest).unwrap_or_default();
    let organisation = export.uuid("organisation").to_string();
    let own = manifest.iter().filter(|(_, event)| event["Orgc"]["uuid"] == organisation);
    own.filter_map(|(uuid, _)| uuid.parse().ok()).collect()
}

fn event(export: &Export, entry: &Entry) -> Value {
    let story = export.outward(entry);
    let timestamp = entry.story.modified.as_second().to_string();
    let attribute = |category: &str, kind: &str, value: &str, to_ids: bool| {
        json!({
            "uuid": export.uuid(&format!("attribute {} {kind} {value}", story.id)).to_string(),
            "category": category, "type": kind, "value": value, "to_ids": to_ids,
            "distribution": "5", "timestamp": timestamp,
        })
    };
    let description = story.description();
    let context = (story.cves.iter().map(|cve| ("vulnerability", cve)))
        .chain(entry.articles.iter().map(|url| ("link", url)))
        .chain((!description.is_empty()).then_some(("text", &description)))
        .map(|(kind, value)| attribute("External analysis", kind, value, false));
    let indicators = entry.indicators.iter().map(|reported| {
        let (category, kind) = match reported.kind {
            IndicatorKind::Url => ("Network activity", "url"),
            IndicatorKind::Domain => ("Network activity", "domain"),
            IndicatorKind::Ip => ("Network activity", "ip-dst"),
            IndicatorKind::Md5 => ("Payload delivery", "md5"),
            IndicatorKind::Sha1 => ("Payload delivery", "sha1"),
            IndicatorKind::Sha256 => ("Payload delivery", "sha256"),
        };
        // What may block traffic needs an analyst's word.
        attribute(category, kind, &reported.value, reported.confirmed)
    });
    let threat_level = match story.severity {
        _ if story.exploited => "1",
        Some(7.0..) => "2",
        Some(_) => "3",
        None => "4",
    };
    json!({
        "uuid": export.story_uuid(entry).to_string(),
        "info": if story.title.is_empty() { "Untitled" } else { story.title },
        "date": story.published.strftime("%Y-%m-%d").to_string(),
        "timestamp": timestamp, "published": true, "publish_timestamp": timestamp,
        "analysis": if entry.story.confirmed { "2" } else { "0" },
        "threat_level_id": threat_level, "distribution": "0",
        "Orgc": {"name": export.organisation, "uuid": export.uuid("organisation").to_string()},
        "Tag": [{"name": if export.name_assets { "tlp:amber+strict" } else { "tlp:green" }}],
        "Attribute": context.chain(indicators).collect::<Vec<_>>(),
    })
}
