//! docs/fields.md is the OpenAPI document's schemas, which come from the result types and their comments.

use serde_json::Value;

use crate::common::Sandbox;
use crate::pages;
use crate::served::Served;

#[test]
fn the_page_is_the_programs_result_types() {
    let sandbox = Sandbox::new();
    let document = Served::start(&sandbox, &["--no-collect"]).get("/openapi.json").json();
    let mut schemas: Vec<_> = document["components"]["schemas"].as_object().unwrap().iter().collect();
    schemas.sort_by_key(|&(name, _)| name);
    let sections: String = schemas.into_iter().map(|(name, schema)| section(name, schema)).collect();
    pages::assert_ends_with("docs/fields.md", &sections);
}

fn section(name: &str, schema: &Value) -> String {
    let mut blocks = vec![format!("## {name}"), meaning(schema), table(schema)];
    if schema.get("properties").is_none() && schema.get("oneOf").is_none() {
        blocks.push(format!("It is {}.", kind(schema)));
    }
    let choices: Vec<_> = list(&schema["oneOf"]).map(choice).collect();
    if !choices.is_empty() {
        blocks.push(format!("| One of | Meaning |\n|---|---|\n{}", choices.join("\n")));
    }
    blocks.iter().filter(|block| !block.is_empty()).map(|block| format!("\n{block}\n")).collect()
}

fn table(schema: &Value) -> String {
    let Some(fields) = schema["properties"].as_object() else { return String::new() };
    let row = |(name, field): (&String, &Value)| {
        let absent = if list(&schema["required"]).any(|it| it == name) { "" } else { ", or absent" };
        format!("\n| `{name}` | {}{absent} | {} |", kind(field), meaning(field))
    };
    format!("| Field | Type | Meaning |\n|---|---|---|{}", fields.iter().map(row).collect::<String>())
}

fn choice(schema: &Value) -> String {
    format!("| {} | {} |", kind(schema), meaning(schema))
}

fn kind(schema: &Value) -> String {
    let joined =
        |key: &str, separator: &str| list(&schema[key]).map(kind).collect::<Vec<_>>().join(separator);
    if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
        return format!("[{name}](#{})", name.to_lowercase());
    }
    if let Some(key) = ["anyOf", "oneOf"].into_iter().find(|key| schema.get(key).is_some()) {
        return joined(key, " or ");
    }
    let values: Vec<_> =
        list(&schema["enum"]).chain(schema.get("const")).map(|it| format!("`{it}`")).collect();
    if !values.is_empty() {
        return values.join(" or ");
    }
    let named = |name: &Value| match name.as_str().unwrap_or("any") {
        "array" if schema.get("prefixItems").is_some() => format!("({})", joined("prefixItems", ", ")),
        "array" => format!("list of {}", kind(&schema["items"])),
        "object" if schema.get("properties").is_some() => {
            let fields = schema["properties"].as_object().unwrap().iter();
            let fields: Vec<_> = fields.map(|(name, field)| format!("`{name}`: {}", kind(field))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        "string" => schema["format"].as_str().unwrap_or("string").to_owned(),
        name => name.to_owned(),
    };
    match &schema["type"] {
        Value::Array(names) => names.iter().map(named).collect::<Vec<_>>().join(" or "),
        name => named(name),
    }
}

/// The comment, on one line and in JSON's terms.
fn meaning(schema: &Value) -> String {
    let words: Vec<_> = schema["description"].as_str().unwrap_or("").split_whitespace().collect();
    words.join(" ").replace("[`", "`").replace("`]", "`").replace("`None`", "null").replace('|', "\\|")
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
