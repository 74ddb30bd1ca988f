//! Finds a provider's public lists from its domain, its metadata, or the address of one list.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::list::{self, Entry, Rolie};
use super::request;
use crate::collect::address;
use crate::http::{Response, host};
use crate::records::Loose;
use crate::{Client, Problem, Result};

const MAX_LISTS: usize = 100;

/// Either a provider's metadata or a ROLIE feed.
#[derive(Deserialize)]
struct Index {
    #[serde(default)]
    distributions: Value,
    feed: Option<Rolie>,
}

/// What all the public lists of `provider` hold.
pub(super) fn entries(client: &Client, provider: &Url) -> Result<Vec<Entry>> {
    let get = |url: Url| client.fetch(&request(provider, url));
    let (index, url) = match provider.path() {
        path if path.ends_with(".csv") => return changes(get(provider.clone())?),
        path if path.ends_with(".json") => index(get(provider.clone())?)?,
        "/" => match discover(provider, get) {
            Ok(found) => found,
            Err(error) => return get(changes_of(provider)).and_then(changes).map_err(|_| error),
        },
        _ => return changes(get(changes_of(provider))?),
    };
    if let Some(feed) = index.feed {
        return feed.entries(&url).map_err(|problem| problem.at(host(&url)));
    }
    let lists = public_lists(&index.distributions, &url);
    if lists.is_empty() || lists.len() > MAX_LISTS {
        let detail = format!("its metadata must name 1 to {MAX_LISTS} public directories or ROLIE feeds");
        return Err(Problem::malformed("CSAF", detail).at(host(&url)));
    }
    let mut entries = Vec::new();
    for list in lists {
        if list.path().ends_with(".csv") {
            entries.extend(changes(get(list)?)?);
        } else {
            let (index, url) = self::index(get(list)?)?;
            let feed = index.feed.ok_or(Problem::malformed("CSAF", "a ROLIE file has no feed"));
            entries
                .extend(feed.and_then(|feed| feed.entries(&url)).map_err(|problem| problem.at(host(&url)))?);
        }
        list::check_length(&entries).map_err(|problem| problem.at(host(&url)))?;
    }
    Ok(entries)
}

/// The places that the standard names, in its order.
fn discover(site: &Url, get: impl Fn(Url) -> Result<Response>) -> Result<(Index, Url)> {
    let well_known =
        get(address(site, &[".well-known", "csaf", "provider-metadata.json"], &[])).and_then(index);
    if !well_known.as_ref().is_err_and(|error| super::is_fault_of_file(&error.problem)) {
        return well_known;
    }
    let in_security_txt = || {
        let text = get(address(site, &[".well-known", "security.txt"], &[])).ok()?.bytes().ok()?;
        let text = String::from_utf8_lossy(&text);
        let mut fields = text.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(name, _)| name.eq_ignore_ascii_case("csaf"))?.1.trim().parse().ok()
    };
    if let Some(named) = in_security_txt() {
        return get(named).and_then(index);
    }
    let by_name = site.domain().map(|domain| domain.trim_start_matches("www."));
    let by_name = by_name.and_then(|domain| format!("https://csaf.data.security.{domain}").parse().ok());
    by_name.and_then(|url| get(url).and_then(index).ok()).ok_or_else(|| {
        let advice =
            "it names no CSAF metadata; give the address as csaf@https://HOST/PATH/provider-metadata.json";
        Problem::Setting(advice.into()).at(host(site))
    })
}

fn index(mut reply: Response) -> Result<(Index, Url)> {
    Ok((reply.json()?, reply.url))
}

fn changes(mut reply: Response) -> Result<Vec<Entry>> {
    let entries = reply.bytes().and_then(|csv| list::changes(&String::from_utf8_lossy(&csv), &reply.url));
    entries.map_err(|problem| reply.fault(problem))
}

fn changes_of(directory: &Url) -> Url {
    address(directory, &["changes.csv"], &[])
}

/// Version 2.1 says `directory.url` and CLEAR for 2.0's `directory_url` and WHITE. Other labels need a login.
fn public_lists(distributions: &Value, metadata: &Url) -> Vec<Url> {
    let is_public = |list: &&Value| matches!(list["tlp_label"].text(), "WHITE" | "CLEAR" | "UNLABELED" | "");
    let url = |field: &Value| metadata.join(field.as_str()?).ok();
    let (mut feeds, mut directories) = (Vec::new(), Vec::new());
    for distribution in distributions.items() {
        let listed = distribution["rolie"]["feeds"].items().iter().filter(is_public);
        feeds.extend(listed.filter_map(|feed| url(&feed["url"])));
        let newer = Some(&distribution["directory"]).filter(is_public).and_then(|it| url(&it["url"]));
        directories.extend(newer.or(url(&distribution["directory_url"])).as_ref().map(changes_of));
    }
    // A provider with both lists the same files twice, and its directories carry no label.
    if feeds.is_empty() { directories } else { feeds }
}
