//! Line charts, laid out for an SVG whose plot is 100 units each way.

pub(super) struct Chart {
    pub title: &'static str,
    pub x: Axis,
    pub y: Axis,
    pub lines: Vec<Line>,
}

pub(super) struct Line {
    /// Which model's colour it takes.
    pub colour: usize,
    pub is_dashed: bool,
    pub points: Vec<(f64, f64)>,
}

pub(super) struct Axis {
    pub name: &'static str,
    /// Evenly spaced on the page.
    ticks: Vec<f64>,
    is_logarithmic: bool,
}

impl Axis {
    /// From zero to a round number at or above `top`.
    pub fn linear(name: &'static str, top: f64) -> Self {
        let unit = 10_f64.powf((top.max(1e-3) / 5.0).log10().floor());
        let gap = [1.0, 2.0, 5.0].map(|multiple| multiple * unit).into_iter().find(|gap| 5.0 * gap >= top);
        Self {
            name,
            ticks: (0..=5).map(|tick| f64::from(tick) * gap.unwrap_or(10.0 * unit)).collect(),
            is_logarithmic: false,
        }
    }

    /// From 0.0001 to 1.
    pub fn logarithmic(name: &'static str) -> Self {
        Self { name, ticks: vec![1e-4, 1e-3, 1e-2, 1e-1, 1.0], is_logarithmic: true }
    }

    fn place(&self, value: f64) -> f64 {
        let (first, last) = (self.ticks[0], self.ticks[self.ticks.len() - 1]);
        let share =
            if self.is_logarithmic { (value / first).ln() / (last / first).ln() } else { value / last };
        (1000.0 * share.clamp(0.0, 1.0)).round() / 10.0
    }

    /// Each tick's place and label.
    pub fn marks(&self) -> Vec<(f64, f32)> {
        self.ticks.iter().map(|&tick| (self.place(tick), tick as f32)).collect()
    }
}

impl Chart {
    /// Points that fall together are drawn once, which keeps the page small for any number of rows.
    pub fn path(&self, line: &Line) -> String {
        let mut places: Vec<(f64, f64)> =
            line.points.iter().map(|&(x, y)| (self.x.place(x), self.y.place(y))).collect();
        places.dedup();
        places.iter().map(|(x, y)| format!("{x},{:.1} ", 100.0 - y)).collect()
    }
}
