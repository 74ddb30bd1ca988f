//! `brief`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use desk::{Desk, State, StoryFilter};
use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};

use super::TierName;
use crate::output::{self, Printer};

const DEFAULT_LIMIT: u32 = 20;

#[derive(clap::Args)]
pub struct Brief {
    /// Write a page to read or send on [default: text on a terminal, a story a line in a pipe]
    #[arg(long = "as", value_name = "FORM")]
    form: Option<Form>,
    /// Only what is new or changed since then: `last`, a date, a time, or a span such as 12h or 3d
    #[arg(long, value_name = "WHEN", value_parser = when)]
    since: Option<When>,
    /// Show every open story in full, new or not
    #[arg(long, conflicts_with = "since")]
    all: bool,
    /// Whose last look counts, where several people or scripts read one desk
    #[arg(long, value_name = "NAME", env = "THREATSIFT_USER", default_value = "", hide_default_value = true)]
    reader: String,
    /// The most stories to show [default: 20, or all of them with --since in a pipe]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Only this tier
    #[arg(long)]
    tier: Option<TierName>,
    /// Only the stories that expose this asset, by its id in `asset list`
    #[arg(long, value_name = "ID")]
    asset: Option<i64>,
    /// Only the stories that this watch matches
    #[arg(long, value_name = "NAME")]
    watch: Option<String>,
    /// Show handled stories in place of open ones
    #[arg(long)]
    handled: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Text,
    #[value(alias = "md")]
    Markdown,
    Html,
}

#[derive(Clone, Copy, PartialEq)]
enum When {
    LastLook,
    Time(Timestamp),
}

/// A date or time with no offset is in the local time zone.
fn when(text: &str) -> Result<When, String> {
    let (now, text) = (ZonedDateTime::now(), text.trim());
    let local = |time: DateTime| time.to_zoned_datetime(now.time_zone().clone()).map(Timestamp::from);
    let date_or_time = |_| local(text.replace('/', "-").parse()?);
    let ago = |span: Span| now.checked_sub(span.abs()).map(Timestamp::from);
    let time = match text.to_lowercase().as_str() {
        "last" => return Ok(When::LastLook),
        "today" => local(now.date().into()),
        "yesterday" => now.date().yesterday().and_then(|day| local(day.into())),
        span => text.parse::<Timestamp>().or_else(date_or_time).or_else(|_| ago(span.parse()?)),
    };
    time.map(When::Time).map_err(|_| {
        "give `last`, `today`, `yesterday`, a span such as 12h or 3d, a date such as 2026-06-15, or a time such as \
         2026-06-15T08:00"
            .into()
    })
}

impl Brief {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        let form = self.form.or(printer.is_table().then_some(Form::Text));
        let is_narrowed = self.tier.is_some() || self.asset.is_some() || self.watch.is_some() || self.handled;
        let starts_with_news = form.is_some() && !is_narrowed && !self.all;
        let when = self.since.or(starts_with_news.then_some(When::LastLook));
        let default_limit = if when.is_some() && form.is_none() { u32::MAX } else { DEFAULT_LIMIT };
        let filter = StoryFilter {
            state: Some(if self.handled { State::Handled } else { State::Open }),
            tier: self.tier.map(Into::into),
            asset: self.asset,
            watch: self.watch,
            since: match when {
                Some(When::LastLook) => desk.last_visit(&self.reader)?,
                Some(When::Time(time)) => Some(time.into()),
                None => None,
            },
            limit: self.limit.unwrap_or(default_limit),
            ..StoryFilter::default()
        };
        let mut brief = desk.brief(&filter)?;
        if self.since.is_some() {
            brief.earlier.clear();
        }
        match form {
            Some(Form::Text) => writeln!(io::stdout(), "{}", brief.text())?,
            Some(Form::Markdown) => writeln!(io::stdout(), "{}", brief.markdown())?,
            Some(Form::Html) => writeln!(io::stdout(), "{}", brief.html())?,
            None => {
                if !brief.healthy {
                    output::message(format_args!("warning: {}", brief.status));
                }
                printer.print(&brief.stories)?;
            }
        }
        // A part of the desk is no look at the whole.
        if when != Some(When::LastLook) || is_narrowed {
            return Ok(ExitCode::SUCCESS);
        }
        // A page counts the stories that it leaves out, but a script would never hear of them.
        let left_out = brief.passing.total() - brief.stories.len() as i64;
        if form.is_none() && left_out > 0 {
            output::message(format_args!(
                "warning: the next brief will repeat this one, since --limit left out {left_out} of the new stories"
            ));
        } else if let Err(error) = desk.record_visit(&self.reader, brief.moment) {
            output::message(format_args!("warning: the next brief will repeat this one: {error}"));
        }
        Ok(ExitCode::SUCCESS)
    }
}
