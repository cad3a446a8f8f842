//! A class, for its teacher: who needs help, what to reteach, and the grid of students by skills.

use std::cmp::Reverse;

use super::marks::{Square, gather, level_note};
use crate::{
    engine::{Engine, Focus},
    model::{ClassGrid, GridRow, NeedsHelp, Reteach},
    types::Result,
};

/// The most students in a grid.
pub(super) const MAX_ROWS: usize = 200;
/// The most squares in a grid.
const MAX_SQUARES: usize = 24_000;
/// The most students and skills on each list, and the most skills named for one student.
const LISTED: usize = 6;
const NAMED: usize = 2;

pub(super) struct ClassSection {
    /// The students who need help, each with the reason.
    pub help: Vec<(String, String)>,
    /// The others who do, by name alone.
    pub more_help: Vec<String>,
    pub reteach: Vec<Reteach>,
    pub more_reteach: usize,
    /// The broadest topics, each with its number of columns.
    pub topics: Vec<(String, usize)>,
    pub skills: Vec<String>,
    pub rows: Vec<ClassRow>,
    pub notes: Vec<String>,
}

pub(super) struct ClassRow {
    pub student: String,
    pub known: bool,
    pub note: String,
    pub mastered: usize,
    pub squares: Vec<Square>,
}

impl ClassSection {
    pub fn new(engine: &Engine, class: &[String]) -> Result<Self> {
        let mut notes = Vec::new();
        if class.len() > MAX_ROWS {
            notes.push(format!(
                "This is the first {MAX_ROWS} of {} students. List one class at a time to see the rest.",
                class.len()
            ));
        }
        let grid = engine.class(&class[..class.len().min(MAX_ROWS)], &Focus::default())?;
        let broadest = engine.levels().into_iter().nth(1).unwrap_or_default();
        let topics = gather(&grid.skills, &columns_to_show(&grid, &mut notes), &broadest);
        let columns: Vec<usize> = topics.iter().flat_map(|(_, columns)| columns).copied().collect();
        let row = |row: &GridRow| ClassRow {
            student: row.student.clone(),
            known: row.responses > 0,
            note: level_note(row),
            mastered: row.cells.iter().filter(|cell| cell.mastered).count(),
            squares: columns.iter().map(|&column| Square::of(&row.cells[column])).collect(),
        };
        Ok(Self {
            help: grid.needs_help.iter().take(LISTED).map(|help| (help.student.clone(), reason(help))).collect(),
            more_help: grid.needs_help.iter().skip(LISTED).map(|help| help.student.clone()).collect(),
            reteach: grid.reteach.iter().take(LISTED).cloned().collect(),
            more_reteach: grid.reteach.len().saturating_sub(LISTED),
            topics: topics.iter().map(|(topic, columns)| ((*topic).into(), columns.len())).collect(),
            skills: columns.iter().map(|&column| grid.skills[column].skill.clone()).collect(),
            rows: grid.students.iter().map(row).collect(),
            notes,
        })
    }
}

/// The skills that the class has begun; if they are too many, those that most students have.
fn columns_to_show(grid: &ClassGrid, notes: &mut Vec<String>) -> Vec<usize> {
    let begun_by = |column: usize| {
        grid.students.iter().filter(|row| row.cells[column].responses > 0 || row.cells[column].overridden).count()
    };
    let mut columns: Vec<usize> = (0..grid.skills.len()).filter(|&column| begun_by(column) > 0).collect();
    let (begun, room) = (columns.len(), MAX_SQUARES / grid.students.len().max(MAX_ROWS / 10));
    if begun > room {
        columns.sort_by_cached_key(|&column| Reverse(begun_by(column)));
        columns.truncate(room);
        columns.sort_unstable();
        notes.push(format!("The grid shows the {room} most practised of the {begun} skills that the class has begun."));
    } else if begun < grid.skills.len() {
        notes.push(format!("The class has begun {begun} of {} skills. The others are not shown.", grid.skills.len()));
    }
    columns
}

fn reason(help: &NeedsHelp) -> String {
    let (trouble, skills) = match help.struggling.len() {
        0 => ("behind the others on", &help.behind),
        _ => ("struggling with", &help.struggling),
    };
    let (named, rest) = skills.split_at(skills.len().min(NAMED));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    format!("{trouble} {}{more}", named.join(", "))
}
