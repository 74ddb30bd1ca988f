//! One thing that speaks against a mail, or for it.

/// The sums from which a mail is `suspicious`, and `phishing`. Few signals reach either alone.
pub(super) const SUSPICIOUS_POINTS: f32 = 3.0;
pub(super) const PHISHING_POINTS: f32 = 5.0;
const MOST_COMMON_POINTS: f32 = 2.75;

pub(super) struct Signal {
    /// Roughly the log-odds that it adds; below zero, it speaks for the mail.
    pub points: f32,
    pub reason: String,
    /// Whether honest mail from a small sender often has it too.
    pub is_common: bool,
}

impl Signal {
    pub fn new(points: f32, reason: impl Into<String>) -> Self {
        Self { points, reason: reason.into(), is_common: false }
    }

    pub fn common(points: f32, reason: impl Into<String>) -> Self {
        Self { is_common: true, ..Self::new(points, reason) }
    }
}

/// The common signals all say one thing, that the sender is a stranger, so together they count only so much.
pub(super) fn total(signals: &[Signal]) -> f32 {
    let sum = |is_common| {
        signals.iter().filter(move |it| it.is_common == is_common).map(|it| it.points).sum::<f32>()
    };
    sum(false) + sum(true).min(MOST_COMMON_POINTS)
}

/// Signals that show the same thing must not add up.
pub(super) fn strongest(signals: impl IntoIterator<Item = Signal>) -> Option<Signal> {
    signals.into_iter().reduce(|best, next| if next.points > best.points { next } else { best })
}

/// A sender's own words, made short and harmless enough to stand in a reason.
pub(super) fn quoted(text: &str) -> String {
    const MAX_CHARACTERS: usize = 60;
    let is_direction_mark = |c: &char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let shown: String = text
        .trim()
        .chars()
        .filter(|c| !c.is_control() && !is_direction_mark(c))
        .take(MAX_CHARACTERS)
        .collect();
    format!("“{}”", shown.replace('.', "[.]"))
}
