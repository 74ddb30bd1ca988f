//! One story, or one document, with its evidence.

use std::cmp::Reverse;
use std::collections::HashSet;

use askama::Template;
use desk::{AssetAnswer, StoredDocument, StoryDetail};
use links::{Judgement, Verdict};

use super::highlight::Highlighted;
use super::visit::Id;
use super::{Page, Visit, render, show};
use crate::app::Shared;

/// A page shows this many links at most.
const SHOWN_LINKS: usize = 200;
const SHOWN_ASSETS: usize = 200;

/// Distinct links, the worst first.
pub(super) struct Links<'a> {
    pub shown: Vec<&'a Judgement>,
    pub hidden: usize,
}

impl<'a> Links<'a> {
    pub fn new(links: impl IntoIterator<Item = &'a Judgement>) -> Self {
        let mut shown = Vec::from_iter(links);
        shown.sort_by_key(|link| Reverse(link.verdict));
        let mut seen = HashSet::new();
        shown.retain(|link| seen.insert(link.url.as_ref().unwrap_or(&link.input)));
        let hidden = shown.len().saturating_sub(SHOWN_LINKS);
        shown.truncate(SHOWN_LINKS);
        Self { shown, hidden }
    }

    /// The worst verdict and its count in words, if it is one to act on or to look at.
    pub fn alarm(&self) -> Option<(Verdict, String)> {
        let worst =
            self.shown.first().map(|link| link.verdict).filter(|&worst| worst >= Verdict::Suspicious)?;
        let count = self.shown.iter().take_while(|link| link.verdict == worst).count();
        let more = if count == SHOWN_LINKS && self.hidden > 0 { "At least " } else { "" };
        Some((worst, format!("{more}{count} {worst} {}", if count == 1 { "link" } else { "links" })))
    }
}

#[derive(Template)]
#[template(path = "story.html")]
struct StoryPage {
    visit: Visit,
    detail: StoryDetail,
}

impl StoryPage {
    fn evidence(&self, answer: &AssetAnswer) -> Highlighted {
        let report = self.detail.reports.iter().find(|report| report.id == answer.document);
        Highlighted::evidence(&answer.finding, report.map(|report| &report.scan))
    }

    fn links(&self) -> Links<'_> {
        Links::new(self.detail.reports.iter().flat_map(|report| &report.scan.links))
    }
}

pub(super) async fn story(app: Shared, visit: Visit, Id(id): Id) -> Page {
    app.blocking(move |app| render(&StoryPage { visit, detail: app.desk.story(id)? })).await
}

#[derive(Template)]
#[template(path = "document.html")]
struct DocumentPage {
    visit: Visit,
    document: StoredDocument,
    has_assets: bool,
}

pub(super) async fn document(app: Shared, visit: Visit, Id(id): Id) -> Page {
    let has_assets = app.models.has_assets();
    app.blocking(move |app| render(&DocumentPage { visit, document: app.desk.document(id)?, has_assets }))
        .await
}
