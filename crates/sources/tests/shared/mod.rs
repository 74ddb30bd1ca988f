use std::path::{Path, PathBuf};

/// The path of an outside sample in `../shared`, where that folder exists.
pub fn shared(name: &str) -> Option<PathBuf> {
    let parents = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().skip(3).take(2);
    parents.map(|parent| parent.join("shared").join(name)).find(|path| path.exists())
}
