//! The second pass over a response: every term of the logit learns from the outcome.

use wide::f32x4;

use super::{
    Learner, Model, Observation,
    belief::{ByLane, Lesson, Normal, Shared},
    lanes::{LOGIT_LIMIT, Lanes, Real},
    learner::Trace,
    population::grown,
    step::{LEAST_GAIN, Step, Term},
};

/// Keeps an item's easiness open to change, so that an edited item is relearned: a share of its prior variance.
const ITEM_FLOOR: f32 = 0.01;
/// The same for gains, as a variance.
const GAIN_FLOOR: f32 = 1e-5;
const MOST_GAIN: f32 = 3.0;
/// Running means remember about this many responses.
const MEAN_MEMORY: f32 = 200.0;

/// What an outcome teaches.
pub(super) struct Lessons<V> {
    /// Each lane's own lesson, for the student's effects.
    lanes: Lesson<V>,
    /// Weighted by the student's fit. A lane's weights so learn from the students whom it fits, and the lanes grow
    /// apart; learning from everybody, they would all come to predict alike.
    by_fit: Lesson<V>,
    /// The sum of those, for the weights that the lanes share.
    shared: Lesson<f32x4>,
    fit: V,
}

impl<V: Lanes> Lessons<V> {
    #[inline(always)]
    pub fn new(logit: Normal<V>, p: V, fit: V, correct: bool) -> Self {
        let outcome = f32::from(correct);
        // An outcome that was already certain teaches nothing, or an endless streak would inflate ability.
        let slope = logit.damping() * logit.damped().times(2.0 * outcome - 1.0).under(LOGIT_LIMIT);
        let lanes =
            Lesson { gradient: slope * (V::all(outcome) - p), curvature: slope * slope * p * (V::all(1.0) - p) };
        let by_fit = lanes.times(fit);
        Self { lanes, by_fit, shared: by_fit.sum(), fit }
    }
}

impl Model {
    /// Must come before [`Self::teach_population`], which moves the gains.
    #[inline(always)]
    pub(super) fn teach_student<V: Lanes>(
        &self,
        learner: &mut Learner,
        (step, terms): (&Step<V>, &mut [Term<V>]),
        lessons: &Lessons<V>,
        time: Option<crate::Time>,
    ) {
        let moment = step.nodes.moment;
        if learner.origin.is_none() {
            learner.origin = time.map(|time| self.origin(time));
        }
        learner.months = moment.months;
        learner.traits.learn(step.traits, lessons.shared);
        let [root_gain, root_passing_gain] = self.population.levels[0].gains::<V>();
        let x = [root_gain.times(step.gain), root_passing_gain.times(step.gain)];
        learner.set_root(&step.nodes.root.taught(x, lessons.lanes));
        for term in terms {
            let new = || learner.insert(Trace { node: term.node.number, ..self.new_trace }) as u32;
            let place = *term.place.get_or_insert_with(new);
            let (trace, depth) = (&mut learner.traces[place as usize], term.node.depth);
            let level = &self.population.levels[usize::from(depth)];
            let x = level.gains::<V>().map(|gain| gain.lane(depth) * term.weight * step.gain);
            trace.set_effects(term.effects.taught(x, lessons.lanes.lane(depth)));
            trace.time = trace.time.max(moment.clock);
        }
    }

    /// Counts a response that the student really gave.
    #[inline(always)]
    pub(super) fn count<V: Lanes>(
        &self,
        learner: &mut Learner,
        (step, terms): (&Step<V>, &[Term<V>]),
        fit: V,
        observation: Observation,
    ) {
        let skill = terms.last().map_or(0, |term| term.node.number);
        let unusual = (step.context * fit).sum() - self.population.node(skill).typical.mean[1];
        let rate = 1.0 / (learner.responses as i64 as f32 + 20.0).at_most(MEAN_MEMORY);
        learner.usual_context += rate * (unusual - learner.usual_context);
        learner.count(observation.task.item, observation.correct);
        for place in terms.iter().filter_map(|term| term.place) {
            learner.traces[place as usize].count(observation.correct, learner.responses as u16);
        }
    }

    #[inline(always)]
    pub(super) fn teach_population<V: Lanes>(
        &mut self,
        item: u32,
        (step, terms): (&Step<V>, &[Term<V>]),
        lessons: &Lessons<V>,
    ) {
        let (population, shared) = (&mut self.population, lessons.shared);
        // A gain's feature is what it multiplies.
        let own = f32x4::from_array([0.0, 0.0, 0.0, (step.nodes.own.mean * lessons.fit).sum()]);
        let weights = grown(&mut population.items, item, &population.new_item);
        weights.main.learn(step.item_main, shared);
        weights.main.var[0] = weights.main.var[0].at_least(ITEM_FLOOR * population.new_item.main.var[0]);
        learn_with_gain(&mut weights.context, step.item_context + own, shared, f32::MIN);
        population.repeats[step.repeat].learn(f32x4::ONE, shared);

        let (context, spacing) = ((step.context * lessons.fit).sum(), step.nodes.spacing.sum());
        let (mut finer, mut this_level, mut depth) = (0.0, 0.0, u8::MAX);
        for term in terms.iter().rev() {
            if term.node.depth != depth {
                (finer, this_level, depth) = (finer + this_level, 0.0, term.node.depth);
            }
            this_level += term.shared.mean.lane(0) * term.weight;
            self.teach_node(term, step, own, lessons, f32x4::from_array([step.easiness, context, finer, spacing]));
        }
    }

    #[inline(always)]
    fn teach_node<V: Lanes>(
        &mut self,
        term: &Term<V>,
        step: &Step<V>,
        own: f32x4,
        lessons: &Lessons<V>,
        typical: f32x4,
    ) {
        let Term { features, node, weight, .. } = *term;
        let (is_skill, population) = (self.is_skill(node), &mut self.population);
        let shared = if self.priors.like_the_paper { lessons.lanes.lane(node.depth) } else { lessons.shared };
        let weights = grown(&mut population.nodes, node.number, &population.new_node);
        let level = &mut population.levels[usize::from(node.depth)];
        weights.curve.learn(features.curve.times(weight), shared);
        level.curve.learn(features.curve.times(weight), shared);
        level.spacing.learn(features.spacing.times(weight), shared);
        if is_skill {
            // The last outcome's weight is never negative, so that a right answer never counts against a student.
            learn_with_gain(&mut weights.recency, (features.recency() + own).times(weight), shared, 0.0);
        }
        let Normal { mean, var: rate } = weights.typical.get();
        let slower = (rate - rate * rate).at_least(rate.at_most(f32x4::splat(1.0 / MEAN_MEMORY)));
        weights.typical.set(Normal { mean: mean + rate * (typical - mean), var: slower });

        let effects = if node.depth == 0 { step.nodes.root.effects } else { term.effects.in_every_lane() };
        let floor = V::load(&self.least_gains[usize::from(node.depth)]);
        learn_gain(&mut level.lasting_gain, effects.lasting.mean.times(weight * step.gain), lessons.by_fit, floor);
        learn_gain(&mut level.passing_gain, effects.passing.mean.times(weight * step.gain), lessons.by_fit, floor);
        if let Some(history) = level.history.get_mut(usize::from(term.history)) {
            history.set(history.get().taught(V::all(weight), lessons.by_fit));
        }
    }
}

/// A gain's uncertainty is left out of the logit's variance, so nothing but a floor keeps its own above zero.
#[inline(always)]
fn floored<T: Real>(before: Normal<T>, x: T, lesson: Lesson<T>) -> Normal<T> {
    let after = before.taught(x, lesson);
    Normal {
        var: after.var.at_least(before.var.times(0.125)).at_least(before.var.at_most(T::all(GAIN_FLOOR))),
        ..after
    }
}

#[inline(always)]
fn learn_gain<V: Lanes>(gain: &mut ByLane, x: V, lesson: Lesson<V>, floor: V) {
    let belief = floored(gain.get(), x, lesson);
    gain.set(Normal { mean: belief.mean.at_least(floor).at_most(V::all(MOST_GAIN)), ..belief });
}

/// For four weights of which the last is a gain's departure from 1.
#[inline(always)]
fn learn_with_gain(weights: &mut Shared, x: f32x4, lesson: Lesson<f32x4>, first_floor: f32) {
    let belief = floored(weights.get(), x, lesson);
    let floor = f32x4::from_array([first_floor, f32::MIN, f32::MIN, LEAST_GAIN - 1.0]);
    let ceiling = f32x4::from_array([f32::MAX, f32::MAX, f32::MAX, MOST_GAIN - 1.0]);
    weights.set(Normal { mean: belief.mean.at_least(floor).at_most(ceiling), ..belief });
}
