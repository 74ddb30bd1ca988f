//! The sort keys of package managers' orders.

use std::sync::LazyLock;

use regex::Regex;

use super::part::{Part, is_digit, is_number, push_trimmed, runs};
use super::{Scheme, general, maven};

static PEP_440: LazyLock<Regex> = LazyLock::new(|| {
    let stage = r"(?:[-_.]?(?:a|b|c|rc|alpha|beta|pre|preview)[-_.]?[0-9]*)?";
    let post = r"(?:-[0-9]+|[-_.]?(?:post|rev|r)[-_.]?[0-9]*)?";
    let rest = r"(?:[-_.]?dev[-_.]?[0-9]*)?(?:\+[-_.a-z0-9]+)?";
    Regex::new(&format!(r"^(?:[0-9]+!)?[0-9]+(?:\.[0-9]+)*{stage}{post}{rest}$"))
        .expect("the pattern is valid")
});

/// The key of a version that a package manager orders.
pub(super) fn key(text: &str, scheme: Scheme) -> Vec<Part> {
    let mut key = Vec::new();
    let lower = text.to_ascii_lowercase();
    let public = lower.split('+').next().unwrap_or_default();
    match scheme {
        Scheme::Debian => package(text, &mut key, debian),
        Scheme::Rpm => package(text, &mut key, rpm),
        Scheme::Apk => apk(text, &mut key),
        Scheme::Semver | Scheme::Pub => semver(text, scheme, &mut key),
        Scheme::Nuget => semver(&lower, scheme, &mut key),
        Scheme::Python => python(&lower, &mut key),
        Scheme::Maven => push_trimmed(maven::parts(text), &mut key),
        Scheme::Ruby => push_trimmed(words(&lower.replace('-', ".pre."), ruby), &mut key),
        Scheme::Composer => push_trimmed(words(public, stage), &mut key),
        Scheme::Generic | Scheme::Maker(_) => push_trimmed(general::parts(&lower), &mut key),
    }
    key
}

/// Whether a version keeps to its scheme's grammar. A package manager puts any other below all that do.
pub(super) fn is_standard(text: &str, scheme: Scheme) -> bool {
    match scheme {
        Scheme::Python => PEP_440.is_match(&text.to_ascii_lowercase()),
        _ => true,
    }
}

/// Numbers and words, with separators ignored.
fn words(text: &str, qualifier: fn(&str) -> Option<Part>) -> impl Iterator<Item = Part> {
    runs(text)
        .filter(|run| run.starts_with(char::is_alphanumeric))
        .filter_map(move |run| if is_number(run) { Some(Part::number(run)) } else { qualifier(run) })
}

fn ruby(word: &str) -> Option<Part> {
    Some(Part::Before(0, word.to_owned()))
}

/// The stages of PEP 440 and of Composer.
fn stage(word: &str) -> Option<Part> {
    Some(match word {
        "dev" => Part::before(0),
        "a" | "alpha" => Part::before(2),
        "b" | "beta" => Part::before(3),
        "c" | "rc" | "pre" | "preview" => Part::before(4),
        "stable" | "final" => return None,
        "post" | "rev" | "r" | "p" | "pl" | "patch" => Part::after("post"),
        _ => Part::Before(1, word.to_owned()),
    })
}

fn python(text: &str, key: &mut Vec<Part>) {
    let (epoch, rest) = text.split_once('!').unwrap_or(("0", text));
    let (public, local) = rest.split_once('+').unwrap_or((rest, ""));
    key.push(Part::number(epoch));
    // PEP 440 reads `1.0-1` as `1.0.post1`.
    match public.rsplit_once('-').filter(|(base, post)| base.ends_with(is_digit) && is_number(post)) {
        Some((base, post)) => push_trimmed(words(&format!("{base}.post{post}"), stage), key),
        None => push_trimmed(words(public, stage), key),
    }
    if !local.is_empty() {
        key.push(Part::after("+"));
        let part = |name| if is_number(name) { Part::number(name) } else { Part::after(name) };
        key.extend(local.split(['.', '-', '_']).map(part));
    }
}

fn semver(text: &str, scheme: Scheme, key: &mut Vec<Part>) {
    let (text, build) = text.split_once('+').unwrap_or((text, ""));
    let (release, pre_release) = text.split_once('-').unwrap_or((text, ""));
    push_trimmed(general::parts(&release.to_ascii_lowercase()), key);
    let part = |name: &str| if is_number(name) { Part::number(name) } else { Part::Word(name.to_owned()) };
    if !pre_release.is_empty() {
        key.push(Part::before(0));
        key.extend(pre_release.split('.').map(part));
    }
    if !build.is_empty() && scheme == Scheme::Pub {
        key.push(Part::after("+"));
        key.extend(build.split('.').map(part));
    }
}

/// The epoch of a dpkg or rpm version, if it has one, and the rest.
pub(super) fn split_epoch(text: &str) -> (Option<&str>, &str) {
    match text.split_once(':').filter(|(epoch, _)| is_number(epoch)) {
        Some((epoch, rest)) => (Some(epoch), rest),
        None => (None, text),
    }
}

/// `epoch:upstream-revision`, as dpkg and rpm both write it.
fn package(text: &str, key: &mut Vec<Part>, field: fn(&str, &mut Vec<Part>)) {
    let (epoch, rest) = split_epoch(text);
    let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
    key.push(Part::number(epoch.unwrap_or_default()));
    field(upstream, key);
    key.push(Part::End);
    field(revision, key);
}

/// dpkg alternates text and numbers. In text, `~` sorts before the end, and letters before other characters.
fn debian(field: &str, key: &mut Vec<Part>) {
    let mut rest = field;
    loop {
        let (text, after) = rest.split_at(rest.find(is_digit).unwrap_or(rest.len()));
        let (digits, after) = after.split_at(after.find(|c| !is_digit(c)).unwrap_or(after.len()));
        key.extend(text.chars().map(|c| match c {
            '~' => Part::before(0),
            _ if c.is_ascii_alphabetic() => Part::Number(c.into()),
            _ => Part::Number(u128::from(c) + 256),
        }));
        key.extend([Part::End, Part::number(digits)]);
        rest = after;
        if rest.is_empty() {
            return;
        }
    }
}

fn rpm(field: &str, key: &mut Vec<Part>) {
    key.extend(runs(field).filter_map(|run| match run.as_bytes()[0] {
        b'~' => Some(Part::before(0)),
        b'^' => Some(Part::after("")),
        b'0'..=b'9' => Some(Part::number(run)),
        b'a'..=b'z' | b'A'..=b'Z' => Some(Part::after(run)),
        _ => None,
    }));
}

/// After the same numbers, apk puts pre-releases first, then revisions, suffixes, letters and further numbers.
fn apk(text: &str, key: &mut Vec<Part>) {
    const BEFORE: [&str; 4] = ["alpha", "beta", "pre", "rc"];
    const AFTER: [&str; 5] = ["cvs", "svn", "git", "hg", "p"];
    let (text, revision) = text.split_once("-r").unwrap_or((text, ""));
    let revision = runs(revision).next().filter(|run| is_number(run)).unwrap_or_default();
    let mut previous = "";
    for run in runs(text.split('~').next().unwrap_or_default()) {
        let place = |words: &[&str]| words.iter().position(|word| *word == run && previous == "_");
        if is_number(run) && run.starts_with('0') && previous == "." {
            // With a leading zero it is a fraction: 1.02 is below 1.1.
            key.extend([Part::ZERO, Part::after(run)]);
        } else if is_number(run) {
            key.push(Part::number(run));
        } else if let Some(rank) = place(&BEFORE) {
            key.push(Part::before(rank as u8));
        } else if let Some(rank) = place(&AFTER) {
            key.push(Part::After(format!("_{rank}")));
        } else if run.starts_with(char::is_alphabetic) {
            key.push(if previous == "_" { Part::Before(9, run.to_owned()) } else { Part::after(run) });
        }
        previous = run;
    }
    if Part::number(revision) != Part::ZERO {
        key.extend([Part::after("-"), Part::number(revision)]);
    }
}
