//! The ways in which logs write a time. One without a zone is taken as UTC.

use std::ops::Range;

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::fields::{Fields, Role};

const CIVIL_FORMS: [&str; 6] = [
    "%d %b %Y %H:%M:%S%.f",
    "%a %b %d %H:%M:%S %Y",
    "%Y/%m/%d %H:%M:%S%.f",
    "%d-%b-%Y %H:%M:%S%.f",
    "%b %d %Y %H:%M:%S%.f",
    "%d.%m.%Y %H:%M:%S",
];

/// A spreadsheet counts days. As seconds, these would all lie on 1 January 1970.
const SPREADSHEET_DAYS: Range<f64> = 30_000.0..80_000.0;
const UNIX_EPOCH_DAY: f64 = 25_569.0;

/// Which comes first in a date with slashes and the year last.
#[derive(Clone, Copy)]
enum Order {
    Day,
    Month,
}

impl Order {
    fn read(self, text: &str) -> Option<DateTime> {
        let forms = match self {
            Self::Day => ["%d/%m/%Y %H:%M:%S%.f", "%d/%m/%Y %I:%M:%S %p"],
            Self::Month => ["%m/%d/%Y %H:%M:%S%.f", "%m/%d/%Y %I:%M:%S %p"],
        };
        forms.iter().find_map(|form| DateTime::strptime(form, text).ok())
    }
}

/// Reads times. Neighbouring lines mostly have the same one, so the last is remembered.
#[derive(Default)]
pub(super) struct Clock {
    text: String,
    time: Option<Timestamp>,
    /// As the last date that could be read in only one way had it.
    order: Option<Order>,
}

impl Clock {
    /// Any date near the start of a log may show whether days or months come first in it.
    pub fn for_log(head: &str) -> Self {
        let order_of = |word: &str| {
            let reads = |form| word.len() >= 8 && Date::strptime(form, word).is_ok();
            match (reads("%d/%m/%Y"), reads("%m/%d/%Y")) {
                (true, false) => Some(Order::Day),
                (false, true) => Some(Order::Month),
                _ => None,
            }
        };
        let mut words = head.split([' ', '\t', '\n', ',', ';', '"', '=']);
        Self { order: words.find_map(order_of), ..Self::default() }
    }

    pub fn read(&mut self, fields: &Fields) -> Option<Timestamp> {
        let (date, time) = (fields.get(Role::Date), fields.get(Role::Time));
        let joined = date.zip(time).filter(|(_, time)| time.get(1..3).is_some_and(|part| part.contains(':')));
        let joined = joined.map(|(date, time)| format!("{date} {time}"));
        let text = joined.as_deref().or(time).or(date)?;
        if text != self.text {
            text.clone_into(&mut self.text);
            self.time = self.with_slashes(text).unwrap_or_else(|| timestamp(text));
        }
        self.time
    }

    /// The outer `None` is for a time of another form. No time is better than one in the wrong month.
    fn with_slashes(&mut self, text: &str) -> Option<Option<Timestamp>> {
        text.get(1..3).filter(|part| part.contains('/'))?;
        let time = match (Order::Day.read(text), Order::Month.read(text)) {
            (None, None) => return None,
            (Some(by_day), Some(by_month)) if by_day == by_month => Some(by_day),
            (Some(_), Some(_)) => {
                let usual = text.ends_with('M').then_some(Order::Month);
                self.order.or(usual).and_then(|order| order.read(text))
            }
            (by_day, by_month) => {
                self.order = Some(if by_day.is_some() { Order::Day } else { Order::Month });
                by_day.or(by_month)
            }
        };
        Some(time.and_then(|time| Offset::UTC.to_timestamp(time).ok()))
    }
}

fn timestamp(text: &str) -> Option<Timestamp> {
    if let Ok(number) = text.parse::<f64>() {
        let number = if SPREADSHEET_DAYS.contains(&number) {
            ((number - UNIX_EPOCH_DAY) * 86_400.0).round()
        } else {
            number
        };
        let seconds =
            [1.0, 1e3, 1e6, 1e9].into_iter().map(|unit| number / unit).find(|&seconds| seconds < 1e11)?;
        return Timestamp::from_microsecond((seconds * 1e6).round() as i64).ok();
    }
    let zoned = text.parse().or_else(|_| Timestamp::strptime("%d/%b/%Y:%H:%M:%S %z", text)).ok();
    zoned
        .or_else(|| civil(text.trim_end_matches(" UTC").trim_end_matches(" GMT")))
        .or_else(|| without_year(text))
}

fn civil(text: &str) -> Option<Timestamp> {
    let by_form = || CIVIL_FORMS.iter().find_map(|form| DateTime::strptime(form, text).ok());
    Offset::UTC.to_timestamp(text.parse().ok().or_else(by_form)?).ok()
}

/// Syslog's `Feb  3 10:00:00`: the latest such time, allowing for a clock in another zone.
fn without_year(text: &str) -> Option<Timestamp> {
    let latest = Timestamp::now() + SignedDuration::from_hours(24);
    let year = Offset::UTC.to_datetime(latest).year();
    let in_year = |year| {
        let time = DateTime::strptime("%Y %b %d %H:%M:%S%.f", format!("{year} {text}")).ok()?;
        Offset::UTC.to_timestamp(time).ok().filter(|&time| time <= latest)
    };
    in_year(year).or_else(|| in_year(year - 1))
}

/// The time with which a line of text starts.
pub(super) fn leading(line: &str) -> &str {
    let line = line.strip_prefix('<').and_then(|rest| rest.split_once('>')).map_or(line, |(_, rest)| rest);
    let line = line.strip_prefix("1 ").unwrap_or(line);
    if let Some((seconds, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        return seconds;
    }
    let Some(colon) = line.bytes().take(24).position(|byte| byte == b':') else { return "" };
    let end = line[colon..].find(' ').map_or(line.len(), |space| colon + space);
    let next = line[end..].split(' ').nth(1).unwrap_or_default();
    // After a weekday, as OpenWrt writes it, the year comes last.
    let is_year =
        next.len() == 4 && line.split(' ').nth(1).is_some_and(|month| month.starts_with(char::is_uppercase));
    &line[..end + if is_year || matches!(next, "AM" | "PM") { 1 + next.len() } else { 0 }]
}
