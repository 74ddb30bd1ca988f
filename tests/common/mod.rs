//! Runs the real binary in a folder of its own.

#![allow(dead_code, reason = "each test file uses its own part")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A temporary working folder. The binary's home is `home` inside it.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, which commands can then name as `name`.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// The command, for a test that spawns it or sets more of its environment.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_threatsift"));
        command.args(arguments).current_dir(self.0.path());
        command.env("THREATSIFT_HOME", self.path("home")).env_remove("THREATSIFT_TOKEN");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.pipe(arguments, "")
    }

    /// Runs with `stdin` on standard input.
    pub fn pipe(&self, arguments: &[&str], stdin: impl Into<Vec<u8>>) -> Outcome {
        let output =
            assert_cmd::Command::from_std(self.command(arguments)).write_stdin(stdin).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).expect("output is UTF-8");
        let outcome =
            Outcome { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) };
        assert!(!outcome.stderr.contains("panicked at"), "{outcome:#?}");
        outcome
    }
}

/// Runs a command that needs no files.
pub fn run(arguments: &[&str]) -> Outcome {
    Sandbox::new().run(arguments)
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// The JSON Lines of a run that must have succeeded.
    #[track_caller]
    pub fn results(self) -> Vec<Value> {
        self.exits(0).json_lines()
    }

    /// The JSON Lines, whatever the exit code.
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }

    /// Asserts exit code 2 and a message that holds `words`.
    #[track_caller]
    pub fn fails_with(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "expected {words:?} in {self:#?}");
        self.exits(2)
    }
}

/// The path of a file in `examples/`.
pub fn example(name: &str) -> String {
    format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The path of an outside sample in `../shared`, where that folder exists.
pub fn shared(name: &str) -> Option<String> {
    let folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().skip(1).take(2);
    folders
        .map(|folder| folder.join("shared").join(name))
        .find(|path| path.exists())?
        .to_str()
        .map(str::to_owned)
}
