//! Names that are spelled right but not meant: a plugin's host, a platform, a package's namesake.
//!
//! `name` is the name alone, and `whole` adds its vendor and the words that go on with it.

use std::ops::Range;

use foldhash::HashSet;

use super::vocabulary::{ADD_ONS, FLAWS, HOSTS, is_flaw_talk, is_lead};
use crate::identify::names::{Product, key_of};
use crate::matching::exposure::system;
use crate::read::text::{Text, Words};

/// After these, "for Foo" and "on Foo" make Foo the flawed product.
static REMEDIES: Words = Words::new(
    "patch patches update updates fix fixes hotfix hotfixes advisory advisories bulletin poc release releases \
     mitigation mitigations workaround alert warning attack attacks except issue",
);
/// Hosts that are plugins themselves.
static HOSTED_HOSTS: Words = Words::new("woocommerce elementor");

/// Whether the name only says what the flawed thing is for, runs on, or is built with.
pub(super) fn is_bystander(
    text: &Text<'_>,
    name: &Range<usize>,
    whole: &Range<usize>,
    has_versions: bool,
) -> bool {
    let key = key_of(text, name.clone());
    let (is_host, is_system) = (HOSTS.has(&key), system(&key).is_some());
    let mut lead_in = whole.start - usize::from(text.back(whole.start, 1) == "the");
    lead_in -= usize::from(text.after(lead_in.saturating_sub(3), "tested on :") == Some(lead_in));
    // In "on Windows and Linux" the second name shares the first one's word.
    while is_system && matches!(text.back(lead_in, 1), "and" | "or" | "," | "/") && whole.start - lead_in < 12
    {
        lead_in -= 1 + usize::from(system(text.back(lead_in, 2)).is_some());
    }
    let (word, earlier) = (text.back(lead_in, 1), text.back(lead_in, 2));
    let is_target = REMEDIES.has(earlier) || FLAWS.has(earlier) || FLAWS.has(text.word(whole.end));
    let by_lead_in = match word {
        "for" => !is_target && (is_host || ADD_ONS.has(earlier) || is_lead(earlier) || !has_versions),
        "on" | "under" => !is_target && (is_system || matches!(earlier, "based" | "built" | "depends")),
        "using" | "via" | "like" | "uses" | "with" | "as" => !is_target && !has_versions,
        "in" => matches!(earlier, "written" | "implemented" | "developed"),
        "a" | "an" | "crafted" | "malicious" => {
            !has_versions && !(whole.end..whole.end + 4).any(|at| is_flaw_talk(text.word(at)))
        }
        _ => false,
    };
    let kind = text.word(name.end);
    let is_add_on_itself = text.word(name.end + 1) == "for" && HOSTS.has(text.word(name.end + 2))
        || HOSTED_HOSTS.has(&key) && text.back(name.start, 1) == "the";
    by_lead_in || is_host && ADD_ONS.has(kind) && kind != "client" && !is_add_on_itself
}

/// Whether the text speaks of a package of another ecosystem, or of a server where ours is its client library.
pub(super) fn is_other_package(
    text: &Text<'_>,
    name: &Range<usize>,
    whole: &Range<usize>,
    product: &Product,
) -> bool {
    let near = whole.start.saturating_sub(3)..whole.end + 4;
    let says_package = near.clone().any(|at| ADD_ONS.has(text.word(at)));
    let named: Vec<&str> = near
        .filter(|at| says_package && !name.contains(at))
        .filter_map(|at| ecosystem(text.word(at)))
        .collect();
    match (product.ecosystem.as_deref().filter(|_| product.is_library()), product.family) {
        (Some(ours), _) if !named.is_empty() => !named.contains(&ours),
        (Some(_), _) => product.is_namesake_library() && text.word(name.end) == "server",
        (None, Some(family)) => !named.is_empty() && !named.iter().any(|theirs| family.ships_in(theirs)),
        (None, None) => false,
    }
}

/// The ecosystems that some words point to.
pub(super) fn ecosystems(vocabulary: &HashSet<&str>) -> HashSet<&'static str> {
    vocabulary.iter().flat_map(|word| word.split('-')).filter_map(ecosystem).collect()
}

/// The package URL type that a word points to.
fn ecosystem(word: &str) -> Option<&'static str> {
    Some(match word {
        "npm" | "node" | "node.js" | "nodejs" | "javascript" => "npm",
        "pypi" | "python" | "pip" => "pypi",
        "gem" | "ruby" | "rubygems" => "gem",
        "crate" | "rust" => "cargo",
        "maven" | "java" => "maven",
        "golang" => "golang",
        "nuget" => "nuget",
        "packagist" | "php" => "composer",
        _ => return None,
    })
}
