//! The words by which security prose is read.

use std::ops::Range;

use foldhash::HashSet;

use crate::identify::names::{EDITIONS, KINDS, known};
use crate::read::range::LABELS;
use crate::read::text::{Text, Words, starts_numeric};

/// Nouns for a flaw.
pub(super) static FLAWS: Words = Words::new(
    "vulnerability vulnerabilities vuln vulns flaw flaws bug bugs zero-day zero-days 0day 0-day 0-days zeroday rce xss \
     csrf ssrf sqli xxe lfi lpe redos overflow overflows underflow injection bypass traversal use-after-free backdoor \
     weakness weaknesses exploit exploits cve cves hole holes escalation deserialization out-of-bounds corruption",
);
/// With [`FLAWS`], the words that show a sentence to be about a flaw.
static FLAW_TALK: Words = Words::new(
    "vulnerable exploited exploiting exploitable exploitation attacker unauthenticated arbitrary patch patches patched \
     unpatched backdoored advisory cross-site denial-of-service crafted",
);
/// Words that show it only where a version is given too.
static HARMS: Words = Words::new(
    "affect affects affected affecting impacted impacts allow allows allowed crash crashed crashes malicious attackers \
     attack attacks unauthorized unauthorised privilege privileges disclosure leak leaks security insecure improper \
     improperly incorrect insufficient denial execution issue issues discovered susceptible hardcoded hard-coded \
     exposure exposes mishandles spoofing unsafe compromised dereference",
);
/// Words that end a name when they follow it, though a headline gives them a capital.
static NO_NAME: Words = Words::new(
    "a an the and or in on of to for is are has have was were before prior through up from all this it with by via \
     allows allow can could may when cvss remote local stored reflected multiple critical security sql denial \
     elevation information improper authentication privilege buffer heap stack memory code command users update updates",
);
/// Products that are named to say what an add-on is for.
pub(super) static HOSTS: Words = Words::new(
    "wordpress woocommerce elementor drupal joomla jenkins typo3 magento prestashop moodle mediawiki chrome firefox \
     python php ruby java go golang rust perl node nodejs npm javascript laravel django react angular vue jquery \
     apache nginx discourse grafana android ios windows linux",
);
static LEAD_MARKS: Words = Words::new(", : ( ) [ ] - – — | ` \" ' ’ s * @ all repository npm pypi gem crate");

/// Words that hardly occur outside security.
static SECURITY_ONLY: Words = Words::new(
    "vulnerability vulnerabilities vuln vulns vulnerable flaw flaws zero-day zero-days 0day 0-day zeroday rce xss csrf ssrf \
     sqli xxe lfi redos use-after-free out-of-bounds cross-site backdoor backdoored cve cves exploit exploits exploited \
     exploitable exploitation attacker unauthenticated denial-of-service unpatched",
);
/// Words of harm that reviews and release notes use too.
static MILD: Words = Words::new(
    "bug bugs patch patches issue issues leak leaks security discovered hole holes affect affects",
);
/// What is added to another product.
pub(super) static ADD_ONS: Words = Words::new(
    "plugin plugins plug-in theme themes extension extensions add-on addon add-ons addons module modules package packages \
     library libraries gem crate binding bindings client wrapper connector integration driver sdk cli",
);

pub(super) static MENDED: Words =
    Words::new("fixed patched resolved addressed corrected remediated mitigated solved remedied repaired");
pub(super) static MENDS: Words = Words::new(
    "fix fixes patch patches resolve resolves address addresses correct corrects remediate remediates mitigate \
     mitigates solve solves fixing addressing patching resolving",
);
pub(super) static HURT: Words = Words::new("affected vulnerable impacted susceptible exploitable");
pub(super) static HURTS: Words = Words::new("affect affects affecting impact impacts impacting");
pub(super) static NEGATIONS: Words = Words::new("not t never no neither nor without");

/// How plainly a text is about a flaw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tone {
    Neutral,
    Troubled,
    Security,
}

impl Tone {
    pub fn of(text: &Text<'_>) -> Self {
        let harms = (0..text.len()).filter(|&at| text.word(at + 1) != "you").map(|at| text.word(at));
        let harms: HashSet<&str> =
            harms.filter(|word| is_harm(word) || matches!(*word, "fixed" | "hackers")).collect();
        let weight = |word: &&str| match word {
            _ if SECURITY_ONLY.has(word) || is_advisory_id(word) => 4,
            _ if MILD.has(word) => 1,
            _ => 2,
        };
        let is_security_fix = harms.contains("security") && harms.iter().any(|word| is_flaw_talk(word));
        match harms.iter().map(weight).sum::<usize>() {
            _ if is_security_fix => Self::Security,
            0..2 => Self::Neutral,
            2..4 => Self::Troubled,
            _ => Self::Security,
        }
    }
}

fn is_advisory_id(word: &str) -> bool {
    word.starts_with("cve-") || word.starts_with("ghsa-")
}

/// Whether a word shows that its sentence is about a flaw.
pub(super) fn is_flaw_talk(word: &str) -> bool {
    FLAWS.has(word) || FLAW_TALK.has(word) || is_advisory_id(word)
}

pub(super) fn is_harm(word: &str) -> bool {
    is_flaw_talk(word) || HARMS.has(word)
}

/// Whether "not", or the like, governs the word at `at`. "Not only" denies nothing.
pub(super) fn is_negated(text: &Text<'_>, at: usize) -> bool {
    let mut reach = (at.saturating_sub(3)..at)
        .rev()
        .take_while(|&at| !matches!(text.word(at), "." | "," | ";" | "and" | "but"));
    reach.any(|at| {
        NEGATIONS.has(text.word(at)) && !matches!(text.word(at + 1), "only" | "just")
            || text.after(at, "yet to").is_some()
    })
}

/// Whether a word says that something is affected.
pub(super) fn is_accusing(text: &Text<'_>, at: usize) -> bool {
    (HURT.has(text.word(at)) || HURTS.has(text.word(at))) && !is_negated(text, at)
}

/// Whether a word may stand between a name and its versions.
pub(super) fn is_lead(word: &str) -> bool {
    LEAD_MARKS.has(word) || LABELS.has(word) || KINDS.has(word) || EDITIONS.has(word)
}

/// Whether a token could be a word of some name: it has a capital that its place does not explain, or is rare.
pub(super) fn is_name_like(text: &Text<'_>, at: usize) -> bool {
    let word = text.word(at);
    let is_other = NO_NAME.has(word) || LABELS.has(word) || is_flaw_talk(word) || word.contains("://");
    if !text.is_word(at) || is_other || starts_numeric(word) {
        return false;
    }
    let is_rare = word.split('-').any(|piece| !known::is_everyday(piece));
    is_rare || text.has_capital(at) && text.sentence(at).start != at
}

/// As [`is_name_like`], but only with a capital.
pub(super) fn is_proper(text: &Text<'_>, at: usize) -> bool {
    text.has_capital(at) && is_name_like(text, at)
}

/// The tokens of the sentence before `at`, up to `reach` of them.
pub(super) fn before(text: &Text<'_>, at: usize, reach: usize) -> Range<usize> {
    text.sentence(at).start.max(at.saturating_sub(reach))..at
}
