//! Reading a link through its wrappers, and judging it.

#![no_main]

use std::sync::LazyLock;

use links::{Address, Judge};

static JUDGE: LazyLock<Judge> = LazyLock::new(|| Judge::built_in().unwrap());

libfuzzer_sys::fuzz_target!(|link: &str| {
    let Ok(address) = Address::read(link) else { return };
    assert!(address.host().is_ascii());
    // A one-word host such as `hxxp` may be read again as a scheme; it is internal either way.
    let again = Address::read(address.url()).expect("a normal URL can be read");
    assert!(again.host() == address.host() || (again.is_internal() && address.is_internal()));
    let score = JUDGE.judge(&[link.into()]).remove(0).phishing;
    assert!(score.is_none_or(|score| (0.0..=1.0).contains(&score)));
});
