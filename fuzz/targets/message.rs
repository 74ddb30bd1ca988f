//! Any bytes as a mail, saved or pasted.

#![no_main]

mod shared;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shared::read("a.eml", b"From: ", bytes));
