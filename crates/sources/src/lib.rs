//! Turn files and services into documents.
