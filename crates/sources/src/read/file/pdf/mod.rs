//! The text, links and QR codes of a PDF.

mod font;
mod layout;
mod load;
mod page;
mod pictures;

use std::collections::HashSet;

use lopdf::{Dictionary, Document, Object, decode_text_string};

use super::qr::Grey;
use super::{Opened, PICTURES};
use crate::read::budget::Budget;
use crate::{MAX_TEXT_BYTES, Problem, html};

const MAX_PAGES: usize = 5000;
const MAX_LINK_BYTES: usize = 8 << 20;
/// With fewer letters, a page that has a picture is taken for a scan.
const LEAST_LETTERS: usize = 20;

/// Readers take a header that stands anywhere in the first kilobyte.
pub(in crate::read) fn is_pdf(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(1024)];
    start.starts_with(b"%PDF-") || memchr::memmem::find(start, b"%PDF-").is_some() && bytes.contains(&0)
}

pub(in crate::read) fn read(bytes: Vec<u8>, budget: &Budget) -> Result<Opened, Problem> {
    budget.watch(move |budget| {
        let pdf = load::load(&bytes, budget)?;
        drop(bytes);
        let mut opened = read_pages(&pdf, budget)?;
        let mut link_bytes = 0;
        pdf.objects.values().for_each(|object| find_actions(object, &pdf, &mut opened, &mut link_bytes));
        Ok(opened)
    })
}

fn read_pages(pdf: &Document, budget: &Budget) -> Result<Opened, Problem> {
    let mut reader = page::Reader::new(pdf, budget);
    let (mut opened, mut searched) = (Opened::default(), HashSet::new());
    let (mut pages, mut scans, mut garbled) = (0, Vec::new(), Vec::new());
    for (number, page) in (1..).zip(pdf.page_iter()) {
        if number > MAX_PAGES || reader.layout.text.len() > MAX_TEXT_BYTES {
            opened.content.unread.push(format!("the pages after page {pages}"));
            break;
        }
        pages = number;
        if let Err(problem) = reader.page(page) {
            opened.content.unread.push(format!("page {number}: {problem}"));
        }
        let drawn = std::mem::take(&mut reader.drawn);
        if drawn.letters < LEAST_LETTERS && !drawn.pictures.is_empty() {
            scans.push(number);
        } else if drawn.unknown_letters * 10 > drawn.letters {
            garbled.push(number);
        }
        for picture in
            drawn.pictures.into_iter().filter(|picture| searched.insert(std::ptr::from_ref(*picture)))
        {
            budget.check_time()?;
            opened.add_picture(pictures::of_stream(picture, pdf).and_then(codes));
        }
        opened.add_picture(codes(pictures::of_squares(&drawn.squares)));
        budget.check_time()?;
    }
    // A report's cover is often a picture.
    if scans.len() * 2 >= pages || reader.layout.text.is_empty() {
        opened.content.unread.push("the text that is a picture or a drawing".into());
    } else if !searched.is_empty() {
        opened.harmless.push(PICTURES.into());
    }
    if let Some(first) = garbled.first() {
        let others =
            if garbled.len() > 1 { format!(" and {} more", garbled.len() - 1) } else { String::new() };
        opened
            .content
            .unread
            .push(format!("the text in fonts that name no letters, on page {first}{others}"));
    }
    let in_codes = std::mem::replace(&mut opened.content.text, reader.layout.text);
    if opened.content.text.len() <= MAX_TEXT_BYTES {
        opened.content.text.truncate(opened.content.text.trim_end().len());
    }
    opened.content.push(&in_codes);
    Ok(opened)
}

fn codes(picture: Option<Grey>) -> Result<Vec<String>, Problem> {
    picture.as_ref().map_or(Ok(Vec::new()), Grey::codes)
}

/// Links, scripts and embedded files, wherever they hang: on a page, a button, a bookmark or the file's opening.
fn find_actions(object: &Object, pdf: &Document, opened: &mut Opened, link_bytes: &mut usize) {
    let dictionary: &Dictionary = match object {
        Object::Array(items) => {
            return items.iter().for_each(|item| find_actions(item, pdf, opened, link_bytes));
        }
        Object::Dictionary(dictionary) => dictionary,
        _ => return,
    };
    let action = dictionary.get(b"S").and_then(Object::as_name).unwrap_or_default();
    let mut note = |part: &str| {
        if !opened.content.unread.iter().any(|known| known == part) {
            opened.content.unread.push(part.into());
        }
    };
    if dictionary.has(b"EF") {
        note("an embedded file");
    }
    if dictionary.has(b"JS") || action == b"Launch" {
        note("a script");
        opened.has_script = true;
    }
    let target = match dictionary.get_deref(if action == b"SubmitForm" { b"F" } else { b"URI" }, pdf) {
        Ok(Object::Dictionary(file)) => file.get_deref(b"F", pdf).ok(),
        other => other.ok(),
    };
    match target {
        Some(_) if *link_bytes > MAX_LINK_BYTES => note("the links after the first 8 MB of them"),
        Some(target @ Object::String(bytes, _)) => {
            let url =
                String::from_utf8(bytes.clone()).or_else(|_| decode_text_string(target)).unwrap_or_default();
            *link_bytes += url.len();
            html::absolute(&url, None).iter().for_each(|url| opened.content.link(url));
        }
        _ => {}
    }
    dictionary.iter().for_each(|(_, value)| find_actions(value, pdf, opened, link_bytes));
}
