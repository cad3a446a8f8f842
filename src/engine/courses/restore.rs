//! A restored backup catches up with the erasures made since, which each state lists in a file of hashes.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::registry::Courses;
use crate::{
    engine::{identity::Tombstones, write::Writer},
    input::unreadable,
    store::{Entry, Fact, SaltedHash, StateDirectory, from_bytes},
    types::{Error, Invalid, Result, Time, refusal},
};

impl Courses {
    /// Does nothing unless the state is a backup that has not caught up. A replica learns of them from its topic.
    pub fn take_later_erasures(&self, from: &LaterErasures) -> Result<u64> {
        let Some(directory) = self.default.directory.as_ref().filter(|directory| directory.origin().exists()) else {
            return Ok(0);
        };
        if self.default.is_replica() {
            return Ok(0);
        }
        let erased = match from {
            LaterErasures::AtOrigin => {
                let origin = fs::read(directory.origin()).map_err(Error::io("read", &directory.origin()))?;
                let origin = Path::new(OsStr::from_bytes(&origin));
                // A backup that has been put in its origin's place has only its own list there.
                if origin.join("origin").exists() || !StateDirectory::erasures(origin).exists() {
                    return Err(Invalid::path(origin).error(format!(
                        "{} is a backup, and may hold students who have been erased since. The state that it came from \
                         is no longer at {}; give that state's file `erasures` with --erasures FILE, or pass \
                         --no-later-erasures",
                        directory.path().display(),
                        origin.display()
                    )));
                }
                self.take_erasures(&StateDirectory::erasures(origin))?
            }
            LaterErasures::In(path) => self.take_erasures(path)?,
            LaterErasures::None => 0,
        };
        log::info!(
            "this state is a restored backup; {erased} of its students had been erased since, and now are here too"
        );
        fs::remove_file(directory.origin()).map_err(Error::io("remove", &directory.origin())).map(|()| erased)
    }

    /// A restored replica has caught up with its topic.
    pub fn forget_origin(&self) -> Result<()> {
        let origin = self.default.directory.as_ref().map(StateDirectory::origin).filter(|origin| origin.exists());
        origin.map_or(Ok(()), |origin| fs::remove_file(&origin).map_err(Error::io("remove", &origin)))
    }

    fn take_erasures(&self, path: &Path) -> Result<u64> {
        let refuse = |reason: &str| refusal(&path.to_string_lossy(), None, reason);
        let bytes = fs::read(path).map_err(|cause| unreadable(path, cause))?;
        let own_family = self.default.identity.lock().tombstones.digest("", "");
        let (_, mut facts) = from_bytes::<(SaltedHash, Vec<Fact>)>(&bytes)
            .ok()
            .filter(|(family, _)| *family == own_family)
            .ok_or_else(|| refuse("it does not list the erasures of the state that this backup came from; give that list with --erasures FILE"))?;
        facts.retain(|fact| {
            matches!(fact, Fact::ErasedStudent { .. } | Fact::ErasedHistory { .. } | Fact::ErasedResponse(_))
        });
        let (mut listed, own, cores, mut names) = (Tombstones::default(), self.tombstones()?, self.all()?, Vec::new());
        facts.iter().for_each(|&fact| listed.learn(fact));
        for core in &cores {
            let (identity, state) = (core.identity.lock(), core.state.read());
            let is_erased_since = |name: &&str| {
                let hash = identity.tombstones.digest(name, "");
                listed.time_of_erasure(&hash) > own.time_of_erasure(&hash)
            };
            names.extend(
                state.catalog.students.current().map(|(_, name)| name).filter(is_erased_since).map(String::from),
            );
        }
        let erased = self.erase(&names.iter().map(String::as_str).collect::<Vec<_>>(), None, Time::now())?.erased;
        self.finish_erasures()?;
        // Those who came and went after the backup are not in it, but an inbox may still hold their rows.
        for core in &cores {
            Writer::wait(core)?.commit_entries(facts.iter().copied().map(Entry::Fact))?;
            core.purge_rejects(&BTreeSet::new())?;
        }
        self.list_erasures().map(|()| erased)
    }
}

/// Where a restored backup learns of the erasures made after it was taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LaterErasures {
    /// In the state that it was taken from, which is still in its place.
    AtOrigin,
    /// In a copy of that state's file `erasures`.
    In(PathBuf),
    /// There have been none, or they will be made again by name.
    None,
}
