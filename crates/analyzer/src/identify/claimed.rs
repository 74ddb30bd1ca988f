//! The product that a source names.

use super::asset::filled;
use super::names::package::Registry;
use super::names::product::{Product, Side, Term};
use super::names::qualifier::Qualifiers;
use super::names::spelling::words;
use crate::ProductName;

impl ProductName {
    /// The keys under which a claim about this product is stored.
    pub fn keys(&self) -> Vec<String> {
        Product::of_source(self).keys()
    }
}

impl Product {
    pub(crate) fn of_source(name: &ProductName) -> Self {
        let mut product = Self::default();
        let vendor = name.vendor.as_deref().and_then(filled);
        let names = || name.names.iter().filter_map(|name| filled(name));
        if let Some(ecosystem) = &name.ecosystem {
            names().for_each(|name| product.add_package(ecosystem, name, Side::Source));
        }
        if name.ecosystem.as_deref().is_none_or(|ecosystem| Registry::of(ecosystem) == Registry::Upstream) {
            vendor.into_iter().for_each(|vendor| product.vendors.add_name(vendor));
            // A plugin's name is not that of a well-known product, even where the words are the same.
            let is_plugin = name.host.as_deref().is_some_and(|host| {
                ["wordpress", "jenkins", "drupal", "joomla", "joomla!", "typo3"].contains(&host)
            });
            let add = |product: &mut Self, name: &str| match is_plugin {
                true => product.add_name(&format!("{name} plugin"), Side::Source),
                false => product.add_name(name, Side::Source),
            };
            names().for_each(|name| add(&mut product, name));
            for (vendor, cpe_name) in name.cpes.iter().filter_map(|cpe| cpe.split_once(':')) {
                product.vendors.add_name(vendor);
                let named = product.terms.len();
                add(&mut product, cpe_name);
                // `microsoft:office` beside "Office 2016" says less than the name, and must not widen it.
                let (own, added) = product.terms.split_at(named);
                let is_narrower = |term: &Term| !term.rest.line.is_empty() || !term.rest.platforms.is_empty();
                let says_less = |term: &Term| own.iter().any(|own| own.key == term.key && is_narrower(own));
                if added.iter().any(says_less) {
                    product.terms.truncate(named);
                }
            }
        }
        if let Some(vendor) = vendor.filter(|_| names().next().is_none()) {
            product.add_name(vendor, Side::Source);
        }
        let edition = Qualifiers::of(&words(name.edition.as_deref().unwrap_or_default()));
        for term in &mut product.terms {
            term.rest.branch = term.rest.branch.take().or(edition.branch.clone());
        }
        product
    }
}
