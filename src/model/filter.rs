//! The assumed-density filter, one lane per level.

use std::collections::BTreeMap;

use wide::f32x8 as V;

use super::{Ability, Event, MasteryStatus, Model, Observation, Prediction, preprocess::skills};
use crate::Time;

#[derive(Clone, Copy, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Normal {
    pub mean: [f32; 8],
    pub var: [f32; 8],
}

impl Normal {
    fn new(var: V) -> Self {
        Self { mean: [0.0; 8], var: var.to_array() }
    }
    fn mean(&self) -> V {
        V::from(self.mean)
    }
    fn var(&self) -> V {
        V::from(self.var)
    }
    fn learn(&mut self, x: V, gradient: V, curvature: V) {
        let pull = self.var() * x;
        self.mean = (self.mean() + pull * gradient).to_array();
        self.var = (self.var() - pull * pull * curvature).to_array();
    }
}

/// Name and prior variance: per item, per node, then per depth.
pub(super) const TERMS: [(&str, f32); 8] = [
    ("item", 1.0),
    ("intercept", 0.25),
    ("months", 0.001),
    ("practice", 0.025),
    ("depth_practice", 0.05),
    ("gap", 0.01),
    ("last", 0.02),
    ("first", 0.1),
];

/// All that has been learned about items and nodes.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Population {
    pub(super) frozen: bool,
    /// By term (the low three bits) and owner.
    pub(super) weights: BTreeMap<u32, Normal>,
}

#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct Trace {
    node: u32,
    lasting: Normal,
    passing: Normal,
    count: u16,
    time: Option<Time>,
    last: f32,
    status: MasteryStatus,
}

/// All that has been learned about one student.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Learner {
    traces: Vec<Trace>,
    responses: u64,
    months: f32,
    fit: [f32; 8],
    level: u8,
    pinned: bool,
}

impl Learner {
    pub fn responses(&self) -> u64 {
        self.responses
    }
    pub fn level(&self) -> u8 {
        self.level
    }
    pub fn fit(&self) -> [f32; 8] {
        self.fit
    }
    pub fn pin(&mut self, level: Option<u8>) {
        (self.level, self.pinned) = (level.unwrap_or(self.level), level.is_some());
    }
    pub fn pinned(&self) -> Option<u8> {
        self.pinned.then_some(self.level)
    }
    pub fn level_since(&self) -> u64 {
        0
    }
    pub fn last_time(&self) -> Option<Time> {
        self.traces.first()?.time
    }
    pub fn nodes(&self) -> impl Iterator<Item = u32> {
        self.traces.iter().map(|trace| trace.node)
    }
    pub(super) fn record(&self, node: crate::curriculum::Node) -> super::outlook::Record {
        let trace = self.traces.iter().find(|trace| trace.node == node.number);
        trace.map_or_else(Default::default, |&Trace { count, time, status, .. }| super::outlook::Record {
            responses: count.into(),
            right: 0,
            time,
            status,
        })
    }
    pub fn heap_bytes(&self) -> usize {
        self.traces.capacity() * size_of::<Trace>()
    }
}

fn lanes(value: impl Fn(usize) -> f32) -> V {
    V::from(std::array::from_fn::<f32, 8, _>(value))
}

impl Model {
    pub fn new_learner(&self) -> Learner {
        let fit = lanes(|lane| f32::from(lane < self.level_count) / self.level_count as f32).to_array();
        Learner { traces: Vec::new(), responses: 0, months: 0.0, fit, level: self.level_count as u8 - 1, pinned: false }
    }

    /// Forgets what was learned about an item.
    pub fn reset_item(&mut self, item: u32) {
        self.population.weights.remove(&(item << 3));
    }

    pub fn ability(&self, learner: &Learner) -> Ability {
        let root = learner.traces.first().map_or(Normal::new(V::ONE), |trace| trace.lasting);
        let lane = usize::from(learner.level);
        Ability { mean: root.mean[lane], sd: root.var[lane].sqrt(), growth: 0.0, growth_sd: 0.002_f32.sqrt() }
    }

    pub(super) fn step(
        &self,
        learner: &mut Learner,
        Observation { task, time, correct }: Observation,
        changes: &mut Vec<Event>,
    ) -> (Prediction, Vec<(u32, Normal)>) {
        let mut inputs = BTreeMap::from([(task.item << 3, V::ONE)]);
        let mut touched = Vec::new();
        let (mut logit, mut variance) = (V::ZERO, V::ZERO);
        for node in &task.nodes {
            let depth = usize::from(node.depth);
            let w = (task.nodes.iter().filter(|other| other.depth == node.depth).count() as f32).powf(-0.85);
            let own = lanes(|lane| f32::from(lane >= depth));
            let share = own / lanes(|lane| (lane.max(1) as f32).sqrt());
            let (lasting, drift, passing, fades) = match depth {
                0 => (V::ONE, V::splat(0.0005), V::splat(0.2), (0.03, 0.3)),
                _ => (share * 0.4, share * 0.005, share * 0.4, (0.15, 0.02)),
            };
            let index = learner.traces.iter().position(|trace| trace.node == node.number).unwrap_or_else(|| {
                let (lasting, passing, status) = (Normal::new(lasting), Normal::new(passing), MasteryStatus::Unknown);
                learner.traces.push(Trace { node: node.number, lasting, passing, count: 0, time, last: 0.0, status });
                learner.traces.len() - 1
            });
            let trace = &mut learner.traces[index];
            let hours = time.zip(trace.time).map_or(0, |(now, then)| (now.0 - then.0).max(0)) as f32 / 3.6e6;
            let (gap, practice) = (hours.ln_1p(), f32::from(trace.count).ln_1p());
            let kept = f32::exp(-fades.0 - fades.1 * gap);
            trace.passing.mean = (trace.passing.mean() * kept).to_array();
            trace.passing.var = ((trace.passing.var() - passing) * (kept * kept) + passing).to_array();
            trace.lasting.var = (trace.lasting.var() + drift).min(lasting * 3.0).to_array();
            if depth == 0 {
                learner.months = (learner.months + (hours / 720.0).min(1.0)).min(12.0);
            }
            let first = f32::from(trace.count == 0);
            for (term, x) in (1..).zip([1.0, learner.months, practice, practice, gap, trace.last, first]) {
                let owner = if term < 4 { node.number } else { depth as u32 };
                *inputs.entry(owner << 3 | term).or_default() += if term == 6 { own } else { V::ONE } * (w * x);
            }
            logit += (trace.lasting.mean() + trace.passing.mean()) * w;
            variance += (trace.lasting.var() + trace.passing.var()) * (w * w);
            touched.push((index, w, node.depth));
        }
        let prior = |key: u32| Normal::new(V::splat(TERMS[key as usize & 7].1));
        let weight = |&key: &u32| (key, self.population.weights.get(&key).copied().unwrap_or_else(|| prior(key)));
        let mut weights: Vec<_> = inputs.keys().map(weight).collect();
        for ((_, weight), &x) in weights.iter().zip(inputs.values()) {
            logit += weight.mean() * x;
            variance += weight.var() * x * x;
        }
        let damping = V::ONE / (variance * (std::f32::consts::PI / 8.0) + 1.0).sqrt();
        let p = V::ONE / ((-damping * logit).max(V::splat(-7.0)).min(V::splat(7.0)).exp() + 1.0);
        let outcome = f32::from(correct);
        let (gradient, curvature) = (damping * (outcome - p), damping * damping * p * (1.0 - p));
        for ((_, weight), &x) in weights.iter_mut().zip(inputs.values()) {
            weight.learn(x, gradient, curvature);
        }
        let (level, fit) = (learner.level, V::from(learner.fit));
        let mut prediction = Prediction {
            p_correct: (fit * p).reduce_add(),
            level,
            p_at: p.to_array(),
            level_count: self.level_count as u8,
            mastery: p.to_array()[usize::from(level)],
            mastered: true,
            practice: [0; 8],
        };
        let first_skill = task.nodes.len() - skills(&task.nodes).len();
        for (position, (index, w, depth)) in touched.into_iter().enumerate() {
            let trace = &mut learner.traces[index];
            if let Some(practice) = position.checked_sub(first_skill).and_then(|at| prediction.practice.get_mut(at)) {
                *practice = trace.count.min(255) as u8;
                prediction.mastered &= trace.status == MasteryStatus::Mastered;
            }
            trace.lasting.learn(V::splat(w), gradient, curvature);
            trace.passing.learn(V::splat(w), gradient, curvature);
            (trace.count, trace.time, trace.last) =
                (trace.count.saturating_add(1), trace.time.max(time), 2.0 * outcome - 1.0);
            let (from, p) = (trace.status, prediction.mastery);
            let to = from.after(correct, p, trace.count, &self.mastery);
            if to != from && (depth == level || position >= first_skill) {
                trace.status = to;
                changes.push(Event::Mastery { node: trace.node, from, to, p });
            }
        }
        learner.responses += 1;
        let posterior = fit * if correct { p } else { 1.0 - p };
        let hazard = self.settings.hazard as f32;
        let fit = (posterior * ((1.0 - hazard) / posterior.reduce_add()) + V::from(self.new_learner().fit) * hazard)
            .to_array();
        learner.fit = fit;
        let best = (0..self.level_count).max_by(|&a, &b| fit[a].total_cmp(&fit[b])).unwrap_or(0);
        let (p_from, p_to) = (fit[usize::from(level)], fit[best]);
        if !learner.pinned && p_to > self.settings.switch_odds as f32 * p_from {
            learner.level = best as u8;
            changes.push(Event::Switch {
                from: level,
                to: best as u8,
                p_from,
                p_to,
                responses: learner.responses as u32,
            });
        }
        (prediction, weights)
    }
}
