//! An inventory's CPE name and package URL, one on each line, against a record that names the same.

#![no_main]

use analyzer::{Analyzer, Asset, Inventory, Source};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|lines: &str| {
    let (cpe, purl) = lines.split_once('\n').unwrap_or((lines, ""));
    let asset = Asset { cpe: Some(cpe.into()), purl: Some(purl.into()), ..Asset::new("thing", "") };
    asset.installed_version();
    let matched = json!({"vulnerable": true, "criteria": cpe, "versionEndExcluding": "2.0"});
    let record = json!({"id": "CVE-2024-0001", "descriptions": [], "configurations": [{"nodes": [{"cpeMatch": [matched]}]}]});
    Analyzer::new(Inventory::new(vec![asset])).analyze(&Source { record: Some(&record), ..Source::new("") });
});
