//! Any bytes as `winmail.dat`.

#![no_main]

mod shared;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shared::read("winmail.dat", b"\x78\x9f\x3e\x22", bytes));
