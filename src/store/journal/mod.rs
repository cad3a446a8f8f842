//! The journal: a file of checksummed frames, and the entries that they hold.

mod entry;
mod file;
mod voids;

pub use self::file::FORMAT_VERSION;
pub(crate) use self::{
    entry::{Answer, Commit, Entry, Fact, Frame, SaltedHash, Validity, new_epoch, read_frame},
    file::{Journal, JournalFile, Position},
    voids::{Voids, scan_counted},
};
