//! In docs/limits.md, `[32 MB](../src/file.rs "NAME")` must show the value of that file's constant `NAME`.

use crate::pages;

/// The value of an integer, a shift or a duration in seconds.
fn constant(file: &str, name: &str) -> u64 {
    let source = pages::read(format!("docs/{file}"));
    let (_, rest) =
        source.split_once(&format!("const {name}:")).unwrap_or_else(|| panic!("{file}: no {name}"));
    let expression = rest.split(['=', ';']).nth(1).unwrap().replace('_', "");
    let numbers = expression.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    match numbers.collect::<Vec<u64>>()[..] {
        [number] => number,
        [number, shift] if expression.contains("<<") => number << shift,
        _ => panic!("{file}: the value of {name} is not a plain number"),
    }
}

/// The value in the unit of what is `shown`.
fn written_like(shown: &str, value: u64) -> String {
    let unit = shown.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    let size = match unit {
        " KB" => 1 << 10,
        " MB" => 1 << 20,
        " GB" => 1 << 30,
        " million" => 1_000_000,
        _ => 1,
    };
    match (value + size / 2) / size {
        number @ ..1000 => format!("{number}{unit}"),
        number => format!("{},{:03}{unit}", number / 1000, number % 1000),
    }
}

#[test]
fn each_limit_is_the_programs_constant() {
    let page = pages::read("docs/limits.md");
    let current = |part: &str| {
        let (shown, rest) = part.split_once("](")?;
        let (file, name) = rest.split_once(')')?.0.split_once(' ')?;
        let value = constant(file, name.trim_matches('"'));
        Some(format!("{}]({rest}", written_like(shown, value)))
    };
    assert!(page.split('[').filter_map(current).count() > 30);
    let parts: Vec<_> = page.split('[').map(|part| current(part).unwrap_or(part.to_owned())).collect();
    pages::assert_is("docs/limits.md", &parts.join("["));
}
