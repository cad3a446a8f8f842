//! The state directory: its layout, its lock, and files that only their owner can read.

use std::{
    fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError},
    io::Write,
    os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, lchown},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use crate::types::{Error, Invalid, Result, Unreadable};

/// A process that was just killed may hold the lock a moment longer.
const LOCK_PATIENCE: Duration = Duration::from_millis(200);

/// A state directory, locked for as long as this lives, unless it is only being read.
#[derive(Debug)]
pub(crate) struct StateDirectory {
    path: PathBuf,
    /// The directory itself is locked too, since its lock file can be deleted.
    locks: Vec<File>,
    /// The user and group of its journal, as found.
    owner: Option<(u32, u32)>,
}

impl StateDirectory {
    /// Makes the directory if need be, and takes its lock.
    pub fn lock(path: &Path) -> Result<Self> {
        if path.is_file() {
            return Err(Invalid::path(path).error(format!("{} is a file; the state needs a directory", path.display())));
        }
        if !path.exists() {
            let missing: Vec<&Path> =
                path.ancestors().take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists()).collect();
            create_private_directory(path)?;
            missing.into_iter().try_for_each(sync_parent)?;
        }
        let lock_path = path.join("lock");
        let lock = create_private().open(&lock_path).map_err(Error::io("open", &lock_path))?;
        let locks = [File::open(path).map_err(Error::io("open", path))?, lock];
        let [of_directory, of_file] = locks.each_ref().map(|lock| lock_within(LOCK_PATIENCE, || lock.try_lock()));
        // NFS cannot lock a directory.
        match of_file
            .and(of_directory.or_else(|error| if let TryLockError::Error(_) = error { Ok(()) } else { Err(error) }))
        {
            Ok(()) => Ok(Self { path: path.into(), locks: locks.into(), owner: owner_of(&path.join("journal")) }),
            Err(TryLockError::WouldBlock) => Err(Error::Locked(path.display().to_string())),
            Err(TryLockError::Error(cause)) => Err(Error::io("lock", &lock_path)(cause)),
        }
    }

    /// Runs `read` while no process writes to the directory, and writes nothing there itself.
    pub fn at_rest<T>(path: &Path, read: impl FnOnce(&Self) -> Result<T>) -> Result<(Self, T)> {
        let locks: Vec<File> =
            [path, &path.join("lock")].into_iter().filter_map(|path| File::open(path).ok()).collect();
        if locks
            .iter()
            .any(|lock| matches!(lock_within(LOCK_PATIENCE, || lock.try_lock_shared()), Err(TryLockError::WouldBlock)))
        {
            return Err(Error::Locked(path.display().to_string()));
        }
        let directory = Self { path: path.into(), locks: Vec::new(), owner: None };
        read(&directory).map(|read| (directory, read))
    }

    pub fn is_writable(&self) -> bool {
        !self.locks.is_empty()
    }

    pub fn has_owner_of(&self, other: &Self) -> bool {
        owner_of(&self.journal()) == owner_of(&other.path)
    }

    /// Gives what another user has written, as root can, to the state's owner, whose daemon could not open it otherwise.
    pub fn keep_owner(&self) {
        let Some((user, group)) = self.owner else { return };
        for entry in walkdir::WalkDir::new(&self.path).min_depth(1).into_iter().flatten() {
            // A second link may be to a file that is not the state's.
            if entry
                .path()
                .symlink_metadata()
                .is_ok_and(|facts| facts.uid() != user && (facts.is_dir() || facts.nlink() == 1))
            {
                let _ = lchown(entry.path(), Some(user), Some(group));
            }
        }
    }

    pub fn holds_state(path: &Path) -> bool {
        path.join("journal").is_file()
    }

    pub fn require_state(path: &Path) -> Result<()> {
        Self::holds_state(path).then_some(()).ok_or_else(|| {
            Invalid::NoState(path.display().to_string()).error(format!(
                "{} holds no grainwise state; check the path, or make one with `grainwise replay` or `grainwise run`",
                path.display()
            ))
        })
    }

    /// Refuses to begin anew over estimates, which would hide the loss of their journal.
    pub fn check_unused(&self) -> Result<()> {
        if fs::read_dir(self.estimates()).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Unreadable::NoJournal.error(format!(
                "{} has estimates but no journal; restore a backup, save what is left with `grainwise repair`, or remove \
                 the directory to begin anew",
                self.path.display()
            )));
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn journal(&self) -> PathBuf {
        self.path.join("journal")
    }

    /// Where a rewritten journal grows until it replaces the current one.
    pub fn next_journal(&self) -> PathBuf {
        self.path.join("journal.next")
    }

    /// Where a journal that was removed while in use is written out again.
    pub fn restored_journal(&self) -> PathBuf {
        self.path.join("journal.back")
    }

    /// The tombstones, for a restored backup to catch up with.
    pub fn erasures(directory: &Path) -> PathBuf {
        directory.join("erasures")
    }

    /// In a backup: the path of the state that it was taken from. It goes once the later erasures have been taken.
    pub fn origin(&self) -> PathBuf {
        self.path.join("origin")
    }

    pub fn rejected(&self) -> PathBuf {
        self.path.join("rejected.jsonl")
    }

    pub fn omissions(&self) -> PathBuf {
        self.path.join("omitted.json")
    }

    /// The files of the tokens that do anything, only read and only write.
    pub fn tokens(directory: &Path) -> [PathBuf; 3] {
        ["token", "read-token", "write-token"].map(|name| directory.join(name))
    }

    /// Takes a new or empty directory for a copy of `original`.
    pub fn for_copy(path: &Path, original: Option<&Self>) -> Result<Self> {
        let refuse = |reason| Err(Invalid::path(path).error(format!("{} {reason}", path.display())));
        if fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()) {
            return refuse("is not empty; back up into a new directory");
        }
        if original.is_some_and(|state| is_inside(path, &state.path)) {
            return refuse("is inside the state, where erasures would miss it; choose another");
        }
        Self::lock(path)
    }

    /// Copies all but the journal and the estimates.
    pub fn copy_side_files(&self, copy: &Self) -> Result<()> {
        let files = |state: &Self| {
            [state.rejected(), state.origin(), Self::erasures(&state.path)].into_iter().chain(Self::tokens(&state.path))
        };
        let mut present = files(self).zip(files(copy)).filter(|(from, _)| from.exists());
        present.try_for_each(|(from, to)| replace_file(&to, &fs::read(&from).map_err(Error::io("read", &from))?))
    }

    /// Holds numbered sled directories: the current one, and for a while its successor.
    pub fn estimates(&self) -> PathBuf {
        self.path.join("estimates")
    }

    /// Another course's directory, which is laid out as this one is.
    pub fn course(&self, name: &str) -> PathBuf {
        self.path.join("courses").join(name)
    }

    /// The names of the folders that may hold other courses.
    pub fn course_folders(&self) -> Result<Vec<String>> {
        let folder = self.path.join("courses");
        let list = || {
            fs::read_dir(&folder)?
                .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
                .collect::<std::io::Result<_>>()
        };
        if folder.exists() { list().map_err(Error::io("read", &folder)) } else { Ok(Vec::new()) }
    }

    /// Whether the journal could grow by a mebibyte.
    pub fn has_room(&self) -> bool {
        let write = || {
            let file = tempfile::tempfile_in(&self.path)?;
            file.write_all_at(&vec![1; 1 << 20], self.journal().metadata()?.len())?;
            file.sync_data()
        };
        write().is_ok()
    }
}

impl Drop for StateDirectory {
    fn drop(&mut self) {
        self.keep_owner();
    }
}

fn owner_of(path: &Path) -> Option<(u32, u32)> {
    path.metadata().ok().map(|facts| (facts.uid(), facts.gid()))
}

/// Takes a file's lock, waiting up to `patience` for it.
pub(super) fn lock_within(
    patience: Duration,
    try_lock: impl Fn() -> Result<(), TryLockError>,
) -> Result<(), TryLockError> {
    let began = Instant::now();
    loop {
        match try_lock() {
            Err(TryLockError::WouldBlock) if began.elapsed() < patience => std::thread::sleep(Duration::from_millis(1)),
            outcome => return outcome,
        }
    }
}

/// Opens a file to read and write, creating it for its owner alone.
pub(crate) fn create_private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false).mode(0o600);
    options
}

pub(super) fn create_private_directory(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(Error::io("create", path))
}

/// Closes to others what sled made under the process's umask. Its directory is private already.
pub(super) fn make_private(directory: &Path) {
    for entry in walkdir::WalkDir::new(directory).into_iter().flatten().filter(|entry| !entry.path_is_symlink()) {
        let mode = if entry.file_type().is_dir() { 0o700 } else { 0o600 };
        // sled may have removed a file since it was listed.
        let _ = fs::set_permissions(entry.path(), Permissions::from_mode(mode));
    }
}

/// Makes a new name or a rename durable.
pub(super) fn sync_parent(path: &Path) -> Result<()> {
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    File::open(parent).and_then(|directory| directory.sync_all()).map_err(Error::io("sync", parent))
}

/// Gives a private file new contents, durably and all at once.
pub(crate) fn replace_file(path: &Path, contents: &[u8]) -> Result<()> {
    let next = path.with_extension("next");
    let write = || {
        let mut file = create_private().truncate(true).open(&next)?;
        file.write_all(contents)?;
        file.sync_data()?;
        fs::rename(&next, path)
    };
    write().map_err(Error::io("write", path))?;
    sync_parent(path)
}

/// Whether `path`, which need not exist yet, is `folder` or lies under it.
pub(crate) fn is_inside(path: &Path, folder: &Path) -> bool {
    let resolve = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        path.ancestors().find_map(|known| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?)))
    };
    resolve(path).zip(resolve(folder)).is_some_and(|(path, folder)| path.starts_with(folder))
}

pub(crate) fn remove_directories(paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    paths.into_iter().try_for_each(|path| {
        fs::remove_dir_all(&path).map_err(Error::io("remove", &path)).and_then(|()| sync_parent(&path))
    })
}
