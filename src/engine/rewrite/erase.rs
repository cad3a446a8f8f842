//! Erasing students from every file of a state.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use rkyv::util::AlignedVec;
use serde::{Deserialize, Serialize};

use super::{
    journal::{Editor, JournalRewrite},
    rewriter::Rewriter,
};
use crate::{
    engine::{
        identity::Tombstones,
        persist::{Feed, Manifest, Student},
        state::State,
        write::Core,
    },
    store::{
        Checkpoint, Entry, Estimates, Fact, Frame, PageKey, PagedLog, Urgency, Validity, append, decode, encode,
        new_epoch,
    },
    types::{Error, Invalid, Result, StudentId, Time, item_hash},
};

/// What an erasure did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Erasure {
    /// The students erased.
    pub erased: u64,
    /// Their responses.
    pub responses: u64,
    /// The students who had been erased before.
    pub already_erased: u64,
    /// Names that this state has never held.
    pub unknown: Vec<String>,
}

impl Rewriter<'_> {
    pub fn erase(&self, students: &[impl AsRef<str>]) -> Result<Erasure> {
        let stored = |name: &str| {
            let known = &self.core.state.read().catalog.students;
            known.look_up(name).map_or(name, |number| known.get(number)).to_owned()
        };
        let students: Vec<String> = students.iter().map(|name| stored(name.as_ref())).collect();
        let names: BTreeSet<&str> = students.iter().map(String::as_str).collect();
        if names.contains("") {
            return Err(Invalid::Argument.error("a student's name is empty; name the student to erase"));
        }
        self.erase_exactly(&names)
    }

    pub(super) fn erase_exactly(&self, names: &BTreeSet<&str>) -> Result<Erasure> {
        loop {
            match self.erase_named(names, None) {
                Err(Error::Busy) => {}
                done => return done,
            }
        }
    }

    /// Fails with `Busy`, having done nothing, if one of the students turns out to be active since `inactive_since`, or
    /// a torn name to be somebody's.
    pub fn erase_named(&self, names: &BTreeSet<&str>, inactive_since: Option<Time>) -> Result<Erasure> {
        let mut writer = self.writer()?;
        let torn = writer.prepare(|state| torn_names(state, names))?;
        let holds_any = names.iter().any(|name| self.core.state.read().catalog.students.find(name).is_some());
        drop(writer);
        let mut eraser = Eraser::new(names, &torn, inactive_since);
        if holds_any {
            let attempt = |eraser: &mut Eraser| self.rewrite(|rewrite| self.rewrite_without(rewrite, eraser));
            if let Err(error) = attempt(&mut eraser) {
                let Error::Damaged(cause) = error else { return Err(error) };
                self.writer()?.replace_estimates(&cause)?;
                eraser = Eraser::new(names, &torn, inactive_since);
                attempt(&mut eraser)?;
            }
        } else {
            names.iter().for_each(|name| eraser.count_absent(name, &self.core.identity.lock().tombstones));
        }
        self.core.purge_rejects(names)?;
        self.list_erasures()?;
        Ok(eraser.erasure)
    }

    /// Copies a checkpoint without the students, and then the journal after it.
    fn rewrite_without(&self, mut rewrite: JournalRewrite, eraser: &mut Eraser) -> Result<()> {
        let (retention, checkpoint) = self.retained_checkpoint()?;
        let old = &retention.0;
        rewrite.transcribe(checkpoint.position, eraser)?;
        let estimates = rewrite.new_estimates()?;
        old.copy_students(&estimates, &checkpoint, |student| !eraser.removes(student))?;
        let manifest = encode(&eraser.edit_manifest(&checkpoint, old, &estimates)?, AlignedVec::new()).into_vec();
        drop(retention);

        let checkpoint =
            Checkpoint { position: rewrite.journal.end(), manifest, checksums: estimates.checksums(), ..checkpoint };
        estimates.commit(&checkpoint)?;
        estimates.shorten_next_open(Urgency::Rest)?;
        let next = State::load(estimates, &checkpoint, rewrite.journal.file(), &self.core.store)?;
        rewrite.take_over(next, eraser)
    }
}

/// Students who exist only because a line was read while it ended in the middle of one of `names`, with their numbers
/// of responses, all since taken back.
fn torn_names(state: &State, names: &BTreeSet<&str>) -> Result<HashMap<StudentId, u32>> {
    let beginnings = names.iter().flat_map(|name| name.char_indices().map(|(end, _)| &name[..end]));
    let mut torn = HashMap::new();
    for id in beginnings.filter(|name| !names.contains(name)).filter_map(|name| state.catalog.students.find(name)) {
        let Student { learner, history } = &*state.cache.peek(id, &state.estimates)?;
        if learner.responses() == 0
            && history
                .read(id, &state.estimates)?
                .answers()?
                .iter()
                .all(|answer| answer.validity() == Validity::Retracted)
        {
            torn.insert(id, history.length);
        }
    }
    Ok(torn)
}

/// What tombstones are made of.
#[derive(Default)]
struct Leaver<'a> {
    name: &'a str,
    latest: Option<Time>,
    ids: HashSet<String>,
    responses: usize,
    /// How often they answered each item, by its hash.
    items: HashMap<u32, u32>,
}

struct Eraser<'a> {
    names: &'a BTreeSet<&'a str>,
    /// For each of [`torn_names`], how many of its responses are still to be met.
    torn: HashMap<StudentId, u32>,
    inactive_since: Option<Time>,
    /// The erased students met so far.
    numbers: HashMap<StudentId, Leaver<'a>>,
    item_hashes: Vec<u32>,
    students_met: u32,
    /// The facts of the new journal.
    facts: PagedLog,
    erasure: Erasure,
}

impl<'a> Eraser<'a> {
    fn new(names: &'a BTreeSet<&'a str>, torn: &HashMap<StudentId, u32>, inactive_since: Option<Time>) -> Self {
        let (numbers, item_hashes, facts, erasure) = Default::default();
        Self { names, torn: torn.clone(), inactive_since, numbers, students_met: 0, item_hashes, facts, erasure }
    }

    fn removes(&self, student: StudentId) -> bool {
        self.numbers.contains_key(&student) || self.torn.contains_key(&student)
    }

    fn edit_manifest(&mut self, checkpoint: &Checkpoint, old: &Estimates, new: &Estimates) -> Result<Manifest> {
        let mut manifest: Manifest = decode(&checkpoint.manifest)?;
        let metadata = &mut manifest.metadata;
        metadata.facts = std::mem::take(&mut self.facts);
        metadata.facts.close_full_pages(PageKey::Facts, new);
        let mut feed = Feed::default();
        metadata.feed.read(0, metadata.feed.length, old, |_, note| {
            if !self.removes(note.student) {
                feed.push(note, new);
            }
        })?;
        metadata.feed = feed;
        for &number in self.numbers.keys() {
            let student: Student = old.read_student(number, Some(checkpoint), decode)?;
            metadata.census.leave(&student.learner);
        }
        Ok(manifest)
    }

    fn count_absent(&mut self, name: &str, tombstones: &Tombstones) {
        match tombstones.erased_at(name) {
            Some(_) => self.erasure.already_erased += 1,
            None => self.erasure.unknown.push(name.into()),
        }
    }

    fn write_tombstones(&mut self, tombstones: &Tombstones, into: &mut Frame) {
        let (now, leavers) = (Time::now(), std::mem::take(&mut self.numbers));
        let leavers: HashMap<&str, Leaver> = leavers.into_values().map(|leaver| (leaver.name, leaver)).collect();
        // In no order, so that the hashes say nothing by their places.
        let mut digests = HashSet::new();
        for &name in self.names {
            let Some(Leaver { latest, ids, responses, items, .. }) = leavers.get(name) else {
                self.count_absent(name, tombstones);
                continue;
            };
            self.erasure.erased += 1;
            into.extend(tombstones.erasure(name, now, *latest, ids.len() == *responses).map(Entry::Fact));
            digests.extend(ids.iter().map(|id| tombstones.digest(name, id)));
            for (&item, &count) in items {
                digests.extend((0..count).map(|earlier| tombstones.item_digest(name, item, earlier)));
            }
        }
        into.extend(digests.into_iter().map(|digest| Entry::Fact(Fact::ErasedResponse(digest))));
    }
}

impl Editor for Eraser<'_> {
    fn edit(&mut self, mut entry: Entry, into: &mut Frame) -> Result<()> {
        match &mut entry {
            Entry::Fact(Fact::Student(name)) => {
                if let Some(&erased) = self.names.get(*name) {
                    self.numbers.insert(StudentId(self.students_met), Leaver { name: erased, ..Leaver::default() });
                }
                if self.removes(StudentId(self.students_met)) {
                    *name = "";
                }
                self.students_met += 1;
            }
            Entry::Response { student, .. } if let Some(left) = self.torn.get_mut(student) => {
                // One more than was taken back is a real student's.
                return left.checked_sub(1).map(|fewer| *left = fewer).ok_or(Error::Busy);
            }
            Entry::Response { student, answer } => {
                if let Some(leaver) = self.numbers.get_mut(student) {
                    leaver.latest = leaver.latest.max(answer.when().precision().and(answer.when().last_moment()));
                    leaver.responses += 1;
                    *leaver.items.entry(self.item_hashes[answer.task]).or_default() += 1;
                    if self.inactive_since.is_some_and(|since| answer.when().time().is_none_or(|time| time >= since)) {
                        return Err(Error::Busy);
                    }
                    leaver.ids.extend((!answer.id.is_empty()).then(|| answer.id.to_owned()));
                    self.erasure.responses += 1;
                    return Ok(());
                }
            }
            Entry::Amendment { student, answer, .. } if let Some(leaver) = self.numbers.get_mut(student) => {
                leaver.ids.extend((!answer.id.is_empty()).then(|| answer.id.to_owned()));
                return Ok(());
            }
            Entry::Fact(Fact::Task(key)) => self.item_hashes.push(item_hash(key) as u32),
            other if other.student().is_some_and(|student| self.removes(student)) => return Ok(()),
            _ => {}
        }
        if let Entry::Fact(fact) = entry {
            append(&fact, &mut self.facts.tail);
        }
        into.push(entry);
        Ok(())
    }

    fn finish(&mut self, core: &Core, into: &mut Frame) -> Result<()> {
        self.write_tombstones(&core.identity.lock().tombstones, into);
        into.push(new_epoch()?);
        Ok(())
    }
}
