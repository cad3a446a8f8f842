//! Students, pages and checkpoints in sled.
//!
//! A student's record is keyed by generation. Records of the open generation count once its checkpoint's head is
//! written, and a head that survives implies everything written before it.

use std::{
    collections::BTreeMap,
    fs,
    ops::{ControlFlow, RangeInclusive},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{
            AtomicBool, AtomicI64, AtomicU64, AtomicUsize,
            Ordering::{Relaxed, SeqCst},
        },
    },
    time::Duration,
};

use hashbrown::HashMap;
use parking_lot::{Mutex, RwLock};
use rkyv::util::AlignedVec;

use super::{
    archive::{compress, decode, decompress, encode},
    key_values::{CHANGES, FACTS, HISTORY, Key, KeyValues, MANIFEST, STUDENT, key, key_parts, numbered_directories},
    shards::Shards,
    sled_tree::free_retired_buffers,
    spill::{Record, Records, Spill},
};
use crate::{
    store::{
        directory::make_private,
        journal::{JournalFile, Position},
    },
    types::{Error, Id, Result, StudentId, grown},
};

/// Raised whenever the model or the layout of a record changes. Estimates of another version are made again from the
/// journal, whose own version need not move.
pub(crate) const ESTIMATES_VERSION: u32 = 7;

const HEAD: Key = [0; 9];

/// Compact once the files are this many times their contents, plus the slack.
const BLOAT_FACTOR: u64 = 5;
const BLOAT_SLACK_BYTES: u64 = 16 << 20;
/// Gentle writing goes to the disk after this much.
const GENTLE_BYTES: u64 = 256 << 10;

/// Everything but the students, as of one place in the journal.
pub(crate) struct Checkpoint {
    pub generation: u32,
    pub position: Position,
    pub manifest: Vec<u8>,
    /// The checksum of each student's record, or 0 for none. sled can lose a leaf and serve an older one in silence.
    pub checksums: Vec<u32>,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct Head {
    version: u32,
    generation: u32,
    position: Position,
    manifest_pages: u32,
    abandoned: Vec<u32>,
    content_bytes: i64,
}

/// While this lives, nothing that the last checkpoint needs is removed.
pub(crate) struct Retention(pub Arc<Estimates>);

impl Drop for Retention {
    fn drop(&mut self) {
        self.0.retentions.fetch_sub(1, SeqCst);
    }
}

/// Any thread may read. One thread commits, and no two write the same student at once.
pub(crate) struct Estimates {
    table: RwLock<KeyValues>,
    /// By generation.
    spills: RwLock<BTreeMap<u32, Arc<Spill>>>,
    /// Full pages on their way to the table.
    pending_pages: Mutex<HashMap<Key, Arc<[u8]>>>,
    /// Generations that were open when a process ended, whose records never count.
    abandoned: Vec<u32>,
    /// Those of the records last written.
    checksums: RwLock<Vec<u32>>,
    content_bytes: AtomicI64,
    written_bytes: AtomicU64,
    is_gentle: AtomicBool,
    retentions: AtomicUsize,
    /// Held while the directory in use may change.
    compacting: Mutex<()>,
}

impl Estimates {
    /// Empty estimates in a new directory under `parent`, or in memory.
    pub fn create(parent: Option<&Path>) -> Result<Self> {
        Ok(Self::over(KeyValues::create(parent)?, Vec::new(), 0))
    }

    fn over(table: KeyValues, abandoned: Vec<u32>, content_bytes: i64) -> Self {
        let (table, content_bytes) = (RwLock::new(table), content_bytes.into());
        Self {
            table,
            spills: RwLock::default(),
            pending_pages: Mutex::default(),
            abandoned,
            checksums: RwLock::default(),
            content_bytes,
            written_bytes: 0.into(),
            is_gentle: true.into(),
            retentions: 0.into(),
            compacting: Mutex::default(),
        }
    }

    /// The newest estimates under `parent` that belong to `journal`, or to any journal. The checkpoint bears the number
    /// of the generation that was left open, which [`Self::abandon_open_generation`] then closes empty.
    pub fn open(parent: &Path, journal: Option<&JournalFile>) -> Result<(Self, Checkpoint)> {
        let mut newest_failure = None;
        for (_, path) in numbered_directories(parent) {
            match Self::open_one(&path, journal) {
                // Whatever keeps them from opening, new ones will serve.
                Err(error @ Error::Io { .. }) => newest_failure.get_or_insert(Error::Damaged(error.to_string())),
                Err(error) => newest_failure.get_or_insert(error),
                opened => return opened,
            };
        }
        Err(newest_failure.unwrap_or_else(|| Error::Damaged("there are none".into())))
    }

    fn open_one(path: &Path, journal: Option<&JournalFile>) -> Result<(Self, Checkpoint)> {
        let table = KeyValues::open(path)?;
        let mut head = read_head(&table).map_err(|_| Error::Damaged("they hold no checkpoint".into()))?;
        // A checkpoint is written only once its part of the journal is durable, so it is proof of what that held.
        journal.map_or(Ok(()), |journal| journal.check_holds(head.position))?;
        if head.version != ESTIMATES_VERSION {
            return Err(Error::Damaged(format!("they are of version {}", head.version)));
        }
        let checkpoint = read_checkpoint(&table, &head)?;
        head.abandoned.push(checkpoint.generation);
        Ok((
            Self {
                checksums: checkpoint.checksums.clone().into(),
                ..Self::over(table, head.abandoned, head.content_bytes)
            },
            checkpoint,
        ))
    }

    /// Records that the generation left open by the last process is dead. It comes before any other write.
    pub fn abandon_open_generation(&self) -> Result<()> {
        let table = self.table.read();
        if self.abandoned.is_empty() {
            return Ok(());
        }
        self.write_checkpoint(&table, &read_checkpoint(&table, &read_head(&table)?)?)
    }

    /// Every directory under `parent` but the one of `kept`.
    pub fn others(parent: &Path, kept: Option<&Self>) -> Vec<PathBuf> {
        let _settled = kept.map(|kept| kept.compacting.lock());
        let kept = kept.and_then(Self::path);
        numbered_directories(parent)
            .into_iter()
            .map(|(_, path)| path)
            .filter(|path| Some(path) != kept.as_ref())
            .collect()
    }

    pub fn path(&self) -> Option<PathBuf> {
        self.table.read().path().map(Path::to_owned)
    }

    /// What `read` makes of a student's latest record, which must exist.
    pub fn read_student<T>(&self, student: StudentId, read: impl Fn(&[u8]) -> Result<T>) -> Result<T> {
        Ok(self.read_students(&[student], vec![None], read)?.remove(0))
    }

    /// The same for each of these students who has nothing in `found` yet.
    pub fn read_students<T>(
        &self,
        students: &[StudentId],
        mut found: Vec<Option<T>>,
        read: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<Vec<T>> {
        let newest_first: Vec<_> = self.spills.read().values().rev().cloned().collect();
        for spill in newest_first {
            let lacking: Vec<_> =
                students.iter().copied().enumerate().filter(|&(place, _)| found[place].is_none()).collect();
            spill.read(lacking.into_iter(), |place, record| {
                found[place] = Some(match record {
                    Record::Archive(archive) => read(archive)?,
                    Record::Compressed(stored) => read(&decompress(stored)?)?,
                });
                Ok(())
            })?;
        }
        let or_stored = |(value, &student): (Option<T>, _)| value.map_or_else(|| read(&self.stored(student)?), Ok);
        found.into_iter().zip(students).map(or_stored).collect()
    }

    fn stored(&self, student: StudentId) -> Result<AlignedVec> {
        let expected = self.checksums.read().get(student.index()).copied();
        let newest = self.table.read().scan(student_keys(student, u32::MAX), |key, bytes| {
            if self.abandoned.contains(&generation_of(key)) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break((expected == Some(record_checksum(bytes))).then(|| decompress(bytes)))
            }
        })?;
        newest.flatten().unwrap_or_else(|| Err(outdated()))
    }

    pub fn checksums(&self) -> Vec<u32> {
        self.checksums.read().clone()
    }

    fn note_checksum(&self, student: StudentId, record: &[u8]) {
        *grown(&mut self.checksums.write(), student, &0) = record_checksum(record);
    }

    /// Makes the keys of those who have no record yet. sled then splits its leaves while they are empty, and the records
    /// reach the disk once instead of four times.
    fn reserve(&self, students: &[StudentId], generation: u32) -> Result<()> {
        let is_new = |student: &&StudentId| self.checksums.read().get(student.index()).is_none_or(|&sum| sum == 0);
        let table = self.table.read();
        students
            .iter()
            .filter(is_new)
            .try_for_each(|student| self.insert(&table, key(STUDENT, student.0, !generation), &[]))
    }

    /// Writes students to sled in this order: from the generation's spill, or else as `archive` gives them.
    pub fn write_students(
        &self,
        students: &[StudentId],
        generation: u32,
        mut archive: impl FnMut(StudentId, AlignedVec) -> AlignedVec,
    ) -> Result<()> {
        self.reserve(students, generation)?;
        let (mut spilled, mut record) = (vec![None; students.len()], AlignedVec::new());
        if let Some(spill) = self.spill_of(generation) {
            spill.read(students.iter().copied().enumerate(), |place, record| {
                spilled[place] = Some(match record {
                    Record::Archive(archive) => compress(archive),
                    Record::Compressed(stored) => stored.to_vec(),
                });
                Ok(())
            })?;
        }
        for (&student, spilled) in students.iter().zip(spilled) {
            let stored = spilled.unwrap_or_else(|| {
                record = archive(student, std::mem::take(&mut record));
                compress(&record)
            });
            self.note_checksum(student, &stored);
            self.insert(&self.table.read(), key(STUDENT, student.0, !generation), &stored)?;
        }
        Ok(())
    }

    pub fn can_spill(&self) -> bool {
        self.path().is_some()
    }

    /// Keeps records for reading until their generation is committed.
    pub fn spill(&self, generation: u32, records: &Records) -> Result<()> {
        let spill = Arc::clone(self.spills.write().entry(generation).or_default());
        // A compaction replaces the table's own directory.
        spill.write(records, self.path().as_deref().and_then(Path::parent).expect("the estimates are on disk"))
    }

    fn spill_of(&self, generation: u32) -> Option<Arc<Spill>> {
        self.spills.read().get(&generation).cloned()
    }

    /// Drops the spilled records of students for whom later ones are on their way to sled.
    pub fn unspill(&self, generation: u32, students: impl Iterator<Item = StudentId>) {
        if let Some(spill) = self.spill_of(generation) {
            spill.remove(students);
        }
    }

    pub fn spilled_students(&self, generation: u32) -> Vec<StudentId> {
        self.spill_of(generation).map(|spill| spill.students()).unwrap_or_default()
    }

    pub fn spilled_bytes(&self) -> u64 {
        self.spills.read().values().map(|spill| spill.live_bytes()).sum()
    }

    /// What sled holds, dead bytes aside.
    pub fn content_bytes(&self) -> u64 {
        self.content_bytes.load(Relaxed).max(0) as u64
    }

    /// Removes a student's records from before `generation`, in which they were written and checkpointed.
    pub fn remove_older(&self, student: StudentId, generation: u32) -> Result<()> {
        self.remove(&self.table.read(), student_keys(student, generation - 1))
    }

    /// Takes a full page, readable at once and stored by [`Self::write_pending_pages`].
    pub fn add_page(&self, owner: PageKey, page: u32, bytes: &[u8]) {
        self.pending_pages.lock().insert(page_key(owner, page), bytes.into());
    }

    pub fn has_pending_pages(&self) -> bool {
        !self.pending_pages.lock().is_empty()
    }

    pub fn write_pending_pages(&self) -> Result<()> {
        let mut pages: Vec<_> =
            self.pending_pages.lock().iter().map(|(&key, bytes)| (key, Arc::clone(bytes))).collect();
        pages.sort_unstable_by_key(|&(key, _)| key);
        for (key, bytes) in pages {
            self.insert(&self.table.read(), key, &bytes)?;
            self.pending_pages.lock().remove(&key);
        }
        Ok(())
    }

    pub fn read_page(&self, owner: PageKey, page: u32, into: &mut Vec<u8>) -> Result<()> {
        let key = page_key(owner, page);
        if let Some(bytes) = self.pending_pages.lock().get(&key) {
            into.extend_from_slice(bytes);
            return Ok(());
        }
        self.table.read().read(key, into)
    }

    /// Makes a generation count. Its students have been written, and the journal is durable up to its position.
    pub fn commit(&self, checkpoint: &Checkpoint) -> Result<()> {
        self.write_pending_pages()?;
        let _spill = self.spills.write().remove(&checkpoint.generation);
        self.write_checkpoint(&self.table.read(), checkpoint)?;
        self.table.read().path().into_iter().for_each(make_private);
        Ok(())
    }

    pub fn flush(&self) -> Result<()> {
        self.table.read().in_sled(Shards::flush)
    }

    fn write_checkpoint(&self, table: &KeyValues, checkpoint: &Checkpoint) -> Result<()> {
        let &Checkpoint { generation, position, .. } = checkpoint;
        let manifest = encode(&(checkpoint.manifest.clone(), checkpoint.checksums.clone()), AlignedVec::new());
        let pages = manifest.chunks(PAGE_BYTES);
        let manifest_pages = pages.len() as u32;
        pages.zip(0..).try_for_each(|(bytes, page)| self.insert(table, key(MANIFEST, generation, page), bytes))?;
        let (abandoned, content_bytes) = (self.abandoned.clone(), self.content_bytes.load(Relaxed));
        let head = Head { version: ESTIMATES_VERSION, generation, position, manifest_pages, abandoned, content_bytes };
        table.in_sled(Shards::order_writes)?;
        self.insert(table, HEAD, &encode(&head, AlignedVec::new()))?;
        self.remove(table, key(MANIFEST, 0, 0)..=key(MANIFEST, generation - 1, u32::MAX))?;
        table.in_sled(Shards::order_writes)
    }

    /// Whether to write in small steps, which is slower but never leaves the journal's syncs behind a pile of our bytes.
    /// It does so at first.
    pub fn write_gently(&self, gently: bool) {
        self.is_gentle.store(gently, Relaxed);
    }

    pub fn retain(self: &Arc<Self>) -> Retention {
        self.retentions.fetch_add(1, SeqCst);
        Retention(Arc::clone(self))
    }

    pub fn is_retained(&self) -> bool {
        self.retentions.load(SeqCst) > 0
    }

    /// Copies the kept students, as of a checkpoint, with their histories.
    pub fn copy_students(&self, into: &Self, checkpoint: &Checkpoint, keep: impl Fn(StudentId) -> bool) -> Result<()> {
        let mut copied = None;
        self.copy(into, key(HISTORY, 0, 0)..=key(HISTORY, u32::MAX, u32::MAX), |key, _| {
            keep(StudentId(key_parts(key).1))
        })?;
        self.copy(into, key(STUDENT, 0, 0)..=key(STUDENT, u32::MAX, u32::MAX), |key, record| {
            let (student, written_in) = (StudentId(key_parts(key).1), generation_of(key));
            let counts = written_in <= checkpoint.generation && !self.abandoned.contains(&written_in);
            (counts && keep(student) && copied.replace(student) != Some(student))
                .then(|| into.note_checksum(student, record))
                .is_some()
        })?;
        let (copied, expected) = (into.checksums.read(), &checkpoint.checksums);
        let is_same = |student: StudentId| copied.get(student.index()).copied().unwrap_or(0) == expected[student];
        StudentId::all(expected.len()).filter(|&student| keep(student)).all(is_same).then_some(()).ok_or_else(outdated)
    }

    /// Copies all that `checkpoint` needs, and commits it there.
    pub fn copy_all(&self, into: &Self, checkpoint: &Checkpoint) -> Result<()> {
        self.copy(into, key(CHANGES, 0, 0)..=key(FACTS, u32::MAX, u32::MAX), |_, _| true)?;
        self.copy_students(into, checkpoint, |_| true)?;
        into.commit(checkpoint)
    }

    fn copy(&self, into: &Self, keys: RangeInclusive<Key>, mut wanted: impl FnMut(&Key, &[u8]) -> bool) -> Result<()> {
        let target = into.table.read();
        let failure = self.table.read().scan(keys, |key, bytes| {
            match wanted(key, bytes).then(|| into.insert(&target, *key, bytes)) {
                Some(Err(error)) => ControlFlow::Break(error),
                _ => ControlFlow::Continue(()),
            }
        })?;
        failure.map_or(Ok(()), Err)
    }

    /// Moves to a fresh directory if dead bytes have piled up, since sled's files never shrink.
    /// `checkpoint` is the last thing written, and nothing is retained.
    pub fn compact_if_bloated(&self, checkpoint: &Checkpoint) -> Result<()> {
        let Some(old_path) = self.path() else { return Ok(()) };
        if self.bytes_on_disk() <= BLOAT_FACTOR * self.content_bytes() + BLOAT_SLACK_BYTES {
            return Ok(());
        }
        let _compacting = self.compacting.lock();
        let fresh = Self::create(old_path.parent())?;
        self.copy_all(&fresh, checkpoint)?;

        self.content_bytes.store(fresh.content_bytes.into_inner(), Relaxed);
        let old = std::mem::replace(&mut *self.table.write(), fresh.table.into_inner());
        drop(old);
        fs::remove_dir_all(&old_path).map_err(Error::io("remove", &old_path))
    }

    /// An open sled holds several megabytes however little is in it, and a small one opens again in a moment.
    pub fn close_if_small_and_idle(&self) -> Result<()> {
        const SMALL_BYTES: u64 = 4 << 20;
        const IDLE: Duration = Duration::from_secs(3);
        free_retired_buffers();
        if self.content_bytes() < SMALL_BYTES {
            self.table.read().in_sled(|shards| shards.close_idle(IDLE))
        } else {
            Ok(())
        }
    }

    pub fn bytes_on_disk(&self) -> u64 {
        self.table.read().bytes_on_disk()
    }

    fn insert(&self, table: &KeyValues, key: Key, value: &[u8]) -> Result<()> {
        let before = self.written_bytes.fetch_add(value.len() as u64, Relaxed);
        if self.is_gentle.load(Relaxed) && before % GENTLE_BYTES + value.len() as u64 >= GENTLE_BYTES {
            table.in_sled(Shards::flush)?;
        }
        self.content_bytes.fetch_add(table.insert(key, value)?, Relaxed);
        // A copy holds a tree for long, and readers would queue behind the wait for it.
        if self.is_retained() { Ok(()) } else { table.shorten_log(key) }
    }

    fn remove(&self, table: &KeyValues, keys: RangeInclusive<Key>) -> Result<()> {
        let mut found = Vec::new();
        table.scan(keys, |key, _| {
            found.push(*key);
            ControlFlow::<()>::Continue(())
        })?;
        for key in found {
            self.content_bytes.fetch_add(table.remove(key)?, Relaxed);
        }
        Ok(())
    }
}

fn read_head(table: &KeyValues) -> Result<Head> {
    let mut bytes = Vec::new();
    table.read(HEAD, &mut bytes)?;
    decode(&bytes)
}

/// The head's checkpoint, under the number of the generation after it.
fn read_checkpoint(table: &KeyValues, head: &Head) -> Result<Checkpoint> {
    let mut bytes = Vec::new();
    (0..head.manifest_pages).try_for_each(|page| table.read(key(MANIFEST, head.generation, page), &mut bytes))?;
    let (manifest, checksums) = decode(&bytes)?;
    Ok(Checkpoint { generation: head.generation + 1, position: head.position, manifest, checksums })
}

fn record_checksum(record: &[u8]) -> u32 {
    crc32fast::hash(record) | 1
}

fn outdated() -> Error {
    Error::Damaged("a student's latest record is missing".into())
}

/// Generations are stored inverted, so a student's newest record comes first.
fn student_keys(student: StudentId, newest: u32) -> RangeInclusive<Key> {
    key(STUDENT, student.0, !newest)..=key(STUDENT, student.0, u32::MAX)
}

fn generation_of(student_key: &Key) -> u32 {
    !key_parts(student_key).2
}

fn page_key(owner: PageKey, page: u32) -> Key {
    match owner {
        PageKey::History(student) => key(HISTORY, student.0, page),
        PageKey::Facts => key(FACTS, 0, page),
        PageKey::Changes => key(CHANGES, 0, page),
    }
}

/// Small enough that a full sled leaf stays out of its blob files, which sled never syncs.
pub(super) const PAGE_BYTES: usize = 4096;

/// Whose pages these are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PageKey {
    /// One student's past responses.
    History(StudentId),
    /// The journal's names, tables and other lasting facts.
    Facts,
    /// The change feed.
    Changes,
}
