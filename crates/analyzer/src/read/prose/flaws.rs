//! The flaws that a text names, which of them each passage is about, and their exploitation and severity.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use super::model::Model;
use super::text::class::*;
use super::text::{Shape, Text};
use crate::Flaw;
use crate::read::cve::find_cves;

/// The model is asked about this many sentences of a text at most.
const MOST_ASKED: usize = 12;

static SCORE_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"CVSS(?: ?[vV][234](?:\.[01])?| [234]\.[01] [A-Za-z])?";
    Regex::new(&format!(r"{label}[A-Za-z :=()*]{{1,30}}(10|[0-9]\.[0-9])(/10|/)?"))
        .expect("the pattern is valid")
});

pub(super) struct Flaws<'a> {
    text: &'a Text<'a>,
    pub flaws: Vec<Flaw>,
    /// Each token that names a flaw, with the flaw's index.
    pub places: Vec<(usize, usize)>,
}

impl<'a> Flaws<'a> {
    pub fn new(text: &'a Text<'a>) -> Self {
        let (mut flaws, mut places) = (Vec::<Flaw>::new(), Vec::new());
        let mut indices: HashMap<String, usize> = HashMap::default();
        // The newest of the flaws in the opening sets the year that the text is about.
        let opening = if text.len() == 0 { 0 } else { text.bytes(&text.opening()).end };
        let early = find_cves(text.source)
            .enumerate()
            .take_while(|(index, (_, bytes))| *index == 0 || bytes.start < opening);
        let year = early.map(|(_, (id, _))| id[..8].to_owned()).max().unwrap_or_default();
        for (id, bytes) in find_cves(text.source) {
            let index = *indices.entry(id.clone()).or_insert(flaws.len());
            if index == flaws.len() {
                flaws.push(Flaw { id, ..Flaw::default() });
            }
            // An id in a link's target has no token.
            let Some(at) = text.tokens_of(&bytes).next() else { continue };
            let is_prominent = text.block(at).shape != Shape::Paragraph;
            let is_older = flaws[index].id[..8] < *year && !is_prominent && text.sentence(at).len() > 3;
            let is_compared = text
                .before(at, 2)
                .any(|at| matches!(text.word(at), "after" | "following" | "like" | "since" | "unlike"));
            // "CVE-1 and CVE-2" are of one standing, whatever their years.
            let is_listed =
                text.before(at, 2).chain(at + 1..at + 3).any(|other| text.raw(other).starts_with(&year));
            let is_recalled = is_compared
                || text.has(&text.before(at, 25), RECALL)
                || is_older && !is_listed && text.sentences.len() > 5;
            flaws[index].is_subject |= !is_recalled;
            places.push((at, index));
        }
        Self { text, flaws, places }
    }

    fn within(&self, tokens: &Range<usize>) -> Vec<usize> {
        let first = self.places.partition_point(|&(at, _)| at < tokens.start);
        let named = self.places[first..].iter().take_while(|&&(at, _)| at < tokens.end).take(200);
        let mut flaws: Vec<usize> = named.map(|&(_, flaw)| flaw).collect();
        flaws.sort_unstable();
        flaws.dedup();
        flaws
    }

    /// The flaws that the passage at a token is about: those of its sentence, its block or its heading. There are
    /// none if it speaks for the whole text.
    pub fn scope(&self, at: usize) -> Vec<usize> {
        let text = self.text;
        let own = self.within(&text.unit(at));
        let is_subject = |flaw: &usize| self.flaws[*flaw].is_subject;
        // "An incomplete fix for CVE-1 in 2.0" is about the flaw that came of it.
        if own.iter().any(is_subject) || !own.is_empty() && !text.has(&text.unit(at), FAILED) {
            return own;
        }
        let block = &text.block(at).tokens;
        let earlier = self.places[..self.places.partition_point(|&(place, _)| place < at)].last();
        // Advice to upgrade closes a paragraph, and is for all of its flaws.
        let is_advice = text
            .sentence(at)
            .any(|at| text.is(at, MOVE) && !text.is(at, FIXED) || matches!(text.word(at), "both" | "these"));
        let nearest = earlier
            .filter(|(place, _)| block.contains(place) && !is_advice)
            .map(|&(place, _)| text.sentence(place));
        let above = text
            .context(at)
            .filter(|above| above.start > 0)
            .map(|above| text.block(above.start).tokens.clone());
        let mut scopes =
            nearest.into_iter().chain([block.clone()]).chain(above).map(|tokens| self.within(&tokens));
        scopes.find(|flaws| flaws.iter().any(is_subject)).unwrap_or_default()
    }

    /// The flaws that brackets pair with a name: "Foo (CVE-1), Bar (CVE-2)", or "CVE-1 (Foo), CVE-2 (Bar)".
    pub fn beside(&self, name: &Range<usize>) -> Vec<usize> {
        let text = self.text;
        let is_id = |at: usize| text.word(at).starts_with("cve-");
        let is_between_ids = |at: usize| is_id(at) || matches!(text.word(at), "," | "and");
        let paired = if text.word(name.end) == "(" && is_id(name.end + 1) {
            name.end..text.skip(name.end + 1, is_between_ids)
        } else if text.back(name.start, 1) == "(" && text.word(name.end) == ")" {
            text.skip_back(name.start - 1, is_between_ids)..name.start
        } else {
            0..0
        };
        self.within(&paired)
    }

    /// The flaws that "it" or "the flaw" means at a token: those of its passage, or the last that were named.
    fn meant(&self, at: usize) -> Vec<usize> {
        let scope = self.scope(at);
        let earlier =
            self.places[..self.places.partition_point(|&(place, _)| place < at)].iter().rev().take(50);
        let mut named = earlier.chain(self.places.first()).filter(|&&(_, flaw)| self.flaws[flaw].is_subject);
        match named.next().filter(|_| scope.is_empty()) {
            Some(&(place, _)) => self.within(&self.text.unit(place)),
            None => scope,
        }
    }

    /// Marks the flaws that are exploited, and tells whether the text reports any exploitation.
    pub fn read_exploitation(&mut self, model: Option<&dyn Model>) -> bool {
        let text = self.text;
        let is_reported = |sentence: &Range<usize>| sentence.clone().any(|at| reports_exploitation(text, at));
        let is_about_it = |sentence: &&Range<usize>| {
            (*sentence).clone().any(|at| {
                text.is(at, EXPLOITED) || text.word(at).starts_with("exploit") || text.word(at) == "zero-day"
            })
        };
        let is_staged =
            |sentence: &&Range<usize>| text.has_word(sentence, &["pwn2own", "contest", "competition"]);
        let mut sentences: Vec<&Range<usize>> = text.sentences.iter().filter(is_about_it).collect();
        sentences.retain(|sentence| {
            !is_staged(sentence) || text.has(sentence, EXPLOITED) && text.slice(sentence).contains("wild")
        });
        sentences.sort_by_cached_key(|sentence| !text.has(sentence, EXPLOITED));
        let asked: Vec<&str> =
            sentences.iter().take(MOST_ASKED).map(|sentence| text.slice(sentence)).collect();
        let scores =
            model.filter(|_| !asked.is_empty()).map(|model| model.exploited(&asked)).unwrap_or_default();
        let mut is_exploited = false;
        for (index, sentence) in sentences.into_iter().enumerate() {
            // The model weighs what the rules accept or do not know, and cannot undo a denial or a supposition.
            // Nor can it undo so plain a report as "is being actively exploited".
            let is_plain =
                || sentence.clone().any(|at| text.word(at) == "actively exploited" && text.follows(at, AUX));
            let is_told = match (is_reported(sentence), scores.get(index)) {
                (true, score) => is_plain() || score.is_none_or(|&score| score > 0.5),
                (false, score) => !text.has(sentence, EXPLOITED) && score.is_some_and(|&score| score > 0.9),
            };
            if is_told {
                is_exploited = true;
                let at = sentence.clone().find(|&at| text.is(at, EXPLOITED)).unwrap_or(sentence.start);
                self.meant(at).into_iter().for_each(|flaw| self.flaws[flaw].exploited = true);
            }
        }
        is_exploited
    }

    /// Gives the flaws their CVSS scores, and returns the highest in the text.
    pub fn read_severity(&mut self) -> Option<f32> {
        let mut highest: Option<f32> = None;
        // "CVSS:3.1/AV:N" starts a vector.
        for found in SCORE_PATTERN.captures_iter(self.text.source).filter(|found| !found[0].ends_with('/')) {
            let Ok(score) = found[1].parse::<f32>() else { continue };
            highest = Some(highest.map_or(score, |highest| highest.max(score)));
            let Some(at) = self.text.tokens_of(&found.get_match().range()).next() else { continue };
            let just_before = self.within(&self.text.before(at, 3));
            if let [flaw] = if just_before.is_empty() { self.meant(at) } else { just_before }[..] {
                self.flaws[flaw].severity.get_or_insert(score);
            }
        }
        highest
    }
}

/// Whether a token says that a flaw is exploited, and its clause neither denies nor supposes that.
fn reports_exploitation(text: &Text<'_>, at: usize) -> bool {
    // "The group exploited a flaw", and the headline's "Group Exploits Foo Flaw".
    let has_object =
        text.has(&(at + 1..text.sentence(at).end.min(at + 7)), FLAW) && !text.follows(at, AUX | FUNCTION);
    let is_transitive = !text.is(at + 1, FUNCTION) || matches!(text.word(at + 1), "a" | "an" | "the");
    let is_headline_verb = text.raw(at) == "Exploits" && (1..text.sentences[0].end).contains(&at);
    let is_done = text.word(at) == "exploited" && is_transitive || is_headline_verb;
    let is_told = text.is(at, EXPLOITED) || is_done && has_object;
    if !is_told {
        return false;
    }
    let sentence = text.sentence(at);
    let clause = text.before(at, 80).rev().take_while(|&at| !text.is(at, CONTRAST));
    // "With no patch" and "not patched" deny something else, and "no details on how" grants it.
    let denies = |not: usize| {
        text.is(not, NOT)
            && !text.has(&(not + 1..not + 4), FIX | FIXED | MOVE)
            && !(not..at).any(|at| matches!(text.word(at), "how" | "who" | "details" | "only"))
    };
    let is_supposed = text.before(at, 14).any(|word| {
        text.is(word, SUPPOSED) && (word + 4 > at || matches!(text.word(word), "if" | "whether"))
    });
    let is_of_flaw = text.word(at).contains("exploit")
        || sentence.clone().any(|at| text.is(at, FLAW) || text.word(at).contains("exploit"));
    let is_answered = text.is(at + 1, SUPPOSED) && text.word(at + 1) == "risk"
        || matches!(text.word(at + 1), ":" | "?") && (text.is(at + 2, NOT) || text.word(at + 1) == "?");
    is_of_flaw
        && !is_supposed
        && !is_answered
        && !clause.into_iter().any(denies)
        && text.word(sentence.end - 1) != "?"
}
