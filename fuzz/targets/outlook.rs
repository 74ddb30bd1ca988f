//! Any bytes as a `.msg` file; start from a corpus of real ones.

#![no_main]

mod shared;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shared::read("a.msg", b"", bytes));
