//! Files that are read alike on their own and as attachments: PDF, Office, RTF, pages and pictures.

pub(super) mod office;
pub(super) mod page;
pub(super) mod pdf;
pub(super) mod picture;
mod qr;
pub(super) mod rtf;
mod word;

use crate::content::Content;

pub(super) const PICTURES: &str = "the pictures, apart from QR codes";

/// What one file holds.
#[derive(Default)]
pub(super) struct Opened {
    pub content: Content,
    /// Parts that were not read, but hide no text or link from a reader.
    pub harmless: Vec<String>,
    pub qr_codes: Vec<String>,
    pub has_script: bool,
}

impl Opened {
    pub fn add_qr_codes(&mut self, codes: Vec<String>) {
        for code in codes {
            let is_link = url::Url::parse(&code).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
            match is_link {
                _ if self.qr_codes.contains(&code) => continue,
                true => self.content.link(&code),
                false => self.content.push(&code),
            }
            self.qr_codes.push(code);
        }
    }

    /// Adds the QR codes of a picture inside the file, or notes why it was not searched.
    pub fn add_picture(&mut self, codes: Result<Vec<String>, crate::Problem>) {
        match codes {
            Ok(codes) => self.add_qr_codes(codes),
            Err(problem) => {
                self.content.unread.push(format!("a picture, which may hold a QR code: {problem}"))
            }
        }
    }
}
