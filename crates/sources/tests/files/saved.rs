//! PDF, Word, RTF and pictures, on their own and attached to a mail.

use base64::prelude::{BASE64_STANDARD, Engine};
use sources::Document;

use crate::{documents, links, texts, zip};

const QR: &str = include_str!("../fixtures/qr.txt");
const QR_JPEG: &[u8] = include_bytes!("../fixtures/qr.jpg");
const QR_SIDE: usize = 25;
const IN_QR: &str = "https://qr.example/in";

fn qr_pixels(dark: &[u8], light: &[u8]) -> Vec<u8> {
    QR.lines()
        .flat_map(str::chars)
        .flat_map(|square| if square == '#' { dark } else { light })
        .copied()
        .collect()
}

fn qr_png(color: png::ColorType, dark: &[u8], light: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, QR_SIDE as u32, QR_SIDE as u32);
    encoder.set_color(color);
    encoder.write_header().unwrap().write_image_data(&qr_pixels(dark, light)).unwrap();
    bytes
}

fn qr_gif() -> Vec<u8> {
    let (mut bytes, side) = (Vec::new(), QR_SIDE as u16);
    let mut encoder = gif::Encoder::new(&mut bytes, side, side, &[0, 0, 0, 255, 255, 255]).unwrap();
    encoder.write_frame(&gif::Frame::from_indexed_pixels(side, side, qr_pixels(&[0], &[1]), None)).unwrap();
    drop(encoder);
    bytes
}

fn qr_webp() -> Vec<u8> {
    let (mut bytes, side) = (Vec::new(), QR_SIDE as u32);
    let encoder = image_webp::WebPEncoder::new(&mut bytes);
    encoder.encode(&qr_pixels(&[0], &[255]), side, side, image_webp::ColorType::L8).unwrap();
    bytes
}

fn stream(dictionary: &str, content: &[u8]) -> Vec<u8> {
    [format!("<< {dictionary} /Length {} >>\nstream\n", content.len()).as_bytes(), content, b"\nendstream"]
        .concat()
}

/// One page. Object 5, `other`, is its XObject `/X`.
pub fn pdf(content: &str, annotations: &str, other: &[u8]) -> Vec<u8> {
    let fonts = "/F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> \
        /G << /Type /Font /Subtype /Type0 /Encoding /Identity-H /DescendantFonts [<< >>] >>";
    let page = format!(
        "<< /Type /Page /Parent 2 0 R /Contents 4 0 R /Annots [{annotations}] \
         /Resources << /Font << {fonts} >> /XObject << /X 5 0 R >> >> >>"
    );
    let objects: [&[u8]; 5] = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        page.as_bytes(),
        &stream("", content.as_bytes()),
        other,
    ];
    pdf_of(&objects)
}

/// The first object is the catalogue.
fn pdf_of(objects: &[&[u8]]) -> Vec<u8> {
    let size = objects.len() + 1;
    let (mut file, mut table) = (b"%PDF-1.7\n".to_vec(), format!("xref\n0 {size}\n0000000000 65535 f \n"));
    for (number, object) in (1..).zip(objects.iter().copied()) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    let end = format!("{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{}\n%%EOF", file.len());
    [file, end.into()].concat()
}

pub const WORDS: &str = "BT /F 10 Tf 50 700 Td (Please sign the attached contract) Tj ET ";

pub fn docx(body: &str, more: &[(&str, &[u8])]) -> Vec<u8> {
    let document = format!("<w:document><w:body>{body}</w:body></w:document>");
    let targets = br#"<Relationships><Relationship Id="r1" Target="https://a.example/?a=1&amp;b" TargetMode="External"/>
        <Relationship Id="r2" Target="styles.xml"/></Relationships>"#;
    let own: [(&str, &[u8]); 3] = [
        ("[Content_Types].xml", b"<Types/>"),
        ("word/document.xml", document.as_bytes()),
        ("word/_rels/document.xml.rels", targets),
    ];
    zip(&[&own[..], more].concat())
}

pub fn attached(name: &str, bytes: &[u8]) -> Document {
    let headers =
        format!("Content-Type: application/octet-stream; name={name}\nContent-Transfer-Encoding: base64");
    documents("a.eml", format!("Subject: S\n{headers}\n\n{}", BASE64_STANDARD.encode(bytes))).remove(0)
}

#[test]
fn a_pdfs_pages_past_the_limit_are_listed_as_unread() {
    let read = |pages: usize| {
        let kids: String = (4..4 + pages).map(|number| format!("{number} 0 R ")).collect();
        let tree = format!("<< /Type /Pages /Kids [{kids}] /Count {pages} >>");
        let content = stream("", b"BT /F 10 Tf (page) Tj ET");
        let mut objects = vec![&b"<< /Type /Catalog /Pages 2 0 R >>"[..], tree.as_bytes(), &content];
        let page = b"<< /Type /Page /Parent 2 0 R /Contents 3 0 R \
            /Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>";
        objects.resize(3 + pages, page);
        let document = documents("a.pdf", pdf_of(&objects)).remove(0);
        (document.text.matches("page").count(), document.unread, document.incomplete)
    };
    assert_eq!(read(5000), (5000, vec![], false));
    assert_eq!(read(5001), (5000, vec!["the pages after page 5000".into()], true));
}

#[test]
fn a_pdf_gives_words_rows_and_paragraphs_wherever_its_letters_are_placed() {
    let content = "BT /F 10 Tf 50 700 Td [(Gate)-300(bul)20(letin)] TJ ET
        BT 50 670 Td (It fixes CVE-2026-) Tj 12 TL (1234 in) ' ET BT 1 0 0 1 88.5 658 Tm ( Gate.) Tj ET
        q 1 0 0 1 0 -100 cm /X Do Q";
    let rows = stream(
        "/Subtype /Form",
        b"BT 50 700 Td (7.2) Tj 100 0 Td (7.2.5) Tj -100 -20 Td (7.4) Tj 100 0 Td (7.4.1) Tj ET",
    );
    let link = "<< /Subtype /Link /A << /S /URI /URI (https://a.example/fix) >> >>";
    let document = documents("bulletin", pdf(content, link, &rows)).remove(0);
    assert_eq!(document.text, "Gate bulletin\n\nIt fixes CVE-2026-1234 in Gate.\n\n7.2\t7.2.5\n7.4\t7.4.1");
    assert_eq!((&*document.title, links(&document)), ("Gate bulletin", vec![("https://a.example/fix", "")]));
    assert!(document.unread.is_empty());
}

#[test]
fn what_a_pdf_hides_is_named() {
    let picture = stream("/Subtype /Image /Width 1 /Height 1 /BitsPerComponent 8", b"a");
    for (file, part) in [
        (pdf("/X Do", "", &picture), "the text that is a picture"),
        (
            pdf(&format!("{WORDS} BT /G 9 Tf <00410042004300440045> Tj ET"), "", b"0"),
            "fonts that name no letters",
        ),
        (pdf(WORDS, "<< /A << /S /JavaScript /JS (run) >> >>", b"0"), "a script"),
        (pdf(WORDS, "<< /FS << /EF << /F 5 0 R >> >> >>", b"0"), "an embedded file"),
        (pdf(&format!("{WORDS} /X Do"), "", &stream("/Subtype /Form", b"/X Do /X Do")), "too deep"),
        (
            pdf(&format!("{WORDS} /X Do"), "", &stream("/Subtype /Image /Width 9999 /Height 9999", b"")),
            "25 million",
        ),
    ] {
        let document = documents("a.pdf", file).remove(0);
        assert!(document.incomplete && document.unread[0].contains(part), "{part}: {:?}", document.unread);
    }
}

#[test]
fn a_word_document_gives_headings_items_rows_and_every_link() {
    let run = |text: &str| format!("<w:r><w:t>{text}</w:t></w:r>");
    let cell = |text| format!("<w:tc><w:p>{}</w:p></w:tc>", run(text));
    let body = [
        format!(
            r#"<w:p><w:pPr><w:pStyle w:val="Heading1"/><w:tabs><w:tab/></w:tabs></w:pPr>{}</w:p>"#,
            run("R&amp;D")
        ),
        format!(
            r#"<w:p><w:pPr><w:numPr><w:ilvl w:val="0"/></w:numPr></w:pPr>{}{}</w:p>"#,
            run("7."),
            run("2")
        ),
        format!("<w:tbl><w:tr>{}{}{}</w:tr></w:tbl>", cell("Gate"), cell(""), cell("7.2.5")),
        format!(
            r#"<w:p><w:hyperlink r:id="r1">{}</w:hyperlink><w:delText>gone</w:delText></w:p>"#,
            run("the fix")
        ),
        r#"<w:p><w:instrText>HYPERLINK "https://b.exa</w:instrText><w:instrText>mple/"</w:instrText></w:p>"#
            .into(),
    ];
    let template = br#"<Relationship Id="r1" Target="https://c.example/t.dotm" TargetMode="External"/>"#;
    let file = docx(&body.concat(), &[("word/_rels/settings.xml.rels", template)]);
    let document = documents("a", file.clone()).remove(0);
    assert_eq!((&*document.title, &*document.text), ("R&D", "# R&D\n- 7.2\nGate\t\t7.2.5\nthe fix"));
    let expected = [
        ("https://a.example/?a=1&b", "the fix"),
        ("https://b.example/", ""),
        ("https://c.example/t.dotm", ""),
    ];
    assert_eq!(links(&document), expected);
    assert_eq!(texts("a.zip", zip(&[("a.docx", &file)])), [document.text]);
}

#[test]
fn rtf_gives_its_text_and_links() {
    let rtf = r#"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Arial;}}{\*\generator x}\'c4\'e0 \u8364?5\par
        {\field{\*\fldinst HYPERLINK "https://a.example/"}{\fldrslt here}}}"#;
    let document = documents("a", rtf.replace("        ", "")).remove(0);
    assert_eq!((&*document.text, links(&document)), ("Да €5\nhere", vec![("https://a.example/", "")]));
}

#[test]
fn a_qr_code_is_read_wherever_it_is_drawn() {
    let plain = qr_png(png::ColorType::Grayscale, &[0], &[255]);
    let image = "/Subtype /Image /Width 25 /Height 25 /BitsPerComponent 8";
    let squares = (0..).zip(qr_pixels(&[1], &[0])).filter(|(_, is_dark)| *is_dark == 1);
    let drawn: String =
        squares.map(|(at, _)| format!("{} {} 3 3 re ", at % QR_SIDE * 3, 99 - at / QR_SIDE * 3)).collect();
    for (name, bytes) in [
        ("a.png", plain.clone()),
        ("clear.png", qr_png(png::ColorType::Rgba, &[0, 0, 90, 255], &[0; 4])),
        ("a.jpg", QR_JPEG.to_vec()),
        ("a.gif", qr_gif()),
        ("a.webp", qr_webp()),
        (
            "a.html",
            format!("<html><p>Scan<img src='data:image/png;base64,{}'>", BASE64_STANDARD.encode(&plain))
                .into(),
        ),
        ("a.docx", docx("", &[("word/media/image1.png", &plain)])),
        ("a.pdf", pdf(&format!("{WORDS}/X Do"), "", &stream(image, &qr_pixels(&[0; 3], &[250; 3])))),
        (
            "jpeg.pdf",
            pdf(&format!("{WORDS}/X Do"), "", &stream(&format!("{image} /Filter /DCTDecode"), QR_JPEG)),
        ),
        ("drawn.pdf", pdf(&format!("{WORDS}0 g {drawn} f"), "", b"0")),
        ("a.zip", zip(&[("a.png", &plain)])),
    ] {
        let mail = attached(name, &bytes);
        for document in [&documents(name, bytes)[0], &mail] {
            assert!(links(document).contains(&(IN_QR, "")) && !document.incomplete, "{name}: {document:?}");
        }
        assert_eq!(mail.mail.unwrap().attachments[0].qr_codes, [IN_QR], "{name}");
    }
    assert!(
        texts("a.png", qr_png(png::ColorType::Grayscale, &[9], &[9]))[0].contains("an image with no QR code")
    );
}

#[test]
fn an_attachment_is_told_by_its_content_and_a_damaged_one_costs_only_itself() {
    let with_macro = docx("<w:p><w:t>Enable it</w:t></w:p>", &[("word/vbaProject.bin", b"")]);
    let archive = zip(&[
        ("scan", &pdf(WORDS, "", b"0")),
        ("a.docm", &with_macro),
        ("b.pdf", b"%PDF-"),
        ("c.exe", b"MZ"),
    ]);
    let document = attached("files.bin", &archive);
    assert_eq!(document.text, "S\nPlease sign the attached contract\nEnable it");
    let starts: Vec<_> = document.unread.iter().map(|part| part.split(" (").next().unwrap()).collect();
    assert_eq!(starts, ["a macro in a.docm", "b.pdf", "c.exe"]);
    let file = &document.mail.unwrap().attachments[0];
    assert!(file.has_script && file.members == ["scan", "a.docm", "b.pdf", "c.exe"]);
}

#[test]
fn objects_that_overlap_in_a_pdf_do_not_multiply() {
    let index: String = (10..5010).map(|number| format!("{number} 0 ")).collect();
    let objects = format!("{index}[{}]", "0 ".repeat(50_000));
    let packed = stream(&format!("/Type /ObjStm /N 5000 /First {}", index.len()), objects.as_bytes());
    assert_eq!(texts("a.pdf", pdf(WORDS, "", &packed)), ["Please sign the attached contract"]);
}

#[test]
fn an_attached_archive_is_read_up_to_its_limits() {
    let names: Vec<String> = (0..1001).map(|number| format!("{number}.txt")).collect();
    let many = zip(&names.iter().map(|name| (&**name, &b"a"[..])).collect::<Vec<_>>());
    assert!(attached("a.zip", &many).unread[0].starts_with("the files after the first 1000"));
    let deep = (0..21).fold(b"a".to_vec(), |inner, _| zip(&[("a", &inner)]));
    assert!(attached("a.zip", &deep).unread[0].contains("nested too deep"));
    let packed = zip(&[("a.txt", &vec![b' '; 600 << 10]), ("b.txt", &vec![b' '; 600 << 10])]);
    let mail = format!(
        "Subject: S\nContent-Type: a/b\nContent-Transfer-Encoding: base64\n\n{}",
        BASE64_STANDARD.encode(packed)
    );
    let document = sources::read_upload("a.eml", mail.into(), 1 << 20).next().unwrap().unwrap();
    assert!(
        document.incomplete && document.unread[0].contains("b.txt: ") && document.unread[0].contains("1 MB")
    );
}
