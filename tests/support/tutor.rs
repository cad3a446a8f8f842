//! A closed loop: a tutor teaches simulated students, whose true knowledge then judges it.

use std::collections::HashSet;

use grainwise::{
    Engine, Focus, NextOptions, Result, Time, Within,
    simulate::{Learner, Simulation},
};

/// The tutor gives a skill up after this many problems.
const MOST_PROBLEMS: usize = 40;

/// A skill and its items.
pub type Pool = (String, Vec<String>);

/// The first skills of the simulated course.
pub fn pools(simulation: &Simulation, count: usize) -> Vec<Pool> {
    let rows = simulation.skills().rows;
    let by_skill = rows.chunk_by(|one, other| one.nodes == other.nodes).take(count);
    by_skill.map(|rows| (rows[0].nodes[2].clone(), rows.iter().map(|row| row.item.clone()).collect())).collect()
}

#[derive(Clone, Copy)]
pub enum Tutor<'a> {
    /// Serves what `next` says, until it says nothing.
    Obeying(&'a Engine),
    /// Serves a skill's items in turn, until this many in a row are right.
    InARow(usize),
}

/// Counts over every student's work on every skill.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub skills: u32,
    pub problems: u32,
    /// Problems on a skill that the student already knew.
    pub needless: u32,
    /// Problems that repeated an item while the skill had unseen ones.
    pub repeats: u32,
    pub done: u32,
    /// Done with, but not known.
    pub falsely_done: u32,
    /// Done with, without a single problem.
    pub skipped: u32,
    /// Known, but given up.
    pub stuck: u32,
}

impl Tally {
    pub fn per_skill(&self, count: u32) -> f64 {
        f64::from(count) / f64::from(self.skills)
    }

    pub fn false_share(&self) -> f64 {
        f64::from(self.falsely_done) / f64::from(self.done)
    }
}

/// A student, and how far they are into their days of practice.
pub struct Pupil<'a> {
    pub learner: Learner<'a>,
    days_away: i64,
}

impl<'a> Pupil<'a> {
    pub fn new(learner: Learner<'a>) -> Self {
        Self { learner, days_away: 0 }
    }

    pub fn now(&self) -> Time {
        Time(Simulation::daily_time(self.learner.responses()).0 + self.days_away * Time::DAY)
    }

    pub fn stay_away(&mut self, days: i64) {
        self.days_away += days;
    }
}

impl Tutor<'_> {
    /// Takes the class through the skills in order. On each, the students take turns.
    pub fn teach(self, class: &mut [Pupil], pools: &[Pool]) -> Result<Tally> {
        let mut tally = Tally::default();
        for pool in pools {
            let mut at_work: Vec<_> = class.iter_mut().map(|pupil| (pupil, Vec::new())).collect();
            while !at_work.is_empty() {
                for (pupil, mut run) in std::mem::take(&mut at_work) {
                    if self.serve(pupil, pool, &mut run, &mut tally)? {
                        at_work.push((pupil, run));
                    }
                }
            }
        }
        Ok(tally)
    }

    /// One problem, which is added to the `run` of items and outcomes. False once the skill is over.
    fn serve(self, pupil: &mut Pupil, pool: &Pool, run: &mut Vec<(String, bool)>, tally: &mut Tally) -> Result<bool> {
        let (knows, item) = (pupil.learner.knows(&pool.0, pupil.now())?, self.choose(pupil, pool, run)?);
        let is_done = item.is_none();
        let Some(item) = item.filter(|_| run.len() < MOST_PROBLEMS) else {
            tally.skills += 1;
            tally.done += u32::from(is_done);
            tally.falsely_done += u32::from(is_done && !knows);
            tally.skipped += u32::from(run.is_empty());
            tally.stuck += u32::from(!is_done && knows);
            return Ok(false);
        };
        let seen: HashSet<_> = run.iter().map(|(item, _)| item).collect();
        tally.problems += 1;
        tally.needless += u32::from(knows);
        tally.repeats += u32::from(seen.contains(&item) && seen.len() < pool.1.len());
        let response = pupil.learner.answer(&item, pupil.now())?;
        if let Self::Obeying(engine) = self {
            engine.observe(&response)?;
        }
        run.push((item, response.correct));
        Ok(true)
    }

    fn choose(self, pupil: &Pupil, (skill, items): &Pool, run: &[(String, bool)]) -> Result<Option<String>> {
        match self {
            Self::Obeying(engine) => {
                let focus = Focus { within: Some(Within::Node(skill.clone())), at: Some(pupil.now()) };
                let next =
                    engine.next(pupil.learner.name(), &focus, &NextOptions { items: 1, ..Default::default() })?;
                Ok(next.items.into_iter().next().map(|first| first.item))
            }
            Self::InARow(enough) => {
                let streak = run.iter().rev().take_while(|(_, correct)| *correct).count();
                Ok((streak < enough).then(|| items[run.len() % items.len()].clone()))
            }
        }
    }
}

/// Of the skills that a class was done with, those that are lapsed and those that are sound after some days away, over
/// each length of absence.
#[derive(Clone, Copy, Debug, Default)]
pub struct DueTally {
    pub lapsed: u32,
    pub lapsed_due: u32,
    pub sound: u32,
    pub sound_due: u32,
}

/// Skills that a student did not know on leaving are neither.
pub fn due_after(engine: &Engine, class: &[Pupil], pools: &[Pool], days: &[i64]) -> Result<DueTally> {
    let mut tally = DueTally::default();
    for (pupil @ Pupil { learner, .. }, days) in
        class.iter().flat_map(|pupil| days.iter().map(move |days| (pupil, days)))
    {
        let then = Time(pupil.now().0 + days * Time::DAY);
        let within = Some(Within::Skills(pools.iter().map(|(skill, _)| skill.clone()).collect()));
        for skill in engine.mastery(learner.name(), &Focus { within, at: Some(then) })? {
            if skill.mastered && learner.knows(&skill.node, pupil.now())? {
                let (all, due) = match learner.knows(&skill.node, then)? {
                    true => (&mut tally.sound, &mut tally.sound_due),
                    false => (&mut tally.lapsed, &mut tally.lapsed_due),
                };
                *all += 1;
                *due += u32::from(skill.due_for_review);
            }
        }
    }
    Ok(tally)
}
