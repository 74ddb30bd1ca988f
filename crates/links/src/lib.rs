//! Find, refang, unwrap, normalise and judge URLs.
