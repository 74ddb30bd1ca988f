//! A local file, or the files under a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Run;
use super::snapshot::{Snapshot, id_or_hash};
use crate::content::fingerprint;
use crate::read::folder;
use crate::{Document, Kind, Problem, Result, read_file};

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// A hash of the name, size and time of each file that has been read.
    done: BTreeSet<String>,
    /// By file, for feeds and KEV.
    snapshots: BTreeMap<String, Snapshot>,
}

pub(super) fn collect(run: &mut Run, root: &Path) -> Result<()> {
    let mut state: State = run.state()?;
    let is_folder = root.is_dir();
    let files = if is_folder { folder::files(root) } else { vec![Ok(root.to_owned())] };
    let mut present = BTreeSet::new();
    let (mut unsaved, mut any_good, mut first_failure) = (0, false, None);
    for file in files {
        let outcome = file.and_then(|file| {
            let stamp = stamp(&file)?;
            if !state.done.contains(&stamp) {
                read(run, &mut state, root, &file)?;
                unsaved += 1;
            }
            state.done.insert(stamp.clone());
            present.insert(stamp);
            Ok(())
        });
        match outcome {
            Ok(()) => any_good = true,
            Err(error) if !is_folder || matches!(error.problem, Problem::Stopped) => return Err(error),
            Err(error) => {
                run.pass_over(&error)?;
                first_failure.get_or_insert(error);
            }
        }
        // The cursor grows with the folder, so it is written ever more rarely.
        if unsaved > 100 + state.done.len() / 4 {
            run.commit(&state)?;
            unsaved = 0;
        }
    }
    if let (Some(error), false) = (first_failure, any_good) {
        return Err(error);
    }
    run.commit(&State { done: present, ..state })
}

fn stamp(file: &Path) -> Result<String> {
    let about = file.metadata().map_err(|error| Problem::io(error).at(file.display()))?;
    let changed =
        about.modified().ok().and_then(|time| jiff::Timestamp::try_from(time).ok()).unwrap_or_default();
    Ok(fingerprint(&format!("{} {} {changed}", file.display(), about.len())))
}

fn read(run: &mut Run, state: &mut State, root: &Path, file: &Path) -> Result<()> {
    let (key, root) = (file.display().to_string(), root.display().to_string());
    let name = |document: &Document| {
        let place = document.origin.strip_prefix(&root).unwrap_or_default().trim_start_matches(['/', '\\']);
        match document.kind {
            // Mail programs move a message from file to file.
            Kind::Mail => format!("{}#{}", document.id, fingerprint(&document.text)),
            Kind::Text | Kind::Page => format!("./{place}"),
            _ if place.is_empty() => id_or_hash(document),
            _ => format!("{place}#{}", id_or_hash(document)),
        }
    };
    let none = Snapshot::default();
    let snapshot =
        state.snapshots.get(&key).unwrap_or(&none).update(run, read_file(file), name, |_, _| Ok(()))?;
    if snapshot != none {
        state.snapshots.insert(key, snapshot);
    }
    Ok(())
}
