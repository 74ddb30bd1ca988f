//! The product that an inventory's row names.

use super::asset::filled;
use super::distribution::Build;
use super::names::package::{self, Registry};
use super::names::product::{Kind, Product, Side, Term};
use super::names::qualifier::Qualifiers;
use super::names::spelling::{key, words};
use super::names::vendor::vendor_key;
use super::names::{Cpe, Likeness, Purl, catalogue, family};
use super::title::Title;
use crate::Asset;

impl Product {
    pub(super) fn add_row(
        &mut self,
        asset: &Asset,
        title: &Title,
        purl: Option<&Purl>,
        build: Option<&Build>,
    ) {
        let vendor = asset.vendor.as_deref().and_then(filled);
        let source = asset.source_package.as_deref().or(purl.and_then(|purl| purl.source.as_deref()));
        let is_package_name = !title.name.contains(' ');
        let library = || library_name(&asset.product, &title.name, vendor);
        match (purl, build) {
            (Some(purl), None) => self.add_package(&purl.ecosystem, &purl.full_name(), Side::Asset),
            (Some(purl), Some(build)) => self.add_binary(build.ecosystem, &purl.name, source),
            (None, Some(build)) if is_package_name => {
                self.add_binary(build.ecosystem, &title.name.to_lowercase(), source)
            }
            (None, None) if let Some((ecosystem, name)) = library() => {
                self.add_package(ecosystem, &name, Side::Asset)
            }
            (None, _) => {}
        }
        // The source's records cannot be compared with a version in another numbering.
        let binary = purl.map_or(&title.name, |purl| &purl.name);
        let has_source_version =
            asset.source_version.is_some() || purl.is_some_and(|purl| purl.source_version.is_some());
        if self.ecosystem.as_deref() == Some("deb")
            && !has_source_version
            && package::has_own_numbering(binary)
        {
            let of_source = self
                .terms
                .iter_mut()
                .filter(|term| term.kind == Kind::Package && term.key != format!("deb/{binary}"));
            of_source.for_each(|term| term.fit = Likeness::Related);
        }
        // A packager is not the maker, but the maker of a program that merely has a package's version is.
        let is_library = self.ecosystem.as_deref().map(Registry::of) == Some(Registry::Language);
        let has_own_name = match purl {
            Some(purl) => {
                !is_library && ![key(&purl.name), key(&purl.full_name())].contains(&key(&title.name))
            }
            None => !is_library && (self.ecosystem.is_none() || vendor.is_some() && !self.is_well_known()),
        };
        if has_own_name {
            vendor.into_iter().for_each(|vendor| self.vendors.add_name(vendor));
            self.add_title(title);
        }
        if let Some(cpe) = asset.cpe.as_deref().and_then(Cpe::parse).filter(|_| purl.is_none()) {
            self.add_cpe_name(cpe.vendor.as_deref().unwrap_or_default(), &cpe.product);
        }
        // A package's name in a table that does not say so: "libssl3".
        if self.ids.is_empty() && is_package_name && !title.name.contains(char::is_uppercase) {
            let source = source.or_else(|| package::debian_source(&title.name));
            source
                .into_iter()
                .filter(|source| *source != title.name)
                .for_each(|source| self.add_name(source, Side::Asset));
        }
        if has_own_name && asset.cpe.is_none() && build.is_none() {
            self.add_guesses(&title.name);
        }
        // A distribution's records name a product by the package that holds it: "Apache httpd" is `apache2`.
        if let Some(build) = build.filter(|_| self.ecosystem.is_none()) {
            let names = self
                .ids
                .iter()
                .filter_map(|id| family::by_id(id))
                .flat_map(|family| family.packages(build.ecosystem));
            for name in names.collect::<Vec<_>>() {
                self.add_package(build.ecosystem, name, Side::Asset);
            }
        }
    }

    fn add_title(&mut self, title: &Title) {
        let tail = Qualifiers::of(&words(&title.tail));
        self.add_name(&format!("{} {}", title.name, title.tail), Side::Asset);
        // An installer lists a product's parts and builds after its version: "Python 3.12.1 Core Interpreter".
        if (tail.has_other_words || tail.model.is_some()) && !tail.is_add_on && !tail.has_side_role() {
            self.add_name(&title.name, Side::Asset);
        }
    }

    /// A distribution files a flaw under the source package, and some also under each binary one.
    fn add_binary(&mut self, ecosystem: &str, binary: &str, source: Option<&str>) {
        let source = source.map(str::to_owned).or_else(|| package::source_of(ecosystem, binary));
        self.add_package(ecosystem, source.as_deref().unwrap_or(binary), Side::Asset);
        if let Some(source) = &source {
            self.add_term(Term::new(format!("{ecosystem}/{binary}"), Kind::Package, Likeness::Same));
            // `postgresql` is built from `postgresql-common`, and still stands for PostgreSQL.
            if !self.is_well_known() && !family::named(&key(binary)).is_empty() {
                self.add_package(ecosystem, binary, Side::Asset);
            }
            // Debian's signed kernels are built from `linux`, whatever their own source is called.
            let behind = package::source_of(ecosystem, source).filter(|_| source.starts_with("linux-"));
            behind.into_iter().for_each(|name| self.add_package(ecosystem, &name, Side::Asset));
        }
    }

    pub(super) fn add_correction(&mut self, name: &str, title: &Title) {
        if name.eq_ignore_ascii_case("none") {
            return self.add_term(Term::new(key(&title.name), Kind::Spelling, Likeness::Same));
        }
        match (family::by_id(name), Purl::parse(name), name.split_once(':')) {
            (Some(family), ..) => {
                self.add_family(family, Likeness::Same, &Qualifiers::default(), Side::Asset)
            }
            (_, Some(purl), _) => self.add_package(&purl.ecosystem, &purl.full_name(), Side::Asset),
            _ if let Some(cpe) = Cpe::parse(name) => {
                self.add_cpe_name(cpe.vendor.as_deref().unwrap_or_default(), &cpe.product)
            }
            (.., Some((vendor, product))) => self.add_cpe_name(vendor, product),
            _ => self.add_name(name, Side::Asset),
        }
    }

    fn add_cpe_name(&mut self, vendor: &str, product: &str) {
        self.vendors.add_name(vendor);
        self.add_name(product, Side::Asset);
    }

    /// A service is concerned by what happens to its provider, and a supplier's row names nothing else.
    pub(super) fn add_vendor_terms(&mut self, name: &str) {
        if !self.is_service || self.ecosystem.is_some() {
            return;
        }
        let own = vendor_key(name);
        if self.ids.is_empty() && catalogue::is_vendor(&own) && !catalogue::is_everyday(&own) {
            self.add_id(format!("{own}:*"));
        }
        let keys: Vec<String> = self.vendors.keys().take(1).map(str::to_owned).chain([own]).collect();
        for key in keys {
            self.add_term(Term::new(key, Kind::Derived, Likeness::Likely));
        }
    }
}

fn registry_named(name: &str) -> Option<&'static str> {
    Some(match key(name).as_str() {
        "npm" | "npmjs" => "npm",
        "pypi" => "pypi",
        "nuget" => "nuget",
        "rubygems" => "gem",
        "cratesio" => "cargo",
        "packagist" => "composer",
        _ => return None,
    })
}

/// The ecosystem and name of a row that is plainly a library: `@scope/name`, `group:artifact`, or a known jar.
fn library_name(product: &str, name: &str, vendor: Option<&str>) -> Option<(&'static str, String)> {
    let is_group = |text: &str| {
        let is_domain = text
            .split_once('.')
            .is_some_and(|(first, _)| ["org", "com", "io", "net", "ch", "de"].contains(&first));
        is_domain && !text.contains(' ')
    };
    match (name.split_once(':'), vendor) {
        _ if name.contains(' ') => None,
        // Some exports give the registry as the publisher.
        (_, Some(vendor))
            if let Some(registry) = registry_named(vendor).filter(|_| key(name) != key(vendor)) =>
        {
            Some((registry, name.to_owned()))
        }
        _ if name.starts_with('@') && name.contains('/') => Some(("npm", name.to_owned())),
        _ if name.starts_with("github.com/") || name.starts_with("golang.org/") => {
            Some(("golang", name.to_owned()))
        }
        (Some((group, _)), _) if is_group(group) => Some(("maven", name.to_owned())),
        (None, Some(group)) if is_group(group) => Some(("maven", format!("{group}:{name}"))),
        _ if product.ends_with(".jar") || name.contains('-') && package::debian_source(name).is_none() => {
            Some(("maven", format!("{}:{name}", package::maven_group(name)?)))
        }
        _ => None,
    }
}
