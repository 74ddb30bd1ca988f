//! Stories follow the claims, so those come first.

use crate::home::Job;
use crate::{Desk, Result};

impl Desk {
    /// Brings claims and stories up to date. With nothing to do it only reads.
    pub(crate) fn catch_up(&self) -> Result<()> {
        self.catch_up_claims()?;
        self.update_stories()
    }

    /// The same, but a collection that is running is left to update the stories at its end, so no reader waits for it.
    pub(crate) fn catch_up_if_idle(&self) -> Result<()> {
        if self.home.is_running(Job::Collect) { self.catch_up_claims() } else { self.catch_up() }
    }
}
