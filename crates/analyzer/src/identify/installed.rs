//! What is installed: the version in its product's numbering, and the release line and edition that it shows.

use super::names::product::Kind;
use super::names::qualifier::{self, Class};
use super::names::spelling::{starts_numeric, words};
use super::names::{Purl, windows};
use super::numbering::Numbering;
use super::title::Title;
use crate::{Asset, Identity};

impl Identity {
    /// Puts the version into the product's numbering, and takes from it the release line and the edition.
    pub(super) fn read_version(&mut self, name: &str, in_name: Option<&str>) {
        let on_file = self.versions.first().cloned().unwrap_or_default();
        let named =
            self.product.terms.iter().filter(|term| !term.rest.has_other_words || term.kind == Kind::Family);
        let named = named
            .map(|term| &term.rest)
            .max_by_key(|rest| (rest.editions.len(), rest.line.len(), rest.branch.is_some()));
        let named = named.cloned().unwrap_or_default();
        let numbering = match self.ecosystem {
            None => Numbering::of(&self.matched, name, &on_file),
            Some(_) => Numbering::default(),
        };
        // The name shows the maker's number where an installer has its own: "Python 3.11.4" is listed as 3.11.4150.0.
        let plain = |version: &str| version.trim_start_matches(['v', 'V']).to_owned() + ".";
        let differs =
            |version: &&str| !plain(&on_file).starts_with(&plain(version)) && self.ecosystem.is_none();
        let in_name = in_name
            .filter(differs)
            .filter(|version| version.matches('.').count() > 1 && is_same_branch(version, &on_file));
        let version = numbering.version.or(in_name.map(str::to_owned)).unwrap_or_else(|| on_file.clone());
        self.versions =
            [version].into_iter().chain(numbering.also).filter(|version| !version.is_empty()).collect();

        let in_version = words(&on_file)
            .into_iter()
            .map(|word| word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.').to_owned());
        let mut in_version = in_version.filter(|word| qualifier::class(word) == Some(Class::Branch));
        let branch = named.branch.or(in_version.next()).or(numbering.edition);
        self.line = numbering.line.filter(|_| named.line.is_empty()).map_or(named.line, |line| vec![line]);
        self.read_windows_version(name, &on_file);
        self.editions = named.editions.into_iter().chain(branch.clone()).collect();

        let platform = qualifier::platform(&words(self.platform.as_deref().unwrap_or_default()));
        let platform = platform.or(numbering.platform);
        for term in self.product.terms.iter_mut().filter(|term| term.kind != Kind::Package) {
            term.rest.editions.clear();
            term.rest.branch.clone_from(&branch);
            if term.rest.platforms.is_empty() {
                term.rest.platforms.extend(platform.clone());
            }
            if matches!(term.kind, Kind::Family | Kind::Parent) {
                term.rest.line.clone_from(&self.line);
            }
        }
    }

    /// A build number tells the release, and a release's name the first three numbers of its builds.
    fn read_windows_version(&mut self, name: &str, on_file: &str) {
        let Some(id) = [windows::CLIENT, windows::SERVER]
            .into_iter()
            .find(|id| self.matched.iter().any(|ours| ours == id))
        else {
            return;
        };
        let by_build = windows::of_build(id, on_file).or_else(|| windows::of_build(id, name));
        let by_name =
            windows::line_in_name(id, &format!("{name} {}", if by_build.is_some() { "" } else { on_file }));
        self.line = by_name.unwrap_or_default();
        let release = by_build.as_ref().map(|(release, _)| *release).or(windows::of_line(id, &self.line));
        let Some(release) = release else { return };
        self.line.clone_from(&release.line);
        self.product.is_retired = release.is_retired;
        self.product.is_service = false;
        self.versions = vec![by_build.map_or_else(|| format!("{}.x", release.build), |(_, build)| build)];
    }
}

/// The version on file, with an epoch that only the package URL gives, and the build that a banner names after it.
pub(super) fn full_version(asset: &Asset, title: &Title, purl: Option<&Purl>) -> String {
    let version = asset.installed_version().unwrap_or_default();
    let with_epoch =
        purl.and_then(|purl| purl.epoch.as_ref()).filter(|epoch| *epoch != "0" && !version.contains(':'));
    let names_builder = || qualifier::platform(&words(&title.tail)).is_some_and(|system| system == "linux");
    match with_epoch {
        Some(epoch) if !version.is_empty() => format!("{epoch}:{version}"),
        _ if title.version.as_ref() == Some(&version) && names_builder() => {
            format!("{version} {}", title.tail)
        }
        _ => version,
    }
}

fn is_same_branch(version: &str, other: &str) -> bool {
    let branch = |text: &str| {
        text.trim_start_matches(['v', 'V'])
            .split('.')
            .take(2)
            .map(|part| part.parse::<u32>().ok())
            .collect::<Vec<_>>()
    };
    starts_numeric(other) && branch(version) == branch(other)
}
