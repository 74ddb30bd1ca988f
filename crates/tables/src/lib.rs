//! The one reader and writer of rows.
