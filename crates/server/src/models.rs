//! The models in use. New ones are opened beside the old, so no request waits for a swap or is dropped by one.

use std::sync::{Arc, Mutex, OnceLock};

use desk::{Desk, LinkMarks};
use learn::{Kind, Model, Precision};
use links::Judge;
use scan::Scanner;

use crate::app::lock;
use crate::error::{Answer, Failure};

pub(crate) struct Models {
    current: Mutex<Arc<Current>>,
    /// Keeps a slow refresh from overwriting a later one.
    refreshing: Mutex<()>,
    built_in_text: OnceLock<learn::Result<Model>>,
    built_in_url: OnceLock<learn::Result<Model>>,
}

/// The desk's models, inventory and marks on links at one moment.
pub(crate) struct Current {
    pub scanner: Arc<Scanner>,
    pub link_marks: LinkMarks,
    /// Unlike the scanner's judge, it knows the marks.
    pub judge: Judge,
}

impl Models {
    pub fn open(desk: &Desk) -> desk::Result<Self> {
        let (scanner, link_marks) = (desk.scanner()?, desk.link_marks()?);
        Ok(Self {
            current: Mutex::new(Arc::new(Current { scanner, link_marks, judge: desk.judge(None)? })),
            refreshing: Mutex::default(),
            built_in_text: OnceLock::new(),
            built_in_url: OnceLock::new(),
        })
    }

    pub fn current(&self) -> Arc<Current> {
        lock(&self.current).clone()
    }

    /// Takes up what has changed on the desk, in this process or another.
    pub fn refresh(&self, desk: &Desk) -> desk::Result<()> {
        let _refreshing = lock(&self.refreshing);
        let (old, scanner, link_marks) = (self.current(), desk.scanner()?, desk.link_marks()?);
        if !Arc::ptr_eq(&scanner, &old.scanner) || link_marks != old.link_marks {
            let new = Arc::new(Current { scanner, link_marks, judge: desk.judge(None)? });
            *lock(&self.current) = new;
        }
        Ok(())
    }

    /// A built-in model, opened when it is first wanted.
    pub fn built_in(&self, kind: Kind) -> Answer<&Model> {
        let (model, files) = match kind {
            Kind::Text => (&self.built_in_text, &scan::BUILT_IN),
            Kind::Url => (&self.built_in_url, &links::BUILT_IN),
        };
        model.get_or_init(|| Model::from_files(files, Precision::Int8)).as_ref().map_err(Failure::internal)
    }
}
