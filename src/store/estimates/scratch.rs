//! A private copy of stored estimates, since sled cannot open files without writing to them.

use std::{
    fs::{self, File, Permissions},
    io,
    os::{
        fd::AsRawFd,
        unix::fs::{PermissionsExt, symlink},
    },
    path::Path,
};

use tempfile::TempDir;

use crate::types::{Error, Result};

/// What holds students' data has no name in it, so a process that is killed leaves nothing that an erasure would miss.
#[derive(Debug)]
pub(crate) struct Scratch {
    folder: TempDir,
    _unnamed: Vec<File>,
}

impl Scratch {
    pub fn copy_of(estimates: &Path) -> Result<Self> {
        let copy = || {
            let (folder, mut unnamed) =
                (tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?, Vec::new());
            for entry in walkdir::WalkDir::new(estimates).min_depth(1).into_iter().filter(|_| estimates.exists()) {
                let entry = entry?;
                let (from, within) = (entry.path(), entry.path().strip_prefix(estimates).map_err(io::Error::other)?);
                let to = folder.path().join(within);
                if entry.file_type().is_dir() {
                    fs::create_dir(to)?;
                } else if within.iter().any(|part| part == "blobs") {
                    // sled only reads these, and unlinks them.
                    symlink(std::path::absolute(from)?, to)?;
                } else {
                    let mut file = tempfile::tempfile()?;
                    io::copy(&mut File::open(from)?, &mut file)?;
                    symlink(format!("/proc/self/fd/{}", file.as_raw_fd()), to)?;
                    unnamed.push(file);
                }
            }
            Ok(Self { folder, _unnamed: unnamed })
        };
        copy().map_err(Error::cannot(format_args!(
            "copy {} into {} (TMPDIR)",
            estimates.display(),
            std::env::temp_dir().display()
        )))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
