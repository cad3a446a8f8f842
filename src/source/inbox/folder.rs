//! Which files to visit, and when.

use std::{
    collections::BTreeMap,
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
    input::{Reader, sort_by_name, unreadable},
    source::contract::{Sink, Source},
    types::{ClockReading, Result, Time},
};

/// What is kept in memory to read on in a file is dropped after this long without growth, and made again if need be.
const IDLE: Duration = Duration::from_secs(24 * 3600);

/// After a failure of the sink, the files in hand are tried again this much later.
const RETRY: Duration = Duration::from_secs(1);

const FILES_PER_SYNC: usize = 256;
/// Of the refused files, so many are named as faults.
const REFUSALS_NAMED: usize = 5;

pub(crate) struct Inbox {
    folder: PathBuf,
    reader: Reader,
    hints: Hints,
    /// Fetched at the first poll.
    bookmarks: Option<Bookmarks>,
    /// By path within the folder.
    files: HashMap<PathBuf, Followed>,
    /// The files that may hold something unread, with when to look and how many bytes.
    pending: HashMap<PathBuf, (Instant, u64)>,
    /// The files that stand refused, each with a sentence that says so.
    refused: BTreeMap<PathBuf, String>,
    swept: Instant,
    /// At the last poll.
    clock: ClockReading,
}

impl Inbox {
    /// Starts to watch `folder`, making it if need be.
    pub fn open(folder: &Path, reader: Reader) -> Result<Self> {
        fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder)).map_err(|error| unreadable(folder, error))?;
        let (hints, files, pending) = (Hints::start(folder)?, HashMap::new(), HashMap::new());
        Ok(Self {
            folder: folder.into(),
            reader,
            hints,
            bookmarks: None,
            files,
            pending,
            refused: BTreeMap::new(),
            swept: Instant::now(),
            clock: ClockReading::now(),
        })
    }

    fn visit_group(&mut self, group: &[PathBuf], sink: &mut dyn Sink) -> Result<()> {
        let syncs_later = group.len() > 1;
        let visited = group.iter().try_for_each(|path| self.visit(path.clone(), syncs_later, sink));
        if syncs_later { visited.and(sink.sync()) } else { visited }
    }

    fn visit(&mut self, within: PathBuf, syncs_later: bool, sink: &mut dyn Sink) -> Result<()> {
        let path = self.folder.join(&within);
        self.refused.remove(&within);
        let (Some(stamp), Some(bookmarks)) = (Stamp::of(&path), &mut self.bookmarks) else {
            self.files.remove(&within);
            self.pending.remove(&within);
            return Ok(());
        };
        let (reader, key) = (&self.reader.at(Time::now()), bookmark::key(&within));
        let visit = Visit {
            within: &within,
            path: &path,
            key,
            stamp,
            reader,
            quiet: reader.settings.quiet_period(),
            sink,
            syncs_later,
            bookmarks,
        };
        let file = self.files.entry(within.clone()).or_default();
        let again = file.visit(visit)?;
        if let Some((bytes, reason)) = file.refusal() {
            self.refused.insert(within.clone(), format!("In the inbox, {within:?} ({bytes} bytes): {reason}"));
        }
        match again {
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

    fn unread_bytes(&self) -> u64 {
        self.pending.values().map(|&(_, bytes)| bytes).sum()
    }

    fn ends_in_open_row(&self, within: &Path) -> bool {
        let known = self.bookmarks.as_ref().zip(Stamp::of(&self.folder.join(within)));
        known
            .and_then(|(known, stamp)| known.candidates(bookmark::key(within), stamp).next())
            .is_some_and(|bookmark| bookmark.doubts.ends_in_open_row)
    }
}

impl Source for Inbox {
    fn name(&self) -> &'static str {
        "inbox"
    }

    fn wait(&mut self, timeout: Duration) {
        let next = self.pending.values().map(|&(due, _)| due).min();
        self.hints.wait(next.map_or(timeout, |due| due.saturating_duration_since(Instant::now()).min(timeout)));
        self.take_hints();
    }

    fn faults(&self) -> Vec<String> {
        let more = self.refused.len().saturating_sub(REFUSALS_NAMED);
        let more = (more > 0).then(|| format!("Of the inbox's other files, {more} cannot be read either"));
        self.hints.faults().into_iter().chain(self.refused.values().take(REFUSALS_NAMED).cloned()).chain(more).collect()
    }

    fn finish(&mut self) {
        self.hints.rescan();
    }

    /// Files go in order of name.
    fn poll(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.bookmarks.get_or_insert_with(|| Bookmarks::new(sink.positions()));
        let earlier = std::mem::replace(&mut self.reader, sink.reader());
        let clock = std::mem::replace(&mut self.clock, ClockReading::now());
        if (&earlier.settings, &earlier.levels) != (&self.reader.settings, &self.reader.levels)
            || self.clock.step_since(clock).is_some()
        {
            // What was refused may now be read, and no file is read on as it was begun.
            self.pending.extend(self.files.drain().map(|(within, _)| (within, (Instant::now(), 0))));
        }
        self.take_hints();
        let now = Instant::now();
        let mut due: Vec<PathBuf> =
            self.pending.iter().filter(|(_, (due, _))| *due <= now).map(|(path, _)| path.clone()).collect();
        sort_by_name(&mut due);
        // A row that turns out to be unfinished is taken back first, or a copy of its file would seem to differ there.
        due.sort_by_cached_key(|within| !self.ends_in_open_row(within));
        for group in due.chunks(FILES_PER_SYNC) {
            sink.set_backlog(self.unread_bytes());
            self.visit_group(group, sink).inspect_err(|_| {
                self.pending.values_mut().for_each(|(due, _)| *due = Instant::now() + RETRY);
            })?;
        }
        sink.set_backlog(self.unread_bytes());
        if let Some(bookmarks) = self.bookmarks.as_mut().filter(|_| !due.is_empty() && self.hints.saw_everything()) {
            let gone = bookmarks.forget_gone(
                self.files.len(),
                self.files.keys().chain(self.pending.keys()).map(|within| bookmark::key(within)),
            );
            if !gone.is_empty() {
                sink.forget(&gone)?;
            }
        }
        if self.swept.elapsed() > IDLE {
            self.files.values_mut().for_each(|file| file.rest_if_idle(IDLE));
            self.swept = now;
        }
        Ok(())
    }
}
