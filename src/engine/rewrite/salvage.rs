//! A new journal from what is left of a damaged state: its whole frames, and the histories in its estimates.

use std::{
    collections::{BTreeMap, VecDeque},
    fs,
    ops::Range,
    path::Path,
};

use serde::{Deserialize, Serialize};

use super::journal::FRAME_BYTES;
use crate::{
    config::StoreSettings,
    engine::{
        persist::{Manifest, Past, Student, Urgency},
        state::{StoredSettings, recover},
    },
    store::{
        Answer, Entry, Estimates, Fact, Frame, Journal, PageKey, Position, Remains, StateDirectory, decode,
        decode_aligned, new_epoch, random_bytes, read_all, read_frame,
    },
    types::{Error, Id, Result, StudentId, Time},
};

/// What a repair saved, and what it could not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repair {
    /// The responses saved, void ones among them.
    pub responses: u64,
    /// Those of them that the journal had lost, and that the estimates still held.
    pub restored: u64,
    /// Bytes of the journal whose responses and voids were restored. Any pin, override, placement, freeze, reset or import
    /// in them is lost.
    pub restored_bytes: Vec<Range<u64>>,
    /// Bytes of the journal of which nothing was saved. Without usable estimates, a lost end cannot be seen.
    pub lost_bytes: Vec<Range<u64>>,
    /// The estimates could be used.
    pub had_estimates: bool,
    /// The stand-ins for students and items whose names were in the lost bytes.
    pub stand_ins: Vec<String>,
    /// Voids after the lost bytes, which may no longer point at their responses and were left out.
    pub dropped_voids: u64,
    /// The same for each of the other courses.
    pub courses: BTreeMap<String, Repair>,
}

/// What a damaged state's last checkpoint holds.
#[derive(Default)]
struct Checkpointed {
    position: Option<Position>,
    facts: Vec<u8>,
    histories: Vec<Option<Past>>,
}

impl Checkpointed {
    fn read(state: &StateDirectory) -> Result<Self> {
        let (estimates, checkpoint) = Estimates::open(&state.estimates(), None)?;
        let facts = decode::<Manifest>(&checkpoint.manifest)?.metadata.facts.read(PageKey::Facts, &estimates)?;
        let mut histories = Vec::new();
        read_all(&facts, |fact| {
            if let Fact::Student(name) = fact {
                let student = StudentId::at(histories.len());
                let read =
                    || estimates.read_student(student, decode_aligned::<Student>)?.history.read(student, &estimates);
                histories.push((!name.is_empty()).then(read).transpose()?);
            }
            Ok(())
        })?;
        Ok(Self { position: Some(checkpoint.position), facts, histories })
    }
}

pub(crate) fn salvage(damaged: &Path, directory: &Path) -> Result<Repair> {
    if !is_salvageable(damaged) {
        StateDirectory::require_state(damaged)?;
    }
    let state = StateDirectory::lock(damaged)?;
    let (copy, path) = (StateDirectory::for_copy(directory, Some(&state))?, state.journal());
    let course = |name: String| Ok((name.clone(), salvage(&state.course(&name), &copy.course(&name))?));
    let courses = state
        .course_folders()?
        .into_iter()
        .filter(|name| is_salvageable(&state.course(name)))
        .map(course)
        .collect::<Result<_>>()?;
    let checkpointed = Checkpointed::read(&state).unwrap_or_default();
    let bytes = if path.exists() { fs::read(&path).map_err(Error::io("read", &path))? } else { Vec::new() };
    let Remains { frames, mut gaps } = Remains::of(&bytes, checkpointed.position);
    let covered = checkpointed.position.map_or(0, |position| position.offset);
    gaps.extend(Some(bytes.len() as u64..covered).filter(|end| !end.is_empty()));
    let (before, after) = frames.split_at(frames.partition_point(|&(end, _)| end <= covered));

    let mut salvage = Salvage::begin(Journal::create(Some(&copy.next_journal()))?, &checkpointed.facts, after)?;
    salvage.restore(&checkpointed.histories, before)?;
    // A merge comes after the responses that it moved.
    read_all(&checkpointed.facts, |fact| {
        if let Fact::Merge { .. } = fact { salvage.keep(Entry::Fact(fact), false) } else { Ok(()) }
    })?;
    let part = |gap: &Range<u64>, from: u64, to: u64| {
        Some(gap.start.max(from)..gap.end.min(to)).filter(|part| !part.is_empty())
    };
    let [restored_bytes, lost_bytes] = [(0, covered), (covered, u64::MAX)]
        .map(|(from, to)| gaps.iter().filter_map(|gap| part(gap, from, to)).collect::<Vec<_>>());
    for &(end, frame) in after {
        let follows_a_loss = lost_bytes.first().is_some_and(|lost| lost.start < end);
        read_frame(frame, |entry| salvage.keep(entry, follows_a_loss))?;
    }
    let (mut journal, repair) = salvage.finish()?;
    state.copy_side_files(&copy)?;
    journal.install(&copy.next_journal(), &copy.journal())?;
    recover::from_journal(Some(&copy), &mut journal, &StoreSettings::default())?.checkpoint(Urgency::Rest).wait()?;
    Ok(Repair { restored_bytes, lost_bytes, had_estimates: checkpointed.position.is_some(), courses, ..repair })
}

fn is_salvageable(path: &Path) -> bool {
    path.join("estimates").exists() || StateDirectory::holds_state(path)
}

/// Names take their ids by order, so those that were lost have to be made up for. A name comes just before the first
/// response that uses it, whose id shows how many are missing.
#[derive(Default)]
struct Numbering<'a> {
    count: usize,
    pending: Vec<&'a str>,
}

impl Numbering<'_> {
    /// Writes the names that `id` needs, and returns the stand-ins among them.
    fn reach(&mut self, id: usize, kind: &str, fact: impl Fn(&str) -> Fact, into: &mut Frame) -> Vec<String> {
        if id < self.count {
            return Vec::new();
        }
        let lost = self.count..(id + 1).saturating_sub(self.pending.len());
        let stand_ins: Vec<String> = lost.map(|id| format!("lost-{kind}-{id}")).collect();
        self.count += stand_ins.len();
        into.extend(stand_ins.iter().map(|name| Entry::Fact(fact(name))));
        self.write_pending(fact, into);
        stand_ins
    }

    fn write_pending(&mut self, fact: impl Fn(&str) -> Fact, into: &mut Frame) {
        self.count += self.pending.len();
        into.extend(self.pending.drain(..).map(|name| Entry::Fact(fact(name))));
    }
}

struct Salvage<'a> {
    journal: Journal,
    frame: Frame,
    students: Numbering<'a>,
    tasks: Numbering<'a>,
    repair: Repair,
}

impl<'a> Salvage<'a> {
    /// Begins as a rebuild does, with the last settings, and then has the checkpoint's facts.
    fn begin(journal: Journal, facts: &'a [u8], later: &[(u64, &[u8])]) -> Result<Self> {
        let mut settings = StoredSettings::default();
        let mut note = |entry| {
            match entry {
                Entry::Fact(Fact::Settings(bytes)) => settings = StoredSettings::from_bytes(bytes)?,
                Entry::Fact(Fact::SettingsEdit(edit)) => settings = settings.edited(edit)?,
                _ => {}
            }
            Ok(())
        };
        read_all(facts, |fact| note(Entry::Fact(fact)))?;
        later.iter().try_for_each(|(_, frame)| read_frame(frame, &mut note))?;
        let frame = Frame::of([Fact::Settings(&settings.to_bytes()), Fact::Salt(random_bytes()?)].map(Entry::Fact));
        let (students, tasks, repair) = Default::default();
        let mut salvage = Self { journal, frame, students, tasks, repair };
        read_all(facts, |fact| match fact {
            Fact::Parameters(_) | Fact::Merge { .. } => Ok(()),
            _ => salvage.keep(Entry::Fact(fact), false),
        })?;
        salvage.write_pending_names();
        Ok(salvage)
    }

    /// Writes every answer of the histories, in the order of the frames as far as those go.
    fn restore(&mut self, histories: &'a [Option<Past>], frames: &[(u64, &'a [u8])]) -> Result<()> {
        let answers = |past: &'a Option<Past>| past.as_ref().map_or(Ok(Vec::new()), Past::answers).map(VecDeque::from);
        let mut unwritten: Vec<_> = histories.iter().map(answers).collect::<Result<_>>()?;

        for (_, frame) in frames {
            read_frame(frame, |entry| match entry {
                Entry::Response { student, answer: read } => {
                    while let Some(answer) = unwritten[student].pop_front() {
                        self.keep(Entry::Response { student, answer }, false)?;
                        if is_stored_as(&answer, &read) {
                            break;
                        }
                        self.repair.restored += 1;
                    }
                    Ok(())
                }
                Entry::Fact(Fact::Parameters(_)) => self.keep(entry, false),
                Entry::Fact(_) | Entry::Void { .. } | Entry::Amendment { .. } => Ok(()),
                _ => self.keep(entry, false),
            })?;
        }
        let mut rest = Vec::new();
        for (student, answers) in StudentId::all(unwritten.len()).zip(unwritten) {
            rest.extend(answers.into_iter().scan(None, |latest, answer| {
                *latest = answer.when().time().max(*latest);
                Some((*latest, Entry::Response { student, answer }))
            }));
        }
        self.repair.restored += rest.len() as u64;
        rest.sort_by_key(|&(time, _)| time);
        rest.into_iter().try_for_each(|(_, entry)| self.keep(entry, false))
    }

    fn keep(&mut self, entry: Entry<'a>, follows_a_loss: bool) -> Result<()> {
        let Self { frame, students, tasks, repair, .. } = self;
        if let Some(student) = entry.last_student()? {
            repair.stand_ins.extend(students.reach(student.index(), "student", |name| Fact::Student(name), frame));
        }
        match entry {
            Entry::Fact(Fact::Student(name)) => students.pending.push(name),
            Entry::Fact(Fact::Task(key)) => tasks.pending.push(key),
            // What is saved may not be what the other replicas hold, so it is no replica.
            Entry::Fact(Fact::Settings(_) | Fact::SettingsEdit(_) | Fact::Membership(_)) | Entry::Epoch(_) => {}
            Entry::Void { .. } if follows_a_loss => repair.dropped_voids += 1,
            Entry::Amendment { .. } if follows_a_loss => {}
            Entry::Response { answer, .. } => {
                repair.stand_ins.extend(tasks.reach(answer.task.index(), "item", |key| Fact::Task(key), frame));
                repair.responses += 1;
                frame.push(entry);
            }
            _ => frame.push(entry),
        }
        if frame.bytes.len() >= FRAME_BYTES {
            self.journal.append(&std::mem::take(frame).bytes)?;
        }
        Ok(())
    }

    fn write_pending_names(&mut self) {
        self.students.write_pending(|name| Fact::Student(name), &mut self.frame);
        self.tasks.write_pending(|key| Fact::Task(key), &mut self.frame);
    }

    fn finish(mut self) -> Result<(Journal, Repair)> {
        self.write_pending_names();
        self.frame.push(new_epoch()?);
        self.journal.append(&self.frame.bytes)?;
        Ok((self.journal, self.repair))
    }
}

/// A history's answer may since have been given an id, or a finer time.
fn is_stored_as(answer: &Answer, read: &Answer) -> bool {
    let times = answer.when().time().zip(read.when().time());
    let is_amended = answer.when().precision() != read.when().precision()
        && times.is_none_or(|(a, b)| (a.0 - b.0).abs() < Time::DAY);
    (answer.task, answer.correct()) == (read.task, read.correct())
        && (answer.when() == read.when() || is_amended)
        && (answer.id == read.id || read.id.is_empty())
}
