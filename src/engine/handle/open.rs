//! Opening and closing.

use std::{path::Path, sync::Arc};

use crate::{
    config::{StoreSettings, check_course_name},
    engine::{
        courses::{Command, Courses},
        read::StateReader,
        state::Options,
        write::{Core, Writer},
    },
    store::StateDirectory,
    types::{Missing, Result},
};

/// The student model with its storage. Clones share one engine, and any thread may call any method.
///
/// ```
/// use grainwise::{Engine, Options, Response};
///
/// # let directory = tempfile::tempdir().unwrap();
/// let engine = Engine::open(&directory, &Options::default())?;
/// engine.observe(&Response::new("s-17", "q1", true).with_skill("fractions"))?;
/// engine.close()?;
///
/// let engine = Engine::open(&directory, &Options::default())?;
/// assert_eq!(engine.status().responses, 1);
/// # Ok::<(), grainwise::Error>(())
/// ```
#[derive(Clone)]
pub struct Engine {
    pub(super) core: Arc<Core>,
    pub(super) courses: Arc<Courses>,
}

impl Engine {
    /// Opens a state directory, or makes one. It recovers from any crash, and takes in whatever `options` change.
    ///
    /// Only one process can have a directory open; a second gets [`Error::Locked`](crate::Error::Locked).
    pub fn open(directory: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let (courses, is_new) = Courses::open(directory.as_ref(), options)?;
        if is_new {
            courses.list_erasures()?;
        }
        let engine = Self::of_default(courses);
        engine.resume_erasures();
        Ok(engine)
    }

    /// As [`Self::open`], but a directory that holds no state is an error.
    pub fn open_existing(directory: impl AsRef<Path>, options: &Options) -> Result<Self> {
        StateDirectory::require_state(directory.as_ref())?;
        Self::open(directory, options)
    }

    /// A state as it is now, to be read. Nothing is written there, and another process may open it meanwhile.
    pub(crate) fn open_to_read(directory: &Path, store: &StoreSettings) -> Result<Self> {
        Courses::open_to_read(directory, store).map(Self::of_default)
    }

    /// An engine that stores nothing on disk.
    pub fn in_memory(options: &Options) -> Result<Self> {
        Courses::in_memory(options).map(Self::of_default)
    }

    /// The engine of another course of the same state, with its own skills, settings, students and classes. All the
    /// courses share one budget of memory, and erasures, backups and checks cover them all.
    pub fn course(&self, name: &str) -> Result<Self> {
        let course = self.of_course(name, None)?;
        // A replica may have made one that its topic does not know.
        if self.courses.default.is_replica() && !course.core.is_replica() {
            return Err(Missing::course(name));
        }
        Ok(course)
    }

    /// As [`Self::course`], but it is made if need be, and takes in whatever `options` change, other than `store`.
    ///
    /// ```
    /// use grainwise::{Engine, Options, Response};
    ///
    /// let engine = Engine::in_memory(&Options::default())?;
    /// let french = engine.open_course("french", &Options::default())?;
    /// french.observe(&Response::new("s-17", "q1", true))?;
    /// assert_eq!((engine.status().responses, engine.course("french")?.status().responses), (0, 1));
    /// # Ok::<(), grainwise::Error>(())
    /// ```
    pub fn open_course(&self, name: &str, options: &Options) -> Result<Self> {
        let Some(topic) = self.topic()? else { return self.of_course(name, Some(options)) };
        check_course_name(name)?;
        topic.carry_out(Some(name), Command::Open(options.remembered())).and_then(|_| self.course(name))
    }

    /// The names of the courses other than the default one, sorted.
    pub fn courses(&self) -> Result<Vec<String>> {
        self.courses.names().map(Vec::from_iter)
    }

    /// The course's directory, unless the engine is in memory. The default course's is the state's own.
    pub fn directory(&self) -> Option<&Path> {
        self.core.directory.as_ref().map(StateDirectory::path)
    }

    /// Stores the estimates of every open course now, so that the next start has nothing to recover. Responses are
    /// durable without it.
    pub fn checkpoint(&self) -> Result<()> {
        // The default course comes last, and gives the state's owner whatever the others have written.
        self.courses.opened().iter().rev().map(|core| core.checkpoint()).fold(Ok(()), Result::and)
    }

    pub(crate) fn checkpoint_course(&self) -> Result<()> {
        self.core.checkpoint()
    }

    /// Checkpoints, and lets go of the directory if this is the last clone. Dropping does the same, silently.
    pub fn close(self) -> Result<()> {
        self.resume_erasures();
        self.checkpoint()
    }

    /// Checks the journal and the clock, and starts a checkpoint if one is due. Writes do so themselves; this covers the
    /// quiet after the last of them.
    pub(crate) fn tick(&self) {
        if let Ok(mut writer) = Writer::wait(&self.core)
            && writer.check_journal().and_then(|()| writer.watch_clock(&[])).is_ok()
        {
            writer.state().checkpoint_if_due();
            drop(writer);
            // The other courses may be many. If this fails, so will the next checkpoint, which says why.
            if !Arc::ptr_eq(&self.core, &self.courses.default) {
                let estimates = Arc::clone(&self.core.state.read().estimates);
                _ = estimates.close_if_small_and_idle();
            }
        }
    }

    pub(crate) fn state_reader(&self) -> StateReader<'_> {
        StateReader { core: &self.core }
    }

    /// They are durable already, so a failure only puts off their end.
    pub(crate) fn resume_erasures(&self) -> bool {
        let is_writable = self.core.directory.as_ref().is_none_or(StateDirectory::is_writable);
        let finished =
            if is_writable && self.courses.has_unfinished_erasures() { self.courses.finish_erasures() } else { Ok(()) };
        finished.inspect_err(|error| log::error!("erased students are still in the state's files: {error}")).is_ok()
    }

    /// The courses that are open, without waiting for any.
    pub(crate) fn open_courses(&self) -> Vec<(String, Self)> {
        self.courses.named().into_iter().map(|(name, core)| (name, Self { core, ..self.clone() })).collect()
    }

    #[cfg(feature = "cli")]
    pub(crate) fn open_course_count(&self) -> usize {
        self.courses.count()
    }

    pub(crate) fn default_course(self) -> Self {
        Self { core: Arc::clone(&self.courses.default), ..self }
    }

    pub(crate) fn course_if_open(&self, name: &str) -> Option<Self> {
        self.courses.find_open(name).map(|core| Self { core, ..self.clone() })
    }

    fn of_course(&self, name: &str, options: Option<&Options>) -> Result<Self> {
        let was_open = self.courses.find_open(name).is_some();
        let course = Self { core: self.courses.get(name, options)?, courses: Arc::clone(&self.courses) };
        if !was_open && course.status().unfinished_erasures > 0 {
            course.resume_erasures();
        }
        Ok(course)
    }

    fn of_default(courses: Courses) -> Self {
        Self { core: Arc::clone(&courses.default), courses: Arc::new(courses) }
    }
}
