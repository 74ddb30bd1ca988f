//! Turns public lists of names, and the phishing seen in training, into the catalogue that ships.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::examples::{Example, LEGIT, read_lines};
use anyhow::Result;
use links::catalogue::{CURATED, Catalogue, Category};
use links::host;

/// The first list that names a site decides its category.
const POPULAR: [&str; 5] =
    ["popular-hosts", "microsoft-365", "banks", "popular-sites-majestic", "popular-sites-tranco"];

/// Reports and exercises use these in place of any site, good or bad.
const STAND_INS: [&str; 3] = ["example.com", "example.net", "example.org"];

/// A popular site with phishing on this many unknown subdomains hands them out.
const TENANTS: usize = 4;

pub(super) struct Lists {
    /// Bare hosts, labelled legit.
    pub popular: Vec<Example>,
    shared: Vec<(String, Category)>,
}

impl Lists {
    pub fn read(folder: &Path) -> Result<Self> {
        let names = |list: &str| read_lines(&folder.join(format!("{list}.txt")), |_| true);
        let mut popular = Vec::new();
        for list in POPULAR {
            let hosts = names(list)?;
            popular.extend(hosts.iter().filter_map(|name| Example::new(name.trim_matches('.'), LEGIT, list)));
        }
        let mut shared = Vec::new();
        for (list, category) in [
            ("dynamic-dns", Category::DynamicDns),
            ("link-pages", Category::Pages),
            ("shared-hosts", Category::Pages),
            ("shorteners", Category::Shortener),
        ] {
            shared.extend(names(list)?.into_iter().map(|name| {
                let by_subdomain = category == Category::Pages && name.starts_with('.');
                (
                    name.trim_matches('.').to_lowercase(),
                    if by_subdomain { Category::Subdomains } else { category },
                )
            }));
        }
        Ok(Self { popular, shared })
    }

    pub fn catalogue<'a>(&'a self, training: &'a [Example]) -> Catalogue<'a> {
        let mut catalogue =
            Catalogue(self.shared.iter().map(|(name, category)| (&**name, *category)).collect());
        catalogue.add(CURATED);
        let popular_hosts: HashSet<_> = self.popular.iter().map(|host| host.address.name()).collect();
        let mut phishing_hosts = HashMap::<_, HashSet<_>>::default();
        for example in training.iter().filter(|example| example.is_phishing()) {
            phishing_hosts.entry(example.site()).or_default().insert(example.address.name());
        }

        for host in self.popular.iter().filter(|host| !STAND_INS.contains(&host.site())) {
            let site = host.address.name_site();
            let is_stranger =
                |name: &&&str| !popular_hosts.contains(*name) && !catalogue.0.contains_key(*name);
            let category =
                match phishing_hosts.get(site).map(|hosts| hosts.iter().filter(is_stranger).count()) {
                    _ if matches!(catalogue.entry(site, site), Some((_, Category::Vetted))) => continue,
                    _ if host::private_suffix(site) == Some(site) => Category::Subdomains,
                    _ if host::ip(site).is_some() || host::reverse_labels(site).is_some() => continue,
                    _ if psl::domain_str(site).is_none() => Category::KnownHost,
                    // `com.be` ranks high for the names under it, though it is no public suffix.
                    _ if site.strip_prefix("com.").is_some_and(|country| country.len() == 2) => {
                        Category::Subdomains
                    }
                    Some(TENANTS..) => Category::Subdomains,
                    // A popular tenant may be a bucket or a proxy that serves anyone's files.
                    _ if host::private_suffix(site).is_some() => Category::Abused,
                    Some(_) => Category::Abused,
                    None if host.source.starts_with("popular-sites") => Category::Popular,
                    None => Category::WellKnown,
                };
            catalogue.0.entry(site).or_insert(category);
        }

        let known_host = |host: &'a Example| {
            let (name, site) = (host.address.name(), host.site());
            let is_clean = phishing_hosts.get(site).is_none_or(|hosts| !hosts.contains(name));
            match catalogue.entry(name, site).filter(|&(domain, _)| is_clean && domain != name)? {
                (_, Category::Abused) if host::private_suffix(name).is_none() => {
                    Some((name, Category::KnownHost))
                }
                (_, Category::Abused | Category::Pages | Category::Subdomains) => {
                    Some((name, Category::BareHost))
                }
                _ => None,
            }
        };
        let known_hosts: Vec<_> = self.popular.iter().filter_map(known_host).collect();
        catalogue.0.extend(known_hosts);
        catalogue
    }
}
