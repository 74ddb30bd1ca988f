//! The user's own word on sites and links.

use std::net::IpAddr;

use foldhash::HashMap;

use crate::wrappers::decode;
use crate::{Address, Invalid, host};

/// One of the user's lists. Where two entries are equally specific, the later kind wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum List {
    /// Judged by the model, as if no built-in list named it.
    Distrust,
    /// The user's own domains: benign, and their look-alikes are not.
    Own,
    /// Always `benign`.
    Allow,
    /// Always `phishing`.
    Block,
}

impl List {
    /// Each list, and the name of its file in a home folder.
    pub const FILES: [(Self, &str); 4] = [
        (Self::Distrust, "distrust.txt"),
        (Self::Own, "own-domains.txt"),
        (Self::Allow, "allow.txt"),
        (Self::Block, "block.txt"),
    ];
}

#[derive(Default)]
pub(super) struct Policy {
    /// Domains, which cover their subdomains.
    domains: HashMap<String, List>,
    /// Names that were listed with `www.`, which cover no subdomain: those may be strangers'.
    hosts: HashMap<String, List>,
    /// Canonical URLs, which cover what lies under their path. Blocked ones are [`folded`].
    folders: HashMap<String, List>,
    /// Canonical URLs, which cover nothing else.
    links: HashMap<String, List>,
    longest_folder: usize,
}

/// Reads a line as lists in the wild spell it: `*.example.org/*`, `0.0.0.0 example.org`, `example[.]org # why`.
pub(super) fn read_entries(line: &str) -> Result<Vec<Address>, Invalid> {
    // After a path, a `#` with no space before it starts a fragment.
    let ends_entry =
        |front: &&str| front.ends_with(char::is_whitespace) || !front.replace("//", "").contains('/');
    let line = line.match_indices('#').map(|(at, _)| &line[..at]).find(ends_entry).unwrap_or(line).trim();
    let is_ip = |word: &str| word.split('%').next().is_some_and(|address| address.parse::<IpAddr>().is_ok());
    match line.split_once([' ', '\t']).filter(|(first, _)| is_ip(first)) {
        Some((_, names)) => {
            names.split_whitespace().filter(|name| !is_stock_name(name)).map(read_entry).collect()
        }
        None => Ok(vec![read_entry(line)?]),
    }
}

/// A name that hosts files come with, and that nobody means to list.
fn is_stock_name(name: &str) -> bool {
    let first = name.split('.').next().unwrap_or_default();
    matches!(name, "local" | "broadcasthost" | "0.0.0.0")
        || !host::has_public_ending(name) && (first.starts_with("localhost") || first.starts_with("ip6-"))
}

fn read_entry(entry: &str) -> Result<Address, Invalid> {
    let entry = entry.trim_start_matches(['*', '.']);
    let entry = entry.strip_suffix("/*").unwrap_or(entry);
    let address = Address::read(entry)?;
    let is_network =
        host::ip(address.host()).is_some() && address.tail().trim_start_matches('/').parse::<u8>().is_ok();
    if is_network && !entry.contains("://") { Err(Invalid::Network) } else { Ok(address) }
}

/// Many servers ignore letter case and percent-encoding, so a block must too. An allowance stays exact.
fn folded(link: &str) -> String {
    decode(link).to_lowercase()
}

impl Policy {
    pub fn add(&mut self, list: List, entry: &Address) {
        let (entries, key) = match entry.tail().is_empty() || list <= List::Own {
            true if list > List::Own && entry.name() != entry.host() => {
                (&mut self.hosts, entry.name().to_owned())
            }
            true => (&mut self.domains, entry.name().to_owned()),
            false if list == List::Block => (&mut self.folders, folded(&entry.canonical())),
            false => (&mut self.folders, entry.canonical()),
        };
        self.longest_folder = self.longest_folder.max(key.len());
        entries.entry(key).and_modify(|old| *old = list.max(*old)).or_insert(list);
    }

    pub fn mark(&mut self, list: List, link: &Address) {
        self.links.insert(link.canonical(), list);
    }

    /// The list of the most specific entry that covers `address`, and whether it names this very link.
    pub fn find(&self, address: &Address) -> Option<(List, bool)> {
        if !self.links.is_empty() || !self.folders.is_empty() {
            let link = address.canonical();
            if let Some(&list) = self.links.get(&link) {
                return Some((list, true));
            }
            let blocked = self.folder(&folded(&link)).filter(|&(_, list, _)| list == List::Block);
            if let Some((_, list, is_whole)) = self.folder(&link).max(blocked) {
                return Some((list, is_whole));
            }
        }
        let name = address.name();
        let exact =
            self.hosts.get(name).map(|list| self.domains.get(name).map_or(list, |other| list.max(other)));
        exact
            .or_else(|| host::domains(name).find_map(|domain| self.domains.get(domain)))
            .map(|&list| (list, false))
    }

    pub fn blocks_host(&self, name: &str) -> bool {
        self.domains.get(name) == Some(&List::Block)
    }

    /// The longest folder that covers `link`: its length, its list, and whether it is the whole link.
    fn folder(&self, link: &str) -> Option<(usize, List, bool)> {
        let head = &link[..link.floor_char_boundary(self.longest_folder + 1)];
        let mut ends =
            [link.len()].into_iter().chain(head.rmatch_indices(['/', '?', '&', '#']).map(|(end, _)| end));
        ends.find_map(|end| Some((end, *self.folders.get(&link[..end])?, end == link.len())))
    }
}
