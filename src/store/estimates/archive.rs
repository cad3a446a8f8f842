//! Values as rkyv archives.

use std::fmt::Display;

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
    let mut aligned = AlignedVec::<16>::with_capacity(bytes.len());
    aligned.extend_from_slice(bytes);
    decode_aligned(&aligned)
}

/// The bytes must begin at a multiple of 16.
pub(crate) fn decode_aligned<T>(bytes: &[u8]) -> Result<T>
where
    T: Archive,
    T::Archived: for<'a> CheckBytes<HighValidator<'a, rancor::Error>> + Deserialize<T, HighDeserializer<rancor::Error>>,
{
    rkyv::from_bytes(bytes).map_err(damage::<rancor::Error>)
}

fn damage<E: Display>(cause: E) -> Error {
    Error::Damaged(format!("a record cannot be read: {cause}"))
}

pub(super) fn compress(archive: &[u8]) -> Vec<u8> {
    lz4_flex::block::compress_prepend_size(archive)
}

pub(super) fn decompress(stored: &[u8]) -> Result<AlignedVec> {
    let (length, block) = lz4_flex::block::uncompressed_size(stored).map_err(damage)?;
    let mut archive = AlignedVec::with_capacity(length);
    archive.resize(length, 0);
    lz4_flex::block::decompress_into(block, &mut archive).map_err(damage)?;
    Ok(archive)
}
