//! A version as an inventory writes it, put into its product's own numbering.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};

use super::names::table;

/// A line of `data/installed-versions.txt`. Its pattern is compiled when its product is first met.
struct Rule {
    pattern: &'static str,
    compiled: OnceLock<Regex>,
    outcome: &'static str,
}

static RULES: LazyLock<HashMap<&str, Vec<Rule>>> = LazyLock::new(|| {
    let mut rules: HashMap<&str, Vec<Rule>> = HashMap::default();
    for [ids, pattern, outcome] in table::rows(include_str!("../../data/installed-versions.txt")) {
        for id in ids.split(' ') {
            rules.entry(id).or_default().push(Rule { pattern, compiled: OnceLock::new(), outcome });
        }
    }
    rules
});

/// What the rules make of one installation.
#[derive(Debug, Default)]
pub(crate) struct Numbering {
    /// The version in place of the one on file.
    pub version: Option<String>,
    /// The same installation in other numberings.
    pub also: Vec<String>,
    pub line: Option<String>,
    pub edition: Option<String>,
    pub platform: Option<String>,
}

impl Numbering {
    /// Applies the rules of these products. For each result, the first rule that gives it counts.
    pub fn of(ids: &[String], name: &str, version: &str) -> Self {
        let mut numbering = Self::default();
        let subject = format!("{name}@{version}");
        for rule in ids.iter().filter_map(|id| RULES.get(id.as_str())).flatten() {
            let pattern = rule.compiled.get_or_init(|| {
                RegexBuilder::new(rule.pattern).case_insensitive(true).build().expect("the pattern is valid")
            });
            let Some(groups) = pattern.captures(&subject) else { continue };
            for (field, template) in rule.outcome.split("; ").filter_map(|outcome| outcome.split_once('=')) {
                let mut value = String::new();
                groups.expand(template, &mut value);
                match field {
                    "version" => _ = numbering.version.get_or_insert(value),
                    "line" => _ = numbering.line.get_or_insert(value),
                    "edition" => _ = numbering.edition.get_or_insert(value),
                    "platform" => _ = numbering.platform.get_or_insert(value),
                    "also" => numbering.also.push(value),
                    other => panic!("installed-versions.txt has no result `{other}`"),
                }
            }
        }
        numbering
    }
}
