//! A restored backup catches up with the erasures made since, which each state lists in a file of hashes.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use hashbrown::HashMap;

use super::rewriter::Rewriter;
use crate::{
    input::unreadable,
    store::{Entry, Fact, SaltedHash, StateDirectory, from_bytes, replace_file, to_bytes},
    types::{Error, Invalid, Result, refusal},
};

impl Rewriter<'_> {
    /// Writes the list. It begins with a hash by which states of one family know each other.
    pub fn list_erasures(&self) -> Result<()> {
        let Some(directory) = &self.core.directory else { return Ok(()) };
        let identity = self.core.identity.lock();
        let list = to_bytes(&(identity.tombstones.digest("", ""), identity.tombstones.erasures().collect::<Vec<_>>()));
        drop(identity);
        replace_file(&StateDirectory::erasures(directory.path()), &list)
    }

    /// Marks `copy` as a backup of this state.
    pub(super) fn note_origin(&self, copy: &StateDirectory) -> Result<()> {
        let Some(directory) = self.core.directory.as_ref().filter(|directory| !directory.origin().exists()) else {
            return Ok(());
        };
        let path = directory.path().canonicalize().map_err(Error::io("find", directory.path()))?;
        replace_file(&copy.origin(), path.as_os_str().as_bytes())
    }

    /// Does nothing unless the state is a backup that has not caught up.
    pub fn take_later_erasures(&self, from: &LaterErasures) -> Result<u64> {
        let Some(directory) = self.core.directory.as_ref().filter(|directory| directory.origin().exists()) else {
            return Ok(0);
        };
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

    fn take_erasures(&self, path: &Path) -> Result<u64> {
        let refuse = |reason: &str| refusal(&path.to_string_lossy(), None, reason);
        let bytes = fs::read(path).map_err(|cause| unreadable(path, cause))?;
        let identity = self.core.identity.lock();
        let (_, facts) = from_bytes::<(SaltedHash, Vec<Fact>)>(&bytes)
            .ok()
            .filter(|(family, _)| *family == identity.tombstones.digest("", ""))
            .ok_or_else(|| refuse("it does not list the erasures of the state that this backup came from; give that list with --erasures FILE"))?;
        let erased_at: HashMap<_, _> = facts
            .iter()
            .filter_map(|fact| if let Fact::ErasedStudent { name, at } = *fact { Some((name, at)) } else { None })
            .collect();
        let is_erased_since = |name: &&str| {
            !name.is_empty()
                && erased_at.get(&identity.tombstones.digest(name, "")).copied() > identity.tombstones.erased_at(name)
        };
        let names: Vec<String> = identity.students.iter().filter(is_erased_since).map(Into::into).collect();
        drop(identity);
        let erased = self.erase_exactly(&names.iter().map(String::as_str).collect())?.erased;
        // Those who came and went after the backup are not in it, but the inbox may still hold their rows.
        self.writer()?.commit_entries(
            facts
                .into_iter()
                .filter(|fact| {
                    matches!(fact, Fact::ErasedStudent { .. } | Fact::ErasedHistory { .. } | Fact::ErasedResponse(_))
                })
                .map(Entry::Fact),
        )?;
        self.core.purge_rejects(&BTreeSet::new())?;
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
