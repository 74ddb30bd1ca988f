//! What the receiving server found out about the sender: SPF, DKIM and DMARC (RFC 8601).

use links::{Address, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sources::Mail;

use super::address::{domain_of, is_free_mail, recipient_domains};
use super::sender::Sender;
use super::signal::{PHISHING_POINTS, SUSPICIOUS_POINTS, Signal};

/// The receiving server's results, each as it spells them: `pass`, `fail`, `softfail`, `none` and so on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Authentication {
    /// Whether the server that sent it may send for the bounce address.
    pub spf: Option<String>,
    /// Whether a signature holds; of several, the best.
    pub dkim: Option<String>,
    /// Whether the policy of the domain in `From` is met.
    pub dmarc: Option<String>,
    /// Whether any of them passed for the site in `From`, and not only for another.
    pub aligned: bool,
}

/// One `method=result`, with the domain that it is about.
struct Check {
    method: String,
    result: String,
    domain: Option<String>,
}

/// A header without its comments and quoted text, in which a sender can plant words.
fn without_comments(header: &str) -> String {
    let (mut plain, mut depth, mut in_quotes, mut is_escaped) = (String::new(), 0_usize, false, false);
    for c in header.chars() {
        match c {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' if depth == 0 => in_quotes = !in_quotes,
            _ if in_quotes => {}
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ if depth == 0 => plain.push(c.to_ascii_lowercase()),
            _ => {}
        }
    }
    plain
}

/// The name of the server that wrote a header. Microsoft's gives none.
fn server(header: &str) -> Option<&str> {
    header.split([';', ' ']).next().filter(|name| !name.contains('='))
}

fn checks(header: &str) -> impl Iterator<Item = Check> {
    header.split(';').filter_map(|clause| {
        let mut pairs = clause.split_whitespace().filter_map(|word| word.split_once('='));
        let (method, result) = pairs.next()?;
        let names_domain = |name| matches!(name, "header.d" | "header.i" | "header.from" | "smtp.mailfrom");
        let domain =
            pairs.find(|(name, _)| names_domain(name)).and_then(|(_, value)| value.rsplit('@').next());
        Some(Check { method: method.into(), result: result.into(), domain: domain.map(str::to_owned) })
    })
}

/// Each server puts its headers on top, so lower ones may be the sender's. Some servers write one for each method.
fn trusted_checks(mail: &Mail) -> Vec<Check> {
    let headers: Vec<String> =
        mail.authentication_results.iter().map(|header| without_comments(header)).collect();
    let receiver = headers.first().and_then(|header| server(header));
    let mut trusted: Vec<Check> = Vec::new();
    let has_one_method = |header: &str| {
        let mut methods = checks(header).map(|check| check.method);
        methods.next().is_none_or(|first| methods.all(|method| method == first))
    };
    for (place, header) in headers.iter().enumerate() {
        let goes_on =
            || receiver.is_some() && server(header) == receiver && has_one_method(&headers[place - 1]);
        if place > 0 && !goes_on() {
            break;
        }
        let is_new = |check: &Check| trusted.iter().all(|earlier| earlier.method != check.method);
        let new: Vec<Check> = checks(header).filter(is_new).collect();
        trusted.extend(new);
    }
    if let Some(header) =
        mail.received_spf.as_deref().filter(|_| trusted.iter().all(|check| check.method != "spf"))
    {
        let result = without_comments(header).split_whitespace().next().unwrap_or_default().to_owned();
        let domain = mail.return_path.as_deref().and_then(|address| address.rsplit('@').next());
        trusted.push(Check { method: "spf".into(), result, domain: domain.map(str::to_lowercase) });
    }
    trusted
}

/// Whether the recipient's own list or group passed the mail on, which breaks the checks of the true sender.
fn was_relayed(mail: &Mail, sender: &Sender) -> bool {
    // The sender writes `To`, and so could name a domain of their own there. That only takes one signal away, and
    // never that of a name which the reader trusts.
    if sender.trust == Trust::Trusted {
        return false;
    }
    let relays: Vec<_> = recipient_domains(mail)
        .filter(|domain| !is_free_mail(domain) && !sender.owns(domain.site()))
        .collect();
    let is_relay = |domain: &str| relays.iter().any(|relay| relay.site() == links::site(domain));
    let is_signed = trusted_checks(mail).iter().any(|check| {
        check.method == "dkim" && check.result == "pass" && check.domain.as_deref().is_some_and(is_relay)
    });
    // Many lists do not sign. Anyone can claim to be one, so that is no excuse for a known name that fails.
    let takes_bounces = mail.return_path.as_deref().and_then(domain_of).is_some_and(|to| is_relay(to.host()));
    is_signed || mail.list.is_some() && takes_bounces && !sender.is_known()
}

impl Authentication {
    /// `from` is the sender's domain.
    pub(super) fn of(mail: &Mail, from: Option<&Address>) -> Option<Self> {
        let checks = trusted_checks(mail);
        let result = |method: &str| {
            let own = checks.iter().filter(|check| check.method == method);
            own.min_by_key(|check| check.result != "pass").map(|check| check.result.clone())
        };
        let vouches = |check: &Check| {
            let is_about_sender = match (&check.domain, from) {
                (Some(domain), Some(from)) => links::site(domain) == from.site(),
                (None, Some(_)) => check.method == "dmarc",
                (_, None) => false,
            };
            check.result == "pass"
                && ["spf", "dkim", "dmarc"].contains(&check.method.as_str())
                && is_about_sender
        };
        let (spf, dkim, dmarc) = (result("spf"), result("dkim"), result("dmarc"));
        let aligned = dmarc.as_deref() != Some("fail") && checks.iter().any(vouches);
        (spf.is_some() || dkim.is_some() || dmarc.is_some()).then_some(Self { spf, dkim, dmarc, aligned })
    }

    /// Microsoft 365 checks SPF on all mail from outside, and nothing on mail within an organisation.
    pub(super) fn is_from_inside(&self) -> bool {
        self.spf.is_none() && [&self.dkim, &self.dmarc].iter().all(|result| result.as_deref() == Some("none"))
    }

    /// A pass says nothing here: anyone can authenticate a domain of their own.
    pub(super) fn signal(&self, mail: &Mail, sender: &Sender) -> Option<Signal> {
        if self.aligned || sender.is_colleague || was_relayed(mail, sender) {
            return None;
        }
        let is = |result: &Option<String>, wanted: &[&str]| {
            result.as_deref().is_some_and(|result| wanted.contains(&result))
        };
        let (name, is_signed) = (sender.title(), is(&self.dkim, &["pass"]));
        Some(if is(&self.dmarc, &["fail"]) {
            // A mailing list breaks the author's signature, and adds its own.
            let points = match sender.trust {
                Trust::Trusted if is_signed => SUSPICIOUS_POINTS,
                _ if is_signed => 2.0,
                Trust::Trusted => PHISHING_POINTS,
                Trust::Established => 3.5,
                // Small senders often set their mail service up wrongly.
                _ => 2.5,
            };
            Signal::new(points, format!("DMARC failed: {name} did not send it"))
        } else if is_signed {
            Signal::common(0.5, format!("it is signed, but not by {name}"))
        } else if is(&self.spf, &["fail", "softfail"]) {
            Signal::new(3.0, format!("SPF failed, and no signature shows that {name} sent it"))
        } else if is(&self.spf, &["pass"]) {
            Signal::new(
                2.0,
                format!("SPF passed only for another domain, and no signature shows that {name} sent it"),
            )
        } else if is(&self.spf, &["temperror"]) || is(&self.dkim, &["temperror"]) || self.spf.is_none() {
            Signal::new(1.0, "its sender could not be checked")
        } else {
            Signal::new(2.5, format!("neither SPF nor a signature shows that {name} sent it"))
        })
    }
}
