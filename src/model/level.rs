//! Choosing a student's level: their own evidence, on top of the mix of levels among students of their ability.

use super::{
    live::{Model, Updatable},
    math::{ByLane, Lanes, Normal, ONLY_LANE, Real},
    observation::Event,
    student::Learner,
    weights::{BANDS, LevelMix, imagined_students},
};

const BAND_WIDTH: f32 = 0.67;
/// A band leans on all the bands together as if they were this many of its students.
const POOLED: f32 = 10.0;
/// No level is ruled out, however many students there are.
const LEAST_SHARE: f32 = 0.001;
/// A student counts as half of one after this many responses.
const HALF_COUNTED: f32 = 12.0;
/// A student's part in the mix, and their prior, are renewed after this many responses.
const RENEWAL: u64 = 16;
/// The chance, at each response, that another lane has come to predict a student best.
const BLEND_HAZARD: f32 = 0.001;

/// No lead is ever longer than this many nats, so that it can change hands.
const LONGEST_LEAD: f32 = 40.0;
/// The blend leads only where it gains this many nats for each response.
const BLEND_MARGIN: f32 = 0.002;

impl LevelMix {
    #[inline(always)]
    pub fn stages_lead(&self) -> bool {
        self.lead.mean > 0.0
    }

    #[inline(always)]
    pub fn logit_leads_clearly(&self) -> bool {
        self.lead.mean < -LONGEST_LEAD / 2.0
    }

    /// Takes an answer's likelihoods under the stages, under the logit's blend, and in its finest lane.
    #[inline(always)]
    pub fn compare(&mut self, by_stage: f32, by_logit: f32, by_finest: f32) {
        self.lead.mean = (self.lead.mean + log_ratio(by_stage, by_logit)).within(LONGEST_LEAD);
        self.blend_lead.mean =
            (self.blend_lead.mean + log_ratio(by_logit, by_finest) - BLEND_MARGIN).within(LONGEST_LEAD);
    }

    /// Each level's number of students in a band.
    fn counts<V: Lanes>(band: &ByLane) -> V {
        let Normal { mean, var } = band.get::<V>();
        mean.at_least(V::all(0.0)) / var
    }

    fn prior<V: Lanes>(&self, ability: f32, levels: V) -> V {
        let counts = self.bands.each_ref().map(Self::counts::<V>);
        let all = shares(counts.into_iter().fold(levels.times(LEAST_SHARE), |sum, band| sum + band));
        let parts = counts.into_iter().zip(bands(ability));
        let mix = parts.fold(V::all(0.0), |sum, (band, part)| sum + shares(band + all.times(POOLED)).times(part));
        shares(mix + levels.times(LEAST_SHARE))
    }

    /// Replaces what a student counted for, at their ability then, by what they count for now.
    fn recount<V: Lanes>(&mut self, imagined: f32, [(then, counted), (now, counts)]: [(f32, V); 2]) {
        for ((band, left), entered) in self.bands.iter_mut().zip(bands(then)).zip(bands(now)) {
            let students =
                (Self::counts::<V>(band) + counts.times(entered) - counted.times(left)).at_least(V::all(0.0));
            let share = V::all(1.0 / students.sum().at_least(imagined));
            band.set(Normal { mean: students * share, var: share });
        }
    }
}

/// The first terms of its series.
#[inline(always)]
fn log_ratio(one: f32, other: f32) -> f32 {
    let gap = (one - other) / (one + other);
    gap * (2.0 + gap * gap * (2.0 / 3.0))
}

fn bands(ability: f32) -> [f32; BANDS] {
    let place = (ability / BAND_WIDTH).within(1.0);
    [(-place).at_least(0.0), 1.0 - place.abs(), place.at_least(0.0)]
}

#[inline(always)]
fn shares<V: Lanes>(weights: V) -> V {
    weights.times(1.0 / weights.sum())
}

/// Bayes over the lanes, with a small chance at each response that the best one has been drawn anew from `prior`.
#[inline(always)]
fn updated<V: Lanes>(before: V, likelihood: V, hazard: f32, prior: V) -> V {
    let posterior = before * likelihood;
    posterior.times((1.0 - hazard) / posterior.sum()) + prior.times(hazard)
}

impl Model {
    /// Gives a student with no responses the prior of an average one, and the level that it calls for.
    pub(super) fn place<V: Lanes>(&self, learner: &mut Learner) {
        let prior = self.level_prior::<V>(0.0);
        learner.set_fit(prior);
        learner.set_prior(prior);
        if learner.pinned().is_none() {
            learner.level = self.better_level(prior, self.finest).unwrap_or(self.finest);
        }
    }

    fn level_prior<V: Lanes>(&self, ability: f32) -> V {
        let even = V::load(&self.even_fit);
        if self.priors.like_the_paper {
            even
        } else {
            self.population.mix.prior(ability, even.times(self.level_count as f32))
        }
    }

    #[inline(always)]
    fn better_level<V: Lanes>(&self, fit: V, level: u8) -> Option<u8> {
        if !fit.any_over(self.settings.switch_odds as f32 * fit.lane(level)) {
            return None;
        }
        (0..).zip(fit.lanes()).max_by(|one, other| one.1.total_cmp(other.1)).map(|(depth, _)| depth)
    }

    /// What an answer says for each level, from the likelihoods of the logit's lanes and of the stages'.
    ///
    /// The stages decide alone on a log that they predict better. Elsewhere they are too coarse to be trusted fully:
    /// they count for three quarters where recent form hides the grain from the logit, else for a quarter.
    #[inline(always)]
    pub(super) fn evidence<V: Lanes>(&self, by_logit: V, by_stage: V) -> V {
        if self.priors.like_the_paper {
            by_logit
        } else if self.population.mix.stages_lead() {
            by_stage
        } else {
            let half = by_stage.root();
            by_logit * half.root() * if self.population.mix.blend_lead.mean > 0.0 { V::all(1.0) } else { half }
        }
    }

    /// The lanes are blended by how each has predicted the student, whatever their level.
    #[inline(always)]
    pub(super) fn reblend<V: Lanes>(&self, learner: &mut Learner, likelihood: V) {
        learner.set_blend(updated(learner.blend(), likelihood, BLEND_HAZARD, V::load(&self.even_fit)));
    }
}

#[inline(always)]
pub(super) fn choose_level<V: Lanes>(model: &mut impl Updatable, learner: &mut Learner, evidence: V) -> Option<Event> {
    learner.set_fit(updated(learner.fit_lanes(), evidence, model.settings.hazard as f32, learner.prior()));
    if learner.responses.is_multiple_of(RENEWAL) && !model.priors.like_the_paper {
        renew::<V>(model, learner);
    }
    let (fit, from) = (learner.fit_lanes::<V>(), learner.level);
    let to = model.better_level(fit, from).filter(|_| learner.pinned().is_none())?;
    (learner.level, learner.level_since) = (to, learner.responses as u32);
    Some(Event::Switch { from, to, p_from: fit.lane(from), p_to: fit.lane(to) })
}

#[inline(never)]
fn renew<V: Lanes>(model: &mut impl Updatable, learner: &mut Learner) {
    let (ability, responses) = (model.ability(learner).mean, learner.responses as f32);
    let imagined = imagined_students(model.level_count);
    if let Some(population) = model.to_update() {
        let now = (ability, learner.fit_lanes::<V>().times(responses / (responses + HALF_COUNTED)));
        population.mix.recount(imagined, [learner.counted(), now]);
        learner.set_counted(now);
    }
    let prior = model.level_prior::<V>(ability);
    // The lanes past the last level hold nothing.
    let own_evidence = learner.fit_lanes::<V>() / learner.prior::<V>().at_least(V::all(f32::MIN_POSITIVE));
    learner.set_fit(shares(own_evidence * prior));
    learner.set_prior(prior);
}

impl Learner {
    /// How much each lane speaks for the student: by its fit, or wholly if they are pinned to it.
    #[inline(always)]
    pub(super) fn lane_weights<V: Lanes>(&self) -> V {
        self.pinned().map_or_else(|| self.fit_lanes(), |level| V::load(&ONLY_LANE[usize::from(level)]))
    }
}
