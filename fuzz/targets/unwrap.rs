//! Reading a link through its wrappers, and judging it.

#![no_main]

use std::sync::LazyLock;

use links::{Address, Judge};

static JUDGE: LazyLock<Judge> = LazyLock::new(|| Judge::built_in().unwrap());

libfuzzer_sys::fuzz_target!(|link: &str| {
    let Ok(address) = Address::read(link) else { return };
    assert!(address.host().is_ascii());
    assert_eq!(Address::read(address.url()).expect("a normal URL can be read").host(), address.host());
    let score = JUDGE.judge(&[link.into()]).remove(0).phishing;
    assert!(score.is_none_or(|score| (0.0..=1.0).contains(&score)));
});
