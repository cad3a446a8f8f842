//! A student's mastery of a skill, in words and marks that need no statistics.

use crate::{
    curriculum::OVERALL,
    model::{GridCell, GridRow, GridSkill, MasteryStatus, NodeMastery},
};

/// The looks of a cell, in the order of the legend.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CellMark {
    Mastered,
    Excused,
    Review,
    Nearly,
    Progressing,
    Early,
    Struggling,
    Started,
    Untouched,
    MarkedMastered,
    MarkedLearning,
}

impl CellMark {
    pub const ALL: [Self; 11] = [
        Self::Mastered,
        Self::Excused,
        Self::Review,
        Self::Nearly,
        Self::Progressing,
        Self::Early,
        Self::Struggling,
        Self::Started,
        Self::Untouched,
        Self::MarkedMastered,
        Self::MarkedLearning,
    ];

    pub fn of(cell: &GridCell) -> Self {
        match cell.status {
            MasteryStatus::Mastered if cell.overridden => Self::MarkedMastered,
            _ if cell.overridden => Self::MarkedLearning,
            _ if cell.due_for_review => Self::Review,
            MasteryStatus::Excused => Self::Excused,
            MasteryStatus::Mastered => Self::Mastered,
            MasteryStatus::Struggling => Self::Struggling,
            MasteryStatus::Learning if cell.known >= 0.7 => Self::Nearly,
            MasteryStatus::Learning if cell.known >= 0.3 => Self::Progressing,
            MasteryStatus::Learning => Self::Early,
            MasteryStatus::Unknown if cell.responses > 0 => Self::Started,
            MasteryStatus::Unknown => Self::Untouched,
        }
    }

    /// Its class in the style sheet, which draws a shape as well as a colour.
    pub fn class(self) -> &'static str {
        ["m", "i", "r", "p3", "p2", "p1", "s", "b", "u", "m o", "p1 o"][self as usize]
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Mastered => "Mastered",
            Self::Excused => "Shown by related skills or placement",
            Self::Review => "Mastered, due for review",
            Self::Nearly => "Nearly there",
            Self::Progressing => "Getting there",
            Self::Early => "A long way to go",
            Self::Struggling => "Struggling",
            Self::Started => "Just started",
            Self::Untouched => "Not started",
            Self::MarkedMastered => "Mastered, by override",
            Self::MarkedLearning => "Learning, by override",
        }
    }
}

/// One square of a grid or map.
pub(super) struct Square {
    pub mark: CellMark,
    /// What it says when pointed at.
    pub hint: String,
}

impl Square {
    pub fn of(cell: &GridCell) -> Self {
        let mark = CellMark::of(cell);
        let hint = match cell.responses {
            0 => mark.words().into(),
            responses => format!("{}: {} of {responses} right", mark.words(), cell.right),
        };
        Self { mark, hint }
    }
}

/// A node's status, which says so if it is an override.
pub(crate) fn status_of(node: &NodeMastery) -> String {
    format!("{}{}", node.status, if node.overridden { " (override)" } else { "" })
}

/// A student's level, and how settled it is.
pub(super) fn level_note(row: &GridRow) -> String {
    let tracked = if row.level == OVERALL { "tracked as a whole".into() } else { format!("tracked by {}", row.level) };
    match row.level_probability {
        _ if row.responses == 0 => "no answers yet".into(),
        0.6.. => tracked,
        _ => tracked + ", for now",
    }
}

/// `columns` gathered by their node of `level`, in order of first appearance.
pub(super) fn gather<'a>(skills: &'a [GridSkill], columns: &[usize], level: &str) -> Vec<(&'a str, Vec<usize>)> {
    let mut places = std::collections::HashMap::new();
    let mut groups: Vec<(&str, Vec<usize>)> = Vec::new();
    for &column in columns {
        let node = skills[column].under.iter().find(|tag| tag.level == level).map_or("", |tag| &tag.node);
        let place = *places.entry(node).or_insert(groups.len());
        if place == groups.len() {
            groups.push((node, Vec::new()));
        }
        groups[place].1.push(column);
    }
    groups
}
