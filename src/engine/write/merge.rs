//! Joining two accounts: all that one has is journaled again for the other.

use serde::{Deserialize, Serialize};

use super::{core::Core, enrolment::Enrolment, writer::Writer};
use crate::{
    engine::{
        persist::{HistoryRecord, Past},
        state::{State, in_order},
    },
    store::{Entry, Fact, Validity},
    types::{Id, Invalid, Result, StudentId, Time},
};

/// What a merge did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Merge {
    /// The student whom both names now mean.
    pub student: String,
    /// The responses that they gained; 0 if the accounts were one already.
    pub moved: u64,
    /// Those that both accounts held, which count once.
    pub duplicates: u64,
}

/// The two accounts, as read.
struct Pair {
    from: StudentId,
    into: StudentId,
    pasts: [Past; 2],
    /// The level that only `from` is pinned to.
    pin: Option<String>,
}

impl Core {
    pub fn merge(&self, from: &str, into: &str) -> Result<Merge> {
        // A file's rows are judged by the names that it began with.
        let _between_files = self.lock_ingesting()?;
        let (mut writer, mut enrolment) = (Writer::wait(self)?, Enrolment::default());
        let (mut moved, mut duplicates) = (0, 0);
        if let Some(pair) = writer.prepare(|state| Pair::read(state, (from, into), &mut enrolment))? {
            let [own, other] = [pair.pasts[0].answers()?, pair.pasts[1].answers()?];
            let shared = self.identity.lock().shared(&own, &other);
            let (mut records, mut places, mut voids) = (pair.pasts[0].records()?, 0.., Vec::new());
            records.retain(|record| {
                let Some(answer) = record.answer() else { return true };
                let (twin, counts) =
                    (places.next().and_then(|place| shared.get(&place)), answer.validity() == Validity::Counted);
                *if twin.is_some() { &mut duplicates } else { &mut moved } += u64::from(counts);
                let undone = twin.filter(|&&nth| !counts && other[nth as usize].validity() == Validity::Counted);
                voids.extend(undone.map(|&nth| Entry::Void { student: pair.into, nth, validity: Validity::Voided }));
                twin.is_none() && answer.validity() != Validity::Retracted
            });
            let pin = pair.pin.as_deref().map(|level| Entry::Pin { student: pair.into, level: Some(level) });
            let merge = Entry::Fact(Fact::Merge { from: pair.from, into: pair.into });
            writer.commit_entries(
                enrolment.entries().chain(moved_to(pair.into, records)).chain([merge]).chain(voids).chain(pin),
            )?;
        }
        let accounts = &self.state.read().catalog.students;
        Ok(Merge { student: accounts.get(accounts.require(into)?).into(), moved, duplicates })
    }
}

impl Pair {
    /// `None` if they are one already.
    fn read(state: &State, names: (&str, &str), enrolment: &mut Enrolment) -> Result<Option<Self>> {
        let accounts = &state.catalog.students;
        let (from, into) = (accounts.require(names.0)?, enrolment.number(accounts, names.1)?);
        if accounts.spelling(names.0) == accounts.spelling(names.1) {
            return Err(Invalid::Argument.error("`from` and `into` are the same name; give two accounts"));
        }
        if from == into {
            return Ok(None);
        }
        if accounts.get(from) != accounts.spelling(names.0) {
            return Err(Invalid::Argument.error(format!(
                "{:?} has been merged into {:?}; to move all of that account, give it as `from`",
                names.0,
                accounts.get(from)
            )));
        }
        let read = |student: StudentId| {
            if student.index() >= accounts.len() {
                return Ok((Past::default(), None));
            }
            let known = state.cache.peek(student, &state.estimates)?;
            Result::Ok((known.history.read(student, &state.estimates)?, known.learner.pinned()))
        };
        let ((own, pin), (other, kept_pin)) = (read(from)?, read(into)?);
        let pin = pin.filter(|_| kept_pin.is_none()).map(|depth| state.catalog.curriculum.level_name(depth).into());
        Ok(Some(Self { from, into, pasts: [own, other], pin }))
    }
}

/// Each decision is given the place that it had among the responses.
fn moved_to(student: StudentId, records: Vec<HistoryRecord>) -> Vec<Entry> {
    let steps: Vec<_> = in_order(records).collect();
    let mut reach = steps.iter().find_map(|&(_, time)| time).map(|first| Time(first.0 - 1));
    let last = steps.iter().rposition(|(record, _)| record.answer().is_some());
    let entry = |(place, (record, time)): (usize, (_, Option<Time>))| match record {
        HistoryRecord::Answer(mut answer) => {
            reach = reach.max(time.and(answer.when().last_moment()));
            answer.set_moved(true);
            answer.set_ends_delivery(Some(place) == last);
            Some(Entry::Response { student, answer })
        }
        HistoryRecord::Decision { decision, nodes, .. } => {
            Some(Entry::Decision { student, decision, nodes, after: reach })
        }
        _ => None,
    };
    steps.into_iter().enumerate().filter_map(entry).collect()
}
