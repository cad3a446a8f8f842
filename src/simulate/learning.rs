//! Simulated students who learn by practice, and may forget.

use hashbrown::HashMap;
use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::{
    Simulation, Stream,
    course::{CourseItem, MEAN_EASINESS, node_key},
    logistic, normal, random,
    student::SimulatedStudent,
};
use crate::{Error, Response, Result, Time};

/// A gradual learner knows a node from the logit of four right answers in five, and tends to the second.
const KNOWN_LOGIT: f64 = 1.386;
const HIGHEST_LOGIT: f64 = 3.2;
/// Where a gradual learner begins again after a lapse.
const LAPSED_LOGIT: f64 = -0.5;
/// Each review that comes in time makes a memory last this much longer.
const REVIEW_GAIN: f64 = 2.5;
/// Of the logarithms of a pace, and of how long a memory lasts.
const LOG_SD: f64 = 0.4;

/// How simulated students learn. Each holds one state of knowledge for each node of their true level.
#[derive(Clone, Debug, PartialEq)]
pub struct Learning {
    /// The share of students whose true level may be coarser than `skill`.
    pub transfer: f64,
    /// The share who learn a node all at once, and not bit by bit.
    pub sudden: f64,
    /// The average student's logit on meeting a node: of knowing it, or for a gradual learner of a right answer.
    pub start: f64,
    /// A sudden learner's chance of learning at each response. A gradual one closes half this share of their gap.
    pub pace: f64,
    /// A sudden learner's chance of a right answer to an average item that they do not know.
    pub guess: f64,
    /// Their chance of a wrong answer to one that they know.
    pub slip: f64,
    /// The median days until a [`Learner`] forgets a node that they do not review. A log's students never do.
    pub memory_days: Option<f64>,
}

impl Default for Learning {
    fn default() -> Self {
        Self { transfer: 1.0, sudden: 0.5, start: -0.5, pace: 0.2, guess: 0.25, slip: 0.08, memory_days: None }
    }
}

impl Learning {
    pub(super) fn check(&self) -> Result<()> {
        let Self { transfer, sudden, start, pace, guess, slip, memory_days } = *self;
        let are_shares = [transfer, sudden, pace, guess, slip].iter().all(|share| (0.0..=1.0).contains(share));
        if are_shares && start.is_finite() && memory_days.is_none_or(|days| days > 0.0) {
            return Ok(());
        }
        Err(Error::Input(format!("{self:?} is out of range; give shares and chances from 0 to 1, and days above 0")))
    }
}

/// A student's work on one node.
#[derive(Clone, Copy, Default)]
pub(super) struct Practice {
    /// Since the last lapse.
    pub responses: u32,
    pub lapses: u32,
}

impl SimulatedStudent<'_> {
    /// Whether the student knows a node, and their logit of a right answer to an average item of it.
    fn knowledge(&self, learning: &Learning, node: u32, practice: Practice) -> (bool, f64) {
        let is_sudden = self.random(Stream::Manner, 0).random_bool(learning.sudden);
        let random = &mut self.random(Stream::Effect, node | practice.lapses << 16);
        let (start, pace) =
            (learning.start + self.ability(), (learning.pace * (LOG_SD * normal(random)).exp()).min(1.0));
        let responses = f64::from(practice.responses);
        if is_sudden {
            let unknown_at_first = if practice.lapses > 0 { 1.0 } else { logistic(-start) };
            let knows = !random.random_bool(unknown_at_first * (1.0 - pace).powf(responses));
            let right = if knows { 1.0 - learning.slip } else { learning.guess };
            (knows, (right / (1.0 - right)).ln())
        } else {
            let first = if practice.lapses > 0 { LAPSED_LOGIT } else { start + normal(random) };
            let logit = first.max(HIGHEST_LOGIT + (first - HIGHEST_LOGIT) * (1.0 - pace / 2.0).powf(responses));
            (logit >= KNOWN_LOGIT, logit)
        }
    }

    pub(super) fn chance_after(&self, learning: &Learning, item: &CourseItem, node: u32, practice: Practice) -> f64 {
        logistic(self.knowledge(learning, node, practice).1 + item.easiness - MEAN_EASINESS)
    }
}

/// A simulated student for a tutor to teach: they answer whatever they are asked, and learn from it.
pub struct Learner<'a> {
    simulation: &'a Simulation,
    learning: &'a Learning,
    student: SimulatedStudent<'a>,
    name: String,
    responses: u32,
    memories: HashMap<u32, Memory>,
    luck: Pcg64Mcg,
}

#[derive(Clone, Copy)]
struct Memory {
    practice: Practice,
    reviews: i32,
    last: Time,
}

impl Simulation {
    /// The students, before any practice. There are none unless the options have `learning`.
    pub fn learners(&self) -> impl Iterator<Item = Learner<'_>> {
        self.options.learning.iter().flat_map(move |learning| {
            (0..self.options.students).map(move |number| Learner {
                simulation: self,
                learning,
                student: self.student(number),
                name: self.student_name(number).to_string(),
                responses: 0,
                memories: HashMap::new(),
                luck: random(self.options.seed, Stream::Sitting, number, 0),
            })
        })
    }
}

impl Learner<'_> {
    /// Their name in responses.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many answers they have given.
    pub fn responses(&self) -> u32 {
        self.responses
    }

    /// Whether they know a skill of the course at a moment since their last response.
    pub fn knows(&self, skill: &str, time: Time) -> Result<bool> {
        let node = self.node_of(self.simulation.course.skill(skill)?);
        Ok(self.student.knowledge(self.learning, node, self.memory(node, time).practice).0)
    }

    /// Their answer to an item of the course.
    pub fn answer(&mut self, item: &str, time: Time) -> Result<Response> {
        let asked = self.simulation.course.item(item)?;
        let node = self.node_of(asked.skills[0]);
        let mut memory = self.memory(node, time);
        let correct = self.luck.random_bool(self.student.chance_after(self.learning, asked, node, memory.practice));
        memory.practice.responses += 1;
        self.memories.insert(node, memory);
        self.responses += 1;
        Ok(Response::new(&self.name, item, correct).at(time))
    }

    fn node_of(&self, skill: usize) -> u32 {
        node_key(skill, self.student.depth_after(self.responses))
    }

    /// What is left of a node by `time`.
    fn memory(&self, node: u32, time: Time) -> Memory {
        let fresh = Memory { practice: Practice::default(), reviews: 0, last: time };
        let Memory { practice, reviews, last } = self.memories.get(&node).copied().unwrap_or(fresh);
        let spread = LOG_SD * normal(&mut self.student.random(Stream::Memory, node | practice.lapses << 16));
        let lasts = self.learning.memory_days.map_or(f64::MAX, |days| days * REVIEW_GAIN.powi(reviews) * spread.exp());
        match (time.0 - last.0) as f64 / Time::DAY as f64 / lasts {
            1.0.. => Memory { practice: Practice { responses: 0, lapses: practice.lapses + 1 }, ..fresh },
            used => Memory { practice, reviews: reviews + i32::from(used >= 0.25), last: time },
        }
    }
}
