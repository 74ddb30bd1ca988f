//! Results survive storage, and a change of inventory.

use std::sync::LazyLock;

use analyzer::Asset;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scan::{Config, Scan, Scanner};
use sources::Document;

static SCANNER: LazyLock<Scanner> = LazyLock::new(|| {
    Config { assets: vec![Asset::new("nginx", "1.18.0")], ..Config::default() }.scanner().unwrap()
});

#[test]
fn a_reading_made_without_the_inventory_gives_the_findings_of_a_scan() {
    let documents =
        [Document::from_text("Größe: a heap overflow in nginx before 1.20.1 lets an attacker run code.")];
    let without_assets = Config::default().scanner().unwrap();
    let (earlier, reading) = without_assets.read(&documents).remove(0);
    assert!(earlier.assets.is_empty());

    let findings = SCANNER.analyzer().findings(&reading);
    assert_eq!(findings[0].status, analyzer::Status::Affected);
    assert_eq!(findings, SCANNER.scan(&documents)[0].assets);
    assert_eq!(without_assets.read_again(&documents[0], &earlier), reading);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gets_a_result_that_reads_back(
        text in r"(\PC{0,6}|nginx| before 1\.2[0-9]\.1| is vulnerable|\. |CVE-2024-1234| https://example\.com/é |<b>|\x00|\n){0,20}"
    ) {
        let result = SCANNER.scan(&[Document::from_text(text.as_str())]).remove(0);
        prop_assert!((0.0..=1.0).contains(&result.relevance.security));
        prop_assert!(result.mentions.iter().all(|mention| mention.start < mention.end && mention.end <= text.chars().count()));
        prop_assert_eq!(serde_json::from_str::<Scan>(&serde_json::to_string(&result)?)?, result);
    }
}
