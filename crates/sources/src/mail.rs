//! What a mail says about itself, for a verdict on it.

use serde::{Deserialize, Serialize};

use crate::Link;

/// One message. The sender may have forged any of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mail {
    /// Nearly always one mailbox. A forged header may hold several.
    pub from: Vec<Mailbox>,
    /// Where an answer goes.
    pub reply_to: Vec<Mailbox>,
    /// The recipients in `To` and `Cc`.
    pub to: Vec<Mailbox>,
    /// The address for bounces.
    pub return_path: Option<String>,
    /// Decoded.
    pub subject: String,
    /// Each `Authentication-Results` header on one line, the topmost first.
    pub authentication_results: Vec<String>,
    /// The topmost `Received-SPF` header.
    pub received_spf: Option<String>,
    /// Whether it has a `List-Unsubscribe` header.
    pub list_unsubscribe: bool,
    /// The address of the discussion list that says it passed the mail on.
    pub list: Option<String>,
    /// Its files and pictures, without attached messages.
    pub attachments: Vec<Attachment>,
    /// The text of its own body and attachments, without the subject and the `inner` messages.
    pub text: String,
    /// The links in the markup of the same parts, and in their QR codes.
    pub links: Vec<Link>,
    /// The messages that are attached to it, as when a user reports one.
    pub inner: Vec<Mail>,
}

/// A name and an address, decoded. Either may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mailbox {
    /// The name that a mail program shows.
    pub name: String,
    /// As written.
    pub address: String,
}

/// A file or picture in a mail.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attachment {
    /// Empty when it has none.
    pub name: String,
    /// The type that the sender claims, in lower case. Empty when there is none.
    pub content_type: String,
    /// Whether it is shown in the body.
    pub inline: bool,
    /// Whether it runs a script or a macro when it is opened.
    pub has_script: bool,
    /// What the QR codes in it say.
    pub qr_codes: Vec<String>,
    /// The names of the files in it, if it is a zip file.
    pub members: Vec<String>,
}

impl std::fmt::Display for Mailbox {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.name.as_str(), self.address.as_str()) {
            ("", alone) | (alone, "") => out.write_str(alone),
            (name, address) => write!(out, "{name} <{address}>"),
        }
    }
}

/// Such as `invoice.pdf (application/pdf)`.
impl std::fmt::Display for Attachment {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = if self.name.is_empty() { "a part" } else { &self.name };
        let kind = if self.content_type.is_empty() { "no type" } else { &self.content_type };
        write!(out, "{name} ({kind})")
    }
}
