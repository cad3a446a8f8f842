//! Which files may have changed. Events come at once but can be missing, so a timer compares the whole folder too.

use std::{
    collections::{HashMap, HashSet},
    io::ErrorKind::NotFound,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, Sender, bounded};
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use super::bookmark::{Stamp, identity};
use crate::{
    input::{is_passed_over, walk},
    types::{Error, Result},
};

const SCAN_PERIOD: Duration = Duration::from_secs(1);
/// The timer rests at least this many times as long as a scan took, so that a huge folder costs little.
const SCAN_REST: u32 = 20;

/// Collects the paths, within the folder, that are worth a look.
#[derive(Clone)]
struct Tray {
    paths: Arc<Mutex<HashSet<PathBuf>>>,
    bell: Sender<()>,
}

impl Tray {
    fn add(&self, paths: Vec<PathBuf>) {
        if !paths.is_empty() {
            self.paths.lock().extend(paths);
            self.bell.try_send(()).ok();
        }
    }
}

pub(super) struct Hints {
    tray: Tray,
    bell: Receiver<()>,
    scanner: Arc<Mutex<FolderScanner>>,
    faults: Arc<Mutex<Vec<String>>>,
    /// Dropping it ends the timer's thread.
    _running: Sender<()>,
}

impl Hints {
    pub fn start(folder: &Path) -> Result<Self> {
        let root = std::path::absolute(folder).map_err(Error::io("find", folder))?;
        let ((ring, bell), (nudge, nudged), (running, stopped)) = (bounded(1), bounded(1), bounded::<()>(0));
        let tray = Tray { paths: Arc::default(), bell: ring };
        let mut scanner = FolderScanner {
            root,
            tray: tray.clone(),
            nudge,
            watcher: None,
            watched: None,
            stamps: HashMap::new(),
            failures: HashSet::new(),
            faults: Arc::default(),
        };
        let faults = Arc::clone(&scanner.faults);
        scanner.scan();
        let scanner = Arc::new(Mutex::new(scanner));
        let shared = scanner.clone();
        let keep_scanning = move || {
            let mut period = SCAN_PERIOD;
            loop {
                crossbeam_channel::select! {
                    recv(stopped) -> _ => return,
                    recv(nudged) -> _ => {}
                    default(period) => {}
                }
                let start = Instant::now();
                shared.lock().scan();
                period = SCAN_PERIOD.max(start.elapsed() * SCAN_REST);
            }
        };
        thread::Builder::new().name("inbox-scan".into()).spawn(keep_scanning).map_err(Error::io("watch", folder))?;
        Ok(Self { tray, bell, scanner, faults, _running: running })
    }

    pub fn wait(&self, timeout: Duration) {
        self.bell.recv_timeout(timeout).ok();
    }

    pub fn take(&self) -> HashSet<PathBuf> {
        std::mem::take(&mut self.tray.paths.lock())
    }

    /// Whether the last scan could read the whole folder.
    pub fn saw_everything(&self) -> bool {
        self.scanner.try_lock().is_some_and(|scanner| scanner.watched.is_some() && scanner.failures.is_empty())
    }

    /// What the last scan could not read.
    pub fn faults(&self) -> Vec<String> {
        self.faults.lock().clone()
    }

    pub fn rescan(&self) {
        self.scanner.lock().scan();
    }
}

struct FolderScanner {
    root: PathBuf,
    tray: Tray,
    /// Asks for a scan ahead of the timer.
    nudge: Sender<()>,
    watcher: Option<RecommendedWatcher>,
    /// The identity of the folder under watch.
    watched: Option<u64>,
    stamps: HashMap<PathBuf, Stamp>,
    /// Why parts of the folder could not be read at the last scan.
    failures: HashSet<String>,
    /// The same for an operator, who must not wait for a scan.
    faults: Arc<Mutex<Vec<String>>>,
}

impl FolderScanner {
    fn scan(&mut self) {
        self.watch_root();
        let stamped = |path: PathBuf| Some((path.strip_prefix(&self.root).ok()?.to_owned(), Stamp::of(&path)?));
        let (mut stamps, mut failures) = (HashMap::new(), HashSet::new());
        for found in walk(&self.root) {
            match found {
                Ok(path) => stamps.extend(stamped(path)),
                // A loop of links hides nothing, and a file may have gone since it was listed.
                Err(error)
                    if error.loop_ancestor().is_some()
                        || error.path().is_some_and(|path| {
                            path.symlink_metadata().is_err_and(|cause| cause.kind() == NotFound)
                        }) => {}
                Err(error) => _ = failures.insert(error.to_string()),
            }
        }
        for failure in failures.difference(&self.failures) {
            log::error!("part of the inbox cannot be read, and is tried again at each scan: {failure}");
        }
        let gone = self.watched.is_none().then(|| format!("The inbox {:?} is gone; make the folder again", self.root));
        let unread = failures.iter().min().map(|failure| format!("Part of the inbox cannot be read: {failure}"));
        *self.faults.lock() = gone.into_iter().chain(unread).collect();
        self.failures = failures;
        let changed = stamps.iter().filter(|(path, stamp)| self.stamps.get(*path) != Some(stamp)).map(|(path, _)| path);
        let gone = self.stamps.keys().filter(|path| !stamps.contains_key(*path));
        self.tray.add(changed.chain(gone).cloned().collect());
        self.stamps = stamps;
    }

    /// Watches the root anew whenever another folder has taken its name.
    fn watch_root(&mut self) {
        let folder = self.root.metadata().ok().map(|facts| identity(&facts));
        if std::mem::replace(&mut self.watched, folder) == folder {
            return;
        }
        let (root, tray, nudge) = (self.root.clone(), self.tray.clone(), self.nudge.clone());
        let on_event = move |event: notify::Result<Event>| {
            let event = event.ok().filter(|event| !event.need_rescan());
            if event.is_none_or(|event| !note_files(&root, event, &tray)) {
                nudge.try_send(()).ok();
            }
        };
        // Opening and reading are left out, or the inbox's own reads would wake it.
        let watcher = RecommendedWatcher::new(on_event, Config::default().with_event_kinds(EventKindMask::CORE))
            .and_then(|mut watcher| watcher.watch(&self.root, RecursiveMode::Recursive).map(|()| watcher));
        self.watcher = watcher
            .inspect_err(|error| log::warn!("no events from {:?} ({error}); looking at it on a timer", self.root))
            .ok();
    }
}

/// Notes an event's files. False if it concerns a folder, whose files only a scan can find.
fn note_files(root: &Path, event: Event, tray: &Tray) -> bool {
    let within = |path: &PathBuf| Some(path.strip_prefix(root).ok()?.to_owned());
    let wanted = event.paths.iter().filter_map(within).filter(|path| !path.iter().any(is_passed_over));
    let (folders, files): (Vec<_>, Vec<_>) = wanted.partition(|path| root.join(path).is_dir());
    tray.add(files);
    folders.is_empty()
}
