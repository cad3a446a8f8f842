//! Who needs help and what to reteach, with recent trouble first.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::practice::{Practice, StudentPractice};
use crate::{curriculum::Node, model::student::MasteryStatus, types::Time};

/// A skill is for reteaching, and a student needs help, when at least one in this many is weak or behind.
const ONE_IN: usize = 3;
/// Trouble counts half as much after so many days or, without times, after so many more of the student's responses.
const HALF_LIFE_DAYS: f64 = 3.5;
const HALF_LIFE_RESPONSES: f64 = 15.0;
/// It is recent for so many half-lives.
const RECENT: f64 = 4.0;
/// A student is failing a skill with so many of the last five answers wrong.
const FAILING: u32 = 3;
/// And everything, with so many wrong in a row.
const FAILING_OVERALL: u32 = 8;

/// A student who needs the teacher.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct NeedsHelp {
    /// The student.
    pub student: String,
    /// The skills that they have practised much with little success, most pressing first.
    pub struggling: Vec<String>,
    /// The other skills on which they are behind, in the same order.
    pub behind: Vec<String>,
    /// The skills, of these or not, that they have been failing recently.
    pub lately: Vec<String>,
    /// How many answers in a row, to any items, they have just got wrong, if that is many; else 0.
    pub wrong_in_a_row: u32,
    /// Whether any of their trouble is recent.
    pub recent: bool,
}

/// A skill that much of the class has not got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Reteach {
    /// The skill.
    pub skill: String,
    /// How many students have practised it.
    pub practised: usize,
    /// How many of those are weak on it: not done with it, and wrong in most of their last five answers.
    pub weak: usize,
    /// The mean `p` of those who practised it.
    pub mean_p: f32,
    /// The weak students who have practised it recently.
    pub lately: Vec<String>,
    /// Whether they are enough to reteach it for.
    pub recent: bool,
}

/// The moment that trouble is aged from: the latest answer of some students, so that a holiday hides nothing.
#[derive(Clone, Copy)]
pub(crate) struct LatestAnswer(pub Option<Time>);

impl LatestAnswer {
    pub fn of(class: &[StudentPractice]) -> Self {
        let nodes = class.iter().flat_map(|student| student.skills.iter().chain(&student.overall));
        Self(nodes.filter_map(|node| node.last_practised).max())
    }

    fn half_lives(self, practice: &Practice) -> f64 {
        let by_responses = f64::from(practice.responses_since) / HALF_LIFE_RESPONSES;
        match (self.0, practice.last_practised) {
            (Some(latest), Some(own)) => (latest.0 - own.0) as f64 / Time::DAY as f64 / HALF_LIFE_DAYS,
            (Some(_), None) => RECENT + by_responses,
            (None, _) => by_responses,
        }
    }

    fn is_recent(self, practice: &Practice) -> bool {
        self.half_lives(practice) < RECENT
    }

    /// How badly the latest answers went, from 0 to 1, less with age.
    pub fn urgency(self, practice: &Practice) -> f64 {
        let Practice { latest, .. } = practice;
        let wrong = f64::from(latest.wrong()) / f64::from(latest.count() + 1);
        wrong * (-self.half_lives(practice)).exp2()
    }

    pub fn needs_help(self, class: &[StudentPractice]) -> Vec<NeedsHelp> {
        most_urgent_first(class.iter().filter_map(|student| self.help_for(student)).collect())
    }

    fn help_for(self, student: &StudentPractice) -> Option<(Rank, NeedsHelp)> {
        let mut open: Vec<&Practice> = student.skills.iter().filter(|skill| !skill.status.is_done()).collect();
        open.sort_by(|one, other| self.urgency(other).total_cmp(&self.urgency(one)));
        let names = |wanted: &dyn Fn(&Practice) -> bool| -> Vec<String> {
            open.iter().filter(|skill| wanted(skill)).map(|skill| skill.name.clone()).collect()
        };
        let struggling = names(&Practice::is_struggling);
        let behind = names(&|skill| skill.is_behind && !skill.is_struggling());
        let lately = names(&|skill| skill.is_failing() && self.is_recent(skill));
        let overall = student.overall.as_ref().filter(|overall| overall.wrong_in_a_row >= FAILING_OVERALL);
        let judged =
            student.skills.iter().filter(|skill| skill.is_practised() && skill.status != MasteryStatus::Unknown);
        let is_behind = !behind.is_empty() && behind.len() * ONE_IN >= judged.count();
        // What is hard for everybody is more a matter for reteaching.
        let weight = |skill: &Practice| self.urgency(skill) * if skill.is_behind { 1.0 } else { 0.5 };
        let urgency = open.iter().copied().filter(|skill| skill.is_failing()).chain(overall).map(weight).sum();
        let recent = !lately.is_empty() || overall.is_some_and(|overall| self.is_recent(overall));
        let wrong_in_a_row = overall.map_or(0, |overall| overall.wrong_in_a_row);
        (recent || is_behind || !struggling.is_empty() || overall.is_some()).then(|| {
            let student = student.student.clone();
            ((recent, urgency), NeedsHelp { student, struggling, behind, lately, wrong_in_a_row, recent })
        })
    }

    pub fn reteach(self, class: &[StudentPractice]) -> Vec<Reteach> {
        let mut by_skill = BTreeMap::<Node, Vec<(&str, &Practice)>>::new();
        for student in class {
            for skill in student.skills.iter().filter(|skill| skill.is_practised()) {
                by_skill.entry(skill.node).or_default().push((&student.student, skill));
            }
        }
        // One weak student is a case for help, unless they are the whole class.
        let fewest = class.len().clamp(1, 2);
        let reteach = |practised: Vec<(&str, &Practice)>| {
            let weak =
                || practised.iter().filter(|(_, skill)| !skill.status.is_done() && skill.latest.are_mostly_wrong());
            (weak().count() >= fewest && weak().count() * ONE_IN >= practised.len()).then(|| {
                let lately = weak().filter(|(_, skill)| self.is_recent(skill));
                let lately: Vec<String> = lately.map(|&(student, _)| student.into()).collect();
                let reteach = Reteach {
                    skill: practised[0].1.name.clone(),
                    practised: practised.len(),
                    weak: weak().count(),
                    mean_p: practised.iter().map(|(_, skill)| skill.p).sum::<f32>() / practised.len() as f32,
                    recent: lately.len() >= fewest,
                    lately,
                };
                ((reteach.recent, weak().map(|(_, skill)| self.urgency(skill)).sum()), reteach)
            })
        };
        most_urgent_first(by_skill.into_values().filter_map(reteach).collect())
    }
}

/// Whether it is recent, and how urgent.
type Rank = (bool, f64);

fn most_urgent_first<T>(mut ranked: Vec<(Rank, T)>) -> Vec<T> {
    ranked.sort_by(|(one, _), (other, _)| other.0.cmp(&one.0).then(other.1.total_cmp(&one.1)));
    ranked.into_iter().map(|(_, entry)| entry).collect()
}

impl Practice {
    /// They have answered it, and no teacher has settled it.
    fn is_practised(&self) -> bool {
        self.responses > 0 && !(self.overridden && self.status.is_done())
    }

    pub fn is_failing(&self) -> bool {
        !self.status.is_done() && self.latest.wrong() >= FAILING
    }
}
