//! Corrections, settings, erasures and backups.

use std::{collections::BTreeSet, path::Path};

use super::open::Engine;
use crate::{
    engine::{
        courses::{Erasure, LaterErasures},
        rewrite::{Rewriter, adopt_levels},
        state::{Difference, Options},
        write::{Merge, Writer},
    },
    model::{Override, Parameters, SkillSet, Within},
    types::{Result, TaskName, Time},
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

    /// Sets a student's status on a node and all that lies under it, or with `None` lets their answers decide again.
    ///
    /// ```
    /// use grainwise::{Engine, Focus, Options, Override, Response};
    ///
    /// let engine = Engine::in_memory(&Options::default())?;
    /// engine.observe(&Response::new("s-17", "q1", false).with_skill("fractions"))?;
    /// engine.set_override("s-17", "fractions", Some(Override::Mastered))?;
    /// let skill = engine.mastery("s-17", &Focus::default())?.remove(0);
    /// assert!(skill.mastered && skill.overridden);
    /// # Ok::<(), grainwise::Error>(())
    /// ```
    pub fn set_override(&self, student: &str, node: &str, status: Option<Override>) -> Result<()> {
        Writer::wait(&self.core)?.set_override(student, node, status)
    }

    /// Starts a student afresh on a unit, overrides included. Their responses are kept, and their other statuses.
    pub fn reset(&self, student: &str, within: &Within) -> Result<()> {
        Writer::wait(&self.core)?.reset(student, within)
    }

    /// Excuses the skills that [placement](crate::NextOptions::placement) has found a student to know, and returns them.
    pub fn accept_placement(&self, student: &str, within: Option<&Within>) -> Result<Vec<String>> {
        let (key, names) = self.state_reader().with_student(student, |state, _, known| {
            let curriculum = &state.catalog.curriculum;
            let skills = state.view(&known.learner).placed_skills(&SkillSet::new(curriculum, within)?);
            Ok((curriculum.key_of(&skills), skills.iter().map(|&skill| curriculum.node_name(skill).into()).collect()))
        })?;
        if !key.is_empty() {
            Writer::wait(&self.core)?.place(student, &key)?;
        }
        Ok(names)
    }

    /// Joins two accounts of one student, in time order. From then on the name `from` means `into`, who may be new.
    pub fn merge(&self, from: &str, into: &str) -> Result<Merge> {
        self.core.merge(from, into)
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

    /// Copies every course of the state, with each response acknowledged so far, into a new or empty directory.
    /// The copy is itself a state directory, with a change feed of its own epoch.
    pub fn backup(&self, directory: impl AsRef<Path>) -> Result<()> {
        self.courses.backup(directory.as_ref())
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

    /// Removes students from every course and file of the state, keeping only a salted hash and the time, by which their earlier
    /// responses are refused if they come again. Other students' estimates stay as they are.
    pub fn erase(&self, students: &[impl AsRef<str>]) -> Result<Erasure> {
        self.erase_later(students).and_then(|erasure| self.finish_erasures().map(|()| erasure))
    }

    /// The quick part of [`Self::erase`]: it is durable, and no answer holds the students any more. They stay in the
    /// files until [`Self::finish_erasures`], which a daemon calls within a second, as do opening and closing.
    pub fn erase_later(&self, students: &[impl AsRef<str>]) -> Result<Erasure> {
        self.courses.erase(&students.iter().map(AsRef::as_ref).collect::<Vec<_>>(), None)
    }

    /// Copies each course that holds erased students without them.
    pub fn finish_erasures(&self) -> Result<()> {
        self.courses.finish_erasures()
    }

    /// Erases every student whose last response in any course is before `since`. Those with any response that has no time are kept.
    pub fn erase_inactive(&self, since: Time) -> Result<Erasure> {
        let inactive = self.inactive_students(since)?;
        let erasure = self.courses.erase(&inactive.iter().map(String::as_str).collect::<Vec<_>>(), Some(since))?;
        self.finish_erasures().map(|()| erasure)
    }

    /// If this state is a restored backup, erases the students who have been erased since it was taken, and returns how
    /// many those were. A [`Daemon`](crate::Daemon) does so from the backup's origin before it starts.
    pub fn take_later_erasures(&self, from: &LaterErasures) -> Result<u64> {
        self.courses.take_later_erasures(from)
    }
}
