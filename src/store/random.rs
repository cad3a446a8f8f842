//! Randomness from the system.

use crate::types::{Error, Result};

/// Bytes that nobody can guess.
pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|cause| Error::Io {
        action: "cannot get random bytes".into(),
        source: std::io::Error::other(cause.to_string()),
    })?;
    Ok(bytes)
}
