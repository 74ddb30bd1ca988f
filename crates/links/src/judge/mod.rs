//! The verdict on a link: the model's score, weighed with lists and with signals of deceit.

mod brands;
mod evidence;
mod imitation;
mod inputs;
mod models;
mod policy;
mod redirects;
mod signals;
mod spelling;
mod trust;

use std::path::Path;

use rayon::prelude::*;
use tables::{Column, Rows};

pub use self::brands::BrandClaim;
use self::brands::Brands;
use self::evidence::{Evidence, Rating};
use self::models::{Cutoffs, Models, Purpose};
pub use self::policy::List;
use self::policy::Policy;
pub use self::spelling::{imitates, name_words};
pub use self::trust::Trust;
use crate::{Address, Error, Influence, Invalid, Judgement, Link, Result, Verdict};

/// Less work than this is not worth waking another thread.
const LINKS_PER_JOB: usize = 64;
const MAX_INFLUENCES: usize = 5;

/// What to tell about each link, beyond its verdict.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    /// Whether it is an ad or a tracker.
    pub ad: bool,
    /// What the page is about.
    pub topic: bool,
    /// The parts of the URL that moved the model.
    pub explanation: bool,
}

/// A link's result, with what it rests on.
#[derive(Clone, Debug)]
pub struct Assessment {
    /// The result.
    pub judgement: Judgement,
    /// What kind of place the link leads to.
    pub trust: Trust,
    /// Whether a block list or a signal of deceit speaks against it, and not the model alone.
    pub breaks_a_rule: bool,
}

/// Judges links, without fetching or resolving them. It can be shared between threads.
pub struct Judge {
    models: Models,
    cutoffs: Cutoffs,
    /// A user's model keeps its own scores, so that they are the ones that `eval` measured.
    adjusts_scores: bool,
    brands: Brands,
    policy: Policy,
}

impl Judge {
    /// With the built-in model.
    pub fn built_in() -> Result<Self> {
        Self::open(None)
    }

    /// With the model in `folder`, if one is given. The built-in model answers what that one cannot.
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let (models, _) =
            rayon::join(|| Models::open(folder), || std::sync::LazyLock::force(&crate::catalogue::BUILT_IN));
        let models = models?;
        let adjusts_scores = models.users_purposes().all(|purpose| purpose != Purpose::Phishing);
        Ok(Self {
            cutoffs: models.cutoffs()?,
            models,
            adjusts_scores,
            brands: Brands::built_in(),
            policy: Policy::default(),
        })
    }

    /// What the model given to [`Judge::open`] tells, beyond phishing.
    pub fn users_extras(&self) -> Extras {
        let answers = |purpose| self.models.users_purposes().any(|own| own == purpose);
        Extras { ad: answers(Purpose::Ad), topic: answers(Purpose::Topic), explanation: false }
    }

    /// Makes `topic` the likeliest of these classes, and not of all.
    pub fn limit_topics(&mut self, topics: &[String]) -> Result<()> {
        self.models.limit_topics(topics)
    }

    /// Puts a domain with its subdomains, or a URL with what lies under its path, on a list.
    pub fn add(&mut self, list: List, entry: &str) -> Result<(), Invalid> {
        for entry in policy::read_entries(entry)? {
            if list == List::Own {
                self.brands.add_users(&entry);
            }
            self.policy.add(list, &entry);
        }
        Ok(())
    }

    /// Puts each line of a file, or its column `url` or `domain`, on a list. A line that starts with `#` is a comment.
    pub fn add_file(&mut self, list: List, file: &Path) -> Result<()> {
        let column = Column::required("url").aliases(&["domain", "host", "site", "indicator"]).or_lines();
        let rows = match Rows::open(file, &[column]) {
            Err(tables::Error { problem: tables::Problem::Empty, .. }) => return Ok(()),
            rows => rows?,
        };
        for row in rows {
            let row = row?;
            if let Some(entry) = row.filled(0).filter(|entry| !entry.starts_with('#')) {
                self.add(list, entry).map_err(|cause| Error::Entry {
                    file: file.to_owned(),
                    place: row.place(),
                    cause,
                })?;
            }
        }
        Ok(())
    }

    /// Reads those of `allow.txt`, `block.txt`, `own-domains.txt` and `distrust.txt` that `home` holds.
    pub fn add_folder(&mut self, home: &Path) -> Result<()> {
        let files = List::FILES.into_iter().map(|(list, name)| (list, home.join(name)));
        files.filter(|(_, file)| file.exists()).try_for_each(|(list, file)| self.add_file(list, &file))
    }

    /// Settles one link, and no other: an analyst has said whether it is phishing.
    pub fn mark(&mut self, link: &str, is_phishing: bool) -> Result<(), Invalid> {
        self.policy.mark(if is_phishing { List::Block } else { List::Allow }, &Address::read(link)?);
        Ok(())
    }

    pub(crate) fn is_allowed(&self, address: &Address) -> bool {
        matches!(self.policy.find(address), Some((List::Allow | List::Own, _)))
    }

    /// Whether the user has blocked a whole host or address.
    pub(crate) fn is_blocked(&self, name: &str) -> bool {
        self.policy.blocks_host(name)
    }

    /// Whether a host lies under one of the user's own domains.
    pub fn is_own(&self, host: &Address) -> bool {
        matches!(self.policy.find(host), Some((List::Own, _)))
    }

    /// The brands, and the user's own organisation, that a sender's name or a subject names.
    pub fn brands_in(&self, text: &str) -> Vec<BrandClaim<'_>> {
        self.brands.named_in(text)
    }

    /// One result for each link, in order.
    pub fn judge(&self, links: &[Link]) -> Vec<Judgement> {
        self.judge_with(links, Extras::default())
    }

    /// Like [`Judge::judge`], with more in each result.
    pub fn judge_with(&self, links: &[Link], extras: Extras) -> Vec<Judgement> {
        self.in_jobs(links, extras, |assessment| assessment.judgement)
    }

    /// Like [`Judge::judge`], with what each verdict rests on.
    pub fn assess(&self, links: &[Link]) -> Vec<Assessment> {
        self.in_jobs(links, Extras::default(), |assessment| assessment)
    }

    /// Each job runs from raw link to result, so that its data stays in one core's cache.
    fn in_jobs<T: Send>(&self, links: &[Link], extras: Extras, keep: fn(Assessment) -> T) -> Vec<T> {
        let job = |links| self.assess_few(links, extras).into_iter().map(keep);
        match links.len() {
            0..=LINKS_PER_JOB => job(links).collect(),
            _ => links.par_chunks(16 * LINKS_PER_JOB).flat_map_iter(job).collect(),
        }
    }

    fn assess_few(&self, links: &[Link], extras: Extras) -> Vec<Assessment> {
        let gather = |link: &Link| {
            Address::read(&link.target)
                .map(|address| Evidence::gather(self, address, link.text.as_deref(), 0))
        };
        let gathered: Vec<_> = links.iter().map(gather).collect();
        let inputs: Vec<&str> = gathered.iter().flatten().flatten().flat_map(Evidence::all_inputs).collect();
        let scores = self.models.phishing(&inputs);
        let mut scores = &scores[..];
        let mut results = Vec::with_capacity(links.len());
        let unscored = |judgement| Assessment { judgement, trust: Trust::Unlisted, breaks_a_rule: false };
        for (link, evidence) in links.iter().zip(&gathered) {
            results.push(match evidence {
                Ok(Ok(evidence)) => {
                    let own = scores.split_off(..evidence.all_inputs().count()).unwrap_or_default();
                    let Rating { score, verdict, reasons } = evidence.weigh(self, own);
                    let judgement = Judgement {
                        phishing: Some(score),
                        explanation: extras.explanation.then(|| self.explain(evidence, own)),
                        ..result(link, Some(&evidence.address), verdict, reasons)
                    };
                    Assessment { judgement, trust: evidence.trust(), breaks_a_rule: evidence.breaks_a_rule() }
                }
                Ok(Err(address)) => {
                    let mut reasons = vec!["a private address or name".into()];
                    reasons.extend(signals::wrappers_passed(address));
                    unscored(result(link, Some(address), Verdict::Internal, reasons))
                }
                Err(invalid) => unscored(result(link, None, Verdict::Invalid, vec![invalid.to_string()])),
            });
        }
        if extras.ad || extras.topic {
            let urls: Vec<_> =
                gathered.iter().flatten().flatten().map(|evidence| evidence.address.canonical()).collect();
            let mut ads = if extras.ad { self.models.ad(&urls) } else { Vec::new() }.into_iter();
            let mut topics = if extras.topic { self.models.topic(&urls) } else { Vec::new() }.into_iter();
            let judgements = results.iter_mut().map(|result| &mut result.judgement);
            for result in judgements.filter(|result| result.phishing.is_some()) {
                (result.ad, result.topic) = (ads.next(), topics.next().flatten());
            }
        }
        results
    }

    /// Takes each word out of the input that scored highest, and sees how far the model moves.
    fn explain(&self, evidence: &Evidence, scores: &[f32]) -> Vec<Influence> {
        let highest = evidence.all_inputs().zip(scores).max_by(|(_, one), (_, other)| one.total_cmp(other));
        let input = highest.map_or_else(|| evidence.address.canonical(), |(input, _)| input.to_owned());
        let (words, mut variants): (Vec<_>, Vec<_>) = inputs::without_each_word(&input).into_iter().unzip();
        variants.push(input.clone());
        let mut log_odds = self.models.phishing_log_odds(&variants);
        let whole = log_odds.pop().unwrap_or_default();
        let weigh = |(word, without): (&str, f32)| Influence {
            part: word.to_owned(),
            weight: ((whole - without) * 100.0).round() / 100.0,
        };
        let mut influences: Vec<_> =
            words.into_iter().zip(log_odds).map(weigh).filter(|word| word.weight != 0.0).collect();
        influences.sort_by(|one, other| other.weight.abs().total_cmp(&one.weight.abs()));
        influences.truncate(MAX_INFLUENCES);
        influences
    }
}

fn result(link: &Link, address: Option<&Address>, verdict: Verdict, reasons: Vec<String>) -> Judgement {
    Judgement {
        input: link.target.clone(),
        url: address.map(|address| address.url().to_owned()),
        host: address.map(|address| address.host().to_owned()),
        site: address.map(|address| address.site().to_owned()),
        phishing: None,
        verdict,
        reasons,
        ad: None,
        topic: None,
        explanation: None,
    }
}
