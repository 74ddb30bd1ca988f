//! What a structured advisory says about an inventory.

use std::collections::BTreeMap;

use super::{Advisory, Entry, Rule, Versions};
use crate::identify::names::{Form, Product, known};
use crate::matching::exposure::{BACKPORT, Installed};
use crate::matching::finding::{SILENT, Verdict};
use crate::read::range::{Claim, End, Interval, Role, Span, judge, phrases};
use crate::read::text::Text;
use crate::version::{Scheme, Version};
use crate::{Inventory, Status};

/// How well an entry's product is one of the inventory's. The best is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// The name is the same, but the product is not.
    Namesake,
    Possible,
    /// The name is a rare one, but the vendors differ: enough to warn, not to clear.
    Likely,
    Same,
}

/// An advisory's answer for one asset.
#[derive(Clone)]
pub(crate) enum Answer {
    /// Its ranges decide, whatever its prose says.
    Ruled(Verdict),
    /// It lists the product, but its prose may say more.
    Open(Verdict),
    /// It is about another product of the same name.
    Namesake,
}

impl Advisory {
    /// The answer for each asset that an entry names, by the asset's index.
    pub(crate) fn answers(&self, inventory: &Inventory) -> BTreeMap<usize, Answer> {
        let mut matches: BTreeMap<usize, Vec<(&Entry, Likeness)>> = BTreeMap::new();
        for entry in &self.entries {
            for (place, likeness) in entry.matches(inventory) {
                matches.entry(place).or_default().push((entry, likeness));
            }
        }
        let mut answers = BTreeMap::new();
        for (place, mut entries) in matches {
            let best = entries.iter().map(|&(_, likeness)| likeness).max();
            entries.retain(|&(_, likeness)| likeness > Likeness::Possible || Some(likeness) == best);
            let found = inventory.answers(place, |installed| answer(&entries, installed));
            answers.extend(found.filter_map(|(asset, answer)| Some((asset, answer?))));
        }
        answers
    }
}

fn answer(entries: &[(&Entry, Likeness)], installed: &Installed<'_>) -> Option<Answer> {
    if entries.iter().all(|&(_, likeness)| likeness == Likeness::Namesake) {
        return Some(Answer::Namesake);
    }
    let (mut ruled, mut open) = (Vec::new(), Vec::new());
    for flaw in entries.chunk_by(|(left, _), (right, _)| left.flaw == right.flaw) {
        let mut verdicts = Vec::new();
        let mut undecided = None;
        for &(entry, likeness) in flaw {
            match entry.answer(installed, likeness) {
                Some(Answer::Ruled(verdict)) => verdicts.push((entry.release.is_some(), verdict)),
                Some(Answer::Open(verdict)) => undecided = undecided.or(Some(verdict)),
                Some(Answer::Namesake) | None => {}
            }
        }
        let statuses =
            || verdicts.iter().filter(|(of_release, _)| *of_release).map(|(_, verdict)| verdict.status);
        let releases_differ = statuses().min() != statuses().max();
        match Verdict::worst(verdicts.into_iter().map(|(_, verdict)| verdict)) {
            Some(verdict) if releases_differ => {
                ruled.push(verdict.doubted("it depends on the distribution's release"))
            }
            Some(verdict) => ruled.push(verdict),
            None => open.extend(undecided),
        }
    }
    match ruled.is_empty() {
        true => Verdict::worst(open).map(Answer::Open),
        false => Verdict::worst(ruled.into_iter().chain(open)).map(Answer::Ruled),
    }
}

impl Entry {
    fn matches(&self, inventory: &Inventory) -> BTreeMap<usize, Likeness> {
        let names: Vec<&str> = self.names.iter().map(String::as_str).collect();
        let theirs = Product::new(&names, self.vendor.as_deref().as_slice(), self.ecosystem.as_deref());
        let mut matches = BTreeMap::new();
        for (name, their_form) in &theirs.names {
            for &(place, our_form) in inventory.named(name) {
                if let Some(likeness) =
                    likeness(inventory.product(place), &theirs, name, [our_form, *their_form])
                {
                    let best = matches.entry(place).or_insert(likeness);
                    *best = likeness.max(*best);
                }
            }
        }
        matches
    }

    /// `None` if the entry is for another distribution's package.
    fn answer(&self, installed: &Installed<'_>, likeness: Likeness) -> Option<Answer> {
        let name = self.label();
        let open = |why| Some(Answer::Open(Verdict::unknown(&name, why)));
        match (&self.release, &installed.build) {
            (Some(release), Some(build))
                if self.ecosystem.as_ref() == Some(&build.format) && build.may_be_of(release) => {}
            (Some(_), _) => return open("the ranges are those of a distribution's package"),
            (None, Some(_)) => return open(BACKPORT),
            (None, None) => {}
        }
        if likeness <= Likeness::Possible {
            return open("the advisory may be about a related product");
        }
        // A distribution clears a whole release with a default alone. From others, that is a field left unfilled.
        let is_settled =
            self.otherwise == Some(Status::Affected) || self.release.is_some() && self.otherwise.is_some();
        if self.rules.is_empty() && !is_settled {
            return open("the advisory gives no versions");
        }
        // That a product is safe as a part of one system says nothing of it elsewhere.
        let only_denies = self.otherwise != Some(Status::Affected)
            && self.rules.iter().all(|rule| rule.status == Status::NotAffected);
        if only_denies
            && self.release.is_none()
            && !self.platforms.is_empty()
            && !installed.runs_on(&self.platforms)
        {
            return open("the advisory clears it only on some platforms");
        }
        let scheme = self.ecosystem.as_deref().map_or(installed.scheme, Scheme::of_ecosystem);
        let verdict = installed.decide(&self.summary(&name), |version| {
            let version = Version::parse(&version.to_string(), scheme).unwrap_or_else(|| version.clone());
            self.verdict(&name, &version, scheme)
        });
        Some(match installed.on_platforms(verdict, &self.platforms, self.only_there) {
            verdict if verdict.status == Status::NotAffected && likeness < Likeness::Same => {
                Answer::Open(verdict.doubted("the advisory names another vendor"))
            }
            verdict if verdict.note.as_deref() == Some(SILENT) => Answer::Open(verdict),
            verdict => Answer::Ruled(verdict),
        })
    }

    fn label(&self) -> String {
        match &self.release {
            Some(release) => format!("{} ({release})", self.names[0]),
            None => self.names[0].clone(),
        }
    }

    /// The first few rules in words.
    fn summary(&self, name: &str) -> String {
        let rules: Vec<String> = self.rules.iter().take(8).map(|rule| rule.to_string()).collect();
        let more = if self.rules.len() > rules.len() { "; …" } else { "" };
        match self.otherwise {
            Some(status) if rules.is_empty() => {
                format!("{name}: {}", Rule { versions: Versions::Between(None, None), status })
            }
            _ => format!("{name}: {}{more}", rules.join("; ")),
        }
    }

    fn verdict(&self, name: &str, version: &Version, scheme: Scheme) -> Verdict {
        let mut claims = Vec::new();
        let mut rule_of_claim = Vec::new();
        let mut covering = None;
        for rule in &self.rules {
            for span in rule.versions.spans(scheme) {
                let is_fix = matches!(rule.versions, Versions::Fix(_));
                let is_literal = span.is_single() || matches!(rule.versions, Versions::Between(..));
                let covers = || {
                    Interval::read(&span, scheme, version).is_some_and(|interval| interval.contains(version))
                };
                covering = covering.or_else(|| (is_literal && !is_fix && covers()).then_some(rule));
                let role = match rule.status {
                    _ if is_fix => Role::Fixed,
                    Status::NotAffected => Role::Unaffected,
                    Status::Affected => Role::Affected,
                    Status::Unknown => continue,
                };
                claims.push(Claim { role, span, list: 0 });
                rule_of_claim.push(rule);
            }
        }
        let judged =
            Verdict::of(judge(version, scheme, &claims), |claim| format!("{name}: {}", rule_of_claim[claim]));
        if let Some(rule) = covering {
            let fixed = judged.and_then(|verdict| verdict.fixed).filter(|_| rule.status == Status::Affected);
            let fixed = fixed.or_else(|| {
                self.next_unaffected(version, scheme).filter(|_| rule.status == Status::Affected)
            });
            return Verdict { fixed, ..Verdict::new(rule.status, format!("{name}: {rule}")) };
        }
        let summary = self.summary(name);
        let lists_only_victims =
            self.rules.iter().all(|rule| rule.status == Status::Affected) && !self.rules.is_empty();
        match (judged, self.otherwise) {
            (Some(verdict), _) if verdict.status > Status::NotAffected => verdict,
            // Some assigners mark everything affected, and then list the range that is.
            (_, Some(Status::Affected)) if lists_only_victims => Verdict::unknown(&summary, SILENT),
            (None, Some(Status::Affected)) => Verdict {
                fixed: self.next_unaffected(version, scheme),
                ..Verdict::new(
                    Status::Affected,
                    if self.rules.is_empty() { summary } else { format!("{summary}; all others affected") },
                )
            },
            (_, Some(Status::Unknown)) | (None, None) => Verdict::unknown(&summary, SILENT),
            (Some(verdict), _) => verdict,
            (None, Some(Status::NotAffected)) => Verdict::new(Status::NotAffected, summary),
        }
    }

    /// The lowest version above this one at which an unaffected range starts.
    fn next_unaffected(&self, version: &Version, scheme: Scheme) -> Option<String> {
        let starts = self.rules.iter().filter_map(|rule| match &rule.versions {
            Versions::Between(Some(low), _) if rule.status == Status::NotAffected => {
                Version::parse(&low.version, scheme)
            }
            _ => None,
        });
        starts.filter(|start| start > version).min().map(|start| start.to_string())
    }
}

impl Versions {
    /// Text that holds no version gives a span that cannot be read, which keeps any version from being cleared.
    fn spans(&self, scheme: Scheme) -> Vec<Span> {
        let prose = match self {
            Self::Between(low, high) => return vec![Span::Between(low.clone(), high.clone())],
            Self::Text(prose) | Self::Fix(prose) => prose.to_lowercase(),
        };
        // The `vers:` form writes ranges as `vers:npm/>=1.0|<2.0`.
        let prose = prose
            .strip_prefix("vers:")
            .and_then(|rest| rest.split_once('/'))
            .map_or(prose.clone(), |(_, rest)| rest.replace('|', ", "));
        if matches!(prose.as_str(), "*" | "all" | "all versions" | "any") {
            return vec![Span::ALL];
        }
        let text = Text::new(&prose);
        let found: Vec<Span> = phrases(&text, &|_| false, &|_| false)
            .into_iter()
            .flat_map(|phrase| phrase.spans)
            .map(|(span, _)| span)
            .collect();
        if found.iter().all(Span::is_single) && Version::parse(&prose, scheme).is_some() {
            vec![Span::One(prose)]
        } else if found.is_empty() {
            vec![Span::Between(None, Some(End::new("", false)))]
        } else {
            found
        }
    }
}

/// `None` where a shortened name merely coincides.
fn likeness(ours: &Product, theirs: &Product, name: &str, forms: [Form; 2]) -> Option<Likeness> {
    let is_whole = forms == [Form::Whole; 2];
    let namesake = Some(Likeness::Namesake);
    match (ours.is_library(), theirs.is_library()) {
        (true, true) if ours.ecosystem != theirs.ecosystem => return namesake,
        (true, true) => {
            return if is_whole && ours.scoped_name == theirs.scoped_name {
                Some(Likeness::Same)
            } else {
                namesake
            };
        }
        _ if ours.is_namesake_library() || theirs.is_namesake_library() => return namesake,
        _ => {}
    }
    let same_vendor = theirs.vendors.iter().any(|vendor| ours.is_made_by(vendor));
    let vendors_differ = !same_vendor && !ours.vendors.is_empty() && !theirs.vendors.is_empty();
    let is_common = known::is_everyday(name) || theirs.has_common_name || known::makers(name).count() > 2;
    let is_others = ours.is_others_name(name) && forms[0] != Form::Whole
        || theirs.is_others_name(name) && forms[1] != Form::Whole;
    match () {
        () if vendors_differ && is_whole => {
            Some(if is_common { Likeness::Namesake } else { Likeness::Likely })
        }
        () if !same_vendor && !is_whole && (vendors_differ || is_common || is_others) => None,
        () if forms.contains(&Form::Wider) => Some(Likeness::Possible).filter(|_| forms != [Form::Wider; 2]),
        () => Some(Likeness::Same),
    }
}
