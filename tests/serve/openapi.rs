//! Every operation takes and gives what the OpenAPI document says.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::api::{FLAW, TEXTS, URLS};
use crate::common::Sandbox;
use crate::served::Served;

#[test]
fn every_operation_answers_as_its_schema_says() {
    let sandbox = Sandbox::new();
    let server = Served::start(&sandbox, &["--demo"]);
    let document = server.get("/openapi.json").json();
    let story = server.get("/v1/stories").json()[0]["id"].clone();
    let marks = json!([
        {"kind": "confirmed", "id": story}, {"kind": "duplicate", "id": story},
        {"kind": "link", "url": URLS[0], "verdict": "phishing"},
        {"kind": "accepted", "asset": 4, "until": "30d", "note": "Retiring"},
    ]);
    let assets = json!({"assets": [{"product": "nginx", "version": "1.2", "criticality": "high"}]});
    let none = Value::Null;
    let calls = [
        ("post /v1/url", "", json!({"urls": URLS, "tasks": ["ad", "topic"], "explain": true})),
        ("post /v1/text", "", json!({"texts": TEXTS})),
        ("post /v1/scan", "", json!({"documents": [format!("{FLAW} {}", URLS[0]), {"text": FLAW}]})),
        ("post /v1/scan/file", "", json!({"text": FLAW})),
        ("post /v1/embed", "", json!({"texts": TEXTS})),
        ("post /v1/watches", "", json!({"name": "ransom", "search": "ransomware"})),
        ("get /v1/watches", "", none.clone()),
        ("get /v1/brief", "", none.clone()),
        ("post /v1/brief", "", none.clone()),
        ("delete /v1/watches/{name}", "ransom", none.clone()),
        ("get /v1/stories", "", none.clone()),
        ("post /v1/marks", "", json!({"marks": marks})),
        ("get /v1/stories/{id}", &story.to_string(), none.clone()),
        ("get /v1/search", "?q=attacker", none.clone()),
        ("get /v1/affected/{cve}", "CVE-2024-6387", none.clone()),
        ("get /v1/plan", "?all=true", none.clone()),
        ("get /v1/plan/{asset}", "4", none.clone()),
        ("get /v1/report", "", none.clone()),
        ("get /v1/marks", "", none.clone()),
        ("delete /v1/marks/{mark}", "1", none.clone()),
        ("get /v1/assets", "", none.clone()),
        ("put /v1/assets/{id}", "1", json!({"product": "OpenSSH"})),
        ("put /v1/assets/{id}/match", "1/match", json!({"product": "none"})),
        ("delete /v1/assets/{id}", "2", none.clone()),
        ("post /v1/assets/preview", "", assets.clone()),
        ("post /v1/assets", "", assets.clone()),
        ("put /v1/assets", "", assets),
        ("get /v1/assets/undo", "", none.clone()),
        ("post /v1/assets/undo", "", none.clone()),
        ("post /v1/users", "", json!({"name": "first"})),
        ("get /v1/users", "", none.clone()),
        ("delete /v1/users/{name}", "first", none.clone()),
        ("get /v1/sources", "", none.clone()),
        ("get /health", "", none),
    ];
    let paths = document["paths"].as_object().unwrap();
    let operations: usize = paths.values().map(|methods| methods.as_object().unwrap().len()).sum();
    assert_eq!(calls.len() + ["/metrics"].len(), operations);
    for (name, ending, body) in calls {
        let (method, path) = name.split_once(' ').unwrap();
        let operation = &paths[path][method];
        if let Some(schema) = operation.pointer("/requestBody/content/application~1json/schema") {
            assert_eq!(conforms(&document, schema, &body), Ok(()), "the body of {name}");
        }
        let route = format!("{} {}{ending}", method.to_uppercase(), path.split('{').next().unwrap());
        let schema = &operation["responses"]["200"]["content"]["application/json"]["schema"];
        assert_eq!(conforms(&document, schema, &server.call(&route, body).json()), Ok(()), "{name}");
    }
}

/// Stricter than JSON Schema: a field that the schema does not name is a fault too.
fn conforms(document: &Value, schema: &Value, value: &Value) -> Result<(), String> {
    let named = fields(document, schema, value)?;
    let unnamed = value.as_object().into_iter().flatten().find(|(name, _)| !named.contains(*name));
    unnamed.map_or(Ok(()), |(name, _)| Err(format!("{name} is not documented")))
}

/// The fields that `schema` names, if `value` meets it.
fn fields(document: &Value, schema: &Value, value: &Value) -> Result<BTreeSet<String>, String> {
    if !has_form(schema, value) {
        return Err(format!("{value} is not {schema}"));
    }
    let mut named = BTreeSet::new();
    if let Some(reference) = schema["$ref"].as_str() {
        named.extend(fields(document, document.pointer(&reference[1..]).expect(reference), value)?);
    }
    if let Some(choices) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        let tried = choices.iter().map(|choice| fields(document, choice, value));
        named.extend(tried.reduce(|one, other| other.or(one)).unwrap()?);
    }
    if let (Some(items), Some(item_schema)) = (value.as_array(), schema.get("items")) {
        items.iter().try_for_each(|item| conforms(document, item_schema, item))?;
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        value.get(name).map_or(Ok(()), |field| conforms(document, property, field))?;
        named.insert(name.clone());
    }
    Ok(named)
}

fn has_form(schema: &Value, value: &Value) -> bool {
    let is_of = |kind: &Value| match kind.as_str() {
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        Some("string") => value.is_string(),
        Some("integer") => value.is_i64(),
        Some("number") => value.is_number(),
        Some("boolean") => value.is_boolean(),
        Some(_) => value.is_null(),
        None => true,
    };
    let has_type = schema["type"].as_array().map_or(is_of(&schema["type"]), |kinds| kinds.iter().any(is_of));
    let mut required = schema["required"].as_array().into_iter().flatten().filter(|_| value.is_object());
    has_type
        && required.all(|name| value.get(name.as_str().unwrap()).is_some())
        && schema["enum"].as_array().is_none_or(|words| words.contains(value))
        && schema.get("const").is_none_or(|word| word == value)
}
