//! `scan`'s results for a person at a terminal: what touches us first, then security, then the rest.

use std::cmp::Reverse;
use std::io::{self, Write};

use analyzer::Status;
use console::{Term, style};
use links::Verdict;
use scan::Scan;

use super::card::describe;
use crate::output::{Stdout, counted};

/// Documents that are sorted together. A longer stream is shown page by page, so that memory stays flat.
const PAGE_DOCUMENTS: usize = 1000;
const USUAL_WIDTH: usize = 110;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Ours,
    DangerousMail,
    Lure,
    Security,
    Undecided,
    Other,
}

impl Section {
    fn of(result: &Scan) -> Self {
        if result.mail.as_ref().is_some_and(|mail| mail.verdict >= Verdict::Suspicious) {
            Self::DangerousMail
        } else if result.assets.iter().any(|finding| finding.status != Status::NotAffected)
            && result.relevance.relevant
        {
            Self::Ours
        } else if result.relevance.is_undecided() {
            Self::Undecided
        } else if result.relevance.relevant {
            Self::Security
        } else if result.links.iter().any(|link| link.verdict >= Verdict::Suspicious) {
            Self::Lure
        } else {
            Self::Other
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Self::Ours => "Security, and touches your assets",
            Self::DangerousMail => "Mail to beware of",
            Self::Lure => "Not about security, but with a link to beware of",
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
    mails: usize,
    phishing_mails: usize,
    suspicious_mails: usize,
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
        if let Some(mail) = &result.mail {
            totals.mails += 1;
            totals.phishing_mails += usize::from(mail.verdict == Verdict::Phishing);
            totals.suspicious_mails += usize::from(mail.verdict == Verdict::Suspicious);
        }

        let rank = if section == Section::Ours { result.priority.score } else { 0 };
        let urgency = Reverse((rank, result.worst_verdict() == Some(Verdict::Phishing)));
        self.page.push(Entry { section, urgency, lines: describe(result, self.width) });
        if self.page.len() == PAGE_DOCUMENTS { self.print_page() } else { Ok(()) }
    }

    pub fn print_page(&mut self) -> io::Result<()> {
        self.page.sort_by_key(|entry| (entry.section, entry.urgency));
        let mut out = io::BufWriter::new(Stdout);
        for entries in self.page.chunk_by(|a, b| a.section == b.section) {
            let heading = format!("{} ({})", entries[0].section.heading(), entries.len());
            writeln!(out, "{}", style(heading).bold().underlined())?;
            for (number, entry) in (1..).zip(entries) {
                entry.lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
                if entry.section != Section::Other || number == entries.len() {
                    writeln!(out)?;
                }
            }
        }
        self.page.clear();
        out.flush()
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.print_page()?;
        let Totals { documents, kept, ours, links, phishing, suspicious, .. } = self.totals;
        let Totals { mails, phishing_mails, suspicious_mails, .. } = self.totals;
        let mails = match mails {
            0 => String::new(),
            _ => format!(
                " {}: {phishing_mails} phishing, {suspicious_mails} suspicious.",
                counted(mails, "mail")
            ),
        };
        let ours = if ours > 0 { format!(" ({ours} touching your assets)") } else { String::new() };
        writeln!(
            Stdout,
            "{}: {kept} kept{ours}, {} other.{mails} {}: {phishing} phishing, {suspicious} suspicious.",
            counted(documents, "document"),
            documents - kept,
            counted(links, "link"),
        )
    }
}
