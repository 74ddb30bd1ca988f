//! Builds by Linux distributions, which take in fixes without changing the upstream version.

use std::sync::LazyLock;

use regex::Regex;

static MARK: LazyLock<Regex> = LazyLock::new(|| {
    let deb = r"(?<deb>[+~.]deb[0-9]|ubuntu|[+~.](?:dfsg|bpo)|\+b[0-9]+$|^[0-9]:[^-]+-[0-9.]+$)";
    let rpm =
        r"(?<rpm>[.+_](?:el|rhel)(?<el>[0-9]+)|[.](?:fc|amzn|sles?|mga|ph|azl|oe|lp)[0-9]|-150[0-9]{3}\.)";
    Regex::new(&format!(r"{deb}|{rpm}|(?<apk>-r[0-9]+$)")).expect("the pattern is valid")
});

/// Whose build a version is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Build {
    /// `deb`, `rpm` or `apk`.
    pub format: String,
    /// The distribution and its release as far as they are known, such as `debian 12`. In lower case.
    pub release: String,
}

impl Build {
    /// The build that a version's own marks show: `1:9.2p1-2+deb12u3`, `8.7p1-38.el9`.
    pub fn of(version: &str) -> Option<Self> {
        let marks = version.contains(['-', '+', '~']).then(|| MARK.captures(version))??;
        let format = ["deb", "rpm", "apk"].into_iter().find(|format| marks.name(format).is_some())?;
        let debian =
            version.rsplit_once("deb").map(|(_, rest)| rest.split(|c: char| !c.is_ascii_digit()).next());
        let release = match (debian.flatten(), marks.name("el")) {
            _ if version.contains("ubuntu") => "ubuntu".to_owned(),
            (Some(number), _) => format!("debian {number}"),
            (_, Some(number)) => number.as_str().to_owned(),
            _ => String::new(),
        };
        Some(Self { format: format.to_owned(), release })
    }

    /// Whether an advisory for `release`, such as `Debian:12`, can be about this build.
    pub fn may_be_of(&self, release: &str) -> bool {
        let release = release.to_lowercase();
        let distribution = |text: &str| ["debian", "ubuntu"].into_iter().find(|name| text.contains(name));
        let number =
            |text: &str| text.split(|c: char| !c.is_ascii_digit()).find_map(|run| run.parse::<u32>().ok());
        distribution(&self.release).zip(distribution(&release)).is_none_or(|(ours, theirs)| ours == theirs)
            && number(&self.release).zip(number(&release)).is_none_or(|(ours, theirs)| ours == theirs)
    }
}
