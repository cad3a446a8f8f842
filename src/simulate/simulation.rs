//! A simulated course and its timetable.

use super::{
    course::Course,
    options::{Learning, Options},
};
use crate::types::{ExamItem, Invalid, Result, SkillsTable, Time};

/// 2024-09-02T08:00:00Z.
pub(super) const FIRST_SITTING: i64 = 1_725_264_000_000;

const SCHOOL_YEAR: i64 = 270 * Time::DAY;

const LONGEST_ROUND: i64 = 18 * Time::DAY;

const LONGEST_SITTING: u32 = 20;

pub(super) const ANSWER_TIME: i64 = 60_000;

const MOST_STUDENTS: u32 = 100_000_000;

/// A simulated course with its students. Responses are made as they are read, so any size takes little memory.
#[derive(Clone, Debug)]
pub struct Simulation {
    pub(crate) options: Options,
    pub(crate) course: Course,
    /// Responses in a sitting.
    pub(super) sitting: u32,
    /// Milliseconds in which every student sits once.
    pub(super) round: i64,
}

/// Items of one skill that are practised in a row.
pub(super) const BLOCK: u32 = 5;

impl Simulation {
    /// Draws the course. Fails if an option is out of range.
    pub fn new(options: &Options) -> Result<Self> {
        if !(1..=MOST_STUDENTS).contains(&options.students) || options.responses == 0 {
            return Err(Invalid::Argument
                .error(format!("simulate 1 to {MOST_STUDENTS} students, with 1 response or more each")));
        }
        if !(0.0..=1.0).contains(&options.changing) {
            return Err(
                Invalid::Argument.error(format!("the changing share is {}; set it from 0 to 1", options.changing))
            );
        }
        if options.paper_shaped && options.learning.is_some() {
            return Err(Invalid::Argument
                .error("the paper's students do not learn by practice; simulate one kind or the other"));
        }
        options.learning.iter().try_for_each(Learning::check)?;
        let sitting = (options.responses / 4 / BLOCK * BLOCK).clamp(BLOCK, LONGEST_SITTING);
        let round = (SCHOOL_YEAR / i64::from(options.responses.div_ceil(sitting))).min(LONGEST_ROUND);
        Ok(Self { options: options.clone(), course: Course::new(options), sitting, round })
    }

    /// The practice items on the levels `strand`, `standard` and `skill`.
    pub fn skills(&self) -> SkillsTable {
        self.course.table()
    }

    /// An exam of items that nobody has practised.
    pub fn exam(&self) -> Vec<ExamItem> {
        self.course.exam_items()
    }

    /// The same in the form of a skills table.
    pub(crate) fn exam_table(&self) -> SkillsTable {
        self.course.table_of(&self.course.exam)
    }

    /// When the exam is taken: just after the last round of sittings.
    pub fn exam_time(&self) -> Time {
        Time((FIRST_SITTING + self.round * i64::from(self.rounds())) / 1000 * 1000)
    }

    /// When a student who sits once a day gives the response that follows their first `responses`.
    pub fn daily_time(responses: u32) -> Time {
        let (day, place) = (responses / LONGEST_SITTING, responses % LONGEST_SITTING);
        Time(FIRST_SITTING + i64::from(day) * Time::DAY + i64::from(place) * ANSWER_TIME)
    }

    pub(super) fn rounds(&self) -> u32 {
        self.options.responses.div_ceil(self.sitting)
    }

    pub(crate) fn student_name(&self, number: u32) -> impl std::fmt::Display {
        let width = (self.options.students.ilog10() as usize + 1).max(3);
        std::fmt::from_fn(move |out| write!(out, "s{:0width$}", number + 1))
    }
}
