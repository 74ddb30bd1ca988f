//! Hosts and links that reports name as indicators.

use foldhash::HashMap;

use crate::catalogue::{BUILT_IN, Reputation};
use crate::{Address, Judgement, host};

#[derive(Clone, Default)]
pub(super) struct Indicators {
    /// The first report that names each host, or each canonical URL.
    hosts: HashMap<String, String>,
    links: HashMap<String, String>,
}

impl Indicators {
    /// A page on a host that many use says nothing about that host's other pages.
    pub fn add(&mut self, indicator: &Address, report: &str) {
        let (entries, key) = match BUILT_IN.reputation(indicator) {
            Reputation::Unlisted | Reputation::Tenant(_) => (&mut self.hosts, indicator.name().to_owned()),
            _ if indicator.tail().is_empty() && indicator.name() == indicator.site() => return,
            Reputation::WellKnown(_) if indicator.tail().is_empty() => return,
            _ => (&mut self.links, indicator.canonical()),
        };
        entries.entry(key).or_insert_with(|| report.to_owned());
    }

    pub fn has_host(&self, name: &str) -> bool {
        self.hosts.contains_key(name)
    }

    pub fn find(&self, link: &Judgement) -> Option<&String> {
        let (name, site) = (link.host.as_deref()?, link.site.as_deref()?);
        let mut domains = host::domains(name).take_while(|domain| domain.len() >= site.len());
        let by_link = || {
            self.links.get(
                &Address::read(link.url.as_deref().filter(|_| !self.links.is_empty())?).ok()?.canonical(),
            )
        };
        domains.find_map(|domain| self.hosts.get(domain)).or_else(by_link)
    }
}
