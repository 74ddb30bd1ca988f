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
    /// Its edition, such as `esr`.
    pub edition: Option<String>,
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
            edition: field(7),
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
    pub epoch: Option<String>,
    /// The source package, and its version where that is given.
    pub source: Option<String>,
    pub source_version: Option<String>,
}

impl Purl {
    pub fn parse(url: &str) -> Option<Self> {
        let url: PackageUrl<'_> = url.trim().parse().ok()?;
        let qualifier = |name: &str| url.qualifiers().get(name).map(ToString::to_string);
        let epoch = qualifier("epoch");
        let (source, source_version) = qualifier("upstream").as_deref().map(source_package).unzip();
        Some(Self {
            ecosystem: url.ty().to_owned(),
            namespace: url.namespace().map(str::to_owned),
            name: url.name().to_owned(),
            version: url.version().map(|version| match &epoch {
                Some(epoch) if !version.contains(':') => format!("{epoch}:{version}"),
                _ => version.to_owned(),
            }),
            distro: qualifier("distro"),
            epoch,
            source,
            source_version: source_version.flatten(),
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

/// The name and version in `openssl`, `bash@5.2-2`, `bash (5.2-2)` or `openssl-3.0.7-27.el9.src.rpm`.
pub(crate) fn source_package(text: &str) -> (String, Option<String>) {
    if let Some(file) = text.strip_suffix(".src.rpm") {
        // The file's name lacks the epoch, so the binary package's version is the better one.
        return (file.rsplitn(3, '-').last().unwrap_or(file).to_owned(), None);
    }
    match text.split_once(['@', '(']) {
        Some((name, version)) => (name.trim().to_owned(), Some(version.trim_end_matches(')').to_owned())),
        None => (text.to_owned(), None),
    }
}
