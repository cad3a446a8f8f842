//! The tokens, and what each allows.

use std::{fs, path::Path};

use axum::http::{HeaderMap, header};
use base64::{Engine as _, engine::general_purpose};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::{
    store::{StateDirectory, random_bytes, replace_file},
    types::{Error, Invalid, Result},
};

/// The token that may do anything, the one that may only read, and any that may only send responses. Only their hashes are kept.
#[derive(Clone)]
pub struct Tokens {
    write: [u8; 32],
    read: [u8; 32],
    write_only: Option<[u8; 32]>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    /// Sending responses, and learning nothing of any student.
    WriteOnly,
    /// Reading one class, by this token.
    Class(Vec<u8>),
}

impl Tokens {
    /// Two different tokens, neither of them empty.
    pub fn new(write: &str, read: &str) -> Result<Self> {
        if write.is_empty() || read.is_empty() || write == read {
            return Err(Invalid::Argument.error("the token and the read token must differ, and neither may be empty"));
        }
        Ok(Self { write: Sha256::digest(write).into(), read: Sha256::digest(read).into(), write_only: None })
    }

    /// Adds a token that may only send responses, and so may stand in a web page.
    pub fn with_write_only(self, token: &str) -> Result<Self> {
        let digest = Sha256::digest(token).into();
        if token.is_empty() || [self.write, self.read].contains(&digest) {
            return Err(
                Invalid::Argument.error("the write-only token must differ from the others, and may not be empty")
            );
        }
        Ok(Self { write_only: Some(digest), ..self })
    }

    /// `GRAINWISE_TOKEN`, `GRAINWISE_READ_TOKEN` and `GRAINWISE_WRITE_TOKEN`. One that is not set is read from `token`,
    /// `read-token` or `write-token` in the state directory, and made there if need be.
    pub fn load(directory: &Path) -> Result<Self> {
        let [write, read, write_only] = StateDirectory::tokens(directory);
        Self::new(&load_token("GRAINWISE_TOKEN", &write)?, &load_token("GRAINWISE_READ_TOKEN", &read)?)?
            .with_write_only(&load_token("GRAINWISE_WRITE_TOKEN", &write_only)?)
    }

    /// A new token that nobody can guess.
    pub fn generate() -> Result<String> {
        Ok(general_purpose::URL_SAFE_NO_PAD.encode(random_bytes::<32>()?))
    }

    /// Hashes are compared, so that not even a token's length shows in the time taken.
    pub(super) fn access(&self, offered: &[u8]) -> Option<Access> {
        let offered = Sha256::digest(offered);
        let tokens =
            [(Some(self.write), Access::Write), (Some(self.read), Access::Read), (self.write_only, Access::WriteOnly)];
        let matches = |token: [u8; 32]| bool::from(token.ct_eq(offered.as_slice()));
        tokens.map(|(token, access)| token.is_some_and(matches).then_some(access)).into_iter().flatten().next()
    }
}

/// The token that a request shows.
pub(super) fn offered(headers: &HeaderMap) -> Option<Vec<u8>> {
    let (scheme, credentials) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("basic") {
        let pair = general_purpose::STANDARD.decode(credentials.trim()).ok()?;
        return pair.splitn(2, |&byte| byte == b':').nth(1).map(Vec::from);
    }
    scheme.eq_ignore_ascii_case("bearer").then(|| credentials.trim().into())
}

fn load_token(variable: &str, path: &Path) -> Result<String> {
    if let Some(token) = std::env::var(variable).ok().filter(|token| !token.trim().is_empty()) {
        return Ok(token.trim().into());
    }
    if !path.exists() {
        replace_file(path, (Tokens::generate()? + "\n").as_bytes())?;
    }
    Ok(fs::read_to_string(path).map_err(Error::io("read", path))?.trim().into())
}
