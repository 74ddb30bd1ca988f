//! Any bytes as a mail, saved or pasted. Run it with `-O`: mail-parser has a debug assertion that some damaged mails
//! trip, though it goes on to read them.

#![no_main]

mod shared;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shared::read("a.eml", b"From: ", bytes));
