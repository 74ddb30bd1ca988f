//! Three versions, one on each line, sort totally and compare alike from both sides in every scheme.

#![no_main]

use std::cmp::Ordering;

use analyzer::{Scheme, Version};

libfuzzer_sys::fuzz_target!(|lines: &str| {
    let packaged = ["", "npm", "nuget", "pub", "pypi", "maven", "gem", "composer", "deb", "rpm", "apk"];
    let made = ["microsoft:windows", "juniper:junos", "cisco:ios", "oracle:java_se", "citrix:netscaler_adc"];
    for scheme in packaged.map(Scheme::of_ecosystem).into_iter().chain(made.map(Scheme::of_product)) {
        let versions: Vec<_> =
            lines.lines().take(3).filter_map(|line| Version::parse(line, scheme)).collect();
        let [a, b, c] = &versions[..] else { continue };
        assert_eq!(a.compare(b), b.compare(a).map(Ordering::reverse), "{scheme:?}");
        assert!(!(a <= b && b <= c && a > c), "{scheme:?}");
    }
});
