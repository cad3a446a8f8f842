//! Students by skills, in tables that each fit across a sheet of paper.

use std::{cmp::Reverse, collections::BTreeSet};

use askama::Template;
use hashbrown::HashMap;

use super::{
    figures::{count, counted},
    links::Link,
    marks::{Mark, describe},
    topics::{Topic, gather, heading_depth},
};
use crate::{
    curriculum::{Curriculum, Node},
    model::StudentPractice,
};

const MAX_SQUARES: usize = 12_000;
const MAX_COLUMNS: usize = 600;
/// In printed pixels: the room beside the names, the narrowest column, a line of a heading and the narrowest topic.
const TABLE_WIDTH: usize = 545;
const COLUMN_WIDTH: usize = 22;
const LINE_WIDTH: usize = 14;
const TOPIC_WIDTH: usize = 60;
/// About so many Latin letters fit a line of a heading.
const LINE_LETTERS: usize = 22;
/// Each square repeats its student and skill, cut to so many characters.
const REPEATED_LETTERS: usize = 40;

#[derive(Template)]
#[template(path = "grid.html")]
pub(super) struct Grid {
    legend: BTreeSet<Mark>,
    students: Vec<RowHeading>,
    tables: Vec<GridTable>,
    note: String,
}

impl askama::filters::HtmlSafe for Grid {}

pub(super) struct RowHeading {
    pub student: Link,
    pub progress: String,
    /// Empty for a student who is judged skill by skill.
    pub level: String,
}

#[derive(Default)]
struct GridTable {
    topics: Vec<TopicHeading>,
    skills: Vec<Node>,
    headings: Vec<String>,
    /// A mark and its words for each student and skill.
    rows: Vec<Vec<Option<(Mark, String)>>>,
}

struct TopicHeading {
    name: String,
    columns: usize,
    /// That of its columns.
    width: usize,
}

impl GridTable {
    fn width(&self) -> usize {
        self.topics.iter().map(|topic| topic.width.max(TOPIC_WIDTH)).sum()
    }
}

impl Grid {
    pub fn new(curriculum: &Curriculum, unit: Node, class: &[StudentPractice], students: Vec<RowHeading>) -> Self {
        let (columns, note) = columns(curriculum, unit, class);
        let mut tables = divide(curriculum, gather(curriculum, &columns, heading_depth(curriculum, unit)));
        for table in &mut tables {
            table.rows =
                class.iter().map(|row| table.skills.iter().map(|&skill| square(row, skill)).collect()).collect();
        }
        let squares = tables.iter().flat_map(|table| &table.rows).flatten();
        let legend = squares.map(|square| square.as_ref().map_or(Mark::Untouched, |(mark, _)| *mark)).collect();
        Self { legend, students, tables, note }
    }
}

/// All of a unit's skills, or those of the course that the class has begun; if they are too many, the latest practised.
fn columns(curriculum: &Curriculum, unit: Node, class: &[StudentPractice]) -> (Vec<Node>, String) {
    let (all, room) = (curriculum.skills_of(unit).count(), (MAX_SQUARES / class.len().max(1)).min(MAX_COLUMNS));
    let mut begun = HashMap::<Node, (_, usize)>::new();
    for skill in class.iter().flat_map(|student| &student.skills) {
        let (latest, students) = begun.entry(skill.node).or_default();
        (*latest, *students) = (skill.last_practised.max(*latest), *students + 1);
    }
    let mut columns: Vec<Node> = begun.keys().copied().collect();
    let note = if unit != Node::ROOT && all <= room {
        columns = curriculum.skills_of(unit).collect();
        String::new()
    } else if begun.len() > room {
        columns.sort_unstable_by_key(|skill| (Reverse(begun[skill]), *skill));
        columns.truncate(room);
        format!(
            "These are the latest {room} of the {} skills that the class has begun. Choose a unit to see the rest.",
            count(begun.len())
        )
    } else if begun.len() < all {
        format!("The class has begun {} of {}. The others are not shown.", count(begun.len()), counted(all, "skill"))
    } else {
        String::new()
    };
    columns.sort_unstable();
    (columns, note)
}

fn divide(curriculum: &Curriculum, topics: Vec<Topic>) -> Vec<GridTable> {
    let mut tables = Vec::<GridTable>::new();
    for topic in topics {
        // A topic is not split across tables to fill the end of one.
        let whole: usize = topic.skills.iter().map(|&skill| column_width(curriculum.node_name(skill))).sum();
        let used = tables.last().map_or(0, GridTable::width);
        if used > TABLE_WIDTH / 2 && used + whole.max(TOPIC_WIDTH) > TABLE_WIDTH {
            tables.push(GridTable::default());
        }
        for (place, &skill) in topic.skills.iter().enumerate() {
            let heading = curriculum.node_name(skill);
            let width = column_width(heading);
            let needed = if place == 0 { width.max(TOPIC_WIDTH) } else { width };
            if tables.last().is_none_or(|table| table.width() + needed > TABLE_WIDTH) {
                tables.push(GridTable::default());
            }
            let table = tables.last_mut().expect("there is one by now");
            match table.topics.last_mut().filter(|_| place > 0) {
                Some(above) => (above.columns, above.width) = (above.columns + 1, above.width + width),
                None => table.topics.push(TopicHeading { name: topic.name.clone(), columns: 1, width }),
            }
            table.skills.push(skill);
            table.headings.push(heading.into());
        }
    }
    tables
}

/// A heading runs down its column and is never cut, so a long one takes several lines.
fn column_width(heading: &str) -> usize {
    let letters: usize = heading.chars().map(|letter| letter.len_utf8().div_ceil(2)).sum();
    (letters.div_ceil(LINE_LETTERS) * LINE_WIDTH + 2).max(COLUMN_WIDTH)
}

fn square(student: &StudentPractice, skill: Node) -> Option<(Mark, String)> {
    let skill = student.on(skill)?;
    let [name, heading] = [&student.student, &skill.name].map(|text| match text.char_indices().nth(REPEATED_LETTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.clone(),
    });
    Some((Mark::of(skill), format!("{name}, {heading}. {}", describe(skill))))
}
