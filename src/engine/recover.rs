//! Bringing a journal and its estimates to the same place, at the start or after damage.

use std::fs;

use super::{
    entry::{Entry, Fact, Frame},
    plan::Plan,
    state::State,
};
use crate::{
    Error, Result, StoreSettings,
    store::{Estimates, Home, Journal, random_bytes},
};

/// A new state, whose journal begins with the plan and then the salt.
pub(super) fn create(home: Option<&Home>, plan: &Plan, settings: &StoreSettings) -> Result<(Journal, State)> {
    let mut journal = Journal::create(home.map(Home::next_journal).as_deref())?;
    let (plan, salt) = (plan.to_bytes(), random_bytes()?);
    journal.append(&Frame::of([Entry::Fact(Fact::Plan(&plan)), Entry::Fact(Fact::Salt(salt)), new_epoch()?]).bytes)?;
    if let Some(home) = home {
        journal.install(&home.next_journal(), &home.journal())?;
    }
    let state = from_journal(home, &mut journal, settings)?;
    remove_leftovers(home, &state.estimates)?;
    Ok((journal, state))
}

pub(super) fn open(home: &Home, settings: &StoreSettings) -> Result<(Journal, State)> {
    let mut journal = Journal::open(&home.journal())?;
    let state = match from_checkpoint(home, &mut journal, settings) {
        Err(Error::Damaged(cause)) => {
            journal.find_end(journal.file().start())?;
            log::warn!("the stored estimates cannot be used ({cause}); rebuilding them from the journal");
            Estimates::remove_others(&home.estimates(), None)?;
            from_journal(Some(home), &mut journal, settings)?
        }
        other => other?,
    };
    remove_leftovers(Some(home), &state.estimates)?;
    Ok((journal, state))
}

fn from_checkpoint(home: &Home, journal: &mut Journal, settings: &StoreSettings) -> Result<State> {
    let (estimates, checkpoint) = Estimates::open(&home.estimates(), journal.file())?;
    journal.find_end(checkpoint.position)?;
    let mut state = State::load(estimates, &checkpoint, journal.file(), settings)?;
    let applied_before = state.books.census.applied;
    state.catch_up(journal.end())?;
    if let caught_up @ 1.. = state.books.census.applied - applied_before {
        log::info!("recovered {caught_up} responses from the journal, after the last checkpoint");
    }
    Ok(state)
}

/// Makes new estimates from the whole journal.
pub(super) fn from_journal(home: Option<&Home>, journal: &mut Journal, settings: &StoreSettings) -> Result<State> {
    let estimates = Estimates::create(home.map(Home::estimates).as_deref())?;
    let mut state = State::empty(estimates, journal.file(), settings)?;
    journal.sync()?;
    state.catch_up(journal.end())?;
    if state.catalog.has_erased() {
        // The lost estimates had learned from students who are no longer in the journal, so the feed may differ.
        journal.append(&Frame::of([new_epoch()?]).bytes)?;
        journal.sync()?;
        state.catch_up(journal.end())?;
    }
    Ok(state)
}

/// Deletes the estimates other than those in use.
pub(super) fn remove_leftovers(home: Option<&Home>, in_use: &Estimates) -> Result<()> {
    home.map_or(Ok(()), |home| Estimates::remove_others(&home.estimates(), Some(in_use)))
}

/// Deletes what an interrupted rewrite left of a journal.
pub(super) fn remove_unfinished_journal(home: &Home) -> Result<()> {
    let path = home.next_journal();
    if path.exists() { fs::remove_file(&path).map_err(Error::io("remove", &path)) } else { Ok(()) }
}

/// Epochs are random, so that two histories that part ways never share one.
pub(super) fn new_epoch() -> Result<Entry<'static>> {
    Ok(Entry::Epoch(u32::from_le_bytes(random_bytes()?).max(1)))
}
