//! What is known about hosts: who is well known, and where strangers publish.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::{Address, host, words};

pub const CURATED: &str = include_str!("../lists/curated.txt");
const DERIVED: &str = include_str!("../lists/derived.txt");

/// The lists that ship.
pub(crate) static BUILT_IN: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut catalogue = Catalogue::default();
    catalogue.add(DERIVED);
    catalogue.add(CURATED);
    catalogue
});

impl Address {
    /// Whether it is a page that a well-known site's owner wrote.
    pub fn is_well_known(&self) -> bool {
        matches!(BUILT_IN.reputation(self), Reputation::WellKnown(_))
    }
}

/// How a name is listed. All but the two categories of single host cover the name's subdomains too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    WellKnown,
    /// A public suffix whose tenants are all known to its owner.
    Vetted,
    /// Much linked to, which free hosts and sites with many authors are too.
    Popular,
    /// A much-used host of a site that is not trusted as a whole.
    KnownHost,
    /// A much-used host of a shared site, trusted only as a bare host.
    BareHost,
    /// Popular, but phishing has been seen on it.
    Abused,
    Subdomains,
    Pages,
    Shortener,
    /// Tracks clicks for anyone's mail.
    MailService,
    DynamicDns,
}

impl Category {
    const SECTIONS: [(Self, &str); 11] = [
        (Self::WellKnown, "[well-known]"),
        (Self::Vetted, "[vetted]"),
        (Self::Popular, "[popular]"),
        (Self::KnownHost, "[known-hosts]"),
        (Self::BareHost, "[bare-hosts]"),
        (Self::Abused, "[abused]"),
        (Self::Subdomains, "[subdomains]"),
        (Self::Pages, "[pages]"),
        (Self::Shortener, "[shorteners]"),
        (Self::MailService, "[mail-services]"),
        (Self::DynamicDns, "[dynamic-dns]"),
    ];
}

/// What the lists say about one address. A variant holds the listed name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reputation<'a> {
    /// A page that a well-known site's owner wrote.
    WellKnown(&'a str),
    /// A corner of a popular site that its owner may not have written.
    Popular(&'a str),
    /// A popular site that has served phishing.
    Abused(&'a str),
    /// A stranger's subdomain of a shared host.
    Tenant(&'a str),
    /// A stranger's page on a shared host.
    SharedPage(&'a str),
    Shortener(&'a str),
    /// A link of a service that tracks clicks for anyone's mail.
    MailService,
    Unlisted,
}

/// Names, and how each is listed.
#[derive(Default)]
pub struct Catalogue<'a>(pub HashMap<&'a str, Category>);

impl<'a> Catalogue<'a> {
    /// Adds the names of a list, which are separated by white space and grouped under section headings.
    pub fn add(&mut self, list: &'a str) {
        self.0.reserve(list.len() / 14);
        let mut category = Category::WellKnown;
        for line in list.lines().filter(|line| !line.starts_with('#')) {
            match Category::SECTIONS.iter().find(|(_, heading)| *heading == line) {
                Some(&(section, _)) => category = section,
                None => self.0.extend(line.split_ascii_whitespace().map(|name| (name, category))),
            }
        }
    }

    /// The list that [`Catalogue::add`] reads.
    pub fn to_list(&self) -> String {
        let mut list = String::new();
        for (category, heading) in Category::SECTIONS {
            let mut names: Vec<_> = self.0.keys().copied().filter(|name| self.0[name] == category).collect();
            names.sort_unstable();
            list += &format!("\n{heading}\n");
            list.extend(names.chunks(8).map(|line| line.join(" ") + "\n"));
        }
        list
    }

    /// The most specific entry that covers `name`. Trust never reaches across the edge of a site.
    pub fn entry<'n>(&self, name: &'n str, site: &str) -> Option<(&'n str, Category)> {
        host::domains(name).find_map(|domain| {
            let category = *self.0.get(domain)?;
            let covers = match category {
                Category::KnownHost => domain.len() == name.len(),
                Category::BareHost => false,
                Category::WellKnown | Category::Popular | Category::Abused => domain.len() >= site.len(),
                _ => true,
            };
            covers.then_some((domain, category))
        })
    }

    pub fn reputation<'n>(&self, address: &'n Address) -> Reputation<'n> {
        let (name, site) = (address.name(), address.name_site());
        let is_bare = address.tail().is_empty();
        let platform = host::private_suffix(name);
        let has_only_labels = |domain: &str, is_owners: fn(&str) -> bool| {
            let front = name[..name.len() - domain.len()].trim_end_matches('.');
            front.is_empty() || platform.is_none() && front.split('.').all(is_owners)
        };
        let is_own_host = |domain| has_only_labels(domain, words::is_service_label);
        let signs_in_within = |depth| address.segments().take(depth).any(words::is_account_page);
        match (self.entry(name, site), platform) {
            _ if is_bare && self.0.get(name) == Some(&Category::BareHost) => Reputation::WellKnown(name),
            (Some((domain, Category::Shortener)), None)
                if is_own_host(domain) && address.segments().count() > 1 && is_own_login(address) =>
            {
                Reputation::WellKnown(domain)
            }
            (Some((domain, Category::Shortener)), _) if !is_bare => Reputation::Shortener(domain),
            (Some((domain, Category::MailService)), _)
                if is_bare || signs_in_within(1) && is_own_host(domain) =>
            {
                Reputation::WellKnown(domain)
            }
            (Some((_, Category::MailService)), _) => Reputation::MailService,
            // Storage services are public suffixes, and also serve their tenants' files by path.
            (_, Some(platform)) if platform == name && !is_bare => Reputation::SharedPage(platform),
            (Some((domain, Category::WellKnown | Category::Vetted | Category::KnownHost)), _) => {
                Reputation::WellKnown(domain)
            }
            (Some((domain, Category::Popular)), _) => {
                let is_upload =
                    address.segments().any(|part| part.starts_with("wp-") || part.starts_with(['~', '.']));
                if is_own_host(domain) && !is_upload {
                    Reputation::WellKnown(domain)
                } else {
                    Reputation::Popular(domain)
                }
            }
            (Some((domain, Category::Abused)), _)
                if is_own_host(domain) && (is_bare || signs_in_within(3)) =>
            {
                Reputation::WellKnown(domain)
            }
            (Some((domain, Category::Abused)), _) => Reputation::Abused(domain),
            (Some((domain, Category::Pages)), None)
                if is_own_host(domain) && (is_bare || is_own_login(address)) =>
            {
                Reputation::WellKnown(domain)
            }
            (Some((domain, Category::Pages | Category::Shortener)), _) if is_bare && domain == name => {
                Reputation::WellKnown(domain)
            }
            (Some((domain, Category::Pages)), _) => Reputation::SharedPage(domain),
            (Some((domain, Category::Subdomains)), _)
                if has_only_labels(domain, words::is_reserved_label) =>
            {
                if is_bare || signs_in_within(2) {
                    Reputation::WellKnown(domain)
                } else {
                    Reputation::Abused(domain)
                }
            }
            (Some((domain, _)), _) if domain != name => Reputation::Tenant(platform.unwrap_or(domain)),
            (_, Some(platform)) if platform != name => Reputation::Tenant(platform),
            _ => Reputation::Unlisted,
        }
    }
}

/// `/users/sign_in`, `/i/flow/login`: an account page, in a path with no room for a stranger's name.
fn is_own_login(address: &Address) -> bool {
    const ROUTES: [&str; 7] = ["a", "app", "flow", "i", "m", "users", "web"];
    const STEPS: [&str; 12] = [
        "device",
        "device-based",
        "emails",
        "identify",
        "initiate",
        "keys",
        "new",
        "profile",
        "regular",
        "reset",
        "tokens",
        "two-factor",
    ];
    let mut rest = address.segments().skip_while(|segment| ROUTES.contains(segment));
    rest.next().is_some_and(words::is_account_page)
        && rest.all(|segment| {
            words::is_account_page(segment) || STEPS.contains(&segment) || ROUTES.contains(&segment)
        })
}
