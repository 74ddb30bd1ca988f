//! CPE names and package URLs.

use packageurl::PackageUrl;

/// The parts of a CPE name that say what and which version.
#[derive(Clone, Debug)]
pub(crate) struct Cpe {
    pub vendor: Option<String>,
    pub product: String,
    /// The version, with the update field when that is set.
    pub version: Option<String>,
    /// Whether the version is `*` (any), as against `-` (not applicable) or a value.
    pub any_version: bool,
    /// The software that the product runs on or in.
    pub target: Option<String>,
}

impl Cpe {
    /// Reads `cpe:2.3:a:vendor:product:…` or `cpe:/a:vendor:product:…`.
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase();
        let rest = name.strip_prefix("cpe:2.3:").or_else(|| name.strip_prefix("cpe:/"))?;
        let fields: Vec<String> = rest
            .replace("\\:", "\0")
            .split(':')
            .map(|field| field.replace('\0', ":").replace('\\', ""))
            .collect();
        let field =
            |at: usize| fields.get(at).filter(|field| !matches!(field.as_str(), "" | "*" | "-")).cloned();
        Some(Self {
            vendor: field(1),
            product: field(2)?,
            version: field(3)
                .map(|version| field(4).map_or(version.clone(), |update| format!("{version} {update}"))),
            any_version: fields.get(3).is_none_or(|version| version == "*"),
            target: field(8),
        })
    }
}

/// The parts of a package URL that say what and which version.
#[derive(Clone, Debug)]
pub(crate) struct Purl {
    pub ecosystem: String,
    pub namespace: Option<String>,
    pub name: String,
    pub version: Option<String>,
    /// The distribution's release, such as `debian-12`.
    pub distro: Option<String>,
}

impl Purl {
    pub fn parse(url: &str) -> Option<Self> {
        let url: PackageUrl<'_> = url.trim().parse().ok()?;
        Some(Self {
            ecosystem: url.ty().to_owned(),
            namespace: url.namespace().map(str::to_owned),
            name: url.name().to_owned(),
            version: url.version().map(|version| match url.qualifiers().get("epoch") {
                Some(epoch) => format!("{epoch}:{version}"),
                None => version.to_owned(),
            }),
            distro: url.qualifiers().get("distro").map(ToString::to_string),
        })
    }

    /// The name by which the package's own ecosystem knows it.
    pub fn full_name(&self) -> String {
        match (self.ecosystem.as_str(), &self.namespace) {
            ("deb" | "rpm" | "apk" | "alpm" | "docker" | "oci", _) | (_, None) => self.name.clone(),
            ("maven", Some(group)) => format!("{group}:{}", self.name),
            (_, Some(namespace)) => format!("{namespace}/{}", self.name),
        }
    }
}
