//! Which files to visit, and when.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use hashbrown::HashMap;

use super::{
    bookmark::{self, Bookmarks, Stamp},
    follow::Followed,
    hints::Hints,
    visit::Visit,
};
use crate::{
    engine::Engine,
    input::{Reader, sort_by_name, unreadable},
    source::delivery::Delivery,
    types::{Result, Time},
};

/// What is kept in memory to read on in a file is dropped after this long without growth, and made again if need be.
const IDLE: Duration = Duration::from_secs(24 * 3600);

/// After a failure of the engine, the files in hand are tried again this much later.
const RETRY: Duration = Duration::from_secs(1);

const FILES_PER_SYNC: usize = 256;

pub(crate) struct Inbox {
    folder: PathBuf,
    reader: Reader,
    quiet: Duration,
    hints: Hints,
    /// Fetched from the engine at the first poll.
    bookmarks: Option<Bookmarks>,
    /// By path within the folder.
    files: HashMap<PathBuf, Followed>,
    /// The files that may hold something unread, with when to look and how many bytes.
    pending: HashMap<PathBuf, (Instant, u64)>,
    swept: Instant,
    on_backlog: Box<dyn Fn(u64) + Send>,
}

impl Inbox {
    /// Starts to watch `folder`, making it if need be. `on_backlog` is told the bytes in it that are not yet read.
    pub fn open(folder: &Path, reader: Reader, on_backlog: impl Fn(u64) + Send + 'static) -> Result<Self> {
        let quiet = reader.settings.quiet_period();
        fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder)).map_err(|error| unreadable(folder, error))?;
        let (hints, files, pending) = (Hints::start(folder)?, HashMap::new(), HashMap::new());
        Ok(Self {
            folder: folder.into(),
            reader,
            quiet,
            hints,
            bookmarks: None,
            files,
            pending,
            swept: Instant::now(),
            on_backlog: Box::new(on_backlog),
        })
    }

    /// Returns when some file may be ready, or after `timeout`.
    pub fn wait(&mut self, timeout: Duration) {
        let next = self.pending.values().map(|&(due, _)| due).min();
        self.hints.wait(next.map_or(timeout, |due| due.saturating_duration_since(Instant::now()).min(timeout)));
        self.take_hints();
    }

    /// Looks at every file now, so that the next poll misses nothing written before this call.
    pub fn rescan(&mut self) {
        self.hints.rescan();
    }

    /// Applies whatever is newly complete, file by file in order of name.
    pub fn poll(&mut self, engine: &Engine, report: &mut dyn FnMut(Delivery) -> Result<()>) -> Result<()> {
        self.bookmarks.get_or_insert_with(|| Bookmarks::new(engine.bookmarks()));
        self.take_hints();
        let now = Instant::now();
        let mut due: Vec<PathBuf> =
            self.pending.iter().filter(|(_, (due, _))| *due <= now).map(|(path, _)| path.clone()).collect();
        sort_by_name(&mut due, |path| path);
        for group in due.chunks(FILES_PER_SYNC) {
            self.tell_backlog();
            self.visit_group(group, engine, report).inspect_err(|_| {
                self.pending.values_mut().for_each(|(due, _)| *due = Instant::now() + RETRY);
            })?;
        }
        self.tell_backlog();
        if self.swept.elapsed() > IDLE {
            self.files.values_mut().for_each(|file| file.rest_if_idle(IDLE));
            self.swept = now;
        }
        Ok(())
    }

    fn tell_backlog(&self) {
        (self.on_backlog)(self.pending.values().map(|&(_, bytes)| bytes).sum());
    }

    fn visit_group(
        &mut self,
        group: &[PathBuf],
        engine: &Engine,
        report: &mut dyn FnMut(Delivery) -> Result<()>,
    ) -> Result<()> {
        let seals_later = group.len() > 1;
        let visited = group.iter().try_for_each(|path| self.visit(path.clone(), engine, seals_later, report));
        if seals_later { visited.and(engine.seal()) } else { visited }
    }

    fn visit(
        &mut self,
        within: PathBuf,
        engine: &Engine,
        seals_later: bool,
        report: &mut dyn FnMut(Delivery) -> Result<()>,
    ) -> Result<()> {
        let path = self.folder.join(&within);
        let (Some(stamp), Some(bookmarks)) = (Stamp::of(&path), &mut self.bookmarks) else {
            self.files.remove(&within);
            self.pending.remove(&within);
            return Ok(());
        };
        let (reader, key) = (&self.reader.at(Time::now()), bookmark::key(&within));
        let visit =
            Visit { path: &path, key, stamp, reader, quiet: self.quiet, engine, seals_later, bookmarks, report };
        match self.files.entry(within.clone()).or_default().visit(visit)? {
            Some(again) => self.pending.insert(within, (again, bookmarks.unread(key, stamp))),
            None => self.pending.remove(&within),
        };
        Ok(())
    }

    fn take_hints(&mut self) {
        let now = Instant::now();
        for within in self.hints.take() {
            let unread =
                |stamp: Stamp| self.bookmarks.as_ref().map_or(0, |known| known.unread(bookmark::key(&within), stamp));
            let bytes = Stamp::of(&self.folder.join(&within)).map_or(0, unread);
            self.pending.insert(within, (now, bytes));
        }
    }
}
