//! Which of many skills a student knows, from answers to a few.
//!
//! A student knows a skill if they know its prerequisites and have also taken the step to it. The odds of a step
//! depend on how far along the course the student is, and on each coarser node that it lies under. Gibbs sampling
//! draws whole states of knowledge, and the next question is the one that would change the others' chances most.

use std::hint::select_unpredictable;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use smallvec::SmallVec;

use super::math::Real;

/// The answers on so many skills can be taken into account.
pub(super) const MOST_OBSERVED: usize = u128::BITS as usize;
/// The states drawn, between these bounds, are about this many skills and prerequisites in all.
const WORK: usize = 1 << 19;
const DRAWS: [usize; 2] = [128, 2048];
/// Logits are counted in steps of this size, and reach so many each way.
const STEP: f32 = 0.25;
const REACH: i32 = 28;
/// What a node may add to the logits of its skills' steps, with the prior of each.
const EFFECTS: [(i32, f32); 3] = [(-12, 0.15), (0, 0.7), (12, 0.15)];
/// The orders that a course may be learned in: by difficulty and chains of prerequisites, or as its table lists it.
const ORDERS: usize = 2;
/// How sharply the odds of a step may fall along one of those, in logits from end to end.
const SLOPES: [(usize, f32); 5] = [(0, 0.0), (0, 8.0), (0, 30.0), (1, 8.0), (1, 30.0)];
const FRONTS: usize = 16;
/// Skills are put in so many bands by their place in the course.
const BANDS: usize = 32;

/// A skill. Each comes after its prerequisites.
pub(super) struct Skill {
    pub prerequisites: SmallVec<u32, 4>,
    /// The coarser nodes that hold it, numbered from 0.
    pub groups: SmallVec<u32, 4>,
    /// In each of the [`ORDERS`], from 0 at the course's beginning to 1 at its end.
    pub places: [f32; ORDERS],
    /// The logarithm of the likelihood of the student's answers if they know it, less that if they do not.
    pub evidence: Option<f32>,
}

/// States of knowledge in proportion to their probability: for each skill, a bit for each state.
pub(super) struct Draws {
    bits: Vec<u64>,
    words: usize,
}

impl Draws {
    pub fn of(skills: &[Skill]) -> Self {
        let size: usize = skills.iter().map(|skill| 1 + skill.prerequisites.len()).sum();
        let words = (WORK / size.max(1)).clamp(DRAWS[0], DRAWS[1]) / 64;
        let (mut chain, mut bits) = (Chain::new(skills), vec![0; skills.len() * words]);
        (0..words * 8).for_each(|_| chain.sweep());
        for draw in 0..words * 64 {
            chain.sweep();
            for (row, &known) in bits.chunks_exact_mut(words).zip(&chain.known) {
                row[draw / 64] |= u64::from(known) << (draw % 64);
            }
        }
        Self { bits, words }
    }

    fn row(&self, skill: usize) -> &[u64] {
        &self.bits[skill * self.words..][..self.words]
    }

    fn both(&self, one: usize, other: usize) -> f32 {
        let count: u32 = self.row(one).iter().zip(self.row(other)).map(|(one, other)| (one & other).count_ones()).sum();
        count as f32 / (64 * self.words) as f32
    }

    pub fn known(&self, skill: usize) -> f32 {
        self.both(skill, skill)
    }

    /// By how much one answer on `asked` is expected to lower the summed variance of the `wanted` skills, which come
    /// with their chances. `right` is its chance of being right if the skill is not known, and if it is.
    pub fn gain(&self, asked: usize, right: [f32; 2], wanted: &[(usize, f32)]) -> f32 {
        let (known, gap) = (self.known(asked), right[1] - right[0]);
        let chance = right[0] + gap * known;
        let covariances = wanted.iter().map(|&(skill, own)| self.both(asked, skill) - known * own);
        covariances.map(|covariance| covariance * covariance).sum::<f32>() * gap * gap / (chance * (1.0 - chance))
    }
}

/// How far along the course a student may be: the logit of a step in each band of an order, and the logarithm of its prior.
struct Progress {
    order: usize,
    logits: [i32; BANDS],
    prior: f32,
}

/// What a state of knowledge shows of a skill's step.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    NoStep,
    Step,
    /// Some prerequisite is not known.
    Nothing,
}

struct StepChance {
    chance: f32,
    /// The logarithm of the chance of each [`Shown`].
    of_shown: [f32; 3],
}

impl StepChance {
    fn at(logit: i32) -> Self {
        let chance = (logit as f32 * STEP).logistic();
        Self { chance, of_shown: [(1.0 - chance).ln(), chance.ln(), 0.0] }
    }
}

struct Chain<'a> {
    skills: &'a [Skill],
    bands: Vec<[usize; ORDERS]>,
    members: Vec<Vec<usize>>,
    progresses: Vec<Progress>,
    /// For each skill, a bit for each observed one that cannot be known without it; and those ones' evidence.
    supports: Vec<u128>,
    evidence: Vec<f32>,
    /// By logit, from the lowest.
    chances: [StepChance; 2 * REACH as usize + 1],
    random: Pcg64Mcg,
    progress: usize,
    effects: Vec<usize>,
    /// The sum of the effects on each skill, and the logit of its step with those under the present progress.
    shifts: Vec<i32>,
    logits: Vec<i32>,
    steps: Vec<bool>,
    shown: Vec<Shown>,
    known: Vec<bool>,
    barred_by_later: Vec<u128>,
}

impl<'a> Chain<'a> {
    fn new(skills: &'a [Skill]) -> Self {
        let (mut supports, mut evidence, mut members) = (vec![0; skills.len()], Vec::new(), Vec::<Vec<usize>>::new());
        for (number, skill) in skills.iter().enumerate().rev() {
            if let Some(own) = skill.evidence {
                supports[number] |= 1 << evidence.len();
                evidence.push(own);
            }
            skill.prerequisites.iter().for_each(|&required| supports[required as usize] |= supports[number]);
            for &group in &skill.groups {
                members.resize(members.len().max(group as usize + 1), Vec::new());
                members[group as usize].push(number);
            }
        }
        let band = |place: f32| (place * (BANDS - 1) as f32).round() as usize;
        let bands: Vec<_> = skills.iter().map(|skill| skill.places.map(band)).collect();
        let mut chain = Self {
            progresses: progresses(skills, &bands),
            chances: std::array::from_fn(|place| StepChance::at(place as i32 - REACH)),
            random: Pcg64Mcg::seed_from_u64(0),
            progress: FRONTS / 2,
            effects: vec![EFFECTS.len() / 2; members.len()],
            shifts: vec![0; skills.len()],
            steps: vec![true; skills.len()],
            logits: Vec::new(),
            shown: vec![Shown::Step; skills.len()],
            known: vec![true; skills.len()],
            barred_by_later: vec![0; skills.len()],
            skills,
            bands,
            members,
            supports,
            evidence,
        };
        chain.logits = chain.logits_under(chain.progress).collect();
        chain
    }

    fn chance(&self, logit: i32) -> &StepChance {
        &self.chances[(logit.clamp(-REACH, REACH) + REACH) as usize]
    }

    fn logits_under(&self, progress: usize) -> impl Iterator<Item = i32> {
        let Progress { order, logits, .. } = &self.progresses[progress];
        let logit = move |(bands, shift): (&[usize; ORDERS], &i32)| logits[bands[order % ORDERS] % BANDS] + shift;
        self.bands.iter().zip(&self.shifts).map(logit)
    }

    /// The logarithm of a progress's prior, and of the chance under it of the steps that show.
    fn score(&self, progress: usize) -> f32 {
        let fit = |(logit, &shown)| self.chance(logit).of_shown[shown as usize];
        self.logits_under(progress).zip(&self.shown).map(fit).sum::<f32>() + self.progresses[progress].prior
    }

    /// By how much a shift raises the logarithm of the chance of a group's steps that show.
    fn gain_of_shift(&self, group: usize, shift: i32) -> f32 {
        let fit = |skill: usize, shift| self.chance(self.logits[skill] + shift).of_shown[self.shown[skill] as usize];
        let add = |(with, without), &skill| (with + fit(skill, shift), without + fit(skill, 0));
        let (with, without) = self.members[group].iter().fold((0.0, 0.0), add);
        with - without
    }

    fn accepts(&mut self, log_ratio: f32) -> bool {
        log_ratio >= 0.0 || self.random.random::<f32>() < log_ratio.exp()
    }

    /// The steps that do not show are left out while the odds are drawn, or they would hold those where they are.
    fn sweep(&mut self) {
        self.draw_steps();
        self.draw_odds();
        for skill in (0..self.skills.len()).filter(|&skill| self.shown[skill] == Shown::Nothing) {
            self.steps[skill] = self.random.random::<f32>() < self.chance(self.logits[skill]).chance;
        }
    }

    fn draw_steps(&mut self) {
        let mut barred = 0;
        for skill in (0..self.skills.len()).rev() {
            self.barred_by_later[skill] = barred;
            barred |= select_unpredictable(self.steps[skill], 0, self.supports[skill]);
        }
        barred = 0;
        for skill in 0..self.skills.len() {
            let (mut at_stake, mut evidence) = (self.supports[skill] & !(barred | self.barred_by_later[skill]), 0.0);
            while at_stake != 0 {
                evidence += self.evidence[at_stake.trailing_zeros() as usize];
                at_stake &= at_stake - 1;
            }
            let &StepChance { chance: prior, of_shown: [without, with, _] } = self.chance(self.logits[skill]);
            let chance = if evidence == 0.0 { prior } else { 1.0 / (1.0 + (without - with - evidence).exp()) };
            self.steps[skill] = self.random.random::<f32>() < chance;
            barred |= select_unpredictable(self.steps[skill], 0, self.supports[skill]);
            let prerequisites = self.skills[skill].prerequisites.iter();
            let is_reached = prerequisites.fold(true, |all, &required| all & self.known[required as usize]);
            let step = if self.steps[skill] { Shown::Step } else { Shown::NoStep };
            self.shown[skill] = select_unpredictable(is_reached, step, Shown::Nothing);
            self.known[skill] = is_reached & self.steps[skill];
        }
    }

    fn draw_odds(&mut self) {
        let (count, before, mut current) = (self.progresses.len(), self.progress, self.score(self.progress));
        for stride in [self.random.random_range(1..=2), self.random.random_range(0..count)] {
            let proposed = (self.progress + if self.random.random() { stride } else { count - stride }) % count;
            let other = self.score(proposed);
            if self.accepts(other - current) {
                (self.progress, current) = (proposed, other);
            }
        }
        if self.progress != before {
            self.logits = self.logits_under(self.progress).collect();
        }
        for group in 0..self.members.len() {
            let proposed = (self.effects[group] + self.random.random_range(1..EFFECTS.len())) % EFFECTS.len();
            let [(old, old_prior), (new, new_prior)] = [self.effects[group], proposed].map(|effect| EFFECTS[effect]);
            if self.accepts(self.gain_of_shift(group, new - old) + (new_prior / old_prior).ln()) {
                self.effects[group] = proposed;
                for &skill in &self.members[group] {
                    self.shifts[skill] += new - old;
                    self.logits[skill] += new - old;
                }
            }
        }
    }
}

/// Under each slope, the priors make any share of the course about as likely to be known as any other.
fn progresses(skills: &[Skill], bands: &[[usize; ORDERS]]) -> Vec<Progress> {
    let (mut all, mut known) = (Vec::new(), vec![0.0_f32; skills.len()]);
    for (order, slope) in SLOPES {
        let logits = |front: usize| -> [i32; BANDS] {
            let at_start = -3.0 + (9.0 + slope) * front as f32 / (FRONTS - 1) as f32;
            std::array::from_fn(|band| ((at_start - slope * band as f32 / (BANDS - 1) as f32) / STEP).round() as i32)
        };
        let mut share = |logits: [i32; BANDS]| {
            for (number, skill) in skills.iter().enumerate() {
                let reached = skill.prerequisites.iter().map(|&required| known[required as usize]).fold(1.0, f32::min);
                known[number] = reached * (logits[bands[number][order]] as f32 * STEP).logistic();
            }
            known.iter().sum::<f32>() / skills.len().max(1) as f32
        };
        let shares: Vec<f32> = [0.0].into_iter().chain((0..FRONTS).map(logits).map(&mut share)).chain([1.0]).collect();
        let prior = |front: usize| (shares[front + 2] - shares[front]).at_least(0.01).ln();
        all.extend((0..FRONTS).map(|front| Progress { order, logits: logits(front), prior: prior(front) }));
    }
    all
}
