//! Inventories, as tools and people write them.

use analyzer::{Asset, ColumnChoice, Criticality, Import, identify};
use tables::Input;

fn import_with(name: &str, content: &str, columns: &[&str]) -> Result<Import, String> {
    let columns: Vec<ColumnChoice> = columns.iter().map(|column| column.parse().unwrap()).collect();
    let input = Input::new(name, std::io::Cursor::new(content.to_owned())).unwrap();
    Import::with_columns(input, &columns).map_err(|error| error.to_string())
}

fn import(content: &str) -> Import {
    import_with("inventory.txt", content, &[]).unwrap_or_else(|error| panic!("{error}\n{content}"))
}

/// Each asset as `product version`, with its distribution's release if it has one.
fn rows(import: &Import) -> Vec<String> {
    let row = |asset: &Asset| {
        let parts = [Some(asset.product.clone()), asset.version.clone(), identify(asset).release];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    import.assets.iter().map(row).collect()
}

#[test]
fn package_managers_lists_are_read_as_they_print_them() {
    let lists: [(&str, &[&str]); 14] = [
        (
            "Desired=Unknown/Install/Remove/Purge/Hold\n||/ Name  Version  Architecture Description\n+++-=====-=====-====\n\
            ii  libssl3:amd64  3.0.11-1~deb12u2  amd64  TLS toolkit\nrc  gone  1.0-1  amd64  removed\nhi  zlib1g  1:1.2.13-1  amd64  held\n",
            &["libssl3 3.0.11-1~deb12u2 Debian:12", "zlib1g 1:1.2.13-1 Debian:12"],
        ),
        (
            "Listing... Done\ncurl/jammy-updates,now 7.81.0-1ubuntu1.4 amd64 [installed,automatic]\nzsh/jammy 5.8.1-1 amd64\n\
            sudo/jammy-security 1.9.9-1ubuntu2.4 amd64 [upgradable from: 1.9.9-1ubuntu2]\n",
            &["curl 7.81.0-1ubuntu1.4 Ubuntu:22.04", "sudo 1.9.9-1ubuntu2 Ubuntu:22.04"],
        ),
        (
            "curl:amd64\t7.88.1-10+deb12u5\nbash\t5.2.15-2\n",
            &["curl 7.88.1-10+deb12u5 Debian:12", "bash 5.2.15-2 Debian:12"],
        ),
        (
            "openssl-libs-3.0.7-27.el9.x86_64\ngpg-pubkey-fd431d51-4ae0493b\nrocky-release-9.4-1.7.el9.rocky.noarch\n",
            &["openssl-libs 3.0.7-27.el9 Rocky Linux:9", "rocky-release 9.4-1.7.el9.rocky Rocky Linux:9"],
        ),
        (
            "Installed Packages\nbash.x86_64   5.1.8-4.el9   @baseos\nvim.x86_64  2:8.2-20.el9  @appstream\nsed.x86_64 4.8-9.el9 @baseos\n\
            tar.x86_64 2:1.34-6.el9 @baseos\nzip.x86_64 3.0-35.el9 @baseos\na-very-long-name.noarch\n    1:2.0-3.el9  @epel\nAvailable Packages\nzsh.x86_64 5.8-9.el9 baseos\n",
            &[
                "bash 5.1.8-4.el9 EL:9",
                "vim 2:8.2-20.el9 EL:9",
                "sed 4.8-9.el9 EL:9",
                "tar 2:1.34-6.el9 EL:9",
                "zip 3.0-35.el9 EL:9",
                "a-very-long-name 1:2.0-3.el9 EL:9",
            ],
        ),
        (
            "WARNING: opening cache\nmusl-1.2.4-r2\nca-certificates-bundle-20230506-r0\n",
            &["musl 1.2.4-r2", "ca-certificates-bundle 20230506-r0"],
        ),
        (
            "-r base.txt\ndjango[argon2]==4.2.1 \\\n    --hash=sha256:abab\n    # via shop\nrequests == 2.31.0 ; python_version > \"3\"\nflask\n",
            &["django 4.2.1", "requests 2.31.0", "flask"],
        ),
        ("Package    Version\n---------- -------\nDjango     4.2.1\n", &["Django 4.2.1"]),
        ("# platform: linux-64\ndjango=4.2.1=py311h06a4308_0\n", &["django 4.2.1"]),
        (
            "shop@1.0.0 /srv/shop\n├── @angular/core@17.0.1\n└─┬ express@4.18.2\n",
            &["@angular/core 17.0.1", "express 4.18.2"],
        ),
        ("Chocolatey v2.2.2\n7zip.install|23.1.0\ngit|2.43.0\n", &["7zip 23.1.0", "git 2.43.0"]),
        (
            "\r  - \r  \\ \rName                 Id                Version   Available Source\r\n-----------------------------------------------------------------\r\n\
            7-Zip 23.01 (x64)    7zip.7zip         23.01     24.08     winget\r\nMozilla Firef…       Mozilla.Firefox   115.6\r\n",
            &["7-Zip 23.01 (x64) 23.01", "Firefox 115.6"],
        ),
        (
            "+---------+---------+---------+\n| name    | version | source  |\n+---------+---------+---------+\n\
            | libssl3 | 3.0.9-1+deb12u1 | openssl |\n+---------+---------+---------+\n",
            &["libssl3 3.0.9-1+deb12u1 Debian:12"],
        ),
        (
            "[\n  {\"name\":\"openssl\",\"version\":\"3.0.1\",\"release\":\"43.el9_0\",\"epoch\":\"1\"}\n]\n",
            &["openssl 1:3.0.1-43.el9_0 EL:9"],
        ),
    ];
    for (list, expected) in lists {
        let import = import(list);
        assert_eq!(
            (rows(&import), &import.problems[..]),
            (expected.iter().map(|row| row.to_string()).collect(), &[][..]),
            "{list}"
        );
    }
}

#[test]
fn a_requirement_that_is_a_range_gives_no_version_and_a_warning() {
    let import = import("django>=4.2,<5.0\n");
    assert_eq!(
        (rows(&import), import.assets[0].purl.as_deref()),
        (vec!["django".to_owned()], Some("pkg:pypi/django"))
    );
    assert!(import.problems[0].message.contains("line 1: `>=4.2,<5.0` is not one version"));
}

#[test]
fn a_scan_gives_each_service_with_its_hosts() {
    let host = |address: &str, names: &str| {
        format!(
            r#"<host><status state="up"/><address addr="{address}" addrtype="ipv4"/><hostnames>{names}</hostnames><ports>
            <extraports state="closed" count="998"><extrareasons reason="resets" count="998"/></extraports>
            <port protocol="tcp" portid="80"><state state="open"/><service name="http" product="Apache httpd" version="2.4.52"
            extrainfo="(Ubuntu)"><cpe>cpe:/a:apache:http_server:2.4.52</cpe></service><script id="x" output="y"><elem key="a">b</elem></script></port>
            <port protocol="tcp" portid="81"><state state="open"/><service name="unknown"/></port></ports></host>"#
        )
    };
    let hosts = host("192.0.2.1", r#"<hostname name="web-1" type="PTR"/>"#) + &host("192.0.2.2", "\n");
    let import = import(&format!(
        r#"<?xml version="1.0"?><!DOCTYPE nmaprun><nmaprun scanner="nmap"><scaninfo type="syn"/>{hosts}<runstats/></nmaprun>"#
    ));
    assert_eq!(rows(&import), ["Apache httpd 2.4.52 (Ubuntu) Ubuntu"]);
    assert_eq!(import.assets[0].hosts, ["192.0.2.2", "web-1"]);
}

#[test]
fn an_sbom_gives_source_packages_and_their_versions() {
    let property =
        |name: &str, value: &str| format!(r#"{{"name": "aquasecurity:trivy:{name}", "value": "{value}"}}"#);
    let properties = [("SrcName", "util-linux"), ("SrcVersion", "2.33.1"), ("SrcRelease", "0.1")]
        .map(|(name, value)| property(name, value));
    let json = format!(
        r#"{{"bomFormat": "CycloneDX", "components": [{{"name": "bsdutils", "version": "1:2.33.1-0.1",
        "purl": "pkg:deb/debian/bsdutils@2.33.1-0.1?epoch=1", "properties": [{}]}}]}}"#,
        properties.join(",")
    );
    let xml = r#"<bom xmlns="http://cyclonedx.org/schema/bom/1.5"><components><component type="library"><name>bsdutils</name>
        <version>1:2.33.1-0.1</version><purl>pkg:deb/debian/bsdutils</purl><properties>
        <property name="syft:metadata:source">util-linux</property><property name="syft:metadata:sourceVersion">2.33.1-0.1</property>
        </properties></component></components></bom>"#;
    let list = "pkg:deb/debian/bsdutils@1:2.33.1-0.1?upstream=util-linux%402.33.1-0.1\n";
    for sbom in [&json, xml, list] {
        let identity = identify(&import(sbom).assets[0]);
        assert!(identity.keys().contains(&"deb/util-linux".to_owned()), "{sbom}");
        assert_eq!(
            (identity.versions[0].as_str(), identity.source_version.as_deref()),
            ("1:2.33.1-0.1", Some("2.33.1-0.1"))
        );
    }
}

#[test]
fn an_exports_columns_are_chosen_by_what_its_rows_are() {
    let tables = [
        (
            "Hostname,OS,Version,Software,Software Version\nsrv-1,Ubuntu,22.04,OpenSSH,9.6p1\n",
            "OpenSSH 9.6p1",
        ),
        ("Name,Version,Application,Application Version\nsrv-1,14.5,OpenSSH,9.6p1\n", "OpenSSH 9.6p1"),
        ("Name,Software Title,Version,Latest Version\nsrv-1,OpenSSH,9.6p1,9.9p2\n", "OpenSSH 9.6p1"),
        ("Name0,DisplayName0,Publisher0,Version0\nsrv-1,OpenSSH,OpenBSD,9.6p1\n", "OpenSSH 9.6p1"),
        (
            "Device name,Manufacturer,Model,OS,OS version\nsrv-1,Dell,Latitude 5440,Windows,10.0.22631.2861\n",
            "Windows 10.0.22631.2861",
        ),
        (
            "Name,Manufacturer,Model,Firmware version\nsrv-1,Fortinet,FortiGate 60F,7.2.5\n",
            "FortiGate 60F 7.2.5",
        ),
        (
            r#"{"@odata.count": 1, "value": [{"deviceName": "srv-1", "displayName": "OpenSSH", "version": 9.10}]}"#,
            "OpenSSH 9.10",
        ),
    ];
    for (table, expected) in tables {
        let import = import(table);
        assert_eq!(
            (rows(&import), &import.assets[0].hosts),
            (vec![expected.to_owned()], &vec!["srv-1".to_owned()]),
            "{table}"
        );
    }
    let expected = "a table, with product from `Software`, version from `Software Version`, platform from `OS`, \
        platform_version from `Version` and host from `Hostname`";
    assert_eq!(import(tables[0].0).describe(), expected);
}

#[test]
fn the_system_beside_a_machines_software_is_an_asset_too() {
    let import = import(
        "Hostname,OS,OS Version,Software,Software Version\n\
        pc-1,Windows 11 Pro,10.0.22631.2861,7-Zip,19.00\n\
        pc-1,Windows 11 Pro,10.0.22631.2861,PuTTY,0.78\n\
        pc-2,Windows 11 Pro,10.0.22631.2861,7-Zip,19.00\n\
        mac-1,macOS,14.5,macOS,14.5\n\
        web-1,Ubuntu,22.04.3,nginx,1.24.0\n",
    );
    let expected =
        ["7-Zip 19.00", "PuTTY 0.78", "macOS 14.5", "nginx 1.24.0", "Windows 11 Pro 10.0.22631.2861"];
    assert_eq!(rows(&import), expected);
    assert_eq!(import.assets[4].hosts, ["pc-1", "pc-2"]);
}

#[test]
fn an_ambiguous_table_is_refused_until_its_columns_are_named() {
    let tables = [
        ("Host,OS,Version,Software\nsrv-1,Ubuntu,22.04,OpenSSH\n", "platform_version=Version", "OpenSSH"),
        ("Software,Version,Current Version\nOpenSSH,9.6p1,9.9p2\n", "version=Version", "OpenSSH 9.6p1"),
        ("Application,Component,Version\nPayroll,OpenSSH,9.6p1\n", "product=Component", "OpenSSH 9.6p1"),
        ("Thing,Rev\nOpenSSH,9.6p1\n", "product=Thing", "OpenSSH"),
    ];
    for (table, column, expected) in tables {
        let refusal = import_with("a.csv", table, &[]).unwrap_err();
        assert!(refusal.starts_with("a.csv: ") && refusal.contains("--column"), "{refusal}");
        assert_eq!(rows(&import_with("a.csv", table, &[column]).unwrap()), [expected]);
    }
    let missing = import_with("a.csv", "product,version\nnginx,1.0\n", &["owner=Dept"]).unwrap_err();
    assert_eq!(missing, "a.csv: no column is named `Dept` (found: product, version)");
}

#[test]
fn rows_that_differ_only_in_their_hosts_are_one_asset() {
    let import = import(
        "Computer;Software;Version;Installs;Criticality;Internet facing;Owned by\nweb-2;nginx;1.24.0;1.200;1 - most critical;Yes;Web\n\
        web-1;nginx;1.24.0;3;Critical;TRUE;Web\nlab-1;nginx;1.25.0;;3;no;Lab\n",
    );
    let [web, lab] = &import.assets[..] else { panic!("{:?}", import.assets) };
    assert_eq!((web.hosts.join(" "), web.installs()), ("web-1 web-2".to_owned(), 1203));
    assert_eq!(
        (web.criticality, web.internet_facing, web.owner.as_deref()),
        (Some(Criticality::Critical), Some(true), Some("Web"))
    );
    assert_eq!((lab.criticality, lab.internet_facing, lab.installs()), (None, Some(false), 1));
    assert!(import.problems[0].message.contains("line 4: `3` is not a criticality"));
}

#[test]
fn what_a_failed_export_leaves_is_no_inventory() {
    let files = [
        "Session expired. Please sign in again.\n",
        "403 Forbidden\n",
        "Unauthorized",
        "Internal Server Error\n",
        "bash: dpkg: command not found\n",
        "curl: (22) The requested URL returned error: 403\n",
        "Ihre Sitzung ist abgelaufen. Bitte melden Sie sich erneut an.\n",
        "Traceback (most recent call last):\n  File \"export.py\", line 3, in <module>\nKeyError: 'token'\n",
        "<!DOCTYPE html><html><body>Sign in</body></html>",
        "{\"error\": {\"code\": \"InvalidAuthenticationToken\", \"message\": \"Access token has expired.\"}}\n",
        "{\"name\": \"UnauthorizedError\", \"message\": \"jwt expired\"}\n",
        "Error,Message\n401,Session expired\n",
    ];
    for content in files {
        for name in ["inventory.csv", "inventory.txt"] {
            let outcome = import_with(name, content, &[]).map(|import| rows(&import));
            assert!(
                outcome.as_ref().is_err_and(|error| error.contains(name)),
                "{content} in {name}: {outcome:?}"
            );
        }
    }
    for list in [
        "Quillgate\n",
        "Slack\nZoom\n",
        "Microsoft Visual C++ 2015 Redistributable for the web\nnginx\nsudo\n",
    ] {
        assert_eq!(import(list).assets.len(), list.lines().count());
    }
}

#[test]
fn the_sum_under_a_table_is_no_asset() {
    let table = "Product,Version,Count\nnginx,1.24.0,3\nTotal Commander,11.03,2\nTotal,,5\n";
    assert_eq!(rows(&import(table)), ["nginx 1.24.0", "Total Commander 11.03"]);
}
