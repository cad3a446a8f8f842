//! Values as rkyv archives.

use rkyv::{
    Archive, Deserialize, Serialize,
    api::high::{HighDeserializer, HighSerializer, HighValidator},
    bytecheck::CheckBytes,
    rancor,
    ser::allocator::ArenaHandle,
    util::AlignedVec,
};

use crate::types::{Error, Result};

/// Archives `value` into `buffer`, reusing its memory.
pub(crate) fn encode<T>(value: &T, mut buffer: AlignedVec) -> AlignedVec
where
    T: for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, rancor::Panic>>,
{
    buffer.clear();
    let Ok(bytes) = rkyv::api::high::to_bytes_in::<_, rancor::Panic>(value, buffer);
    bytes
}

pub(crate) fn decode<T>(bytes: &[u8]) -> Result<T>
where
    T: Archive,
    T::Archived: for<'a> CheckBytes<HighValidator<'a, rancor::Error>> + Deserialize<T, HighDeserializer<rancor::Error>>,
{
    // sled does not align its values.
    let mut aligned = AlignedVec::<16>::with_capacity(bytes.len());
    aligned.extend_from_slice(bytes);
    rkyv::from_bytes(&aligned)
        .map_err(|cause: rancor::Error| Error::Damaged(format!("a record cannot be read: {cause}")))
}
