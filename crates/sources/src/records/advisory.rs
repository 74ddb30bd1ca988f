//! Structured advisories. Their prose becomes the text; their ranges stay in the record.

use serde_json::Value;

use super::{Loose, first};
use crate::content::{Content, filled};
use crate::{Advisory, AdvisoryFormat, Document, Kind};

pub(crate) fn format_of(record: &Value) -> Option<AdvisoryFormat> {
    let has = |name: &str| !record[name].is_null();
    let has_id = record["id"].is_string();
    if has("text") {
        None
    } else if record["cveMetadata"]["cveId"].is_string() {
        Some(AdvisoryFormat::Cve5)
    } else if record["document"]["tracking"]["id"].is_string() {
        Some(AdvisoryFormat::Csaf)
    } else if record["cveID"].is_string() {
        Some(AdvisoryFormat::Kev)
    } else if has_id && record["descriptions"].is_array() || record["cve"]["id"].is_string() {
        Some(AdvisoryFormat::Nvd)
    } else {
        let packages = record["affected"].items().iter().any(|affected| affected["package"].is_object());
        let prose = has("modified") && ["details", "summary", "aliases", "withdrawn"].into_iter().any(has);
        (has_id && (has("schema_version") || packages || prose)).then_some(AdvisoryFormat::Osv)
    }
}

pub(crate) fn document(format: AdvisoryFormat, mut record: Value) -> Document {
    if format == AdvisoryFormat::Nvd && record["cve"].is_object() {
        record = record["cve"].take();
    }
    let (document, others) = match format {
        AdvisoryFormat::Nvd => (nvd(&record), Vec::new()),
        AdvisoryFormat::Cve5 => (cve5(&record), Vec::new()),
        AdvisoryFormat::Kev => (kev(&record), Vec::new()),
        // `upstream` and `related` name other flaws.
        AdvisoryFormat::Osv => (osv(&record), record["aliases"].items().iter().collect()),
        AdvisoryFormat::Csaf => {
            (csaf(&record), record["vulnerabilities"].items().iter().map(|flaw| &flaw["cve"]).collect())
        }
    };
    let others =
        others.into_iter().filter_map(|name| filled(name.text())).filter(|name| *name != document.id);
    let aliases = std::iter::once(document.id.clone()).chain(others).collect();
    Document { advisory: Some(Advisory { format, aliases, record }), ..document }
}

fn named(id: &Value, name: &Value, body: Content) -> Document {
    let id = id.text().trim();
    let title = filled(name.text()).map_or_else(|| id.to_owned(), |name| format!("{id}: {name}"));
    Document { id: id.to_owned(), ..Document::titled(Kind::Advisory, &title, body) }
}

fn english(translations: &Value) -> &str {
    let all = translations.items();
    let english = all.iter().find(|text| text["lang"].text().to_lowercase().starts_with("en"));
    english.or(all.first()).map_or("", |text| text["value"].text())
}

fn add_references(body: &mut Content, references: &Value) {
    references.items().iter().for_each(|reference| body.link(reference["url"].text()));
}

fn nvd(record: &Value) -> Document {
    let mut body = Content::plain(english(&record["descriptions"]));
    add_references(&mut body, &record["references"]);
    Document {
        url: Some(format!("https://nvd.nist.gov/vuln/detail/{}", record["id"].text())),
        published: record["published"].time(),
        updated: record["lastModified"].time(),
        retracted: record["vulnStatus"] == "Rejected",
        ..named(&record["id"], &record["cisaVulnerabilityName"], body)
    }
}

fn cve5(record: &Value) -> Document {
    let (metadata, cna) = (&record["cveMetadata"], &record["containers"]["cna"]);
    let mut body = Content::default();
    for part in ["descriptions", "rejectedReasons", "solutions", "workarounds", "exploits"] {
        body.push(english(&cna[part]));
    }
    add_references(&mut body, &cna["references"]);
    Document {
        url: Some(format!("https://www.cve.org/CVERecord?id={}", metadata["cveId"].text())),
        author: filled(metadata["assignerShortName"].text()),
        published: metadata["datePublished"].time().or_else(|| cna["datePublic"].time()),
        updated: metadata["dateUpdated"].time(),
        retracted: metadata["state"] == "REJECTED",
        ..named(&metadata["cveId"], &cna["title"], body)
    }
}

fn kev(record: &Value) -> Document {
    let mut body = Content::plain(record["shortDescription"].text());
    body.push(record["requiredAction"].text());
    let notes = record["notes"].text().split([' ', ';', ',']);
    notes.filter(|word| word.starts_with("http")).for_each(|url| body.link(url));
    let page = "https://www.cisa.gov/known-exploited-vulnerabilities-catalog?search_api_fulltext=";
    Document {
        url: Some(format!("{page}{}", record["cveID"].text().trim())),
        published: record["dateAdded"].time(),
        ..named(&record["cveID"], &record["vulnerabilityName"], body)
    }
}

fn osv(record: &Value) -> Document {
    let mut body = Content::plain(record["details"].text());
    let aliases: Vec<&str> = record["aliases"].items().iter().map(Loose::text).collect();
    if !aliases.is_empty() {
        body.push(&format!("Also known as {}.", aliases.join(", ")));
    }
    add_references(&mut body, &record["references"]);
    Document {
        url: Some(format!("https://osv.dev/vulnerability/{}", record["id"].text())),
        // Go's database writes the year 1 for a date that it does not know.
        published: first(record, &["published", "modified"]).time().filter(|time| time.as_second() > 0),
        updated: record["modified"].time().filter(|time| time.as_second() > 0),
        retracted: record["withdrawn"].is_string(),
        ..named(&record["id"], &record["summary"], body)
    }
}

fn csaf(record: &Value) -> Document {
    let (about, tracking) = (&record["document"], &record["document"]["tracking"]);
    let mut body = Content::default();
    let add_notes = |body: &mut Content, notes: &Value| {
        // The other kinds are a publisher's standing advice and legal terms.
        let telling =
            |note: &&Value| matches!(note["category"].text(), "summary" | "description" | "details");
        notes.items().iter().filter(telling).for_each(|note| body.push(note["text"].text()));
    };
    add_notes(&mut body, &about["notes"]);
    for flaw in record["vulnerabilities"].items() {
        body.push(&format!("{} {}", flaw["cve"].text(), flaw["title"].text()));
        add_notes(&mut body, &flaw["notes"]);
        for remedy in flaw["remediations"].items() {
            body.push(remedy["details"].text());
            body.link(remedy["url"].text());
        }
    }
    let own = about["references"].items().iter().filter(|reference| reference["category"] == "self");
    Document {
        url: own
            .map(|reference| reference["url"].text())
            .min_by_key(|url| url.ends_with(".json"))
            .and_then(filled),
        author: filled(about["publisher"]["name"].text()),
        published: tracking["initial_release_date"].time(),
        updated: tracking["current_release_date"].time(),
        retracted: about["category"] == "csaf_withdrawn",
        ..named(&tracking["id"], &about["title"], body)
    }
}
