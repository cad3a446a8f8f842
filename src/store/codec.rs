//! Values as postcard bytes, one after another.

use std::convert::Infallible;

use serde::{Deserialize, Serialize};

use crate::types::{Error, Result, Unreadable};

#[inline]
pub(crate) fn append(value: &impl Serialize, bytes: &mut Vec<u8>) {
    postcard::serialize_with_flavor(value, Appending(bytes)).expect("plain data always serialises");
}

struct Appending<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Appending<'_> {
    type Output = ();
    type PushError = Infallible;
    type FinalizeError = Infallible;

    #[inline]
    fn try_push(&mut self, byte: u8) -> Result<(), Infallible> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> Result<(), Infallible> {
        // Most are varints of a byte or two, for which a call to memcpy costs more than the copy.
        match *bytes {
            [] => {}
            [only] => self.0.push(only),
            [first, second] => self.0.extend_from_slice(&[first, second]),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> Result<(), Infallible> {
        Ok(())
    }
}

pub(crate) fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(value, &mut bytes);
    bytes
}

pub(crate) fn from_bytes<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(undecodable)
}

/// Visits values that were appended one after another.
#[inline]
pub(crate) fn read_all<'a, T: Deserialize<'a>>(
    mut bytes: &'a [u8],
    mut visit: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    while !bytes.is_empty() {
        let (value, rest) = postcard::take_from_bytes(bytes).map_err(undecodable)?;
        visit(value)?;
        bytes = rest;
    }
    Ok(())
}

pub(crate) fn undecodable(cause: impl std::fmt::Display) -> Error {
    Unreadable::OtherRelease
        .error(format!("a stored entry cannot be read ({cause}); open the state with the release that wrote it"))
}
