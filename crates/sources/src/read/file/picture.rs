//! The QR codes in PNG and JPEG files.

use std::io::Cursor;

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::qr::Grey;
use crate::Problem;
use crate::read::budget::Budget;

const MAX_PIXELS: usize = 25_000_000;

pub(in crate::read) fn is_picture(bytes: &[u8]) -> bool {
    matches!(bytes, [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..])
}

pub(in crate::read) fn qr_codes(bytes: Vec<u8>, budget: &Budget) -> Result<Vec<String>, Problem> {
    budget.watch(move |_| if bytes.starts_with(b"\x89PNG") { png(&bytes) } else { jpeg(&bytes) }?.codes())
}

pub(super) fn check_size(width: usize, height: usize) -> Result<(), Problem> {
    match width.checked_mul(height) {
        Some(..=MAX_PIXELS) => Ok(()),
        _ => Err(Problem::Refused("it has more than the limit of 25 million pixels")),
    }
}

fn png(bytes: &[u8]) -> Result<Grey, Problem> {
    let damaged = |error: png::DecodingError| Problem::malformed("PNG", error);
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    // A mail program shows the picture whatever its checksums say.
    decoder.ignore_checksums(true);
    let mut reader = decoder.read_info().map_err(damaged)?;
    check_size(reader.info().width as usize, reader.info().height as usize)?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut samples).map_err(damaged)?;
    Ok(Grey::of_samples(frame.width as usize, frame.height as usize, frame.color_type.samples(), &samples))
}

pub(super) fn jpeg(bytes: &[u8]) -> Result<Grey, Problem> {
    let damaged = |error| Problem::malformed("JPEG", error);
    let mut decoder = JpegDecoder::new(ZCursor::new(bytes));
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_size(width, height)?;
    // Only these have a grey channel of their own, which saves decoding the colours.
    if matches!(decoder.input_colorspace(), Some(ColorSpace::YCbCr | ColorSpace::Luma)) {
        let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::Luma);
        decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    }
    let samples = decoder.decode().map_err(damaged)?;
    Ok(Grey::of_samples(width, height, (samples.len() / (width * height).max(1)).max(1), &samples))
}
