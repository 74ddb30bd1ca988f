//! The `versions` of a product in CVE JSON 5.

use serde_json::Value;

use crate::json::{list, text};
use crate::read::record::field;
use crate::version::{Scheme, Version};
use crate::{Bound, Role, Statement, Versions};

pub(super) fn role(status: &Value) -> Role {
    match status.as_str() {
        Some("affected") => Role::Affected,
        Some("unaffected") => Role::Unaffected,
        _ => Role::Unclear,
    }
}

/// The product and the version in "Oracle Java SE:8u401".
pub(super) fn named(field: &str) -> Option<(&str, &str)> {
    let (name, version) = field.split_once(':')?;
    let is_name = name.starts_with(char::is_uppercase) && name.contains(' ') && !name.contains('.');
    (is_name && version.starts_with(|c: char| c.is_ascii_digit())).then_some((name, version))
}

fn ceiling(item: &Value) -> Option<(&Value, bool)> {
    item.get("lessThan").map(|end| (end, false)).or(item.get("lessThanOrEqual").map(|end| (end, true)))
}

/// Whether an item may say that something is affected, in no way that can be compared.
pub(super) fn is_unread(item: &Value) -> bool {
    item["status"] != "unaffected" && read_item(item).is_empty()
}

pub(super) fn read(items: &[&Value]) -> Vec<Statement> {
    let mut statements: Vec<Statement> = Vec::new();
    let mut was_unfinished = false;
    for item in items {
        let mut read = read_item(item);
        // An older form gives a range in two items: from 8.6.0 to "unspecified", and from there to 8.6.1.
        if let (true, Some(last), [next]) = (was_unfinished, statements.last_mut(), &mut read[..])
            && let (Versions::Between(_, high @ None), Versions::Between(None, end)) =
                (&mut last.versions, &mut next.versions)
            && last.role == next.role
        {
            *high = end.take();
            read.clear();
        }
        was_unfinished = ceiling(item).is_some_and(|(end, _)| text(end).is_none());
        statements.append(&mut read);
    }
    statements
}

fn read_item(item: &Value) -> Vec<Statement> {
    if item["versionType"] == "git" {
        return Vec::new();
    }
    let (first, role) = (text(&item["version"]), role(&item["status"]));
    let Some((last, included)) = ceiling(item) else {
        let field = first.as_deref().map(|first| named(first).map_or(first, |(_, version)| version));
        return field.map_or_else(Vec::new, |field| field::statements(field, role));
    };
    let Some((floor, last)) = ends(first, text(last), included, role) else { return Vec::new() };
    let low = floor.map(|floor| Bound { version: floor, included: true });
    let mut changes: Vec<(String, Role)> = list(&item["changes"])
        .iter()
        .filter_map(|change| Some((end(&text(&change["at"])?).to_owned(), self::role(&change["status"]))))
        .collect();

    let mut ceilings: Vec<&str> = last.iter().flat_map(|last| last.split(',')).map(end).collect();
    if let Some(worded) = last.as_deref().filter(|_| ceilings.iter().any(|end| parse(end).is_none())) {
        // "9.18.0 and below"
        let statements = field::statements(worded, role);
        let has_ceiling = |it: &Statement| matches!(it.versions, Versions::Between(_, Some(_)));
        if !statements.is_empty() && statements.iter().all(has_ceiling) {
            return statements;
        }
        ceilings = vec![worded];
    }
    // A list of ceilings gives one for each of several lines.
    ceilings.sort_by_cached_key(|end| parse(end));
    let high = ceilings.pop().map(|end| Bound::new(end, included || end.ends_with('*')));
    let mut statements = Vec::new();
    for end in ceilings {
        match included {
            true => statements
                .push(Statement::new(Versions::Between(low.clone(), Some(Bound::new(end, true))), role)),
            false => changes.extend((role == Role::Affected).then(|| (end.to_owned(), Role::Unaffected))),
        }
    }
    statements.extend(segments(low, high, role, changes));
    statements
}

/// A range's floor and ceiling, from what assigners put in their place. `None` if neither is given.
fn ends(
    first: Option<String>,
    last: Option<String>,
    included: bool,
    role: Role,
) -> Option<(Option<String>, Option<String>)> {
    let (first, last) = match (first, last) {
        (None, None) => return None,
        // Some repeat the ceiling as the floor, or give only a sign for it, meaning "everything up to it".
        (Some(first), Some(last)) if first == last && (!included || role == Role::Affected) => {
            (None, Some(last))
        }
        (Some(first), Some(last)) if matches!(last.as_str(), "<" | "<=") => (None, Some(first)),
        // FreeBSD gives only the patch level: from 14.1-RELEASE to p6.
        (Some(first), Some(last)) if last.strip_prefix('p').is_some_and(|it| it.parse::<u32>().is_ok()) => {
            let last = format!("{first}-{last}");
            (Some(first), Some(last))
        }
        ends => ends,
    };
    let is_floor = |first: &String| first != "0" && first.contains(|c: char| c.is_ascii_digit());
    // A ceiling such as `log4j-core*` is none.
    let is_open = |last: &String| {
        last.strip_suffix('*').is_some_and(|it| field::version(it.trim_end_matches('.')).is_none())
    };
    let floor = first.filter(is_floor).map(|first| floor(&first).to_owned());
    (floor.is_some() || last.is_some()).then(|| (floor, last.filter(|last| !is_open(last))))
}

fn parse(text: &str) -> Option<Version> {
    Version::parse(text, Scheme::Generic)
}

fn end(text: &str) -> &str {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    if is_plain { text } else { field::version(text).unwrap_or(text.trim()) }
}

/// A floor may be a list of releases, or go on to name editions: "13.1 FIPS and NDcPP".
fn floor(text: &str) -> &str {
    end(text.split(',').next().and_then(|first| first.split(" and ").next()).unwrap_or(text))
}

/// Cuts a range where its status changes. Of several fixes in a row, each but the last mends only its own line.
fn segments(
    mut low: Option<Bound>,
    high: Option<Bound>,
    mut role: Role,
    mut changes: Vec<(String, Role)>,
) -> Vec<Statement> {
    if changes.is_empty() {
        return vec![Statement::new(Versions::Between(low, high), role)];
    }
    changes.sort_by_cached_key(|(at, _)| parse(at));
    changes.dedup();
    let is_below_ceiling = |at: &str| {
        high.as_ref().is_none_or(|high| {
            let ends = parse(at).zip(parse(&high.version));
            ends.is_some_and(|(at, high)| at < high || high.is_branch() && at.extends(&high))
        })
    };
    // A hotfix does not reach the releases between it and the ceiling.
    if let (Some((last, Role::Unaffected)), Some(high)) =
        (changes.last(), high.as_ref().filter(|it| !it.included))
        && is_below_ceiling(last)
        && parse(last).is_some_and(|last| last.is_patch())
    {
        changes.push((high.version.clone(), Role::Unaffected));
    }

    let mut statements = Vec::new();
    for (index, (at, next)) in changes.iter().enumerate() {
        let is_followed = changes.get(index + 1).is_some_and(|(_, later)| later == next);
        if (role, *next) == (Role::Affected, Role::Unaffected) && is_followed {
            statements.push(Statement::new(Versions::One(at.clone()), Role::Fixed));
        } else if *next != role {
            let low = low.replace(Bound::new(at, true));
            statements.push(Statement::new(Versions::Between(low, Some(Bound::new(at, false))), role));
            role = *next;
        }
    }
    if role != Role::Unaffected || low.as_ref().is_none_or(|low| is_below_ceiling(&low.version)) {
        statements.push(Statement::new(Versions::Between(low, high), role));
    }
    statements
}
