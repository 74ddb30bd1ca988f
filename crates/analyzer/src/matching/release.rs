//! Whether a distribution's record is for an asset's release. Each release has builds and fixes of its own.

use super::installed::Installed;
use crate::identify::distribution::Build;
use crate::identify::names::spelling::words;
use crate::{Claim, Version};

/// Distributions that build the same sources under the same numbers.
const ENTERPRISE_LINUX: [&str; 6] = ["EL", "Red Hat", "AlmaLinux", "Rocky Linux", "CentOS", "Oracle Linux"];
/// Words in the names of the streams that keep an older minor release alive.
const EXTENDED: [&str; 9] = ["eus", "aus", "e4s", "tus", "els", "extended", "update", "mission", "ltss"];

/// How well a release fits an asset. Only the claims that fit best are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// Another distribution or release, or the asset is no distribution's package.
    Other,
    /// The asset's release is not known, or is another stream of this one. This never clears.
    Possible,
    /// A paid stream of the asset's release, or the same release of a rebuild.
    Near,
    /// The asset's release is not known, but this one has the same upstream version.
    Alike,
    Own,
    /// The stream whose marks the asset's version bears.
    Marked,
}

/// The fit of a claim that is about the packages of `release`.
pub(super) fn fit(installed: &Installed<'_>, claim: &Claim, release: &str) -> Fit {
    let identity = installed.identity;
    if identity.ecosystem != claim.product.ecosystem {
        return Fit::Other;
    }
    let known = Build::of_release(release).and_then(|build| build.release);
    let (their_name, their_number) = split(known.as_deref().unwrap_or(release));
    let (our_name, our_number) = split(identity.release.as_deref().unwrap_or_default());
    let is_rebuild = [our_name, their_name].iter().all(|name| ENTERPRISE_LINUX.contains(name));
    let words = words(release);
    let has = |word: &str| words.iter().any(|known| known == word);
    // "Red Hat OpenShift 4" and "Red Hat JBoss 7" are no releases of its Linux.
    let is_layered = their_name == "Red Hat" && words.len() > 3 && !has("linux") && words[2] != "rhel";
    let is_our_distribution = our_name.is_empty() || our_name == their_name || is_rebuild;
    if !is_our_distribution
        || is_layered
        || our_number.zip(their_number).is_some_and(|(ours, theirs)| ours != theirs)
    {
        return Fit::Other;
    }

    let version = installed.version().unwrap_or_default();
    if our_number.is_none() && (their_number.is_some() || our_name.is_empty()) {
        return if shares_upstream(installed, claim) && !has("fips") { Fit::Alike } else { Fit::Possible };
    }
    let minor = words.iter().find(|word| word.contains('.')).map(|it| format!(".el{}", it.replace('.', "_")));
    let stream_mark = match () {
        () if has("fips") => Some(("fips".to_owned(), Fit::Other)),
        () if has("realtime") => Some(("realtime".to_owned(), Fit::Other)),
        () if has("pro") => Some(("esm".to_owned(), Fit::Near)),
        () if EXTENDED.into_iter().any(has) => {
            Some((minor.unwrap_or_else(|| "els".to_owned()), Fit::Possible))
        }
        () => None,
    };
    match stream_mark {
        Some((mark, _)) if version.to_lowercase().contains(&mark) => Fit::Marked,
        Some((_, fit)) => fit,
        None if our_name == their_name || our_name == "EL" => Fit::Own,
        // Each rebuild numbers its modules itself.
        None if version.contains("module") => Fit::Possible,
        None => Fit::Near,
    }
}

/// The distribution and the number in `Debian:12`.
fn split(release: &str) -> (&str, Option<&str>) {
    release.split_once(':').map_or((release, None), |(name, number)| (name, Some(number)))
}

/// Whether a claim names a build of the asset's upstream branch. A release keeps to one.
pub(super) fn shares_upstream(installed: &Installed<'_>, claim: &Claim) -> bool {
    let parse = |text| Version::parse(text, installed.scheme);
    let Some(ours) = installed.parsed() else { return false };
    let mut theirs =
        claim.statements.iter().flat_map(|statement| statement.versions.ends()).filter_map(parse);
    theirs.any(|theirs| theirs.shared(&ours) >= 2)
}
