//! One simulated student: their traits, their answers and their exam.

use rand::{RngExt, seq::SliceRandom};

use super::{
    FIRST_SITTING, Simulation, Stream,
    course::{ITEMS_PER_SKILL, Item, LEVELS, SKILLS, node_of},
    level_name, normal, random,
};
use crate::{StudentsRow, Time};

/// Items of one skill that are practised in a row.
pub(super) const BLOCK: u32 = 5;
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
pub(super) struct Answer {
    pub student: u32,
    pub item: u32,
    pub correct: bool,
}

pub(super) struct Student<'a> {
    simulation: &'a Simulation,
    number: u32,
    /// In standard deviations.
    strength: f64,
    growth: f64,
    first_depth: usize,
    /// After how many responses the true level changes, and to which depth.
    change: Option<(u32, usize)>,
}

impl<'a> Student<'a> {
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
        Self { simulation, number, strength, growth, first_depth, change }
    }

    fn depth_after(&self, responses: u32) -> usize {
        self.change.filter(|&(after, _)| responses >= after).map_or(self.first_depth, |(_, depth)| depth)
    }

    fn chance(&self, item: &Item, depth: usize, time: Time) -> f64 {
        let effect = |&skill: &usize| {
            let node = (depth * SKILLS + node_of(skill, depth)) as u32;
            normal(&mut random(self.simulation.options.seed, Stream::Effect, self.number, node))
        };
        let effects = if depth == 0 { 0.0 } else { item.skills.iter().map(effect).sum() };
        let months = (time.0 - FIRST_SITTING) as f64 / Time::MONTH as f64;
        let own = ABILITY_SD * self.strength + self.growth * months + EFFECT_SD * effects / item.skills.len() as f64;
        1.0 / (1.0 + (-item.easiness - own).exp())
    }

    /// Adds the `length` answers that follow the student's `earlier` ones.
    pub fn sit(&self, earlier: u32, length: usize, time: Time, answers: &mut Vec<Answer>) {
        let random = &mut random(self.simulation.options.seed, Stream::Sitting, self.number, earlier);
        // Items still to come, the next one last.
        let mut queue = Vec::with_capacity(2 * ITEMS_PER_SKILL);
        for given in (earlier..).take(length) {
            if queue.is_empty() {
                let first = random.random_range(0..SKILLS) * ITEMS_PER_SKILL;
                queue.extend(first..first + ITEMS_PER_SKILL);
                queue.shuffle(random);
                queue.truncate(BLOCK as usize);
            }
            let number = queue.pop().unwrap_or_default();
            let item = &self.simulation.course.items[number];
            let correct = random.random_bool(self.chance(item, self.depth_after(given), time));
            if !correct {
                queue.extend(item.scaffolds.clone().rev());
            }
            answers.push(Answer { student: self.number, item: number as u32, correct });
        }
    }

    /// The exam score and the values of [`ATTRIBUTES`].
    pub fn row(&self) -> StudentsRow {
        let Simulation { options, course, .. } = self.simulation;
        let random = &mut random(options.seed, Stream::Exam, self.number, 0);
        let (depth, time) = (self.depth_after(options.responses), self.simulation.exam_time());
        let score = course.exam.iter().filter(|item| random.random_bool(self.chance(item, depth, time))).count();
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
