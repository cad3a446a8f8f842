//! What a daemon says of its input, for whoever asks the engine: where it looks, what is wrong, and what it left out.

use std::{collections::BTreeMap, fs, path::PathBuf};

use super::core::Core;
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
}

impl Core {
    pub fn count_omitted(&self, outcome: Outcome, reason: &str, responses: u64) {
        let mut intake = self.intake.lock();
        intake.omissions.add(outcome, reason, responses, Time::now());
        intake.is_unsaved = true;
    }

    pub fn save_omissions(&self) -> Result<()> {
        let mut intake = self.intake.lock();
        let Some(directory) = self.directory.as_ref().filter(|_| intake.is_unsaved) else { return Ok(()) };
        let json = serde_json::to_vec(&intake.omissions).expect("the counts are plain data");
        intake.is_unsaved = false;
        drop(intake);
        replace_file(&directory.omissions(), &json).inspect_err(|_| self.intake.lock().is_unsaved = true)
    }
}
