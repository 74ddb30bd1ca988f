//! A row's name without the version that installers, banners and lists write into it.

use super::banner;
use super::names::spelling::starts_numeric;

/// The parts of "7-Zip 23.01 (x64)", "Apache/2.4.52 (Ubuntu)" or "django==4.2.1".
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Title {
    /// What stands before the version.
    pub name: String,
    pub version: Option<String>,
    /// What stands after it.
    pub tail: String,
}

const SEPARATORS: [char; 8] = [' ', '\t', '@', '=', ',', ';', '/', '_'];

impl Title {
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let title = Self::split(text);
        // Most names end with their version. Only a banner goes on at length.
        let may_be_banner =
            title.tail.len() > 12 || title.version.is_none() && text.len() > 24 && text.contains('.');
        match may_be_banner.then(|| banner::read(text)).flatten() {
            Some((product, version)) => Self {
                name: product.replace([':', '_'], " "),
                version: Some(version.to_owned()),
                tail: title.tail,
            },
            None => title,
        }
    }

    fn split(text: &str) -> Self {
        let text =
            ["SSH-2.0-", "SSH-1.99-"].iter().find_map(|start| text.strip_prefix(start)).unwrap_or(text);
        let text = [".app", ".exe", ".jar"].iter().find_map(|end| text.strip_suffix(end)).unwrap_or(text);
        let Some(start) = version_start(text) else {
            return Self { name: text.to_owned(), version: None, tail: String::new() };
        };
        let name = text[..start].trim_end_matches(SEPARATORS).trim_end_matches([' ', '-', '(', ':']);
        let name = match name.rsplit_once(' ') {
            Some((shorter, last))
                if ["version", "release", "ver."].contains(&last.to_lowercase().as_str()) =>
            {
                shorter.trim_end_matches([' ', ',', '-'])
            }
            _ => name,
        };
        let (version, tail) =
            text[start..].split_at(text[start..].find([' ', ',', ';']).unwrap_or(text.len() - start));
        let version = if version.contains('(') { version } else { version.trim_end_matches(')') };
        Self { name: name.to_owned(), version: Some(version.to_owned()), tail: tail.trim().to_owned() }
    }
}

/// Where the first dotted number stands that is a word of its own, after a name.
fn version_start(text: &str) -> Option<usize> {
    let is_one_word = !text.contains(' ');
    let separators = text.match_indices(|c| SEPARATORS.contains(&c) || c == '-' && is_one_word);
    separators.map(|(at, _)| at + 1).find(|&start| {
        let digits = text[start..].trim_start_matches(['v', 'V']);
        let digits =
            digits.split_once(':').filter(|(epoch, _)| epoch.len() < 3).map_or(digits, |(_, rest)| rest);
        let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_dotted = starts_numeric(&text[start..]) && after.strip_prefix('.').is_some_and(starts_numeric);
        let before = text[..start - 1].trim_end().to_ascii_lowercase();
        // Windows 8.1 is a product, with versions of its own.
        is_dotted
            && before.contains(char::is_alphabetic)
            && !(before.ends_with("windows") && digits.starts_with("8.1"))
    })
}
