//! The text model's heads, which answer the reader's questions about single passages.

mod inputs;

use std::fmt;

use analyzer::{Event, Events, Passage};
use learn::{Model, Prediction, Span};

const EVENTS: [Event; 3] = [Event::Breach, Event::MaliciousRelease, Event::Campaign];
/// The event head learnt on texts up to this long, so its answer for a longer one as a whole means nothing.
const SHORT_TEXT_BYTES: usize = 1000;
/// Below this, the pass that scored a short text has settled that it reports no event.
const POSSIBLE_EVENT: f32 = 0.25;
/// Below this, a text of any length is too far from security to report an event.
const POSSIBLY_SECURITY: f32 = 0.1;

/// A task of the model, and where it has the classes that are wanted.
#[derive(Clone, Copy)]
struct Head<const N: usize> {
    task: usize,
    classes: [usize; N],
}

impl<const N: usize> Head<N> {
    fn find(model: &Model, task: &str, classes: [&str; N]) -> Option<Self> {
        let task = model.task(task)?;
        let place = |name| model.tasks()[task].classes.iter().position(|class| class == name);
        let classes: Vec<usize> = classes.into_iter().map(place).collect::<Option<_>>()?;
        Some(Self { task, classes: classes.try_into().ok()? })
    }

    fn read(&self, prediction: &Prediction) -> [f32; N] {
        self.classes.map(|class| prediction.probabilities(self.task)[class])
    }

    fn ask(&self, model: &Model, inputs: &[String]) -> Vec<[f32; N]> {
        model.predict_task(self.task, inputs).iter().map(|prediction| self.read(prediction)).collect()
    }
}

/// A model that has every head.
#[derive(Clone, Copy)]
pub(crate) struct Heads<'a> {
    model: &'a Model,
    security: Head<1>,
    role: Head<4>,
    exploitation: Head<1>,
    event: Head<4>,
    asks_for_events: bool,
    asks_for_roles: bool,
}

impl<'a> Heads<'a> {
    pub fn of(model: &'a Model) -> Option<Self> {
        Some(Self {
            model,
            security: Head::find(model, "security", ["security"])?,
            role: Head::find(model, "role", ["affected", "fixed", "unaffected", "none"])?,
            exploitation: Head::find(model, "exploitation", ["exploited"])?,
            event: Head::find(model, "event", ["roundup", "breach", "malicious_release", "campaign"])?,
            asks_for_events: true,
            asks_for_roles: true,
        })
    }

    /// Whether the model's pass over a whole text shows that it reports no event, which saves a second pass.
    pub fn rules_out_events(&self, text: &str, prediction: &Prediction) -> bool {
        let [security] = self.security.read(prediction);
        let any_event: f32 = self.event.read(prediction).iter().sum();
        security < POSSIBLY_SECURITY || (text.len() <= SHORT_TEXT_BYTES && any_event < POSSIBLE_EVENT)
    }

    pub fn without_events(self) -> Self {
        Self { asks_for_events: false, ..self }
    }

    /// Events and roles only bear on what a text says of an asset.
    pub fn for_no_assets(self) -> Self {
        Self { asks_for_roles: false, ..self.without_events() }
    }
}

impl analyzer::Model for Heads<'_> {
    fn roles(&self, passages: &[Passage]) -> Vec<[f32; 4]> {
        if !self.asks_for_roles {
            return Vec::new();
        }
        let input = |Passage { text, version }: &Passage| {
            let (heading, before) =
                text[..version.start].split_once('\n').unwrap_or(("", &text[..version.start]));
            inputs::role(heading, before, &text[version.end..])
        };
        self.role.ask(self.model, &passages.iter().map(input).collect::<Vec<_>>())
    }

    fn exploited(&self, sentences: &[&str]) -> Vec<f32> {
        let input = |(index, sentence): (usize, &&str)| Some((index, inputs::exploitation(sentence)?));
        let (asked, inputs): (Vec<usize>, Vec<String>) =
            sentences.iter().enumerate().filter_map(input).unzip();
        let mut scores = vec![0.0; sentences.len()];
        for (index, [score]) in asked.into_iter().zip(self.exploitation.ask(self.model, &inputs)) {
            scores[index] = score;
        }
        scores
    }

    fn events(&self, text: &str) -> Option<Events> {
        if !self.asks_for_events {
            return Some(Events::default());
        }
        let prompted = [inputs::VICTIM_PROMPT, inputs::lead(text)].concat();
        let prediction = self.model.predict(&[&prompted]).pop()?;
        let [roundup, kinds @ ..] = self.event.read(&prediction);
        let (event, _) = EVENTS.into_iter().zip(kinds).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let victim = |span: Span| {
            let start = span.range.start.checked_sub(inputs::VICTIM_PROMPT.len())?;
            Some((event, start..start + span.range.len(), kinds.iter().sum()))
        };
        let names = prediction.spans.into_iter().filter(|span| span.label == "product");
        Some(Events { roundup, victims: names.filter_map(victim).collect() })
    }
}

impl fmt::Debug for Heads<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Heads").finish_non_exhaustive()
    }
}
