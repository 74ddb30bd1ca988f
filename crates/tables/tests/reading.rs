//! The reader on files as people save them.

use std::io::{Cursor, Write};

use proptest::prelude::*;
use tables::{Column, Format, Input, Rows, Writer};

const INVENTORY: [Column; 2] =
    [Column::required("product").aliases(&["software"]), Column::optional("version")];
const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const LIST: [Column; 1] = [Column::required("text").aliases(&["url"]).or_lines()];

/// Each row as its cells joined by `|`, and each error as its message.
fn read(name: &str, bytes: impl Into<Vec<u8>>, columns: &[Column]) -> Vec<String> {
    let rows = match Input::new(name, Cursor::new(bytes.into())).and_then(|input| Rows::new(input, columns)) {
        Ok(rows) => rows,
        Err(error) => return vec![error.to_string()],
    };
    let cells = |row: tables::Row| (0..columns.len()).map(|at| row.get(at)).collect::<Vec<_>>().join("|");
    rows.map(|row| row.map_or_else(|error| error.to_string(), cells)).collect()
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_rows() {
    let clean = "product,version\nBIND,9.10\n\"Café, Pro\",2\n";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(clean.as_bytes()).unwrap();
    let files: Vec<Vec<u8>> = vec![
        clean.into(),
        clean.trim_end().into(),
 format!("```csv\n{clean}```\n").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}{clean}").into(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        gzip.finish().unwrap(),
        zstd::encode_all(clean.as_bytes(), 1).unwrap(),
        "Software\n\n,\n Product , VERSION \nBIND, 9.10\n,\n\n \"Café, Pro\" ,2,,\n".into(),
        "sep=;\nVersion;Owner;Software\n9.10;;BIND\nVersion;Owner;Software\n2;Ana;Café, Pro\n".into(),
        "product\tversion\nBIND\t9.10\nCafé, Pro\t2\n".into(),
        "{\"Product\":\"BIND\",\"version\":9.10}\n\n{\"software\":\"x\",\"version\":\"2\",\"product\":\"Caf\\u00e9, Pro\"}".into(),
        "[\n{\"product\":\"BIND\",\"version\":9.10},\n{\"product\":\"Café, Pro\",\"version\":2}]".into(),
    ];
    for file in files {
        for name in ["a.csv", "a"] {
            assert_eq!(
                read(name, file.clone(), &INVENTORY),
                ["BIND|9.10", "Café, Pro|2"],
                "{}",
                file.escape_ascii()
            );
        }
    }
}

/// A workbook whose sheets hold the given `<row>` elements.
fn workbook(sheets: &[&str]) -> Vec<u8> {
    let each = |part: fn(usize) -> String| (0..sheets.len()).map(part).collect::<String>();
    let listed = each(|at| format!(r#"<sheet name="s{at}" sheetId="{at}" r:id="r{at}"/>"#));
    let linked = each(|at| {
        format!(r#"<Relationship Id="r{at}" Type="{RELATION}/worksheet" Target="worksheets/{at}.xml"/>"#)
    });
    let root = format!(r#"<Relationship Id="r" Type="{RELATION}/officeDocument" Target="xl/workbook.xml"/>"#);
    let mut parts = vec![
        ("_rels/.rels".to_owned(), format!("<Relationships>{root}</Relationships>")),
        (
            "xl/workbook.xml".to_owned(),
            format!(r#"<workbook xmlns:r="{RELATION}"><sheets>{listed}</sheets></workbook>"#),
        ),
        ("xl/_rels/workbook.xml.rels".to_owned(), format!("<Relationships>{linked}</Relationships>")),
    ];
    for (at, rows) in sheets.iter().enumerate() {
        parts.push((
            format!("xl/worksheets/{at}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_workbook_gives_the_sheet_with_the_columns_and_marks_versions_stored_as_fractions() {
    let text = |at: &str, text: &str| format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let sheet = [
        text("A1", "Our servers"),
        text("B3", "Software") + &text("C3", "Version"),
        text("B4", "BIND") + &text("C4", "9.10"),
        text("B900000", "Squid") + r#"<c r="C900000"><v>6.1</v></c>"#,
    ];
    let sheet = sheet.map(|cells| format!("<row>{cells}</row>")).concat();
    let file = workbook(&[&format!("<row>{}</row>", text("A1", "Read me")), &sheet]);
    let rows = Rows::new(Input::new("a.xlsx", Cursor::new(file)).unwrap(), &INVENTORY).unwrap();
    let rows: Vec<_> = rows.map(Result::unwrap).collect();
    let seen: Vec<_> =
        rows.iter().map(|row| (row.line(), row.get(0), row.get(1), row.is_ambiguous(1))).collect();
    assert_eq!(seen, [(4, "BIND", "9.10", false), (900_000, "Squid", "6.1", true)]);
}

#[test]
fn a_workbook_gives_the_rows_of_every_sheet_with_the_columns() {
    let row = |number: usize, cells: &[&str]| {
        let cell =
            |(column, text)| format!(r#"<c r="{column}{number}" t="inlineStr"><is><t>{text}</t></is></c>"#);
        format!("<row>{}</row>", ('A'..).zip(cells).map(cell).collect::<String>())
    };
    let laptops = row(1, &["Software"]) + &row(2, &["Zoom"]);
    let servers = row(1, &["Version", "Product"]) + &row(2, &["9.10", "BIND"]);
    let file = workbook(&[&laptops, &row(1, &["Read me"]), &servers]);
    let rows = Rows::new(Input::new("a.xlsx", Cursor::new(file)).unwrap(), &INVENTORY).unwrap();
    assert!(rows.has_column(1));
    let seen = rows.map(Result::unwrap).map(|row| format!("{}: {} {}", row.place(), row.get(0), row.get(1)));
    assert_eq!(seen.collect::<Vec<_>>(), ["line 2: Zoom ", "sheet s2, line 2: BIND 9.10"]);
}

#[test]
fn a_list_without_a_header_keeps_its_commas_and_its_first_line() {
    let lists = [
        vec!["http://a.example/?a=1,2", "http://b.example/x,y,z", "c.example"],
        vec!["Hello, world", "Patch now, says vendor", "text", "\"Quoted\" words; more"],
        vec!["Plain, text", "{not json", "[1] a note"],
        vec!["a.example"],
    ];
    for list in lists {
        assert_eq!(read("list.txt", list.join("\n"), &LIST), list);
    }
    assert_eq!(read("list.csv", "\"a, b\"\nc,d,e\nf\n", &LIST), ["a, b", "c,d,e", "f"]);
    assert_eq!(read("-", "URL\nhttp://a.example/1,2\n", &LIST), ["http://a.example/1,2"]);
    assert_eq!(read("-", "Export\n\nid,url\n1,a.example\n", &LIST), ["a.example"]);
}

#[test]
fn a_bad_row_is_named_and_the_rest_is_read() {
    let csv = b"product,version\n\"a,1\nb,2\nc,3,4\n\"d\ne\",5\nCaf\xe9,6\nf\n";
    let rows = read("a.csv", csv, &INVENTORY);
    let starts = [
        "a.csv, line 2: a quoted",
        "b|2",
        "a.csv, line 4: the row has 3",
        "d\ne|5",
        "a.csv, line 7: the text is not UTF-8",
        "f|",
    ];
    assert_eq!(rows.len(), starts.len(), "{rows:?}");
    assert!(rows.iter().zip(starts).all(|(row, start)| row.starts_with(start)), "{rows:?}");

    let rows =
        read("a", "{\"text\": \"cut\n{\"id\": 1}\n{\"text\": [{\"a\": 1.10}]}\n{\"text\": \" b \"}", &LIST);
    assert!(rows[0].starts_with("a, line 1: not valid JSON"), "{rows:?}");
    assert_eq!(rows[1..], ["a, line 2: the row has no `text`", "[{\"a\": 1.10}]", " b "]);
}

#[test]
fn an_unusable_file_gets_a_message_that_names_the_cause() {
    let cases: [(&str, &[u8], &str); 8] = [
        ("a.csv", b" \n\n", "is empty"),
        ("a.csv", b"address,label\na.example,1\n", "no column is named `text` (found: address, label)"),
        ("-", b"address,label\na.example,1\n", "no column is named `text`"),
        ("a.csv", b"http://a.example,1\nhttp://b.example,0\n", "no column is named `text`"),
        ("a.jsonl", b"{\"address\": 1}\n", "(found: address)"),
        ("a.csv", b"text,Text\na,b\n", "two columns"),
        ("a.bin", b"\x7fELF\0\0\0", "not a text file"),
        ("a.xlsx", b"PK\x03\x04cut", "xlsx workbook"),
    ];
    for (name, bytes, words) in cases {
        let rows = read(name, bytes, &LIST);
        assert!(rows.len() == 1 && rows[0].contains(words), "{rows:?}");
    }
}

#[test]
fn an_endless_line_is_one_bad_row() {
    let rows = read("a", format!("a\n{}\nb", "x".repeat(tables::MAX_LINE_BYTES + (1 << 20))), &LIST);
    assert_eq!(rows, ["a", "a, line 2: larger than the limit of 32 MB; split it", "b"]);
    let rows = read("a", format!("{}\nb", "x".repeat(tables::MAX_LINE_BYTES + (1 << 20))), &LIST);
    assert_eq!(rows, ["a, line 1: larger than the limit of 32 MB; split it", "b"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_is_read_back(cells in prop::collection::vec(("a[a\",;\n é]{0,8}b", "[0-9.]{0,4}"), 1..6)) {
        for format in [Format::Csv, Format::JsonLines] {
            let mut writer = Writer::new(Vec::new(), format);
            writer.write(cells.iter().map(|(product, version)| serde_json::json!({"product": product, "version": version}))).unwrap();
            let expected: Vec<_> = cells.iter().map(|(product, version)| format!("{product}|{version}")).collect();
            prop_assert_eq!(read("a", writer.into_inner(), &INVENTORY), expected);
        }
    }

    #[test]
    fn no_input_panics_or_gives_more_rows_than_lines(text in "(text|sep=|[a\",;\t\r\n {}\\[\\]:])*", csv in any::<bool>()) {
        let rows = read(if csv { "a.csv" } else { "a" }, text.clone(), &LIST);
        prop_assert!(rows.len() <= text.split(['\r', '\n']).count());
    }

    #[test]
    fn no_format_writes_a_character_that_steers_a_terminal(text in "[a\x00-\x1f\x7f-\u{9f}\u{202e}\u{2066}]{1,8}") {
        for format in [Format::Csv, Format::JsonLines, Format::Table] {
            let mut writer = Writer::new(Vec::new(), format);
            writer.write([serde_json::json!({"a": text, "b": [text], "c": {"d": text}})]).unwrap();
            let written = String::from_utf8(writer.into_inner()).unwrap();
            prop_assert!(written.chars().all(|c| matches!(c, ' '..='~' | '\n' | '\t')), "{written:?}");
        }
    }
}
