//! Everything that one text says of one product, and the verdict that follows for one of its assets.

use std::ops::Range;

use super::Reading;
use super::caveat::{self, Caveats};
use super::vocabulary::Tone;
use crate::Status;
use crate::matching::exposure::{BACKPORT, Installed};
use crate::matching::finding::{SILENT, Verdict};
use crate::read::range::{Claim, Role, Ruling, Span, judge};
use crate::read::text::Text;
use crate::version::{Build, Version};

/// Judging compares each statement with the others, so a text with more is judged in parts.
const MAX_STATEMENTS: usize = 200;

/// One span of versions, and what the text says of it.
#[derive(Debug)]
pub(super) struct Statement<'a> {
    /// `None` where the text does not say why it names the versions.
    pub role: Option<Role>,
    pub span: Span,
    pub tokens: Range<usize>,
    /// False where the name may be that of an edition or a related product.
    pub is_about_it: bool,
    /// False where the versions may belong to a neighbouring name, or the list is left open.
    pub can_clear: bool,
    pub platforms: Vec<&'a str>,
    pub only_there: bool,
}

#[derive(Debug, Default)]
pub(super) struct Dossier<'a> {
    pub statements: Vec<Statement<'a>>,
    /// Where the product is named.
    pub names: Vec<Range<usize>>,
    /// The first place where it is named in talk of a flaw, and not to deny that it has it.
    pub accused: Option<Range<usize>>,
}

impl Dossier<'_> {
    /// Whether the product is named in a vulnerability. The more exact the versions, the less else is needed.
    pub fn is_about_flaw(&self, tone: Tone) -> bool {
        let needs = |statement: &Statement<'_>| {
            let dots = statement.span.ends().map(|end| end.matches('.').count()).max().unwrap_or(0);
            match (statement.role?, dots) {
                (Role::Affected, 1..) if !statement.span.is_single() && statement.can_clear => {
                    Some(Tone::Neutral)
                }
                (_, 1..) => Some(Tone::Troubled),
                (Role::Affected | Role::Unaffected, 0) if !statement.span.is_single() => Some(Tone::Troubled),
                (_, 0) => Some(Tone::Security),
            }
        };
        self.accused.is_some() && tone == Tone::Security
            || self.statements.iter().filter_map(needs).any(|needed| tone >= needed)
    }

    pub fn verdict(&self, reading: &Reading<'_>, installed: &Installed<'_>) -> Verdict {
        let verdict = self.by_statements(reading, installed);
        let last = self.statements.iter().map(|statement| statement.tokens.end).max();
        let is_open = |last| reading.caveats.leaves_flaw_open(reading.text, last, &self.names);
        match verdict.status == Status::NotAffected && last.is_some_and(is_open) {
            true => verdict.doubted("the source goes on to another flaw, and gives no versions for it"),
            false => verdict,
        }
    }

    fn by_statements(&self, reading: &Reading<'_>, installed: &Installed<'_>) -> Verdict {
        let Reading { text, has_several_flaws, ref caveats, .. } = *reading;
        let first = self.statements.first().map(|statement| &statement.tokens);
        let quote = first.or(self.accused.as_ref()).map_or("", |tokens| text.quote(tokens));
        let is_denial = |statement: &Statement<'_>| {
            statement.span == Span::ALL && statement.role == Some(Role::Unaffected)
        };
        if self.statements.is_empty() {
            return Verdict::unknown(quote, "the source gives no versions");
        }
        if self.statements.iter().all(is_denial) {
            // "A flaw in Foo's installer … Foo is not affected" denies only a part.
            return match self.accused.is_none()
                && self.statements.iter().any(|statement| statement.is_about_it)
            {
                true => {
                    let mut tokens = self.statements.iter().map(|statement| &statement.tokens);
                    match tokens.find_map(|tokens| caveat::in_sentence(text, tokens, Role::Unaffected)) {
                        Some(why) => Verdict::unknown(quote, why),
                        None => Verdict::new(Status::NotAffected, quote),
                    }
                }
                false => Verdict::unknown(quote, "the denial may not cover this product as a whole"),
            };
        }
        // A distribution's build is settled only by versions of that distribution, and they settle nothing else.
        let is_comparable = |statement: &&Statement<'_>| {
            let build = statement.span.ends().find_map(Build::of);
            match (&installed.build, build) {
                (Some(ours), Some(theirs)) => {
                    ours.format == theirs.format
                        && !theirs.release.is_empty()
                        && ours.may_be_of(&theirs.release)
                }
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            }
        };
        let usable: Vec<&Statement<'_>> =
            self.statements.iter().filter(|statement| !is_denial(statement)).filter(is_comparable).collect();
        if usable.is_empty() && installed.build.is_some() {
            return Verdict::unknown(quote, BACKPORT);
        }
        installed.decide(quote, |version| {
            let case = Case { text, installed, version, has_several_flaws, caveats };
            case.verdict(&usable).unwrap_or_else(|| Verdict::unknown(quote, SILENT))
        })
    }
}

struct Case<'a> {
    text: &'a Text<'a>,
    installed: &'a Installed<'a>,
    version: &'a Version,
    has_several_flaws: bool,
    caveats: &'a Caveats,
}

impl Case<'_> {
    fn verdict(&self, statements: &[&Statement<'_>]) -> Option<Verdict> {
        let (ours, related): (Vec<&Statement<'_>>, Vec<_>) =
            statements.iter().partition(|statement| statement.is_about_it);
        let (elsewhere, here): (Vec<&Statement<'_>>, Vec<_>) =
            ours.iter().partition(|statement| self.installed.runs_elsewhere(&statement.platforms));
        // Versions for other platforms count only where none is given for ours.
        let has_range_here = here
            .iter()
            .any(|statement| statement.role == Some(Role::Affected) || !statement.platforms.is_empty());
        let own = self.worst(if has_range_here || elsewhere.is_empty() { &here } else { &elsewhere });
        // Where the product's own versions are numbered like the asset's, an edition's do not matter.
        let related = if ours.iter().any(|statement| self.kin(statement, 1).next().is_some()) && own.is_some()
        {
            None
        } else {
            self.worst(&related)
        };
        match (own, related) {
            (Some(own), _) if own.status > Status::NotAffected => Some(own),
            (Some(own), related)
                if related.as_ref().is_none_or(|related| related.status != Status::Affected) =>
            {
                Some(own)
            }
            (_, related) => related
                .map(|related| related.doubted("the source may be about an edition or a related product")),
        }
    }

    /// A statement's versions that share at least so many leading parts with the asset's.
    fn kin(&self, statement: &Statement<'_>, parts: usize) -> impl Iterator<Item = Version> {
        let versions = statement.span.ends().filter_map(|end| Version::parse(end, self.installed.scheme));
        versions.filter(move |version| version.shared(self.version) >= parts)
    }

    fn worst(&self, statements: &[&Statement<'_>]) -> Option<Verdict> {
        let sentence = |statement: &Statement<'_>| self.text.sentence_number(statement.tokens.start);
        let flaws = statements.chunk_by(|left, right| {
            let has_id =
                || (left.tokens.end..right.tokens.start).any(|at| self.text.word(at).starts_with("cve-"));
            !self.has_several_flaws || sentence(left) == sentence(right) && !has_id()
        });
        let verdicts: Vec<Verdict> =
            flaws.flat_map(|flaw| flaw.chunks(MAX_STATEMENTS)).filter_map(|flaw| self.judged(flaw)).collect();
        let denial = verdicts.iter().find(|verdict| verdict.status == Status::NotAffected).cloned();
        let mut worst = Verdict::worst(verdicts)?;
        if let Some(denial) = denial.filter(|_| worst.status == Status::Affected) {
            worst.note.get_or_insert_with(|| format!("another passage clears it: {}", denial.evidence));
        }
        Some(worst)
    }

    fn judged(&self, statements: &[&Statement<'_>]) -> Option<Verdict> {
        let is_usable = |statement: &&&Statement<'_>| match statement.role {
            Some(Role::Fixed | Role::Unaffected) => statement.can_clear,
            role => role.is_some(),
        };
        let used: Vec<&Statement<'_>> = statements.iter().filter(is_usable).copied().collect();
        let claims: Vec<Claim> = (used.iter())
            .filter_map(|statement| {
                Some(Claim {
                    role: statement.role?,
                    span: statement.span.clone(),
                    list: self.list(statement),
                })
            })
            .collect();
        let ruling = judge(self.version, self.installed.scheme, &claims);
        let decider = used[ruling.claim()?];
        let is_clear = matches!(ruling, Ruling::Clear { .. });
        let verdict = Verdict::of(ruling, |_| self.text.quote(&decider.tokens).to_owned())?;
        // Versions that the text gives without a reason may be flawed too, if they are ahead of the asset's,
        // or nearer to it than those that clear it.
        let nearness = self.kin(decider, 1).map(|end| end.shared(self.version)).max().unwrap_or(0);
        let is_unexplained = |statement: &&Statement<'_>| {
            let is_nearer =
                |version: &Version| statement.role.is_none() && version.shared(self.version) > nearness;
            !is_usable(&statement)
                && self.kin(statement, 2).any(|version| version > *self.version || is_nearer(&version))
        };
        if is_clear && (!decider.can_clear || statements.iter().any(is_unexplained)) {
            return Some(
                verdict.doubted("the source may not give every version of this product that has the flaw"),
            );
        }
        if is_clear && let Some(why) = self.caveat(decider) {
            return Some(verdict.doubted(why));
        }
        Some(self.installed.on_platforms(verdict, &decider.platforms, decider.only_there))
    }

    /// Why a statement that leaves out the asset's version is still no proof.
    fn caveat(&self, statement: &Statement<'_>) -> Option<&'static str> {
        let (role, caveats) = (statement.role?, self.caveats);
        let is_below = self.kin(statement, 0).all(|end| end > *self.version);
        let ends_in_flaw = matches!(&statement.span, Span::Between(_, Some(high)) if high.included);
        let is_unfixed = caveats.unfixed.is_some_and(|at| at > statement.tokens.start)
            || ends_in_flaw && caveats.lacks_fix;
        let is_suspect = if is_below { caveats.older } else { ends_in_flaw && caveats.later };
        caveat::in_sentence(self.text, &statement.tokens, role).or(match role {
            Role::Unaffected => None,
            Role::Fixed if self.installed.runs_elsewhere(&statement.platforms) => {
                Some("the fix is for another platform")
            }
            _ if is_suspect => Some("the source suspects more versions than it lists"),
            _ => (is_unfixed && !is_below).then_some("the source says that a fix is missing or has failed"),
        })
    }

    /// A sentence lists branches, unless it lists platforms or flaws: then each phrase stands alone.
    fn list(&self, statement: &Statement<'_>) -> usize {
        let stands_alone = self.has_several_flaws || !statement.platforms.is_empty();
        if stands_alone { statement.tokens.start } else { self.text.sentence(statement.tokens.start).start }
    }
}
