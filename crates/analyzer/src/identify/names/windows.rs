//! Windows, whose releases are told by a name, by a build number, or by both.

use std::sync::LazyLock;

use super::spelling::words;
use super::table;

pub(crate) const CLIENT: &str = "microsoft:windows";
pub(crate) const SERVER: &str = "microsoft:windows_server";

/// One release: a line of `data/windows.txt`.
#[derive(Debug)]
pub(crate) struct Release {
    pub id: &'static str,
    pub line: Vec<String>,
    /// The first three numbers of its builds, such as `10.0.22631`.
    pub build: &'static str,
    /// Other names, such as `ltsc2021`.
    names: &'static str,
    /// Whether support had ended for its ordinary editions when the table was made.
    pub is_retired: bool,
}

static RELEASES: LazyLock<Vec<Release>> = LazyLock::new(|| {
    let release = |[id, line, build, state, names]: [&'static str; 5]| {
        let line = line.split(' ').map(str::to_owned).collect();
        Release { id, line, build, names, is_retired: state == "retired" }
    };
    table::rows(include_str!("../../../data/windows.txt")).map(release).collect()
});

pub(super) fn is_windows(id: &str) -> bool {
    [CLIENT, SERVER].contains(&id)
}

fn releases(id: &str) -> impl Iterator<Item = &'static Release> {
    RELEASES.iter().filter(move |release| release.id == id)
}

/// The release line in a name of Windows: `11` and `23h2` in "Windows 11 Pro, version 23H2". `None` for other products.
pub(crate) fn line_in_name(id: &str, name: &str) -> Option<Vec<String>> {
    releases(id).next()?;
    let words = words(name);
    let pairs: Vec<String> = words.windows(2).map(<[String]>::concat).collect();
    let has = |part: &str| pairs.iter().chain(&words).any(|word| word == part);
    let major = words.iter().find(|word| releases(id).any(|release| release.line[0] == **word));
    let is_named = |release: &&Release| {
        let is_of_major = release.line.len() == 1 || major.is_none_or(|major| *major == release.line[0]);
        let has_last = release.line.last().is_some_and(|last| has(last));
        is_of_major && (has_last || release.names.split_whitespace().any(has))
    };
    // The table puts "2012 R2" before "2012", and "23H2" before the "2022" with which records write it.
    let named = releases(id).find(is_named).filter(|release| major.is_some() || release.line.len() == 1);
    if let Some(release) = named {
        return Some(release.line.clone());
    }
    // A release that the table lacks, such as Windows 98 or Windows Server 1903, is none of those that it has.
    let is_release = |word: &&String| {
        is_half_year(word) || major.is_none() && matches!(word.parse(), Ok(95 | 98 | 1500..2100))
    };
    let other = words.iter().take(5).find(is_release).map(|word| format!("release {word}"));
    Some(major.cloned().into_iter().chain(other).collect())
}

/// Whether a comma only parts a release from its name, as in "Windows Server 2022, 23H2 Edition".
pub(super) fn is_one_release(name: &str) -> bool {
    let goes_on =
        |rest: &str| words(rest).first().is_some_and(|word| word == "version" || is_half_year(word));
    name.contains("Windows") && name.split_once(',').is_some_and(|(_, rest)| goes_on(rest))
}

/// Such as `23h2`.
fn is_half_year(word: &str) -> bool {
    matches!(word.as_bytes(), [b'0'..=b'9', b'0'..=b'9', b'h', b'1' | b'2'])
}

/// The release of this line.
pub(crate) fn of_line(id: &str, line: &[String]) -> Option<&'static Release> {
    releases(id).find(|release| release.line == line)
}

/// The release of a build such as `10.0.22631.2861`, `22631.2861` or `10.0 (22631)`, and that build in full.
pub(crate) fn of_build(id: &str, version: &str) -> Option<(&'static Release, String)> {
    let numbers: Vec<&str> =
        version.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    numbers.iter().enumerate().find_map(|(at, number)| {
        let release = releases(id).find(|release| release.build.rsplit('.').next() == Some(number))?;
        let revision =
            numbers.get(at + 1).filter(|revision| version.contains(&format!("{number}.{revision}")));
        Some((release, format!("{}.{}", release.build, revision.unwrap_or(&"x"))))
    })
}
