//! Many responses in compact form: what every input format yields and the engine takes.

use super::{
    ids::{StudentId, TaskId},
    names::{Names, Texts},
    response::{MAX_SKILLS_PER_ITEM, Response, Tag},
    text::shown,
    time::Time,
};

/// Responses in the order read, with each name stored once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Batch {
    pub students: Names<StudentId>,
    /// The keys of [`TaskName`]s.
    pub tasks: Names<TaskId>,
    pub rows: Vec<Row>,
    /// Each row's id, empty for none. Rows past its end have none, so a log without ids pays nothing.
    ids: Texts,
    id_lines: Vec<u64>,
    /// The rows stand in the order in which to apply them, whatever their times.
    pub keeps_order: bool,
    /// Its rows are taken even if they are from before their student's erasure.
    pub readmits: bool,
}

impl Batch {
    /// Adds a row. `line` is kept only beside an id, to name the row in a conflict.
    #[inline]
    pub fn push(&mut self, row: Row, id: Option<&str>, line: u64) {
        if let Some(id) = id {
            while self.ids.len() < self.rows.len() {
                self.ids.push("");
                self.id_lines.push(0);
            }
            self.ids.push(id);
            self.id_lines.push(line);
        }
        self.rows.push(row);
    }

    #[inline]
    pub fn id(&self, index: usize) -> Option<&str> {
        (index < self.ids.len()).then(|| self.ids.get(index)).filter(|id| !id.is_empty())
    }

    pub fn has_ids(&self) -> bool {
        self.ids.len() > 0
    }

    /// The line of a row that has an id.
    pub fn line(&self, index: usize) -> u64 {
        self.id_lines.get(index).copied().unwrap_or(0)
    }

    /// Row indices in stable time order, or `None` if they stand so already. An untimed row follows the one before it.
    pub fn time_order(&self) -> Option<Vec<u32>> {
        let times = || {
            self.rows.iter().scan(Time(i64::MIN), |latest, row| {
                *latest = row.when().time().unwrap_or(*latest);
                Some(*latest)
            })
        };
        if self.keeps_order || times().is_sorted() {
            return None;
        }
        let mut keyed: Vec<(Time, u32)> = times().zip(0..).collect();
        keyed.sort_unstable();
        Some(keyed.iter().map(|&(_, index)| index).collect())
    }

    pub fn response(&self, index: usize) -> Response {
        let row = self.rows[index];
        let task = TaskName::from_key(self.tasks.get(row.task));
        let mut response = Response::new(self.students.get(row.student), task.item, row.correct());
        response.time = row.when().time().filter(|_| !matches!(row.when(), When::Arrival(_)));
        response.date_only = matches!(row.when(), When::Day(_));
        response.id = self.id(index).map(str::to_owned);
        response.tags = task.tags.iter().map(|&(level, node)| Tag { level: level.into(), node: node.into() }).collect();
        response
    }

    /// Gives every row an id, in place of any that it had.
    pub fn set_ids<'a>(&mut self, ids: impl Iterator<Item = &'a str>) {
        self.ids = Texts::default();
        ids.for_each(|id| self.ids.push(id));
    }
}

/// What is known of a response's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    Unknown,
    /// Given with the response, down to the time of day. Only this kind can identify a response.
    Exact(Time),
    /// A date alone, as its midnight.
    Day(Time),
    /// Not given: the moment at which the response arrived.
    Arrival(Time),
}

impl When {
    #[inline]
    pub fn time(self) -> Option<Time> {
        match self {
            Self::Unknown => None,
            Self::Exact(time) | Self::Day(time) | Self::Arrival(time) => Some(time),
        }
    }

    /// Two bits for the kind, and the milliseconds (0 if unknown).
    #[inline]
    pub fn to_parts(self) -> (u8, i64) {
        match self {
            Self::Unknown => (0, 0),
            Self::Exact(time) => (1, time.0),
            Self::Day(time) => (2, time.0),
            Self::Arrival(time) => (3, time.0),
        }
    }

    #[inline]
    pub fn from_parts(kind: u8, milliseconds: i64) -> Self {
        match kind & 3 {
            0 => Self::Unknown,
            1 => Self::Exact(Time(milliseconds)),
            2 => Self::Day(Time(milliseconds)),
            _ => Self::Arrival(Time(milliseconds)),
        }
    }
}

/// One response in 16 bytes; `student` and `task` number the batch's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Row {
    pub student: StudentId,
    pub task: TaskId,
    /// Milliseconds, then two bits for the kind of time, then the outcome.
    packed: i64,
}

impl Row {
    #[inline]
    pub fn new(student: StudentId, task: TaskId, when: When, correct: bool) -> Self {
        let (kind, milliseconds) = when.to_parts();
        Self { student, task, packed: milliseconds << 3 | i64::from(kind) << 1 | i64::from(correct) }
    }

    #[inline]
    pub fn when(self) -> When {
        When::from_parts((self.packed >> 1) as u8, self.packed >> 3)
    }

    #[inline]
    pub fn correct(self) -> bool {
        self.packed & 1 == 1
    }
}

/// An item together with what a response itself says of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct TaskName<'a> {
    pub item: &'a str,
    /// (level, node) pairs.
    pub tags: Vec<(&'a str, &'a str)>,
    /// The original question, if the item is a scaffold.
    pub scaffold_of: Option<&'a str>,
}

impl<'a> TaskName<'a> {
    /// One text for the whole: the parts joined by NUL, which no name holds. A bare item is its own key.
    pub fn key(&self) -> String {
        let mut pairs = self.tags.clone();
        pairs.extend(self.scaffold_of.map(|original| ("", original)));
        pairs.sort_unstable();
        pairs.dedup();
        pairs.iter().fold(self.item.to_owned(), |key, (level, node)| key + "\0" + level + "\0" + node)
    }

    pub fn from_key(key: &'a str) -> Self {
        let mut parts = key.split('\0');
        let mut name = Self { item: parts.next().unwrap_or_default(), ..Self::default() };
        while let (Some(level), Some(node)) = (parts.next(), parts.next()) {
            if level.is_empty() {
                name.scaffold_of = Some(node);
            } else {
                name.tags.push((level, node));
            }
        }
        name
    }

    /// The item of a key, without reading the rest.
    pub fn item_of(key: &str) -> &str {
        key.split_once('\0').map_or(key, |(item, _)| item)
    }

    /// The key, unless it has more nodes on some level than the limit.
    pub fn checked_key(mut self) -> Result<String, String> {
        self.tags.sort_unstable();
        self.tags.dedup();
        match self.tags.chunk_by(|a, b| a.0 == b.0).find(|nodes| nodes.len() > MAX_SKILLS_PER_ITEM) {
            Some(nodes) => Err(format!(
                "item {} has {} nodes of {}, over the limit of {MAX_SKILLS_PER_ITEM}; tag it with fewer",
                shown(self.item),
                nodes.len(),
                shown(nodes[0].0),
            )),
            None => Ok(self.key()),
        }
    }
}
