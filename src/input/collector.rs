//! Checks what a format found in a row, and gathers it into a [`Log`].

use std::borrow::Cow;

use hashbrown::HashSet;

use super::{
    delimited::Place,
    reader::Reader,
    times::{Times, Unread},
    values::{self, check_text},
};
use crate::{
    config::DateOrder,
    types::{
        BadRow, Log, MAX_ID_BYTES, MAX_NAME_BYTES, NODE_SEPARATOR, Names, Origin, Result, Row, TaskId, TaskName, Time,
        When, list_bad_rows, refusal, tidy,
    },
};

pub(super) const LATER_ATTEMPT: &str = "later attempt";

/// A response as a row gives it. Empty text stands for no value.
#[derive(Default)]
pub(super) struct RawResponse<'a> {
    pub student: &'a str,
    pub item: &'a str,
    pub correct: bool,
    pub time: &'a str,
    pub zone: &'a str,
    pub id: &'a str,
    pub scaffold_of: &'a str,
    /// Each level with a cell of its nodes.
    pub tags: &'a [(&'a str, &'a str)],
    /// What the format arranges its rows by, once all are read.
    pub key: Option<u64>,
    /// Which try it was, in a numbering that only the whole file shows.
    pub attempt: Option<u64>,
}

/// Why a row gave no response.
pub(super) enum Miss {
    /// A rule of the format leaves it out.
    Skip(&'static str),
    /// It is wrong; the cause and the remedy.
    Bad(String),
}

impl From<String> for Miss {
    fn from(reason: String) -> Self {
        Self::Bad(reason)
    }
}

/// A row whose time reads two ways.
struct Undecided {
    index: usize,
    line: u64,
    row: String,
    time: String,
    zone: String,
}

pub(super) struct Collector<'a> {
    pub reader: &'a Reader,
    /// The reader's, unless each record has its own.
    pub now: Time,
    pub log: Log,
    /// Each row's [`RawResponse::key`], in a format that has them.
    pub keys: Vec<u64>,
    /// The rows that have a [`RawResponse::attempt`], by index.
    pub attempts: Vec<(u32, u64)>,
    /// The file's name without its folder and endings, for students and items that have no other.
    pub stem: &'a str,
    /// The format does not say how a cell joins several nodes.
    pub has_free_tags: bool,
    /// The keys of a request that were put to no use.
    pub ignored: Names,
    /// Some bytes of the file were not valid text.
    pub damaged: bool,
    /// Names are the product's own output, to be taken letter for letter.
    pub verbatim: bool,
    /// Not a request, so a later row may settle an ambiguous time.
    pub is_file: bool,
    pub times: &'a mut Times,
    undecided: Vec<Undecided>,
    /// Tasks as rows spell them, so that each spelling is checked and put in order only once.
    spellings: Names,
    spelled_tasks: Vec<TaskId>,
    spelling: String,
    rejected_bytes: usize,
    /// The student of the row that is about to be accounted for.
    pub missed_student: Option<String>,
}

impl<'a> Collector<'a> {
    pub fn new(reader: &'a Reader, name: &'a str, times: &'a mut Times) -> Self {
        Self {
            reader,
            now: reader.now,
            log: Log { name: name.to_owned(), ..Log::default() },
            keys: Vec::new(),
            attempts: Vec::new(),
            stem: stem(name),
            has_free_tags: false,
            ignored: Names::default(),
            damaged: false,
            verbatim: false,
            is_file: true,
            times,
            undecided: Vec::new(),
            spellings: Names::default(),
            spelled_tasks: Vec::new(),
            spelling: String::new(),
            rejected_bytes: 0,
            missed_student: None,
        }
    }

    /// Adds a response, or leaves no trace of it.
    #[inline(always)]
    pub fn add(&mut self, raw: &RawResponse, place: Place) -> Result<(), Miss> {
        let student = self.log.batch.students.find(raw.student);
        if student.is_none() {
            check_text("student", raw.student, MAX_ID_BYTES, self.damaged)?;
            self.reader.shard.map_or(Ok(()), |shard| shard.check_response(&self.stored(raw.student)))?;
        }
        let has_id = !raw.id.is_empty() && (self.verbatim || !values::is_missing(raw.id));
        if has_id {
            check_text("id", raw.id, MAX_ID_BYTES, self.damaged)?;
        }
        let when = if raw.time.is_empty() { Some(When::Unknown) } else { self.when(raw)? };
        let task = self.task(raw)?;
        let student = student.unwrap_or_else(|| {
            let name = self.stored(raw.student);
            self.log.batch.students.intern(&name)
        });
        if when.is_none() {
            let (row, time, zone) = (place.text.into(), raw.time.into(), raw.zone.into());
            self.undecided.push(Undecided { index: self.log.len(), line: place.line, row, time, zone });
        }
        if let Some(key) = raw.key {
            self.keys.push(key);
        }
        if let Some(attempt) = raw.attempt {
            self.attempts.push((self.log.len() as u32, attempt));
        }
        let row = Row::new(student, task, when.unwrap_or(When::Unknown), raw.correct);
        self.log.batch.push(row, has_id.then_some(raw.id), Origin { line: place.line, record: self.log.records });
        Ok(())
    }

    /// Leaves out an attempt after the first, in a numbering that is known to begin at `first`.
    pub fn check_attempt(&self, attempt: Option<u64>, first: u64) -> Result<(), Miss> {
        if attempt > Some(first) && !self.reader.settings.later_attempts {
            Err(Miss::Skip(LATER_ATTEMPT))
        } else {
            Ok(())
        }
    }

    /// The outcome of one of a row's several responses, or `None` for one that is counted as skipped.
    pub fn unless_skipped(&mut self, outcome: Result<bool, Miss>) -> Result<Option<bool>, Miss> {
        match outcome {
            Err(Miss::Skip(reason)) => {
                self.log.skip(reason, 1);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Notes whose row it is that gave no response.
    pub fn attribute(&mut self, miss: &Miss, student: &str) {
        if matches!(miss, Miss::Bad(_)) && check_text("student", student, MAX_ID_BYTES, self.damaged).is_ok() {
            self.missed_student = Some(self.stored(student).into());
        }
    }

    /// Accounts for a row that gave no response.
    pub fn miss(&mut self, miss: Miss, place: Place) -> Result<()> {
        self.miss_record(miss, place, self.log.records)
    }

    fn miss_record(&mut self, miss: Miss, place: Place, record: u64) -> Result<()> {
        let reason = match miss {
            Miss::Skip(reason) => {
                self.log.skip(reason, 1);
                return Ok(());
            }
            Miss::Bad(reason) => reason,
        };
        let settings = &self.reader.settings;
        let kept = if place.text.len() > settings.max_line_bytes {
            place.text.floor_char_boundary(1024)
        } else {
            place.text.len()
        };
        let (file, student) = (self.log.name.clone(), self.missed_student.take());
        self.rejected_bytes += size_of::<BadRow>() + file.len() + reason.len() + kept;
        self.log.rejected.push(BadRow { file, line: place.line, reason, row: place.text[..kept].to_owned(), student });
        self.log.rejected_records.push(record);
        if self.rejected_bytes <= settings.max_rejected_bytes {
            return Ok(());
        }
        let (first, more) = (&self.log.rejected[0], self.log.rejected.len() - 1);
        let stop = format!("reading stopped after {more} more bad rows (to read on, raise --max-rejected-bytes)");
        let listing = list_bad_rows(&self.log.rejected[1..]);
        Err(refusal(&first.file, Some(first.line), format!("{}; {stop}\n{listing}", first.reason).trim_end()))
    }

    /// Takes the month to come first if all times lie in one day, since that changes no order and no gap.
    pub fn assume_month_first_within_a_day(&mut self) -> bool {
        let mut days = self.undecided.iter().map(|row| row.time.split(' ').next());
        let applies = !self.times.any_read && days.next().is_some_and(|first| days.all(|day| day == first));
        if applies {
            self.times.order = Some(DateOrder::MonthFirst);
        }
        applies
    }

    /// Reads the ambiguous times again in the light of the whole file. Returns the rows that turn out bad.
    pub fn settle_times(&mut self) -> Result<HashSet<usize>> {
        let mut dropped = HashSet::new();
        for Undecided { index, line, row, time, zone } in std::mem::take(&mut self.undecided) {
            let reason = match self.times.read(&time, &zone, self.now) {
                Ok(when) => {
                    self.log.batch.rows[index].set_when(when);
                    continue;
                }
                Err(Unread::Ambiguous(reason)) if self.times.any_read => reason(&time),
                Err(Unread::Ambiguous(reason)) => return Err(refusal(&self.log.name, Some(line), reason(&time))),
                Err(Unread::Bad(reason)) => reason,
            };
            self.missed_student = Some(self.log.batch.students.get(self.log.batch.rows[index].student).into());
            self.miss_record(Miss::Bad(reason), Place { line, text: &row }, self.log.batch.record(index))?;
            dropped.insert(index);
        }
        self.log.rejected.sort_by_key(|row| row.line);
        Ok(dropped)
    }

    /// `None` while the time is ambiguous.
    #[inline]
    fn when(&mut self, raw: &RawResponse) -> Result<Option<When>, String> {
        match self.times.read(raw.time, raw.zone, self.now) {
            Ok(when) => Ok(Some(when)),
            Err(Unread::Ambiguous(_)) if self.is_file => Ok(None),
            Err(Unread::Ambiguous(reason)) => Err(reason(raw.time)),
            Err(Unread::Bad(reason)) => Err(reason),
        }
    }

    #[inline(always)]
    fn task(&mut self, raw: &RawResponse) -> Result<TaskId, String> {
        if raw.tags.is_empty() && raw.scaffold_of.is_empty() {
            return self.untagged_task(raw.item).map_or_else(|| self.new_task(raw), Ok);
        }
        self.tagged_task(raw)
    }

    /// The known task of an item alone. One with a NUL in it must not pass for the key of a tagged task.
    #[inline(always)]
    fn untagged_task(&self, item: &str) -> Option<TaskId> {
        self.log.batch.tasks.find(item).filter(|_| self.spelled_tasks.is_empty() || !item.contains('\0'))
    }

    fn tagged_task(&mut self, raw: &RawResponse) -> Result<TaskId, String> {
        self.spelling.clear();
        self.spelling.extend([raw.item, "\0", raw.scaffold_of]);
        for (level, cell) in raw.tags.iter().filter(|(_, cell)| !cell.is_empty()) {
            self.spelling.extend(["\0", level, "\0", cell]);
        }
        if let Some(known) = self.spellings.find(&self.spelling) {
            return Ok(self.spelled_tasks[known]);
        }
        let task = self.new_task(raw)?;
        self.spellings.push(&self.spelling);
        self.spelled_tasks.push(task);
        Ok(task)
    }

    fn new_task(&mut self, raw: &RawResponse) -> Result<TaskId, String> {
        let name = |field, text| check_text(field, text, MAX_NAME_BYTES, self.damaged).map(|()| self.stored(text));
        let item = name("item", raw.item)?;
        let has_original = !raw.scaffold_of.is_empty() && (self.verbatim || !values::is_missing(raw.scaffold_of));
        let original = has_original.then(|| name("scaffold_of", raw.scaffold_of)).transpose()?;
        let mut tags = Vec::new();
        for &(level, cell) in raw.tags {
            let nodes: Vec<&str> = match self.verbatim {
                true => cell.split(NODE_SEPARATOR).filter(|node| !node.is_empty()).collect(),
                false => values::nodes(cell).collect(),
            };
            for node in nodes {
                tags.push((name("level", level)?, name(level, node)?));
            }
        }
        let tags = tags.iter().map(|(level, node)| (&**level, &**node)).collect();
        let key = TaskName { item: &item, tags, scaffold_of: original.as_deref() }.checked_key()?;
        Ok(self.log.batch.tasks.intern(&key))
    }

    fn stored<'t>(&self, name: &'t str) -> Cow<'t, str> {
        if self.verbatim { name.into() } else { tidy(name) }
    }
}

fn stem(name: &str) -> &str {
    let name = name.rsplit('/').next().unwrap_or(name);
    let name = [".gz", ".zst"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
}
