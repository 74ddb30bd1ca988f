//! Attachments of the kinds that carry malware, or a sign-in page.

use sources::{Attachment, Mail};

use super::signal::{PHISHING_POINTS, Signal, quoted, strongest};

#[rustfmt::skip]
const PROGRAMS: [&str; 33] = [
    "apk", "appx", "bat", "chm", "cmd", "com", "cpl", "dll", "exe", "hta", "img", "iqy", "iso", "jar", "js", "jse",
    "library-ms", "lnk", "msc", "msi", "msix", "pif", "ps1", "rdp", "reg", "scr", "url", "vbe", "vbs", "vhd", "vhdx",
    "wsf", "xll",
];
const WITH_MACROS: [&str; 8] = ["docm", "dotm", "one", "ppam", "pptm", "xlam", "xlsm", "xltm"];
const PAGES: [&str; 7] = ["htm", "html", "mht", "mhtml", "shtml", "svg", "xhtml"];
/// Archives that are rare in honest mail.
const ODD_ARCHIVES: [&str; 9] = ["7z", "ace", "arj", "cab", "lzh", "r00", "rar", "uue", "z"];
/// What a program's name pretends to end in.
const DOCUMENTS: [&str; 8] = ["doc", "docx", "jpeg", "jpg", "pdf", "png", "xls", "xlsx"];

pub(super) fn signals(mail: &Mail) -> Option<Signal> {
    strongest(mail.attachments.iter().flat_map(of_attachment))
}

fn of_attachment(attachment: &Attachment) -> Vec<Signal> {
    let name = quoted(&attachment.name);
    let mut signals = Vec::new();
    if let Some((points, what)) =
        by_name(&attachment.name).filter(|(points, _)| !attachment.inline || *points > 3.0)
    {
        signals.push(Signal::new(points, format!("the attachment {name} is {what}")));
    }
    for member in &attachment.members {
        // Archives of source code and of saved pages are honest, so this is less than for the bare file.
        let inside = by_name(member)
            .map(|(points, what)| (points - if attachment.members.len() > 3 { 2.5 } else { 0.5 }, what));
        signals.extend(
            inside.map(|(points, what)| {
                Signal::new(points, format!("{name} holds {}, {what}", quoted(member)))
            }),
        );
    }
    if attachment.has_script && !attachment.inline {
        signals.push(Signal::new(3.5, format!("the attachment {name} runs a script when it is opened")));
    }
    if attachment.qr_codes.iter().any(|code| code.contains("://")) {
        signals.push(Signal::new(
            1.0,
            "it has a link in a QR code, which is opened away from the mail's defences",
        ));
    }
    signals
}

fn by_name(name: &str) -> Option<(f32, &'static str)> {
    let lower = name.trim_end_matches([' ', '.']).to_lowercase();
    let mut endings = lower.rsplit('.').map(str::trim);
    let (ending, before) = (endings.next()?, endings.next()?);
    let is_active = PROGRAMS.contains(&ending) || PAGES.contains(&ending);
    Some(match () {
        () if lower.contains('\u{202e}') || is_active && DOCUMENTS.contains(&before) => {
            (PHISHING_POINTS + 0.5, "named to look like another kind of file")
        }
        () if PROGRAMS.contains(&ending) => (PHISHING_POINTS, "a program, or a file that starts one"),
        () if WITH_MACROS.contains(&ending) => (2.5, "a document that can run code"),
        () if PAGES.contains(&ending) => (2.0, "a web page, which can ask for a password"),
        () if ODD_ARCHIVES.contains(&ending) => (2.0, "an archive that filters cannot look into"),
        () => return None,
    })
}
