//! The trend: a bar for each day, drawn as SVG.

use askama::Template;
use desk::{Day, Desk};

use super::show;

const DAYS: u16 = 30;
const HEIGHT: i64 = 100;
/// So that one document of ours shows among thousands.
const LEAST_HEIGHT: i64 = 3;

#[derive(Template)]
#[template(path = "chart.html")]
pub(super) struct Chart {
    days: Vec<Day>,
    highest: i64,
}

impl askama::filters::HtmlSafe for Chart {}

impl Chart {
    pub fn of(desk: &Desk) -> desk::Result<Self> {
        let days = desk.trend(DAYS)?;
        Ok(Self { highest: days.iter().map(|day| day.documents).fold(1, i64::max), days })
    }

    /// A day's bars from back to front: each one's class and height.
    fn bars(&self, day: &Day) -> impl Iterator<Item = (&'static str, i64)> {
        let counts = [("read", day.documents), ("kept", day.kept), ("ours", day.ours)].into_iter();
        let height = |count| LEAST_HEIGHT.max(count * HEIGHT / self.highest);
        counts.filter(|&(_, count)| count > 0).map(move |(class, count)| (class, height(count)))
    }

    fn totals(&self) -> [(&'static str, &'static str, i64); 3] {
        let sum = |count: fn(&Day) -> i64| self.days.iter().map(count).sum();
        [
            ("read", "Read", sum(|day| day.documents)),
            ("kept", "About security", sum(|day| day.kept)),
            ("ours", "About our assets", sum(|day| day.ours)),
        ]
    }
}
