//! Paragraph vectors and the nearest-document filter.
