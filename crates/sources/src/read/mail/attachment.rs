//! Reads a message's bodies and files. A file is told by its content, since a lure often claims a false type.

use std::collections::HashSet;

use super::message::Message;
use super::{mime, outlook, tnef};
use crate::content::Content;
use crate::read::archive;
use crate::read::budget::{Budget, contained};
use crate::read::file::{Opened, office, page, pdf, picture, rtf};
use crate::{Attachment, Problem, charset, html};

const PAGE_ENDINGS: [&str; 5] = [".html", ".htm", ".shtml", ".xhtml", ".svg"];
const TEXT_ENDINGS: [&str; 4] = [".txt", ".url", ".ics", ".csv"];
/// How the types start of files that hold no text or link.
const HARMLESS_TYPES: [&str; 6] = [
    "image/",
    "audio/",
    "video/",
    "application/pgp-signature",
    "application/pkcs7-signature",
    "application/x-pkcs7-signature",
];
const MAX_MEMBERS: usize = 1000;

impl Message {
    pub fn add_html(&mut self, markup: &str, budget: &Budget) {
        let mut page = page::read(html::parse(markup, None), budget);
        if page.has_script {
            page.harmless.push("a script in the body, which mail programs do not run".into());
        }
        if !page.qr_codes.is_empty() {
            let qr_codes = std::mem::take(&mut page.qr_codes);
            let picture = Attachment {
                content_type: "image/*".into(),
                inline: true,
                qr_codes,
                ..Attachment::default()
            };
            self.mail.attachments.push(picture);
        }
        self.harmless.append(&mut page.harmless);
        self.add(page.content);
    }

    /// The plain twin of an HTML body mostly repeats it, but a lure may stand in either alone.
    pub fn add_plain_twin(&mut self, plain: &str) {
        fn words(text: &str) -> impl Iterator<Item = &str> {
            let words = text.split(|c: char| c.is_whitespace() || "<>[]()".contains(c));
            words
                .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
                .filter(|word| !word.is_empty())
        }
        if plain.is_empty() {
            return;
        }
        let shown = &self.shown;
        let known: HashSet<&str> =
            words(&shown.text).chain(shown.links.iter().flat_map(|link| words(&link.url))).collect();
        let new = plain.lines().filter(|line| words(line).any(|word| !known.contains(word)));
        let new: String = new.flat_map(|line| [line, "\n"]).collect();
        self.add(Content::plain(&new));
    }

    pub fn attach_text(&mut self, file: Attachment, text: &str, budget: &Budget) {
        let opened = open_text(&file, text, budget);
        self.add_file(file, opened);
    }

    pub fn attach(&mut self, mut file: Attachment, bytes: &[u8], budget: &Budget) {
        match contained(|| self.open(&mut file, bytes, &budget.deeper()?)).flatten() {
            Ok(Some(opened)) => self.add_file(file, opened),
            Ok(None) => {}
            Err(problem) => {
                self.shown.unread.push(match problem {
                    Problem::Unsupported { .. } => file.to_string(),
                    _ => format!("{file}: {problem}"),
                });
                self.mail.attachments.push(file);
            }
        }
    }

    /// `None` when the file is a message, or the rest of this one, and has been added.
    fn open(
        &mut self,
        file: &mut Attachment,
        bytes: &[u8],
        budget: &Budget,
    ) -> Result<Option<Opened>, Problem> {
        let name = file.name.to_lowercase();
        let mut opened = Opened::default();
        if tnef::is_tnef(bytes) {
            self.absorb(tnef::read(bytes, budget)?);
            return Ok(None);
        } else if file.content_type == "multipart/signed" {
            self.absorb(mime::read(bytes, budget)?);
            return Ok(None);
        } else if outlook::is_compound_file(bytes) {
            self.add_inner(outlook::read(bytes, budget)?);
            return Ok(None);
        } else if name.ends_with(".eml") || file.content_type == "message/rfc822" {
            budget.spend(bytes.len())?;
            self.add_inner(mime::read(bytes, budget)?);
            return Ok(None);
        } else if picture::is_picture(bytes) {
            opened.add_qr_codes(picture::qr_codes(bytes.to_vec(), budget)?);
            opened.harmless.push(String::new());
        } else if bytes.starts_with(b"PK\x03\x04") {
            opened = self.open_zip(file, bytes, budget)?;
        } else if pdf::is_pdf(bytes) {
            opened = pdf::read(bytes.to_vec(), budget)?;
        } else if rtf::is_rtf(bytes) {
            opened.content = rtf::read(bytes);
        } else if is_page(file)
            || file.content_type.starts_with("text/")
            || TEXT_ENDINGS.iter().any(|it| name.ends_with(it))
        {
            opened = open_text(file, &charset::decode_markup(bytes, None).text, budget);
        } else if HARMLESS_TYPES.iter().any(|kind| file.content_type.starts_with(kind)) {
            opened.harmless.push(String::new());
        } else {
            return Err(Problem::Unsupported { what: "a file of an unknown kind", advice: "" });
        }
        Ok(Some(opened))
    }

    fn open_zip(&mut self, file: &mut Attachment, bytes: &[u8], budget: &Budget) -> Result<Opened, Problem> {
        let mut archive = archive::open_inner(bytes)?;
        if office::is_office(&archive) {
            return office::read(&mut archive, budget);
        }
        let names =
            office::names(&archive).filter(|name| !name.ends_with('/') && !name.starts_with("__MACOSX/"));
        file.members = names.take(MAX_MEMBERS + 1).collect();
        let mut inside = Self::default();
        if file.members.len() > MAX_MEMBERS {
            inside.shown.unread.push(format!("the files after the first {MAX_MEMBERS}"));
        }
        for name in file.members.iter().take(MAX_MEMBERS) {
            match office::member(&mut archive, name, budget) {
                Ok(bytes) => {
                    inside.attach(Attachment { name: name.clone(), ..Attachment::default() }, &bytes, budget)
                }
                Err(problem) => inside.shown.unread.push(format!("{name}: {problem}")),
            }
        }
        self.mail.inner.append(&mut inside.mail.inner);
        let members = inside.mail.attachments;
        Ok(Opened {
            content: inside.shown,
            harmless: inside.harmless,
            has_script: members.iter().any(|member| member.has_script),
            qr_codes: members.into_iter().flat_map(|member| member.qr_codes).collect(),
        })
    }

    /// Names the file in each of its notes. An empty note stands for the whole file.
    fn add_file(&mut self, mut file: Attachment, mut opened: Opened) {
        for note in opened.content.unread.iter_mut().chain(&mut opened.harmless) {
            *note = if note.is_empty() { file.to_string() } else { format!("{note} in {file}") };
        }
        (file.has_script, file.qr_codes) = (opened.has_script, opened.qr_codes);
        self.add(opened.content);
        self.harmless.append(&mut opened.harmless);
        self.mail.attachments.push(file);
    }
}

fn open_text(file: &Attachment, text: &str, budget: &Budget) -> Opened {
    if is_page(file) {
        let mut page = page::read(html::parse(text, None), budget);
        page.content.unread.extend(page.has_script.then(|| "the script".into()));
        return page;
    }
    let content = match file.content_type == "text/calendar" || file.name.ends_with(".ics") {
        true => Content::plain(&text.replace("\r\n", "\n").replace("\n ", "").replace("\\n", "\n")),
        false => Content::plain(text),
    };
    Opened { content, ..Opened::default() }
}

fn is_page(file: &Attachment) -> bool {
    let name = file.name.to_lowercase();
    PAGE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || matches!(&*file.content_type, "text/html" | "image/svg+xml" | "application/xhtml+xml")
}
