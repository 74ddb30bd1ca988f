//! A desk to try things on, made from the examples.

use std::fs;
use std::ops::ControlFlow;

use analyzer::Import;
use anyhow::Result;
use desk::{AssetEdit, Desk, Selection, SourceOptions, Watch};
use jiff::Timestamp;
use tables::Input;

const INVENTORY: &[u8] = include_bytes!("../../../../examples/inventory.csv");
/// Each source's name, file name and content.
const SOURCES: [(&str, &str, &str); 4] = [
    ("Example news", "feed.xml", include_str!("../../../../examples/feed.xml")),
    ("Example advisories", "advisories.xml", include_str!("../../../../examples/advisories.xml")),
    ("Example incidents", "incidents.xml", include_str!("../../../../examples/incidents.xml")),
    ("Reported mail", "reported.eml", include_str!("../../../../examples/reported.eml")),
];
const SUPPLIER: &str = "Examplepay";
/// The days that the examples are dated, all before 10:00 UTC.
const DAYS: [&str; 2] = ["Tue, 03 Feb 2026", "Mon, 07 Dec 2026"];

pub fn fill(desk: &Desk) -> Result<()> {
    desk.edit_assets(AssetEdit::Add(Import::new(Input::new("inventory.csv", INVENTORY)?)?.assets))?;
    desk.add_watch(Watch { name: SUPPLIER.into(), ..Watch::default() })?;
    let latest_morning = Timestamp::from_second(Timestamp::now().as_second() - 10 * 3600)?;
    let today = latest_morning.strftime("%a, %d %b %Y").to_string();
    for (name, file, content) in SOURCES {
        let path = desk.home().join(file);
        fs::write(&path, DAYS.iter().fold(content.to_owned(), |text, day| text.replace(day, &today)))?;
        desk.add_source(&path.to_string_lossy(), Some(name), SourceOptions::default())?;
    }
    desk.collect(Selection::All, |_| ControlFlow::Continue(()))?;
    Ok(())
}
