//! Corrections, settings, erasures and backups.

use std::path::Path;

use super::open::Engine;
use crate::{
    engine::{
        courses::{Command, Erasure, LaterErasures},
        state::{Difference, Options},
        write::Merge,
    },
    model::{Override, Parameters, SkillSet, Within},
    store::to_bytes,
    types::{Result, Time},
};

impl Engine {
    /// Takes a response back, and recomputes its student without it. A retry of it stays a duplicate, but its id may be
    /// used again with other content, as for a regrade. Returns false if it was void already.
    pub fn void(&self, student: &str, id: &str) -> Result<bool> {
        self.carry_out(Command::Void { student: student.into(), id: id.into() })
    }

    /// Voids the responses with these ids, whoever gave them and whenever they arrive. Returns how many there were.
    pub fn void_everywhere(&self, ids: &[String]) -> Result<u64> {
        self.carry_out(Command::VoidIds(ids.into()))
    }

    /// Holds a student at a level, or with `None` lets the evidence decide again.
    pub fn pin(&self, student: &str, level: Option<&str>) -> Result<()> {
        self.carry_out(Command::Pin { student: student.into(), level: level.map(Into::into) })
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
        self.carry_out(Command::Override { student: student.into(), node: node.into(), status })
    }

    /// Starts a student afresh on a unit, overrides included. Their responses are kept, and their other statuses.
    pub fn reset(&self, student: &str, within: &Within) -> Result<()> {
        self.carry_out(Command::Reset { student: student.into(), within: within.clone() })
    }

    /// Excuses the skills that [placement](crate::NextOptions::placement) has found a student to know, and returns them.
    pub fn accept_placement(&self, student: &str, within: Option<&Within>) -> Result<Vec<String>> {
        self.catch_up()?;
        let (key, names) = self.state_reader().with_student(student, |state, _, known| {
            let curriculum = &state.catalog.curriculum;
            let skills = state.view(&known.learner).placed_skills(&SkillSet::new(curriculum, within)?);
            Ok((curriculum.key_of(&skills), skills.iter().map(|&skill| curriculum.node_name(skill).into()).collect()))
        })?;
        if !key.is_empty() {
            self.carry_out::<()>(Command::Place { student: student.into(), skills: key })?;
        }
        Ok(names)
    }

    /// Joins two accounts of one student, in time order. From then on the name `from` means `into`, who may be new.
    pub fn merge(&self, from: &str, into: &str) -> Result<Merge> {
        self.carry_out(Command::Merge { from: from.into(), into: into.into() })
    }

    /// Stops or resumes the learning of item and skill parameters. Students go on being learned.
    pub fn freeze(&self, frozen: bool) -> Result<()> {
        self.carry_out(Command::Freeze(frozen))
    }

    /// Forgets what was learned of an item, whose key or text has been fixed, and learns it anew.
    pub fn reset_item(&self, item: &str) -> Result<()> {
        self.carry_out(Command::ResetItem(item.into()))
    }

    /// Goes on from another deployment's [`Self::parameters`]. Importing the same ones again changes nothing.
    pub fn import_parameters(&self, parameters: &Parameters) -> Result<()> {
        if self.core.state.read().catalog.has_imported(&to_bytes(parameters)) {
            return Ok(());
        }
        self.carry_out(Command::ImportParameters(parameters.clone()))
    }

    /// Copies every course of the state, with each response acknowledged so far, into a new or empty directory.
    /// The copy is itself a state directory, with a change feed of its own epoch unless it is a replica's.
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
        // What changes nothing is kept out of a replica's topic, since every start asks for it.
        if self.courses.default.is_replica() {
            self.catch_up()?;
            let stored = &self.core.state.read().catalog.stored;
            if stored.revised(options)? == *stored {
                return Ok(Difference::default());
            }
        }
        self.carry_out(Command::Reconfigure(options.remembered()))
    }

    /// As [`Self::reconfigure`], but it always rebuilds, which also unlearns all voided and erased responses.
    pub fn rebuild(&self, options: &Options) -> Result<Difference> {
        self.carry_out(Command::Rebuild(options.remembered()))
    }

    /// Removes students from every course and file of the state, keeping only a salted hash and the time, by which their earlier
    /// responses are refused if they come again. Other students' estimates stay as they are.
    pub fn erase(&self, students: &[impl AsRef<str>]) -> Result<Erasure> {
        self.erase_later(students).and_then(|erasure| self.finish_erasures().map(|()| erasure))
    }

    /// The quick part of [`Self::erase`]: it is durable, and no answer holds the students any more. They stay in the
    /// files until [`Self::finish_erasures`], which a daemon calls within a second, as do opening and closing.
    pub fn erase_later(&self, students: &[impl AsRef<str>]) -> Result<Erasure> {
        self.catch_up()?;
        // After a crash between two courses, the merges of the first could no longer be read.
        let students = self.courses.with_merged_names(&students.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
        self.clone()
            .default_course()
            .carry_out(Command::Erase { students: students.into_iter().collect(), inactive_since: None })
    }

    /// Copies each course that holds erased students without them.
    pub fn finish_erasures(&self) -> Result<()> {
        self.courses.finish_erasures()
    }

    /// Erases every student whose last response in any course is before `since`. Those with any response that has no time are kept.
    pub fn erase_inactive(&self, since: Time) -> Result<Erasure> {
        self.catch_up()?;
        let command = Command::Erase { students: self.inactive_students(since)?, inactive_since: Some(since) };
        let erasure = self.clone().default_course().carry_out(command)?;
        self.finish_erasures().map(|()| erasure)
    }

    /// If this state is a restored backup, erases the students who have been erased since it was taken, and returns how
    /// many those were. A [`Daemon`](crate::Daemon) does so from the backup's origin before it starts.
    pub fn take_later_erasures(&self, from: &LaterErasures) -> Result<u64> {
        self.courses.take_later_erasures(from)
    }
}
