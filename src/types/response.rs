//! One answer by a student to an item, and the limits on what it may hold.

use serde::{Deserialize, Serialize};

use super::time::Time;

/// The longest student name or response id, in bytes.
pub const MAX_ID_BYTES: usize = 1024;
/// The longest item, level or node name, in bytes.
pub const MAX_NAME_BYTES: usize = 4096;
/// The most nodes that one item may have on one level.
pub const MAX_SKILLS_PER_ITEM: usize = 64;

/// One answer by a student to an item.
///
/// ```
/// use grainwise::Response;
///
/// let response = Response::new("s-17", "fractions-3", true).with_id("attempt-9041").with_skill("add-fractions");
/// assert_eq!(response.attempt, 1);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    /// Who answered; opaque text.
    pub student: String,
    /// What was answered; opaque text.
    pub item: String,
    /// Whether the answer was right.
    pub correct: bool,
    /// When it was given. Without it, the arrival time is used.
    pub time: Option<Time>,
    /// Whether `time` only stands for its day. Otherwise it is taken to be exact to the millisecond.
    pub date_only: bool,
    /// Makes retries safe: a student's response with a known id counts once.
    pub id: Option<String>,
    /// Which try at the item this was, from 1. Later tries are skipped unless configured otherwise.
    pub attempt: u32,
    /// Whether help came before the answer, which then counts as wrong.
    pub hinted: bool,
    /// The item's nodes, for an item that the skills table does not list.
    pub tags: Vec<Tag>,
}

impl Response {
    /// A first, unhinted attempt with no time, id or tags.
    pub fn new(student: impl Into<String>, item: impl Into<String>, correct: bool) -> Self {
        let (student, item) = (student.into(), item.into());
        Self {
            student,
            item,
            correct,
            time: None,
            date_only: false,
            id: None,
            attempt: 1,
            hinted: false,
            tags: Vec::new(),
        }
    }

    /// Sets when the answer was given.
    pub fn at(self, time: Time) -> Self {
        Self { time: Some(time), date_only: false, ..self }
    }

    /// Sets the id.
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Tags the item with a node of the finest level.
    pub fn with_skill(mut self, skill: impl Into<String>) -> Self {
        self.tags.push(Tag { level: Tag::SKILL.into(), node: skill.into() });
        self
    }
}

/// A node of a level, by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Tag {
    /// The level's name.
    pub level: String,
    /// The node's name.
    pub node: String,
}

impl Tag {
    /// The level name that stands for the finest level, whatever that one is called.
    pub const SKILL: &str = "skill";
}

/// Checks a name that will be stored. The error gives the cause and the remedy.
pub(crate) fn check_name(field: &str, name: &str, max_bytes: usize) -> Result<(), String> {
    if name.is_empty() {
        Err(format!("`{field}` is empty; give every response one"))
    } else if name.len() > max_bytes {
        Err(format!("`{field}` is {} bytes long, over the limit of {max_bytes}; use a shorter one", name.len()))
    } else if name.contains('\0') {
        Err(format!("`{field}` holds a NUL character; remove it"))
    } else {
        Ok(())
    }
}

/// Checks a response's time against the clock. The error gives the cause and the remedy.
#[inline]
pub(crate) fn check_time(time: Time, now: Time) -> Result<(), String> {
    const YEAR_1900: Time = Time(-2_208_988_800_000);
    if time.0 > now.0 + Time::DAY {
        Err(format!("`time` is {time}, more than a day in the future; check both clocks and the unit"))
    } else if time < YEAR_1900 {
        Err(format!("`time` is {time}, before 1900; leave it empty if it is not known"))
    } else {
        Ok(())
    }
}

/// What became of a response.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It is durable, and has been learned.
    Applied,
    /// It was known already, and changed nothing.
    Duplicate,
    /// Its id is known with other content, or it is known with the other outcome. It changed nothing.
    Conflict,
    /// It is well formed, but of a kind that does not count.
    Skipped,
    /// It is not well formed.
    Rejected,
}

impl Outcome {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Applied => "applied",
            Self::Duplicate => "duplicate",
            Self::Conflict => "conflict",
            Self::Skipped => "skipped",
            Self::Rejected => "rejected",
        }
    }
}

/// An item, with its nodes in case the skills table does not list it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaggedItem {
    /// The item.
    pub item: String,
    /// Its nodes.
    pub tags: Vec<Tag>,
}

impl<T: Into<String>> From<T> for TaggedItem {
    fn from(item: T) -> Self {
        Self { item: item.into(), tags: Vec::new() }
    }
}
