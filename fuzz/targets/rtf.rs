//! Any bytes as RTF.

#![no_main]

mod shared;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shared::read("a.rtf", b"{\\rtf1", bytes));
