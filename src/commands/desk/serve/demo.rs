//! A desk to try things on, made from the examples.

use std::fs;
use std::ops::ControlFlow;

use analyzer::Import;
use anyhow::Result;
use desk::{AssetEdit, Desk, Selection, SourceOptions};
use tables::Input;

const INVENTORY: &[u8] = include_bytes!("../../../../examples/inventory.csv");
/// Each source's name, file name and content.
const SOURCES: [(&str, &str, &str); 2] = [
    ("Example news", "feed.xml", include_str!("../../../../examples/feed.xml")),
    ("Example advisories", "advisories.xml", include_str!("../../../../examples/advisories.xml")),
];

pub fn fill(desk: &Desk) -> Result<()> {
    desk.edit_assets(AssetEdit::Add(Import::new(Input::new("inventory.csv", INVENTORY)?)?.assets))?;
    for (name, file, content) in SOURCES {
        let path = desk.home().join(file);
        fs::write(&path, content)?;
        desk.add_source(&path.to_string_lossy(), Some(name), SourceOptions::default())?;
    }
    desk.collect(Selection::All, |_| ControlFlow::Continue(()))?;
    Ok(())
}
