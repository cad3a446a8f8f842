//! Bringing a journal and its estimates to the same place, at the start or after damage.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{parts::State, settings::StoredSettings};
use crate::{
    config::StoreSettings,
    store::{Entry, Estimates, Fact, Frame, Journal, Scratch, StateDirectory, new_epoch, remove_directories},
    types::{Error, Result},
};

/// A new state, whose journal begins with the settings and then the salt.
pub(crate) fn create(
    directory: Option<&StateDirectory>,
    stored: &StoredSettings,
    settings: &StoreSettings,
    salt: [u8; 16],
) -> Result<(Journal, State)> {
    let mut journal = Journal::create(directory.map(StateDirectory::next_journal).as_deref())?;
    let stored = stored.to_bytes();
    journal.append(
        &Frame::of([Entry::Fact(Fact::Settings(&stored)), Entry::Fact(Fact::Salt(salt)), new_epoch()?]).bytes,
    )?;
    if let Some(directory) = directory {
        journal.install(&directory.next_journal(), &directory.journal())?;
    }
    let state = from_journal(directory, &mut journal, settings)?;
    remove_directories(leftovers(directory, Some(&state.estimates)))?;
    Ok((journal, state))
}

pub(crate) fn open(directory: &StateDirectory, settings: &StoreSettings) -> Result<(Journal, State)> {
    let mut journal = Journal::open(&directory.journal())?;
    let state = match from_checkpoint(&directory.estimates(), &mut journal, settings) {
        Err(Error::Damaged(cause)) => {
            journal.find_end(journal.file().start())?;
            log::warn!("the stored estimates cannot be used ({cause}); rebuilding them from the journal");
            remove_directories(leftovers(Some(directory), None))?;
            from_journal(Some(directory), &mut journal, settings)?
        }
        other => other?,
    };
    remove_directories(leftovers(Some(directory), Some(&state.estimates)))?;
    Ok((journal, state))
}

/// The state as it is now, for a reader who writes nothing there and holds it only while it is copied.
pub(crate) fn open_to_read(
    path: &Path,
    settings: &StoreSettings,
) -> Result<(StateDirectory, Scratch, (Journal, State))> {
    let (directory, (scratch, mut journal)) = StateDirectory::at_rest(path, |directory| {
        Ok((Scratch::copy_of(&directory.estimates())?, Journal::open_to_read(&directory.journal())?))
    })?;
    let state = match from_checkpoint(scratch.path(), &mut journal, settings) {
        Err(Error::Damaged(cause)) => {
            journal.find_end(journal.file().start())?;
            log::warn!("the stored estimates cannot be used ({cause}); rebuilding them from the journal, in memory");
            from_journal(None, &mut journal, settings)?
        }
        other => other?,
    };
    Ok((directory, scratch, (journal, state)))
}

fn from_checkpoint(estimates: &Path, journal: &mut Journal, settings: &StoreSettings) -> Result<State> {
    let (estimates, checkpoint) = Estimates::open(estimates, Some(journal.file()))?;
    journal.find_end(checkpoint.position)?;
    let mut state = State::load(estimates, &checkpoint, journal.file(), settings)?;
    let applied_before = state.metadata.census.applied;
    state.catch_up(journal.end())?;
    if let caught_up @ 1.. = state.metadata.census.applied - applied_before {
        log::info!("recovered {caught_up} responses from the journal, after the last checkpoint");
    }
    Ok(state)
}

/// Makes new estimates from the whole journal.
pub(crate) fn from_journal(
    directory: Option<&StateDirectory>,
    journal: &mut Journal,
    settings: &StoreSettings,
) -> Result<State> {
    let estimates = Estimates::create(
        directory.filter(|directory| directory.is_writable()).map(StateDirectory::estimates).as_deref(),
    )?;
    let mut state = State::empty(estimates, journal.file(), settings)?;
    journal.sync()?;
    state.catch_up(journal.end())?;
    if state.catalog.has_erased && journal.is_writable() {
        // The lost estimates had learned from students who are no longer in the journal, so the feed may differ.
        let epoch = state.shared_epoch().map_or_else(new_epoch, |epoch| Ok(Entry::Epoch(epoch.diverged().0)))?;
        journal.append(&Frame::of([epoch]).bytes)?;
        journal.sync()?;
        state.catch_up(journal.end())?;
    }
    Ok(state)
}

/// The directories of estimates other than those in use.
pub(crate) fn leftovers(directory: Option<&StateDirectory>, in_use: Option<&Estimates>) -> Vec<PathBuf> {
    directory.map(|directory| Estimates::others(&directory.estimates(), in_use)).unwrap_or_default()
}

/// Deletes what an interrupted rewrite left of a journal.
pub(crate) fn remove_unfinished_journals(paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    paths
        .into_iter()
        .filter(|path| path.exists())
        .try_for_each(|path| fs::remove_file(&path).map_err(Error::io("remove", &path)))
}
