//! `.msg` and `winmail.dat`.

use std::io::{Cursor, Write};

use crate::saved::{WORDS, attached, pdf};
use crate::{documents, links};

const HTML_IN_RTF: &str = r#"{\rtf1\ansi\fromhtml1{\fonttbl{\f0 Arial;}}{\*\htmltag64 <p>}\htmlrtf {\b \htmlrtf0 Caf\'e9 {\*\htmltag84 <a href="https://lure.example/">}\htmlrtf {\field{\*\fldinst{HYPERLINK "x"}}}\htmlrtf0 sign in{\*\htmltag92 </a>}\htmlrtf \par}\htmlrtf0 }"#;

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// A report from a colleague, with a PDF and the reported message attached.
pub fn msg() -> Vec<u8> {
    let inner = "__attach_version1.0_#00000001/__substg1.0_3701000D/";
    let headers = "Authentication-Results: mx; dmarc=fail\r\nFrom: IT <it@lure.example>\r\nReply-To: x@other.example\r\n";
    // The time at which it was sent, after the header of 32 bytes.
    let sent =
        [&[0; 32][..], &[0x40, 0, 0x39, 0, 0, 0, 0, 0], &134_146_262_270_000_000_u64.to_le_bytes()].concat();
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    for (folder, tag, bytes) in [
        ("", "", sent),
        ("", "0037001F", utf16("FW: Mailbox full")),
        ("", "0C1A001F", utf16("Ann")),
        ("", "0C1F001F", utf16("/O=CORP/CN=ANN")),
        ("", "5D01001F", utf16("ann@corp.example")),
        ("", "1000001E", b"Is this r\xe9al?\0".to_vec()),
        ("__recip_version1.0_#00000000/", "39FE001F", utf16("soc@corp.example")),
        ("__attach_version1.0_#00000000/", "3707001F", utf16("a.pdf")),
        ("__attach_version1.0_#00000000/", "37010102", pdf(WORDS, "", b"0")),
        (inner, "", vec![0; 24]),
        (inner, "007D001F", utf16(headers)),
        (inner, "0037001F", utf16("Mailbox full")),
        (inner, "10090102", compressed_rtf::compress_rtf(HTML_IN_RTF).unwrap()),
    ] {
        let name =
            if tag.is_empty() { "__properties_version1.0".into() } else { format!("__substg1.0_{tag}") };
        file.create_storage_all(format!("/{folder}")).unwrap();
        file.create_stream(format!("/{folder}{name}")).unwrap().write_all(&bytes).unwrap();
    }
    file.into_inner().into_inner()
}

pub fn winmail() -> Vec<u8> {
    let attribute = |level: u8, id: u32, data: &[u8]| {
        [&[level][..], &id.to_le_bytes(), &(data.len() as u32).to_le_bytes(), data, &[0, 0]].concat()
    };
    let property = |tag: u32, value: &[u8]| {
        let start = [1, tag, 1, value.len() as u32].map(u32::to_le_bytes).concat();
        [&start, value, &[0; 3][..value.len().next_multiple_of(4) - value.len()]].concat()
    };
    [
        b"\x78\x9f\x3e\x22\x01\x00".to_vec(),
        attribute(1, 0x6_9003, &property(0x1009_0102, &compressed_rtf::compress_rtf(HTML_IN_RTF).unwrap())),
        attribute(2, 0x6_9002, &[0; 14]),
        attribute(2, 0x1_8010, b"CONTRA~1.PDF\0"),
        attribute(2, 0x6_800f, &pdf(WORDS, "", b"0")),
        attribute(2, 0x6_9005, &property(0x3707_001f, &utf16("contract.pdf\0"))),
    ]
    .concat()
}

#[test]
fn a_msg_file_gives_its_sender_its_attachments_and_the_message_inside_it() {
    let document = documents("saved", msg()).remove(0);
    let text =
        "FW: Mailbox full\nIs this réal?\nPlease sign the attached contract\nMailbox full\nCafé sign in";
    assert_eq!((&*document.text, links(&document)), (text, vec![("https://lure.example/", "sign in")]));
    assert_eq!(document.author.as_deref(), Some("Ann <ann@corp.example>"));
    assert_eq!(document.published, "2026-02-03T21:03:47Z".parse().ok());
    let mail = document.mail.unwrap();
    assert_eq!((&*mail.to[0].address, &*mail.attachments[0].name), ("soc@corp.example", "a.pdf"));
    assert_eq!(mail.inner[0].authentication_results, ["mx; dmarc=fail"]);
    assert_eq!(mail.inner[0].reply_to[0].address, "x@other.example");
    assert_eq!(attached("report.msg", &msg()).mail.unwrap().inner, [*mail]);
}

#[test]
fn winmail_dat_is_the_body_and_the_attachments_of_the_mail_that_carries_it() {
    for document in [documents("winmail.dat", winmail()).remove(0), attached("winmail.dat", &winmail())] {
        assert!(document.text.ends_with("Café sign in\nPlease sign the attached contract"), "{document:?}");
        let mail = document.mail.unwrap();
        assert_eq!(
            (&*mail.links[0].url, &*mail.attachments[0].name),
            ("https://lure.example/", "contract.pdf")
        );
        assert!(mail.inner.is_empty() && mail.attachments.len() == 1);
    }
}
