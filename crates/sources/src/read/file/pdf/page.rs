//! Follows a page's drawing operations, for its text, its pictures and the squares of a drawn QR code.

use std::collections::HashMap;
use std::rc::Rc;

use lopdf::content::{Content, Operation};
use lopdf::{Dictionary, Document, Object, Stream};

use super::font::Font;
use super::layout::{Layout, Matrix, Point};
use super::load::{MAX_STREAM_BYTES, count_values, max_values};
use crate::read::budget::Budget;
use crate::{MAX_TEXT_BYTES, Problem};

const MAX_FORM_DEPTH: usize = 8;
const MAX_SAVED_STATES: usize = 1000;
const MAX_SQUARES: usize = 50_000;
const MAX_FONTS_KEPT: usize = 64;

/// What `q` saves and `Q` restores.
#[derive(Clone)]
struct State<'a> {
    to_page: Matrix,
    font: Option<Rc<Font<'a>>>,
    size: f32,
    letter_spacing: f32,
    word_spacing: f32,
    stretch: f32,
    leading: f32,
    fills_dark: bool,
}

/// What one page shows beside its text.
#[derive(Default)]
pub(super) struct Drawn<'a> {
    pub pictures: Vec<&'a Stream>,
    /// Two opposite corners of each dark rectangle.
    pub squares: Vec<[Point; 2]>,
    pub letters: usize,
    /// How many of the letters their fonts give no meaning.
    pub unknown_letters: usize,
}

pub(super) struct Reader<'a> {
    pdf: &'a Document,
    budget: &'a Budget,
    fonts: HashMap<*const Dictionary, Rc<Font<'a>>>,
    pub layout: Layout,
    pub drawn: Drawn<'a>,
}

/// The state inside one stream of operations.
struct Canvas<'a> {
    resources: Option<&'a Dictionary>,
    depth: usize,
    state: State<'a>,
    saved: Vec<State<'a>>,
    /// Where the line starts, and where the next letter does.
    line: Matrix,
    pen: Matrix,
    /// The rectangles of the path that is being built.
    path: Vec<[Point; 2]>,
}

impl<'a> Reader<'a> {
    pub fn new(pdf: &'a Document, budget: &'a Budget) -> Self {
        Self { pdf, budget, fonts: HashMap::new(), layout: Layout::default(), drawn: Drawn::default() }
    }

    pub fn page(&mut self, page: lopdf::ObjectId) -> Result<(), Problem> {
        let damaged = |error| Problem::malformed("PDF", error);
        let (direct, referred) = self.pdf.get_page_resources(page).map_err(damaged)?;
        let resources = direct.or_else(|| self.pdf.get_dictionary(*referred.first()?).ok());
        let content = self.pdf.get_page_content_with_limit(page, MAX_STREAM_BYTES).map_err(damaged)?;
        let state = State {
            to_page: Matrix::IDENTITY,
            font: None,
            size: 1.0,
            letter_spacing: 0.0,
            word_spacing: 0.0,
            stretch: 1.0,
            leading: 0.0,
            fills_dark: true,
        };
        let outcome = self.follow(&content, resources, state, 0);
        self.layout.end_page();
        outcome
    }

    fn follow(
        &mut self,
        content: &[u8],
        resources: Option<&'a Dictionary>,
        state: State<'a>,
        depth: usize,
    ) -> Result<(), Problem> {
        if count_values(content) > max_values(self.budget) || depth > MAX_FORM_DEPTH {
            return Err(Problem::Refused("its drawing is too large or too deep"));
        }
        let (line, pen) = (Matrix::IDENTITY, Matrix::IDENTITY);
        let mut canvas = Canvas { resources, depth, state, saved: Vec::new(), line, pen, path: Vec::new() };
        for (count, operation) in Content::decode_iter(content).enumerate() {
            if count % 1024 == 0 {
                self.budget.check_time()?;
            }
            let operation = operation.map_err(|error| Problem::malformed("PDF", error))?;
            let numbers: Vec<f32> =
                operation.operands.iter().map_while(|it| it.as_float().ok()).take(7).collect();
            canvas.adjust(&operation.operator, &numbers);
            self.draw(&mut canvas, &operation)?;
        }
        Ok(())
    }

    fn draw(&mut self, canvas: &mut Canvas<'a>, operation: &Operation) -> Result<(), Problem> {
        match (operation.operator.as_str(), &operation.operands[..]) {
            ("Tf", [name, size]) => {
                let font = self.resource(canvas, b"Font", name).and_then(|font| font.as_dict().ok());
                canvas.state.font = font.map(|font| self.font(font));
                canvas.state.size = size.as_float().unwrap_or(1.0);
            }
            ("Tj" | "'" | "\"", [.., Object::String(codes, _)]) => self.show(canvas, codes),
            ("TJ", [Object::Array(parts)]) => {
                for part in parts {
                    match part {
                        Object::String(codes, _) => self.show(canvas, codes),
                        back => canvas.advance(-back.as_float().unwrap_or(0.0) / 1000.0 * canvas.state.size),
                    }
                }
            }
            ("f" | "f*" | "F" | "B" | "B*", _)
                if canvas.state.fills_dark && self.drawn.squares.len() < MAX_SQUARES =>
            {
                self.drawn.squares.append(&mut canvas.path)
            }
            ("f" | "f*" | "F" | "B" | "B*" | "b" | "b*" | "S" | "s" | "n", _) => canvas.path.clear(),
            ("Do", [name]) => {
                if let Some(Object::Stream(stream)) = self.resource(canvas, b"XObject", name) {
                    self.place(canvas, stream)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A picture, or a form, which is a drawing of its own.
    fn place(&mut self, canvas: &Canvas<'a>, stream: &'a Stream) -> Result<(), Problem> {
        if stream.dict.get(b"Subtype").and_then(Object::as_name).is_ok_and(|kind| kind == b"Image") {
            self.drawn.pictures.push(stream);
            return Ok(());
        }
        let content = stream
            .get_plain_content_with_limit(MAX_STREAM_BYTES)
            .map_err(|error| Problem::malformed("PDF", error))?;
        let own = stream.dict.get(b"Matrix").and_then(Object::as_array).ok().and_then(|numbers| {
            numbers.iter().filter_map(|number| number.as_float().ok()).collect::<Vec<_>>().try_into().ok()
        });
        let to_page = own.map_or(Matrix::IDENTITY, Matrix).then(canvas.state.to_page);
        let resources = self.pdf.get_dict_in_dict(&stream.dict, b"Resources").ok().or(canvas.resources);
        self.follow(&content, resources, State { to_page, ..canvas.state.clone() }, canvas.depth + 1)
    }

    fn show(&mut self, canvas: &mut Canvas<'a>, codes: &[u8]) {
        let State { font, size, stretch, letter_spacing, word_spacing, to_page, .. } = canvas.state.clone();
        let Some(font) = font else {
            self.drawn.letters += codes.len();
            self.drawn.unknown_letters += codes.len();
            return;
        };
        for code in codes.chunks(font.code_bytes) {
            if self.layout.text.len() > MAX_TEXT_BYTES {
                return;
            }
            let (letter, width) = (font.text(code), font.width(code));
            self.drawn.letters += 1;
            self.drawn.unknown_letters += usize::from(letter.is_none());
            let place = Matrix([size * stretch, 0.0, 0.0, size, 0.0, 0.0]).then(canvas.pen).then(to_page);
            // Spaced-out letters are one word, unless the spacing is as wide as a space.
            let spacing = Some(letter_spacing / size).filter(|spacing| spacing.abs() < 0.2).unwrap_or(0.0);
            self.layout.add(&letter.unwrap_or_default(), place, width + spacing);
            canvas.advance(width * size + letter_spacing + if code == b" " { word_spacing } else { 0.0 });
        }
    }

    fn resource(&self, canvas: &Canvas<'a>, kind: &[u8], name: &Object) -> Option<&'a Object> {
        self.pdf
            .get_dict_in_dict(canvas.resources?, kind)
            .ok()?
            .get_deref(name.as_name().ok()?, self.pdf)
            .ok()
    }

    fn font(&mut self, font: &'a Dictionary) -> Rc<Font<'a>> {
        if self.fonts.len() > MAX_FONTS_KEPT {
            self.fonts.clear();
        }
        self.fonts.entry(font).or_insert_with(|| Font::new(font, self.pdf).into()).clone()
    }
}

impl Canvas<'_> {
    /// Takes the operations that move the pen or change the state.
    fn adjust(&mut self, operator: &str, numbers: &[f32]) {
        let state = &mut self.state;
        match (operator, numbers) {
            ("q", _) if self.saved.len() < MAX_SAVED_STATES => self.saved.push(state.clone()),
            ("Q", _) => *state = self.saved.pop().unwrap_or_else(|| state.clone()),
            ("cm", &[a, b, c, d, e, f]) => state.to_page = Matrix([a, b, c, d, e, f]).then(state.to_page),
            ("Tc", &[spacing]) => state.letter_spacing = spacing,
            ("Tw", &[spacing]) => state.word_spacing = spacing,
            ("Tz", &[percent]) => state.stretch = percent / 100.0,
            ("TL", &[leading]) => state.leading = leading,
            ("k" | "sc" | "scn", &[cyan, magenta, yellow, black]) => {
                state.fills_dark = (cyan + magenta + yellow) / 3.0 + black > 0.5
            }
            ("g" | "rg" | "sc" | "scn", [_, ..]) => {
                state.fills_dark = numbers.iter().sum::<f32>() < 0.5 * numbers.len() as f32
            }
            ("re", &[x, y, width, height]) if self.path.len() < MAX_SQUARES => {
                self.path.push([[x, y], [x + width, y + height]].map(|corner| state.to_page.apply(corner)))
            }
            ("BT", _) => self.start_line(Matrix::IDENTITY),
            ("Tm", &[a, b, c, d, e, f]) => self.start_line(Matrix([a, b, c, d, e, f])),
            ("Td" | "TD", &[x, y]) => {
                if operator == "TD" {
                    state.leading = -y;
                }
                self.start_line(Matrix::shift(x, y).then(self.line));
            }
            ("T*" | "'" | "\"", _) => {
                self.start_line(Matrix::shift(0.0, -self.state.leading).then(self.line))
            }
            _ => {}
        }
    }

    fn start_line(&mut self, line: Matrix) {
        (self.line, self.pen) = (line, line);
    }

    fn advance(&mut self, distance: f32) {
        self.pen = Matrix::shift(distance * self.state.stretch, 0.0).then(self.pen);
    }
}
