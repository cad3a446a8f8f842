//! Running scores of the live predictions: of each level, each skill's practice, each item and each branch.

use prefetch_index::prefetch_index;

use super::{
    branches::BranchTally,
    item_analysis::ItemAnalysis,
    items::{ItemTally, key_evidence},
    jackknife::{GROUPS, group_of, interval},
    tally::{Loss, Scores, Tally},
};
use crate::{
    curriculum::{Curriculum, MAX_LEVELS, Node, Task},
    model::{Prediction, skills},
    types::{Id, ItemId, StudentId, grown_with},
};

/// Learning curves cover a student's first responses to a skill, up to this many.
const CURVE_LENGTH: usize = 20;

/// All students' n-th responses to a skill.
#[derive(Clone, Copy, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct CurvePoint {
    pub responses: u32,
    pub right: u32,
    /// The sum of outcome less prediction, which stays small enough for 32 bits.
    residual: f32,
}

impl CurvePoint {
    pub fn observed(&self) -> f64 {
        f64::from(self.right) / f64::from(self.responses)
    }

    pub fn predicted(&self) -> f64 {
        self.observed() - f64::from(self.residual) / f64::from(self.responses)
    }
}

/// The losses of one group of students.
#[derive(Clone, Copy, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct GroupLosses {
    responses: u64,
    blend: Loss,
    /// Had everybody been held at one level, by depth.
    fixed: [Loss; MAX_LEVELS],
}

/// How every prediction of a state has fared.
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Scorecard {
    blend: Tally,
    groups: [GroupLosses; GROUPS],
    /// By node number, and then by earlier practice.
    curves: Vec<Vec<CurvePoint>>,
    items: Vec<ItemTally>,
    branches: Vec<BranchTally>,
}

impl Scorecard {
    #[inline]
    pub fn record(&mut self, student: StudentId, task: &Task, prediction: &Prediction, correct: bool) {
        let likelihood = |p: f32| (f32::from(!correct) - p).abs();
        self.blend.record(prediction.p_correct, correct);
        let group = &mut self.groups[group_of(student)];
        group.responses += 1;
        group.blend.add(likelihood(prediction.p_correct));
        for (loss, &p) in group.fixed.iter_mut().zip(&prediction.p_at[..prediction.level_count.into()]) {
            loss.add(likelihood(p));
        }
        grown_with(&mut self.items, task.item, ItemTally::default).record(prediction.strength, correct);
        let skills = skills(&task.nodes);
        for (skill, &practice) in skills.iter().zip(&prediction.practice) {
            if usize::from(practice) < CURVE_LENGTH {
                let curve = grown_with(&mut self.curves, skill.id, Vec::new);
                let point = grown_with(curve, usize::from(practice), CurvePoint::default);
                point.responses += 1;
                point.right += u32::from(correct);
                point.residual += f32::from(correct) - prediction.p_correct;
            }
        }
        let evidence = |node: &Node| prediction.evidence[usize::from(node.depth) % MAX_LEVELS];
        for branch in &task.nodes[..task.nodes.len() - skills.len()] {
            grown_with(&mut self.branches, branch.id, BranchTally::default)
                .record(evidence(branch), evidence(&skills[0]));
        }
    }

    #[inline(always)]
    pub fn prefetch_item(&self, item: ItemId) {
        prefetch_index(&self.items, item.index());
    }

    /// What was answered before an item was edited says nothing of it now.
    pub fn forget_item(&mut self, item: ItemId) {
        *grown_with(&mut self.items, item, ItemTally::default) = ItemTally::default();
    }

    /// Those of `p_correct`.
    pub fn scores(&self) -> Scores {
        self.blend.scores()
    }

    /// The total log loss of one level's predictions.
    pub fn loss_at(&self, depth: u8) -> f64 {
        self.groups.iter().map(|group| group.fixed[usize::from(depth)].total()).sum()
    }

    /// The 95% interval of one level's mean log loss less the blend's.
    pub fn loss_over_blend(&self, depth: u8) -> Option<[f64; 2]> {
        let groups = || self.groups.iter().filter(|group| group.responses > 0);
        let excess = |group: &GroupLosses| group.fixed[usize::from(depth)].total() - group.blend.total();
        let (total, responses): (f64, u64) = (groups().map(excess).sum(), groups().map(|group| group.responses).sum());
        let without = |group: &GroupLosses| (total - excess(group)) / (responses - group.responses) as f64;
        interval(total / responses as f64, &groups().map(without).collect::<Vec<_>>())
    }

    /// A skill's learning curve from the first try, as far as any student has practised it.
    pub fn curve(&self, skill: Node) -> &[CurvePoint] {
        self.curves.get(skill.id.index()).map_or(&[], Vec::as_slice)
    }

    pub fn item(&self, item: ItemId) -> ItemTally {
        self.items.get(item.index()).copied().unwrap_or_default()
    }

    /// See [`key_evidence`].
    pub fn key_evidence(&self, curriculum: &Curriculum) -> Vec<(ItemId, f64)> {
        key_evidence(&self.items, curriculum)
    }

    /// By item, for those that have been answered.
    pub fn item_analyses(&self, curriculum: &Curriculum) -> Vec<Option<ItemAnalysis>> {
        let all = self.items.iter().fold(ItemTally::default(), ItemTally::plus);
        let mut analyses = vec![None; curriculum.item_count()];
        for (item, evidence) in self.key_evidence(curriculum) {
            analyses[item] = Some(ItemAnalysis::new(&self.items[item], &all, evidence));
        }
        analyses
    }

    pub fn branch(&self, node: Node) -> BranchTally {
        self.branches.get(node.id.index()).copied().unwrap_or_default()
    }
}
