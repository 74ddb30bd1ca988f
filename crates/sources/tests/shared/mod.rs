use std::io::Write;
use std::path::{Path, PathBuf};

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The path of an outside sample in `../shared`, where that folder exists.
pub fn shared(name: &str) -> Option<PathBuf> {
    let parents = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().skip(3).take(2);
    parents.map(|parent| parent.join("shared").join(name)).find(|path| path.exists())
}
