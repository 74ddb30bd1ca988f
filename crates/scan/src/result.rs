//! The result of `scan`.

use analyzer::{Finding, Mention, Priority};
use jiff::Timestamp;
use links::{Indicator, Judgement, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{MailJudgement, Relevance};

/// Everything that was found in one document.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scan {
    /// Empty when the document has none.
    pub title: String,
    /// The text that was judged, into which `mentions` point.
    pub text: String,
    /// The filter's answer.
    #[serde(flatten)]
    pub relevance: Relevance,
    /// CVE ids, in order of first appearance.
    pub cves: Vec<String>,
    /// Products and versions, whether or not the inventory has them.
    pub mentions: Vec<Mention>,
    /// What the document says about each asset that it concerns.
    pub assets: Vec<Finding>,
    /// A verdict for each distinct link.
    pub links: Vec<Judgement>,
    /// The verdict on the document itself, if it is a mail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mail: Option<MailJudgement>,
    /// URLs, domains, addresses and hashes in the text.
    pub indicators: Vec<Indicator>,
    /// Whether the flaw is known to be exploited.
    pub exploited: bool,
    /// Its CVSS base score.
    pub severity: Option<f32>,
    /// How soon it should be read.
    pub priority: Priority,
    /// Where the document itself is on the web.
    pub url: Option<String>,
    /// When it was published.
    #[schemars(with = "Option<String>")]
    pub published: Option<Timestamp>,
    /// Whether its publisher has withdrawn it.
    pub retracted: bool,
    /// What was not read, such as an attachment.
    pub unread: Vec<String>,
}

impl Scan {
    /// The worst verdict on the mail, if it is one, and on its links.
    pub fn worst_verdict(&self) -> Option<Verdict> {
        self.links.iter().map(|link| link.verdict).chain(self.mail.as_ref().map(|mail| mail.verdict)).max()
    }
}

/// A result, with the file that its document came from.
#[derive(Serialize)]
pub struct InFile<'a> {
    #[serde(flatten)]
    result: &'a Scan,
    file: &'a str,
}

impl<'a> InFile<'a> {
    /// Pairs results with their documents.
    pub fn all(results: &'a [Scan], documents: &'a [sources::Document]) -> Vec<Self> {
        results
            .iter()
            .zip(documents)
            .map(|(result, document)| Self { result, file: &document.origin })
            .collect()
    }
}
