//! Tables that are drawn for a terminal: by winget, pip, PowerShell and osquery, and in Markdown.

use super::packages::purl;

/// The rule under the header comes this early, after winget's progress marks.
const HEAD_LINES: usize = 30;

/// The same table with tabs between its cells, and its rows on the same lines. `None` if the text is no such table.
pub(super) fn to_tsv(text: &str) -> Option<String> {
    // What a progress bar wrote before a carriage return was overwritten.
    let lines = || text.lines().map(|line| line.trim_end().rsplit('\r').next().unwrap_or_default());
    let head: Vec<&str> = lines().take(HEAD_LINES).collect();
    let at = (1..head.len()).find(|&at| is_rule(head[at]) && head[at - 1].contains(char::is_alphabetic))?;
    let is_boxed = head[at - 1].contains('|');
    let starts = column_starts(head[at - 1], head[at]);
    let split = |line: &str| match is_boxed {
        true => line.trim().trim_matches('|').split('|').map(|cell| cell.trim().to_owned()).collect(),
        false => cut(line, &starts),
    };
    let header: Vec<String> = split(head[at - 1]);
    if header.len() < 2 || head[at - 1].contains([',', ';', '\t']) {
        return None;
    }
    let is_pip = header[0] == "Package" && header[1] == "Version";
    let is_winget = header.len() > 2 && header[1].eq_ignore_ascii_case("id");
    let mut tsv = "\n".repeat(at - 1);
    for (number, line) in lines().enumerate().skip(at - 1) {
        let mut cells: Vec<String> = split(line);
        match number + 1 == at {
            true if is_pip => cells.push("purl".to_owned()),
            true if is_winget => cells[1] = "Publisher".to_owned(),
            true => {}
            false if is_rule(line) || line.starts_with("[notice]") || line.starts_with("```") => {
                cells.clear()
            }
            false if is_pip => cells.extend(purl("pypi", &cells[0])),
            // The count of upgrades under the table has no version.
            false if is_winget && cells.get(2).is_none_or(String::is_empty) => cells.clear(),
            false if is_winget => read_winget_id(&mut cells),
            false => {}
        }
        tsv.extend([cells.join("\t").as_str(), "\n"]);
    }
    Some(tsv)
}

fn is_rule(line: &str) -> bool {
    line.contains("---") && line.chars().all(|c| matches!(c, '-' | '+' | '|' | ':' | ' '))
}

/// Where each column starts, in characters: at each stretch of the rule or, if that is unbroken, at each heading.
fn column_starts(header: &str, rule: &str) -> Vec<usize> {
    let marks: Vec<char> = if rule.trim().contains(' ') { rule } else { header }.chars().collect();
    (0..marks.len()).filter(|&at| marks[at] != ' ' && (at == 0 || marks[at - 1] == ' ')).collect()
}

fn cut(line: &str, starts: &[usize]) -> Vec<String> {
    // A Chinese or Japanese character takes two columns.
    let width = |c: char| if matches!(c, '\u{2e80}'..='\u{d7a3}' | '\u{ff01}'..='\u{ff60}') { 2 } else { 1 };
    let (mut cells, mut column) = (vec![String::new(); starts.len().max(1)], 0);
    for c in line.chars() {
        cells[starts.partition_point(|&start| start <= column).saturating_sub(1)].push(c);
        column += width(c);
    }
    cells.iter().map(|cell| cell.trim().replace('\t', " ")).collect()
}

/// Turns an id such as `Google.Chrome` into the publisher, and into the name where winget has cut that short.
fn read_winget_id(cells: &mut [String]) {
    let id = std::mem::take(&mut cells[1]);
    let parts = id.split_once('.').filter(|_| !id.contains(['\\', '{', '_', ' ']));
    if let Some(name) = cells[0].strip_suffix('…') {
        let whole_words = name.rsplit_once(' ').map_or(name, |(start, _)| start).to_owned();
        cells[0] = parts
            .filter(|_| !id.ends_with('…'))
            .map_or(whole_words, |(_, product)| product.replace('.', " "));
    }
    cells[1] = parts.map(|(publisher, _)| publisher.to_owned()).unwrap_or_default();
}
