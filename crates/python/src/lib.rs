//! The native part of the Python package, whose public part is in `python/threatsift`.
//!
//! ```python
//! import threatsift
//! threatsift.score_urls(["hxxps://paypa1[.]example/login"])[0]["verdict"]
//! ```

#![cfg(feature = "extension")]

mod command;
mod runtime;
mod scorers;
mod training;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::command::run_command;
    #[pymodule_export]
    use crate::runtime::{Error, Json};
    #[pymodule_export]
    use crate::scorers::{Classifier, Documents, Embedder, Filter, Judge, Scanner};
    #[pymodule_export]
    use crate::training::{run, use_device};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
