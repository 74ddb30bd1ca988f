//! Dates as feeds, mail and services write them.

use jiff::fmt::rfc2822;
use jiff::tz::Offset;
use jiff::{Timestamp, civil};

/// Zones that feeds use although RFC 822 does not know them. Those with two meanings (IST) are left out.
const ZONES: [(&str, &str); 11] = [
    ("UTC", "+0000"),
    ("BST", "+0100"),
    ("CET", "+0100"),
    ("CEST", "+0200"),
    ("EET", "+0200"),
    ("EEST", "+0300"),
    ("MSK", "+0300"),
    ("JST", "+0900"),
    ("KST", "+0900"),
    ("AEST", "+1000"),
    ("AEDT", "+1100"),
];

/// Reads RFC 3339 and RFC 822, with their usual slips. A time without a zone is UTC.
pub(crate) fn parse(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    let without_zone = || Offset::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    // Go prints `2026-02-03 13:55:44 +0100 CET`.
    let with_zone_name = || match text.splitn(4, ' ').collect::<Vec<_>>()[..] {
        [date, time, offset, ..] => format!("{date}T{time}{}", offset.replace("UTC", "Z")).parse().ok(),
        _ => None,
    };
    text.parse()
        .ok()
        .or_else(with_zone_name)
        .or_else(without_zone)
        .or_else(|| as_in_a_table(text))
        .or_else(|| rfc2822::parse(&tidy_rfc822(text)?).ok().map(Into::into))
}

/// A date in numbers, as a spreadsheet saves it. One that can be read as two different days is not read.
fn as_in_a_table(text: &str) -> Option<Timestamp> {
    let (date, time) = text.split_once(' ').unwrap_or((text, "0:00"));
    let time = ["%H:%M:%S", "%H:%M"].iter().find_map(|form| civil::Time::strptime(form, time).ok())?;
    let forms = ["%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y"].iter();
    let mut days =
        forms.filter_map(|form| civil::Date::strptime(form, date).ok()).filter(|day| day.year() > 999);
    let day = days.next().filter(|&first| days.all(|other| other == first))?;
    Offset::UTC.to_timestamp(day.to_datetime(time)).ok()
}

fn tidy_rfc822(text: &str) -> Option<String> {
    let is_weekday = |word: &&str| {
        let start = word.get(..3).unwrap_or_default().to_lowercase();
        ["mon", "tue", "wed", "thu", "fri", "sat", "sun"].contains(&start.as_str())
    };
    // The weekday is often wrong, and tells nothing.
    let mut words = text.split([' ', ',', '\t', '\n']).filter(|word| !word.is_empty()).skip_while(is_weekday);
    let (first, second, year) = (words.next()?, words.next()?, words.next()?);
    let (day, month) = if first.starts_with(char::is_alphabetic) { (second, first) } else { (first, second) };
    let time = words.next().unwrap_or("00:00");
    let (time, joined_zone) = time.split_at(time.find(['+', '-', 'Z']).unwrap_or(time.len()));
    let padding = if time.find(':') == Some(1) { "0" } else { "" };
    let zone = Some(joined_zone).filter(|zone| !zone.is_empty()).or(words.next()).unwrap_or("+0000");
    let zone = ZONES.iter().find(|(name, _)| *name == zone).map_or(zone, |(_, offset)| offset);
    let zone = zone.strip_prefix("GMT").filter(|offset| !offset.is_empty()).unwrap_or(zone).replace(':', "");
    let month = month.get(..3)?;
    (!matches!(&*zone, "AM" | "PM")).then(|| format!("{day} {month} {year} {padding}{time} {zone}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_of_one_moment_is_read() {
        for spelling in [
            "Tue, 03 Feb 2026 13:03:00 PST",
            "Friday, 3 February 2026 21:03 UTC",
            "Tue, 03 Feb 26 22:03:00 +0100",
            "Feb 3, 2026 22:03:00 CET",
            "Wed, 04 Feb 2026 5:03:00 GMT+08:00",
            "3 Feb 2026 21:03:00",
            "Feb 03, 2026 16:03:00-0500",
            "2026/2/3 21:03:00",
            "03.02.2026 21:03",
            " 2026-02-03T21:03:00.000 ",
            "2026-02-03 16:03:00-0500",
            "2026-02-03 22:03:00.000 +0100 CET",
            "2026-02-03 21:03:00 UTC",
        ] {
            assert_eq!(super::parse(spelling), "2026-02-03T21:03:00Z".parse().ok(), "{spelling}");
        }
        for day in ["14/03/2026", "3/14/2026", "2026/03/14"] {
            assert_eq!(super::parse(day), "2026-03-14T00:00:00Z".parse().ok(), "{day}");
        }
        for unreadable in ["14/03/26", "sometime last week", "01/02/2026", "31 Feb 2026 10:00 GMT", ""] {
            assert_eq!(super::parse(unreadable), None, "{unreadable}");
        }
    }
}
