//! Which model serves which purpose.

use std::path::Path;

use learn::{Kind, Model, Precision, Task};

use crate::{BUILT_IN, Error, Result, Verdict};

/// The built-in model's thresholds are set by bare hosts, about which it can tell the least. On URLs with a path,
/// the same rates of false alarms allow ones that are lower by this, in log-odds.
const PAGE_SHIFT: f32 = -1.5;

/// What a model can say about a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Whether it is phishing.
    Phishing,
    /// Whether it is an ad or a tracker.
    Ad,
    /// What the page is about.
    Topic,
}

impl Purpose {
    const ALL: [Self; 3] = [Self::Phishing, Self::Ad, Self::Topic];

    /// A user's task may have any name, and is then known by its classes.
    fn of(task: &Task) -> Self {
        match &*task.name.to_ascii_lowercase() {
            _ if phishing_class(&task.classes).is_some() => Self::Phishing,
            "topic" => Self::Topic,
            _ if task.classes.len() <= 3 && task.classes.iter().any(|class| is_ad(class)) => Self::Ad,
            "ad" | "ads" if task.positive().is_some() => Self::Ad,
            _ if task.positive().is_some() => Self::Phishing,
            _ => Self::Topic,
        }
    }
}

fn phishing_class(classes: &[String]) -> Option<usize> {
    classes.iter().position(|class| class.eq_ignore_ascii_case("phishing"))
}

fn is_ad(class: &str) -> bool {
    ["ad", "ads", "tracker"].iter().any(|name| class.eq_ignore_ascii_case(name))
}

/// The scores from which a link is `suspicious`, and `phishing`.
#[derive(Clone, Copy)]
pub(super) struct Cutoffs {
    pub suspicious: f32,
    pub phishing: f32,
    /// What is added to their log-odds for a URL with a path.
    page_shift: f32,
}

impl Cutoffs {
    /// An easy validation set puts its thresholds near zero, and a small one gives none.
    fn of(task: &Task, page_shift: f32) -> Self {
        if let Some(point) = task.operating_point {
            return Self { suspicious: point.warning_threshold, phishing: point.threshold, page_shift: 0.0 };
        }
        let (suspicious, phishing) = task
            .thresholds
            .map_or((0.5, 0.9), |measured| (measured.at_1_percent_fpr, measured.at_0_1_percent_fpr));
        Self { suspicious: suspicious.max(0.5), phishing: phishing.max(0.75), page_shift }
    }

    /// Those for a URL with a path.
    pub fn for_pages(self) -> Self {
        let lowered = |cutoff| shifted(cutoff, self.page_shift).max(f32::min(cutoff, 0.5));
        Self { suspicious: lowered(self.suspicious), phishing: lowered(self.phishing), ..self }
    }

    pub fn verdict(self, score: f32) -> Verdict {
        match score {
            _ if score >= self.phishing => Verdict::Phishing,
            _ if score >= self.suspicious => Verdict::Suspicious,
            _ => Verdict::Benign,
        }
    }
}

/// The user's model, if any, and the built-in one for the purposes that it does not serve.
pub(super) struct Models {
    users: Option<Model>,
    built_in: Model,
    /// The topics to choose among; all, if empty.
    topics: Vec<String>,
}

impl Models {
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let users = folder.map(|folder| {
            let model = Model::open(folder, Precision::Int8)?;
            let problem = match model.kind() {
                Kind::Text => "it reads text, not URLs; use it with `threatsift text`",
                Kind::Url if model.tasks().is_empty() => {
                    "it is an encoder with no task; fine-tune it with `threatsift train --base`"
                }
                Kind::Url => return Ok(model),
            };
            Err(Error::Model { folder: folder.to_owned(), problem })
        });
        Ok(Self {
            users: users.transpose()?,
            built_in: Model::from_files(&BUILT_IN, Precision::Int8)?,
            topics: Vec::new(),
        })
    }

    /// The purposes that the user's model serves.
    pub fn users_purposes(&self) -> impl Iterator<Item = Purpose> {
        Purpose::ALL
            .into_iter()
            .filter(|&purpose| self.users.as_ref().is_some_and(|model| task_for(model, purpose).is_some()))
    }

    fn model_for(&self, purpose: Purpose) -> Option<(&Model, usize)> {
        self.users.iter().chain([&self.built_in]).find_map(|model| Some((model, task_for(model, purpose)?)))
    }

    pub fn cutoffs(&self) -> Result<Cutoffs> {
        let (model, task) = self.model_for(Purpose::Phishing).ok_or(Error::NoPhishingTask)?;
        let task = &model.tasks()[task];
        let threshold = |task: &Task| task.thresholds.map(|measured| measured.at_0_1_percent_fpr);
        // A copy that was retrained on a few rows keeps the built-in thresholds.
        let is_inherited = self
            .built_in
            .tasks()
            .iter()
            .any(|own| threshold(own).is_some() && threshold(own) == threshold(task));
        Ok(Cutoffs::of(task, if is_inherited { PAGE_SHIFT } else { 0.0 }))
    }

    /// What `read` makes of each URL's classes and their probabilities; nothing if no model serves the purpose.
    fn predict<T>(
        &self,
        purpose: Purpose,
        urls: &[impl AsRef<str> + Sync],
        read: impl Fn(&[String], &[f32]) -> T,
    ) -> Vec<T> {
        let Some((model, task)) = self.model_for(purpose) else { return Vec::new() };
        let classes = &model.tasks()[task].classes;
        model
            .predict_task(task, urls)
            .iter()
            .map(|prediction| read(classes, prediction.probabilities(task)))
            .collect()
    }

    pub fn phishing(&self, urls: &[impl AsRef<str> + Sync]) -> Vec<f32> {
        self.predict(Purpose::Phishing, urls, |classes, probabilities| {
            probabilities[phishing_class(classes).unwrap_or(1)]
        })
    }

    /// Exact even where the probability rounds to 1.
    pub fn phishing_log_odds(&self, urls: &[impl AsRef<str> + Sync]) -> Vec<f32> {
        let ln = |probability: f32| probability.max(f32::MIN_POSITIVE).ln();
        self.predict(Purpose::Phishing, urls, |classes, probabilities| {
            let (before, rest) = probabilities.split_at(phishing_class(classes).unwrap_or(1));
            ln(rest[0]) - ln(before.iter().chain(&rest[1..]).sum())
        })
    }

    pub fn ad(&self, urls: &[String]) -> Vec<f32> {
        self.predict(Purpose::Ad, urls, |classes, probabilities| {
            let named = classes.iter().zip(probabilities).filter(|(class, _)| is_ad(class));
            named
                .map(|(_, &probability)| probability)
                .reduce(|one, other| (one + other).min(1.0))
                .unwrap_or(probabilities[1])
        })
    }

    pub fn limit_topics(&mut self, names: &[String]) -> Result<()> {
        let classes =
            self.model_for(Purpose::Topic).map_or(&[][..], |(model, task)| &model.tasks()[task].classes);
        let find = |name: &String| {
            let class = classes.iter().find(|class| class.eq_ignore_ascii_case(name.trim())).cloned();
            class.ok_or_else(|| Error::Topic { name: name.clone(), known: classes.join(", ") })
        };
        self.topics = names.iter().map(find).collect::<Result<_>>()?;
        Ok(())
    }

    pub fn topic(&self, urls: &[String]) -> Vec<Option<String>> {
        self.predict(Purpose::Topic, urls, |classes, probabilities| {
            let allowed = classes
                .iter()
                .zip(probabilities)
                .filter(|(class, _)| self.topics.is_empty() || self.topics.contains(class));
            let best = allowed.max_by(|(_, one), (_, other)| one.total_cmp(other));
            best.map(|(class, _)| class.clone())
        })
    }
}

fn task_for(model: &Model, purpose: Purpose) -> Option<usize> {
    model.tasks().iter().position(|task| Purpose::of(task) == purpose)
}

/// A probability with `log_odds` added.
pub(super) fn shifted(probability: f32, log_odds: f32) -> f32 {
    if log_odds == 0.0 {
        return probability;
    }
    let weighted = probability * log_odds.exp();
    weighted / (weighted + (1.0 - probability))
}
