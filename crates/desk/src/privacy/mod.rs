//! Files and folders for their owner alone, since an inventory is a map for an attacker.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::check_private;
pub(crate) use system::{create_file, create_folder};
