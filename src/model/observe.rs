//! One response from start to end: predict, learn, choose the level, judge mastery.

use std::ops::Deref;

use super::{
    Event, Learner, Model, Observation, Prediction,
    ceilings::Tried,
    features::Occasion,
    lanes::{Lanes, with_lanes},
    learn::Lessons,
    population::Population,
    preprocess::{compensated_scaffolds, credit_or_blame, skills},
    standing::judged,
    step::Step,
    sums::{NOWHERE, NodeTerm, NodeTerms, rare_sums},
};
use crate::curriculum::Curriculum;

/// A model that responses may teach, or one that they leave as it is.
trait Teachable: Deref<Target = Model> {
    fn to_teach(&mut self) -> Option<&mut Population>;
}

impl Teachable for &Model {
    fn to_teach(&mut self) -> Option<&mut Population> {
        None
    }
}

impl Teachable for &mut Model {
    #[inline(always)]
    fn to_teach(&mut self) -> Option<&mut Population> {
        (!self.population.frozen).then_some(&mut self.population)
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
    let mut terms = NodeTerms::new();
    let sums = model.sum_nodes::<V>(learner, occasion, &mut terms);
    let (step, terms) = (model.step(learner, occasion.item, &sums), terms.as_mut_slice());
    let p = step.logit.damped().logistic();
    let (prediction, weakest) = model.prediction(curriculum, learner, &sums, terms, p);
    if learner.origin.is_none() {
        learner.origin = time.map(|time| model.origin(time));
    }

    let lessons = Lessons::new(&step, p, learner.fit_lanes(), correct);
    if model.settings.blames_weakest_skill() && !correct && skills(&task.nodes).len() > 1 {
        blame::<V>(&mut model, curriculum, learner, occasion, terms);
    } else {
        teach(&mut model, learner, (&step, terms), &lessons, task.item, Some(correct));
    }
    if model.settings.compensates_scaffolds() {
        compensate::<V>(&mut model, curriculum, learner, observation);
    }
    if let Some(population) = model.to_teach() {
        population.learn_calibration(weakest, correct);
    }

    if let Some(switch) =
        model.choose_level(learner, V::all(f32::from(!correct)) + p.times(2.0 * f32::from(correct) - 1.0))
    {
        changes.push(switch);
    }
    for term in judged(terms, prediction.level) {
        if let Some(population) = model.to_teach() {
            population.learn_typical(term.node, &step, &lessons, correct);
        }
        let is_hopeless = (model.population.node(term.node.number).tried == Tried::OnlyFailed) & !correct;
        learner.ceilings.set(term.node, is_hopeless.then_some(term.before));
        if term.place != NOWHERE && (term.node.depth == prediction.level || term.node.depth == model.finest) {
            model.judge(curriculum, learner, term, observation, changes);
        }
    }
    prediction
}

/// `counted` is the outcome of a response that the student really gave.
#[inline(always)]
fn teach<V: Lanes>(
    model: &mut impl Teachable,
    learner: &mut Learner,
    (step, terms): (&Step<V>, &mut [NodeTerm]),
    lessons: &Lessons<V>,
    item: u32,
    counted: Option<bool>,
) {
    let shape = (model.finest, model.priors.like_the_paper);
    learner.learn(step, terms, lessons, counted.map(|correct| (item, correct)));
    if let Some(population) = model.to_teach() {
        population.learn(item, step, terms, lessons, shape);
    }
}

/// Learns something other than the response as it was scored.
#[inline(never)]
fn teach_instead<V: Lanes>(
    model: &mut impl Teachable,
    learner: &mut Learner,
    occasion: Occasion,
    correct: bool,
    is_counted: bool,
) {
    let mut terms = NodeTerms::default();
    let sums = rare_sums::<V>(model, learner, occasion, &mut terms);
    let step = model.step(learner, occasion.item, &sums);
    let lessons = Lessons::new(&step, step.logit.damped().logistic(), learner.fit_lanes(), correct);
    if let Some(item) = occasion.item {
        teach(model, learner, (&step, &mut terms), &lessons, item, is_counted.then_some(correct));
    }
}

/// A wrong answer, scored on all its skills, is learned on the weakest. The other nodes lose their places in `terms`.
#[inline(never)]
fn blame<V: Lanes>(
    model: &mut impl Teachable,
    curriculum: &Curriculum,
    learner: &mut Learner,
    occasion: Occasion,
    terms: &mut [NodeTerm],
) {
    let record = |skill| (learner.record(skill).right, learner.record(skill).responses);
    let nodes = credit_or_blame(curriculum, occasion.nodes, false, record);
    teach_instead::<V>(model, learner, Occasion { nodes: &nodes, ..occasion }, false, true);
    for term in terms {
        let place = learner.find(term.node.number).filter(|_| nodes.contains(&term.node));
        term.place = place.map_or(NOWHERE, |place| place as u32);
    }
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
        teach_instead::<V>(model, learner, occasion, true, false);
    }
}
