//! The OpenAPI document's schemas. The types belong to other crates, so a test holds real results against these.

use desk::Tier;
use links::Verdict;
use serde_json::{Map, Value, json};

pub(super) fn all() -> Value {
    let schemas = scores().into_iter().chain(stories()).chain(records());
    schemas.map(|(name, schema)| (name.to_owned(), schema)).collect()
}

fn scores() -> Vec<(&'static str, Value)> {
    let url = object([
        ("input", string()),
        ("url", about(or_null(string()), "Refanged, unwrapped and normalised")),
        ("host", about(or_null(string()), "In ASCII")),
        ("site", about(or_null(string()), "The registrable domain")),
        ("phishing", about(or_null(probability()), "Null only for `internal` and `invalid`")),
        ("verdict", one_of_words(&Verdict::ALL)),
        ("reasons", list(string())),
        ("ad?", about(probability(), "That it is an ad or a tracker")),
        ("topic?", string()),
        ("explanation?", list(object([("part", string()), ("weight", number())]))),
    ]);
    let text = object([
        ("security", about(probability(), "0.5 where the model cannot tell")),
        ("relevant", boolean()),
        ("note?", about(string(), "Why the score is not the whole answer")),
        ("passage?", about(string(), "The part of a long text that scored highest")),
        ("nearest?", list(object([("name", string()), ("excerpt", string()), ("similarity", number())]))),
    ]);
    let mention = object([
        ("type", one_of_words(&["product", "version"])),
        ("start", about(count(), "In code points, into `text`")),
        ("end", count()),
        ("product?", about(count(), "For a version, the index of its product's mention")),
    ]);
    let finding = object([
        ("product", about(string(), "As the inventory spells it")),
        ("version", or_null(string())),
        ("status", one_of_words(&["affected", "not_affected", "unknown"])),
        ("evidence", about(string(), "The sentence or range that decided it")),
        ("fixed", about(or_null(string()), "The version to move to")),
        ("note?", string()),
        ("vendor?", string()),
        ("owner?", string()),
    ]);
    let indicator = object([
        ("kind", one_of_words(&["url", "domain", "ip", "md5", "sha1", "sha256"])),
        ("value", string()),
        ("host", or_null(string())),
    ]);
    let in_text = [("defanged", boolean()), ("range", object([("start", count()), ("end", count())]))];
    let scan = [
        ("title", string()),
        ("text", string()),
        ("cves", list(string())),
        ("mentions", list(mention)),
        ("assets", list(named("Finding"))),
        ("links", list(named("Url"))),
        ("indicators", list(extend("Indicator", in_text))),
        ("exploited", boolean()),
        ("severity", about(or_null(number()), "The CVSS base score")),
        ("priority", named("Priority")),
        ("url", or_null(string())),
        ("published", or_null(time())),
        ("retracted", boolean()),
        ("unread", about(list(string()), "What was not read, such as an attachment")),
    ];
    let level = one_of_words(&["low", "medium", "high", "urgent"]);
    vec![
        ("Url", url),
        ("Text", text),
        ("Scan", extend("Text", scan)),
        ("Finding", finding),
        ("Indicator", indicator),
        ("Priority", object([("level", level), ("score", count()), ("reasons", list(string()))])),
        ("Embedding", object([("input", string()), ("embedding", list(number()))])),
        ("Error", object([("error", string())])),
    ]
}

fn stories() -> Vec<(&'static str, Value)> {
    let answer = [("asset_id", id()), ("document", id()), ("source", string()), ("dissent", list(string()))];
    let story = object([
        ("id", id()),
        ("tier", named("Tier")),
        ("state", named("State")),
        ("title", string()),
        ("summary", string()),
        ("url", or_null(string())),
        ("flaw", about(or_null(string()), "The CVE or advisory that it is about")),
        ("cves", list(string())),
        ("exploited", boolean()),
        ("severity", or_null(number())),
        ("epss", or_null(probability())),
        ("priority", named("Priority")),
        ("assets", list(named("AssetAnswer"))),
        ("returned", about(list(json!({})), "What has changed since it was closed")),
        ("confirmed", boolean()),
        ("sources", list(string())),
        ("documents", count()),
        ("published", time()),
        ("updated", time()),
        ("modified", time()),
    ]);
    let reported = [("document", id()), ("title", string()), ("source", string()), ("confirmed", boolean())];
    let detail = [
        ("reports", list(named("Document"))),
        ("indicators", list(extend("Indicator", reported))),
        ("marks", list(named("MarkRecord"))),
    ];
    let document = [
        ("id", id()),
        ("source", string()),
        ("kind", string()),
        ("first_seen", time()),
        ("story", or_null(id())),
    ];
    let affected = object([
        ("cve", string()),
        ("documents", count()),
        ("retracted", boolean()),
        ("story", or_null(named("Story"))),
        ("assets", list(named("AssetAnswer"))),
    ]);
    vec![
        ("Tier", one_of_words(&Tier::ALL)),
        ("State", one_of_words(&["open", "handled", "not_ours", "duplicate"])),
        ("AssetAnswer", extend("Finding", answer)),
        ("Story", story),
        ("StoryDetail", extend("Story", detail)),
        ("Document", extend("Scan", document)),
        ("Affected", affected),
    ]
}

fn records() -> Vec<(&'static str, Value)> {
    let kind = |words: &[&str]| ("kind", one_of_words(words));
    let marks = [
        object([kind(&["confirmed", "not_security", "not_ours", "handled"]), ("id", id())]),
        object([kind(&["duplicate"]), ("id", id()), ("of?", or_null(id()))]),
        object([kind(&["link"]), ("url", string()), ("verdict", one_of_words(&["phishing", "benign"]))]),
    ];
    let detail = |name| (name, or_null(string()));
    let asset = object([
        ("product", json!({"type": "string", "pattern": r"[^\s\x85]"})),
        detail("vendor?"),
        detail("version?"),
        detail("cpe?"),
        detail("purl?"),
        detail("platform?"),
        detail("owner?"),
        ("version_was_number?", about(boolean(), "A workbook may have cut a final zero from the version")),
    ]);
    let mut given_asset = closed(asset.clone());
    for name in ["id", "affected", "unknown"] {
        given_asset["properties"][name] =
            about(json!({}), "Passed over, so that a listed asset can be sent back");
    }
    let exposure = [
        ("id", id()),
        ("affected", about(count(), "Open stories that affect it")),
        ("unknown", about(count(), "Open stories that may")),
    ];
    let source = object([
        ("name", string()),
        ("health", one_of_words(&["ok", "failing", "overdue", "new", "paused"])),
        ("problem", or_null(string())),
        ("failures", count()),
        ("documents", count()),
        ("last_attempt", or_null(time())),
        ("last_success", or_null(time())),
        ("label", or_null(one_of_words(&["security", "other"]))),
        ("trusted", boolean()),
        ("private?", boolean()),
        ("full_text", boolean()),
        ("days", or_null(count())),
        ("paused", boolean()),
    ]);
    let change = ["assets", "added", "removed", "documents_changed"].map(|name| (name, count()));
    vec![
        ("Mark", json!({"oneOf": marks})),
        ("GivenMark", json!({"oneOf": marks.map(closed)})),
        ("MarkRecord", extend("Mark", [("mark", id()), ("subject", string()), ("made", time())])),
        ("Asset", asset),
        ("GivenAsset", given_asset),
        ("AssetStatus", extend("Asset", exposure)),
        ("InventoryChange", object(change)),
        ("Source", source),
    ]
}

/// A field whose name ends in `?` is optional.
pub(super) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let required: Vec<&str> =
        fields.iter().map(|field| field.0).filter(|name| !name.ends_with('?')).collect();
    let properties: Map<_, _> =
        fields.into_iter().map(|(name, schema)| (name.trim_end_matches('?').to_owned(), schema)).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

/// An object with these fields and no others.
pub(super) fn exactly<const N: usize>(fields: [(&str, Value); N]) -> Value {
    closed(object(fields))
}

fn closed(mut object: Value) -> Value {
    object["additionalProperties"] = false.into();
    object
}

fn extend<const N: usize>(base: &str, fields: [(&str, Value); N]) -> Value {
    json!({"allOf": [named(base), object(fields)]})
}

pub(super) fn named(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

pub(super) fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

pub(super) fn one_of_words(words: &[impl serde::Serialize]) -> Value {
    json!({"type": "string", "enum": words})
}

pub(super) fn string() -> Value {
    json!({"type": "string"})
}

pub(super) fn boolean() -> Value {
    json!({"type": "boolean"})
}

pub(super) fn id() -> Value {
    json!({"type": "integer", "format": "int64", "minimum": i64::MIN, "maximum": i64::MAX, "examples": [1]})
}

fn count() -> Value {
    json!({"type": "integer", "minimum": 0})
}

fn number() -> Value {
    json!({"type": "number"})
}

fn probability() -> Value {
    json!({"type": "number", "minimum": 0, "maximum": 1})
}

fn time() -> Value {
    json!({"type": "string", "format": "date-time"})
}

pub(super) fn or_null(schema: Value) -> Value {
    json!({"anyOf": [schema, {"type": "null"}]})
}

fn about(mut schema: Value, description: &str) -> Value {
    schema["description"] = description.into();
    schema
}
