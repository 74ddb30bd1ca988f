//! Structured advisories and inventory files.

use analyzer::{Analysis, Analyzer, Asset, Import, Inventory, Level, Source, Status};
use serde_json::{Value, json};
use tables::Input;

fn analyze(record: &Value, text: &str, assets: Vec<Asset>) -> Analysis {
    Analyzer::new(Inventory::new(assets)).analyze(&Source { record: Some(record), ..Source::new(text) })
}

/// Each row is an asset and its answer: a status, with `:fixed` if there is a fix, or `none`.
#[track_caller]
fn check(record: &Value, text: &str, rows: &[(Asset, &str)]) {
    let found = analyze(record, text, rows.iter().map(|(asset, _)| asset.clone()).collect()).assets;
    let answer = |index: usize| match found.iter().find(|finding| finding.asset == index) {
        Some(finding) => {
            finding.fixed.iter().fold(finding.status.to_string(), |status, fix| format!("{status}:{fix}"))
        }
        None => "none".to_owned(),
    };
    let expected: Vec<&str> = rows.iter().map(|&(_, answer)| answer).collect();
    assert_eq!((0..rows.len()).map(answer).collect::<Vec<_>>(), expected, "{found:?}");
}

fn by(vendor: &str, product: &str, version: &str) -> Asset {
    Asset { vendor: Some(vendor.to_owned()), ..Asset::new(product, version) }
}

fn package(product: &str, purl: &str) -> Asset {
    Asset { purl: Some(purl.to_owned()), ..Asset::new(product, "") }
}

fn cve5(affected: Value) -> Value {
    json!({"cveMetadata": {"cveId": "CVE-2030-1000", "state": "PUBLISHED"}, "containers": {"cna": {"affected": affected}}})
}

#[test]
fn nvd_configurations_hold_only_on_their_platforms() {
    let record = json!({"id": "CVE-2030-1000", "configurations": [{"operator": "AND", "nodes": [
        {"cpeMatch": [{"vulnerable": true, "criteria": "cpe:2.3:a:acme:mail_gateway:*:*:*:*:*:*:*:*",
            "versionStartIncluding": "5.0", "versionEndExcluding": "5.0.12"}]},
        {"cpeMatch": [{"vulnerable": false, "criteria": "cpe:2.3:o:microsoft:windows:-:*:*:*:*:*:*:*"}]},
    ]}]});
    let on =
        |platform: &str| Asset { platform: Some(platform.to_owned()), ..by("Acme", "Mail Gateway", "5.0.2") };
    let by_cpe =
        Asset { cpe: Some("cpe:/a:acme:mail_gateway:5.0.1".to_owned()), ..Asset::new("Our relay", "") };
    check(
        &record,
        "A flaw in Acme Mail Gateway on Windows.",
        &[
            (on("Windows Server 2022"), "affected:5.0.12"),
            (on("Debian"), "not_affected"),
            (on("appliance"), "affected:5.0.12"),
            (by_cpe, "affected:5.0.12"),
            (by("Acme Inc.", "Mail Gateway", "5.0.12"), "not_affected"),
            (by("Acme", "Mail Gateway", "4.9"), "not_affected"),
            (by("Acme", "Mail Gateway", ""), "unknown"),
            (by("Acme", "Mail Gateway", "5.0.2-1+deb12u1"), "unknown"),
            (by("Initech", "Mail Gateway", "5.0.2"), "none"),
            (by("Microsoft", "Windows", "10"), "none"),
        ],
    );
}

#[test]
fn a_record_without_products_is_read_as_prose_and_a_rejected_one_not_at_all() {
    let text = "A flaw in Widgetron before 2.0.";
    let record = |status| json!({"id": "CVE-2030-1000", "vulnStatus": status, "descriptions": []});
    check(&record("Received"), text, &[(Asset::new("Widgetron", "1.0"), "affected:2.0")]);
    check(&record("Rejected"), text, &[(Asset::new("Widgetron", "1.0"), "none")]);
}

#[test]
fn the_kernel_is_listed_by_its_own_records_and_not_as_a_platform() {
    let record =
        cve5(json!([{"vendor": "Linux", "product": "Linux", "defaultStatus": "affected", "versions": [
            {"version": "5.10", "status": "affected"},
            {"version": "0", "lessThan": "5.10", "status": "unaffected"},
            {"version": "5.15.150", "lessThanOrEqual": "5.15.*", "status": "unaffected"},
        ]}]));
    let kernels = [Asset::new("Linux kernel", "5.15.120"), Asset::new("Linux", "5.15.122")];
    check(&record, "", &kernels.clone().map(|kernel| (kernel, "affected:5.15.150")));
    check(&record, "", &[(Asset::new("Linux", "5.15.150"), "not_affected")]);
    for text in [
        "A flaw in Widgetron before 6.2 on Linux allows code execution.",
        "A flaw in Widgetron for Linux before 6.2 allows code execution.",
        "Attackers exploit a Widgetron vulnerability on Linux servers.",
    ] {
        let found = Analyzer::new(Inventory::new(kernels.to_vec())).analyze(&Source::new(text)).assets;
        assert!(found.is_empty(), "{text}: {found:?}");
    }
}

#[test]
fn cve_json_follows_changes_and_defaults() {
    let record = cve5(json!([
        {"vendor": "Acme", "product": "Widgetron", "defaultStatus": "unaffected", "versions": [
            {"version": "2.0.0", "lessThan": "2.*", "status": "affected",
                "changes": [{"at": "2.5.2", "status": "unaffected"}, {"at": "2.6.0", "status": "affected"}]}]},
        {"vendor": "Acme", "product": "Gadgetron", "versions": [{"version": ">= 1.0, < 1.4.2", "status": "affected"}]},
        {"vendor": "Acme", "product": "Frobber", "defaultStatus": "unaffected",
            "versions": [{"version": "0", "lessThan": "publication", "status": "affected"}]},
        {"vendor": "Acme", "product": "Sprocketry", "defaultStatus": "unaffected",
            "versions": [{"version": "a1b2c3d4", "lessThan": "e5f6a7b8", "versionType": "git", "status": "affected"}]},
        {"vendor": "Acme", "product": "Cloudling", "defaultStatus": "unaffected",
            "versions": [{"version": "All", "status": "unaffected"}]},
    ]));
    check(
        &record,
        "",
        &[
            (Asset::new("Widgetron", "2.5.1"), "affected:2.5.2"),
            (Asset::new("Widgetron", "2.5.2"), "not_affected"),
            (Asset::new("Widgetron", "2.6.1"), "affected"),
            (Asset::new("Widgetron", "3.0"), "not_affected"),
            (Asset::new("Gadgetron", "1.4.1"), "affected:1.4.2"),
            (Asset::new("Gadgetron", "1.4.2"), "not_affected"),
            (Asset::new("Frobber", "9"), "unknown"),
            (Asset::new("Sprocketry", "9"), "unknown"),
            (Asset::new("Cloudling", "9"), "not_affected"),
        ],
    );
}

#[test]
fn a_records_ranges_outrank_its_description_and_the_disagreement_is_shown() {
    let versions = json!([{"version": "1.0", "lessThan": "3.0", "status": "affected"}]);
    let record = cve5(json!([{"product": "Widgetron", "versions": versions}]));
    let found =
        analyze(&record, "A flaw in Widgetron before 2.0.", vec![Asset::new("Widgetron", "2.5")]).assets;
    assert_eq!(found[0].evidence, "Widgetron: >= 1.0, < 3.0 affected");
    assert_eq!(found[0].note.as_deref(), Some("the description disagrees: A flaw in Widgetron before 2.0."));
}

#[test]
fn osv_keeps_to_its_ecosystem_and_its_distribution() {
    let range = |events: Value| json!([{"type": "ECOSYSTEM", "events": events}]);
    let record = json!({"id": "GHSA-aaaa-bbbb-cccc", "aliases": ["CVE-2030-1000"], "related": ["CVE-2030-2000"],
        "severity": [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}],
        "affected": [
            {"package": {"ecosystem": "PyPI", "name": "redis"}, "versions": ["4.2.0"],
                "ranges": range(json!([{"introduced": "4.2.0"}, {"fixed": "4.4.4"}, {"introduced": "4.5.0"}, {"last_affected": "4.5.3"}]))},
            {"package": {"ecosystem": "Maven", "name": "org.acme:widgetron-core"},
                "ranges": range(json!([{"introduced": "0"}, {"fixed": "2.0"}]))},
            {"package": {"ecosystem": "Debian:12", "name": "openssh"},
                "ranges": range(json!([{"introduced": "0"}, {"fixed": "1:9.2p1-2+deb12u3"}]))},
    ]});
    check(
        &record,
        "A flaw in redis before 4.4.4.",
        &[
            (package("redis", "pkg:pypi/redis@4.4.4rc1"), "affected:4.4.4"),
            (package("redis", "pkg:pypi/redis@4.4.4"), "not_affected"),
            (package("redis", "pkg:pypi/redis@4.5.3"), "affected"),
            (package("redis", "pkg:pypi/redis@3.5.3"), "not_affected"),
            (package("redis", "pkg:npm/redis@4.3.0"), "none"),
            (Asset::new("Redis", "4.3.0"), "none"),
            (package("widgetron-core", "pkg:maven/org.acme/widgetron-core@2.0-SNAPSHOT"), "affected:2.0"),
            (package("widgetron-core", "pkg:maven/com.other/widgetron-core@1.0"), "none"),
            (Asset::new("widgetron-core", "1.0"), "affected:2.0"),
            (Asset::new("OpenSSH", "1:9.2p1-2+deb12u2"), "affected:1:9.2p1-2+deb12u3"),
            (Asset::new("OpenSSH", "1:9.2p1-2+deb12u3"), "not_affected"),
            (Asset::new("OpenSSH", "1:9.6p1-3ubuntu13"), "unknown"),
            (Asset::new("OpenSSH", "9.6p1"), "unknown"),
        ],
    );
    let reading = analyzer::read_record(&record).unwrap();
    assert_eq!((reading.cves(), reading.severity), (vec!["CVE-2030-1000".to_owned()], Some(9.8)));
}

#[test]
fn csaf_clears_an_asset_only_of_every_flaw() {
    let version =
        |category, name, id| json!({"category": category, "name": name, "product": {"product_id": id}});
    let record = json!({"document": {"tracking": {"id": "ACME-1"}},
        "product_tree": {"branches": [{"category": "vendor", "name": "Acme", "branches": [
            {"category": "product_name", "name": "Widgetron", "branches": [
                version("product_version_range", "<V2.1", "old"),
                version("product_version_range", "vers:generic/>=2.0|<=2.4", "middle"),
                version("product_version", "2.5", "new"),
        ]}]}]},
        "vulnerabilities": [
            {"cve": "CVE-2030-1000", "product_status": {"known_affected": ["old"]}},
            {"cve": "CVE-2030-1001", "product_status": {"known_affected": ["middle"], "fixed": ["new"]}},
    ]});
    check(
        &record,
        "",
        &[(Asset::new("Widgetron", "2.2"), "affected:2.5"), (Asset::new("Widgetron", "2.5"), "not_affected")],
    );
    let finding = analyze(&record, "", vec![Asset::new("Widgetron", "2.2")]).assets.remove(0);
    let flaws: Vec<_> =
        finding.flaws.iter().map(|flaw| (flaw.cve.as_deref().unwrap(), flaw.status)).collect();
    assert_eq!(flaws, [("CVE-2030-1001", Status::Affected), ("CVE-2030-1000", Status::NotAffected)]);
}

fn csaf(branches: Value, relationships: Value, flaw: Value) -> Value {
    json!({"document": {"tracking": {"id": "ACME-1"}, "publisher": {"category": "vendor"}},
        "product_tree": {"branches": branches, "relationships": relationships}, "vulnerabilities": [flaw]})
}

fn leaf(category: &str, name: &str, id: &str) -> Value {
    json!({"category": category, "name": name, "product": {"name": name, "product_id": id}})
}

fn named(name: &str, leaves: Value) -> Value {
    json!({"category": "product_name", "name": name, "branches": leaves})
}

fn relation(part: &str, host: &str) -> Value {
    json!({"product_reference": part, "relates_to_product_reference": host, "full_product_name": {"product_id": format!("{host}:{part}")}})
}

#[test]
fn csaf_gives_a_devices_firmware_to_the_device() {
    let branches = json!([
        leaf("product_name", "Widgetron 750", "device"),
        named("Firmware", json!([leaf("product_version_range", "<4.2.0", "old")]))
    ]);
    let record = csaf(
        branches,
        json!([relation("old", "device")]),
        json!({"product_status": {"known_affected": ["device:old"]}}),
    );
    check(
        &record,
        "",
        &[
            (Asset::new("Widgetron 750", "4.1.0"), "affected:4.2.0"),
            (Asset::new("Widgetron 750", "4.2.0"), "not_affected"),
        ],
    );
}

#[test]
fn csaf_gives_a_distributions_packages_to_its_release() {
    let mut with_purl = leaf("product_version", "zeta-0:2.1-3.el9.x86_64", "zeta");
    with_purl["product"]["product_identification_helper"] =
        json!({"purl": "pkg:rpm/redhat/zeta@2.1-3.el9?arch=x86_64"});
    let branches = json!([
        leaf("product_name", "Red Hat Enterprise Linux BaseOS (v. 9)", "rhel"),
        leaf("product_name", "SUSE Linux Enterprise Server 15 SP5", "sles"),
        with_purl,
        leaf("product_version", "zeta-2.0-150500.7.1.x86_64", "bare"),
    ]);
    let status = json!({"product_status": {"fixed": ["rhel:zeta"], "recommended": ["sles:bare"]}});
    let record = csaf(branches, json!([relation("zeta", "rhel"), relation("bare", "sles")]), status);
    let rows = [
        (Asset::new("zeta", "2.1-1.el9"), "affected:2.1-3.el9"),
        (Asset::new("zeta", "2.4-1.el9"), "not_affected"),
        (Asset::new("zeta", "2.4-1.el8"), "unknown"),
        (Asset::new("zeta", "2.0-150500.3.1"), "affected:2.0-150500.7.1"),
    ];
    check(&record, "", &rows);
}

#[test]
fn csaf_ranges_are_read_in_each_publishers_spelling() {
    let answers = |leaves: Value, status: Value, rows: &[(&str, &str)]| {
        let record = csaf(json!([named("Widgetron", leaves)]), json!([]), json!({"product_status": status}));
        check(
            &record,
            "",
            &Vec::from_iter(rows.iter().map(|&(version, answer)| (Asset::new("Widgetron", version), answer))),
        );
    };
    let range = |name, id| leaf("product_version_range", name, id);
    let leaves = json!([
        range("vers:generic/>=1.0|<1.5|>=2.0|!=2.2|<2.5", "a"),
        range("Widgetron/3.1 all versions", "b")
    ]);
    let rows =
        [("1.2", "affected:1.5"), ("2.2", "not_affected"), ("2.3", "affected:2.5"), ("3.1.4", "affected")];
    answers(leaves, json!({"known_affected": ["a", "b"]}), &rows);

    let leaves = json!([leaf("product_version", "2.0", "a"), leaf("product_version", "Widgetron 2.8", "b")]);
    answers(
        leaves,
        json!({"first_affected": ["a"], "last_affected": ["b"]}),
        &[("2.4", "affected"), ("2.9", "not_affected")],
    );

    let leaves =
        json!([range("vers:generic/Widgetron<11.0.2", "a"), range("vers:generic/Widgetron>=11.0.2", "a")]);
    answers(
        leaves,
        json!({"known_affected": ["a"], "fixed": ["a"]}),
        &[("11.0.1", "affected:11.0.2"), ("11.0.2", "not_affected")],
    );
}

#[test]
fn a_product_that_csaf_names_with_no_version_is_unknown() {
    let record = csaf(
        json!([leaf("product_family", "Widgetron", "a")]),
        json!([]),
        json!({"product_status": {"known_affected": ["a"]}}),
    );
    check(&record, "", &[(Asset::new("Widgetron", "7.1"), "unknown")]);
}

#[test]
fn each_format_reports_exploitation_in_its_own_way() {
    let threat = |details| {
        csaf(
            json!([]),
            json!([]),
            json!({"cve": "CVE-2030-1000", "threats": [{"category": "exploit_status", "details": details}]}),
        )
    };
    let ssvc = |state| json!({"id": "CVE-2030-1000", "descriptions": [], "metrics": {"ssvcV203": [{"ssvcData": {"options": [{"exploitation": state}]}}]}});
    let records = [
        threat("Publicly Disclosed:No;Exploited:Yes"),
        threat("Publicly Disclosed:Yes;Exploited:No"),
        ssvc("active"),
        ssvc("poc"),
    ];
    assert_eq!(records.map(|record| analyze(&record, "", Vec::new()).exploited), [true, false, true, false]);
}

#[test]
fn cve_json_takes_cpe_ranges_and_the_order_that_it_names() {
    let mut record = cve5(json!([{"product": "Gadgetron", "defaultStatus": "unaffected",
        "versions": [{"version": "0", "lessThan": "3.0.0", "status": "affected", "versionType": "semver"}]}]));
    record["containers"]["cna"]["cpeApplicability"] = json!([{"nodes": [{"cpeMatch": [
        {"vulnerable": true, "criteria": "cpe:2.3:a:acme:widgetron:*:*:*:*:*:*:*:*", "versionEndExcluding": "6.1.125"}]}]}]);
    check(
        &record,
        "",
        &[
            (Asset::new("Widgetron", "6.1.120"), "affected:6.1.125"),
            (Asset::new("Gadgetron", "3.0.0-next.4"), "affected:3.0.0"),
        ],
    );
}

#[test]
fn a_denial_for_one_platform_clears_no_other() {
    let denial = json!([{"version": "all", "status": "unaffected"}]);
    let record = cve5(json!([{"product": "Widgetron", "platforms": ["Linux"], "versions": denial}]));
    let on = |platform: Option<&str>| Asset {
        platform: platform.map(str::to_owned),
        ..Asset::new("Widgetron", "2.0")
    };
    check(
        &record,
        "",
        &[(on(Some("Linux")), "not_affected"), (on(Some("Windows")), "unknown"), (on(None), "unknown")],
    );
}

#[test]
fn assets_that_differ_only_in_their_cpe_versions_keep_their_own_answers() {
    let named = |version| Asset {
        cpe: Some(format!("cpe:2.3:a:acme:widgetron:{version}")),
        ..Asset::new("Relay", "")
    };
    let rows =
        [(named("1.0"), "affected:2.0"), (named("2.0"), "not_affected"), (named("1.0"), "affected:2.0")];
    check(&Value::Null, "A flaw in Widgetron before 2.0.", &rows);
}

#[test]
fn kev_names_a_product_without_settling_its_version() {
    let record = json!({"cveID": "CVE-2030-1000", "vendorProject": "Ivanti", "product": "Connect Secure and Policy Secure"});
    let found = analyze(&record, "", vec![by("Pulse Secure", "Pulse Connect Secure", "9.1R14")]);
    assert_eq!(found.priority.level, Level::Medium);
    assert_eq!(found.priority.reasons, ["may affect 1 asset", "known to be exploited"]);
}

#[test]
fn kev_is_read_by_the_narrower_product_that_its_description_names() {
    let record = json!({
        "cveID": "CVE-2030-1000", "vendorProject": "Microsoft", "product": "Office",
        "shortDescription": "Microsoft Office Word contains a flaw that allows code execution.",
    });
    let assets = ["Word", "Excel", "Office"].map(|product| by("Microsoft", product, "16.0.5"));
    let found = analyze(&record, "", assets.into()).assets;
    assert_eq!(found.iter().map(|finding| finding.product.as_str()).collect::<Vec<_>>(), ["Word", "Office"]);
}

fn import(name: &str, content: &str) -> Result<Import, String> {
    let input = Input::new(name, std::io::Cursor::new(content.to_owned())).unwrap();
    Import::new(input).map_err(|error| error.to_string())
}

#[test]
fn every_inventory_format_gives_the_same_assets() {
    let files = [
        (
            "a.csv",
            "\u{feff}Our software;;\r\n\r\nNotes;Software Name;Installed Version\r\nx;bind;9.10\r\n;zlib;'1.3\r\n",
        ),
        ("a.tsv", "product\tversion\nbind\t9.10\nzlib\t1.3\n"),
        (
            "a.jsonl",
            "{\"product\": \"bind\", \"version\": 9.10}\n{\"product\": \"zlib\", \"version\": \"1.3\"}\n",
        ),
        ("a.txt", "# servers\nbind 9.10\n\npkg:generic/zlib@1.3\n"),
        (
            "cdx.json",
            r#"{"bomFormat": "CycloneDX", "components": [{"name": "bind", "version": "9.10",
            "components": [{"type": "file", "name": "a.c"}, {"name": "zlib", "purl": "pkg:generic/zlib@1.3"}]}]}"#,
        ),
        (
            "cdx.xml",
            r#"<?xml version="1.0"?><bom xmlns="http://cyclonedx.org/schema/bom/1.5"><components>
            <component type="library"><name>bind</name><version>9.10</version><components>
            <component type="library"><name>zlib</name><version>1.3</version></component>
            </components></component></components></bom>"#,
        ),
        (
            "spdx.json",
            r#"{"spdxVersion": "SPDX-2.3", "packages": [{"name": "bind", "versionInfo": "9.10"},
            {"name": "zlib", "versionInfo": "NOASSERTION", "externalRefs": [{"referenceLocator": "pkg:generic/zlib@1.3"}]}]}"#,
        ),
        (
            "spdx3.json",
            r#"{"@graph": [{"type": "Tool", "name": "maker"},
            {"type": "software_Package", "name": "bind", "software_packageVersion": "9.10"},
            {"type": "software_Package", "name": "zlib", "software_packageUrl": "pkg:generic/zlib@1.3"}]}"#,
        ),
        (
            "a.spdx",
            "SPDXVersion: SPDX-2.2\nPackageName: bind\nPackageVersion: 9.10\nPackageComment: <text>\nPackageName: no\n\
            </text>\nPackageName: zlib\nExternalRef: SECURITY cpe23Type cpe:2.3:a:zlib:zlib:1.3:*:*:*:*:*:*:*\n",
        ),
    ];
    for (name, content) in files {
        let Import { assets, problems, .. } = import(name, content).unwrap();
        let read: Vec<_> =
            assets.iter().map(|asset| (asset.product.as_str(), asset.version.as_deref())).collect();
        assert_eq!((read, problems), (vec![("bind", Some("9.10")), ("zlib", Some("1.3"))], vec![]), "{name}");
    }
}

#[test]
fn rows_that_cannot_be_read_are_reported_with_their_lines() {
    let Import { assets, problems, .. } =
        import("a.csv", "product,version,purl\nbind,9.10,\n,1.0,\nzlib,latest,\ncurl,8.0,curl\nsudo,1,9,x\n")
            .unwrap();
    assert_eq!(assets.len(), 3);
    let places: Vec<_> = problems.iter().map(|problem| (&problem.message[..13], problem.lost)).collect();
    let expected = [
        ("a.csv, line 3", true),
        ("a.csv, line 4", false),
        ("a.csv, line 5", false),
        ("a.csv, line 6", true),
    ];
    assert_eq!(places, expected);
    assert!(import("a.csv", "product,version\n").unwrap_err().contains("lists no product"));
    assert!(
        import("a.json", r#"{"bomFormat": "CycloneDX", "components": ["#)
            .unwrap_err()
            .contains("not valid CycloneDX")
    );
}

#[test]
fn a_version_that_a_workbook_made_a_number_decides_only_where_both_readings_agree() {
    let asset = Asset { version_was_number: true, ..Asset::new("Widgetron", "9.1") };
    check(&Value::Null, "A flaw in Widgetron 9.5 through 9.12.", &[(asset.clone(), "unknown")]);
    check(&Value::Null, "A flaw in Widgetron before 9.12.", &[(asset, "affected:9.12")]);
}

#[test]
fn a_workbook_is_read_as_people_keep_it() {
    let Import { assets, problems, .. } =
        Import::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inventory.xlsx")).unwrap();
    let rows: Vec<_> = assets.into_iter().zip(["affected", "unknown", "unknown", "unknown"]).collect();
    assert_eq!(rows.len(), 4);
    check(&Value::Null, "A flaw in Widgetron 9.5 through 9.12.", &rows);
    let has =
        |line, lost| problems.iter().any(|problem| problem.message.contains(line) && problem.lost == lost);
    assert!(
        problems.len() == 3 && has("line 5", false) && has("line 6", false) && has("line 7", true),
        "{problems:?}"
    );
}

#[test]
fn one_edition_of_office_does_not_clear_another() {
    let range = json!({"version": "16.0.0", "lessThan": "16.0.5500.1000", "status": "affected", "versionType": "custom"});
    let record = cve5(json!([{"vendor": "Microsoft", "product": "Microsoft Office", "versions": [range]}]));
    check(
        &record,
        "",
        &[
            (by("Microsoft", "Microsoft Office", "16.0.5400.1000"), "affected:16.0.5500.1000"),
            (by("Microsoft", "Microsoft Office", "16.0.17425.20146"), "unknown"),
        ],
    );
}
