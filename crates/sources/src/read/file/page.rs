//! HTML, with the QR codes of the pictures that are written into it.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use super::{Opened, PICTURES, picture};
use crate::html::Html;
use crate::read::budget::Budget;

pub(in crate::read) fn read(page: Html, budget: &Budget) -> Opened {
    let mut opened = Opened { content: page.content, has_script: page.has_script, ..Opened::default() };
    for address in &page.images {
        let digits = address.bytes().skip_while(|&byte| byte != b',');
        let digits: Vec<u8> =
            digits.filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).collect();
        let bytes = BASE64_STANDARD_NO_PAD.decode(&digits).unwrap_or_default();
        if picture::is_picture(&bytes) {
            opened.add_picture(picture::qr_codes(bytes, budget));
        }
        opened.harmless = vec![PICTURES.into()];
    }
    opened
}
