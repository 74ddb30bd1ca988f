//! Version ranges in prose, and in an advisory's record where the text is JSON.

#![no_main]

use std::sync::LazyLock;

use analyzer::{Analyzer, Asset, Inventory, Source};

static ANALYZER: LazyLock<Analyzer> = LazyLock::new(|| {
    let assets = [("OpenSSH", "9.6p1"), ("nginx", "1.18.0"), ("Log4j", "2.0-beta9"), ("FortiOS", "")];
    Analyzer::new(Inventory::new(assets.map(|(product, version)| Asset::new(product, version)).into()))
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let record = serde_json::from_str(text).ok();
    for mention in ANALYZER.analyze(&Source { record: record.as_ref(), ..Source::new(text) }).mentions {
        assert!(mention.start < mention.end && mention.end <= text.chars().count());
    }
});
