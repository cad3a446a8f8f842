//! One response from start to end: predict, learn, choose the level, judge mastery.

use std::ops::{Deref, DerefMut};

use super::{
    Event, Learner, Model, Observation, Prediction,
    features::Occasion,
    lanes::{Lanes, with_lanes},
    learn::Lessons,
    preprocess::{compensated_scaffolds, credit_or_blame, skills},
    standing::Standings,
    step::{Step, Term, Terms},
};
use crate::curriculum::{Curriculum, Node};

/// A model that responses may teach, or one that they leave as it is.
trait Teachable: Deref<Target = Model> {
    fn to_teach(&mut self) -> Option<&mut Model>;
}

impl Teachable for &Model {
    fn to_teach(&mut self) -> Option<&mut Model> {
        None
    }
}

impl Teachable for &mut Model {
    #[inline(always)]
    fn to_teach(&mut self) -> Option<&mut Model> {
        (!self.population.frozen).then_some(self.deref_mut())
    }
}

impl Model {
    /// Predicts a response, then learns from it. Switches and changes of mastery are added to `changes`.
    pub fn observe(
        &mut self,
        curriculum: &Curriculum,
        learner: &mut Learner,
        observation: Observation,
        changes: &mut Vec<Event>,
    ) -> Prediction {
        with_lanes!(self.level_count, V => observe::<V>(self, curriculum, learner, observation, changes))
    }

    /// As [`Self::observe`], leaving the population as it is.
    pub fn relearn(
        &self,
        curriculum: &Curriculum,
        learner: &mut Learner,
        observation: Observation,
        changes: &mut Vec<Event>,
    ) -> Prediction {
        with_lanes!(self.level_count, V => observe::<V>(self, curriculum, learner, observation, changes))
    }

    /// Fixed share: Bayes over the levels, with a small chance at each response that the best one has changed.
    #[inline(always)]
    fn choose_level<V: Lanes>(&self, learner: &mut Learner, likelihood: V) -> Option<Event> {
        let (hazard, posterior) = (self.settings.hazard as f32, learner.fit_lanes::<V>() * likelihood);
        let fit = posterior.times((1.0 - hazard) / posterior.sum()) + V::load(&self.even_fit).times(hazard);
        learner.set_fit(fit);
        let (from, p_from) = (learner.level, fit.lane(learner.level));
        if !fit.any_over(self.settings.switch_odds as f32 * p_from) || learner.pinned().is_some() {
            return None;
        }
        let (to, &p_to) = (0..).zip(fit.lanes()).max_by(|one, other| one.1.total_cmp(other.1))?;
        (learner.level, learner.level_since) = (to, learner.responses as u32);
        Some(Event::Switch { from, to, p_from, p_to, responses: learner.responses as u32 })
    }
}

#[inline(never)]
fn observe<V: Lanes>(
    mut model: impl Teachable,
    curriculum: &Curriculum,
    learner: &mut Learner,
    observation: Observation,
    changes: &mut Vec<Event>,
) -> Prediction {
    let Observation { task, time, correct } = observation;
    let occasion = Occasion { item: Some(task.item), nodes: &task.nodes, time, is_exam: false };
    let (mut terms, mut before) = (Terms::new(), Standings::new());
    let mut step = model.step::<V>(learner, occasion, &mut terms);
    let p = step.logit.damped().logistic();
    let prediction = model.prediction(curriculum, learner, &terms, p, &mut before);

    // The response has been scored on all its skills, but may be learned on one.
    let (blamed, mut learned, mut learned_p) = (blamed(&model, curriculum, learner, observation), occasion, p);
    if let Some(nodes) = &blamed {
        (learned.nodes, terms) = (nodes, Terms::new());
        step = rare_step(&model, learner, learned, &mut terms);
        learned_p = step.logit.damped().logistic();
    }
    let fit = learner.fit_lanes();
    teach(&mut model, learner, (&step, &mut terms), learned, Lessons::new(step.logit, learned_p, fit, correct));
    model.count(learner, (&step, &terms), fit, observation);
    if model.settings.compensates_scaffolds() {
        compensate::<V>(&mut model, curriculum, learner, observation);
    }
    let switch = model.choose_level(learner, V::all(f32::from(!correct)) + p.times(2.0 * f32::from(correct) - 1.0));
    changes.extend(switch);
    model.judge::<V>(curriculum, learner, learned, &before, correct, changes);
    prediction
}

#[inline(always)]
fn teach<V: Lanes>(
    model: &mut impl Teachable,
    learner: &mut Learner,
    (step, terms): (&Step<V>, &mut [Term<V>]),
    occasion: Occasion,
    lessons: Lessons<V>,
) {
    model.teach_student(learner, (step, terms), &lessons, occasion.time);
    if let Some((model, item)) = model.to_teach().zip(occasion.item) {
        model.teach_population(item, (step, terms), &lessons);
    }
}

#[inline(always)]
fn blamed(model: &Model, curriculum: &Curriculum, learner: &Learner, observation: Observation) -> Option<Vec<Node>> {
    let Observation { task, correct, .. } = observation;
    (model.settings.blames_weakest_skill() && !correct && skills(&task.nodes).len() > 1).then(|| {
        let record = |skill| (learner.record(skill).right, learner.record(skill).responses);
        credit_or_blame(curriculum, &task.nodes, correct, record).into_vec()
    })
}

/// The scaffolds that a right answer implies are learned from, but neither counted nor scored.
#[inline(never)]
fn compensate<V: Lanes>(
    model: &mut impl Teachable,
    curriculum: &Curriculum,
    learner: &mut Learner,
    observation: Observation,
) {
    let Observation { task, time, correct } = observation;
    for &scaffold in compensated_scaffolds(curriculum, task.item, correct) {
        let occasion = Occasion { item: Some(scaffold), nodes: curriculum.item_nodes(scaffold), time, is_exam: false };
        let mut terms = Terms::new();
        let step = rare_step::<V>(model, learner, occasion, &mut terms);
        let lessons = Lessons::new(step.logit, step.logit.damped().logistic(), learner.fit_lanes(), true);
        teach(model, learner, (&step, &mut terms), occasion, lessons);
    }
}

/// One copy of [`Model::step`] for all the callers that are off the usual path.
#[inline(never)]
pub(super) fn rare_step<V: Lanes>(
    model: &Model,
    learner: &Learner,
    occasion: Occasion,
    terms: &mut Terms<V>,
) -> Step<V> {
    model.step(learner, occasion, terms)
}
