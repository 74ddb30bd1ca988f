//! The inventory: ids that last, previews, undoing, matches, and its join with stored claims.

use serde_json::{Value, json};

use crate::support::{TestDesk, feed, fixed_in, nvd};

fn import(desk: &TestDesk, rows: &str, options: &str) -> Vec<Value> {
    desk.write("fleet.csv", format!("host,product,version,owner\n{rows}"));
    desk.ok(format!("asset import fleet.csv {options}").trim())
}

fn listed(desk: &TestDesk) -> Vec<String> {
    let line = |asset: &Value| {
        ["id", "product", "version", "owner", "hosts"].map(|field| asset[field].to_string()).join(" ")
    };
    desk.ok("asset list").iter().map(|asset| line(asset).replace('"', "")).collect()
}

#[test]
fn an_asset_keeps_its_id_when_its_version_owner_or_hosts_change() {
    let desk = TestDesk::new();
    import(&desk, "w1,nginx,1.24.0,web\nw2,nginx,1.24.0,web\nl1,nginx,1.18.0,lab\nd1,Quillbase,1.0,data", "");
    import(
        &desk,
        "d2,Quillbase,1.1,\nl1,nginx,1.26.0,lab\nw1,nginx,1.24.0,ops\nw3,nginx,1.24.0,ops\nx,OpenSSH,9.6,",
        "",
    );
    let expected = [
        "1 nginx 1.24.0 ops [w1,w3]",
        "2 nginx 1.26.0 lab [l1]",
        "3 Quillbase 1.1 null [d2]",
        "4 OpenSSH 9.6 null [x]",
    ];
    assert_eq!(listed(&desk), expected);
    desk.ok("asset set 4 --version 9.8 --owner ops --host y,x");
    desk.ok("asset add nginx 1.26.0 --owner lab --host l2");
    assert_eq!(listed(&desk)[1..], ["2 nginx 1.26.0 lab [l1,l2]", expected[2], "4 OpenSSH 9.8 ops [x,y]"]);
}

#[test]
fn owners_that_look_the_same_are_one() {
    let desk = TestDesk::new();
    import(
        &desk,
        "w1,nginx,1.24.0,Équipe web\nw2,nginx,1.24.0,E\u{301}quipe\u{a0}web\nw3,nginx,1.24.0,Équipe  web",
        "",
    );
    assert_eq!(listed(&desk), ["1 nginx 1.24.0 Équipe web [w1,w2,w3]"]);
}

#[test]
fn a_decision_does_not_pass_to_another_teams_machines() {
    let desk = TestDesk::new();
    desk.collect("nvd.json", nvd(&[fixed_in("CVE-2025-1001", "Zephyrgate", "3.0")]));
    import(&desk, "l1,Zephyrgate,2.0,lab", "");
    desk.ok("mark not-affected 1 CVE-2025-1001");
    assert!(desk.ok("plan").is_empty());
    import(&desk, "w1,Zephyrgate,2.0,web", "");
    assert_eq!(desk.column("plan", "owner"), ["web"]);
}

#[test]
fn what_was_known_of_an_old_name_or_version_goes_with_it() {
    let desk = TestDesk::new();
    let old = analyzer::Asset {
        source_version: Some("1.18.0-1".into()),
        version_was_number: true,
        ..analyzer::Asset::new("Edge box", "1.18")
    };
    desk.open().edit_assets(desk::AssetEdit::Add(vec![old])).unwrap();
    desk.ok("asset match 1 nginx");
    desk.ok("asset set 1 --version 1.26");
    let asset = &desk.ok("asset list")[0];
    assert_eq!(asset["matched"], json!(["f5:nginx"]));
    assert!(asset["source_version"].is_null() && asset["version_was_number"].is_null(), "{asset}");
    desk.ok("asset set 1 --product OpenSSH");
    assert_eq!(desk.column("asset list", "matched"), [json!(["openbsd:openssh"])]);
}

#[test]
fn an_import_can_be_previewed_and_undone_with_its_decisions() {
    let desk = TestDesk::new();
    import(&desk, "g1,Zephyrgate,2.0,net\nd1,Quillbase,1.0,data", "");
    desk.collect("nvd.json", nvd(&[fixed_in("CVE-2025-1001", "Quillbase", "3.0")]));
    desk.ok("mark assigned 2 --to ann");
    let (before, next) = (listed(&desk), "g1,Zephyrgate,2.4,net\nw1,nginx,1.24.0,web");
    let preview = import(&desk, next, "--preview");
    let changes: Vec<_> =
        preview.iter().map(|row| json!([row["change"], row["product"], row["difference"]])).collect();
    let expected = json!([
        ["changed", "Zephyrgate", "version: 2.0 to 2.4"],
        ["added", "nginx", ""],
        ["removed", "Quillbase", ""]
    ]);
    assert_eq!((json!(changes), listed(&desk)), (expected, before.clone()));

    import(&desk, next, "");
    assert!(desk.ok("plan").is_empty());
    desk.ok("asset undo");
    assert_eq!((listed(&desk), desk.column("plan", "assignee")), (before, vec![json!("ann")]));
    desk.ok("asset undo");
    assert!(listed(&desk).is_empty());
    desk.run(&["asset", "undo"]).fails_with("no change to the inventory to undo");
}

#[test]
fn columns_can_be_named() {
    let desk = TestDesk::new();
    desk.write("cmdb.csv", "Thing,Level,Team\nnginx,1.24.0,web\n");
    let columns = ["--column", "product=Thing", "--column", "version=Level", "--column", "owner=Team"];
    let outcome = desk.run(&[&["asset", "import", "cmdb.csv"][..], &columns].concat()).exits(0);
    assert!(outcome.stderr.contains("Level"), "{outcome:?}");
    assert_eq!(listed(&desk), ["1 nginx 1.24.0 web []"]);
}

#[test]
fn an_unrecognised_asset_is_never_shown_as_clean_and_its_match_can_be_corrected() {
    let desk = TestDesk::new();
    let rows = "a,Edge box,1.18.0,\nb,Edge box,1.26.0,\nc,OpenSSH,9.6,";
    desk.write("fleet.csv", format!("host,product,version,owner\n{rows}"));
    let summary = desk.run(&["asset", "import", "fleet.csv"]).exits(0).stderr;
    assert!(summary.contains("1 of 3") && summary.contains("Edge box"), "{summary}");
    let table = desk.text("asset list --unrecognised --format table");
    assert!(table.contains("not recognised") && table.contains('?') && !table.contains("OpenSSH"), "{table}");

    desk.collect("nvd.json", nvd(&[fixed_in("CVE-2025-1001", "nginx", "1.20.1")]).replace("acme", "f5"));
    desk.run(&["asset", "match", "1", "qwzzy"]).fails_with("no known product");
    desk.run(&["asset", "match", "1", "fortinet:fortiso"]).fails_with("no known product");
    desk.ok("asset match 1 nginx");
    import(&desk, &format!("{rows}\nd,Edge box,1.19.0,"), "");
    assert_eq!(desk.column("affected CVE-2025-1001", "status"), ["affected", "affected", "not_affected"]);
    desk.ok("asset match 2 auto");
    assert_eq!(desk.ok("asset list --unrecognised").len(), 3);
}

#[test]
fn a_missing_source_and_an_ended_release_are_named() {
    let desk = TestDesk::new();
    desk.write("list.csv", "product,version,purl\nlodash,4.17.0,pkg:npm/lodash@4.17.0\nPython,2.7.18,\n");
    let summary = desk.run(&["asset", "import", "list.csv"]).exits(0).stderr;
    assert!(summary.contains("source add osv:npm") && summary.contains("end of life"), "{summary}");
    assert_eq!(desk.column("asset list", "end_of_life"), [Value::Null, json!("2020-01-01")]);
    assert_eq!(desk.column("asset list", "missing_source"), [json!("osv:npm"), Value::Null]);
    desk.ok("source add osv:npm");
    assert_eq!(desk.column("asset list", "missing_source"), [Value::Null, Value::Null]);
}

#[test]
fn a_name_that_no_catalogue_has_is_found_in_stored_text() {
    let desk = TestDesk::with_settings("threshold = 1");
    desk.collect(
        "a.rss",
        feed(&[("Notice", "A vulnerability in tallowd before 2.4 lets attackers run code.")]),
    );
    desk.own("tallowd,2.1,");
    let document = &desk.ok("search tallowd")[0];
    assert_eq!([&document["assets"][0]["status"], &document["relevant"]], [&json!("affected"), &json!(true)]);
    assert_eq!(desk.column("plan", "target"), ["2.4"]);
    desk.own("nginx,1.24.0,");
    assert_eq!(desk.column("search tallowd", "relevant"), [false]);
}

#[test]
fn a_post_never_clears_an_asset_even_when_it_is_read_again() {
    let desk = TestDesk::new();
    desk.own("Quillbase,9.0,");
    let post = feed(&[(
        "CVE-2025-1001",
        "The vulnerability affects Quillbase before 2.4, and is exploited in the wild.",
    )]);
    desk.collect("a.rss", post.replace("news.example.org", "www.reddit.com"));
    desk.ok("asset add Zephyrgate 1.0");
    desk.sql("DELETE FROM counters WHERE name = 'analyzer'; UPDATE documents SET kind = 'feed'");
    let answer = &desk.ok("affected CVE-2025-1001")[0];
    assert_eq!([&answer["status"], &answer["exploited"]], [&json!("unknown"), &json!(false)]);
    assert_eq!(desk.column("search quillbase", "kind"), ["post"]);
}

#[test]
fn a_new_reader_reads_every_document_again() {
    let desk = TestDesk::new();
    desk.own("Quillbase,2.1,");
    desk.collect(
        "a.rss",
        feed(&[("CVE-2025-1001", "A vulnerability in Quillbase before 2.0 lets attackers run code.")]),
    );
    assert_eq!(desk.column("affected CVE-2025-1001", "status"), ["not_affected"]);
    // The stored reading is now a wrong one, as a worse reader would have left it.
    desk.sql("UPDATE bodies SET text = replace(text, '2.0', '2.4'); UPDATE counters SET value = 1 WHERE name = 'analyzer'");
    assert_eq!(desk.column("plan", "target"), ["2.4"]);
    assert_eq!(desk.column("brief", "tier"), ["ours"]);
}

#[test]
fn a_row_for_each_host_costs_little() {
    let desk = TestDesk::new();
    let records: Vec<_> =
        (1000..1100).map(|n| fixed_in(&format!("CVE-2025-{n}"), "Quillbase", "3.0")).collect();
    desk.collect("nvd.json", nvd(&records).replace("9.8", "5.3"));
    let before = desk.database().len();
    import(
        &desk,
        &(0..5000).map(|host| format!("h{host},Quillbase,1.{},\n", host % 5)).collect::<String>(),
        "",
    );
    assert_eq!(
        (desk.column("plan", "installs"), desk.column("plan", "flaws")),
        (vec![json!(1000); 5], vec![json!(100); 5])
    );
    assert!(desk.database().len() - before < 1 << 20);
}

#[test]
fn a_gate_does_not_pass_on_a_flaw_whose_product_is_unknown() {
    let desk = TestDesk::new();
    desk.own("Quillbase,2.1,");
    desk.collect("a.rss", feed(&[("CVE-2025-1001", "details will follow")]));
    assert!(desk.run(&["affected", "CVE-2025-1001"]).exits(0).stderr.contains("is not known"));
    desk.run(&["affected", "CVE-2025-1001", "--fail-on", "affected"]).fails_with("no product was found");
}
