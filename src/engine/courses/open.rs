//! Opening one course.

use std::{path::Path, sync::Arc};

use super::topic::only_through_topic;
use crate::{
    config::StoreSettings,
    engine::{
        rewrite::Rewriter,
        state::{Options, StoredSettings, recover},
        write::{Core, MemoryShare},
    },
    store::StateDirectory,
    types::Result,
};

/// What all the courses of a state have in common.
pub(super) struct Shared {
    pub store: StoreSettings,
    pub memory: MemoryShare,
    /// With one salt, one list of erasures serves them all.
    pub salt: [u8; 16],
}

/// Makes the course if need be, and says whether it did. It takes in whatever `options` change.
pub(super) fn on_disk(path: &Path, options: &Options, shared: Shared) -> Result<(Arc<Core>, bool)> {
    let first = (!StateDirectory::holds_state(path)).then(|| StoredSettings::default().revised(options)).transpose()?;
    let directory = StateDirectory::lock(path)?;
    recover::remove_unfinished_journals([directory.next_journal(), directory.restored_journal()])?;
    let first = first.filter(|_| !StateDirectory::holds_state(path));
    let parts = match &first {
        Some(stored) => {
            directory.check_unused()?;
            recover::create(Some(&directory), stored, &shared.store, shared.salt)?
        }
        None => recover::open(&directory, &shared.store)?,
    };
    let core = Core::new((Some(directory), None), parts, (shared.store, shared.memory))?;
    if core.is_replica() {
        let state = core.state.read();
        if state.catalog.stored.revised(options)? != state.catalog.stored {
            return Err(only_through_topic());
        }
    } else if first.is_none() {
        Rewriter::wait(&core)?.reconfigure(options)?;
    }
    Ok((core, first.is_some()))
}

pub(super) fn to_read(path: &Path, shared: Shared) -> Result<Arc<Core>> {
    let (directory, scratch, parts) = recover::open_to_read(path, &shared.store)?;
    Core::new((Some(directory), Some(scratch)), parts, (shared.store, shared.memory))
}

pub(super) fn in_memory(options: &Options, shared: Shared) -> Result<Arc<Core>> {
    let parts = recover::create(None, &StoredSettings::default().revised(options)?, &shared.store, shared.salt)?;
    Core::new((None, None), parts, (shared.store, shared.memory))
}
