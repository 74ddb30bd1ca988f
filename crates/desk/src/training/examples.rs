//! The Training Document Generator: what the desk has to teach a model.

use foldhash::HashSet;
use learn::Model;
use links::{Address, Verdict};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Method;
use crate::documents::LinkMarks;
use crate::store::Db;
use crate::store::training::{self, Ground, Teachers};
use crate::subscriptions::Subscription;
use crate::{Desk, Label, Result};

/// One example in this many is held out.
const HELD_OUT: u128 = 4;
/// Where the built-in model is less sure than this, another answer is no sign of forgetting.
const SURE: f32 = 0.9;

/// Why an example has its label. An earlier origin outranks a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// An analyst marked it.
    Mark,
    /// The Analyzer found one of our assets in it, and its source is trusted.
    Analyzer,
    /// Its source is labelled. A folder of the organisation's own documents is such a source.
    Source,
    /// It has no label, and the built-in model answers. Such examples keep a retrained model from forgetting.
    BuiltIn,
}

/// A text or link to train on, or to test with.
#[derive(Clone, Debug, Serialize)]
pub struct Example {
    /// The start of a document, or a link.
    pub input: String,
    /// From 0 to 1, that it is about security, or that it is phishing.
    pub target: f32,
    /// Where the target comes from.
    pub origin: Origin,
    /// Whether it is kept for testing. It always will be, and so will the rest of its story or site.
    pub held_out: bool,
}

impl Example {
    fn new(input: String, is_positive: bool, origin: Origin, group: &str) -> Self {
        let held_out = Uuid::new_v5(&Uuid::nil(), group.as_bytes()).as_u128().is_multiple_of(HELD_OUT);
        Self { input, target: is_positive.into(), origin, held_out }
    }

    /// Whether the target is nearer 1 than 0.
    pub fn is_positive(&self) -> bool {
        self.target > 0.5
    }

    pub(super) fn is_sure(&self) -> bool {
        self.target.max(1.0 - self.target) >= SURE
    }
}

impl Desk {
    /// The examples that [`Desk::retrain`] would use.
    pub fn training_examples(&self, method: Method) -> Result<Vec<Example>> {
        self.examples(method, &method.built_in()?)
    }

    pub(super) fn examples(&self, method: Method, teacher: &Model) -> Result<Vec<Example>> {
        let sources = self.subscriptions()?;
        let mut examples = self.store.read(|db| match method {
            Method::Url => links(db, method.most_examples()),
            _ => texts(db, &sources, self.settings.train_on_reddit, method.most_examples()),
        })?;
        let mut seen = HashSet::default();
        examples.sort_by_key(|example| example.origin);
        examples.retain(|example| !example.input.trim().is_empty() && seen.insert(example.input.clone()));

        let unlabelled =
            examples.split_off(examples.partition_point(|example| example.origin < Origin::BuiltIn));
        let task = method.task_in(teacher)?;
        let inputs: Vec<&str> = unlabelled.iter().map(|example| example.input.as_str()).collect();
        let targets: Vec<f32> =
            teacher.predict_task(task, &inputs).iter().map(|it| it.probabilities(task)[1]).collect();
        let taught =
            unlabelled.into_iter().zip(targets).map(|(example, target)| Example { target, ..example });
        examples.extend(taught);
        Ok(examples)
    }
}

fn texts(db: Db, sources: &[Subscription], with_reddit: bool, most: i64) -> Result<Vec<Example>> {
    let named = |wanted: &dyn Fn(&Subscription) -> bool| {
        sources.iter().filter(|source| wanted(source)).map(|source| source.name.clone()).collect()
    };
    let [security, other] =
        [Label::Security, Label::Other].map(|label| named(&|it| it.options.label == Some(label)));
    let teachers =
        Teachers { trusted: named(&|source| source.options.trusted), security, other, with_reddit };
    let example = |(text, ground, event): (String, Ground, i64)| {
        let (origin, is_positive) = match ground {
            Ground::Mark(label) => (Origin::Mark, label),
            Ground::NamesAnAsset => (Origin::Analyzer, true),
            Ground::Source(label) => (Origin::Source, label),
            Ground::None => (Origin::BuiltIn, false),
        };
        Example::new(text, is_positive, origin, &event.to_string())
    };
    Ok(training::texts(db, &teachers, most)?.into_iter().map(example).collect())
}

/// Marked links, then indicators and the links of the latest documents.
fn links(db: Db, most: i64) -> Result<Vec<Example>> {
    let example = |url: &str, is_phishing, origin| {
        let address = Address::read(url).ok().filter(|address| !address.is_internal())?;
        Some((
            address.site().to_owned(),
            Example::new(address.canonical(), is_phishing, origin, address.site()),
        ))
    };
    let mut marked: Vec<_> = LinkMarks::read(db)?.0.into_iter().collect();
    marked.sort_unstable();
    let marked =
        marked.iter().filter_map(|(url, verdict)| example(url, *verdict == Verdict::Phishing, Origin::Mark));
    let (marked_sites, mut examples): (HashSet<String>, Vec<Example>) = marked.unzip();
    let stored = training::links(db, most)?;
    let others = stored.iter().filter_map(|url| example(url, false, Origin::BuiltIn));
    // On a marked site, the built-in model's opinion is the one being corrected.
    examples.extend(others.filter(|(site, _)| !marked_sites.contains(site)).map(|(_, example)| example));
    Ok(examples)
}
