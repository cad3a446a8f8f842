//! One simulated student: their traits, their answers and their exam.

use rand::{RngExt, seq::SliceRandom};
use rand_pcg::Pcg64Mcg;

use super::{
    course::{CourseItem, ITEMS_PER_SKILL, LEVELS, MEAN_EASINESS, SKILLS, level_name, node_key},
    options::Learning,
    random::{Stream, logistic, normal, random},
    simulation::{BLOCK, FIRST_SITTING, Simulation},
};
use crate::types::{StudentsRow, Time};

pub(super) const ATTRIBUTES: [&str; 8] =
    ["true_level", "first_level", "changed_after", "school", "gender", "free_lunch", "special_ed", "performance"];

const ABILITY_SD: f64 = 0.8;
const MEAN_GROWTH: f64 = 0.08;
const GROWTH_SD: f64 = 0.05;
const EFFECT_SD: f64 = 1.0;
/// How strongly weak students tend to fine grains.
const GRAIN_CORRELATION: f64 = 0.7;
/// Of a standard normal, so that the four levels are equally common.
const QUARTILES: [f64; 3] = [-0.6745, 0.0, 0.6745];

#[derive(Clone, Copy, Debug)]
pub(crate) struct SimulatedAnswer {
    pub student: u32,
    pub item: u32,
    pub correct: bool,
}

pub(crate) struct SimulatedStudent<'a> {
    simulation: &'a Simulation,
    number: u32,
    /// In standard deviations.
    strength: f64,
    growth: f64,
    first_depth: usize,
    /// After how many responses the true level changes, and to which depth.
    change: Option<(u32, usize)>,
}

impl<'a> SimulatedStudent<'a> {
    pub fn new(simulation: &'a Simulation, number: u32) -> Self {
        let options = &simulation.options;
        let random = &mut random(options.seed, Stream::Traits, number, 0);
        let (strength, growth) = (normal(random), MEAN_GROWTH + GROWTH_SD * normal(random));
        let fineness = (1.0 - GRAIN_CORRELATION.powi(2)).sqrt() * normal(random) - GRAIN_CORRELATION * strength;
        let first_depth = QUARTILES.iter().filter(|&&quartile| fineness > quartile).count();
        let change = random.random_bool(options.changing).then(|| {
            let after = (f64::from(options.responses) * random.random_range(0.3..0.6)) as u32;
            (after, (first_depth + random.random_range(1..=LEVELS.len())) % (LEVELS.len() + 1))
        });
        let student = Self { simulation, number, strength, growth, first_depth, change };
        let transfers = options.learning.as_ref().is_none_or(|learning| random.random_bool(learning.transfer));
        if transfers { student } else { Self { first_depth: LEVELS.len(), change: None, ..student } }
    }

    pub fn random(&self, stream: Stream, index: u32) -> Pcg64Mcg {
        random(self.simulation.options.seed, stream, self.number, index)
    }

    pub fn ability(&self) -> f64 {
        ABILITY_SD * self.strength
    }

    pub fn depth_after(&self, responses: u32) -> usize {
        self.change.filter(|&(after, _)| responses >= after).map_or(self.first_depth, |(_, depth)| depth)
    }

    /// The chance of a right answer after the student's first `responses`.
    fn chance(&self, item: &CourseItem, responses: u32, time: Time) -> f64 {
        let depth = self.depth_after(responses);
        if let Some(learning) = &self.simulation.options.learning {
            let node = node_key(item.skills[0], depth);
            let practised =
                (0..SKILLS).filter(|&skill| node_key(skill, depth) == node).map(|skill| in_order_on(skill, responses));
            return self.chance_after(learning, item, node, Practice { responses: practised.sum(), lapses: 0 });
        }
        let effect = |&skill: &usize| normal(&mut self.random(Stream::Effect, node_key(skill, depth)));
        let effects = if depth == 0 { 0.0 } else { item.skills.iter().map(effect).sum() };
        let months = (time.0 - FIRST_SITTING) as f64 / Time::MONTH as f64;
        let own = self.ability() + self.growth * months + EFFECT_SD * effects / item.skills.len() as f64;
        logistic(item.easiness + own)
    }

    /// Adds the `length` answers that follow the student's `earlier` ones.
    pub fn sit(&self, earlier: u32, length: usize, time: Time, answers: &mut Vec<SimulatedAnswer>) {
        let random = &mut self.random(Stream::Sitting, earlier);
        // Items still to come, the next one last.
        let mut queue = Vec::with_capacity(2 * ITEMS_PER_SKILL);
        for given in (earlier..).take(length) {
            if self.simulation.options.learning.is_some() {
                queue.push(self.in_order(given));
            } else if queue.is_empty() {
                let first = random.random_range(0..SKILLS) * ITEMS_PER_SKILL;
                queue.extend(first..first + ITEMS_PER_SKILL);
                queue.shuffle(random);
                queue.truncate(BLOCK as usize);
            }
            let number = queue.pop().unwrap_or_default();
            let item = &self.simulation.course.items[number];
            let correct = random.random_bool(self.chance(item, given, time));
            if !correct {
                queue.extend(item.scaffolds.clone().rev());
            }
            answers.push(SimulatedAnswer { student: self.number, item: number as u32, correct });
        }
    }

    /// Students who learn go through the skills in order, and through each one's items in an order of their own.
    fn in_order(&self, given: u32) -> usize {
        let turn = given / ITEMS_PER_SKILL as u32;
        let mut items: [usize; ITEMS_PER_SKILL] =
            std::array::from_fn(|place| turn as usize % SKILLS * ITEMS_PER_SKILL + place);
        items.shuffle(&mut self.random(Stream::Order, turn));
        items[given as usize % ITEMS_PER_SKILL]
    }

    /// The exam score and the values of [`ATTRIBUTES`].
    pub fn row(&self) -> StudentsRow {
        let Simulation { options, course, .. } = self.simulation;
        let random = &mut self.random(Stream::Exam, 0);
        let (depth, time) = (self.depth_after(options.responses), self.simulation.exam_time());
        let score =
            course.exam.iter().filter(|item| random.random_bool(self.chance(item, options.responses, time))).count();
        let share = score as f64 / course.exam.len() as f64;
        let mut pick = |[yes, no]: [&str; 2], cut: f64, tie_to_strength: f64| {
            Some(if normal(random) + tie_to_strength * self.strength > cut { yes } else { no }.to_owned())
        };
        let values = vec![
            Some(level_name(depth).into()),
            Some(level_name(self.first_depth).into()),
            self.change.map(|(after, _)| after.to_string()),
            pick(["A", "B"], -0.35, 0.4),
            pick(["f", "m"], 0.0, 0.0),
            pick(["yes", "no"], 0.1, -0.3),
            pick(["yes", "no"], 1.2, -0.5),
            Some(["low", "medium", "high"][usize::from(share >= 0.55) + usize::from(share >= 0.72)].into()),
        ];
        StudentsRow {
            student: self.simulation.student_name(self.number).to_string(),
            score: Some(score as f64),
            values,
        }
    }
}

/// How many of the first `responses` of a student who goes in order are on a skill.
fn in_order_on(skill: usize, responses: u32) -> u32 {
    let (each, all) = (ITEMS_PER_SKILL as u32, (SKILLS * ITEMS_PER_SKILL) as u32);
    responses / all * each + (responses % all).saturating_sub(skill as u32 * each).min(each)
}

/// A gradual learner knows a node from the logit of four right answers in five, and tends to the second.
const KNOWN_LOGIT: f64 = 1.386;

const HIGHEST_LOGIT: f64 = 3.2;

/// Where a gradual learner begins again after a lapse.
const LAPSED_LOGIT: f64 = -0.5;

/// Of the logarithms of a pace, and of how long a memory lasts.
pub(super) const LOG_SD: f64 = 0.4;

/// A student's work on one node.
#[derive(Clone, Copy, Default)]
pub(super) struct Practice {
    /// Since the last lapse.
    pub responses: u32,
    pub lapses: u32,
}

impl SimulatedStudent<'_> {
    /// Whether the student knows a node, and their logit of a right answer to an average item of it.
    pub(super) fn knowledge(&self, learning: &Learning, node: u32, practice: Practice) -> (bool, f64) {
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
