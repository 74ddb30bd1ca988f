//! `scan`'s results for a person at a terminal: what touches us first, then security, then the rest.

use std::cmp::Reverse;
use std::io::{self, Write};

use assets::{Finding, Level, Status};
use console::{Style, Term, measure_text_width, style, truncate_str};
use links::{Judgement, Verdict, defang};
use scan::Scan;
use tables::printable;

use super::glimpse::glimpse;

/// Documents that are sorted together. A longer stream is shown page by page, so that memory stays flat.
const PAGE_DOCUMENTS: usize = 1000;
const USUAL_WIDTH: usize = 110;
/// Harmless links that are listed for one document.
const QUIET_LINKS: usize = 3;
const LISTED_CVES: usize = 6;
const LISTED_ASSETS: usize = 20;
/// The width of the column that holds a verdict, a status or a heading such as `note`.
const TAG_WIDTH: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Ours,
    Security,
    Undecided,
    Other,
}

impl Section {
    fn of(result: &Scan) -> Self {
        if result.assets.iter().any(|finding| finding.status != Status::NotAffected)
            && result.relevance.relevant
        {
            Self::Ours
        } else if result.relevance.is_undecided() {
            Self::Undecided
        } else if result.relevance.relevant {
            Self::Security
        } else {
            Self::Other
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Self::Ours => "Security, and touches your assets",
            Self::Security => "Security",
            Self::Undecided => "Kept, because the model cannot tell",
            Self::Other => "Other",
        }
    }
}

/// One document, ready to print.
struct Entry {
    section: Section,
    urgency: Reverse<(u8, bool)>,
    lines: Vec<String>,
}

/// Collects results, and prints them sorted.
pub struct Report {
    width: usize,
    page: Vec<Entry>,
    totals: Totals,
}

#[derive(Default)]
struct Totals {
    documents: usize,
    kept: usize,
    ours: usize,
    links: usize,
    phishing: usize,
    suspicious: usize,
}

impl Report {
    pub fn new() -> Self {
        let width = Term::stdout().size_checked().map_or(USUAL_WIDTH, |(_, columns)| columns.into());
        Self { width: width.clamp(40, 160), page: Vec::new(), totals: Totals::default() }
    }

    pub fn add(&mut self, result: &Scan) -> io::Result<()> {
        let section = Section::of(result);
        let having = |verdict| result.links.iter().filter(|link| link.verdict == verdict).count();
        let totals = &mut self.totals;
        totals.documents += 1;
        totals.kept += usize::from(result.relevance.relevant);
        totals.ours += usize::from(section == Section::Ours);
        totals.links += result.links.len();
        totals.phishing += having(Verdict::Phishing);
        totals.suspicious += having(Verdict::Suspicious);

        let rank = if section == Section::Ours { result.priority.score } else { 0 };
        let urgency = Reverse((rank, having(Verdict::Phishing) > 0));
        self.page.push(Entry { section, urgency, lines: self.describe(result, section) });
        if self.page.len() == PAGE_DOCUMENTS { self.print_page() } else { Ok(()) }
    }

    pub fn print_page(&mut self) -> io::Result<()> {
        self.page.sort_by_key(|entry| (entry.section, entry.urgency));
        let mut out = io::BufWriter::new(io::stdout().lock());
        for entries in self.page.chunk_by(|a, b| a.section == b.section) {
            let heading = format!("{} ({})", entries[0].section.heading(), entries.len());
            writeln!(out, "{}", style(heading).bold().underlined())?;
            entries.iter().flat_map(|entry| &entry.lines).try_for_each(|line| writeln!(out, "{line}"))?;
            writeln!(out)?;
        }
        self.page.clear();
        out.flush()
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.print_page()?;
        let Totals { documents, kept, ours, links, phishing, suspicious } = self.totals;
        let ours = if ours > 0 { format!(" ({ours} touching your assets)") } else { String::new() };
        writeln!(
            io::stdout(),
            "{}: {kept} kept{ours}, {} other. {}: {phishing} phishing, {suspicious} suspicious.",
            counted(documents, "document"),
            documents - kept,
            counted(links, "link"),
        )
    }

    fn describe(&self, result: &Scan, section: Section) -> Vec<String> {
        let relevance = &result.relevance;
        let mut lines = vec![self.headline(result, section)];
        let mut add = |tag: &str, look: Style, text: &str| {
            let tag = look.apply_to(format!("{tag:TAG_WIDTH$}"));
            lines.push(self.fit(&format!("        {tag}  {text}")));
        };
        let quiet = || Style::new().dim();

        let mut findings: Vec<&Finding> = result.assets.iter().collect();
        findings.sort_by_key(|finding| Reverse(finding.status));
        for finding in findings.iter().take(LISTED_ASSETS) {
            let (tag, look) = status_tag(finding.status);
            add(tag, look, &self.asset(finding));
            add(
                "",
                quiet(),
                &style(format!("“{}”", glimpse(&finding.evidence, self.width))).dim().to_string(),
            );
        }
        if findings.len() > LISTED_ASSETS {
            add("", quiet(), &format!("and {}", counted(findings.len() - LISTED_ASSETS, "more asset")));
        }
        if let Some(cves) = unseen_cves(result) {
            add("names", quiet(), &cves);
        }

        let mut links: Vec<&Judgement> = result.links.iter().collect();
        links.sort_by_key(|link| Reverse(link.verdict));
        let alarming = links.iter().filter(|link| link.verdict >= Verdict::Suspicious).count();
        for link in links.iter().take(alarming + QUIET_LINKS) {
            let score = link.phishing.map_or("    ".into(), |score| format!("{score:.2}"));
            let url = defang(link.url.as_ref().unwrap_or(&link.input));
            add(link.verdict.as_str(), verdict_look(link.verdict), &format!("{score}  {}", printable(&url)));
            if link.verdict >= Verdict::Suspicious && !link.reasons.is_empty() {
                add("", quiet(), &style(printable(&link.reasons.join("; "))).dim().to_string());
            }
        }
        if links.len() > alarming + QUIET_LINKS {
            let rest = counted(links.len() - alarming - QUIET_LINKS, "more link");
            add("", quiet(), &style(format!("and {rest}, none suspicious")).dim().to_string());
        }

        if let Some(passage) = relevance.passage.as_ref().filter(|_| section == Section::Security) {
            add("passage", quiet(), &glimpse(passage, self.width));
        }
        if let Some(nearest) = relevance.nearest.first().filter(|_| relevance.relevant) {
            add("like", quiet(), &glimpse(&format!("{}: {}", nearest.name, nearest.excerpt), self.width));
        }
        relevance.note.iter().for_each(|note| add("note", quiet(), &printable(note)));
        result.unread.iter().for_each(|part| add("not read", Style::new().yellow(), &printable(part)));
        lines
    }

    fn headline(&self, result: &Scan, section: Section) -> String {
        let first_line = result.text.trim_start().lines().next().unwrap_or("(empty)");
        let title = glimpse(if result.title.is_empty() { first_line } else { &result.title }, self.width);
        let title = if section == Section::Other { style(title) } else { style(title).bold() };
        let flag = match result.priority.level {
            Level::Urgent => format!("{} ", style("EXPLOITED").red().bold()),
            _ => String::new(),
        };
        self.fit(&format!("  {:.2}  {flag}{title}", result.relevance.security))
    }

    fn asset(&self, finding: &Finding) -> String {
        let mut text = finding.product.clone();
        let fixed = finding.fixed.as_ref().filter(|_| finding.status != Status::NotAffected);
        for (before, part) in [
            (" ", finding.version.as_ref()),
            (", fixed in ", fixed),
            (", owner ", finding.owner.as_ref()),
            (": ", finding.note.as_ref()),
        ] {
            text.extend(part.into_iter().flat_map(|part| [before, part]));
        }
        printable(&text).into_owned()
    }

    fn fit(&self, line: &str) -> String {
        if measure_text_width(line) > self.width {
            truncate_str(line, self.width, "…").into()
        } else {
            line.into()
        }
    }
}

/// The document's CVE ids, unless its title already shows them.
fn unseen_cves(result: &Scan) -> Option<String> {
    if result.cves.iter().all(|cve| result.title.contains(cve)) {
        return None;
    }
    let (listed, rest) = result.cves.split_at(result.cves.len().min(LISTED_CVES));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    Some(printable(&(listed.join(", ") + &more)).into_owned())
}

fn status_tag(status: Status) -> (&'static str, Style) {
    match status {
        Status::Affected => ("affected", Style::new().red().bold()),
        Status::Unknown => ("may affect", Style::new().yellow()),
        Status::NotAffected => ("not affected", Style::new().green()),
    }
}

fn verdict_look(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Phishing => Style::new().red().bold(),
        Verdict::Suspicious => Style::new().yellow(),
        Verdict::Benign => Style::new().green(),
        Verdict::Unknown | Verdict::Internal | Verdict::Invalid => Style::new().dim(),
    }
}

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
