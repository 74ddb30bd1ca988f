//! Pairs each version phrase with the product that it is about.

use std::ops::Range;

use foldhash::HashMap;

use super::sighting::Sighting;
use super::table::Tables;
use super::vocabulary::{FLAWS, HOSTS, before, is_harm, is_lead, is_name_like, is_proper};
use crate::identify::names::{KINDS, key_of, known};
use crate::matching::exposure::system;
use crate::read::range::{LABELS, Phrase};
use crate::read::text::{Text, Words};

/// Keeps the work on a text that lists hundreds of our products from growing with the square of its length.
const MAX_OWNERS: usize = 256;
static LINKS: Words = Words::new("in is are affected affecting affects with running only on");

/// Whom a phrase is about: the indices of some sightings, each with whether the pairing is beyond doubt.
/// It is empty for a product that is not ours.
pub(super) type Owners = Vec<(usize, bool)>;

/// The phrase that each token leads up to, if only filler words stand between.
pub(super) struct Leads(HashMap<usize, usize>);

impl Leads {
    pub fn new(text: &Text<'_>, phrases: &[Phrase]) -> Self {
        let mut leads = HashMap::default();
        for (index, phrase) in phrases.iter().enumerate() {
            let floor = if index == 0 { 0 } else { phrases[index - 1].tokens.end };
            let mut at = phrase.anchor;
            leads.insert(at, index);
            while let Some(earlier) = step_back(text, at, phrase)
                .filter(|&earlier| earlier >= floor && phrase.anchor - earlier < 24)
            {
                // A name may end inside the bracket that is being passed.
                leads.extend([(at - 1, index), (earlier, index)]);
                at = earlier;
            }
        }
        Self(leads)
    }

    pub fn phrase_after(&self, name_end: usize) -> Option<usize> {
        self.0.get(&name_end).copied()
    }
}

/// The start of the filler that ends at `at`.
fn step_back(text: &Text<'_>, at: usize, phrase: &Phrase) -> Option<usize> {
    let word = text.back(at, 1);
    let opening = (2..=14).find(|&steps| word == ")" && text.back(at, steps) == "(");
    let host = (2..=3)
        .find(|&steps| text.back(at, steps) == "for" && (1..steps).all(|back| is_proper(text, at - back)));
    let is_own =
        |steps: usize| system(word).is_some() || is_lead(text.back(at, steps + 1)) || word == "wordpress";
    // "Chrome on Android before 85.0.4183", but not "Foo on Android before 9".
    let platform = (text.back(at, 2) == "on" && system(word).is_some() && phrase.dots() > 1).then_some(2);
    if let Some(steps) = opening.or(platform).or(host.filter(|&steps| is_own(steps))) {
        return Some(at - steps);
    }
    let is_host = HOSTS.has(word) && KINDS.has(text.word(at));
    let is_initials =
        LABELS.has(text.back(at, 2)) && !text.raw(at.wrapping_sub(1)).contains(char::is_lowercase);
    let joins_editions = matches!(word, "and" | "or" | "/" | "&")
        && text.is_word(at)
        && is_lead(text.word(at))
        && at < phrase.anchor
        && !LABELS.has(text.word(at))
        && text.word(at) != "all";
    (is_lead(word) || is_host || is_initials || joins_editions || phrase.is_plain && LINKS.has(word))
        .then(|| at - 1)
}

/// The end of the list of names that starts with the name which ends at `end`: "A, B and C".
pub(super) fn list_end(text: &Text<'_>, end: usize) -> Option<usize> {
    let mut joined = false;
    let mut last = None;
    for at in end..end + 14 {
        match text.word(at) {
            "and" | "or" | "nor" | "/" | "&" => joined = true,
            "," => {}
            _ if is_proper(text, at) && at > end && !text.starts_line(at) => {
                last = Some(at + 1).filter(|_| joined)
            }
            _ => break,
        }
    }
    last
}

pub(super) struct Pairing<'a> {
    pub text: &'a Text<'a>,
    pub phrases: &'a [Phrase],
    pub sightings: &'a [Sighting],
    pub leads: &'a Leads,
    pub tables: &'a Tables,
    pub is_marked: &'a dyn Fn(usize) -> bool,
}

/// What a document is about, as far as it has been read.
#[derive(Default)]
struct Topic {
    owners: Owners,
    is_set: bool,
    /// Whether the document opened by defining it: "Foo is a …".
    is_defined: bool,
}

impl Pairing<'_> {
    /// The owners of each phrase. `None` for a number that is no version.
    pub fn owners(&self) -> Vec<Option<Owners>> {
        let text = self.text;
        let mut owners = self.adjacent_owners();
        let mut topic = Topic::default();
        let (mut next_phrase, mut next_sighting) = (0, 0);
        let mut orphans = Vec::new();
        for sentence in text.sentences() {
            let phrases =
                advance(&mut next_phrase, self.phrases, |phrase| phrase.tokens.start < sentence.end);
            let sightings =
                advance(&mut next_sighting, self.sightings, |sighting| sighting.tokens.start < sentence.end);
            let owned: Vec<usize> =
                phrases.clone().filter(|&at| owners[at].is_some() && !self.is_aside(at)).collect();
            let adjacent: Vec<&Owners> = owned.iter().filter_map(|&at| owners[at].as_ref()).collect();
            // A name that comes after the versions does not take them from the topic.
            let first_loose = phrases.clone().find(|&at| topic.is_set && self.may_stand_alone(at));
            let opening =
                sentence.start..first_loose.map_or(sentence.end, |at| self.phrases[at].tokens.start);
            let turn = self.definition(sentence, sightings.clone()).or_else(|| match adjacent.is_empty() {
                true => self.subject(&topic, &opening, sightings),
                false => self.first_of(&topic, &adjacent),
            });
            topic = turn.unwrap_or(topic);

            let mut last: Option<Owners> = None;
            for at in phrases {
                match &owners[at] {
                    Some(adjacent) if owned.binary_search(&at).is_ok() => last = Some(adjacent.clone()),
                    None if self.may_stand_alone(at) => {
                        owners[at] = last.clone().or_else(|| topic.is_set.then(|| topic.owners.clone()));
                        orphans.extend(owners[at].is_none().then_some(at));
                    }
                    _ => {}
                }
            }
            // "Versions before 1.2 are flawed. Users of Foo should upgrade."
            if topic.is_set {
                orphans.drain(..).for_each(|at| owners[at] = Some(doubted(&topic.owners)));
            }
        }
        owners
    }

    /// The owners that stand next to their phrases.
    fn adjacent_owners(&self) -> Vec<Option<Owners>> {
        let text = self.text;
        let mut owners: Vec<Option<Owners>> = vec![None; self.phrases.len()];
        let followed: HashMap<usize, usize> = (self.phrases.iter().enumerate())
            .filter_map(|(index, phrase)| Some((self.name_after(phrase)?, index)))
            .collect();
        for (index, sighting) in self.sightings.iter().enumerate() {
            let own = (sighting.tokens.end..=sighting.end).find_map(|end| self.leads.phrase_after(end));
            // "Foo webmail 1.2" and "Foo and Bar 1.2" may give Foo's version.
            let has_part = text.is_word(sighting.end)
                && !text.has_capital(sighting.end)
                && is_name_like(text, sighting.end);
            let shared = || {
                self.leads
                    .phrase_after(list_end(text, sighting.end).or(has_part.then_some(sighting.end + 1))?)
            };
            let pairs = [
                own.map(|at| (at, true))
                    .or_else(|| Some((shared().or_else(|| self.first_of_row(sighting))?, false))),
                followed.get(&sighting.tokens.start).map(|&at| (at, true)),
            ];
            for (at, is_certain) in pairs.into_iter().flatten() {
                owners[at].get_or_insert_default().push((index, is_certain));
            }
        }
        for (index, (phrase, owner)) in self.phrases.iter().zip(&mut owners).enumerate() {
            // In a table, only a row's first versions can follow its product.
            let row = self.tables.row(phrase.tokens.start);
            let may_follow = row.is_none_or(|row| {
                (row.start..phrase.anchor).any(|at| text.is_word(at) && !LABELS.has(text.word(at)))
                    && self.phrases[..index].last().is_none_or(|last| last.tokens.start < row.start)
            });
            let has_name_after = self.name_after(phrase).is_some_and(|at| is_name_like(text, at));
            if owner.is_none() && (has_name_after || may_follow && self.follows_stranger(phrase)) {
                *owner = Some(Vec::new());
            }
        }
        owners
    }

    /// The first phrase of the row that a name opens, with other cells between them.
    fn first_of_row(&self, sighting: &Sighting) -> Option<usize> {
        let row =
            self.tables.row(sighting.tokens.start).filter(|row| sighting.tokens.start - row.start < 2)?;
        let first = self.phrases.partition_point(|phrase| phrase.tokens.start < sighting.end);
        let is_parted = (sighting.end..sighting.end + 2).any(|at| self.text.starts_cell(at));
        self.phrases.get(first).filter(|phrase| is_parted && phrase.tokens.start < row.end).map(|_| first)
    }

    /// Where the name starts in "versions before 1.2 of the Foo library".
    fn name_after(&self, phrase: &Phrase) -> Option<usize> {
        let at = self.text.after_any(phrase.tokens.end, &["of", "versions of", "releases of"])?;
        (at..at + 3).find(|&at| !matches!(self.text.word(at), "the" | "`" | "\"" | "its"))
    }

    fn follows_stranger(&self, phrase: &Phrase) -> bool {
        let text = self.text;
        let lead = before(text, phrase.anchor, 12)
            .rev()
            .take_while(|&at| self.leads.phrase_after(at).is_some())
            .last();
        let lead = lead.unwrap_or(phrase.anchor);
        let Some(name) = lead
            .checked_sub(1)
            .filter(|&name| text.sentence_number(name) == text.sentence_number(phrase.anchor))
        else {
            return false;
        };
        // A function's name may come before "in versions", or a comma, without being the product.
        let is_linked = (lead..phrase.anchor).any(|at| LINKS.has(text.word(at)) || text.word(at) == ",");
        let is_named_kind = KINDS.has(text.word(lead))
            && !matches!(text.word(name), "the" | "this" | "affected" | "vulnerable" | "a" | "of");
        (self.is_marked)(name) || !is_linked && (is_name_like(text, name) || is_named_kind)
    }

    /// Whether a phrase's product is only a condition: "on Android 4.x", "when used with Redis 6".
    fn is_aside(&self, phrase: usize) -> bool {
        let Phrase { anchor, is_plain, .. } = self.phrases[phrase];
        let text = self.text;
        let lead_in =
            before(text, anchor, 6).rev().find(|&at| !is_name_like(text, at) && !is_lead(text.word(at)));
        let is_condition = lead_in.is_some_and(|at| {
            matches!(text.word(at), "on" | "with" | "using" | "under" | "via") && at > text.sentence(at).start
        });
        let is_bare_number = !is_plain && self.phrases[phrase].dots() == 0;
        is_condition || is_bare_number || text.back(anchor, 1) == "cvss"
    }

    /// Whether a phrase with no name beside it is still about versions.
    fn may_stand_alone(&self, index: usize) -> bool {
        let phrase = &self.phrases[index];
        let goes_on =
            self.phrases[..index].last().is_some_and(|last| phrase.tokens.start - last.tokens.end < 6);
        let text = self.text;
        let is_listed = text.starts_line(phrase.tokens.start)
            || matches!(
                text.back(phrase.tokens.start, 1),
                "in" | "to"
                    | ":"
                    | "are"
                    | "is"
                    | "with"
                    | "affects"
                    | "and"
                    | "*"
                    | "-"
                    | "|"
                    | "excluding"
                    | "except"
                    | ";"
            );
        let is_score = before(text, phrase.tokens.start, 5).any(|at| {
            matches!(text.word(at), "cvss" | "score" | "severity" | "rating")
                || text.word(at).starts_with("cvssv")
        });
        !is_score
            && (phrase.is_plain
                || phrase.dots() == 2
                || phrase.dots() > 0
                    && (is_listed
                        || goes_on
                        || text.sentence(phrase.tokens.start).start == phrase.tokens.start))
    }

    /// The topic of a text that opens by saying what a product is.
    fn definition(&self, sentence: &Range<usize>, sightings: Range<usize>) -> Option<Topic> {
        let text = self.text;
        if sentence.start > 0
            || sentence.clone().any(|at| is_harm(text.word(at)) && text.word(at) != "security")
        {
            return None;
        }
        let opens_with_ours =
            self.sightings[sightings.clone()].first().filter(|first| first.tokens.start < 2);
        let verb = (1..sentence.end.min(9))
            .find(|&at| text.after_any(at, &["is a", "is an", "is the", "provides"]).is_some())
            .filter(|&at| !matches!(text.word(at - 1), "there" | "this" | "it" | "that"))
            .or(opens_with_ours
                .map(|first| first.tokens.end)
                .filter(|_| text.word(sentence.end - 1) == "."))?;
        let owners = self.first_named(sightings, |sighting| sighting.tokens.start < verb);
        Some(Topic { owners, is_set: true, is_defined: true })
    }

    /// The topic after a sentence that gives products with their versions.
    fn first_of(&self, topic: &Topic, adjacent: &[&Owners]) -> Option<Topic> {
        let first = adjacent[0];
        let is_in_first = |&(at, _): &(usize, bool)| {
            first.iter().any(|&(other, _)| self.sightings[other].product == self.sightings[at].product)
        };
        let is_alone = adjacent
            .iter()
            .all(|owners| owners.is_empty() == first.is_empty() && owners.iter().all(is_in_first));
        let all = adjacent.iter().copied().flatten().copied().take(MAX_OWNERS);
        let owners = if is_alone { first.clone() } else { doubted(&all.collect()) };
        (!topic.is_defined || !first.is_empty()).then_some(Topic { owners, is_set: true, is_defined: false })
    }

    /// The topic after some tokens that give no product with versions, if they turn to a new one.
    fn subject(&self, topic: &Topic, tokens: &Range<usize>, sightings: Range<usize>) -> Option<Topic> {
        if topic.is_defined {
            return None;
        }
        let is_within = |sighting: &Sighting| sighting.tokens.start < tokens.end;
        let mut owners =
            self.first_named(sightings.clone(), |sighting| sighting.is_subject && is_within(sighting));
        if owners.is_empty() && !self.has_foreign_subject(tokens, topic.is_set) {
            owners = Some(self.first_named(sightings, is_within))
                .filter(|owners| !topic.is_set && !owners.is_empty())?;
        }
        Some(Topic { owners, is_set: true, is_defined: false })
    }

    /// The sightings that pass a test. Only those of the first name are beyond doubt.
    fn first_named(&self, sightings: Range<usize>, test: impl Fn(&Sighting) -> bool) -> Owners {
        let mut found = sightings.filter(|&at| test(&self.sightings[at])).peekable();
        let first_end = found.peek().map_or(0, |&at| self.sightings[at].tokens.end);
        found.take(MAX_OWNERS).map(|at| (at, self.sightings[at].tokens.start < first_end)).collect()
    }

    /// Whether the sentence turns to a product that is not ours. Once there is a topic, only a known product does.
    fn has_foreign_subject(&self, sentence: &Range<usize>, has_topic: bool) -> bool {
        let text = self.text;
        sentence.clone().any(|at| {
            let lead_in = at - usize::from(at > sentence.start && text.back(at, 1) == "the");
            let after_flaw =
                text.back(lead_in, 1) == "in" && (2..=4).any(|steps| FLAWS.has(text.back(lead_in, steps)));
            if !(after_flaw || lead_in == sentence.start || FLAWS.has(text.word(at + 1)))
                || !is_proper(text, at)
            {
                return false;
            }
            let is_known = |end: usize| known::family(&key_of(text, at..end)).is_some();
            let is_catalogued =
                !known::is_everyday(text.word(at)) && known::is_product(&key_of(text, at..at + 1));
            (self.is_marked)(at)
                || (at + 1..at + 4).any(is_known)
                || is_catalogued
                || after_flaw && !has_topic
        })
    }
}

fn doubted(owners: &Owners) -> Owners {
    owners.iter().map(|&(sighting, _)| (sighting, false)).collect()
}

/// Moves `next` past the items that `belongs` accepts, and gives their indices.
fn advance<T>(next: &mut usize, items: &[T], belongs: impl Fn(&T) -> bool) -> Range<usize> {
    let start = *next;
    *next += items[start..].iter().take_while(|item| belongs(item)).count();
    start..*next
}
