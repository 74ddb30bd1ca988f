//! Whether the product that a source names is an asset's.

use serde::{Deserialize, Serialize};

use super::catalogue;
use super::package::Registry;
use super::product::{Kind, Product, Term};
use super::qualifier::{Qualifiers, is_year};
use super::spelling::Ordinary;
use super::vendor::Vendors;

/// How surely a source's product is an asset's. The surest is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Likeness {
    /// It may be the product: a part of it, another edition, or a release that is no longer listed.
    /// This gives no more than `unknown`, and counts only where a document has no better match.
    Related,
    /// The name agrees, but the vendor or a qualifier does not. This can show a flaw, and never clears.
    Likely,
    /// It is the product.
    Same,
    /// It is the product, in the asset's own separately numbered edition, such as Firefox ESR.
    Exact,
}

use Likeness::{Exact, Likely, Related, Same};

/// A name that more vendors than this have says nothing without its vendor.
const MOST_NAMESAKES: usize = 3;

impl Product {
    /// How surely `source` is this asset's product. `None` if it is another.
    pub fn likeness(&self, source: &Self) -> Option<Likeness> {
        let pairs = self.terms.iter().flat_map(|ours| source.terms.iter().map(move |theirs| (ours, theirs)));
        let alike = pairs.filter(|(ours, theirs)| ours.key == theirs.key);
        alike.filter_map(|(ours, theirs)| self.by_term(ours, source, theirs)).max()
    }

    fn by_term(&self, ours: &Term, source: &Self, theirs: &Term) -> Option<Likeness> {
        let by_name = match (ours.kind, theirs.kind) {
            (Kind::Package, _) => return Some(ours.fit.min(theirs.fit)),
            // Two parts of one whole, or two names with the same initials.
            (Kind::Parent, Kind::Parent)
            | (Kind::Derived | Kind::Unbranded, Kind::Derived | Kind::Unbranded) => return None,
            (Kind::Unbranded, _) if !source.vendors.is_open() || theirs.rest.is_add_on => return None,
            (_, Kind::Unbranded) if !self.vendors.is_open() => return None,
            (Kind::Model, _) if !self.vendors.agrees_with(&source.vendors) => return None,
            (Kind::Spelling, Kind::Spelling) => self.by_vendor(ours, source, theirs)?,
            _ => Same,
        };
        let limit = by_name.min(ours.fit).min(theirs.fit).min(self.by_ecosystem(source)?);
        let limit =
            limit.min(by_shortening(ours, theirs)?).min(self.by_qualifiers(&ours.rest, &theirs.rest)?);
        let limit = limit.min(self.by_line(ours, theirs)?);
        let is_own_edition = ours.rest.branch.is_some() && ours.rest.branch == theirs.rest.branch;
        Some(if limit == Same && is_own_edition { Exact } else { limit })
    }

    /// The most that a name can show, where the package's own key has not settled it.
    fn by_ecosystem(&self, source: &Self) -> Option<Likeness> {
        match [self, source].map(|product| product.ecosystem.as_deref().map(Registry::of)) {
            // Within an ecosystem only its own rule counts, and two languages share no packages.
            [Some(Registry::Language), Some(Registry::Language)] => None,
            [Some(Registry::Distribution), _] if self.ecosystem == source.ecosystem => None,
            [Some(Registry::Language), Some(Registry::Distribution)] => None,
            [_, Some(Registry::Distribution)] | [Some(Registry::Distribution), Some(Registry::Language)] => {
                Some(Related)
            }
            _ => Some(Same),
        }
    }

    /// Whether two products of one spelling are one, which depends on how many others could have it.
    fn by_vendor(&self, ours: &Term, source: &Self, theirs: &Term) -> Option<Likeness> {
        match (self.vendors.is_open(), source.vendors.is_open()) {
            _ if self.vendors.agrees_with(&source.vendors) => Some(Same),
            (false, false) => self.despite_vendors(ours, source, theirs),
            _ => self.without_vendor(ours, source, theirs),
        }
    }

    fn despite_vendors(&self, ours: &Term, source: &Self, theirs: &Term) -> Option<Likeness> {
        let (key, ordinary) = (&ours.key, ours.ordinary.min(theirs.ordinary));
        // A name that holds one side's vendor is that vendor's, whoever publishes it: Corel's WinZip.
        let is_branded = |vendors: &Vendors| {
            let mut distinct =
                vendors.keys().filter(|vendor| vendor.len() > 3 && !catalogue::is_everyday(vendor));
            distinct.any(|vendor| key.starts_with(vendor))
        };
        let is_add_on = ours.rest.is_add_on || theirs.rest.is_add_on;
        if is_branded(&source.vendors) && !ours.rest.is_add_on
            || is_branded(&self.vendors) && !is_add_on && !source.vendors.is_large()
        {
            return Some(Same);
        }
        // A plugin is filed now under its author and now under their company.
        let are_small = !self.vendors.is_large() && !source.vendors.is_large();
        let is_distinct = ordinary == Ordinary::Rare && key.len() > 4 && !is_add_on
            || are_small && (key.len() > 15 || source.vendors.has(key));
        (is_distinct && catalogue::products(key).count() <= MOST_NAMESAKES).then_some(Likely)
    }

    fn without_vendor(&self, ours: &Term, source: &Self, theirs: &Term) -> Option<Likeness> {
        let named = [&self.vendors, &source.vendors].into_iter().find(|vendors| !vendors.is_open());
        let makers = catalogue::products(&ours.key);
        let namesakes = match named {
            Some(vendors) => makers.filter(|entry| !vendors.is(entry.vendor)).count(),
            None => makers.count().saturating_sub(1),
        };
        let is_own_name = named.is_some_and(|vendors| vendors.is(&ours.key));
        let is_package = self.ecosystem.is_some() != source.ecosystem.is_some();
        let [we_say_more, they_say_more] = [ours, theirs].map(|term| term.rest.names_more());
        match ours.ordinary.min(theirs.ordinary) {
            Ordinary::Rare => Some(Same),
            _ if is_own_name && !is_package => Some(Same),
            // A text rarely names the vendor, and its reader has already taken the words for a name.
            _ if source.vendors.is_open() && !is_package && !they_say_more && namesakes <= MOST_NAMESAKES => {
                Some(Same)
            }
            Ordinary::Phrase
                if named.is_some() && namesakes > 0 && !source.vendors.is_open() || is_package =>
            {
                Some(Likely)
            }
            Ordinary::Phrase => Some(Same),
            // One common word is enough only where it is all that both sides say.
            Ordinary::Word if we_say_more && they_say_more => None,
            Ordinary::Word if named.is_none() => Some(if is_package { Likely } else { Same }),
            Ordinary::Word if is_own_name => Some(Likely),
            Ordinary::Word if we_say_more || they_say_more || is_package || namesakes > MOST_NAMESAKES => {
                None
            }
            Ordinary::Word => Some(if namesakes > 0 { Related } else { Likely }),
        }
    }

    fn by_qualifiers(&self, ours: &Qualifiers, theirs: &Qualifiers) -> Option<Likeness> {
        let by_model = match (&ours.model, &theirs.model) {
            (Some(model), Some(series))
                if theirs.is_series && model.starts_with(series.trim_end_matches(['0', 'x'])) =>
            {
                Likely
            }
            (Some(ours), Some(theirs)) if ours != theirs => return None,
            (None, Some(_)) => Likely,
            _ => Same,
        };
        let by_role = match (&ours.role, &theirs.role) {
            (ours, theirs) if ours == theirs => Same,
            (Some(_), Some(_)) if ours.has_side_role() && theirs.has_side_role() => Likely,
            (Some(_), Some(_)) => return None,
            // Adobe's records say "Photoshop Desktop", to tell it from the app for tablets.
            (None, Some(role)) if role == "desktop" => Same,
            _ if ours.has_side_role() || theirs.has_side_role() => Likely,
            _ => Same,
        };
        let by_hosting = match (ours.is_hosted, theirs.is_hosted) {
            (false, true) if !self.is_service => return None,
            (true, false)
                if theirs.role.is_some() || !theirs.line.is_empty() || !theirs.editions.is_empty() =>
            {
                return None;
            }
            (true, false) | (false, true) => Related,
            _ => Same,
        };
        let by_platform = match (&ours.platforms[..], &theirs.platforms[..]) {
            (_, []) => Same,
            ([], theirs) if theirs.iter().all(|system| system == "android" || system == "ios") => Related,
            ([_, ..], theirs) if !ours.platforms.iter().any(|system| theirs.contains(system)) => return None,
            _ => Same,
        };
        let by_branch = if theirs.branch.is_some() && theirs.branch != ours.branch { Related } else { Same };
        [by_model, by_role, by_hosting, by_platform, by_branch].into_iter().min()
    }

    fn by_line(&self, ours: &Term, theirs: &Term) -> Option<Likeness> {
        let is_one_product = ours.kind == theirs.kind;
        let (ours, theirs) = (&ours.rest.line, &theirs.rest.line);
        match ours.iter().zip(theirs).position(|(ours, theirs)| ours != theirs) {
            None => Some(Same),
            // NVD files "2012 R2" under "2012".
            Some(0) if ours[0].strip_suffix("r2") == Some(&theirs[0]) => Some(Related),
            // "Office 16" is also "Office 2019", so the versions must decide.
            Some(0)
                if is_one_product
                    && is_year(&ours[0]) != is_year(&theirs[0])
                    && [ours, theirs].iter().all(|line| matches!(line[0].parse(), Ok(0..100 | 1995..))) =>
            {
                Some(Same)
            }
            // A record that lists other releases of Windows 10 is silent on one that is no longer supported.
            Some(1) if self.is_retired => Some(Related),
            Some(_) => None,
        }
    }
}

/// The most that a key can show which both sides have only as the start of a longer name.
fn by_shortening(ours: &Term, theirs: &Term) -> Option<Likeness> {
    if ours.is_guess && theirs.rest.has_other_words {
        return None;
    }
    if ours.rest.has_other_words && theirs.rest.has_other_words {
        // "EcoStruxure" starts the names of many products, whereas "Modicon M340" is one.
        let is_product = ours.kind != Kind::Spelling || ours.key.contains(|c: char| c.is_ascii_digit());
        return (ours.fit >= Likely && is_product).then_some(Related);
    }
    if ours.rest.has_side_role() && theirs.rest.has_other_words && ours.kind == Kind::Spelling {
        return None;
    }
    // "ArcGIS Pro" and "ArcGIS Server" are two products.
    let are_two = ours.rest.is_catalogued && theirs.rest.is_catalogued && ours.rest.role != theirs.rest.role;
    // A plugin's paid edition has flaws and numbers of its own: "Elementor Pro".
    let is_other_tier =
        ours.kind == Kind::Spelling && theirs.rest.tier.is_some() && theirs.rest.tier != ours.rest.tier;
    Some(if are_two || is_other_tier { Related } else { Same })
}
