//! An operator's corrections: voids, pins, and control over the learned parameters.

use hashbrown::HashSet;

use crate::{
    engine::{Engine, state::State},
    model::Parameters,
    store::{Answer, Entry, Fact, Validity, new_epoch, read_frame, to_bytes},
    types::{Content, Hashes, Log, Missing, PrefixState, Result, is_anonymous},
};

impl Engine {
    /// Takes a response back, and recomputes its student without it. A retry of it stays a duplicate, but its id may be
    /// used again with other content, as for a regrade. Returns false if it was void already.
    pub fn void(&self, student: &str, id: &str) -> Result<bool> {
        let matching = |_: &State, answer: &Answer| !id.is_empty() && answer.id == id;
        self.take_back(student, Validity::Voided, &[], matching)?.ok_or_else(|| {
            Missing::Response(id.into()).error(format!("student {student:?} has no response with id {id:?}"))
        })
    }

    /// Voids the responses with these ids, whoever gave them and whenever they arrive. Returns how many there were.
    pub fn void_everywhere(&self, ids: &[String]) -> Result<u64> {
        if ids.is_empty() {
            return Ok(0);
        }
        let digests: Vec<_> = {
            let catalog = &self.inner.state.read().catalog;
            ids.iter().filter(|id| !catalog.is_void_id(id)).map(|id| catalog.digest("", id)).collect()
        };
        self.writer()?.commit_entries(digests.into_iter().map(|digest| Entry::Fact(Fact::VoidId(digest))))?;

        let wanted: HashSet<&str> = ids.iter().map(String::as_str).filter(|id| !id.is_empty()).collect();
        let ((journal, end), mut found) = (self.journal_so_far(), Vec::new());
        journal.scan(journal.start(), end, |frame, _| {
            read_frame(frame, |entry| {
                if let Entry::Response { student, answer } = entry {
                    found.extend(wanted.get(answer.id).map(|&id| (student, id)));
                }
                Ok(())
            })
        })?;
        found.into_iter().try_fold(0, |voided, (number, id)| {
            let student = self.inner.state.read().catalog.students.get(number).to_owned();
            let taken = self.take_back(&student, Validity::Voided, &[], |_, answer| answer.id == id)?;
            Ok(voided + u64::from(taken == Some(true)))
        })
    }

    /// Forgets the last row of `log`, a whole file, whose line has turned out to be unfinished.
    pub(crate) fn retract_last(&self, log: &Log) -> Result<()> {
        let batch = &log.batch;
        let Some(index) = batch.rows.len().checked_sub(1) else { return Ok(()) };
        let _one_file_at_a_time = self.inner.ingesting.lock();
        let (hashes, row) = (Hashes::of(batch), batch.rows[index]);
        let marks = PrefixState::once().mark(batch, &hashes);
        let mut also = Vec::new();
        if is_anonymous(batch, index) {
            let Some(file) = self.inner.state.read().catalog.prefixes.find(&marks) else { return Ok(()) };
            also.push(Entry::Fact(marks.fact(file, marks.marks.len() - 1..marks.marks.len() - 1)));
        }
        let same = |content: Content| content.hash(0) == hashes.content(row).hash(0);
        let matching = |state: &State, answer: &Answer| {
            answer.id == batch.id(index).unwrap_or_default() && same(state.catalog.content(answer))
        };
        self.take_back(batch.students.get(row.student), Validity::Retracted, &also, matching).map(drop)
    }

    /// Takes back the student's last counted answer that matches. `Some(false)` if those that match are all void.
    fn take_back(
        &self,
        student: &str,
        validity: Validity,
        also: &[Entry],
        matches: impl Fn(&State, &Answer) -> bool,
    ) -> Result<Option<bool>> {
        let mut writer = self.writer()?;
        let found = writer.prepare(|state| {
            let Some(number) = state.catalog.students.look_up(student) else { return Ok(None) };
            let past = state.cache.peek(number, &state.estimates)?.history.read(number, &state.estimates)?;
            let matching = past.answers()?.into_iter().zip(0..).filter(|(answer, _)| matches(state, answer));
            Ok(matching.map(|(answer, position)| (answer.validity() == Validity::Counted, position, number)).max())
        })?;
        if let Some((true, position, student)) = found {
            let entries = [Entry::Void { student, position, validity }, new_epoch()?];
            writer.commit_entries(entries.into_iter().chain(also.iter().copied()))?;
        }
        Ok(found.map(|(counted, ..)| counted))
    }

    /// Holds a student at a level, or with `None` lets the evidence decide again.
    pub fn pin(&self, student: &str, level: Option<&str>) -> Result<()> {
        let mut writer = self.writer()?;
        let student = writer.prepare(|state| {
            level.map(|level| state.catalog.curriculum.require_level(level)).transpose()?;
            let number = state.require_student(student)?;
            state.cache.load(number, &state.estimates).map(|()| number)
        })?;
        writer.commit_entries([Entry::Pin { student, level }])
    }

    /// Stops or resumes the learning of item and skill parameters. Students go on being learned.
    pub fn freeze(&self, frozen: bool) -> Result<()> {
        let mut writer = self.writer()?;
        let is_news = self.inner.state.read().model.is_frozen() != frozen;
        writer.commit_entries(is_news.then_some(Entry::Freeze(frozen)))
    }

    /// Forgets what was learned of an item, whose key or text has been fixed, and learns it anew.
    pub fn reset_item(&self, item: &str) -> Result<()> {
        let mut writer = self.writer()?;
        if self.inner.state.read().catalog.curriculum.find_item(item).is_none() {
            return Err(Missing::Item(item.into()).error(format!("there is no item {item:?}")));
        }
        writer.commit_entries([Entry::ResetItem(item)])
    }

    /// What has been learned of items and skills. It holds nothing of any student.
    pub fn parameters(&self) -> Parameters {
        let state = self.inner.state.read();
        state.model.export_parameters(&state.catalog.curriculum)
    }

    /// Goes on from another deployment's [`Self::parameters`]. Importing the same ones again changes nothing.
    pub fn import_parameters(&self, parameters: &Parameters) -> Result<()> {
        let _rewriting = self.inner.rewriting.lock();
        let bytes = to_bytes(parameters);
        let is_news = {
            let state = self.inner.state.read();
            state.model.check_parameters(&state.catalog.curriculum, parameters)?;
            !state.catalog.has_imported(&bytes)
        };
        self.writer()?.commit_entries(is_news.then_some(Entry::Fact(Fact::Parameters(&bytes))))
    }
}
