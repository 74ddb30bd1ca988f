//! The verdict on a mail: signals from its sender, its authentication, its links, its files and its wording, summed.

mod address;
mod attachments;
mod authentication;
mod body;
mod bounce;
mod destinations;
mod forwarded;
mod sender;
mod signal;
mod wording;

use foldhash::HashMap;
use links::{Address, Assessment, Judge, Link, Trust, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sources::Mail;

pub use self::authentication::Authentication;
use self::sender::Sender;
use self::signal::{PHISHING_POINTS, SUSPICIOUS_POINTS, Signal};
use self::wording::Lure;
pub use self::wording::WEIGHTS as LURE_WEIGHTS;
use crate::document_links::links_in;

/// A weaker signal is common in honest mail, so it is told only beside an alarm.
const TOLD_POINTS: f32 = 2.0;

/// The verdict on a mail. For a forwarded one, all of it is about the message that was forwarded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MailJudgement {
    /// `phishing`, `suspicious`, `unknown` or `benign`.
    pub verdict: Verdict,
    /// Why, in plain words, the weightiest first. Names in them are defanged.
    pub reasons: Vec<String>,
    /// The sender's name and address.
    pub from: Option<String>,
    /// Where an answer goes, if the mail says so.
    pub reply_to: Option<String>,
    /// What the receiving server found, if it left its results in the mail.
    pub authentication: Option<Authentication>,
    /// Whether the judged message stood inside the one that was given.
    #[serde(default)]
    pub forwarded: bool,
}

/// A mail service rewrites every link, also one whose text is the sender's own address. In bulk mail that does
/// come from there it deceives nobody, so such a text is taken off its link. Many senders never set
/// authentication up, so only a well-known one must have passed.
pub(crate) fn drop_senders_labels(links: &mut [Link], mail: &Mail, judge: &Judge) {
    let Some(domain) = mail.from.first().and_then(|from| address::domain_of(&from.address)) else { return };
    let shows_sender = |link: &&mut Link| {
        let text = link.text.as_deref().filter(|text| text.to_lowercase().contains(domain.site()));
        text.and_then(|text| Address::read(text).ok()).is_some_and(|shown| shown.site() == domain.site())
    };
    let mut labelled = links.iter_mut().filter(shows_sender).peekable();
    if labelled.peek().is_none() || !mail.inner.is_empty() || address::is_free_mail(&domain) {
        return;
    }
    let is_believed = match Authentication::of(mail, Some(&domain)) {
        Some(results) if results.dmarc.as_deref() == Some("fail") => false,
        _ if !mail.list_unsubscribe => false,
        Some(results) if results.aligned => true,
        _ => Sender::of(mail, judge).trust != Trust::Trusted,
    };
    labelled.filter(|_| is_believed).for_each(|link| link.text = None);
}

/// Judges the messages of one document.
pub(crate) struct MailJudge<'a> {
    judge: &'a Judge,
    /// The worst result for each of the document's links, by its target as written.
    links: HashMap<&'a str, &'a Assessment>,
    /// Whether a part of the document could not be read.
    has_unread_part: bool,
}

impl<'a> MailJudge<'a> {
    pub fn new(judge: &'a Judge, assessed: &'a [Assessment], has_unread_part: bool) -> Self {
        let mut sorted: Vec<&Assessment> = assessed.iter().collect();
        sorted.sort_by_key(|link| (link.judgement.verdict, link.breaks_a_rule));
        let links = sorted.into_iter().map(|link| (link.judgement.input.as_str(), link)).collect();
        Self { judge, links, has_unread_part }
    }

    /// A user's report is about the mail inside it. But a lure may wrap a harmless mail, so the worse one counts.
    pub fn judge(&self, mail: &Mail) -> MailJudgement {
        let own = self.judge_alone(mail);
        let quoted = forwarded::quoted_in(mail).map(|quoted| self.judge_alone(&quoted));
        let inner = mail.inner.iter().map(|inner| self.judge(inner)).chain(quoted);
        match inner.max_by_key(|inner| inner.verdict) {
            Some(inner) if inner.verdict >= own.verdict || own.verdict < Verdict::Suspicious => {
                MailJudgement { forwarded: true, ..inner }
            }
            _ => own,
        }
    }

    fn judge_alone(&self, mail: &Mail) -> MailJudgement {
        let sender = Sender::of(mail, self.judge);
        let is_authentic = sender.authentication.as_ref().map(|results| results.aligned);
        let targets = links_in(&mail.links, &mail.text);
        let links: Vec<&Assessment> =
            targets.iter().filter_map(|link| self.links.get(link.target.as_str()).copied()).collect();
        let is_bounce = bounce::is_bounce(mail) && !destinations::has_doubtful_button(mail, &links);
        let lure = Lure::find(&mail.subject, &mail.text).filter(|lure| !is_bounce || lure.needs_no_link());
        let has_lure = lure.as_ref().is_some_and(Lure::is_clear);

        let mut signals = sender.signals(mail);
        signals.extend(sender.false_claim(mail, self.judge, has_lure).filter(|_| !is_bounce));
        let unproven = sender.authentication.as_ref().and_then(|results| results.signal(mail, &sender));
        signals.extend(unproven.or_else(|| sender.foreign_bounces(mail)));
        signals.extend(destinations::signals(mail, &links, &sender, is_authentic, has_lure));
        signals.extend(body::signals(mail, lure.as_ref().is_some_and(Lure::is_plain)));
        signals.extend(attachments::signals(mail));
        signals.extend(lure.as_ref().map(Lure::signal));
        let is_conclusive = signals.iter().any(|signal| signal.points >= PHISHING_POINTS);
        if !is_conclusive && !lure.is_some_and(|lure| lure.needs_no_link()) {
            signals.extend(destinations::credit(&links, &sender, is_authentic, has_lure));
        }

        let verdict = match signal::total(&signals) {
            PHISHING_POINTS.. => Verdict::Phishing,
            SUSPICIOUS_POINTS.. => Verdict::Suspicious,
            _ if self.has_unread_part || is_authentic != Some(true) => Verdict::Unknown,
            _ => Verdict::Benign,
        };
        let all = |mailboxes: &[sources::Mailbox]| {
            (!mailboxes.is_empty())
                .then(|| mailboxes.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
        };
        MailJudgement {
            verdict,
            reasons: self.reasons(signals, verdict, &sender, is_authentic),
            from: all(&mail.from),
            reply_to: all(&mail.reply_to),
            authentication: sender.authentication,
            forwarded: false,
        }
    }

    fn reasons(
        &self,
        mut signals: Vec<Signal>,
        verdict: Verdict,
        sender: &Sender,
        is_authentic: Option<bool>,
    ) -> Vec<String> {
        let is_alarm = verdict >= Verdict::Suspicious;
        signals.retain(|signal| signal.points > 0.0 && (is_alarm || signal.points >= TOLD_POINTS));
        signals.sort_by(|one, other| other.points.total_cmp(&one.points));
        let mut reasons: Vec<String> = signals.into_iter().map(|signal| signal.reason).collect();
        if !is_alarm {
            reasons.push(match is_authentic {
                Some(true) => format!("it does come from {}", sender.title()),
                Some(false) => "the receiving server could not confirm who sent it".into(),
                None => "it has no authentication results, so who sent it is not confirmed".into(),
            });
            reasons.extend(self.has_unread_part.then(|| "a part of it could not be read".into()));
        }
        reasons
    }
}
