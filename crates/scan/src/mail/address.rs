//! Mail addresses and their domains.

use std::sync::LazyLock;

use foldhash::HashSet;
use links::Address;
use sources::Mail;

/// No more of a long list of recipients is looked at.
pub(super) const MAX_RECIPIENTS: usize = 50;

/// The names of sites where anyone can have a mailbox, under whatever ending.
static FREE_MAIL: LazyLock<HashSet<&str>> =
    LazyLock::new(|| words_of(include_str!("../../data/free-mail.txt")));

pub(super) fn words_of(list: &str) -> HashSet<&str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}

/// The domain of a mail address, if it is one that mail can go to.
pub(super) fn domain_of(address: &str) -> Option<Address> {
    let (_, domain) = address.trim().trim_end_matches('>').rsplit_once('@')?;
    Address::read(domain).ok().filter(|domain| domain.tail().is_empty())
}

pub(super) fn label(site: &str) -> &str {
    site.split('.').next().unwrap_or_default()
}

pub(super) fn is_free_mail(domain: &Address) -> bool {
    FREE_MAIL.contains(label(domain.site())) && domain.name() == domain.site()
}

/// The domains of the recipients, and of the mailing list that passed the mail on.
pub(super) fn recipient_domains(mail: &Mail) -> impl Iterator<Item = Address> {
    mail.to.iter().take(MAX_RECIPIENTS).map(|to| &to.address).chain(&mail.list).filter_map(|to| domain_of(to))
}

/// The first addresses that a text spells out.
pub(super) fn addresses_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "<>()[]:,;".contains(c));
    words.filter(|word| word.contains('@')).map(|address| address.trim_end_matches('.')).take(100)
}
