//! What publishers write where a record's format asks for one version: "< 1.2.3", "Widget 7.2 and earlier".

use std::sync::LazyLock;

use regex::Regex;

use crate::read::prose;
use crate::version::{Scheme, Version};
use crate::{Bound, Role, Statement, Versions};

static OPERATOR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[<>=!]=|=[<>]|[<>=≤≥]").expect("the pattern is valid"));

/// The statements that a field makes. Words that cannot be read are kept as one version that matches none.
pub(super) fn statements(field: &str, role: Role) -> Vec<Statement> {
    let field = field.trim();
    let whole = || vec![Statement::new(Versions::One(field.chars().take(100).collect()), role)];
    if field.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return whole();
    }
    // The `vers:` form writes ranges as `vers:npm/>=1.0|<2.0`.
    let bare =
        field.strip_prefix("vers:").and_then(|rest| rest.split_once('/')).map_or(field, |(_, rest)| rest);
    let lower = bare.to_lowercase();
    let is_all = |end: &&str| lower.strip_suffix(end).is_some_and(|name| name.is_empty() || is_name(name));
    if ["*", "all", "all versions", "any"].iter().any(is_all) {
        return vec![Statement::new(Versions::ALL, role)];
    }
    // "Fixed in 2.4.25 (affected 2.4.1)" mixes roles, which the record's description tells apart.
    if role == Role::Affected && ["fixed", "patched", "except"].iter().any(|word| lower.contains(word)) {
        return Vec::new();
    }
    if let Some(statements) = constraints(bare, role) {
        return statements;
    }
    let found = match is_version(bare) && !lower.contains(" all") {
        true => vec![Versions::One(without_remark(bare).to_owned())],
        false => in_words(&bare.replace("Ver.", ""), role),
    };
    if found.is_empty() { whole() } else { found.into_iter().map(|it| Statement::new(it, role)).collect() }
}

fn in_words(field: &str, role: Role) -> Vec<Versions> {
    let lower = field.to_lowercase();
    if let Some(branch) = lower.strip_suffix(" all versions").or(lower.strip_suffix(" all")).and_then(version)
    {
        return vec![Versions::One(format!("{}.x", branch.trim_end_matches(".x")))];
    }
    if let Some((first, last)) = field.split_once(['-', '–']).filter(|(a, b)| is_dotted(a) && is_dotted(b))
    {
        return vec![Versions::Between(
            Some(Bound::new(first.trim(), true)),
            Some(Bound::new(last.trim(), true)),
        )];
    }
    let mut found = prose::versions(field);
    if !found.iter().all(Versions::is_single) {
        return found;
    }
    if has_range_word(field) {
        // A name may stand between the range word and the version: "before Fabric OS v9.1.1".
        let is_name = |word: &&str| {
            word.starts_with(char::is_uppercase) && !word.contains(|c: char| c.is_ascii_digit())
        };
        let words = field.split(' ').filter(|word| !is_name(word) || has_range_word(word));
        found = prose::versions(&words.collect::<Vec<_>>().join(" "));
        return if found.iter().all(Versions::is_single) { Vec::new() } else { found };
    }
    let is_wordy = field.split(' ').count() > 2 * found.len() + 1 || lower.contains("release in ");
    match version(field).filter(|_| found.len() <= 1) {
        Some(version) => vec![Versions::One(version.to_owned())],
        // In "SMR Jul-2024 Release in Android 14", the 14 is no fix.
        None if role != Role::Affected && is_wordy => Vec::new(),
        None => found,
    }
}

fn has_range_word(text: &str) -> bool {
    const WORDS: &str = "before prior earlier through thru to until below under than from since after fixed";
    text.split(' ').any(|word| WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word)))
}

fn is_dotted(text: &str) -> bool {
    text.contains('.') && text.trim().bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// Whether some words may be a product's name, with the space that follows it.
fn is_name(words: &str) -> bool {
    words.ends_with(' ') && !words.contains(|c: char| c.is_ascii_digit())
}

fn is_version(text: &str) -> bool {
    Version::parse(text, Scheme::Generic).is_some()
}

/// The version in a field, without a product's name before it or a remark after it: "RS 25.3.1 (LTS)".
pub(super) fn version(field: &str) -> Option<&str> {
    let field = without_remark(field.trim_matches([' ', '\t', '/']));
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let breaks =
        field.match_indices([' ', '-', '/']).filter(|&(at, mark)| mark != "-" || !has_digit(&field[..at]));
    let mut starts = std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).take(8);
    let start = starts.find(|&start| {
        field[start..].trim_start_matches(['v', 'V', 'R', 'r']).starts_with(|c: char| c.is_ascii_digit())
    });
    let (name, version) = field.split_at(start.unwrap_or(0));
    // "Vancouver Patch 9" is not version 9.
    let is_count = !version.contains('.') && name.trim_end().contains(' ');
    (!has_range_word(name) && !is_count && is_version(version)).then_some(version)
}

/// Of "7.2.48 (LTS)" the first part is the version, and of "2024 Q1 (10.0.24)" the second.
fn without_remark(field: &str) -> &str {
    match field.strip_suffix(')').and_then(|rest| rest.split_once(" (")) {
        Some((first, second)) if !first.contains('.') && is_dotted(second) => second.trim(),
        Some((first, second)) if !second.trim().bytes().all(|byte| byte.is_ascii_digit()) => first,
        _ => field,
    }
}

/// Reads ">= 1.0, < 1.5", "0 < 9.8" or "Widget >=1.0|<1.5|!=1.2". `None` if anything else is there.
fn constraints(field: &str, role: Role) -> Option<Vec<Statement>> {
    if !field.contains(['<', '>', '=', '≤', '≥']) {
        return None;
    }
    let mut pieces: Vec<(&str, &str)> = Vec::new();
    for part in
        field.split(['|', ',', ';']).flat_map(|part| part.split(" and ")).filter(|it| !it.trim().is_empty())
    {
        let operators: Vec<&str> = OPERATOR.find_iter(part).map(|found| found.as_str()).collect();
        let mut operands = OPERATOR.split(part);
        match (operands.next().and_then(version), operators.first()) {
            (Some(floor), Some(&("<" | "<=" | "≤"))) => pieces.push((">=", floor)),
            (Some(single), None) => pieces.push(("=", single)),
            (None, None) => return None,
            _ => {}
        }
        for (operator, operand) in operators.into_iter().zip(operands) {
            pieces.push((operator, version(operand)?));
        }
    }
    // "< 2.0, >= 1.0" gives the ceiling first.
    if let [(first, high), (second, low)] = pieces[..]
        && first.contains(['<', '≤'])
        && second.contains(['>', '≥'])
        && Version::parse(low, Scheme::Generic) < Version::parse(high, Scheme::Generic)
    {
        pieces.reverse();
    }
    Some(pair_ends(&pieces, role))
}

fn pair_ends(pieces: &[(&str, &str)], role: Role) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut open: Option<Bound> = None;
    let between = |low: Option<Bound>, high| {
        Statement::new(Versions::Between(low.filter(|low| low.version != "0"), high), role)
    };
    for &(operator, version) in pieces {
        let bound = Bound::new(version, !matches!(operator, "<" | ">"));
        let single = Versions::One(version.to_owned());
        match operator {
            "!=" if role == Role::Affected => statements.push(Statement::new(single, Role::Unaffected)),
            "!=" => statements.push(Statement::new(single, Role::Unclear)),
            "=" | "==" => statements.push(Statement::new(single, role)),
            "<" | "<=" | "=<" | "≤" => statements.push(between(open.take(), Some(bound))),
            _ => statements.extend(open.replace(bound).map(|low| between(Some(low), None))),
        }
    }
    statements.extend(open.map(|low| between(Some(low), None)));
    statements
}
