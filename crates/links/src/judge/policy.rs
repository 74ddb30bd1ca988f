//! The user's own word on sites and links.

use foldhash::HashMap;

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
    pub(super) const FILES: [(Self, &str); 4] = [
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
    /// Canonical URLs, which cover what lies under their path.
    folders: HashMap<String, List>,
    /// Canonical URLs, which cover nothing else.
    links: HashMap<String, List>,
    longest_folder: usize,
}

/// Reads an entry as lists in the wild spell it: `*.example.org`, `0.0.0.0 example.org`, `example[.]org # why`.
pub(super) fn read_entry(entry: &str) -> Result<Address, Invalid> {
    let entry = entry.split(" #").next().unwrap_or_default().trim();
    let hosts_line = entry.split_once([' ', '\t']).filter(|(first, _)| host::ip(first).is_some());
    let entry = hosts_line.map_or(entry, |(_, name)| name.trim()).trim_start_matches(['*', '.']);
    let address = Address::read(entry)?;
    let is_network =
        host::ip(address.host()).is_some() && address.tail().trim_start_matches('/').parse::<u8>().is_ok();
    if is_network && !entry.contains("://") { Err(Invalid::Network) } else { Ok(address) }
}

impl Policy {
    pub fn add(&mut self, list: List, entry: &Address) {
        let (entries, key) = match entry.tail().is_empty() || list <= List::Own {
            true => (&mut self.domains, entry.name().to_owned()),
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
            if let Some(&list) = self.links.get(&link).or(self.folders.get(&link)) {
                return Some((list, true));
            }
            let head = &link[..link.floor_char_boundary(self.longest_folder + 1)];
            if let Some(&list) =
                head.rmatch_indices(['/', '?', '&', '#']).find_map(|(end, _)| self.folders.get(&head[..end]))
            {
                return Some((list, false));
            }
        }
        host::domains(address.name()).find_map(|domain| Some((*self.domains.get(domain)?, false)))
    }
}
