//! Simulated students who learn by practice, and may forget.

use hashbrown::HashMap;
use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::{
    course::node_key,
    options::Learning,
    random::{Stream, normal, random},
    simulation::Simulation,
    student::{LOG_SD, Practice, SimulatedStudent},
};
use crate::types::{Response, Result, Time};

/// Each review that comes in time makes a memory last this much longer.
const REVIEW_GAIN: f64 = 2.5;

/// A simulated student for a tutor to teach: they answer whatever they are asked, and learn from it.
pub struct Learner<'a> {
    simulation: &'a Simulation,
    learning: &'a Learning,
    student: SimulatedStudent<'a>,
    name: String,
    pub(crate) responses: u32,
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
