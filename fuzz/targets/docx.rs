//! Any bytes as the text of a Word document, and as its list of links.

#![no_main]

mod shared;

use std::io::{Cursor, Write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["[Content_Types].xml", "word/document.xml", "word/_rels/document.xml.rels"] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    shared::read("a.docx", b"", &archive.finish().unwrap().into_inner());
});
