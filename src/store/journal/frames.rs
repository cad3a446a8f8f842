//! The journal's layout: a header, then frames that each carry their own checks.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

pub(super) const MAGIC: [u8; 12] = *b"grainwise-j\n";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct FileHeader {
    pub(super) magic: [u8; 12],
    pub(super) version: [u8; 4],
    /// New at each rewrite, so that estimates are never paired with another journal.
    pub(super) lineage: [u8; 8],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct FrameHeader {
    pub(super) length: [u8; 4],
    /// How much of the file was known durable when this frame was written, and [`PROVISIONAL`].
    pub(super) synced: [u8; 8],
    pub(super) payload_check: [u8; 4],
    pub(super) header_check: [u8; 4],
}

pub(super) const FRAME_HEADER: usize = size_of::<FrameHeader>();

/// Nobody has been told that the frame is durable, unless a later frame lacks this bit.
pub(super) const PROVISIONAL: u64 = 1 << 63;

impl FrameHeader {
    pub fn synced(&self) -> u64 {
        u64::from_le_bytes(self.synced) & !PROVISIONAL
    }

    pub fn is_provisional(&self) -> bool {
        u64::from_le_bytes(self.synced) & PROVISIONAL != 0
    }

    /// Covers the offset too, so that a frame's bytes quoted inside a payload are no frame.
    pub fn check(&self, offset: u64) -> [u8; 4] {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&offset.to_le_bytes());
        hasher.update(&bytemuck::bytes_of(self)[..FRAME_HEADER - 4]);
        hasher.finalize().to_le_bytes()
    }
}

/// A place between two frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Position {
    pub(super) lineage: [u8; 8],
    pub offset: u64,
    /// The offset and header checksum of the frame before, by which the place is recognised.
    pub(super) previous: Option<(u64, [u8; 4])>,
}

impl Position {
    /// Tells a journal from the one that it was rewritten from.
    pub fn lineage(self) -> u64 {
        u64::from_le_bytes(self.lineage)
    }

    pub fn after(self, header: &FrameHeader) -> Self {
        let offset = self.offset + FRAME_HEADER as u64 + u64::from(u32::from_le_bytes(header.length));
        Self { offset, previous: Some((self.offset, header.header_check)), ..self }
    }
}

/// What can still be read of a journal, whatever has happened to it.
pub(crate) struct Remains<'a> {
    /// Each whole frame, after the offset at which it ends.
    pub frames: Vec<(u64, &'a [u8])>,
    /// The bytes between them that are no frame, and any at the end.
    pub gaps: Vec<Range<u64>>,
}

impl<'a> Remains<'a> {
    /// A journal that is not the one of `known` has nothing to give.
    pub fn of(bytes: &'a [u8], known: Option<Position>) -> Self {
        let header = bytes.get(..size_of::<FileHeader>()).map(bytemuck::from_bytes::<FileHeader>);
        let is_own = header.zip(known).is_none_or(|(header, known)| header.lineage == known.lineage);
        let frame_at = |at: usize| {
            let header: &FrameHeader = bytemuck::from_bytes(bytes.get(at..at + FRAME_HEADER)?);
            let payload = bytes[at + FRAME_HEADER..].get(..u32::from_le_bytes(header.length) as usize)?;
            let is_whole = header.check(at as u64) == header.header_check
                && crc32fast::hash(payload).to_le_bytes() == header.payload_check;
            (is_own && is_whole).then_some(payload)
        };
        let (mut remains, mut at) = (Self { frames: Vec::new(), gaps: Vec::new() }, size_of::<FileHeader>());
        while at < bytes.len() {
            if let Some(payload) = frame_at(at) {
                at += FRAME_HEADER + payload.len();
                remains.frames.push((at as u64, payload));
            } else {
                let next = (at + 1..bytes.len()).find(|&next| frame_at(next).is_some()).unwrap_or(bytes.len());
                remains.gaps.push(std::mem::replace(&mut at, next) as u64..next as u64);
            }
        }
        remains
    }
}

/// The version of the journal's format. Each only adds to the one before. A state of a later one is refused on open.
pub const FORMAT_VERSION: u32 = 2;
