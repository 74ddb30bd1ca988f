//! Any file as an inventory, whose rows are then identified and summed up.

#![no_main]

use analyzer::{Import, Inventory, Summary};
use tables::Input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = Input::uncompressed("inventory", std::io::Cursor::new(bytes.to_vec()));
    if let Ok(import) = Import::new(input) {
        let inventory = Inventory::new(import.assets);
        inventory.names().find(&Summary::new(&inventory, "2026-01-01").to_string());
    }
});
