//! The limits of docs/limits.md that a file can reach. Most inputs here never end, and memory is capped, so a
//! command passes only if it stops reading.

#![cfg(target_os = "linux")]

mod common;

use std::io::Write;
use std::process::{Command, Stdio};

use common::Sandbox;

const MEMORY_KB: usize = 900 << 10;
const ENDLESS: usize = usize::MAX;
const MAIL: &str = "From: a@example.org\nMessage-ID: <1>\n";

/// Gives a command `start`, then `times` the `filler`, then `end`. Returns all that it prints.
fn feed(line: &str, [start, filler, end]: [&str; 3], times: usize) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("note.txt", "A note");
    let mut command = Command::new("sh");
    let script = format!("ulimit -d {MEMORY_KB}; exec \"$0\" --home home --threads 2 {line} 2>&1");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_threatsift")]).current_dir(sandbox.path(""));
    // The allocator's first reservation alone would pass the cap.
    command.env("MIMALLOC_ARENA_RESERVE", "32MiB");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || {
            let at_once = times.min(4096);
            let fillers = filler.repeat(at_once);
            let mut parts = [start]
                .into_iter()
                .chain(std::iter::repeat_n(&*fillers, times.div_ceil(at_once)))
                .chain([end]);
            parts.try_for_each(|part| stdin.write_all(part.as_bytes()))
        });
        child.wait_with_output().unwrap()
    });
    assert!(matches!(output.status.code(), Some(0 | 2)), "{line} on {start}: {}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_limit_is_named_and_is_met_within_a_cap_on_memory() {
    let multipart = format!("{MAIL}Content-Type: multipart/mixed; boundary=b\n\n");
    let forward = format!("{MAIL}Content-Type: message/rfc822\n\n");
    let labels: String = (0..1001).map(|class| format!("a,{class}\nb,{class}\n")).collect();
    let words = "eight by";
    let cases = [
        ("url", ["a.example\n", words, "\nb.example\n"], 5 << 20, "32 MB"),
        ("url", ["PK\x03\x04", words, ""], ENDLESS, "128 MB"),
        ("text", ["[{\"text\": \"", words, ""], ENDLESS, "128 MB"),
        ("scan note.txt --inventory -", ["product\n", words, ""], ENDLESS, "256 MB"),
        ("scan -", ["<rss><channel><item>", words, ""], ENDLESS, "64 MB"),
        ("scan -", ["<html><p>", words, ""], ENDLESS, "64 MB"),
        ("scan -", [&format!("{MAIL}\n"), words, ""], ENDLESS, "64 MB"),
        ("scan -", ["{\n\"text\": \"", words, ""], ENDLESS, "64 MB"),
        ("scan -", ["", "........", ""], 5 << 20, "more than 4 MB"),
        ("scan -", [&multipart, "--b\nContent-Type: text/plain\n\npart\n", "--b--"], 8192, "5000"),
        ("scan -", [&multipart, "--b\n\n", "--b--"], 10 << 20, "5000"),
        ("scan -", ["", &forward, "the last"], 40, "a part (message/rfc822)"),
        ("scan -", ["<html><p ", "a ", ">"], 1 << 16, "an oversized tag"),
        ("scan -", ["<rss><channel><item>", "<a>1</a>", "</item></channel></rss>"], 1 << 14, "10000"),
        ("scan -", ["[", "{\"a\": 1},", ""], ENDLESS, "100"),
        ("text", ["", "........", ""], 1 << 16, "cannot tell"),
        ("url", ["https://a.example/", "abcdefgh", ""], 3 << 17, "2 MB"),
        ("url", ["", "https://href.li/?https://www.google.com/url?q=", "https://a.example/"], 100, "64"),
        ("train --data - --out model", ["text,label\n", &labels, ""], 1, "1000"),
        ("similarity --input -", ["", "a text\n", ""], ENDLESS, "200"),
    ];
    let unmet = cases.iter().filter_map(|&(line, input, times, limit)| {
        let printed = feed(line, input, times);
        let end = &printed[printed.ceil_char_boundary(printed.len().saturating_sub(400))..];
        (!printed.contains(limit)).then(|| format!("{line} on {:?} does not say {limit}: {end}", input[0]))
    });
    assert_eq!(unmet.collect::<Vec<_>>(), [""; 0]);
}
