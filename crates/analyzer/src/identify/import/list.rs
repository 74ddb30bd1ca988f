//! Assets from a list with no header, and the refusal of a text that is no list of products.

use tables::Rows;

use super::Import;
use crate::identify::names::catalogue::is_everyday;
use crate::identify::names::spelling::words;
use crate::identify::title::Title;
use crate::{Asset, Error, identify};

impl Import {
    pub(super) fn read_list(&mut self, rows: Rows) -> Result<(), Error> {
        let name = rows.name().clone();
        let (mut lines, mut sentences, mut first) = (0, 0, None);
        for row in rows {
            let Some(row) = self.unless_bad(row)? else { continue };
            let line = row.get(0);
            if line.starts_with('#') {
                continue;
            }
            lines += 1;
            sentences += usize::from(is_sentence(line));
            first.get_or_insert_with(|| line.chars().take(80).collect::<String>());
            self.add(split_line(Asset::new(line, "")), || format!("{name}, {}", row.place()), true);
        }
        // What a failed download or command leaves behind must not take an inventory's place.
        let is_known = |asset: &Asset| asset.version.is_some() || identify(asset).is_recognised();
        match first {
            Some(first)
                if sentences * 2 >= lines
                    || is_sentence(&first) && !self.assets.iter().any(is_known)
                    || !self.assets.iter().any(is_product) =>
            {
                let advice = "if it is one, put a line that says `product` above it";
                Err(Error::content(
                    name,
                    format!(
                        "this does not read as a list of products (it starts \"{}\"); {advice}",
                        tables::printable(&first)
                    ),
                ))
            }
            _ => Ok(()),
        }
    }
}

/// Whether a line reads as prose or as a program's message.
fn is_sentence(line: &str) -> bool {
    const FAILURES: &str = "error errors failed failure denied expired unauthorized unauthorised forbidden invalid unavailable exception traceback timeout timed please sorry";
    let parts: Vec<&str> = line.split_whitespace().collect();
    let is_lower = |part: &&&str| part.trim_end_matches(['.', ',']).chars().all(|c| c.is_lowercase());
    let lower = parts.iter().filter(is_lower).count();
    let has_failure = words(line).iter().any(|word| FAILURES.split(' ').any(|failure| failure == word));
    let is_labelled = parts.first().is_some_and(|first| first.ends_with(':'));
    let is_ended = line.ends_with(['.', '!', '?']);
    let has_version = Title::parse(line).version.is_some();
    (is_ended || is_labelled) && lower >= 2
        || lower >= 6
        || has_failure && parts.len() > 1 && (!has_version || is_labelled)
        || line.starts_with("HTTP/")
}

/// Whether anything shows the asset to be a product: a version, a word of its own, or a known name.
fn is_product(asset: &Asset) -> bool {
    const STATUSES: [&str; 6] = ["unauthorized", "unauthorised", "forbidden", "undefined", "null", "nil"];
    let is_own = |word: &String| !is_everyday(word) && !STATUSES.contains(&word.as_str());
    let is_well_known = || identify(asset).product.is_well_known();
    asset.version.is_some()
        || asset.purl.is_some()
        || words(&asset.product).iter().any(is_own)
        || is_well_known()
}

/// A line of a list may be "nginx 1.24.0", "django==4.2.1", a package URL or a CPE name.
pub(super) fn split_line(asset: Asset) -> Asset {
    let line = asset.product.trim_start_matches(['-', '*', '•', ' ']).to_owned();
    if line.starts_with("pkg:") {
        return Asset { product: String::new(), purl: Some(line), ..asset };
    }
    if line.starts_with("cpe:") {
        return Asset { product: String::new(), cpe: Some(line), ..asset };
    }
    match Title::parse(&line) {
        Title { name, version: version @ Some(_), tail } if tail.is_empty() => {
            Asset { product: name, version, ..asset }
        }
        _ => Asset { product: line, ..asset },
    }
}
