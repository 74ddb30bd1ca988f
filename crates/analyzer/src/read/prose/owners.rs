//! Which products a text accuses, and whose each version is.

use std::collections::BTreeSet;
use std::ops::Range;

use super::names::{Name, Names};
use super::ranges::Phrase;
use super::roles::{Cue, Cues};
use super::text::class::*;
use super::text::{Shape, Text};
use crate::Versions;

/// The products that a phrase is about, and whether that is certain.
pub(super) type Owners = (Vec<usize>, bool);

/// Names that are joined by commas or "and", and so share what is said of them.
pub(super) struct Group {
    pub tokens: Range<usize>,
    pub products: Vec<usize>,
    /// Whether the text says that they have a flaw.
    pub is_accused: bool,
}

pub(super) fn groups(cues: &Cues<'_>) -> Vec<Group> {
    let (text, names) = (cues.text, cues.names);
    let mut groups: Vec<Group> = Vec::new();
    for Name { tokens, product, is_host } in &names.names {
        let joins = |last: &Group| {
            let gap = text.skip(last.tokens.end, |at| match is_host {
                true => {
                    text.is(at, KIND | ADD_ON)
                        || matches!(text.word(at), "for" | "on" | "the" | "," | "and" | "/" | "(")
                }
                false => matches!(
                    text.word(at),
                    "," | "and" | "or" | "nor" | "/" | "&" | "the" | "’" | "'" | "s" | "(" | ")"
                ),
            });
            gap == tokens.start
                && text.back(last.tokens.start, 1) != "unlike"
                && text.sentence(gap).start < gap
        };
        match groups.last_mut().filter(|last| joins(last)) {
            Some(last) => {
                last.tokens.end = tokens.end;
                // In "Acme's Widgetron" only the second name is the product.
                if text.back(tokens.start, 1) == "s" {
                    last.products.pop();
                }
                last.products.extend((!is_host).then_some(*product));
            }
            None if *is_host => {}
            None => {
                groups.push(Group { tokens: tokens.clone(), products: vec![*product], is_accused: false })
            }
        }
    }
    for at in 0..groups.len() {
        // "a flaw in the parser of Widgetron" accuses both.
        let start = groups[at].tokens.start;
        let lead = text.skip_back(start, |at| text.word(at) == "the");
        let goes_on = at > 0
            && groups[at - 1].is_accused
            && matches!(text.back(lead, 1), "in" | "of")
            && text.before(lead, 4).start <= groups[at - 1].tokens.end
            && text.sentence(start).start < groups[at - 1].tokens.end;
        groups[at].is_accused = goes_on || is_accused(cues, &groups[at]);
    }
    groups
}

fn is_accused(cues: &Cues<'_>, group: &Group) -> bool {
    let (text, Range { start, end }) = (cues.text, group.tokens.clone());
    let is_modifier = |at: usize| {
        text.is_word(at)
            && (!text.is(at, FUNCTION | FLAW | HURT | FIX | FIXED | MOVE | SECURITY | EXPLOITED)
                || matches!(text.word(at), "the" | "its" | "their" | "some" | "multiple" | "several"))
    };
    let lead = text.skip_back(start, |at| {
        is_modifier(at) && at + 4 > start && !matches!(text.word(at), "using" | "like" | "from" | "including")
            || matches!(text.word(at), "\"" | "[" | "@")
    });
    let link = lead.wrapping_sub(1);
    let is_placed = lead > text.sentence(start).start
        && match text.word(link) {
            "in" | "within" | "of" | "on" => text
                .before(link, 10)
                .rev()
                .take_while(|&at| {
                    !matches!(text.word(at), "to" | "that" | "by" | "and" | "with") || text.is(at + 1, FLAW)
                })
                .any(|at| {
                    text.is(at, FLAW | HURT)
                        && (text.word(link) == "in"
                            || at + 3 > link
                            || text.has(&(at..link), LABEL | KIND | ADD_ON))
                }),
            "for" | "to" => text.follows(link, FIX | FLAW) && !text.follows(link, MALWARE),
            _ => {
                text.is(link, HURT) && !cues.is_negated(link)
                    || text.is(link, FIX | FIXED | EXPLOITED | SECURITY)
                        && !text.is(link, ATTACK | FLAW)
                        && lead + 1 >= start
            }
        };
    let noun = text.skip(end, |at| {
        text.is_word(at)
            && !text.is(at, FUNCTION | FLAW | FIX | FIXED | AUX)
            && !text.word(at).ends_with('s')
            && at < end + 3
    });
    let is_plain = group.products.iter().all(|&product| cues.names.products[product].is_plain);
    let is_compound = text.is(noun, FLAW)
        && !is_plain
        && text.sentence(noun).start <= start
        && (!text.is(noun, MALWARE) || text.word(noun) == "exploit")
        && text.word(noun) != "issues";
    let is_subject = match cues.after(&group.tokens) {
        Some((cue, verb)) => cue == Cue::Affected || cue == Cue::Named && text.is(verb - 1, HARM),
        None => {
            (text.is(end, HOLDS) || text.word(end) == "suffers")
                && text.has(&(end..text.sentence(start).end.min(end + 8)), FLAW)
        }
    };
    let is_listed = cues.is_bare(&text.sentence(start))
        && (is_labelled(text, start) || cues.above(start) == Some(Cue::Affected));
    let is_asked =
        text.word(text.sentence(start).end - 1) == "?" && text.block(start).shape != Shape::Heading(0);
    (is_placed || is_compound || is_subject || is_listed) && !is_asked
}

/// Whether a name is the value of a field such as "Package:", or stands in such a column.
fn is_labelled(text: &Text<'_>, at: usize) -> bool {
    let is_label = |label: Range<usize>| label.len() < 4 && text.has(&label, NAMING);
    text.back(at, 1) == ":" && is_label(text.before(at, 4)) || text.context(at).next().is_some_and(is_label)
}

/// Finds the owners of phrases.
pub(super) struct Pairing<'a> {
    pub text: &'a Text<'a>,
    pub names: &'a Names,
    pub groups: &'a [Group],
}

impl Pairing<'_> {
    /// The owners of each phrase. `has_role` tells the phrases of which the text says something.
    pub fn owners(&self, phrases: &[Phrase], has_role: &[bool]) -> Vec<Owners> {
        let products = &self.names.products;
        let beside: Vec<Option<&Group>> = phrases.iter().map(|phrase| self.beside(phrase)).collect();
        // The subjects are the products that the text accuses, or whose versions it speaks of.
        let mut weights = vec![0; products.len()];
        let mut majors: Vec<BTreeSet<&str>> = vec![BTreeSet::new(); products.len()];
        let versioned = (0..phrases.len())
            .filter(|&at| has_role[at] && phrases[at].is_plain)
            .filter_map(|at| Some((beside[at]?, &phrases[at])));
        for (group, phrase) in versioned {
            for &product in &group.products {
                weights[product] += 2;
                majors[product].extend(phrase.spans.iter().flat_map(Versions::ends).map(major));
            }
        }
        for group in self.groups {
            let is_opening = group.tokens.start < self.text.sentences[0].end;
            // "Foo is a forum" opens a description of Foo.
            if group.tokens.start == 0 && self.text.word(group.tokens.end) == "is" {
                group.products.iter().for_each(|&product| weights[product] += 12);
            }
            for &product in group.products.iter().filter(|&&product| {
                group.is_accused
                    || is_opening
                        && !products[product].is_vendor
                        && (products[product].is_known || group.tokens.start < 2)
            }) {
                let is_field = self.text.back(group.tokens.start, 1) == ":"
                    && self.text.block(group.tokens.start).tokens.start + 4 > group.tokens.start
                    && is_labelled(self.text, group.tokens.start);
                weights[product] +=
                    4 * usize::from(group.is_accused) + usize::from(is_opening) + 100 * usize::from(is_field);
            }
        }
        let weight = |product: usize| {
            (weights[product] + products[product].mentions)
                * (1 + 2 * usize::from(products[product].is_known))
        };
        let topic = (0..products.len())
            .rev()
            .filter(|&product| weights[product] > 0)
            .max_by_key(|&product| weight(product));
        let is_subject = |product: usize| {
            Some(product) == topic
                || weights[product] > 1 && (products[product].is_known || !majors[product].is_empty())
        };
        let subjects: Vec<&Group> = self
            .groups
            .iter()
            .filter(|group| {
                group.products.iter().any(|&product| is_subject(product))
                    && self.text.back(group.tokens.start, 1) != "by"
            })
            .collect();

        let mut owners: Vec<Owners> = Vec::new();
        for (index, phrase) in phrases.iter().enumerate() {
            let at = phrase.tokens.start;
            let unit = self.text.unit(at);
            let earlier = &subjects[..subjects.partition_point(|group| group.tokens.start < at)];
            // In "Foo is vulnerable through its Bar block in versions before 2" the versions are Foo's.
            let mut in_unit = earlier.iter().rev().take_while(|group| group.tokens.start >= unit.start);
            let is_main = |product: &usize| Some(*product) == topic || !majors[*product].is_empty();
            let last = in_unit
                .clone()
                .find(|group| group.products.iter().any(is_main))
                .filter(|_| self.text.has(&unit, HARM | FLAW) && !self.text.has(&unit, FIX | FIXED))
                .or(in_unit.next());
            let previous = index.checked_sub(1).filter(|&previous| {
                let start = phrases[previous].tokens.start;
                start >= unit.start
                    && last.is_none_or(|group| group.tokens.start < start)
                    && !owners[previous].0.is_empty()
            });
            let labels =
                self.text.row(at).iter().map(|cell| cell.tokens.clone()).filter(|cell| cell.start < at);
            let label =
                labels.chain(self.text.context(at).filter(|above| above.start > 0)).find_map(|above| {
                    let row = self.text.row(above.start);
                    let is_title = row.len() > 2
                        && (row[0].tokens == above || is_labelled(self.text, above.start))
                        || row.len() <= 2
                            && self.text.block(above.start).shape != Shape::Paragraph
                            && self.text.block(at).shape != Shape::Paragraph;
                    self.within(&above).iter().rev().find(|group| {
                        group.products.iter().any(|&product| {
                            is_subject(product) || is_title && group.tokens.len() + 2 > above.len()
                        })
                    })
                });
            let shares_numbers = |&product: &usize| {
                phrase.spans.iter().flat_map(Versions::ends).any(|end| majors[product].contains(&major(end)))
            };
            let is_certain = !self.text.sentence(at).any(|at| self.text.word(at) == "respectively");
            owners.push(match (beside[index], previous, last.copied().or(label)) {
                (Some(group), ..) => (group.products.clone(), is_certain || group.products.len() == 1),
                _ if !phrase.is_plain => (Vec::new(), false),
                (None, Some(previous), _) => owners[previous].clone(),
                (None, None, Some(group)) => {
                    // In "Foo uses Bar, in versions before 2" they may be either's.
                    let is_used = |other: &Group| {
                        self.text
                            .before(other.tokens.start, 2)
                            .any(|at| matches!(self.text.word(at), "uses" | "bundles" | "embeds"))
                    };
                    (
                        group.products.clone(),
                        is_certain && !self.within(&self.text.before(at, 5)).iter().any(is_used),
                    )
                }
                (None, None, None) => {
                    // A new section goes back to the topic.
                    let section = self
                        .text
                        .context(at)
                        .find(|above| matches!(self.text.block(above.start).shape, Shape::Heading(_)));
                    let is_current = |group: &&&Group| {
                        section.as_ref().is_none_or(|heading| heading.start <= group.tokens.start)
                    };
                    let recent = || earlier.iter().rev().take(40).filter(is_current);
                    let alike = recent().find(|group| group.products.iter().any(shares_numbers));
                    let accused = recent().find(|group| {
                        group.is_accused || group.products.iter().any(|&product| Some(product) == topic)
                    });
                    let is_near = |group: &Group| self.text.block(at).tokens.contains(&group.tokens.start);
                    match alike.filter(|_| !accused.is_some_and(|group| is_near(group))).or(accused) {
                        Some(group) => {
                            let is_topic = group.products.iter().any(|&product| Some(product) == topic);
                            // "A flaw in Foo, a part of Bar" gives its versions later, and they may be either's.
                            let mut owners = group.products.clone();
                            let fellows = self
                                .within(&self.text.sentence(group.tokens.start))
                                .iter()
                                .filter(|other| other.is_accused);
                            let others = fellows
                                .flat_map(|other| &other.products)
                                .filter(|&&other| is_subject(other) && !group.products.contains(&other));
                            owners.extend(others);
                            let is_sure = owners.len() > group.products.len()
                                || is_topic
                                || is_near(group)
                                || alike.is_some();
                            (owners, is_sure)
                        }
                        None => {
                            let alike = earlier
                                .iter()
                                .take(200)
                                .find(|group| group.products.iter().any(shares_numbers));
                            let is_topics = topic.is_some_and(|topic| {
                                shares_numbers(&topic) || majors[topic].is_empty() && products[topic].is_known
                            });
                            alike
                                .filter(|_| !is_topics)
                                .map_or((Vec::from_iter(topic), true), |group| (group.products.clone(), true))
                        }
                    }
                }
            });
        }
        owners
    }

    fn within(&self, tokens: &Range<usize>) -> &[Group] {
        let rest = &self.groups[self.groups.partition_point(|group| group.tokens.end <= tokens.start)..];
        &rest[..rest.partition_point(|group| group.tokens.start < tokens.end)]
    }

    /// The names that stand just before a phrase, inside it, or after its "of".
    fn beside(&self, phrase: &Phrase) -> Option<&Group> {
        let (text, Range { start, end }) = (self.text, phrase.tokens.clone());
        let is_lead = |at: usize| {
            !self.names.named[at]
                && (text.is(at, LABEL | KIND | ADD_ON | CHANNEL | ALL)
                    || !text.is_word(at) && text.word(at) != ";")
        };
        let mut lead = text.skip_back(start, is_lead);
        // "Update Foo to 1.2".
        let updated = self.within(&text.before(lead, 2)).first().filter(|group| {
            text.back(lead, 1) == "to" && text.has(&text.before(group.tokens.start, 20), MOVE)
        });
        lead = updated.map_or(lead, |group| group.tokens.end);
        let before = self
            .within(&(text.before(lead, 1).start..lead))
            .first()
            .filter(|_| lead > text.sentence(start).start);
        let of = text.skip(end, |at| text.is(at, LABEL));
        let named = text.skip(of + 1, |at| matches!(text.word(at), "the" | "\"" | "its"));
        let after = self
            .within(&(named..named + 1))
            .first()
            .filter(|_| text.word(of) == "of" && text.sentence(start).contains(&named));
        let inside = self
            .within(&phrase.tokens)
            .first()
            .filter(|group| !(start..group.tokens.start).any(|at| text.word(at) == "("));
        // "Foo's scheduler in versions before 2.0 is…" has the product at the head of its sentence.
        let sentence = text.sentence(start);
        let opening = self.within(&(sentence.start..start.min(sentence.start + 2))).first();
        let opening = opening.filter(|group| text.back(lead, 1) == "in" && lead < group.tokens.end + 3);
        let before = before.or(opening);
        let is_touching = lead == start || phrase.is_plain;
        after.or(inside).or(before.filter(|_| is_touching))
    }
}

fn major(version: &str) -> &str {
    version.trim_start_matches('v').split('.').next().unwrap_or(version)
}
