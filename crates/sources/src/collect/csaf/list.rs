//! The two kinds of list that a CSAF provider keeps: `changes.csv` in a directory, and a ROLIE feed.

use jiff::Timestamp;
use serde::Deserialize;
use url::Url;

use crate::{Problem, dates};

/// Microsoft's and Red Hat's lists are the longest, with a file for each CVE.
const MAX_ENTRIES: usize = 1_000_000;

/// One advisory, and when it last changed.
pub(super) struct Entry {
    pub url: String,
    pub changed: Timestamp,
}

impl Entry {
    /// The file's own name, which is the advisory's id.
    pub fn name(&self) -> &str {
        self.url.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
    }
}

#[derive(Deserialize)]
pub(super) struct Rolie {
    #[serde(default)]
    entry: Vec<RolieEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RolieEntry {
    content: RolieLink,
    link: Vec<RolieLink>,
    published: String,
    updated: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RolieLink {
    rel: String,
    #[serde(alias = "src")]
    href: String,
}

impl Rolie {
    pub fn entries(&self, feed: &Url) -> Result<Vec<Entry>, Problem> {
        let entry = |entry: &RolieEntry| {
            let own = entry.link.iter().find(|link| link.rel == "self").unwrap_or(&entry.content);
            let changed = dates::parse(&entry.updated).or_else(|| dates::parse(&entry.published))?;
            Some(Entry { url: feed.join(&own.href).ok().filter(|_| !own.href.is_empty())?.into(), changed })
        };
        all_or_fault(self.entry.iter().map(entry))
    }
}

/// The lines of `PATH,TIME`.
pub(super) fn changes(csv: &str, list: &Url) -> Result<Vec<Entry>, Problem> {
    let entry = |line: &str| {
        let (path, time) = line.rsplit_once(',')?;
        let changed = dates::parse(time.trim().trim_matches('"'))?;
        Some(Entry { url: resolve(path.trim().trim_matches('"'), list)?.into(), changed })
    };
    all_or_fault(csv.lines().filter(|line| !line.trim().is_empty()).map(entry))
}

/// A path is meant to start at the list's directory, but some start at a folder above it.
fn resolve(path: &str, list: &Url) -> Option<Url> {
    let directory = &list.path()[..list.path().rfind('/')? + 1];
    let mut folders = path.match_indices('/').rev().map(|(at, _)| path.split_at(at + 1));
    let repeated =
        folders.find(|(folder, _)| directory.strip_suffix(folder).is_some_and(|it| it.ends_with('/')));
    list.join(repeated.map_or(path, |(_, rest)| rest)).ok()
}

/// The limit holds for one list, and for all of a provider's together.
pub(super) fn check_length(entries: &[Entry]) -> Result<(), Problem> {
    if entries.len() > MAX_ENTRIES {
        return Err(Problem::malformed("CSAF", format_args!("it lists more than {MAX_ENTRIES} files")));
    }
    Ok(())
}

/// A header or a stray line is passed over; a list of nothing else is no list.
fn all_or_fault(lines: impl Iterator<Item = Option<Entry>>) -> Result<Vec<Entry>, Problem> {
    let (mut entries, mut unreadable) = (Vec::new(), 0);
    for line in lines {
        unreadable += usize::from(line.is_none());
        entries.extend(line);
        check_length(&entries)?;
    }
    if unreadable > entries.len() {
        return Err(Problem::malformed("CSAF", "its list does not give each file's address and time"));
    }
    Ok(entries)
}
