//! `--version`, which also names the built-in models, since results depend on them.

use std::io::Write;
use std::process::ExitCode;

use aws_lc_rs::digest::{SHA256, digest};

use crate::output::Stdout;

pub fn print() -> ExitCode {
    let mut text = format!("threatsift {}\n", env!("CARGO_PKG_VERSION"));
    let encoders = jobs::models::BUILT_IN.map(|(name, files)| (name, files.weights));
    for (name, weights) in encoders.into_iter().chain([("lures", scan::LURE_WEIGHTS)]) {
        let hash = digest(&SHA256, weights);
        let start: String = hash.as_ref()[..6].iter().map(|byte| format!("{byte:02x}")).collect();
        text += &format!("model {name} {start}\n");
    }
    let _ = Stdout.write_all(text.as_bytes());
    ExitCode::SUCCESS
}
