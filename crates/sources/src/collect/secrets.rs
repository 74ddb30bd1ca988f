//! Keeps a source's address out of its documents, since a private feed often repeats its token in their links.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::Document;

/// What stands in place of a secret.
const HIDDEN: &str = "...";
/// Hiding anything shorter would garble the texts.
const LEAST_CHARS: usize = 8;

#[derive(Default)]
pub(super) struct Secrets(Vec<(String, String)>);

impl Secrets {
    /// Every part of the password, the path and the query is taken for a secret, unless it is plain words.
    /// Even those are hidden where they stand as the same field of a query.
    pub fn of(url: &Url) -> Self {
        let fields = url.query().into_iter().flat_map(|query| query.split('&'));
        let fields: Vec<(&str, &str)> =
            fields.map(|field| field.split_once('=').unwrap_or(("", field))).collect();
        let values = fields.iter().map(|(_, value)| *value);
        let parts =
            url.path().split(['/', ';', '=']).chain(values).chain(url.password()).chain([url.username()]);
        let with_pieces = parts
            .flat_map(|part| std::iter::once(part).chain(part.split('.')).chain(part.split(['.', '-', '_'])));
        let decoded = |secret: &str| url::form_urlencoded::parse(secret.as_bytes()).map(|it| it.0).collect();
        let spellings = with_pieces.flat_map(|part| [part.to_owned(), decoded(part)]);
        let alone = spellings.filter(|part| part.len() >= LEAST_CHARS && !is_plain(part));
        let named = fields.iter().filter(|(name, value)| !name.is_empty() && value.len() >= LEAST_CHARS);
        let in_query = named.map(|(name, value)| (format!("{name}={value}"), format!("{name}={HIDDEN}")));
        Self(alone.map(|secret| (secret, HIDDEN.to_owned())).chain(in_query).collect())
    }

    pub fn hide(&self, text: &mut String) {
        for (secret, shown) in &self.0 {
            if text.contains(secret) {
                *text = text.replace(secret, shown);
            }
        }
    }

    pub fn hide_in(&self, Document { id, guid, title, text, url, links, author, .. }: &mut Document) {
        let links = links.iter_mut().flat_map(|link| [&mut link.url, &mut link.text]);
        let texts = [id, title, text].into_iter().chain(guid).chain(url).chain(author).chain(links);
        texts.for_each(|text| self.hide(text));
    }
}

/// Such as `cybersecurity-advisories`, `CiscoSecurityAdvisory.xml`, `CVE-2026-1234` or `log4shell`.
fn is_plain(part: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let words = "[a-z]{0,15}(?:[A-Z][a-z]{2,14})*|[A-Z]{1,10}";
        Regex::new(&format!("^(?:(?:{words})[0-9]{{0,4}}|[0-9]{{1,7}}|[a-z]{{1,6}}[0-9][a-z]{{1,6}})$"))
            .expect("a valid pattern")
    });
    part.split(['.', '-', '_', ' ', '+', ',']).all(|word| WORD.is_match(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_but_plain_words_are_hidden() {
        let uuid = "550e8400-e29b-41d4-a716-446655440000";
        for (address, text, shown) in [
            (&*format!("/p/{uuid}.xml"), uuid, HIDDEN),
            ("/feed-a1b2c3d4e5f6g7h8i9j0k.rss", "a1b2c3d4e5f6g7h8i9j0k", HIDDEN),
            ("/Zk3_qLw9Xv-Tb7RmYc2HsPd8/rss", "Zk3_qLw9Xv-Tb7RmYc2HsPd8", HIDDEN),
            ("/f/Kd8Xq2Lm/p.xml", "Kd8Xq2Lm", HIDDEN),
            ("/qwhdkzmxncbvlpoiuy/rss", "qwhdkzmxncbvlpoiuy", HIDDEN),
            ("/rss?feed_token=s3%2Fcret99", "s3/cret99", HIDDEN),
            ("/rss?apiKey=T0PSECRET", "T0PSECRET", HIDDEN),
            ("/rss?u=swordfish", "swordfish, /a?u=swordfish", "swordfish, /a?u=..."),
            (
                "/cybersecurity-advisories-2026/all.xml",
                "cybersecurity-advisories",
                "cybersecurity-advisories",
            ),
            ("/rss?keyword=log4shell", "log4shell", "log4shell"),
            ("/tag/CVE-2026-12345/feed", "CVE-2026-12345", "CVE-2026-12345"),
        ] {
            let mut hidden = text.to_owned();
            Secrets::of(&format!("https://a.example{address}").parse().unwrap()).hide(&mut hidden);
            assert_eq!(hidden, shown, "{address}");
        }
    }
}
