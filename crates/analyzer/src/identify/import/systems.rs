//! The operating systems that a table gives beside each machine's software. They have flaws of their own.

use foldhash::{HashMap, HashSet};

use crate::identify::distribution::Build;
use crate::identify::names::spelling::{key, starts_numeric};
use crate::{Asset, identify};

/// One asset for each machine's system, from the first row that names the machine.
#[derive(Default)]
pub(super) struct Systems {
    assets: Vec<Asset>,
    hosts: HashSet<String>,
    /// Whether each name and version is one that records can be held against.
    is_tracked: HashMap<(String, String), bool>,
}

impl Systems {
    /// Notes that the machines of the row `software` run this system.
    pub fn note(&mut self, software: &Asset, name: &str, version: &str) {
        let hosts: Vec<String> =
            software.hosts.iter().filter(|host| self.hosts.insert((*host).clone())).cloned().collect();
        if hosts.is_empty() {
            return;
        }
        let system = Asset::new(name, version);
        let is_tracked = self.is_tracked.entry((name.to_owned(), version.to_owned()));
        if *is_tracked.or_insert_with(|| has_own_records(name, version) && identify(&system).is_recognised())
        {
            let &Asset { criticality, internet_facing, .. } = software;
            self.assets.push(Asset {
                hosts,
                owner: software.owner.clone(),
                criticality,
                internet_facing,
                ..system
            });
        }
    }

    /// The systems that are not rows of the table already.
    pub fn beside(self, rows: &[Asset]) -> Vec<Asset> {
        let versions: HashSet<_> = self.assets.iter().map(|system| system.version.clone()).collect();
        let alike = rows.iter().filter(|row| versions.contains(&row.version));
        let listed: HashSet<_> =
            alike.flat_map(|row| row.hosts.iter().map(move |host| (host, row.version.as_ref()))).collect();
        let mut systems = self.assets;
        for Asset { hosts, version, .. } in &mut systems {
            hosts.retain(|host| !listed.contains(&(host, version.as_ref())));
        }
        systems.retain(|system| !system.hosts.is_empty());
        systems
    }
}

/// The flaws of Linux are filed under packages, and those of Windows need its build.
fn has_own_records(name: &str, version: &str) -> bool {
    let is_linux = key(name).contains("linux") || Build::of_release(&format!("{name} {version}")).is_some();
    let least_parts = if key(name).contains("windows") { 3 } else { 2 };
    !is_linux && starts_numeric(version) && version.split('.').count() >= least_parts
}
