//! Corrections, settings, erasures and backups.

use std::{collections::BTreeSet, path::Path};

use super::open::Engine;
use crate::{
    engine::{
        rewrite::{Erasure, LaterErasures, Rewriter, adopt_levels},
        state::{Difference, Options},
        write::Writer,
    },
    model::Parameters,
    types::{Error, Result, TaskName, Time},
};

impl Engine {
    /// Takes a response back, and recomputes its student without it. A retry of it stays a duplicate, but its id may be
    /// used again with other content, as for a regrade. Returns false if it was void already.
    pub fn void(&self, student: &str, id: &str) -> Result<bool> {
        Writer::wait(&self.core)?.void(student, id)
    }

    /// Voids the responses with these ids, whoever gave them and whenever they arrive. Returns how many there were.
    pub fn void_everywhere(&self, ids: &[String]) -> Result<u64> {
        self.core.void_everywhere(ids)
    }

    /// Holds a student at a level, or with `None` lets the evidence decide again.
    pub fn pin(&self, student: &str, level: Option<&str>) -> Result<()> {
        Writer::wait(&self.core)?.pin(student, level)
    }

    /// Stops or resumes the learning of item and skill parameters. Students go on being learned.
    pub fn freeze(&self, frozen: bool) -> Result<()> {
        Writer::wait(&self.core)?.freeze(frozen)
    }

    /// Forgets what was learned of an item, whose key or text has been fixed, and learns it anew.
    pub fn reset_item(&self, item: &str) -> Result<()> {
        Writer::wait(&self.core)?.reset_item(item)
    }

    /// Goes on from another deployment's [`Self::parameters`]. Importing the same ones again changes nothing.
    pub fn import_parameters(&self, parameters: &Parameters) -> Result<()> {
        // Where levels come from responses' tags, they come from these first.
        let nodes = parameters.rows.iter().filter(|row| !row.level.is_empty() && !row.name.is_empty());
        let tags = nodes.map(|row| (&*row.level, &*row.name)).collect::<BTreeSet<_>>().into_iter().collect();
        adopt_levels(&self.core, [&*TaskName { tags, ..TaskName::default() }.key()].into_iter())?;
        Rewriter::wait(&self.core)?.import_parameters(parameters)
    }

    /// Copies the state, with every response acknowledged so far, into a new or empty directory.
    /// The copy is itself a state directory, with a change feed of its own epoch.
    pub fn backup(&self, directory: impl AsRef<Path>) -> Result<()> {
        Rewriter::wait(&self.core)?.backup(directory.as_ref())
    }

    /// What [`Self::reconfigure`] would change. Nothing is changed.
    pub fn difference(&self, options: &Options) -> Result<Difference> {
        let catalog = &self.core.state.read().catalog;
        Ok(catalog.difference(&catalog.stored.revised(options)?))
    }

    /// Takes in a new skills table or settings. New items and skills take effect at once. Anything else rebuilds from
    /// the journal, while other threads go on reading and writing the old estimates.
    pub fn reconfigure(&self, options: &Options) -> Result<Difference> {
        Rewriter::wait(&self.core)?.reconfigure(options)
    }

    /// As [`Self::reconfigure`], but it always rebuilds, which also unlearns all voided and erased responses.
    pub fn rebuild(&self, options: &Options) -> Result<Difference> {
        Rewriter::wait(&self.core)?.rebuild(options)
    }

    /// Removes students from every file of the state, keeping only a salted hash and the time, by which their earlier
    /// responses are refused if they come again. Other students' estimates stay as they are.
    pub fn erase(&self, students: &[impl AsRef<str>]) -> Result<Erasure> {
        Rewriter::wait(&self.core)?.erase(students)
    }

    /// Erases every student whose last response is before `since`. Those with any response that has no time are kept.
    pub fn erase_inactive(&self, since: Time) -> Result<Erasure> {
        loop {
            let inactive = self.inactive_students(since)?;
            match Rewriter::wait(&self.core)?.erase_named(&inactive.iter().map(String::as_str).collect(), Some(since)) {
                Err(Error::Busy) => {}
                done => return done,
            }
        }
    }

    /// If this state is a restored backup, erases the students who have been erased since it was taken, and returns how
    /// many those were. A [`Daemon`](crate::Daemon) does so from the backup's origin before it starts.
    pub fn take_later_erasures(&self, from: &LaterErasures) -> Result<u64> {
        Rewriter::wait(&self.core)?.take_later_erasures(from)
    }
}
