//! `span-data`, through the tool itself.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

#[test]
fn only_descriptions_that_agree_with_their_records_are_marked() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, rows: &[Value]| {
        let path = folder.path().join(format!("data/{name}.jsonl.zst"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, rows.iter().map(|row| format!("{row}\n")).collect::<String>()).unwrap();
    };
    let cve = |text: &str, fixed: &str| {
        let affected = json!([{"vendor": "acme", "product": "widgetron", "ranges": [{"lessThan": fixed}]}]);
        json!({"description": text, "affected": affected})
    };
    let held_out = "Acme Widgetron before 4.0 allows remote attackers to read any file on the host";
    write("products/spans.train", &[json!({"text": "Thanks .", "spans": []})]);
    write("products/spans.valid", &[json!({"text": format!("{held_out} ."), "spans": []})]);
    write("text/filter.train", &[json!({"text": "Prices rose 3.5 percent", "source": "news_general_2023"})]);
    let descriptions = [
        cve("XSS in Acme Widgetron versions prior to 2.1.", "2.1"),
        cve("XSS in Acme Widgetron before 3.0.", "9.9"),
        cve(&format!("{held_out}."), "4.0"),
    ];
    write("products/cves.train", &descriptions);

    let mut tool = Command::new(env!("CARGO_BIN_EXE_threatsift-tools"));
    tool.args(["span-data", "--from", "data", "--out", "spans"]).current_dir(&folder);
    assert!(tool.output().unwrap().status.success());
    let train = fs::read_to_string(folder.path().join("spans/train.jsonl")).unwrap();
    let mut rows: Vec<Value> = train.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(rows.len(), 3);
    rows.retain(|row| row["spans"] != json!([]));
    let spans =
        json!([{"type": "product", "start": 7, "end": 21}, {"type": "version", "start": 31, "end": 43}]);
    assert_eq!(rows, [json!({"text": descriptions[0]["description"], "spans": spans})]);
}
