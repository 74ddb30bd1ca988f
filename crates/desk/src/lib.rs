//! The store, stories, marks, retraining and exports.
