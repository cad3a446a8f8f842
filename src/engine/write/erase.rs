//! The first half of an erasure: tombstones are journaled, and the students are gone from every answer.

use hashbrown::{HashMap, HashSet};

use super::{core::Core, writer::Writer};
use crate::{
    engine::{
        identity::Identity,
        persist::{Past, Student},
        state::State,
    },
    store::{Answer, Entry, Fact, Validity},
    types::{Result, StudentId, Time},
};

/// Live requests are let in after so many students.
const STUDENTS_PER_TURN: usize = 64;

/// An account that is about to be erased.
struct Leaver {
    /// Its own number and name, and those of the accounts that were merged into it.
    names: Vec<(StudentId, String)>,
    past: Past,
    /// See [`torn_names`].
    torn: Vec<StudentId>,
}

/// An account that has been.
pub(crate) struct Erased {
    pub names: Vec<String>,
    pub responses: u64,
}

impl Core {
    /// Names that it does not hold are passed over, and so is anybody who has been active since `inactive_since`.
    pub fn erase(&self, names: &[&str], inactive_since: Option<Time>, now: Time) -> Result<Vec<Erased>> {
        let is_held = |name: &&str| self.state.read().catalog.students.look_up(name).is_some();
        let held: Vec<&str> = names.iter().copied().filter(is_held).collect();
        if held.is_empty() {
            return Ok(Vec::new());
        }
        // A file's rows are judged by the students that it began with. No merge can come meanwhile either.
        let (_between_files, mut erased) = (self.lock_ingesting()?, Vec::new());
        let former = self.state.read().catalog.students.former();
        for names in held.chunks(STUDENTS_PER_TURN) {
            let mut writer = Writer::wait(self)?;
            let leavers = writer.prepare(|state| leavers(state, names, &former, inactive_since))?;
            let (identity, mut facts) = (self.identity.lock(), Vec::new());
            // In no order, so that the hashes say nothing by their places.
            let mut digests = HashSet::new();
            for Leaver { names, past, torn } in &leavers {
                let answers = past.answers()?;
                for (student, name) in names {
                    facts.push(Fact::Erasure { student: *student, name: identity.tombstones.digest(name, "") });
                    facts.extend(tombstones(&identity, (name, now), &answers, &mut digests));
                }
                facts.extend(torn.iter().map(|&student| Fact::Erasure { student, name: [0; 16] }));
                erased.push(Erased {
                    names: names.iter().map(|(_, name)| name.clone()).collect(),
                    responses: answers.len() as u64,
                });
            }
            drop(identity);
            writer.commit_entries(
                facts.into_iter().chain(digests.into_iter().map(Fact::ErasedResponse)).map(Entry::Fact),
            )?;
        }
        Ok(erased)
    }
}

fn leavers(
    state: &State,
    names: &[&str],
    former: &HashMap<StudentId, Vec<StudentId>>,
    inactive_since: Option<Time>,
) -> Result<Vec<Leaver>> {
    let (accounts, mut met, mut leavers) = (&state.catalog.students, HashSet::new(), Vec::new());
    for number in names.iter().filter_map(|name| accounts.look_up(name)).filter(|&number| met.insert(number)) {
        let student = state.cache.peek(number, &state.estimates)?;
        if inactive_since
            .filter(|_| student.history.length > 0)
            .map_or(Ok(true), |since| state.is_inactive(number, &student, since))?
        {
            let numbers = [number].into_iter().chain(former.get(&number).into_iter().flatten().copied());
            let names: Vec<_> = numbers.map(|number| (number, accounts.get(number).to_owned())).collect();
            let torn = torn_names(state, names.iter().map(|(_, name)| name.as_str()))?;
            leavers.push(Leaver { names, past: student.history.read(number, &state.estimates)?, torn });
        }
    }
    leavers.iter_mut().for_each(|leaver| leaver.torn.retain(|&number| met.insert(number)));
    Ok(leavers)
}

/// Students who exist only because a line was read while it ended in the middle of one of `names`.
fn torn_names<'a>(state: &State, names: impl Iterator<Item = &'a str>) -> Result<Vec<StudentId>> {
    let (accounts, mut torn) = (&state.catalog.students, Vec::new());
    let beginnings = names.flat_map(|name| name.char_indices().map(|(end, _)| &name[..end]));
    for (name, number) in beginnings.filter_map(|name| Some((name, accounts.find(name)?))) {
        let Student { learner, history } = &*state.cache.peek(number, &state.estimates)?;
        let is_enrolled =
            || state.catalog.classes.iter().any(|class| accounts.of_class(class).any(|other| other == number));
        if learner.nodes().next().is_none() && history.length > 0 && accounts.get(number) == name && !is_enrolled() {
            let past = history.read(number, &state.estimates)?;
            torn.extend(
                past.answers()?.iter().all(|answer| answer.validity() == Validity::Retracted).then_some(number),
            );
        }
    }
    Ok(torn)
}

/// Returns those of the name, and adds those of the responses to `digests`.
fn tombstones(
    identity: &Identity,
    (name, now): (&str, Time),
    answers: &[Answer],
    digests: &mut HashSet<[u8; 16]>,
) -> [Fact<'static>; 2] {
    let (tombstones, mut earlier) = (&identity.tombstones, HashMap::<u32, u32>::new());
    for answer in answers {
        let item = identity.item_hash(answer.task) as u32;
        let count = earlier.entry(item).or_default();
        digests.insert(tombstones.item_digest(name, item, std::mem::replace(count, *count + 1)));
        digests.extend((!answer.id.is_empty()).then(|| tombstones.digest(name, answer.id)));
    }
    let latest = answers.iter().filter_map(|answer| answer.when().precision().and(answer.when().last_moment())).max();
    tombstones.erasure(name, now, latest, answers.iter().all(|answer| !answer.id.is_empty()))
}
