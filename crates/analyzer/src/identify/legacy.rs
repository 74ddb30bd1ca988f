//! The index by spelling that the readers of prose and records still use.

use foldhash::{HashMap, HashMapExt};

use crate::identify::asset::filled;
use crate::identify::names::{Cpe, Form, Product, Purl};
use crate::matching::exposure::Installed;
use crate::{Asset, Inventory};

/// Assets, ready to be looked for. Looking costs the same however many there are.
#[derive(Debug, Default)]
pub(super) struct Legacy {
    /// Each product, with the indices of its assets.
    products: Vec<(Product, Vec<usize>)>,
    by_name: HashMap<String, Vec<(usize, Form)>>,
    /// The length of the longest name that starts with each eight bytes.
    longest: HashMap<[u8; 8], usize>,
}

impl Legacy {
    /// Indexes assets, which keep their order.
    fn new(assets: &[Asset]) -> Self {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut places = HashMap::with_capacity(assets.len());
        for (index, asset) in assets.iter().enumerate() {
            let unversioned_purl = asset.purl.as_deref().map(|purl| {
                purl.rsplit_once('@').filter(|(_, rest)| !rest.contains('/')).map_or(purl, |(name, _)| name)
            });
            let unversioned_cpe = asset.cpe.as_deref().map(|cpe| {
                let fields = if cpe.starts_with("cpe:/") { 4 } else { 5 };
                cpe.match_indices(':').nth(fields - 1).map_or(cpe, |(end, _)| &cpe[..end])
            });
            let identity = (&asset.product, &asset.vendor, unversioned_cpe, unversioned_purl);
            match *places.entry(identity).or_insert(groups.len()) {
                place if place == groups.len() => groups.push(vec![index]),
                place => groups[place].push(index),
            }
        }
        let mut products: Vec<_> =
            groups.into_iter().map(|group| (product_of(&assets[group[0]]), group)).collect();
        let mut by_name: HashMap<String, Vec<(usize, Form)>> = HashMap::with_capacity(products.len() * 2);
        let mut longest: HashMap<[u8; 8], usize> = HashMap::with_capacity(products.len());
        for (place, (product, _)) in products.iter_mut().enumerate() {
            for (name, form) in std::mem::take(&mut product.names) {
                if let Some(&start) = name.as_bytes().first_chunk::<8>() {
                    let length = longest.entry(start).or_insert(0);
                    *length = name.len().max(*length);
                }
                by_name.entry(name).or_default().push((place, form));
            }
        }
        Self { products, by_name, longest }
    }
}

impl Inventory {
    fn legacy(&self) -> &Legacy {
        self.legacy.get_or_init(|| Legacy::new(self.assets()))
    }

    /// False only if no name starts with this key.
    pub(crate) fn may_have_name_starting(&self, key: &str) -> bool {
        let start = key.as_bytes().first_chunk::<8>();
        start
            .is_none_or(|start| self.legacy().longest.get(start).is_some_and(|&longest| key.len() <= longest))
    }

    /// The products that go by a key.
    pub(crate) fn named(&self, key: &str) -> &[(usize, Form)] {
        self.legacy().by_name.get(key).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn product(&self, place: usize) -> &Product {
        &self.legacy().products[place].0
    }

    /// The answer for each asset of a product, by the asset's index. A fleet has many assets and few versions,
    /// so `answer` is asked once for all that are alike.
    pub(crate) fn answers<T: Clone>(
        &self,
        place: usize,
        answer: impl Fn(&Installed<'_>) -> T,
    ) -> impl Iterator<Item = (usize, T)> {
        let mut known = HashMap::new();
        self.legacy().products[place].1.iter().map(move |&index| {
            let asset = &self.assets()[index];
            let build = (&asset.version, asset.version_was_number, &asset.purl, &asset.cpe, &asset.platform);
            (index, known.entry(build).or_insert_with(|| answer(&Installed::of(asset))).clone())
        })
    }
}

fn product_of(asset: &Asset) -> Product {
    let cpe = asset.cpe.as_deref().and_then(Cpe::parse);
    let purl = asset.purl.as_deref().and_then(Purl::parse);
    let package = purl.as_ref().map(Purl::full_name);
    // An SBOM gives `core` as the name of `@angular/core`, which alone names nothing.
    let own = Some(asset.product.as_str()).filter(|&own| purl.as_ref().is_none_or(|purl| purl.name != own));
    let unversioned = own.and(asset.name_and_version()).map(|(name, _)| name);
    let names = [own, unversioned, package.as_deref(), cpe.as_ref().map(|cpe| cpe.product.as_str())];
    let vendors =
        [asset.vendor.as_deref().and_then(filled), cpe.as_ref().and_then(|cpe| cpe.vendor.as_deref())];
    Product::new(
        &names.into_iter().flatten().collect::<Vec<_>>(),
        &vendors.into_iter().flatten().collect::<Vec<_>>(),
        purl.as_ref().map(|purl| purl.ecosystem.as_str()),
    )
}

impl Asset {
    pub(crate) fn name_and_version(&self) -> Option<(&str, &str)> {
        let (name, version) = self.product.split(" (").next()?.trim_end().rsplit_once(' ')?;
        let is_version = super::names::spelling::starts_numeric(version) && version.contains('.');
        let name =
            name.trim_end_matches([' ', '-']).trim_end_matches(" version").trim_end_matches(" release");
        (is_version && !name.ends_with("Windows")).then_some((name, version))
    }
}
