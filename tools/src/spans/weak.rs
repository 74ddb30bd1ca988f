//! Marks a CVE description from its record's products and ranges, where the two plainly agree.
//!
//! It follows the people who labelled the sentences: a product takes its vendor, and is marked where it has
//! versions; a version takes its range words, but not a leading "version".

use std::ops::Range;
use std::sync::LazyLock;

use analyzer::Kind;
use regex::{Regex, RegexBuilder};
use serde_json::Value;

const NUMBER: &str = r"v?\d+(?:\.[\dx*]+)+(?:[-_.+]?[a-z\d]+)*";
const BELOW: &str = r"(?:before|prior to|earlier than|below|through|up to(?:,? and including,?)?|<=?)";

static VERSIONS: LazyLock<Regex> = LazyLock::new(|| {
    let ceiling = format!(r"{BELOW} ?(?:versions? )?{NUMBER}");
    let floor = format!(r"(?:from )?{NUMBER}(?: (?:{ceiling}|(?:to|-) {NUMBER}))?");
    let tail = r"(?: (?:and|or) (?:earlier|prior|below|before|older)(?: versions)?)?";
    pattern(&format!(r"(?:\b|\B<)(?:from n/a )?(?:{ceiling}|{floor}){tail}"))
});
/// A range word outside every version: the description says more than the patterns understand.
static RANGE_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:prior|earlier|before|cvss)\b"));
/// What may stand between a whole name and its versions.
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:[\s,:(`\x22']|\b(?:and|or|all|in|is|are|for|wordpress|plugin|theme|software|firmware|versions?)\b)*$",
    )
});

fn pattern(text: &str) -> Regex {
    RegexBuilder::new(text).case_insensitive(true).build().expect("the pattern is valid")
}

/// The spans of a description in bytes, or `None` if any of it is in doubt.
pub(super) fn label(description: &str, affected: &Value) -> Option<Vec<(Kind, Range<usize>)>> {
    let versions: Vec<Range<usize>> = VERSIONS.find_iter(description).map(|found| found.range()).collect();
    let recorded = affected.to_string().to_lowercase();
    let is_recorded =
        |word: &str| word.contains('.') && recorded.contains(word.trim_start_matches(['v', '<', '=']));
    let agrees =
        versions.iter().any(|range| description[range.clone()].to_lowercase().split(' ').any(is_recorded));
    let is_marked = |at: usize| versions.iter().any(|range| range.contains(&at));
    if !agrees || !RANGE_WORD.find_iter(description).all(|word| is_marked(word.start())) {
        return None;
    }

    let names = find_names(description, affected.as_array()?);
    let leads_to = |end: usize, version: &Range<usize>| {
        description.get(end..version.start).is_some_and(|gap| LEAD.is_match(gap))
    };
    let mut spans: Vec<(Kind, Range<usize>)> = Vec::new();
    for version in versions {
        if !spans.last().is_some_and(|(_, last)| leads_to(last.end, &version)) {
            let name = names.iter().find(|name| leads_to(name.end, &version))?;
            spans.push((Kind::Product, name.clone()));
        }
        spans.push((Kind::Version, version));
    }
    Some(spans)
}

/// Where the description spells a recorded product, with its vendor if that comes first. The longest come first.
fn find_names(description: &str, affected: &[Value]) -> Vec<Range<usize>> {
    let plain = |text: &str| text.to_ascii_lowercase().replace(['_', '-'], " ");
    let text = plain(description);
    let mut names = Vec::new();
    for entry in affected {
        let field = |name: &str| plain(entry[name].as_str().unwrap_or_default().trim());
        let product = field("product").trim_end_matches(" firmware").to_owned();
        for name in [format!("{} {product}", field("vendor")), product].iter().filter(|name| name.len() > 2) {
            let starts = text.match_indices(name).map(|(start, _)| start);
            names.extend(
                starts
                    .filter(|&start| starts_name(description, start))
                    .map(|start| start..start + name.len()),
            );
        }
    }
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    names
}

/// After a capitalised word other than an article, a name may be only the end of a longer one.
fn starts_name(description: &str, start: usize) -> bool {
    let before = &description[..start];
    let word = before.trim_end().rsplit(' ').next().unwrap_or_default();
    let may_be_part = word.starts_with(char::is_uppercase) && word.ends_with(char::is_alphanumeric);
    !before.ends_with(char::is_alphanumeric) && (!may_be_part || ["The", "In", "A", "An"].contains(&word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_description_is_marked_only_where_it_agrees_with_its_record() {
        let record = json!([{"vendor": "acme", "product": "mail_gate", "versions": [{"lessThan": "2.4.1"}]}]);
        let text = "A flaw in Acme Mail Gate 2.x before 2.4.1 and 3.0.2 and earlier allows code execution.";
        let words: Vec<_> =
            label(text, &record).unwrap().into_iter().map(|(_, range)| &text[range]).collect();
        assert_eq!(words, ["Acme Mail Gate", "2.x before 2.4.1", "3.0.2 and earlier"]);
        assert_eq!(label("A flaw in Acme Mail Gate before 9.9.", &record), None);
        assert_eq!(label("A flaw in Other Mail Gate before 2.4.1.", &record), None);
    }
}
