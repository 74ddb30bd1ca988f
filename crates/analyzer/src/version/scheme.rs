//! The ways of ordering versions.

use std::sync::LazyLock;

use super::numbering::{Numbering, Rules};

static GENERAL: LazyLock<Rules> = LazyLock::new(Rules::default);

/// A way of ordering versions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Scheme {
    /// What most makers do: numbers, pre-releases (`2.0-beta9`) and suffixes (`1.1.1k`, `9.1R14`, `8u401`).
    #[default]
    Generic,
    /// The general order, with what is known of one maker's numbers.
    Maker(Numbering),
    /// Semantic Versioning: npm, Cargo, Go, Hex and Swift.
    Semver,
    /// SemVer in any letter case.
    Nuget,
    /// SemVer in which builds are ordered too.
    Pub,
    /// PEP 440.
    Python,
    /// Maven's qualifiers.
    Maven,
    /// RubyGems, where any letter marks a pre-release.
    Ruby,
    /// PHP's Composer.
    Composer,
    /// dpkg.
    Debian,
    /// rpm.
    Rpm,
    /// Alpine's apk.
    Apk,
}

impl Scheme {
    /// The scheme of a package URL type, such as `pypi`.
    pub fn of_ecosystem(purl_type: &str) -> Self {
        match purl_type {
            "semver" | "npm" | "cargo" | "golang" | "hex" | "swift" => Self::Semver,
            "nuget" => Self::Nuget,
            "pub" => Self::Pub,
            "pypi" => Self::Python,
            "maven" => Self::Maven,
            "gem" => Self::Ruby,
            "composer" => Self::Composer,
            "deb" => Self::Debian,
            "rpm" => Self::Rpm,
            "apk" => Self::Apk,
            _ => Self::Generic,
        }
    }

    /// The scheme of a product id, such as `juniper:junos`.
    pub fn of_product(id: &str) -> Self {
        Numbering::of_product(id).map_or(Self::Generic, Self::Maker)
    }

    /// Whether no package manager defines it, so that two versions may be of different numberings.
    pub(crate) fn is_general(self) -> bool {
        matches!(self, Self::Generic | Self::Maker(_))
    }

    /// Whether it is that of a Linux distribution's packages.
    pub(crate) fn is_distribution(self) -> bool {
        matches!(self, Self::Debian | Self::Rpm | Self::Apk)
    }

    pub(crate) fn rules(self) -> &'static Rules {
        match self {
            Self::Maker(numbering) => numbering.rules(),
            _ => &GENERAL,
        }
    }
}
