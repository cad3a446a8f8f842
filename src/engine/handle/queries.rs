//! Questions about students. They change nothing, and but for [`Engine::student`] they answer for a new student too.

use std::{collections::BTreeSet, io::Write};

use super::open::Engine;
use crate::{
    curriculum::Curriculum,
    engine::{
        persist::TrajectoryPoint,
        read::{Export, Focus, PastResponse, StateReader},
    },
    model::{
        Advice, Blame, ClassGrid, Exam, Forecast, GridBuilder, ItemPrediction, Next, NextOptions, NodeMastery,
        Parameters, Profile, Reviews, SkillFeedback, SkillSet, View,
    },
    types::{ExamItem, Result, Tag, TextWriter, Time},
};

impl Engine {
    /// Every student's name, sorted.
    pub fn students(&self) -> Vec<String> {
        self.state_reader().students()
    }

    /// The students that [`Self::erase_inactive`] would erase.
    pub fn inactive_students(&self, since: Time) -> Result<Vec<String>> {
        let (mut active, mut inactive) = (BTreeSet::new(), BTreeSet::new());
        for core in self.courses.all()? {
            let [own_active, own_inactive] = StateReader { core: &core }.by_activity(since)?;
            active.extend(own_active);
            inactive.extend(own_inactive);
        }
        Ok(inactive.difference(&active).cloned().collect())
    }

    /// Those of these students that some course has.
    pub(crate) fn held_anywhere(&self, mut students: Vec<String>) -> Result<Vec<String>> {
        let cores = self.courses.all()?;
        students.retain(|name| cores.iter().any(|core| core.state.read().catalog.students.look_up(name).is_some()));
        Ok(students)
    }

    /// What has been learned of items and skills. It holds nothing of any student.
    pub fn parameters(&self) -> Parameters {
        self.state_reader().parameters()
    }

    /// A student's level and why, their ability, tracked nodes and weakest skills; or [`Error::NotFound`](crate::Error::NotFound).
    pub fn student(&self, student: &str, at: Option<Time>) -> Result<Profile> {
        self.state_reader().with_student(student, |state, number, known| {
            Ok(state
                .view(state.learner_at(number, known, at)?.as_ref())
                .profile((state.catalog.students.get(number), number.0), at))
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
        self.state_reader()
            .with_view(student, at, |view| Ok(items.iter().map(|item| view.predict(item.as_ref(), &[], at)).collect()))
    }

    /// As [`Self::predict`], for an item that the skills table may not list.
    pub fn predict_tagged(&self, student: &str, item: &str, tags: &[Tag], at: Option<Time>) -> Result<ItemPrediction> {
        self.state_reader().with_view(student, at, |view| Ok(view.predict(item, tags, at)))
    }

    /// Mastery of each node of the student's level.
    pub fn tracked(&self, student: &str, focus: &Focus) -> Result<Vec<NodeMastery>> {
        self.state_reader()
            .with_view(student, focus.at, |view| Ok(view.tracked(&focus.skill_set(view.curriculum)?, focus.at)))
    }

    /// Mastery of each skill, practised or not, whatever the student's level.
    pub fn mastery(&self, student: &str, focus: &Focus) -> Result<Vec<NodeMastery>> {
        self.state_reader()
            .with_view(student, focus.at, |view| Ok(view.skills(&focus.skill_set(view.curriculum)?, focus.at)))
    }

    /// Up to `limit` practised skills on which the student compares worst with the others.
    pub fn feedback(&self, student: &str, focus: &Focus, limit: usize) -> Result<Vec<SkillFeedback>> {
        self.state_reader()
            .with_view(student, focus.at, |view| Ok(view.weakest(&focus.skill_set(view.curriculum)?, limit, focus.at)))
    }

    /// An item's skills, from the one most likely at fault for a wrong answer.
    pub fn blame(&self, student: &str, item: &str, tags: &[Tag], at: Option<Time>) -> Result<Vec<Blame>> {
        self.state_reader().with_view(student, at, |view| view.blame(item, tags, at))
    }

    /// Up to `limit` skills to practise or review next, and those that are done.
    pub fn advice(&self, student: &str, focus: &Focus, limit: usize) -> Result<Advice> {
        self.state_reader()
            .with_view(student, focus.at, |view| Ok(view.advice(&focus.skill_set(view.curriculum)?, limit, focus.at)))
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
        self.state_reader().read(|state| {
            let (skill_set, asked) = (focus.skill_set(&state.catalog.curriculum)?, (options, focus.at));
            let Some(number) = state.catalog.students.look_up_own(student)? else {
                return state
                    .view(&state.model.new_learner())
                    .next(student, &skill_set, asked, || Ok(Default::default()));
            };
            let known = state.cache.peek(number, &state.estimates)?;
            let learner = state.learner_at(number, &known, focus.at)?;
            state.view(&learner).next(student, &skill_set, asked, || state.recency(number, &known, focus.at))
        })
    }

    /// Each student's skills that are due for review, up to `limit` of them. Without a moment in `focus`, it is now.
    pub fn due(&self, students: &[impl AsRef<str>], focus: &Focus, limit: usize) -> Result<Vec<Reviews>> {
        let at = focus.at.or_else(|| Some(Time::now()));
        let begin = |curriculum: &Curriculum| Ok((focus.skill_set(curriculum)?, Vec::new()));
        let add = |(skill_set, all): &mut (SkillSet, Vec<_>), name: &str, view: View| {
            all.push(view.reviews(name, skill_set, limit, at))
        };
        // A response may be dated a little ahead of the clock, and is still no thing of the future.
        Ok(self.state_reader().fold_views(students, focus.at, begin, add)?.1)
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
        self.state_reader().with_view(student, focus.at, |view| {
            let candidates = match candidates {
                Some(given) => given.iter().map(String::as_str).collect(),
                None => view.items_to_practise(&focus.skill_set(view.curriculum)?, focus.at),
            };
            view.rank(candidates, target, limit, focus.at)
        })
    }

    /// The number of skills in focus.
    pub fn skill_count(&self, focus: &Focus) -> Result<usize> {
        Ok(focus.skill_set(&self.core.state.read().catalog.curriculum)?.skills.len())
    }

    /// The grid of students by skills, with who needs help and what to reteach.
    pub fn class(&self, students: &[impl AsRef<str>], focus: &Focus) -> Result<ClassGrid> {
        let begin = |curriculum: &Curriculum| Ok(GridBuilder::new(curriculum, focus.skill_set(curriculum)?, focus.at));
        Ok(self
            .state_reader()
            .fold_views(students, focus.at, begin, |grid, name, view| grid.add(name, &view))?
            .finish())
    }

    /// Each student's expected score on an exam at a date, with a 90% interval.
    pub fn forecast(&self, students: &[impl AsRef<str>], exam: &[ExamItem], at: Option<Time>) -> Result<Vec<Forecast>> {
        let begin = |curriculum: &Curriculum| Ok((Exam::new(curriculum, exam)?, Vec::new()));
        let add = |(exam, forecasts): &mut (Exam, Vec<_>), _: &str, view: View| forecasts.push(view.forecast(exam, at));
        Ok(self.state_reader().fold_views(students, at, begin, add)?.1)
    }

    /// One student's responses in the order applied, voided ones among them.
    pub fn responses(&self, student: &str) -> Result<Vec<PastResponse>> {
        self.state_reader().responses(student)
    }

    /// How a student's ability and fit have moved: a point every few responses, at each switch, and now.
    pub fn trajectory(&self, student: &str) -> Result<Vec<TrajectoryPoint>> {
        self.state_reader().trajectory(student)
    }

    /// Writes one table as CSV that is safe to open in a spreadsheet. With a `student`, only their rows.
    pub fn export(&self, table: Export, student: Option<&str>, out: &mut dyn Write) -> Result<()> {
        self.export_at(table, student, None, out)
    }

    /// As [`Self::export`], with the students or their mastery as of a moment.
    pub fn export_at(&self, table: Export, student: Option<&str>, at: Option<Time>, out: &mut dyn Write) -> Result<()> {
        self.state_reader().export(table, student, at, &mut TextWriter::csv(out))
    }
}
