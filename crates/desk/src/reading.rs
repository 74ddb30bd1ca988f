//! Reading documents into claims: when they arrive, and again when the reader improves or has a new name to look for.

use analyzer::Reading;
use rayon::prelude::*;
use sources::{Document, Kind};

use crate::Result;
use crate::desk::SharedScanner;
use crate::exposures;
use crate::store::documents::Body;
use crate::store::{self, Db, claims};

/// The kind under which a document is stored, so that a post is still one when it is read again.
pub(crate) fn kind(document: &Document) -> Kind {
    match &document.advisory {
        Some(_) => Kind::Advisory,
        None if document.is_post() => Kind::Post,
        None => document.kind,
    }
}

pub(crate) fn prepare(document: &Document, reading: Reading) -> Result<claims::New> {
    let subject = subject(document, &reading);
    claims::New::pack(reading, subject, document.is_post())
}

/// The one flaw that a document is about. It has at most one, so that nothing chains two flaws' stories together.
fn subject(document: &Document, reading: &Reading) -> Option<String> {
    let mut subjects = reading.flaws.iter().filter(|flaw| flaw.is_subject).map(|flaw| &flaw.id);
    let first = subjects.next().filter(|_| !reading.roundup);
    first.filter(|_| document.advisory.is_none() || subjects.next().is_none()).cloned()
}

/// Stores what was read in a document, in place of any earlier reading. Returns whether it may be about an asset.
pub(crate) fn save(db: Db, document: i64, new: &claims::New, is_replacing: bool) -> Result<bool> {
    if is_replacing {
        exposures::invalidate_document(db, document)?;
        claims::forget(db, document)?;
    }
    claims::save(db, document, new)?;
    exposures::invalidate(db, &new.reading, &new.tokens)
}

/// Reads stored documents again. Returns those whose reading has changed.
pub(crate) fn read_again(db: Db, scanner: &SharedScanner, ids: &[i64]) -> Result<Vec<i64>> {
    let bodies: Vec<Body> =
        ids.iter().filter_map(|&id| store::documents::body(db, id).transpose()).collect::<Result<_>>()?;
    let read = |Body { id, mut document, advisory, scan }| {
        document.advisory = advisory.as_deref().map(store::unpack).transpose()?;
        let reading = scanner.read_again(&document, &scan);
        Ok((id, kind(&document), prepare(&document, reading)?))
    };
    let mut changed = Vec::new();
    for (id, kind, new) in bodies.into_par_iter().map(read).collect::<Result<Vec<_>>>()? {
        store::documents::set_kind(db, id, kind)?;
        if !claims::is_stored(db, id, &new)? {
            save(db, id, &new, true)?;
            changed.push((id, new));
        }
    }
    changed.iter().try_for_each(|(id, new)| claims::index(db, *id, new))?;
    Ok(changed.into_iter().map(|(id, _)| id).collect())
}
