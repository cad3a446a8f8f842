//! Why a node has its status, and what it will take to master it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    curriculum::{Curriculum, Node},
    model::{
        knowledge::NodeBelief,
        live::Model,
        rule::IN_A_ROW,
        student::{Beginning, MasteryStatus, Override, Trace},
    },
};

/// About how much a right answer adds to the logit of `p`.
const LOGIT_PER_RIGHT_ANSWER: f32 = 0.2;
/// From this `known`, a student is nearly there.
const NEARLY: f32 = 0.7;

/// Why a node has its status. It is written, and printed, as a sentence that a student can be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each sentence says it")]
pub enum Reason {
    #[serde(rename = "Not started yet.")]
    NotStarted,
    #[serde(rename = "Too few answers to tell yet.")]
    TooFewAnswers,
    #[serde(rename = "The last answer was wrong, so it needs more practice.")]
    LastWrong,
    #[serde(rename = "The last answer was right; a few more will show whether it is known.")]
    Improving,
    #[serde(rename = "Nearly there: it needs a little more to be sure.")]
    Nearly,
    #[serde(rename = "The same question again shows nothing new; it needs right answers to different ones.")]
    SameItem,
    #[serde(rename = "Most answers have been wrong; it needs teaching more than practice.")]
    Struggling,
    #[serde(rename = "Recent right answers show that it is known.")]
    Mastered,
    #[serde(rename = "Right answers on related skills show that it is known, so it can be skipped.")]
    Excused,
    #[serde(rename = "It was known, but may have slipped since; it is time to review it.")]
    Due,
    #[serde(rename = "The placement test shows that it is known, so it can be skipped.")]
    Placed,
    #[serde(rename = "A teacher has marked it as mastered.")]
    MarkedMastered,
    #[serde(rename = "A teacher has asked for more practice on it.")]
    MarkedLearning,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl Reason {
    pub(crate) fn of(trace: &Trace, known: f32, is_due: bool) -> Self {
        match trace.status {
            _ if trace.overridden == Some(Override::Mastered) => Self::MarkedMastered,
            _ if trace.overridden == Some(Override::Learning) => Self::MarkedLearning,
            _ if is_due => Self::Due,
            MasteryStatus::Excused if trace.beginning == Beginning::Placed => Self::Placed,
            MasteryStatus::Mastered => Self::Mastered,
            MasteryStatus::Excused => Self::Excused,
            MasteryStatus::Struggling => Self::Struggling,
            _ if trace.responses == 0 => Self::NotStarted,
            _ if trace.was_drilled => Self::SameItem,
            MasteryStatus::Unknown => Self::TooFewAnswers,
            MasteryStatus::Learning if trace.streak < 0 => Self::LastWrong,
            MasteryStatus::Learning if known >= NEARLY => Self::Nearly,
            MasteryStatus::Learning => Self::Improving,
        }
    }
}

impl Model {
    /// About how many right answers in a row would master a node whose `p` has this logit, or end its review.
    pub fn right_answers_needed(
        &self,
        curriculum: &Curriculum,
        node: Node,
        trace: &Trace,
        belief: NodeBelief,
        logit: f32,
    ) -> u32 {
        let (rule, streak) = (self.rule_on(node), trace.streak.max(0) as u32);
        let most = rule.mastered_after.saturating_sub(streak).max(1);
        if trace.status.is_done() {
            return self.right_answers_to(curriculum, node, belief, rule.due_under, most).max(1);
        }
        let for_p = ((self.mastery_bar() - logit) / LOGIT_PER_RIGHT_ANSWER).ceil() as u32;
        let for_evidence = self.right_answers_to(curriculum, node, belief, rule.confidence, most).max(for_p).min(most);
        for_evidence.max(IN_A_ROW.saturating_sub(streak)).max(rule.min_responses.saturating_sub(trace.responses)).max(1)
    }
}
