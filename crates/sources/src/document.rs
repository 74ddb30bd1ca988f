//! The one shape that every source is turned into.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Mail;
use crate::content::{Content, one_line};

/// The rest of a longer title stays in the text alone.
const MAX_TITLE_BYTES: usize = 4096;

/// One feed item, post, mail, page, row or advisory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Document {
    /// Unique within its source, and unchanged when the document is edited. Empty for bare text.
    pub id: String,
    /// A feed item's own id, when no other item of its feed has the same.
    pub guid: Option<String>,
    /// The file that it was read from; empty when it came from an API.
    pub origin: String,
    /// Empty when the document has none.
    pub title: String,
    /// Everything there is to read, as plain text. It starts with the title.
    pub text: String,
    /// Where the document itself is on the web.
    pub url: Option<String>,
    /// The author, or a mail's sender.
    pub author: Option<String>,
    /// `None` when the date is missing or unreadable.
    pub published: Option<Timestamp>,
    /// When the source last changed it, if it says so.
    pub updated: Option<Timestamp>,
    /// The links of its markup. Addresses that stand in `text` as prose are not listed.
    pub links: Vec<Link>,
    /// What was not read, in plain words, such as `setup.iso (application/octet-stream)`.
    pub unread: Vec<String>,
    /// Whether something in `unread` may hold text or links. Pictures alone leave it false.
    pub incomplete: bool,
    /// The kind of source.
    pub kind: Kind,
    /// The record behind a structured advisory.
    pub advisory: Option<Advisory>,
    /// A mail's headers, attachments and inner messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mail: Option<Box<Mail>>,
    /// Whether the publisher has rejected or withdrawn it.
    pub retracted: bool,
}

impl Document {
    /// A document of `text`, unchanged.
    pub fn from_text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A row of a table, or a document sent to the API. Its title is put before its text, unless it is there.
    pub fn row(title: &str, text: impl Into<String>) -> Self {
        let (title, mut text) = (title.trim(), text.into());
        if !text.trim_start().starts_with(title) {
            text.insert_str(0, &format!("{title}\n"));
        }
        Self { kind: Kind::Row, title: split_title(title).0, text, ..Self::default() }
    }

    /// A document whose text is `title`, then `body`.
    pub(crate) fn titled(kind: Kind, title: &str, body: Content) -> Self {
        let (title, rest) = split_title(title);
        let mut content = Content::plain(&title);
        content.push(rest);
        content.append(body);
        let Content { text, links, unread } = content.without_repeats();
        Self { kind, title, text, links, incomplete: !unread.is_empty(), unread, ..Self::default() }
    }

    /// Notes a part that may hold text or links, and was not read.
    pub(crate) fn leave_out(&mut self, part: String) {
        self.unread.push(part);
        self.incomplete = true;
    }
}

fn split_title(title: &str) -> (String, &str) {
    let (start, rest) = title.split_at(title.floor_char_boundary(MAX_TITLE_BYTES));
    (one_line(start), rest)
}

/// A link in a document's markup.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Link {
    /// The target as written, made absolute if it was relative.
    pub url: String,
    /// The text that a reader sees and clicks. Empty for a form, a frame or a redirect.
    pub text: String,
}

/// The kind of source that a document came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Plain text or Markdown.
    #[default]
    Text,
    /// A row of a table or of JSON Lines.
    Row,
    /// A web page.
    Page,
    /// A mail.
    Mail,
    /// An item of a feed.
    Feed,
    /// A post or comment on a forum or social network.
    Post,
    /// A structured advisory.
    Advisory,
}

/// A structured advisory as its publisher wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advisory {
    /// The schema of `record`.
    pub format: AdvisoryFormat,
    /// Every name of the flaw, its own first: CVE, GHSA and other ids.
    pub aliases: Vec<String>,
    /// The one record, without the envelope that it came in.
    pub record: serde_json::Value,
}

/// The schema of an advisory's record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AdvisoryFormat {
    /// One `cve` object of NVD's API 2.0.
    Nvd,
    /// A CVE JSON 5 record.
    Cve5,
    /// An OSV record.
    Osv,
    /// A whole CSAF document.
    Csaf,
    /// One entry of CISA's Known Exploited Vulnerabilities.
    Kev,
}
