//! Well-known products, each with all the names that it goes by.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::spelling::key;
use super::table;
use super::vendor::{Vendors, vendor_key};

/// A well-known product. `data/products.txt` explains the fields.
#[derive(Debug, Default)]
pub(crate) struct Family {
    pub id: &'static str,
    pub vendors: Vec<String>,
    pub is_firmware: bool,
    pub has_named_parts: bool,
    /// Whether its vendor's devices of an unknown model may run it.
    is_default: bool,
    /// Whether its parent contains it, and is not merely the wider name of which it is one kind.
    is_part: bool,
    parent: Option<&'static str>,
    ecosystems: Vec<&'static str>,
    packages: Vec<&'static str>,
}

/// One name of a well-known product.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Alias {
    pub family: &'static Family,
    /// The name as its maker writes it, which alone tells "iOS" from "IOS".
    pub spelling: &'static str,
    /// The release line or the edition that the name implies.
    pub implies: &'static str,
}

#[derive(Default)]
struct Families {
    by_id: HashMap<&'static str, &'static Family>,
    by_name: HashMap<String, Vec<Alias>>,
    /// By the start of a model's name, which a digit follows.
    by_model: HashMap<String, Vec<Alias>>,
    by_package: HashMap<&'static str, &'static Family>,
    sorted_names: Vec<String>,
    /// The names of each product, without its models, in the order of the tables.
    names: Vec<Vec<Alias>>,
}

static FAMILIES: LazyLock<Families> = LazyLock::new(|| {
    let mut families = Families::default();
    let derived = table::unpack(include_bytes!("../../../data/more-products.txt.zst"));
    for row in table::rows(include_str!("../../../data/products.txt")).chain(table::rows(derived)) {
        families.add(row);
    }
    families.sorted_names = families.by_name.keys().cloned().collect();
    families.sorted_names.sort_unstable();
    families
});

impl Families {
    fn add(&mut self, [id, names, options]: [&'static str; 3]) {
        let (vendor, product) = id.split_once(':').expect("an id is vendor:product");
        let mut family = Family { id, vendors: vec![vendor_key(vendor)], ..Family::default() };
        for option in options.split_whitespace() {
            match option.split_once('=').unwrap_or((option, "")) {
                ("firmware", _) => family.is_firmware = true,
                ("default", _) => family.is_default = true,
                ("parts", _) => family.has_named_parts = true,
                ("in", parent) => (family.parent, family.is_part) = (Some(parent), true),
                ("is", parent) => family.parent = Some(parent),
                ("by", vendors) => family.vendors.extend(vendors.split(',').map(str::to_owned)),
                ("ships", ecosystems) => family.ecosystems.extend(ecosystems.split(',')),
                ("package", names) => family.packages.extend(names.split(',')),
                _ => panic!("{id} has the unknown option `{option}`"),
            }
        }
        let family: &Family = Box::leak(Box::new(family));
        self.by_id.insert(id, family);
        self.by_package.extend(family.packages.iter().map(|&package| (package, family)));
        let with_vendor = |vendor: &str, name: &str| format!("{vendor}{}", key(name));
        let mut add = |is_model: bool, key: String, alias: Alias| {
            let aliases =
                if is_model { &mut self.by_model } else { &mut self.by_name }.entry(key).or_default();
            if !aliases.iter().any(|other| other.family.id == id) {
                aliases.push(alias);
            }
        };
        let mut own_names = Vec::new();
        for name in names.split(", ").filter(|name| !name.is_empty()) {
            let (spelling, implies) = name.split_once('=').unwrap_or((name, ""));
            let (alias, is_model) = (Alias { family, spelling, implies }, spelling.ends_with('*'));
            if !spelling.starts_with('~') {
                add(is_model, key(spelling), alias);
            }
            for vendor in &family.vendors {
                add(is_model, with_vendor(vendor, spelling), alias);
            }
            own_names.extend((!is_model).then_some(alias));
        }
        let by_id = Alias { family, spelling: product, implies: "" };
        add(false, with_vendor(&family.vendors[0], product), by_id);
        own_names.push(by_id);
        self.names.push(own_names);
    }
}

impl Family {
    /// Whether a package of this name in that ecosystem is this product, and not a client or a namesake.
    pub fn ships_in(&self, ecosystem: &str) -> bool {
        self.ecosystems.iter().any(|&ours| ours == "*" || ours == ecosystem)
    }

    /// The names of the packages that hold it in one ecosystem.
    pub fn packages(&self, ecosystem: &str) -> impl Iterator<Item = &'static str> {
        self.packages.iter().filter_map(move |package| package.strip_prefix(ecosystem)?.strip_prefix('/'))
    }

    /// The products of which this is a part or a kind, the nearest first.
    pub fn parents(&self) -> impl Iterator<Item = &'static Self> + use<> {
        std::iter::successors(self.parent.and_then(by_id), |parent| parent.parent.and_then(by_id))
    }

    /// The products that contain it, the nearest first.
    pub fn wholes(&self) -> impl Iterator<Item = &'static Self> + use<> {
        let whole = |part: &Self| part.parent.filter(|_| part.is_part).and_then(by_id);
        std::iter::successors(whole(self), move |part| whole(part))
    }

    pub fn is_made_by(&self, vendors: &Vendors) -> bool {
        self.vendors.iter().any(|vendor| vendors.is(vendor))
    }
}

pub(crate) fn by_id(id: &str) -> Option<&'static Family> {
    FAMILIES.by_id.get(id).copied()
}

pub(crate) fn named(key: &str) -> &'static [Alias] {
    FAMILIES.by_name.get(key).map_or(&[], Vec::as_slice)
}

/// The names of one vendor's products.
pub(crate) fn made_by(vendors: &Vendors) -> impl Iterator<Item = &'static Alias> {
    FAMILIES.names.iter().filter(|names| names[0].family.is_made_by(vendors)).flatten()
}

/// The systems that a vendor's device may run, where its model is not known.
pub(crate) fn default_systems(vendors: &Vendors) -> Vec<&'static Family> {
    let all = FAMILIES.names.iter().map(|names| names[0].family);
    all.filter(|family| family.is_default && family.is_made_by(vendors)).collect()
}

/// The products that run on the model with which a key starts: Junos for `srx345`.
pub(crate) fn of_model(key: &str) -> &'static [Alias] {
    let digits = key.char_indices().take(40).filter(|(_, c)| c.is_ascii_digit());
    digits.filter_map(|(at, _)| FAMILIES.by_model.get(&key[..at])).last().map_or(&[], Vec::as_slice)
}

/// The product that a package is, such as `npm/next`.
pub(crate) fn of_package(package: &str) -> Option<&'static Family> {
    FAMILIES.by_package.get(package).copied()
}

/// The keys of all names, from the first that is not before this one.
pub(crate) fn names_from(key: &str) -> &'static [String] {
    let names = &FAMILIES.sorted_names;
    &names[names.partition_point(|name| name.as_str() < key)..]
}
