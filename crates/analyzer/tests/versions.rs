//! The order of versions under each scheme.

use std::cmp::Ordering;

use analyzer::{Scheme, Version};
use proptest::prelude::*;

const SCHEMES: [Scheme; 11] = [
    Scheme::Generic,
    Scheme::Semver,
    Scheme::Python,
    Scheme::Maven,
    Scheme::Ruby,
    Scheme::Debian,
    Scheme::Rpm,
    Scheme::Apk,
    Scheme::Composer,
    Scheme::Nuget,
    Scheme::Pub,
];

fn version(text: &str, scheme: Scheme) -> Version {
    Version::parse(text, scheme).unwrap_or_else(|| panic!("{text} is no {scheme:?} version"))
}

#[test]
fn each_scheme_orders_as_its_makers_do() {
    let chains = [
        (
            Scheme::Generic,
            "1.0-dev < 1.0-alpha < 1.0-beta2 < 1.0-beta10 < 1.0.M1 < 1.0rc1 < 1 = v1.0.0 < 1.0.1 < 1.9 < 1.10",
        ),
        (
            Scheme::Generic,
            "1.0.2 < 1.0.2a < 1.0.2z < 1.0.2za < 1.1.1 < 8u92 < 8u401 = 8 Update 401 < 9.1R2 < 9.1R14",
        ),
        (Scheme::Generic, "9.7 < 9.7p1 < 9.8 < 10.2.9 < 10.2.9-h1 < 10.2.10 < 15.2(7)E3 < 15.2(7)E10"),
        (
            Scheme::Semver,
            "1.0.0-1 < 1.0.0-alpha < 1.0.0-alpha.1 < 1.0.0-alpha.beta < 1.0.0-p1 < 1.0.0 = 1.0.0+build5",
        ),
        (
            Scheme::Python,
            "1.0.dev1 < 1.0a1.dev1 < 1.0a1 < 1.0b2 < 1.0rc1 = 1.0c1 < 1.0 < 1.0+local < 1.0.post1 = 1.0-1 < 1!0.1",
        ),
        (
            Scheme::Maven,
            "1-alpha-1 = 1-a1 < 1-M1 < 1-RC1 < 1-SNAPSHOT < 1 = 1.0.Final = 1.0.RELEASE < 1-sp1 < 1-jre < 1.0.1",
        ),
        (Scheme::Apk, "1.02 < 1.1_rc1 < 1.1 = 1.1-r0 < 1.1-r2 < 1.1-r10 < 1.1_git1 < 1.1_p1 < 1.1a < 1.1.1"),
        (
            Scheme::Composer,
            "1.0.0-dev < 1.0.0-a < 1.0.0-beta2 < 1.0.0-RC1 < 1.0.0 = v1.0.0+17 < 1.0.0-p1 < 1.0.1",
        ),
        (Scheme::Nuget, "1.0.0-BETA = 1.0.0-beta < 1.0.0 = 1.0.0.0 < 1.0.0.1"),
        (Scheme::Pub, "1.0.0-pre < 1.0.0 < 1.0.0+9 < 1.0.0+10"),
        (Scheme::of_product("juniper:junos"), "20.4R3 = 20.4R3.8 < 20.4R3-S9 = 20.4R3-S9.2 < 21.2R1"),
        (Scheme::of_product("oracle:java_se"), "1.8.0_92 < 1.8.0 update391 = 8u391-b13 < 11.0.2 = 11.0.2+9"),
        (Scheme::Ruby, "1.0.a < 1.0.b1 < 1.0.pre < 1.0 < 1.0.1"),
        (
            Scheme::Debian,
            "1.0~rc1-1 < 1.0-1~bpo1 < 1.0-1 < 1.0-1+deb12u2 < 1.0-1+deb12u10 < 1.0-2 < 1.0a-1 < 1.0+dfsg-1 < 1:0.9-1",
        ),
        (
            Scheme::Rpm,
            "1.0~rc1-1 < 1.0-9.el9 < 1.0-38.el9 < 1.0-38.el9_4.1 < 1.0^git1-1 < 0:1.0.1-1 = 1.0.1-1 < 1:0.1-1",
        ),
    ];
    for (scheme, chain) in chains {
        let steps: Vec<Vec<Version>> = chain
            .split(" < ")
            .map(|step| step.split(" = ").map(|text| version(text, scheme)).collect())
            .collect();
        for pair in steps.windows(2) {
            let (low, high) = (&pair[0][0], &pair[1][0]);
            assert!(
                low < high && low.compare(high).is_some_and(Ordering::is_lt),
                "{scheme:?}: {low} < {high}"
            );
        }
        for step in &steps {
            assert!(step.iter().all(|same| *same == step[0]), "{scheme:?}: {step:?}");
        }
    }
}

#[test]
fn versions_of_different_numberings_have_no_order() {
    let (windows, ios) = (Scheme::of_product("microsoft:windows"), Scheme::of_product("cisco:ios"));
    let pairs = [
        (Scheme::Generic, "2019", "15.2.1118"),
        (Scheme::Generic, "3.3.0.430", "3.3 Patch 7"),
        (Scheme::Generic, "3.12.1150.0", "3.12.4"),
        (Scheme::Generic, "20.4R3.8", "20.4R3-S9"),
        (Scheme::Generic, "6.0 SP1", "6.0 HF2"),
        (Scheme::Generic, "B04", "1.0"),
        (windows, "22H2", "10.0.22621.3155"),
        (windows, "10.0.22631.100", "10.0.22621.3155"),
        (ios, "15.2(7)E3", "15.2(4)M5"),
        (Scheme::Rpm, "1:2.9-1", "3.0-1"),
        (Scheme::Debian, "9.18.28-1", "1:9.18.24-1"),
    ];
    for (scheme, left, right) in pairs {
        assert_eq!(version(left, scheme).compare(&version(right, scheme)), None, "{left} and {right}");
    }
}

#[test]
fn a_version_is_the_same_however_its_dashes_and_digits_are_typed() {
    for text in [
        "13.1‑49.15",
        "13.1–49.15",
        "13.1−49.15",
        "１３.１-４９.１５",
        "13.1-\u{200b}49.15",
        "\u{a0}13.1-49.15",
    ] {
        assert_eq!(version(text, Scheme::Generic), version("13.1-49.15", Scheme::Generic), "{text}");
    }
}

#[test]
fn words_hashes_and_ranges_are_no_versions() {
    for text in [
        "",
        "latest",
        "3fa9c1d",
        "1.2, 1.3",
        "1.2 or later",
        ">= 1.2",
        "^1.2",
        "1.2 - 1.4",
        "1.2–1.4",
        "Windows 10",
    ] {
        assert!(Version::parse(text, Scheme::Generic).is_none(), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn dotted_numbers_order_as_numbers_in_every_scheme(left in prop::array::uniform3(0..120u32), right in prop::array::uniform3(0..120u32), same in 0..3usize) {
        let right: Vec<u32> = left[..same].iter().chain(&right[same..]).copied().collect();
        let text = |parts: &[u32]| parts.iter().map(u32::to_string).collect::<Vec<_>>().join(".");
        for scheme in SCHEMES {
            prop_assert_eq!(version(&text(&left), scheme).cmp(&version(&text(&right), scheme)), left[..].cmp(&right));
        }
    }

    #[test]
    fn a_pre_release_lies_between_its_release_and_the_one_before(major in 0..30u32, minor in 1..30u32, stage in "(alpha|beta|rc)[0-9]{1,2}") {
        for scheme in [Scheme::Generic, Scheme::Semver, Scheme::Python, Scheme::Maven, Scheme::Ruby] {
            let early = version(&format!("{major}.{minor}.0-{stage}"), scheme);
            let previous = version(&format!("{major}.{}.999", minor - 1), scheme);
            let release = version(&format!("{major}.{minor}"), scheme);
            prop_assert!(previous < early && early < release);
        }
    }

    #[test]
    fn semver_agrees_with_the_semver_crate(texts in prop::array::uniform2(r"[01]\.[01]\.[01](-(0|2|10|a|b|rc1|rc10)(\.(0|2|10|a|b)){0,2})?(\+b1)?")) {
        let [left, right] = texts.each_ref().map(|text| semver::Version::parse(text).unwrap());
        prop_assert_eq!(version(&texts[0], Scheme::Semver).cmp(&version(&texts[1], Scheme::Semver)), left.cmp_precedence(&right));
    }

    #[test]
    fn any_text_is_refused_or_compared_alike_from_both_sides(texts in prop::array::uniform3("[0-2][0-2a-cr.:!~^+*é -]{0,8}")) {
        for scheme in SCHEMES {
            let mut versions: Vec<Version> = texts.iter().filter_map(|text| Version::parse(text, scheme)).collect();
            versions.sort();
            for (left, right) in versions.iter().zip(versions.iter().rev()) {
                prop_assert_eq!(left.compare(right), right.compare(left).map(Ordering::reverse));
            }
            prop_assert!(versions.iter().all(|each| *each == version(&each.to_string(), scheme)));
        }
    }
}
