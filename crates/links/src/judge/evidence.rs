//! Everything known about one link, and how it is weighed.

use super::Judge;
use super::inputs::{model_inputs, without_tokens};
use super::models::{Cutoffs, shifted};
use super::policy::List;
use super::redirects::redirect_targets;
use super::signals::{self, Signal, Strength};
use super::trust::{Listing, Trust};
use crate::catalogue::{BUILT_IN, Reputation};
use crate::{Address, Verdict, defang, tracking, words};

/// How many redirect targets are followed from one link, and how many redirects deep.
const MAX_TARGETS: usize = 16;
const MAX_HOPS: usize = 4;

pub(super) struct Evidence {
    pub address: Address,
    /// How many redirects led here.
    hops: usize,
    listing: Listing,
    signals: Vec<Signal>,
    /// What the model must score. The highest score counts.
    inputs: Vec<String>,
    /// The link as it is, where `inputs` differ from that and the model's own score is to be reported.
    whole: Vec<String>,
    /// Where the link may redirect to.
    redirects: Vec<Evidence>,
}

/// Evidence, weighed.
pub(super) struct Rating {
    pub score: f32,
    pub verdict: Verdict,
    pub reasons: Vec<String>,
}

impl Evidence {
    /// An internal address that the user has not blocked is handed back. `hops` counts the redirects that led here.
    pub fn gather(
        judge: &Judge,
        address: Address,
        shown: Option<&str>,
        hops: usize,
    ) -> Result<Self, Address> {
        let listed = judge.policy.find(&address);
        let list = listed.map(|(list, _)| list);
        if address.is_internal() && list != Some(List::Block) {
            return Err(address);
        }
        let reputation = match BUILT_IN.reputation(&address) {
            Reputation::WellKnown(_) | Reputation::Popular(_) | Reputation::Abused(_)
                if list == Some(List::Distrust) =>
            {
                Reputation::Unlisted
            }
            reputation => reputation,
        };
        let listing = Listing::of(&address, list, reputation);
        let inputs = match listing.trust {
            Trust::Blocked | Trust::Trusted => Vec::new(),
            Trust::Tracker => vec![format!("http://{}", tracking::owner(&address))],
            trust if trust == Trust::Established || tracking::has_campaign_tags(&address) => {
                model_inputs(without_tokens(&address).as_ref().unwrap_or(&address))
            }
            _ => model_inputs(&address),
        };
        let whole = (!judge.adjusts_scores && hops == 0)
            .then(|| model_inputs(&address))
            .filter(|whole| *whole != inputs);
        let (mut signals, mut redirects) = (Vec::new(), Vec::new());
        if !matches!(listed, Some((List::Block, _) | (List::Allow, true))) {
            signals = signals::find(&address, shown, reputation, listing.trust, &judge.brands);
            let mut targets = redirect_targets(&address);
            let followed = targets.by_ref().take(if hops < MAX_HOPS { MAX_TARGETS } else { 0 });
            redirects.extend(followed.filter_map(|link| Self::gather(judge, link, None, hops + 1).ok()));
            if targets.next().is_some() {
                signals.push(Signal::new(Strength::Strong, "it carries more links than can be followed"));
            }
        }
        Ok(Self { address, hops, listing, signals, inputs, whole: whole.unwrap_or_default(), redirects })
    }

    pub fn trust(&self) -> Trust {
        self.listing.trust
    }

    /// The model's inputs for this link, then those for its redirect targets.
    pub fn all_inputs(&self) -> impl Iterator<Item = &str> {
        // Boxed because it recurses; the usual link has no target, and allocates nothing.
        let of_targets = self.redirects.iter().flat_map(Self::boxed_inputs);
        self.inputs.iter().chain(&self.whole).map(String::as_str).chain(of_targets)
    }

    fn boxed_inputs(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(self.all_inputs())
    }

    /// `scores` are the model's, of [`Evidence::all_inputs`].
    pub fn weigh(&self, judge: &Judge, scores: &[f32]) -> Rating {
        let highest = |scores: &[f32]| scores.iter().copied().reduce(f32::max);
        let (own, rest) = scores.split_at(self.inputs.len());
        let (whole, mut rest) = rest.split_at(self.whole.len());
        let model_score = highest(own).unwrap_or_default();
        let mut rating = self.weigh_alone(judge, model_score);
        // Sign-in pages carry the address of every application that uses them.
        let signs_in = || self.address.segments().take(3).any(words::is_account_page);
        for target in &self.redirects {
            let scores = rest.split_off(..target.all_inputs().count()).unwrap_or_default();
            let mut onward = target.weigh(judge, scores);
            if signs_in() && !target.breaks_a_rule() {
                if onward.verdict < Verdict::Phishing {
                    continue;
                }
                (onward.verdict, onward.score) = match target.trust() {
                    Trust::SharedPage | Trust::Tenant => {
                        (Verdict::Unknown, self.cutoffs(judge).suspicious.next_down().min(0.5))
                    }
                    _ => (Verdict::Suspicious, self.cutoffs(judge).phishing.next_down()),
                };
            }
            let scores_worse = onward.verdict.max(Verdict::Unknown) >= rating.verdict
                && onward.score > rating.score
                && onward.score >= 0.5;
            if onward.verdict > rating.verdict || scores_worse {
                let lead =
                    format!("it carries a link to {}, and may redirect there", defang(target.address.host()));
                rating = Rating {
                    score: onward.score.max(rating.score),
                    verdict: rating.verdict.max(onward.verdict),
                    reasons: [lead].into_iter().chain(onward.reasons).collect(),
                };
            }
        }
        rating.reasons.extend(signals::wrappers_passed(&self.address));
        if !judge.adjusts_scores && self.hops == 0 {
            rating.score = highest(whole).unwrap_or(model_score);
        }
        rating
    }

    /// Whether more than the model speaks against it, or against one of its redirect targets.
    pub fn breaks_a_rule(&self) -> bool {
        self.trust() == Trust::Blocked
            || self.least_verdict() > Verdict::Benign
            || self.redirects.iter().any(Self::breaks_a_rule)
    }

    fn cutoffs(&self, judge: &Judge) -> Cutoffs {
        let is_page = !self.address.tail().is_empty() && self.trust() != Trust::Tracker;
        if is_page { judge.cutoffs.for_pages() } else { judge.cutoffs }
    }

    fn least_verdict(&self) -> Verdict {
        self.signals.iter().map(|signal| signal.strength.least_verdict()).max().unwrap_or(Verdict::Benign)
    }

    fn weigh_alone(&self, judge: &Judge, model_score: f32) -> Rating {
        let (cutoffs, trust) = (self.cutoffs(judge), self.trust());
        let weight: f32 = self.signals.iter().map(|signal| signal.strength.weight()).sum();
        let weighed = shifted(model_score, self.listing.prior + weight);
        let mut score = match trust {
            Trust::Blocked => 1.0,
            Trust::Trusted => 0.0,
            Trust::Shortener => model_score.min(0.5).min(cutoffs.suspicious.next_down()),
            // Applications connect to bare addresses, whose digits tell the model nothing.
            Trust::Address if self.address.tail().is_empty() => weighed.min(cutoffs.phishing.next_down()),
            _ => weighed,
        };
        match self.least_verdict() {
            Verdict::Phishing => score = score.max(cutoffs.phishing),
            Verdict::Suspicious => score = score.max(cutoffs.suspicious),
            _ => {}
        }
        let verdict = match cutoffs.verdict(score) {
            Verdict::Benign if trust.hides_the_author() => Verdict::Unknown,
            verdict => verdict,
        };
        let is_alarm = verdict >= Verdict::Suspicious;
        let told = self.signals.iter().filter(|signal| is_alarm || signal.strength > Strength::Info);
        let mut reasons: Vec<_> = told.map(|signal| signal.reason.clone()).collect();
        if is_alarm
            && model_score >= cutoffs.suspicious.min(0.5)
            && !matches!(trust, Trust::Blocked | Trust::Trusted | Trust::Shortener)
        {
            let what = if trust == Trust::Tracker { "host" } else { "URL" };
            reasons.push(format!("the model finds the {what} like known phishing"));
        }
        reasons.extend(self.listing.reason.clone());
        Rating { score, verdict, reasons }
    }
}
