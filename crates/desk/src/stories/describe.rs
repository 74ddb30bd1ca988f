//! Tells a story from its documents. Nothing here depends on the inventory or on closing marks.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::HashMap;
use sources::Kind;

use super::Story;
use super::terms::{is_common, terms};
use crate::Result;
use crate::store::Db;
use crate::store::stories::{self, FlawReport, Member, Scope};
use crate::text::{excerpt, first_few};

const SUMMARY_CHARS: usize = 280;
const TITLE_CHARS: usize = 160;
const MOST_CVES: usize = 100;
const FLAWS_IN_A_TITLE: usize = 2;

/// A story without its assets, state and tier, and what it was told from.
pub(crate) struct Description {
    pub story: Story,
    pub members: Vec<Member>,
    pub flaws: Vec<FlawReport>,
}

impl Description {
    pub fn has_only(&self, kind: Kind) -> bool {
        self.members.iter().all(|member| member.kind == kind)
    }
}

/// `None` if the story has no document in `scope`.
pub(crate) fn describe(db: Db, id: i64, scope: Scope) -> Result<Option<Description>> {
    from_members(db, id, stories::members(db, id, scope)?, &stories::flaws(db, id)?, scope)
}

pub(super) fn from_members(
    db: Db,
    id: i64,
    members: Vec<Member>,
    flaws: &[String],
    scope: Scope,
) -> Result<Option<Description>> {
    let (Some(first), Some(last), Some(lead)) = (members.first(), members.last(), lead(&members)) else {
        return Ok(None);
    };
    let flaws: Vec<FlawReport> = flaws
        .iter()
        .filter_map(|flaw| stories::flaw_report(db, flaw, scope).transpose())
        .collect::<Result<_>>()?;
    let roundup = members.iter().all(|member| member.is_roundup);
    let named = match roundup {
        true => stories::named_flaws(db, lead.document, MOST_CVES)?,
        false => flaws.iter().map(|flaw| flaw.id.clone()).collect(),
    };
    // What a document says of no flaw in particular holds for the story.
    let flawless = || members.iter().filter(|member| !member.is_roundup && !member.names_flaws);
    let severities = flaws.iter().map(|flaw| flaw.severity).chain(flawless().map(|member| member.severity));
    let sources: BTreeSet<&String> = members.iter().map(|member| &member.source).collect();
    let story = Story {
        id,
        title: title(db, lead, &named)?,
        summary: summary(&lead.title, &stories::opening(db, lead.document)?),
        url: lead.url.as_deref().and_then(web_address),
        flaw: flaws.first().map(|flaw| flaw.id.clone()),
        epss: if roundup { None } else { stories::epss(db, &named)? },
        cves: named.into_iter().filter(|flaw| flaw.starts_with("CVE-")).take(MOST_CVES).collect(),
        listed: flaws.iter().filter(|flaw| flaw.listed).map(|flaw| flaw.id.clone()).collect(),
        exploited: flaws.iter().any(|flaw| flaw.exploited) || flawless().any(reports_exploitation),
        roundup,
        severity: severities.flatten().reduce(f32::max),
        confirmed: members.iter().any(|member| member.confirmed),
        sources: sources.into_iter().cloned().collect(),
        documents: members.len(),
        published: first.published,
        updated: last.published,
        ..Story::default()
    };
    Ok(Some(Description { story, members, flaws }))
}

/// A stranger's word alone does not establish that.
pub(super) fn reports_exploitation(member: &Member) -> bool {
    member.exploited && member.kind != Kind::Post && !member.is_roundup
}

/// The document whose headline tells the story best: an article before a record, and that before a post. Among
/// articles, it is the one whose title has most in common with the others'.
fn lead(members: &[Member]) -> Option<&Member> {
    let titles: Vec<Vec<String>> = members.iter().map(|member| telling_terms(&member.title)).collect();
    let mut counts: HashMap<&String, usize> = HashMap::default();
    titles.iter().flatten().for_each(|term| *counts.entry(term).or_default() += 1);
    let preference = |(member, title): &(&Member, &Vec<String>)| {
        let class = match member.kind {
            _ if member.is_roundup => 5,
            Kind::Post => 4,
            _ if title.is_empty() => 3,
            Kind::Advisory if member.title.ends_with('…') => 2,
            Kind::Advisory => 1,
            _ => 0,
        };
        (class, Reverse(title.iter().map(|term| counts[term] - 1).sum::<usize>()))
    };
    members.iter().zip(&titles).min_by_key(preference).map(|(member, _)| member)
}

/// The terms of a title that tell one event from another.
fn telling_terms(title: &str) -> Vec<String> {
    terms(title, "")
        .into_keys()
        .filter(|term| !is_common(term) && term.contains(char::is_alphabetic))
        .collect()
}

/// The lead's headline, unless that would fit any event, as a notice that flaws were added to a catalogue does.
fn title(db: Db, lead: &Member, flaws: &[String]) -> Result<String> {
    let says_what_happened = !telling_terms(&lead.title).is_empty() || lead.title.contains("CVE-");
    if says_what_happened || flaws.is_empty() {
        return Ok(lead.title.clone());
    }
    let mut names = first_few(flaws, FLAWS_IN_A_TITLE, "flaws");
    for name in &mut names {
        if let Some(title) = stories::flaw_title(db, name)? {
            *name = title;
        }
    }
    let what = if lead.exploited && lead.kind != Kind::Post { "Exploited" } else { "Notice on" };
    Ok(excerpt(&format!("{what}: {}", names.join("; ")), TITLE_CHARS))
}

fn summary(title: &str, text: &str) -> String {
    let text = excerpt(text, usize::MAX);
    let rest = text.strip_prefix(title).filter(|rest| rest.is_empty() || rest.starts_with(' '));
    excerpt(rest.unwrap_or(&text), SUMMARY_CHARS)
}

/// The address if it is safe to link to. A feed can give any string, such as `javascript:…`.
pub fn web_address(address: &str) -> Option<String> {
    let mut url = url::Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.set_username("").and(url.set_password(None)).ok()?;
    Some(url.into())
}
