//! What can go wrong, in words that name the cause.

use std::{fmt, io, ops::Deref, path::Path, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{
    bad_row::{BadRow, list_bad_rows},
    text::on_one_line,
};

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
///
/// ```
/// use grainwise::{Detail, Engine, Error, Missing, Options};
///
/// let error = Engine::in_memory(&Options::default())?.student("s-17", None).unwrap_err();
/// assert!(matches!(&error, Error::NotFound(Detail { kind: Missing::Student(name), .. }) if name == "s-17"));
/// assert_eq!(error.to_string(), r#"there is no student "s-17""#);
/// # Ok::<(), grainwise::Error>(())
/// ```
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// An argument, setting or file cannot be used as it is. Nothing was changed.
    #[error("{0}")]
    Input(Detail<Invalid>),
    /// A file was refused whole because of these rows. Nothing was changed.
    #[error("{}", list_bad_rows(.0))]
    BadRows(Vec<BadRow>),
    /// The student, response or item asked for does not exist.
    #[error("{0}")]
    NotFound(Detail<Missing>),
    /// The estimates were made again after this cursor of the change feed was issued.
    #[error("the cursor is from another epoch of the change feed; read the students again, then follow a new cursor")]
    StaleCursor,
    /// Another process has the state directory open.
    #[error("{0} is in use by another grainwise process; stop that one, or choose another state directory")]
    Locked(String),
    /// Stored data is damaged, or in a format that this release does not know.
    #[error("{0}")]
    Storage(Detail<Unreadable>),
    /// The stored estimates cannot be trusted. The engine rebuilds them from the journal when it meets this.
    #[error("the stored estimates are damaged: {0}")]
    Damaged(String),
    /// A write failed earlier, or the daemon has stopped. Reads still work, and the next start recovers.
    #[error("not accepting responses: {0}")]
    Halted(String),
    /// The daemon's queue is full. Nothing was changed; try again shortly.
    #[error("the queue of responses is full; try again shortly")]
    Busy,
    /// The caller stopped a long call. A replay keeps the rows that it had learned.
    #[error("interrupted")]
    Interrupted,
    /// The operating system refused something.
    #[error("{action}: {source}")]
    Io {
        /// What was being done.
        action: String,
        /// The system's answer.
        #[serde(serialize_with = "as_text", deserialize_with = "from_text")]
        source: Arc<io::Error>,
    },
    /// A fault in grainwise itself.
    #[error("{0}")]
    Internal(String),
}

/// The facts of an error, to match on, with its message for people. It reads as that message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Detail<K> {
    /// What happened.
    pub kind: K,
    message: String,
}

impl<K> Deref for Detail<K> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.message
    }
}

impl<K> fmt::Display for Detail<K> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self)
    }
}

/// What cannot be used, in an [`Error::Input`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Invalid {
    /// A file or a request's body, as a whole.
    File {
        /// Its name.
        name: String,
        /// The line at fault, if one is.
        line: Option<u64>,
        /// The cause and the remedy.
        reason: String,
    },
    /// A file with so many rows that may be new responses, or repeats of known ones.
    Ambiguous(u64),
    /// More than may be asked for at once.
    OverLimit {
        /// How much it was.
        count: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// A setting, or a table of them, by its name in the configuration.
    Setting(String),
    /// The name of no level.
    UnknownLevel(String),
    /// The name of no node.
    UnknownNode(String),
    /// The skills table.
    SkillsTable,
    /// The students table, or a column of it.
    StudentsTable,
    /// The exam.
    Exam,
    /// Imported parameters.
    Parameters,
    /// A directory that holds no state.
    NoState(String),
    /// A path that cannot serve, or whose contents would be lost.
    Path(String),
    /// An analysis with no responses to work on.
    NoResponses,
    /// A call that would wait for the one that it is made from.
    Reentrant,
    /// Something outside the class whose token asked for it.
    OutsideClass,
    /// A student of another shard, who belongs to this partition.
    OtherShard(u32),
    /// A change to a replica that would not go through its topic.
    Replica,
    /// Any other argument.
    Argument,
}

/// What does not exist, in an [`Error::NotFound`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Missing {
    /// This student.
    Student(String),
    /// The student's response with this id.
    Response(String),
    /// This item, or any skill of it.
    Item(String),
    /// This skill.
    Skill(String),
    /// This class.
    Class(String),
    /// This course.
    Course(String),
}

/// What cannot be read, in an [`Error::Storage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Unreadable {
    /// The journal is gone, or is some other file.
    NoJournal,
    /// The journal has this format version.
    Version(u32),
    /// The journal is damaged at this byte.
    Frame(u64),
    /// A topic no longer has this offset as the state read it, or needs it.
    Offset(i64),
    /// A stored entry, or a daemon's message, is another release's.
    OtherRelease,
}

impl Invalid {
    pub(crate) fn error(self, message: impl Into<String>) -> Error {
        Error::Input(Detail { kind: self, message: message.into() })
    }

    pub(crate) fn setting(name: &str) -> Self {
        Self::Setting(name.into())
    }

    pub(crate) fn path(path: &Path) -> Self {
        Self::Path(path.display().to_string())
    }
}

impl Missing {
    pub(crate) fn error(self, message: impl Into<String>) -> Error {
        Error::NotFound(Detail { kind: self, message: message.into() })
    }

    pub(crate) fn course(name: &str) -> Error {
        Self::Course(name.into())
            .error(format!("there is no course {name:?}; make it with `grainwise courses add` or PUT /courses/NAME"))
    }

    pub(crate) fn student(name: &str) -> Error {
        Self::Student(name.into()).error(format!("there is no student {name:?}"))
    }
}

impl Unreadable {
    pub(crate) fn error(self, message: impl Into<String>) -> Error {
        Error::Storage(Detail { kind: self, message: message.into() })
    }
}

impl Error {
    /// Whether the caller's input, rather than the machine or the stored data, is at fault.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Input(_) | Self::BadRows(_) | Self::NotFound(_) | Self::StaleCursor)
    }

    /// For `map_err`: `Error::io("write", path)` reads "cannot write PATH: cause".
    pub(crate) fn io(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::cannot(format_args!("{verb} {}", path.display()))(source)
    }

    /// The same for what has no path.
    pub(crate) fn cannot(action: impl fmt::Display) -> impl Fn(io::Error) -> Self {
        move |source| Self::Io { action: format!("cannot {action}"), source: source.into() }
    }
}

fn as_text<S: Serializer>(source: &io::Error, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(source)
}

fn from_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<io::Error>, D::Error> {
    Ok(io::Error::other(String::deserialize(deserializer)?).into())
}

/// Refuses a whole file, at a line if one is at fault.
pub(crate) fn refusal(name: &str, line: Option<u64>, reason: impl std::fmt::Display) -> Error {
    let message = format!("{}{}: {reason}", on_one_line(name), line.map(|line| format!(":{line}")).unwrap_or_default());
    Invalid::File { name: name.into(), line, reason: reason.to_string() }.error(message)
}

pub(crate) fn check_limit(count: usize, limit: usize, what: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Invalid::OverLimit { count, limit }
        .error(format!("{count} {what} are over the limit of {limit}; split the request")))
}
