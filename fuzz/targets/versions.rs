//! The order of three versions, one on each line, is total in every scheme.

#![no_main]

use analyzer::{Scheme, Version};

libfuzzer_sys::fuzz_target!(|lines: &str| {
    for scheme in ["", "npm", "pypi", "maven", "gem", "deb", "rpm"].map(Scheme::of_ecosystem) {
        let versions: Vec<_> =
            lines.lines().take(3).filter_map(|line| Version::parse(line, scheme)).collect();
        let [a, b, c] = &versions[..] else { continue };
        assert_eq!(a.cmp(b), b.cmp(a).reverse());
        assert!(!(a <= b && b <= c && a > c), "{scheme:?}");
    }
});
