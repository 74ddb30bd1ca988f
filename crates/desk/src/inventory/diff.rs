//! What an edit would do to the inventory.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use analyzer::{Asset, Identity, Summary, identify};
use foldhash::HashMap;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::pairing::{Candidate, pair, without_hosts};
use crate::store::assets::{self, existing};
use crate::store::{Db, claims};
use crate::text::{filled, tidy_name, today};
use crate::{Error, Result, revision};

/// A change to the inventory.
#[derive(Clone, Debug)]
pub enum AssetEdit {
    /// These become the whole inventory. A row that continues an asset keeps its id, its marks and its match.
    ReplaceAll(Vec<Asset>),
    /// These join it. A row that differs from an asset only in its hosts adds those.
    Add(Vec<Asset>),
    /// This takes the place of the asset with this id.
    Replace(i64, Box<Asset>),
    /// The assets with these ids leave it.
    Remove(Vec<i64>),
    /// The asset with this id, and every other of the same name and vendor, is the known product with this name.
    /// `None` takes a correction back.
    Match(i64, Option<String>),
    /// Takes back the latest edit.
    Undo,
}

/// What happens to one asset.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AssetChange {
    /// Its id; none for one that is still to be added.
    pub id: Option<i64>,
    /// As it is; none for one that is added.
    pub before: Option<Asset>,
    /// As it will be; none for one that is removed.
    pub after: Option<Asset>,
    /// That of `after`, once it has been worked out.
    #[serde(skip)]
    identity: OnceLock<Identity>,
}

impl AssetChange {
    fn new(id: Option<i64>, before: Option<Asset>, after: Option<Asset>) -> Self {
        Self { id, before, after, identity: OnceLock::new() }
    }

    /// The asset as it will be, or as it was if it is removed.
    pub fn asset(&self) -> Option<&Asset> {
        self.after.as_ref().or(self.before.as_ref())
    }

    /// The asset as it will be, with what it is taken for.
    pub(super) fn identified(&self) -> Option<(&Asset, &Identity)> {
        self.after.as_ref().map(|asset| (asset, self.identity.get_or_init(|| identify(asset))))
    }

    /// `added`, `changed` or `removed`.
    pub fn kind(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        }
    }

    /// Each field that changes, in words such as `version: 2.0 to 2.4` or `hosts: 3 added, 1 removed`.
    pub fn differences(&self) -> Vec<String> {
        let (Some(before), Some(after)) = (&self.before, &self.after) else { return Vec::new() };
        let [old, new] = [before, after].map(|asset| json!(without_hosts(asset)));
        let names: BTreeSet<&String> =
            [&old, &new].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
        let shown = |value: &Value| match value {
            Value::Null => "none".to_owned(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let changed = names.into_iter().filter(|name| old[*name] != new[*name]);
        let mut words: Vec<String> =
            changed.map(|name| format!("{name}: {} to {}", shown(&old[name]), shown(&new[name]))).collect();
        let [old, new] = [before, after].map(|asset| BTreeSet::from_iter(&asset.hosts));
        if old != new {
            words.push(format!(
                "hosts: {} added, {} removed",
                new.difference(&old).count(),
                old.difference(&new).count()
            ));
        } else if before.count != after.count {
            words.push(format!("installs: {} to {}", before.installs(), after.installs()));
        }
        words
    }
}

/// What an edit would do.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Preview {
    /// Each asset that it adds, changes or removes.
    pub changes: Vec<AssetChange>,
    /// Changes with `changes`. An import that gives an older one as `seen` is refused.
    pub revision: String,
}

impl Preview {
    pub(super) fn of(db: Db, edit: AssetEdit) -> Result<Self> {
        let mut changes = changes(db, edit)?;
        changes.retain(|change| change.before != change.after);
        if changes.iter().flat_map(|change| &change.after).any(|asset| asset.product.trim().is_empty()) {
            return Err(Error::Refused("an asset needs a product name".into()));
        }
        Ok(Self { revision: revision::of(&changes), changes })
    }

    /// What the assets that it adds or changes are taken for.
    pub fn summary(&self) -> Summary {
        Summary::of(identified(&self.changes), &today())
    }

    /// How many assets are `added`, `changed` or `removed`.
    pub fn count(&self, kind: &str) -> usize {
        self.changes.iter().filter(|change| change.kind() == kind).count()
    }
}

/// The assets as they will be, in order, each with what it is taken for.
pub(super) fn identified(changes: &[AssetChange]) -> Vec<(&Asset, &Identity)> {
    changes.par_iter().filter_map(AssetChange::identified).collect()
}

fn changes(db: Db, edit: AssetEdit) -> Result<Vec<AssetChange>> {
    let change = |id, before, after| AssetChange::new(Some(id), before, after);
    match edit {
        AssetEdit::ReplaceAll(rows) => Ok(replace_all(&assets::all(db)?, rows)),
        AssetEdit::Add(rows) => Ok(add(&assets::all(db)?, rows)),
        AssetEdit::Replace(id, asset) => {
            let before = existing(db, id)?;
            let after = continued(&before, *asset);
            Ok(vec![change(id, Some(before), Some(after))])
        }
        AssetEdit::Remove(ids) => BTreeSet::from_iter(ids)
            .into_iter()
            .map(|id| Ok(change(id, Some(existing(db, id)?), None)))
            .collect(),
        AssetEdit::Match(id, match_as) => {
            let chosen = existing(db, id)?;
            check_match(db, match_as.as_deref())?;
            let alike = assets::all(db)?.into_iter().filter(|row| spelling(&row.asset) == spelling(&chosen));
            let corrected = |asset: &Asset| Asset { match_as: match_as.clone(), ..asset.clone() };
            Ok(alike
                .map(|row| change(row.id, Some(row.asset.clone()), Some(corrected(&row.asset))))
                .collect())
        }
        AssetEdit::Undo => {
            let latest = assets::latest_edit(db)?;
            let latest = latest
                .ok_or_else(|| Error::NotFound("there is no change to the inventory to undo".into()))?;
            let restore = |(id, earlier)| Ok(change(id, assets::one(db, id)?.map(|row| row.asset), earlier));
            latest.before.into_iter().map(restore).collect()
        }
    }
}

/// A correction that names no known product would leave the asset as unrecognised as before, in silence.
fn check_match(db: Db, name: Option<&str>) -> Result<()> {
    let Some(name) = name.filter(|name| !name.eq_ignore_ascii_case("none")) else {
        return Ok(());
    };
    let identity = identify(&Asset { match_as: Some(name.into()), ..Asset::new(name, "1") });
    // Records name more products than any catalogue does.
    let tokens: Vec<String> = identity.keys().iter().map(|key| claims::token(key)).collect();
    if identity.is_recognised() || !claims::by_product(db, &tokens)?.is_empty() {
        return Ok(());
    }
    let product = name.rsplit(':').next().unwrap_or(name);
    let nearest = analyzer::nearest(&Asset::new(product, ""), 3).join(", ");
    let advice = if nearest.is_empty() {
        "give it as a stored record spells it, as vendor:product".into()
    } else {
        format!("the nearest are {nearest}")
    };
    Err(Error::Refused(format!("no known product is named {name:?}; {advice}")))
}

fn spelling(asset: &Asset) -> (&str, Option<&str>) {
    (&asset.product, asset.vendor.as_deref())
}

/// What is known of a name or a version holds for as long as that stays, and no longer.
fn continued(before: &Asset, mut after: Asset) -> Asset {
    if spelling(before) == spelling(&after) {
        after.match_as = after.match_as.or_else(|| before.match_as.clone());
    }
    sort_hosts(&mut after);
    tidy_owner(&mut after);
    let is_same_version = before.version == after.version;
    after.version_was_number = before.version_was_number && is_same_version;
    if !is_same_version && after.source_version == before.source_version {
        after.source_version = None;
    }
    after
}

/// The rows with the user's corrections, and with those that differ only in their hosts made one.
fn normalised(old: &[assets::Row], rows: Vec<Asset>) -> Vec<Asset> {
    let corrections: HashMap<_, _> =
        old.iter().filter_map(|row| Some((spelling(&row.asset), row.asset.match_as.as_ref()?))).collect();
    let (mut places, mut merged) = (HashMap::default(), Vec::<Asset>::new());
    for mut row in rows {
        tidy_owner(&mut row);
        let correction = corrections.get(&spelling(&row)).map(|name| (*name).clone());
        row.match_as = row.match_as.or(correction);
        let place = *places.entry(without_hosts(&row)).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(first) => {
                first.count = first.count.or(row.count).map(|_| first.installs() + row.installs());
                first.hosts.append(&mut row.hosts);
            }
            None => merged.push(row),
        }
    }
    merged.iter_mut().for_each(sort_hosts);
    merged
}

fn tidy_owner(asset: &mut Asset) {
    asset.owner = asset.owner.as_deref().map(tidy_name).and_then(filled);
}

fn sort_hosts(asset: &mut Asset) {
    asset.hosts.sort_unstable();
    asset.hosts.dedup();
}

fn add(old: &[assets::Row], rows: Vec<Asset>) -> Vec<AssetChange> {
    let mut known = HashMap::default();
    for row in old {
        let mut key = without_hosts(&row.asset);
        tidy_owner(&mut key);
        known.insert(key, row);
    }
    let join = |mut row: Asset| {
        let same = known.get(&without_hosts(&row));
        if let Some(same) = same {
            row.hosts.extend(same.asset.hosts.iter().cloned());
            row.count = row.count.max(same.asset.count);
            sort_hosts(&mut row);
        }
        AssetChange::new(same.map(|same| same.id), same.map(|same| same.asset.clone()), Some(row))
    };
    normalised(old, rows).into_iter().map(join).collect()
}

fn replace_all(old: &[assets::Row], rows: Vec<Asset>) -> Vec<AssetChange> {
    let mut rows = normalised(old, rows);
    // Most rows come again as they were, and need not be identified.
    let mut leaving: HashMap<&Asset, i64> = old.iter().rev().map(|row| (&row.asset, row.id)).collect();
    let mut staying = BTreeSet::new();
    rows.retain(|row| leaving.remove(row).map(|id| staying.insert(id)).is_none());
    let old: Vec<&assets::Row> = old.iter().filter(|row| !staying.contains(&row.id)).collect();

    let mut changes: Vec<AssetChange> =
        rows.into_iter().map(|row| AssetChange::new(None, None, Some(row))).collect();
    let pairs = if old.is_empty() {
        Vec::new()
    } else {
        let old: Vec<Candidate> =
            old.par_iter().map(|row| Candidate::new(&row.asset, &identify(&row.asset))).collect();
        let new = identified(&changes).into_iter().map(|(asset, identity)| Candidate::new(asset, identity));
        pair(&old, &Vec::from_iter(new))
    };
    let mut removed: Vec<Option<&assets::Row>> = old.into_iter().map(Some).collect();
    for (change, pair) in changes.iter_mut().zip(pairs) {
        if let Some(row) = pair.and_then(|at| removed[at].take()) {
            (change.id, change.before) = (Some(row.id), Some(row.asset.clone()));
        }
    }
    changes.extend(
        removed
            .into_iter()
            .flatten()
            .map(|row| AssetChange::new(Some(row.id), Some(row.asset.clone()), None)),
    );
    changes
}
