//! Versions against records' ranges, and several sources weighed against each other.

use analyzer::{
    Asset, Cited, Claim, Event, Exposure, Rank, Reading, Source, Status, exposures, identify, read,
    read_record, target,
};
use proptest::prelude::*;
use serde_json::{Value, json};

const CVE: &str = "CVE-2030-1000";

/// One range of CVE JSON 5, from a shorthand: `1.0 < 2.0`, `1.0 <= 2.0` or one version. `!` marks it unaffected,
/// and each ` @` starts a change.
fn item(shorthand: &str) -> Value {
    let status = |text: &str| if text.starts_with('!') { "unaffected" } else { "affected" };
    let mut parts = shorthand.split(" @");
    let range = parts.next().unwrap();
    let changes: Vec<Value> =
        parts.map(|at| json!({"at": at.trim_start_matches('!'), "status": status(at)})).collect();
    let mut item = match range.trim_start_matches('!') {
        bare if let Some((low, high)) = bare.split_once(" <= ") => {
            json!({"version": low, "lessThanOrEqual": high})
        }
        bare if let Some((low, high)) = bare.split_once(" < ") => json!({"version": low, "lessThan": high}),
        bare => json!({"version": bare}),
    };
    item["status"] = status(range).into();
    item["changes"] = changes.into();
    item
}

/// An entry, from ranges joined by `; `. `default=…` gives its default status.
fn entry(vendor: &str, product: &str, ranges: &str) -> Value {
    let (default, ranges): (Vec<&str>, Vec<_>) =
        ranges.split("; ").partition(|it| it.starts_with("default="));
    let mut entry = json!({"vendor": vendor, "product": product, "versions": Vec::from_iter(ranges.into_iter().map(item))});
    if let Some(default) = default.first() {
        entry["defaultStatus"] = default["default=".len()..].into();
    }
    entry
}

fn cve5(id: &str, cna: Value) -> Value {
    json!({"cveMetadata": {"cveId": id}, "containers": {"cna": cna}})
}

fn by_maker(id: &str, ranges: &str) -> Reading {
    read_record(&cve5(id, json!({"affected": [entry("Acme", "Widgetron", ranges)]}))).unwrap()
}

fn by_nvd(matches: Value) -> Reading {
    read_record(&json!({"id": CVE, "configurations": [{"nodes": [{"cpeMatch": matches}]}]})).unwrap()
}

fn nvd_before(fix: &str) -> Reading {
    by_nvd(json!([{"criteria": "cpe:2.3:a:acme:widgetron:*:*", "versionEndExcluding": fix}]))
}

fn in_prose(text: &str) -> Reading {
    read(&Source::new(&format!("{CVE} is a vulnerability in Acme Widgetron {text}.")))
}

/// Each reading is a document, published after the one before.
fn cite(readings: &[Reading]) -> Vec<Cited<'_>> {
    let claims =
        (0..).zip(readings).flat_map(|(at, reading)| reading.claims.iter().map(move |claim| (at, claim)));
    claims.map(|(document, claim)| Cited { claim, document, published: Some(document) }).collect()
}

fn asset(vendor: &str, product: &str, version: &str) -> Asset {
    Asset { vendor: Some(vendor.to_owned()), ..Asset::new(product, version) }
}

fn widgetron(version: &str) -> Asset {
    asset("Acme", "Widgetron", version)
}

fn exposure(asset: &Asset, readings: &[Reading]) -> Option<Exposure> {
    exposures(&identify(asset), &cite(readings)).into_iter().next()
}

/// `affected`, `affected:FIX`, `clear`, `unknown` or `none`.
fn answer(asset: &Asset, readings: &[Reading]) -> String {
    match exposure(asset, readings).map(|exposure| (exposure.status, exposure.fixed)) {
        Some((Status::Affected, Some(fix))) => format!("affected:{fix}"),
        Some((Status::NotAffected, _)) => "clear".to_owned(),
        Some((status, _)) => status.to_string(),
        None => "none".to_owned(),
    }
}

#[test]
fn a_makers_ranges_give_each_version_its_answer_and_its_fix() {
    let (mut record, mut owner, mut wrong) = (Vec::new(), ("", ""), Vec::new());
    for line in include_str!("ranges.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some((version, expected)) = line.strip_prefix("  ").and_then(|line| line.split_once(" => ")) {
            let got = answer(&asset(owner.0, owner.1, version), &record);
            if got != expected {
                wrong.push(format!("{} {version}: {got}, not {expected}", owner.1));
            }
        } else {
            let [vendor, product, ranges] = line.splitn(3, " | ").collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            owner = (vendor, product);
            record = Vec::from_iter(read_record(&cve5(
                CVE,
                json!({"affected": [entry(vendor, product, ranges)]}),
            )));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn affected_wins_unless_a_higher_source_names_a_fix_that_the_asset_has() {
    let rows = [
        ([by_maker(CVE, "0 < 2.0"), nvd_before("3.0")], "clear"),
        ([by_maker(CVE, "0 < 3.0"), nvd_before("2.0")], "affected:3.0"),
        ([by_maker(CVE, "0 <= 2.0"), nvd_before("3.0")], "affected:3.0"),
        ([by_maker(CVE, "0 < 2.5"), nvd_before("2.5.7")], "affected:2.5.7"),
        ([by_maker(CVE, "0 <= 2.5.1"), nvd_before("2.5.2")], "affected:2.5.2"),
        ([by_maker(CVE, "2.9 < 3.0; default=unaffected"), nvd_before("3.0")], "affected:3.0"),
        ([nvd_before("2.0"), in_prose("before 3.0")], "clear"),
        ([nvd_before("2.0"), nvd_before("3.0")], "affected:3.0"),
        ([in_prose("before 2.0"), in_prose("before 3.0")], "affected:3.0"),
        ([by_maker(CVE, "n/a"), in_prose("before 2.0")], "clear"),
    ];
    let answers: Vec<String> =
        rows.iter().map(|(readings, _)| answer(&widgetron("2.5.1"), readings)).collect();
    assert_eq!(answers, rows.each_ref().map(|(_, expected)| *expected));

    let overruled = exposure(&widgetron("2.5.1"), &rows[0].0).unwrap();
    assert_eq!((overruled.decided_by, overruled.sources, overruled.dissent), (0, vec![0, 1], vec![1]));
}

#[test]
fn a_source_with_no_versions_unsettles_nothing() {
    let kev = json!({"cveID": CVE, "vendorProject": "Acme", "product": "Widgetron", "dateAdded": "2030-03-01",
        "dueDate": "2030-03-22", "knownRansomwareCampaignUse": "Known"});
    let readings = [read_record(&kev).unwrap(), nvd_before("2.0")];
    assert_eq!(
        [answer(&widgetron("1.0"), &readings), answer(&widgetron("2.0"), &readings)],
        ["affected:2.0", "clear"]
    );
    assert_eq!(readings.each_ref().map(Reading::has_ranges), [false, true]);
    let listing = readings[0].flaws[0].kev.clone().unwrap();
    assert_eq!((listing.due.as_deref(), listing.ransomware), (Some("2030-03-22"), true));
}

#[test]
fn a_report_that_the_fix_failed_unsettles_only_what_came_before_it() {
    let report = |rank| {
        let claim =
            Claim { fix_failed: true, rank, statements: Vec::new(), ..nvd_before("2.0").claims.remove(0) };
        Reading { claims: vec![claim], ..Reading::default() }
    };
    let ours = widgetron("2.0");
    assert_eq!(answer(&ours, &[nvd_before("2.0"), report(Rank::Prose)]), "unknown");
    assert_eq!(answer(&ours, &[report(Rank::Prose), nvd_before("2.0")]), "clear");
    assert_eq!(answer(&ours, &[nvd_before("2.0"), report(Rank::Post)]), "clear");
}

#[test]
fn a_description_counts_where_the_ranges_have_lost_a_branch() {
    let described = |ranges, text| {
        let record = cve5(CVE, json!({"affected": [entry("Acme", "Widgetron", ranges)]}));
        [read(&Source { record: Some(&record), ..Source::new(text) })]
    };
    let text = "Acme Widgetron 2.4.7 and earlier has a vulnerability.";
    assert_eq!(answer(&widgetron("2.4.6"), &described("0 <= 2.4.4", text)), "affected");
    assert_eq!(answer(&widgetron("1.0"), &described("2.1 <= 2.4.7; default=unaffected", text)), "clear");
}

#[test]
fn a_description_may_exempt_a_product_that_runs_the_affected_system() {
    let record = cve5(CVE, json!({"affected": [entry("Palo Alto Networks", "PAN-OS", "11.2.0 < 11.2.12")]}));
    let text = "A vulnerability in PAN-OS lets an attacker bypass authentication. Panorama is not impacted.";
    let readings = [read(&Source { record: Some(&record), ..Source::new(text) })];
    let of = |product| answer(&asset("Palo Alto Networks", product, "11.2.4"), &readings);
    assert_eq!(["Panorama M-300", "PA-3220"].map(of), ["clear", "affected:11.2.12"]);
}

#[test]
fn the_target_clears_every_flaw_and_those_of_the_branch_that_it_moves_to() {
    let readings = [
        by_maker("CVE-2030-0001", "7.0.0 < 7.0.5; 7.2.0 < 7.2.2"),
        by_maker("CVE-2030-0002", "0 < 7.2.1"),
        by_maker("CVE-2030-0003", "7.2.0 < 7.2.4; default=unaffected"),
        by_maker("CVE-2030-0004", "7.0.0 <= 7.0.9"),
    ];
    let (identity, claims) = (identify(&widgetron("7.0.3")), cite(&readings));
    let mut found = exposures(&identity, &claims);
    let statuses: Vec<_> = found.iter().map(|it| (it.status, it.fixed.as_deref())).collect();
    let affected = |fix| (Status::Affected, fix);
    assert_eq!(
        statuses,
        [affected(Some("7.0.5")), affected(Some("7.2.1")), affected(None), (Status::NotAffected, None)]
    );
    assert_eq!(target(&identity, &claims, &found).as_deref(), Some("7.2.4"));

    found.retain(|exposure| exposure.flaw.as_deref() != Some("CVE-2030-0002"));
    assert_eq!(target(&identity, &claims, &found).as_deref(), Some("7.0.5"));
    assert_eq!(target(&identity, &claims, &found[1..]), None);
}

#[test]
fn windows_is_unknown_between_a_hotpatch_and_the_months_update() {
    let name = "Windows 11 Version 24H2";
    let maker = cve5(CVE, json!({"affected": [entry("Microsoft", name, "10.0.26100.0 < 10.0.26100.7840")]}));
    let nvd = json!([{"criteria": "cpe:2.3:o:microsoft:windows_11_24h2:*:*", "versionEndExcluding": "10.0.26100.7781"}]);
    let readings = [read_record(&maker).unwrap(), by_nvd(nvd)];
    let of = |version| answer(&asset("Microsoft", "Windows 11 Pro", version), &readings);
    let answers = ["10.0.26100.7623", "10.0.26100.7781", "10.0.26100.7840", "24H2"].map(of);
    assert_eq!(answers, ["affected:10.0.26100.7840", "unknown", "clear", "unknown"]);
}

#[test]
fn cpe_names_say_no_more_than_their_authors_knew() {
    let names = |names: &[&str]| {
        [by_nvd(names.iter().map(|name| json!({"criteria": format!("cpe:2.3:{name}")})).collect())]
    };
    let sql = names(&["a:microsoft:sql_server:2014:sp3", "a:microsoft:sql_server:2016:sp2"]);
    let exchange = names(&["a:microsoft:exchange_server:2019:cumulative_update_12"]);
    let rows = [
        (asset("Microsoft", "SQL Server 2022", "16.0.4215.2"), &sql, "none"),
        (asset("Microsoft", "SQL Server 2016", "13.0.6300.2"), &sql, "unknown"),
        (asset("Microsoft", "SQL Server 2012", "11.0.7001.0"), &sql, "unknown"),
        (asset("Microsoft", "Exchange Server 2019 CU12", "15.2.1118.7"), &exchange, "unknown"),
        (asset("Google", "Android", "15"), &names(&["o:google:android:*:*"]), "unknown"),
        (widgetron("15"), &names(&["a:acme:widgetron:*:*"]), "affected"),
        (widgetron("9.1R14"), &names(&["a:acme:widgetron:9.1:*"]), "affected"),
        (widgetron("9.1 HF1"), &names(&["a:acme:widgetron:9.1:-"]), "unknown"),
        (asset("Oracle", "Java SE", "1.8.0_381"), &names(&["a:oracle:jre:1.8.0:update391"]), "affected"),
    ];
    for (asset, readings, expected) in rows {
        assert_eq!(answer(&asset, readings), expected, "{asset:?}");
    }
}

/// An OSV record of the package `zeta`, with the fix for each release. An empty one is none.
fn by_distribution(fixes: &[(&str, &str)]) -> [Reading; 1] {
    let affected = fixes.iter().map(|&(release, fix)| {
        let events = if fix.is_empty() { json!([{"introduced": "0"}]) } else { json!([{"introduced": "0"}, {"fixed": fix}]) };
        json!({"package": {"ecosystem": release, "name": "zeta"}, "ranges": [{"type": "ECOSYSTEM", "events": events}]})
    });
    [read_record(&json!({"id": "DIST-1", "upstream": [CVE], "affected": Vec::from_iter(affected)})).unwrap()]
}

#[test]
fn each_distribution_release_has_its_own_fix() {
    let ubuntu = by_distribution(&[
        ("Ubuntu:22.04:LTS", "1:3.0.2-0ubuntu1.18"),
        ("Ubuntu:Pro:FIPS-preview:22.04:LTS", ""),
        ("Ubuntu:24.04:LTS", "1:3.2.13-0ubuntu3.4"),
        ("Ubuntu:Pro:18.04:LTS", "1:1.1.1-1ubuntu2+esm6"),
    ]);
    let red_hat = by_distribution(&[
        ("Red Hat:enterprise_linux:9::baseos", "0:8.7-38.el9_4.1"),
        ("Red Hat:rhel_eus:9.2::baseos", "0:8.7-30.el9_2.4"),
        ("Red Hat:rhel_aus:8.6::baseos", "0:8.0-13.el8_6.1"),
    ]);
    let alma = by_distribution(&[("AlmaLinux:9", "9.16.23-14.el9_3")]);
    let alpine = by_distribution(&[("Alpine:v3.18", "3.1.4-r1"), ("Alpine:v3.19", "3.1.6_p1-r0")]);
    let browser = by_distribution(&[("Debian:12", "128.3.0esr-1~deb12u1")]);
    let kernel = by_distribution(&[("Ubuntu:22.04:LTS", "5.15.0-94.104")]);
    let rows = [
        ("deb/ubuntu", "1:3.0.2-0ubuntu1.10", "jammy", &ubuntu, "affected:1:3.0.2-0ubuntu1.18"),
        ("deb/ubuntu", "1:3.0.2-0ubuntu1.18", "ubuntu-22.04", &ubuntu, "clear"),
        ("deb/ubuntu", "3.0.2-0ubuntu1.18", "ubuntu-22.04", &ubuntu, "clear"),
        ("deb/ubuntu", "1:3.0.2-0ubuntu1.18", "", &ubuntu, "clear"),
        ("deb/ubuntu", "1:3.2.13-0ubuntu3.1", "", &ubuntu, "affected:1:3.2.13-0ubuntu3.4"),
        ("deb/ubuntu", "1:1.1.1-1ubuntu2+esm6", "bionic", &ubuntu, "clear"),
        ("deb/ubuntu", "1:3.1.0-1ubuntu1", "", &ubuntu, "unknown"),
        ("deb/ubuntu", "1:9.9-1ubuntu1", "focal", &ubuntu, "unknown"),
        ("deb/debian", "1:9.9-1", "debian-12", &ubuntu, "unknown"),
        ("deb/ubuntu", "5.15.0-91-generic", "jammy", &kernel, "affected:5.15.0-94.104"),
        ("deb/ubuntu", "5.15.0-94-generic", "jammy", &kernel, "clear"),
        ("deb/debian", "115.9.0esr-1~deb12u1", "bookworm", &browser, "affected:128.3.0esr-1~deb12u1"),
        ("rpm/redhat", "8.7-34.el9", "rhel-9.3", &red_hat, "affected:8.7-38.el9_4.1"),
        ("rpm/redhat", "8.7-30.el9_2.4", "rhel-9.2", &red_hat, "clear"),
        ("rpm/redhat", "8.0-24.el8", "rhel-8.10", &red_hat, "unknown"),
        ("rpm/rocky", "8.7-38.el9_4.1", "rocky-9.4", &red_hat, "clear"),
        ("rpm/amzn", "9.9-1.amzn2023", "", &red_hat, "unknown"),
        ("rpm/almalinux", "32:9.16.23-1.el9", "almalinux-9", &alma, "affected:9.16.23-14.el9_3"),
        ("rpm/almalinux", "32:9.11.0-1.el9", "almalinux-9", &alma, "unknown"),
        ("apk/alpine", "3.1.6-r3", "3.19.1", &alpine, "affected:3.1.6_p1-r0"),
        ("apk/alpine", "3.1.4-r1", "alpine-3.18.2", &alpine, "clear"),
    ];
    for (registry, version, release, readings, expected) in rows {
        let asset = Asset {
            purl: Some(format!("pkg:{registry}/zeta?distro={release}")),
            ..Asset::new("zeta", version)
        };
        assert_eq!(answer(&asset, readings), expected, "{version} on {release}");
    }
}

#[test]
fn a_malicious_release_is_to_be_removed_and_its_neighbours_are_clear() {
    let record = json!({"id": "MAL-2030-1", "affected": [{"package": {"ecosystem": "npm", "name": "left-padd"}, "versions": ["1.4.1"]}]});
    let readings = [read_record(&record).unwrap()];
    let package =
        |name: &str, version| Asset { purl: Some(format!("pkg:npm/{name}")), ..Asset::new(name, version) };
    let found = exposure(&package("left-padd", "1.4.1"), &readings).unwrap();
    assert_eq!((found.event, found.status), (Event::MaliciousRelease, Status::Affected));
    assert!(found.note.unwrap().contains("remove"));
    assert_eq!(answer(&package("left-padd", "1.4.0"), &readings), "clear");
    assert_eq!(answer(&package("leftpadd", "1.4.1"), &readings), "none");
}

#[test]
fn claims_are_stored_compactly_and_read_back_whole() {
    let reading = by_maker(CVE, "1.0 < 1.5; 2.0; !2.1 <= 2.*; default=unaffected");
    let stored = serde_json::to_string(&reading.claims[0]).unwrap();
    let statements = r#"[{"v":["=1.0","!1.5"]},{"v":"2.0"},{"v":["=2.1","=2.*"],"r":"unaffected"}]"#;
    let product = r#"{"v":"Acme","n":["Widgetron"]}"#;
    assert_eq!(
        stored,
        format!(r#"{{"f":["{CVE}"],"p":{product},"s":{statements},"o":"unaffected","r":"maker"}}"#)
    );
    assert_eq!(serde_json::from_str::<Reading>(&serde_json::to_string(&reading).unwrap()).unwrap(), reading);
}

type Numbers = [u8; 3];

fn dotted([major, minor, patch]: Numbers) -> String {
    format!("{major}.{minor}.{patch}")
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(15), failure_persistence: None, cases: 400, ..ProptestConfig::default() })]

    #[test]
    fn ranges_with_floors_hold_just_their_versions_and_the_target_is_clear(
        ends in prop::collection::btree_set(prop::array::uniform3(1..4u8), 2..8),
        ours in prop::array::uniform3(1..4u8),
    ) {
        let ends: Vec<Numbers> = ends.into_iter().collect();
        let pairs = || ends.chunks_exact(2);
        let ranges: Vec<String> = pairs().map(|pair| format!("{} < {}", dotted(pair[0]), dotted(pair[1]))).collect();
        let readings = [by_maker(CVE, &format!("{}; default=unaffected", ranges.join("; ")))];
        let holder = pairs().find(|pair| (pair[0]..pair[1]).contains(&ours));
        let expected = holder.map_or("clear".to_owned(), |pair| format!("affected:{}", dotted(pair[1])));
        prop_assert_eq!(answer(&widgetron(&dotted(ours)), &readings), expected);

        let (identity, claims) = (identify(&widgetron(&dotted(ours))), cite(&readings));
        if let Some(target) = target(&identity, &claims, &exposures(&identity, &claims)) {
            prop_assert_eq!(answer(&widgetron(&target), &readings), "clear");
        }
    }

    #[test]
    fn the_order_of_sources_does_not_change_the_answer(fixes in prop::array::uniform3(prop::array::uniform3(1..3u8)), turn in 1..3usize) {
        let [maker, nvd, article] = fixes.map(dotted);
        let mut readings = [by_maker(CVE, &format!("0 < {maker}")), nvd_before(&nvd), in_prose(&format!("before {article}"))];
        let first = answer(&widgetron("1.2.2"), &readings);
        readings.rotate_left(turn);
        prop_assert_eq!(answer(&widgetron("1.2.2"), &readings), first);
    }
}
