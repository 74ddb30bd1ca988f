//! Maven's order. It tells a dot from a hyphen in a way that is not transitive, so no sort key gives it.

use std::cmp::Ordering;

use super::part::{Part, is_number, runs};

/// A number or a qualifier. No part stands for a release, as `final` does.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Token {
    follows_dot: bool,
    part: Option<Part>,
}

impl Token {
    fn is_null(&self) -> bool {
        self.part.as_ref().is_none_or(|part| *part == Part::ZERO)
    }

    fn is_number(&self) -> bool {
        self.part.as_ref().and_then(Part::as_number).is_some()
    }

    /// Between separators that differ, the order is `.word`, `-word`, `-1`, `.1`.
    fn rank(&self) -> (bool, bool, &Part) {
        (self.is_number(), self.is_number() == self.follows_dot, self.part.as_ref().unwrap_or(&Part::End))
    }

    /// The order of this token and of none at all.
    fn against_end(&self) -> Ordering {
        self.part.as_ref().filter(|_| !self.is_null()).map_or(Ordering::Equal, |part| part.cmp(&Part::End))
    }
}

pub(super) fn compare(left: &str, right: &str) -> Ordering {
    let (left, right) = (tokens(left), tokens(right));
    let mut orders = (0..left.len().max(right.len())).map(|at| match (left.get(at), right.get(at)) {
        (Some(left), Some(right)) => left.rank().cmp(&right.rank()),
        (Some(left), None) => left.against_end(),
        (None, right) => right.map_or(Ordering::Equal, |right| right.against_end().reverse()),
    });
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// The numbers and qualifiers without their separators, which order all but a few versions as Maven does.
pub(super) fn parts(text: &str) -> impl Iterator<Item = Part> {
    tokens(text).into_iter().filter_map(|token| token.part)
}

fn tokens(text: &str) -> Vec<Token> {
    let text = text.to_ascii_lowercase();
    let runs: Vec<&str> = runs(&text).collect();
    let mut tokens: Vec<Token> = Vec::new();
    let trim = |tokens: &mut Vec<Token>| {
        while tokens.len() > 1 && tokens.last().is_some_and(Token::is_null) {
            tokens.pop();
        }
    };
    for (at, &run) in runs.iter().enumerate().filter(|(_, run)| !matches!(**run, "." | "-")) {
        // A change from digits to letters counts as a hyphen.
        let follows_dot = at == 0 || runs[at - 1] == ".";
        if !follows_dot {
            trim(&mut tokens);
        }
        tokens.push(Token {
            follows_dot,
            part: part(run, runs.get(at + 1).is_some_and(|next| is_number(next))),
        });
    }
    trim(&mut tokens);
    tokens
}

fn part(run: &str, is_numbered: bool) -> Option<Part> {
    Some(match (run, is_numbered) {
        _ if is_number(run) => Part::number(run),
        ("alpha", _) | ("a", true) => Part::before(1),
        ("beta", _) | ("b", true) => Part::before(2),
        ("milestone", _) | ("m", true) => Part::before(3),
        ("rc" | "cr", _) => Part::before(4),
        ("snapshot", _) => Part::before(5),
        ("final" | "ga" | "release", _) => return None,
        ("sp", _) => Part::after(""),
        _ => Part::after(run),
    })
}
