//! The journal: a file of checksummed frames, and the entries that they hold.

mod corrections;
mod entry;
mod file;
mod frames;
mod writing;

pub use self::frames::FORMAT_VERSION;
pub(crate) use self::{
    corrections::{scan_corrected, scan_counted},
    entry::{Answer, Commit, Entry, Fact, Frame, Provenance, SaltedHash, StoredClass, Validity, new_epoch, read_frame},
    file::JournalFile,
    frames::{Position, Remains},
    writing::Journal,
};
