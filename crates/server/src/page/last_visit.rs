//! Where one visit to the inbox ends and the next begins. A reload must not make the news old.

use desk::{Desk, Result, Since};
use jiff::Timestamp;

/// After this long without a look at the inbox, the next look is another visit.
const BREAK_SECONDS: i64 = 3600;

/// What the reader had seen when their previous visit ended.
pub(super) fn before_this_one(desk: &Desk, reader: &str) -> Result<Option<Since>> {
    let latest = desk.last_visit(&latest_look(reader))?;
    if let Some(latest) = latest.filter(|look| seconds_since(look) > BREAK_SECONDS) {
        desk.record_visit(reader, latest)?;
    }
    desk.last_visit(reader)
}

/// Notes a look at the inbox. On a first visit, whatever comes after it is new.
pub(super) fn note_look(desk: &Desk, reader: &str, moment: Since) -> Result<()> {
    match desk.last_visit(&latest_look(reader))? {
        Some(look) if look.change == moment.change && seconds_since(&look) < 60 => return Ok(()),
        Some(_) => {}
        None => desk.record_visit(reader, moment)?,
    }
    desk.record_visit(&latest_look(reader), moment)
}

/// No user's name has a line break.
fn latest_look(reader: &str) -> String {
    format!("{reader}\nlatest")
}

fn seconds_since(look: &Since) -> i64 {
    Timestamp::now().as_second() - look.time.as_second()
}
