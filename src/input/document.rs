//! A log or a table, wherever it is.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

#[cfg(feature = "python")]
use super::columnar::{Columnar, Frame};
use super::{
    files,
    reader::Reader,
    stream::{Counted, Input},
};
use crate::types::{Result, progress};

#[derive(Clone)]
pub(crate) enum Document {
    /// `-` is standard input.
    File(PathBuf),
    /// A request's.
    Body(bytes::Bytes),
    /// With its name for messages.
    #[cfg(feature = "python")]
    Frame(String, Frame),
}

impl<P: AsRef<Path>> From<P> for Document {
    fn from(path: P) -> Self {
        Self::File(path.as_ref().into())
    }
}

impl Document {
    /// Files, with each folder's in its place.
    pub fn under(paths: &[PathBuf]) -> Result<Vec<Self>> {
        Ok(files::expand(paths)?.into_iter().map(Self::File).collect())
    }

    pub fn name(&self) -> Cow<'_, str> {
        match self {
            Self::File(path) => files::name(path),
            Self::Body(_) => "the body".into(),
            #[cfg(feature = "python")]
            Self::Frame(name, _) => name.into(),
        }
    }

    /// What reading it will advance by: a file's bytes, or a frame's rows.
    pub fn size(&self) -> u64 {
        match self {
            Self::File(path) => path.metadata().map_or(0, |facts| facts.len()),
            Self::Body(bytes) => bytes.len() as u64,
            #[cfg(feature = "python")]
            Self::Frame(_, frame) => frame.row_count() as u64,
        }
    }

    pub(super) fn read<T>(&self, reader: &Reader, read: impl FnOnce(Input) -> Result<T>) -> Result<T> {
        match self {
            Self::File(path) => {
                let (file, size) = files::open(path)?;
                let advance = |bytes| {
                    progress::advance(bytes);
                    reader.progress.iter().for_each(|advance| advance(bytes));
                };
                read(Input::open(reader, &self.name(), Counted { inner: file, advance }, size)?)
            }
            Self::Body(bytes) => read(Input::open(reader, &self.name(), &**bytes, self.size())?),
            #[cfg(feature = "python")]
            Self::Frame(name, frame) => read(Input::of_columns(reader, name, Columnar::Frame(frame.clone()))?),
        }
    }
}
