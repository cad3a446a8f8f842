//! A class: the grid of students by skills, who needs help, and what to reteach.

use serde::{Deserialize, Serialize};

use super::{mastery::NodeMastery, skill_set::SkillSet, view::View};
use crate::{
    curriculum::Curriculum,
    model::{mastery::Reason, student::MasteryStatus},
    types::{Tag, Time},
};

/// Under this `p`, a student who has practised a skill gets its items wrong about as often as right.
const WEAK_UNDER: f32 = 0.55;
/// A skill is for reteaching, and a student needs help, when at least one in this many is weak or behind.
const ONE_IN: usize = 3;

/// Students by skills.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ClassGrid {
    /// The columns.
    pub skills: Vec<GridSkill>,
    /// The rows, in the order asked for.
    pub students: Vec<GridRow>,
    /// Those who are struggling on a skill, or behind on a third of the skills they have practised; neediest first.
    pub needs_help: Vec<NeedsHelp>,
    /// The skills on which a third or more of those who practised them are weak, from the one with most such students.
    pub reteach: Vec<Reteach>,
}

/// One column of the grid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct GridSkill {
    /// The skill.
    pub skill: String,
    /// The coarser nodes that hold it.
    pub under: Vec<Tag>,
}

/// One student of the grid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct GridRow {
    /// The student.
    pub student: String,
    /// All their responses, on these skills or others.
    pub responses: u64,
    /// Their level.
    pub level: String,
    /// The probability that this level fits them best.
    pub level_probability: f32,
    /// One for each column.
    pub cells: Vec<GridCell>,
    /// The nodes of their level that hold these skills; empty at the finest level, where the cells are those nodes.
    pub tracked: Vec<NodeMastery>,
}

/// One student on one skill. The fields are those of [`NodeMastery`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct GridCell {
    /// The probability that the student knows it.
    pub known: f32,
    /// The chance of a right answer to a typical item.
    pub p: f32,
    /// The lower end of a 90% interval for `p`.
    pub low: f32,
    /// The upper end of that interval.
    pub high: f32,
    /// The stored status.
    pub status: MasteryStatus,
    /// Whether a teacher has set it.
    pub overridden: bool,
    /// Mastered or excused.
    pub mastered: bool,
    /// Excused.
    pub inferred: bool,
    /// When it should be reviewed.
    pub due: Option<Time>,
    /// Mastered or excused, but faded since.
    pub due_for_review: bool,
    /// From 0 to 1, for a student to see.
    pub progress: f32,
    /// About how many right answers in a row it will take.
    pub right_answers_needed: u32,
    /// Why it has its status.
    #[schema(value_type = String)]
    pub reason: Reason,
    /// Clearly under the other students.
    pub behind: bool,
    /// Responses to the skill.
    pub responses: u32,
    /// How many of them were right.
    pub right: u32,
}

/// A student who needs the teacher.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct NeedsHelp {
    /// The student.
    pub student: String,
    /// The skills that they have practised much with little success, weakest first.
    pub struggling: Vec<String>,
    /// The other skills on which they are behind, weakest first.
    pub behind: Vec<String>,
}

/// A skill that much of the class has not got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Reteach {
    /// The skill.
    pub skill: String,
    /// How many students have practised it enough to be judged.
    pub practised: usize,
    /// How many of those are weak on it: wrong about as often as right, or more.
    pub weak: usize,
    /// The mean `p` of those who practised it.
    pub mean_p: f32,
}

/// Takes one student at a time, so that no two need be in memory together.
pub(crate) struct GridBuilder {
    skill_set: SkillSet,
    at: Option<Time>,
    grid: ClassGrid,
}

impl GridBuilder {
    pub fn new(curriculum: &Curriculum, skill_set: SkillSet, at: Option<Time>) -> Self {
        let column = |&skill| {
            let mut above = curriculum.ancestors(skill).to_vec();
            above.sort_by_key(|node| node.depth);
            let under = above.into_iter().map(|node| Tag {
                level: curriculum.level_name(node.depth).into(),
                node: curriculum.node_name(node).into(),
            });
            GridSkill { skill: curriculum.node_name(skill).into(), under: under.collect() }
        };
        let grid = ClassGrid { skills: skill_set.skills.iter().map(column).collect(), ..ClassGrid::default() };
        Self { skill_set, at, grid }
    }

    pub fn add(&mut self, student: &str, view: &View) {
        let cell = |&skill| {
            let node = view.mastery(skill, self.at);
            GridCell {
                known: node.known,
                p: node.p,
                low: node.low,
                high: node.high,
                status: node.status,
                overridden: node.overridden,
                mastered: node.mastered,
                inferred: node.inferred,
                due: node.due,
                due_for_review: node.due_for_review,
                progress: node.progress,
                right_answers_needed: node.right_answers_needed,
                reason: node.reason,
                behind: node.responses > 0 && !node.mastered && view.feedback(skill, self.at).behind,
                responses: node.responses,
                right: node.right,
            }
        };
        let is_coarse = view.learner.level() < view.curriculum.finest();
        self.grid.students.push(GridRow {
            student: student.into(),
            responses: view.learner.responses(),
            level: view.level_name(),
            level_probability: view.level_probability(),
            cells: self.skill_set.skills.iter().map(cell).collect(),
            tracked: if is_coarse { view.tracked(&self.skill_set, self.at) } else { Vec::new() },
        });
    }

    pub fn finish(self) -> ClassGrid {
        let grid = self.grid;
        let mut needs_help: Vec<_> = grid.students.iter().filter_map(|row| grid.help_for(row)).collect();
        needs_help.sort_by_key(|help| std::cmp::Reverse(2 * help.struggling.len() + help.behind.len()));
        let mut reteach: Vec<_> = (0..grid.skills.len()).filter_map(|column| grid.reteaching_of(column)).collect();
        reteach.sort_by(|a, b| b.weak.cmp(&a.weak).then(a.mean_p.total_cmp(&b.mean_p)));
        ClassGrid { needs_help, reteach, ..grid }
    }
}

impl GridCell {
    fn is_judged(&self) -> bool {
        let is_settled = self.overridden && (self.mastered || self.responses == 0);
        !matches!(self.status, MasteryStatus::Unknown | MasteryStatus::Excused) && !is_settled
    }
}

impl ClassGrid {
    fn help_for(&self, row: &GridRow) -> Option<NeedsHelp> {
        let mut judged: Vec<_> = row.cells.iter().zip(&self.skills).filter(|(cell, _)| cell.is_judged()).collect();
        judged.sort_by(|a, b| a.0.p.total_cmp(&b.0.p));
        let names = |wanted: fn(&GridCell) -> bool| -> Vec<String> {
            judged.iter().filter(|(cell, _)| wanted(cell)).map(|(_, column)| column.skill.clone()).collect()
        };
        let struggling = names(|cell| cell.status == MasteryStatus::Struggling);
        let behind = names(|cell| cell.behind && cell.status != MasteryStatus::Struggling);
        let needed = !struggling.is_empty() || (!behind.is_empty() && behind.len() * ONE_IN >= judged.len());
        needed.then(|| NeedsHelp { student: row.student.clone(), struggling, behind })
    }

    fn reteaching_of(&self, column: usize) -> Option<Reteach> {
        let judged = || self.students.iter().map(|row| &row.cells[column]).filter(|cell| cell.is_judged());
        let (practised, weak) = (judged().count(), judged().filter(|cell| cell.p < WEAK_UNDER).count());
        // One weak student is a case for help, unless they are the whole class.
        (weak >= self.students.len().clamp(1, 2) && weak * ONE_IN >= practised).then(|| Reteach {
            skill: self.skills[column].skill.clone(),
            practised,
            weak,
            mean_p: judged().map(|cell| cell.p).sum::<f32>() / practised as f32,
        })
    }
}
