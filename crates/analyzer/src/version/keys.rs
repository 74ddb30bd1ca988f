//! Each scheme's order, written as a sort key. Comparing keys is then one derived `Ord`, total by construction.

use super::Scheme;

/// One step of a sort key. The variants are in rising order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Part {
    /// Puts a version before the release that it extends: `rc`, `~`.
    Before(u8, String),
    End,
    /// Puts a version after the release that it extends, but before the next: `p`, `k`, `post`.
    After(String),
    Number(u64),
    /// A word in a SemVer pre-release, which outranks any number.
    Word(String),
}

pub(super) fn key(text: &str, scheme: Scheme) -> Vec<Part> {
    let mut key = Vec::new();
    match scheme {
        Scheme::Debian => package(text, &mut key, debian),
        Scheme::Rpm => package(text, &mut key, rpm),
        Scheme::Semver => semver(text, &mut key),
        Scheme::Python => {
            let (epoch, rest) = text.split_once('!').unwrap_or(("0", text));
            let (public, local) = rest.split_once('+').unwrap_or((rest, ""));
            key.push(number(epoch));
            // PEP 440 reads `1.0-1` as `1.0.post1`.
            match public.rsplit_once('-').filter(|(base, post)| base.ends_with(is_digit) && is_number(post)) {
                Some((base, post)) => qualified(&format!("{base}.post{post}"), scheme, &mut key),
                None => qualified(public, scheme, &mut key),
            }
            if !local.is_empty() {
                key.push(Part::After(format!("+{local}")));
            }
        }
        Scheme::Generic | Scheme::Maven | Scheme::Ruby => qualified(text, scheme, &mut key),
    }
    key.push(Part::End);
    key
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_digit)
}

fn number(digits: &str) -> Part {
    Part::Number(if digits.is_empty() { 0 } else { digits.parse().unwrap_or(u64::MAX) })
}

/// Runs of digits, runs of letters, and each other character alone.
pub(super) fn runs(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let end = match first {
            '0'..='9' => rest.find(|c| !is_digit(c)),
            'a'..='z' => rest.find(|c: char| !c.is_ascii_lowercase()),
            _ => Some(first.len_utf8()),
        };
        let (run, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = after;
        Some(run)
    })
}

/// `1.0.0` is `1`, and `1.0.0-rc1` is `1-rc1`.
fn drop_zeros(key: &mut Vec<Part>, keep: usize) {
    while key.len() > keep && key.last() == Some(&Part::Number(0)) {
        key.pop();
    }
}

/// Numbers and qualifying words, with separators ignored.
fn qualified(text: &str, scheme: Scheme, key: &mut Vec<Part>) {
    let keep = key.len() + 1;
    let text = text.replace("service pack", "sp").replace("fix pack", "fp");
    let mut runs = runs(&text).filter(|run| run.starts_with(char::is_alphanumeric) || *run == "~").peekable();
    while let Some(run) = runs.next() {
        if is_number(run) {
            key.push(number(run));
        } else if let Some(part) = qualifier(run, runs.peek().is_some_and(|next| is_number(next)), scheme) {
            drop_zeros(key, keep);
            key.push(part);
        }
    }
    drop_zeros(key, keep);
}

/// Where a word puts a version, or `None` for a word that only names an edition or says "released".
fn qualifier(word: &str, numbered: bool, scheme: Scheme) -> Option<Part> {
    let before = |rank| Some(Part::Before(rank, String::new()));
    let after = |word: &str| Some(Part::After(word.to_owned()));
    // A lone letter is a patch in OpenSSL's 1.1.1a, and a pre-release in 2.0a1.
    let is_stage = numbered || scheme == Scheme::Python;
    match (scheme, word) {
        (Scheme::Ruby, _) => Some(Part::Before(0, word.to_owned())),
        (Scheme::Maven, "snapshot") => before(6),
        (_, "~" | "dev" | "snapshot" | "nightly" | "canary") => before(0),
        (_, "alpha") => before(1),
        (_, "a") if is_stage => before(1),
        (_, "beta") => before(2),
        (_, "b") if is_stage => before(2),
        (_, "milestone") => before(3),
        (_, "m") if is_stage => before(3),
        (Scheme::Python, "c" | "pre" | "preview") | (_, "rc" | "cr") => before(5),
        (_, "pre" | "preview" | "ea") => before(4),
        (_, "final" | "ga" | "release") => None,
        (Scheme::Python, "post" | "rev" | "r") => after("post"),
        (Scheme::Maven, "sp") => after(""),
        (Scheme::Maven, _) => after(word),
        (_, "stable" | "lts" | "esr" | "ee" | "ce" | "v") => None,
        (_, "update") => after("u"),
        (_, "patch" | "pl") => after("p"),
        (_, "hotfix" | "hf") => after("h"),
        _ => after(word),
    }
}

fn semver(text: &str, key: &mut Vec<Part>) {
    let text = text.split('+').next().unwrap_or_default();
    let (release, pre_release) = text.split_once('-').unwrap_or((text, ""));
    qualified(release, Scheme::Generic, key);
    if !pre_release.is_empty() {
        key.push(Part::Before(0, String::new()));
        let part = |name: &str| if is_number(name) { number(name) } else { Part::Word(name.to_owned()) };
        key.extend(pre_release.split('.').map(part));
    }
}

/// `epoch:upstream-revision`, as dpkg and rpm both write it.
fn package(text: &str, key: &mut Vec<Part>, field: fn(&str, &mut Vec<Part>)) {
    let (epoch, rest) = text.split_once(':').unwrap_or(("0", text));
    let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
    key.push(number(epoch));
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
            '~' => Part::Before(0, String::new()),
            'a'..='z' => Part::After(c.to_string()),
            _ => Part::Word(c.to_string()),
        }));
        key.extend([Part::End, number(digits)]);
        rest = after;
        if rest.is_empty() {
            return;
        }
    }
}

fn rpm(field: &str, key: &mut Vec<Part>) {
    key.extend(runs(field).filter_map(|run| match run.as_bytes()[0] {
        b'~' => Some(Part::Before(0, String::new())),
        b'^' => Some(Part::After(String::new())),
        b'0'..=b'9' => Some(number(run)),
        b'a'..=b'z' => Some(Part::After(run.to_owned())),
        _ => None,
    }));
}
