//! The article behind a feed item.

use dom_smoothie::Readability;
use url::Url;

use super::Run;
use crate::content::Content;
use crate::http::{Request, host, parse_url};
use crate::{Client, Document, Problem, Result, charset, html};

const MAX_PAGE_BYTES: usize = 4 << 20;
/// Finding the article takes more than linear time in both of these.
const MAX_TAGS: usize = 40_000;
const MAX_DEPTH: usize = 250;

/// Puts the article in place of the item's summary. Where that fails, the summary stays and the item says why.
pub(super) fn fill(run: &mut Run, feed: &Url, item: &mut Document) -> Result<()> {
    let Some(url) = item.url.as_deref().and_then(|url| parse_url(url).ok()) else { return Ok(()) };
    match fetch(run.client, feed, url) {
        Ok(mut article) if article.text.len() + item.title.len() > item.text.len() => {
            article.links.append(&mut item.links);
            let Document { text, links, unread, .. } = Document::titled(item.kind, &item.title, article);
            (item.text, item.links) = (text, links);
            unread.into_iter().for_each(|part| item.leave_out(part));
        }
        Ok(_) => {}
        Err(error) => {
            item.leave_out(format!("the full article ({error})"));
            if !matches!(error.problem, Problem::OtherSite) {
                run.pass_over(format_args!("the article of \"{}\": {error}", item.title))?;
            }
        }
    }
    Ok(())
}

fn fetch(client: &Client, feed: &Url, url: Url) -> Result<Content> {
    let mut response = client.fetch(&Request::found_in(feed, url).at_most(MAX_PAGE_BYTES))?;
    let bytes = response.bytes().map_err(|problem| response.fault(problem))?;
    let page = charset::decode_markup(&bytes, response.charset()).text;
    let no_article = |detail| Problem::malformed("as an article", detail).at(host(&response.url));
    if response.header("content-type").is_some_and(|kind| !kind.contains("html")) {
        return Err(no_article("it is no web page"));
    }
    if page.matches('<').count() > MAX_TAGS || html::parse(&page, None).depth > MAX_DEPTH {
        return Err(no_article("its markup is too large or too deep"));
    }
    let article = Readability::new(page, None, None).and_then(|mut reader| reader.parse());
    Ok(html::parse(&article.map_err(|_| no_article("it has no text"))?.content, Some(&response.url)).content)
}
