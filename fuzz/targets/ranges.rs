//! Version ranges in prose, in a record where the text is JSON, and in the fields of a record.

#![no_main]

use std::sync::LazyLock;

use analyzer::{Analyzer, Asset, Inventory, Source};
use serde_json::json;

static ANALYZER: LazyLock<Analyzer> = LazyLock::new(|| {
    let assets = [("OpenSSH", "9.6p1"), ("nginx", "1.18.0"), ("Log4j", "2.0-beta9"), ("FortiOS", "")];
    Analyzer::new(Inventory::new(assets.map(|(product, version)| Asset::new(product, version)).into()))
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let record = serde_json::from_str(text).ok();
    for mention in ANALYZER.analyze(&Source { record: record.as_ref(), ..Source::new(text) }).mentions {
        assert!(mention.start < mention.end && mention.end <= text.chars().count());
    }
    let mut lines = text.lines();
    let [first, last, change] = [(); 3].map(|()| lines.next());
    let changes = json!([{"at": change, "status": "unaffected"}]);
    let range = json!({"version": first, "lessThan": last, "changes": changes, "status": "affected"});
    let entry = json!({"product": "nginx", "versions": [range, {"version": text, "status": "affected"}]});
    let record =
        json!({"cveMetadata": {"cveId": "CVE-2030-1000"}, "containers": {"cna": {"affected": [entry]}}});
    ANALYZER.analyze(&Source { record: Some(&record), ..Source::new("") });
});
