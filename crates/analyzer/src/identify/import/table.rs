//! Assets from the rows of a table.

use std::io::Cursor;
use std::sync::Arc;

use serde_json::Value;
use tables::{Input, Row, Rows};

use super::columns::{Choice, ColumnChoice, Field};
use super::systems::Systems;
use super::{Import, Problem, list, packages};
use crate::identify::asset::filled;
use crate::identify::names::source_package;
use crate::identify::names::spelling::{key, starts_numeric};
use crate::{Asset, Error};

impl Import {
    pub(super) fn read_table(
        &mut self,
        name: &str,
        bytes: Vec<u8>,
        named: &[ColumnChoice],
    ) -> Result<(), Error> {
        let bytes: Arc<[u8]> = bytes.into();
        let open =
            |columns: &[tables::Column]| Rows::new(Input::new(name, Cursor::new(bytes.clone()))?, columns);
        let columns =
            Field::ALL.map(|field| match named.iter().find(|choice| choice.field == field.name()) {
                Some(choice) => field.column().under([&choice.header]),
                None if [Field::Product, Field::Vendor, Field::Version, Field::Host].contains(&field) => {
                    field.column()
                }
                // The others' headings are words that a list of products may hold too.
                None => field.column().under([field.name()]),
            });
        let first = open(&columns).map_err(|error| explain(error, named))?;
        let headers = first.headers().to_vec();
        if headers.is_empty() {
            self.format = "a list of names";
            return self.read_list(first);
        }
        let choices: Result<Vec<_>, _> =
            headers.iter().map(|headings| Choice::new(headings, named)).collect();
        let choices = choices.map_err(|cause| Error::content(name, cause))?;
        let columns = Field::ALL.map(|field| {
            let mut headings: Vec<&str> = choices.iter().filter_map(|choice| choice.heading(field)).collect();
            headings.sort_by_key(|heading| (field.column().rank(heading), *heading));
            headings.dedup();
            let taken = headings
                .iter()
                .map(|&header| ColumnChoice { field: field.name().to_owned(), header: header.to_owned() });
            self.columns.extend(taken);
            // Each JSON object has its own keys, of which only the first objects' have been seen.
            let is_open =
                headings.is_empty() && bytes.trim_ascii_start().starts_with(b"{") && named.is_empty();
            if is_open && field != Field::Version { field.column() } else { field.column().under(headings) }
        });
        let is_message = |heading: &String| {
            ["error", "errors", "message", "errormessage"].contains(&key(heading).as_str())
        };
        if self.columns.len() == 1 && headers.iter().flatten().any(is_message) {
            return Err(Error::content(name, "this is a program's error message, and no inventory"));
        }
        self.format = "a table";
        self.read_rows(open(&columns)?)?;
        packages::share_release(&mut self.assets);
        Ok(())
    }

    fn read_rows(&mut self, rows: Rows) -> Result<(), Error> {
        let name = rows.name().clone();
        let has_versions = self.columns.iter().any(|column| column.field == Field::Version.name());
        let is_list = self.columns.len() == 1;
        // A column of words that are not understood is said once, not on each row.
        let mut unread = Vec::new();
        let mut systems = Systems::default();
        for row in rows {
            let Some(row) = self.unless_bad(row)? else { continue };
            if is_list && row.get(0).starts_with('#') || is_total(&row) {
                continue;
            }
            let place = || format!("{name}, {}", row.place());
            let asset = asset_of(&row, |field, cause| {
                if !unread.contains(&field) {
                    unread.push(field);
                    self.report(place(), format!("{cause}. Such cells are not used"), false);
                }
            });
            let system =
                [Field::Platform, Field::PlatformVersion].map(|field| filled(row.get(field as usize)));
            if let [Some(name), Some(version)] = system {
                systems.note(&asset, name, version);
            }
            self.add(if has_versions { asset } else { list::split_line(asset) }, place, true);
        }
        let systems = systems.beside(&self.assets);
        self.assets.extend(systems);
        Ok(())
    }

    /// Reports a row that cannot be read. Any other error ends the import.
    pub(super) fn unless_bad(&mut self, row: tables::Result<Row>) -> Result<Option<Row>, Error> {
        match row {
            Ok(row) => Ok(Some(row)),
            Err(error) if error.is_bad_row() => {
                self.problems.push(Problem { message: error.to_string(), lost: true });
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// Whether a row is the sum under a spreadsheet's table.
fn is_total(row: &Row) -> bool {
    let cell = |field: Field| row.get(field as usize);
    let says_total =
        |field| ["total", "totals", "grandtotal", "sum", "summe"].contains(&key(cell(field)).as_str());
    let is_bare = cell(Field::Product).is_empty() || says_total(Field::Product);
    is_bare && cell(Field::Version).is_empty() && Field::ALL.into_iter().any(says_total)
}

fn explain(error: tables::Error, named: &[ColumnChoice]) -> Error {
    let tables::Problem::MissingColumn { found, .. } = &error.problem else { return error.into() };
    let cause = match named.iter().find(|choice| choice.field == Field::Product.name()) {
        Some(choice) => format!("no column is named `{}` (found: {found})", choice.header),
        None => format!(
            "no column is named `product` (found: {found}); put that name in the header row, or name the column (--column product=HEADING)"
        ),
    };
    Error::content(&error.file, cause)
}

/// The rows of an API's reply such as `{"value": [{…}, {…}]}`, or of an array that spans lines, as JSON Lines.
pub(super) fn wrapped_rows(text: &str) -> Option<String> {
    let text = Some(text.trim_start()).filter(|text| text.starts_with(['{', '[']))?;
    let is_rows =
        |value: &&Value| value.as_array().and_then(|rows| rows.first()).is_some_and(Value::is_object);
    // Raw values keep a version of 9.10 as it was written.
    let rows: Vec<&serde_json::value::RawValue> = match serde_json::from_str(text).ok()? {
        Value::Object(reply)
            if reply
                .keys()
                .all(|key| Field::Product.column().rank(key).is_none() || is_rows(&&reply[key])) =>
        {
            let [(key, _)] = reply.iter().filter(|(_, value)| is_rows(value)).collect::<Vec<_>>()[..] else {
                return None;
            };
            let raw: foldhash::HashMap<String, &serde_json::value::RawValue> =
                serde_json::from_str(text).ok()?;
            serde_json::from_str(raw[key].get()).ok()?
        }
        array if is_rows(&&array) && !text.starts_with("[{\"") => serde_json::from_str(text).ok()?,
        _ => return None,
    };
    Some(rows.iter().map(|row| row.get().replace(['\n', '\r'], " ") + "\n").collect())
}

fn asset_of(row: &Row, mut unread: impl FnMut(Field, String)) -> Asset {
    let cell = |field: Field| filled(row.get(field as usize));
    let owned = |field| cell(field).map(str::to_owned);
    let mut parsed = |field, result: Result<(), String>| result.unwrap_or_else(|cause| unread(field, cause));
    let mut asset = Asset {
        product: row.get(0).trim().to_owned(),
        vendor: owned(Field::Vendor),
        version: version_of(row),
        cpe: owned(Field::Cpe),
        purl: owned(Field::Purl),
        platform: cell(Field::Platform).map(|system| match cell(Field::PlatformVersion) {
            Some(version) if !system.contains(version) => format!("{system} {version}"),
            _ => system.to_owned(),
        }),
        owner: owned(Field::Owner),
        version_was_number: row.is_ambiguous(Field::Version as usize),
        hosts: cell(Field::Host).map(hosts).unwrap_or_default(),
        match_as: owned(Field::MatchAs),
        ..Asset::default()
    };
    if let Some(text) = cell(Field::Count) {
        parsed(Field::Count, count(text).map(|count| asset.count = Some(count)));
    }
    if let Some(text) = cell(Field::Criticality) {
        parsed(Field::Criticality, text.parse().map(|level| asset.criticality = Some(level)));
    }
    if let Some(text) = cell(Field::InternetFacing) {
        parsed(Field::InternetFacing, is_internet_facing(text).map(|is| asset.internet_facing = Some(is)));
    }
    // Fleet's `source` is the kind of package, and osquery's the source package.
    let ecosystem = [Field::Ecosystem, Field::Source].into_iter().find_map(|field| {
        let text = cell(field).filter(|text| field == Field::Ecosystem || text.ends_with("_packages"))?;
        packages::ecosystem(&key(text))
    });
    if let Some(ecosystem) = ecosystem.filter(|_| asset.purl.is_none()) {
        asset.purl = packages::purl(ecosystem, &asset.product);
    }
    let is_package = |source: &&str| !source.ends_with("_packages") && !["apps", "programs"].contains(source);
    if let Some((name, version)) = cell(Field::Source).filter(is_package).map(source_package) {
        (asset.source_package, asset.source_version) = (Some(name), version);
    }
    asset
}

/// The version, with the epoch and the release or build that other columns give.
fn version_of(row: &Row) -> Option<String> {
    let cell = |field: Field| filled(row.get(field as usize));
    // An apostrophe, or ="…", is how people keep a spreadsheet from reading 9.10 as a number.
    let typed = row.get(Field::Version as usize).trim_start_matches(['\'', '=', '"']).trim_end_matches('"');
    let is_service = |version: &&str| ["saas", "cloud", "hosted"].contains(&key(version).as_str());
    let mut version = filled(typed).filter(|version| !is_service(version))?.to_owned();
    if let Some(release) =
        cell(Field::Release).filter(|release| starts_numeric(release) && !version.contains(release))
    {
        let is_build =
            release.split('.').next().is_some_and(|number| number.len() == 5) || release.starts_with("10.0.");
        let is_packages = release.contains(char::is_alphabetic) || cell(Field::Epoch).is_some();
        if is_packages && !release.contains(' ') {
            version = format!("{version}-{release}");
        } else if is_build {
            version = format!("{version} ({release})");
        }
    }
    Some(match cell(Field::Epoch).filter(|epoch| epoch.parse::<u32>().is_ok_and(|epoch| epoch > 0)) {
        Some(epoch) if !version.contains(':') => format!("{epoch}:{version}"),
        _ => version,
    })
}

fn hosts(cell: &str) -> Vec<String> {
    let listed = serde_json::from_str(cell).ok().filter(|_| cell.starts_with('['));
    listed.unwrap_or_else(|| cell.split([',', ';', '\n']).filter_map(filled).map(str::to_owned).collect())
}

fn count(text: &str) -> Result<u64, String> {
    let whole = text.strip_suffix(".0").unwrap_or(text);
    let groups: Vec<&str> = whole.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    let is_grouped = groups[1..].iter().all(|group| group.len() == 3);
    groups.concat().parse().ok().filter(|_| is_grouped).ok_or_else(|| format!("`{text}` is not a count"))
}

fn is_internet_facing(text: &str) -> Result<bool, String> {
    const YES: &str =
        "yes y true 1 x ja oui si sí wahr vrai internet internetfacing external public exposed dmz";
    const NO: &str = "no n false 0 nein non falsch faux internal private intranet lan";
    let is_among = |words: &str| words.split(' ').any(|word| word == key(text));
    if !is_among(YES) && !is_among(NO) {
        return Err(format!("`{text}` does not say whether it faces the internet; write yes or no"));
    }
    Ok(is_among(YES))
}
