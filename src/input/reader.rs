//! The settings under which input is read.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use crate::{
    config::InputSettings,
    types::{Shard, Time},
};

/// Reads logs and tables under one set of settings. Cheap to clone.
#[derive(Clone)]
pub struct Reader {
    pub(crate) settings: Arc<InputSettings>,
    pub(crate) levels: Arc<[String]>,
    pub(crate) now: Time,
    /// Other shards' students are refused.
    pub(crate) shard: Option<Shard>,
    /// A skills table's columns are to be run one at a time.
    pub(crate) expects_rivals: bool,
    pub(super) progress: Option<Arc<dyn Fn(u64) + Send + Sync>>,
    /// Read when it is first needed, and once for any number of files.
    pub(super) answers: Arc<OnceLock<Result<HashMap<String, String>, String>>>,
}

impl Reader {
    /// `levels` names the columns in which responses may carry their own tags. A time more than a day after `now` is
    /// a bad row.
    pub fn new(settings: &InputSettings, levels: &[String], now: Time) -> Self {
        Self {
            settings: Arc::new(settings.clone()),
            levels: levels.into(),
            now,
            shard: None,
            expects_rivals: false,
            progress: None,
            answers: Arc::default(),
        }
    }

    /// The same reader with another present moment.
    pub fn at(&self, now: Time) -> Self {
        Self { now, ..self.clone() }
    }

    /// Calls `advance` with the number of further bytes each time that some of a log file has been read.
    pub fn with_progress(self, advance: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(advance)), ..self }
    }
}
