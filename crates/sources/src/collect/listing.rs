//! What a user's address stands for: one source, or the feeds of an OPML file.

use std::path::Path;

use super::source::{Service, Source};
use crate::read::opml;
use crate::{Problem, Result};

/// The sources at one address.
#[derive(Default)]
pub struct Listing {
    /// A feed of an OPML file is named by its title.
    pub sources: Vec<Source>,
    /// The entries of an OPML file that were left out, and why.
    pub problems: Vec<String>,
}

impl Listing {
    /// The feeds of an OPML file, or else the one source at `address`. A path must exist.
    pub fn read(address: &str) -> Result<Self> {
        let source: Source = address.parse()?;
        let entries = match &source.service {
            Service::Files(path) if !path.exists() => return Err(not_found(address.trim())),
            Service::Files(path) => opml::feeds(path)?,
            _ => None,
        };
        let Some(entries) = entries else { return Ok(Self { sources: vec![source], problems: Vec::new() }) };
        let mut listing = Self::default();
        let mut first_problem = None;
        for (number, entry) in (1..).zip(entries) {
            // A list from a stranger names feeds: never a local file, nor a service that would be sent the user's key.
            match entry.address.replace("feed://", "http://").parse() {
                Ok(feed @ Source { service: Service::Web(_), .. }) => {
                    listing.sources.push(feed.titled(&entry.title))
                }
                _ => {
                    let advice = "its xmlUrl is not the http or https address of a feed; mend or remove it";
                    let problem =
                        Problem::Setting(advice.into()).at(format_args!("{}, feed {number}", source.name()));
                    listing.problems.push(problem.to_string());
                    first_problem.get_or_insert(problem);
                }
            }
        }
        first_problem.filter(|_| listing.sources.is_empty()).map_or(Ok(listing), Err)
    }
}

/// Names the path only up to its first missing step, since it may be a private address without its `https://`.
fn not_found(address: &str) -> crate::Error {
    let after_password = address.rsplit('@').next().filter(|_| address.contains(':')).unwrap_or(address);
    let path = Path::new(after_password.split('?').next().unwrap_or_default());
    let missing = path.ancestors().take_while(|step| !step.as_os_str().is_empty() && !step.exists()).last();
    let kinds = "nvd, kev, epss, osv:ECOSYSTEM, csaf:DOMAIN, hackernews, stackexchange:SITE, reddit:NAME, mastodon:TAG@URL";
    let advice = format!(
        "no such file or folder; a feed's address starts with https://, and the services are {kinds}"
    );
    Problem::Setting(advice).at(missing.unwrap_or(Path::new("the source")).display())
}
