//! What lasts: the journal, which is the truth, and the estimates in sled, which can be rebuilt from it.

mod estimates;
mod home;
mod journal;
mod record;
mod scroll;
mod table;
mod tree;

pub(crate) use estimates::{Checkpoint, ESTIMATES_VERSION, Estimates, Retention, Urgency};
pub(crate) use home::{StateDirectory, create_private, is_inside, replace_file};
pub(crate) use journal::{Journal, JournalFile, Position};
pub(crate) use record::{decode, encode};
pub(crate) use scroll::{PageKey, PagedLog};

/// The version of the journal's format. A state directory of another version is refused on open.
pub const FORMAT_VERSION: u32 = 1;

/// The estimates cannot be trusted, and must be rebuilt from the journal.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Damage(pub String);

impl From<Damage> for crate::Error {
    fn from(damage: Damage) -> Self {
        Self::Damaged(damage.0)
    }
}

/// Bytes that nobody can guess.
pub(crate) fn random_bytes<const N: usize>() -> crate::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|cause| crate::Error::Io {
        action: "cannot get random bytes".into(),
        source: std::io::Error::other(cause.to_string()),
    })?;
    Ok(bytes)
}
