//! Copying a journal in time order, with corrections worked into their responses and nothing that is outdated.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::journal::{Editor, JournalRewrite};
use crate::{
    curriculum::names_in_key,
    engine::{state::TopicPosition, write::Core},
    store::{Entry, Fact, Frame, JournalFile, Position, append, from_bytes, new_epoch, scan_corrected},
    types::{Id, Listing, Names, Result, StudentId, TaskId, TaskName, Time, When},
};

/// A first pass finds the earliest time in each run of so many entries. The second then holds only those entries that
/// something later in the journal has to come before.
const BLOCK: usize = 16_384;

/// Gives entries their places in time, one after another.
#[derive(Default)]
struct Clock {
    latest: Option<Time>,
    /// Each student's latest place, and that of their latest arrival.
    students: Vec<[Option<Time>; 2]>,
    /// For each of a student's decisions, their latest place before it, and its own.
    decisions: HashMap<StudentId, Vec<[Option<Time>; 2]>>,
}

impl Clock {
    /// `None` for what is written elsewhere or not at all. An entry with no time stays behind all before it.
    fn place(&mut self, entry: &Entry) -> Option<Option<Time>> {
        match entry {
            Entry::Fact(Fact::Student(_)) => self.students.push([None; 2]),
            Entry::Fact(Fact::Task(_) | Fact::Settings(_) | Fact::SettingsEdit(_)) => {}
            Entry::SourcePosition { .. } | Entry::Listing { .. } | Entry::Epoch(_) => {}
            Entry::Response { student, answer } if answer.when() != When::Unknown => {
                return Some(self.timed(*student, answer.ordering()));
            }
            Entry::Decision { student, after: Some(time), .. } => {
                return Some(self.timed(*student, When::exactly(*time)));
            }
            Entry::Decision { student, .. } => {
                self.decisions.entry(*student).or_default().push([self.students[*student][0], self.latest]);
                return Some(self.latest);
            }
            _ => return Some(self.latest),
        }
        None
    }

    #[inline]
    fn timed(&mut self, student: StudentId, when: When) -> Option<Time> {
        let [latest, arrival] = &mut self.students[student];
        let mut place = when.place(*latest);
        if let When::Arrival(_) = when {
            (place, *arrival) = (place.max(*arrival), place.max(*arrival));
        }
        (*latest, self.latest) = (place.max(*latest), place.max(self.latest));
        // Only a response that is late for its own student may come before a decision about them.
        let decided = self.decisions.get(&student).and_then(|all| all.iter().rfind(|[before, _]| *before <= place));
        place.max(decided.and_then(|&[_, own]| own))
    }
}

/// Entries that wait for their turn, each with its number among its student's responses.
#[derive(Default)]
struct Waiting {
    encoded: Vec<u8>,
    /// The place in time, and the start and length of the bytes.
    entries: Vec<(i64, usize, u32)>,
}

fn sort_key(place: Option<Time>) -> i64 {
    place.map_or(i64::MIN, |time| time.0)
}

/// Knows how the new journal's numbers differ from the old one's, and so can also copy what is added meanwhile.
#[derive(Default)]
pub(super) struct Chronology {
    /// A name is written just before it is first needed.
    students: Names<StudentId>,
    students_written: usize,
    task_keys: Names<TaskId>,
    tasks: Vec<Option<TaskId>>,
    tasks_written: usize,
    /// The first task whose own tags name each node, which a decision about that node needs before it.
    introductions: HashMap<String, TaskId>,
    responses_written: Vec<u32>,
    /// The new numbers of the responses of students whose order has changed.
    renumbered: HashMap<StudentId, Vec<u32>>,
}

impl Chronology {
    /// Copies `old` up to `end`.
    pub fn transcribe(old: &JournalFile, end: Position, rewrite: &mut JournalRewrite) -> Result<Self> {
        let (mut chronology, mut waiting, mut frame) = (Self::default(), Waiting::default(), Frame::default());
        let (mut earliest, mut clock) = (earliest_from_each_block(old, end)?.into_iter().skip(1), Clock::default());
        let (mut positions, mut listings) = (BTreeMap::<u64, Vec<u8>>::new(), BTreeMap::<u64, Listing>::new());
        let (mut met, mut placed, mut left_over) = (Vec::<u32>::new(), 0_usize, 0);
        scan_corrected(old, end, |entry| {
            match entry {
                Entry::Fact(Fact::Student(_)) => met.push(0),
                Entry::SourcePosition { key, position: [] } => _ = (positions.remove(&key), listings.remove(&key)),
                Entry::SourcePosition { key, position } => _ = positions.insert(key, position.into()),
                Entry::Listing { key, listing } => _ = listings.insert(key, listing),
                _ => {}
            }
            chronology.note_name(&entry);
            let Some(place) = clock.place(&entry) else { return Ok(()) };
            let (mut nth, start) = (0, waiting.encoded.len());
            if let Entry::Response { student, .. } = entry {
                (nth, met[student]) = (met[student], met[student] + 1);
            }
            append(&(nth, entry), &mut waiting.encoded);
            waiting.entries.push((sort_key(place), start, (waiting.encoded.len() - start) as u32));
            placed += 1;
            if placed.is_multiple_of(BLOCK)
                && let Some(until) = earliest.next()
                && waiting.entries.len() >= 2 * left_over
            {
                chronology.release(&mut waiting, until, &mut frame, rewrite)?;
                left_over = waiting.entries.len();
            }
            Ok(())
        })?;
        chronology.release(&mut waiting, i64::MAX, &mut frame, rewrite)?;
        chronology.write_students(chronology.students.len(), &mut frame);
        TaskId::all(chronology.tasks.len()).for_each(|task| _ = chronology.task(task, &mut frame));
        frame.extend(positions.iter().map(|(&key, position)| Entry::SourcePosition { key, position }));
        frame.extend(listings.into_iter().map(|(key, listing)| Entry::Listing { key, listing }));
        rewrite.append(&frame).map(|()| chronology)
    }

    /// Writes the entries whose places are up to `until`.
    fn release(
        &mut self,
        waiting: &mut Waiting,
        until: i64,
        frame: &mut Frame,
        rewrite: &mut JournalRewrite,
    ) -> Result<()> {
        let Waiting { encoded, mut entries } = std::mem::take(waiting);
        entries.sort_by_key(|&(place, ..)| place);
        for (place, start, length) in entries {
            let bytes = &encoded[start..][..length as usize];
            if place > until {
                waiting.entries.push((place, waiting.encoded.len(), length));
                waiting.encoded.extend_from_slice(bytes);
                continue;
            }
            let (nth, mut entry): (u32, Entry) = from_bytes(bytes)?;
            // What a merge moved is in its place now, and is learned there.
            match &mut entry {
                Entry::Response { student, answer } => {
                    answer.set_moved(false);
                    self.renumber(*student, nth);
                }
                Entry::Decision { after, .. } => *after = None,
                _ => {}
            }
            rewrite.append_if_full(frame)?;
            self.write(entry, frame)?;
        }
        Ok(())
    }

    fn renumber(&mut self, student: StudentId, old: u32) {
        let new = self.responses_written[student];
        self.responses_written[student] += 1;
        if new != old {
            let numbers = self.renumbered.entry(student).or_default();
            numbers.extend(numbers.len() as u32..=old);
            numbers[old as usize] = new;
        }
    }

    fn note_name(&mut self, entry: &Entry) {
        match *entry {
            Entry::Fact(Fact::Student(name)) => {
                self.students.push(name);
                self.responses_written.push(0);
            }
            Entry::Fact(Fact::Task(key)) => {
                let task = self.task_keys.push(key);
                self.tasks.push(None);
                TaskName::from_key(key)
                    .tags
                    .into_iter()
                    .for_each(|(_, node)| _ = self.introductions.entry_ref(node).or_insert(task));
            }
            _ => {}
        }
    }

    fn write(&mut self, mut entry: Entry, into: &mut Frame) -> Result<()> {
        self.write_students(entry.last_student()?.map_or(0, |student| student.index() + 1), into);
        match &mut entry {
            Entry::Response { answer, .. } => answer.task = self.task(answer.task, into),
            Entry::Void { student, nth, .. } | Entry::Amendment { student, nth, .. } => {
                *nth = *self.renumbered.get(student).and_then(|numbers| numbers.get(*nth as usize)).unwrap_or(nth);
            }
            Entry::Decision { nodes, .. } => {
                for (_, node) in names_in_key(nodes) {
                    self.introductions.get(node).copied().into_iter().for_each(|task| _ = self.task(task, into));
                }
            }
            _ => {}
        }
        into.push(entry);
        Ok(())
    }

    fn write_students(&mut self, count: usize, into: &mut Frame) {
        into.extend(
            (self.students_written..count)
                .map(|number| Entry::Fact(Fact::Student(self.students.get(StudentId::at(number))))),
        );
        self.students_written = self.students_written.max(count);
    }

    /// Tasks are numbered anew, as they would have been had the responses come in order.
    fn task(&mut self, old: TaskId, into: &mut Frame) -> TaskId {
        *self.tasks[old].get_or_insert_with(|| {
            into.push(Entry::Fact(Fact::Task(self.task_keys.get(old))));
            self.tasks_written += 1;
            TaskId::at(self.tasks_written - 1)
        })
    }
}

fn earliest_from_each_block(journal: &JournalFile, end: Position) -> Result<Vec<i64>> {
    let (mut clock, mut earliest, mut placed) = (Clock::default(), Vec::new(), 0);
    scan_corrected(journal, end, |entry| {
        if let Some(place) = clock.place(&entry) {
            earliest.resize(placed / BLOCK + 1, i64::MAX);
            earliest[placed / BLOCK] = sort_key(place).min(earliest[placed / BLOCK]);
            placed += 1;
        }
        Ok(())
    })?;
    (1..earliest.len()).rev().for_each(|block| earliest[block - 1] = earliest[block - 1].min(earliest[block]));
    Ok(earliest)
}

impl Editor for Chronology {
    fn edit(&mut self, entry: Entry, into: &mut Frame) -> Result<()> {
        self.note_name(&entry);
        if !matches!(
            entry,
            Entry::Fact(Fact::Student(_) | Fact::Task(_) | Fact::Settings(_) | Fact::SettingsEdit(_)) | Entry::Epoch(_)
        ) {
            self.write(entry, into)?;
        }
        Ok(())
    }

    fn finish(&mut self, core: &Core, into: &mut Frame) -> Result<()> {
        let old = core.state.read();
        // With nothing learned or told there is no history to rewrite, so cursors stay good.
        let is_blank = old.metadata.census.applied + old.metadata.feed.length == 0 && !old.catalog.has_erased;
        into.push(match old.shared_epoch() {
            _ if is_blank => Entry::Epoch(old.metadata.feed.epoch),
            Some(epoch) => Entry::Epoch(epoch.next().0),
            None => new_epoch()?,
        });
        let position = core.next_position.lock().take().map(TopicPosition::to_bytes);
        into.extend(position.as_deref().map(TopicPosition::entry));
        Ok(())
    }
}
