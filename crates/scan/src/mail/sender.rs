//! Who a mail says it is from, against who sent it and who gets the answer.

use std::sync::LazyLock;

use foldhash::HashSet;
use links::{Address, Assessment, BrandClaim, Judge, Trust, Verdict, defang, find_indicators, name_words};
use sources::{Mail, Mailbox};

use super::body::disguise;
use super::signal::{PHISHING_POINTS, Signal, quoted, strongest};

/// The names of sites where anyone can have a mailbox, under whatever ending.
static FREE_MAIL: LazyLock<HashSet<&str>> =
    LazyLock::new(|| words_of(include_str!("../../data/free-mail.txt")));
/// Words by which a sender's name claims to speak for an organisation.
static OFFICES: LazyLock<HashSet<&str>> =
    LazyLock::new(|| words_of(include_str!("../../data/office-words.txt")));

/// A shorter word is in too many names by chance.
const SHORTEST_SHARED_WORD: usize = 4;

fn words_of(list: &str) -> HashSet<&str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}

/// The domain of a mail address, if it is one that mail can go to.
pub(super) fn domain_of(address: &str) -> Option<Address> {
    let (_, domain) = address.trim().trim_end_matches('>').rsplit_once('@')?;
    Address::read(domain).ok().filter(|domain| domain.tail().is_empty())
}

fn label(site: &str) -> &str {
    site.split('.').next().unwrap_or_default()
}

pub(super) fn is_free_mail(domain: &Address) -> bool {
    FREE_MAIL.contains(label(domain.site())) && domain.name() == domain.site()
}

pub(super) struct Sender<'a> {
    mailbox: Option<&'a Mailbox>,
    /// The domain of its address.
    pub address: Option<Address>,
    /// How far that domain is trusted. Nobody vouches for the users of a free mail service.
    pub trust: Trust,
    assessment: Option<Assessment>,
    is_free: bool,
    /// The name that the reader sees, and its words.
    name: String,
    words: Vec<String>,
}

impl<'a> Sender<'a> {
    pub fn of(mail: &'a Mail, judge: &Judge) -> Self {
        let mailbox = mail.from.iter().find(|mailbox| mailbox.address.contains('@')).or(mail.from.first());
        let address = mailbox.and_then(|mailbox| domain_of(&mailbox.address));
        let assessment = address.as_ref().and_then(|address| judge.assess(&[address.host().into()]).pop());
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
        Self { mailbox, address, trust, assessment, is_free, words: name_words(&name), name }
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

    /// Whether the name that the reader sees has anything in common with `text`, a site or an address.
    pub fn is_named_in(&self, text: &str) -> bool {
        let text = text.to_lowercase().replace('-', "");
        let initials: String = self.words.iter().filter_map(|word| word.chars().next()).collect();
        let is_telling = |word: &&String| word.len() >= 3 && !OFFICES.contains(word.as_str());
        self.words.iter().filter(is_telling).any(|word| text.contains(word.as_str()))
            || initials.as_bytes().windows(3).any(|three| text.as_bytes().windows(3).any(|own| own == three))
    }

    pub fn signals(&self, mail: &Mail, judge: &Judge, has_lure: bool) -> Vec<Signal> {
        let Some(mailbox) = self.mailbox else {
            return disguise(&mail.subject, "the subject").into_iter().collect();
        };
        let claims = [
            self.false_brand(mail, judge, has_lure),
            self.false_address(),
            self.false_colleague(mail, mailbox, has_lure),
            self.false_office(mailbox, has_lure),
        ];
        let disguises = [disguise(&self.name, "the sender's name"), disguise(&mail.subject, "the subject")];
        let signals = [
            self.malformed(mail),
            strongest([self.look_alike(mail), self.doubtful_domain()].into_iter().flatten()),
            strongest(claims.into_iter().flatten()),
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
            (Verdict::Phishing, _) => (2.5, "looks like those of known phishing"),
            (_, Trust::Tenant | Trust::Address) => (2.0, "is one that anyone can have for nothing"),
            (Verdict::Suspicious, _) => (1.75, "looks like those of known phishing"),
            (Verdict::Internal, _) => (1.0, "is not a public one"),
            (Verdict::Benign, Trust::Unlisted) => (0.5 + judgement.phishing?, "is little known"),
            _ => return None,
        };
        Some(Signal::new(
            points,
            format!("the sender's domain, {}, {what}", defang(judgement.host.as_ref()?)),
        ))
    }

    /// A domain that imitates a recipient's. This needs no list of the user's own domains.
    fn look_alike(&self, mail: &Mail) -> Option<Signal> {
        let own = self.address.as_ref().filter(|_| !self.is_known() && !self.is_free)?;
        let mut recipients = mail.to.iter().take(50).filter_map(|mailbox| domain_of(&mailbox.address));
        let original = recipients.find(|domain| links::imitates(own.site(), domain.site()))?;
        let reason = format!(
            "the sender's domain, {}, imitates the recipient's, {}",
            self.title(),
            defang(original.site())
        );
        Some(Signal::new(4.0, reason))
    }

    fn speaks_for(&self, brand: &BrandClaim) -> bool {
        let is_namesake = |address: &Address| address.site().replace('-', "").contains(brand.name());
        self.address.as_ref().is_some_and(|address| {
            !self.is_free && (brand.owns(address) || self.is_known() && is_namesake(address))
        })
    }

    fn false_brand(&self, mail: &Mail, judge: &Judge, has_lure: bool) -> Option<Signal> {
        let claimed = judge.brands_in(&self.name);
        if claimed.iter().any(|brand| self.speaks_for(brand))
            || self.address.as_ref().is_some_and(|own| judge.is_own(own))
        {
            return None;
        }
        let other_words = self.words.iter().filter(|word| !OFFICES.contains(word.as_str())).count();
        let in_name = claimed
            .iter()
            .filter(|brand| !brand.is_ambiguous() || has_lure || other_words <= 1)
            .map(|brand| {
                let has_its_name =
                    self.address.as_ref().is_some_and(|own| label(own.site()).contains(brand.name()));
                let points = match () {
                    // Services write in their customers' names, and brands have more domains than any list.
                    () if self.is_known() && brand.is_users() => 1.0,
                    () if self.is_known() && !has_lure || has_its_name && !self.is_free => 2.0,
                    () if other_words > 3 && !has_lure => 2.0,
                    () => 3.5,
                };
                Signal::new(
                    points,
                    format!("the sender's name claims {}, but it comes from {}", brand.title(), self.title()),
                )
            });
        let subject: String = mail.subject.chars().take(300).collect();
        let named = if has_lure && !self.is_known() { judge.brands_in(&subject) } else { Vec::new() };
        let in_subject =
            named.iter().filter(|brand| !brand.is_ambiguous() && !self.speaks_for(brand)).map(|brand| {
                Signal::new(
                    1.5,
                    format!("the subject names {}, but it comes from {}", brand.title(), self.title()),
                )
            });
        strongest(in_name.chain(in_subject))
    }

    /// A name that reads as another address or site.
    fn false_address(&self) -> Option<Signal> {
        let own = self.address.as_ref()?;
        let as_address = self.name.split([' ', '<', '>', '(', ')', '"']).find_map(domain_of);
        let points = if as_address.is_some() { 2.5 } else { 1.5 };
        let host = as_address.map(|domain| domain.host().to_owned());
        let host = host.or_else(|| find_indicators(&self.name).into_iter().find_map(|found| found.host))?;
        let site = links::site(&host);
        // Mailing lists put the author's address there, and say so.
        let is_relayed = self.words.iter().any(|word| word == "via");
        (site != own.site() && !self.owns(site) && !is_relayed).then(|| {
            Signal::new(
                points,
                format!("the sender's name shows {}, but it comes from {}", defang(site), self.title()),
            )
        })
    }

    /// A stranger under the name of a recipient, or of a recipient's organisation.
    fn false_colleague(&self, mail: &Mail, own: &Mailbox, has_lure: bool) -> Option<Signal> {
        let name = self.words.concat();
        let is_borrowed = |recipient: &&Mailbox| {
            let Some(domain) = domain_of(&recipient.address).filter(|domain| !self.owns(domain.site()))
            else {
                return false;
            };
            let local_part = name_words(recipient.address.split('@').next().unwrap_or_default()).concat();
            let organisation = label(domain.site()).replace('-', "");
            let names_person = name == local_part || name == name_words(&recipient.name).concat();
            let names_organisation =
                !is_free_mail(&domain) && organisation.len() > 3 && name.contains(&organisation);
            !recipient.address.eq_ignore_ascii_case(&own.address) && (names_person || names_organisation)
        };
        let borrowed =
            mail.to.iter().take(50).filter(|_| !name.is_empty() && !self.is_known()).find(is_borrowed)?;
        let reason = format!(
            "the sender's name, {}, is borrowed from {}, but it comes from {}",
            quoted(&self.name),
            defang(&borrowed.address),
            self.title()
        );
        Some(Signal::new(if has_lure { 2.5 } else { 1.5 }, reason))
    }

    /// An organisation's name on an address that has nothing to do with it.
    fn false_office(&self, own: &Mailbox, has_lure: bool) -> Option<Signal> {
        let is_office = self.words.iter().any(|word| OFFICES.contains(word.as_str()));
        let name = quoted(&self.name);
        if self.is_free {
            let reason = match is_office {
                true => format!(
                    "the sender's name, {name}, speaks for an organisation, but the mailbox is a free one"
                ),
                false => "it comes from a free mailbox".into(),
            };
            return (is_office || has_lure).then(|| Signal::new(if is_office { 2.0 } else { 1.0 }, reason));
        }
        let is_unrelated =
            self.address.is_some() && !self.words.is_empty() && !self.is_named_in(&own.address);
        let points = if has_lure { 1.25 } else { 0.75 };
        is_unrelated.then(|| {
            Signal::new(points, format!("the sender's name, {name}, has nothing to do with {}", self.title()))
        })
    }

    fn diverted_reply(&self, mail: &Mail, own: &Mailbox, reply: &Mailbox) -> Option<Signal> {
        let domain = domain_of(&reply.address)?;
        // A mailing list takes the answers itself.
        let is_recipient = mail.to.iter().any(|to| to.address.eq_ignore_ascii_case(&reply.address));
        let is_same = reply.address.eq_ignore_ascii_case(&own.address);
        let imitates = self.address.as_ref().is_some_and(|own| links::imitates(domain.site(), own.site()));
        let (points, what) = match () {
            () if imitates => (3.5, "a look-alike of the sender's domain"),
            () if is_same || self.owns(domain.site()) || is_recipient && mail.list_unsubscribe => {
                return None;
            }
            () if is_free_mail(&domain) => (2.5, "a free mailbox that is not the sender's"),
            () if self.is_named_in(domain.site()) => return None,
            () => (1.25, "which is not the sender's domain"),
        };
        Some(Signal::new(points, format!("answers go to {}, {what}", defang(&reply.address))))
    }

    /// Mail services do take their customers' bounces, so alone this says little.
    pub fn foreign_bounces(&self, mail: &Mail) -> Option<Signal> {
        let domain = domain_of(mail.return_path.as_deref()?)?;
        let is_recipients = mail
            .to
            .iter()
            .take(50)
            .any(|to| domain_of(&to.address).is_some_and(|to| to.site() == domain.site()));
        let is_foreign =
            domain.site() != self.address.as_ref()?.site() && !self.owns(domain.site()) && !is_recipients;
        is_foreign.then(|| Signal::new(0.5, format!("it was sent through {}", defang(domain.site()))))
    }
}
