//! Finding and opening input files.

use std::{
    borrow::Cow,
    ffi::OsStr,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use crate::types::{Error, Result, refusal};

/// Replaces each folder by the files under it, in order of name. Hidden and unfinished files are left out.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut found = walk(path).collect::<Result<Vec<_>, _>>().map_err(|error| unreadable(path, error))?;
        if found.is_empty() {
            return Err(refusal(&path.to_string_lossy(), None, "the folder holds no files; name one with logs in it"));
        }
        sort_by_name(&mut found);
        files.append(&mut found);
    }
    Ok(files)
}

/// The regular files under a folder, through links, in no order.
pub(crate) fn walk(folder: &Path) -> impl Iterator<Item = Result<PathBuf, walkdir::Error>> {
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    entries
        .filter_entry(|entry| entry.depth() == 0 || !is_passed_over(entry.file_name()))
        .filter_map(|entry| entry.map(|entry| entry.file_type().is_file().then(|| entry.into_path())).transpose())
}

/// Hidden files, those still being written under another name, and what editors and file managers leave about.
pub(crate) fn is_passed_over(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    let endings = [".tmp", ".part", ".partial", ".filepart", ".crdownload", ".swp", "~"];
    name.starts_with('.')
        || name.starts_with("~$")
        || endings.iter().any(|ending| name.ends_with(ending))
        || ["thumbs.db", "desktop.ini", "__macosx"].contains(&&*name)
}

/// Sorts as people number files: `week9` comes before `week10`.
pub(crate) fn sort_by_name(files: &mut [PathBuf]) {
    alphanumeric_sort::sort_path_slice(files);
}

/// A file's name for messages.
pub(super) fn name(path: &Path) -> Cow<'_, str> {
    if path == Path::new("-") { "standard input".into() } else { path.to_string_lossy() }
}

/// A file's content, and its size if that is known (else 0).
pub(super) fn open(path: &Path) -> Result<(Box<dyn Read>, u64)> {
    if path == Path::new("-") {
        return Ok((Box::new(io::stdin()), 0));
    }
    let file = File::open(path).map_err(|error| unreadable(path, error))?;
    let size = file.metadata().map_or(0, |facts| facts.len());
    Ok((Box::new(file), size))
}

pub(crate) fn unreadable(path: &Path, error: impl std::fmt::Display) -> Error {
    refusal(&path.to_string_lossy(), None, format!("cannot be read: {error}; check its path and permissions"))
}
