//! Reading the change feed.

use std::time::{Duration, Instant};

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::students::StateReader;
use crate::{
    engine::{
        persist::{Note, NoteKind},
        state::{Changes, Cursor, State},
    },
    store::SaltedHash,
    types::{Error, Result, StudentId, tidy},
};

/// Writers are let in after so many changes have been looked through.
const CHANGES_PER_TURN: u64 = 20_000;

/// Whose changes to read. The default is everybody's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangeFilter {
    /// Only this student's, under any name that they have had.
    pub student: Option<String>,
    /// Only those of the students who are in this class now.
    pub class: Option<String>,
}

impl ChangeFilter {
    /// `None` is everybody. `hash` is that of the student's name, by which an erased one is still found.
    fn accounts(&self, state: &State, hash: Option<&SaltedHash>) -> Result<Option<HashSet<StudentId>>> {
        let accounts = &state.catalog.students;
        let class = self.class.as_ref().map(|name| state.catalog.classes.require(name)).transpose()?;
        let members: Option<HashSet<_>> = class.map(|class| accounts.of_class(class).collect());
        let Some((name, hash)) = self.student.as_ref().zip(hash) else { return Ok(members) };
        let own = accounts.look_up_own(name)?.into_iter().chain(accounts.erased_as(hash));
        Ok(Some(own.filter(|student| members.as_ref().is_none_or(|members| members.contains(student))).collect()))
    }
}

impl StateReader<'_> {
    /// With fewer than `limit` changes, the cursor is the feed's end as it was when the call began.
    pub fn changes(&self, filter: &ChangeFilter, after: Cursor, limit: usize) -> Result<Changes> {
        let hash = filter.student.as_ref().map(|name| self.core.identity.lock().tombstones.digest(&tidy(name), ""));
        let (mut page, end) = (Changes { changes: Vec::new(), cursor: after }, self.core.state.read().head());
        loop {
            let (cursor, room) = (page.cursor, limit - page.changes.len());
            let turn = self.read(|state| turn(state, filter.accounts(state, hash.as_ref())?, cursor, room))?;
            page.changes.extend(turn.changes);
            page.cursor = turn.cursor;
            if page.changes.len() == limit || page.cursor.epoch != end.epoch || page.cursor.sequence >= end.sequence {
                return Ok(page);
            }
        }
    }

    pub fn wait_for_changes(&self, seen: Cursor, timeout: Duration) -> Cursor {
        let (mut head, deadline) = (self.core.head.lock(), Instant::now() + timeout.min(Duration::from_secs(86_400)));
        let is_seen = |head: &mut Cursor| *head == seen || (seen == Cursor::default() && head.sequence == 0);
        self.core.head_moved.wait_while_until(&mut head, is_seen, deadline);
        *head
    }
}

fn turn(state: &State, wanted: Option<HashSet<StudentId>>, after: Cursor, room: usize) -> Result<Changes> {
    let (head, accounts) = (state.head(), &state.catalog.students);
    if after != Cursor::default() && (after.epoch != head.epoch || after.sequence > head.sequence) {
        return Err(Error::StaleCursor);
    }
    let is_shown = |note: &Note| {
        wanted.as_ref().is_none_or(|wanted| wanted.contains(&accounts.resolve(note.student)))
            && (matches!(note.kind, NoteKind::Erased) || !accounts.get(note.student).is_empty())
    };
    let reach = if wanted.is_some() && room > 0 { CHANGES_PER_TURN } else { CHANGES_PER_TURN.min(room as u64) };
    let (mut sequence, mut changes) = (head.sequence.min(after.sequence + reach), Vec::new());
    state.metadata.feed.read(after.sequence, sequence, &state.estimates, |number, note| {
        if changes.len() < room && is_shown(&note) {
            changes.push(note.describe(number, &state.catalog));
            sequence = if changes.len() == room { number } else { sequence };
        }
    })?;
    Ok(Changes { changes, cursor: Cursor { sequence, ..head } })
}
