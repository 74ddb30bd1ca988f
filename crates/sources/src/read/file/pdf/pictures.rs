//! A PDF's pictures and drawn squares, in grey.

use lopdf::{Document, Object, Stream};

use super::layout::Point;
use crate::Problem;
use crate::read::file::picture;
use crate::read::file::qr::Grey;

/// The fewest rectangles that a QR code can be drawn with, and the longest side that one of them has, in points.
const LEAST_SQUARES: usize = 60;
const LONGEST_SIDE: f32 = 150.0;
const DRAWING_PIXELS: f32 = 1900.0;
const MAX_PIXELS_IN_POINT: f32 = 4.0;

/// `None` for the formats of faxes and scanners, which are not decoded.
pub(super) fn of_stream(stream: &Stream, pdf: &Document) -> Result<Option<Grey>, Problem> {
    let damaged = |error| Problem::malformed("PDF", error);
    let number = |key: &[u8]| stream.dict.get_deref(key, pdf).and_then(Object::as_i64).ok()?.try_into().ok();
    let (width, height) = (number(b"Width").unwrap_or(0_usize), number(b"Height").unwrap_or(0_usize));
    picture::check_size(width, height)?;
    let limit = 8 * width * height + (1 << 20);
    match stream.filters().unwrap_or_default().split_last() {
        _ if width * height == 0 => return Ok(None),
        Some((&b"DCTDecode", outer)) => {
            let mut wrapped = stream.clone();
            wrapped
                .dict
                .set("Filter", outer.iter().map(|name| Object::Name(name.to_vec())).collect::<Vec<_>>());
            let jpeg = if outer.is_empty() {
                wrapped.content
            } else {
                wrapped.get_plain_content_with_limit(limit).map_err(damaged)?
            };
            return picture::jpeg(&jpeg).map(Some);
        }
        Some((&(b"JPXDecode" | b"JBIG2Decode" | b"CCITTFaxDecode"), _)) => return Ok(None),
        _ => {}
    }
    let data = stream.get_plain_content_with_limit(limit / 2).map_err(damaged)?;
    let bits = number(b"BitsPerComponent").unwrap_or(1_usize).clamp(1, 16);
    let row_bytes = (data.len() / height).max(1);
    let channels = (row_bytes * 8 / (width * bits)).max(1);
    // The second channel is green, or a palette's index, or the grey itself: each tells dark from light.
    let sample = |row: &[u8], x: usize| {
        let bit = (x * channels + usize::from(channels > 1)) * bits;
        row.get(bit / 8).map_or(0, |byte| (byte << (bit % 8)) >> (8 - bits.min(8)))
    };
    let rows = data.chunks(row_bytes).take(height);
    let mut samples: Vec<u8> = rows.flat_map(|row| (0..width).map(move |x| sample(row, x))).collect();
    let lightest = usize::from(samples.iter().copied().max().unwrap_or(1).max(1));
    samples.iter_mut().for_each(|sample| *sample = (usize::from(*sample) * 255 / lightest) as u8);
    Ok(Some(Grey::of_samples(width, height, 1, &samples)))
}

/// Draws a page's small dark rectangles, if they are enough for a QR code.
pub(super) fn of_squares(rectangles: &[[Point; 2]]) -> Option<Grey> {
    let ordered = |[[a, b], [c, d]]: &[Point; 2]| [a.min(*c), b.min(*d), a.max(*c), b.max(*d)];
    // The rules of a table are thin.
    let is_square = |[left, low, right, high]: &[f32; 4]| {
        let (short, long) = ((right - left).min(high - low), (right - left).max(high - low));
        short > 0.8 && long < LONGEST_SIDE && long < 30.0 * short
    };
    let squares: Vec<[f32; 4]> = rectangles.iter().map(ordered).filter(is_square).collect();
    let around = |a: [f32; 4], b: [f32; 4]| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])];
    let [left, low, right, high] =
        squares.iter().copied().reduce(around).filter(|_| squares.len() >= LEAST_SQUARES)?;
    let scale = (DRAWING_PIXELS / (right - left).max(high - low)).min(MAX_PIXELS_IN_POINT);
    let pixel = |points: f32| (points * scale).round() as usize;
    let (width, height) = (pixel(right - left), pixel(high - low));
    let mut pixels = vec![255; width * height];
    for square in squares {
        for y in pixel(high - square[3])..pixel(high - square[1]) {
            pixels[y * width..][pixel(square[0] - left)..pixel(square[2] - left)].fill(0);
        }
    }
    Some(Grey { width, height, pixels })
}
