//! Finding and refanging links in any text.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    links::refang(&links::defang(text));
    links::find_links(text);
    for indicator in links::find_indicators(text) {
        assert!(text.get(indicator.range).is_some());
    }
});
