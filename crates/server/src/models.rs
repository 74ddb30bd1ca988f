//! The models in use. New ones are opened beside the old, so no request waits for a swap or is dropped by one.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use desk::{Desk, LinkMarks};
use learn::{Kind, Model, Precision};
use scan::{Config, Scanner};

use crate::app::lock;
use crate::error::{Failure, HttpResult};

pub(crate) struct Models {
    current: Mutex<Arc<Current>>,
    /// Keeps a slow refresh from overwriting a later one.
    refreshing: Mutex<()>,
    built_in_text: OnceLock<learn::Result<Model>>,
    built_in_url: OnceLock<learn::Result<Model>>,
}

/// A scanner with the desk's models, inventory, lists and marks on links at one moment.
struct Current {
    scanner: Arc<Scanner>,
    built_from: Ingredients,
    has_assets: bool,
}

/// Differs whenever a scanner would.
#[derive(PartialEq)]
struct Ingredients {
    revision: i64,
    link_marks: LinkMarks,
    lists_edited: Vec<Option<SystemTime>>,
}

impl Ingredients {
    fn of(desk: &Desk) -> desk::Result<Self> {
        Ok(Self {
            revision: desk.revision()?,
            link_marks: desk.link_marks()?,
            lists_edited: desk.lists_edited(),
        })
    }
}

impl Current {
    fn open(desk: &Desk) -> desk::Result<Self> {
        // Whatever changes from here on leaves this out of date, so the scanner is built again.
        let built_from = Ingredients::of(desk)?;
        let config = Config { assets: desk.inventory()?, ..desk.scan_config()? };
        let has_assets = !config.assets.is_empty();
        Ok(Self { scanner: Arc::new(config.scanner()?), built_from, has_assets })
    }
}

impl Models {
    pub fn open(desk: &Desk) -> desk::Result<Self> {
        Ok(Self {
            current: Mutex::new(Arc::new(Current::open(desk)?)),
            refreshing: Mutex::default(),
            built_in_text: OnceLock::new(),
            built_in_url: OnceLock::new(),
        })
    }

    pub fn scanner(&self) -> Arc<Scanner> {
        lock(&self.current).scanner.clone()
    }

    pub fn has_assets(&self) -> bool {
        lock(&self.current).has_assets
    }

    /// Takes up what has changed on the desk, in this process or another.
    pub fn refresh(&self, desk: &Desk) -> desk::Result<()> {
        let _refreshing = lock(&self.refreshing);
        let old = lock(&self.current).clone();
        if old.built_from != Ingredients::of(desk)? {
            let new = Arc::new(Current::open(desk)?);
            *lock(&self.current) = new;
        }
        Ok(())
    }

    /// A built-in model, opened when it is first wanted.
    pub fn built_in(&self, kind: Kind) -> HttpResult<&Model> {
        let (model, files) = match kind {
            Kind::Text => (&self.built_in_text, &scan::BUILT_IN),
            Kind::Url => (&self.built_in_url, &links::BUILT_IN),
        };
        model.get_or_init(|| Model::from_files(files, Precision::Int8)).as_ref().map_err(Failure::internal)
    }
}
