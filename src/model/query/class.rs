//! A class: the grid of students by skills.

use serde::{Deserialize, Serialize};

use super::{
    attention::{LatestAnswer, NeedsHelp, Reteach},
    mastery::NodeMastery,
    practice::{SkillFilter, StudentPractice},
    skill_set::SkillSet,
    view::View,
};
use crate::{
    curriculum::Curriculum,
    model::{mastery::Reason, student::MasteryStatus},
    types::{Tag, Time},
};

/// Students by skills.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ClassGrid {
    /// The columns.
    pub skills: Vec<GridSkill>,
    /// The rows, in the order asked for.
    pub students: Vec<GridRow>,
    /// The students in trouble, from the most pressing.
    pub needs_help: Vec<NeedsHelp>,
    /// The skills on which a third or more of those who practised them are weak, from the most pressing.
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

/// Takes one student at a time, so that no two need be in memory together.
pub(crate) struct GridBuilder {
    skill_set: SkillSet,
    filter: SkillFilter,
    at: Option<Time>,
    grid: ClassGrid,
    practice: Vec<StudentPractice>,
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
        Self { filter: skill_set.filter(), skill_set, at, grid, practice: Vec::new() }
    }

    pub fn add(&mut self, student: &str, view: &View) {
        let practice = view.practice(student, &self.filter, self.at);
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
                behind: node.responses > 0 && practice.on(skill).is_some_and(|skill| skill.is_behind),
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
        self.practice.push(practice);
    }

    pub fn finish(self) -> ClassGrid {
        let (class, latest) = (&self.practice, LatestAnswer::of(&self.practice));
        ClassGrid { needs_help: latest.needs_help(class), reteach: latest.reteach(class), ..self.grid }
    }
}
