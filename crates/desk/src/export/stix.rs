//! A STIX 2.1 bundle: a report for each story, with its vulnerabilities and indicators.

use std::io::{self, Write};

use jiff::Timestamp;
use links::IndicatorKind;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Entry, Export};
use crate::Reported;

/// On the standard's scale, "almost certain" and "even chance".
const CONFIRMED: u8 = 90;
const UNCONFIRMED: u8 = 50;

pub(super) fn write(export: &Export, mut out: impl Write) -> io::Result<()> {
    let author = format!("identity--{}", export.uuid(&format!("identity {}", export.organisation)));
    let identity = json!({
        "type": "identity", "spec_version": "2.1", "id": author,
        "created": time(Timestamp::UNIX_EPOCH), "modified": time(Timestamp::UNIX_EPOCH),
        "name": export.organisation, "identity_class": "organization",
    });
    // One object a line, so that no more than one story is ever held as JSON.
    let line = |object: &Value| tables::printable(&object.to_string()).into_owned();
    write!(out, r#"{{"type":"bundle","id":"bundle--{}","objects":["#, Uuid::new_v4())?;
    write!(out, "\n{}", line(&identity))?;
    for object in export.entries.iter().flat_map(|entry| objects(export, entry, &author)) {
        write!(out, ",\n{}", line(&object))?;
    }
    writeln!(out, "\n]}}")?;
    out.flush()
}

fn objects(export: &Export, entry: &Entry, author: &str) -> Vec<Value> {
    let story = export.outward(entry);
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
    let indicators = entry.indicators.iter().map(|reported| {
        let fields = json!({
            "name": reported.value, "description": format!("Named in: {}", reported.title),
            "indicator_types": ["malicious-activity"], "pattern_type": "stix", "pattern": pattern(reported),
            "valid_from": time(story.published),
            "confidence": if reported.confirmed { CONFIRMED } else { UNCONFIRMED },
        });
        object("indicator", &reported.value, fields)
    });
    let mut objects: Vec<Value> = vulnerabilities.chain(indicators).collect();
    // A report must refer to something.
    let references = if objects.is_empty() {
        vec![json!(author)]
    } else {
        objects.iter().map(|it| it["id"].clone()).collect()
    };
    let articles: Vec<_> =
        entry.articles.iter().map(|url| json!({"source_name": "article", "url": url})).collect();
    let fields = json!({
        "name": if story.title.is_empty() { "Untitled" } else { story.title },
        "description": story.description(), "published": time(story.published),
        "report_types": [if story.cves.is_empty() { "threat-report" } else { "vulnerability" }],
        "object_refs": references, "external_references": articles,
    });
    objects.push(object("report", "", fields));
    objects
}

fn pattern(reported: &Reported) -> String {
    let path = match reported.kind {
        IndicatorKind::Url => "url:value",
        IndicatorKind::Domain => "domain-name:value",
        IndicatorKind::Ip => "ipv4-addr:value",
        IndicatorKind::Md5 => "file:hashes.MD5",
        IndicatorKind::Sha1 => "file:hashes.'SHA-1'",
        IndicatorKind::Sha256 => "file:hashes.'SHA-256'",
    };
    format!("[{path} = '{}']", reported.value.replace('\\', r"\\").replace('\'', r"\'"))
}

fn time(time: Timestamp) -> String {
    format!("{time:.3}")
}
