//! Simulated students of known grain, for fixtures, demonstrations and benchmarks.
//!
//! The hierarchy has 5 strands, 39 standards and 106 skills. Each student has an ability, a monthly growth, and
//! effects of standard deviation 1 on the nodes of one level, their *true level*. They practise in sittings, five
//! items of a random skill at a time. Everything follows from the seed, and nothing from the clock.
//!
//! With [`Learning`], they hold a state of knowledge on each of those nodes instead, which practice moves. A tutor can
//! then teach them: see [`Simulation::learners`].
//!
//! ```
//! use grainwise::simulate::{Options, Simulation};
//!
//! let class = Simulation::new(&Options { students: 3, responses: 40, ..Options::default() })?;
//! assert_eq!(class.responses().count(), 120);
//! # Ok::<(), grainwise::Error>(())
//! ```

mod course;
mod files;
mod learning;
mod student;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

pub use self::learning::{Learner, Learning};
use self::{
    course::{Course, LEVELS},
    student::{BLOCK, SimulatedAnswer, SimulatedStudent},
};
use crate::{Error, ExamItem, Response, Result, SkillsTable, StudentsTable, Time};

/// 2024-09-02T08:00:00Z.
const FIRST_SITTING: i64 = 1_725_264_000_000;
const SCHOOL_YEAR: i64 = 270 * Time::DAY;
const LONGEST_ROUND: i64 = 18 * Time::DAY;
const LONGEST_SITTING: u32 = 20;
const ANSWER_TIME: i64 = 60_000;
/// Students sit together in cohorts of a class or more, and the cohorts take turns.
const SMALLEST_COHORT: u32 = 30;
const MOST_COHORTS: u32 = 40;
const MOST_STUDENTS: u32 = 100_000_000;

/// What to simulate.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// How many students.
    pub students: u32,
    /// How many responses each gives.
    pub responses: u32,
    /// The same seed gives the same data.
    pub seed: u64,
    /// The share of students whose true level changes, once, 30 to 60% of the way through.
    pub changing: f64,
    /// Adds what the paper's tutor had: items with two skills, and scaffolds that follow a wrong answer.
    pub paper_shaped: bool,
    /// Makes the students learn by practice, and go through the skills in order.
    pub learning: Option<Learning>,
}

impl Default for Options {
    fn default() -> Self {
        Self { students: 30, responses: 300, seed: 1, changing: 0.1, paper_shaped: false, learning: None }
    }
}

/// A simulated course with its students. Responses are made as they are read, so any size takes little memory.
#[derive(Clone, Debug)]
pub struct Simulation {
    options: Options,
    course: Course,
    /// Responses in a sitting.
    sitting: u32,
    /// Milliseconds in which every student sits once.
    round: i64,
}

impl Simulation {
    /// Draws the course. Fails if an option is out of range.
    pub fn new(options: &Options) -> Result<Self> {
        if !(1..=MOST_STUDENTS).contains(&options.students) || options.responses == 0 {
            return Err(Error::Input(format!("simulate 1 to {MOST_STUDENTS} students, with 1 response or more each")));
        }
        if !(0.0..=1.0).contains(&options.changing) {
            return Err(Error::Input(format!("the changing share is {}; set it from 0 to 1", options.changing)));
        }
        if options.paper_shaped && options.learning.is_some() {
            return Err(Error::Input(
                "the paper's students do not learn by practice; simulate one kind or the other".into(),
            ));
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

    /// When the exam is taken: just after the last round of sittings.
    pub fn exam_time(&self) -> Time {
        Time((FIRST_SITTING + self.round * i64::from(self.rounds())) / 1000 * 1000)
    }

    /// When a student who sits once a day gives the response that follows their first `responses`.
    pub fn daily_time(responses: u32) -> Time {
        let (day, place) = (responses / LONGEST_SITTING, responses % LONGEST_SITTING);
        Time(FIRST_SITTING + i64::from(day) * Time::DAY + i64::from(place) * ANSWER_TIME)
    }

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

    fn rounds(&self) -> u32 {
        self.options.responses.div_ceil(self.sitting)
    }

    fn student(&self, number: u32) -> SimulatedStudent<'_> {
        SimulatedStudent::new(self, number)
    }

    fn student_name(&self, number: u32) -> impl std::fmt::Display {
        let width = (self.options.students.ilog10() as usize + 1).max(3);
        std::fmt::from_fn(move |out| write!(out, "s{:0width$}", number + 1))
    }

    fn answers(&self) -> impl Iterator<Item = (Time, SimulatedAnswer)> + '_ {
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

/// What a random stream is for.
#[derive(Clone, Copy)]
enum Stream {
    Course,
    Traits,
    Effect,
    Sitting,
    Exam,
    Manner,
    Order,
    Memory,
}

/// A stream that depends on nothing but its arguments, so that no student need be kept in memory.
fn random(seed: u64, stream: Stream, student: u32, index: u32) -> Pcg64Mcg {
    let key = [stream as u32, student, index].map(u32::to_le_bytes);
    Pcg64Mcg::from_seed(xxhash_rust::xxh3::xxh3_128_with_seed(key.as_flattened(), seed).to_le_bytes())
}

fn normal(random: &mut Pcg64Mcg) -> f64 {
    rand::RngExt::sample(random, rand_distr::StandardNormal)
}

fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

fn level_name(depth: usize) -> &'static str {
    depth.checked_sub(1).map_or(crate::OVERALL, |level| LEVELS[level])
}
