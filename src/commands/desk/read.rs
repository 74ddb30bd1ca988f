//! `brief`, `story`, `search`, `affected` and `review`.

use std::io::{self, Write};
use std::process::ExitCode;

use analyzer::Status;
use anyhow::Result;
use desk::{AssetAnswer, Desk, State, StoredDocument, StoryFilter, defuse, source_warning};
use serde::Serialize;
use serde_json::{Value, json};
use tables::printable;

use super::{TierName, counted};
use crate::output::{self, Printer};

#[derive(clap::Args)]
pub struct Brief {
    /// Write a page to read or send on [default: text on a terminal, a story a line in a pipe]
    #[arg(long = "as", value_name = "FORM")]
    form: Option<Form>,
    /// The most stories to show
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: u32,
    /// Only this tier
    #[arg(long)]
    tier: Option<TierName>,
    /// Only the stories that expose this asset, by its id in `asset list`
    #[arg(long, value_name = "ID")]
    asset: Option<i64>,
    /// Show handled stories in place of open ones
    #[arg(long, conflicts_with = "asset")]
    handled: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Text,
    #[value(alias = "md")]
    Markdown,
    Html,
}

impl Brief {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        let state = if self.handled { State::Handled } else { State::Open };
        let (tier, asset, limit) = (self.tier.map(Into::into), self.asset, self.limit);
        let brief = desk.brief(&StoryFilter { state, tier, asset, limit, ..StoryFilter::default() })?;
        match self.form.or(printer.is_table().then_some(Form::Text)) {
            Some(Form::Text) => writeln!(io::stdout(), "{}", brief.text())?,
            Some(Form::Markdown) => writeln!(io::stdout(), "{}", brief.markdown())?,
            Some(Form::Html) => writeln!(io::stdout(), "{}", brief.html())?,
            None => {
                if !brief.healthy {
                    output::message(format_args!("warning: {}", brief.status));
                }
                printer.print(&brief.stories)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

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
    /// Words that must all occur; "double quotes" make a phrase, and a final * a prefix
    #[arg(required = true)]
    words: Vec<String>,
    /// The most documents to show
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: u32,
}

impl Search {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        print_documents(
            printer,
            &desk.search(&self.words.join(" "), self.limit)?,
            "No document has all those words.",
        )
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
            "id": id, "date": scan.published.map(|time| time.strftime("%Y-%m-%d").to_string()),
            "security": scan.relevance.security, "kept": scan.relevance.relevant,
            "title": defuse(headline), "source": source,
        })
    })?;
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct Affected {
    /// Such as CVE-2024-3400
    #[arg(required = true, value_name = "CVE")]
    cves: Vec<String>,
    /// Exit with 1 if an asset has this status or a worse one
    #[arg(long, value_name = "STATUS")]
    fail_on: Option<FailOn>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Affected,
    Unknown,
}

#[derive(Serialize)]
struct AffectedRow {
    cve: String,
    #[serde(flatten)]
    answer: AssetAnswer,
    exploited: bool,
}

impl Affected {
    pub fn run(self, desk: &Desk, printer: &mut Printer) -> Result<ExitCode> {
        if let Some(warning) = source_warning(&desk.sources()?) {
            output::message(format_args!("warning: {warning}"));
        }
        let (mut rows, mut unanswered) = (Vec::new(), false);
        for cve in &self.cves {
            match desk.affected(cve) {
                Ok(desk::Affected { cve, documents, retracted, story, assets }) => {
                    if retracted {
                        output::message(format_args!("A record of {cve} has been rejected or withdrawn."));
                    }
                    if assets.is_empty() && desk.assets()?.is_empty() {
                        output::message("error: the inventory is empty; see `threatsift asset import`");
                        unanswered = true;
                    } else if assets.is_empty() {
                        let documents = counted(documents as usize, "stored document");
                        output::message(format_args!(
                            "{cve} concerns no asset in the inventory, by {documents}."
                        ));
                    }
                    let exploited = story.is_some_and(|story| story.exploited);
                    rows.extend(assets.into_iter().map(|answer| AffectedRow {
                        cve: cve.clone(),
                        answer,
                        exploited,
                    }));
                }
                Err(error @ (desk::Error::NotFound(_) | desk::Error::Refused(_))) => {
                    output::message(format_args!("error: {error}"));
                    unanswered = true;
                }
                Err(error) => return Err(error.into()),
            }
        }
        printer.print_with(&rows, |AffectedRow { cve, answer, .. }| {
            let analyzer::Finding { product, version, status, fixed, .. } = &answer.finding;
            let dissent =
                answer.dissent.iter().map(|source| format!("; {source} disagrees")).collect::<String>();
            json!({
                "cve": cve, "product": product, "version": version, "status": status, "fixed": fixed,
                "evidence": format!("{}: {}{dissent}", answer.source, why(answer)),
            })
        })?;
        let least = self.fail_on.map(|status| match status {
            FailOn::Affected => Status::Affected,
            FailOn::Unknown => Status::Unknown,
        });
        let fails = least.is_some_and(|least| rows.iter().any(|row| row.answer.finding.status >= least));
        Ok(ExitCode::from(if unanswered { 2 } else { u8::from(fails) }))
    }
}
