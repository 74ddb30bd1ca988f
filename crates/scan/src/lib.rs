//! The filter, the Analyzer and link verdicts over a document.
