//! Questions about students. They change nothing, and but for [`Engine::student`] they answer for a new student too.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Engine, persist::Student, state::State};
use crate::{
    curriculum::Curriculum,
    model::{
        Advice, Blame, ClassGrid, Exam, Forecast, GridBuilder, ItemPrediction, Learner, Next, NextOptions, NodeMastery,
        Profile, Reviews, SkillFeedback, SkillSet, View, Within,
    },
    types::{ExamItem, Missing, Result, StudentId, Tag, Time},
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
    fn scope(&self, curriculum: &Curriculum) -> Result<SkillSet> {
        SkillSet::new(curriculum, self.within.as_ref())
    }
}

impl State {
    pub(super) fn require_student(&self, name: &str) -> Result<StudentId> {
        self.catalog.students.look_up(name).ok_or_else(|| Missing::student(name))
    }

    pub(super) fn view<'a>(&'a self, learner: &'a Learner) -> View<'a> {
        View { model: &self.model, curriculum: &self.catalog.curriculum, learner }
    }

    fn with_view<T>(&self, name: &str, at: Option<Time>, read: impl FnOnce(View) -> Result<T>) -> Result<T> {
        let Some(number) = self.catalog.students.look_up(name) else {
            return read(self.view(&self.model.new_learner()));
        };
        let student = self.cache.peek(number, &self.estimates)?;
        read(self.view(self.learner_at(number, &student, at)?.as_ref()))
    }
}

impl Engine {
    /// Every student's name, sorted.
    pub fn students(&self) -> Vec<String> {
        let known = self.inner.state.read().catalog.students.clone();
        let mut names: Vec<String> = known.iter().filter(|name| !name.is_empty()).map(Into::into).collect();
        names.sort_unstable();
        names
    }

    /// A student's level and why, their ability, tracked nodes and weakest skills; or [`Error::NotFound`].
    pub fn student(&self, student: &str, at: Option<Time>) -> Result<Profile> {
        self.with_student(student, |state, number, known| {
            Ok(state.view(state.learner_at(number, known, at)?.as_ref()).profile(student, at))
        })
    }

    /// The chance of a right answer to each item, were it the student's next.
    ///
    /// ```
    /// use grainwise::{Engine, Options, Response};
    ///
    /// let engine = Engine::in_memory(&Options::default())?;
    /// let before = engine.predict("s-17", &["q1"], None)?[0].p_correct;
    /// engine.observe(&Response::new("s-17", "q1", true))?;
    /// assert!(engine.predict("s-17", &["q1"], None)?[0].p_correct > before);
    /// # Ok::<(), grainwise::Error>(())
    /// ```
    pub fn predict(&self, student: &str, items: &[impl AsRef<str>], at: Option<Time>) -> Result<Vec<ItemPrediction>> {
        self.with_view(student, at, |view| Ok(items.iter().map(|item| view.predict(item.as_ref(), &[], at)).collect()))
    }

    /// As [`Self::predict`], for an item that the skills table may not list.
    pub fn predict_tagged(&self, student: &str, item: &str, tags: &[Tag], at: Option<Time>) -> Result<ItemPrediction> {
        self.with_view(student, at, |view| Ok(view.predict(item, tags, at)))
    }

    /// Mastery of each node of the student's level.
    pub fn tracked(&self, student: &str, focus: &Focus) -> Result<Vec<NodeMastery>> {
        self.with_view(student, focus.at, |view| Ok(view.tracked(&focus.scope(view.curriculum)?, focus.at)))
    }

    /// Mastery of each skill, practised or not, whatever the student's level.
    pub fn mastery(&self, student: &str, focus: &Focus) -> Result<Vec<NodeMastery>> {
        self.with_view(student, focus.at, |view| Ok(view.skills(&focus.scope(view.curriculum)?, focus.at)))
    }

    /// Up to `limit` practised skills on which the student compares worst with the others.
    pub fn feedback(&self, student: &str, focus: &Focus, limit: usize) -> Result<Vec<SkillFeedback>> {
        self.with_view(student, focus.at, |view| Ok(view.weakest(&focus.scope(view.curriculum)?, limit, focus.at)))
    }

    /// An item's skills, from the one most likely at fault for a wrong answer.
    pub fn blame(&self, student: &str, item: &str, tags: &[Tag], at: Option<Time>) -> Result<Vec<Blame>> {
        self.with_view(student, at, |view| view.blame(item, tags, at))
    }

    /// Up to `limit` skills to practise or review next, and those that are done.
    pub fn advice(&self, student: &str, focus: &Focus, limit: usize) -> Result<Advice> {
        self.with_view(student, focus.at, |view| Ok(view.advice(&focus.scope(view.curriculum)?, limit, focus.at)))
    }

    /// What a tutor should serve now: the first item, until no skill is left.
    ///
    /// ```
    /// use grainwise::{Engine, Focus, NextOptions, Options, Response, simulate::Simulation};
    ///
    /// let engine = Engine::in_memory(&Options::with_skills(Simulation::new(&Default::default())?.skills()))?;
    /// let unit = Focus { within: Some(grainwise::Within::Node("algebra-1".into())), at: None };
    /// while let Some(first) = engine.next("s-17", &unit, &NextOptions::default())?.items.first() {
    ///     engine.observe(&Response::new("s-17", &first.item, true))?;
    /// }
    /// assert!(engine.mastery("s-17", &unit)?.iter().all(|skill| skill.mastered));
    /// # Ok::<(), grainwise::Error>(())
    /// ```
    pub fn next(&self, student: &str, focus: &Focus, options: &NextOptions) -> Result<Next> {
        self.read(|state| {
            let (scope, asked) = (focus.scope(&state.catalog.curriculum)?, (options, focus.at));
            let Some(number) = state.catalog.students.look_up(student) else {
                return state.view(&state.model.new_learner()).next(student, &scope, asked, || Ok(Default::default()));
            };
            let known = state.cache.peek(number, &state.estimates)?;
            let learner = state.learner_at(number, &known, focus.at)?;
            state.view(&learner).next(student, &scope, asked, || state.recency(number, &known, focus.at))
        })
    }

    /// Each student's skills that are due for review, up to `limit` of them. Without a moment in `focus`, it is now.
    pub fn due(&self, students: &[impl AsRef<str>], focus: &Focus, limit: usize) -> Result<Vec<Reviews>> {
        let at = focus.at.or_else(|| Some(Time::now()));
        let begin = |curriculum: &Curriculum| Ok((focus.scope(curriculum)?, Vec::new()));
        let add = |(scope, all): &mut (SkillSet, Vec<_>), name: &str, view: View| {
            all.push(view.reviews(name, scope, limit, at))
        };
        // A response may be dated a little ahead of the clock, and is still no thing of the future.
        Ok(self.fold_views(students, focus.at, begin, add)?.1)
    }

    /// Up to `limit` items, from the one whose chance of a right answer is nearest to `target`. Without `candidates`,
    /// they are the items of the skills in focus that need practice or review.
    pub fn rank(
        &self,
        student: &str,
        candidates: Option<&[String]>,
        target: f64,
        focus: &Focus,
        limit: usize,
    ) -> Result<Vec<ItemPrediction>> {
        self.with_view(student, focus.at, |view| {
            let candidates = match candidates {
                Some(given) => given.iter().map(String::as_str).collect(),
                None => view.items_to_practise(&focus.scope(view.curriculum)?, focus.at),
            };
            view.rank(candidates, target, limit, focus.at)
        })
    }

    /// The number of skills in focus.
    pub fn skill_count(&self, focus: &Focus) -> Result<usize> {
        Ok(focus.scope(&self.inner.state.read().catalog.curriculum)?.skills.len())
    }

    /// The grid of students by skills, with who needs help and what to reteach.
    pub fn class(&self, students: &[impl AsRef<str>], focus: &Focus) -> Result<ClassGrid> {
        let begin = |curriculum: &Curriculum| Ok(GridBuilder::new(curriculum, focus.scope(curriculum)?, focus.at));
        Ok(self.fold_views(students, focus.at, begin, |grid, name, view| grid.add(name, &view))?.finish())
    }

    /// Each student's expected score on an exam at a date, with a 90% interval.
    pub fn forecast(&self, students: &[impl AsRef<str>], exam: &[ExamItem], at: Option<Time>) -> Result<Vec<Forecast>> {
        let begin = |curriculum: &Curriculum| Ok((Exam::new(curriculum, exam)?, Vec::new()));
        let add = |(exam, forecasts): &mut (Exam, Vec<_>), _: &str, view: View| forecasts.push(view.forecast(exam, at));
        Ok(self.fold_views(students, at, begin, add)?.1)
    }

    /// Reads a student, known or not. Writers wait meanwhile.
    pub(crate) fn with_view<T>(
        &self,
        name: &str,
        at: Option<Time>,
        mut read: impl FnMut(View) -> Result<T>,
    ) -> Result<T> {
        self.read(|state| state.with_view(name, at, &mut read))
    }

    /// Reads students one at a time, letting writers in between. If a rebuild renumbers the nodes, it begins again.
    pub(crate) fn fold_views<T>(
        &self,
        students: &[impl AsRef<str>],
        at: Option<Time>,
        begin: impl Fn(&Curriculum) -> Result<T>,
        mut add: impl FnMut(&mut T, &str, View),
    ) -> Result<T> {
        'again: loop {
            let (mut sum, estimates) =
                self.read(|state| Ok((begin(&state.catalog.curriculum)?, Arc::downgrade(&state.estimates))))?;
            for name in students.iter().map(AsRef::as_ref) {
                let is_same_state = self.read(|state| {
                    let is_same_state = Arc::as_ptr(&state.estimates) == estimates.as_ptr();
                    state.with_view(name, at, |view| Ok(is_same_state.then(|| add(&mut sum, name, view)).is_some()))
                })?;
                if !is_same_state {
                    continue 'again;
                }
            }
            return Ok(sum);
        }
    }

    /// Reads a student who must exist.
    pub(super) fn with_student<T>(
        &self,
        name: &str,
        mut read: impl FnMut(&State, StudentId, &Student) -> Result<T>,
    ) -> Result<T> {
        self.read(|state| {
            let number = state.require_student(name)?;
            read(state, number, state.cache.peek(number, &state.estimates)?.as_ref())
        })
    }
}
