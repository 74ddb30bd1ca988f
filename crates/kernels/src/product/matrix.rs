//! A borrowed matrix that can be sliced and transposed without copying.

use std::ops::Range;

/// A view of f32 values as a matrix.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub(super) values: &'a [f32],
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// The distance between stored lines: rows, or columns when `transposed`.
    pub(super) stride: usize,
    pub(super) transposed: bool,
}

impl<'a> Matrix<'a> {
    /// Values stored row by row.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, rows: values.len() / columns, columns, stride: columns, transposed: false }
    }

    /// The transpose.
    pub fn t(self) -> Self {
        Self { rows: self.columns, columns: self.rows, transposed: !self.transposed, ..self }
    }

    pub(crate) fn rows(self, range: Range<usize>) -> Self {
        assert!(range.end <= self.rows);
        let skipped = if self.transposed { range.start } else { range.start * self.stride };
        Self { values: &self.values[skipped..], rows: range.len(), ..self }
    }

    pub(crate) fn columns(self, range: Range<usize>) -> Self {
        self.t().rows(range).t()
    }

    /// The `index`-th stored line.
    #[inline(always)]
    pub(super) fn line(&self, index: usize) -> &'a [f32] {
        &self.values[index * self.stride..][..if self.transposed { self.rows } else { self.columns }]
    }
}
