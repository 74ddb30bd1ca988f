//! The QR codes in the pictures that a mail program shows: PNG, JPEG, GIF and WebP.

use std::io::Cursor;

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::qr::Grey;
use crate::Problem;
use crate::read::budget::Budget;

const MAX_PIXELS: usize = 25_000_000;

type Decoder = fn(&[u8]) -> Result<Grey, Problem>;

fn decoder(bytes: &[u8]) -> Option<Decoder> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some(png),
        [0xff, 0xd8, 0xff, ..] => Some(jpeg),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some(gif),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(webp),
        _ => None,
    }
}

pub(in crate::read) fn is_picture(bytes: &[u8]) -> bool {
    decoder(bytes).is_some()
}

pub(in crate::read) fn qr_codes(bytes: Vec<u8>, budget: &Budget) -> Result<Vec<String>, Problem> {
    let decode = decoder(&bytes).ok_or(Problem::Refused("it is not the picture that its name says"))?;
    budget.watch(move |_| decode(&bytes)?.codes())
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

/// Its first frame.
fn gif(bytes: &[u8]) -> Result<Grey, Problem> {
    let damaged = |error| Problem::malformed("GIF", error);
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut decoder = options.read_info(bytes).map_err(damaged)?;
    let frame = decoder.next_frame_info().map_err(damaged)?;
    let (width, height) = frame.map_or((0, 0), |frame| (frame.width.into(), frame.height.into()));
    check_size(width, height)?;
    let mut samples = vec![0; 4 * width * height];
    if !samples.is_empty() {
        decoder.read_into_buffer(&mut samples).map_err(damaged)?;
    }
    Ok(Grey::of_samples(width, height, 4, &samples))
}

fn webp(bytes: &[u8]) -> Result<Grey, Problem> {
    let damaged = |error| Problem::malformed("WebP", error);
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    let (width, height) = (width as usize, height as usize);
    check_size(width, height)?;
    let channels = if decoder.has_alpha() { 4 } else { 3 };
    let mut samples = vec![0; channels * width * height];
    decoder.read_image(&mut samples).map_err(damaged)?;
    Ok(Grey::of_samples(width, height, channels, &samples))
}
