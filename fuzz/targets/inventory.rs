//! Any file as an inventory, whose rows are then identified and summed up.

#![no_main]

use analyzer::{Import, Inventory, Summary, identify};
use tables::Input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = Input::uncompressed("inventory", std::io::Cursor::new(bytes.to_vec()));
    if let Ok(import) = Import::new(input) {
        let identities: Vec<_> = import.assets.iter().map(identify).collect();
        let summary = Summary::of(import.assets.iter().zip(&identities), "2026-01-01");
        Inventory::new(import.assets).names().find(&summary.to_string());
    }
});
