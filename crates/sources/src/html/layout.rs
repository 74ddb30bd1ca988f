//! Lays out HTML's text so that its structure survives: `#` before a heading, `-` before a list item, and a
//! table's row on one line with tabs between its cells.

/// Elements that start a new line.
#[rustfmt::skip]
const BLOCKS: [&str; 33] = [
    "address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "div", "dl", "dt",
    "figcaption", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "nav", "ol", "p",
    "pre", "section", "table", "tr", "ul",
];
/// A longer cell holds a page's or a mail's layout and no value, so it keeps its lines.
const LONGEST_CELL_BYTES: usize = 400;
/// A cell that spans rows is repeated in each, up to this much in a page.
const MAX_REPEATED_BYTES: usize = 1 << 20;
const MAX_COLUMNS: usize = 64;
const MAX_LIST_DEPTH: usize = 8;

#[derive(Default)]
pub(super) struct Layout {
    pub text: String,
    /// The white space and mark that are due before the next character.
    gap: String,
    preformatted: bool,
    list_depth: usize,
    /// Where the text of the open cell starts.
    cell: Option<usize>,
    /// The index of the row's next cell.
    column: usize,
    /// For each column, the text of a cell that spans rows, and how many rows it has yet to fill.
    spanning: Vec<(String, usize)>,
    repeated: usize,
}

impl Layout {
    pub fn start(&mut self, name: &str, rowspan: &str, colspan: &str) {
        match name {
            "td" | "th" => return self.start_cell(rowspan, colspan),
            "table" => (self.cell, self.spanning) = (None, Vec::new()),
            "tr" => {
                self.end_cell();
                self.column = 0;
            }
            "ul" | "ol" => self.list_depth += 1,
            "pre" => self.preformatted = true,
            _ => {}
        }
        self.separate(name);
        match name.as_bytes() {
            [b'h', level @ b'1'..=b'6'] => {
                self.cell = None;
                self.gap = format!("\n{} ", "#".repeat(usize::from(level - b'0')));
            }
            b"li" if self.cell.is_none() => {
                self.gap = format!("\n{}- ", "  ".repeat(self.list_depth.clamp(1, MAX_LIST_DEPTH) - 1));
            }
            _ => {}
        }
    }

    pub fn end(&mut self, name: &str) {
        match name {
            "td" | "th" | "tr" | "table" => self.end_cell(),
            "ul" | "ol" => {
                self.list_depth = self.list_depth.saturating_sub(1);
                self.gap.clear();
            }
            "pre" => self.preformatted = false,
            // An empty item or heading leaves no mark.
            "li" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" if self.gap.starts_with('\n') => {
                self.gap.truncate(1)
            }
            _ => {}
        }
        self.separate(name);
    }

    pub fn write(&mut self, characters: &str) {
        for character in characters.chars() {
            if character == '\n' && self.preformatted {
                self.gap = "\n".to_owned();
            } else if character.is_whitespace() {
                self.space();
            } else {
                self.text += if self.text.is_empty() { self.gap.trim_start() } else { &self.gap };
                self.text.push(character);
                self.gap.clear();
            }
        }
    }

    fn space(&mut self) {
        if self.gap.is_empty() {
            self.gap.push(' ');
        }
    }

    fn separate(&mut self, name: &str) {
        let is_cell_empty = self.cell == Some(self.text.len());
        if BLOCKS.contains(&name) && !self.gap.starts_with('\n') && !is_cell_empty {
            self.gap = "\n".to_owned();
        } else if matches!(name, "option" | "button") {
            self.space();
        }
    }

    fn start_cell(&mut self, rowspan: &str, colspan: &str) {
        self.end_cell();
        self.next_column();
        while let Some((text, rows @ 1..)) = self.spanning.get_mut(self.column - 1) {
            *rows -= 1;
            let text = if self.repeated < MAX_REPEATED_BYTES { text.clone() } else { String::new() };
            self.repeated += text.len();
            self.write(&text);
            self.next_column();
        }
        self.cell = Some(self.text.len());
        if let (Ok(rows @ 2..), 1, true) =
            (rowspan.parse::<usize>(), colspan.parse().unwrap_or(1), self.column <= MAX_COLUMNS)
        {
            self.spanning.resize(self.spanning.len().max(self.column), Default::default());
            self.spanning[self.column - 1] = (String::new(), rows - 1);
        }
    }

    fn next_column(&mut self) {
        if self.gap == " " {
            self.gap.clear();
        }
        if self.column > 0 && self.gap.len() < MAX_COLUMNS {
            self.gap.push('\t');
        }
        self.column += 1;
    }

    /// Puts a short cell's lines on its row. Each keeps its length, since links remember where they start.
    fn end_cell(&mut self) {
        let Some(start) = self.cell.take() else { return };
        let cell = &self.text[start..];
        if cell.is_empty() || cell.len() > LONGEST_CELL_BYTES {
            return;
        }
        let value = cell.trim_start();
        let (start, joined) = (self.text.len() - value.len(), value.replace('\n', " "));
        self.text.replace_range(start.., &joined);
        self.gap.clear();
        if let Some((text, 1..)) = self.spanning.get_mut(self.column.wrapping_sub(1)) {
            *text = joined;
        }
    }
}

/// A link's text, without the mark of the heading or item that it opens.
pub(super) fn without_mark(text: &str) -> &str {
    let line = text.trim_start();
    line.strip_prefix("- ").or(line.trim_start_matches('#').strip_prefix(' ')).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use crate::html::parse;

    #[test]
    fn headings_lists_and_tables_keep_their_structure() {
        let cases = [
            (
                "<h2>Fixed <b>in</b></h2><ul><li><p>One</p><ul><li>Two</ul><li></ul>End",
                "## Fixed in\n- One\n  - Two\nEnd",
            ),
            (
                "<table><tr><th>A<th>B<th>C<tr><td><p>1</p><p>2</p></td> <td></td><td>3<br>4</table>",
                "A\tB\tC\n1 2\t\t3 4",
            ),
            (
                "<table><tr><td rowspan=2>Gate<td>1.0<tr><td>2.0<tr><td>Hub<td>3.0</table>",
                "Gate\t1.0\nGate\t2.0\nHub\t3.0",
            ),
            ("<table><tr><td><h1>Offer</h1><p>One</p><p>Two</p></table>", "# Offer\nOne\nTwo"),
        ];
        for (html, text) in cases {
            assert_eq!(parse(html, None).content.text, text, "{html}");
        }
    }

    #[test]
    fn a_links_text_has_no_mark() {
        let links = parse("x<h3><a href='https://a.example/'>Log in</a></h3>", None).content.links;
        assert_eq!(links[0].text, "Log in");
    }
}
