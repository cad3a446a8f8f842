//! What lasts: the journal, which is the truth, and the estimates in sled, which can be rebuilt from it.

mod codec;
mod directory;
mod estimates;
mod journal;
mod random;

pub use self::journal::FORMAT_VERSION;
pub(crate) use self::{
    codec::{append, from_bytes, read_all, to_bytes, undecodable},
    directory::{StateDirectory, create_private, is_inside, remove_directories, replace_file},
    estimates::{
        Checkpoint, ESTIMATES_VERSION, Estimates, PageKey, PagedLog, Records, Retention, Scratch, decode,
        decode_aligned, encode, note_live_writes,
    },
    journal::{
        Answer, Commit, Entry, Fact, Frame, Journal, JournalFile, Position, Provenance, Remains, SaltedHash,
        StoredClass, Validity, new_epoch, read_frame, scan_corrected, scan_counted,
    },
    random::random_bytes,
};
