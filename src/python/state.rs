//! The states that this process has open. Engines on one directory share it, as when a notebook's cell is run again.

use std::{
    path::{Path, PathBuf},
    process,
    sync::{Arc, Weak},
};

use parking_lot::{Mutex, RwLock};

use crate::{
    api::Choices,
    config::InputSettings,
    engine::Engine,
    store::StateDirectory,
    types::{Error, Invalid, Result},
};

static OPEN: Mutex<Vec<(PathBuf, Weak<OpenState>)>> = Mutex::new(Vec::new());

pub(super) struct OpenState {
    /// Its default course, until its directory is found to have been deleted.
    engine: RwLock<Option<Engine>>,
    process: u32,
}

impl OpenState {
    /// Returns the input settings too, of which the state keeps only those that last.
    pub fn open(directory: Option<&Path>, choices: &Choices) -> Result<(Arc<Self>, InputSettings)> {
        let Some(directory) = directory else { return Self::start(None, None, choices) };
        // A notebook may change its directory while the engine is open.
        let directory = std::path::absolute(directory).map_err(Error::io("find", directory))?;
        let real = directory.canonicalize().ok();
        let is_same = |other: &PathBuf| *other == directory || (real.is_some() && other.canonicalize().ok() == real);
        let mut open = OPEN.lock();
        let held = open.iter().filter(|(path, _)| is_same(path)).filter_map(|(_, state)| state.upgrade());
        let held = { held }.rfind(|state| state.is_ours() && state.engine.read().is_some());
        if let Some(deleted) = held.as_ref().filter(|_| !StateDirectory::holds_state(&directory)) {
            // Its last checkpoint must not land in the new state.
            *deleted.engine.write() = None;
        }
        let (state, input) = Self::start(Some(&directory), held, choices)?;
        open.retain(|(path, other)| other.strong_count() > 0 && *path != directory);
        open.push((directory, Arc::downgrade(&state)));
        Ok((state, input))
    }

    fn start(
        directory: Option<&Path>,
        held: Option<Arc<Self>>,
        choices: &Choices,
    ) -> Result<(Arc<Self>, InputSettings)> {
        let engine = held.as_ref().and_then(|state| state.engine.read().clone());
        let held = held.filter(|_| engine.is_some());
        let mut setup =
            if engine.is_some() { choices.prepare_in((engine, directory)) } else { choices.prepare(directory) }?;
        let input = InputSettings::clone(&setup.reader.settings);
        setup.forget_passing_input();
        let engine = RwLock::new(Some(setup.start()?.default_course()));
        Ok((held.unwrap_or_else(|| Arc::new(Self { engine, process: process::id() })), input))
    }

    pub fn with<T>(&self, course: Option<&str>, work: impl FnOnce(&Engine) -> Result<T>) -> Result<T> {
        if !self.is_ours() {
            return Err(Error::Halted(
                "the engine belongs to the process that opened it; open one in this process".into(),
            ));
        }
        match (&*self.engine.read(), course) {
            (None, _) => Err(Invalid::Argument.error("the engine's state has been deleted; open another")),
            (Some(default), None) => work(default),
            (Some(default), Some(name)) => work(&default.course(name)?),
        }
    }

    /// A forked child has the engine's files and locks, but none of its threads.
    fn is_ours(&self) -> bool {
        self.process == process::id()
    }
}

impl Drop for OpenState {
    fn drop(&mut self) {
        if !self.is_ours() {
            // Dropping would write a checkpoint over the parent's.
            std::mem::forget(self.engine.get_mut().take());
        }
    }
}
