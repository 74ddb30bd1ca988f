//! Makes words, cells, lines and paragraphs of letters that are placed on a page.

/// The gaps that part words and a table's cells, the step that starts a line, and the one that starts a paragraph.
/// Each is a share of the font's size.
const WORD_GAP: f32 = 0.15;
const CELL_GAP: f32 = 1.2;
const LINE_STEP: f32 = 0.6;
const PARAGRAPH_STEP: f32 = 1.7;

pub(super) type Point = [f32; 2];

/// A PDF's `[a b c d e f]`.
#[derive(Clone, Copy)]
pub(super) struct Matrix(pub [f32; 6]);

impl Matrix {
    pub const IDENTITY: Self = Self::shift(0.0, 0.0);

    pub const fn shift(x: f32, y: f32) -> Self {
        Self([1.0, 0.0, 0.0, 1.0, x, y])
    }

    /// First `self`, and then `other`.
    pub fn then(self, other: Self) -> Self {
        let ([a, b, c, d, e, f], [g, h, i, j, ..]) = (self.0, other.0);
        let [x, y] = other.apply([e, f]);
        Self([a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, x, y])
    }

    pub fn apply(self, [x, y]: Point) -> Point {
        let [a, b, c, d, e, f] = self.0;
        [a * x + c * y + e, b * x + d * y + f]
    }
}

#[derive(Default)]
pub(super) struct Layout {
    pub text: String,
    /// Where the last letter ended, and whether its line has cells.
    end: Option<Point>,
    has_cells: bool,
}

impl Layout {
    /// `place` maps the font's square to the page.
    pub fn add(&mut self, letter: &str, place: Matrix, width: f32) {
        let [a, b, c, d, x, y] = place.0;
        if letter.trim().is_empty() {
            // The gap that it leaves is measured at the next letter.
            if !letter.is_empty() && !self.text.ends_with(char::is_whitespace) && self.end.is_some() {
                self.text.push(' ');
            }
            return;
        }
        if let Some([last_x, last_y]) = self.end {
            let (length, size) = (a.hypot(b), c.hypot(d));
            let along = ((x - last_x) * a + (y - last_y) * b) / (length * length);
            let across = (((y - last_y) * a - (x - last_x) * b) / (length * size)).abs();
            self.separate(along, across);
        }
        self.text += letter;
        self.end = Some(place.apply([width, 0.0]));
    }

    fn separate(&mut self, along: f32, across: f32) {
        let ends_in_break = || {
            let mut last = self.text.chars().rev();
            last.next() == Some('-') && last.next().is_some_and(char::is_alphanumeric)
        };
        let separator = match () {
            _ if along > CELL_GAP && across < LINE_STEP => "\t",
            _ if across > PARAGRAPH_STEP && !self.has_cells => "\n\n",
            // A name or a CVE's id that is broken at its hyphen goes on.
            _ if across > LINE_STEP && across <= PARAGRAPH_STEP && ends_in_break() => "",
            _ if across > LINE_STEP => "\n",
            _ if !(-CELL_GAP..=WORD_GAP).contains(&along) => " ",
            _ => return,
        };
        self.has_cells = separator == "\t" || self.has_cells && !separator.contains('\n');
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text += separator;
    }

    pub fn end_page(&mut self) {
        if self.end.take().is_some() {
            self.text.truncate(self.text.trim_end().len());
            self.text += "\n\n";
        }
    }
}
