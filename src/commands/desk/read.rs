//! `story`, `search` and `review`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use desk::{AssetAnswer, Desk, StoredDocument, defuse};
use serde_json::{Value, json};
use tables::printable;

use crate::output::{self, Printer};

#[derive(clap::Args)]
pub struct Story {
    /// The id of the story, or of one of its documents
    id: i64,
}

impl Story {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        let detail = desk.story(self.id)?;
        if !printer.is_table() {
            printer.print(&[detail])?;
            return Ok(ExitCode::SUCCESS);
        }
        let story = &detail.story;
        let standing = [story.tier.to_string()].into_iter().chain(story.priority.reasons.clone());
        let mut lines =
            vec![defuse(&story.title), standing.collect::<Vec<_>>().join(" · "), defuse(&story.summary)];
        let mut section = |heading: &str, entries: Vec<String>| {
            if !entries.is_empty() {
                lines.extend([String::new(), heading.to_owned()]);
                lines.extend(entries.iter().map(|entry| format!("  {entry}")));
            }
        };
        let evidence =
            |answer: &AssetAnswer| [answer.to_string(), format!("  {}: {}", answer.source, why(answer))];
        let report = |StoredDocument { id, source, headline, scan, .. }: &StoredDocument| {
            let url = scan.url.iter().map(|url| format!("  {url}"));
            [format!("{id}  {source}: {}", defuse(headline))].into_iter().chain(url).collect::<Vec<_>>()
        };
        let links = detail.reports.iter().flat_map(|report| &report.scan.links);
        let doubtful = links.filter(|link| link.verdict >= links::Verdict::Suspicious).map(|link| {
            format!("{}  {}  {}", link.verdict, links::defang(&link.input), link.reasons.join("; "))
        });
        section("RETURNED", story.returned.iter().map(ToString::to_string).collect());
        section("ASSETS", story.assets.iter().flat_map(evidence).collect());
        section("DOCUMENTS", detail.reports.iter().flat_map(report).collect());
        section(
            "STORIES OF ITS FLAWS",
            detail.related.iter().map(|it| format!("{}  {}", it.id, defuse(&it.title))).collect(),
        );
        section("DOUBTFUL LINKS", doubtful.collect());
        section("INDICATORS", detail.indicators.iter().map(|it| links::defang(&it.value)).collect());
        section(
            "MARKS",
            detail.marks.iter().map(|it| format!("{}  {}  {}", it.number, it.mark.kind(), it.made)).collect(),
        );
        let mut out = io::stdout().lock();
        lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn why(AssetAnswer { finding, .. }: &AssetAnswer) -> String {
    let note = finding.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
    defuse(&format!("{}{note}", finding.evidence.replace('\n', " ")))
}

#[derive(clap::Args)]
pub struct Search {
    /// Words that must all occur; OR joins the two beside it, "double quotes" make a phrase, and a final * a prefix
    #[arg(required = true)]
    words: Vec<String>,
    /// The most documents to show
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: u32,
    /// Documents to skip
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u32,
}

impl Search {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        let words = self.words.join(" ");
        let (found, all) = (desk.search(&words, self.offset, self.limit)?, desk.count_documents(&words)?);
        let if_none = if all == 0 { "No document has all those words." } else { "There are no more." };
        let code = print_documents(printer, &found, if_none)?;
        let next = i64::from(self.offset) + found.len() as i64;
        if next < all && printer.is_table() {
            output::message(format_args!(
                "{} of {all} documents; --offset {next} shows the next.",
                found.len()
            ));
        }
        Ok(code)
    }
}

#[derive(clap::Args)]
pub struct Review {
    /// The most documents to offer
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: u32,
}

impl Review {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        print_documents(printer, &desk.review(self.limit)?, "There is nothing to review.")
    }
}

fn print_documents(printer: &mut Printer, documents: &[StoredDocument], if_none: &str) -> Result<ExitCode> {
    if documents.is_empty() {
        output::message(if_none);
    }
    printer.print_with(documents, |StoredDocument { id, source, headline, scan, .. }| -> Value {
        json!({
            "id": id, "date": scan.published.map(desk::day),
            "security": scan.relevance.security, "kept": scan.relevance.relevant,
            "title": defuse(headline), "source": source,
        })
    })?;
    Ok(ExitCode::SUCCESS)
}
