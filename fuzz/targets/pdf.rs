//! Any bytes as a PDF.

#![no_main]

mod shared;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shared::read("a.pdf", b"%PDF-", bytes));
