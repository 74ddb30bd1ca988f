//! The count under a long list, and the way to its other pages.

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use url::form_urlencoded;

use super::{Visit, show};

/// The rows of a list that a request asks for.
#[derive(Clone, Copy)]
pub(super) struct Paging<const SIZE: u32> {
    page: u32,
}

impl<S: Send + Sync, const SIZE: u32> FromRequestParts<S> for Paging<SIZE> {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let mut query = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
        let page = query.find(|(name, _)| name == "page").and_then(|(_, page)| page.parse::<u16>().ok());
        Ok(Self { page: page.unwrap_or(0).into() })
    }
}

impl<const SIZE: u32> Paging<SIZE> {
    pub fn offset(self) -> u32 {
        self.page * SIZE
    }

    pub fn limit(self) -> u32 {
        SIZE
    }

    /// This page of a list that is held whole.
    pub fn cut<T>(self, all: Vec<T>) -> Vec<T> {
        all.into_iter().skip(self.offset() as usize).take(SIZE as usize).collect()
    }

    pub fn pager(self, visit: &Visit, total: usize) -> Pager {
        let (first, size) = (self.offset() as usize, SIZE as usize);
        let address =
            |page: u32| visit.with("page", if page == 0 { String::new() } else { page.to_string() });
        let last_page = (total.saturating_sub(1) / size) as u32;
        Pager {
            first: first + 1,
            last: total.min(first + size),
            total,
            previous: (self.page > 0).then(|| address(last_page.min(self.page - 1))),
            next: (self.page < last_page).then(|| address(self.page + 1)),
        }
    }
}

#[derive(Template)]
#[template(path = "pager.html")]
pub(super) struct Pager {
    first: usize,
    last: usize,
    pub total: usize,
    previous: Option<String>,
    next: Option<String>,
}

impl askama::filters::HtmlSafe for Pager {}
