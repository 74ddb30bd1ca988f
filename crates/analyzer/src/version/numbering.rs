//! What is true of one maker's version numbers, read from `data/numberings.txt`.

use std::sync::LazyLock;

use regex::Regex;

static TABLE: LazyLock<Vec<Rules>> = LazyLock::new(|| read_table(include_str!("../../data/numberings.txt")));

/// One maker's way of numbering releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Numbering(usize);

impl Numbering {
    /// The numbering of a product id such as `juniper:junos`, if the table has one.
    pub(super) fn of_product(id: &str) -> Option<Self> {
        let is_ours = |pattern: &&str| match pattern.strip_suffix('*') {
            Some(start) => id.starts_with(start),
            None => *pattern == id,
        };
        TABLE.iter().position(|rules| rules.products.iter().any(is_ours)).map(Self)
    }

    pub(super) fn rules(self) -> &'static Rules {
        &TABLE[self.0]
    }
}

/// What a version that a record lists on its own stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Listed {
    #[default]
    Itself,
    /// Itself and its patches: 8.61 takes in 8.61.09.
    Branch,
    /// The last affected release of its branch.
    Last,
}

/// One section of the table. The default is the general order.
#[derive(Debug, Default)]
pub(crate) struct Rules {
    products: Vec<&'static str>,
    rewrites: Vec<(Regex, &'static str)>,
    form: Option<Regex>,
    lines: Vec<Regex>,
    /// How many leading parts name a branch.
    pub branch: Option<usize>,
    /// The word that marks a hotfix, which later releases of the branch may lack.
    pub hotfix: Option<&'static str>,
    pub listed: Listed,
    /// Whether a range's ceiling may be only a build of the release at its floor: 14.1 before 66.59.
    pub has_build_ceilings: bool,
    /// How far below the month's ordinary build its hotpatch may be numbered.
    pub hotpatch_gap: Option<u128>,
}

/// Versions of different lines cannot be compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Line {
    /// It can be compared with any line.
    Any,
    /// The pattern that it matches, and what that captures.
    Named(usize, String),
    /// It is not in the maker's form, as a release name is not, and says nothing of patches.
    None,
}

impl Rules {
    pub(super) fn rewrite(&self, mut text: String) -> String {
        for (pattern, replacement) in &self.rewrites {
            text = pattern.replace_all(&text, *replacement).into_owned();
        }
        text
    }

    pub(super) fn line(&self, text: &str) -> Line {
        if self.form.as_ref().is_some_and(|form| !form.is_match(text)) {
            return Line::None;
        }
        let found = self.lines.iter().enumerate().find_map(|(at, line)| Some((at, line.captures(text)?)));
        found.map_or(Line::Any, |(at, found)| {
            Line::Named(at, found.get(1).map_or("", |name| name.as_str()).to_owned())
        })
    }
}

/// The table is part of the program, so a mistake in it is a bug, which the tests find.
fn read_table(text: &'static str) -> Vec<Rules> {
    let mut table: Vec<Rules> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('[') {
            table.push(Rules::default());
        } else if table.last_mut().and_then(|rules| read_key(line, rules)).is_none() {
            panic!("numberings.txt: cannot read `{line}`");
        }
    }
    table
}

fn read_key(line: &'static str, rules: &mut Rules) -> Option<()> {
    match line.split_once(" = ")? {
        ("source", _) => {}
        ("products", ids) => rules.products.extend(ids.split(' ')),
        ("rewrite", rule) => {
            let (pattern, replacement) = rule.split_once(" =>")?;
            rules.rewrites.push((Regex::new(pattern).ok()?, replacement.trim_start()));
        }
        ("form", pattern) => rules.form = Some(Regex::new(pattern).ok()?),
        ("line", pattern) => rules.lines.push(Regex::new(pattern).ok()?),
        ("branch", depth) => rules.branch = Some(depth.parse().ok()?),
        ("hotfix", word) => rules.hotfix = Some(word),
        ("listed", "branch") => rules.listed = Listed::Branch,
        ("listed", "last") => rules.listed = Listed::Last,
        ("ceiling", "build") => rules.has_build_ceilings = true,
        ("hotpatch_gap", gap) => rules.hotpatch_gap = Some(gap.parse().ok()?),
        _ => return None,
    }
    Some(())
}
