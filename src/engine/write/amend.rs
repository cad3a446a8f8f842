//! An operator's corrections: voids, pins, and control over the learned parameters.

use hashbrown::HashSet;

use super::{core::Core, writer::Writer};
use crate::{
    engine::state::Catalog,
    store::{Answer, Entry, Fact, Validity, read_frame},
    types::{Missing, Result, comparable_id},
};

impl Writer<'_> {
    pub fn void(&mut self, student: &str, id: &str) -> Result<bool> {
        let matching = |_: &Catalog, answer: &Answer| !id.is_empty() && comparable_id(answer.id) == comparable_id(id);
        self.take_back(student, Validity::Voided, None, matching)?.ok_or_else(|| {
            Missing::Response(id.into()).error(format!("student {student:?} has no response with id {id:?}"))
        })
    }

    /// Takes back the student's last counted answer that matches. `Some(false)` if those that match are all void.
    pub(super) fn take_back(
        &mut self,
        student: &str,
        validity: Validity,
        also: Option<Entry>,
        matches: impl Fn(&Catalog, &Answer) -> bool,
    ) -> Result<Option<bool>> {
        let found = self.prepare(|state| {
            let Some(number) = state.catalog.students.look_up_own(student)? else { return Ok(None) };
            let past = state.cache.peek(number, &state.estimates)?.history.read(number, &state.estimates)?;
            let matching = past.answers()?.into_iter().zip(0..).filter(|(answer, _)| matches(&state.catalog, answer));
            Ok(matching.map(|(answer, nth)| (answer.validity() == Validity::Counted, nth, number)).max())
        })?;
        if let Some((true, nth, student)) = found {
            self.commit_entries([Entry::Void { student, nth, validity }].into_iter().chain(also))?;
        }
        Ok(found.map(|(counted, ..)| counted))
    }

    pub fn pin(&mut self, student: &str, level: Option<&str>) -> Result<()> {
        let student = self.prepare(|state| {
            level.map(|level| state.catalog.curriculum.require_level(level)).transpose()?;
            state.catalog.students.require(student)
        })?;
        self.commit_entries([Entry::Pin { student, level }])
    }

    pub fn freeze(&mut self, frozen: bool) -> Result<()> {
        let is_news = self.core.state.read().model.is_frozen() != frozen;
        self.commit_entries(is_news.then_some(Entry::Freeze(frozen)))
    }

    pub fn reset_item(&mut self, item: &str) -> Result<()> {
        if self.core.state.read().catalog.curriculum.find_item(item).is_none() {
            return Err(Missing::Item(item.into()).error(format!("there is no item {item:?}")));
        }
        self.commit_entries([Entry::ResetItem(item)])
    }
}

impl Core {
    pub fn void_everywhere(&self, ids: &[String]) -> Result<u64> {
        if ids.is_empty() {
            return Ok(0);
        }
        let digests: Vec<_> = {
            let tombstones = &self.identity.lock().tombstones;
            ids.iter().filter(|id| !tombstones.is_void_id(id)).map(|id| tombstones.digest("", id)).collect()
        };
        Writer::wait(self)?.commit_entries(digests.into_iter().map(|digest| Entry::Fact(Fact::VoidId(digest))))?;

        let wanted: HashSet<_> = ids.iter().map(|id| comparable_id(id)).filter(|id| !id.is_empty()).collect();
        let ((journal, end), mut found) = (self.journal_so_far(), Vec::new());
        journal.scan(journal.start(), end, |frame, _| {
            read_frame(frame, |entry| {
                if let Entry::Response { student, answer } = entry {
                    found.extend(wanted.get(&*comparable_id(answer.id)).map(|id| (student, id)));
                }
                Ok(())
            })
        })?;
        found.into_iter().try_fold(0, |voided, (number, id)| {
            let student = self.state.read().catalog.students.get(number).to_owned();
            if student.is_empty() {
                return Ok(voided);
            }
            let taken = Writer::wait(self)?
                .take_back(&student, Validity::Voided, None, |_, answer| comparable_id(answer.id) == *id)?;
            Ok(voided + u64::from(taken == Some(true)))
        })
    }
}
