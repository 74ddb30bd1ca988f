//! How commands read and write in a pipe.

mod common;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use common::Sandbox;

#[test]
fn each_line_of_an_open_pipe_is_answered_before_the_next_comes() {
    for (command, line) in [(&["text"][..], "Patch now"), (&["scan", "-"], r#"{"text": "Patch now"}"#)] {
        let sandbox = Sandbox::new();
        let mut child =
            sandbox.command(command).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
        for _ in 0..2 {
            writeln!(child.stdin.as_mut().unwrap(), "{line}").unwrap();
            assert!(answers.next().unwrap().unwrap().contains("\"security\""));
        }
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let sandbox = Sandbox::new();
    let pipes =
        sandbox.command(&["url"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = pipes.unwrap();
    drop(child.stdout.take());
    writeln!(child.stdin.as_mut().unwrap(), "https://a.example/").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn a_bad_row_is_named_and_shows_in_the_exit_code_but_stops_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a\u{202e}.csv", "id,url\n1,a.example\n2,b.example,extra\n3,c.example\n");
    let outcome =
        sandbox.run(&["url", "first.example", "--input", "a\u{202e}.csv"]).fails_with("a\\u202e.csv, line 3");
    let hosts: Vec<_> = outcome.json_lines().iter().map(|result| result["host"].clone()).collect();
    assert_eq!(hosts, ["first.example", "a.example", "c.example"]);
}

#[test]
fn completions_name_the_commands_and_their_flags() {
    let script = common::run(&["completions", "bash"]).exits(0).stdout;
    assert!(script.contains("sweep") && script.contains("--inventory"));
}

#[test]
fn the_version_names_each_built_in_model() {
    let printed = Sandbox::new().run(&["--version"]).exits(0).stdout;
    let mut lines = printed.lines();
    assert_eq!(lines.next(), Some(concat!("threatsift ", env!("CARGO_PKG_VERSION"))));
    let models: Vec<_> = lines.filter_map(|line| line.strip_prefix("model ")?.split(' ').next()).collect();
    assert_eq!(models, ["text", "url", "url-encoder", "lures"]);
}
