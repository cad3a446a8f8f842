//! A simulated course with prerequisites, and students whose knowledge follows them.
#![allow(dead_code, reason = "the tests and the benchmark each use their own part")]

use grainwise::{
    Engine, Focus, NextOptions, Options, PLACEMENT_ITEMS, Placement, Response, Result, SkillsRow, SkillsTable, Time,
    Within, simulate::Simulation,
};
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_pcg::Pcg64;

const SKILLS_PER_UNIT: usize = 10;
const ITEMS_PER_SKILL: usize = 12;
/// The logits of a right answer on a skill that is not known, and on one that is.
const LOGITS: [f64; 2] = [-1.4, 2.2];
/// A tutor that goes by the table moves on after so many problems, and comes back later.
const PATIENCE: usize = 20;
const MOST_PROBLEMS_PER_SKILL: u32 = 200;

/// How skills rest on each other.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Each unit is one chain, and needs no other.
    Chains,
    /// Each skill needs any one that comes before it.
    Tree,
    /// Each needs up to three of the fifteen before it.
    Web,
}

/// What students know when they come.
#[derive(Clone, Copy, Debug)]
pub enum Background {
    Nothing,
    /// The course's beginning, in its authors' order.
    Beginning,
    /// Whatever they came to by taking any open skill next, for a while.
    Wandering,
    /// Each open skill by a chance of their own, so that they have gaps anywhere.
    Gaps,
}

struct Skill {
    requires: Vec<usize>,
    /// The chance of a blind answer.
    guess: f64,
    /// The chance of learning it from one problem.
    rate: f64,
    difficulties: Vec<f64>,
}

/// Each skill comes after its prerequisites.
pub struct Syllabus {
    skills: Vec<Skill>,
    /// The order of the skills table, which is shuffled.
    listed: Vec<usize>,
    /// A skill is learned at this share of its rate while a prerequisite is missing.
    pub unprepared: f64,
    seed: u64,
}

impl Syllabus {
    pub fn new(shape: Shape, skills: usize, seed: u64) -> Self {
        let mut random = Pcg64::seed_from_u64(seed);
        let skill = |number: usize| Skill {
            requires: match shape {
                _ if number == 0 => Vec::new(),
                Shape::Chains => (!number.is_multiple_of(SKILLS_PER_UNIT)).then(|| number - 1).into_iter().collect(),
                Shape::Tree => vec![random.random_range(0..number)],
                Shape::Web => {
                    let count = random.random_range(1..=3);
                    (0..count).map(|_| random.random_range(number.saturating_sub(15)..number)).collect()
                }
            },
            guess: 0.0,
            rate: random.random_range(0.1..0.3),
            difficulties: (0..ITEMS_PER_SKILL).map(|_| random.random_range(-1.0..1.0)).collect(),
        };
        let mut syllabus =
            Self { skills: (0..skills).map(skill).collect(), listed: (0..skills).collect(), unprepared: 0.2, seed };
        syllabus.listed.shuffle(&mut random);
        syllabus
    }

    /// Every third skill is asked by multiple choice.
    pub fn with_choices(mut self, choices: u32) -> Self {
        self.skills.iter_mut().step_by(3).for_each(|skill| skill.guess = 1.0 / f64::from(choices));
        self
    }

    /// A cold engine whose table has these columns beside its levels.
    pub fn engine(&self, columns: &[&str]) -> Result<Engine> {
        let rows = |&number: &usize| {
            let skill = &self.skills[number];
            let cell = |&column: &&str| match column {
                "requires" => skill.requires.iter().map(|&other| name(other)).collect::<Vec<_>>().join(";"),
                _ => skill.guess.to_string(),
            };
            let nodes: Vec<String> = [format!("u{}", number / SKILLS_PER_UNIT), name(number)]
                .into_iter()
                .chain(columns.iter().map(cell))
                .collect();
            (0..ITEMS_PER_SKILL).map(move |item| SkillsRow {
                item: format!("k{number}-{item}"),
                nodes: nodes.clone(),
                scaffold_of: None,
            })
        };
        let levels = ["unit", "skill"].iter().chain(columns).map(|&column| column.into()).collect();
        Engine::in_memory(&Options::with_skills(SkillsTable {
            levels,
            rows: self.listed.iter().flat_map(rows).collect(),
        }))
    }

    pub fn students(&self, numbers: std::ops::Range<u64>, background: Background) -> Vec<Student<'_>> {
        numbers.map(|number| Student::new(self, number, background)).collect()
    }

    /// The same skills, listed in their authors' order.
    pub fn sorted(mut self) -> Self {
        self.listed.sort_unstable();
        self
    }
}

fn name(skill: usize) -> String {
    format!("k{skill}")
}

/// The number of a skill, or of an item's skill.
fn number(name: &str) -> usize {
    name[1..].split('-').next().and_then(|digits| digits.parse().ok()).expect("the syllabus named it")
}

pub struct Student<'a> {
    syllabus: &'a Syllabus,
    pub name: String,
    knows: Vec<bool>,
    random: Pcg64,
    pub problems: u32,
    /// The skills served so far, in the table's order and round again; and the problems on the last.
    turn: (usize, usize),
}

impl<'a> Student<'a> {
    fn new(syllabus: &'a Syllabus, number: u64, background: Background) -> Self {
        let (count, mut random) = (syllabus.skills.len(), Pcg64::seed_from_u64(syllabus.seed << 32 | number));
        let share: f64 = random.random();
        let mut student =
            Self { syllabus, name: format!("s{number}"), knows: vec![false; count], random, problems: 0, turn: (0, 0) };
        for step in 0..count {
            let open: Vec<usize> =
                (0..count).filter(|&skill| !student.knows[skill] && student.is_ready(skill)).collect();
            let is_reached = (step as f64) < share * count as f64;
            match background {
                Background::Beginning if is_reached => student.knows[step] = true,
                Background::Wandering if is_reached => {
                    student.knows[open[student.random.random_range(0..open.len())]] = true
                }
                Background::Gaps if open.contains(&step) => {
                    student.knows[step] = student.random.random_bool(share.powf(0.25))
                }
                _ => {}
            }
        }
        student
    }

    fn is_ready(&self, skill: usize) -> bool {
        self.syllabus.skills[skill].requires.iter().all(|&required| self.knows[required])
    }

    fn focus(&self, skill: Option<usize>) -> Focus {
        Focus { within: skill.map(|skill| Within::Node(name(skill))), at: Some(self.now()) }
    }

    fn now(&self) -> Time {
        Simulation::daily_time(self.problems)
    }

    fn answer(&mut self, engine: &Engine, item: &str, learns: bool) -> Result<()> {
        let (skill, place) = (number(item), item.rsplit('-').next().and_then(|place| place.parse().ok()).unwrap_or(0));
        let Skill { guess, rate, ref difficulties, .. } = self.syllabus.skills[skill];
        let unaided = 1.0 / (1.0 + (difficulties[place] - LOGITS[usize::from(self.knows[skill])]).exp());
        let response = Response::new(&self.name, item, self.random.random_bool(guess + (1.0 - guess) * unaided));
        engine.observe(&response.at(self.now()))?;
        let rate = rate * if self.is_ready(skill) { 1.0 } else { self.syllabus.unprepared };
        self.knows[skill] |= learns && self.random.random_bool(rate);
        self.problems += 1;
        Ok(())
    }

    /// Answers until placement has asked enough. A test teaches nothing.
    pub fn take_placement(&mut self, engine: &Engine) -> Result<Placement> {
        let options = NextOptions { items: 1, placement: Some(PLACEMENT_ITEMS), ..NextOptions::default() };
        loop {
            let next = engine.next(&self.name, &self.focus(None), &options)?;
            match next.items.first() {
                Some(first) => self.answer(engine, &first.item, false)?,
                None => return Ok(next.placement.expect("it was asked for")),
            }
        }
    }

    /// The share of all the skills that are sorted right if these are taken as known.
    pub fn agreement<'b>(&self, known: impl IntoIterator<Item = &'b String>) -> f64 {
        let mut said = vec![false; self.knows.len()];
        known.into_iter().for_each(|skill| said[number(skill)] = true);
        said.iter().zip(&self.knows).filter(|(said, knows)| said == knows).count() as f64 / said.len() as f64
    }

    pub fn knows(&self, skill: &str) -> bool {
        self.knows[number(skill)]
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Order {
    /// Whatever `next` says of the whole course.
    Next,
    /// Each skill of the table in turn, until `next` says that it is done with.
    Table,
}

impl Order {
    fn choose(self, engine: &Engine, student: &mut Student) -> Result<Option<String>> {
        let first = |student: &Student, skill| {
            let next =
                engine.next(&student.name, &student.focus(skill), &NextOptions { items: 1, ..Default::default() });
            next.map(|next| next.items.into_iter().next().map(|first| first.item))
        };
        let (Self::Table, listed) = (self, &student.syllabus.listed) else { return first(student, None) };
        for _ in 0..=listed.len() {
            let (place, spent) = student.turn;
            if let Some(item) = first(student, Some(listed[place % listed.len()]))?.filter(|_| spent < PATIENCE) {
                student.turn.1 += 1;
                return Ok(Some(item));
            }
            student.turn = (place + 1, 0);
        }
        Ok(None)
    }

    /// The students take turns until each has finished the course.
    pub fn teach(self, engine: &Engine, class: &mut [Student]) -> Result<Outcome> {
        let mut at_work: Vec<&mut Student> = class.iter_mut().collect();
        while !at_work.is_empty() {
            for student in std::mem::take(&mut at_work) {
                let most = MOST_PROBLEMS_PER_SKILL * student.knows.len() as u32;
                if let Some(item) = self.choose(engine, student)?.filter(|_| student.problems < most) {
                    student.answer(engine, &item, true)?;
                    at_work.push(student);
                }
            }
        }
        let mut outcome = Outcome::default();
        for student in class {
            outcome.problems += student.problems;
            for node in engine.mastery(&student.name, &student.focus(None))? {
                let (skill, kind) =
                    (number(&node.node), usize::from(student.syllabus.skills[number(&node.node)].guess > 0.0));
                outcome.unfinished += u32::from(!node.mastered);
                outcome.done[kind] += u32::from(node.mastered);
                outcome.falsely_done[kind] += u32::from(node.mastered && !student.knows[skill]);
            }
        }
        Ok(outcome)
    }
}

/// Counts over a class. Pairs are of the open questions, and of multiple choice.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub problems: u32,
    pub unfinished: u32,
    pub done: [u32; 2],
    pub falsely_done: [u32; 2],
}

impl Outcome {
    pub fn false_shares(&self) -> [f64; 2] {
        [0, 1].map(|kind| f64::from(self.falsely_done[kind]) / f64::from(self.done[kind].max(1)))
    }
}
