//! A STIX 2.1 bundle: a report for each story, with its vulnerabilities and indicators.

use std::io::Write;

use jiff::Timestamp;
use links::IndicatorKind;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Export;
use super::entry::{Entry, Indicator};
use crate::Result;

/// On the standard's scale, "almost certain" and "even chance".
const CONFIRMED: u8 = 90;
const UNCONFIRMED: u8 = 50;

pub(super) fn write(export: &Export, mut out: impl Write) -> Result<usize> {
    let author = format!("identity--{}", export.uuid(&format!("identity {}", export.organisation())));
    let identity = json!({
        "type": "identity", "spec_version": "2.1", "id": author,
        "created": time(Timestamp::UNIX_EPOCH), "modified": time(Timestamp::UNIX_EPOCH),
        "name": export.organisation(), "identity_class": "organization",
    });
    // One object a line, so that no more than one story is ever held as JSON.
    let line = |object: &Value| tables::printable(&object.to_string()).into_owned();
    write!(out, r#"{{"type":"bundle","id":"bundle--{}","objects":["#, Uuid::new_v4())?;
    write!(out, "\n{}", line(&identity))?;
    let stories = export.each_batch(true, |entries| {
        let mut objects = entries.iter().flat_map(|entry| objects(export, entry, &author));
        Ok(objects.try_for_each(|object| write!(out, ",\n{}", line(&object)))?)
    })?;
    writeln!(out, "\n]}}")?;
    out.flush()?;
    Ok(stories)
}

fn objects(export: &Export, entry: &Entry, author: &str) -> Vec<Value> {
    let story = &entry.story;
    // Ids are the story's own, since an object's `created` may never change.
    let object = |kind: &str, name: &str, fields: Value| {
        let mut object = json!({
            "type": kind, "spec_version": "2.1",
            "id": format!("{kind}--{}", export.uuid(&format!("{kind} {} {name}", story.id))),
            "created_by_ref": author, "created": time(entry.created), "modified": time(entry.story.modified),
        });
        let is_empty = |value: &Value| *value == json!([]) || *value == "";
        for (name, value) in fields.as_object().into_iter().flatten().filter(|(_, value)| !is_empty(value)) {
            object[name] = value.clone();
        }
        object
    };
    let vulnerabilities = story.cves.iter().map(|cve| {
        let references = json!([{"source_name": "cve", "external_id": cve}]);
        object("vulnerability", cve, json!({"name": cve, "external_references": references}))
    });
    let indicator = |indicator: &Indicator| {
        let description = indicator.report.as_ref().map(|(_, title)| format!("Named in: {title}"));
        let mut fields = json!({
            "name": indicator.value, "description": description.unwrap_or_default(),
            "indicator_types": ["malicious-activity"], "pattern_type": "stix", "pattern": pattern(indicator),
            "valid_from": time(story.published),
            "confidence": if indicator.confirmed { CONFIRMED } else { UNCONFIRMED },
        });
        if indicator.is_retracted {
            fields["revoked"] = true.into();
        }
        object("indicator", &indicator.identity(), fields)
    };
    let revoked = entry.indicators.iter().filter(|it| it.is_retracted).map(indicator);
    if entry.is_withdrawn {
        return revoked.collect();
    }
    let mut objects: Vec<Value> = vulnerabilities.chain(entry.live_indicators().map(indicator)).collect();
    // A report must refer to something.
    let references = if objects.is_empty() {
        vec![json!(author)]
    } else {
        objects.iter().map(|it| it["id"].clone()).collect()
    };
    let articles: Vec<_> =
        entry.articles.iter().map(|url| json!({"source_name": "article", "url": url})).collect();
    let fields = json!({
        "name": entry.title(),
        "description": story.description(), "published": time(story.published),
        "report_types": [if story.cves.is_empty() { "threat-report" } else { "vulnerability" }],
        "object_refs": references, "external_references": articles,
    });
    objects.push(object("report", "", fields));
    objects.extend(revoked);
    objects
}

fn pattern(indicator: &Indicator) -> String {
    let path = match indicator.kind {
        IndicatorKind::Url => "url:value",
        IndicatorKind::Domain => "domain-name:value",
        IndicatorKind::Ip => "ipv4-addr:value",
        IndicatorKind::Md5 => "file:hashes.MD5",
        IndicatorKind::Sha1 => "file:hashes.'SHA-1'",
        IndicatorKind::Sha256 => "file:hashes.'SHA-256'",
    };
    format!("[{path} = '{}']", indicator.value.replace('\\', r"\\").replace('\'', r"\'"))
}

fn time(time: Timestamp) -> String {
    format!("{time:.3}")
}
