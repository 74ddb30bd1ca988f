//! The labelled sentences are tokens joined by spaces, which real prose is not.

use super::Example;

/// The same example with its punctuation set as people set it.
pub(super) fn respaced(example: &Example) -> Example {
    let source: Vec<char> = example.text.chars().collect();
    let is_stray = |at: usize| {
        let (before, after) = (source[at.saturating_sub(1)], source.get(at + 1).copied().unwrap_or(' '));
        let closes = ",.;:)]!?".contains(after) && source.get(at + 2).is_none_or(|&next| next == ' ');
        source[at] == ' ' && (closes || "([".contains(before) || "<>".contains(before) && after == '=')
    };
    let mut text = String::new();
    let mut places = vec![0];
    for (at, &c) in source.iter().enumerate() {
        let kept = !is_stray(at);
        text.extend(kept.then_some(c));
        places.push(places[at] + usize::from(kept));
    }
    let mut spans = example.spans.clone();
    for span in &mut spans {
        [span.start, span.end] = [span.start, span.end].map(|at| places[at.min(source.len())]);
    }
    Example { text, spans }
}

#[cfg(test)]
mod tests {
    use super::*;
    use analyzer::{Kind, Mention};

    #[test]
    fn spans_move_with_their_words() {
        let span = |start, end| vec![Mention { kind: Kind::Version, start, end, product: None }];
        let example = Example { text: "Zoë ( core ) < = 1.2 , on .NET .".to_owned(), spans: span(13, 20) };
        assert_eq!(
            respaced(&example),
            Example { text: "Zoë (core) <= 1.2, on .NET.".to_owned(), spans: span(11, 17) }
        );
    }
}
