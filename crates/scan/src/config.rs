//! The one place where a scanner is put together. The command line, the desk and Python each fill in a [`Config`].

use std::path::PathBuf;

use analyzer::{Analyzer, Asset, Inventory, NameIndex};
use links::{Judge, List};

use crate::{Error, Filter, Result, Scanner};

/// What a scanner is made of. The default has the built-in models, no lists and no assets.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// A BERT or Doc2Vec folder to use in place of the built-in filter.
    pub filter: Option<PathBuf>,
    /// The score from which the filter keeps a text.
    pub threshold: Option<f32>,
    /// A folder to use in place of the built-in URL model.
    pub url_model: Option<PathBuf>,
    /// A folder that may hold `allow.txt`, `block.txt`, `own-domains.txt` and `distrust.txt`.
    pub lists_folder: Option<PathBuf>,
    /// Further files of domains and URLs, each with the list that it adds to.
    pub list_files: Vec<(List, PathBuf)>,
    /// Single domains and URLs, each with its list.
    pub list_entries: Vec<(List, String)>,
    /// The links that an analyst has marked, each with whether it is phishing.
    pub link_marks: Vec<(String, bool)>,
    /// The products that the organisation runs.
    pub assets: Vec<Asset>,
    /// Names of products that no catalogue knows, for [`Scanner::read`] to look for.
    pub names: Vec<String>,
}

impl Config {
    /// The whole scanner.
    pub fn scanner(self) -> Result<Scanner> {
        let (filter, judge) = (self.filter()?, self.judge()?);
        Scanner::new(
            filter,
            judge,
            Analyzer::new(Inventory::new(self.assets)),
            NameIndex::with_names(self.names),
        )
    }

    /// The part that tells texts about security from the rest.
    pub fn filter(&self) -> Result<Filter> {
        let filter = Filter::open(self.filter.as_deref())?;
        match self.threshold {
            None => Ok(filter),
            Some(threshold @ 0.0..=1.0) => Ok(filter.with_threshold(threshold)),
            Some(threshold) => Err(Error::Threshold(threshold)),
        }
    }

    /// The part that judges links.
    pub fn judge(&self) -> Result<Judge> {
        let refused = |entry: &String, cause| Error::ListEntry { entry: entry.clone(), cause };
        let mut judge = Judge::open(self.url_model.as_deref())?;
        if let Some(folder) = &self.lists_folder {
            judge.add_folder(folder)?;
        }
        for (list, file) in &self.list_files {
            judge.add_file(*list, file)?;
        }
        for (list, entry) in &self.list_entries {
            judge.add(*list, entry).map_err(|cause| refused(entry, cause))?;
        }
        for (link, is_phishing) in &self.link_marks {
            judge.mark(link, *is_phishing).map_err(|cause| refused(link, cause))?;
        }
        Ok(judge)
    }
}
