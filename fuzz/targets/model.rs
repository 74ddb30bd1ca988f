//! A model folder with one file replaced, which the first byte chooses. If it opens, it must score.

#![no_main]

use std::fs;

const WHOLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/first/url-model");
const FILES: [&str; 5] =
    ["threatsift.json", "threatsift.safetensors", "config.json", "tokenizer.json", "model.safetensors"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((choice, content)) = bytes.split_first() else { return };
    let folder = tempfile::tempdir().unwrap();
    for (index, name) in FILES.into_iter().enumerate() {
        match index == usize::from(*choice) % FILES.len() {
            true => fs::write(folder.path().join(name), content).unwrap(),
            false => std::os::unix::fs::symlink(format!("{WHOLE}/{name}"), folder.path().join(name)).unwrap(),
        }
    }
    if let Ok(model) = learn::Model::open(folder.path(), learn::Precision::Int8) {
        let inputs = ["login.example/a", "", &"many words ".repeat(40)];
        assert_eq!(model.predict(&inputs).len(), model.embed(&inputs).len());
    }
});
