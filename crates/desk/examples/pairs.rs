//! For `bench/desk_grouping.py --fit`: prints the pairs of texts that a desk compares, with their features.

use std::path::PathBuf;

fn main() -> desk::Result<()> {
    let home = std::env::args_os().nth(1).map(PathBuf::from);
    desk::Desk::open(home.as_deref())?.each_compared_pair(|urls, features| {
        println!("{}", serde_json::json!({"urls": urls, "features": features}));
    })
}
