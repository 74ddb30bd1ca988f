//! One document's result, as a few lines for a terminal.

use std::cmp::Reverse;

use analyzer::{Finding, Status};
use console::{Style, measure_text_width, style, truncate_str};
use links::{Judgement, Verdict, defang};
use scan::{MailJudgement, Scan};
use tables::printable;

use crate::excerpt::excerpt;
use crate::output::counted;

const LISTED_ASSETS: usize = 20;
const LISTED_CVES: usize = 2;
/// Links that are listed besides the alarming ones.
const QUIET_LINKS: usize = 3;
const INDENT: usize = 8;
/// The column that holds a verdict, a status or a word such as `note`, with the gap after it.
const TAG_WIDTH: usize = 14;
/// Evidence and reasons are cut after this many lines.
const REMARK_LINES: usize = 3;

pub fn describe(result: &Scan, width: usize) -> Vec<String> {
    let mut card = Card { width, lines: Vec::new() };
    card.headline(result);
    result.mail.iter().for_each(|mail| card.mail(mail));
    card.assets(&result.assets);
    card.links(&result.links);

    let relevance = &result.relevance;
    if relevance.relevant {
        relevance.passage.iter().for_each(|passage| card.remark("passage", passage));
        for nearest in relevance.nearest.iter().take(1) {
            card.remark("like", &format!("{}: {}", nearest.name, nearest.excerpt));
        }
    }
    relevance.note.iter().for_each(|note| card.remark("note", note));
    result.unread.iter().for_each(|part| card.row("not read", Style::new().yellow(), &printable(part)));
    card.lines
}

struct Card {
    width: usize,
    lines: Vec<String>,
}

impl Card {
    fn headline(&mut self, result: &Scan) {
        let first_line = result.text.trim_start().lines().next().unwrap_or("(empty)");
        let title = if result.title.is_empty() { first_line } else { &result.title };
        let mut flags = String::new();
        let cves: Vec<&str> =
            result.cves.iter().map(String::as_str).filter(|cve| !title.contains(cve)).collect();
        for cve in cves.iter().take(LISTED_CVES) {
            flags += &format!("  {}", style(printable(cve)).cyan());
        }
        if cves.len() > LISTED_CVES {
            flags += &format!(" +{}", cves.len() - LISTED_CVES);
        }
        for (_, flag) in
            [(result.exploited, "exploited"), (result.retracted, "withdrawn")].iter().filter(|flag| flag.0)
        {
            flags += &format!("  {}", style(flag).red());
        }
        let room = self.width.saturating_sub(INDENT + measure_text_width(&flags)).max(self.width / 2);
        let title = style(fit(&excerpt(title, self.width), room));
        let title = if result.relevance.relevant { title.bold() } else { title };
        self.lines.push(format!("  {:.2}  {title}{flags}", result.relevance.security));
    }

    fn mail(&mut self, mail: &MailJudgement) {
        let what = if mail.forwarded { "forwarded mail" } else { "mail" };
        let from = mail.from.as_ref().map_or("no named sender".into(), |from| from.replace('.', "[.]"));
        self.row(mail.verdict.as_str(), look_of(mail.verdict), &printable(&format!("{what} from {from}")));
        mail.reasons.iter().for_each(|reason| self.remark("", reason));
    }

    fn assets(&mut self, findings: &[Finding]) {
        let (listed, rest) = findings.split_at(findings.len().min(LISTED_ASSETS));
        for same_evidence in listed.chunk_by(|a, b| a.evidence == b.evidence) {
            for finding in same_evidence {
                let (tag, look) = match finding.status {
                    Status::Affected => ("affected", Style::new().red().bold()),
                    Status::Unknown => ("may affect", Style::new().yellow()),
                    Status::NotAffected => ("not affected", Style::new().green()),
                };
                self.row(tag, look, &printable(&asset_line(finding)));
                finding.note.iter().for_each(|note| self.remark("", note));
            }
            self.remark("because", &format!("“{}”", same_evidence[0].evidence));
        }
        if !rest.is_empty() {
            self.remark("", &format!("and {}", counted(rest.len(), "more asset")));
        }
    }

    fn links(&mut self, links: &[Judgement]) {
        let mut links: Vec<&Judgement> = links.iter().collect();
        links.sort_by_key(|link| Reverse(link.verdict));
        let alarming = links.partition_point(|link| link.verdict >= Verdict::Suspicious);
        let (listed, rest) = links.split_at(links.len().min(alarming + QUIET_LINKS));
        for link in listed {
            let score = link.phishing.map_or("    ".into(), |score| format!("{score:.2}"));
            let line = format!("{score}  {}", printable(&defang(link.url.as_ref().unwrap_or(&link.input))));
            let (tag, look) = (link.verdict.as_str(), look_of(link.verdict));
            if link.verdict >= Verdict::Suspicious {
                self.row(tag, look, &line);
                self.remark("", &link.reasons.join("; "));
            } else {
                self.row(tag, look, &style(line).dim().to_string());
            }
        }
        if !rest.is_empty() {
            self.remark("", &format!("and {}, none suspicious", counted(rest.len(), "more link")));
        }
    }

    fn room(&self) -> usize {
        self.width - INDENT - TAG_WIDTH
    }

    fn row(&mut self, tag: &str, look: Style, text: &str) {
        let tag = look.apply_to(format!("{tag:TAG_WIDTH$}"));
        self.lines.push(format!("{:INDENT$}{tag}{}", "", fit(text, self.room())));
    }

    /// Quiet text, wrapped between words.
    fn remark(&mut self, mut tag: &str, text: &str) {
        let mut lines: Vec<String> = Vec::new();
        for word in excerpt(text, REMARK_LINES * self.width).split_whitespace() {
            let is_last = lines.len() == REMARK_LINES;
            match lines.last_mut() {
                Some(line)
                    if is_last || measure_text_width(line) + measure_text_width(word) < self.room() =>
                {
                    line.extend([" ", word]);
                }
                _ => lines.push(word.into()),
            }
        }
        for line in lines {
            self.row(std::mem::take(&mut tag), Style::new().dim(), &style(line).dim().to_string());
        }
    }
}

fn look_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Phishing => Style::new().red().bold(),
        Verdict::Suspicious => Style::new().yellow(),
        _ => Style::new().dim(),
    }
}

fn asset_line(finding: &Finding) -> String {
    let fixed = finding.fixed.as_ref().filter(|_| finding.status != Status::NotAffected);
    let mut line = finding.product.clone();
    line.extend(finding.version.iter().map(|version| format!(" {version}")));
    line.extend(finding.owner.iter().map(|owner| format!(" ({owner})")));
    line.extend(fixed.map(|fixed| format!(", fixed in {fixed}")));
    line
}

fn fit(text: &str, width: usize) -> String {
    if measure_text_width(text) > width { truncate_str(text, width, "…").into() } else { text.into() }
}
