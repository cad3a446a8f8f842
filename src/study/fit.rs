//! The paper's model at one level, with names on its estimates.

use serde::Serialize;

use super::{
    mixed::{self, Doubt, Effects, Ending, Stop},
    sample::{Clock, Rules, Sample},
};
use crate::{
    curriculum::Node,
    engine::{Engine, ResponseLog},
    types::{Result, StudentId, progress},
};

/// The name under which the items with no node at a level are fitted together.
const UNTAGGED: &str = "(untagged)";
/// With fewer points than this for the average student, the Laplace approximation is known to shrink their variances.
const FEW_POINTS_EACH: usize = 10;

/// The model `correct ~ 0 + skill + skill:months + (months | student)`, fitted by Laplace approximation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fit {
    /// The level whose nodes are the model's skills.
    pub level: String,
    /// What the slopes are measured against.
    pub clock: Clock,
    /// The responses used.
    pub responses: usize,
    /// The data points made from them: one for each skill that an answer counts toward.
    pub points: usize,
    /// Two for each skill, and three for the students' covariance.
    pub parameters: usize,
    /// The Laplace log likelihood.
    pub log_likelihood: f64,
    /// Akaike's information criterion.
    pub aic: f64,
    /// The Bayesian information criterion, with the points as the sample size.
    pub bic: f64,
    /// The standard deviation of the students' intercepts.
    pub sd_intercept: f64,
    /// The standard deviation of the students' slopes.
    pub sd_slope: f64,
    /// The correlation between the two.
    pub correlation: f64,
    /// Whether the students' covariance is on the boundary: an sd of 0, or a correlation of ±1.
    pub singular: bool,
    /// Whether that covariance is too large to believe, because the students' own answers are nearly separated.
    pub runaway: bool,
    /// Whether the search ended at a maximum.
    pub converged: bool,
    /// How it ended.
    pub ending: Ending,
    /// What a reader should know before using the estimates.
    pub notes: Vec<String>,
    /// The fixed effects, in the order of the skills table.
    pub skills: Vec<SkillEffects>,
    /// The conditional modes, by name.
    pub students: Vec<StudentEffects>,
}

/// One skill's fixed effects.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SkillEffects {
    /// The node of the fit's level.
    pub skill: String,
    /// Its estimates.
    #[serde(flatten)]
    pub effects: Effects,
    #[serde(skip)]
    pub(super) node: Node,
}

/// One student's departure from the fixed effects.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StudentEffects {
    /// The student.
    pub student: String,
    /// Their estimates.
    #[serde(flatten)]
    pub effects: Effects,
}

impl Fit {
    /// `students` all have responses, and are at least one.
    pub(super) fn of(sample: &Sample, depth: u8, students: &[StudentId]) -> Result<Self> {
        let (curriculum, cut) = (sample.curriculum(), sample.cut(depth, students));
        let (points, parameters) = (cut.points.all.len(), 2 * cut.nodes.len() + 3);
        let estimates = mixed::estimate(cut.points)?;
        let name = |node: Node| if node.depth == depth { curriculum.node_name(node) } else { UNTAGGED };
        let skill = |(node, effects)| SkillEffects { skill: name(node).into(), effects, node };
        let mut skills: Vec<_> = cut.nodes.into_iter().zip(estimates.skills).map(skill).collect();
        skills.sort_unstable_by_key(|skill| skill.node);
        let student = |(&student, effects)| StudentEffects { student: sample.name(student).into(), effects };
        let deviance = -2.0 * estimates.log_likelihood;
        let mut fit = Self {
            level: curriculum.level_name(depth).into(),
            clock: sample.clock,
            responses: students.iter().map(|&student| sample.rows(student).len()).sum(),
            points,
            parameters,
            log_likelihood: estimates.log_likelihood,
            aic: deviance + 2.0 * parameters as f64,
            bic: deviance + (points as f64).ln() * parameters as f64,
            sd_intercept: estimates.sd_intercept,
            sd_slope: estimates.sd_slope,
            correlation: estimates.correlation,
            singular: estimates.singular,
            runaway: estimates.runaway,
            converged: estimates.ending.stop == Stop::Converged,
            ending: estimates.ending,
            notes: Vec::new(),
            skills,
            students: students.iter().zip(estimates.students).map(student).collect(),
        };
        fit.notes = sample.clock_note().into_iter().chain(fit.cautions(depth, estimates.exact_errors)).collect();
        Ok(fit)
    }

    /// How many skills have a flag.
    pub fn flagged_skills(&self) -> usize {
        self.skills.iter().filter(|skill| skill.effects.flag.is_some()).count()
    }

    /// The estimates for a node, unless they are missing or in doubt.
    pub(super) fn trusted(&self, node: Node) -> Option<&Effects> {
        let effects = &self.skills[self.skills.binary_search_by_key(&node, |skill| skill.node).ok()?].effects;
        effects.flag.is_none().then_some(effects)
    }

    fn cautions(&self, depth: u8, exact_errors: bool) -> impl Iterator<Item = String> + use<> {
        let (flagged, skills) = (self.flagged_skills(), self.skills.len());
        let is_constant = |flag| matches!(flag, Some(Doubt::AlwaysRight | Doubt::AlwaysWrong));
        let constant = self.students.iter().filter(|student| is_constant(student.effects.flag)).count();
        let cautions = [
            (!self.converged, "The search stopped short of a maximum; treat the estimates as rough.".into()),
            (self.singular, "The students' covariance is singular: the data show no spread in some direction.".into()),
            (self.runaway, "The students' sds have run away: too few give both right and wrong answers.".into()),
            (flagged > 0, format!("Flagged skills: {flagged} of {skills}. A weak prior keeps their estimates finite.")),
            (constant > 0, format!("Flagged students, always right or always wrong: {constant}.")),
            (
                self.skills.iter().any(|skill| skill.node.depth < depth),
                format!("Items with no node at this level are fitted together as {UNTAGGED}."),
            ),
            (
                self.points < FEW_POINTS_EACH * self.students.len(),
                "With so few responses from each student, the Laplace approximation biases their variances.".into(),
            ),
            (!exact_errors, "With so many skills, their standard errors are approximate.".into()),
        ];
        cautions.into_iter().filter_map(|(applies, caution)| applies.then_some(caution))
    }
}

/// Fits the paper's model to every response that an engine holds, at a level or else at the finest.
pub fn fit(engine: &Engine, level: Option<&str>, rules: Rules) -> Result<Fit> {
    fit_history(engine.state_reader().response_log()?, level, rules)
}

pub(crate) fn fit_history(history: ResponseLog, level: Option<&str>, rules: Rules) -> Result<Fit> {
    let depth = level.map_or(Ok(history.curriculum.finest()), |level| history.curriculum.require_level(level))?;
    let sample = Sample::new(history, rules)?;
    progress::stage("fitting", 0, || Fit::of(&sample, depth, &sample.students()))
}
