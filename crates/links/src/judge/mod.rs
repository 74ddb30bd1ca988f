//! The verdict on a link: the model's score, weighed with lists and with signs of deceit.

mod brands;
mod case;
mod models;
mod policy;
mod sign;
mod spelling;
mod views;

use std::path::Path;

use rayon::prelude::*;
use tables::{Column, Rows};

use self::brands::Brands;
use self::case::{Case, Finding};
use self::models::{Bands, Models, Question};
pub use self::policy::List;
use self::policy::Policy;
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

/// Judges links, without fetching or resolving them. It can be shared between threads.
pub struct Judge {
    models: Models,
    bands: Bands,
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
        let adjusts_scores = models.users_questions().all(|question| question != Question::Phishing);
        Ok(Self {
            bands: models.bands()?,
            models,
            adjusts_scores,
            brands: Brands::built_in(),
            policy: Policy::default(),
        })
    }

    /// What the model given to [`Judge::open`] tells, beyond phishing.
    pub fn users_extras(&self) -> Extras {
        let answers = |question| self.models.users_questions().any(|own| own == question);
        Extras { ad: answers(Question::Ad), topic: answers(Question::Topic), explanation: false }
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
                    line: row.line(),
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

    /// One result for each link, in order.
    pub fn judge(&self, links: &[Link]) -> Vec<Judgement> {
        self.judge_with(links, Extras::default())
    }

    /// Like [`Judge::judge`], with more in each result.
    pub fn judge_with(&self, links: &[Link], extras: Extras) -> Vec<Judgement> {
        // Each job runs from raw link to result, so that its data stays in one core's cache.
        match links.len() {
            0..=LINKS_PER_JOB => self.judge_few(links, extras),
            _ => links
                .par_chunks(16 * LINKS_PER_JOB)
                .flat_map_iter(|links| self.judge_few(links, extras))
                .collect(),
        }
    }

    fn judge_few(&self, links: &[Link], extras: Extras) -> Vec<Judgement> {
        let open = |link: &Link| {
            Address::read(&link.target).map(|address| Case::open(self, address, link.text.as_deref(), 0))
        };
        let cases: Vec<_> = links.iter().map(open).collect();
        let views: Vec<&str> = cases.iter().flatten().flatten().flat_map(Case::all_views).collect();
        let scores = self.models.phishing(&views);
        let mut scores = &scores[..];
        let mut results = Vec::with_capacity(links.len());
        for (link, case) in links.iter().zip(&cases) {
            results.push(match case {
                Ok(Ok(case)) => {
                    let own = scores.split_off(..case.all_views().count()).unwrap_or_default();
                    let Finding { score, verdict, reasons } = case.weigh(self, own);
                    let explanation = extras.explanation.then(|| self.explain(case, own));
                    Judgement {
                        phishing: Some(score),
                        explanation,
                        ..result(link, Some(&case.address), verdict, reasons)
                    }
                }
                Ok(Err(address)) => {
                    let reasons = ["a private address or name".into()]
                        .into_iter()
                        .chain(sign::wrappers_passed(address));
                    result(link, Some(address), Verdict::Internal, reasons.collect())
                }
                Err(invalid) => result(link, None, Verdict::Invalid, vec![invalid.to_string()]),
            });
        }
        if extras.ad || extras.topic {
            let urls: Vec<_> =
                cases.iter().flatten().flatten().map(|case| case.address.canonical()).collect();
            let mut ads = if extras.ad { self.models.ad(&urls) } else { Vec::new() }.into_iter();
            let mut topics = if extras.topic { self.models.topic(&urls) } else { Vec::new() }.into_iter();
            for result in results.iter_mut().filter(|result| result.phishing.is_some()) {
                (result.ad, result.topic) = (ads.next(), topics.next().flatten());
            }
        }
        results
    }

    /// Takes each word out of the view that scored highest, and sees how far the model moves.
    fn explain(&self, case: &Case, scores: &[f32]) -> Vec<Influence> {
        let highest = case.all_views().zip(scores).max_by(|(_, one), (_, other)| one.total_cmp(other));
        let view = highest.map_or_else(|| case.address.canonical(), |(view, _)| view.to_owned());
        let (words, mut variants): (Vec<_>, Vec<_>) = views::without_each_word(&view).into_iter().unzip();
        variants.push(view.clone());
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
