//! What all documents together say about one CVE.

use schemars::JsonSchema;
use serde::Serialize;

use crate::exposures::{self, Evidence};
use crate::store::{assets, claims, marks};
use crate::{AssetAnswer, Desk, Error, Result, Story, stories};

/// What the desk knows of one CVE.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Affected {
    /// The id, in its standard spelling.
    pub cve: String,
    /// How many stored documents name it.
    pub documents: i64,
    /// Whether a record of it has been rejected or withdrawn.
    pub retracted: bool,
    /// Whether it is known to be exploited.
    pub exploited: bool,
    /// Whether any of the documents says which product has it. If none does, an empty answer means nothing.
    pub names_product: bool,
    /// How many assets there are.
    pub inventory: i64,
    /// How many of them were not recognised, and so are found only under their own spelling.
    pub unrecognised: i64,
    /// Its story, if it has one.
    pub story: Option<Story>,
    /// The answer for each asset that it concerns, the worst first.
    pub assets: Vec<AssetAnswer>,
}

impl Desk {
    /// Answers for each asset that a CVE concerns. A CVE that no document names is an error, never an all-clear.
    pub fn affected(&self, cve: &str) -> Result<Affected> {
        let Ok([cve]) = <[String; 1]>::try_from(analyzer::cve_ids(cve)) else {
            return Err(Error::Refused(format!("{cve:?} is not a CVE id, such as CVE-2024-3400")));
        };
        self.catch_up_if_idle()?;
        self.store.read(|db| {
            let (documents, retracted) = claims::mentions(db, &cve)?;
            if documents == 0 {
                let why = format!("no stored document names {cve}, so whether it affects you is not known");
                return Err(Error::NotFound(why));
            }
            let evidence = Evidence::on(db, &[], std::slice::from_ref(&cve))?;
            let mut answers = exposures::answers_from(db, &evidence)?;
            for answer in &mut answers {
                if marks::dismissed(db, answer.asset_id)?.contains(&cve) {
                    answer.finding.note = Some("a mark has taken it out of the plan".into());
                }
            }
            let (inventory, unrecognised) = assets::counts(db)?;
            Ok(Affected {
                documents,
                retracted,
                exploited: claims::flaw_facts(db, &cve)?.exploited.is_some(),
                names_product: !evidence.cited().is_empty(),
                inventory,
                unrecognised,
                story: stories::of_flaw(db, &cve)?.map_or(Ok(None), |id| stories::read(db, id))?,
                assets: answers,
                cve,
            })
        })
    }
}
