//! What a daemon says of its input, for whoever asks the engine: where it looks, what is wrong, and what it left out.

use std::{collections::BTreeMap, fs, path::PathBuf};

use parking_lot::Mutex;

use crate::{
    store::{StateDirectory, replace_file},
    types::{Omissions, Outcome, Result, Time},
};

#[derive(Clone, Default)]
pub(crate) struct IntakeStatus {
    pub inbox: Option<PathBuf>,
    /// What now keeps input from being read, by the thread that says so.
    pub faults: BTreeMap<&'static str, Vec<String>>,
    pub omissions: Omissions,
    is_unsaved: bool,
}

impl IntakeStatus {
    /// The counts are only advice, so a file that cannot be read starts them again.
    pub(super) fn load(directory: Option<&StateDirectory>) -> Self {
        let stored = directory.and_then(|directory| fs::read(directory.omissions()).ok());
        Self {
            omissions: stored.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default(),
            ..Self::default()
        }
    }

    pub fn count_omitted(&mut self, outcome: Outcome, reason: &str, responses: u64) {
        self.omissions.add(outcome, reason, responses, Time::now());
        self.is_unsaved = true;
    }

    /// The lock is not held while the disk is waited for.
    pub fn save(shared: &Mutex<Self>, directory: &StateDirectory) -> Result<()> {
        let mut status = shared.lock();
        if !std::mem::take(&mut status.is_unsaved) {
            return Ok(());
        }
        let json = serde_json::to_vec(&status.omissions).expect("the counts are plain data");
        drop(status);
        replace_file(&directory.omissions(), &json).inspect_err(|_| shared.lock().is_unsaved = true)
    }
}
