//! Changed students who do not fit in memory, until the next checkpoint puts them in sled.
//!
//! sled reads and writes a whole leaf to change one record, so it is far faster given many at once, in order. Nothing
//! here has to outlive the process, and the file has no name.

use std::{fs::File, os::unix::fs::FileExt, path::Path, sync::OnceLock};

use parking_lot::RwLock;
use rkyv::util::AlignedVec;

use crate::types::{Error, Id, Result, StudentId, grown};

/// Most records keep their place as they grow.
const LEAST_ROOM: u32 = 2048;

/// Where a record is. A length of 0 is none.
#[derive(Clone, Copy, Default)]
struct Extent {
    offset: u64,
    length: u32,
    checksum: u32,
}

#[derive(Default)]
struct Extents {
    by_student: Vec<Extent>,
    /// The offsets of free places, by the logarithm of their room.
    free: Vec<Vec<u64>>,
    end: u64,
}

impl Extents {
    fn free_of(&mut self, length: u32) -> &mut Vec<u64> {
        grown(&mut self.free, room(length).ilog2() as usize, &Vec::new())
    }

    fn remove(&mut self, student: StudentId) {
        if let Some(Extent { offset, length: length @ 1.., .. }) =
            self.by_student.get_mut(student.index()).map(std::mem::take)
        {
            self.free_of(length).push(offset);
        }
    }
}

fn room(length: u32) -> u64 {
    u64::from(length.max(LEAST_ROOM)).next_power_of_two()
}

/// Nobody reads a student while they are being written.
#[derive(Default)]
pub(super) struct Spill {
    file: OnceLock<File>,
    extents: RwLock<Extents>,
}

impl Spill {
    /// The file is made in `directory`.
    pub fn write(&self, student: StudentId, record: &[u8], directory: &Path) -> Result<()> {
        let failure = || Error::io("write a scratch file in", directory);
        let file = match self.file.get() {
            Some(file) => file,
            None => tempfile::tempfile_in(directory).map(|file| self.file.get_or_init(|| file)).map_err(failure())?,
        };
        let (length, checksum) = (record.len() as u32, crc32fast::hash(record));
        let mut extents = self.extents.write();
        extents.remove(student);
        let offset = extents.free_of(length).pop().unwrap_or(extents.end);
        extents.end = extents.end.max(offset + room(length));
        *grown(&mut extents.by_student, student, &Extent::default()) = Extent { offset, length, checksum };
        drop(extents);
        file.write_all_at(record, offset).map_err(failure())
    }

    pub fn read(&self, student: StudentId) -> Result<Option<AlignedVec>> {
        let extents = self.extents.read();
        let extent = extents.by_student.get(student.index()).filter(|extent| extent.length > 0);
        let Some((&Extent { offset, length, checksum }, file)) = extent.zip(self.file.get()) else { return Ok(None) };
        let mut record = AlignedVec::with_capacity(length as usize);
        record.resize(length as usize, 0);
        file.read_exact_at(&mut record, offset).map_err(Error::cannot("read the estimates' scratch file"))?;
        if crc32fast::hash(&record) != checksum {
            return Err(Error::Damaged("a record of their scratch file fails its checksum".into()));
        }
        Ok(Some(record))
    }

    pub fn remove(&self, student: StudentId) {
        self.extents.write().remove(student);
    }

    pub fn sync(&self) -> Result<()> {
        self.file.get().map_or(Ok(()), File::sync_data).map_err(Error::cannot("sync the estimates' scratch file"))
    }

    pub fn students(&self) -> Vec<StudentId> {
        let extents = &self.extents.read().by_student;
        StudentId::all(extents.len()).filter(|&student| extents[student].length > 0).collect()
    }

    /// The file's size.
    pub fn bytes(&self) -> u64 {
        self.extents.read().end
    }

    /// Gives the file's space back, once every student has been removed.
    pub fn clear(&self) -> Result<()> {
        *self.extents.write() = Extents::default();
        self.file
            .get()
            .map_or(Ok(()), |file| file.set_len(0))
            .map_err(Error::cannot("empty the estimates' scratch file"))
    }
}
