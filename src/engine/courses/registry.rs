//! The default course, and the others by name. Each is opened when it is first asked for.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use parking_lot::{Mutex, ReentrantMutex, ReentrantMutexGuard, RwLock};

use super::{
    open::{self, Shared},
    topic::Topic,
};
use crate::{
    config::{StoreSettings, check_course_name},
    engine::{
        rewrite::Rewriter,
        state::Options,
        write::{Core, MemoryShare},
    },
    store::{StateDirectory, random_bytes},
    types::{Invalid, Missing, Result},
};

/// Each takes a few threads and files of a daemon.
const MOST_COURSES: usize = 250;

/// The default course is let go last, and its lock with it.
pub(crate) struct Courses {
    named: RwLock<BTreeMap<String, Arc<Core>>>,
    opening: Mutex<()>,
    /// Held so that a backup finds each erasure in all the courses or in none.
    spanning: ReentrantMutex<()>,
    pub(super) listing: Mutex<()>,
    /// While a daemon keeps the state a replica.
    pub topic: RwLock<Option<Arc<dyn Topic>>>,
    pub default: Arc<Core>,
}

fn first_shared(store: &StoreSettings) -> Result<Shared> {
    Ok(Shared { store: store.clone(), memory: MemoryShare::first(store.cache_bytes()), salt: random_bytes()? })
}

impl Courses {
    fn around(default: Arc<Core>) -> Self {
        let (named, opening, spanning, listing, topic) = Default::default();
        Self { named, opening, spanning, listing, topic, default }
    }

    /// Also says whether the state is new.
    pub fn open(path: &Path, options: &Options) -> Result<(Self, bool)> {
        options.store.check()?;
        open::on_disk(path, options, first_shared(&options.store)?).map(|(core, is_new)| (Self::around(core), is_new))
    }

    pub fn open_to_read(path: &Path, store: &StoreSettings) -> Result<Self> {
        StateDirectory::require_state(path)?;
        open::to_read(path, first_shared(store)?).map(Self::around)
    }

    pub fn in_memory(options: &Options) -> Result<Self> {
        open::in_memory(options, first_shared(&StoreSettings::without_disk())?).map(Self::around)
    }

    /// Those of all but the default course, sorted.
    pub fn names(&self) -> Result<BTreeSet<String>> {
        let mut names: BTreeSet<String> = self.named.read().keys().cloned().collect();
        if let Some(directory) = &self.default.directory {
            let is_course =
                |name: &String| check_course_name(name).is_ok() && StateDirectory::holds_state(&directory.course(name));
            names.extend(directory.course_folders()?.into_iter().filter(is_course));
        }
        Ok(names)
    }

    pub fn named(&self) -> BTreeMap<String, Arc<Core>> {
        self.named.read().clone()
    }

    #[cfg(feature = "cli")]
    pub fn count(&self) -> usize {
        self.named.read().len()
    }

    /// `None` for the default course.
    pub fn name_of(&self, core: &Arc<Core>) -> Option<String> {
        self.named.read().iter().find(|(_, known)| Arc::ptr_eq(known, core)).map(|(name, _)| name.clone())
    }

    pub fn find_open(&self, name: &str) -> Option<Arc<Core>> {
        self.named.read().get(name).cloned()
    }

    /// With `options`, it is made if need be, and takes in whatever they change.
    pub fn get(&self, name: &str, options: Option<&Options>) -> Result<Arc<Core>> {
        let mut opening = None;
        loop {
            if let Some(core) = self.find_open(name) {
                drop(opening);
                options.map(|options| Rewriter::wait(&core)?.reconfigure(options)).transpose()?;
                return Ok(core);
            }
            if opening.is_some() {
                return self
                    .open_named(name, options)
                    .inspect(|core| _ = self.named.write().insert(name.into(), Arc::clone(core)));
            }
            opening = Some(self.opening.lock());
        }
    }

    fn open_named(&self, name: &str, options: Option<&Options>) -> Result<Arc<Core>> {
        check_course_name(name)?;
        let (default, names) = (&self.default, self.names()?);
        if !names.contains(name) && options.is_none() {
            return Err(Missing::course(name));
        }
        if !names.contains(name) && names.len() >= MOST_COURSES {
            return Err(Invalid::OverLimit { count: names.len() + 1, limit: MOST_COURSES }.error(format!(
                "a state holds at most {MOST_COURSES} courses beside its default one; begin another state"
            )));
        }
        let salt = default.identity.lock().tombstones.salt();
        let (shared, kept) =
            (Shared { store: default.store.clone(), memory: default.memory.another(), salt }, Options::default());
        match &default.directory {
            None => open::in_memory(options.unwrap_or(&kept), shared),
            Some(directory) if !directory.is_writable() => open::to_read(&directory.course(name), shared),
            Some(directory) => {
                open::on_disk(&directory.course(name), options.unwrap_or(&kept), shared).map(|(core, _)| core)
            }
        }
    }

    /// The default course, and the others that are open.
    pub fn opened(&self) -> Vec<Arc<Core>> {
        [&self.default].into_iter().chain(self.named.read().values()).cloned().collect()
    }

    /// Every course, the default one first.
    pub fn all(&self) -> Result<Vec<Arc<Core>>> {
        self.names()?.iter().try_for_each(|name| self.get(name, None).map(drop))?;
        Ok(self.opened())
    }

    pub fn lock_spanning(&self) -> Result<ReentrantMutexGuard<'_, ()>> {
        self.opened().iter().try_for_each(|core| core.check_not_ingesting()).map(|()| self.spanning.lock())
    }
}
