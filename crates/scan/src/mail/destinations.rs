//! Where a mail sends its reader.

use links::{Address, Assessment, Trust, Verdict, defang};
use sources::Mail;

use super::address::{addresses_in, domain_of, is_free_mail, recipient_domains};
use super::sender::Sender;
use super::signal::{PHISHING_POINTS, Signal, strongest};

/// Shared hosts that honest mail links to in its footer.
#[rustfmt::skip]
const PROFILE_SITES: [&str; 14] = [
    "apple.com", "bsky.app", "facebook.com", "github.com", "instagram.com", "linkedin.com", "medium.com", "pinterest.com",
    "reddit.com", "tiktok.com", "twitter.com", "x.com", "youtu.be", "youtube.com",
];

fn site(link: &Assessment) -> &str {
    link.judgement.site.as_deref().unwrap_or_default()
}

fn host(link: &Assessment) -> String {
    defang(link.judgement.host.as_deref().unwrap_or_default())
}

fn is_senders(link: &Assessment, sender: &Sender) -> bool {
    // Anyone can name a host of their own site after the sender.
    let is_at_service = link.trust != Trust::Unlisted;
    if is_at_service && link.judgement.host.as_deref().is_some_and(|host| sender.is_tenant_at(host)) {
        return true;
    }
    let is_same_site = sender.address.as_ref().is_some_and(|own| own.site() == site(link));
    sender.owns(site(link))
        && match link.trust {
            Trust::Trusted | Trust::Established => true,
            Trust::SharedPage | Trust::Tenant | Trust::Shortener => is_same_site && sender.is_known(),
            // An unknown site with a known sender's name in it is just what a lure has.
            _ => is_same_site || !sender.is_known(),
        }
}

/// The links that could be what the mail is for.
fn destinations<'a>(links: &[&'a Assessment]) -> impl Iterator<Item = &'a Assessment> {
    let is_destination = |link: &&Assessment| {
        link.judgement.phishing.is_some()
            && link.trust != Trust::Trusted
            && !PROFILE_SITES.contains(&site(link))
    };
    links.iter().copied().filter(is_destination)
}

pub(super) fn signals(
    mail: &Mail,
    links: &[&Assessment],
    sender: &Sender,
    is_authentic: Option<bool>,
    has_lure: bool,
) -> Vec<Signal> {
    let links_home =
        links.iter().any(|link| is_senders(link, sender) && link.judgement.verdict < Verdict::Suspicious);
    // Without proof of the sender, a lure's true links may only be copied.
    let links_home = links_home && (is_authentic == Some(true) || !has_lure);
    let flagged = links.iter().filter_map(|link| flagged(link, sender, links_home));
    // A list signs each mail with its own page, and colleagues send links to their own site.
    let familiar: Vec<Address> = recipient_domains(mail).collect();
    let is_familiar = |link: &Assessment| {
        link.trust == Trust::Unlisted && familiar.iter().any(|to| to.site() == site(link))
    };
    let is_newsletter = mail.list_unsubscribe && links.iter().any(|link| link.trust == Trust::Tracker);
    let strange = destinations(links).filter(|link| !links_home && !is_familiar(link));
    let foreign = strange.filter_map(|link| foreign(link, sender, has_lure, is_newsletter));
    let signals = [strongest(flagged.chain(foreign)), free_contact(mail, has_lure)];
    signals.into_iter().flatten().collect()
}

fn flagged(link: &Assessment, sender: &Sender, links_home: bool) -> Option<Signal> {
    let points = match (link.judgement.verdict, link.breaks_a_rule) {
        _ if link.trust == Trust::Blocked => 2.0 * PHISHING_POINTS,
        (Verdict::Phishing, true) => PHISHING_POINTS,
        // The sender's domain is weighed on its own.
        (Verdict::Phishing, false) if is_senders(link, sender) => 2.0,
        (Verdict::Phishing, false) => 3.5,
        (Verdict::Suspicious, true) => 3.0,
        (Verdict::Suspicious, false) if links_home || is_senders(link, sender) => 1.0,
        (Verdict::Suspicious, false) => 0.5 + 2.25 * link.judgement.phishing?,
        _ => return None,
    };
    let (verdict, why) = (link.judgement.verdict, link.judgement.reasons.first()?);
    Some(Signal::new(points, format!("its link to {} is {verdict}: {why}", host(link))))
}

/// A link in a mail that has none to its sender's site.
fn foreign(link: &Assessment, sender: &Sender, has_lure: bool, is_newsletter: bool) -> Option<Signal> {
    let (points, what) = match link.trust {
        _ if is_senders(link, sender) => return None,
        Trust::Address => (2.5, "a bare IP address"),
        Trust::SharedPage | Trust::Tenant => (1.75, "a page that anyone can have put there"),
        Trust::Shortener => (1.5, "a shortener, which hides where it leads"),
        Trust::Tracker if sender.owns(link.judgement.host.as_deref()?) => return None,
        _ if sender.address.is_none() || !sender.is_known() && sender.is_named_in(site(link)) => {
            return None;
        }
        Trust::Unlisted => (1.0, "a little-known site that is not the sender's"),
        Trust::Tracker if has_lure => (0.25, "a click tracker, which hides where it leads"),
        _ => return None,
    };
    let doubt = link.judgement.phishing?.min(0.5) + if has_lure { 0.5 } else { 0.0 };
    let reason = format!("it sends the reader to {}, {what}", host(link));
    let is_common = match link.trust {
        Trust::Unlisted | Trust::Tracker => true,
        Trust::Address => false,
        // A mail service keeps its customers' archives and forms on shared hosts.
        _ => is_newsletter && !has_lure,
    };
    Some(Signal { points: points + doubt, reason, is_common })
}

/// A lure with no page of its own has the reader write to a free mailbox.
fn free_contact(mail: &Mail, has_lure: bool) -> Option<Signal> {
    if !has_lure {
        return None;
    }
    let in_headers = |address: &str| {
        mail.from
            .iter()
            .chain(&mail.to)
            .chain(&mail.reply_to)
            .any(|known| known.address.eq_ignore_ascii_case(address))
    };
    let in_links = mail.links.iter().filter_map(|link| link.url.strip_prefix("mailto:")?.split('?').next());
    let mut addresses = in_links.take(100).chain(addresses_in(&mail.text));
    let address = addresses.find(|address| {
        domain_of(address).is_some_and(|domain| is_free_mail(&domain)) && !in_headers(address)
    })?;
    Some(Signal::new(1.0, format!("it gives a free mailbox, {}, as its contact", defang(address))))
}

/// Whether the markup hides the target of a link to a site that is not well known.
pub(super) fn has_doubtful_button(mail: &Mail, links: &[&Assessment]) -> bool {
    let is_doubtful = |link: &&&Assessment| !matches!(link.trust, Trust::Trusted | Trust::Established);
    let is_button = |link: &&Assessment| {
        mail.links.iter().any(|button| button.url == link.judgement.input && button.text != button.url)
    };
    links.iter().filter(is_doubtful).take(100).any(is_button)
}

/// What speaks for a mail. An honest notice and a lure have the same words, but the notice leads to its sender.
pub(super) fn credit(
    links: &[&Assessment],
    sender: &Sender,
    is_authentic: Option<bool>,
    has_lure: bool,
) -> Option<Signal> {
    let links_home = links.iter().any(|link| is_senders(link, sender));
    // A forged lure may copy a brand's footer, with its true links, and hide its own behind a tracker.
    let trusts_trackers = is_authentic == Some(true) || !has_lure;
    let leads_only_home = destinations(links)
        .all(|link| is_senders(link, sender) || trusts_trackers && link.trust == Trust::Tracker);
    let points = match (is_authentic, sender.is_known()) {
        (Some(true) | None, true) if links_home && leads_only_home => 3.0,
        (Some(true), true) if links_home => 1.5,
        _ if sender.is_colleague && links_home && leads_only_home => 1.5,
        // A lure borrows a name. A small shop's receipt has a lure's words, but its own name on all three.
        (Some(true) | None, false) if links_home && leads_only_home && sender.is_named_for_its_site() => 1.5,
        _ if has_lure => return None,
        _ if links_home && leads_only_home => 1.0,
        (Some(true), true) => 0.5,
        _ => return None,
    };
    Some(Signal::new(-points, "its links lead to its sender"))
}
