//! Many responses in compact form: what every input format yields and the engine takes.

use std::ops::Range;

use super::{
    ids::{StudentId, TaskId},
    names::{Names, Texts},
    numbering::Numbering,
    response::{MAX_SKILLS_PER_ITEM, Response, Tag},
    text::shown,
    time::Time,
    when::{Precision, When},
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
    lines: Numbering,
    records: Numbering,
    /// The rows stand in the order in which to apply them, whatever their times.
    pub keeps_order: bool,
    /// In an export that says so, whether each row was its student's last of a request or file.
    pub ends_delivery: Vec<bool>,
}

/// Where a response stands in its file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    pub line: u64,
    /// The number of its row or object, from 1. The header and blank lines have none.
    pub record: u64,
}

impl Batch {
    #[inline]
    pub fn push(&mut self, row: Row, id: Option<&str>, origin: Origin) {
        if let Some(id) = id {
            (self.ids.len()..self.rows.len()).for_each(|_| self.ids.push(""));
            self.ids.push(id);
        }
        self.set_next_origin(origin);
        self.rows.push(row);
    }

    /// Notes where the next row stands. The rows after it are taken to be those that follow it there.
    #[inline]
    pub fn set_next_origin(&mut self, Origin { line, record }: Origin) {
        self.lines.set(self.rows.len(), line);
        self.records.set(self.rows.len(), record);
    }

    #[inline]
    pub fn id(&self, index: usize) -> Option<&str> {
        (index < self.ids.len()).then(|| self.ids.get(index)).filter(|id| !id.is_empty())
    }

    pub fn has_ids(&self) -> bool {
        self.ids.len() > 0
    }

    pub fn line(&self, index: usize) -> u64 {
        self.lines.get(index)
    }

    pub fn record(&self, index: usize) -> u64 {
        self.records.get(index)
    }

    /// The chosen rows, with only the names that they use.
    pub fn select(&self, order: &[usize]) -> Self {
        let mut chosen =
            Self { keeps_order: self.keeps_order, rows: Vec::with_capacity(order.len()), ..Self::default() };
        let (mut students, mut tasks) = (vec![None; self.students.len()], vec![None; self.tasks.len()]);
        for &index in order {
            let (row, origin) = (self.rows[index], Origin { line: self.line(index), record: self.record(index) });
            let student =
                *students[row.student].get_or_insert_with(|| chosen.students.push(self.students.get(row.student)));
            let task = *tasks[row.task].get_or_insert_with(|| chosen.tasks.push(self.tasks.get(row.task)));
            chosen.push(Row::new(student, task, row.when(), row.correct()), self.id(index), origin);
            chosen.ends_delivery.extend(self.ends_delivery.get(index));
        }
        chosen
    }

    /// As [`Self::select`], in a time that does not grow with the rest of the batch.
    pub fn part(&self, indices: Range<usize>) -> Self {
        let mut part = Self::default();
        for index in indices {
            let (row, origin) = (self.rows[index], Origin { line: self.line(index), record: self.record(index) });
            let (student, task) =
                (part.students.intern(self.students.get(row.student)), part.tasks.intern(self.tasks.get(row.task)));
            part.push(Row::new(student, task, row.when(), row.correct()), self.id(index), origin);
        }
        part
    }

    /// Whether some time is given with a fraction of a second.
    pub fn shows_milliseconds(&self) -> bool {
        self.rows
            .iter()
            .any(|row| matches!(row.when(), When::Given(time, Precision::Millisecond) if time.0 % 1000 != 0))
    }

    /// Whether a row has neither an id nor a time.
    #[inline]
    pub fn is_bare(&self, index: usize) -> bool {
        self.rows[index].when() == When::Unknown && self.id(index).is_none()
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
        response.date_only = row.when().precision() == Some(Precision::Day);
        response.id = self.id(index).map(str::to_owned);
        response.tags = task.tags.iter().map(|&(level, node)| Tag { level: level.into(), node: node.into() }).collect();
        response
    }

    /// Gives each task the key that `rename` makes of it.
    pub fn rename_tasks<E>(&mut self, mut rename: impl FnMut(TaskName) -> Result<String, E>) -> Result<(), E> {
        let mut tasks = Names::default();
        let renumber = |key| Ok(tasks.intern(&rename(TaskName::from_key(key))?));
        let numbers: Vec<TaskId> = self.tasks.iter().map(renumber).collect::<Result<_, E>>()?;
        self.rows.iter_mut().for_each(|row| row.task = numbers[row.task]);
        self.tasks = tasks;
        Ok(())
    }

    /// Gives each student the name that `rename` makes of theirs. Those who get one name become one.
    pub fn rename_students<'a>(&mut self, rename: impl Fn(&str) -> Option<&'a str>) {
        let mut students = Names::default();
        let numbers: Vec<StudentId> =
            self.students.iter().map(|name| students.intern(rename(name).unwrap_or(name))).collect();
        self.rows.iter_mut().for_each(|row| row.student = numbers[row.student]);
        self.students = students;
    }

    /// Gives every row an id, in place of any that it had.
    pub fn set_ids<'a>(&mut self, ids: impl Iterator<Item = &'a str>) {
        self.ids = Texts::default();
        ids.for_each(|id| self.ids.push(id));
    }
}

/// One response in 16 bytes; `student` and `task` number the batch's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Row {
    pub student: StudentId,
    pub task: TaskId,
    /// Milliseconds, then three bits for the kind of time, then the outcome.
    packed: i64,
}

impl Row {
    #[inline]
    pub fn new(student: StudentId, task: TaskId, when: When, correct: bool) -> Self {
        let (kind, milliseconds) = when.to_parts();
        Self { student, task, packed: milliseconds << 4 | i64::from(kind) << 1 | i64::from(correct) }
    }

    #[inline]
    pub fn when(self) -> When {
        When::from_parts((self.packed >> 1) as u8, self.packed >> 4)
    }

    #[inline]
    pub fn set_when(&mut self, when: When) {
        *self = Self::new(self.student, self.task, when, self.correct());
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
