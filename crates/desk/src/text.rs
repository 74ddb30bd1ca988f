//! Text made short and safe to show, and the few wordings that all fronts share.

use jiff::Timestamp;
use links::IndicatorKind;
use unicode_normalization::UnicodeNormalization;

/// Such as `2027-01-04 09:30 UTC`.
pub fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// The day in UTC, such as `2027-01-04`.
pub fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

/// Today in UTC, such as `2027-01-04`.
pub fn today() -> String {
    day(Timestamp::now())
}

/// An owner's name with single spaces and composed letters, so that names that look the same are the same.
pub(crate) fn tidy_name(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").nfc().collect()
}

/// What all spellings of an owner's name share. Work and alerts are routed by it.
pub fn owner_key(name: &str) -> String {
    tidy_name(name).to_lowercase()
}

/// What was typed, without the spaces around it, unless that is nothing.
pub fn filled(text: impl AsRef<str>) -> Option<String> {
    Some(text.as_ref().trim().to_owned()).filter(|text| !text.is_empty())
}

/// The start of a text on one line, cut between words where it can be.
pub(crate) fn excerpt(text: &str, most_chars: usize) -> String {
    let (mut excerpt, mut room) = (String::new(), most_chars);
    for word in text.split_whitespace() {
        let chars = word.chars().count();
        if chars > room {
            if room > most_chars / 2 {
                excerpt.extend(word.chars().take(room));
            }
            return format!("{}…", excerpt.trim_end());
        }
        excerpt.extend([word, " "]);
        room = room.saturating_sub(chars + 1);
    }
    excerpt.trim_end().to_owned()
}

/// The first `most` items, then a count of the others.
pub fn first_few(items: &[impl ToString], most: usize, plural: &str) -> Vec<String> {
    let shown = if items.len() <= most.saturating_add(1) { items.len() } else { most };
    let more = (shown < items.len()).then(|| format!("and {} more {plural}", items.len() - shown));
    items[..shown].iter().map(ToString::to_string).chain(more).collect()
}

/// A stranger's line, with its URLs defanged and nothing in it that steers a terminal.
pub fn defuse(text: &str) -> String {
    let (mut defused, mut at) = (String::new(), 0);
    for found in links::find_indicators(text) {
        if found.kind == IndicatorKind::Url && !found.defanged && found.range.start >= at {
            defused.extend([&text[at..found.range.start], &links::defang(&text[found.range.clone()])]);
            at = found.range.end;
        }
    }
    tables::printable(&(defused + &text[at..])).into_owned()
}

/// The text with nothing in it that Markdown reads as markup.
pub(crate) fn markdown(text: &str) -> String {
    let escape = |c| r"\`*_[]<>|&~!#$@".contains(c).then_some('\\');
    text.chars().flat_map(|c| escape(c).into_iter().chain([c])).collect()
}
