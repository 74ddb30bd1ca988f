//! Office's zip files: the text of a Word document, and the links, macros and QR codes of any of them.

use std::collections::HashMap;
use std::io::{Read, Seek};

use quick_xml::events::Event;
use zip::ZipArchive;

use super::{Opened, PICTURES, picture, word};
use crate::content::MAX_LINKS;
use crate::read::budget::Budget;
use crate::read::xml::{attribute, lenient_reader};
use crate::{Problem, charset, html};

const MAX_MEMBERS: usize = 5000;
/// How the names start of a Word document's parts with text, in the order in which they are read.
const TEXTS: [&str; 6] =
    ["word/document", "word/footnotes", "word/endnotes", "word/comments", "word/header", "word/footer"];

pub(in crate::read) fn is_office(archive: &ZipArchive<impl Read + Seek>) -> bool {
    archive.index_for_name("[Content_Types].xml").is_some()
}

pub(in crate::read) fn is_word(archive: &ZipArchive<impl Read + Seek>) -> bool {
    is_office(archive) && names(archive).any(|name| name.starts_with(TEXTS[0]))
}

pub(in crate::read) fn names(archive: &ZipArchive<impl Read + Seek>) -> impl Iterator<Item = String> {
    (0..archive.len()).filter_map(|index| Some(archive.name_for_index(index)?.ok()?.into_owned()))
}

pub(in crate::read) fn member(
    archive: &mut ZipArchive<impl Read + Seek>,
    name: &str,
    budget: &Budget,
) -> Result<Vec<u8>, Problem> {
    budget.unpack(archive.by_name(name).map_err(|error| Problem::malformed("zip", error))?)
}

pub(in crate::read) fn read(
    archive: &mut ZipArchive<impl Read + Seek>,
    budget: &Budget,
) -> Result<Opened, Problem> {
    if archive.len() > MAX_MEMBERS {
        return Err(Problem::malformed(
            "as a document",
            format_args!("it has more than {MAX_MEMBERS} parts"),
        ));
    }
    let names: Vec<String> = names(archive).collect();
    let mut opened = Opened::default();
    if !is_word(archive) {
        opened.content.unread.push("the text".into());
    }
    let mut xml = |name: &str| Ok::<_, Problem>(charset::decode(&member(archive, name, budget)?, None).text);
    let mut targets = HashMap::new();
    for name in names.iter().filter(|name| name.ends_with(".rels")) {
        targets.insert(name.replace("_rels/", "").replace(".rels", ""), outside_targets(&xml(name)?));
    }
    for start in TEXTS {
        for name in names.iter().filter(|name| name.starts_with(start) && name.ends_with(".xml")) {
            opened.content.append(word::read_part(&xml(name)?, targets.get(name))?);
        }
    }
    // A remote template or object is fetched with no click.
    let mut others: Vec<&String> = targets.values().flat_map(HashMap::values).collect();
    others.sort_unstable();
    let shown: std::collections::HashSet<_> =
        opened.content.links.iter().map(|link| link.url.clone()).collect();
    others.into_iter().filter(|url| !shown.contains(*url)).for_each(|url| opened.content.link(url));
    for name in &names {
        let lower = name.to_lowercase();
        if lower.ends_with("vbaproject.bin") {
            opened.has_script = true;
            opened.content.unread.push("a macro".into());
        } else if lower.contains("/embeddings/") && !lower.ends_with('/') {
            opened.content.unread.push("an embedded file".into());
        } else if [".png", ".jpg", ".jpeg", ".gif", ".webp"]
            .iter()
            .any(|ending| lower.contains("/media/") && lower.ends_with(ending))
        {
            opened.add_picture(
                member(archive, name, budget).and_then(|bytes| picture::qr_codes(bytes, budget)),
            );
            opened.harmless = vec![PICTURES.into()];
        }
    }
    Ok(opened)
}

/// The addresses outside the file, by the id that a part knows them by.
fn outside_targets(relationships: &str) -> HashMap<String, String> {
    let (mut reader, mut targets) = (lenient_reader(relationships), HashMap::new());
    while targets.len() < MAX_LINKS {
        match reader.read_event() {
            Ok(Event::Start(link) | Event::Empty(link)) if attribute(&link, "TargetMode") == "External" => {
                let url = html::absolute(&attribute(&link, "Target"), None);
                // The author's own template is named by its place on their disk.
                let url = url.filter(|url| !url.starts_with("file:///") || url.starts_with("file:///\\\\"));
                targets.extend(url.map(|url| (attribute(&link, "Id"), url)));
            }
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => {}
        }
    }
    targets
}
