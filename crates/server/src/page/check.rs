//! Check: a pasted text, a list of links or a file, judged and not stored.

use std::cmp::Reverse;

use askama::Template;
use axum::Extension;
use links::{Address, Judgement};
use scan::Scan;

use super::highlight::Highlighted;
use super::story::Links;
use super::upload::{File, Upload};
use super::{Page, Visit, render, show};
use crate::app::Shared;
use crate::error::Failure;
use crate::guard::Share;
use crate::scoring::{JudgeUrls, ScannedFile};

const SHOWN_DOCUMENTS: usize = 50;

#[derive(Default, Template)]
#[template(path = "check.html")]
struct Check {
    visit: Visit,
    pasted: String,
    file: Option<String>,
    problems: Vec<String>,
    links: Vec<Judgement>,
    /// The most urgent first.
    documents: Vec<Scan>,
    hidden: usize,
}

pub(super) async fn form(visit: Visit) -> Page {
    render(&Check { visit, ..Check::default() })
}

pub(super) async fn check(app: Shared, share: Extension<Share>, visit: Visit, upload: Upload) -> Page {
    let pasted = upload.field("text").replace("\r\n", "\n");
    let mut page = Check { visit, ..Check::default() };
    if let Some(File { name, bytes }) = upload.file {
        let ScannedFile { results, problems } = app.scan_file(&share, name.clone(), bytes).await?;
        if let ([], [problem, ..]) = (&results[..], &problems[..]) {
            return Err(Failure::refused(problem));
        }
        (page.documents, page.problems, page.file) = (results, problems, Some(name));
    } else if pasted.trim().is_empty() {
        return Err(Failure::refused("paste some text or links, or choose a file"));
    } else if let Some(urls) = as_links(&pasted) {
        page.links = app.judge(&share, JudgeUrls::default(), urls).await?;
    } else {
        // Read as a file, a pasted mail or page gives up the links behind its words.
        page.documents = match app.scan_file(&share, "pasted.txt".into(), pasted.clone().into()).await {
            Ok(ScannedFile { results, problems }) if !results.is_empty() && problems.is_empty() => results,
            _ => app.scan(&share, vec![sources::Document::from_text(&pasted)]).await?,
        };
        // The first line of plain text is no title.
        page.documents
            .iter_mut()
            .filter(|scan| scan.text.trim() == pasted.trim())
            .for_each(|scan| scan.title.clear());
    }
    let worst_link = |scan: &Scan| scan.links.iter().map(|link| link.verdict).max();
    page.documents
        .sort_by_key(|scan| Reverse((scan.priority.level, worst_link(scan), scan.relevance.relevant)));
    page.hidden = page.documents.len().saturating_sub(SHOWN_DOCUMENTS);
    page.documents.truncate(SHOWN_DOCUMENTS);
    app.blocking(move |_| render(&Check { pasted, ..page })).await
}

/// The words of a text that is nothing but links.
fn as_links(text: &str) -> Option<Vec<String>> {
    let is_link = |word: &str| word.contains(['.', '/']) && Address::read(word).is_ok();
    text.split_whitespace().map(|word| is_link(word).then(|| word.to_owned())).collect()
}
