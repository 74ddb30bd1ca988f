//! The lists that package managers print.

use foldhash::HashMap;
use packageurl::PackageUrl;
use regex::{Captures, Regex};

use super::Import;
use crate::Asset;
use crate::identify::distribution::Build;
use crate::identify::names::Purl;

/// How many lines tell the format.
const HEAD_LINES: usize = 60;
const ARCH: &str = r"(?:x86_64|noarch|i[3-6]86|aarch64|ppc64le|s390x|armv7hl|src)";

/// One command's output. Its pattern has the groups `name` and `version`, and may have `source` and `suite`.
struct Format {
    name: &'static str,
    ecosystem: &'static str,
    /// A text that every such list holds, so that few patterns are compiled for other files.
    signs: &'static [&'static str],
    line: &'static str,
    /// The lines that list nothing that is installed.
    other: &'static str,
}

const FORMATS: [Format; 11] = [
    Format {
        name: "the output of dpkg -l",
        ecosystem: "deb",
        signs: &["ii "],
        line: r"^[uirph][iHUFWt]R?\s+(?<name>[a-z0-9][a-z0-9+.-]+)(?::\S+)?\s+(?<version>\d\S*)",
        other: r"^(?:[uirph][nc]R?\s|\||\+\+\+|\S+=\S+/)",
    },
    Format {
        name: "the output of apt list",
        ecosystem: "deb",
        signs: &[" ["],
        line: r"^(?<name>[a-z0-9][a-z0-9+.-]+)/(?<suite>\S+) (?:\S+ \S+ \[[^\]:]*(?:from|von|depuis|desde) ?: (?<older>\S+)\]|(?<version>\d\S*) \S+ \[[^r])",
        other: r"^(?:\S+/\S+ \d\S* \S+(?: \[r.*)?$|\S+\.\.\.|\S+…|WARNING|N: )",
    },
    Format {
        name: "the output of dnf list",
        ecosystem: "rpm",
        signs: &[".x86_64", ".noarch", ".aarch64", ".ppc64le", ".s390x"],
        line: r"^(?<name>[\w+.-]+)\.ARCH\s+(?<version>\S+-\S+)(?:\s+\S+)?$",
        other: r"^(?:Installed|Available|Last metadata|Updating|Loaded plugins|Loading|Repositories|This system|Unable to read|\* )",
    },
    Format {
        name: "the output of rpm -qa",
        ecosystem: "rpm",
        signs: &[".x86_64", ".noarch", ".aarch64", ".ppc64le", ".s390x", ".el", ".fc", ".amzn"],
        line: r"^(?<name>[\w+.-]+)-(?<version>[^-\s,]+-[^-\s,]+?)(?:\.ARCH(?:\.rpm)?(?:\s.*)?$|(?<mark>\.(?:el|fc|amzn)\d[\d_.]*)$)",
        other: r"^gpg-pubkey-",
    },
    Format {
        name: "the output of apk",
        ecosystem: "apk",
        signs: &["-r"],
        line: r"^(?<name>[\w+.-]+)-(?<version>\d[^-\s]*-r\d+)(?:$| - | \S+ \{(?<source>[^}]+)\})",
        other: r"^(?:WARNING|fetch )",
    },
    Format {
        name: "the output of dpkg-query",
        ecosystem: "deb",
        signs: &[":amd64", ":arm64", ":i386", "+deb", "ubuntu", "~deb"],
        line: r"^(?<name>[a-z0-9][a-z0-9+.-]+)(?::\w+)?[\t ](?<version>\d\S*)(?:\t(?<source>[a-z0-9]\S+))?$",
        other: r"^[a-z0-9+.-]+(?::\w+)?$",
    },
    Format {
        name: "a conda environment",
        ecosystem: "conda",
        signs: &["="],
        line: r"^(?:- )?(?<name>[\w.-]+)=(?<version>\d[^=\s]*)=\S+$",
        other: r"^@",
    },
    Format {
        name: "Python requirements",
        ecosystem: "pypi",
        signs: &["==", ">=", "~="],
        line: r"^(?<name>[A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:===?\s*(?<version>[^\s;,\\]+)|(?<range>[<>~!]=?[^;#\\]+)|@ .*)?\s*(?:[;#\\].*|--hash.*)?$",
        other: r"^--?[a-z]",
    },
    Format {
        name: "the output of npm ls",
        ecosystem: "npm",
        signs: &["── ", "-- "],
        line: r"^[│├└─┬ |+`-]+ (?<name>(?:@[\w.-]+/)?[\w.-]+)@(?<version>\d\S*)",
        other: r"^(?:\S+@\S* )?(?:/|[A-Z]:\\)|UNMET",
    },
    Format {
        name: "the output of gem list",
        ecosystem: "gem",
        signs: &["default: ", "LOCAL GEMS"],
        line: r"^(?<name>[\w.-]+) \((?<versions>(?:default: )?\d[^)]*)\)$",
        other: r"^\*\*\*",
    },
    Format {
        name: "the output of choco list",
        ecosystem: "",
        signs: &["|"],
        line: r"^(?<name>[\w.+-]+?)(?:\.install|\.portable)?\|(?<version>\d[^|\s]*)$",
        other: r"^(?:Chocolatey v|\d+ packages)",
    },
];

impl Import {
    /// False if the text is no package manager's list.
    pub(super) fn read_packages(&mut self, name: &str, text: &str) -> bool {
        let head: Vec<&str> = lines(text).take(HEAD_LINES).map(|(_, line)| line).collect();
        let signed = FORMATS
            .iter()
            .filter(|format| format.signs.iter().any(|sign| head.iter().any(|line| line.contains(sign))));
        let compile =
            |pattern: &str| Regex::new(&pattern.replace("ARCH", ARCH)).expect("the pattern is valid");
        for format in signed {
            let (pattern, other) = (compile(format.line), compile(format.other));
            let listed = head.iter().filter(|line| pattern.is_match(line)).count();
            // dnf wraps a long name's line into two, which match only together.
            let strange = head.iter().filter(|line| !pattern.is_match(line) && !other.is_match(line)).count();
            if listed > 2 * strange && (format.name != "the output of dpkg-query" || are_debian_builds(&head))
            {
                self.format = format.name;
                self.read_lines(name, text, format, &pattern, &other);
                share_release(&mut self.assets);
                return true;
            }
        }
        false
    }

    fn read_lines(&mut self, name: &str, text: &str, format: &Format, pattern: &Regex, other: &Regex) {
        let mut lines = lines(text).take_while(|(_, line)| !line.starts_with("Available ")).peekable();
        while let Some((number, line)) = lines.next() {
            let place = || format!("{name}, line {number}");
            let is_wrapped = format.ecosystem == "rpm" && !line.contains(' ') && !pattern.is_match(line);
            let joined = lines.next_if(|(_, next)| is_wrapped && pattern.is_match(&format!("{line} {next}")));
            let line = joined.map_or(line.to_owned(), |(_, next)| format!("{line} {next}"));
            match pattern.captures(&line) {
                Some(groups) => {
                    if let Some(range) = groups.name("range") {
                        let cause = format!(
                            "`{}` is not one version, so this asset can only be `unknown`; use the output of pip freeze",
                            range.as_str().trim()
                        );
                        self.report(place(), cause, false);
                    }
                    assets_of(format, &groups).for_each(|asset| self.add(asset, place, false));
                }
                // The repository of a wrapped line stands alone.
                None if other.is_match(&line) || line.starts_with('@') => {}
                None => self.report(place(), format!("the line does not read as {}", format.name), true),
            }
        }
    }
}

/// The lines that are neither blank nor a comment or a shell's prompt, each with its number.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let numbered = text.lines().enumerate().map(|(at, line)| (at + 1, line.trim()));
    numbered.filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', '$']) && !line.starts_with("```"))
}

/// Whether a list of names and versions is all of packages, and does not merely have one among other software.
fn are_debian_builds(lines: &[&str]) -> bool {
    lines
        .iter()
        .filter(|line| line.split_whitespace().nth(1).is_some_and(|version| version.contains('-')))
        .count()
        * 3
        > lines.len() * 2
}

fn assets_of(format: &Format, groups: &Captures<'_>) -> impl Iterator<Item = Asset> {
    let group = |name| groups.name(name).map_or("", |group| group.as_str());
    let one = [group("version"), group("older"), group("mark")].concat();
    let several = group("versions")
        .split(", ")
        .filter_map(|version| version.trim_start_matches("default: ").split(' ').next());
    let versions: Vec<String> = several.map(|version| format!("{one}{version}")).collect();
    // apt names the suite, such as `jammy-updates`.
    let suite = group("suite").split([',', '-']).next().unwrap_or_default();
    let release = Build::of(Purl::parse("pkg:deb/x").as_ref(), "", suite).and_then(|build| build.release);
    versions.into_iter().map(move |version| Asset {
        purl: purl(format.ecosystem, group("name")),
        platform: release.as_ref().map(|release| release.replace(':', " ")),
        source_package: Some(group("source").to_owned()).filter(|source| !source.is_empty()),
        ..Asset::new(group("name"), &version)
    })
}

/// The package URL type for what a table's cell calls an ecosystem, given as a key.
pub(super) fn ecosystem(key: &str) -> Option<&'static str> {
    const NAMES: &str = "deb=debian=dpkg=apt=debpackages rpm=yum=dnf=rpmpackages apk=alpine npm=node=nodejs=npmpackages \
        pypi=pip=python=pythonpackages maven=java=jar golang=go gem=rubygems=ruby cargo=cratesio=rust nuget composer=packagist";
    NAMES.split_whitespace().find(|names| names.split('=').any(|name| name == key))?.split('=').next()
}

/// A package's URL without its version, so that the asset stays the same one when it is upgraded.
pub(super) fn purl(ecosystem: &str, name: &str) -> Option<String> {
    let parts = name.rsplit_once(if ecosystem == "maven" { ':' } else { '/' });
    let mut url = PackageUrl::new(ecosystem, parts.map_or(name, |(_, name)| name)).ok()?;
    if let Some((namespace, _)) = parts {
        url.with_namespace(namespace).ok()?;
    }
    Some(url.to_string()).filter(|url| Purl::parse(url).is_some())
}

/// Only some of a machine's packages show its distribution's release. If they agree, it is that of the others too.
pub(super) fn share_release(assets: &mut [Asset]) {
    let build_of = |asset: &Asset| {
        let purl = asset.purl.as_deref().and_then(Purl::parse);
        Build::of_row(
            &asset.product,
            purl.as_ref(),
            asset.version.as_deref()?,
            asset.platform.as_deref().unwrap_or_default(),
        )
    };
    let is_package = |asset: &Asset| asset.purl.is_some() || asset.source_package.is_some();
    if !assets.iter().any(is_package) || assets.iter().any(|asset| asset.hosts != assets[0].hosts) {
        return;
    }
    let builds: Vec<Option<Build>> = assets.iter().map(build_of).collect();
    let mut counts: HashMap<(&str, &str), usize> = HashMap::default();
    for build in builds.iter().flatten() {
        *counts.entry((build.ecosystem, build.release.as_deref().unwrap_or_default())).or_default() += 1;
    }
    // Ubuntu takes some packages from Debian unchanged, and a rebuild marks only some as its own.
    let rank = |release: &str| {
        (
            !release.is_empty(),
            !release.starts_with("EL") && !release.starts_with("Debian"),
            release.contains(':'),
        )
    };
    let Some((&(ecosystem, release), &count)) =
        counts.iter().max_by_key(|&(&(_, release), &count)| (rank(release), count, release))
    else {
        return;
    };
    let rivals =
        counts.iter().filter(|&(&(_, other), _)| rank(other) == rank(release)).map(|(_, count)| count);
    if release.is_empty() || release.starts_with("EL") || count * 5 < rivals.sum::<usize>() * 4 {
        return;
    }
    for (asset, build) in assets.iter_mut().zip(&builds) {
        let has_revision = asset.version.as_deref().is_some_and(|version| version.contains('-'));
        if build.as_ref().map_or(has_revision, |build| build.ecosystem == ecosystem) {
            asset.platform.get_or_insert_with(|| release.replace(":v", " ").replace(':', " "));
        }
    }
}
