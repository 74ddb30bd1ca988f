//! Text with its products and versions marked.

use std::ops::Range;

use analyzer::{Finding, Kind, Mention};
use askama::Template;
use scan::Scan;

use super::show;

/// A page shows this much of a document.
const SHOWN_BYTES: usize = 20_000;

type Span = (Range<usize>, Kind);

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% for (text, kind) in pieces %}{% if let Some(kind) = kind -%}
        <mark class="{{ show::word(kind) }}">{{ text }}</mark>
    {%- else %}{{ text }}{% endif %}{% endfor %}"#
)]
pub(super) struct Highlighted {
    pieces: Vec<(String, Option<Kind>)>,
}

impl askama::filters::HtmlSafe for Highlighted {}

impl Highlighted {
    /// The document's text, without the title that it starts with, unless that is all.
    pub fn body(scan: &Scan) -> Self {
        let after_title = match scan.text.split_once('\n') {
            Some((first, rest)) if !first.is_empty() && first == scan.title && !rest.trim().is_empty() => {
                rest.trim_start()
            }
            _ => &scan.text,
        };
        let shown = after_title.floor_char_boundary(SHOWN_BYTES);
        let start = scan.text.len() - after_title.len();
        let mut body = Self::new(&after_title[..shown], mentions(scan, start..start + shown));
        body.pieces.extend((shown < after_title.len()).then(|| (" …".into(), None)));
        body
    }

    /// The sentence or range that decided a finding.
    pub fn evidence(finding: &Finding, scan: Option<&Scan>) -> Self {
        let evidence = &finding.evidence;
        let in_text =
            |scan: &Scan| scan.text.find(evidence).map(|at| mentions(scan, at..at + evidence.len()));
        let mut spans = scan.and_then(in_text).unwrap_or_default();
        // A structured advisory's range is not in its text, and a model may have missed what a rule found.
        for name in occurrences(evidence, &finding.product) {
            if !spans.iter().any(|(span, kind)| *kind == Kind::Product && overlap(span, &name)) {
                spans.push((name, Kind::Product));
            }
        }
        if spans.iter().all(|(_, kind)| *kind != Kind::Version) {
            spans.extend(dotted_numbers(evidence).map(|range| (range, Kind::Version)));
        }
        Self::new(evidence, spans)
    }

    fn new(text: &str, mut spans: Vec<Span>) -> Self {
        // A mark inside a link would keep the link from being defanged whole.
        let links =
            links::find_indicators(text).into_iter().filter(|found| found.kind == links::IndicatorKind::Url);
        let links: Vec<Range<usize>> = links.map(|found| found.range).collect();
        spans.retain(|(span, _)| !links.iter().any(|link| overlap(span, link)));
        for (span, _) in spans.iter_mut().filter(|(_, kind)| *kind == Kind::Version) {
            *span = whole_number(text, span);
        }
        // A name that ends inside a version would split it.
        let versions: Vec<Range<usize>> = dotted_numbers(text).collect();
        for (span, _) in spans.iter_mut().filter(|(_, kind)| *kind == Kind::Product) {
            if let Some(version) =
                versions.iter().find(|version| version.start < span.end && span.end < version.end)
            {
                span.end = span.start + text[span.start..version.start.max(span.start)].trim_end().len();
            }
        }
        spans.retain(|(span, _)| !span.is_empty());
        spans.sort_by_key(|(range, _)| range.start);
        let defuse = |piece: &str| {
            let lines = piece.split('\n').map(|line| show::text(&line.replace('\t', " ").replace('\r', "")));
            lines.collect::<Vec<_>>().join("\n")
        };
        let (mut pieces, mut at) = (Vec::new(), 0);
        for (range, kind) in spans {
            if range.start >= at {
                pieces.extend([
                    (defuse(&text[at..range.start]), None),
                    (defuse(&text[range.clone()]), Some(kind)),
                ]);
                at = range.end;
            }
        }
        pieces.push((defuse(&text[at..]), None));
        Self { pieces }
    }
}

/// The mentions that lie within some bytes of the text, as bytes from their start.
fn mentions(scan: &Scan, within: Range<usize>) -> Vec<Span> {
    let (skipped, part) = (scan.text[..within.start].chars().count(), &scan.text[within]);
    let bytes: Vec<usize> = part.char_indices().map(|(at, _)| at).chain([part.len()]).collect();
    let byte = |point: usize| bytes.get(point.checked_sub(skipped)?).copied();
    let span = |it: &Mention| {
        let range = Some(byte(it.start)?..byte(it.end)?).filter(|range| !range.is_empty())?;
        // A version of nothing, or one with no number, is seldom right and only distracts.
        let is_telling = it.kind != Kind::Version
            || (it.product.is_some() && part[range.clone()].contains(|c: char| c.is_ascii_digit()));
        is_telling.then_some((range, it.kind))
    };
    scan.mentions.iter().filter_map(span).collect()
}

/// Where `name` stands as a word of its own, in any case.
fn occurrences(text: &str, name: &str) -> Vec<Range<usize>> {
    let (text, name) = (text.to_ascii_lowercase(), name.to_ascii_lowercase());
    let is_word = |range: &Range<usize>| {
        !text[..range.start].ends_with(char::is_alphanumeric)
            && !text[range.end..].starts_with(char::is_alphanumeric)
    };
    text.match_indices(&name).map(|(at, _)| at..at + name.len()).filter(is_word).collect()
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

/// `span`, widened to the ends of the versions that it covers in part.
fn whole_number(text: &str, span: &Range<usize>) -> Range<usize> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || ".-+~".contains(c);
    let start = text[..span.start].trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len();
    let rest = &text[span.end..];
    let tail = rest[..rest.len() - rest.trim_start_matches(is_part).len()].trim_end_matches(['.', '-']);
    start..span.end + tail.len()
}

fn dotted_numbers(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !".-+~".contains(c));
    let words = words.map(|word| word.trim_end_matches('.'));
    words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.')).map(|word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn scan(text: &str, spans: &[(usize, usize)]) -> Scan {
        let mention = |&(start, end)| Mention { kind: Kind::Product, start, end, product: None };
        Scan { text: text.into(), mentions: spans.iter().map(mention).collect(), ..Scan::default() }
    }

    #[test]
    fn offsets_count_code_points_and_markup_stays_text() {
        let html = Highlighted::body(&scan("€ <b>nginx</b> http://a.example/nginx", &[(5, 10), (32, 37)]))
            .to_string();
        assert_eq!(
            html,
            "€ &#60;b&#62;<mark class=\"product\">nginx</mark>&#60;/b&#62; hxxp://a[.]example/nginx"
        );
    }

    fn marked(highlighted: Highlighted) -> Vec<String> {
        highlighted.pieces.into_iter().filter_map(|(text, kind)| kind.map(|_| text)).collect()
    }

    #[test]
    fn evidence_marks_our_product_even_where_the_model_found_only_another() {
        let text = "Acme relays and Relay 1.2 are hit.";
        let finding = serde_json::json!({"product": "relay", "status": "unknown", "evidence": text});
        let finding: Finding = serde_json::from_value(finding).unwrap();
        assert_eq!(
            marked(Highlighted::evidence(&finding, Some(&scan(text, &[(0, 4)])))),
            ["Acme", "Relay", "1.2"]
        );
    }

    #[test]
    fn a_version_is_marked_only_with_a_product_and_a_number() {
        let mut scan = scan("Relay 1.2 or above, 2021", &[(0, 5)]);
        let version = |(start, end, product)| Mention { kind: Kind::Version, start, end, product };
        scan.mentions.extend([(6, 9, Some(0)), (13, 18, Some(0)), (20, 24, None)].map(version));
        assert_eq!(marked(Highlighted::body(&scan)), ["Relay", "1.2"]);
    }

    #[test]
    fn a_version_is_never_marked_in_part() {
        let mut scan = scan("Relay 7.2.15-h3. Gate 10.1", &[(0, 5), (17, 24)]);
        scan.mentions.push(Mention { kind: Kind::Version, start: 8, end: 11, product: Some(0) });
        assert_eq!(marked(Highlighted::body(&scan)), ["Relay", "7.2.15-h3", "Gate"]);
    }

    proptest::proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(8), ..Config::default() })]

        #[test]
        fn no_mentions_lose_or_repeat_any_text(text in "[aé😀 \n]{0,20}", spans in vec((0..24usize, 0..24usize), 0..6)) {
            let pieces = Highlighted::body(&scan(&text, &spans)).pieces;
            assert_eq!(pieces.into_iter().map(|piece| piece.0).collect::<String>(), text);
        }
    }
}
