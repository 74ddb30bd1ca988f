//! What a font's codes mean, and how wide they are.

use std::collections::BTreeMap;

use lopdf::{Dictionary, Document, Encoding, Object};

/// In thousandths of the font's size, for the standard fonts, which come with no widths.
const USUAL_WIDTH: f32 = 550.0;
const MAX_MAP_BYTES: usize = 2 << 20;

pub(super) struct Font<'a> {
    encoding: Option<Encoding<'a>>,
    /// Two for a composite font.
    pub code_bytes: usize,
    /// Each run of codes by its first: its last, and their width.
    widths: BTreeMap<u32, (u32, f32)>,
    default_width: f32,
    /// From a width to a share of the font's size.
    scale: f32,
}

impl<'a> Font<'a> {
    pub fn new(font: &'a Dictionary, pdf: &'a Document) -> Self {
        let resolve = |object: &'a Object| pdf.dereference(object).map_or(object, |(_, object)| object);
        let number = |object: &'a Object| resolve(object).as_float().ok();
        let list = |owner: &'a Dictionary, key: &[u8]| {
            owner.get_deref(key, pdf).and_then(Object::as_array).map_or(&[][..], Vec::as_slice)
        };
        let mut widths = BTreeMap::new();
        let add_each = |widths: &mut BTreeMap<_, _>, first: f32, each: &'a [Object]| {
            let codes = first as u32..=u16::MAX.into();
            widths.extend(codes.zip(each).filter_map(|(code, width)| Some((code, (code, number(width)?)))));
        };
        let descendant =
            list(font, b"DescendantFonts").first().and_then(|inner| resolve(inner).as_dict().ok());
        let mut runs = descendant.map_or(&[][..], |inner| list(inner, b"W"));
        while let [first, second, rest @ ..] = runs {
            let first = number(first).unwrap_or_default();
            if let Ok(each) = resolve(second).as_array() {
                add_each(&mut widths, first, each);
                runs = rest;
            } else {
                let run = number(second).map(|last| last as u32).zip(rest.first().and_then(number));
                widths.extend(run.map(|run| (first as u32, run)));
                runs = rest.get(1..).unwrap_or_default();
            }
        }
        add_each(
            &mut widths,
            font.get(b"FirstChar").ok().and_then(number).unwrap_or_default(),
            list(font, b"Widths"),
        );
        // Without a map, a composite font's codes are only numbers of shapes.
        let is_unmapped = descendant.is_some()
            && !font.has(b"ToUnicode")
            && font
                .get(b"Encoding")
                .and_then(Object::as_name)
                .is_ok_and(|name| name.starts_with(b"Identity"));
        Self {
            encoding: font.get_font_encoding_with_limit(pdf, MAX_MAP_BYTES).ok().filter(|_| !is_unmapped),
            code_bytes: if descendant.is_some() { 2 } else { 1 },
            widths,
            default_width: descendant
                .map_or(USUAL_WIDTH, |inner| inner.get(b"DW").ok().and_then(number).unwrap_or(1000.0)),
            scale: list(font, b"FontMatrix").first().and_then(number).map_or(0.001, f32::abs),
        }
    }

    /// `None` when the font does not say.
    pub fn text(&self, code: &[u8]) -> Option<String> {
        let text =
            self.encoding.as_ref()?.bytes_to_string(code).ok().filter(|text| !text.contains('\u{fffd}'))?;
        Some(match text.as_str() {
            // TeX's fonts keep their joined letters at these codes, and say so only inside themselves.
            "" => match code {
                [at @ 11..=15] => ["ff", "fi", "fl", "ffi", "ffl"][usize::from(at - 11)].into(),
                _ => return None,
            },
            "ﬀ" => "ff".into(),
            "ﬁ" => "fi".into(),
            "ﬂ" => "fl".into(),
            "ﬃ" => "ffi".into(),
            "ﬄ" => "ffl".into(),
            // A hyphen is drawn, whichever code the font gives it.
            "\u{ad}" | "\u{2010}" | "\u{2011}" => "-".into(),
            _ => text,
        })
    }

    /// As a share of the font's size.
    pub fn width(&self, code: &[u8]) -> f32 {
        let code = code.iter().fold(0, |code, &byte| code << 8 | u32::from(byte));
        let run = self.widths.range(..=code).next_back().filter(|(_, (last, _))| code <= *last);
        self.scale * run.map_or(self.default_width, |(_, (_, width))| *width)
    }
}
