//! The stored claims that count towards an answer.

use std::collections::{BTreeMap, BTreeSet};

use analyzer::{Cited, Exposure, Identity};

use crate::Result;
use crate::store::claims::{self, Stored};
use crate::store::{Db, assets};

/// Documents' readings, cut down to the claims that count.
pub(crate) struct Evidence {
    /// By id.
    documents: Vec<Stored>,
}

/// What the desk calls a flaw: its id, or else `#` and the number of the document that reports it.
pub(crate) fn flaw_key(exposure: &Exposure, cited: &[Cited]) -> String {
    exposure.flaw.clone().unwrap_or_else(|| format!("#{}", cited[exposure.decided_by].document))
}

impl Evidence {
    /// Every claim on `flaws`, and those of `documents` that name no flaw.
    pub fn on(db: Db, documents: &[i64], flaws: &[String]) -> Result<Self> {
        let own: BTreeSet<i64> = documents.iter().copied().collect();
        let (flaws, mut all): (BTreeSet<&String>, _) = (flaws.iter().collect(), own.clone());
        for flaw in &flaws {
            all.extend(claims::by_flaw(db, flaw)?);
        }
        let mut evidence = Self::load(db, all)?;
        for Stored { document, reading, .. } in &mut evidence.documents {
            reading.claims.retain_mut(|claim| {
                if claim.flaws.is_empty() {
                    return own.contains(document);
                }
                claim.flaws.retain(|flaw| flaws.contains(flaw));
                !claim.flaws.is_empty()
            });
        }
        Ok(evidence)
    }

    /// Every claim of the documents that have one under these tokens.
    pub fn on_products(db: Db, tokens: &[String]) -> Result<Self> {
        Self::load(db, claims::by_product(db, tokens)?)
    }

    /// All that one document says, whoever has taken it back.
    pub fn of_one(document: Stored) -> Self {
        Self { documents: vec![document] }
    }

    /// A round-up is easily misread, so it speaks only for flaws on which nothing else does.
    fn load(db: Db, ids: BTreeSet<i64>) -> Result<Self> {
        let mut documents = claims::load(db, ids)?;
        documents.retain(|document| document.stands);
        for Stored { reading, .. } in documents.iter_mut().filter(|document| document.reading.roundup) {
            for claim in &mut reading.claims {
                for flaw in std::mem::take(&mut claim.flaws) {
                    if !claims::has_own_report(db, &flaw)? {
                        claim.flaws.push(flaw);
                    }
                }
            }
            reading.claims.retain(|claim| !claim.flaws.is_empty());
        }
        Ok(Self { documents })
    }

    #[must_use]
    pub fn without_private(mut self) -> Self {
        self.documents.retain(|document| !document.is_private);
        self
    }

    pub fn cited(&self) -> Vec<Cited<'_>> {
        let each = self.documents.iter().flat_map(|Stored { document, published, reading, .. }| {
            reading.claims.iter().map(|claim| Cited {
                claim,
                document: *document,
                published: Some(*published),
            })
        });
        each.collect()
    }

    /// The inventory's identities that share a key with a claim, by their row ids.
    pub fn identities(&self, db: Db) -> Result<BTreeMap<i64, Identity>> {
        let tokens: BTreeSet<String> =
            self.documents.iter().flat_map(|it| claims::tokens(&it.reading)).collect();
        let mut ids = BTreeSet::new();
        for token in &tokens {
            ids.extend(assets::identities_with_token(db, token)?);
        }
        ids.into_iter().map(|id| Ok((id, assets::identity(db, id)?))).collect()
    }

    /// The name of a document's source.
    pub fn source(&self, document: i64) -> &str {
        let found = self.documents.binary_search_by_key(&document, |stored| stored.document);
        found.map_or("", |at| &self.documents[at].source)
    }

    /// The names of these documents' sources, each once.
    pub fn sources(&self, documents: impl IntoIterator<Item = i64>) -> Vec<String> {
        let names: BTreeSet<&str> = documents.into_iter().map(|document| self.source(document)).collect();
        names.into_iter().map(str::to_owned).collect()
    }
}
