//! The journal: a file of checksummed frames, and the entries that they hold.

mod entry;
mod file;
mod frames;
mod voids;
mod writing;

pub use self::frames::FORMAT_VERSION;
pub(crate) use self::{
    entry::{Answer, Commit, Entry, Fact, Frame, SaltedHash, Validity, new_epoch, read_frame},
    file::JournalFile,
    frames::{Position, Remains},
    voids::{Voids, scan_counted},
    writing::Journal,
};
