//! Any bytes as a picture; start from a corpus of real ones.

#![no_main]

mod shared;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shared::read("a.png", b"", bytes));
