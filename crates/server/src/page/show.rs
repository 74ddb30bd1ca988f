//! How the templates word things.

use analyzer::Status;
pub(super) use desk::filled;
use desk::{Mark, Story};
use jiff::Timestamp;
use links::{Judgement, Verdict};
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer, value};

const URL_CHARS: usize = 300;

/// An enum's value as results spell it, which also serves as its CSS class.
pub(crate) fn word(value: &impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

/// The reverse of [`word`].
pub(super) fn from_word<T: DeserializeOwned>(word: &str) -> Option<T> {
    T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(word)).ok()
}

/// A message with quotation marks where it has backticks for a terminal.
pub(super) fn quoting(message: &str) -> String {
    let quoted =
        |(at, piece): (usize, &str)| if at % 2 == 1 { format!("“{piece}”") } else { piece.to_owned() };
    tables::printable(message).split('`').enumerate().map(quoted).collect()
}

/// A message of the desk as a sentence for the page, without the clauses that name a command or a flag.
pub(super) fn sentence(message: &str) -> String {
    let is_for_a_terminal = |clause: &&str| clause.contains("`threatsift ") || clause.contains("(--");
    let mut clauses = message.split("; ");
    let first = clauses.next();
    let kept: Vec<&str> =
        first.into_iter().chain(clauses.filter(|clause| !is_for_a_terminal(clause))).collect();
    let mut sentence = quoting(kept.join("; ").trim_end_matches('.')) + ".";
    // A file's or a source's name keeps its spelling.
    if sentence.split_once(' ').is_some_and(|(word, _)| word.bytes().all(|byte| byte.is_ascii_lowercase())) {
        sentence[..1].make_ascii_uppercase();
    }
    sentence
}

pub(super) fn words(value: &impl Serialize) -> String {
    word(value).replace('_', " ")
}

/// A stranger's line, with its links defanged and nothing in it that reorders or hides text.
pub(super) fn text(line: &str) -> String {
    desk::defuse(line)
}

pub(super) fn defanged(link: &str) -> String {
    let shown: String = link.chars().take(URL_CHARS).collect();
    tables::printable(&links::defang(&shown)).into_owned() + if shown.len() < link.len() { "…" } else { "" }
}

/// Where a document may be opened: never at a link that was itself judged dangerous.
pub(super) fn web_address(scan: &scan::Scan) -> Option<String> {
    let address = desk::web_address(scan.url.as_deref()?)?;
    let is_dangerous =
        |link: &Judgement| link.verdict >= Verdict::Suspicious && link.url.as_ref() == Some(&address);
    (!scan.links.iter().any(is_dangerous)).then_some(address)
}

/// A source's name without what all addresses share.
pub(super) fn source(name: &str) -> String {
    let short = match name.split_once("://") {
        Some((_, address)) => address.trim_start_matches("www.").split('/').next(),
        None if std::path::Path::new(name).is_absolute() => name.rsplit(std::path::is_separator).next(),
        None => None,
    };
    tables::printable(short.unwrap_or(name)).into_owned()
}

pub(super) fn status(status: &Status) -> &'static str {
    match status {
        Status::Affected => "Affected",
        Status::Unknown => "May be affected",
        Status::NotAffected => "Not affected",
    }
}

/// What a mark says, such as `Marked as handled for Network`.
pub(super) fn mark(record: &desk::MarkRecord) -> String {
    let said = match &record.mark {
        Mark::Link { verdict, .. } => format!("Marked as {verdict}"),
        Mark::Duplicate { of: Some(original), .. } => format!("Merged into story {original}"),
        Mark::Assigned { to: Some(to), .. } => format!("Assigned to {to}"),
        Mark::Assigned { to: None, .. } => "Given back to its owner".into(),
        Mark::Accepted { .. } => "Risk accepted".into(),
        Mark::NotAffected { flaw, .. } => format!("Marked as not affected by {flaw}"),
        mark => format!("Marked as {}", mark.kind().replace('_', " ")),
    };
    let owner = record.owner.iter().map(|owner| format!(" for {owner}"));
    let until = record.until.iter().map(|until| format!(" until {}", until.strftime("%-d %b %Y")));
    text(&(said + &owner.chain(until).collect::<String>()))
}

/// What a mark was made on: a title, or a link.
pub(super) fn subject(record: &desk::MarkRecord) -> String {
    match &record.mark {
        Mark::Link { url, .. } => defanged(url),
        _ => text(&record.subject),
    }
}

/// How a story goes on. A document without a title is headed by its first words, which need no repeating.
pub(super) fn summary(story: &Story) -> Option<String> {
    let repeated = story.title.strip_suffix('…').and_then(|start| story.summary.strip_prefix(start));
    let summary = repeated.map_or(story.summary.clone(), |rest| format!("…{}", rest.trim_start()));
    (!summary.trim_matches('…').is_empty() && summary != story.title).then(|| text(&summary))
}

/// The sources that report a story, in a few words.
pub(super) fn reporters(story: &Story) -> String {
    let named: Vec<String> = story.sources.iter().take(2).map(|name| source(name)).collect();
    match story.sources.len() - named.len() {
        0 => named.join(", "),
        others => format!("{} and {others} more", named.join(", ")),
    }
}

pub(super) fn first<'a, T>(items: &'a [T], most: &usize) -> &'a [T] {
    &items[..items.len().min(*most)]
}

pub(super) fn percent(share: &f32) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 1.0 => "<1%".into(),
        percent if percent > 99.0 && percent < 100.0 => ">99%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// Such as `1,204`.
pub(super) fn number(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Such as `1 story` or `2 stories`.
pub(super) fn counted(count: impl ToString, one: &str, several: &str) -> String {
    let count = number(count);
    format!("{count} {}", if count == "1" { one } else { several })
}

pub(super) fn ago(time: &Timestamp) -> String {
    match (Timestamp::now().as_second() - time.as_second()) / 60 {
        0 => "just now".into(),
        minutes @ 1..60 => format!("{minutes} min ago"),
        minutes @ 60..1440 => format!("{} h ago", minutes / 60),
        minutes @ 1440..10_080 => counted(minutes / 1440, "day ago", "days ago"),
        _ => time.strftime("%-d %b %Y").to_string(),
    }
}

pub(super) fn health(health: &desk::Health) -> String {
    if *health == desk::Health::Ok { "Well".into() } else { format!("{health:?}") }
}
