//! The replies that are lists, as tables. Each column has the name of its key in JSON.

use crate::{
    api::{Blamed, Predicted},
    engine::{ListedStudent, PastResponse, TrajectoryPoint},
    model::{NodeMastery, Reviews, SkillFeedback},
    types::{Result, Table, TableWriter},
};

/// Adds a column for each of these fields of a part of the row.
macro_rules! fields {
    ($table:expr, |$row:ident| $part:expr; $($field:ident),*) => {
        $table$(.with(stringify!($field), |$row| $part.$field.clone()))*
    };
}

/// Each student's name beside each of their entries.
fn by_student<'a, S, T: 'a, I: IntoIterator<Item = T>>(
    students: &'a [S],
    entries: impl Fn(&'a S) -> (&'a str, I),
) -> Vec<(&'a str, T)> {
    students
        .iter()
        .map(entries)
        .flat_map(|(name, entries)| entries.into_iter().map(move |entry| (name, entry)))
        .collect()
}

pub(super) fn predictions(replies: &[Predicted], levels: &[String], out: &mut dyn TableWriter) -> Result<()> {
    let rows = by_student(replies, |reply| (&reply.student, &reply.predictions));
    let table = Table::of(&rows).with("student", |row| row.0);
    let table = fields!(table, |row| row.1; item, known, skills, p_correct, low, high, level, mastery, mastered);
    let names = levels.iter().map(|level| format!("p_at_{level}"));
    table.with_each(names, |row, depth| Some(row.1.p_at.get(depth)?.p)).build().write_to(out)
}

pub(super) fn blame(replies: &[Blamed], items: &[String], out: &mut dyn TableWriter) -> Result<()> {
    let rows = by_student(replies, |reply| {
        let of_items = items.iter().zip(&reply.items);
        (&reply.student, of_items.flat_map(|(item, skills)| skills.iter().map(move |skill| (item, skill))))
    });
    let table = Table::of(&rows).with("student", |row| row.0).with("item", |row| row.1.0);
    fields!(table, |row| row.1.1; skill, share, p).build().write_to(out)
}

pub(super) fn mastery(students: &[(String, Vec<NodeMastery>)], out: &mut dyn TableWriter) -> Result<()> {
    let rows = by_student(students, |(student, nodes)| (student, nodes));
    let table = fields!(Table::of(&rows).with("student", |row| row.0), |row| row.1; level, node);
    let table = fields!(table.with("status", |row| row.1.status.as_str()), |row| row.1;
        known, p, low, high, mastered, inferred, overridden, due, due_for_review, progress, right_answers_needed,
        responses, right, last_practised);
    table.with("reason", |row| row.1.reason.to_string()).build().write_to(out)
}

pub(super) fn feedback(skills: &[SkillFeedback], out: &mut dyn TableWriter) -> Result<()> {
    fields!(Table::of(skills), |row| row; skill, p, p_others, behind, responses, right).build().write_to(out)
}

pub(super) fn due(students: &[Reviews], out: &mut dyn TableWriter) -> Result<()> {
    let rows = by_student(students, |reviews| (&reviews.student, &reviews.skills));
    fields!(Table::of(&rows).with("student", |row| row.0), |row| row.1; skill, due, known).build().write_to(out)
}

pub(super) fn students(students: &[ListedStudent], out: &mut dyn TableWriter) -> Result<()> {
    fields!(Table::of(students), |row| row; student, student_key, responses, last_response, level).build().write_to(out)
}

pub(super) fn responses(responses: &[PastResponse], out: &mut dyn TableWriter) -> Result<()> {
    let tags = |row: &PastResponse| row.tags.iter().map(|tag| tag.node.clone()).collect::<Vec<_>>();
    fields!(Table::of(responses), |row| row; item, correct, time, id, voided).with("tags", tags).build().write_to(out)
}

pub(super) fn trajectory(points: &[TrajectoryPoint], levels: &[String], out: &mut dyn TableWriter) -> Result<()> {
    let table = fields!(Table::of(points), |row| row; responses, time, ability, ability_sd)
        .with("level", |row| levels.get(row.level))
        .with_each(levels.iter().map(|level| format!("fit_{level}")), |row, depth| row.fit.get(depth).copied());
    table.build().write_to(out)
}
