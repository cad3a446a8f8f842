//! Reading logs and tables as people have them.
//!
//! ```
//! use grainwise::{InputSettings, Time, source::Reader};
//!
//! let reader = Reader::new(&InputSettings::default(), &[], Time::now());
//! let log = reader.parse_log("week1.csv", b"user_id;problem_id;is_correct\ns001;q1;TRUE\n")?;
//! assert_eq!((log.len(), log.rejected.len()), (1, 0));
//! # Ok::<(), grainwise::Error>(())
//! ```

mod arrange;
mod collector;
mod delimited;
mod familiar;
mod files;
mod formats;
mod header;
mod inbox;
mod json;
mod log;
mod reading;
mod request;
mod sheet;
pub mod spreadsheet;
mod stream;
mod tables;
mod times;
mod values;

use std::{io::Read, path::Path, sync::Arc};

pub(crate) use self::inbox::{Delivery, Inbox};
pub(crate) use self::values::number;
use parking_lot::Mutex;

pub use self::{files::expand, log::Log, request::Parsed};
use self::{formats::objects::Objects, reading::Reading, stream::Input};
use crate::{Error, Result, Time, config::InputSettings};

/// Reads logs and tables under one set of settings. Cheap to clone.
#[derive(Clone)]
pub struct Reader {
    settings: Arc<InputSettings>,
    levels: Arc<[String]>,
    now: Time,
    progress: Option<Arc<dyn Fn(u64) + Send + Sync>>,
    /// What earlier requests' keys were found to mean. Finding that out takes longer than reading one response.
    known_keys: Arc<Mutex<Option<Objects>>>,
}

impl Reader {
    /// `levels` names the columns in which responses may carry their own tags. A time more than a day after `now` is
    /// a bad row.
    pub fn new(settings: &InputSettings, levels: &[String], now: Time) -> Self {
        Self {
            settings: Arc::new(settings.clone()),
            levels: levels.into(),
            now,
            progress: None,
            known_keys: Arc::default(),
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

    /// Reads a log in any known format; `-` is standard input. Bad rows are listed in the result, not an error.
    pub fn read_log(&self, path: &Path) -> Result<Log> {
        let (name, file, size) = files::open(path)?;
        let advance = |bytes| self.progress.iter().for_each(|advance| advance(bytes));
        self.log_from(&name, stream::Counted { inner: file, advance }, size)
    }

    /// As [`Self::read_log`], for a file's content.
    pub fn parse_log(&self, name: &str, bytes: &[u8]) -> Result<Log> {
        self.log_from(name, bytes, bytes.len() as u64)
    }

    fn log_from(&self, name: &str, bytes: impl Read, size: u64) -> Result<Log> {
        let input = Input::open(self, name, bytes, size)?;
        Ok(Reading::begin(self, &input)?.read(self, input, true)?.log)
    }
}

/// Refuses a whole file, at a line if one is at fault.
fn refusal(name: &str, line: Option<u64>, reason: impl std::fmt::Display) -> Error {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    Error::Input(format!("{}{line}: {reason}", printable(name)))
}

/// Users' text with its control characters spelled out, for a terminal or a log.
fn printable(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_debug().to_string() } else { letter.into() })
        .collect()
}
