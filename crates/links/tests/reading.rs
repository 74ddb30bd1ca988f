//! Finding, refanging, unwrapping and normalising: everything that needs no model.

use links::{Address, IndicatorKind, Invalid, defang, find_indicators, find_links, refang};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn check_urls(cases: &[(&str, &str)]) {
    let read = |input| Address::read(input).map(|address| address.url().to_owned());
    let wrong: Vec<_> = cases
        .iter()
        .map(|&(input, expected)| (input, expected, read(input)))
        .filter(|(_, expected, got)| got.as_deref() != Ok(expected))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn refangs_and_normalises() {
    check_urls(&[
        ("hxxps://shop[.]example[.]org/a", "https://shop.example.org/a"),
        ("hXXp[:]//cdn(.)example(dot)net/x[.]php", "http://cdn.example.net/x.php"),
        ("HXXPS[://]example{.}org", "https://example.org/"),
        ("example [dot] org/a", "http://example.org/a"),
        ("198.51.100[.]7:8080", "http://198.51.100.7:8080/"),
        ("https://en.example.org/wiki/Period_(dot)", "https://en.example.org/wiki/Period_(dot)"),
        (" <HTTPS://WWW.Example.COM.:443/Path> ", "https://www.example.com/Path"),
        ("example.com:443", "https://example.com/"),
        ("//example.com/a?b=1,2", "http://example.com/a?b=1,2"),
        ("https://münchen.de", "https://xn--mnchen-3ya.de/"),
        ("https://example.org\\@example.net/", "https://example.org/@example.net/"),
        ("http://0xC6336407/", "http://198.51.100.7/"),
        (r"https://example.net\.example.org/../login", "https://example.net/login"),
        (r"https://example.net\[.\]example.org/../../login", "https://example.net/login"),
        (r"https://shop\.example\.org/a", "https://shop.example.org/a"),
        (r"hxxps://shop\[.\]example\[\.\]org/a", "https://shop.example.org/a"),
        ("hxxps//shop[.]example[.]org/a", "https://shop.example.org/a"),
        ("hxxps://shop[.example[.org/a", "https://shop.example.org/a"),
        ("http[://shop.]example.]org", "http://shop.example.org/"),
        ("2001:db8::1", "http://[2001:db8::1]/"),
    ]);
}

#[test]
fn unwraps_each_wrapper() {
    let target = "https://example.org/a";
    let wrapped = [
        "https://gbr01.safelinks.protection.outlook.com/ap/w-59584e83/?url=https%3A%2F%2Fexample.org%2Fa&amp;data=1",
        "https://urldefense.proofpoint.com/v1/url?u=https://example.org/a&k=1",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__example.org_a&d=x",
        "https://urldefense.com/v3/__https:/example.org/a__;!!x!y$",
        "https://www.google.co.uk/url?q=otters&url=https://example.org/a&sa=D",
        "https://www.google.com/amp/s/example.org/a",
        "https://www.google.com/url?sa=t&url=amp%2Fs%2Fexample.org%2Fa",
        "https://example.org.mcas.ms/a",
        "https://l.facebook.com/l.php?u=https%3A%2F%2Fexample.org%2Fa&h=1",
        "https://linkprotect.cudasvc.com/url?a=https%3a%2f%2fexample.org%2fa&c=E",
        "https://secure-web.cisco.com/1abc/https%3A%2F%2Fexample.org%2Fa",
        "https://protect.checkpoint.com/v2/___https://example.org/a___.YzJ1",
        "https://teams.public.onecdn.static.microsoft/evergreen-assets/safelinks/2/a.html?url=https%3A%2F%2Fexample.org%2Fa",
        "https://links.eu1.defend.egress.com/Warning?crId=1&url=https%3A%2F%2Fexample.org%2Fa",
        "https://example-org.translate.goog/a?_x_tr_sl=en&_x_tr_tl=de",
        "https://linkscan.io/scan/ux/aHR0cHM6Ly9leGFtcGxlLm9yZy9h/AB12",
        "https://www.bing.com/ck/a?p=1&u=a1aHR0cHM6Ly9leGFtcGxlLm9yZy9h",
        "https://r.search.yahoo.com/_ylt=A/RV=2/RU=https%3a%2f%2fexample.org%2fa/RK=2",
    ];
    check_urls(&wrapped.map(|input| (input, target)));
    check_urls(&[
        (
            "https://urldefense.com/v3/__https://example.org/a?q=b**Ac*top__;Kysj!!x$",
            "https://example.org/a?q=b++c#top",
        ),
        ("https://www.google.com/url?q=https://example.org/a%3Fq%3Db+c", "https://example.org/a?q=b+c"),
    ]);
}

#[test]
fn leaves_false_and_ambiguous_wrappers_alone() {
    let inputs = [
        "https://notsafelinks.protection.outlook.com.example.net/?url=https://example.org/",
        "https://urldefense.com@example.net/v3/__https://example.org/__;!!x$",
        "https://google.example.net/url?q=https://example.org/",
        "https://www.google.com/search?q=https://example.org/",
        "https://www.google.com/url?q=https://example.org/&q=https://example.net/",
    ];
    check_urls(&inputs.map(|input| (input, input)));
}

#[test]
fn unwraps_fifty_layers() {
    let wrap = |inner: String| {
        format!("https://www.google.com/url?q={}", utf8_percent_encode(&inner, NON_ALPHANUMERIC))
    };
    let nested = (0..50).fold("https://example.org/?a=1&b=2".to_owned(), |inner, _| wrap(inner));
    let address = Address::read(&nested).unwrap();
    assert_eq!((address.url(), address.wrappers().len()), ("https://example.org/?a=1&b=2", 50));
}

#[test]
fn says_why_an_input_is_no_address() {
    for input in [
        "minutes, final",
        "hello",
        "3.14",
        "2024",
        "report.docx",
        "n/a",
        "/etc/hosts",
        "note: see me",
        "http://",
    ] {
        assert_eq!(Address::read(input).err(), Some(Invalid::Malformed), "{input}");
    }
    assert_eq!(Address::read("hXXp[:]//cdn(./)et/x[.]php").err(), Some(Invalid::Malformed));
    assert!(["hxxP.://a", "http://hxxp//a"].iter().all(|link| Address::read(link).unwrap().is_internal()));
    assert_eq!(Address::read(" ").err(), Some(Invalid::Empty));
    assert_eq!(Address::read("ann@example.org").err(), Some(Invalid::Email));
    assert_eq!(Address::read("data:image/png;base64,AA").err(), Some(Invalid::Scheme("data".into())));
}

#[test]
fn knows_private_hosts_and_sites() {
    for input in [
        "172.16.0.1",
        "http://wiki/",
        "wiki:8080",
        "nas.local",
        "localhost",
        "http://[fd00::1]/",
        "http://2130706433/",
    ] {
        assert!(Address::read(input).unwrap().is_internal(), "{input}");
    }
    for (input, site) in [
        ("172.32.0.1", "172.32.0.1"),
        ("10.0.0.5.example.org", "example.org"),
        ("a.b.example.co.uk", "example.co.uk"),
        ("docs.ann.github.io", "ann.github.io"),
    ] {
        let address = Address::read(input).unwrap();
        assert_eq!((address.is_internal(), address.site()), (false, site));
    }
}

#[test]
fn finds_links_without_the_punctuation_around_them() {
    let cases: [(&str, &[&str]); 15] = [
        (
            "hxxp://a[.]example/x,203.0.113[.]9;b[.]example|hxxp://c[.]example/?q=1,d[.]example",
            &[
                "hxxp://a[.]example/x",
                "203.0.113[.]9",
                "b[.]example",
                "hxxp://c[.]example/?q=1",
                "d[.]example",
            ],
        ),
        ("https://example.org/?sites=a.com,b.com", &["https://example.org/?sites=a.com,b.com"]),
        (
            "It calls www[.bad[.com and worse.]net; run setup[.sh] or a[b.]com",
            &["www[.bad[.com", "worse.]net"],
        ),
        (
            "paypa1-login.info, paypal-secure.live, micros0ft-verify.app and PAYPAL-REFUND.COM",
            &["paypa1-login.info", "paypal-secure.live", "micros0ft-verify.app", "PAYPAL-REFUND.COM"],
        ),
        ("notes.info, Safari.app, reset-password.py, security-update.zip and COMMAND.COM", &[]),
        (
            "_https://example.org/a_, ~~example.org/b~~ and https://example.org/c_",
            &["https://example.org/a", "example.org/b", "https://example.org/c_"],
        ),
        ("www.pay\u{200b}pal.com\u{200b}", &["www.pay\u{200b}pal.com"]),
        (
            "See https://example.org/a. Or (https://example.org/b_(c)), **www.example.it**!",
            &["https://example.org/a", "https://example.org/b_(c)", "www.example.it"],
        ),
        (
            "C2: hxxp[:]//bad[.]example/x, bad[.]zip and 203.0.113[.]9.",
            &["hxxp[:]//bad[.]example/x", "bad[.]zip", "203.0.113[.]9"],
        ),
        (
            "<https://example.org/?a=1,2>; “https://example.net/”",
            &["https://example.org/?a=1,2", "https://example.net/"],
        ),
        ("请看https://example.org/a。谢谢", &["https://example.org/a"]),
        ("https://example.org/a,https://example.net/b", &["https://example.org/a", "https://example.net/b"]),
        ("example.com, again example.com and short.ly/abc", &["example.com", "short.ly/abc"]),
        ("Run setup.py on ASP.NET 4.7.2.1, e.g. with node.js; mail ann@example.org", &[]),
        (
            "[![build](https://example.org/b.svg)](https://example.net/ci)",
            &["https://example.org/b.svg", "https://example.net/ci"],
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(find_links(text).iter().map(|link| &link.target).collect::<Vec<_>>(), expected, "{text}");
    }
}

#[test]
fn a_markdown_link_keeps_its_text() {
    let links = find_links("Pay at [https://bank.example.org](https://example.net/x \"now\").");
    assert_eq!(links.len(), 1);
    assert_eq!(
        (&*links[0].target, links[0].text.as_deref()),
        ("https://example.net/x", Some("https://bank.example.org"))
    );
}

#[test]
fn finds_indicators_of_each_kind() {
    let hash = "AB12".repeat(16);
    let text =
        format!("Évil[.]com, 203.0.113.9, version 45.1.0.2, hxxp://example[.]org/a and sha256:{hash}.");
    let found = find_indicators(&text);
    let summary: Vec<_> = found.iter().map(|found| (found.kind, &*found.value, found.defanged)).collect();
    let expected = [
        (IndicatorKind::Domain, "xn--vil-9la.com", true),
        (IndicatorKind::Ip, "203.0.113.9", false),
        (IndicatorKind::Url, "http://example.org/a", true),
        (IndicatorKind::Sha256, &*hash.to_lowercase(), false),
    ];
    assert_eq!(summary, expected);
    assert_eq!(&text[found[2].range.clone()], "hxxp://example[.]org/a");
}

#[test]
fn defangs_the_hosts_that_a_link_carries() {
    assert_eq!(
        defang("https://example.org/r.php?url=www.example.it/a.html&b=example.net"),
        "hxxps://example[.]org/r.php?url=www[.]example[.]it/a.html&b=example[.]net"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn refanging_undoes_defanging(url in "https?://[a-z]{1,8}(\\.[a-z]{2,5}){1,3}(/[a-z.]{0,6}){0,3}") {
        let defanged = defang(&url);
        prop_assert!(!defanged.contains("http://") && !defanged.contains("https://"));
        prop_assert_eq!(refang(&defanged), url);
    }

    #[test]
    fn spellings_share_one_canonical_form(name in "[a-v]{1,8}\\.(com|co\\.uk)", path in "(/[a-zA-Z]{1,6}){0,3}") {
        let canonical = |input: String| Address::read(&input).unwrap().canonical();
        let plain = canonical(format!("{name}{path}"));
        prop_assert_eq!(&canonical(format!("HTTPS://WWW.{}:443{path}/", name.to_uppercase())), &plain);
        prop_assert_eq!(&canonical(format!("{name}:443{path}")), &plain);
    }

    #[test]
    fn any_text_is_read_without_a_panic(text in "(hxxp|https?|://|\\[\\.\\]|\\[://\\]| \\(dot\\) |\\]\\(|com|urldefense.com/v3/__|__;|[-a1é。*@:/%.\\[\\]() ]){0,24}") {
        for found in find_indicators(&text) {
            prop_assert!(text.get(found.range).is_some());
        }
        prop_assert!(find_links(&text).iter().all(|link| Address::read(&link.target).is_ok()));
        if let Ok(address) = Address::read(&text) {
            prop_assert!(address.host().is_ascii() && !defang(address.url()).is_empty());
        }
    }
}
