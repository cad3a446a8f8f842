//! The changed students of one generation who do not fit in memory, until its checkpoint puts them in sled.
//!
//! sled reads and writes a whole leaf to change one record, so it is far faster given many at once, in order. Here
//! records are only ever appended, many with one write, to a few nameless files that need not outlive the process.

use std::{
    collections::BTreeMap,
    fs::File,
    os::unix::fs::FileExt,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::RwLock;
use rkyv::util::AlignedVec;

use super::archive::compress;
use crate::types::{Error, Id, Result, StudentId, grown};

const ALIGNMENT: usize = 16;
/// A segment is full at this share of the live bytes, or at the least size, so that few files are ever open.
const SEGMENTS: u64 = 8;
const LEAST_SEGMENT_BYTES: u64 = 2 << 20;
/// Reading over a gap of this size is quicker than another call.
const LONGEST_GAP: u64 = 4096;
const LONGEST_READ: u64 = 128 << 10;
const MOVED_AT_ONCE: usize = 512;
/// While there are live writes, a segment is synced after so much.
const SYNCED_BYTES: u64 = 1 << 20;
/// The most room that is kept between two lots of records.
const KEPT_BYTES: usize = 8 << 20;

/// All of a process's states share the disk, so one that takes live responses speaks for all.
static HAS_LIVE_WRITES: AtomicBool = AtomicBool::new(false);

/// From now on spills are synced as they go. Left to itself, the system writes gigabytes of them at once, and a
/// journal's syncs wait behind those.
pub(crate) fn note_live_writes() {
    HAS_LIVE_WRITES.store(true, Relaxed);
}

/// A student's record.
#[derive(Clone, Copy)]
pub(super) enum Record<'a> {
    Archive(&'a [u8]),
    /// As sled holds it.
    Compressed(&'a [u8]),
}

/// Students' records one after another, as they will stand in a segment.
#[derive(Default)]
pub(crate) struct Records {
    bytes: Vec<u8>,
    /// Their offsets count from the first of these bytes.
    extents: Vec<(StudentId, Extent)>,
}

impl Records {
    /// One that will not change again is compressed now, which leaves its checkpoint less to do.
    pub fn add(&mut self, student: StudentId, archive: &[u8], is_final: bool) {
        if is_final {
            self.push(student, Record::Compressed(&compress(archive)));
        } else {
            self.push(student, Record::Archive(archive));
        }
    }

    fn push(&mut self, student: StudentId, record: Record) {
        let (Record::Archive(bytes) | Record::Compressed(bytes)) = record;
        let extent = Extent {
            offset: self.bytes.len() as u64,
            segment: 0,
            length: bytes.len() as u32,
            checksum: crc32fast::hash(bytes),
            is_compressed: matches!(record, Record::Compressed(_)),
        };
        self.extents.push((student, extent));
        self.bytes.extend_from_slice(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(ALIGNMENT), 0);
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.bytes.shrink_to(KEPT_BYTES);
        self.extents.clear();
    }
}

/// Where a record is. A length of 0 is none.
#[derive(Clone, Copy, Default)]
struct Extent {
    offset: u64,
    segment: u32,
    length: u32,
    checksum: u32,
    is_compressed: bool,
}

impl Extent {
    fn end(self) -> u64 {
        self.offset + u64::from(self.length)
    }
}

struct Segment {
    file: Arc<File>,
    bytes: u64,
    live_bytes: u64,
}

#[derive(Default)]
struct Index {
    extents: Vec<Extent>,
    /// The last is being added to.
    segments: BTreeMap<u32, Segment>,
    /// That of a dead segment. Writing over its pages is quicker than getting new ones.
    spare: Option<File>,
}

impl Index {
    fn live_bytes(&self) -> u64 {
        self.segments.values().map(|segment| segment.live_bytes).sum()
    }

    fn segment_bytes(&self) -> u64 {
        LEAST_SEGMENT_BYTES.max(self.live_bytes() / SEGMENTS)
    }

    fn set(&mut self, student: StudentId, extent: Extent) {
        let old = std::mem::replace(grown(&mut self.extents, student, &Extent::default()), extent);
        self.segments.entry(old.segment).and_modify(|segment| segment.live_bytes -= u64::from(old.length));
        self.segments.entry(extent.segment).and_modify(|segment| segment.live_bytes += u64::from(extent.length));
    }

    fn students(&self, is_wanted: impl Fn(&Extent) -> bool) -> Vec<StudentId> {
        let all = StudentId::all(self.extents.len()).zip(&self.extents);
        all.filter(|(_, extent)| extent.length > 0 && is_wanted(extent)).map(|(student, _)| student).collect()
    }

    fn survivors(&self, segment: u32) -> Vec<StudentId> {
        if self.segments[&segment].live_bytes == 0 {
            Vec::new()
        } else {
            self.students(|extent| extent.segment == segment)
        }
    }

    /// A full segment to be rid of: one that is dead, or else the emptiest once most of all the bytes are.
    fn surplus(&self) -> Option<u32> {
        let share = |(_, segment): &(&u32, &Segment)| (segment.live_bytes << 16).div_ceil(segment.bytes.max(1));
        let (&number, emptiest) = self.segments.iter().rev().skip(1).min_by_key(share)?;
        let bytes: u64 = self.segments.values().map(|segment| segment.bytes).sum();
        (emptiest.live_bytes == 0 || bytes > 2 * (self.live_bytes() + self.segment_bytes())).then_some(number)
    }
}

/// One thread writes, and any may read.
#[derive(Default)]
pub(super) struct Spill(RwLock<Index>);

impl Spill {
    /// The files are made in `directory`.
    pub fn write(&self, records: &Records, directory: &Path) -> Result<()> {
        self.append(records, directory)?;
        let (surplus, mut moved) = (self.0.read().surplus(), Records::default());
        let Some(number) = surplus else { return Ok(()) };
        let survivors = self.0.read().survivors(number);
        for students in survivors.chunks(MOVED_AT_ONCE) {
            self.read(students.iter().copied().enumerate(), |place, record| {
                moved.push(students[place], record);
                Ok(())
            })?;
            self.append(&moved, directory)?;
            moved.clear();
        }
        let mut index = self.0.write();
        let spare = index.segments.remove(&number).and_then(|segment| Arc::into_inner(segment.file));
        // Closing a large file takes time, which readers must not wait for.
        let _closed = std::mem::replace(&mut index.spare, spare);
        drop(index);
        Ok(())
    }

    fn append(&self, Records { bytes, extents }: &Records, directory: &Path) -> Result<()> {
        let failure = || Error::io("write a scratch file in", directory);
        let (segment, file, start) = self.room(directory).map_err(failure())?;
        file.write_all_at(bytes, start).map_err(failure())?;
        let end = start + bytes.len() as u64;
        if HAS_LIVE_WRITES.load(Relaxed) && start / SYNCED_BYTES != end / SYNCED_BYTES {
            file.sync_data().map_err(failure())?;
        }
        let mut index = self.0.write();
        index.segments.entry(segment).and_modify(|segment| segment.bytes = end);
        for &(student, extent) in extents {
            index.set(student, Extent { offset: start + extent.offset, segment, ..extent });
        }
        Ok(())
    }

    /// The number, file and length of a segment that is not full.
    fn room(&self, directory: &Path) -> std::io::Result<(u32, Arc<File>, u64)> {
        let index = self.0.read();
        let number = match index.segments.last_key_value() {
            Some((&number, last)) if last.bytes < index.segment_bytes() => {
                return Ok((number, Arc::clone(&last.file), last.bytes));
            }
            last => last.map_or(0, |(number, _)| number + 1),
        };
        drop(index);
        let spare = self.0.write().spare.take();
        let file = Arc::new(spare.map_or_else(|| tempfile::tempfile_in(directory), Ok)?);
        self.0.write().segments.insert(number, Segment { file: Arc::clone(&file), bytes: 0, live_bytes: 0 });
        Ok((number, file, 0))
    }

    /// Visits the records that it has of these students, in no order, each with the number that its student came with.
    pub fn read(
        &self,
        students: impl Iterator<Item = (usize, StudentId)>,
        mut visit: impl FnMut(usize, Record) -> Result<()>,
    ) -> Result<()> {
        let index = self.0.read();
        let extent = |(place, student): (usize, StudentId)| Some((place, *index.extents.get(student.index())?));
        let mut wanted: Vec<_> = students.filter_map(extent).filter(|(_, extent)| extent.length > 0).collect();
        wanted.sort_unstable_by_key(|(_, extent)| (extent.segment, extent.offset));
        let is_near = |(_, one): &(usize, Extent), (_, next): &(usize, Extent)| {
            (one.segment, one.offset / LONGEST_READ) == (next.segment, next.offset / LONGEST_READ)
                && next.offset <= one.end() + LONGEST_GAP
        };
        let runs: Vec<_> =
            wanted.chunk_by(is_near).map(|run| (Arc::clone(&index.segments[&run[0].1.segment].file), run)).collect();
        drop(index);
        let mut buffer = AlignedVec::<ALIGNMENT>::new();
        for (file, run) in runs {
            let (start, end) = (run[0].1.offset, run[run.len() - 1].1.end());
            let length = (end - start) as usize;
            buffer.resize(buffer.len().max(length), 0);
            file.read_exact_at(&mut buffer[..length], start)
                .map_err(Error::cannot("read the estimates' scratch file"))?;
            for &(place, extent) in run {
                let record = &buffer[(extent.offset - start) as usize..(extent.end() - start) as usize];
                if crc32fast::hash(record) != extent.checksum {
                    return Err(Error::Damaged("a record of their scratch file fails its checksum".into()));
                }
                visit(place, if extent.is_compressed { Record::Compressed(record) } else { Record::Archive(record) })?;
            }
        }
        Ok(())
    }

    pub fn remove(&self, students: impl Iterator<Item = StudentId>) {
        let mut index = self.0.write();
        students.for_each(|student| index.set(student, Extent::default()));
    }

    pub fn students(&self) -> Vec<StudentId> {
        self.0.read().students(|_| true)
    }

    pub fn live_bytes(&self) -> u64 {
        self.0.read().live_bytes()
    }
}
