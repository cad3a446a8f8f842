//! Randomness from the system.

use crate::types::{Error, Result};

/// Bytes that nobody can guess.
pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::cannot("get random bytes")(std::io::Error::other(cause.to_string())))?;
    Ok(bytes)
}
