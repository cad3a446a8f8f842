//! A copy of every course.

use std::{os::unix::ffi::OsStrExt, path::Path};

use super::registry::Courses;
use crate::{
    engine::rewrite::Rewriter,
    store::{StateDirectory, replace_file},
    types::{Error, Result},
};

impl Courses {
    /// The default course is copied first, since a replica goes on from its position, and the others must have come at
    /// least as far. Its journal gets its name last, so an unfinished backup is never taken for a state.
    pub fn backup(&self, directory: &Path) -> Result<()> {
        let (_spanning, state) = (self.lock_spanning()?, self.default.directory.as_ref());
        let copy = StateDirectory::for_copy(directory, state)?;
        // A backup must not hold those who are erased, but is needed most when the state's own disk is full.
        if state.is_none_or(StateDirectory::is_writable)
            && self.has_unfinished_erasures()
            && let Err(error) = self.finish_erasures()
        {
            log::warn!("the backup holds erased students, who will be taken out when it is first opened: {error}");
        }
        if let Some(state) = state {
            // A state of format 1 has no list yet. If one cannot be written, a restore asks for it.
            if state.is_writable() || (!StateDirectory::erasures(state.path()).exists() && state.has_owner_of(&copy)) {
                let _ = self.list_erasures();
            }
            // A backup of a backup is given that one's origin, with its other files.
            let origin = state.path().canonicalize().map_err(Error::io("find", state.path()))?;
            replace_file(&copy.origin(), origin.as_os_str().as_bytes())?;
        }
        let mut journal = Rewriter::wait(&self.default)?.backup(&copy)?;
        for name in self.names()? {
            let (core, copy) = (self.get(&name, None)?, StateDirectory::lock(&copy.course(&name))?);
            Rewriter::wait(&core)?.backup(&copy)?.install(&copy.next_journal(), &copy.journal())?;
        }
        journal.install(&copy.next_journal(), &copy.journal())
    }
}
