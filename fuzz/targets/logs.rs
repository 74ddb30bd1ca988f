//! Any bytes as a log: every request that was scored is in some site's count.

#![no_main]

use std::sync::LazyLock;

use links::{Judge, Sweep};

static JUDGE: LazyLock<Judge> = LazyLock::new(|| Judge::built_in().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(log) = tables::Input::new("log", std::io::Cursor::new(bytes.to_vec())) else { return };
    let mut sweep = Sweep::new(&JUDGE);
    let _ = sweep.read(log);
    let scored = sweep.counts().scored;
    assert_eq!(sweep.finish().unwrap().1.map(|site| site.unwrap().requests).sum::<u64>(), scored);
});
