//! One student's past, which serves duplicates, voids, exports and charts.

use serde::{Deserialize, Serialize};

use super::entry::{Answer, Standing, append, read_all};
use crate::{
    Result, Time,
    model::{Learner, Model},
    store::{Estimates, PageKey, Scroll},
};

/// All that is kept of one student.
#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct Student {
    pub learner: Learner,
    pub history: History,
}

impl Student {
    pub fn bytes(&self) -> usize {
        const ALLOCATOR_OVERHEAD: usize = 96;
        size_of::<Self>() + ALLOCATOR_OVERHEAD + self.learner.heap_bytes() + self.history.scroll.tail.capacity()
    }
}

#[derive(Serialize, Deserialize)]
enum Record<'a> {
    Answer(#[serde(borrow)] Answer<'a>),
    Void {
        position: u32,
        standing: Standing,
    },
    /// The estimates just after the answer before, in thousandths of a logit and 255ths of probability.
    Glimpse {
        ability: i16,
        ability_sd: u16,
        level: u8,
        fit: &'a [u8],
    },
}

#[derive(Clone, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(super) struct History {
    scroll: Scroll,
    clock: i64,
    /// The number of answers, counted or not.
    pub length: u32,
    /// No answer is later, so a response after this is no duplicate.
    pub latest: Option<Time>,
}

impl History {
    #[inline]
    pub fn push(&mut self, mut answer: Answer, student: u32, estimates: &Estimates) {
        self.latest = self.latest.max(answer.when().time());
        self.length += 1;
        answer.make_relative(&mut self.clock);
        append(&Record::Answer(answer), &mut self.scroll.tail);
        self.scroll.seal_full_pages(PageKey::History(student), estimates);
    }

    pub fn void(&mut self, position: u32, standing: Standing) {
        append(&Record::Void { position, standing }, &mut self.scroll.tail);
    }

    /// Glimpses are dense while estimates move fast, and thin out afterwards.
    #[inline]
    pub fn wants_glimpse(&self) -> bool {
        self.length.is_multiple_of(match self.length {
            ..32 => 4,
            32..512 => 16,
            _ => 64,
        })
    }

    pub fn glimpse(&mut self, model: &Model, learner: &Learner, level_count: usize) {
        let (ability, level, shares) =
            (model.ability(learner), learner.level(), learner.fit().map(|p| (p * 255.0 + 0.5) as u8));
        let (ability, ability_sd) = ((ability.mean * 1000.0) as i16, (ability.sd * 1000.0) as u16);
        append(&Record::Glimpse { ability, ability_sd, level, fit: &shares[..level_count] }, &mut self.scroll.tail);
    }

    pub fn read(&self, student: u32, estimates: &Estimates) -> Result<Past> {
        Ok(Past(self.scroll.read(PageKey::History(student), estimates)?))
    }
}

/// A student's estimates as they stood at one point of their history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Glimpse {
    /// How many responses the student had given.
    pub responses: u32,
    /// The time of the last of them.
    pub time: Option<Time>,
    /// Ability, in logits.
    pub ability: f32,
    /// Its standard deviation.
    pub ability_sd: f32,
    /// The student's level, as an index into the levels, coarsest first.
    pub level: usize,
    /// The probability of each level.
    pub fit: Vec<f32>,
}

/// A whole history, read.
pub(super) struct Past(Vec<u8>);

impl Past {
    /// Every answer by position, with its present standing.
    pub fn answers(&self) -> Result<Vec<Answer<'_>>> {
        let (mut answers, mut clock) = (Vec::<Answer>::new(), 0);
        read_all(&self.0, |record| {
            match record {
                Record::Answer(mut answer) => {
                    answer.make_absolute(&mut clock);
                    answers.push(answer);
                }
                Record::Void { position, standing } => answers[position as usize].set_standing(standing),
                Record::Glimpse { .. } => {}
            }
            Ok(())
        })?;
        Ok(answers)
    }

    pub fn glimpses(&self) -> Result<Vec<Glimpse>> {
        let (mut glimpses, mut clock, mut responses, mut time) = (Vec::new(), 0, 0, None);
        read_all(&self.0, |record| {
            match record {
                Record::Answer(mut answer) => {
                    answer.make_absolute(&mut clock);
                    responses += u32::from(answer.standing() == Standing::Counted);
                    time = time.max(answer.when().time());
                }
                Record::Void { .. } => responses -= 1,
                Record::Glimpse { ability, ability_sd, level, fit } => glimpses.push(Glimpse {
                    responses,
                    time,
                    ability: f32::from(ability) / 1000.0,
                    ability_sd: f32::from(ability_sd) / 1000.0,
                    level: level.into(),
                    fit: fit.iter().map(|&share| f32::from(share) / 255.0).collect(),
                }),
            }
            Ok(())
        })?;
        Ok(glimpses)
    }
}
