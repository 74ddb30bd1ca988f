//! Weighs what several sources say about one asset and one flaw.

use super::answer::Answer;
use super::document;
use super::installed::Installed;
use super::matched::Matched;
use super::release::Fit;
use super::verdict::{Ground, Verdict};
use crate::{Exposure, Likeness, Rank, Status, Version};

/// The exposure that the claims about one flaw give. They come in the order of their documents.
pub(super) fn weigh(installed: &Installed<'_>, claims: &[Matched<'_>]) -> Option<Exposure> {
    let best_fit = claims.iter().filter_map(|matched| matched.fit).max();
    let documents = claims.chunk_by(|left, right| left.document == right.document);
    let answers = documents.flat_map(|claims| document::answers(installed, claims, best_fit)).collect();
    let sources = Sources { installed, answers };

    let mut decider = sources.decider()?;
    let mut verdict = decider.verdict.clone();
    if verdict.ground == Ground::Affected {
        verdict.fixed = sources.fix();
        if let Some(why) = sources.objection(decider, &verdict) {
            verdict = verdict.doubted(why);
        }
    } else if let Some(report) = sources.failed_fix().filter(|_| verdict.clears()) {
        verdict = verdict.doubted("a later report says that the fix does not hold");
        decider = report;
    }

    let status = verdict.status();
    let mut weighed: Vec<usize> =
        sources.answers.iter().flat_map(|it| &it.claims).map(|it| it.index).collect();
    weighed.sort_unstable();
    let differs = |it: &&Answer<'_>| it.verdict.is_definite() && it.verdict.status() != status;
    let dissent = sources.answers.iter().filter(differs).map(|answer| answer.by.index);
    Some(Exposure {
        flaw: None,
        event: decider.by.claim.event,
        status,
        fixed: verdict.fixed.filter(|_| status != Status::NotAffected),
        evidence: decider.evidence(),
        note: verdict.note,
        decided_by: decider.by.index,
        sources: weighed,
        dissent: dissent.filter(|&index| index != decider.by.index).collect(),
    })
}

struct Sources<'a> {
    installed: &'a Installed<'a>,
    answers: Vec<Answer<'a>>,
}

impl<'a> Sources<'a> {
    /// The first of the highest sources whose answer passes.
    fn best(&self, passes: impl Fn(&Answer<'a>) -> bool) -> Option<&Answer<'a>> {
        let passing = self.answers.iter().rev().filter(|answer| passes(answer));
        passing.max_by_key(|it| (it.rank(), it.verdict.ground, it.verdict.fixed.is_some()))
    }

    fn on(&self, ground: Ground) -> Option<&Answer<'a>> {
        self.best(|answer| answer.verdict.ground == ground)
    }

    /// `affected` wins, unless a higher source names a fix that the asset has. Then any clearance beats doubt.
    fn decider(&self) -> Option<&Answer<'a>> {
        if let Some(accuser) = self.on(Ground::Affected) {
            let overrules = |it: &Answer<'a>| {
                it.rank() > accuser.rank() && it.has_fix_against(accuser, self.installed.scheme)
            };
            return self.best(overrules).or(Some(accuser));
        }
        self.on(Ground::Fixed)
            .or_else(|| self.best(|it| it.verdict.clears() && !self.is_contested(it)))
            .or_else(|| self.on(Ground::Doubt))
            .or_else(|| self.on(Ground::Silent))
    }

    /// Whether another entry of the same source may mean the version that this one leaves out.
    fn is_contested(&self, clearer: &Answer<'a>) -> bool {
        let source = |it: &Answer<'a>| (it.by.document, it.rank(), it.by.fit);
        let doubts =
            |it: &&Answer<'a>| it.verdict.ground == Ground::Doubt && it.by.likeness >= Likeness::Same;
        self.answers.iter().filter(doubts).any(|it| source(it) == source(clearer))
    }

    /// Why an `affected` cannot stand, if it cannot.
    fn objection(&self, accuser: &Answer<'a>, verdict: &Verdict) -> Option<&'static str> {
        let differs = |it: &Answer<'a>| {
            let is_other = it.by.claim.product.release != accuser.by.claim.product.release;
            is_other && it.by.fit == accuser.by.fit && it.verdict.ground != Ground::Affected
        };
        if matches!(accuser.by.fit, Some(Fit::Possible | Fit::Alike)) && self.answers.iter().any(differs) {
            return Some("it depends on the distribution's release");
        }
        let fix = verdict.fixed.as_deref()?;
        let has_hotpatch = self.answers.iter().any(|it| it.has_hotpatch_for(self.installed, fix));
        has_hotpatch.then_some("this build has the fix only if it is the month's hotpatch")
    }

    /// A report, no earlier than any source that clears the asset, that the fix does not hold.
    fn failed_fix(&self) -> Option<&Answer<'a>> {
        let cleared =
            self.answers.iter().filter(|it| it.verdict.clears()).filter_map(|it| it.by.published).max();
        self.best(|it| {
            let is_later = it.by.published.zip(cleared).is_none_or(|(reported, cleared)| reported >= cleared);
            let says_so = it.claims.iter().any(|matched| matched.claim.fix_failed);
            says_so && is_later && !it.verdict.clears() && it.rank() > Rank::Post
        })
    }

    /// The fix that the best source gives, on the asset's own branch if any record has one there.
    fn fix(&self) -> Option<String> {
        let parse = |text| Version::parse(text, self.installed.scheme);
        let ours = self.installed.parsed();
        let accusers = self.answers.iter().filter(|it| it.verdict.ground == Ground::Affected);
        let fixes = accusers.filter_map(|it| Some((it.rank(), it.verdict.fixed.as_deref()?)));
        let best = fixes.max_by_key(|&(rank, fix)| {
            let fix = parse(fix);
            let is_own = ours.as_ref().zip(fix.as_ref()).is_some_and(|(ours, fix)| ours.is_on_branch_of(fix));
            (rank.is_record(), is_own, rank, fix)
        });
        // An epoch of zero is one that package managers do not show.
        best.map(|(_, fix)| fix.strip_prefix("0:").unwrap_or(fix).to_owned())
    }
}
