//! Which row of a new inventory continues which asset of the old one, so that it keeps its id and its decisions.

use std::collections::VecDeque;
use std::hash::Hash;

use analyzer::{Asset, Identity};
use foldhash::HashMap;

use crate::text::owner_key;

/// How many old rows of one key a new row is tried against, so that pairing stays linear.
const MOST_TRIED: usize = 16;

/// An asset, with what tells its product from others however its version is spelt.
pub(super) struct Candidate<'a> {
    asset: &'a Asset,
    product: String,
}

impl<'a> Candidate<'a> {
    pub fn new(asset: &'a Asset, identity: &Identity) -> Self {
        let spelling =
            || format!("{}\n{}", asset.vendor.as_deref().unwrap_or_default(), identity.name).to_lowercase();
        Self { asset, product: identity.matched.first().cloned().unwrap_or_else(spelling) }
    }
}

/// For each new row, the index of the old asset that it continues. The surest likeness is tried first.
pub(super) fn pair(old: &[Candidate], new: &[Candidate]) -> Vec<Option<usize>> {
    let mut pairs = Pairs { old, new, of_new: vec![None; new.len()], is_taken: vec![false; old.len()] };
    pairs.by(|it| vec![it.asset]);
    pairs.by(|it| vec![without_hosts(it.asset)]);
    pairs.by(|it| it.asset.hosts.iter().map(|host| (&it.asset.product, &it.asset.version, host)).collect());
    pairs.by(|it| vec![(&it.asset.product, &it.asset.version, &it.asset.platform, &it.asset.owner)]);
    pairs.by(|it| it.asset.hosts.iter().map(|host| (&it.product, host)).collect());
    pairs.by(|it| vec![(&it.asset.product, &it.asset.version)]);
    pairs.by(|it| vec![(&it.product, &it.asset.owner, &it.asset.platform)]);
    pairs.the_only_ones();
    pairs.of_new
}

/// One team's decisions on its machines must not pass to another team's machines.
fn is_another_installation(old: &Asset, new: &Asset) -> bool {
    let owners = old.owner.as_ref().zip(new.owner.as_ref());
    owners.is_some_and(|(old, new)| owner_key(old) != owner_key(new))
        && !old.hosts.is_empty()
        && !new.hosts.is_empty()
        && !old.hosts.iter().any(|host| new.hosts.binary_search(host).is_ok())
}

/// What rows must share to be one asset on several machines.
pub(super) fn without_hosts(asset: &Asset) -> Asset {
    let Asset {
        product,
        vendor,
        version,
        cpe,
        purl,
        platform,
        owner,
        source_package,
        source_version,
        match_as,
        ..
    } = asset;
    Asset {
        product: product.clone(),
        vendor: vendor.clone(),
        version: version.clone(),
        cpe: cpe.clone(),
        purl: purl.clone(),
        platform: platform.clone(),
        owner: owner.clone(),
        source_package: source_package.clone(),
        source_version: source_version.clone(),
        match_as: match_as.clone(),
        hosts: Vec::new(),
        count: None,
        ..*asset
    }
}

struct Pairs<'a> {
    old: &'a [Candidate<'a>],
    new: &'a [Candidate<'a>],
    of_new: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Pairs<'a> {
    /// Pairs, in their order, the rows that are still free and share a key.
    fn by<K: Eq + Hash>(&mut self, keys: impl Fn(&'a Candidate<'a>) -> Vec<K>) {
        let mut free: HashMap<K, VecDeque<usize>> = HashMap::default();
        for (at, candidate) in self.old.iter().enumerate().filter(|(at, _)| !self.is_taken[*at]) {
            keys(candidate).into_iter().for_each(|key| free.entry(key).or_default().push_back(at));
        }
        for (candidate, pair) in self.new.iter().zip(&mut self.of_new).filter(|(_, pair)| pair.is_none()) {
            *pair = keys(candidate).iter().find_map(|key| {
                let queue = free.get_mut(key)?;
                while queue.pop_front_if(|at| self.is_taken[*at]).is_some() {}
                let fits = |&at: &usize| {
                    !self.is_taken[at] && !is_another_installation(self.old[at].asset, candidate.asset)
                };
                queue.remove(queue.iter().take(MOST_TRIED).position(fits)?)
            });
            if let Some(at) = *pair {
                self.is_taken[at] = true;
            }
        }
    }

    /// Where one row of a product has left and one has come, they are the same, whatever else has changed.
    fn the_only_ones(&mut self) {
        let mut free: HashMap<&String, (usize, usize)> = HashMap::default();
        for (candidate, _) in self.old.iter().zip(&self.is_taken).filter(|(_, is_taken)| !**is_taken) {
            free.entry(&candidate.product).or_default().0 += 1;
        }
        for (candidate, _) in self.new.iter().zip(&self.of_new).filter(|(_, pair)| pair.is_none()) {
            free.entry(&candidate.product).or_default().1 += 1;
        }
        self.by(|it| Vec::from_iter((free.get(&it.product) == Some(&(1, 1))).then_some(&it.product)));
    }
}
