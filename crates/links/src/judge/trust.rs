//! How far the lists, and the form of a link, let it be trusted before the model is asked.

use super::brands::find_brand;
use super::policy::List;
use crate::catalogue::Reputation;
use crate::{Address, defang, established, host, tracking, words};

/// What is taken off the model's log-odds: for a page of a popular site, for an established host and its home page,
/// and for another host of an established site.
const POPULAR: f32 = -2.0;
const ESTABLISHED_HOST: f32 = -2.0;
const ESTABLISHED_HOME: f32 = -5.0;
const ESTABLISHED_SITE: f32 = -1.0;
/// A known mail service's own name says nothing about its customers' links.
const MAIL_SERVICE: f32 = -20.0;
/// Services where organisations keep their files. A lure from a hijacked account has the very form of an honest link,
/// but only lures are public, so the model has learnt to dislike that form.
const OFFICE_STORAGE: [&str; 3] = ["sharefile.com", "sharepoint.com", "sharepoint.us"];
const OFFICE_FILE: f32 = -2.0;

/// What kind of place a link leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// The user has blocked it.
    Blocked,
    /// The user allows or owns it, or a well-known site's owner wrote it.
    Trusted,
    /// A popular or long-visited site, of which not every page is trusted.
    Established,
    /// A site that no list knows.
    Unlisted,
    /// A public IP address.
    Address,
    /// A stranger's subdomain of a shared host.
    Tenant,
    /// A stranger's page or file on a shared host.
    SharedPage,
    /// A shortener's code.
    Shortener,
    /// A click tracker's token.
    Tracker,
}

impl Trust {
    /// Whether anyone may stand behind such a link, so that it is never known to be benign.
    pub(super) fn hides_the_author(self) -> bool {
        matches!(self, Self::Tenant | Self::SharedPage | Self::Shortener | Self::Tracker)
    }
}

pub(super) struct Listing {
    pub trust: Trust,
    /// What is added to the model's log-odds.
    pub prior: f32,
    pub reason: Option<String>,
}

impl Listing {
    fn new(trust: Trust, prior: f32, name: &str, words: &str) -> Self {
        let reason = if name.is_empty() { words.to_owned() } else { format!("{} {words}", defang(name)) };
        Self { trust, prior, reason: Some(reason) }
    }

    pub fn of(address: &Address, list: Option<List>, reputation: Reputation) -> Self {
        let listing = match list {
            Some(List::Block) => return Self::new(Trust::Blocked, 0.0, "", "on your block list"),
            Some(List::Allow) => return Self::new(Trust::Trusted, 0.0, "", "on your allow list"),
            Some(List::Own) => return Self::new(Trust::Trusted, 0.0, "", "one of your own domains"),
            Some(List::Distrust) => Self::by_reputation(address, reputation),
            None => Self::by_reputation(address, reputation).or_established(address),
        };
        let may_track = match listing.trust {
            Trust::Unlisted | Trust::Established => true,
            // Large sites have tokens in many of their own addresses.
            Trust::Trusted => tracking::has_tracker_host(address),
            _ => false,
        };
        if may_track && tracking::is_tracker(address) {
            Self::tracker(if listing.trust == Trust::Trusted { MAIL_SERVICE } else { 2.0 * listing.prior })
        } else {
            listing
        }
    }

    fn tracker(prior: f32) -> Self {
        Self::new(Trust::Tracker, prior, "", "it is a click tracker, which hides where the link leads")
    }

    fn by_reputation(address: &Address, reputation: Reputation) -> Self {
        match reputation {
            Reputation::WellKnown(name) => Self::new(Trust::Trusted, 0.0, name, "is well known"),
            Reputation::Popular(name) | Reputation::Abused(name) => {
                Self::new(Trust::Established, POPULAR, name, "is popular, but not all of it is trusted")
            }
            Reputation::Tenant(name) if OFFICE_STORAGE.contains(&name) => {
                Self::new(Trust::Tenant, OFFICE_FILE, name, "holds the files of any organisation")
            }
            Reputation::Tenant(name) => Self::new(Trust::Tenant, 0.0, name, "gives a subdomain to anyone"),
            Reputation::SharedPage(name) => {
                Self::new(Trust::SharedPage, 0.0, name, "lets anyone publish a page")
            }
            Reputation::Shortener(name) => {
                let code = address.parsed.path();
                let is_telling = words::has_lure(code) || find_brand(code).is_some();
                let trust = if is_telling { Trust::SharedPage } else { Trust::Shortener };
                Self::new(trust, 0.0, name, "is a shortener, which hides where the link leads")
            }
            Reputation::MailService => Self::tracker(MAIL_SERVICE),
            Reputation::Unlisted => {
                let trust = if host::ip(address.host()).is_some() { Trust::Address } else { Trust::Unlisted };
                Self { trust, prior: 0.0, reason: None }
            }
        }
    }

    fn or_established(self, address: &Address) -> Self {
        let (name, site) = (address.name(), address.name_site());
        let of_host = if address.tail().is_empty() { ESTABLISHED_HOME } else { ESTABLISHED_HOST };
        let long_visited =
            |name, prior| Self::new(Trust::Established, prior, name, "has been much visited for over a year");
        match self.trust {
            Trust::Unlisted if established::contains(name) => long_visited(name, of_host),
            Trust::Unlisted if site != name && established::contains(site) => {
                long_visited(site, ESTABLISHED_SITE)
            }
            Trust::Tenant | Trust::Established if established::contains(name) => {
                Self { prior: of_host, ..self }
            }
            _ => self,
        }
    }
}
