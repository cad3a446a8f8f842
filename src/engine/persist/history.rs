//! One student's past, which serves duplicates, voids, exports and charts.

use prefetch_index::prefetch_index;
use serde::{Deserialize, Serialize};

use crate::{
    model::{Decision, Event, Learner, MasteryStatus, Model},
    store::{Answer, Estimates, PageKey, PagedLog, Validity, append, read_all},
    types::{NodeId, Result, StudentId, Time, When},
};

/// On average, an answer causes at most so many to be learned again.
const RELEARNED_PER_ANSWER: u32 = 4096;

/// All that is kept of one student.
#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Student {
    pub learner: Learner,
    pub history: History,
}

impl Student {
    pub fn bytes(&self) -> usize {
        const ALLOCATOR_OVERHEAD: usize = 96;
        size_of::<Self>() + ALLOCATOR_OVERHEAD + self.learner.heap_bytes() + self.history.log.tail.capacity()
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum HistoryRecord<'a> {
    Answer(#[serde(borrow)] Answer<'a>),
    Void {
        nth: u32,
        validity: Validity,
    },
    /// The estimates just after the answer before, in thousandths of a logit and 255ths of probability.
    TrajectoryPoint {
        ability: i16,
        ability_sd: u16,
        level: u8,
        fit: &'a [u8],
    },
    Pin(Option<u8>),
    /// The level that the student began at or switched to, after so many responses.
    Level {
        level: u8,
        since: u32,
    },
    Status {
        node: NodeId,
        status: MasteryStatus,
    },
    /// Its time is not relative.
    Amendment {
        nth: u32,
        #[serde(borrow)]
        answer: Answer<'a>,
    },
    /// As it was journaled.
    Decision {
        decision: Decision,
        nodes: &'a str,
        after: Option<Time>,
    },
}

impl<'a> HistoryRecord<'a> {
    pub fn answer(&self) -> Option<Answer<'a>> {
        if let Self::Answer(answer) = *self { Some(answer) } else { None }
    }

    /// What it is put in order by, if it is something to learn.
    pub fn ordering(&self) -> Option<When> {
        match *self {
            Self::Answer(answer) => Some(answer.ordering()),
            Self::Decision { after, .. } => Some(after.map_or(When::Unknown, When::exactly)),
            _ => None,
        }
    }

    /// Whether the statuses recorded around it may not be those that the answers before them give.
    pub fn is_revision(&self) -> bool {
        matches!(self, Self::Void { .. } | Self::Decision { .. })
            || self.answer().is_some_and(|answer| answer.is_moved())
    }

    pub fn level(&self) -> Option<(u8, u32)> {
        if let Self::Level { level, since } = *self { Some((level, since)) } else { None }
    }

    pub fn status(&self) -> Option<(NodeId, MasteryStatus)> {
        if let Self::Status { node, status } = *self { Some((node, status)) } else { None }
    }
}

#[derive(Clone, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct History {
    log: PagedLog,
    clock: i64,
    /// The number of answers, counted or not.
    pub length: u32,
    /// No answer is learned at a later time.
    pub latest: Option<Time>,
    /// No answer stands for a later moment.
    pub reach: Option<Time>,
    pub has_untimed: bool,
    /// Some answer has been learned after a later one, and the student has not been learned again since.
    pub is_disordered: bool,
    /// The length at which they last were; 0 if never.
    relearned_at: u32,
}

impl History {
    /// Has the processor fetch the place of the next record.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch_index(&self.log.tail, self.log.tail.len());
    }

    #[inline]
    pub fn push(&mut self, mut answer: Answer, student: StudentId, estimates: &Estimates) {
        let when = answer.when();
        self.is_disordered |= when.is_late(self.latest) | answer.is_moved();
        self.has_untimed |= when == When::Unknown;
        (self.latest, self.reach) = (self.latest.max(when.time()), self.reach.max(when.last_moment()));
        self.length += 1;
        answer.make_relative(&mut self.clock);
        append(&HistoryRecord::Answer(answer), &mut self.log.tail);
        self.log.close_full_pages(PageKey::History(student), estimates);
    }

    pub fn void(&mut self, nth: u32, validity: Validity) {
        self.keep(HistoryRecord::Void { nth, validity });
    }

    pub fn amend(&mut self, nth: u32, answer: Answer, student: StudentId, estimates: &Estimates) {
        (self.latest, self.reach) =
            (self.latest.max(answer.when().time()), self.reach.max(answer.when().last_moment()));
        self.keep(HistoryRecord::Amendment { nth, answer });
        self.log.close_full_pages(PageKey::History(student), estimates);
    }

    pub fn decide(
        &mut self,
        decision: Decision,
        nodes: &str,
        after: Option<Time>,
        student: StudentId,
        estimates: &Estimates,
    ) {
        self.is_disordered |= after.is_some();
        self.keep(HistoryRecord::Decision { decision, nodes, after });
        self.log.close_full_pages(PageKey::History(student), estimates);
    }

    /// Whether to learn the student again now. A very long history waits until enough answers share the cost.
    #[inline]
    pub fn wants_relearning(&self) -> bool {
        self.is_disordered && self.length / RELEARNED_PER_ANSWER < self.length - self.relearned_at
    }

    /// Hears that the student has been learned again in time order, up to `latest`.
    pub fn note_relearning(&mut self, latest: Option<Time>) {
        (self.latest, self.is_disordered, self.relearned_at) = (latest, false, self.length);
    }

    pub fn keep(&mut self, record: HistoryRecord) {
        append(&record, &mut self.log.tail);
    }

    /// Keeps what an event decided, after the student's first `responses`.
    pub fn keep_event(&mut self, event: Event, responses: u32) {
        self.keep(match event {
            Event::Switch { to, .. } => HistoryRecord::Level { level: to, since: responses },
            Event::Mastery { node, to, .. } => HistoryRecord::Status { node, status: to },
        });
    }

    /// Trajectory points are dense while estimates move fast, and thin out afterwards.
    #[inline]
    pub fn wants_trajectory_point(&self) -> bool {
        self.length.is_multiple_of(match self.length {
            ..32 => 4,
            32..512 => 16,
            _ => 64,
        })
    }

    pub fn keep_trajectory_point(&mut self, model: &Model, learner: &Learner, level_count: usize) {
        let (ability, level, shares) =
            (model.ability(learner), learner.level(), learner.fit().map(|p| (p * 255.0 + 0.5) as u8));
        let (ability, ability_sd) = ((ability.mean * 1000.0) as i16, (ability.sd * 1000.0) as u16);
        self.keep(HistoryRecord::TrajectoryPoint { ability, ability_sd, level, fit: &shares[..level_count] });
    }

    pub fn read(&self, student: StudentId, estimates: &Estimates) -> Result<Past> {
        Ok(Past(self.log.read(PageKey::History(student), estimates)?))
    }
}

/// A student's estimates as they stood at one point of their history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrajectoryPoint {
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
#[derive(Default)]
pub(crate) struct Past(Vec<u8>);

impl Past {
    /// Every record, with each answer as it now stands.
    pub fn records(&self) -> Result<Vec<HistoryRecord<'_>>> {
        self.gather(Some, |record| if let HistoryRecord::Answer(answer) = record { Some(answer) } else { None })
    }

    /// Every answer, in the order in which they came.
    pub fn answers(&self) -> Result<Vec<Answer<'_>>> {
        self.gather(|record| record.answer(), |answer| Some(answer))
    }

    /// What `keep` makes of the records. It must keep every answer, where `answer_in` finds it again.
    fn gather<'a, T>(
        &'a self,
        keep: impl Fn(HistoryRecord<'a>) -> Option<T>,
        answer_in: impl Fn(&mut T) -> Option<&mut Answer<'a>>,
    ) -> Result<Vec<T>> {
        const USUAL_RECORD_BYTES: usize = 8;
        let (mut kept, mut places, mut clock) = (Vec::with_capacity(self.0.len() / USUAL_RECORD_BYTES), Vec::new(), 0);
        read_all(&self.0, |mut record| {
            match &mut record {
                HistoryRecord::Answer(answer) => {
                    answer.make_absolute(&mut clock);
                    places.push(kept.len());
                }
                HistoryRecord::Void { nth, validity } => {
                    answer_in(&mut kept[places[*nth as usize]]).into_iter().for_each(|it| it.set_validity(*validity));
                }
                HistoryRecord::Amendment { nth, answer } => {
                    answer_in(&mut kept[places[*nth as usize]]).into_iter().for_each(|it| it.amend(answer));
                }
                _ => {}
            }
            kept.extend(keep(record));
            Ok(())
        })?;
        Ok(kept)
    }

    pub fn trajectory(&self) -> Result<Vec<TrajectoryPoint>> {
        let (mut trajectory, mut clock, mut responses, mut time) = (Vec::new(), 0, 0, None);
        read_all(&self.0, |record| {
            match record {
                HistoryRecord::Answer(mut answer) => {
                    answer.make_absolute(&mut clock);
                    responses += u32::from(answer.validity() == Validity::Counted);
                    time = time.max(answer.when().time());
                }
                HistoryRecord::Void { .. } => responses -= 1,
                HistoryRecord::TrajectoryPoint { ability, ability_sd, level, fit } => {
                    trajectory.push(TrajectoryPoint {
                        responses,
                        time,
                        ability: f32::from(ability) / 1000.0,
                        ability_sd: f32::from(ability_sd) / 1000.0,
                        level: level.into(),
                        fit: fit.iter().map(|&share| f32::from(share) / 255.0).collect(),
                    })
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(trajectory)
    }
}
