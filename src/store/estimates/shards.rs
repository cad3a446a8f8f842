//! The sled trees of one table.
//!
//! sled opens by reading all that it has written since it was last opened, so a tree is opened again whenever that
//! has grown long. Many students are dealt over several trees, so that this is always brief.

use std::{ops::RangeInclusive, path::PathBuf, sync::atomic::Ordering::Relaxed, time::Duration};

use parking_lot::RwLock;

use super::sled_tree::Sled;
use crate::types::{Result, StudentId, in_parallel};

const SHARDS: usize = 16;
/// So many consecutive students share a tree.
const SPAN: usize = 1 << 15;
const LONGEST_LOG_BYTES: u64 = 64 << 20;
/// sled's own cache. Students are cached above it, and its accounting runs well under its real use.
const FIRST_CACHE_BYTES: u64 = 16 << 20;
const FURTHER_CACHE_BYTES: u64 = 4 << 20;

pub(super) struct Shards {
    pub path: PathBuf,
    /// The first also holds whatever is no student's, and its directory holds the others'.
    trees: Vec<RwLock<Sled>>,
}

impl Shards {
    pub fn at(path: PathBuf) -> Self {
        let further = (1..SHARDS).map(|shard| Sled::at(path.join(format!("shard-{shard}")), FURTHER_CACHE_BYTES));
        let trees = [Sled::at(path.clone(), FIRST_CACHE_BYTES)].into_iter().chain(further).map(RwLock::new).collect();
        Self { path, trees }
    }

    pub fn open(path: PathBuf) -> Result<Self> {
        let shards = Self::at(path);
        in_parallel(&shards.existing().collect::<Vec<_>>(), |tree| tree.read().read(|_| Ok(())))?;
        Ok(shards)
    }

    pub fn of(&self, student: StudentId) -> &RwLock<Sled> {
        &self.trees[student.0 as usize / SPAN % SHARDS]
    }

    /// The trees that may hold these students.
    pub fn holding(&self, students: RangeInclusive<StudentId>) -> Vec<&RwLock<Sled>> {
        if students.start() == students.end() { vec![self.of(*students.start())] } else { self.existing().collect() }
    }

    fn existing(&self) -> impl Iterator<Item = &RwLock<Sled>> {
        self.trees.iter().filter(|tree| tree.read().path.exists())
    }

    fn opened(&self) -> impl Iterator<Item = &RwLock<Sled>> {
        self.trees.iter().filter(|tree| tree.read().idle_time().is_some())
    }

    /// Readers of the student's tree wait while it is opened again, but not for its writes to reach the disk.
    pub fn shorten_log(&self, student: StudentId) -> Result<()> {
        let is_long = |tree: &Sled| tree.log_bytes.load(Relaxed) > LONGEST_LOG_BYTES;
        if !is_long(&self.of(student).read()) {
            return Ok(());
        }
        self.of(student).read().sync()?;
        let mut tree = self.of(student).write();
        if is_long(&tree) { tree.close().and_then(|()| tree.read(|_| Ok(()))) } else { Ok(()) }
    }

    pub fn flush(&self) -> Result<()> {
        self.opened().try_for_each(|tree| tree.read().flush())
    }

    /// Flushes, and no later write can then outlast an earlier one. One tree keeps its writes in order by itself.
    pub fn order_writes(&self) -> Result<()> {
        let write: fn(&Sled) -> Result<()> = if self.existing().nth(1).is_none() { Sled::flush } else { Sled::sync };
        self.opened().try_for_each(|tree| write(&tree.read()))
    }

    /// Their next use opens them again.
    pub fn close_idle(&self, time: Duration) -> Result<()> {
        let mut idle = self.trees.iter().filter_map(RwLock::try_write).filter(|tree| tree.idle_time() > Some(time));
        idle.try_for_each(|mut tree| tree.close())
    }
}
