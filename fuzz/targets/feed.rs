//! Any bytes as RSS or Atom.

#![no_main]

mod shared;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shared::read("a.rss", b"<rss><channel>", bytes));
