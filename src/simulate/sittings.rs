//! The students' answers, sitting by sitting.

use super::{
    simulation::{ANSWER_TIME, FIRST_SITTING, Simulation},
    student::{self, SimulatedAnswer, SimulatedStudent},
};
use crate::types::{Response, StudentsTable, Time};

/// Students sit together in cohorts of a class or more, and the cohorts take turns.
const SMALLEST_COHORT: u32 = 30;

const MOST_COHORTS: u32 = 40;

impl Simulation {
    /// Each student's exam score, `true_level` at the end, `first_level`, the response after which it changed
    /// (`changed_after`), and attributes like the paper's.
    pub fn students(&self) -> StudentsTable {
        let rows = (0..self.options.students).map(|number| self.student(number).row()).collect();
        StudentsTable { attributes: student::ATTRIBUTES.map(String::from).into(), rows }
    }

    /// Every response, in time order.
    pub fn responses(&self) -> impl Iterator<Item = Response> + '_ {
        self.answers().map(|(time, answer)| {
            let item = &self.course.items[answer.item as usize].name;
            Response::new(self.student_name(answer.student).to_string(), item, answer.correct).at(time)
        })
    }

    pub(crate) fn student(&self, number: u32) -> SimulatedStudent<'_> {
        SimulatedStudent::new(self, number)
    }

    pub(super) fn answers(&self) -> impl Iterator<Item = (Time, SimulatedAnswer)> + '_ {
        let students = self.options.students;
        let size = students.div_ceil(MOST_COHORTS).max(SMALLEST_COHORT);
        let cohorts = students.div_ceil(size);
        let turn = self.round / i64::from(cohorts);
        let turns = (0..self.rounds()).flat_map(move |round| (0..cohorts).map(move |cohort| (round, cohort)));
        turns.flat_map(move |(round, cohort)| {
            let start = FIRST_SITTING + self.round * i64::from(round) + turn * i64::from(cohort);
            self.sit_together(cohort * size..students.min((cohort + 1) * size), round, Time(start), turn)
        })
    }

    /// One sitting of one cohort, its students answering in turn.
    fn sit_together(
        &self,
        cohort: std::ops::Range<u32>,
        round: u32,
        start: Time,
        time_allowed: i64,
    ) -> impl Iterator<Item = (Time, SimulatedAnswer)> + use<> {
        let earlier = round * self.sitting;
        let (size, length) = (cohort.len(), self.sitting.min(self.options.responses - earlier) as usize);
        let mut answers = Vec::with_capacity(size * length);
        cohort.for_each(|number| self.student(number).sit(earlier, length, start, &mut answers));
        let pace = ANSWER_TIME.min(time_allowed / length as i64);
        (0..size * length).map(move |turn| {
            let time = start.0 + pace * turn as i64 / size as i64;
            (Time(time / 1000 * 1000), answers[turn % size * length + turn / size])
        })
    }
}
