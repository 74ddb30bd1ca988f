//! The `threatsift` command: parses flags, then calls the libraries.

fn main() {}
