//! Check: pasted text, links or CVE ids, or a file, judged and not stored.

use std::cmp::Reverse;
use std::io::Cursor;
use std::sync::Arc;

use askama::Template;
use axum::Extension;
use desk::{Affected, Desk};
use links::Judgement;
use scan::Scan;
use tables::{Column, Input, Rows};

use super::highlight::Highlighted;
use super::pasted::Pasted;
use super::story::Links;
use super::upload::{File, Upload};
use super::{Page, Visit, render, show};
use crate::app::{App, Shared};
use crate::error::{Failure, HttpResult};
use crate::guard::Share;
use crate::scoring::{JudgeUrls, MAX_INPUTS, ScannedFile};

const SHOWN_DOCUMENTS: usize = 50;
const MOST_CVES: usize = 500;

#[derive(Default, Template)]
#[template(path = "check.html")]
struct Check {
    visit: Visit,
    pasted: String,
    file: Option<String>,
    problems: Vec<String>,
    /// What is known of each CVE, or why nothing is.
    cves: Vec<Result<Affected, String>>,
    links: Vec<Judgement>,
    /// The most urgent first.
    documents: Vec<Scan>,
    hidden: usize,
    has_assets: bool,
    source_warning: Option<String>,
}

pub(super) async fn form(visit: Visit) -> Page {
    render(&Check { visit, ..Check::default() })
}

pub(super) async fn check(app: Shared, share: Extension<Share>, visit: Visit, upload: Upload) -> Page {
    let pasted = upload.field("text").replace("\r\n", "\n");
    let mut page = match upload.file {
        Some(file) => Check { file: Some(file.name.clone()), ..check_file(&app, &share, file).await? },
        None if pasted.trim().is_empty() => {
            return Err(Failure::refused("paste some text or links, or choose a file"));
        }
        None => Check { pasted: pasted.clone(), ..check_text(&app, &share, &pasted).await? },
    };
    if page.documents.is_empty() && page.links.is_empty() && page.cves.is_empty() {
        return Err(Failure::refused("the file holds no text and no link"));
    }
    page.documents
        .sort_by_key(|scan| Reverse((scan.priority.level, scan.worst_verdict(), scan.relevance.relevant)));
    page.hidden = page.documents.len().saturating_sub(SHOWN_DOCUMENTS);
    page.documents.truncate(SHOWN_DOCUMENTS);
    let has_assets = app.models.has_assets();
    app.blocking(move |_| render(&Check { visit, has_assets, ..page })).await
}

async fn check_text(app: &Arc<App>, share: &Share, text: &str) -> HttpResult<Check> {
    match Pasted::read(text) {
        Pasted::Cves(ids) => app.blocking(move |app| check_cves(&app.desk, &ids)).await,
        Pasted::Links(urls) => check_links(app, share, urls).await,
        Pasted::Text => {
            // Read as a file, a pasted mail or page gives up the links behind its words.
            let mut documents = match app.scan_file(share, "pasted.txt".into(), text.into()).await {
                Ok(ScannedFile { results, problems }) if !results.is_empty() && problems.is_empty() => {
                    results
                }
                _ => app.scan(share, vec![sources::Document::from_text(text)]).await?,
            };
            // The first line of plain text is no title.
            for scan in documents.iter_mut().filter(|scan| scan.text.trim() == text.trim()) {
                scan.title.clear();
            }
            Ok(Check { documents, ..Check::default() })
        }
    }
}

async fn check_file(app: &Arc<App>, share: &Share, file: File) -> HttpResult<Check> {
    if let Some(text) = str::from_utf8(&file.bytes).ok().filter(|text| Pasted::read(text) != Pasted::Text) {
        return check_text(app, share, text).await;
    }
    let ScannedFile { results, problems } =
        app.scan_file(share, file.name.clone(), file.bytes.clone()).await?;
    match (results.is_empty(), problems.first()) {
        (true, Some(problem)) => match app.blocking(|_| Ok(column_of_links(file))).await? {
            Some(urls) => check_links(app, share, urls).await,
            None => Err(Failure::refused(problem)),
        },
        _ => Ok(Check { documents: results, problems, ..Check::default() }),
    }
}

/// The links of a table that has a column of them.
fn column_of_links(File { name, bytes }: File) -> Option<Vec<String>> {
    let column = Column::required("url").aliases(learn::URL_HEADINGS);
    let rows = Rows::new(Input::new(&name, Cursor::new(bytes)).ok()?, &[column]).ok()?;
    rows.take(MAX_INPUTS + 1).map(|row| Some(row.ok()?.take(0))).collect()
}

async fn check_links(app: &App, share: &Share, urls: Vec<String>) -> HttpResult<Check> {
    Ok(Check { links: app.judge(share, JudgeUrls::default(), urls).await?, ..Check::default() })
}

fn check_cves(desk: &Desk, ids: &[String]) -> HttpResult<Check> {
    if ids.len() > MOST_CVES {
        return Err(Failure::too_large(format!("that is over {MOST_CVES} CVEs; check them in parts")));
    }
    let mut cves = Vec::new();
    for id in ids {
        cves.push(match desk.affected(id) {
            Err(desk::Error::NotFound(why)) => Err(why),
            found => Ok(found?),
        });
    }
    Ok(Check { cves, source_warning: desk::source_warning(&desk.sources()?), ..Check::default() })
}
