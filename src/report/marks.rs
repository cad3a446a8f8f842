//! A student's mastery of a skill, in words and marks that need no statistics.

use crate::model::{MasteryStatus, NodeMastery, Practice};

/// The looks of a cell, in the order of the legend.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    Mastered,
    Excused,
    Review,
    Shaky,
    MostlyRight,
    Mixed,
    MostlyWrong,
    Struggling,
    Started,
    Untouched,
    MarkedMastered,
    MarkedLearning,
}

impl Mark {
    /// Short of mastery, a mark goes by the answers and by no estimate, so that it can never contradict them.
    pub fn of(skill: &Practice) -> Self {
        let latest = skill.latest;
        match skill.status {
            MasteryStatus::Mastered if skill.overridden => Self::MarkedMastered,
            _ if skill.overridden => Self::MarkedLearning,
            MasteryStatus::Mastered if latest.are_mostly_wrong() => Self::Shaky,
            _ if skill.is_due => Self::Review,
            MasteryStatus::Excused => Self::Excused,
            MasteryStatus::Mastered => Self::Mastered,
            _ if skill.is_struggling() => Self::Struggling,
            _ if skill.responses == 0 => Self::Untouched,
            MasteryStatus::Unknown => Self::Started,
            _ if latest.are_mostly_wrong() => Self::MostlyWrong,
            _ if latest.right() >= 3 * latest.wrong() => Self::MostlyRight,
            _ => Self::Mixed,
        }
    }

    /// Its class in the style sheet, which draws a shape as well as a colour, and its name.
    fn looks(self) -> (&'static str, &'static str) {
        match self {
            Self::Mastered => ("m", "Mastered"),
            Self::Excused => ("i", "Shown by related skills or placement"),
            Self::Review => ("r", "Mastered, due for review"),
            Self::Shaky => ("q", "Mastered, but worth checking"),
            Self::MostlyRight => ("p3", "Mostly right lately"),
            Self::Mixed => ("p2", "Mixed lately"),
            Self::MostlyWrong => ("p1", "Mostly wrong lately"),
            Self::Struggling => ("s", "Struggling"),
            Self::Started => ("b", "Just started"),
            Self::Untouched => ("u", "Not started"),
            Self::MarkedMastered => ("m o", "Mastered, by override"),
            Self::MarkedLearning => ("p2 o", "Learning, by override"),
        }
    }

    pub fn class(self) -> &'static str {
        self.looks().0
    }

    pub fn words(self) -> &'static str {
        self.looks().1
    }
}

/// A mark in words, with the answers behind it.
pub(super) fn describe(skill: &Practice) -> String {
    let (words, Practice { right, responses, latest, .. }) = (Mark::of(skill).words(), skill);
    let ticks: String = latest.outcomes().map(|correct| if correct { '✓' } else { '✗' }).collect();
    match responses {
        0 if skill.is_due => format!("{}, and due for review", Mark::Excused.words()),
        0 => words.into(),
        _ if *responses == latest.count() => format!("{words}: {right} of {responses} right, {ticks}"),
        _ => format!(
            "{words}: {} of the last {} right, {ticks}, and {right} of {responses} in all",
            latest.right(),
            latest.count()
        ),
    }
}

/// A node's status, which says so if it is an override.
pub(crate) fn status_of(node: &NodeMastery) -> String {
    format!("{}{}", node.status, if node.overridden { " (override)" } else { "" })
}
