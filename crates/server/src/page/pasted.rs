//! What kind of thing was pasted into Check.

use links::Address;

#[derive(Debug, PartialEq)]
pub(super) enum Pasted {
    Cves(Vec<String>),
    Links(Vec<String>),
    Text,
}

impl Pasted {
    pub fn read(text: &str) -> Self {
        let items: Vec<&str> =
            text.split_whitespace().flat_map(split_list).filter(|item| !item.is_empty()).collect();
        let is_cve = |item: &&str| matches!(&analyzer::cve_ids(item)[..], [id] if id.chars().count() == item.chars().count());
        let is_link = |item: &&str| item.contains(['.', '/']) && Address::read(item).is_ok();
        if items.is_empty() {
            Self::Text
        } else if items.iter().all(is_cve) {
            Self::Cves(analyzer::cve_ids(&items.join(" ")))
        } else if items.iter().all(is_link) {
            Self::Links(items.into_iter().map(str::to_owned).collect())
        } else {
            Self::Text
        }
    }
}

/// The items of a word that commas or semicolons join. Inside a link's path they end it only before another link.
fn split_list(word: &str) -> Vec<&str> {
    let (mut items, mut start) = (Vec::new(), 0);
    for (at, _) in word.match_indices([',', ';']) {
        let (item, rest) = (&word[start..at], word[at + 1..].trim_start_matches('"'));
        let has_path = item.split_once("//").map_or(item, |(_, rest)| rest).contains('/');
        let starts_link = ["http", "hxxp", "www."]
            .iter()
            .any(|start| rest.get(..4).is_some_and(|it| it.eq_ignore_ascii_case(start)));
        if !has_path || starts_link || rest.is_empty() {
            items.push(item.trim_matches('"'));
            start = at + 1;
        }
    }
    items.push(word[start..].trim_matches('"'));
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_split_between_links_and_not_inside_one() {
        let links = ["a.example", "https://b.example/x?y=1,2.5", "hxxp://c[.]example/"];
        let expected = Pasted::Links(links.map(String::from).to_vec());
        for separator in [",", ";", ", ", "\n", "\",\""] {
            assert_eq!(Pasted::read(&links.join(separator)), expected, "{separator:?}");
        }
    }

    #[test]
    fn ids_alone_are_a_question_and_with_words_a_text() {
        assert_eq!(Pasted::read("cve-2024-3400,\n"), Pasted::Cves(vec!["CVE-2024-3400".into()]));
        assert_eq!(Pasted::read("Patch CVE-2024-3400"), Pasted::Text);
    }
}
