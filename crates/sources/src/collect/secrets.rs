//! The secrets in a source's address, which a private feed often repeats in its items' links.

use url::Url;

use crate::Document;

/// What stands in place of a secret.
pub(super) const HIDDEN: &str = "...";
const TOKEN_CHARS: usize = 20;
/// The last part of the name of a query's field that holds a secret.
const SECRET_FIELDS: [&str; 8] = ["key", "token", "secret", "auth", "pass", "password", "sig", "signature"];

#[derive(Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(url: &Url) -> Self {
        let fields = url.query().into_iter().flat_map(|query| query.split('&'));
        let in_query =
            fields.map(|field| field.split_once('=').unwrap_or(("", field))).filter(|(name, value)| {
                is_token(value) || SECRET_FIELDS.iter().any(|ending| name.to_lowercase().ends_with(ending))
            });
        let in_path = url.path().split('/').flat_map(tokens);
        let all = in_query.map(|(_, value)| value).chain(url.password()).chain(in_path);
        // Hiding a plain word would garble the texts, and tell what it is.
        let is_word = |secret: &str| secret.len() < 16 && secret.chars().all(char::is_alphabetic);
        let decoded = |secret: &str| url::form_urlencoded::parse(secret.as_bytes()).map(|it| it.0).collect();
        let spellings = all.flat_map(|secret| [secret.to_owned(), decoded(secret)]);
        Self(spellings.filter(|secret| secret.len() >= 8 && !is_word(secret)).collect())
    }

    pub fn hide(&self, text: &mut String) {
        for secret in &self.0 {
            if text.contains(secret) {
                *text = text.replace(secret, HIDDEN);
            }
        }
    }

    pub fn hide_in(&self, Document { id, guid, title, text, url, links, .. }: &mut Document) {
        let links = links.iter_mut().flat_map(|link| [&mut link.url, &mut link.text]);
        [id, title, text].into_iter().chain(guid).chain(url).chain(links).for_each(|text| self.hide(text));
    }
}

/// The parts of one step of a path that look like tokens.
pub(super) fn tokens(step: &str) -> Vec<&str> {
    let parts = step.split('.').flat_map(|part| part.split(move |c| !is_token(part) && "-_".contains(c)));
    parts.filter(|part| is_token(part)).collect()
}

/// A long run of letters and digits, a UUID, or URL-safe Base64; not words joined by hyphens.
fn is_token(word: &str) -> bool {
    let count = |wanted: fn(&char) -> bool| word.chars().filter(wanted).count();
    let joints = count(|c| "-_".contains(*c));
    let is_hex = count(char::is_ascii_hexdigit) + joints == word.len();
    let is_mixed = count(char::is_ascii_uppercase).min(count(char::is_ascii_lowercase)) >= 5;
    word.len() >= TOKEN_CHARS
        && count(char::is_ascii_digit) > 0
        && (joints == 0 || (is_hex || is_mixed) && 8 * joints <= word.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_hidden_and_words_are_not() {
        let uuid = "550e8400-e29b-41d4-a716-446655440000";
        for (address, text, shown) in [
            (&*format!("/p/{uuid}.xml"), uuid, false),
            ("/feed-a1b2c3d4e5f6g7h8i9j0k.rss", "a1b2c3d4e5f6g7h8i9j0k", false),
            ("/Zk3_qLw9Xv-Tb7RmYc2HsPd8/rss", "Zk3_qLw9Xv-Tb7RmYc2HsPd8", false),
            ("/rss?feed_token=s3%2Fcret99", "s3/cret99", false),
            ("/rss?apiKey=T0PSECRET", "T0PSECRET", false),
            ("/cybersecurity-advisories-2026/all.xml", "cybersecurity-advisories-2026", true),
            ("/rss?keyword=log4shell", "log4shell", true),
            ("/rss?key=security", "security", true),
        ] {
            let mut hidden = text.to_owned();
            Secrets::of(&format!("https://a.example{address}").parse().unwrap()).hide(&mut hidden);
            assert_eq!(hidden, if shown { text } else { HIDDEN }, "{address}");
        }
    }
}
