//! Who a mail says it is from, against who sent it and who gets the answer.

mod claims;

use std::sync::LazyLock;

use foldhash::HashSet;
use links::{Address, Assessment, Judge, Trust, Verdict, defang, name_words};
use sources::{Mail, Mailbox};

use super::Authentication;
use super::address::{
    MAX_RECIPIENTS, addresses_in, domain_of, is_free_mail, label, recipient_domains, words_of,
};
use super::body::disguise;
use super::signal::{PHISHING_POINTS, Signal, strongest};

/// Words by which a sender's name claims to speak for an organisation.
static OFFICES: LazyLock<HashSet<&str>> =
    LazyLock::new(|| words_of(include_str!("../../../data/office-words.txt")));

/// A shorter word is in too many names by chance.
const SHORTEST_SHARED_WORD: usize = 4;

/// The URL model learnt on web pages, and dislikes the long hosts that mail is sent from, such as
/// `info.email.shop.example`. So where nothing but the model speaks of a host, it is asked about the site.
fn assess(domain: &Address, judge: &Judge) -> Option<Assessment> {
    let host = judge.assess(&[domain.host().into()]).pop()?;
    let is_only_scored = matches!(host.trust, Trust::Unlisted | Trust::Established) && !host.breaks_a_rule;
    if !is_only_scored || domain.name() == domain.site() {
        return Some(host);
    }
    let site = judge.assess(&[domain.site().into()]).pop()?;
    Some(if site.judgement.phishing < host.judgement.phishing {
        Assessment { trust: host.trust, ..site }
    } else {
        host
    })
}

/// Mail to hidden recipients is often addressed to its own sender, so that does not count.
fn writes_to_own_site(mail: &Mail, own: &Mailbox, domain: &Address) -> bool {
    let recipients = mail.to.iter().take(MAX_RECIPIENTS);
    let others = recipients.filter(|to| !to.address.eq_ignore_ascii_case(&own.address));
    others.filter_map(|to| domain_of(&to.address)).any(|to| to.site() == domain.site())
}

pub(super) struct Sender<'a> {
    mailbox: Option<&'a Mailbox>,
    /// The domain of its address.
    pub address: Option<Address>,
    /// How far that domain is trusted. Nobody vouches for the users of a free mail service.
    pub trust: Trust,
    assessment: Option<Assessment>,
    is_free: bool,
    /// What the receiving server found out about it.
    pub authentication: Option<Authentication>,
    /// Whether that server confirms it, and it writes to somebody else of its own organisation.
    pub is_colleague: bool,
    /// The name that the reader sees, and its words.
    name: String,
    words: Vec<String>,
}

impl<'a> Sender<'a> {
    pub fn of(mail: &'a Mail, judge: &Judge) -> Self {
        let mailbox = mail.from.iter().find(|mailbox| mailbox.address.contains('@')).or(mail.from.first());
        let address = mailbox.and_then(|mailbox| domain_of(&mailbox.address));
        let assessment = address.as_ref().and_then(|address| assess(address, judge));
        let is_free = address.as_ref().is_some_and(is_free_mail);
        let trust = assessment.as_ref().filter(|_| !is_free).map_or(Trust::Unlisted, |domain| domain.trust);
        // In a malformed header, the name may stand where an address should.
        let shown = |mailbox: &'a Mailbox| match mailbox.address.contains('@') {
            true => mailbox.name.as_str(),
            false if mailbox.name.is_empty() => &mailbox.address,
            false => &mailbox.name,
        };
        let name = mail.from.iter().take(3).map(shown).collect::<Vec<_>>().join(" ");
        let name: String = name.trim().chars().take(200).collect();
        let authentication = Authentication::of(mail, address.as_ref());
        let is_colleague = !is_free
            && authentication.as_ref().is_some_and(|results| results.aligned || results.is_from_inside())
            && mailbox
                .zip(address.as_ref())
                .is_some_and(|(own, domain)| writes_to_own_site(mail, own, domain));
        let words = name_words(&name);
        Self { mailbox, address, trust, assessment, is_free, authentication, is_colleague, words, name }
    }

    /// Its domain, for a reason.
    pub fn title(&self) -> String {
        self.address.as_ref().map_or("the named sender".into(), |address| defang(address.site()))
    }

    pub fn is_known(&self) -> bool {
        matches!(self.trust, Trust::Trusted | Trust::Established)
    }

    /// Whether a site is the sender's, or shares its name, as `example-news.com` and `example.de` do.
    pub fn owns(&self, site: &str) -> bool {
        let Some(address) = self.address.as_ref().filter(|_| !self.is_free) else { return false };
        let (own, other) = (label(address.site()), label(site));
        let holds = |long: &str, short: &str| short.len() >= SHORTEST_SHARED_WORD && long.contains(short);
        address.site() == site || holds(own, other) || holds(other, own)
    }

    /// Whether a host is the confirmed sender's place at a service, as `example-my.sharepoint.com` is.
    pub fn is_tenant_at(&self, host: &str) -> bool {
        let is_confirmed = self.is_colleague || self.authentication.as_ref().is_some_and(|it| it.aligned);
        let Some(address) = self.address.as_ref().filter(|_| is_confirmed && !self.is_free) else {
            return false;
        };
        let Some((tenant, _)) = host.split_once('.').filter(|(_, service)| service.contains('.')) else {
            return false;
        };
        tenant.trim_end_matches("-my").replace('-', "") == label(address.site()).replace('-', "")
    }

    /// Whether the name that the reader sees has anything in common with `text`, a site or an address.
    pub fn is_named_in(&self, text: &str) -> bool {
        let text = text.to_lowercase().replace('-', "");
        let initials: String = self.words.iter().filter_map(|word| word.chars().next()).collect();
        let is_in_text = |word: &String| match word.len() {
            ..3 => text.rsplit(['.', '@']).nth(1) == Some(word.as_str()),
            _ => !OFFICES.contains(word.as_str()) && text.contains(word.as_str()),
        };
        self.words.iter().any(is_in_text)
            || initials.as_bytes().windows(3).any(|three| text.as_bytes().windows(3).any(|own| own == three))
    }

    /// Whether its name is its domain's, and so it claims to be nobody else.
    pub fn is_named_for_its_site(&self) -> bool {
        let Some(address) = self.address.as_ref().filter(|_| !self.is_free) else { return false };
        let site = label(address.site()).replace('-', "");
        let own_words: Vec<&String> =
            self.words.iter().filter(|word| !OFFICES.contains(word.as_str())).collect();
        !own_words.is_empty() && own_words.iter().all(|word| site.contains(word.as_str()))
    }

    pub fn signals(&self, mail: &Mail) -> Vec<Signal> {
        let Some(mailbox) = self.mailbox else {
            return disguise(&mail.subject, "the subject").into_iter().collect();
        };
        let disguises = [disguise(&self.name, "the sender's name"), disguise(&mail.subject, "the subject")];
        let signals = [
            self.malformed(mail),
            strongest([self.look_alike(mail), self.doubtful_domain()].into_iter().flatten()),
            strongest(
                mail.reply_to.iter().take(10).filter_map(|reply| self.diverted_reply(mail, mailbox, reply)),
            ),
            strongest(disguises.into_iter().flatten()),
        ];
        signals.into_iter().flatten().collect()
    }

    fn malformed(&self, mail: &Mail) -> Option<Signal> {
        let addresses = mail.from.iter().filter(|mailbox| mailbox.address.contains('@')).count();
        match &self.address {
            None => Some(Signal::new(2.5, "its sender has no valid address")),
            Some(_) if addresses > 1 => {
                Some(Signal::new(2.0, "it names several senders, of which a reader sees one"))
            }
            Some(_) if mail.from.len() > 1 => Some(Signal::new(1.5, "its From header is malformed")),
            Some(_) => None,
        }
    }

    fn doubtful_domain(&self) -> Option<Signal> {
        let Assessment { judgement, breaks_a_rule, .. } =
            self.assessment.as_ref().filter(|_| !self.is_free)?;
        let (points, what) = match (judgement.verdict, self.trust) {
            (Verdict::Phishing, Trust::Blocked) => (2.0 * PHISHING_POINTS, "is on your block list"),
            (Verdict::Suspicious | Verdict::Phishing, _) if *breaks_a_rule => {
                let reason = judgement.reasons.first()?;
                return Some(Signal::new(
                    4.0,
                    format!("it comes from {}: {reason}", defang(judgement.host.as_ref()?)),
                ));
            }
            _ if self.is_colleague => return None,
            (Verdict::Phishing, _) => (2.5, "looks like those of known phishing"),
            (_, Trust::Tenant | Trust::Address) => (2.0, "is one that anyone can have for nothing"),
            (Verdict::Suspicious, _) => (1.75, "looks like those of known phishing"),
            (Verdict::Internal, _) => (1.0, "is not a public one"),
            (Verdict::Benign, Trust::Unlisted) => (0.5 + judgement.phishing?, "is little known"),
            _ => return None,
        };
        let reason = format!("the sender's domain, {}, {what}", defang(judgement.host.as_ref()?));
        let is_common = judgement.verdict <= Verdict::Benign && self.trust == Trust::Unlisted;
        Some(Signal { points, reason, is_common })
    }

    /// A domain that imitates a recipient's, or one in the thread that it quotes. This needs no list of domains.
    fn look_alike(&self, mail: &Mail) -> Option<Signal> {
        let own = self.address.as_ref().filter(|_| !self.is_known() && !self.is_free)?;
        let recipients = recipient_domains(mail).map(|domain| ("the recipient's", domain));
        let quoted = addresses_in(&mail.text).filter_map(domain_of).map(|domain| ("one in its text", domain));
        let (whose, original) =
            recipients.chain(quoted).find(|(_, domain)| links::imitates(own.site(), domain.site()))?;
        let reason =
            format!("the sender's domain, {}, imitates {whose}, {}", self.title(), defang(original.site()));
        Some(Signal::new(4.0, reason))
    }

    fn diverted_reply(&self, mail: &Mail, own: &Mailbox, reply: &Mailbox) -> Option<Signal> {
        let domain = domain_of(&reply.address)?;
        // A mailing list takes the answers itself.
        let is_list = |address: &String| address.eq_ignore_ascii_case(&reply.address);
        let is_recipient = mail.to.iter().any(|to| is_list(&to.address));
        let goes_to_list = mail.list.as_ref().is_some_and(is_list) || is_recipient && mail.list_unsubscribe;
        let is_same = reply.address.eq_ignore_ascii_case(&own.address);
        let imitates = self.address.as_ref().is_some_and(|own| links::imitates(domain.site(), own.site()));
        let reason = |what| format!("answers go to {}, {what}", defang(&reply.address));
        match () {
            () if imitates => Some(Signal::new(3.5, reason("a look-alike of the sender's domain"))),
            () if is_same || self.owns(domain.site()) => None,
            () if is_free_mail(&domain) => {
                Some(Signal::new(2.5, reason("a free mailbox that is not the sender's")))
            }
            () if goes_to_list || self.is_named_in(domain.site()) => None,
            () => Some(Signal::common(1.25, reason("which is not the sender's domain"))),
        }
    }

    /// Mail services do take their customers' bounces, so alone this says little.
    pub fn foreign_bounces(&self, mail: &Mail) -> Option<Signal> {
        let domain = domain_of(mail.return_path.as_deref()?)?;
        let is_recipients = recipient_domains(mail).any(|to| to.site() == domain.site());
        let is_foreign =
            domain.site() != self.address.as_ref()?.site() && !self.owns(domain.site()) && !is_recipients;
        is_foreign.then(|| Signal::common(0.5, format!("it was sent through {}", defang(domain.site()))))
    }
}
