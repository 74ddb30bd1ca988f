//! Whom a sender's name claims to be, against the address behind it.

use links::{Address, BrandClaim, Judge, defang, find_indicators, name_words};
use sources::{Mail, Mailbox};

use super::{OFFICES, Sender};
use crate::mail::address::{MAX_RECIPIENTS, domain_of, is_free_mail, label};
use crate::mail::signal::{Signal, quoted, strongest};

impl Sender<'_> {
    pub fn false_claim(&self, mail: &Mail, judge: &Judge, has_lure: bool) -> Option<Signal> {
        let mailbox = self.mailbox?;
        let claims = [
            self.false_brand(mail, judge, has_lure),
            self.false_address(),
            self.false_colleague(mail, mailbox, has_lure),
            self.false_office(mailbox, has_lure),
        ];
        strongest(claims.into_iter().flatten())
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
        let borrowed = mail
            .to
            .iter()
            .take(MAX_RECIPIENTS)
            .filter(|_| !name.is_empty() && !self.is_known())
            .find(is_borrowed)?;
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
        let is_unrelated = self.address.is_some()
            && !self.is_colleague
            && !self.words.is_empty()
            && !self.is_named_in(&own.address);
        let points = if has_lure { 1.25 } else { 0.75 };
        is_unrelated.then(|| {
            Signal::common(
                points,
                format!("the sender's name, {name}, has nothing to do with {}", self.title()),
            )
        })
    }
}
