//! Documents, by search or for a second look.

use askama::Template;
use axum::extract::Query;
use desk::{Paged, StoredDocument};

use super::pager::{Pager, Paging};
use super::{Page, Search, Visit, render, show};
use crate::app::Shared;

#[derive(Template)]
#[template(path = "documents.html")]
struct Documents {
    visit: Visit,
    words: String,
    documents: Vec<StoredDocument>,
    pager: Pager,
}

pub(super) async fn list(
    app: Shared,
    visit: Visit,
    paging: Paging<40>,
    Query(search): Query<Search>,
) -> Page {
    app.blocking(move |app| {
        let (desk, words) = (&app.desk, search.q.trim().to_owned());
        let Paged { total, items: documents } = if words.is_empty() {
            desk.review_from(paging.offset(), paging.limit())?
        } else {
            let items = desk.search(&words, paging.offset(), paging.limit())?;
            Paged { total: desk.count_documents(&words)? as usize, items }
        };
        render(&Documents { pager: paging.pager(&visit, total), visit, words, documents })
    })
    .await
}
