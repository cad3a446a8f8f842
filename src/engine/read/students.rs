//! Students as queries see them. A student who is not known is a new one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    curriculum::Curriculum,
    engine::{
        persist::Student,
        state::State,
        write::{Core, Writer},
    },
    model::{Learner, Parameters, SkillSet, View, Within},
    types::{Error, Id, Result, StudentId, Time, progress},
};

/// Which part of the curriculum a question is about, and which moment. The default is all of it, as of the student's
/// last response.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Focus {
    /// A course or unit.
    pub within: Option<Within>,
    /// The moment. An earlier one leaves out the responses after it.
    pub at: Option<Time>,
}

impl Focus {
    pub(crate) fn skill_set(&self, curriculum: &Curriculum) -> Result<SkillSet> {
        SkillSet::new(curriculum, self.within.as_ref())
    }
}

impl State {
    pub fn view<'a>(&'a self, learner: &'a Learner) -> View<'a> {
        View { model: &self.model, curriculum: &self.catalog.curriculum, learner }
    }

    fn with_view<T>(&self, name: &str, at: Option<Time>, read: impl FnOnce(View) -> Result<T>) -> Result<T> {
        let Some(number) = self.catalog.students.look_up_own(name)? else {
            return read(self.view(&self.model.new_learner()));
        };
        let student = self.cache.peek(number, &self.estimates)?;
        read(self.view(self.learner_at(number, &student, at)?.as_ref()))
    }
}

/// Reads the state. Writers wait only while one student is read.
#[derive(Clone, Copy)]
pub(crate) struct StateReader<'a> {
    pub core: &'a Core,
}

impl StateReader<'_> {
    /// Runs a query. If it meets damage, it runs again after a rebuild.
    pub fn read<T>(&self, mut query: impl FnMut(&State) -> Result<T>) -> Result<T> {
        let first_try = query(&self.core.state.read());
        let Err(Error::Damaged(_)) = first_try else { return first_try };
        Writer::wait(self.core)?.prepare(|state| query(state))
    }

    /// Reads a student, known or not. Writers wait meanwhile.
    pub fn with_view<T>(&self, name: &str, at: Option<Time>, mut read: impl FnMut(View) -> Result<T>) -> Result<T> {
        self.read(|state| state.with_view(name, at, &mut read))
    }

    /// Reads students one at a time, letting writers in between. If a rebuild renumbers the nodes, it begins again.
    pub fn fold_views<T>(
        &self,
        students: &[impl AsRef<str>],
        at: Option<Time>,
        begin: impl Fn(&Curriculum) -> Result<T>,
        add: impl FnMut(&mut T, &str, View),
    ) -> Result<T> {
        self.fold_views_then(students, at, begin, add, |sum, _| Ok(sum))
    }

    /// The same, with a last step under the same numbering.
    pub fn fold_views_then<T, U>(
        &self,
        students: &[impl AsRef<str>],
        at: Option<Time>,
        begin: impl Fn(&Curriculum) -> Result<T>,
        mut add: impl FnMut(&mut T, &str, View),
        finish: impl FnOnce(T, &Curriculum) -> Result<U>,
    ) -> Result<U> {
        'again: loop {
            let (mut sum, estimates) =
                self.read(|state| Ok((begin(&state.catalog.curriculum)?, Arc::downgrade(&state.estimates))))?;
            let is_same = |state: &State| Arc::as_ptr(&state.estimates) == estimates.as_ptr();
            for name in students.iter().map(AsRef::as_ref) {
                progress::check()?;
                let is_added = self.read(|state| {
                    state.with_view(name, at, |view| Ok(is_same(state).then(|| add(&mut sum, name, view)).is_some()))
                })?;
                if !is_added {
                    continue 'again;
                }
            }
            let state = self.core.state.read();
            if is_same(&state) {
                return finish(sum, &state.catalog.curriculum);
            }
        }
    }

    /// Reads a student who must exist.
    pub fn with_student<T>(
        &self,
        name: &str,
        mut read: impl FnMut(&State, StudentId, &Student) -> Result<T>,
    ) -> Result<T> {
        self.read(|state| {
            let number = state.catalog.students.require(name)?;
            read(state, number, state.cache.peek(number, &state.estimates)?.as_ref())
        })
    }

    /// The students who have been active since then, and those who have not.
    pub fn by_activity(&self, since: Time) -> Result<[Vec<String>; 2]> {
        let mut lists = [Vec::new(), Vec::new()];
        for name in self.students() {
            // A name in a class shows no activity, and is no reason to erase either.
            let judged = self.with_student(&name, |state, number, student| {
                Ok((student.history.length > 0).then_some(state.is_inactive(number, student, since)?))
            });
            match judged {
                Ok(Some(is_inactive)) => lists[usize::from(is_inactive)].push(name),
                Ok(None) | Err(Error::NotFound(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(lists)
    }

    pub fn parameters(&self) -> Parameters {
        let state = self.core.state.read();
        state.model.export_parameters(&state.catalog.curriculum)
    }

    pub fn read_everybody(&self) -> Result<()> {
        let mut all = StudentId::all(self.core.state.read().catalog.students.len());
        all.try_for_each(|student| {
            self.read(|state| match state.catalog.students.get(student) {
                "" => Ok(()),
                _ => state.cache.peek(student, &state.estimates)?.history.read(student, &state.estimates).map(drop),
            })
        })
    }
}
