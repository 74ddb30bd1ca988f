//! Everything known about one link, and how it is weighed.

use super::Judge;
use super::brands::find_brand;
use super::policy::List;
use super::sign::{self, Sign, Strength};
use super::views::{carried_links, views};
use crate::catalogue::{BUILT_IN, Standing};
use crate::{Address, Verdict, defang, host, words};

/// What being popular takes off the log-odds of a page that is not trusted outright.
const POPULARITY: f32 = 2.0;

/// How many carried links are followed from one link, and how many redirects deep.
const MAX_CARRIED: usize = 16;
const MAX_HOPS: usize = 4;

/// What the lists say.
enum Ruling {
    Blocked,
    Trusted,
    /// The model decides, with this added to its log-odds.
    Open {
        prior: f32,
    },
    /// A stranger's page, which is never known to be benign.
    Shared,
    /// A shortener's code, which says nothing.
    Opaque,
}

pub(super) struct Case {
    pub address: Address,
    ruling: Ruling,
    /// The ruling in words.
    ground: Option<String>,
    signs: Vec<Sign>,
    /// What the model must score. The highest score counts.
    pub views: Vec<String>,
    /// Where a listed site may redirect to.
    pub onward: Vec<Case>,
}

/// A case, weighed.
pub(super) struct Finding {
    pub score: f32,
    pub verdict: Verdict,
    pub reasons: Vec<String>,
}

impl Case {
    /// An internal address that the user has not blocked is handed back. `hops` counts the redirects that led here.
    pub fn open(judge: &Judge, address: Address, shown: Option<&str>, hops: usize) -> Result<Self, Address> {
        let listed = judge.policy.find(&address);
        if address.is_internal() && !matches!(listed, Some((List::Block, _))) {
            return Err(address);
        }
        let standing = match (BUILT_IN.standing(&address), listed) {
            (
                Standing::WellKnown(_) | Standing::Popular(_) | Standing::Abused(_),
                Some((List::Distrust, _)),
            ) => Standing::Unlisted,
            (standing, _) => standing,
        };
        let about = |name, words: &str| Some(format!("{} {words}", defang(name)));
        let (ruling, ground) = match (listed.map(|(list, _)| list), standing) {
            (Some(List::Block), _) => (Ruling::Blocked, Some("on your block list".into())),
            (Some(List::Allow), _) => (Ruling::Trusted, Some("on your allow list".into())),
            (Some(List::Own), _) => (Ruling::Trusted, Some("one of your own domains".into())),
            (_, Standing::WellKnown(name)) => (Ruling::Trusted, about(name, "is well known")),
            (_, Standing::Popular(name) | Standing::Abused(name)) => {
                (Ruling::Open { prior: -POPULARITY }, about(name, "is popular, but not all of it is trusted"))
            }
            (_, Standing::Tenant(name)) => (Ruling::Shared, about(name, "gives a subdomain to anyone")),
            (_, Standing::SharedPage(name)) => (Ruling::Shared, about(name, "lets anyone publish a page")),
            (_, Standing::Shortener(name)) => {
                let code = address.parsed.path();
                let is_telling = words::has_lure(code) || find_brand(code).is_some();
                (
                    if is_telling { Ruling::Shared } else { Ruling::Opaque },
                    about(name, "is a shortener, which hides where the link leads"),
                )
            }
            (_, Standing::Unlisted) => (Ruling::Open { prior: 0.0 }, None),
        };
        let is_final = matches!(listed, Some((List::Block, _) | (List::Allow, true)));
        let is_trusted = matches!(ruling, Ruling::Trusted);
        let mut signs = if is_final {
            Vec::new()
        } else {
            sign::signs(&address, shown, standing, is_trusted, &judge.brands)
        };
        let is_settled = is_trusted || matches!(ruling, Ruling::Blocked);
        let views = if is_settled && judge.adjusts_scores { Vec::new() } else { views(&address) };
        let mut onward = Vec::new();
        if ground.is_some() && !is_final {
            let mut carried = carried_links(&address);
            let followed = carried.by_ref().take(if hops < MAX_HOPS { MAX_CARRIED } else { 0 });
            onward.extend(followed.filter_map(|link| Self::open(judge, link, None, hops + 1).ok()));
            if carried.next().is_some() {
                signs.push(Sign::new(Strength::Strong, "it carries more links than can be followed"));
            }
        }
        Ok(Self { address, ruling, ground, signs, views, onward })
    }

    /// The views of this case, then those of its onward links.
    pub fn all_views(&self) -> impl Iterator<Item = &str> {
        // Boxed because it recurses; the usual link carries none, and allocates nothing.
        let onward = self.onward.iter().flat_map(Self::boxed_views);
        self.views.iter().map(String::as_str).chain(onward)
    }

    fn boxed_views(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(self.all_views())
    }

    /// `scores` are the model's, of [`Case::all_views`].
    pub fn weigh(&self, judge: &Judge, scores: &[f32]) -> Finding {
        let (own, mut rest) = scores.split_at(self.views.len());
        let mut finding = self.weigh_alone(judge, own.iter().copied().fold(0.0, f32::max));
        // Sign-in pages carry the address of every application that uses them.
        let signs_in = || self.address.segments().take(3).any(words::is_account_page);
        for case in &self.onward {
            let mut onward =
                case.weigh(judge, rest.split_off(..case.all_views().count()).unwrap_or_default());
            if signs_in() && !case.is_proven() {
                if onward.verdict < Verdict::Phishing {
                    continue;
                }
                (onward.verdict, onward.score) = match case.ruling {
                    Ruling::Shared => (Verdict::Unknown, judge.bands.suspicious.next_down().min(0.5)),
                    _ => (Verdict::Suspicious, judge.bands.phishing.next_down()),
                };
            }
            let scores_worse = onward.verdict.max(Verdict::Unknown) >= finding.verdict
                && onward.score > finding.score
                && onward.score >= 0.5;
            if onward.verdict > finding.verdict || scores_worse {
                let lead =
                    format!("it carries a link to {}, and may redirect there", defang(case.address.host()));
                finding = Finding {
                    score: if judge.adjusts_scores { onward.score.max(finding.score) } else { finding.score },
                    verdict: finding.verdict.max(onward.verdict),
                    reasons: [lead].into_iter().chain(onward.reasons).collect(),
                };
            }
        }
        finding.reasons.extend(sign::wrappers_passed(&self.address));
        finding
    }

    /// Whether more than the model speaks against it, or against a link that it carries.
    fn is_proven(&self) -> bool {
        matches!(self.ruling, Ruling::Blocked)
            || self.least_verdict() > Verdict::Benign
            || self.onward.iter().any(Self::is_proven)
    }

    fn least_verdict(&self) -> Verdict {
        self.signs.iter().map(|sign| sign.strength.least_verdict()).max().unwrap_or(Verdict::Benign)
    }

    fn weigh_alone(&self, judge: &Judge, model_score: f32) -> Finding {
        let bands = judge.bands;
        let weight: f32 = self.signs.iter().map(|sign| sign.strength.weight()).sum();
        let mut score = match self.ruling {
            Ruling::Blocked => 1.0,
            Ruling::Trusted => 0.0,
            // Applications connect to bare addresses, whose digits tell the model nothing.
            Ruling::Open { prior }
                if self.address.tail().is_empty() && host::ip(self.address.host()).is_some() =>
            {
                shifted(model_score, prior + weight).min(bands.phishing.next_down())
            }
            Ruling::Open { prior } => shifted(model_score, prior + weight),
            Ruling::Shared => shifted(model_score, weight),
            Ruling::Opaque => model_score.min(0.5).min(bands.suspicious.next_down()),
        };
        match self.least_verdict() {
            Verdict::Phishing => score = score.max(bands.phishing),
            Verdict::Suspicious => score = score.max(bands.suspicious),
            _ => {}
        }
        let verdict = match bands.verdict(score) {
            Verdict::Benign if matches!(self.ruling, Ruling::Shared | Ruling::Opaque) => Verdict::Unknown,
            verdict => verdict,
        };
        let is_alarm = verdict >= Verdict::Suspicious;
        let told = self.signs.iter().filter(|sign| is_alarm || sign.strength > Strength::Faint);
        let mut reasons: Vec<_> = told.map(|sign| sign.reason.clone()).collect();
        if is_alarm && model_score >= 0.5 && matches!(self.ruling, Ruling::Open { .. } | Ruling::Shared) {
            reasons.push("the model finds the URL like known phishing".into());
        }
        reasons.extend(self.ground.clone());
        Finding { score: if judge.adjusts_scores { score } else { model_score }, verdict, reasons }
    }
}

/// A probability with `log_odds` added.
fn shifted(probability: f32, log_odds: f32) -> f32 {
    if log_odds == 0.0 {
        return probability;
    }
    let weighted = probability * log_odds.exp();
    weighted / (weighted + (1.0 - probability))
}
