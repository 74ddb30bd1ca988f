//! Finds QR codes in a grey picture.

use rqrr::PreparedImage;

use crate::Problem;

/// The smallest code has 21 squares on a side.
const LEAST_SIDE: usize = 21;
/// A larger picture is searched at a lower resolution, and a smaller one at a higher.
const SEARCHED_PIXELS: std::ops::Range<usize> = 250 * 250..2000 * 2000;
/// The white border that a code needs, and often lacks.
const MARGIN: usize = 16;
/// Each code has three corner marks. Grouping them takes cubic time.
const MAX_CORNERS: usize = 600;

pub(super) struct Grey {
    pub width: usize,
    pub height: usize,
    /// Row by row, 0 for black.
    pub pixels: Vec<u8>,
}

impl Grey {
    /// From samples of 8 bits, `channels` for each pixel. With two or four, the last is the opacity.
    pub fn of_samples(width: usize, height: usize, channels: usize, samples: &[u8]) -> Self {
        let on_white = |grey: u32, opacity: u8| 255 - (255 - grey) * u32::from(opacity) / 255;
        let mean =
            |red: u8, green: u8, blue: u8| (u32::from(red) + 2 * u32::from(green) + u32::from(blue)) / 4;
        let grey = |pixel: &[u8]| match *pixel {
            [grey, opacity] => on_white(grey.into(), opacity) as u8,
            [red, green, blue] => mean(red, green, blue) as u8,
            [red, green, blue, opacity] => on_white(mean(red, green, blue), opacity) as u8,
            _ => pixel[0],
        };
        let mut pixels: Vec<u8> = samples.chunks_exact(channels).map(grey).collect();
        pixels.resize(width * height, 255);
        Self { width, height, pixels }
    }

    /// What its codes say.
    pub fn codes(&self) -> Result<Vec<String>, Problem> {
        if self.width.min(self.height) < LEAST_SIDE {
            return Ok(Vec::new());
        }
        let codes = self.search(false)?;
        // A code may be drawn light on dark.
        let is_dark = || self.pixels.iter().filter(|&&pixel| pixel < 128).count() * 5 > 2 * self.pixels.len();
        if codes.is_empty() && is_dark() { self.search(true) } else { Ok(codes) }
    }

    fn search(&self, is_inverted: bool) -> Result<Vec<String>, Problem> {
        let area = self.pixels.len();
        let enlarged = (1..8).find(|times| area * times * times >= SEARCHED_PIXELS.start).unwrap_or(8);
        let reduced = (1..).find(|times| area / (times * times) < SEARCHED_PIXELS.end).unwrap_or(1);
        let (width, height) = (self.width * enlarged / reduced, self.height * enlarged / reduced);
        let source = |size: usize| (0..size).map(|at| at * reduced / enlarged).collect::<Vec<_>>();
        let (columns, rows) = (source(width), source(height));
        let pixel = |x: usize, y: usize| match (
            columns.get(x.wrapping_sub(MARGIN)),
            rows.get(y.wrapping_sub(MARGIN)),
        ) {
            (Some(x), Some(y)) if is_inverted => !self.pixels[y * self.width + x],
            (Some(x), Some(y)) => self.pixels[y * self.width + x],
            _ => 255,
        };
        let mut picture =
            PreparedImage::prepare_from_greyscale(width + 2 * MARGIN, height + 2 * MARGIN, pixel);
        let is_black = |x, y| picture.get_pixel_at(x, y) != 0;
        if count_corners(picture.width(), picture.height(), is_black) > MAX_CORNERS {
            return Err(Problem::Refused("it has too many marks that look like a QR code's corner"));
        }
        Ok(picture
            .detect_grids()
            .iter()
            .filter_map(|grid| grid.decode().ok())
            .map(|(_, text)| text)
            .collect())
    }
}

/// About how many the decoder will find: the places where a mark across meets a mark down, inside a white ring.
fn count_corners(width: usize, height: usize, is_black: impl Fn(usize, usize) -> bool) -> usize {
    let mut is_middle = vec![false; width * height];
    for y in 0..height {
        for_each_mark(width, |x| is_black(x, y), |x, _| is_middle[y * width + x] = true);
    }
    let mut count = 0;
    for x in 0..width {
        // Noise, such as a starry sky, has many crossings and few rings.
        let has_ring = |y: usize, ring: [usize; 2]| {
            let beside = [x.saturating_sub(1), (x + 1).min(width - 1)];
            beside.iter().all(|&x| is_black(x, y) && ring.iter().all(|&y| !is_black(x, y)))
        };
        for_each_mark(
            height,
            |y| is_black(x, y),
            |y, ring| count += usize::from(is_middle[y * width + x] && has_ring(y, ring)),
        );
    }
    count
}

/// Finds black, white, black, white and black in about the proportions 1:1:3:1:1. Gives its middle, and the whites'.
fn for_each_mark(length: usize, is_black: impl Fn(usize) -> bool, mut found: impl FnMut(usize, [usize; 2])) {
    let (mut runs, mut in_black) = ([0_usize; 5], false);
    for at in 0..length {
        if is_black(at) != in_black {
            let [a, b, middle, c, d] = runs;
            let sides = a + b + c + d;
            let is_even = [a, b, c, d].iter().all(|&side| side > 0 && 2 * side <= sides);
            if in_black && is_even && (sides..=4 * sides).contains(&(3 * middle)) {
                let end = at - d - c;
                found(end - middle.div_ceil(2), [end - middle - b.div_ceil(2), end + c / 2]);
            }
            (runs, in_black) = ([b, middle, c, d, 0], !in_black);
        }
        runs[4] += 1;
    }
}
