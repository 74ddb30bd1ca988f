//! Which known products an inventory's rows are, and whether a source's product is one of them.

use analyzer::{Asset, Identity, Inventory, NameIndex, Ordinary, ProductName, Summary, identify, nearest};
use proptest::prelude::*;

fn cells(text: &str) -> impl Fn(usize) -> Option<String> {
    move |at| text.split(';').nth(at).map(str::trim).filter(|cell| !cell.is_empty()).map(str::to_owned)
}

/// Reads `vendor ; product ; version ; purl or platform`.
fn asset(row: &str) -> Asset {
    let cell = cells(row);
    let (purl, platform) = match cell(3) {
        Some(purl) if purl.starts_with("pkg:") => (Some(purl), None),
        platform => (None, platform),
    };
    Asset { vendor: cell(0), product: cell(1).unwrap(), version: cell(2), purl, platform, ..Asset::default() }
}

/// Reads `vendor ; name ; ecosystem`.
fn product(name: &str) -> ProductName {
    let cell = cells(name);
    ProductName {
        vendor: cell(0),
        names: cell(1).into_iter().collect(),
        ecosystem: cell(2),
        ..ProductName::default()
    }
}

fn cases() -> Vec<[&'static str; 3]> {
    let lines = include_str!("names.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split(" | ").collect::<Vec<_>>().try_into().unwrap()).collect()
}

#[test]
fn a_sources_product_is_an_assets_only_as_the_table_says() {
    let mut wrong = Vec::new();
    for [row, name, expected] in cases() {
        let likeness = identify(&asset(row)).likeness(&product(name));
        let got = likeness.map_or("none".to_owned(), |likeness| format!("{likeness:?}").to_lowercase());
        if got != expected {
            wrong.push(format!("{row} | {name}: {got}, not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn keys_the_index_and_a_stored_identity_all_give_the_same_matches() {
    let inventory = Inventory::new(cases().iter().map(|[row, ..]| asset(row)).collect());
    let stored: Vec<Identity> =
        serde_json::from_str(&serde_json::to_string(inventory.identities()).unwrap()).unwrap();
    assert_eq!(stored, inventory.identities());
    for name in cases().iter().map(|[_, name, _]| product(name)) {
        let alike =
            stored.iter().enumerate().filter_map(|(at, identity)| Some((at, identity.likeness(&name)?)));
        let alike: Vec<_> = alike.collect();
        assert_eq!(inventory.matching(&name), alike, "{name:?}");
        assert!(alike.iter().all(|&(at, _)| stored[at].keys().iter().any(|key| name.keys().contains(key))));
    }
}

#[test]
fn a_version_is_put_into_its_products_numbering() {
    let rows = [
        ("Python Software Foundation ; Python ; 3.9.13150.0", "3.9.13"),
        ("; Python 3.12.1 (64-bit) ; 3.12.1150.0", "3.12.1"),
        ("Oracle ; Java 8 Update 351 (64-bit) ; 8.0.3510.10", "8u351"),
        ("Oracle ; Java SE Runtime Environment ; 1.8.0_421", "8u421"),
        ("Zoom ; Zoom Workplace (64-bit) ; 6.0.39959", "6.0.x"),
        ("; MariaDB ; 5.5.5-10.6.5-MariaDB", "10.6.5"),
        ("Microsoft ; Microsoft .NET Runtime - 6.0.25 (x64) ; 48.100.4028", "6.0.25"),
        ("Microsoft ; Windows 11 ; 22H2", "10.0.22621.x"),
        ("Microsoft ; Windows 11 Pro ; 22631.2861", "10.0.22631.2861"),
        ("Microsoft ; Windows Server 2019 ; 10.0 (17763)", "10.0.17763.x"),
        ("Microsoft ; Exchange Server 2019 Cumulative Update 12 ; 15.2.1118.7", "15.2.1118.7, 2019 CU12"),
        ("Citrix ; NetScaler ADC ; NS13.0: Build 91.13.nc", "13.0-91.13"),
        ("; nginx/1.18.0 ;", "1.18.0"),
        ("; openssl ; 3.0.1-41.el9_0 ; pkg:rpm/rocky/openssl?epoch=1", "1:3.0.1-41.el9_0"),
        (
            "; Cisco IOS Software, C2960X Software (C2960X-UNIVERSALK9-M), Version 15.2(7)E3, RELEASE SOFTWARE (fc3) ;",
            "15.2(7)E3",
        ),
    ];
    for (row, expected) in rows {
        assert_eq!(identify(&asset(row)).versions.join(", "), expected, "{row}");
    }
}

#[test]
fn a_distributions_build_is_told_by_its_url_its_marks_or_its_platform() {
    let rows = [
        ("; sudo ; 1.9.13p3-1+deb12u2", Some("Debian:12")),
        ("; openssl ; 3.0.9-1 ; pkg:deb/debian/openssl?distro=bookworm", Some("Debian:12")),
        ("; openssl ; 3.0.9-1 ; Debian GNU/Linux 12", Some("Debian:12")),
        ("; curl ; 7.81.0-1ubuntu1.4 ; Ubuntu 22.04.3 LTS", Some("Ubuntu:22.04")),
        ("; OpenSSH ; 8.9p1 Ubuntu 3ubuntu0.10", Some("Ubuntu")),
        ("; Linux kernel ; 5.15.0-91-generic", Some("Ubuntu")),
        ("; bind ; 32:9.16.23-1.el9 ; AlmaLinux", Some("AlmaLinux:9")),
        ("; bind ; 32:9.16.23-1.el9", Some("EL:9")),
        ("; musl ; 1.2.4-r2 ; pkg:apk/alpine/musl?distro=3.19.1", Some("Alpine:v3.19")),
        ("; OpenSSH ; 9.6p1 ; Ubuntu 22.04", None),
        ("Oracle ; WebLogic Server ; 12.2.1.4-230702 ; Oracle Linux 8", None),
        ("GitLab ; GitLab ; 16.7.0-ce.0 ; Ubuntu 22.04", None),
    ];
    for (row, expected) in rows {
        assert_eq!(identify(&asset(row)).release.as_deref(), expected, "{row}");
    }
}

#[test]
fn a_users_correction_decides_what_a_row_is() {
    let corrected = |row, name: &str| identify(&Asset { match_as: Some(name.to_owned()), ..asset(row) });
    let fortios = product("fortinet ; fortios");
    for name in ["fortinet:fortios", "FortiOS", "cpe:2.3:o:fortinet:fortios"] {
        let identity = corrected("; Edge box ; 7.2.5", name);
        assert!(identity.matched == ["fortinet:fortios"] && identity.likeness(&fortios).is_some(), "{name}");
    }
    let unmatched = corrected("; FortiGate 100F ; 7.2.5", "none");
    assert!(!unmatched.is_recognised() && unmatched.likeness(&fortios).is_none());
}

#[test]
fn a_misspelt_name_is_offered_the_nearest_ones_and_each_can_be_its_correction() {
    let misspelt = asset("; Wirehsark ; 4.0.6");
    let offered = nearest(&misspelt, 3);
    assert_eq!(offered[0], "wireshark:wireshark");
    assert_eq!(identify(&Asset { match_as: Some(offered[0].clone()), ..misspelt }).matched, offered[..1]);
}

#[test]
fn the_summary_counts_and_names_what_is_unrecognised_unsupported_or_needs_a_source() {
    let rows = [
        "; Zyxxorant ; 4.2",
        "Microsoft ; Windows 10 Pro ; 10.0.19045.6456",
        "Microsoft ; Windows 10 Enterprise LTSC 2021 ; 10.0.19044.6937",
        "; PHP ; 7.4.33",
        "; php7.4 ; 7.4.33-1+deb11u5",
        "; axios ; 1.6.0 ; pkg:npm/axios",
    ];
    let assets = rows.map(asset);
    let identities = assets.each_ref().map(identify);
    let summary = Summary::of(assets.iter().zip(&identities), "2026-06-15");
    assert_eq!(summary.sources, ["osv:Debian", "osv:npm"]);
    let expected = "5 of 6 recognised.\nNot recognised, and so looked for only by their spelling:\n  Zyxxorant\n\
        Past their end of life:\n  PHP 7.4.33 (since 2022-11-28)\n  Windows 10 Pro 10.0.19045.6456 (since 2025-10-14)";
    assert_eq!(summary.to_string(), expected);
}

#[test]
fn an_asset_that_the_first_release_stored_is_read() {
    let stored = r#"{"product":"nginx","vendor":null,"version":"1.24.0","cpe":null,"purl":null,"platform":null,"owner":"Web"}"#;
    let expected = Asset { owner: Some("Web".to_owned()), ..Asset::new("nginx", "1.24.0") };
    assert_eq!(serde_json::from_str::<Asset>(stored).unwrap(), expected);
}

#[test]
fn names_are_found_in_text_with_how_ordinary_they_are() {
    let text = "Security teams patch FortiOS, Web Help Desk and Quillgate.";
    let found = |index: &NameIndex| {
        let known = index.find(text).into_iter().filter(|name| name.well_known);
        known.map(|name| (&text[name.bytes], name.ordinary)).collect::<Vec<_>>()
    };
    let mut expected =
        vec![("teams", Ordinary::Word), ("FortiOS", Ordinary::Rare), ("Web Help Desk", Ordinary::Phrase)];
    assert_eq!(found(&NameIndex::default()), expected);
    expected.push(("Quillgate", Ordinary::Rare));
    assert_eq!(found(Inventory::new(vec![Asset::new("Quillgate Server 4.2 (x64)", "")]).names()), expected);
}

/// Each line of the table is read, each rule's pattern compiled, and each name leads to its own product.
#[test]
fn every_well_known_product_is_found_by_its_id_and_its_first_name() {
    let lines = include_str!("../data/products.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut wrong = Vec::new();
    for cells in lines.map(|line| line.split(" | ").collect::<Vec<_>>()) {
        let (vendor, name) = cells[0].split_once(':').unwrap();
        let first = cells[1].split([',', '=']).next().unwrap().trim_start_matches('~');
        for name in [name, first] {
            let identity = identify(&Asset { vendor: Some(vendor.to_owned()), ..Asset::new(name, "1.0") });
            if !identity.matched.iter().any(|id| id == cells[0]) {
                wrong.push(format!("{name} is {:?}, not {}", identity.matched, cells[0]));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_row_is_identified_without_a_panic(
        vendor in "(Microsoft|Cisco|[a-zé(/, ]{0,8})",
        name in "(Windows|Server|for|and|PA|[0-9]{1,4}|1\\.2|[ ()/&,:@.+#é–漢-]|[a-zA-Z]{1,6}| ){1,10}",
        version in "[0-9a-z.:~+ (-]{0,12}",
    ) {
        let asset = Asset { vendor: Some(vendor.clone()), ..Asset::new(&name, &version) };
        let identity = identify(&asset);
        let named = ProductName { vendor: Some(vendor), names: vec![name], ..ProductName::default() };
        let shares_key = identity.keys().iter().any(|key| named.keys().contains(key));
        prop_assert!(identity.likeness(&named).is_none() || shares_key);
        let _ = (identity.spellings(), identity.end_of_life(), nearest(&asset, 1));
    }

    #[test]
    fn an_unknown_name_matches_its_own_spelling(name in "Zq[a-z]{4,8}( [A-Z][a-z]{4,8}){0,2}") {
        let named = ProductName { names: vec![name.to_uppercase().replace(' ', "_")], ..ProductName::default() };
        prop_assert!(identify(&Asset::new(&name, "1.0")).likeness(&named).is_some());
    }
}
