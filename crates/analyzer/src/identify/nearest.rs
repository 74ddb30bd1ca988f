//! The known names that are closest to one that was not recognised.

use foldhash::HashSet;

use super::names::spelling::{key, words};
use super::names::vendor::Vendors;
use super::names::{catalogue, family, guess};
use super::title::Title;
use crate::Asset;

/// How many names around a word's place in a sorted table are compared.
const REACH: usize = 400;
const LEAST_SIMILARITY: f32 = 0.6;

/// The ids of the known products whose names are most like this asset's, best first. Each can be its `match_as`.
pub fn nearest(asset: &Asset, limit: usize) -> Vec<String> {
    let name = Title::parse(&asset.product).name;
    let mut words = words(name.split('(').next().unwrap_or_default());
    words.truncate(8);
    let mut vendors = Vendors::default();
    vendors.add_name(asset.vendor.as_deref().unwrap_or_default());
    let unbranded = words.iter().filter(|word| !vendors.has(word)).cloned().collect::<String>();
    let ours = [pairs(&words.concat()), pairs(&unbranded)];

    let mut scored: Vec<(f32, String)> = Vec::new();
    let mut consider = |key: &str, is_same_vendor: bool, bonus: f32, id: &dyn Fn() -> String| {
        let theirs = pairs(key);
        let similarity = ours.iter().map(|ours| dice(ours, &theirs)).fold(0.0, f32::max);
        let score = similarity
            + bonus
            + if is_same_vendor {
                0.15
            } else if vendors.is_known() {
                -0.2
            } else {
                0.0
            };
        if score >= LEAST_SIMILARITY {
            scored.push((score, id()));
        }
    };
    for word in words.iter().take(3) {
        // Three letters leave room for a slip in the rest.
        let start: String = key(word).chars().take(3).collect();
        for name in family::names_from(&start).iter().take(REACH).take_while(|name| name.starts_with(&start))
        {
            for alias in family::named(name) {
                consider(name, alias.family.is_made_by(&vendors), 0.05, &|| alias.family.id.to_owned());
            }
        }
        let start: String = word.chars().take(4).collect();
        for (name, entry) in catalogue::starting_with(&start).take(REACH) {
            consider(name, vendors.has(entry.vendor), 0.0, &|| entry.id());
        }
    }
    scored.sort_by(|left, right| right.0.total_cmp(&left.0).then_with(|| left.1.cmp(&right.1)));
    let mut seen = HashSet::default();
    let guessed = guess::guesses(&name, &vendors).into_iter().map(|guess| guess.id);
    guessed
        .chain(scored.into_iter().map(|(_, id)| id))
        .filter(|id| seen.insert(id.clone()))
        .take(limit)
        .collect()
}

/// The sorted pairs of neighbouring bytes.
fn pairs(key: &str) -> Vec<[u8; 2]> {
    let mut pairs: Vec<[u8; 2]> = key.as_bytes().windows(2).map(|pair| [pair[0], pair[1]]).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// The Sørensen–Dice coefficient.
fn dice(ours: &[[u8; 2]], theirs: &[[u8; 2]]) -> f32 {
    let shared = ours.iter().filter(|pair| theirs.binary_search(pair).is_ok()).count();
    2.0 * shared as f32 / (ours.len() + theirs.len()).max(1) as f32
}
