//! A mail server's report that a mail could not be delivered.

use std::sync::LazyLock;

use regex::Regex;
use sources::Mail;

const SERVERS: [&str; 4] = ["mailer-daemon", "mail-daemon", "maildelivery", "postmaster"];

/// A quoted header, or a status code of SMTP.
static EVIDENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?im-u)^[> ]*(?:received|message-id|final-recipient):|\b[45]\.\d\.\d{1,2}\b|\b(?:55|45)\d[ -]",
    )
    .expect("a valid pattern")
});

/// Such a report has the words of a lure, and a name that is not its domain's. It is known by quoting what failed.
pub(super) fn is_bounce(mail: &Mail) -> bool {
    let is_server =
        |address: &str| SERVERS.contains(&&*address.split('@').next().unwrap_or_default().to_lowercase());
    let has_status = mail.attachments.iter().any(|part| part.content_type.ends_with("delivery-status"));
    let is_from_server = mail.from.first().is_some_and(|from| is_server(&from.address));
    has_status || is_from_server && (!mail.inner.is_empty() || EVIDENCE.is_match(&mail.text))
}
