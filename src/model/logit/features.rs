//! What the model knows of a response beforehand, as the numbers that its weights multiply.

use wide::{f32x4, i32x4};

use crate::{
    curriculum::Node,
    model::{
        live::Model,
        math::{Real, TermGroup, rough_log1p},
        student::{Learner, StudentClock, Trace},
        weights::{Amounts, Flags},
    },
    types::{ItemId, LONGEST_ABSENCE, Time},
};

/// A holiday is not growth, and a trend is not extrapolated for years.
const IDLE_MONTHS: f32 = 1.0;
const MOST_MONTHS: f32 = 12.0;
/// The paper's calendar has no such caps, so this one only keeps the arithmetic sound.
const MOST_CALENDAR_MONTHS: f32 = 120.0;
/// A shorter gap than this many seconds may be how long the answer itself took, which no prediction can know.
pub(super) const SITTING_GAP: i32 = 600;
const SECONDS_PER_MONTH: f32 = (Time::MONTH / 1000) as f32;

/// A question put to a student.
#[derive(Clone, Copy)]
pub(crate) struct Encounter<'a> {
    /// None for an item of which nothing is known.
    pub item: Option<ItemId>,
    /// The root first, then by depth.
    pub nodes: &'a [Node],
    pub time: Option<Time>,
    /// Leaves out passing effects, and the spacing and outcome of the last response to each node.
    pub is_exam: bool,
}

/// When a response is given, on the student's own clock.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub clock: StudentClock,
    /// The seconds since their last response.
    pub gap: i32,
    /// The time as the logit sees it: that of the last response, unless the gap is a break.
    asked: StudentClock,
    /// The low bits of the count of the student's responses.
    pub position: u16,
    /// Their months of growth in all, and since their last response.
    pub months: f32,
    pub new_months: f32,
}

impl Moment {
    /// What a node's trend is multiplied by, as a pair.
    #[inline(always)]
    pub fn by_month(self) -> f32x4 {
        f32x4::from_array([1.0, self.months, 1.0, self.months * self.months])
    }
}

/// What a student's record on a skill says, as [`Amounts`] and [`Flags`]. The root has the amounts too.
#[derive(Clone, Copy, Default)]
pub(crate) struct Features {
    pub amounts: f32x4,
    pub flags: f32x4,
}

impl Features {
    /// 1 for the features that are not short-lived.
    #[inline(always)]
    pub fn is_lasting() -> Self {
        Self {
            amounts: Amounts { practice: 1.0, ..Amounts::default() }.vector(),
            flags: Flags { first: 1.0, tagged: 1.0, ..Flags::default() }.vector(),
        }
    }

    /// The flags that hold nothing but a value in the place of the skill's gain.
    #[inline(always)]
    pub fn gain(gain: f32) -> f32x4 {
        Flags { gain, ..Flags::default() }.vector()
    }

    #[inline(always)]
    pub fn new(trace: &Trace, moment: Moment) -> Self {
        let unit = Amounts { practice: 1.0, distance: 1.0, hours: 1.0 / 3600.0, minutes: 1.0 / 60.0 }.vector();
        let most = Amounts { practice: f32::MAX, distance: f32::MAX, hours: f32::MAX, minutes: 60.0 }.vector();
        // Centred features do not compete with the intercepts.
        let usual = Amounts { practice: 1.0, distance: 0.7, hours: 0.0, minutes: 0.0 }.vector();
        let is_first = trace.responses == 0;
        let distance = i32::from(moment.position.wrapping_sub(trace.position)) * i32::from(!is_first);
        let seconds = moment.asked.seconds_since(trace.time);
        let counts = Amounts { practice: trace.responses as i32, distance, hours: seconds, minutes: seconds };
        Self {
            amounts: rough_log1p((f32x4::from_i32x4(i32x4::from_array(counts.slots())) * unit).at_most(most)) - usual,
            flags: Flags { first: is_first.into(), last: last_outcome(trace.history), tagged: 1.0, gain: 0.0 }.vector(),
        }
    }

    pub fn lasting(self) -> Self {
        Self { amounts: self.amounts * Self::is_lasting().amounts, flags: self.flags * Self::is_lasting().flags }
    }
}

/// 1 if the last answer of a history was right, -1 if it was wrong, and 0 before any.
#[inline(always)]
pub(super) fn last_outcome(history: u8) -> f32 {
    (i32::from(history & 1) * 2 - 1 - i32::from(history == 1)) as f32
}

impl Model {
    #[inline(always)]
    pub(super) fn moment(&self, learner: &Learner, time: Option<Time>) -> Moment {
        let (clock, position) = (learner.clock(time), learner.responses as u16);
        let last = learner.traces.first().map_or(clock, |root| root.time);
        let gap = clock.seconds_since(last);
        let asked = if (1..SITTING_GAP).contains(&gap) { last } else { clock };
        let (months, new_months) = match time {
            Some(time) if self.priors.like_the_paper => {
                let months = self.calendar_months(learner, time);
                (months, months - learner.months)
            }
            Some(_) => {
                let elapsed = (asked.seconds_since(last) as f32 / SECONDS_PER_MONTH).at_most(IDLE_MONTHS);
                ((learner.months + elapsed).at_most(MOST_MONTHS), elapsed)
            }
            None => (learner.months, 0.0),
        };
        Moment { clock, gap, asked, position, months, new_months }
    }

    /// The first time and the start of the year, for a student whose first timed response is at `time`.
    pub fn origin(&self, time: Time) -> [Time; 2] {
        let calendar = || self.settings.year_start.unwrap_or_else(|| time.school_year_start());
        [time, if self.priors.like_the_paper { calendar() } else { time }]
    }

    /// Lets no time pass since a student's responses so far, if their clock cannot have been set.
    #[cold]
    pub fn pass_stray_clock(&self, learner: &mut Learner, time: Time) {
        let last = learner.traces.first().and_then(|root| learner.time_of(root.time));
        if let Some((last, [first, _])) = last.filter(|last| time.0 - last.0 > LONGEST_ABSENCE).zip(learner.origin) {
            let [_, year_start] = self.origin(time);
            learner.origin = Some([Time(first.0 + time.0 - last.0), year_start]);
            learner.months *= f32::from(!self.priors.like_the_paper);
        }
    }

    fn calendar_months(&self, learner: &Learner, time: Time) -> f32 {
        let [_, year_start] = learner.origin.unwrap_or_else(|| self.origin(time));
        let months = (time.0.saturating_sub(year_start.0) as f32 / Time::MONTH as f32).within(MOST_CALENDAR_MONTHS);
        if learner.origin.is_some() { months.at_least(learner.months) } else { months }
    }
}
