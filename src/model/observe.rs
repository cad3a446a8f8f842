//! One response from start to end: predict, learn, choose the level, judge mastery.

use super::{
    level::choose_level,
    live::{Model, Updatable},
    logit::{Encounter, NOWHERE, NodeTerm, NodeTerms, OutcomeDerivatives, Step, judged, rare_sums},
    mastery::Answered,
    math::{Lanes, Real, with_lanes},
    observation::{Event, Observation, Prediction},
    preprocess::{compensated_scaffolds, credit_or_blame, skills},
    rule::{LIKELY, Rule},
    student::{Learner, MasteryStatus, Runs},
    weights::{Population, Tried},
};
use crate::{
    curriculum::Curriculum,
    types::{ItemId, LONGEST_ABSENCE},
};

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
}

#[inline(never)]
fn observe<V: Lanes>(
    mut model: impl Updatable,
    curriculum: &Curriculum,
    learner: &mut Learner,
    observation: Observation,
    changes: &mut Vec<Event>,
) -> Prediction {
    let Observation { task, time, correct, wants_mastery } = observation;
    let encounter = Encounter { item: Some(task.item), nodes: &task.nodes, time, is_exam: false };
    if learner.responses == 0 {
        model.place::<V>(learner);
    }
    if let Some((time, [first, _])) = time.zip(learner.origin)
        && time.0 - first.0 > LONGEST_ABSENCE
    {
        model.pass_stray_clock(learner, time);
    }
    Runs::end_interrupted(&mut model, curriculum, learner, &task.nodes);
    let skills = skills(&task.nodes);
    let item = model.population.item_stages(task.item, skills);
    let mut terms = NodeTerms::new();
    let sums = model.sum_nodes::<V>(learner, encounter, &mut terms);
    let (step, terms) = (model.step(learner, (encounter.item, task.keys.skills), &sums), terms.as_mut_slice());
    let p = step.logit.damped().logistic();
    let beliefs = model.item_beliefs(learner, item, (&sums, terms));
    let first_skill = terms.len() - skills.len();
    let strength = (sums.own.mean * learner.blend()).sum();
    let mut prediction =
        Prediction { strength, known: beliefs.known, ..model.prediction(learner, &terms[first_skill..], p) };
    // Most responses need no node's `p`: they are far from mastery, and from a ceiling.
    let calibrates = model.calibrates_on(learner);
    let is_unsolved = |term: &mut NodeTerm| model.population.node(term.node.id).tried != Tried::Solved;
    let needs_p = calibrates | (beliefs.known >= LIKELY) || judged(terms, learner.level).any(is_unsolved);
    let weakest = (needs_p | wants_mastery).then(|| model.rate(learner, &sums, terms));
    if let Some(weakest) = weakest.filter(|_| wants_mastery) {
        prediction.mastery = weakest.logit.logistic();
        // The journal does not say that it was wanted, so no decision may see it.
        terms.iter_mut().for_each(|term| term.before = term.before.filter(|_| needs_p));
    }
    if learner.origin.is_none() {
        learner.origin = time.map(|time| model.origin(time));
    }

    let by_outcome = OutcomeDerivatives::new(&step, p, learner.blend(), correct);
    if model.settings.blames_weakest_skill() && !correct && skills.len() > 1 {
        blame::<V>(&mut model, curriculum, learner, encounter, terms);
    } else {
        update(&mut model, learner, (&step, terms), &by_outcome, task.item, Some(correct));
    }
    learner.follow_sequence(task.keys, sums.moment);
    if model.settings.compensates_scaffolds() {
        compensate::<V>(&mut model, curriculum, learner, observation);
    }
    let Rule { mastered_at, due_under, .. } = model.rule;
    if let Some(population) = model.to_update() {
        weakest.filter(|_| calibrates).into_iter().for_each(|weakest| population.learn_calibration(weakest, correct));
        if prediction.mastered && !prediction.decided && prediction.known >= due_under {
            population.learn_bars(mastered_at, prediction.excused, correct);
        }
    }

    let by_logit = V::all(f32::from(!correct)) + p.times(2.0 * f32::from(correct) - 1.0);
    let drilled = if correct { learner.drilled(curriculum, task.item, &terms[first_skill..]) } else { 0 };
    let is_drill = drilled.count_ones() as usize == skills.len();
    let by_stage = if is_drill { V::all(1.0) } else { beliefs.likelihood(correct) };
    let by_finest = by_logit.lane(model.finest);
    if let Some(population) = model.to_update().filter(|_| !is_drill) {
        population.mix.compare((by_stage * learner.fit_lanes()).sum(), (by_logit * learner.blend()).sum(), by_finest);
    }
    let (evidence, earlier_changes) = (model.evidence(by_logit, by_stage), changes.len());
    evidence.store(&mut prediction.evidence);
    model.reblend(learner, by_logit);
    changes.extend(choose_level(&mut model, learner, evidence));

    let coarser = if is_drill {
        beliefs.pass_over(learner, terms);
        None
    } else {
        beliefs.update(&mut model, learner, (task.item, terms), (correct, by_stage))
    };
    if drilled != 0 && !is_drill {
        learner.discount_drilled(&terms[first_skill..], drilled);
    }
    let answered = Answered { curriculum, nodes: &task.nodes, time, clock: sums.moment.clock, correct };
    let mut is_promising = false;
    for term in judged(terms, prediction.level) {
        if let Some(population) = model.to_update() {
            population.learn_typical(term.node, &step, &by_outcome, correct);
        }
        let is_hopeless = (model.population.node(term.node.id).tried == Tried::OnlyFailed) & !correct;
        learner.ceilings.set(term.node, term.before.filter(|_| is_hopeless));
        if term.place != NOWHERE && (term.node.depth == prediction.level || term.node.depth == model.finest) {
            let known = model.judge(learner, (term, coarser), answered, changes);
            is_promising |= model.promises_excusal(learner, term, known);
        }
    }
    let mut is_news = false;
    for change in &changes[earlier_changes..] {
        match *change {
            Event::Mastery { node, to: MasteryStatus::Mastered, .. } => {
                Runs::end(&mut model, learner, node);
                model.to_update().into_iter().for_each(Population::ease_mastery_bar);
            }
            Event::Mastery { from, to, .. } if !from.is_done() && !to.is_done() => continue,
            _ => {}
        }
        is_news = true;
    }
    model.review_excusals(learner, (answered, is_news, is_promising), changes);
    if learner.has_overrides {
        learner.hide_overridden(curriculum, changes);
    }
    prediction
}

/// `counted` is the outcome of a response that the student really gave.
#[inline(always)]
fn update<V: Lanes>(
    model: &mut impl Updatable,
    learner: &mut Learner,
    (step, terms): (&Step<V>, &mut [NodeTerm]),
    by_outcome: &OutcomeDerivatives<V>,
    item: ItemId,
    counted: Option<bool>,
) {
    let shape = (model.finest, model.priors.like_the_paper);
    learner.learn(step, terms, by_outcome, counted.map(|correct| (item, correct)), &model.new_trace);
    if let Some(population) = model.to_update() {
        population.learn(item, step, terms, by_outcome, shape);
    }
}

/// Learns something other than the response as it was scored.
#[inline(never)]
fn update_as<V: Lanes>(
    model: &mut impl Updatable,
    learner: &mut Learner,
    (encounter, skills_key): (Encounter, u32),
    correct: bool,
    is_counted: bool,
) {
    let mut terms = NodeTerms::default();
    let sums = rare_sums::<V>(model, learner, encounter, &mut terms);
    let step = model.step(learner, (encounter.item, skills_key), &sums);
    let by_outcome = OutcomeDerivatives::new(&step, step.logit.damped().logistic(), learner.blend(), correct);
    if let Some(item) = encounter.item {
        update(model, learner, (&step, &mut terms), &by_outcome, item, is_counted.then_some(correct));
    }
}

/// A wrong answer, scored on all its skills, is learned on the weakest. The other nodes lose their places in `terms`.
#[inline(never)]
fn blame<V: Lanes>(
    model: &mut impl Updatable,
    curriculum: &Curriculum,
    learner: &mut Learner,
    encounter: Encounter,
    terms: &mut [NodeTerm],
) {
    let record = |skill| (learner.record(skill).right, learner.record(skill).responses);
    let nodes = credit_or_blame(curriculum, encounter.nodes, false, record);
    let blamed = (Encounter { nodes: &nodes, ..encounter }, curriculum.skills_key(encounter.nodes));
    update_as::<V>(model, learner, blamed, false, true);
    for term in terms {
        let place = learner.find(term.node.id).filter(|_| nodes.contains(&term.node));
        term.place = place.map_or(NOWHERE, |place| place as u32);
    }
}

/// The scaffolds that a right answer implies are learned from, but neither counted nor scored.
#[inline(never)]
fn compensate<V: Lanes>(
    model: &mut impl Updatable,
    curriculum: &Curriculum,
    learner: &mut Learner,
    observation: Observation,
) {
    let Observation { task, time, correct, .. } = observation;
    for &scaffold in compensated_scaffolds(curriculum, task.item, correct) {
        let nodes = curriculum.item_nodes(scaffold);
        let encounter = Encounter { item: Some(scaffold), nodes, time, is_exam: false };
        update_as::<V>(model, learner, (encounter, curriculum.skills_key(nodes)), true, false);
    }
}
